"""Words as people type them, into stanzas, syllables and stress."""

import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rltuner
from rltuner.words.hymn_meters import hymn_meter_lines
from rltuner.words.lyrics import read_lyrics, sung_line
from rltuner.words.syllables import english_word, foreign_word

VERSES = "The river runs beside the mill,\nThe evening settles down;\n\n"
VERSES += "A lantern glows upon the hill\nAbove the sleeping town.\n"


def shown(syllables):
    return " ".join("*" * (each.accent == 1) + each.text for each in syllables).replace("- ", "-")


def read(text):
    return [(name, [shown(sung_line(line)) for line in lines]) for name, lines in read_lyrics(text)]


@pytest.mark.parametrize(
    "word",
    "*a-ges e-*ter-nal *shad-ow *lit-tle *love-ly *some-thing sal-*va-tion cre-*ate a-*way be-*yond *be-ing *qui-et "  # noqa: SIM905
    "*run-ning *sing-ing *bless-ing fire hour tongue eyes walked *want-ed *an-gels re-*mem-ber *beau-ti-ful de-*sire "
    "o'er heav'n *ket-tle's (hel-*lo), 'Tis *ev-er-*roll-ing".split(),
)
def test_english_needs_no_hyphens(word):
    typed = word.replace("*", "").replace("-", "").replace("everrolling", "ever-rolling")
    assert shown(english_word(typed).readings[0]) == word


@pytest.mark.parametrize(
    ("typed", "sung"),
    [
        ("e-ter-nal", "e-*ter-nal"),
        ("bless-ed", "*bless-ed"),
        ("ev-er-y", "*ev-er-y"),
        ("pre-*sent", "pre-*sent"),
        ("pre-SENT", "pre-*sent"),
        ("re*cord", "re-*cord"),
    ],
)
def test_typed_hyphens_and_marks_hold(typed, sung):
    assert shown(english_word(typed).readings[0]) == sung


@given(st.from_regex(r"[\"(']?[a-zA-Zé]{1,6}('?[a-z]{1,8})?[,.!')]?", fullmatch=True))
def test_a_word_keeps_every_letter_in_order(typed):
    for reading in (*english_word(typed).readings, *foreign_word(typed, False).readings):
        assert "".join(each.text.removesuffix("-") for each in reading) == typed
        assert [each.text.endswith("-") for each in reading] == [True] * (len(reading) - 1) + [False]
        assert all(any(letter.isalpha() for letter in each.text) for each in reading)


@pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")
@given(st.text("ab eiyrst-*'’,.:/[]()1_—\nÉß語", max_size=40))  # noqa: RUF001
def test_any_text_is_read_or_refused(text):
    try:
        stanzas = read_lyrics(text + "\n")
    except rltuner.RLTunerError:
        return
    lines = [sung_line(line) for _, own in stanzas for line in own]
    assert lines and all(line and not line[-1].text.endswith("-") and all(each.text for each in line) for line in lines)


@pytest.mark.parametrize(
    "saved",
    [
        VERSES.replace("\n", "\r\n").encode(),
        VERSES.replace("\n", "\r").encode(),
        VERSES.encode("utf-8-sig"),
        VERSES.encode("utf-16"),
        ("\n\n" + VERSES.replace("\n", " \t\n").replace(" ", "\N{NO-BREAK SPACE}", 3) + "\n\n").encode("cp1252"),
        VERSES.replace("The river", "1. The river").replace("\n\nA ", "\n2. A ").encode(),
        VERSES.replace("river", "riv -- er").replace("evening", "even\N{SOFT HYPHEN}ing").encode(),
        VERSES.strip().encode(),
    ],
)
def test_a_file_as_people_save_it(saved):
    Path("my words.txt").write_bytes(saved)
    assert read("my words.txt") == read(VERSES)
    assert read(VERSES)[1] == ("", ["A *lan-tern glows up-*on the hill", "A-*bove the *sleep-ing town."])


def test_words_on_one_line_and_in_any_form_of_unicode():
    assert read(VERSES.strip().replace("\n", " / ")) == read(VERSES) == read(VERSES.strip().replace("\n", "\\n"))
    german = "Schö-ne Grü-ße aus Mün-chen"
    assert read(unicodedata.normalize("NFD", german)) == read(german) == [("", [german])]


@pytest.mark.parametrize(
    "heading", ["[Chorus]\n", "[chorus]\n\n", "Chorus:\n", "CHORUS\n", "(Chorus)\n", "[Chorus: all] ", "Chorus: "]
)
def test_headings(heading):
    assert read(f"[Verse 1]\none two\n{heading}three four\n\n{heading}") == [
        ("Verse1", ["one two"]),
        ("Chorus", ["three four"]),
        ("Chorus", []),
    ]


def test_an_unknown_word_is_guessed_and_named():
    with pytest.warns(rltuner.RLTunerWarning, match=r"guessed: \*Zim-bra-lin;"):
        assert read("we sail to Zimbralin in the morning") == [("", ["we sail to *Zim-bra-lin in the *morn-ing"])]


def test_other_languages():
    assert read("Der Mond ist *auf-ge-gan-gen, die gold-nen Stern-lein")[0][1] == [
        "Der Mond ist *auf-ge-gan-gen, die gold-nen Stern-lein"
    ]
    assert len(sung_line(read_lyrics("さくら、さくら")[0].lines[0])) == 6
    with pytest.warns(rltuner.RLTunerWarning, match="no hyphens.*pa-lo-ma"):
        read("una paloma blanca vuela lejos")


def test_a_line_too_long_for_a_breath_is_divided_at_its_punctuation():
    assert [line[-5:] for line in read(" ".join(VERSES.split()))[0][1]] == ["down;", "town."]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("missing.txt", "missing.txt"),
        ("", "no words"),
        ("[Verse]", "no words"),
        ("la " * 7000, "too long"),
        ("a" * 200, "200 letters"),
        ("words.docx", "plain text"),
    ],
)
def test_refusals(given, cause):
    Path("words.docx").write_bytes(b"PK\3\4\0\0\0word/document.xml")
    with pytest.raises((rltuner.RLTunerError, OSError), match=cause):
        read_lyrics(given)


@pytest.mark.parametrize(
    ("typed", "counts", "starts_strong"),
    [
        *(
            (each, [8, 6, 8, 6], False)
            for each in ("CM", "c.m.", "8.6.8.6", "86 86", "8,6,8,6.", "Common Metre", "8.6.8.6 (CM)")
        ),
        ("LM", [8] * 4, False),
        ("SM", [6, 6, 8, 6], False),
        ("CMD", [8, 6] * 4, False),
        ("87 87 D", [8, 7] * 4, True),
        ("8.7.8.7 iambic", [8, 7] * 2, False),
        ("77.77", [7] * 4, True),
        ("10 10 10 10", [10] * 4, False),
    ],
)
def test_hymn_metres(typed, counts, starts_strong):
    lines = hymn_meter_lines(typed)
    assert list(map(len, lines)) == counts and {line[0].accent > 0 for line in lines} == {starts_strong}


@pytest.mark.parametrize("typed", ["", "XM", "8.0.8", "8.6.8.6 LM", "irregular", "8." * 40, "17.17"])
def test_what_is_no_hymn_metre(typed):
    with pytest.raises(rltuner.RLTunerError, match="not a hymn metre"):
        hymn_meter_lines(typed)
