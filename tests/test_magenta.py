import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK_FLAGS, tree, varint, write

import rltuner
from rltuner import RLTuner, RLTunerError, RLTunerWarning
from rltuner.backend.quiet import tensorflow
from rltuner.runs.series import MAGENTA_SERIES

FOLDERS = [
    "basic_rnn",
    "basic_rnn_bundle",
    "note_rnn_v1_2016",
    "note_rnn_v1_2017",
    "note_rnn_v2",
    "rl_tuner_g",
    "rl_tuner_q",
]
NAMES = [
    ("rnn_model/RNN/MultiRNNCell/Cell{}/LSTMCell/", "W_0", "B"),
    ("rnn/multi_rnn_cell/cell_{}/lstm_cell/", "weights", "biases"),
    ("rnn/multi_rnn_cell/cell_{}/basic_lstm_cell/", "kernel", "bias"),
    ("RNN/MultiRNNCell/Cell{}/BasicLSTMCell/Linear/", "Matrix", "Bias"),
]


def variables(names=NAMES[2], layers=(5, 3), inputs=38, classes=38, slots=()):
    rng, (scope, kernel, bias) = np.random.default_rng(0), names
    shapes = {}
    for index, (below, units) in enumerate(zip((inputs, *layers), layers)):
        shapes |= {scope.format(index) + kernel: (below + units, 4 * units), scope.format(index) + bias: (4 * units,)}
    shapes |= {"fully_connected/weights": (layers[-1], classes), "fully_connected/biases": (classes,)}
    shapes |= {f"{name}/{slot}": shape for name, shape in shapes.items() for slot in slots}
    return {name: rng.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}


def save(prefix, tensors, version=2):
    ops, names = tensorflow().raw_ops, list(tensors)
    if version == 1:
        ops.Save(filename=prefix, tensor_names=names, data=list(tensors.values()))
    else:
        ops.SaveV2(
            prefix=prefix, tensor_names=names, shape_and_slices=[""] * len(names), tensors=list(tensors.values())
        )
    return prefix


def bundle(generator, checkpoint):
    def field(number, body):
        groups = [byte & 0x7F for byte in reversed(varint(len(body)))]
        return bytes([number << 3 | 2, *(group | 0x80 for group in groups[:-1]), groups[-1]]) + body

    return field(1, field(1, generator.encode())) + field(2, Path(checkpoint).read_bytes())


