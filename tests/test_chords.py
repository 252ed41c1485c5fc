"""Chord symbols and charts, as people type them."""

import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltuner import Melody, RLTunerError, RLTunerWarning
from rltuner.music.chart import parse_chart
from rltuner.music.chords import chord_from_kind, chord_or_none, parse_chord
from rltuner.music.key import Key
from rltuner.music.meter import Meter

# Spellings, and the semitones above the root.
SPELLINGS = {
    "C CM Cmaj Cmajor": (0, 4, 7),
    "Cm Cmin Cminor Cmi C-": (0, 3, 7),
    "Cdim C° Co Cº": (0, 3, 6),
    "Caug C+": (0, 4, 8),
    "C5": (0, 7),
    "C6 Cmaj6": (0, 4, 7, 9),
    "Cm6 Cmin6 C-6": (0, 3, 7, 9),
    "C7 Cdom7": (0, 4, 7, 10),
    "Cmaj7 CM7 CMaj7 Cma7 CΔ CΔ7 C△7 C^7": (0, 4, 7, 11),
    "Cm7 Cmin7 Cmi7 C-7": (0, 3, 7, 10),
    "Ammaj7 AmM7 AmMaj7 Am(maj7) Am/maj7 A-Δ7": (0, 3, 7, 11),
    "Bm7b5 Bm7♭5 Bm7(b5) Bm7-5 Bø Bø7": (0, 3, 6, 10),
    "Cdim7 C°7 Co7 Cº7": (0, 3, 6, 9),
    "Csus2": (0, 2, 7),
    "Csus4 Csus C4": (0, 5, 7),
    "C7sus4 C7sus": (0, 5, 7, 10),
    "Cadd9 Cadd2 C(add9) C2": (0, 2, 4, 7),
    "C9": (0, 2, 4, 7, 10),
    "C7b9 C7(♭9) C7-9": (0, 1, 4, 7, 10),
    "Cm9 Cmin9": (0, 2, 3, 7, 10),
    "Cmaj9 CM9": (0, 2, 4, 7, 11),
    "Dm11": (0, 2, 3, 5, 7, 10),
    "G13": (0, 2, 4, 7, 9, 10),
    "G7#9 G7(#9) G7+9": (0, 3, 4, 7, 10),
    "A7+5 A7#5 Aaug7 A+7 A7+": (0, 4, 8, 10),
    "C6/9 C69 C6add9": (0, 2, 4, 7, 9),
    "G9sus4 G9sus": (0, 2, 5, 7, 10),
    "G7alt": (0, 1, 3, 4, 8, 10),
}
SYMBOLS = st.builds(
    "{}{}{}{}{}".format,
    st.sampled_from(["C", "F#", "Bb", "E♭"]),
    st.sampled_from(["", "m", "dim", "aug", "maj", "mMaj", "ø"]),
    st.sampled_from(["6", "7", "9", "11", "13", "69"]),
    st.lists(st.sampled_from(["sus4", "sus2", "b5", "#5", "b9", "#9", "#11", "b13", "add9", "no3"]), max_size=2).map(
        "".join
    ),
    st.sampled_from(["", "/G", "/Ab"]),
)


def placed(chart, meter="4/4", key=None):
    """As "C:2 G:2", in quarters."""
    meter = Meter.parse(meter)
    harmony = parse_chart(chart, key and Key.parse(key), meter).harmony(meter)
    return " ".join(f"{span.symbol}:{span.length_steps / 4:g}" for span in harmony)


@pytest.mark.parametrize(("spellings", "intervals"), SPELLINGS.items())
def test_every_spelling_of_a_chord_has_its_tones(spellings, intervals):
    chords = [parse_chord(symbol) for symbol in spellings.split()]
    assert [chord.intervals for chord in chords] == [intervals] * len(chords)


def test_root_bass_and_plain_spelling():
    chord = parse_chord("B♭Δ/F♯")
    assert (chord.root, chord.bass, chord.pitch_classes, chord.plain) == (10, 6, [10, 2, 5, 9], "Bbmaj7/F#")
    assert str(chord) == "B♭Δ/F♯"


@pytest.mark.parametrize(
    ("symbol", "kind", "degrees"),
    [
        ("Csus4", "suspended-fourth", []),
        ("C6", "major-sixth", []),
        ("Cm7b5", "half-diminished", []),
        ("Cdim7", "diminished-seventh", []),
        ("C9", "dominant-ninth", []),
        ("C7#9", "dominant", [(9, 1, "add")]),
        ("C7b5", "dominant", [(5, -1, "alter")]),
        ("C7sus4", "dominant", [(3, 0, "subtract"), (4, 0, "add")]),
    ],
)
def test_musicxml_kinds(symbol, kind, degrees):
    assert (parse_chord(symbol).kind, list(parse_chord(symbol).degrees)) == (kind, degrees)


