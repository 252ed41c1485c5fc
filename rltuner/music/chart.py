"""Chord charts as people type them: `|: C G/B | Am / / F | % :|`, or `I V vi IV`.

A bar's chords and slashes share its beats. Without bar lines or slashes, each chord is a bar.
"""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from rltuner.errors import InputError, warn
from rltuner.music.chords import NO_CHORD, Chord, parse_chord
from rltuner.music.form import section_name
from rltuner.music.harmony import ChordSpan, harmony_from_changes
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.numerals import chord_in_key, is_numeral, mode_of_numerals

MAX_CHART_CHARACTERS = 100_000
MAX_CHART_BARS = 16_384
_HOLDS = ("/", ".", "_")
_EXAMPLE = '"Am F C G7" or "C G | Am F"'
_LINE = r":*(?:\[\||\|+\]?):*|::"
_TOKEN = re.compile(
    rf"(?P<line>{_LINE})(?:[ \t]*\[?(?P<ending>[1-9](?:[,-][1-9])*)[.)]?(?![\dx×/]))?"
    r"|\[(?P<late_ending>[1-9](?:[,-][1-9])*)\.?\]?"
    r"|(?P<times>\(?(?:[x×] ?\d{1,3}|\d{1,3} ?[x×])\)?)(?![^\s|])"
    r"|(?P<newline>\n)"
    r"|(?P<word>(?:\([^()|\n]{0,30}\)|[^\s|:,;–—])+|:)"
)
# What names a section, and is no chord: "[Verse]", or "Chorus:" at the start of a line.
_LABEL = re.compile(r"\[[^\W\d][^\[\]|\n]{0,30}\]|^[ \t]*[^\W\d][\w' ]{0,20}:(?![|:])", re.MULTILINE)

Bar = tuple[Chord | None, ...]  # None holds the chord before


@dataclass(frozen=True)
class Chart:
    """Bars of chords, with the repeats written out."""

    bars: tuple[Bar, ...]
    numerals_mode: str = ""  # "minor" if its numerals have i and no I, else "major"; empty with no numerals

    @property
    def has_numerals(self) -> bool:
        """Then its chords say nothing about which tonic was meant."""
        return bool(self.numerals_mode)

    @property
    def chords(self) -> tuple[Chord, ...]:
        return tuple(chord for bar in self.bars for chord in bar if chord)

    @property
    def downbeat_chords(self) -> tuple[Chord, ...]:
        downbeats, sounding = [], NO_CHORD
        for bar in self.bars:
            downbeats.append(bar[0] or sounding)
            sounding = next((chord for chord in reversed(bar) if chord), sounding)
        return tuple(downbeats)

    def harmony(self, meter: Meter, pickup_steps: int = 0, length_steps: int | None = None) -> list[ChordSpan]:
        """The chart from the first full bar on, repeated or cut to `length_steps`. Every bar starts a span."""
        if length_steps is None:
            length_steps = pickup_steps + len(self.bars) * meter.bar_steps
        changes: list[tuple[int, Chord]] = []
        starts = range(pickup_steps, length_steps, meter.bar_steps)
        for start, (bar, downbeat) in zip(starts, itertools.cycle(zip(self.bars, self.downbeat_chords))):
            placed = zip(places_in_bar(len(bar), meter), (downbeat, *bar[1:]))
            changes += [(start + place, chord) for place, chord in placed if chord]
        return harmony_from_changes(changes, length_steps)


def places_in_bar(count: int, meter: Meter) -> list[int]:
    """Where each of a bar's chords starts: on beats if there are enough, and the earlier ones last longer."""
    for grid in (meter.beat_starts, *(range(0, meter.bar_steps, unit) for unit in (4, 2, 1))):
        if count <= len(grid) and set(meter.beat_starts) <= set(grid):
            each, spare = divmod(len(grid), count)
            return [grid[index * each + min(index, spare)] for index in range(count)]
    raise InputError(f"{count} chords do not fit in a bar of {meter}; add the missing bar lines")


@dataclass
class _TypedBar:
    words: list[str] = field(default_factory=list)
    opens_repeat: bool = False
    times: int = 0  # how often the repeat that it closes is played
    ending: frozenset[int] = frozenset()  # the passes of the ending that it starts


def parse_chart(
    chart: "str | Iterable[str | Chord] | Chart", key: Key | None = None, meter: Meter | None = None
) -> Chart:
    """Read a chart, or a list with an item a bar. Numerals are in `key`, or on C; slashes count `meter`'s beats."""
    if isinstance(chart, Chart):
        return chart
    if not isinstance(chart, str):
        items = list(chart)
        if items and all(isinstance(item, Chord) for item in items):
            return Chart(tuple((parse_chord(item),) for item in items))
        chart = " ".join(map(str, items))
    if len(chart) > MAX_CHART_CHARACTERS:
        raise InputError(f"the chart is too long, over {MAX_CHART_CHARACTERS:,} characters; shorten it")
    typed = _typed_bars(chart, len((meter or Meter()).beat_starts))
    words = [word for bar in typed for word in bar.words if word not in (*_HOLDS, "%", "%%")]
    if not words:
        raise InputError(f"no chords were given; write them as {_EXAMPLE}")
    numerals = {word for word in set(words) if is_numeral(word)}
    mode = mode_of_numerals(numerals) if numerals else ""
    key = key or Key.of(0, mode or "major")
    chords = {word: chord_in_key(word, key) if word in numerals else parse_chord(word) for word in dict.fromkeys(words)}
    _warn_of_small_letters({word: chord for word, chord in chords.items() if word not in numerals})
    _expand_similes(typed)
    return Chart(tuple(tuple(map(chords.get, bar.words)) or (None,) for bar in _played(typed)), mode)


