"""From the trained prior to the shipped files: its forms, its triplets, real tunes' statistics, and its tuning."""

import dataclasses
import json
from pathlib import Path

from recipes.prior import FINISH, SCHEDULE, train_prior
from recipes.repertoires import Tunes, is_whole, read_entries, split
from recipes.shipping import ship, tuned
from rltuner.corpus.heard_context import heard_context
from rltuner.corpus.pieces import Piece, held_to_the_end
from rltuner.files import publish
from rltuner.model.forms import FORMS_FILE, FORMS_FORMAT, Form, form_of, forms_to_json
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.prior import Prior
from rltuner.model.provenance import Pretraining, Provenance
from rltuner.model.shipped import MELODY_FILE
from rltuner.music.context import Written
from rltuner.music.form import FULL_CADENCE
from rltuner.music.frame import Frame
from rltuner.music.styles import DANCES, STYLES, Style
from rltuner.pretraining.triplet_head import fit_triplet_head
from rltuner.rewards.real_tunes import STATISTICS_FILE, statistics_text

_MOST_BARS = 48  # a longer one is mostly a tune twice through
_TUNING = {"steps": 6_000_000, "decay_steps": 6_000_000, "eval_every": 3_000_000}  # the main job, for longer


def _without_closing_bar(form: Form, style: Style) -> Form:
    """A dance that leads round to its start may be given one bar more, to end on."""
    *before, last = form.parts
    has_one = style.family == DANCES and form.bars % 8 == 1 and last.bars % 4 == 1 and last.ending == FULL_CADENCE
    return form._replace(parts=(*before, last._replace(bars=last.bars - has_one)))


def _is_regular(form: Form, style: Style) -> bool:
    """An odd bar is mostly a misread repeat or a piano's interlude. Only airs and chorales have free phrases."""
    form = _without_closing_bar(form, style)
    is_danced = style.family == DANCES or style.name in ("waltz", "standard")
    has_even_parts = all(part.bars % 2 == 0 for part in form.parts)
    is_square = has_even_parts and (form.bars % 8 == 0 or form.bars == 12 or not is_danced)
    is_regular = is_square or style.name in ("air", "chorale")
    is_verses = len(form.parts) > 2 and len({part.name for part in form.parts}) == 1  # one strain, over and over
    return is_regular and not is_verses and form.bars <= _MOST_BARS and form.pickup_steps <= form.meter.bar_steps // 2


def forms_text(pieces: list[Piece]) -> str:
    styles = {}
    for name, style in STYLES.items():
        whole = (held_to_the_end(piece) for piece in pieces if piece.style == name and is_whole(piece))
        forms = (form_of(heard_context(piece)[0]) for piece in whole)
        styles[name] = forms_to_json(form for form in forms if _is_regular(form, style))
    return json.dumps({"format_version": FORMS_FORMAT, "styles": styles}, separators=(",", ":")) + "\n"


def prior_model(prior: Prior, tunes: Tunes) -> NoteRNN:
    learned, unseen = (
        len({piece.strain.tune for piece in side}) for side in (tunes.training, tunes.validation + tunes.test)
    )
    epochs = SCHEDULE.epochs + FINISH.epochs
    record = Pretraining(learned + unseen, unseen, "scratch", epochs, None, None, None, vars(SCHEDULE))
    styled = [piece for piece in tunes.training if piece.style in STYLES]
    in_families = [dataclasses.replace(piece, style=STYLES[piece.style or ""].family) for piece in styled]
    head = fit_triplet_head(styled + in_families)
    return NoteRNN("melody", prior, Frame(), provenance=Provenance(pretraining=record), triplet_head=head)


def whole_tunes(pieces: list[Piece]) -> dict[str, list[Written]]:
    """Each style's, in its metre and in major, as they would have been composed without chords."""
    return {
        name: [
            heard_context(dataclasses.replace(held_to_the_end(piece), harmony=()))
            for piece in pieces
            if (piece.style, piece.strain.meter, piece.strain.mode) == (name, style.meter, "major") and is_whole(piece)
        ]
        for name, style in STYLES.items()
    }


def build(corpora: Path, work: Path) -> None:
    tunes = split(read_entries(corpora))
    publish(FORMS_FILE, forms_text(tunes.training).encode())
    prior = prior_model(train_prior(tunes, work), tunes)
    publish(STATISTICS_FILE, statistics_text(whole_tunes(tunes.training)).encode())
    model = tuned(dataclasses.replace(prior, styles=tuple(STYLES)), work, **_TUNING)
    # A user's run from it should not inherit this run's rules and statistics.
    origin = dataclasses.replace(model.provenance, tuning=None)
    ship(dataclasses.replace(model, provenance=origin), MELODY_FILE)
