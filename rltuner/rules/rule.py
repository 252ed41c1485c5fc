"""One rule: a function, its options and its weight. Users' rules are loaded and checked here."""

import hashlib
import inspect
import marshal
import sys
import traceback
import types
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rltuner.errors import InputError, unknown
from rltuner.files import MEGABYTE, decode_text, read_limited
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, Array
from rltuner.music.frame import Frame
from rltuner.rules import musical, paper
from rltuner.rules.batch import Batch
from rltuner.settings.declare import converted

RuleFunction = Callable[..., Any]
BUILT_IN: dict[str, RuleFunction] = {
    function.__name__: function
    for function in (
        *(paper.key, paper.tonic, paper.penalize_repeating, paper.autocorrelation, paper.motif, paper.repeated_motif),
        *(paper.preferred_intervals, paper.leap_up_back, paper.high_low_unique),
        *(paper.key_share, paper.non_repeating, paper.rising_scale),
        *(musical.stepwise, musical.leap_recovery, musical.singable_range, musical.one_climax, musical.stable_beats),
        *(musical.chord_tones, musical.on_the_beat, musical.motif_echo, musical.rhythm_echo, musical.answer),
        *(musical.cadence, musical.keep_moving),
    )
}


@dataclass(frozen=True)
class Rule:
    name: str
    function: RuleFunction
    source: str  # a built-in's name, "file.py:function", or "python:function"
    weight: float = 1.0
    options: dict[str, Any] = field(default_factory=dict)
    sha256: str = ""  # of a user's code

    def measure(self, batch: Batch) -> Array:
        """The bare [batch, steps] values, before the weight."""
        try:
            values = np.asarray(self.function(batch, **self.options))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise InputError(
                f"rule {self.name!r} raised {type(error).__name__}: {' '.join(str(error).split())} "
                f"({Path(place.filename).name}, line {place.lineno}); mend the rule"
            ) from error
        if values.shape != batch.events.shape or values.dtype.kind not in "biuf":
            raise InputError(
                f"rule {self.name!r} returned {values.dtype} of shape {values.shape}; "
                f"return numbers of shape {batch.events.shape}, one for each melody and step"
            )
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            step = np.argwhere(~np.isfinite(values))[0, 1]
            raise InputError(f"rule {self.name!r} returned NaN or infinity at step {step}; return finite numbers")
        return values.astype(np.float64, copy=False)

    def to_json(self) -> dict[str, Any]:
        return {"function": self.source, "weight": self.weight, "options": self.options, "sha256": self.sha256}


def checked_options(name: str, function: RuleFunction, options: dict[str, Any]) -> dict[str, Any]:
    """Options that the function takes, each of its default's type."""
    parameters = list(inspect.signature(function).parameters.values())[1:]
    defaults = {parameter.name: parameter.default for parameter in parameters}
    checked = {}
    for option, value in options.items():
        if option not in defaults and not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
            raise unknown(f"option of rule {name}", option, ["weight", "function", *defaults])
        kind = type(defaults.get(option))
        if kind in (int, float, bool) and not isinstance(value, float):
            value = converted(f"{name}.{option}", value, kind)
        checked[option] = value
    return checked


def from_function(name: str, function: RuleFunction) -> Rule:
    if not callable(function):
        raise InputError(f"rule {name!r} is not a function; pass one that takes a batch")
    if function in BUILT_IN.values():
        return Rule(name, function, function.__name__)
    try:
        code = inspect.getsource(function).encode()
    except (OSError, TypeError):
        compiled = getattr(function, "__code__", None)
        code = marshal.dumps((compiled.co_code, compiled.co_names, compiled.co_consts), 2) if compiled else b""
    return Rule(
        name, function, f"python:{getattr(function, '__name__', name)}", sha256=hashlib.sha256(code).hexdigest()
    )


def from_source(name: str, source: str, folder: Path) -> Rule:
    """A built-in by its name, or `file.py:function` beside the preset that names it. The latter runs the file."""
    file_name, _, function_name = source.rpartition(":")
    if not file_name:
        if source not in BUILT_IN:
            error = unknown("rule", source, BUILT_IN)
            raise InputError(f'{error} (for one of your own, write function = "file.py:name")')
        return Rule(name, BUILT_IN[source], source)
    written = Path(file_name).expanduser()
    path = written if written.exists() and not (folder / written).exists() else folder / written
    code = decode_text(read_limited(path, MEGABYTE))
    digest = hashlib.sha256(code.encode()).hexdigest()
    module = sys.modules[f"rltuner_rule_{digest}"] = types.ModuleType(f"rltuner_rule_{digest}")
    module.__file__ = str(path)
    try:
        exec(compile(code, str(path), "exec"), module.__dict__)
    except Exception as error:
        raise InputError(f"{path} raised {type(error).__name__} when imported: {error}; mend the file") from error
    functions = {key: value for key, value in vars(module).items() if callable(value)}
    if function_name not in functions:
        raise unknown(f"function in {path}", function_name, functions)
    return Rule(name, functions[function_name], f"{path.name}:{function_name}", sha256=digest)


def check(rule: Rule, frame: Frame) -> None:
    """Raise unless the rule gives finite [batch, steps] values that depend on no later step and no other melody."""
    rng = np.random.default_rng(0)
    shape = (24, frame.steps)

    def melodies() -> Array:
        """From leaping at random to walking in a narrow range, and from no holds to nearly all."""
        walks = np.cumsum(rng.integers(-2, 3, shape) * rng.integers(1, 6, (shape[0], 1)), axis=1)
        pitches = (walks + 12) % (EVENT_COUNT - FIRST_PITCH) + FIRST_PITCH
        gaps = np.where(rng.random(shape) < 0.85, HOLD, 1 - HOLD)
        return np.where(rng.random(shape) < rng.random((shape[0], 1)), gaps, pitches)

    events = melodies()
    events[0], events[1] = HOLD, FIRST_PITCH + 12  # silence and one pitch are where rules divide by zero
    values = rule.measure(Batch(events, frame))
    if not np.allclose(rule.measure(Batch(events[2:7], frame)), values[2:7]):
        raise InputError(
            f"rule {rule.name!r} changes with the other melodies in the batch, or from call to call; "
            "score each row alone"
        )
    for cut in sorted({*rng.integers(1, frame.steps + 1, 12).tolist(), 1, max(1, frame.steps - 1)}):
        other = np.concatenate([events[:, :cut], melodies()[:, cut:]], axis=1)
        moved = ~np.isclose(rule.measure(Batch(other, frame)), values)[:, :cut]
        if moved.any():
            raise InputError(
                f"rule {rule.name!r} is not causal: "
                f"its value at step {np.argwhere(moved)[0, 1]} changed with events from "
                f"step {cut} on; pay on the step where the outcome is known"
            )


def check_rule(
    function: RuleFunction, *, key: str = "C major", meter: str = "4/4", bars: int = 8, chords: str | None = None
) -> None:
    """Try a rule of your own on made-up melodies. Raises if its shape, values or causality are wrong."""
    check(from_function(getattr(function, "__name__", "rule"), function), Frame().changed(key, meter, bars, chords))
