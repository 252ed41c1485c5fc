import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from helpers import tiny_model, write
from hypothesis import given
from hypothesis import strategies as st

import rltuner
from rltuner.model import inputs
from rltuner.model.decoding import outputs_along
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.running_inputs import RunningInputs
from rltuner.music.context import Contexts
from rltuner.music.frame import Frame

FRAME = Frame().changed("D dorian", "3/8", 10, "Dm C")
EVENTS = np.random.default_rng(0).choice([0, 0, 0, 1, 14, 16, 21, 30], (3, FRAME.steps))


def along(model, frame, events):
    return outputs_along(model._rnn, Contexts.alike(frame, len(events)), events)


@given(
    st.lists(st.sampled_from([0, 0, 1, 14, 2, 37]), min_size=1, max_size=40), st.sampled_from(["1/16", "3/16", "4/4"])
)
def test_step_by_step_inputs_equal_whole_ones(events, meter):
    contexts, batch = Contexts.alike(Frame().changed(meter=meter), 1, np.array([5])), np.array([events])
    whole = inputs.whole_inputs(inputs.ALL_FEATURES, contexts, batch)
    assert ((whole >= 0) & (whole < [inputs.SIZES[name] for name in inputs.ALL_FEATURES])).all()
    running = RunningInputs(inputs.ALL_FEATURES, contexts, len(events))
    for step, column in enumerate(batch.T):
        for name, value in zip(running.names, running.categories):
            assert value[0] == whole[0, step, inputs.ALL_FEATURES.index(name)], name
        running.hear(column)


def test_the_coming_inputs_show_where_a_repeat_would_land():
    names, events = ("coming_downbeat_2_bars_ago", "coming_beat_2_bars_ago"), np.arange(2, 26)[None]
    downbeat, beat = (
        inputs.whole_inputs(names, Contexts.alike(Frame().changed(meter="2/4", bars=3), 1), events)[0].T - 1
    )
    assert downbeat.tolist() == [-1] * 8 + [2] * 8 + [10] * 8
    assert beat.tolist() == [-1] * 12 + [2] * 4 + [6] * 4 + [10] * 4


@pytest.mark.parametrize("layers", [(8,), (136, 6)])
def test_numpy_and_tensorflow_agree(layers):
    from rltuner.backend.layers import Dropout
    from rltuner.backend.step_lstm import forward

    model = tiny_model(layers, inputs.ALL_FEATURES)
    model._rnn.network.weights["head.kernel"][:, -1] = 0.3
    categories = inputs.whole_inputs(inputs.ALL_FEATURES, Contexts.alike(FRAME, 3), EVENTS).swapaxes(0, 1)
    logits, value = forward(model._rnn.network.layout, model._rnn.network.weights, categories, Dropout())
    outputs = along(model, FRAME, EVENTS)
    np.testing.assert_allclose(outputs.logits, np.swapaxes(logits, 0, 1), atol=1e-5)
    np.testing.assert_allclose(outputs.value, np.transpose(value), atol=1e-4)


def test_our_lstm_gradient_equals_tensorflows():
    from rltuner.backend.lstm import _cell_arguments, _fused, _with_own_gradient, tf

    rng = np.random.default_rng(0)
    arguments = [tf.constant(rng.normal(0, 0.5, shape), tf.float32) for shape in [(7, 3, 5), (9, 16), (16,)]]
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(arguments)
        losses = [
            tf.reduce_sum(tf.sin(h * 3))
            for h in (
                tf.custom_gradient(_with_own_gradient)(*arguments),
                _fused(arguments[0], _cell_arguments(*arguments[1:])).h,
            )
        ]
    for ours, theirs in zip(*(tape.gradient(loss, arguments) for loss in losses)):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_added_inputs_change_nothing_at_first():
    plain = tiny_model(features=("event",))
    richer = rltuner.Model(
        NoteRNN("richer", plain._rnn.network.with_features(inputs.ALL_FEATURES, np.random.default_rng(0)), Frame())
    )
    np.testing.assert_allclose(
        along(richer, FRAME, EVENTS).log_policy, along(plain, FRAME, EVENTS).log_policy, atol=1e-6
    )


def test_row_i_is_the_policy_after_event_i(prior):
    model, events = rltuner.load(prior), EVENTS[0, :9]
    rows = model.next_probabilities(events)
    np.testing.assert_allclose(rows, np.exp(along(model, Frame(), EVENTS[:1, :10]).log_policy[0, 1:]), atol=1e-6)
    np.testing.assert_array_equal(rows, tiny_model().next_probabilities(events))


def test_no_events_give_the_first_events_chances_and_a_batch_gives_each_rows():
    model, batch = tiny_model(), [[14, 0, 16], [21, 1, 0]]
    assert np.log(model.next_probabilities([])[0, 14]) == pytest.approx(model.log_probability([[14]])[0], abs=0.05)
    np.testing.assert_allclose(model.next_probabilities(batch)[1], model.next_probabilities(batch[1]), atol=1e-6)


@pytest.mark.parametrize("events", [[38], [-1], [1.5], [[[1]]], [[1], [1, 2]], ["a"]])
def test_bad_events_are_refused(events):
    with pytest.raises(rltuner.RLTunerError, match="events must be"):
        tiny_model().next_probabilities(events)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_files_that_are_not_whole_models_are_refused(prior):
    good = prior.read_bytes()
    with safetensors.safe_open(prior, "numpy") as file:
        header = json.loads(file.metadata()["rltuner"])
    cases = {
        "damaged or cut short": good[:-9],
        "checksum": good[:-1] + bytes([good[-1] ^ 1]),
        "newer than": safetensors.numpy.save({}, {"rltuner": json.dumps(header | {"format_version": 99})}),
        "not an rltuner model": safetensors.numpy.save({"x": np.zeros(1)}),
        "damaged": pickle.dumps(Trap()),
    }
    for cause, content in cases.items():
        with pytest.raises(rltuner.RLTunerError, match=cause):
            rltuner.load(write("model.safetensors", content))
    assert not Path("ran").exists()


def test_a_shipped_name_may_have_capitals_unless_a_file_has_that_name(prior):
    assert rltuner.load("Song").name == "song"
    write("Song", prior.read_bytes())
    assert rltuner.load("Song").name == "Song"


def test_a_model_object_as_a_setting_is_refused_with_the_mend():
    with pytest.raises(rltuner.RLTunerError, match="save the model"):
        rltuner.RLTuner(prior=tiny_model())
