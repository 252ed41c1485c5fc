"""A piece on a web page: its score, and a player that lights the notes as they sound.

A page holds `player_style()` and `player_script()` once, and any number of `piece_html`. The sound is made in the
browser from the notes, since the audio of one tune is larger than the rest of a page of sixteen.
"""

import json
from importlib import resources
from typing import Any

from rltuner.display.score import score_lines
from rltuner.display.synth import MAX_SECONDS
from rltuner.display.timbres import ECHOES, VIBRATO_HERTZ, VIBRATO_ONSET_SECONDS, loudness, timbre_of
from rltuner.display.web import Html, tag
from rltuner.music.tune import Tune
from rltuner.notation.performance import duration_seconds, perform

_SPEEDS = (50, 65, 80, 90, 100, 110, 125)  # percent


def player_style() -> str:
    return _asset("player.css")


def player_script() -> str:
    """It starts the pieces that are on the page. For one that is added later, call `rltunerPlayer(element)`."""
    return _asset("synth.js") + _asset("player.js")


def _asset(name: str) -> str:
    return (resources.files(__package__) / "assets" / name).read_text(encoding="utf-8")


def sound_of(tune: Tune) -> dict[str, Any]:
    """What `assets/synth.js` plays. A sound is [pitch, start, end, amplitude], with its times in seconds."""
    performance = perform(tune)
    return {
        "seconds": performance.duration_seconds,
        "loop": bool(tune.loop),
        "echoes": ECHOES,
        "vibrato": [VIBRATO_HERTZ, VIBRATO_ONSET_SECONDS],
        "parts": [
            {
                "name": part.name,
                "timbre": timbre_of(part.program)._asdict(),
                "sounds": [[*sound[:3], round(loudness(sound[3]), 4)] for sound in performance.in_seconds(part)],
            }
            for part in performance.parts
        ],
    }


def piece_html(tune: Tune, *downloads: Html, wav_name: str = "melody.wav") -> Html:
    score = tag("div", *map(Html, score_lines(tune)), class_="score", role="img", aria_label="Score")
    if duration_seconds(tune) > MAX_SECONDS:
        return tag("div", tag("div", "Too long for a player.", _links(*downloads), class_="controls"), score)
    sound = sound_of(tune)
    speeds = [tag("option", f"{each}%", value=str(each / 100), selected=each == 100) for each in _SPEEDS]
    names = [part["name"] for part in sound["parts"]]
    controls = [
        tag("audio", controls=True, preload="auto", loop=bool(tune.loop)),
        tag("label", "Speed ", tag("select", *speeds, class_="speed")),
        _checkbox("Loop", "loop", bool(tune.loop)),
        *(_checkbox(name, "part", True) for name in names if len(names) > 1),
        _links(*downloads, tag("a", "WAV", class_="wav", href="#", download=wav_name)),
    ]
    data = json.dumps(sound, separators=(",", ":"))
    return tag("div", tag("div", *controls, class_="controls"), score, class_="piece", data_sound=data)


def _checkbox(label: str, kind: str, checked: bool) -> Html:
    return tag("label", tag("input", type="checkbox", class_=kind, checked=checked), f" {label}")


def _links(*links: Html) -> Html:
    return tag("span", *links, class_="downloads")
