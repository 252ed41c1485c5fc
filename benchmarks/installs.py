"""Installing outside the checkout and running the main job; and whether other platforms have the wheels.

    python benchmarks installs [--oldest PYTHON] [--newest PYTHON]

Each Python gets the wheel, and then the last commit by its git URL. The oldest gets the lowest versions that the
bounds allow. Nothing is run on the other platforms. It needs POSIX.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from support.running import ROOT, print_table

PLATFORMS = {
    "macOS, Intel": "x86_64-apple-darwin",
    "macOS, Arm": "aarch64-apple-darwin",
    "Windows, x86": "x86_64-pc-windows-msvc",
    "Windows, Arm": "aarch64-pc-windows-msvc",
    "Linux, x86": "x86_64-manylinux_2_28",
    "Linux, Arm": "aarch64-manylinux_2_28",
}
PYTHONS = ("3.11", "3.14", "3.15")


def run(*command, cwd=None):
    done = subprocess.run([str(part) for part in command], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed: {done.stderr[-2000:]}")
    return done.stdout


def uv(*arguments):
    return run(sys.executable, "-m", "uv", *arguments)


def use(rltuner, flags):
    with tempfile.TemporaryDirectory() as folder:

        def result(line):
            return json.loads(run(rltuner, *line.split(), "--json", cwd=folder))

        assert result(f"train --dir first {flags}")["step"] >= 12_000
        assert Path(folder, result("restore --dir first")["plot"]).exists()
        (hymn,) = result("compose --style hymn --format mid,html,musicxml,wav")["melodies"]
        (duet,) = result(f"arrange {hymn['file']} --voices bass")["melodies"]
        assert hymn["form"] and duet["harmony"] and duet["voices"]["bass"]
        with subprocess.Popen([rltuner, "studio", "--no-browser"], cwd=folder, stdout=subprocess.PIPE) as studio:
            try:
                direct = urllib.request.build_opener(
                    urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor
                )
                assert b"rltuner" in direct.open(studio.stdout.readline().decode().strip(), timeout=60).read()
            finally:
                studio.terminate()


def resolved(platform, python):
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "pyproject.toml", "--only-binary", ":all:"]
    # These two install from their source without a compiler.
    command += ["--no-binary", "pyyaml", "--no-binary", "gruut-lang-en"]
    command += ["--python-platform", platform, "--python-version", python]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        return "FAILS: " + " ".join(done.stderr.split())[:160]
    lacking = [name for name in ("tensorflow", "verovio") if f"\n{name}==" not in done.stdout]
    return f"without {' or '.join(lacking)}" if lacking else "whole"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--oldest", default=sys.executable)
    parser.add_argument("--newest", default=sys.executable)
    parser.add_argument("--keep", type=Path, help="a folder for the environments, to run the tests in them")
    arguments, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        uv("build", "--wheel", "--out-dir", scratch, ROOT)
        sources = {"wheel": next(Path(scratch).glob("*.whl")), "git URL": f"git+{ROOT.as_uri()}"}
        for python, resolution in zip((arguments.oldest, arguments.newest), ("lowest-direct", "highest")):
            home = (arguments.keep or Path(scratch)) / resolution
            uv("venv", "--clear", "--python", python, home)
            uv("pip", "install", "--python", home, "--resolution", resolution, "-r", ROOT / "pyproject.toml")
            for name, source in sources.items():
                uv("pip", "install", "--python", home, "--reinstall-package", "rltuner", source)
                use(home / "bin" / "rltuner", "" if resolution == "highest" else "--bars 2 --steps 12000")
                rows.append([run(python, "--version").strip(), resolution, name, "works"])
    print_table(["Python", "Versions", "From", "Train, restore, compose, arrange, studio"], rows)
    rows = [[name, *(resolved(platform, python) for python in PYTHONS)] for name, platform in PLATFORMS.items()]
    print_table(["", *(f"Python {python}" for python in PYTHONS)], rows)
    sys.exit(any(cell.startswith("FAILS") for row in rows for cell in row))


if __name__ == "__main__":
    main()
