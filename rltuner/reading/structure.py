"""An arrangement's keys, sections and words, on the steps of its tune."""

import bisect
from collections.abc import Sequence

from rltuner.formats.arrangement import Arrangement, Part, StatedKey
from rltuner.formats.remarks import remembered_key
from rltuner.music.events import Note
from rltuner.music.harmony import ChordSpan
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.score import Syllable, nearest_step
from rltuner.music.source import Played
from rltuner.music.tune import Section
from rltuner.notation.form import section_letters
from rltuner.notation.words import joined, lyric_text
from rltuner.reading.key_finder import find_key

_LEAST_SUNG = 0.3


def form_on_steps(arrangement: Arrangement, first_step: int, length_steps: int) -> list[Section]:
    spans = (
        (name, max(0, nearest_step(start) - first_step), min(nearest_step(end) - first_step, length_steps))
        for name, start, end in arrangement.form
    )
    form = [Section(name, start, end - start) for name, start, end in spans if end > start]
    if arrangement.form_is_named:
        return form
    # An introduction in which the melody is silent has been cut, and takes no letter.
    letters = dict(zip(dict.fromkeys(section.name for section in form), section_letters()))
    return [section._replace(name=letters[section.name]) for section in form]


def lyrics_on_steps(part: Part, notes: Sequence[Note], is_notation: bool) -> list[tuple[str, int]]:
    """Each syllable goes to the nearest note. Those whose notes were too quick for the grid share one."""
    starts, sung = [note.start_step for note in notes], dict[int, Syllable]()
    for time, syllable in part.words if is_notation or part.sung >= _LEAST_SUNG else ():
        after = bisect.bisect_left(starts, time)
        step = min(starts[max(after - 1, 0) : after + 1], key=lambda start: abs(start - time))
        sung[step] = joined(sung[step], syllable) if step in sung else syllable
    return [(lyric_text(syllable), step) for step, syllable in sung.items()]


def find_keys(
    arrangement: Arrangement,
    notes: list[Note],
    harmony: Sequence[ChordSpan],
    others: Sequence[Played],
    meter: Meter,
    bar_line: int,
) -> tuple[Key, list[tuple[float, Key]]]:
    """The key that most of the melody is in, and the key from each signature on. All is in the file's steps."""
    stated = arrangement.keys
    starts = [nearest_step(each.start) for each in stated]

    def signature_at(time: float) -> StatedKey | None:
        return stated[max(0, bisect.bisect_right(starts, time) - 1)]._replace(start=0) if stated else None

    melodies: dict[StatedKey | None, list[Note]] = {}
    beside: dict[StatedKey | None, list[Played]] = {}
    if len(stated) < 2:
        melodies, beside = {signature_at(0): notes}, {signature_at(0): list(others)}
    for note in notes if len(stated) > 1 else ():
        melodies.setdefault(signature_at(note.start_step), []).append(note)
    for other in others if len(stated) > 1 else ():
        beside.setdefault(signature_at(other.start + 0.5), []).append(other)
    keys, known = {}, remembered_key(arrangement.score) if arrangement.score else None
    for signature, own in melodies.items():
        _, fifths, key, mode = signature or (0, None, None, None)
        if known and (known.signed == key or (key is None and known.signed.fifths == fifths)):
            key = known
        line = own[0].start_step - (own[0].start_step - bar_line) % meter.bar_steps if own is not notes else bar_line
        chords = [span.chord for span in harmony if signature_at(span.start_step) == signature]
        is_printed = arrangement.score is not None
        keys[signature] = key or find_key(own, meter, line, fifths, mode, beside.get(signature, ()), is_printed, chords)
    main = max(melodies, key=lambda signature: sum(note.length_steps for note in melodies[signature]))
    changes = [(each.start, keys.get(each._replace(start=0)) or each.key or Key(each.signature)) for each in stated]
    return keys[main], [(float("-inf"), changes[0][1]), *changes[1:]] if changes else []
