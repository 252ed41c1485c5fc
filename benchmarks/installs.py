"""Install as a user would, outside the checkout, and train, compose a style, arrange and open the studio.

    python benchmarks/installs.py OLDEST_PYTHON NEWEST_PYTHON [--keep FOLDER]

Each Python gets the wheel, and then the last commit by its git URL. The oldest gets the lowest versions that the
bounds allow. Needs `pip install uv`, and POSIX.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from common import print_table

ROOT = Path(__file__).resolve().parents[1]


def run(*command, cwd=None):
    done = subprocess.run([str(part) for part in command], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed: {done.stderr[-2000:]}")
    return done.stdout


def uv(*arguments):
    return run(sys.executable, "-m", "uv", *arguments)


def use(rltuner):
    with tempfile.TemporaryDirectory() as folder:

        def result(line):
            return json.loads(run(rltuner, *line.split(), "--json", cwd=folder))

        assert result("train --dir first --bars 2 --steps 12000")["step"] >= 12_000
        assert Path(folder, result("restore --dir first")["plot"]).exists()
        (hymn,) = result("compose --style hymn --format mid,html,musicxml,wav")["melodies"]
        (duet,) = result(f"arrange {hymn['file']} --voices bass")["melodies"]
        assert len(hymn["form"]) == 4 and duet["harmony"] and duet["voices"]["bass"]
        with subprocess.Popen([rltuner, "studio", "--no-browser"], cwd=folder, stdout=subprocess.PIPE) as studio:
            try:
                direct = urllib.request.build_opener(
                    urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor
                )
                assert b"rltuner" in direct.open(studio.stdout.readline().decode().strip(), timeout=60).read()
            finally:
                studio.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs=2)
    parser.add_argument("--keep", type=Path, help="a folder for the environments, to run the tests in them")
    arguments, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        uv("build", "--wheel", "--out-dir", scratch, ROOT)
        sources = {"wheel": next(Path(scratch).glob("*.whl")), "git URL": f"git+{ROOT.as_uri()}"}
        for python, resolution in zip(arguments.pythons, ("lowest-direct", "highest")):
            home = (arguments.keep or Path(scratch)) / resolution
            uv("venv", "--clear", "--python", python, home)
            uv("pip", "install", "--python", home, "--resolution", resolution, "-r", ROOT / "pyproject.toml")
            for name, source in sources.items():
                uv("pip", "install", "--python", home, "--reinstall-package", "rltuner", source)
                use(home / "bin" / "rltuner")
                rows.append([run(python, "--version").strip(), resolution, name, "works"])
    print_table(["Python", "Versions", "From", "Train, restore, compose, arrange, studio"], rows)


if __name__ == "__main__":
    main()
