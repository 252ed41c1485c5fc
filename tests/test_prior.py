"""The note-level network: its two forward passes, what it hears, and tuning it."""

import dataclasses

import numpy as np
import pytest
from helpers import QUICK, planned, tiny_prior

import rltuner
from rltuner.corpus.stress import sung
from rltuner.model import inputs
from rltuner.model.decoding import Decoder, log_likelihood, outputs_along
from rltuner.model.prior import WINDOW_NOTES
from rltuner.model.sampling import sample
from rltuner.model.shipped import shipped_model, with_repertoire
from rltuner.music.context import Context, Contexts
from rltuner.music.frame import Frame
from rltuner.music.syllables import ENDS_LINE, ENDS_WORD, INSIDE_WORD, STRESSED, UNKNOWN_STRESS, UNSTRESSED, Sung
from rltuner.tuning.choices import shipped_algorithms, used_settings

MODEL = tiny_prior()._rnn


def melody(steps, seed):
    return np.random.default_rng(seed).choice([0, 0, 1, 14, 16, 19, 21, 30], steps)


def logits(context, events, model=MODEL):
    return outputs_along(model, Contexts.alike(context, 1), events[None]).logits[0]


def test_numpy_and_tensorflow_agree_on_pieces_of_any_length_and_metre():
    from rltuner.backend.layers import Dropout
    from rltuner.backend.prior import forward
    from rltuner.pretraining.batches import batches_of
    from rltuner.pretraining.examples import example

    frames = [Frame().changed("D dorian", "6/8", 3, "Dm C"), Frame(steps=2 * WINDOW_NOTES), Frame(steps=1)]
    heard = [(Context(frame, span=(5, 33)), melody(frame.steps, seed)) for seed, frame in enumerate(frames)]
    assert (heard[1][1] > 0).sum() > WINDOW_NOTES
    network = MODEL.network
    (batch,) = batches_of(network, [[example(network.layout.features, *each) for each in heard]])
    together = forward(network.layout, network.weights, batch, Dropout())
    np.testing.assert_allclose(together, np.concatenate([logits(*each) for each in heard]), atol=2e-4)


def test_a_melody_is_heard_alike_alone_beside_longer_ones_and_as_a_copy():
    contexts = Contexts.of(
        [Context(Frame().changed(meter="3/4", bars=2, chords="C G")), Context(Frame(steps=64), style="hymn")]
    )
    events = np.array([melody(64, 0), melody(64, 1)])
    decoder = Decoder(MODEL, contexts, 64)
    for step in range(20):
        decoder.outputs()
        decoder.hear(events[:, step])
    decoder.select(np.array([1, 0, 1]))
    found = decoder.outputs().logits.T
    alone = [logits(contexts[row], events[row, : contexts[row].frame.steps])[20] for row in (1, 0, 1)]
    np.testing.assert_allclose(found, alone, atol=1e-4)


def test_nothing_later_changes_an_earlier_step():
    events, context = melody(48, 0), Context(Frame(steps=48))
    changed = np.concatenate([events[:30], melody(18, 1)])
    np.testing.assert_array_equal(logits(context, events)[:31], logits(context, changed)[:31])
    assert not np.allclose(logits(context, events)[31:], logits(context, changed)[31:])


def test_a_default_repertoire_is_heard_only_where_no_style_is_named():
    events, plain, named = melody(16, 0), Context(Frame(steps=16)), Context(Frame(steps=16), style="jig")
    np.testing.assert_allclose(logits(plain, events, with_repertoire(MODEL, "jig")), logits(named, events), atol=1e-6)
    np.testing.assert_allclose(logits(named, events, with_repertoire(MODEL, "hymn")), logits(named, events), atol=1e-6)
    assert not np.allclose(logits(plain, events), logits(named, events), atol=1e-3)


