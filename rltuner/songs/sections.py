"""A song's sections, from the names in its form, its chart and its lyrics."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rltuner.errors import InputError, warn
from rltuner.music.chart import Bar, labelled_passages, parse_chart
from rltuner.music.form import is_chorus, letter_of, parse_form
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.settings.composing import Request
from rltuner.words.hymn_meters import hymn_meter_lines
from rltuner.words.lyrics import read_lyrics, sung_line
from rltuner.words.syllables import Syllable, Word

VERSE = "Verse"
Line = tuple[Syllable, ...]
Text = list[Line]
_USUAL_BARS, _MOST_UNLIKE = 8, 1.4  # one stanza's syllables over another's, where they share a tune


@dataclass(eq=False)
class Section:
    """Music that is written once, and played wherever it comes."""

    name: str
    texts: list[Text] = field(default_factory=list)  # all that is sung to it; each has as many lines
    chart: tuple[Bar, ...] = ()
    letters: tuple[str, ...] = ()  # a form for its lines, where one was asked for


class Playing(NamedTuple):
    section: Section
    texts: tuple[int, ...]  # which of the section's are sung; several are printed one under another


class Words(NamedTuple):
    """What a request's lyrics and hymn metre say, whatever its key and metre."""

    stanzas: list[tuple[str, Text]]  # each with its heading, if it has one

    @property
    def first_line(self) -> str:
        line = next((text[0] for _, text in self.stanzas if text), ())
        return "".join(each.text[:-1] if each.text.endswith("-") else each.text + " " for each in line).strip(" ,;:.—")


def words_of(request: Request) -> Words:
    meter = None if request.hymn_meter is None else hymn_meter_lines(request.hymn_meter)
    if request.lyrics is None:
        return Words([("", meter)] if meter else [])
    stanzas, models = [], dict[tuple[str, int], Text]()
    for number, (name, lines) in enumerate(read_lyrics(request.lyrics), 1):
        if meter and lines and letter_of(name) in ("", VERSE):
            stanzas += [(name, text) for text in _in_meter(lines, meter, number)]
            continue
        model = models.setdefault((letter_of(name), len(lines)), [sung_line(line) for line in lines])
        stanzas.append(
            (name, [min(sung_line(line), sung_line(line, len(like)), key=len) for line, like in zip(lines, model)])
        )
    return Words(stanzas)


def _in_meter(lines: Sequence[list[Word]], meter: Text, number: int) -> list[Text]:
    """One stanza, or several with no blank line between. The metre's stresses count beside the words' own."""
    if len(lines) % len(meter):
        raise InputError(
            f"stanza {number} has {len(lines)} lines and the hymn metre {len(meter)}; mend one, or drop --hymn-meter"
        )
    text = []
    for place, words in enumerate(lines):
        beats = meter[place % len(meter)]
        if len(line := sung_line(words, len(beats))) != len(beats):
            line = sung_line(words)
            shown = " ".join(each.text for each in line).replace("- ", "-")
            raise InputError(
                f'"{shown}" has {len(line)} syllables, but the hymn metre has {len(beats)} there; '
                "mend its hyphens, or drop --hymn-meter"
            )
        text.append(tuple(each._replace(accent=each.accent + beat.accent / 4) for each, beat in zip(line, beats)))
    return [text[first : first + len(meter)] for first in range(0, len(text), len(meter))]


def playings_of(words: Words, request: Request, key: Key, meter: Meter) -> list[Playing]:
    """In the order in which they are played."""
    form = parse_form(request.form) if request.form else ()
    charts = _charts(request.chords, key, meter)
    labels = tuple(name for name, _ in charts if name)
    has_headings = any(name for name, _ in words.stanzas)
    letters = (
        form
        if words.stanzas and not has_headings and all(len(letter_of(each)) == 1 for each in form) and not labels
        else ()
    )
    order = () if letters else form
    stanzas = _named(words.stanzas, order or labels)
    sung = _in_order(stanzas, order or (() if stanzas else labels))
    playings: list[Playing] = []
    for place, (name, text) in enumerate(sung):
        number = sum(letter_of(each) == letter_of(name) for each, _ in sung[: place + 1])
        chart = _chart_for(name, number, charts) if labels else _share(charts, place, len(sung), bool(stanzas))
        alike = (
            each.section for each in playings if (each.section.name, each.section.chart) == (letter_of(name), chart)
        )
        section = next((each for each in alike if len(text) == len(each.texts[0] if each.texts else ())), None)
        section = section or Section(letter_of(name), [], chart, letters)
        section.texts += [text] if text and text not in section.texts else []
        playings.append(Playing(section, (section.texts.index(text),) if text else ()))
    for label in {*map(letter_of, labels)} - {each.section.name for each in playings}:
        warn(f"the chart's [{label}] is not played; name it in --form, or give the lyrics a heading for it")
    if len({each.section for each in playings}) == 1 and stanzas and not order:
        return [Playing(playings[0].section, tuple(each.texts[0] for each in playings))]
    return playings


