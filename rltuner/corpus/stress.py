"""Which syllables of a real song's words are stressed."""

import re
from collections.abc import Sequence

from rltuner.music.syllables import ENDS_LINE, ENDS_WORD, INSIDE_WORD, STRESSED, UNKNOWN_STRESS, UNSTRESSED, Sung
from rltuner.words.dictionary import KNOWN_IN_ENGLISH, LIGHT_WORDS, headword, pronunciations

_LINE_END = re.compile(r"[.,;:!?][\"'’”»)]*$")  # noqa: RUF001


def _stress_of(syllables: Sequence[str]) -> list[bool] | None:
    word = headword("".join(syllables))
    if word in LIGHT_WORDS and len(syllables) == 1:
        return [False]
    fitting = (vowels for vowels in pronunciations(word) if len(vowels) == len(syllables))
    return next(([each.is_stressed for each in vowels] for vowels in fitting), None)


def sung(syllables: Sequence[str]) -> list[Sung]:
    """Of syllables that end in a hyphen where their word goes on. Punctuation ends a line.

    Stress is unknown in a word that the dictionary lacks, and in all of a text that is not English.
    """
    ends = [number + 1 for number, text in enumerate(syllables) if not text.endswith("-")]
    words = [syllables[start:end] for start, end in zip([0, *ends], [*ends, len(syllables)]) if end > start]
    stresses = [_stress_of(word) for word in words]
    is_english = sum(each is not None for each in stresses) >= KNOWN_IN_ENGLISH * len(words)
    return [
        Sung(
            (STRESSED if stress[number] else UNSTRESSED) if stress and is_english else UNKNOWN_STRESS,
            INSIDE_WORD if text.endswith("-") else ENDS_LINE if _LINE_END.search(text) else ENDS_WORD,
        )
        for word, stress in zip(words, stresses)
        for number, text in enumerate(word)
    ]
