"""Dividing an English word into so many syllables.

Hyphenation for print will not do: it leaves "a-ges" and "o-ver" whole, and a singer needs every syllable.
"""

import itertools
import re
from collections.abc import Sequence

from rltuner.words.dictionary import Vowel, is_known

Span = tuple[int, int]
_VOWEL = r"(?!(?<=q)u|(?<=g)u[aeiy])[aeiouà-öø-ü]|(?<=.)(?<!^be)y|^y(?![aeiou])|(?<=.[aeo])w"
# Letters that are not sounded, and those that start a syllable of their own. The likelier cases come first.
_SILENT_AT_THE_END = r"(?<![^aeiouwlr]l)e(?='|$)|(?<=[gq]u)e(?=s?$)"
_SILENT_IN_AN_ENDING = (
    r"(?<![^aeiouwlr]l)(?:(?<![cgsxz])(?<![cs]h)e(?=s$)|(?<![dt])e(?=d$))"
    r"|(?<=[aeiouy][^aeiouy])e(?=ly|ful|less|ness|ment|thing|times?|fore|one|ward|where|some|ty$)"
)
_PERHAPS_SILENT = (r"e(?=[sd]?$)", r"(?<=[aeiouy][^aeiouy])e", r"[eio](?=[rln][aeiouy])", r"[aeiouy]")
_APART = r"(?<=[aeiouy])i(?=ng)|(?<=[aeiou][wy])(?!e[sd]?$)[aeiou]|(?<=[^cstxg]i)[aou]|(?<=[^qg]u)[ao]"
_PERHAPS_APART = (
    *(
        r"(?<=[^aeiouy])e(?=[sd]$)|(?<=ou)r",
        r"(?<=[iyw])[aeou]",
        r"(?<=[eou])[aeio]",
        r"(?<=[^aeiouy])e",
        r"(?<=[aeiou])[aeiouy]",
    ),
    *(r"(?<=[sh])m(?=s?$)|n(?='t)", r"(?<=[aeiouy])r"),
)
_CONSONANT = re.compile(r"[tcspwg]h|ck|[qg]u|.")
_ONSET = re.compile(r"[bcfgp][lr]|[dt]r|[tcsp]hr|s[cpt]r?|s[kmnlw]|spl|squ|[dt]w")
_SUFFIX = re.compile(r"(ing|ed|est|eth|es|ly|ful(ly)?|less|ness|ment|hood|ship|ward|some|dom|able|ish)('?s)?")


def guessed_count(word: str) -> int:
    """Of the syllables of a word in small letters, by its spelling."""
    return max(1, len(_nuclei(word, None)))


def cuts_of(word: str, vowels: Sequence[Vowel]) -> list[int]:
    """Where each syllable but the first starts, in a word in small letters. Fewer where it has too few letters."""
    nuclei = _nuclei(word, len(vowels))
    return [_cut(word, one[1], other[0], vowel) for (one, other), vowel in zip(itertools.pairwise(nuclei), vowels)]


def _nuclei(word: str, count: int | None) -> list[Span]:
    """The vowels of each syllable."""
    spans = [found.span() for found in re.finditer(f"(?:{_VOWEL})+", word)]
    for pattern in (_SILENT_AT_THE_END, _SILENT_IN_AN_ENDING):
        spans = _without(spans, word, pattern, 1)
    for pattern in (_APART, *(_PERHAPS_APART if count else ())):
        for start in (found.start() for found in re.finditer(pattern, word)):
            if (count is None or len(spans) < count) and all(start != first for first, _ in spans):
                end = max([start + 1, *(last for first, last in spans if first < start < last)])
                spans = sorted(
                    [*((first, min(last, start) if first < start else last) for first, last in spans), (start, end)]
                )
    for pattern in _PERHAPS_SILENT if count else ():
        spans = _without(spans, word, pattern, count or 1)
    return spans


def _without(spans: list[Span], word: str, pattern: str, least: int) -> list[Span]:
    for found in reversed(list(re.finditer(pattern, word))):
        if len(spans) > max(least, 1) and found.span() in spans[1:]:
            spans = [span for span in spans if span != found.span()]
    return spans


def _cut(word: str, start: int, end: int, before: Vowel) -> int:
    """Between two vowels. A suffix stands apart, a short stressed vowel keeps a consonant, and the rest go on."""
    for cut in range(start, end + 1):
        stem, rest = word[:cut], word[cut:]
        is_whole = is_known(stem) or (rest[0] in "aei" and is_known(stem + "e"))
        is_doubled = stem[-2:-1] == stem[-1] and stem[-1] not in "lsf"
        is_chance = len(stem) < 3 or (cut == start < end and rest[0] in "aei")
        if is_whole and _SUFFIX.fullmatch(rest) and not (is_doubled or is_chance):
            return cut
    if word.startswith("up") and start == 1:
        return 2
    between = word[start:end]
    if "e" in between[1:]:  # a silent one: "some-thing", but "ev-ery"
        return start + between.index("e", 1) + (word[end - 2 : end] != "er")
    letters = _CONSONANT.findall(between)
    keeps = before.is_short and not before.is_weak
    if (
        re.fullmatch(r"e('?s|d)?", word[end:])
        and len(letters) > 1
        and letters[-1] == "l"
        and letters[-2] not in ("l", "ck")
    ):
        return end - 1 - len(letters[-2])
    first = int(
        bool(letters) and (keeps or letters[0] in ("x", "ck", "gh", "'") or (letters[0] == "r" and before.is_short))
    )
    if between in ("t", "s", "c", "g") and word[end : end + 2] in ("io", "ia", "ie"):  # "vi-sion"
        first = 0
    onsets = (
        count
        for count in range(first, len(letters))
        if count == len(letters) - 1 or _ONSET.fullmatch("".join(letters[count:]))
    )
    return start + len("".join(letters[: next(onsets, len(letters))]))
