"""From the trained prior to the shipped files: its forms, its triplets, real tunes' statistics, and its tuning."""

import dataclasses
import json

from recipes.prior import LAYOUT, SCHEDULE
from recipes.repertoires import Tunes, is_whole
from rltuner.corpus.heard_context import heard_context
from rltuner.corpus.pieces import Piece, held_to_the_end
from rltuner.model.forms import FORMS_FORMAT, Form, form_of, forms_to_json
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.prior import Prior
from rltuner.model.provenance import Pretraining, Provenance
from rltuner.music.arrays import NamedArrays
from rltuner.music.frame import Frame
from rltuner.music.styles import DANCES, STYLES, Style
from rltuner.pretraining.triplet_head import fit_triplet_head


def _is_regular(form: Form, style: Style) -> bool:
    """A dance with an odd bar is mostly a file whose repeats were misread, and nobody could dance to it."""
    is_danced = style.family == DANCES or style.name in ("waltz", "standard")
    has_even_parts = form.bars % 4 == 0 and all(part.bars % 2 == 0 for part in form.parts)
    return (has_even_parts or not is_danced) and form.pickup_steps <= form.meter.bar_steps // 2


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
