"""Tunes as an engraved score."""

import re
from importlib import resources

from rltuner.formats.musicxml.writer import musicxml_bytes
from rltuner.music.tune import Tune


def score_svg(tune: Tune) -> str:
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    # Importing sets this for one thread only; on any other the score would come out blank.
    verovio.setDefaultResourcePath(str(resources.files(verovio) / "data"))
    toolkit = verovio.toolkit()
    layout = {"pageWidth": 1900, "pageHeight": 60000, "adjustPageHeight": True, "svgViewBox": True, "breaks": "smart"}
    toolkit.setOptions(
        layout
        | {
            "header": "none",
            "footer": "none",
            "breaksSmartSb": 0,
            "minLastJustification": 0.4,
            "smuflTextFont": "embedded",
        }
    )
    toolkit.loadData(musicxml_bytes(tune, bars_a_line=4).decode())
    # The XML prolog has no place inside a page.
    return re.sub(r"^<\?xml.*?\?>\s*", "", toolkit.renderToSVG(1))
