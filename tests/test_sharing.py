"""What a user may hand on names none of their folders, and what we hand on has its credits."""

import shutil
import tomllib
from pathlib import Path

import pytest
from helpers import QUICK, QUICK_FLAGS, walking_tunes, write, write_tunes

import rltuner
from rltuner.api.model import rnn_of

pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")
ROOT = Path(__file__).resolve().parents[1]
NAME = "private-name"


@pytest.fixture
def home(prior):
    (home := Path(NAME).resolve()).mkdir()
    shutil.copy(prior, home / "prior.safetensors")
    write(home / "rules.toml", 'extends = "musical"\n')
    write_tunes(home / "tunes", walking_tunes(6))
    return home


def naming(*places):
    files = [file for place in map(Path, places) for file in (place, *place.rglob("*")) if file.is_file()]
    assert len(files) >= len(places)
    return [str(file) for file in files if NAME.encode() in file.read_bytes()]


def test_a_run_its_pages_and_its_music(command, home):
    paths = ["--prior", home / "prior.safetensors", "--preset", home / "rules.toml", "--more-like", home / "tunes"]
    for steps in (256, 512):  # the same paths resume it
        command("train", "--dir", home / "run", "--resume", "--steps", steps, *paths, *QUICK_FLAGS)
    command("train", "--dir", "second", "--from", home / "run", "--steps", 256, *QUICK_FLAGS)
    command("evaluate", "--dir", home / "run", "--count", 8, "--html", "report.html")
    command("score", home / "tunes" / "0.mid", "--preset", home / "rules.toml", "--html", "score.html")
    command("arrange", home / "tunes" / "0.mid", "--format", "html,abc,musicxml,mid")
    command("compose", "--dir", home / "run", "--primer", home / "tunes" / "0.mid", "--vary", 0.3, "--format", "html")
    assert naming(home / "run", "second", "report.html", "score.html", "midi_out") == []
    assert "prior.safetensors" in (home / "run" / "run.json").read_text()


def test_a_pretrained_model(command, home):
    command("pretrain", home / "tunes", "--from", home / "prior.safetensors", "--epochs", 1, "--out", "own.safetensors")
    assert naming("own.safetensors") == []


def test_a_sweeps_reports_and_models(home):
    shutil.copy(home / "prior.safetensors", home / "other.safetensors")
    priors = [str(home / f"{name}.safetensors") for name in ("prior", "other")]
    study = {"count": 8, "settings": QUICK | {"steps": 256}, "grid": {"prior": priors}}
    rltuner.sweep(study, "sweep", workers=1, progress=False)
    assert naming(*(file for kind in ("html", "csv", "safetensors") for file in Path("sweep").rglob(f"*.{kind}"))) == []


def test_an_older_model_loses_its_paths_when_it_is_saved_again(run):
    model = rltuner.load(run)
    rnn_of(model).provenance.tuning.settings["like"] = rf"C:\Users\{NAME}\tunes"
    model.save("again.safetensors")
    assert naming("again.safetensors") == [] and b"tunes" in Path("again.safetensors").read_bytes()


def test_the_package_carries_the_credits_that_the_datas_licences_ask_for():
    assert "NOTICE" in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["license-files"]
    notice = (ROOT / "NOTICE").read_text(encoding="utf-8")
    assert all(name in notice for name in ("The Fryderyk Chopin Institute", "Mutopia", "OpenPsalm", "PDMX"))
