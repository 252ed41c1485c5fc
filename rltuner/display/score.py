"""Tunes as engraved scores, by Verovio.

In a web page, each note's group has `data-at`: the second at which it starts and the one at which it ends, for each
time that it is played. `assets/playback.js` lights the notes by it. `data-line` names the melody or the voice.
"""

import dataclasses
import re
from collections.abc import Iterator
from importlib import resources
from typing import Any
from xml.etree import ElementTree

from rltuner.display.piano_roll import roll_svg
from rltuner.errors import warn
from rltuner.formats.musicxml.measures import note_id
from rltuner.formats.musicxml.writer import musicxml_tree, prepared
from rltuner.music.accompanied import TOP_DOWN
from rltuner.music.score import Score
from rltuner.music.tune import Tune, lead_steps
from rltuner.notation.grid import Grid
from rltuner.notation.performance import Performance
from rltuner.notation.timeline import courses, played
from rltuner.notation.transposing import printed_score

_LAYOUT = {
    "pageWidth": 1900,
    "pageHeight": 60000,
    "pageMarginLeft": 50,
    "pageMarginRight": 30,
    "pageMarginTop": 20,
    "pageMarginBottom": 10,
    "adjustPageHeight": True,
    "breaks": "line",
    "minLastJustification": 0.45,
    "footer": "none",
    "svgViewBox": True,
    "svgFormatRaw": True,
    "svgRemoveXlink": True,
    "xmlIdChecksum": True,  # the same tune gives the same bytes
    "smuflTextFont": "none",
}
_WITH_WORDS = {"pageWidth": 2200, "lyricSize": 4.0, "lyricWordSpace": 1.6}  # smaller notes, as songbooks have
_IN_THE_HEADER = ("title", "work", "composer", "lyricist", "arranger")
_STYLE = re.compile(r"<style.*?</style>", re.DOTALL)
_NEEDLESS = re.compile(r'<desc>[^<]*</desc>|(?:(?<=<g)|(?<=<tspan)) id="\w+"(?= class=)')
# Verovio sets the signs in text in a music font, which only browsers load. Unicode has them too, at the text's size.
_MUSIC_TEXT = re.compile(r'<tspan font-family="Leipzig" font-size="(\d+)px">([^<]*)')
_TEXT_SIZE = 9 / 16
_SIGNS = {0xEA63: "♭♭", 0xEA64: "♭", 0xEA65: "♮", 0xEA66: "♯", 0xEA67: "♯♯", 0xECA5: "♩", 0xECB7: "."}
_SIGNS |= {0xE260: "♭", 0xE261: "♮", 0xE262: "♯", ord(" "): ""}


def score_svg(tune: Tune) -> str:
    """One picture, with the title."""
    pages = list(_rendered(tune, None, header="auto" if tune.title.strip() else "none"))
    return pages[0] if len(pages) == 1 else _stacked(pages)


def engraved_lines(tune: Tune, performance: Performance | None = None) -> list[str]:
    """A picture for each line, so that a printed page can break between them."""
    return list(_rendered(tune, performance, header="none", systemMaxPerPage=1))


def score_lines(tune: Tune, performance: Performance) -> list[str]:
    """The lines for a web page. Put them in class "score"."""
    lines = engraved_lines(tune, performance)
    # A browser styles the whole page afresh for each <style>, so one serves all the lines.
    style = re.sub(r"#\w+ ", ".score ", "".join(_STYLE.findall(lines[0])))
    lines = [_NEEDLESS.sub("", _STYLE.sub("", line)) for line in lines]
    return [lines[0].replace("<defs>", f"{style}<defs>", 1), *lines[1:]]


def _rendered(tune: Tune, performance: Performance | None, **options: Any) -> Iterator[str]:
    try:
        import verovio
    except ImportError:
        warn("scores are drawn as piano rolls, since Verovio is not installed; it has no build for Windows on Arm")
        yield roll_svg(tune)
        return

    verovio.enableLog(verovio.LOG_OFF)
    # Importing sets this for one thread only; on any other the score would come out blank.
    verovio.setDefaultResourcePath(str(resources.files(verovio) / "data"))
    toolkit, score = verovio.toolkit(), prepared(printed_score(tune))
    # A file's own line breaks were made for its own page.
    has_words = any(note.syllables for staff in score.staves for note in staff.notes())
    toolkit.setOptions(
        _LAYOUT | (_WITH_WORDS if has_words else {}) | options | ({"breaks": "auto"} if tune.source else {})
    )
    credits = [credit for credit in score.credits if credit.role in _IN_THE_HEADER]
    shown = dataclasses.replace(score, credits=credits, page_markup=[])
    toolkit.loadData(ElementTree.tostring(musicxml_tree(shown, for_display=True), encoding="unicode"))
    attributes = _attributes(tune, score, performance) if performance else {}

    def timed(group: re.Match[str]) -> str:
        return f"<g {attributes[group[1]]}" if group[1] in attributes else group[0]

    for page in range(1, toolkit.getPageCount() + 1):
        yield _MUSIC_TEXT.sub(_in_unicode, re.sub(r'<g id="(n[\d-]+)"', timed, toolkit.renderToSVG(page)))


def _in_unicode(text: re.Match[str]) -> str:
    return f'<tspan font-size="{round(int(text[1]) * _TEXT_SIZE)}px">{text[2].translate(_SIGNS)}'


def _attributes(tune: Tune, score: Score, performance: Performance) -> dict[str, str]:
    times, lines = dict[str, str](), dict[str, str]()
    first = performance.bars[0].start if tune.source else Grid(tune).first - lead_steps(tune)
    for number, (staff, course) in enumerate(zip(score.staves, courses(score, first))):
        names = {layer: name for name, layer in reversed(staff.lines.items()) if name in TOP_DOWN}
        notes = [
            (start + note.start, (note, (number, index, layer, place)))
            for index, (start, bar) in enumerate(staff.timed_bars())
            for layer, notes in bar.layers.items()
            for place, note in enumerate(notes)
            if note.length
        ]
        for time, (note, where), _ in played(sorted(notes, key=lambda each: each[0]), course.stretches):
            seconds = " ".join(f"{performance.seconds(performance.tick(at)):.3f}" for at in (time, time + note.length))
            for name in (note_id(*where, head) for head in range(len(note.heads))):
                times[name] = f"{times[name]} {seconds}" if name in times else seconds
                lines[name] = names.get(where[2], names.get(None, ""))
    return {name: f'data-at="{at}"' + f' data-line="{lines[name]}"' * bool(lines[name]) for name, at in times.items()}


def _stacked(pages: list[str]) -> str:
    """Verovio's pages have a greatest height, so a very long score comes as several."""
    placed, top = [], 0
    for page in pages:
        width, height = map(int, re.findall(r'viewBox="0 0 (\d+) (\d+)"', page)[0])
        placed.append(page.replace("<svg ", f'<svg y="{top}" width="{width}" height="{height}" ', 1))
        top += height
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {top}">{"".join(placed)}</svg>'
