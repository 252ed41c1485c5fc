"""From an arrangement to a tune: one part, as one line on the grid, with its bars and key."""

from typing import NamedTuple

from rltuner.errors import InputError
from rltuner.formats.arrangement import Arrangement
from rltuner.formats.playing_out import NOT_PLAYED
from rltuner.formats.remarks import melody_place, with_remarks
from rltuner.music.events import Note
from rltuner.music.harmony import ChordSpan
from rltuner.music.key import Key
from rltuner.music.limits import MAX_STEPS, check_size
from rltuner.music.meter import Meter
from rltuner.music.moving import shifted, within
from rltuner.music.score import nearest_step
from rltuner.music.tune import MAX_TEMPO_QPM, MIN_TEMPO_QPM, ParsedTune
from rltuner.notation.symbols import harmony_on_steps
from rltuner.notation.timeline import in_force
from rltuner.reading.bar_finder import LASTS_LONGEST, find_bars
from rltuner.reading.melody_line import Line, full_voices, line_changes, on_steps, top_line
from rltuner.reading.part_choice import absence, choose_part
from rltuner.reading.structure import find_keys, form_on_steps, lyrics_on_steps
from rltuner.reading.timing.beat_finder import on_the_beat
from rltuner.reading.triplets import find_triplets, on_thirds
from rltuner.reading.voices import Voice, find_voices


class Extraction(NamedTuple):
    """A tune, and where in its arrangement it was found."""

    tune: ParsedTune
    arrangement: Arrangement  # in steps that follow its beat
    melody: Voice
    voices: dict[str, Voice]
    keys: list[tuple[float, Key]]
    harmony: list[ChordSpan]  # from the file's start
    grid_changes: list[str]


def to_tune(arrangement: Arrangement, wanted_part: int | str | None = None, meter: Meter | None = None) -> ParsedTune:
    """`meter` overrides the file's own."""
    return extract(arrangement, wanted_part, meter).tune


def extract(arrangement: Arrangement, wanted_part: int | str | None, meter: Meter | None) -> Extraction:
    staff, layer = (arrangement.score and wanted_part is None and melody_place(arrangement.score)) or (None, None)
    part, described = choose_part(arrangement, wanted_part, staff)
    check_size(max(note.end for note in part.notes), len(part.notes))
    index = [each is part for each in arrangement.parts].index(True)
    arrangement, ticks = on_the_beat(arrangement)
    part = arrangement.parts[index]
    check_size(max(note.end for note in part.notes), len(part.notes))
    own = [note for note in part.notes if note.voice == layer] if layer is not None and part.index == staff else []
    line, lost = top_line(own or part.notes, part.prints_all_rests)
    if not line:
        raise InputError("no notes in MIDI's range; check the file's octave marks")
    silence, sections, meter, pickup, bar_changes = find_bars(arrangement, line, meter, ticks)

    voices = find_voices(arrangement, part, line)
    own_sections = [(step + silence, meter) for step, meter in sections]
    found = find_triplets(arrangement, line, [voice.line for voice in voices.values()], own_sections)
    triplets = [beat for beat in found if beat >= silence]
    notes = within(
        on_steps(line if arrangement.bars_are_written else on_thirds(line, triplets), triplets),
        silence,
        MAX_STEPS + silence + 1,
    )
    end = max(notes[-1].end_step, min(nearest_step(arrangement.length_steps), MAX_STEPS + silence))
    harmony = harmony_on_steps(arrangement.harmony, end)
    others = [note for each in arrangement.parts if each is not part for note in each.notes]
    key, keys = find_keys(arrangement, notes, harmony, others, meter, silence + pickup)

    def from_step_0(line: Line) -> list[Note]:
        return shifted(within(on_steps(line, triplets), silence, end), -silence)

    grid_changes = [*part.changes, *line_changes(line, lost, part.grace_notes, triplets)]
    changes = [*arrangement.changes, *grid_changes, *(absence(arrangement, part) if wanted_part is None else [])]
    grid_changes += [change for change in changes + bar_changes if change.endswith((LASTS_LONGEST, NOT_PLAYED))]
    tempo = arrangement.tempo_qpm
    tune = ParsedTune(
        shifted(notes, -silence),
        key=key,
        meter=meter,
        tempo_qpm=tempo if tempo and MIN_TEMPO_QPM <= tempo <= MAX_TEMPO_QPM else 120.0,
        pickup_steps=pickup,
        length_steps=end - silence,
        harmony=shifted(within(harmony, silence, end), -silence),
        form=form_on_steps(arrangement, silence, end - silence),
        triplets=[beat - silence for beat in triplets],
        voices={name: kept for name, voice in voices.items() if (kept := from_step_0(voice.line))},
        lyrics=[(text, step - silence) for text, step in lyrics_on_steps(part, notes, arrangement.score is not None)],
        swing=in_force(arrangement.swings, line[0].start + meter.bar_steps - 1, False),
        loop=arrangement.loop,
        accompaniment=arrangement.accompaniment,
        instrument=part.program,
        title=arrangement.title,
        part=described,
        changes=changes + bar_changes,
        meter_sections=sections,
        origin=silence,
    )
    tune = with_remarks(tune, arrangement.score.remarks) if arrangement.score else tune
    melody = Voice(line, part, layer if own else next(iter(full_voices(part.notes, part.prints_all_rests)), None))
    return Extraction(tune, arrangement, melody, voices, keys, harmony, grid_changes)
