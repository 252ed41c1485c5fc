"""Where the bar lines are: as written, as accented, or as heard in a MIDI file that misplaces them."""

import itertools
from collections import Counter
from typing import NamedTuple

from rltuner.formats.arrangement import Arrangement
from rltuner.music.events import Note
from rltuner.music.meter import Meter
from rltuner.reading.melody_line import Line, nearest_step, on_steps
from rltuner.reading.timing.beat_finder import Ticks
from rltuner.reading.timing.cues import Sounds
from rltuner.reading.timing.meter_finder import Hearing, stresses_its_bars
from rltuner.reading.timing.network import METERS

Sections = list[tuple[int, Meter]]
LASTS_LONGEST = "lasts longest"
_SOLO_SHARE = 0.9
_LEAST_ACCENT_SHARE = 0.04


class Bars(NamedTuple):
    silence: int  # the file's steps before the melody's step 0
    sections: Sections  # from there
    meter: Meter
    pickup_steps: int
    changes: list[str]


def find_bars(arrangement: Arrangement, line: Line, given: Meter | None, ticks: Ticks) -> Bars:
    """`given` overrides the file's metre."""
    notes = on_steps(line)
    written = _written_bars(arrangement, notes)
    if arrangement.bars_are_written:
        return written if given in (None, written.meter) else _rebarred(written, notes, given or written.meter)

    # Sequencers set 1/4 to map beats without saying how they are grouped.
    signed = written.meter if arrangement.meters and written.meter.numerator > 1 else None
    sounds = Sounds.of(arrangement)
    is_played = ticks is not Ticks.ON_THE_BEAT or sounds.is_played
    has_sections = len(written.sections) > 1 and signed and given in (None, signed) and ticks is not Ticks.ADRIFT
    if has_sections and not is_played:
        return written

    opening = max(step for step, _ in written_sections(arrangement) if step <= written.silence)
    own_line = None if ticks is Ticks.ADRIFT else written.silence + written.pickup_steps if has_sections else opening
    is_solo = len(line) > _SOLO_SHARE * (len(sounds.notes) + len(sounds.drums))
    velocities = [note.velocity for note in line]
    if (is_played or not signed) and velocities.count(max(velocities)) < _LEAST_ACCENT_SHARE * len(velocities):
        velocities = [0] * len(velocities)  # a player's few loudest notes are a climax, and mark no bars
    accented = accented_sections(notes, velocities, signed or Meter())
    is_plain = False
    if signed and given in (None, signed) and not is_played:
        is_plain = stresses_its_bars(sounds, signed, accented[0][0] if accented else opening)
    hearing = Hearing(sounds, 0 if own_line is None or not signed else opening, is_solo, is_played, is_plain)
    # Accents a bar apart confirm the bar's length, though not its beat.
    possible = [meter for meter in METERS if not accented or meter.bar_steps == accented[0][1].bar_steps]
    meter = given or hearing.meter(signed, possible)
    if own_line is not None and not has_sections and (accented := accented_sections(notes, velocities, meter)):
        heard = _accented_bars(accented, notes[0].start_step, own_line)
    else:
        is_claimed = own_line is not None and (signed is not None or not arrangement.meters)
        heard = _heard_bars(hearing, notes, meter, own_line, is_claimed)
    changes = _meter_changes(meter, given, written.meter if arrangement.meters else None) + heard.changes
    return written if has_sections and not changes else heard._replace(changes=changes)


def _written_bars(arrangement: Arrangement, notes: list[Note]) -> Bars:
    first_step = 0 if arrangement.keeps_opening_rests else notes[0].start_step
    sections = written_sections(arrangement)
    opening, opening_meter = [section for section in sections if section[0] <= first_step][-1]
    silence = first_step - (first_step - opening) % opening_meter.bar_steps
    end_step = notes[-1].end_step - silence
    sections = [(0, opening_meter), *((step - silence, meter) for step, meter in sections if step > silence)]
    # A short first bar is a pickup, however little follows it.
    has_only_pickup = len(sections) == 2 and sections[1][0] == opening_meter.bar_steps < sections[1][1].bar_steps
    sections = [section for section in sections if section[0] < end_step or has_only_pickup]
    first_line, meter = sections[1] if has_only_pickup else main_section(sections, end_step)
    changes_meter = len({meter for step, meter in sections[sections[0][1].bar_steps < meter.bar_steps :]}) > 1
    changes = [f"the metre changes; {meter} {LASTS_LONGEST}"] * changes_meter
    return Bars(silence, sections, meter, first_line % meter.bar_steps, changes)


