"""A request for melodies, checked and turned into a frame, a register and constraints."""

import dataclasses
import re
from dataclasses import dataclass, field

import numpy as np

from rltuner.composing.constraints import Constraints, constraints_for, end_on
from rltuner.composing.primer import force, parse_numbers
from rltuner.errors import InputError, warn
from rltuner.model.inputs import METERS
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.arrays import Array
from rltuner.music.chords import key_of_chords, parse_chords
from rltuner.music.events import NO_EVENT, Note, centring_shift
from rltuner.music.frame import Frame
from rltuner.music.instruments import parse_instrument
from rltuner.music.key import Key, parse_pitch
from rltuner.music.meter import Meter
from rltuner.music.tune import Tune, barred, check_tempo, lead_steps
from rltuner.settings.composing import Request

_SLOWEST_USUAL_QPM, _FASTEST_USUAL_QPM = 20, 400


@dataclass
class Brief:
    blank: Tune  # the melody to be, without its notes
    frame: Frame  # what the model is told
    shift: int  # semitones from its events to the notes
    constraints: Constraints | None = None  # None for plain samples
    given: list[Note] = field(default_factory=list)  # the user's notes, counted from the first bar line
    opening_steps: int = 0  # a pickup's bar, which comes before the model's first
    dropped_steps: int = 0  # cut from the front of the result


