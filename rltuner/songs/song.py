"""A song whose rhythm is settled. A model writes each section once, and the song is then written out in full."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rltuner.music.events import Note
from rltuner.music.expression import SLUR, Marking
from rltuner.music.form import ANY_ENDING, FULL_CADENCE, HALF_CADENCE, Part
from rltuner.music.meter import Meter
from rltuner.music.moving import shifted, within
from rltuner.music.syllables import ENDS_LINE, ENDS_WORD, INSIDE_WORD, Sung
from rltuner.music.tune import Section as Played
from rltuner.music.tune import Tune
from rltuner.songs.sections import Playing, Section
from rltuner.words.syllables import Syllable

_LEAST_PART_BARS, _OWN_CADENCE_NOTES = 4, 2


class Phrase(NamedTuple):
    """One line of a section. Its steps count from its own bar line, so a pickup's are below 0."""

    section: Section
    bar: int  # of the section
    bars: int
    onsets: list[int]
    verses: list[list[tuple[int, Syllable]]]  # for each of the section's texts: its syllables, each with its note
    echoes: int | None = None  # an earlier phrase of its section, whose tune it has
    letter: str = ""  # in a form that was asked for


@dataclass(frozen=True, eq=False)
class Song:
    meter: Meter
    phrases: Sequence[Phrase]  # in the order in which they are written
    playings: Sequence[Playing]
    lengths: Sequence[int] | None  # the only ones that a note may have
    rests_for_breath: bool

    @property
    def pickup_steps(self) -> int:
        return -self.phrases[0].onsets[0]

    @property
    def bars(self) -> int:
        return sum(phrase.bars for phrase in self.phrases)

    @cached_property
    def lines(self) -> list[int]:
        """Each phrase's bar line, in the steps that the model writes."""
        bars = (phrase.bars * self.meter.bar_steps for phrase in self.phrases[:-1])
        return list(itertools.accumulate(bars, initial=self.pickup_steps))

    def steps_of(self, index: int) -> list[int]:
        return [self.lines[index] + onset for onset in self.phrases[index].onsets]

    @property
    def onsets(self) -> list[int]:
        return [step for index in range(len(self.phrases)) for step in self.steps_of(index)]

    @property
    def chart(self) -> str | None:
        """Of all the bars that the model writes."""
        sections = (
            (section, sum(each.bars for each in own))
            for section, own in itertools.groupby(self.phrases, lambda each: each.section)
        )
        bars = [bar for section, count in sections for bar in itertools.islice(itertools.cycle(section.chart), count)]
        return "| " + " | ".join(" ".join(str(chord or "/") for chord in bar) for bar in bars) + " |" if bars else None

    @property
    def syllables(self) -> tuple[Sung, ...]:
        """What each note sings, in the first verse."""
        sung: list[Sung] = []
        for phrase in self.phrases:
            own = dict(phrase.verses[0])
            for note in range(len(phrase.onsets)):
                if note not in own:
                    sung.append(sung[-1]._replace(is_slurred=True))
                    continue
                place = ENDS_LINE if note == max(own) else INSIDE_WORD if own[note].text.endswith("-") else ENDS_WORD
                sung.append(Sung(own[note].stress, place))
        return tuple(sung)

    @property
    def slurred_steps(self) -> list[int]:
        """Of the notes that go on with a syllable, in any verse."""
        return [
            step
            for index, phrase in enumerate(self.phrases)
            for note, step in enumerate(self.steps_of(index))
            if not all(note in dict(verse) for verse in phrase.verses)
        ]

    @property
    def joined_steps(self) -> list[int]:
        """Of the notes that meet where a section comes back. Empty if those are only the last note and the first."""
        own: dict[Section, list[int]] = {}
        for index, phrase in enumerate(self.phrases):
            own.setdefault(phrase.section, []).extend(self.steps_of(index))
        joins = {(own[one.section][-1], own[other.section][0]) for one, other in itertools.pairwise(self.playings)}
        joins -= set(itertools.pairwise(onsets := self.onsets))
        return [] if joins == {(onsets[-1], onsets[0])} else [step for join in joins for step in join]

    @cached_property
    def echoed_steps(self) -> dict[int, int]:
        """For each note of a phrase that comes back, the earlier note whose pitch it has."""
        sources, slurred = dict[int, int](), set(self.slurred_steps)
        for index, phrase in enumerate(self.phrases):
            if phrase.echoes is None:
                continue
            first = index - [each.section for each in self.phrases[:index]].count(phrase.section) + phrase.echoes
            earlier, steps = self.phrases[first].onsets, self.steps_of(index)
            is_last = index + 1 == len(self.phrases) or self.phrases[index + 1].section is not phrase.section
            for note, onset in enumerate(phrase.onsets[: -_OWN_CADENCE_NOTES if is_last else None]):
                nearest = (
                    earlier[note] if len(earlier) == len(steps) else min(earlier, key=lambda each: abs(each - onset))
                )
                if steps[note] not in slurred or self.lines[first] + nearest in slurred - {
                    sources.get(steps[note - 1])
                }:
                    sources[steps[note]] = self.lines[first] + nearest
        return sources

    def form(self, closes: bool) -> tuple[Part, ...]:
        """What the model is told: parts of a line or two, each with its cadence."""
        groups: list[list[int]] = []
        for index, phrase in enumerate(self.phrases):
            is_open = groups and phrase.bar and sum(self.phrases[each].bars for each in groups[-1]) < _LEAST_PART_BARS
            groups += [] if is_open else [[]]
            groups[-1].append(index)
        parts: list[Part] = []
        for group in groups:
            phrase, steps = (
                self.phrases[group[0]],
                sum(self.phrases[each].bars for each in group) * self.meter.bar_steps,
            )
            source = self.echoed_steps.get(self.steps_of(group[0])[-len(phrase.onsets) // 2], -1)
            name = next(
                (part.name for part in parts if part.start_step <= source < part.end_step),
                chr(ord("A") + len(parts) % 26),
            )
            is_last, ends_section = group is groups[-1], group is groups[-1] or not self.phrases[group[-1] + 1].bar
            is_half = not phrase.section.chart and (ends_section or len(parts) % 2 == (len(groups) > 2))
            ending = (FULL_CADENCE if closes else ANY_ENDING) if is_last else HALF_CADENCE if is_half else ANY_ENDING
            parts.append(Part(name, self.lines[group[0]], steps, ending))
        return tuple(parts)

    def written_out(self, written: Tune) -> Tune:
        """From the tune that the model wrote, with a note for each onset."""
        pitches, bar = {note.start_step: note.pitch for note in written.notes}, self.meter.bar_steps
        played = [
            (index, playing)
            for playing in self.playings
            for index, each in enumerate(self.phrases)
            if each.section is playing.section
        ]
        pickup = -self.phrases[played[0][0]].onsets[0]
        lines = list(itertools.accumulate((self.phrases[index].bars * bar for index, _ in played), initial=pickup))
        ends = [
            *(line + self.phrases[index].onsets[0] for line, (index, _) in zip(lines[1:], played[1:])),
            lines[-1] - pickup,
        ]
        notes, harmony, markings, starts = list[Note](), [], list[Marking](), {}
        verses: list[list[tuple[str, int]]] = [[] for _ in max((each.texts for each in self.playings), key=len)]
        for (index, playing), line, end in zip(played, lines, ends):
            phrase, own_line = self.phrases[index], self.lines[index]
            steps = [line + onset for onset in phrase.onsets]
            last = self._sung_length(self._end_of(index) - phrase.onsets[-1], end - steps[-1], end == ends[-1])
            lengths = [*(after - step for step, after in itertools.pairwise(steps)), last]
            notes += map(Note, (pitches[step] for step in self.steps_of(index)), steps, lengths)
            spans = within(written.harmony, own_line, own_line + phrase.bars * bar)
            if spans and index + 1 == len(self.phrases):  # the model's last bar may be short
                spans[-1] = spans[-1]._replace(length_steps=own_line + phrase.bars * bar - spans[-1].start_step)
            harmony += shifted(spans, line - own_line)
            for verse, text in zip(verses, playing.texts):
                verse += [(syllable.text, steps[note]) for note, syllable in phrase.verses[text] if syllable.text]
            markings += _slurs(steps, [note for note, _ in phrase.verses[playing.texts[0] if playing.texts else 0]])
            if phrase.letter or (not phrase.bar and len(self.playings) > 1):
                starts[steps[0]] = phrase.letter or phrase.section.name
        form = [Played(starts[start], start, end - start) for start, end in itertools.pairwise([*starts, ends[-1]])]
        return dataclasses.replace(
            written,
            notes=notes,
            pickup_steps=pickup,
            length_steps=ends[-1],
            harmony=harmony,
            triplets=[],
            form=form,
            lyrics=verses[0] if verses else [],
            verses=verses[1:],
            markings=markings,
        )

    def _end_of(self, index: int) -> int:
        """Where the earliest line that ever follows a phrase starts, from the phrase's bar line."""
        phrase, firsts = self.phrases[index], {each.section: each.onsets[0] for each in self.phrases if not each.bar}
        if index + 1 < len(self.phrases) and self.phrases[index + 1].bar:
            return phrase.bars * self.meter.bar_steps + self.phrases[index + 1].onsets[0]
        order = [each.section for each in self.playings]
        following = (other for one, other in zip(order, [*order[1:], order[0]]) if one is phrase.section)
        return phrase.bars * self.meter.bar_steps + min(firsts[each] for each in following)

    def _sung_length(self, least_room: int, room: int, is_last: bool) -> int:
        """Of a line's last note. It is as long in every playing, but for the song's last."""
        if self.lengths:
            return max((each for each in self.lengths if each <= least_room), default=least_room)
        if is_last or not self.rests_for_breath:
            return room
        breath = (
            2 if self.meter.is_compound and least_room % 6 else 6 if self.meter.is_compound else least_room % 4 or 4
        )
        return least_room - breath if least_room - breath >= 4 + 2 * (breath > 2) else least_room


def _slurs(steps: Sequence[int], sung: Sequence[int]) -> Iterator[Marking]:
    """Over the notes that share a syllable. `sung` are those that have one."""
    for first, end in itertools.pairwise([*sung, len(steps)]):
        if end - first > 1:
            yield Marking(SLUR, steps[first], steps[end - 1] + 1 - steps[first])
