"""The command line that does what the studio did."""

from collections.abc import Mapping, Sequence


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
