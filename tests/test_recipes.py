"""The parts of the recipes that decide what is learned, on made-up tunes."""

import json

import numpy as np
import pytest

from recipes import chord_finder, chord_network, melody, repertoires
from rltuner.arranging.chord_network import forward, shapes
from rltuner.backend.layers import Dropout
from rltuner.corpus.collection import Entry
from rltuner.music.events import decode
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.tune import Tune


def entry(name, meter, events, title=""):
    meter = Meter.parse(meter)
    return Entry(f"corpora/a.tar.gz/{name}", np.array(events, np.int8), Key(), [(0, meter)], title=title, meter=meter)


def only_piece(*described):
    tunes = repertoires.split([entry(*described)])
    (piece,) = tunes.training + tunes.validation + tunes.test
    return piece


@pytest.mark.parametrize(
    ("name", "meter", "repertoire"),
    [
        ("polish/dances/anonim--mazur.mid", "3/4", "mazurka"),
        ("polish/dances/anonim--walc.mid", "3/8", "waltz"),
        ("openewld/Daisy.mxl", "3/4", "waltz"),
        ("openewld/Dinah.mxl", "2/2", "standard"),
        ("vwml/SBG_Vol2/001_Marchioness.abc", "4/4", "air"),
        ("bach/001.mid", "4/4", "chorale"),
        ("polish/choral/kyrie.mid", "2/1", None),
    ],
)
def test_each_style_is_one_repertoire(name, meter, repertoire):
    assert repertoires.repertoire_of(entry(name, meter, [14])) == repertoire


def test_a_lied_is_a_song_only_if_it_stands_alone():
    phrase, close = [14, 0, 0, 0, 18, 0, 0, 0, 21, 0, 0, 0, 16, 0, 0, 0] * 4, [14] + [0] * 15
    assert only_piece("lieder/a.mxl", "4/4", phrase + phrase + close).style == "song"
    assert only_piece("lieder/a.mxl", "4/4", phrase + [1] + [0] * 15 + phrase + close).style == "lied"


def test_a_waltz_in_three_eight_is_learned_in_three_four():
    piece = only_piece("polish/dances/walc.mid", "3/8", [14, 0, 18, 0, 21, 0] * 8)
    assert (str(piece.strain.meter), piece.strain.bars) == ("3/4", 8)
    assert np.flatnonzero(piece.strain.events).tolist() == list(range(0, 96, 4))


@pytest.mark.parametrize(("file", "lengths"), [("a.mid", [4, 2, 1, 4, 4, 8]), ("a.abc", [3, 2, 1, 4, 4, 7])])
def test_a_note_that_a_midi_file_lets_go_a_sixteenth_early_is_learned_as_printed(file, lengths):
    early, true_rests = [14, 0, 0, 1], [16, 0, 1, 18, 19, 0, 0, 0, 1, 0, 0, 0]
    events = (early + true_rests + [21, 0, 0, 0] + [14, 0, 0, 0, 0, 0, 0, 1] + [0] * 4) * 4
    piece = only_piece(f"cyberhymnal/{file}", "4/4", events)
    assert [note.length_steps for note in decode(piece.events, 0)][:6] == lengths


def test_a_dance_may_have_a_closing_bar_and_no_form_is_one_strain_over_and_over():
    rng, close = np.random.default_rng(0), [16, 0] * 8 + [14] + [0] * 15
    first, second = (np.column_stack([rng.integers(15, 26, 64), [0] * 64]).ravel().tolist() for _ in range(2))

    def lengths_kept(name, events):
        piece = only_piece(f"{name}.mid", "4/4", events)
        return [[part[1] for part in form[3]] for form in json.loads(melody.forms_text([piece]))["styles"][piece.style]]

    assert lengths_kept("cre/reel", first + second[:-16] + close) == [[8, 9]]
    assert lengths_kept("cre/reel", first + second + second[:16]) == []
    assert lengths_kept("cyberhymnal/a", first[:64] * 2 + second) == [[4, 4, 4, 4]]
    assert lengths_kept("cyberhymnal/a", first[:64] * 4) == []


@pytest.mark.parametrize("from_each_root", [True, False])
def test_the_chord_finder_learns_with_the_network_that_it_runs(from_each_root):
    rng = np.random.default_rng(0)
    weights = {name: np.float32(rng.normal(0, 0.2, shape)) for name, shape in shapes(6, from_each_root).items()}
    tune = Tune(
        [(int(pitch), 4 * beat, 4) for beat, pitch in enumerate(rng.integers(60, 72, 20))],
        harmony=[("CF"[bar % 2], 16 * bar, 16) for bar in range(5)],
    )
    example = chord_finder.Example("", *chord_finder.heard(tune), chord_finder.labels(tune), 1, 1)
    batch, slots = chord_finder.batch_of([chord_finder.window(example, 0, True)]), len(example.labels)
    chords, changes, told = chord_network.forward(weights, batch, chord_finder.WINDOW_SLOTS, Dropout())
    run = forward(weights, example.by_degree, example.by_slot, batch["told"][0])
    for learned, ran in zip((chords[0, :slots], changes[0, :slots], told[0]), run):
        np.testing.assert_allclose(np.reshape(learned, ran.shape), ran, atol=1e-4)
