"""The plan that a melody is composed to."""

from dataclasses import dataclass, field, replace
from typing import Any

from rltuner.errors import InputError
from rltuner.music.chords import Chord, parse_chords
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.styles import parse_style

MAX_COMPOSED_STEPS = 16_384


@dataclass(frozen=True)
class Frame:
    """Key, metre, length and chords: what models and rules know before the first note."""

    key: Key = field(default_factory=Key)
    meter: Meter = field(default_factory=Meter)
    steps: int = 128
    chords: tuple[Chord, ...] = ()
    voice: str = field(default="", kw_only=True)  # such as "bass", where the line is no melody
    style: str | None = field(default=None, kw_only=True)  # of the pieces, where none is asked for

    @property
    def bars(self) -> int:
        return -(-self.steps // self.meter.bar_steps)

    def changed(
        self,
        key: str | Key | None = None,
        meter: str | Meter | None = None,
        bars: int | None = None,
        chords: Any = None,
    ) -> "Frame":
        """This frame with whatever is given. Another metre keeps the number of bars."""
        new_meter = self.meter if meter is None else Meter.parse(meter)
        new_key = self.key if key is None else Key.parse(key)
        steps = (self.bars if bars is None else bars) * new_meter.bar_steps
        if not 1 <= steps <= MAX_COMPOSED_STEPS:
            most = MAX_COMPOSED_STEPS // new_meter.bar_steps
            raise InputError(f"cannot compose {bars or self.bars} bars of {new_meter}; ask for 1 to {most}")
        if chords is not None:
            return replace(self, key=new_key, meter=new_meter, steps=steps, chords=parse_chords(chords))
        # Chords are written for one key and do not follow it to another.
        return replace(
            self, key=new_key, meter=new_meter, steps=steps, chords=self.chords if new_key == self.key else ()
        )

    def to_json(self) -> dict[str, Any]:
        chords = " ".join(map(str, self.chords))
        stored = {"key": str(self.key), "meter": str(self.meter), "steps": self.steps, "chords": chords}
        return stored | {name: value for name in ("voice", "style") if (value := getattr(self, name))}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Frame":
        chords = parse_chords(stored["chords"]) if stored["chords"] else ()
        voice = str(stored.get("voice", ""))
        style = parse_style(stored["style"]).name if "style" in stored else None
        key, meter = Key.parse(stored["key"]), Meter.parse(stored["meter"])
        return cls(key, meter, int(stored["steps"]), chords, voice=voice, style=style)
