"""From the trained prior to the shipped files: its forms, its triplets, real tunes' statistics, and its tuning."""

import dataclasses
import json
from pathlib import Path

import numpy as np

from recipes.prior import LAYOUT, SCHEDULE, train_prior
from recipes.repertoires import Tunes, is_whole, read_entries, split
from recipes.shipping import as_shipped, ship, tuned
from rltuner.corpus.heard_context import heard_context
from rltuner.corpus.pieces import Piece, held_to_the_end
from rltuner.files import publish
from rltuner.model.forms import FORMS_FILE, FORMS_FORMAT, Form, form_of, forms_to_json
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.prior import Prior
from rltuner.model.provenance import Pretraining, Provenance
from rltuner.model.shipped import MELODY_FILE, PRIOR_NAMES, SHIPPED_DIRECTORY, with_repertoire
from rltuner.music.arrays import NamedArrays
from rltuner.music.frame import Frame
from rltuner.music.styles import DANCES, STYLES, Style
from rltuner.pretraining.triplet_head import fit_triplet_head
from rltuner.rewards.real_tunes import STATISTICS_SUFFIX, groups_text, statistics_text
from rltuner.rewards.trait_groups import measure_group, trait_names
from rltuner.rewards.traits import LAST_BAR_TRAITS

_MOST_BARS = 48  # a longer one is mostly a tune twice through
# Only real tunes' statistics are paid: the default rules narrow a piece's range, and make it less like them.
_TUNING = {"follow_weights": False, "steps": 6_000_000, "decay_steps": 6_000_000, "eval_every": 2_000_000}
_TUNING |= {"round_melodies": 48, "update_melodies": 16, "replay_steps": 24_576, "learning_rate": 0.004}


def _is_regular(form: Form, style: Style) -> bool:
    """An odd bar is mostly a misread repeat or a piano's interlude. Only airs and chorales have free phrases."""
    is_danced = style.family == DANCES or style.name in ("waltz", "standard")
    has_even_parts = all(part.bars % 2 == 0 for part in form.parts)
    is_square = has_even_parts and (form.bars % 8 == 0 or form.bars == 12 or not is_danced)
    is_regular = is_square or style.name in ("air", "chorale")
    return is_regular and form.bars <= _MOST_BARS and form.pickup_steps <= form.meter.bar_steps // 2


def forms_text(pieces: list[Piece]) -> str:
    styles = {}
    for name, style in STYLES.items():
        whole = (held_to_the_end(piece) for piece in pieces if piece.style == name and is_whole(piece))
        forms = (form_of(heard_context(piece)[0]) for piece in whole)
        styles[name] = forms_to_json(form for form in forms if _is_regular(form, style))
    return json.dumps({"format_version": FORMS_FORMAT, "styles": styles}, separators=(",", ":")) + "\n"


def prior_model(weights: NamedArrays, tunes: Tunes) -> NoteRNN:
    learned, unseen = (
        len({piece.strain.tune for piece in side}) for side in (tunes.training, tunes.validation + tunes.test)
    )
    record = Pretraining(learned + unseen, unseen, "scratch", SCHEDULE.epochs, None, None, None, vars(SCHEDULE))
    styled = [piece for piece in tunes.training if piece.style in STYLES]
    in_families = [dataclasses.replace(piece, style=STYLES[piece.style or ""].family) for piece in styled]
    head = fit_triplet_head(styled + in_families)
    return NoteRNN(
        "melody", Prior(LAYOUT, weights), Frame(), provenance=Provenance(pretraining=record), triplet_head=head
    )


def _usual_length_group(pieces: list[Piece], style: Style) -> dict:
    """Of the style's major tunes in its metre: their closing bars, as many as it usually has."""
    fitting = (
        held_to_the_end(piece).strain
        for piece in pieces
        if (piece.style, piece.strain.meter, piece.strain.mode) == (style.name, style.meter, "major")
        and is_whole(piece)
        and piece.strain.bars >= style.bars
    )
    events = np.array([strain.cut(strain.bars - style.bars, style.bars).events for strain in fitting], dtype=np.int64)
    frame = Frame(meter=style.meter, steps=events.shape[1], style=style.name)
    return measure_group(frame, events, 1.0, [*trait_names(finely=True), *LAST_BAR_TRAITS])


def write_statistics(prior: NoteRNN, pieces: list[Piece]) -> None:
    """What `stay_real` reads: strains of each family for its name, and whole pieces of each style for all names."""
    named = {family: with_repertoire(prior, family) for family in PRIOR_NAMES}
    for family, model in named.items():
        own = [piece.strain for piece in pieces if piece.style in STYLES and STYLES[piece.style].family == family]
        publish(SHIPPED_DIRECTORY / f"{PRIOR_NAMES[family]}{STATISTICS_SUFFIX}", statistics_text(model, own).encode())
    groups = [_usual_length_group(pieces, style) for style in STYLES.values()]
    publish(SHIPPED_DIRECTORY / f"styles{STATISTICS_SUFFIX}", groups_text([prior, *named.values()], groups).encode())


def build(corpora: Path, work: Path) -> None:
    tunes = split(read_entries(corpora))
    publish(FORMS_FILE, forms_text(tunes.training).encode())
    prior = as_shipped(prior_model(train_prior(tunes, work / "prior.resume").weights, tunes))
    write_statistics(prior, tunes.training)
    # A prior whose frame has a style practises every style that it has statistics of.
    first = next(iter(STYLES.values()))
    in_a_style = dataclasses.replace(
        prior, frame=Frame(first.key, first.meter, first.bars * first.meter.bar_steps, style=first.name)
    )
    model = tuned(in_a_style, work, **_TUNING)
    # A user's run from it should not inherit this run's rules and statistics.
    origin = dataclasses.replace(model.provenance, tuning=None)
    ship(dataclasses.replace(model, frame=prior.frame, provenance=origin), MELODY_FILE)
