"""The docs' commands and code, run as they are written but for the length of training."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from helpers import write

import rltuner
from rltuner.cli import _parse
from rltuner.settings.tables import read_table
from rltuner.sweeps.study import parse_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "midi_out" / "examples" / "README.md"]
pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text(encoding="utf-8"))


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("rltuner ")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.name}")
def test_links_lead_somewhere_and_commands_parse(page, monkeypatch):
    for link, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / link if link else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    monkeypatch.chdir(ROOT)
    assert all(_parse(arguments).command == arguments[0] for arguments in commands(page))


@pytest.mark.parametrize("page", ["docs/getting-started.md", "docs/composing.md", "midi_out/examples/README.md"])
def test_commands_run(page, command):
    assert commands(ROOT / page)
    for arguments in commands(ROOT / page):
        shorter = {"train": ["--steps", 10_000], "evaluate": ["--count", 50]}
        assert command(*arguments, *shorter.get(arguments[0], []))


@pytest.mark.parametrize(
    "page",
    ["README.md", *(f"docs/{name}.md" for name in ("getting-started", "rules", "runs", "own-algorithm", "taste"))],
)
def test_python_runs(page):
    for code in blocks(ROOT / page, "python"):
        exec(re.sub(r"num_steps=[\d_]+", "num_steps=10_000", code), {})
    assert list(Path("checkpoints").glob("*/step-*.npz"))


def test_the_example_files_load():
    write(
        "mine.py", "".join(re.findall(r"(?m)^def .*\n(?:    .*\n)+", "".join(blocks(ROOT / "docs/rules.md", "python"))))
    )
    assert rltuner.Rules.preset(write("mine.toml", blocks(ROOT / "docs/rules.md", "toml")[0])).weights["rising"] == 0.5
    assert (
        rltuner.RLTuner(config=write("run.yaml", blocks(ROOT / "docs/runs.md", "yaml")[0])).settings["prior"] == "song"
    )
    study = read_table(write("study.toml", blocks(ROOT / "docs/sweeps.md", "toml")[0]))
    assert len(parse_study(study, Path()).points) == 12


def test_the_reference_is_current():
    for page, make in runpy.run_path(str(ROOT / "docs/make_reference.py"))["PAGES"].items():
        assert (ROOT / "docs" / page).read_text(encoding="utf-8") == make(), "run python docs/make_reference.py"
