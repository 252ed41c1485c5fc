"""The short melodies that a listener rates and compares."""

import itertools

from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.meter import Meter
from rltuner.music.styles import DANCES, SONGS, STYLES, Style, parse_style
from rltuner.studio.asking import Json, about

REQUEST_FIELDS = ("style", "key", "mode", "meter", "bars")
MOST_BARS = 32
_USUAL_BARS = 4  # a rating is quick, and says more, where the melody is short
_LEAST_SECONDS = 6  # but a quick dance needs twice the bars to say anything


def allowed(request: Json) -> Json:
    """A taste's file may have been edited."""
    return {name: request[name] for name in REQUEST_FIELDS if name in request}


def phrase_orders(request: Json) -> list[Json]:
    """One finished phrase in each style that the request allows. Songs and dances take turns."""
    if "style" in request:
        with about("style"):
            styles = [parse_style(request["style"])]
    else:
        with about("meter"):
            meter = Meter.parse(request["meter"]) if "meter" in request else None
        fitting = [style for style in STYLES.values() if meter in (None, style.meter)]
        families = ([style for style in fitting if style.family == family] for family in (SONGS, DANCES))
        styles = [style for pair in itertools.zip_longest(*families) for style in pair if style]
    usual = [_phrase_in(style) for style in styles] or [{"bars": _USUAL_BARS}]
    return [each | {"end_on_tonic": True} | allowed(request) for each in usual]


def _phrase_in(style: Style) -> Json:
    seconds = _USUAL_BARS * style.meter.bar_steps / STEPS_PER_QUARTER * 60 / style.tempo_qpm
    return {"style": style.name, "form": "A", "bars": _USUAL_BARS * (2 if seconds < _LEAST_SECONDS else 1)}
