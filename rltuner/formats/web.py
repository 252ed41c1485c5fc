"""Pieces of HTML. Whatever is not `Html` is text, and is escaped."""

import base64
import html
from collections.abc import Iterable, Sequence

from rltuner.formats.piano_roll import roll_svg
from rltuner.formats.synth import duration_seconds, wav_bytes
from rltuner.music.tune import Tune
from rltuner.progress import printable

_PLAYER_RATE = 16_000  # keeps a notebook small
_LONGEST_PLAYER_SECONDS = 240


class Html(str):
    """Markup that is safe as it is."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return str(self)


def join(*children: object) -> Html:
    return Html("".join(child if isinstance(child, Html) else html.escape(printable(child)) for child in children))


def tag(name: str, /, *children: object, **attributes: str) -> Html:
    written = "".join(f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items())
    return Html(f"<{name}{written}>" + ("" if name == "img" else f"{join(*children)}</{name}>"))


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def image(media_type: str, data: bytes, description: str) -> Html:
    return tag("img", src=data_url(media_type, data), alt=description, style="width:100%;max-width:900px;background:#fff")


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Html:
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    whole = tag("table", tag("thead", tag("tr", *(tag("th", cell) for cell in header))), tag("tbody", *body))
    return tag("div", whole, style="overflow-x:auto")


def player(tune: Tune) -> Html:
    if duration_seconds(tune) > _LONGEST_PLAYER_SECONDS:
        return tag("p", "Too long for a player here; save it as WAV.")
    source = data_url("audio/wav", wav_bytes(tune, _PLAYER_RATE))
    return tag("audio", controls="", preload="none", src=source, style="display:block;max-width:100%")


def caption(tune: Tune) -> str:
    described = f"{tune.key}, {tune.meter}, {tune.tempo_qpm:g} qpm, {len(tune.notes)} notes"
    return f"{tune.title}: {described}" if tune.title else described


def melody_html(tune: Tune) -> Html:
    return tag("div", tag("div", caption(tune)), Html(roll_svg(tune)), player(tune), style="margin-bottom:1em")
