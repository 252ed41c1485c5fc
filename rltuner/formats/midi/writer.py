"""Tunes as MIDI."""

import io
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rltuner.formats.midi import messages
from rltuner.formats.midi.messages import CHANNELS, Timed, meta
from rltuner.formats.midi.overdub import can_overdub, overdubbed
from rltuner.formats.midi.reader import FROM_SCORE_TEXT, KEY_TEXT, LOOP_TEXT, STRAIGHT_TEXT, SWING_TEXT, TRIPLET_TEXT
from rltuner.formats.midi.words import word_text
from rltuner.music.score import Score, Time
from rltuner.music.timing import QUARTER_TICKS, STEP_TICKS
from rltuner.music.tune import MAX_TEMPO_QPM, MIN_TEMPO_QPM, Tune
from rltuner.notation.clips import GridLine
from rltuner.notation.performance import Performance, perform
from rltuner.notation.words import syllables_of
from rltuner.progress import printable

if TYPE_CHECKING:
    import pretty_midi

_FILE_QUARTER_TICKS = 480
_FURTHER_CHANNELS = (5, 6, 7, 8, 10, 11, 12, 13, 14, 15)  # 9 is the drums'


def midi_bytes(tune: Tune, one_track: bool = False) -> bytes:
    performance = perform(tune)
    if can_overdub(tune):
        return overdubbed(tune, performance, one_track)
    further, tracks = itertools.cycle(_FURTHER_CHANNELS), [_conductor(tune, performance)]
    for part in performance.parts:
        tracks.append(
            messages.part_track(part, CHANNELS[part.name] if part.name in CHANNELS else next(further), _in_file)
        )
    tracks[1] = messages.in_order(tracks[1] + messages.lyrics(performance, _in_file))
    return messages.file_bytes(tracks, _in_file(performance.end_tick), _FILE_QUARTER_TICKS, one_track)


def _in_file(tick: Time) -> int:
    return max(0, round(tick * _FILE_QUARTER_TICKS / QUARTER_TICKS))


def _conductor(tune: Tune, performance: Performance) -> Timed:
    from mido import bpm2tempo

    timed = messages.named(tune.title)
    timed += [(0, meta("copyright", text=printable(text))) for role, text in performance.credits if role == "rights"]
    for tick, qpm in performance.tempos:
        timed.append((_in_file(tick), meta("set_tempo", tempo=bpm2tempo(min(max(qpm, MIN_TEMPO_QPM), MAX_TEMPO_QPM)))))
    timed += [(_in_file(tick), messages.key_signature(key)) for tick, key in messages.key_changes(performance)]
    timed += messages.time_signatures(performance, _in_file)
    timed += [(_in_file(tick), meta("text", text=text)) for tick, text in _texts(tune, performance)]
    timed += messages.pattern_text(tune)
    for beat in performance.triplets:
        timed.append((_in_file((beat + performance.delay) * STEP_TICKS), meta("text", text=TRIPLET_TEXT)))
    timed += messages.chord_texts(tune, performance, _in_file)
    return timed + [(_in_file(tick), meta("marker", text=text)) for tick, text in _markers(tune, performance)]


def _texts(tune: Tune, performance: Performance) -> Iterator[tuple[Time, str]]:
    """What the notes alone cannot say, by tick."""
    for tick, key in messages.key_changes(performance):
        yield tick, f"{KEY_TEXT}{tune.key if (key.fifths, key.mode) == (tune.key.fifths, tune.key.mode) else key}"
    for tick, swing in performance.swings:
        yield tick, SWING_TEXT if swing.steps == 2 else STRAIGHT_TEXT
    if tune.loop:
        yield 0, LOOP_TEXT
    if performance.delay > 0:
        yield 0, FROM_SCORE_TEXT
    for number, verse in enumerate(tune.verses, 2):  # the tune is played once, so these have no notes
        words = "".join(word_text(syllable) for _, syllable in syllables_of(verse))
        yield 0, f"Verse {number}: {printable(words.strip())}"
    for role, text in performance.credits:
        if role in ("composer", "lyricist", "arranger"):
            yield 0, f"{role.capitalize()}: {printable(text)}"


def _markers(tune: Tune, performance: Performance) -> Iterator[tuple[Time, str]]:
    """Each section's name, and no name where one ends and none begins."""
    names = {section.end_step: "" for section in tune.form if section.end_step < tune.length_steps}
    names |= {section.start_step: printable(section.name) for section in tune.form}
    grid = GridLine([], performance.triplets)
    for step in sorted(names):
        yield (grid.time(step) + performance.delay) * STEP_TICKS, names[step]


def midi_losses(score: Score) -> list[str]:
    """What of the score MIDI cannot say."""
    notes = [note for staff in score.staves for note in staff.notes()]
    marks = [mark for staff in score.staves for bar in staff.bars for mark in bar.marks]
    kinds = {
        "slurs": any(note.slurs_on for note in notes),
        "marks on notes": any(note.decorations or note.markup for note in notes),
        "printed directions": any(mark.kind in ("words", "dynamics", "wedge") for mark in marks),
        "later verses": any(each.verse > 1 for note in notes for each in note.syllables),
        "drums": any(note.kind == "drum" for note in notes),
    }
    lost = [kind for kind, is_there in kinds.items() if is_there]
    return [f"its {', '.join(lost)}; MusicXML and ABC keep them"] if lost and score.format != "midi" else []


def to_pretty_midi(tune: Tune) -> "pretty_midi.PrettyMIDI":
    import pretty_midi

    return pretty_midi.PrettyMIDI(io.BytesIO(midi_bytes(tune)), charset="utf-8" if not can_overdub(tune) else "latin1")


def pretty_midi_bytes(midi: "pretty_midi.PrettyMIDI") -> bytes:
    buffer = io.BytesIO()
    midi.write(buffer)
    return buffer.getvalue()
