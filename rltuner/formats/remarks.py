"""What a score cannot say of a tune, as one line of JSON in our own ABC and MusicXML.

The notation comes first: a remark that no longer fits the score, because someone has edited it, is passed over.
"""

import contextlib
import dataclasses
import json
from collections.abc import Callable
from typing import Any

from rltuner.errors import InputError
from rltuner.music.accompaniment import played_accompaniment
from rltuner.music.chords import Chord, parse_chord
from rltuner.music.events import STEPS_PER_QUARTER, Note
from rltuner.music.harmony import ChordSpan
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.score import Score, Signature
from rltuner.music.timing import can_swing
from rltuner.music.tune import ParsedTune, Tune, lead_steps
from rltuner.notation.grid import Grid
from rltuner.notation.timeline import settings_of

ABC_DIRECTIVE = "rltuner:tune"
MUSICXML_FIELD = "rltuner"
_VERSION = 1
_OF_THE_STEPS = ("steps", "form", "triplets")


def remarks_on(tune: Tune, score: Score, symbol_of: Callable[[Chord], str], melody: tuple[int, int | None, int]) -> str:
    """Empty where there is nothing to add.

    `symbol_of` is how the format spells a chord. `melody` has its staff and its layer in the file, and how many staves
    that has.
    """
    symbols = {symbol_of(parse_chord(typed)): typed for typed in dict.fromkeys(span.symbol for span in tune.harmony)}
    is_plain = tune.source is None or melody[1:] == (None, 1)
    remarks = {
        **({name: _parsed(score.remarks).get(name) for name in _OF_THE_STEPS} if tune.source else _steps(tune)),
        "melody": not is_plain and list(melody),
        "key": bool(tune.key.custom_scale or (tune.source and _has_bare_signature(score))) and str(tune.key),
        "tempo_qpm": tune.source is None and tune.tempo_qpm % 1 and float(tune.tempo_qpm),
        "symbols": {written: typed for written, typed in symbols.items() if written != typed},
        "swing": bool(tune.swing) and not can_swing(tune),
        "loop": bool(tune.loop),
        "accompaniment": played_accompaniment(tune) != "auto" and played_accompaniment(tune),
    }
    if not (said := {name: value for name, value in remarks.items() if value}):
        return ""
    # These would start a comment or an escape in ABC.
    text = json.dumps({"version": _VERSION} | said, separators=(",", ":"))
    return text.replace("%", r"\u0025").replace("&", r"\u0026")


def _steps(tune: Tune) -> dict[str, Any]:
    """Where a tune lies in the score that was made for it."""
    lead, written_steps = lead_steps(tune), Grid(tune).end
    opens_silently = bool(tune.notes) and tune.notes[0].start_step + lead >= tune.meter.bar_steps
    # A change of metre can leave triplets between the beats, where no reader looks for them.
    off_beat = [step for step in tune.triplets if (step + lead) % tune.meter.bar_steps % STEPS_PER_QUARTER]
    is_placed = tune.form or off_beat or lead or opens_silently or written_steps != tune.length_steps
    return {
        "steps": is_placed and {"written": written_steps, "before": lead, "length": tune.length_steps},
        "form": tune.form,
        "triplets": off_beat,
    }


def _has_bare_signature(score: Score) -> bool:
    return not any(signature.is_stated for _, signature in settings_of(score.staves[score.melody_index], Signature))


def remembered_key(score: Score) -> Key | None:
    """The one that was found under a bare signature, before chords were added that might speak for another."""
    with contextlib.suppress(InputError):
        return Key.parse(str(_parsed(score.remarks).get("key"))) if score.remarks else None
    return None


def _parsed(text: str) -> dict[str, Any]:
    try:
        remarks = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return remarks if isinstance(remarks, dict) and remarks.get("version") == _VERSION else {}


def keeps_opening_rests(text: str) -> bool:
    return bool(text) and "steps" in _parsed(text)


def melody_place(score: Score) -> tuple[int, int | None] | None:
    """The staff and the layer that we wrote the melody in, if the score still has as many staves."""
    match _parsed(score.remarks).get("melody") if score.remarks else None:
        case [int(staff), int() | None as layer, count] if count == len(score.staves):
            return staff, layer
    return None


def with_remarks(tune: ParsedTune, text: str) -> ParsedTune:
    """A tune that was read from a score, with its opening rests, as it was before it was written."""
    if not text:
        return tune
    try:
        remarks = json.loads(text)
        return _restored(tune, remarks) if remarks["version"] == _VERSION else tune
    except (InputError, ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        return dataclasses.replace(tune, changes=[*tune.changes, "rltuner's remarks in the file are damaged"])


def _restored(tune: ParsedTune, remarks: dict[str, Any]) -> ParsedTune:
    changed: dict[str, Any] = {name: True for name in ("swing", "loop") if remarks.get(name)}
    changed["accompaniment"] = remarks.get("accompaniment", tune.accompaniment)
    key = Key.parse(remarks.get("key", tune.key))
    if (key.fifths, key.mode) == (tune.key.fifths, tune.key.mode):
        changed["key"] = key
    if abs(remarks.get("tempo_qpm", 0) - tune.tempo_qpm) <= 0.5:
        changed["tempo_qpm"] = remarks["tempo_qpm"]
    typed = dict(remarks.get("symbols", {}))
    harmony = [span._replace(symbol=typed.get(span.symbol, span.symbol)) for span in tune.harmony]
    tune = dataclasses.replace(tune, harmony=harmony, **changed)
    steps = remarks.get("steps")
    if not steps or steps["written"] != tune.length_steps or tune.pickup_steps:
        return tune
    return _placed(tune, int(steps["before"]), int(steps["length"]), remarks)


def _placed(tune: ParsedTune, before: int, length: int, remarks: dict[str, Any]) -> ParsedTune:
    """Without the rests that filled its first and last bars."""
    lines = [notes for notes in (tune.notes, *tune.voices.values()) if notes]
    fits = all(before <= notes[0].start_step and notes[-1].end_step <= before + length for notes in lines)
    if not (fits and 0 <= before < tune.meter.bar_steps and before + length <= tune.length_steps):
        return tune

    def moved(notes: list[Note]) -> list[Note]:
        return [note._replace(start_step=note.start_step - before) for note in notes]

    off_beat = remarks.get("triplets", [])
    taken = {step + near for step in off_beat for near in range(1 - STEPS_PER_QUARTER, STEPS_PER_QUARTER)}
    pickup = -before % tune.meter.bar_steps
    return dataclasses.replace(
        tune,
        notes=moved(tune.notes),
        voices={name: moved(notes) for name, notes in tune.voices.items()},
        harmony=[ChordSpan(symbol, start - before, steps) for symbol, start, steps in tune.harmony if start >= before],
        triplets=[*off_beat, *(step - before for step in tune.triplets if step - before not in taken)],
        form=remarks.get("form", tune.form),
        lyrics=[(text, step - before) for text, step in tune.lyrics],
        origin=tune.origin + before,
        pickup_steps=pickup,
        length_steps=length,
        meter_sections=[(0, Meter.lasting(pickup)), (pickup, tune.meter)] if pickup else tune.meter_sections,
    )
