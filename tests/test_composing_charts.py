"""Melodies over chords, and in styles and forms."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from helpers import tiny_model

import rltuner
from rltuner import RLTunerWarning, compose
from rltuner.music.cadences import closes
from rltuner.music.harmony import chord_at
from rltuner.music.styles import STYLES

WILD = tiny_model()


def time_on(melodies, symbol):
    """The share of a chord's time that each pitch class has."""
    classes = [
        note.pitch % 12
        for each in melodies
        for note in each.notes
        for step in range(note.start_step, note.end_step)
        if chord_at(each.harmony, step).symbol == symbol
    ]
    return np.bincount(classes, minlength=12) / len(classes)


@pytest.mark.parametrize(
    ("chart", "bars", "opening"),
    [
        ("C G | Am F", 8, [("C", 0, 8), ("G", 8, 8), ("Am", 16, 8), ("F", 24, 8), ("C", 32, 8)]),
        (["C G", "Am"], 8, [("C", 0, 8), ("G", 8, 8), ("Am", 16, 16)]),
        ("C | | F", 8, [("C", 0, 16), ("C", 16, 16), ("F", 32, 16)]),
        ("C7 F7 C7 C7 F7 F7 C7 C7 G7 F7 C7 G7", 12, [("C7", 0, 16), ("F7", 16, 16)]),
        ("|: Am | N.C. | C/E / / G7alt :| x3", 9, [("Am", 0, 16), ("C/E", 32, 12), ("G7alt", 44, 4)]),
    ],
)
def test_a_chart_is_laid_over_the_bars_and_a_long_one_sets_the_length(chart, bars, opening):
    (melody,) = compose(WILD, seed=0, chords=chart)
    assert melody.length_steps == 16 * bars and melody.harmony[: len(opening)] == opening
    assert [part.name for part in melody.to_pretty_midi().instruments] == ["Melody", "Chords"]


@pytest.mark.parametrize(
    ("asked", "key", "chords"),
    [
        ({"chords": "I V vi IV", "key": "D"}, "D major", "D A Bm G"),
        ({"chords": "i iv V i"}, "C minor", "Cm Fm G Cm"),
        ({"chords": "Em C G D"}, "E minor", "Em C G D"),
        ({"chords": "C Fm G7 C"}, "C major", "C Fm G7 C"),
        ({"chords": "A7 D7 A7 E7"}, "A major", "A7 D7 A7 E7"),
        ({"chords": "Dm7 G7 Cmaj7 A7"}, "C major", "Dm7 G7 Cmaj7 A7"),
        ({"chords": "Am7b5 D7 Gm Gm"}, "G minor", "Am7b5 D7 Gm Gm"),
    ],
)
def test_the_key_of_a_chart(asked, key, chords):
    (melody,) = compose(WILD, seed=0, bars=4, **asked)
    assert (str(melody.key), " ".join(map(str, melody.chords))) == (key, chords)


@pytest.mark.parametrize("model", [None, "folk-tuned"])
def test_a_melody_fits_its_chords_and_has_passing_notes(model):
    melodies = compose(
        model, count=6 if model else 32, seed=0, key="C", chords="C | Am Dm | E7 | Am | F Fm | C A7 | Dm G7 | C"
    )

    def fits(melody, note):
        return note.pitch % 12 in chord_at(melody.harmony, note.start_step).pitch_classes

    assert 0.6 < np.mean([fits(each, note) for each in melodies for note in each.notes]) < 0.9
    assert np.mean([fits(each, note) for each in melodies for note in each.notes if note.start_step % 16 == 0]) > 0.75
    left = [
        abs(later.pitch - note.pitch)
        for each in melodies
        for note, later in itertools.pairwise(each.notes)
        if not fits(each, note)
    ]
    assert np.isin(left, (1, 2)).mean() > 0.6
    assert time_on(melodies, "E7")[7] < 0.03 and time_on(melodies, "Fm")[9] < 0.03


def test_sus4_seventh_and_sixth_are_heard_apart():
    melodies = compose(count=48, seed=0, key="C", chords="C Csus4 C6 C7", bars=4, end_on_tonic=False)
    plain, sus4, sixth, seventh = (time_on(melodies, symbol) for symbol in ("C", "Csus4", "C6", "C7"))
    assert sus4[4] == 0 and sus4[5] > plain[5] + 0.08
    assert sixth[9] > plain[9] + 0.05
    assert seventh[10] > 0.04 > max(plain[10], seventh[11])


