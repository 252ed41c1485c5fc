import dataclasses

import numpy as np
import pytest
from helpers import QUICK, planned, tiny_model, weights
from hypothesis import given
from hypothesis import strategies as st

import rltuner
from rltuner.api.model import rnn_of
from rltuner.composing.planner import Planner
from rltuner.model.decoding import Decoder, outputs_along
from rltuner.model.inputs import whole_inputs
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.recall import Recall
from rltuner.model.sampling import sample
from rltuner.model.steering import Steered
from rltuner.music.context import Context, Contexts
from rltuner.music.frame import Frame

pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")
EVENTS = [14, 0, 16, 1, 21, 14, 16]
FRAME = Frame(steps=24)


def steered_model():
    """With a head that says something."""
    lstm, rng = rnn_of(tiny_model()).network, np.random.default_rng(0)
    network = Steered.on(lstm, rng, span_steps=10).with_features(("chord",), rng)
    return NoteRNN("steered", network.with_flat(rng.normal(0, 0.13, network.flat().shape).astype("f")), FRAME, lstm)


@given(st.lists(st.sampled_from([0, 1, 2, 14, 16, 37]), max_size=40))
def test_familiarity_is_the_longest_figure_that_an_event_would_repeat(events):
    recall, notes = Recall(1), [event for event in events if event > 1]
    for event in events:
        recall.hear(np.array([event]))

    def was_played(figure):
        return any(notes[start : start + len(figure)] == figure for start in range(len(notes)))

    expected = [0, 1] + [
        2 + sum(length <= len(notes) and was_played([*notes, event][-length:]) for length in (1, 2, 3, 4))
        for event in range(2, 38)
    ]
    assert recall.familiarity()[:, 0].tolist() == expected
    assert recall.categories[0, 0] - 1 == [*notes, -1][0]
    assert recall.categories[1, 0] - 1 == [-1, -1, *notes][-2]


def test_tensorflow_gives_what_numpy_gave_in_any_context():
    from rltuner.backend.quiet import tf
    from rltuner.backend.steering import steer

    model, waltz = steered_model(), Frame().changed("A minor", "3/4", 2, "Am E")
    contexts = Contexts.of([Context(FRAME), Context(waltz), Context(FRAME)])
    drawn = sample(model, contexts, np.random.default_rng(0), with_prior=True, keep_seen=True)
    categories = whole_inputs(model.network.layout.features, contexts, drawn.events)
    stored = {name: each.swapaxes(0, 1) for name, each in (drawn.seen() | {"categories": categories}).items()}
    logits, value = steer(model.network.layout, model.network.flat(), stored | {"events": drawn.events.T})
    assert np.abs(drawn.policy_table - drawn.prior_table).max() > 1
    np.testing.assert_allclose(tf.nn.log_softmax(logits), drawn.policy_table.swapaxes(1, 2), atol=0.01)
    np.testing.assert_allclose(value, drawn.value.T, atol=0.01)


def test_copied_rows_go_on_as_their_originals_would():
    model, rows = steered_model(), np.array([2, 0, 2])
    events = np.random.default_rng(0).choice([0, 14, 16, 18], (3, 24))
    decoder = Decoder(model, Contexts.alike(FRAME, 3), 24)
    for column in events.T[:-1]:
        decoder.outputs()
        decoder.hear(column)
    decoder.select(rows)
    whole = outputs_along(model, Contexts.alike(FRAME, 3), events)
    np.testing.assert_allclose(decoder.outputs().log_policy.T, whole.log_policy[rows, -1], atol=1e-5)


def test_a_steered_model_is_saved_with_one_copy_of_its_lstm():
    model = rltuner.Model(steered_model())
    model.save("steered.safetensors")
    loaded = rltuner.load("steered.safetensors")
    assert rnn_of(loaded).network.base is rnn_of(loaded).prior_network
    np.testing.assert_array_equal(loaded.next_probabilities(EVENTS), model.next_probabilities(EVENTS))
    assert rnn_of(loaded).digest == rnn_of(model).digest != rnn_of(loaded.prior).digest


