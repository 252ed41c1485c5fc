"""ABC's `w:` lines: read onto the notes before them, and written from those."""

import bisect
import re
from collections.abc import Iterator, Sequence

from rltuner.formats.abc.text import escaped, plain_text
from rltuner.music.score import ELISION, Syllable, WrittenNote, syllabic
from rltuner.progress import one_line

_TOKEN = re.compile(r"(?P<word>(?:\\.|[^\s_*|\\-])+)(?P<hyphen>-?)|(?P<sign>[_*|-])")
_MOST_VERSES = 99
_LONGEST_LINE = 100_000


class Verses:
    """The words of one voice."""

    def __init__(self) -> None:
        self._notes: list[WrittenNote] = []
        self._bars: list[int] = []  # of each note
        self._starts: list[tuple[int, int]] = []  # the note and the bar of each line of music since the last words
        self._is_new_line = True
        self._lines: list[str] = []  # a verse each, for those lines of music
        self._goes_on: dict[int, bool] = {}
        self._latest: dict[int, WrittenNote] = {}  # by verse
        self.left_over: list[str] = []  # the ends of lines that have more words than notes

    def add(self, note: WrittenNote, bar: int) -> None:
        """A rest takes no syllable, but a `|` in the words counts its bar."""
        if self._lines:
            self.finish()
        if self._is_new_line or not self._starts:
            self._starts.append((len(self._notes), bar))
        self._is_new_line = False
        if note.heads:
            self._notes.append(note)
            self._bars.append(bar)

    def end_line(self) -> None:
        self._is_new_line = True

    def read(self, text: str, continues: bool = False) -> None:
        """`continues` is for `+:`. A line that ends in a backslash also goes on in the next."""
        if self._lines and (continues or self._lines[-1].endswith("\\")):
            self._lines[-1] = (self._lines[-1].removesuffix("\\") + " " + text)[:_LONGEST_LINE]
        elif len(self._lines) < _MOST_VERSES:
            self._lines.append(text[:_LONGEST_LINE])

    def finish(self) -> None:
        """Words go under the line of music before them, unless there are so many that they must start earlier."""
        starts = self._starts or [(len(self._notes), 0)]
        needed = max((sum(each["sign"] != "|" for each in _TOKEN.finditer(line)) for line in self._lines), default=0)
        in_line, in_all = (len(self._notes) - starts[index][0] for index in (-1, 0))
        is_for_all = needed - in_line > max(2, (in_all - in_line) // 8) or not in_line
        for verse, line in enumerate(self._lines, 1):
            self._lay(verse, line, *starts[0 if is_for_all else -1])
        self._lines, self._starts = [], []

    def _lay(self, verse: int, line: str, place: int, bar: int) -> None:
        for token in _TOKEN.finditer(line):
            if token["sign"] == "|":
                place = max(place, bisect.bisect_left(self._bars, bar := bar + 1))
                continue
            if place >= len(self._notes):
                rest = " ".join(re.sub(r"(?<!\\)[_*|~]|\\$", " ", line[token.start() :]).split())
                self.left_over += [plain_text(rest)] if re.search(r"\w", rest) else []
                return
            note, bar, place = self._notes[place], max(bar, self._bars[place]), place + 1
            if token["word"]:
                text = plain_text(re.sub(r"\\([-_*|~])|~", lambda each: each[1] or " ", token["word"])).strip(" ")
                kind = syllabic(self._goes_on.get(verse, False), bool(token["hyphen"]))
                note.syllables += (Syllable(verse, text, kind),) if text else ()
                self._goes_on[verse], self._latest[verse] = bool(token["hyphen"]), note
            elif token["sign"] != "*" and verse in self._latest:
                self._hold(verse, goes_on=token["sign"] == "-")

    def _hold(self, verse: int, goes_on: bool) -> None:
        """The latest syllable lasts another note: with a line after it, or within its word."""
        note = self._latest[verse]
        self._goes_on[verse] |= goes_on

        def held(each: Syllable) -> Syllable:
            if goes_on:
                return each._replace(syllabic=syllabic(each.syllabic in ("middle", "end"), True))
            return each._replace(extends=not each.goes_on)

        note.syllables = tuple(held(each) if each.verse == verse else each for each in note.syllables)


class LyricWriter:
    """Writes the words of one voice, a line of music at a time."""

    def __init__(self) -> None:
        self._held: set[int] = set()  # the verses whose latest syllable has a line after it

    def lines(self, notes: Sequence[WrittenNote]) -> Iterator[str]:
        sung = [{each.verse: each for each in note.syllables} for note in notes]
        for verse in range(1, max((verse for verses in (*sung, self._held) for verse in verses), default=0) + 1):
            words = [self._word(verse, verses.get(verse)) for verses in sung]
            while len(words) > 1 and words[-1] == "*":
                words.pop()
            yield "w: " + re.sub(r"(?<!\\)- (?![_*])", "-", " ".join(words))

    def _word(self, verse: int, syllable: Syllable | None) -> str:
        if syllable is None or not one_line(syllable.text):
            return "_" if verse in self._held else "*"
        (self._held.add if syllable.extends and not syllable.goes_on else self._held.discard)(verse)
        text = re.sub(r"[_*|~]", lambda each: f"\\u{ord(each[0]):04x}", escaped(one_line(syllable.text)))
        return re.sub(rf"[\s{ELISION}]", "~", text.replace("-", "\\-")) + "-" * syllable.goes_on