def _rebarred(written: Bars, notes: list[Note], meter: Meter) -> Bars:
    """Bars of another metre from the first written downbeat."""
    first_step, bar = notes[0].start_step - written.silence, written.meter.bar_steps
    downbeat = written.pickup_steps + (bar if 2 * (first_step - written.pickup_steps) >= bar else 0)
    silence, pickup = _origin(written.silence + downbeat, meter, notes[0].start_step)
    return Bars(silence, [(pickup, meter)], meter, pickup, [f"read in {meter} as asked, not in {written.meter}"])


def _accented_bars(accented: Sections, first_step: int, own_line: int) -> Bars:
    first_line, meter = accented[0]
    silence = max(0, first_step - (first_step - own_line) % meter.bar_steps)
    pickup = (first_line - silence) % meter.bar_steps
    return Bars(silence, [(pickup, meter), *((step - silence, meter) for step, _ in accented[1:])], meter, pickup, [])


def _heard_bars(hearing: Hearing, notes: list[Note], meter: Meter, own_line: int | None, is_claimed: bool) -> Bars:
    bar, first_step = meter.bar_steps, notes[0].start_step
    found = hearing.bar_line(meter, own_line or 0, is_claimed)
    is_guess = own_line is None or (found - own_line) % bar != 0
    if own_line is not None and (first_step - own_line) % bar == 0:  # a pickup that starts on a bar line stays put
        silence, pickup = first_step, (found - first_step) % bar
    else:
        silence, pickup = _origin(found, meter, first_step)
    lines = hearing.fresh_starts(meter, found) if is_guess or not is_claimed else [found]
    first, *later = (step - silence for step in lines)
    first = [first, *(step for step in later if step <= 0)][-1] % bar
    starts = [first, *(step for step in later if first < step < notes[-1].end_step - silence)]
    changes = []
    if is_guess:
        downbeat = pickup or (bar if first_step > silence else 0)
        changes.append(f"the bar lines were guessed from the notes; the melody's first is at step {downbeat}")
    if len(starts) > 1:
        changes.append("an odd bar seems to move the bar lines; those that hold longest were kept")
    return Bars(silence, [(step, meter) for step in starts], meter, pickup, changes)


def _origin(bar_line: int, meter: Meter, first_step: int) -> tuple[int, int]:
    """The silence to drop, and the pickup. A pickup keeps its place in its bar, unless the file starts within that."""
    last_line = first_step - (first_step - bar_line) % meter.bar_steps
    return (last_line, 0) if last_line >= 0 else (0, last_line + meter.bar_steps)


def _meter_changes(meter: Meter, given: Meter | None, written: Meter | None) -> list[str]:
    if meter == (written or Meter()):
        return []
    if given:
        return [f"read in {meter} as asked" + (f", not in {written}" if written else "")]
    says = f"says {written}" if written else "gives none"
    return [f"the metre was guessed from the notes as {meter}; the file {says}"]


def written_sections(arrangement: Arrangement) -> Sections:
    """The steps where bar lines start afresh, with their metre. Of two metres on one step the later counts."""
    sections: Sections = []
    for step, meter in ({0: Meter()} | {nearest_step(time): meter for time, meter in arrangement.meters}).items():
        if not sections or sections[-1][1] != meter or (step - sections[-1][0]) % meter.bar_steps:
            sections.append((step, meter))
    return sections


def main_section(sections: Sections, end_step: int) -> tuple[int, Meter]:
    """The first section in the metre that lasts longest."""
    lengths: Counter[Meter] = Counter()
    for (start, meter), (end, _) in itertools.pairwise([*sections, (end_step, Meter())]):
        lengths[meter] += max(0, min(end, end_step) - start)
    longest = lengths.most_common(1)[0][0]
    return next(section for section in sections if section[1] == longest)


def accented_sections(notes: list[Note], velocities: list[int], meter: Meter) -> Sections:
    """Bar lines on the loudest notes, where those come a bar apart."""
    bar, loudest = meter.bar_steps, max(velocities)
    accents = [note.start_step for note, velocity in zip(notes, velocities) if velocity == loudest]
    regular = [first for first, second in itertools.pairwise(accents) if second - first == bar]
    if len(accents) == len(notes) or len(regular) < max(2, 0.6 * len(accents)):
        return []
    sections = [(regular[0] % bar, meter)]
    for accent in regular:  # an uneven bar at a repeat moves every later bar line
        if (accent - sections[-1][0]) % bar:
            sections.append((accent, meter))
    return sections
