"""A word as it was typed, in syllables with their stress."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rltuner.music.syllables import STRESSED, UNKNOWN_STRESS, UNSTRESSED
from rltuner.words.dictionary import LIGHT_WORDS, Vowel, headword, is_known, pronunciations
from rltuner.words.hyphenation import cuts_of, guessed_count

STRESS_MARK = "*"
_STRONG, _WEAK, _SECOND = Vowel(True, False), Vowel(False, True), Vowel(False, False)
_ALSO_LIGHT = frozenset(
    "o oh am can did do does how if i'd i'll i'm i've it's let may might must no shall should this those thou though "  # noqa: SIM905
    "through till tis twas we'll we're what when where which while who whose would yet you'll you're".split()
)
_ENDING = re.compile(r"(.{2,}?)('?s|'d|'st|e?st|e?th|e?d|in'?|ing|ly|ness|less|ful|er)")
_WEAK_PREFIX = re.compile(r"(a|be|de|re|un|en|em|ex|in|dis|mis|for|con|com)[^aeiou]")
_ONE_SYLLABLE = re.compile(r"[iy]r(e|ed|es)$|ours?$|oirs?$")  # "fire" and "hour" are sung as one
_ELIDED = re.compile(r"(ven|[wy]er|irit|[iu](ou|[aeo]))s?\b|er[aeiouy]")  # "heaven", "power", "glorious", "wandering"


class Syllable(NamedTuple):
    text: str  # with a hyphen where its word goes on
    stress: int = UNKNOWN_STRESS
    accent: float = 0.0  # how much it wants a strong beat, from -1 to 1


class Word(NamedTuple):
    readings: list[tuple[Syllable, ...]]  # the usual one first, and then any with more or fewer syllables
    is_guessed: bool = False


def english_word(typed: str) -> Word:
    """Hyphens that are typed hold, and so does a marked stress."""
    pieces, marked = _pieces(typed)
    whole = headword("".join(pieces))
    if len(pieces) > 1 and not is_known(whole) and all(is_known(headword(each)) for each in pieces):
        words = [english_word(each).readings[0] for each in pieces]
        if marked is None and any(len(each) > 1 for each in words):  # a compound, such as "ever-rolling"
            every = [syllable for word in words for syllable in word]
            return Word(
                [tuple(each._replace(text=each.text.rstrip("-") + "-") for each in every[:-1]) + tuple(every[-1:])]
            )
    said, is_guessed = _said(whole), not is_known(whole)
    if len(pieces) > 1 or not whole:
        vowels = next((each for each in said if len(each) == len(pieces)), None) or _stretched(said[0], len(pieces))
        return Word([_syllables(pieces, vowels, marked)], is_guessed and marked is None)
    readings = [_syllables(_divided(pieces[0], vowels), vowels, marked) for vowels in said]
    return Word(_by_length(readings), is_guessed and _is_worth_naming(whole))


def foreign_word(typed: str, is_hyphenated: bool) -> Word:
    """Its stress is unknown unless it is marked. In a text with no hyphens, each group of vowels is a syllable."""
    pieces, marked = _pieces(typed)
    if not is_hyphenated:
        groups = re.findall(r"[aeiouyà-öø-üāēīōūąęěůőűаеёиоуыэюяαεηιουωάέήίόύώ]+", pieces[0].lower())
        pieces = _divided_at_vowels(pieces[0], groups)
    return Word([_syllables(pieces, None, marked)], not is_hyphenated and len(pieces) > 1)


def _divided_at_vowels(text: str, groups: Sequence[str]) -> list[str]:
    cuts, end = [], 0
    for group in groups:
        start = text.lower().index(group, end)
        cuts += [start - 1] * bool(end)
        end = start + len(group)
    return [text[start:stop] for start, stop in itertools.pairwise([0, *cuts, len(text)])]


def _by_length(readings: Sequence[tuple[Syllable, ...]]) -> list[tuple[Syllable, ...]]:
    first: dict[int, tuple[Syllable, ...]] = {}
    for reading in readings:
        first.setdefault(len(reading), reading)
    return list(first.values())


def _is_worth_naming(word: str) -> bool:
    """Not "heav'n" or "kettle's", which are known words with an apostrophe."""
    return not any(map(is_known, (word.replace("'", "e"), word.removesuffix("'s"))))


def _pieces(typed: str) -> tuple[list[str], int | None]:
    """What lies between its hyphens, and which of those is marked: by a star, or as the only one in capitals."""
    pieces = re.split(r"(?<=[\w'])-+(?=[*'\w])", re.sub(r"(?<=\w)\*(?=\w)", "-*", typed))
    starred = [place for place, each in enumerate(pieces) if re.match(r"\W*\*\W*\w", each)]
    capitals = [place for place, each in enumerate(pieces) if each.isupper() and len(headword(each)) > 1]
    if len(pieces) > 1 and len(capitals) == 1 and not starred and any(each.islower() for each in pieces):
        place = capitals[0]
        pieces[place] = pieces[place].lower()
        return pieces, place
    return [each.replace(STRESS_MARK, "") for each in pieces], starred[0] if starred else None


def _said(word: str) -> list[tuple[Vowel, ...]]:
    """Each way to sing it: as the dictionary has it, or else as is guessed; then with a syllable less, or one more."""
    ways = [each for each in pronunciations(word) if each] or [_guessed(word)]
    usual = ways[0]
    if len(usual) > 1 and usual[-1].is_weak and _ONE_SYLLABLE.search(word) and len(usual) > guessed_count(word):
        return [usual[:-1], *ways]
    return [*ways, *_variants(word, usual)]


def _variants(word: str, usual: tuple[Vowel, ...]) -> Iterator[tuple[Vowel, ...]]:
    weak = [place for place, vowel in enumerate(usual) if place and vowel.is_weak]
    if weak and _ELIDED.search(word):
        yield usual[: weak[0]] + usual[weak[0] + 1 :]
    if re.search(r"[^dtaeiouy]ed$", word) or guessed_count(word) > len(usual):
        yield *usual, _WEAK


def _guessed(word: str) -> tuple[Vowel, ...]:
    count, ending = guessed_count(word), _ENDING.fullmatch(word)
    stems = [word.replace("'", "e"), word + "g", *((ending[1], ending[1] + "e", ending[1][:-1]) if ending else ())]
    if said := next((ways[0] for stem in stems if len(stem) > 2 and (ways := pronunciations(stem))), None):
        return _stretched(said, count)
    if count < 3:
        place = int(count == 2 and bool(_WEAK_PREFIX.match(word)) and not ending)
    else:
        place = count - (2 if re.search(r"(ions?|ic|[aio])$", word) else 3)
    return tuple(_STRONG if number == place else _WEAK for number in range(count))


def _stretched(vowels: tuple[Vowel, ...], count: int) -> tuple[Vowel, ...]:
    """With weak syllables left out, or added at its end."""
    kept = list(vowels)
    while len(kept) > count:
        kept.pop(
            max(
                (place for place, each in enumerate(kept) if not each.is_stressed),
                key=lambda place: (place > 0, kept[place].is_weak),
                default=-1,
            )
        )
    return (*kept, *[_WEAK] * (count - len(kept)))


def _divided(text: str, vowels: Sequence[Vowel]) -> list[str]:
    """Punctuation stays where it was typed."""
    places = [place for place, letter in enumerate(text) if letter.isalnum() or letter in "'’"]  # noqa: RUF001
    while text[places[0]] in "'’":  # noqa: RUF001
        places.pop(0)
    cuts = [places[cut] for cut in cuts_of(headword(text), vowels) if cut < len(places)]
    return [text[start:end] for start, end in itertools.pairwise([0, *cuts, len(text)]) if end > start]


def _syllables(pieces: Sequence[str], vowels: Sequence[Vowel] | None, marked: int | None) -> tuple[Syllable, ...]:
    texts = [each + "-" for each in pieces[:-1]] + [pieces[-1]]
    if marked is not None:
        vowels = [
            _STRONG if place == marked else _WEAK if abs(place - marked) % 2 else _SECOND
            for place in range(len(pieces))
        ]
    if vowels is None:
        return tuple(map(Syllable, texts))
    if len(pieces) == 1 and marked is None:
        word = headword(pieces[0])
        is_light = word in LIGHT_WORDS
        return (
            Syllable(
                texts[0],
                UNSTRESSED if is_light else STRESSED,
                -0.5 if is_light else -0.2 if word in _ALSO_LIGHT else 0.5,
            ),
        )
    main = next((place for place, vowel in enumerate(vowels) if vowel.is_stressed), None)
    return tuple(
        Syllable(text, STRESSED, 1.0) if place == main else Syllable(text, UNSTRESSED, -1.0 * vowel.is_weak)
        for place, (text, vowel) in enumerate(zip(texts, vowels))
    )
