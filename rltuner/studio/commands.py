"""The command line that does what the studio did."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence

_SPECIAL_TO_CMD = re.compile(r"[|&<>^(),;]")


def command_words(command: Sequence[str], options: Mapping[str, object]) -> list[str]:
    """`options` are the API's keywords. A list gives its flag once for each item."""
    words = ["rltuner", *command]
    for name, given in options.items():
        flag = name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            text = f"{value:.15g}" if isinstance(value, float) else str(value)
            if isinstance(value, bool):
                words.append(f"--{flag}" if value else f"--no-{flag}")
            else:
                words += [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
    return words


def command_line(words: Sequence[str], is_windows: bool = os.name == "nt") -> str:
    """Quoted for this system's shell."""
    if not is_windows:
        return shlex.join(words)
    quoted = (subprocess.list2cmdline([word]) for word in words)
    return " ".join(f'"{word}"' if word[0] != '"' and _SPECIAL_TO_CMD.search(word) else word for word in quoted)
