import re
from pathlib import Path

import nbclient
import nbformat
import pytest

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
INTERRUPTED = """
import os, signal, rltuner
tuner = rltuner.RLTuner(bars=1, round_melodies=32)
tuner.train(10**6, callbacks=[lambda update: os.kill(os.getpid(), signal.SIGINT)])
assert tuner.step == 512
tuner.train(1024)
assert tuner.history["train_steps"].tolist() == [512, 1024]
"""


def shown(notebook):
    nbclient.NotebookClient(notebook, timeout=400, kernel_name="python3").execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "".join(
        output.get("text", "") + "".join(output.get("data", {})) + output.get("data", {}).get("text/html", "")
        for output in outputs
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tour", "Before (prior)"),
        pytest.param("own-reward", "long_downbeats pays", marks=pytest.mark.slow),
        pytest.param("paper", "this uses folk", marks=pytest.mark.slow),
    ],
)
def test_each_notebook_runs_from_an_empty_folder(name, expected):
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    for cell in notebook.cells:
        cell.source = re.sub(r"STEPS = [\d_]+", "STEPS = 12_000", cell.source).replace("count=2000", "count=100")
        cell.source = cell.source.replace("RLTuner(seed=0)", "RLTuner(seed=0, eval_melodies=26)")
    output = shown(notebook)
    assert all(part in output for part in (expected, "<audio", "<progress", "image/png"))


def test_interrupting_a_cell_saves_and_train_goes_on():
    assert "call train again" in shown(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(INTERRUPTED)]))
