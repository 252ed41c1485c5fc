"""Whether the dependencies resolve to wheels on other platforms. It runs nothing there. Needs `pip install uv`.

python benchmarks/platforms.py
"""

import subprocess
import sys
from pathlib import Path

from common import print_table

PLATFORMS = {
    "macOS, Intel": "x86_64-apple-darwin",
    "macOS, Arm": "aarch64-apple-darwin",
    "Windows, x86": "x86_64-pc-windows-msvc",
    "Windows, Arm": "aarch64-pc-windows-msvc",
    "Linux, Arm": "aarch64-manylinux_2_28",
}
PYTHONS = ("3.11", "3.14")


def resolved(platform, python):
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "pyproject.toml", "--only-binary", ":all:"]
    # PyYAML installs from its source without a compiler.
    command += ["--no-binary", "pyyaml", "--python-platform", platform, "--python-version", python]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    if done.returncode:
        return "FAILS: " + " ".join(done.stderr.split())[:160]
    lacking = [name for name in ("tensorflow", "verovio") if f"\n{name}==" not in done.stdout]
    return f"without {' or '.join(lacking)}" if lacking else "whole"


if __name__ == "__main__":
    rows = [[name, *(resolved(platform, python) for python in PYTHONS)] for name, platform in PLATFORMS.items()]
    print_table(["", *(f"Python {python}" for python in PYTHONS)], rows)
    sys.exit(any(cell.startswith("FAILS") for row in rows for cell in row))
