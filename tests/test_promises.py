"""What a release promises: its interface, and that its stored files keep opening."""

import argparse
import inspect
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK_FLAGS, walking_tunes, write_tunes

import rltuner
from rltuner.analysis.explain import Mark
from rltuner.analysis.measuring import Figure
from rltuner.cli import COMMANDS
from rltuner.gym import MelodyEnv, MelodyVectorEnv
from rltuner.model.shipped import SHIPPED_NAMES
from rltuner.rewards.presets import shipped_presets
from rltuner.rewards.rules.lookup import shipped_rules
from rltuner.rewards.statistics import STATISTICS

HERE = Path(__file__).parent
# Users get these from functions and never build them.
MADE_FOR_YOU = {
    "Algorithm",
    "Batch",
    "Episodes",
    "Evaluation",
    "History",
    "Minibatch",
    "Model",
    "Pretrained",
    "Scored",
    "Sweep",
    "Update",
}


def parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name.startswith(("self", "_")):
            continue
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}({place}: {parameter.name})"
        elif parameter.kind is parameter.KEYWORD_ONLY:
            yield f"{name}({parameter.name}=)"


def python_names():
    for name, public in {
        **{name: getattr(rltuner, name) for name in rltuner.__all__},
        "gym.MelodyEnv": MelodyEnv,
        "gym.MelodyVectorEnv": MelodyVectorEnv,
    }.items():
        yield name
        if name not in MADE_FOR_YOU and not (inspect.isclass(public) and issubclass(public, Exception)):
            yield from parameters(name, public)
        own = [base for base in getattr(public, "__mro__", ()) if base.__module__.startswith("rltuner")]
        members = {member for base in own for member in (*vars(base), *inspect.get_annotations(base))}
        for member in (member for member in members if not member.startswith("_")):
            yield f"{name}.{member}"
            if inspect.isfunction(found := getattr(public, member, None)) or inspect.ismethod(found):
                yield from parameters(f"{name}.{member}", getattr(public, member))


def names_on_results():
    """Members of what users are handed, but never import."""
    melody = rltuner.Melody([], chords="C")
    promised = {
        "key": (melody.key, "tonic mode scale triad"),
        "meter": (melody.meter, "numerator denominator bar_steps beat_lengths"),
        "chord": (melody.chords[0], "root pitch_classes"),
        "figure": (Figure, "value low high"),
        "mark": (Mark, "step rule reward text"),
    }
    for kind, (result, names) in promised.items():
        yield from (f"{kind}.{name}" for name in names.split() if hasattr(result, name))
    yield from (f"Rules.score({name}=)" for name in list(inspect.signature(rltuner.Rules._user_batch).parameters)[2:])


def flags_and_shipped_names():
    for name, module in COMMANDS.items():
        module.declare(parser := argparse.ArgumentParser())
        yield from (f"{name} {flag}" for action in parser._actions[1:] for flag in action.option_strings)
    for kind, names in {
        "model": SHIPPED_NAMES,
        "preset": shipped_presets(),
        "rule": shipped_rules(),
        "target": STATISTICS,
    }.items():
        yield from (f"{kind} {name}" for name in names)


def json_keys(prefix, value, depth=3):
    if isinstance(value, list) and value:
        yield from json_keys(prefix, value[0], depth)
    for key, inner in value.items() if isinstance(value, dict) and depth else ():
        yield f"{prefix}.{key}"
        if key not in ("rewards", "evaluation", "prior"):  # these repeat names that are listed elsewhere
            yield from json_keys(f"{prefix}.{key}", inner, depth - 1)


def test_the_public_surface_is_the_one_listed(command, prior):
    tunes = write_tunes("tunes", walking_tunes(10))
    calls = [
        ["train", "--dir", "run", "--prior", prior, *QUICK_FLAGS, "--steps", 256],
        ["restore", "--dir", "run"],
        ["compose"],
        ["score", "tunes/0.mid"],
        ["arrange", "tunes/0.mid"],
        ["evaluate", "--count", 10, "--against", tunes, "--preset", "magenta-targets"],
        ["pretrain", tunes, "--out", "mine.safetensors", "--epochs", 1, "--units", 4],
    ]
    found = {
        *python_names(),
        *names_on_results(),
        *flags_and_shipped_names(),
        *json_keys("sweep --json ", rltuner.Sweep(Path(), "", [], []).to_json()),
    }
    for arguments in calls:
        found |= set(json_keys(f"{arguments[0]} --json ", command.json(*arguments)))
    Path("public_surface.txt").write_text("".join(f"{line}\n" for line in sorted(found)))
    listed = set((HERE / "public_surface.txt").read_text().splitlines())
    assert not listed - found, "these were promised"
    assert not found - listed, (
        f"new public names are promised for good; if meant, copy {Path('public_surface.txt').resolve()}"
    )


@pytest.mark.parametrize("stored", sorted(HERE.glob("stored/format-*")), ids=lambda path: path.name)
def test_stored_files_open_whole_and_go_on(stored):
    expected, copy = json.loads((stored / "expected.json").read_text()), Path(shutil.copytree(stored, "copy"))
    tuner = rltuner.RLTuner(copy / "run")
    tuner.restore_from_directory()
    assert {name: values.tolist() for name, values in tuner.history.items()} == expected["history"]
    np.testing.assert_allclose(tuner.model.q_values(expected["events"])[-1], expected["q_values"], atol=1e-5)
    for name, model in {"run": tuner.model, "prior": rltuner.load(copy / "prior.safetensors")}.items():
        np.testing.assert_allclose(model.next_probabilities(expected["events"])[-1], expected[name], atol=1e-6)
    tuner.train(2 * tuner.step, progress=False)
    np.testing.assert_allclose(tuner.model.next_probabilities(expected["events"])[-1], expected["resumed"], atol=1e-3)
