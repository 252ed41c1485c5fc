"""Commands that a user may paste into a shell."""

import os
import re
import shlex
import subprocess

_SPECIAL_TO_CMD = re.compile(r"[|&<>^(),;]")


def quoted(*words: object, is_windows: bool = os.name == "nt") -> str:
    """For this system's shell, which on Windows is Command Prompt."""
    if not is_windows:
        return shlex.join(map(str, words))
    spaced = (subprocess.list2cmdline([str(word)]) for word in words)
    return " ".join(f'"{word}"' if word[0] != '"' and _SPECIAL_TO_CMD.search(word) else word for word in spaced)
