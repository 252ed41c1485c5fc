"""What each shipped model is made from, and its file's contents."""

import dataclasses
from typing import NamedTuple

from recipes.styles.corpus import Tunes
from recipes.styles.references import real_statistics
from recipes.styles.sharpening import Sharpening, sharpened
from rltuner.loading import load
from rltuner.model.file import MODEL_SUFFIX, SHIPPED_DIRECTORY, model_bytes
from rltuner.model.network import Network
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.provenance import Pretraining, Provenance
from rltuner.music.frame import Frame
from rltuner.music.styles import DANCE_MODEL, SONG_MODEL, STYLES
from rltuner.pretraining.triplet_head import fit_triplet_head
from rltuner.rewards.real_tunes import STATISTICS_SUFFIX


class Recipe(NamedTuple):
    start: str
    styles: tuple[str, ...]
    epochs: int
    variants: int  # passes of examples, each varied anew; later epochs use them again
    learning_rate: float
    weight_decay: float
    dropout: float  # it makes a better predictor but a vaguer composer, so it fades as learning goes on


RECIPES = {
    DANCE_MODEL: Recipe("folk-tuned", ("reel", "jig", "hornpipe"), 8, 3, 0.002, 0.02, 0.0),
    SONG_MODEL: Recipe("song-tuned", ("waltz", "hymn", "song", "standard", "baroque"), 9, 3, 0.003, 0.02, 0.0),
}
_HEARING_CHORDS = {"nearest_chord_colour": 0.7, "nearest_chord_clash_with_third": -0.8}
# Set by comparing samples with training and validation tunes.
_SHARPENINGS = {
    DANCE_MODEL: Sharpening(1.03, (-0.1, 0.3, 0.9), 0.9, {"event_4_bars_ago": 0.3, "event_8_bars_ago": -0.5}),
    SONG_MODEL: Sharpening(1.12, (0.3,) * 5, 0.9, _HEARING_CHORDS),
}
_OWN_STYLE = {DANCE_MODEL: "reel", SONG_MODEL: "song"}


def style_model(name: str, network: Network, tunes: Tunes) -> NoteRNN:
    recipe, style = RECIPES[name], STYLES[_OWN_STYLE[name]]
    network = sharpened(network, recipe.styles, _SHARPENINGS[name])
    pieces, held_out = (
        [piece for piece in side if piece.style in recipe.styles]
        for side in (tunes.training, tunes.validation + tunes.test)
    )
    learned, unseen = (len({piece.strain.tune for piece in side}) for side in (pieces, held_out))
    record = Pretraining(learned + unseen, unseen, recipe.start, recipe.epochs, None, None, None, recipe._asdict())
    frame = Frame(style.key, style.meter, style.bars * style.meter.bar_steps, style=style.name)
    return NoteRNN(
        name, network, frame, provenance=Provenance(pretraining=record), triplet_head=fit_triplet_head(pieces)
    )


def with_triplet_head(name: str, tunes: Tunes) -> NoteRNN:
    """One of the models that know no styles, with the triplets of its corpus."""
    styles = ("reel",) if name.startswith("folk") else ("song",)
    pieces = [dataclasses.replace(piece, style=None) for piece in tunes.training if piece.style in styles]
    return dataclasses.replace(load(name), triplet_head=fit_triplet_head(pieces))


def ship(model: NoteRNN, tunes: Tunes) -> None:
    """Into the package, and a style model's statistics beside it."""
    (SHIPPED_DIRECTORY / f"{model.name}{MODEL_SUFFIX}").write_bytes(model_bytes(model))
    if model.name in RECIPES:
        text = real_statistics([model.prior, model], RECIPES[model.name].styles, tunes.training)
        (SHIPPED_DIRECTORY / f"{model.name}{STATISTICS_SUFFIX}").write_text(text)