@given(SYMBOLS)
def test_the_plain_spelling_and_the_kind_both_name_the_same_chord(symbol):
    chord = parse_chord(symbol)
    for again in (
        parse_chord(chord.plain),
        chord_from_kind(chord.root_name, chord.kind, chord.degrees, chord.bass_name),
    ):
        assert (again.root, again.intervals, again.bass) == (chord.root, chord.intervals, chord.bass)


@pytest.mark.parametrize("text", ["Fine", "Chorus", "D.C.", "Bridge", "Coda", "End", "H7", "C/", "C" + "add9" * 20, ""])
def test_words_are_no_chords(text):
    assert chord_or_none(text) is None


@pytest.mark.parametrize(
    ("chart", "expected"),
    [
        *[
            (chart, "C:4 G:4 Am:4")
            for chart in ("C G Am", "C-G-Am", "C, G, Am", "|C|G|Am|", "C / G / Am", "C → G → Am")
        ],
        *[
            (chart, "C:4 G:4 Am:4")
            for chart in ("\ufeff“C\u00a0G\tAm” \r\n", "[Verse]\nC | G\nChorus: Am", ["C", "G", "Am"])
        ],
        ("C G | Am F", "C:2 G:2 Am:2 F:2"),
        ("C G Am | F", "C:2 G:1 Am:1 F:4"),
        ("C | | F", "C:4 C:4 F:4"),
        ("C G | % | F", "C:2 G:2 C:2 G:2 F:4"),
        ("C | G | %% | F", "C:4 G:4 C:4 G:4 F:4"),
        ("C / G /", "C:2 G:2"),
        ("C//G | F///", "C:3 G:1 F:4"),
        ("C/E / / G7/B | C6/9", "C/E:3 G7/B:1 C6/9:4"),
        ("C | N.C. G", "C:4 G:2"),
        ("|: Am | F :|", "Am:4 F:4 Am:4 F:4"),
        ("|: C :| x3 | G", "C:4 C:4 C:4 G:4"),
        ("|: C |1 G :|2 F |]", "C:4 G:4 C:4 F:4"),
        ("I V vi IV", "C:4 G:4 Am:4 F:4"),
        ("i VI III VII", "Cm:4 Ab:4 Eb:4 Bb:4"),
    ],
)
def test_charts(chart, expected):
    assert placed(chart) == expected


def test_chords_share_the_metres_own_beats():
    assert placed("C G | F", "3/4") == "C:2 G:1 F:3"
    assert placed("C G | F", "6/8") == "C:1.5 G:1.5 F:3"


def test_numerals_follow_the_key():
    assert placed("ii7 V7/V bVII I64 vii°7", key="E major") == "F#m7:4 F#7:4 D:4 E/B:4 D#°7:4"
    assert placed("i iv V7 VII", key="G minor") == "Gm:4 Cm:4 D7:4 F:4"


def test_small_letters_beside_capitals_draw_a_warning():
    with pytest.warns(RLTunerWarning, match="minor is written Dm"):
        assert placed("F d g C") == "F:4 D:4 G:4 C:4"
    with warnings.catch_warnings(action="error"):
        assert placed("f d am") == "F:4 D:4 Am:4"


@pytest.mark.parametrize(
    ("chart", "cause"),
    [
        ("C Xm", "'Xm' is not a chord"),
        ("C Gfoo", "such as Gm, Gmaj7"),
        ("| |", "no chords"),
        ("% | C", "no bar to repeat"),
        ("C " * 17 + "| G", "17 chords do not fit"),
        ("|: C | G :| x999 " * 20, "too long"),
        ("C " * 60_000, "too long"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_chart_says_why(chart, cause):
    with pytest.raises(RLTunerError, match=cause):
        placed(chart)


@pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")
@given(
    st.lists(
        st.sampled_from(
            [
                *[
                    "C",
                    "G7",
                    "vi",
                    "/",
                    "%",
                    "%%",
                    "|",
                    "||",
                    "|:",
                    ":|",
                    "::",
                    "|1",
                    ":|2",
                    "[2",
                    "x3",
                    "N.C.",
                    ".",
                    "(",
                    "-",
                    "|]",
                ],
                "\n",
            ]
        ),
        max_size=10,
    )
)
def test_any_chart_is_laid_out_or_refused_in_one_line(words):
    try:
        chart = parse_chart(" ".join(words))
    except RLTunerError as error:
        assert "\n" not in str(error)
    else:
        harmony = chart.harmony(Meter())
        assert chart.bars and Melody([], harmony=harmony, length_steps=16 * len(chart.bars)).harmony == harmony


def test_chords_and_harmony_follow_each_other_and_a_pickup_takes_no_chord():
    melody = Melody([(60, 0, 52)], pickup_steps=4, chords="C G | Am")
    assert melody.harmony == [("C", 4, 8), ("G", 12, 8), ("Am", 20, 16), ("C", 36, 8), ("G", 44, 8)]
    assert Melody([(60, 0, 32)], harmony=[("F", 0, 20), ("G", 20, 12)]).to_json()["chords"] == ["F", "F"]