def _named(stanzas: Sequence[tuple[str, Text]], names: Sequence[str]) -> list[tuple[str, Text]]:
    """With no headings, they take `names` in turn if there are as many. Else a stanza that comes twice is a chorus."""
    if not any(name for name, _ in stanzas):
        for each in (names, list(dict.fromkeys(map(letter_of, names)))):
            if len(each) == len(stanzas):
                return [(name, text) for name, (_, text) in zip(each, stanzas)]
    named: list[tuple[str, Text]] = []
    texts = [text for _, text in stanzas]
    for name, text in stanzas:
        if not name:
            verse = next((each for heading, each in named if letter_of(heading) == VERSE), text)
            same = next((heading for heading, each in named if each == text), "")
            is_repeated = texts.count(text) > 1 and any(each != text for each in texts)
            has_chorus = any(is_chorus(heading) for heading, _ in named)
            name = (
                same
                or ("Bridge" if has_chorus else "Chorus") * (is_repeated or not _share_a_tune(verse, text))
                or VERSE
            )
        named.append((name, text))
    return named


def _share_a_tune(one: Text, other: Text) -> bool:
    counts = [sum(map(len, text)) for text in (one, other)]
    return len(one) == len(other) and max(counts) <= _MOST_UNLIKE * min(counts)


def _in_order(stanzas: Sequence[tuple[str, Text]], order: Sequence[str]) -> list[tuple[str, Text]]:
    """Each playing of a name has its next words, and after the last has those again. Some have none, as an intro."""
    texts: dict[str, list[Text]] = {}
    for name, text in stanzas:
        own = texts.setdefault(letter_of(name), [])
        own.append(text or (own[-1] if own else []))
    if not order:
        playings = {name: iter(own) for name, own in texts.items()}
        return [(name, next(playings[letter_of(name)])) for name, _ in stanzas]
    names = [letter_of(name) for name in order]
    for name, own in texts.items():
        if left_out := [text for text in own[names.count(name) :] if text and text not in own[: names.count(name)]]:
            raise InputError(
                f"the form has no room for {len(left_out)} of the lyrics' stanzas called {name}; "
                f"add {name} to --form, or mend the lyrics' headings"
            )
    owns = [texts.get(name, [[]]) for name in names]
    return [
        (name, own[min(names[:place].count(names[place]), len(own) - 1)])
        for place, (name, own) in enumerate(zip(order, owns))
    ]


def _charts(chords: str | None, key: Key, meter: Meter) -> list[tuple[str, tuple[Bar, ...]]]:
    """A label with no chords after it has those that it had before."""
    charts: list[tuple[str, tuple[Bar, ...]]] = []
    for name, text in labelled_passages(chords or ""):
        earlier = next((bars for each, bars in charts if letter_of(each) == letter_of(name)), None)
        charts.append((name, earlier if earlier and not re.search(r"\w", text) else parse_chart(text, key, meter).bars))
    if len(charts) > 1 and not charts[0][0]:
        charts[0] = ("Intro", charts[0][1])
    return charts


def _chart_for(name: str, number: int, charts: Sequence[tuple[str, tuple[Bar, ...]]]) -> tuple[Bar, ...]:
    """For the so-manieth playing of a name."""
    if not (own := [bars for label, bars in charts if letter_of(label) == letter_of(name)]):
        raise InputError(f"the chart has no chords for the {letter_of(name)}; add [{letter_of(name)}] and its chords")
    return own[min(number, len(own)) - 1]


def _share(charts: Sequence[tuple[str, tuple[Bar, ...]]], place: int, count: int, has_words: bool) -> tuple[Bar, ...]:
    """A chart with no labels serves each section from its start, unless it is long enough to run through them all."""
    bars = charts[0][1] if charts else ()
    each, over = divmod(len(bars), count)
    return bars if has_words or over or len(bars) <= _USUAL_BARS else bars[place * each : (place + 1) * each]