def test_the_shipped_names_are_one_network_and_a_saved_one_keeps_its_default():
    folk, song = shipped_model("folk"), shipped_model("song-tuned")
    assert folk.network.weights is song.prior.network.weights and song.prior.name == "song"
    rltuner.load("song").save("copy.safetensors")
    assert rltuner.load("copy.safetensors")._rnn.digest == song.prior.digest != folk.digest


def test_stress_is_found_in_english_and_unknown_elsewhere():
    assert sung(["A-", "maz-", "ing", "grace,", "the", "sound"]) == [
        Sung(UNSTRESSED, INSIDE_WORD),
        Sung(STRESSED, INSIDE_WORD),
        Sung(UNSTRESSED, ENDS_WORD),
        Sung(STRESSED, ENDS_LINE),
        Sung(UNSTRESSED, ENDS_WORD),
        Sung(STRESSED, ENDS_WORD),
    ]
    assert {
        each.stress
        for each in sung(
            ["Ich", "weiß", "nicht,", "was", "soll", "es", "be-", "deu-", "ten,", "dass", "ich", "trau-", "rig"]
        )
    } == {UNKNOWN_STRESS}
    assert sung([]) == []


def test_a_syllable_is_heard_until_its_note_is_struck():
    words = (Sung(UNSTRESSED), Sung(STRESSED, ENDS_LINE), Sung(STRESSED, ENDS_LINE, is_slurred=True), Sung())
    events, contexts = (
        np.array([[14, 0, 1, 16, 18, 19, 0]]),
        Contexts.alike(Context(Frame(steps=7), syllables=words), 1),
    )
    coming, left = inputs.whole_inputs(("coming_syllable", "line_notes_left"), contexts, events)[0].T
    assert left.tolist() == [3, 2, 2, 2, 1, 1, 0]
    assert len(set(coming[1:4])) == 1 and len(set(coming[[0, 1, 4, 5, 6]])) == 5


def test_the_shipped_prior_puts_stressed_syllables_on_stronger_beats():
    pattern = [UNSTRESSED, STRESSED, UNSTRESSED, UNSTRESSED, STRESSED, UNSTRESSED, STRESSED, STRESSED] * 3
    context = Context(Frame(), style="hymn", syllables=tuple(Sung(stress, INSIDE_WORD) for stress in pattern))
    events = sample(shipped_model("song"), Contexts.alike(context, 60), np.random.default_rng(0)).events
    strengths = {STRESSED: [], UNSTRESSED: []}
    for row in events:
        for stress, strength in list(zip(pattern, context.strength(128)[row > 1]))[1:]:
            strengths[stress].append(strength)
    assert np.mean(strengths[STRESSED]) > np.mean(strengths[UNSTRESSED]) + 0.7


def test_the_shipped_prior_leans_into_a_range_that_it_is_only_told_of():
    def outside(span):
        contexts = Contexts.alike(Context(Frame(), span=span), 400)
        events = sample(shipped_model("folk"), contexts, np.random.default_rng(0)).events
        return np.mean((events[events > 1] < 14) | (events[events > 1] > 23))

    assert outside((14, 23)) < outside(None) / 3


@pytest.mark.parametrize("algorithm", shipped_algorithms())
def test_every_algorithm_steers_the_prior_and_leaves_it_as_it_is(algorithm):
    tiny_prior().save("prior.safetensors")
    settings = {"prior": "prior.safetensors", "algorithm": algorithm, "preset": "musical"}
    events, contexts = melody(16, 0)[None], Contexts.alike(Frame(steps=16), 1)
    untuned = log_likelihood(MODEL, contexts, events)
    np.testing.assert_allclose(log_likelihood(planned(**settings)[1], contexts, events), untuned, atol=1e-5)
    quick = {name: value for name, value in QUICK.items() if name in used_settings(algorithm)}
    rltuner.RLTuner("run", **settings, **quick).train(768, progress=False)
    tuned = rltuner.load("run")._rnn
    assert tuned.prior.digest == MODEL.digest == dataclasses.replace(tuned, network=tuned.network.base).digest
    assert not np.allclose(log_likelihood(tuned, contexts, events), untuned, atol=1e-3)
