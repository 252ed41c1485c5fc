"""Laying syllables under notes."""

import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from rltuner.music.score import ELISION, Staff, Syllable, Time, WrittenNote, syllabic
from rltuner.music.source import PlayedBar
from rltuner.notation.numbering import first_playings
from rltuner.notation.timeline import Stretch, played


def syllables_of(lyrics: Iterable[tuple[str, int]], verse: int = 1) -> Iterator[tuple[int, Syllable]]:
    """A tune's `lyrics`, or one of its `verses`, by step."""
    continues = False
    for text, step in lyrics:
        goes_on = len(text) > 1 and text.endswith("-")
        yield step, Syllable(verse, text[: len(text) - goes_on], syllabic(continues, goes_on))
        continues = goes_on


def lyric_text(syllable: Syllable) -> str:
    """As a tune's `lyrics` have it."""
    return syllable.text.replace(ELISION, " ") + "-" * syllable.goes_on


def joined(first: Syllable, second: Syllable) -> Syllable:
    """Two that have to share a note."""
    text = first.text + ("" if first.goes_on else ELISION) + second.text
    return Syllable(first.verse, text, syllabic(first.syllabic in ("middle", "end"), second.goes_on), second.extends)


def nearest_in_order(times: Sequence[Time], onsets: Sequence[Time]) -> list[int]:
    """For each time the index of an onset: near it, in order, and its own for as long as there are enough."""
    chosen: list[int] = []
    for count, time in enumerate(times):
        after = min(bisect.bisect_left(onsets, time), len(onsets) - 1)
        near = after - 1 if after and time - onsets[after - 1] <= onsets[after] - time else after
        if onsets[near] != time:
            near = min(near, len(onsets) - len(times) + count)
        chosen.append(min(max(near, chosen[-1] + 1 if chosen else 0), len(onsets) - 1))
    return chosen


def lay_under(notes: Sequence[WrittenNote], syllables: Sequence[tuple[Time, Syllable]]) -> int:
    """Gives the notes the syllables, which may be of several verses. Returns how many found no note."""
    struck = [note for note in notes if note.heads and note.length and not note.heads[-1].tied_back]
    if not struck:
        return len(syllables)
    times = sorted({time for time, _ in syllables})
    notes_at = dict(zip(times, nearest_in_order(times, [note.start for note in struck])))
    for time, syllable in syllables:
        note = struck[notes_at[time]]
        verses = {each.verse: each for each in note.syllables}
        verses[syllable.verse] = joined(verses[syllable.verse], syllable) if syllable.verse in verses else syllable
        note.syllables = tuple(verses[verse] for verse in sorted(verses))
    return 0


def set_verse(staff: Staff, bars: Sequence[PlayedBar], lyrics: Iterable[tuple[str, int]], verse: int = 1) -> None:
    """In place, in these bars of a staff whose notes are its own. `lyrics` are in played time."""
    syllables, timed = list(syllables_of(lyrics, verse)), list(staff.timed_bars())
    for part in first_playings(bars):
        start, bar = timed[bisect.bisect_right(timed, part.written, key=lambda each: each[0]) - 1]
        first = part.written - start
        notes = [note for note in bar.notes() if first <= note.start < first + part.length]
        for note in notes:
            note.syllables = tuple(syllable for syllable in note.syllables if syllable.verse != verse)
        low, high = (bisect.bisect_left(syllables, (step,)) for step in (part.start_step, part.end_step))
        sung = [(step - part.start_step + first, syllable) for step, syllable in syllables[low:high]]
        lay_under([note for note in bar.layers.get(min(bar.layers, default=0), []) if note in notes], sung)


def first_verse(staff: Staff, stretches: Sequence[Stretch]) -> list[tuple[Time, Syllable]]:
    """By played time. A later ending has only later verses, so there it is the first that it has."""
    return _verses(staff, stretches, lambda verses, playing: verses[0])


def sung_verses(staff: Staff, stretches: Sequence[Stretch]) -> list[tuple[Time, Syllable]]:
    """By played time: each playing of a bar has the next of its verses."""
    return _verses(staff, stretches, lambda verses, playing: verses[min(playing, len(verses) - 1)])


def _verses(
    staff: Staff, stretches: Sequence[Stretch], chosen: Callable[[list[int], int], int]
) -> list[tuple[Time, Syllable]]:
    written = []
    for start, bar in staff.timed_bars():
        if sung := [note for note in bar.notes() if note.syllables]:
            verses = sorted({syllable.verse for note in sung for syllable in note.syllables})
            written += [(start + note.start, (note, verses)) for note in sorted(sung, key=lambda note: note.start)]
    playings, words = Counter[int](), dict[Time, Syllable]()
    for time, (note, verses), _ in played(written, stretches):
        verse = chosen(verses, playings[id(note)])
        playings[id(note)] += 1
        for syllable in note.syllables:
            if syllable.verse == verse and syllable.text.strip():
                words.setdefault(time, syllable)
    return list(words.items())
