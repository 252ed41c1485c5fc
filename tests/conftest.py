import gc
import json
import os
import shutil
from pathlib import Path

import pytest
from helpers import QUICK, tiny_model
from hypothesis import HealthCheck, settings
from lxml import etree
from studio_helpers import Api
from threadpoolctl import threadpool_limits

import rltuner
from rltuner.backend.quiet import put_off_keras
from rltuner.cli import main
from rltuner.tuning import planning
from rltuner.tuning.layers import layered

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# As the command line does. TensorFlow's objects make each garbage collection slow.
put_off_keras()
gc.set_threshold(100_000)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # for new processes, since the tests already use every core
threadpool_limits(1, "blas")

SHARED = Path(os.environ.get("RLTUNER_DATA", Path(__file__).resolve().parents[2] / "shared"))


def pytest_collection_modifyitems(items):
    """The longest files first, so that no worker is left alone with one at the end."""
    longest = ("teaching", "learning", "docs", "guides", "studio_browser", "killed_runs", "sweeps", "stored_runs")
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in longest)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "magenta").is_dir():
        pytest.skip(f"needs the reference data in {SHARED} (or set RLTUNER_DATA)")
    return SHARED


@pytest.fixture(scope="session")
def assert_valid(shared):
    """Checks the bytes of a MusicXML file against the standard's schema."""
    schema = etree.XMLSchema(etree.parse(shared / "musicxml" / "musicxml.xsd"))
    return lambda data: schema.assertValid(etree.fromstring(data))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Every test starts in an empty folder, with a cache of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RLTUNER_CACHE", str(tmp_path.with_name(tmp_path.name + "-cache")))


@pytest.fixture
def few_samples(monkeypatch):
    """For code that is run as the docs have it: evaluations and surveys of fewer pieces."""
    monkeypatch.setattr(planning, "_SURVEYED_STEPS", 8000)
    monkeypatch.setattr(planning, "layered", lambda *layers: {"eval_melodies": 26} | layered(*layers))


@pytest.fixture(scope="session")
def prior(tmp_path_factory):
    path = tmp_path_factory.mktemp("prior") / "tiny.safetensors"
    tiny_model().save(path)
    return path


@pytest.fixture
def train(prior):
    def train(directory="run", steps=1024, resume=False, callbacks=(), **settings):
        defaults = QUICK if "start_from" in settings else QUICK | {"prior": prior}
        tuner = rltuner.RLTuner(directory, **defaults | settings)
        tuner.train(steps, resume=resume, callbacks=callbacks, progress=False)
        return tuner

    return train


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory, prior):
    directory = tmp_path_factory.mktemp("trained") / "run"
    rltuner.RLTuner(directory, prior=prior, **QUICK).train(1024, progress=False)
    return directory


@pytest.fixture
def run(trained_once):
    """A finished run of 1,024 steps in ./run, with checkpoints at 512, 768 and 1,024."""
    return Path(shutil.copytree(trained_once, "run"))


class Command:
    """The command line, in this process."""

    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, *arguments, status=0):
        found = main([str(argument) for argument in arguments])
        self.out, self.err = self.capsys.readouterr()
        assert found == status, self.err
        return self.out

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def refuses(self, *arguments):
        """The one line of a refusal."""
        assert self(*arguments, status=2) == ""
        assert [line.startswith("error: ") for line in self.err.splitlines()].count(True) == 1
        return self.err.splitlines()[-1]


@pytest.fixture
def command(capsys):
    return Command(capsys)


@pytest.fixture
def api():
    return Api()
