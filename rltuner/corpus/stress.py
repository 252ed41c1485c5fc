"""Which syllables of a song's words are stressed, by the English dictionary of `gruut-lang-en`."""

import contextlib
import re
import sqlite3
from collections.abc import Sequence
from functools import cache

from rltuner.music.syllables import ENDS_LINE, ENDS_WORD, INSIDE_WORD, STRESSED, UNKNOWN_STRESS, UNSTRESSED, Sung

_VOWELS = set("aeiouæɑɔəɚɛɪʊʌ")  # noqa: RUF001
_PRIMARY_STRESS = "ˈ"  # noqa: RUF001
_LINE_END = re.compile(r"[.,;:!?][\"'’”»)]*$")  # noqa: RUF001
_KNOWN_IN_ENGLISH = 0.7  # of the words
# The dictionary stresses these as they are said alone, but verse seldom does.
_LIGHT_WORDS = frozenset(
    "a an and are as at be but by for from had has have he her him his i in is it its me my nor of on or our she so "  # noqa: SIM905
    "than that the their them they thy to us was we were will with ye you your".split()
)


@cache
def _stresses() -> dict[str, list[tuple[bool, ...]]]:
    """For each way to say a word, whether each syllable has the main stress."""
    import gruut_lang_en

    found: dict[str, list[tuple[bool, ...]]] = {}
    address = (gruut_lang_en.get_lang_dir() / "lexicon.db").as_uri()
    with contextlib.closing(sqlite3.connect(f"{address}?immutable=1", uri=True)) as lexicon:
        for word, phonemes in lexicon.execute("SELECT word, phonemes FROM word_phonemes ORDER BY pron_order"):
            vowels = [each for each in phonemes.split() if _VOWELS.intersection(each)]
            found.setdefault(word, []).append(tuple(_PRIMARY_STRESS in each for each in vowels))
    return found


def _stress_of(syllables: Sequence[str]) -> tuple[bool, ...] | None:
    word = re.sub(r"[^\w']", "", "".join(syllables).lower().replace("’", "'")).strip("'")  # noqa: RUF001
    if word in _LIGHT_WORDS and len(syllables) == 1:
        return (False,)
    return next((each for each in _stresses().get(word, ()) if len(each) == len(syllables)), None)


def sung(syllables: Sequence[str]) -> list[Sung]:
    """Of syllables that end in a hyphen where their word goes on. Punctuation ends a line.

    Stress is unknown in a word that the dictionary lacks, and in all of a text that is not English.
    """
    ends = [number + 1 for number, text in enumerate(syllables) if not text.endswith("-")]
    words = [syllables[start:end] for start, end in zip([0, *ends], [*ends, len(syllables)]) if end > start]
    stresses = [_stress_of(word) for word in words]
    is_english = sum(each is not None for each in stresses) >= _KNOWN_IN_ENGLISH * len(words)
    return [
        Sung(
            (STRESSED if stress[number] else UNSTRESSED) if stress and is_english else UNKNOWN_STRESS,
            INSIDE_WORD if text.endswith("-") else ENDS_LINE if _LINE_END.search(text) else ENDS_WORD,
        )
        for word, stress in zip(words, stresses)
        for number, text in enumerate(word)
    ]
