"""The docs' commands and code, run as they are written but for the length of training."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from helpers import write

import rltuner
from rltuner.cli import _parse
from rltuner.music.meter import Meter
from rltuner.settings.tables import read_table
from rltuner.sweeps.study import parse_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), ROOT / "midi_out" / "examples" / "README.md"]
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


def test_getting_started_composes_tunes_and_restores(command):
    shorter = {"train": ["--steps", 1, "--bars", 2], "evaluate": ["--count", 50]}
    dorian, trained, restored, more, evaluated, scored = (
        command.json(*each, *shorter.get(each[0], [])) for each in commands(ROOT / "docs/getting-started.md")
    )
    assert [(each["key"], each["meter"]) for each in dorian["melodies"]] == [("D dorian", "6/8")] * 4
    assert restored["step"] == trained["step"] > 0 and Path(restored["plot"]).exists() and len(more["melodies"]) == 8
    assert evaluated["evaluations"][0]["count"] == 50 and "Net reward" in Path("report.html").read_text("utf-8")
    assert scored["files"][0]["notes"] == dorian["melodies"][0]["notes"]


def test_each_composing_example_gives_what_its_flags_ask(command):
    for arguments in commands(ROOT / "docs/composing.md"):
        asked, melodies = _parse(arguments), command.json(*arguments)["melodies"]
        assert len({str(melody["notes"]) for melody in melodies}) == int(asked.count or 1)
        for melody in melodies:
            assert Path(melody["file"]).stat().st_size and melody["title"] == (asked.title or "")
            assert (melody["loop"], melody["swing"]) == (bool(asked.loop), bool(asked.swing))
            assert bool(melody["harmony"]) == bool(asked.chords) and bool(melody["form"]) >= bool(asked.style)
            assert not asked.bars or melody["length_steps"] == int(asked.bars) * Meter.parse(melody["meter"]).bar_steps


def test_the_examples_of_songs(command):
    words, hymn, song = (command.json(*each)["melodies"][0] for each in commands(ROOT / "docs/songs.md"))
    assert len(words["lyrics"]) == 14 and len(hymn["notes"]) == 28 and len(hymn["voices"]) == 3
    assert [name for name, _, _ in song["form"]] == ["Verse", "Chorus"] * 2 and song["players"]["piano"]


def test_the_examples_of_parts_for_players_give_their_keys_and_counts(command):
    write("tune.abc", "X:1\nM:4/4\nL:1/4\nK:G\nGABc|d2B2|cAFA|G4|]\n")
    results = [command.json(*each)["melodies"] for each in commands(ROOT / "docs/parts.md")]
    assert [len(melodies) for melodies in results] == [1, 1, 1, 1, 1, 12, 1, 3, 6]
    assert [melodies[0]["key"] for melodies in results[:3]] == ["Bb major", "G major", "Bb major"]


@pytest.mark.parametrize(
    "page",
    ["README.md", *(f"docs/{name}.md" for name in ("getting-started", "rules", "runs", "algorithms", "arranging"))],
)
def test_python_runs(page, few_samples):
    names = {}
    for code in blocks(ROOT / page, "python"):
        exec(re.sub(r"count=\d00", "count=26", re.sub(r"num_steps=[\d_]+", "num_steps=1", code)), names)
    restored = rltuner.RLTuner(min(Path("checkpoints").iterdir()))
    restored.restore_from_directory()
    assert restored.history["train_steps"][-1] == restored.step > 0 and restored.compose()[0].notes


def test_the_scores_page_edits_a_file_and_saves_its_melody_alone():
    exec(*blocks(ROOT / "docs/scores.md", "python"), {})
    hymn, evening, alone = map(rltuner.read, ("hymn.musicxml", "evening.musicxml", "melody-alone.abc"))
    assert (evening.title, evening.tempo_qpm, evening.voices) == ("Evening Hymn", 72, hymn.voices)
    assert (alone.notes, alone.voices) == (hymn.notes, {}) and hymn.voices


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