def test_chords_alone_bring_no_style():
    (melody,) = compose(seed=0, chords="I IV V")
    assert (str(melody.key), melody.length_steps, melody.tempo_qpm, melody.instrument) == ("C major", 128, 120, 0)
    assert not melody.swing and not melody.form


def test_a_scale_holds_under_chords_that_leave_it():
    (melody,) = compose(WILD, seed=0, key="C blues", chords="C7 F7 G7", bars=3)
    assert {note.pitch % 12 for note in melody.notes} <= {0, 3, 5, 6, 7, 10}


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_a_style_brings_its_ways(style):
    (melody,) = compose(seed=0, style=style.name, bars=len(style.form))
    assert (melody.key, melody.meter, melody.tempo_qpm) == (style.key, style.meter, style.tempo_qpm)
    assert (melody.instrument, melody.swing, melody.accompaniment) == (
        style.instrument,
        style.swing,
        style.accompaniment,
    )
    assert melody.notes[-1].pitch % 12 == style.key.tonic


def test_each_of_a_styles_ways_can_be_overridden(command):
    flags = ["--key", "Gm", "--meter", "3/4", "--tempo", 70, "--form", "aba", "--bars", 6, "--no-swing", "--pickup"]
    (melody,) = command.json("compose", "--style", "Standard", "--title", "Für <Ann> & 50%", *flags)["melodies"]
    found = [melody[name] for name in ("key", "meter", "tempo_qpm", "swing", "pickup_steps", "length_steps")]
    assert found == ["G minor", "3/4", 70, False, 4, 72] and [name for name, *_ in melody["form"]] == list("ABA")
    assert melody["notes"][0][1] == 0 and rltuner.read(melody["file"]).title == "Für <Ann> & 50%"


def test_parts_come_back_within_the_limits():
    for melody in compose(count=4, seed=0, form="AABB", bars=16, max_leap=2, range="C4-C5"):
        first, again, other, other_again = (melody.events[start : start + 32] for _, start, _ in melody.form)
        a, b = (melody.events[start : start + 48] for _, start, _ in melody.form[::2])
        assert first == again and other == other_again and a != b


@pytest.mark.parametrize("asked", [{}, {"pickup": True}, {"max_leap": 4, "range": "D4-D5"}])
def test_a_piece_closes_with_a_cadence_whatever_else_is_asked(asked):
    for melody in compose(count=8, seed=0, style="reel", bars=4, **asked):
        assert closes(np.array(melody.events), melody.meter, melody.pickup_steps)


def test_a_pickup_takes_no_chord():
    (melody,) = compose(WILD, seed=0, pickup=True, chords="C G", bars=2)
    assert melody.harmony == [("C", 4, 16), ("G", 20, 12)]


def test_one_page_for_all(command):
    said = command("compose", "--count", 2, "--bars", 2, "--format", "html")
    (page,) = Path("midi_out").iterdir()
    assert str(page) in said and page.read_text(encoding="utf-8").count('class="piece"') == 2


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"chords": "C F G Am", "bars": 2}, "chart has 4 bars"),
        ({"chords": "F d g C"}, "Dm"),
        ({"swing": True, "meter": "6/8"}, "--swing is ignored"),
        ({"style": "reel"}, "knows every style"),
        ({"primer": "C4:16 D4:16", "keep_bars": 1, "continuation_only": True}, "--continuation-only is ignored"),
        ({"primer": "C4 D4", "part": 2}, "--part is ignored"),
        ({"primer": "C4 D4", "pickup": True}, "--pickup is ignored"),
        ({"primer": "G3 | C4 D4", "pickup": False}, "--no-pickup is ignored"),
        ({"primer": "C4 D4", "keep_rhythm": True, "density": "busy"}, "--density is ignored"),
        ({"lengths": "4", "density": "busy"}, "--density is ignored"),
        ({"primer": "C4:16 D4:16", "key": "C", "keep_bars": 2, "end_on_tonic": True}, "conflict with --end-on-tonic"),
        ({"primer": "C4 D4 E4 | F4 G4 |"}, "bar lines are ignored"),
        ({"scale": "pentatonic", "max_leap": 1, "lengths": "2"}, "no second note"),
        ({"primer": "C3 D3", "instrument": "flute"}, "plays from C4 to C7"),
        ({"range": "C3-C4", "instrument": "flute"}, "--range holds"),
    ],
)
def test_no_option_is_ignored_in_silence(asked, said):
    with pytest.warns(RLTunerWarning, match=said):
        assert compose(WILD, seed=0, **{"bars": 4 if "style" in asked or "F d g C" in asked.values() else 2} | asked)[
            0
        ].notes
