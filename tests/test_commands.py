import json
import sys
from pathlib import Path

import pytest
from helpers import SCALE, midi, python, track, write

from rltuner.cli import main

WITHOUT_TENSORFLOW = """
import sys
import rltuner
assert "numpy" not in sys.modules
from rltuner.cli import main
assert main(["compose"]) == 0
assert not {"matplotlib", "sklearn", "verovio", "rich"} & sys.modules.keys()
for line in ("restore --dir run", "score midi_out/melody-001.mid", "evaluate --dir run", "train --dir run --resume"):
    assert main(line.split()) == 0
rltuner.RLTuner("run").restore_from_directory()
assert "tensorflow" not in sys.modules
"""


def test_only_training_loads_tensorflow(run):
    done = python("-c", WITHOUT_TENSORFLOW)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("is_our_process", [True, False])
def test_keras_can_be_imported_after_tensorflow(is_our_process):
    program = f"""
import gc, sys
from rltuner.backend.quiet import put_off_keras, tensorflow
if {is_our_process}:
    put_off_keras()
tf = tensorflow()
assert ("keras" in sys.modules) != {is_our_process} and gc.isenabled()
import tensorflow.keras
assert tensorflow.keras.layers.ReLU()(tf.constant([-1.0, 2.0])).numpy().tolist() == [0, 2]
assert tf.keras.optimizers.Adam
"""
    done = python("-c", program)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name", ["compose", "train", "restore", "score", "evaluate", "pretrain", "sweep"])
def test_help_shows_defaults_and_an_example(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    said = capsys.readouterr().out
    assert "(default:" in said and f"  rltuner {name} " in said


def test_restore_says_where_the_run_stands_and_plots_it(run, command):
    assert "step-000001024.npz from run: step 1,024, finished" in command(
        "restore", "--dir", run, "--count", 2, "--out", "out"
    )
    assert sorted(file.name for file in Path("out").iterdir()) == [
        "melody-001.mid",
        "melody-002.mid",
        "rewards-001.png",
    ]


def test_score_goes_on_past_a_refused_file(command):
    write("scale.mid", midi(track([(pitch + 30, start, length) for pitch, start, length in SCALE])))
    assert "empty file" in command.refuses("score", write("empty.mid", b""))
    found = json.loads(command("score", "empty.mid", "scale.mid", "--json", status=2))
    assert [(file["file"], file["notes"][0], file["key"], file["meter"]) for file in found["files"]] == [
        ("scale.mid", [90, 0, 4], "F# major", "4/4")
    ]


def test_users_text_cannot_steer_the_terminal_or_a_page(command):
    write("tune.abc", "X:1\nT:\x1b[2J<img src=x>\nK:C\nCDEF|\n")
    assert "?[2J<img src=x>" in command("score", "tune.abc", "--html", "why.html")
    assert "<img src=x" not in Path("why.html").read_text()


def test_an_unwritable_place_is_one_line(command):
    assert "taken" in command.refuses("compose", "--out", write("taken", "a file"))


def test_a_missing_extra_is_one_line(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install "rltuner[cluster]"' in command.refuses("sweep", "study.toml")
