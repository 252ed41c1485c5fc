"""The real pieces that tuning holds each style to."""

from collections.abc import Iterator

import numpy as np

from recipes.styles.habits import stands_alone
from rltuner.corpus.pieces import Piece, heard_form, held_to_the_end
from rltuner.model.character import character_of
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import usual_contexts
from rltuner.music.arrays import ByMelodyStep, ByStep
from rltuner.music.frame import Frame
from rltuner.music.styles import STYLES, Style
from rltuner.rewards.real_tunes import groups_text
from rltuner.rewards.trait_groups import measure_group, trait_names
from rltuner.rewards.traits import LAST_BAR_TRAITS

_ENOUGH_WHOLE_TUNES = 100
_MOST_OF_ONE_TUNE = 4


def _frame(style: Style) -> Frame:
    return Frame(meter=style.meter, steps=style.bars * style.meter.bar_steps, style=style.name)


def _laid_out(piece: Piece, style: Style, rng: np.random.Generator) -> Iterator[ByStep]:
    """Runs of a tune's different parts, in the style's form. A repeat's own ending is another part's."""
    strain, bars, letters = piece.strain, style.part_bars, sorted(set(style.form))
    firsts = {letter: first for letter, first, length in reversed(heard_form(strain, bars)) if length >= bars}
    parts = [strain.cut(first, bars) for first in sorted(firsts.values())]
    parts = [part.events for part in parts if stands_alone(character_of(part.events, part.frame), style)]
    closing = held_to_the_end(piece).strain.events[-bars * style.meter.bar_steps :]
    for start in range(min(len(parts) - len(letters) + 1, _MOST_OF_ONE_TUNE)):
        named, played = dict(zip(letters, parts[start:])), []
        (plan,) = usual_contexts(_frame(style), 1, rng).kinds
        for part in plan.form:
            other = closing if part is plan.form[-1] else parts[start + (part.letter == "A")]
            own = part.copied_to or part.length_steps
            played += [named[part.letter][:own], other[own:]]
        yield np.concatenate(played)


def real_pieces(pieces: list[Piece], name: str) -> ByMelodyStep:
    """Major tunes that have just the style's form. Where those are few, real parts are laid out in that form."""
    style, rng = STYLES[name], np.random.default_rng(0)
    own = [each for each in pieces if (each.style, each.strain.meter, each.strain.mode) == (name, style.meter, "major")]
    whole = [
        held_to_the_end(piece).strain.events
        for piece in own
        if piece.strain.bars == style.bars
        and "".join(letter for letter, _, _ in heard_form(piece.strain, style.part_bars)) == style.form
    ]
    if len(whole) < _ENOUGH_WHOLE_TUNES:
        whole = [events for piece in own for events in _laid_out(piece, style, rng)]
    return np.array(whole, dtype=np.int64)


def real_statistics(priors: list[NoteRNN], styles: tuple[str, ...], pieces: list[Piece]) -> str:
    """What `stay_real` reads, for runs from these `priors`."""
    traits = [*trait_names(finely=True), *LAST_BAR_TRAITS]
    groups = [measure_group(_frame(STYLES[name]), real_pieces(pieces, name), 1.0, traits) for name in styles]
    return groups_text(priors, groups)