@pytest.mark.parametrize("algorithm", ["soft_q", "q", "g", "ddpg"])
@pytest.mark.parametrize("role", ["prior", "start_from"])
def test_any_run_can_begin_from_a_steered_model(algorithm, role):
    source = rltuner.Model(steered_model())
    source.save("steered.safetensors")
    rltuner.Model(planned(**{role: "steered.safetensors"}, algorithm=algorithm)[1]).save("first.safetensors")
    first = rltuner.load("first.safetensors")
    np.testing.assert_allclose(first.next_probabilities(EVENTS), source.next_probabilities(EVENTS), atol=1e-6)
    anchor = source if role == "prior" else source.prior
    np.testing.assert_array_equal(first.prior.next_probabilities(EVENTS), anchor.next_probabilities(EVENTS))


def test_steering_begins_as_the_tuned_lstm_that_it_starts_from():
    first, source = rltuner.Model(planned(start_from="folk-tuned", preset="natural")[1]), rltuner.load("folk-tuned")
    assert isinstance(rnn_of(first).network, Steered)
    np.testing.assert_allclose(first.next_probabilities(EVENTS), source.next_probabilities(EVENTS), atol=1e-6)
    np.testing.assert_array_equal(weights(first.prior), weights(source.prior))


def test_an_algorithm_with_two_networks_trains_a_steered_model():
    source = rltuner.Model(steered_model())
    source.save("steered.safetensors")
    tuner = rltuner.RLTuner("run", start_from="steered.safetensors", algorithm="ddpg", **QUICK, add_inputs=False)
    tuner.train(384, progress=False)
    moved = rnn_of(tuner.model).network.weights["notice"] - rnn_of(source).network.weights["notice"]
    assert 0 < np.abs(moved).max() < 0.01


@pytest.mark.parametrize("algorithm", ["soft_q", "g", "ppo"])
def test_learning_sees_the_probabilities_that_were_played_where_a_form_forces_repeats(prior, algorithm):
    from rltuner.backend.minibatch import Minibatch
    from rltuner.tuning.trainer import Trainer

    trainer = Trainer(*planned(prior=prior, algorithm=algorithm, form="AABB", bars=16, stay_real=False))
    rng, network = np.random.default_rng(0), trainer.policy.network
    contexts = Planner(trainer.policy).contexts(4, rng)
    drawn = sample(trainer.policy, contexts, rng, with_prior=True, keep_seen=True)
    assert (drawn.log_policy == 0).mean() > 0.1
    stored = {name: each.swapaxes(0, 1) for name, each in trainer._experience(drawn, np.zeros((4, 256))).items()}
    online = Minibatch(stored, network.layout, [network.flat()], [], None, {}).online()
    np.testing.assert_allclose(np.sum(online.log_probability, axis=0), drawn.log_policy.sum(axis=1), atol=0.02)


def test_long_pieces_come_in_smaller_rounds_unless_a_size_is_named():
    sizes = [planned(**given)[0].task.settings.round_melodies for given in ({"bars": 8}, {"bars": 32}, {"bars": 64})]
    assert sizes == [128, 64, 32] and planned(bars=64, round_melodies=100)[0].task.settings.round_melodies == 100


def test_a_model_is_steered_no_harder_in_a_piece_far_longer_than_it_practised(prior):
    model = planned(prior=prior, preset="musical", bars=1)[1]
    moved = np.random.default_rng(0).normal(0, 0.1, model.network.flat().shape).astype("f")
    model = dataclasses.replace(model, network=model.network.with_flat(moved))

    def distance(bars):
        contexts = Contexts.alike(model.frame.changed(bars=bars), 8)
        return sample(model, contexts, np.random.default_rng(0), with_prior=True).entropy_and_kl()[1].mean() / bars

    assert distance(32) < 2 * distance(1)
