"""What each shipped model is made from, and its file's contents."""

import dataclasses
from typing import NamedTuple

import numpy as np

from recipes.styles.corpus import Tunes
from recipes.styles.sharpening import Sharpening, sharpened
from rltuner.corpus.pieces import Piece, heard_form, held_to_the_end
from rltuner.loading import load
from rltuner.model.network import Network
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.provenance import Pretraining, Provenance
from rltuner.music.frame import Frame
from rltuner.music.styles import DANCE_MODEL, SONG_MODEL, STYLES
from rltuner.pretraining.triplet_head import fit_triplet_head
from rltuner.rewards.real_tunes import groups_text
from rltuner.rewards.trait_groups import ENOUGH_STRAINS, measure_group, trait_names
from rltuner.rewards.traits import LAST_BAR_TRAITS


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
    SONG_MODEL: Recipe("song-tuned", ("waltz", "hymn", "song", "standard", "baroque"), 7, 2, 0.003, 0.02, 0.0),
}
# Set by comparing samples with training and validation tunes.
_SHARPENINGS = {
    DANCE_MODEL: Sharpening(1.03, (-0.1, 0.3, 0.9), 0.9, {"event_4_bars_ago": 0.3, "event_8_bars_ago": -0.5}),
    SONG_MODEL: Sharpening(1.12, (0.3,) * 5, 0.9, {}),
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


def whole_tunes(pieces: list[Piece], name: str) -> list[Piece]:
    """Those in a style's own metre, length and form."""
    style = STYLES[name]
    return [
        held_to_the_end(piece)
        for piece in pieces
        if (piece.style, piece.strain.meter, piece.strain.bars) == (name, style.meter, style.bars)
        and "".join(letter for letter, _, _ in heard_form(piece.strain, style.part_bars)) == style.form
    ]


def real_statistics(model: NoteRNN, tunes: Tunes) -> str:
    """What `stay_real` holds a tuning run to: the traits of whole major tunes, for each style that has enough."""
    groups, traits = [], [*trait_names(finely=True), *LAST_BAR_TRAITS]
    for style in RECIPES[model.name].styles:
        strains = [piece.strain for piece in whole_tunes(tunes.training, style) if piece.strain.mode == "major"]
        if len(strains) >= ENOUGH_STRAINS:
            frame = dataclasses.replace(strains[0].frame, style=style)
            events = np.array([strain.events for strain in strains], dtype=np.int64)
            groups.append(measure_group(frame, events, 1.0, traits, model))
    return groups_text(model, groups)


def with_triplet_head(name: str, tunes: Tunes) -> NoteRNN:
    """One of the models that know no styles, with the triplets of its corpus."""
    styles = ("reel",) if name.startswith("folk") else ("song",)
    pieces = [dataclasses.replace(piece, style=None) for piece in tunes.training if piece.style in styles]
    return dataclasses.replace(load(name), triplet_head=fit_triplet_head(pieces))
