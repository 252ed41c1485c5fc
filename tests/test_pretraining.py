import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK_FLAGS, SCALE, midi, tiny_model, track, walking_tunes, write, write_tunes

import rltuner
from rltuner.corpus.collection import read_corpus
from rltuner.corpus.strains import Strain, all_passages, by_frame, in_meter, in_mode, strains_of
from rltuner.model.decoding import log_likelihood
from rltuner.music.context import Contexts
from rltuner.music.meter import Meter
from rltuner.pretraining.ngram import ngram_loss
from rltuner.pretraining.pretrain import split_by_tune


def strain_loss(model, strains):
    rows = by_frame(strains).items()
    total = sum(log_likelihood(model, Contexts.alike(frame, len(events)), events).sum() for frame, events in rows)
    return -total / sum(len(strain.events) for strain in strains)


def test_a_messy_folder_is_read_with_a_reason_for_each_skip():
    tunes = walking_tunes(4)
    write_tunes("tunes/deep", tunes[:2])
    for kind in ("zip", "gztar"):
        shutil.make_archive(f"tunes/{kind}", kind, write_tunes(kind, [tunes.pop()]))
    write("tunes/.DS_Store", b"\0\0\0\1Bud1")
    write("tunes/empty.MID", b"")
    write("tunes/cut.zip", b"PK\3\4")
    write("tunes/book.abc", "X:1\nK:C\nCDEF GABc|\n\nX:2\nK:C\nz8|\n")
    write("tunes/deep/up.mid", midi(track([(pitch + 3, start, length) for pitch, start, length in tunes[0]])))
    Path("tunes/deep/loop").symlink_to("..")
    corpus = read_corpus(["tunes"])
    reasons = {Path(name).name: reason for name, reason in corpus.skipped}
    assert len(corpus.entries) == 5 and len(reasons) == 5
    for name, cause in {
        ".DS_Store": "not a MIDI",
        "empty.MID": "empty file",
        "cut.zip": "archive",
        "book.abc (tune 2)": "no notes",
        "up.mid": "duplicate of",
    }.items():
        assert cause in reasons[name]
    again = read_corpus(["tunes"])
    assert (corpus.cached_files, again.cached_files, again.skipped) == (0, 7, corpus.skipped)


def test_nothing_usable_and_an_existing_file_are_refused(command):
    write("junk/a.mid", "<html>")
    assert "a.mid: not a MIDI file" in command.refuses("pretrain", "junk", "--out", "mine.safetensors")
    assert "never overwritten" in command.refuses(
        "pretrain", write_tunes("tunes", walking_tunes(3)), "--out", "junk/a.mid"
    )


def test_three_short_melodies_finish_with_no_false_score(command):
    write("tunes/scale.mid", midi(track(SCALE)))
    write("tunes/quick.mid", midi(track([(60 + index, index / 2, 0.5) for index in range(16)])))
    write("tunes/graced.abc", "X:1\nK:C\n{d}c2{A}G2 E2C2|\n")
    found = command.json(
        "pretrain", "tunes", "--out", "mine.safetensors", "--epochs", 2, "--batch-steps", 128 * 128, "--units", 8
    )
    assert (found["tunes"], found["held_out_loss"], found["ngram_loss"]) == (
        3,
        None,
        None,
    ) and "no held-out loss" in command.err
    assert {"grace" in change["change"] for change in found["changes"] if change["change"].endswith("dropped")} == {
        True
    }
    assert {Path(change["file"]).name for change in found["changes"]} == {"quick.mid", "graced.abc"}


def test_a_small_collection_starts_from_a_shipped_prior_and_can_be_tuned(command):
    found = command.json(
        "pretrain", write_tunes("tunes", walking_tunes(20)), "--out", "mine.safetensors", "--epochs", 4
    )
    assert found["started_from"] in ("folk", "song") and found["held_out_loss"] < 0.7 * found["start_loss"]
    held_out = strains_of(all_passages(split_by_tune(read_corpus(["tunes"]).entries, 0.1)[1]), 8)
    assert strain_loss(rltuner.load("mine.safetensors")._rnn, held_out) == pytest.approx(
        found["held_out_loss"], abs=1e-4
    )
    assert command.json("train", "--prior", "mine.safetensors", *QUICK_FLAGS, "--steps", 256)["step"] == 256


def test_it_stops_early_and_keeps_the_best():
    rng = np.random.default_rng(0)
    noise = [[(int(pitch), step, 1) for step, pitch in enumerate(rng.integers(55, 75, 32))] for _ in range(6)]
    done = rltuner.pretrain(
        write_tunes("noise", noise), "noise.safetensors", units=32, epochs=200, patience=3, dropout=0, progress=False
    )
    assert done.epochs < 100 and done.held_out_loss < done.start_loss
    # It stopped because its last epochs were worse, so only the best one's weights give this loss.
    held_out = strains_of(all_passages(split_by_tune(read_corpus(["noise"]).entries, 0.1)[1]), 8, keep_short=True)
    assert strain_loss(rltuner.load(done.file)._rnn, held_out) == pytest.approx(done.held_out_loss, abs=1e-4)


def test_the_ngram_is_a_probability_model():
    def strain(events):
        return Strain(np.array(events), Meter(), "major", 0)

    training = [strain([14, 0, 16, 0, 14, 0, 18])]
    total = sum(
        np.exp(-2 * ngram_loss(training, [strain([first, second])])) for first in range(38) for second in range(38)
    )
    assert total == pytest.approx(1)


def test_recasting_keeps_degrees_and_both_ends_of_a_bar():
    bar = Strain(np.array([14, 0, 0, 0, 16, 0, 0, 0, 18, 0, 0, 0, 25, 0, 1, 0], dtype=np.int8), Meter(), "major", 0)
    assert in_mode(bar, "phrygian").events[::4].tolist() == [14, 15, 17, 24]
    assert in_meter(bar, Meter(3, 4)).events.tolist() == [14, 0, 0, 0, 18, 0, 0, 0, 25, 0, 1, 0]


def test_a_prior_of_your_own_writes_whole_pieces_in_the_forms_of_your_tunes():
    for number, (first, second) in enumerate(zip(walking_tunes(6, bars=8), walking_tunes(6, seed=1, bars=4))):
        pitches = [55, *(pitch for pitch, _, _ in first + first + second)][:-1]
        notes = [(pitch, 4 * beat, 4) for beat, pitch in enumerate(pitches)]
        rltuner.Melody(notes, "C major", pickup_steps=4).save(f"tunes/{number}.abc")
    assert rltuner.pretrain("tunes", "mine.safetensors", epochs=1, progress=False).started_from in ("folk", "song")
    for melody in rltuner.compose("mine.safetensors", count=3, seed=0):
        assert (melody.pickup_steps, melody.length_steps, melody.notes[-1].pitch % 12) == (4, 320, 0)
        assert [name for name, _, _ in melody.form] == list("AAB") and melody.events[:96] == melody.events[128:224]
    assert rltuner.compose("mine.safetensors", bars=4, pickup=False)[0].length_steps == 64


@pytest.mark.parametrize("shape", [{"plain_inputs": True, "units": 8}, {"start_from": "old.safetensors"}])
def test_a_step_lstm_is_trained_by_the_same_loop(shape):
    tiny_model().save("old.safetensors")
    tunes = write_tunes("tunes", walking_tunes(12))
    done = rltuner.pretrain(tunes, "mine.safetensors", epochs=6, learning_rate=0.1, progress=False, **shape)
    assert done.held_out_loss < 0.5 * done.start_loss and "LSTM" in repr(rltuner.load(done.file))
