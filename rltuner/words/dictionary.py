"""How English words are said, by the dictionary of `gruut-lang-en`."""

import contextlib
import re
import sqlite3
from functools import cache
from typing import NamedTuple

KNOWN_IN_ENGLISH = 0.7  # the share of a text's words that the dictionary must have
# The dictionary stresses these as they are said alone, but verse seldom does.
LIGHT_WORDS = frozenset(
    "a an and are as at be but by for from had has have he her him his i in is it its me my nor of on or our she so "  # noqa: SIM905
    "than that the their them they thy to us was we were will with ye you your".split()
)
_VOWELS = set("aeiouæɑɔəɚɛɪʊʌ")  # noqa: RUF001
_SHORT = tuple("æɑɚɛɪʊʌ")
_PRIMARY, _SECONDARY = "ˈ", "ˌ"  # noqa: RUF001


class Vowel(NamedTuple):
    """One syllable of a word as it is said."""

    is_stressed: bool  # it has the word's main stress
    is_weak: bool  # it has not even a second one
    is_short: bool = False


@cache
def _entries() -> dict[str, list[str]]:
    import gruut_lang_en

    found: dict[str, list[str]] = {}
    address = (gruut_lang_en.get_lang_dir() / "lexicon.db").as_uri()
    with contextlib.closing(sqlite3.connect(f"{address}?immutable=1", uri=True)) as lexicon:
        for word, phonemes in lexicon.execute("SELECT word, phonemes FROM word_phonemes ORDER BY pron_order"):
            found.setdefault(word, []).append(phonemes)
    return found


def headword(text: str) -> str:
    """In small letters, and without punctuation."""
    return re.sub(r"[^\w']", "", text.lower().replace("’", "'")).strip("'")  # noqa: RUF001


def is_known(word: str) -> bool:
    return word in _entries()


def pronunciations(word: str) -> list[tuple[Vowel, ...]]:
    """Of a headword, the usual one first."""
    return [
        tuple(
            Vowel(_PRIMARY in each, each[0] not in (_PRIMARY, _SECONDARY), each.lstrip(_PRIMARY + _SECONDARY) in _SHORT)
            for each in phonemes.split()
            if _VOWELS.intersection(each)
        )
        for phonemes in _entries().get(word, ())
    ]
