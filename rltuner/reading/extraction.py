"""From an arrangement to a tune: one part, as one line on the grid, with its bars and key."""

from rltuner.errors import InputError
from rltuner.formats.arrangement import MAX_STEPS, Arrangement, check_size
from rltuner.formats.remarks import with_remarks
from rltuner.music.events import Note
from rltuner.music.meter import Meter
from rltuner.music.tune import MAX_TEMPO_QPM, MIN_TEMPO_QPM, ParsedTune
from rltuner.reading.bar_finder import find_bars
from rltuner.reading.key_finder import find_key
from rltuner.reading.melody_line import line_changes, nearest_step, on_steps, top_line
from rltuner.reading.part_choice import absence, choose_part
from rltuner.reading.structure import form_on_steps, harmony_on_steps
from rltuner.reading.timing.beat_finder import on_the_beat
from rltuner.reading.triplets import find_triplets, on_thirds
from rltuner.reading.voices import find_voices


def to_tune(arrangement: Arrangement, wanted_part: int | str | None = None, meter: Meter | None = None) -> ParsedTune:
    """`meter` overrides the file's own."""
    part, described = choose_part(arrangement, wanted_part)
    check_size(max(note.end for note in part.notes), len(part.notes))
    index = [each is part for each in arrangement.parts].index(True)
    arrangement, ticks = on_the_beat(arrangement)
    part = arrangement.parts[index]
    check_size(max(note.end for note in part.notes), len(part.notes))
    line, lost = top_line(part.notes)
    if not line:
        raise InputError("no notes in MIDI's range; check the file's octave marks")
    silence, sections, meter, pickup, bar_changes = find_bars(arrangement, line, meter, ticks)

    voices = find_voices(arrangement, part, line)
    own_sections = [(step + silence, meter) for step, meter in sections]
    triplets = [beat for beat in find_triplets(arrangement, line, voices.values(), own_sections) if beat >= silence]
    notes = _from(silence, on_steps(line if arrangement.bars_are_written else on_thirds(line, triplets), triplets))
    length = max(notes[-1].end_step, min(nearest_step(arrangement.length_steps) - silence, MAX_STEPS))

    changes = [*arrangement.changes, *part.changes, *line_changes(line, lost, part.grace_notes, triplets)]
    changes += absence(arrangement, part) if wanted_part is None else []
    changes += bar_changes
    tempo = arrangement.tempo_qpm
    others = [note for each in arrangement.parts if each is not part for note in each.notes]
    key = arrangement.key or find_key(notes, meter, pickup, arrangement.signature, arrangement.likely_mode, others)
    tune = ParsedTune(
        notes,
        key=key,
        meter=meter,
        tempo_qpm=tempo if tempo and MIN_TEMPO_QPM <= tempo <= MAX_TEMPO_QPM else 120.0,
        pickup_steps=pickup,
        length_steps=length,
        harmony=harmony_on_steps(arrangement, silence, length),
        form=form_on_steps(arrangement, silence, length),
        triplets=[beat - silence for beat in triplets],
        voices={
            name: kept for name, voice in voices.items() if (kept := _from(silence, on_steps(voice, triplets), length))
        },
        swing=arrangement.swing,
        loop=arrangement.loop,
        accompaniment=arrangement.accompaniment,
        instrument=part.program,
        title=arrangement.title,
        part=described,
        changes=changes,
        meter_sections=sections,
    )
    return with_remarks(tune, arrangement.remarks)


def _from(first_step: int, notes: list[Note], length: int = MAX_STEPS + 1) -> list[Note]:
    """What sounds in the `length` steps from `first_step`, counted from there."""
    spans = (
        (note.pitch, max(0, note.start_step - first_step), min(note.end_step - first_step, length)) for note in notes
    )
    return [Note(pitch, start, end - start) for pitch, start, end in spans if end > start]
