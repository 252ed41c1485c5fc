"""Pieces of HTML. Whatever is not `Html` is text, and is escaped."""

import base64
import hashlib
import re
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from rltuner.display.audio import wav_bytes
from rltuner.display.piano_roll import roll_svg
from rltuner.music.tune import Tune
from rltuner.notation.performance import duration_seconds
from rltuner.progress import printable

_PLAYER_RATE = 16_000  # keeps a notebook small
_LONGEST_PLAYER_SECONDS = 240
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 1100px; margin: auto; padding: 0 14px 3em; }
h1, h2, h3, p { overflow-wrap: anywhere; }
h2 { margin-top: 2em; border-bottom: 1px solid #ccd; }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: 3px 14px 3px 0; border-bottom: 1px solid #e6e8ee; }
td + td { white-space: nowrap; }
summary { cursor: pointer; margin: 1em 0; }
.warning { background: #fff4dc; border-left: 4px solid #e09f1f; padding: 8px 12px; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 420px), 1fr));
        gap: 1.5em; margin-bottom: 1.5em; }
"""
# Nothing outside the page may load, and no script may run but the page's own, which decodes samples in WebAssembly.
_POLICY = "default-src 'none'; img-src data:; media-src data:; font-src data:; style-src 'unsafe-inline'"


class Html(Markup):
    """Markup that is safe as it is, and that Jupyter displays."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return str(self)


def join(*children: object) -> Html:
    import htpy

    return Html(htpy.fragment[_nodes(children)])


def tag(name: str, /, *children: object, **attributes: str | bool) -> Html:
    """An element of htpy's, as text."""
    import htpy

    element = getattr(htpy, name)(**attributes)
    return Html(element[_nodes(children)] if children else element)


def _nodes(children: Iterable[object]) -> list[str]:
    return [child if isinstance(child, Markup) else printable(child) for child in children]


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def file_stem(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower()))[:60] or "melody"


def image(media_type: str, data: bytes, description: str) -> Html:
    return tag(
        "img", src=data_url(media_type, data), alt=description, style="width:100%;max-width:900px;background:#fff"
    )


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Html:
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    whole = tag("table", tag("thead", tag("tr", *(tag("th", cell) for cell in header))), tag("tbody", *body))
    return tag("div", whole, style="overflow-x:auto")


def player(tune: Tune) -> Html:
    if duration_seconds(tune) > _LONGEST_PLAYER_SECONDS:
        return tag("p", "Too long for a player here; save it as WAV.")
    source = data_url("audio/wav", wav_bytes(tune, _PLAYER_RATE))
    return tag("audio", controls="", preload="metadata", src=source, style="display:block;max-width:100%")


def caption(tune: Tune) -> str:
    described = f"{tune.key}, {tune.meter}, {tune.tempo_qpm:g} qpm, {len(tune.notes)} notes"
    return f"{tune.title}: {described}" if tune.title else described


def melody_html(tune: Tune) -> Html:
    return tag("div", tag("div", caption(tune)), Html(roll_svg(tune)), player(tune), style="margin-bottom:1em")


def page(title: str, *body: object, style: str = "", script: str = "") -> bytes:
    """`style` and `script` are our own, never a user's."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"{_POLICY}; script-src 'sha256-{digest}' 'wasm-unsafe-eval'" if script else _POLICY
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, '
        f'initial-scale=1"><meta http-equiv="Content-Security-Policy" content="{policy}">'
    )
    whole = tag(
        "html",
        tag("head", Html(head), tag("title", title), tag("style", Html(_STYLE + style))),
        tag("body", tag("h1", title), *body, tag("script", Html(script)) if script else ""),
        lang="en",
    )
    return f"<!doctype html>\n{whole}".encode(errors="replace")
