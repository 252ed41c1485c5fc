"""What changes in a run that tunes a further voice."""

from typing import Any

from rltuner.errors import InputError
from rltuner.loading import load, shipped_voice
from rltuner.model.note_rnn import NoteRNN
from rltuner.rewards.rule_set import RuleSet
from rltuner.tuning.rated import RATING_SETTINGS

_FOR_MELODIES = ("like", "style", "form", *RATING_SETTINGS)


def load_prior(name: str, voice: str | None) -> NoteRNN:
    """A voice's own prior is the shipped one, even beside a run that is called "bass"."""
    return shipped_voice(voice).prior if voice and name == voice else load(name)


def with_voice(given: dict[str, Any], rules: RuleSet | None, source: NoteRNN | None) -> dict[str, Any]:
    """The given settings, with the voice that they, the models or the preset name, and that voice's prior."""
    named = (rules.common_settings if rules else {}) | given
    models = [
        *([source] if source else []),
        *([load_prior(named["prior"], named.get("voice"))] if "prior" in named else []),
    ]
    voice = given.get("voice") or next((model.frame.voice for model in models if model.frame.voice), named.get("voice"))
    if not voice:
        return given
    for model in models:
        if model.for_voice(voice).frame.voice != voice:
            raise InputError(
                f"{model.name} writes {f'the {model.frame.voice}' if model.frame.voice else 'melodies'}, "
                f"not the {voice}; leave it out, or name {voice}, {voice}-tuned or a run of that voice"
            )
    for name in (name for name in _FOR_MELODIES if named.get(name)):
        raise InputError(f"{name} (--{name.replace('_', '-')}) is for melodies, not the {voice}; leave one of them out")
    return given | {"voice": voice} | ({} if models else {"prior": voice})
