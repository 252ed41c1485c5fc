"""Write docs/reference.md and rltuner/settings/options.py from the source. A test holds them current.

python docs/make_reference.py
"""

import inspect
import re
import textwrap
from pathlib import Path

import rltuner
from rltuner import gym
from rltuner.cli import COMMANDS, module_of
from rltuner.settings.arranging import ArrangingRequest
from rltuner.settings.composing import EvaluationRequest, Request
from rltuner.settings.declare import settings_of
from rltuner.settings.pretraining import PretrainSettings
from rltuner.tuning.choices import known_settings

OPENING = """# Reference

`rltuner COMMAND --help` lists the flags, with their defaults and some examples. Each command also takes `--json`,
which prints one JSON object and nothing else. Bad input exits with status 2.

In Python, `help()` and your editor describe each name below, with every option. Options are the flags' names with
underscores, and `--from` is `start_from`. This page is made by `python docs/make_reference.py`.
"""
# In Python these also take lists, paths or objects.
TAKE_OBJECTS = ("prior", "start_from", "preset", "algorithm", "like", "more_like", "less_like", "pairs")
TAKE_OBJECTS += (
    "key",
    "meter",
    "scale",
    "chords",
    "lengths",
    "voices",
    "instrument",
    "transpose",
    "grade",
    "style",
    "part",
    "keep_bars",
    "keep_notes",
)


def first_sentence(thing):
    return re.split(r"(?<=\.)\s", " ".join(thing.__doc__.split()))[0]


def members(public):
    own = [base for base in getattr(public, "__mro__", ()) if base.__module__.startswith("rltuner")]
    names = [name for base in reversed(own) for name in (*inspect.get_annotations(base), *vars(base))]
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names) if not name.startswith("_"))


def reference():
    named = {name: getattr(rltuner, name) for name in sorted(rltuner.__all__, key=str.lower)}
    named |= {f"gym.{name}": getattr(gym, name) for name in gym.__all__}
    lines = [OPENING, "| Command | What it does |", "|---|---|"]
    lines += [f"| `{name}` | {first_sentence(module_of(name))} |" for name in COMMANDS]
    lines += ["", "| `rltuner.` | What it is | Members |", "|---|---|---|"]
    lines += [f"| `{name}` | {first_sentence(each)} | {members(each)} |" for name, each in named.items()]
    return "\n".join(lines) + "\n"


def options():
    declared = {"Compose": Request, "Evaluate": EvaluationRequest, "Arrange": ArrangingRequest}
    classes = {f"{name}Options(TypedDict": settings_of(each) for name, each in declared.items()}
    classes |= {"PretrainOptions(TypedDict": settings_of(PretrainSettings), "TrainOptions(TypedDict": known_settings()}
    about = "The public functions' options, for editors. Made by `python docs/make_reference.py`."
    lines = [f'"""{about}"""', "", "from typing import Any, TypedDict"]

    def declare(heading, settings):
        lines.extend(["", "", f"class {heading}, total=False):"])
        for option, each in settings.items():
            lines.append(f"    {option}: {'Any' if option in TAKE_OBJECTS else f'{each.kind.__name__} | None'}")
            lines.append(textwrap.fill(f'"""{each.help}."""', 120, initial_indent="    ", subsequent_indent="    "))

    for heading, settings in classes.items():
        if count := settings.pop("count", None):  # a tuner's methods take it first
            declare(heading.replace("(", "BesideCount("), settings)
            declare(heading.replace("TypedDict", heading.replace("(TypedDict", "BesideCount")), {"count": count})
        else:
            declare(heading, settings)
    return "\n".join(lines) + "\n"


PAGES = {"reference.md": reference, "../rltuner/settings/options.py": options}

if __name__ == "__main__":
    for page, make in PAGES.items():
        (Path(__file__).parent / page).write_text(make(), encoding="utf-8")
