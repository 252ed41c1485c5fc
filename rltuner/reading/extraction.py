"""From an arrangement to a tune: one part, as one line on the grid, with its bars and key."""

from rltuner.errors import InputError
from rltuner.formats.arrangement import MAX_STEPS, Arrangement
from rltuner.music.events import Note
from rltuner.music.tune import MAX_TEMPO_QPM, MIN_TEMPO_QPM, ParsedTune
from rltuner.reading.bar_finder import heard_sections, main_section, written_sections
from rltuner.reading.key_finder import find_key
from rltuner.reading.melody_line import choose_part, nearest_step, top_line


def to_tune(arrangement: Arrangement, wanted_part: int | str | None = None) -> ParsedTune:
    part, described = choose_part(arrangement, wanted_part)
    notes, velocities, changes = top_line(part)
    if not notes:
        raise InputError("no notes in MIDI's range; check the file's octave marks")
    sections = written_sections(arrangement)
    opening, opening_meter = [section for section in sections if section[0] <= notes[0].start_step][-1]
    silence = notes[0].start_step - (notes[0].start_step - opening) % opening_meter.bar_steps
    notes = [Note(pitch, start - silence, length) for pitch, start, length in notes]
    sections = [(0, opening_meter), *((step - silence, meter) for step, meter in sections if step > silence)]
    sections = [section for section in sections if section[0] < notes[-1].end_step]
    if not arrangement.bars_are_written and len(sections) == 1:
        sections = heard_sections(notes, velocities, opening_meter)

    first_line, meter = main_section(sections, notes[-1].end_step)
    pickup = first_line % meter.bar_steps
    if len({meter for step, meter in sections[sections[0][1].bar_steps < meter.bar_steps :]}) > 1:
        changes.append(f"the metre changes; {meter} lasts longest")
    tempo = arrangement.tempo_qpm
    return ParsedTune(
        notes,
        key=arrangement.key or find_key(notes, meter, pickup, arrangement.signature, arrangement.likely_mode),
        meter=meter,
        tempo_qpm=tempo if tempo and MIN_TEMPO_QPM <= tempo <= MAX_TEMPO_QPM else 120.0,
        pickup_steps=pickup,
        length_steps=min(nearest_step(arrangement.length_steps) - silence, MAX_STEPS),
        instrument=part.program,
        title=arrangement.title,
        part=described,
        changes=[*arrangement.changes, *part.changes, *changes],
        meter_sections=sections,
    )
