"""A tune with its source, so that all the file holds can be written back."""

import bisect
import dataclasses
import math
from collections.abc import Callable, Iterator
from functools import partial

from rltuner.formats.arrangement import Arrangement
from rltuner.formats.midi.transcription import transcribed
from rltuner.formats.midi.writer import midi_bytes
from rltuner.music.key import Key
from rltuner.music.meter import MAX_BAR_STEPS, Meter
from rltuner.music.moving import shifted
from rltuner.music.score import MELODY, Time
from rltuner.music.source import Heard, Played, PlayedBar, Source, Timeline
from rltuner.music.tune import ParsedTune
from rltuner.notation.fitting import fitted, given
from rltuner.notation.numbering import played_bars
from rltuner.notation.symbols import with_opening
from rltuner.notation.timeline import in_force
from rltuner.reading.bar_finder import Sections, main_section, written_sections
from rltuner.reading.extraction import Extraction, extract


def whole_tune(arrangement: Arrangement, part: int | str | None = None, meter: Meter | None = None) -> ParsedTune:
    """As `to_tune`. A MIDI file of ours that its tune would give again, byte for byte, needs no source."""
    found = extract(arrangement, part, meter)
    tune, score = found.tune, arrangement.score
    if (
        score is None
        and arrangement.bars_are_written
        and arrangement.file == midi_bytes(tune, arrangement.file[9:10] == b"\0")
    ):
        return tune
    lines = {MELODY: found.melody} | {name: found.voices[name] for name in reversed(tune.voices)}

    def key_at(time: Time) -> Key:
        key = in_force(found.keys, time + 0.5, tune.key)
        return tune.key if (key.fifths, key.mode) == (tune.key.fifths, tune.key.mode) else key

    heard, beneath = _heard(found), _beneath(found)
    beside = (each for each in found.arrangement.parts if each is not found.melody.part and not each.is_accompaniment)
    others = [*beneath, *(note for each in beside for note in each.notes)]
    if score is None:
        bars = _midi_bars(found, key_at)
        recording, parts = found.arrangement.recording, found.arrangement.parts
        assert recording
        places = {name: (voice.part.index, voice.part.channels) for name, voice in lines.items()}
        if chords := next((each for each in parts if each.is_accompaniment), None):
            places["chords"] = chords.index, chords.channels
        timeline = Timeline(recording.steps, recording.ticks, places, restates_meter=meter is not None)
        make_score = partial(
            transcribed, found.arrangement, {name: each.part for name, each in lines.items()}, bars, heard
        )
    else:
        staves = [dataclasses.replace(staff, lines={}) for staff in score.staves]
        for name, voice in lines.items():
            staves[voice.part.index].lines[name] = voice.layer
        make_score, timeline = partial(given, dataclasses.replace(score, staves=staves, changes=[])), None
        if meter is not None:  # the score is still in its own bars
            line, own = main_section(written_sections(arrangement), heard.end_step)
            heard = dataclasses.replace(heard, meter=own, first_bar_line=heard.first_bar_line if own == meter else line)
        bars = played_bars(arrangement.courses[found.melody.part.index], heard.meter, key_at)
    tune.source = Source(
        score.format if score else "midi",
        arrangement.file,
        make_score,
        bars,
        heard,
        tune.origin,
        others,
        beneath,
        [span for span in found.harmony if span.start_step < tune.origin],
        found.grid_changes,
        timeline,
        {name: str(value) for name, value in (("part", part), ("meter", meter)) if value is not None},
    )
    tune.source = fitted(tune)
    return tune


def _heard(found: Extraction) -> Heard:
    tune, origin = found.tune, found.tune.origin
    harmony = shifted(tune.harmony, origin)
    opening = [span for span in found.harmony if span.start_step < origin]
    return Heard(
        shifted(tune.notes, origin),
        {name: shifted(notes, origin) for name, notes in tune.voices.items()},
        with_opening(opening, harmony, origin),
        [(text, step + origin) for text, step in tune.lyrics],
        [beat + origin for beat in tune.triplets],
        origin + tune.pickup_steps,
        origin + tune.length_steps,
        tune.key,
        tune.meter,
        tune.tempo_qpm,
        tune.swing,
        tune.instrument,
        tune.title,
    )


def _beneath(found: Extraction) -> list[Played]:
    """Under a melody of single notes, a note that was too quick for the grid is still the melody's."""
    melody, starts = found.melody, [note.start for note in found.melody.line]

    def is_under(note: Played) -> bool:
        over = melody.line[max(0, bisect.bisect_right(starts, note.start) - 1)]
        return over.voice != note.voice or (over.pitch > note.pitch and over.end - note.start > 0.5)

    return list(filter(is_under, melody.part.notes))


def _midi_bars(found: Extraction, key_at: Callable[[Time], Key]) -> list[PlayedBar]:
    """From the file's start to its last note. What follows half a bar of silence or more is a pickup."""
    tune, notes = found.tune, [note for part in found.arrangement.parts for note in part.notes]
    end = max(tune.origin + tune.length_steps, *(math.ceil(note.end - 0.5) for note in notes))
    spans = list(_bar_spans(_sections(found), end, is_whole=not found.arrangement.bars_are_written))
    start, stop, meter = spans[0]
    if len(spans) > 1 and stop - start == meter.bar_steps < spans[1][2].bar_steps and spans[1][2] == tune.meter:
        meter = tune.meter  # a pickup, as notation programs write it
    first = min(
        *(math.floor(note.start + 0.25) for note in notes), *(span.start_step for span in found.harmony[:1]), end
    )
    if len(spans) > 1 and stop - start == meter.bar_steps and meter.bar_steps / 2 <= first < stop:
        start = first - (first - 1 - tune.origin in tune.triplets) - (first - 2 - tune.origin in tune.triplets) * 2
    spans[0] = start, stop, meter
    phase = meter.bar_steps - (stop - start) if len(spans) > 1 else 0
    bars = [
        PlayedBar(first_step, last - first_step, first_step - start, number, own, key_at(first_step))
        for number, (first_step, last, own) in enumerate(spans, int(not phase))
    ]
    return [bars[0]._replace(phase=phase, is_pickup=bool(phase)), *bars[1:]]


def _sections(found: Extraction) -> Sections:
    """The file's own, if the melody's bar lines are among theirs."""
    heard = [(step + found.tune.origin, meter) for step, meter in found.tune.meter_sections]
    written = written_sections(found.arrangement)

    def is_written(step: int, meter: Meter) -> bool:
        line, own = [section for section in written if section[0] <= max(step, 0)][-1]
        return own == meter and not (step - line) % meter.bar_steps

    if all(is_written(*section) for section in heard):
        return written
    (step, meter), *later = heard
    return [(-(-step % meter.bar_steps), meter), *later]


def _bar_spans(sections: Sections, end: int, is_whole: bool) -> Iterator[tuple[int, int, Meter]]:
    limit = end + MAX_BAR_STEPS * is_whole
    for (line, meter), following in zip(sections, [*(line for line, _ in sections[1:]), limit]):
        for start in range(line, min(following, end), meter.bar_steps):
            if (stop := min(start + meter.bar_steps, following, limit)) > 0:
                yield max(start, 0), stop, meter
