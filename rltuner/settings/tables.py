"""Reading a TOML or YAML file that somebody typed."""

import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from rltuner.errors import InputError
from rltuner.files import MEGABYTE, PathLike, as_path, base_name, decode_text, read_limited

# Converts a table of settings, given the folder of the file that it is from. Only tuning knows every algorithm's.
CheckSettings = Callable[[Mapping[str, Any], Path], dict[str, Any]]

PATH_SETTINGS = ("prior", "start_from", "preset", "like", "more_like", "less_like", "pairs")
TABLE_SUFFIXES = (".toml", ".yaml", ".yml")
_MOST_VALUES = 100_000
_MOST_KEY_PARTS = 50  # tomllib's time and memory grow with their square
_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_MOST_KEY_PARTS}}}""")
_STRAIGHT_QUOTES = str.maketrans("“”„\u2018\u2019", '"""\'\'')


def read_table(path: PathLike) -> dict[str, Any]:
    file = as_path(path)
    text = decode_text(read_limited(file, MEGABYTE)).replace("\xa0", " ")
    text = re.sub(r"(?m)^```\w*[ \t]*$", "", text)  # the fence, where it was copied from a page
    if not text.strip():
        raise InputError(f"{file} is empty; write names and values in it, or leave it out")
    # Notepad likes to add ".txt".
    suffixes = [suffix.lower() for suffix in file.suffixes if suffix.lower() in TABLE_SUFFIXES]
    if not suffixes:
        raise InputError(f"{file} is neither TOML nor YAML by its name; end the name in .toml or .yaml")
    # Word processors curl the quotes around a value.
    text = re.sub(
        r"(?<![\w\"'])[“„\u2018][^\n\"“„\u2018]*?[”“\u2019](?!\w)",
        lambda match: match[0].translate(_STRAIGHT_QUOTES),
        text,
    )
    if suffixes[-1] == ".toml" and _DEEP_KEY.search(text):
        raise InputError(f"{file} has a name with over {_MOST_KEY_PARTS} dotted parts; no setting has more than three")
    try:
        table = tomllib.loads(text) if suffixes[-1] == ".toml" else _parse_yaml(text)
    except (ValueError, RecursionError) as error:
        hint = (
            "put text in quotes, and a path with backslashes in single quotes"
            if suffixes[-1] == ".toml"
            else "mend that line, and indent with spaces"
        )
        raise InputError(f"{file} cannot be read: {' '.join(str(error).split())}; {hint}") from None
    if not isinstance(table, dict):
        raise InputError(f"{file} must hold names and values, one to a line, such as steps: 200000")
    return table


def _parse_yaml(text: str) -> Any:
    """Scalars stay text until their declared type is known: YAML's own guesses turn 1e-3 to text and `off` to False."""
    import yaml

    budget = iter(range(_MOST_VALUES))  # aliases can multiply a small file

    def build(node: Any) -> Any:
        if next(budget, None) is None:
            raise ValueError(f"it holds over {_MOST_VALUES:,} values")
        if isinstance(node, yaml.ScalarNode):
            return None if node.style is None and node.value in ("", "~", "null", "Null", "NULL") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [build(item) for item in node.value]
        table: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if (name := str(build(key))) in table:
                raise ValueError(f"{name} is set twice (at line {key.start_mark.line + 1})")
            built = build(value)
            if name == "<<" and isinstance(built, dict):
                merged |= built
            else:
                table[name] = built
        return merged | table

    try:
        root = yaml.compose(text.expandtabs(4), yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"{getattr(error, 'problem', error)} (at line {mark.line + 1 if mark else 1})") from None
    return {} if root is None else build(root) or {}


def read_settings(path: PathLike, check: CheckSettings) -> dict[str, Any]:
    """A file of settings, bare or under [settings]. Files that it names are looked for beside it first."""
    table = read_table(path)
    if isinstance(table.get("settings"), dict):
        table = table.pop("settings") | table
    try:
        values = check(table, as_path(path).parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return beside(as_path(path).parent, values)


def preset_name(name: str) -> str:
    """A file's base name, or a shipped preset's whole name, which may have a slash."""
    return base_name(name) if "." in name else name


def shareable(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with base names for their paths."""
    paths = {name: settings[name] for name in PATH_SETTINGS if isinstance(settings.get(name), str)}
    return {**settings, **{name: (preset_name if name == "preset" else base_name)(paths[name]) for name in paths}}


def beside(folder: Path, values: dict[str, Any]) -> dict[str, Any]:
    named = {name: folder / as_path(values[name]) for name in PATH_SETTINGS if values.get(name)}
    return values | {name: str(path) for name, path in named.items() if path.exists() and folder != Path()}