def by_the_textbook(tensors, events):
    *layers, head, head_bias = list(tensors.values())[:6]
    states, rows = [(np.zeros(len(bias) // 4),) * 2 for bias in layers[1::2]], []
    for event in events:
        x = np.eye(38)[event]
        for index, (kernel, bias) in enumerate(zip(layers[::2], layers[1::2])):
            i, j, f, o = np.split(np.concatenate([x, states[index][1]]) @ kernel + bias, 4)
            cell = states[index][0] / (1 + np.exp(-f - 1)) + np.tanh(j) / (1 + np.exp(-i))
            states[index] = cell, (x := np.tanh(cell) / (1 + np.exp(-o)))
        rows.append(np.exp(x @ head + head_bias) / np.exp(x @ head + head_bias).sum())
    return rows


@pytest.mark.parametrize("folder", FOLDERS)
def test_magentas_outputs_are_matched(shared, folder):
    path = shared / "magenta" / "files" / folder
    expected = json.loads((path / "expected.json").read_text())
    for model in map(rltuner.load, (path, path / expected["checkpoint"])):
        found = {"probabilities": model.next_probabilities, "policy_probabilities": model.next_probabilities}
        found |= {"q_values": model.q_values, "prior_probabilities": model.prior.next_probabilities}
        for case in expected["cases"]:
            assert found.keys() & case.keys()
            for name in found.keys() & case.keys():
                np.testing.assert_allclose(found[name](case["events"]), case[name], atol=1e-5, err_msg=name)


@pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")
@pytest.mark.parametrize("algorithm", ["q", "g"])
def test_its_runs_restore_compose_and_warm_start_without_being_written_to(shared, command, algorithm):
    run = Path(shutil.copytree(shared / "magenta" / "files" / f"rl_tuner_{algorithm}", "old [run]"))
    expected, before, tuner = json.loads((run / "expected.json").read_text()), tree(run), RLTuner(run)
    tuner.restore_from_directory()
    assert {key: getattr(tuner, attribute) for key, attribute in MAGENTA_SERIES.items()} == expected["history"]
    assert "Magenta" in tuner.plot_evaluation().get_title()
    assert len(command.json("restore", "--dir", run)["melodies"][0]["events"]) == 32
    assert "never written to" in command.refuses("train", "--dir", run, "--resume")

    command("train", "--dir", "new", "--from", run, *QUICK_FLAGS, "--steps", 512, "--keep-all")
    start = rltuner.load("new/step-000000000")
    np.testing.assert_allclose(
        start.next_probabilities([14, 0, 3]), tuner.model.next_probabilities([14, 0, 3]), atol=1e-6
    )
    with pytest.warns(RLTunerWarning, match="history is empty"):
        tuner.restore_from_directory(checkpoint_name=f"{algorithm}.ckpt-200")
    assert tuner.rewards_batched == [] and tree(run) == before


@pytest.mark.slow
def test_the_papers_prior_has_its_published_statistics_and_tunes(shared):
    path = shared / "magenta" / "paper-prior" / "note_rnn.ckpt"
    with pytest.warns(RLTunerWarning, match="silent"):
        melodies = rltuner.compose(path, count=1000, seed=0)
    assert np.mean([not melody.notes for melody in melodies]) == pytest.approx(0.28, abs=0.04)
    tuner = RLTuner("run", prior=path, preset="magenta")
    tuner.train(150_000, progress=False)
    found = tuner.evaluate(4000)
    for name, value, within in [
        ("repeated", 0.638, 0.02),
        ("in_motif", 0.055, 0.01),
        ("unique_highest", 0.644, 0.03),
        ("autocorrelation_1", -0.16, 0.015),
    ]:
        assert found.prior[name].value == pytest.approx(value, abs=within)
    assert found.model["repeated"].value < 0.05


@pytest.mark.parametrize(
    ("names", "version", "slots"), [*zip(NAMES, (1, 1, 2, 2), [(), ("Adam", "Adam_1"), ("Adagrad",), ()])]
)
def test_every_years_names_load_as_a_prefix_a_file_or_a_directory(names, version, slots):
    Path("old").mkdir()
    tensors = variables(names, slots=slots)
    save("old/model.ckpt-9", variables(layers=(4,)))
    prefix = save("old/model.ckpt-10", tensors, version)
    for path in (prefix, "old", prefix + ".index" * (version == 2)):
        np.testing.assert_allclose(
            rltuner.load(path).next_probabilities([14, 0, 1, 30]), by_the_textbook(tensors, [14, 0, 1, 30]), atol=1e-5
        )


def test_a_bundle_loads_and_other_kinds_are_refused_by_name(command):
    plain = save("plain.ckpt", variables(), 1)
    np.testing.assert_allclose(
        rltuner.load(write("basic.mag", bundle("basic_rnn", plain))).next_probabilities([3]),
        by_the_textbook(variables(), [3]),
        atol=1e-5,
    )
    cut = save("cut.ckpt", variables())
    write(f"{cut}.data-00000-of-00001", b"short")
    cases = {
        "attention_rnn": write("a.mag", bundle("attention_rnn", plain)),
        "lookback": write("b.mag", bundle("mine", save("l.ckpt", variables(inputs=121, classes=40), 1))),
        "attention network": save("c.ckpt", variables() | {"rnn/attention_cell_wrapper/kernel": np.float32([1])}),
        "29 classes": save("d.ckpt", variables(inputs=29, classes=29)),
        "XML page": write("e.mag", "<?xml version='1.0'?><Error><Code>NoSuchKey</Code></Error>"),
        "cut short": cut,
        "not a whole checkpoint": write("f.ckpt", Path(plain).read_bytes()[:-99]),
    }
    for cause, path in cases.items():
        assert cause in command.refuses("compose", "--model", path)


def test_a_network_that_knows_one_mode_and_metre_says_so():
    model = rltuner.load(save("plain.ckpt", variables()))
    with pytest.warns(RLTunerWarning, match="G major"):
        minor = rltuner.compose(model, key="E minor", seed=0)[0]
    assert minor.notes == rltuner.compose(model, key="G major", seed=0)[0].notes and str(minor.key) == "E minor"
    with pytest.raises(RLTunerError, match="knows only 4/4"):
        rltuner.compose(model, meter="6/8")


def test_code_written_for_magentas_class_runs(run):
    tuner = RLTuner(run, seed=0)
    tuner.restore_from_directory()
    melody = tuner.generate_music_sequence(
        title="post_rl", length=32, visualize_probs=True, prob_image_name="probs.png"
    )
    assert rltuner.read("midi_out/post_rl-001.mid").notes == melody.notes and len(melody.events) == 32
    total, theory, prior = tuner.evaluate_model(num_trials=10)
    assert total == pytest.approx(theory + prior)
    metrics = tuner.evaluate_music_theory_metrics(num_compositions=10)
    assert metrics["total_notes"] == 160 > metrics["notes_not_in_key"] > 0 and len(metrics["autocorrelation1"]) == 10
    np.testing.assert_array_equal(rltuner.load(tuner.save_model("mine")).q_values([14]), tuner.model.q_values([14]))
    for plot, series in [
        (tuner.plot_rewards, tuner.rewards_batched),
        (tuner.plot_evaluation, tuner.eval_avg_reward),
        (tuner.plot_target_vals, tuner.target_val_list),
    ]:
        assert plot(f"{plot.__name__}.png").lines[0].get_ydata().tolist() == series
    assert len(list(Path().glob("*.png"))) == 4
