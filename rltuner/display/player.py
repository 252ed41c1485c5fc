"""A piece on a web page: its score, and a player that lights the notes as they sound.

A page holds `player_style()`, `player_script()` and `instruments_html` once, and any number of `piece_html`. The
sound is made in the browser from the notes, since the audio of one tune is larger than its instruments.
"""

import base64
import json
from collections.abc import Iterable
from typing import NamedTuple

from rltuner.display.score import score_lines
from rltuner.display.sound import MAX_SECONDS, Sound, asset, band_script, instrument_files, sound_of
from rltuner.display.web import Html, file_stem, join, tag
from rltuner.music.tune import Tune
from rltuner.notation.phrasing import phrased

_SPEEDS = (50, 65, 80, 90, 100, 110, 125)  # percent


def player_style() -> str:
    return asset("player.css")


def playback_script() -> str:
    return band_script() + asset("playback.js")


def player_script() -> str:
    return playback_script() + asset("player.js")


class Playable(NamedTuple):
    lines: list[str]  # of the score, with each note's times
    sound: Sound | None  # none if it is too long


def playable(tune: Tune) -> Playable:
    performance = phrased(tune)
    sound = sound_of(tune, performance) if performance.duration_seconds <= MAX_SECONDS else None
    return Playable(score_lines(tune, performance), sound)


def instruments_html(pieces: Iterable[Playable]) -> Html:
    files = instrument_files(each.sound for each in pieces if each.sound)
    return join(
        *(
            tag("template", Html(base64.b64encode(each.read_bytes()).decode()), data_instrument=each.name)
            for each in files
        )
    )


def piece_html(piece: Playable, title: str, *downloads: Html) -> Html:
    score = tag("div", *map(Html, piece.lines), class_="score", role="img", aria_label="Score")
    if (sound := piece.sound) is None:
        return tag("div", tag("div", "Too long for a player.", _links(*downloads), class_="controls"), score)
    speeds = [tag("option", f"{each}%", value=str(each / 100), selected=each == 100) for each in _SPEEDS]
    names = [part["name"] for part in sound["parts"]]
    controls = [
        tag("button", "Play", type="button", class_="play"),
        tag("input", type="range", class_="position", max="1", step="0.002", value="0", aria_label="Position"),
        tag("label", "Speed ", tag("select", *speeds, class_="speed")),
        _checkbox("Loop", "loop", sound["loop"]),
        *(_checkbox(name, "part", True) for name in names if len(names) > 1),
        _links(*downloads, tag("a", "WAV", class_="wav", href="#", download=f"{file_stem(title)}.wav")),
    ]
    data = json.dumps(sound, separators=(",", ":"))
    return tag("div", tag("div", *controls, class_="controls"), score, class_="piece", data_sound=data)


def _checkbox(label: str, kind: str, checked: bool) -> Html:
    return tag("label", tag("input", type="checkbox", class_=kind, checked=checked), f" {label}")


def _links(*links: Html) -> Html:
    return tag("span", *links, class_="downloads")