def labelled_passages(chart: str) -> list[tuple[str, str]]:
    """Each label's name, and what follows it. What comes before any label has no name."""
    labels = [section_name(label.strip("[]: \t")) for label in _LABEL.findall(chart)]
    first, *later = _LABEL.split(chart)
    return [("", first)] * bool(re.search(r"\w", first)) + list(zip(labels, later))


def _typed_bars(text: str, beats: int) -> list[_TypedBar]:
    text = text.translate({0xFEFF: "", 0x200B: "", ord("\r"): "\n", 0x2016: "||", 0xFF5C: "|", 0x2502: "|"})
    text = text.replace("𝄆", "|:").replace("𝄇", ":|").replace("𝄎", "%").strip().strip("\"'“”‘’")  # noqa: RUF001
    text = re.sub(r"(?<![^\s|])-|-(?=[A-G]|[b#]?[IViv])|->|→", " ", _LABEL.sub(" ", text.replace("->", " ")))
    text = re.sub(r"//+|/(?![^\s|])", r" \g<0> ", text)  # beats typed close up: C//G/
    bars: list[_TypedBar] = []
    bar, is_open, has_inner_line = _TypedBar(), False, False
    for token in _TOKEN.finditer(text + "\n"):
        if word := token["word"]:
            bar.words += list(word) if set(word) == {"/"} else [word]
        elif token["times"]:
            if bar.words or not (bars and bars[-1].times):
                raise InputError(
                    f"{token['times']!r} in the chart repeats nothing; put it after :| as in |: C | G :| x3"
                )
            bars[-1].times = max(1, int(re.sub(r"\D", "", token["times"])))
        elif token["late_ending"]:
            bar.ending = _passes(token["late_ending"])
        else:
            line = token["line"] or ""
            # Nothing between two bar lines is an empty bar, unless they only close one passage and open the next.
            if bar.words or (is_open and line and not line.endswith(":")):
                bars.append(bar)
                bar = _TypedBar()
            if line.startswith(":") and bars:
                bars[-1].times = 2
            bar.opens_repeat |= line.endswith(":")
            bar.ending = _passes(token["ending"]) if token["ending"] else bar.ending
            is_open = line in ("|", "|:", "||:")
            has_inner_line |= bool(line)
    if has_inner_line and (len(bars) > 1 or not (bars and (bars[0].times or bars[0].opens_repeat))):
        return bars
    # No bar lines, or only repeat signs around the whole.
    unbarred = [_TypedBar(words) for each in bars for words in _unbarred(each.words, beats)]
    if unbarred:
        unbarred[-1].times = bars[-1].times
    return unbarred


def _unbarred(words: list[str], beats: int) -> list[list[str]]:
    """A chord a bar; but in `C / G /` each sign is a beat, unless the slashes only stand between the chords."""
    if len(words) % 2 and set(words[1::2]) == {"/"} and "/" not in words[::2]:
        return [[word] for word in words[::2]]
    if "/" not in words:
        return [[word] for word in words]
    padded = words + ["/"] * (-len(words) % beats)
    return [padded[start : start + beats] for start in range(0, len(padded), beats)]


def _passes(text: str) -> frozenset[int]:
    ranges = (part.split("-") for part in text.split(","))
    return frozenset(number for part in ranges for number in range(int(part[0]), int(part[-1]) + 1))


def _expand_similes(bars: list[_TypedBar]) -> None:
    """`%` alone is the bar before, and `%%` the two before; beside chords, `%` holds."""
    index = 0
    while index < len(bars):
        bar = bars[index]
        if bar.words in (["%"], ["%%"]):
            back = len(bar.words[0])
            if index < back:
                raise InputError(
                    f"{bar.words[0]} in bar {index + 1} of the chart has no bar to repeat; write the chord"
                )
            bar.words = bars[index - back].words
            if back == 2 and not (index + 1 < len(bars) and not bars[index + 1].words):
                bars.insert(index + 1, _TypedBar(times=bar.times))
                bar.times = 0
            if back == 2:
                bars[index + 1].words = bars[index - 1].words
        index += 1


def _played(bars: list[_TypedBar]) -> list[_TypedBar]:
    played: list[_TypedBar] = []
    body: list[_TypedBar] = []  # what the current repeat plays on every pass
    endings: list[list[_TypedBar]] = []

    def flush(times: int) -> None:
        passes = max([times, *(number for ending in endings for number in ending[0].ending)])
        for number in range(1, passes + 1):
            played.extend([*body, *(bar for ending in endings if number in ending[0].ending for bar in ending)])
            if len(played) > MAX_CHART_BARS:
                raise InputError(f"the chart is too long, over {MAX_CHART_BARS:,} bars with its repeats; shorten it")
        body.clear()
        endings.clear()

    for bar, following in zip(bars, [*bars[1:], _TypedBar()]):
        if bar.opens_repeat:
            flush(1)
        if bar.ending:
            endings.append([])
        (endings[-1] if endings else body).append(bar)
        if bar.times and not following.ending:
            flush(bar.times)
    flush(1)
    return played


def _warn_of_small_letters(chords: dict[str, Chord]) -> None:
    small = [word for word, chord in chords.items() if word[0].islower() and chord.quality == "major"]
    if small and any(word[0].isupper() and chord != NO_CHORD for word, chord in chords.items()):
        chord = chords[small[0]]
        warn(
            f"{', '.join(small)} in the chart {'is' if len(small) == 1 else 'are'} read as major, like capitals; "
            f"minor is written {chord.root_name}m"
        )
