"""From a part to one line on the grid: which of its notes, and on which steps."""

from collections import Counter, defaultdict
from collections.abc import Collection

from rltuner.music.events import STEPS_PER_QUARTER, Note
from rltuner.music.score import nearest_step
from rltuner.music.source import Played

Line = list[Played]  # one note at a time, in order, not yet on the grid
_LEGATO_FILL = 0.88
_OFF_GRID = 0.2  # of a step: more than a player's unevenness, less than a triplet's third
_MUCH = 0.25
_LEAST_VOICE_SHARE = 0.8  # of the fullest voice's time: below it, a staff's second voice is only a passing one


def top_line(notes: list[Played], prints_all_rests: bool = False) -> tuple[list[Played], Counter[str]]:
    """The highest line, a note to a step, and how many notes were lost for each reason."""
    lost: Counter[str] = Counter()
    playable = [note for note in notes if 0 <= note.pitch <= 127]
    lost["outside MIDI's range dropped"] = len(notes) - len(playable)
    upper = next(iter(full_voices(playable, prints_all_rests).values()), playable)  # even where another crosses it
    lost["in a lower voice dropped"] = len(playable) - len(upper)
    line: list[Played] = []
    for note in sorted(upper, key=lambda note: (note.start, -note.pitch)):
        if not line:
            line.append(note)
        elif nearest_step(note.start) == nearest_step(line[-1].start):
            line[-1] = _one_of(line[-1], note, lost)
        elif note.pitch < line[-1].pitch and _is_held_over(line[-1], note):
            lost["under a higher note dropped"] += 1
        else:
            line.append(note)
    return line, lost


def bottom_line(notes: list[Played]) -> list[Played]:
    def mirrored(notes: list[Played]) -> list[Played]:
        return [note._replace(pitch=127 - note.pitch) for note in notes]

    return mirrored(top_line(mirrored(notes))[0])


def full_voices(notes: list[Played], prints_all_rests: bool = False) -> dict[int, list[Played]]:
    """Where a staff has voices that each run through the piece, those, by their layers and from the top down."""
    voices = defaultdict(list)
    for note in notes:
        voices[note.voice].append(note)
    if len(voices) < 2:
        return {}
    times = [sum(end - start for start, end in {note[:2] for note in voice}) for voice in voices.values()]
    is_chordal = len({(note.voice, note.start) for note in notes}) < _LEAST_VOICE_SHARE * len(notes)
    if is_chordal or (min(times) < _LEAST_VOICE_SHARE * max(times) and not prints_all_rests):
        return {}
    return dict(sorted(voices.items(), key=lambda each: -sum(note.pitch for note in each[1]) / len(each[1])))


def on_steps(line: list[Played], triplets: Collection[int] = ()) -> list[Note]:
    thirds = {round(beat + STEPS_PER_QUARTER * third / 3, 2) for beat in triplets for third in (1, 2)}
    notes = []
    for note, following in zip(line, [*line[1:], None]):
        start, end = nearest_step(note.start), nearest_step(note.end)
        if following:
            fills = note.end - note.start >= _LEGATO_FILL * (following.start - note.start)
            next_start = nearest_step(following.start)
            is_written = _on_grid(note.end) or (bool(thirds) and round(note.end, 2) in thirds)
            end = next_start if fills and not is_written else min(end, next_start)
        notes.append(Note(note.pitch, start, max(1, end - start)))
    return notes


def line_changes(line: list[Played], lost: Counter[str], grace_notes: int, triplets: Collection[int]) -> list[str]:
    """What making the line cost, in words."""
    in_three = {beat + step for beat in triplets for step in range(STEPS_PER_QUARTER)}
    moved = sum(
        abs(note.start - nearest_step(note.start)) > _OFF_GRID and nearest_step(note.start) not in in_three
        for note in line
    )
    counts = {
        **lost,
        "off the sixteenth-note grid moved onto it": moved,
        "written as grace notes dropped": grace_notes,
    }
    changes = [f"{count} {'note' if count == 1 else 'notes'} {what}" for what, count in counts.items() if count]
    if lost.total() > _MUCH * (total := len(line) + lost.total()):
        changes.append(f"much of the part was dropped: one line keeps {len(line)} of its {total} notes")
    return changes


def _on_grid(time: float) -> bool:
    return abs(time - round(time)) < 1e-6


def _one_of(first: Played, second: Played, lost: Counter[str]) -> Played:
    """Of two notes on one step: a chord's higher one, or the longer of two in a row."""
    first_length, second_length = first.end - first.start, second.end - second.start
    if first.end - second.start > 0.5 * first_length:
        lost["under a higher note dropped"] += 1
        return max(first, second, key=lambda note: (note.pitch, note.end))
    lost["too quick for the grid (grace notes, 32nds) dropped"] += 1
    if abs(first_length - second_length) > 0.1:
        return first if first_length > second_length else second
    return min(first, second, key=lambda note: abs(note.start - nearest_step(note.start)))


def _is_held_over(held: Played, struck: Played) -> bool:
    """Whether `held` really sounds over `struck`, rather than being let go a little late."""
    overlap = held.end - struck.start
    if overlap >= struck.end - struck.start > 0:
        return True
    late_release = not _on_grid(held.end) and overlap <= 0.15 * (held.end - held.start)
    return overlap > 0.9 and not late_release
