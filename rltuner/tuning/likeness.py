"""The tunes that a run is held to: a user's own, each style's real ones, or else its prior's own samples."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from rltuner.composing.planner import Planner
from rltuner.corpus.collection import Entry
from rltuner.corpus.heard_context import heard_piece
from rltuner.corpus.strains import all_passages, strains_of
from rltuner.errors import InputError, warn
from rltuner.model.forms import form_of
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.shipped import with_repertoire
from rltuner.music.context import Context, Written
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.styles import parse_style
from rltuner.pretraining.nearest import nearest_repertoire
from rltuner.rewards.real_tunes import real_statistics
from rltuner.rewards.trait_groups import measure_group

Groups = list[dict[str, Any]]
_STRAIN_BARS, _LEAST_FORM_BARS = 8, 4
_LEAST_MATCHED, _LEAST_OF_A_METER = 4, 12


def real_groups(planner: Planner, untuned: Callable[[], list[Written]], is_taught: bool) -> Groups:
    """For `stay_real`. Real tunes stand for the shipped model's pieces as their styles have them, and nothing else.

    They would undo the lesson of a prior that `is_taught`.
    """
    model, request = planner.model, planner.request
    styles = planner.styles or [request.style and parse_style(request.style).name]
    is_shaped = request.meter or request.bars or request.form or request.chords or request.scale
    is_major = planner.frame.key.mode == "major" and not planner.frame.key.custom_scale
    if model.styles and all(styles) and is_major and not (is_shaped or is_taught):
        return [real_statistics()["traits"][style] for style in styles]
    by_style: dict[str | None, list[Written]] = {}
    for melody in untuned():
        by_style.setdefault(melody.context.style, []).append(melody)
    return [measure_group(own[0].context.frame, own) for own in by_style.values()]


def like_tunes(model: NoteRNN, entries: list[Entry], asked: dict[str, Any], name: str) -> tuple[NoteRNN, Groups]:
    """The model, set to write pieces in the metres, keys and forms of these tunes; and their traits."""
    style = parse_style(asked["style"]) if "style" in asked else None
    meter = Meter.parse(asked["meter"]) if "meter" in asked else style.meter if style else None
    if fitting := [entry for entry in entries if meter in (None, entry.meter)]:
        entries = fitting
    elif style and "meter" not in asked:
        commonest = Counter(entry.meter for entry in entries).most_common(1)[0][0]
        warn(
            f"a {style.name} is in {meter}, but the tunes in {name} are mostly in {commonest}, so only their habits "
            "carry over; leave out --style to keep their metre"
        )
    else:
        raise InputError(f"no tune in {name} is in {meter}; leave the metre out, or give tunes in it")
    pieces = matched = [piece for entry in entries if (piece := heard_piece(entry))]
    if "bars" in asked or not model.hears_form or len(pieces) < _LEAST_OF_A_METER:
        strains = strains_of(all_passages(entries), asked.get("bars", _STRAIN_BARS), keep_short=True)
        matched = [Written(Context(strain.frame), strain.events) for strain in strains]
    if len(matched) < _LEAST_MATCHED:
        raise InputError(
            f"too few tunes to match in {name}: {_LEAST_MATCHED} tunes, or strains of {_STRAIN_BARS} bars, are needed; "
            "give more"
        )
    groups = _by_meter(matched)
    if style:
        return model, groups
    (meter, mode), _ = Counter((each.frame.meter, each.frame.key.mode) for each, _ in matched).most_common(1)[0]
    frame = Frame(Key.of(0, mode), meter, _STRAIN_BARS * meter.bar_steps)
    if model.styles:
        model = with_repertoire(model, nearest_repertoire(model.prior, pieces))
    forms = [form_of(piece.context, with_key=True) for piece in pieces if model.hears_form]
    forms = [form for form in forms if form.bars >= _LEAST_FORM_BARS] or forms
    return dataclasses.replace(model, frame=frame, forms=tuple(forms), styles=(), request={}), groups


def _by_meter(melodies: Sequence[Written]) -> Groups:
    """The first group is for any metre that has none of its own."""
    counts = Counter(melody.context.frame.meter for melody in melodies)
    common = [meter for meter, count in counts.most_common() if count >= _LEAST_OF_A_METER]
    groups = [[melody for melody in melodies if melody.context.frame.meter == meter] for meter in common]
    others = [melody for melody in melodies if melody.context.frame.meter not in common]
    if len(others) >= _LEAST_OF_A_METER or not groups:
        groups.insert(0, others)
    return [measure_group(Frame(meter=own[0].context.frame.meter), own) for own in groups]
