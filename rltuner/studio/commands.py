"""The command line that does what the studio did."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence


def command_words(command: Sequence[str], options: Mapping[str, object]) -> list[str]:
    """`options` are the API's keywords."""
    words = ["rltuner", *command]
    for name, value in options.items():
        flag = name.replace("_", "-")
        text = f"{value:.15g}" if isinstance(value, float) else str(value)
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            words += [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
    return words


def command_line(words: Sequence[str]) -> str:
    """Quoted for this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
