"""Lyrics as people type them: a line a line, blank lines between stanzas, and headings such as [Chorus]."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rltuner.errors import InputError, warn
from rltuner.files import as_path, decode_text, read_limited
from rltuner.music.form import SECTION_NAMES, section_name
from rltuner.words.dictionary import KNOWN_IN_ENGLISH, headword, is_known
from rltuner.words.syllables import STRESS_MARK, Syllable, Word, english_word, foreign_word

MOST_CHARACTERS, _MOST_LETTERS = 20_000, 100
_LONGEST_LINE = 16  # syllables; a longer one is divided
_MOST_NAMED = 8
_NAME = rf"(?:(?:pre|post)[ -]?)?(?:{'|'.join(SECTION_NAMES)})\s*\d*"
_HEADING = re.compile(
    rf"\[([^\W\d][^\[\]:]{{0,30}})(?::[^\[\]]*)?\]:?|\(({_NAME})\):?|({_NAME})\s*(?::|\.?$)", re.IGNORECASE
)
_NUMBER = re.compile(r"\(?\d{1,2}(?:[.):]\s*|$|\s+(?=[A-Z]))")  # of a verse
# Kana, Chinese characters and Hangul, each with any small kana after it.
_A_CHARACTER_EACH = re.compile(r"[\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3][ぁぃぅぇぉゃゅょァィゥェォャュョー]*")


class Stanza(NamedTuple):
    name: str  # empty where it has no heading
    lines: list[list[Word]]  # none under a heading that stands for words that came before


def read_lyrics(given: str) -> list[Stanza]:
    """From a file's path, or from the words themselves."""
    text = unicodedata.normalize("NFC", _text_of(given))
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"the lyrics are too long, over {MOST_CHARACTERS:,} characters; set one song at a time")
    typed = list(_stanzas(text))
    words = [word for _, lines in typed for line in lines for word in line]
    if not words:
        raise InputError('the lyrics have no words; give a text file, or words such as "first line / second line"')
    if len(longest := max(words, key=len)) > _MOST_LETTERS:
        raise InputError(f"the lyrics have a word of {len(longest):,} letters; put spaces between the words")
    known = [all(is_known(headword(each)) for each in word.split("-")) or is_known(headword(word)) for word in words]
    is_english = sum(known) >= KNOWN_IN_ENGLISH * len(words) or len(words) - sum(known) == 1 < len(words)
    is_hyphenated = any(re.search(r"\w-+\W?\w", word) for word in words)
    read = {word: english_word(word) if is_english else foreign_word(word, is_hyphenated) for word in words}
    _name_the_guesses([word for word in read.values() if word.is_guessed], is_english)
    return [
        Stanza(name, [part for line in lines for part in _in_phrases([read[word] for word in line])])
        for name, lines in typed
    ]


def sung_line(words: Sequence[Word], count: int | None = None) -> tuple[Syllable, ...]:
    """With as near to `count` syllables as the words allow: "heaven" may have one, and "blessed" two."""
    chosen = [word.readings[0] for word in words]
    for place, word in reversed(list(enumerate(words))) if count else ():
        spare = sum(map(len, chosen)) - len(chosen[place]) - (count or 0)
        chosen[place] = min(word.readings, key=lambda reading: abs(spare + len(reading)))
    return tuple(syllable for reading in chosen for syllable in reading)


def _text_of(given: str) -> str:
    is_one_line = "\n" not in given and len(given) < 4096
    is_a_name = is_one_line and re.search(r"\.(txt|text|md|lyrics|lrc|docx?|odt|rtf|pdf)$", given, re.IGNORECASE)
    if not (is_a_name or (is_one_line and given and os.path.exists(as_path(given)))):
        text = decode_text(given.encode(errors="replace"))
        return text.replace("\\n", "\n").replace("/", "\n") if is_one_line else text
    text = decode_text(read_limited(given, 8 * MOST_CHARACTERS))
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        raise InputError(f"{given} is not plain text; save the words as a .txt file")
    return text


def _stanzas(text: str) -> Iterator[tuple[str, list[list[str]]]]:
    name, lines = "", list[list[str]]()
    for line in (*(each.strip() for each in text.splitlines()), "[End]"):
        heading, number = _HEADING.match(line), _NUMBER.match(line)
        is_numbered = bool(number and (not lines or re.search(r"[.):]", number[0])))
        if (heading and (name or lines)) or (lines and (is_numbered or not line)):
            yield name, lines
            name, lines = "", []
        if heading:
            name, line = section_name(next(filter(None, heading.groups()))), line[heading.end() :]
        elif number and is_numbered:
            line = line[number.end() :]
        lines += [words] if (words := _words(line)) else []


def _words(line: str) -> list[str]:
    """What has no letter stays with the word before it."""
    line = re.sub(
        r"[\u00ad\u2010\u2011·]", "-", "".join(each if each.isprintable() or each == "\u00ad" else " " for each in line)
    )
    line = re.sub(r"(?<=\w)\s+--\s+(?=[a-z])|(?<=\w)-\s+(?=[\w*])", "-", line.replace("_", " "))  # as scores have them
    line = _A_CHARACTER_EACH.sub(r" \g<0> ", re.sub(r"(—|–|--+|…)(?=\w)", r"\1 ", line))
    words: list[str] = []
    opening = ""
    for word in line.replace("&", " and ").split():
        if re.search(r"\w", word):
            words.append(opening + re.sub(r"-+$", "—", word))
            opening = ""
        elif words:
            words[-1] += re.sub("-+", "—", word).replace(STRESS_MARK, "")
        else:
            opening += word.strip("-" + STRESS_MARK)
    return words


def _in_phrases(words: list[Word]) -> list[list[Word]]:
    """A line too long for one breath is divided near its middle, at punctuation if there is any."""
    counts = [len(word.readings[0]) for word in words]
    if sum(counts) <= _LONGEST_LINE or len(words) < 2:
        return [words]

    def cost(cut: int) -> float:
        last = words[cut - 1].readings[0][-1]
        return (
            abs(sum(counts[:cut]) / sum(counts) - 0.5) - 0.3 * (not last.text[-1].isalnum()) + 0.1 * (last.accent < 0)
        )

    cut = min(range(1, len(words)), key=cost)
    return [*_in_phrases(words[:cut]), *_in_phrases(words[cut:])]


def _name_the_guesses(guessed: Sequence[Word], is_english: bool) -> None:
    def shown(word: Word) -> str:
        syllables = word.readings[0]
        return "".join(STRESS_MARK * (each.accent == 1) + each.text for each in syllables).strip(',.;:!?"()')

    names = list(dict.fromkeys(map(shown, guessed)))
    listed = ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    why = "not in the English dictionary" if is_english else "not English, and typed with no hyphens"
    if names:
        warn(f"{why}, so guessed: {listed}; to change one, type its hyphens, and * before its stressed syllable")
