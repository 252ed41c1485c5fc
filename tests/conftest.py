import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("RLTUNER_DATA", Path(__file__).resolve().parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "magenta").is_dir():
        pytest.skip(f"needs the reference data in {SHARED} (or set RLTUNER_DATA)")
    return SHARED


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Every test starts in an empty folder, with a cache of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RLTUNER_CACHE", str(tmp_path.with_name(tmp_path.name + "-cache")))
