"""From an arrangement to a tune: one part, as one line on the grid, with its bars and key."""

from rltuner.errors import InputError
from rltuner.formats.arrangement import MAX_STEPS, Arrangement, check_size
from rltuner.formats.remarks import with_remarks
from rltuner.music.events import Note
from rltuner.music.tune import MAX_TEMPO_QPM, MIN_TEMPO_QPM, ParsedTune
from rltuner.reading.bar_finder import Sections, heard_sections, main_section, written_sections
from rltuner.reading.key_finder import find_key
from rltuner.reading.melody_line import Line, line_changes, nearest_step, on_steps, top_line
from rltuner.reading.part_choice import absence, choose_part
from rltuner.reading.structure import form_on_steps, harmony_on_steps
from rltuner.reading.triplets import find_triplets, on_thirds
from rltuner.reading.voices import find_voices


def to_tune(arrangement: Arrangement, wanted_part: int | str | None = None) -> ParsedTune:
    part, described = choose_part(arrangement, wanted_part)
    check_size(max(note.end for note in part.notes), len(part.notes))
    line, lost = top_line(part.notes)
    if not line:
        raise InputError("no notes in MIDI's range; check the file's octave marks")
    silence, sections = _bars(arrangement, line)

    voices = find_voices(arrangement, part, line)
    own_sections = [(step + silence, meter) for step, meter in sections]
    triplets = [beat for beat in find_triplets(arrangement, line, voices.values(), own_sections) if beat >= silence]
    notes = _from(silence, on_steps(line if arrangement.bars_are_written else on_thirds(line, triplets)))
    length = max(notes[-1].end_step, min(nearest_step(arrangement.length_steps) - silence, MAX_STEPS))

    changes = [*arrangement.changes, *part.changes, *line_changes(line, lost, part.grace_notes, triplets)]
    changes += absence(arrangement, part) if wanted_part is None else []
    first_line, meter = main_section(sections, notes[-1].end_step)
    pickup = first_line % meter.bar_steps
    if len({meter for step, meter in sections[sections[0][1].bar_steps < meter.bar_steps :]}) > 1:
        changes.append(f"the metre changes; {meter} lasts longest")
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
        voices={name: kept for name, voice in voices.items() if (kept := _from(silence, on_steps(voice), length))},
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


def _bars(arrangement: Arrangement, line: Line) -> tuple[int, Sections]:
    """The steps of whole silent bars before the line, and the bars from there."""
    notes = on_steps(line)
    first_step = 0 if arrangement.keeps_opening_rests or arrangement.remarks else notes[0].start_step
    sections = written_sections(arrangement)
    opening, opening_meter = [section for section in sections if section[0] <= first_step][-1]
    silence = first_step - (first_step - opening) % opening_meter.bar_steps
    notes = _from(silence, notes)
    sections = [(0, opening_meter), *((step - silence, meter) for step, meter in sections if step > silence)]
    sections = [section for section in sections if section[0] < notes[-1].end_step]
    if not arrangement.bars_are_written and len(sections) == 1:
        is_solo = len(line) > 0.9 * sum(len(part.notes) for part in arrangement.parts)
        sections = heard_sections(notes, [note.velocity for note in line], opening_meter, is_solo)
    return silence, sections


def _from(first_step: int, notes: list[Note], length: int = MAX_STEPS + 1) -> list[Note]:
    """What sounds in the `length` steps from `first_step`, counted from there."""
    spans = (
        (note.pitch, max(0, note.start_step - first_step), min(note.end_step - first_step, length)) for note in notes
    )
    return [Note(pitch, start, end - start) for pitch, start, end in spans if end > start]
