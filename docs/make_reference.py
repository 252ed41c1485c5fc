"""Write docs/reference.md, docs/commands.md and rltuner/settings/options.py from the source. A test holds them current.

python docs/make_reference.py
"""

import argparse
import inspect
import re
import textwrap
import types
from pathlib import Path

import rltuner
from rltuner import gym
from rltuner.cli import COMMANDS
from rltuner.settings.arranging import ArrangingRequest
from rltuner.settings.composing import EvaluationRequest, Request
from rltuner.settings.declare import settings_of
from rltuner.settings.documenting import OPTIONS_HEADING
from rltuner.settings.pretraining import PretrainSettings
from rltuner.tuning.choices import known_settings

MADE = "Made from the source by `python docs/make_reference.py`."
# Users get these from functions and never build them.
MADE_FOR_YOU = "Algorithm Batch Comparison Episodes Evaluation History Minibatch Model Pretrained Scored Sweep Update"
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


def signature(function):
    """Without annotations, which name private types."""
    own = function.__init__ if inspect.isclass(function) else function
    if hasattr(own, "__signature__"):  # its options are those of a command
        function = types.FunctionType(own.__code__, {}, argdefs=own.__defaults__, closure=own.__closure__)
        function.__kwdefaults__ = own.__kwdefaults__
    parameters = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in parameters if not each.name.startswith(("self", "_"))]
    return str(inspect.Signature(plain)).replace("<factory>", "…")


def summary(thing):
    own = (thing.__doc__ or "").partition(OPTIONS_HEADING)[0]
    return "" if re.match(r"\w+\(.*\)$", own) else " ".join(inspect.cleandoc(own).split())


def members(public):
    own = [base for base in public.__mro__ if base.__module__.startswith("rltuner")]
    fields = [name for base in reversed(own) for name in inspect.get_annotations(base) if not name.startswith("_")]
    if fields:
        yield f"Fields: {', '.join(f'`{name}`' for name in dict.fromkeys(fields))}.\n"
    for name in dict.fromkeys(name for base in own for name in vars(base) if not name.startswith("_")):
        if name not in fields:
            member = getattr(public, name)
            is_method = inspect.isfunction(member) or inspect.ismethod(member)
            yield f"- `{name}{signature(member) if is_method else ''}`: {summary(member)}".removesuffix(": ")


def reference():
    named = {name: getattr(rltuner, name) for name in sorted(rltuner.__all__, key=str.lower)}
    lines = ["# The Python reference", "", f"All are in `rltuner`. {MADE}", ""]
    for name, public in (named | {f"gym.{name}": getattr(gym, name) for name in gym.__all__}).items():
        is_called = name not in MADE_FOR_YOU.split() and not name.startswith(("RLTunerError", "RLTunerWarning"))
        lines += [f"## {name}", "", *([f"`{name}{signature(public)}`", ""] if is_called else []), summary(public), ""]
        lines += [*members(public), ""] if inspect.isclass(public) else []
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).rstrip() + "\n"


def commands():
    lines = [
        "# The commands",
        "",
        "Each also takes `--json`, which prints one JSON object and nothing else, and `--help`.",
    ]
    lines += [f"Bad input exits with status 2. {MADE}", ""]
    for name, module in COMMANDS.items():
        module.declare(parser := argparse.ArgumentParser(add_help=False))
        about, _, examples = module.__doc__.partition("\n\n")
        lines += [f"## rltuner {name}", "", about, "", "```text", textwrap.dedent(examples).strip(), "```", ""]
        groups = [group for group in parser._action_groups if group._group_actions]  # noqa: SLF001
        for group in groups:
            title = group.title.capitalize() if group.title.startswith("options of") else "Argument"
            lines += [f"| {title} | Meaning |", "|---|---|"]
            for action in group._group_actions:  # noqa: SLF001
                typed = " ".join([*action.option_strings[:1], *([action.metavar] if action.metavar else [])])
                cells = (text.replace("|", r"\|") for text in (f"`{typed}`", (action.help or "").replace("%%", "%")))
                lines.append(f"| {' | '.join(cells)} |")
            lines.append("")
    return "\n".join(lines)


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


PAGES = {"reference.md": reference, "commands.md": commands, "../rltuner/settings/options.py": options}

if __name__ == "__main__":
    for page, make in PAGES.items():
        (Path(__file__).parent / page).write_text(make(), encoding="utf-8")