def brief_for(model: NoteRNN, request: Request, primer: Tune | None) -> Brief:
    own, keeps = model.frame, request.keep_bars is not None or request.keep_notes is not None
    if primer is None and (keeps or request.continuation_only or request.part):
        raise InputError("keep_bars, keep_notes, continuation_only and part are about a primer; give one")
    meter = Meter.parse(request.meter or own.meter)
    if primer and request.meter:
        primer = dataclasses.replace(primer, meter=meter, pickup_steps=primer.pickup_steps % meter.bar_steps)
    notes, primer_frame = barred(primer) if primer else ([], own)
    bars = request.bars
    if primer and bars is None:
        bars = primer_frame.bars if keeps else own.bars * (primer_frame.bars // own.bars + 1)
    key = _key(request, primer, own)
    wanted = own.changed(key, primer.meter if primer else meter, bars, request.chords)
    frame = _servable(model, wanted)

    pitch_range = _parse_range(request.range) if request.range else None
    register = [Note(pitch, 0, 1) for pitch in pitch_range or ()]
    shift = centring_shift(notes or register, frame.key.tonic) if notes or register else frame.key.shift
    blank = _blank(request, primer, wanted)
    brief = Brief(blank, frame, shift)
    forced = np.full(frame.steps, NO_EVENT)
    if primer:
        forced = _place_primer(brief, primer, notes, request, keeps)

    offset = key.tonic - frame.key.tonic
    is_own_scale = key.custom_scale in (None, own.key.custom_scale)
    scale = None if is_own_scale else tuple((degree + offset) % 12 for degree in key.scale)
    if primer or scale or pitch_range or request.chords or request.end_on_tonic:
        brief.constraints = constraints_for(brief.frame, shift, forced, scale, bool(request.chords), pitch_range)
        _close(brief.constraints, brief.frame, key, request)
    return brief


def _close(constraints: Constraints, frame: Frame, key: Key, request: Request) -> None:
    """A steered melody ends unless told not to: on the tonic, or the next best note that the request allows."""
    finals = [key.tonic]
    if request.end_on_tonic is None and request.chords:
        last = frame.chords[(frame.bars - 1) % len(frame.chords)]
        finals = [each for each in (key.tonic, last.root, *sorted(last.pitch_classes)) if each in last.pitch_classes]
    elif request.end_on_tonic is None:
        finals = [key.tonic + degree for degree in key.triad]
    elif not request.end_on_tonic:
        return
    if not any(end_on(constraints, frame, (final - frame.key.tonic) % 12) for final in finals) and request.end_on_tonic:
        raise InputError("the tonic is outside the range or the scale, so the melody cannot end on it; widen them")


def _key(request: Request, primer: Tune | None, own: Frame) -> Key:
    if request.key is not None:
        key = Key.parse(request.key)
    elif primer:
        key = primer.key
    elif request.chords is not None and (chords := parse_chords(request.chords)) != own.chords:
        key = key_of_chords(chords)
    else:
        key = own.key
    return key if request.scale is None else key.with_scale(request.scale)


def _servable(model: NoteRNN, wanted: Frame) -> Frame:
    """`wanted`, as a model that may know only one mode or metre can take it."""
    own, features = model.frame, model.prior.network.layout.features
    if "meter" not in features and wanted.meter != own.meter:
        raise InputError(
            f"{model.name} knows only {own.meter}, in any key and length; "
            f"for {wanted.meter} use folk-tuned or song-tuned"
        )
    if "meter" in features and wanted.meter not in METERS:
        warn(
            f"{model.name} has never heard {wanted.meter}, so it goes by the beats alone; "
            f"it knows {', '.join(map(str, METERS))}"
        )
    if "mode" in features or wanted.key.mode == own.key.mode:
        return wanted
    relative = Key(wanted.key.fifths, own.key.mode)
    warn(f"{model.name} knows only {own.key.mode}, so it plays the notes of {wanted.key} as if in {relative}")
    return dataclasses.replace(wanted, key=relative)


def _blank(request: Request, primer: Tune | None, wanted: Frame) -> Tune:
    blank = dataclasses.replace(
        primer or Tune([]), notes=[], key=wanted.key, meter=wanted.meter, chords=wanted.chords, title=""
    )
    blank.length_steps, blank.triplets, blank.form, blank.voices = wanted.steps, [], [], {}
    if request.tempo is not None:
        check_tempo(request.tempo)
        blank.tempo_qpm = request.tempo
        if not _SLOWEST_USUAL_QPM <= request.tempo <= _FASTEST_USUAL_QPM:
            warn(f"a tempo of {request.tempo:g} quarters a minute is very unusual")
    if request.instrument is not None:
        blank.instrument = parse_instrument(request.instrument)
    return blank


def _place_primer(brief: Brief, primer: Tune, notes: list[Note], request: Request, keeps: bool) -> Array:
    """Fill in the brief's given notes, and return the events that they force."""
    frame, lead = brief.frame, lead_steps(primer)
    bar, end = frame.meter.bar_steps, primer.length_steps + lead
    given = np.arange(frame.steps) < (lead if keeps else end)
    if request.keep_bars is not None:
        given |= np.isin(
            np.arange(frame.steps) // bar, parse_numbers(request.keep_bars, "bar", min(frame.bars, -(-end // bar)))
        )
    if request.keep_notes is not None:
        for index in parse_numbers(request.keep_notes, "note", sum(note.start_step < frame.steps for note in notes)):
            given[notes[index].start_step : notes[index].end_step] = True
    if given.all():
        raise InputError(
            f"the primer leaves nothing to write in {frame.bars} bars, which count the primer too; "
            "ask for more, or keep less"
        )
    forced, brief.given, folded = force(notes, given, brief.shift)
    if folded:
        brief.blank.changes.append(
            f"{folded} notes outside the model's range were folded by octaves for it, "
            "and stay as they were in the melody"
        )
    brief.dropped_steps = end if request.continuation_only and not keeps else lead
    # Models learn from the first full bar, so a pickup's bar is kept from them.
    if frame.bars > 1 and given[:bar].all() and notes[0].start_step >= bar / 2:
        brief.opening_steps = bar
        brief.frame = dataclasses.replace(frame, steps=frame.steps - bar, chords=frame.chords[1:] + frame.chords[:1])
    return forced[brief.opening_steps :]


def _parse_range(text: str) -> tuple[int, int]:
    words = re.findall(r"[A-Ga-g][#b♯♭]?\d|\d+", text)
    if len(words) != 2:
        raise InputError(f'{text!r} is not a range; write the lowest and the highest note, such as "C4-G5"')
    low, high = map(parse_pitch, words)
    if low > high:
        raise InputError(f"the range {text} has no pitch in it; write the lowest note first")
    return low, high
