"""From a song's sections to its bars, its rhythm and its slurs."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rltuner.errors import InputError
from rltuner.music.arrays import Array
from rltuner.music.form import is_chorus, letter_of
from rltuner.songs.lengths import Lines, section_bars
from rltuner.songs.rhythm import MOST_LINE_BARS, Lattice, Rhythms, Slots, slots_of
from rltuner.songs.sections import Playing, Section
from rltuner.songs.song import Phrase, Song
from rltuner.words.syllables import Syllable

_USUAL_BARS, _MOST_WORDLESS_BARS, _SHORT_SECTIONS = 8, 256, ("Intro", "Outro", "Tag", "Coda", "Prechorus")
_SAME_TUNE, _SAME_SHAPE, _SAME_PICKUP = 6.0, 1.0, 1.0  # log weights, for an onset or a line
_REPEATS = 0.5  # the share of stanzas whose lines come back as their style's form has it
_SPLITS = {2: 1, 4: 2, 6: 4, 8: 4, 12: 8, 16: 8}  # a slurred syllable's length, and that of its first note


@dataclass(frozen=True)
class Manner:
    """What a request and its style say of a song."""

    bars: int | None
    pickup: bool | None
    usual_pickup: int  # in steps, for a section with no words
    form: str  # the style's usual one
    slurred_share: float  # of the syllables
    lengths: Sequence[int] | None
    rests_for_breath: bool


def planned_song(playings: Sequence[Playing], rhythms: Rhythms, manner: Manner, rng: np.random.Generator) -> Song:
    order = [playing.section for playing in playings]
    # The one that closes the song is written last.
    sections = [*(each for each in dict.fromkeys(order) if each is not order[-1]), order[-1]]
    slots = {each: [slots_of(verses) for verses in zip(*each.texts)] for each in sections}
    echoes = {each: _echoes(each, slots[each], manner.form, rng) for each in sections}
    pickups = {each: _pickups(slots[each], echoes[each], rhythms, manner, each is order[0]) for each in sections}
    for section, following in zip(sections, [*sections[1:], sections[0]]):
        later = [following, *(other for one, other in zip(order, [*order[1:], order[0]]) if one is section)]
        pickups[section].append(max(pickups[each][0] for each in later))
    luck = 0.5 * rng.gumbel(size=MOST_LINE_BARS + 1)
    lines = {
        section: Lines(
            [
                Lattice(rhythms, line, own, MOST_LINE_BARS).fits(after) + luck
                for line, own, after in zip(slots[section], pickups[section], pickups[section][1:])
            ]
        )
        for section in sections
        if section.texts
    }
    totals = [lines[each].totals if each.texts else _wordless_totals(each) for each in sections]
    counts, charts = [order.count(each) for each in sections], [len(each.chart) for each in sections]
    phrases: list[Phrase] = []
    for section, bars in zip(sections, section_bars(totals, counts, charts, manner.bars, rhythms.meter)):
        if section.texts:
            shared = lines[section].shared(bars)
        else:
            shared = _wordless_lines(bars, rhythms)
            pickups[section][:1] = pickups[section][:1] * len(shared)
            slots[section] = _wordless_slots(shared, pickups[section], rhythms, rng)
            echoes[section] = _echoes(section, slots[section], "", rng)
        own = _phrases(section, slots[section], shared, pickups[section], echoes[section], rhythms, rng)
        phrases += _slurred(own, manner, rhythms, rng) if section.texts and section.texts[0][0][0].text else own
    return Song(rhythms.meter, phrases, playings, manner.lengths, manner.rests_for_breath)


def _echoes(section: Section, lines: Sequence[Slots], usual_form: str, rng: np.random.Generator) -> dict[int, int]:
    """For each line that comes back to an earlier one's tune, that line."""
    count, text = len(lines), section.texts[0] if section.texts else []
    if section.letters and count % len(section.letters):
        raise InputError(
            f"a form of {len(section.letters)} parts cannot share {count} lines evenly; change --form, or drop it"
        )
    words = [" ".join(each.text.lower().strip(",.;:!?") for each in line).strip() for line in text]
    echoes = {line: words.index(each) for line, each in enumerate(words) if each and words.index(each) < line}
    if is_chorus(section.name) and count > 1 and not echoes:  # its hook

        def unlikeness(line: int) -> float:
            return abs(len(lines[line]) - len(lines[0])) + 1.5 * (line == count - 1) + 0.8 * (line != count // 2)

        return {min(range(1, count), key=unlikeness): 0}
    letters = [letter_of(each) for each in section.letters] or list(usual_form * (rng.random() < _REPEATS))
    if letters and count % len(letters) == 0 and (section.letters or not echoes):
        each = count // len(letters)
        for line in range(count):
            first = letters.index(letters[line // each]) * each + line % each
            if first < line and (section.letters or len(lines[first]) == len(lines[line])):
                echoes[line] = first
    return echoes


def _pickups(
    lines: Sequence[Slots], echoes: dict[int, int], rhythms: Rhythms, manner: Manner, opens: bool
) -> list[int]:
    """How long before its bar line each line starts: as its first syllables are stressed, and as the last line did."""
    if not lines:
        usual = manner.usual_pickup if manner.usual_pickup in rhythms.pickups else rhythms.pickups[:2][-1]
        return [usual * bool(manner.usual_pickup)]
    chosen: list[int] = []
    for number, line in enumerate(lines):
        wanted = manner.pickup if opens and not number else None
        options = [each for each in rhythms.pickups if wanted in (None, bool(each))] or [0]
        like = chosen[echoes.get(number, -1)] if chosen else manner.usual_pickup

        def merit(pickup: int, line: Slots = line, like: int = like) -> float:
            fits = Lattice(rhythms, line, pickup, min(max(4, len(line) // 2), MOST_LINE_BARS)).fits(pickup)
            return (
                float(np.logaddexp.reduce(fits)) + (_SAME_PICKUP if chosen else 0.3) * (pickup == like) - 0.05 * pickup
            )

        chosen.append(max(options, key=merit))
    return chosen


def _wordless_totals(section: Section) -> Array:
    usual = _USUAL_BARS // (1 + (section.name in _SHORT_SECTIONS))
    usual = usual if not section.chart or usual % len(section.chart) == 0 else len(section.chart)
    bars = np.arange(max(_MOST_WORDLESS_BARS, usual) + 1)
    return np.where(bars > 0, -8 * np.log(np.maximum(bars, 1) / usual) ** 2, -np.inf)


def _wordless_lines(bars: int, rhythms: Rhythms) -> list[int]:
    """The bars of each phrase: two, or four where two would hold only a few notes."""
    each = 2 if 2 * rhythms.meter.bar_steps >= 6 * rhythms.mean_length or bars < 8 else 4
    count = max(bars // each, 1)
    return [each] * (count - 1) + [bars - each * (count - 1)]


def _wordless_slots(
    bars: Sequence[int], pickups: Sequence[int], rhythms: Rhythms, rng: np.random.Generator
) -> list[Slots]:
    """As many notes as suit each phrase. Every other phrase has as many."""
    luck, lines = rng.gumbel(size=(2, 8)), []
    for number, (count, own, after) in enumerate(zip(bars, pickups, pickups[1:])):
        usual = round((count * rhythms.meter.bar_steps + own - after) / rhythms.mean_length)
        options = [slots_of([(Syllable(""),) * max(usual - fewer, 1)]) for fewer in range(luck.shape[1])]
        fits = np.array([Lattice(rhythms, each, own, count).fits(after)[-1] for each in options])
        if not np.isfinite(fits).any():
            raise InputError(
                f"a section of {sum(bars)} bars of {rhythms.meter} has no room for a phrase; ask for more bars"
            )
        lines.append(options[int(np.argmax(fits + 0.7 * luck[number % 2]))])
    return lines


def _phrases(
    section: Section,
    lines: Sequence[Slots],
    bars: Sequence[int],
    pickups: Sequence[int],
    echoes: dict[int, int],
    rhythms: Rhythms,
    rng: np.random.Generator,
) -> list[Phrase]:
    phrases: list[Phrase] = []
    each = len(lines) // len(section.letters) if section.letters else 0
    for number, (line, count, first) in enumerate(zip(lines, bars, itertools.accumulate(bars, initial=0))):
        like = phrases[echoes.get(number, max(number - 2, 0))].onsets if number else []
        lattice = Lattice(rhythms, line, pickups[number], count, like, _SAME_TUNE if number in echoes else _SAME_SHAPE)
        onsets = lattice.drawn(count * rhythms.meter.bar_steps - pickups[number + 1], rng)
        texts = [text[number] for text in section.texts] or [(Syllable(""),) * len(line)]
        verses = [list(zip(slots, text)) for slots, text in zip(line.of_verses, texts)]
        letter = section.letters[number // each] if each and number % each == 0 else ""
        phrases.append(Phrase(section, first, count, onsets, verses, echoes.get(number), letter))
        rhythms = rhythms.used(onsets)
    return phrases


def _slurred(phrases: list[Phrase], manner: Manner, rhythms: Rhythms, rng: np.random.Generator) -> list[Phrase]:
    """With a second note for the style's share of syllables. A line that comes back is slurred as before."""
    bar, places = rhythms.meter.bar_steps, dict[tuple[int, int, int], list[tuple[int, int]]]()
    for number, phrase in enumerate(phrases):
        for start, end in itertools.pairwise(phrase.onsets):
            first = _SPLITS.get(end - start, 0)
            lengths = {first, end - start - first}
            is_easy = min(lengths) >= max(rhythms.shortest, rhythms.unit // 2) and np.isfinite(
                rhythms.log_chances[start % bar, first]
            )
            if is_easy and lengths <= set(manner.lengths or lengths):
                root = number if phrase.echoes is None else phrase.echoes
                places.setdefault((root, start, end), []).append((number, start + first))
    syllables = sum(len(phrase.verses[0]) for phrase in phrases)
    left = manner.slurred_share * syllables - (sum(len(phrase.onsets) for phrase in phrases) - syllables) + rng.random()
    added: list[list[int]] = [[] for _ in phrases]
    # Longer syllables, and those that the model would have divided, are likelier to be.
    liking = [rhythms.log_chances[start % bar, _SPLITS[end - start]] + np.log(end - start) for _, start, end in places]
    for index in np.argsort(-np.add(liking, rng.gumbel(size=len(places)))):
        if len(own := list(places.values())[index]) <= left:
            left -= len(own)
            for number, step in own:
                added[number].append(step)
    return [_with_notes(phrase, steps) for phrase, steps in zip(phrases, added)]


def _with_notes(phrase: Phrase, steps: list[int]) -> Phrase:
    onsets = sorted([*phrase.onsets, *steps])
    verses = [[(onsets.index(phrase.onsets[note]), syllable) for note, syllable in verse] for verse in phrase.verses]
    return phrase._replace(onsets=onsets, verses=verses)
