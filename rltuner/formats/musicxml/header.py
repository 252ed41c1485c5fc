"""What stands before the music in MusicXML: titles, credits and the list of parts. Read and written."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rltuner.formats.musicxml import names
from rltuner.formats.musicxml.tree import add, add_all
from rltuner.formats.remarks import MUSICXML_FIELD
from rltuner.music.limits import check_staves
from rltuner.music.score import NOT_PEOPLE, Credit, Score
from rltuner.progress import one_line

_PATHS = {
    "work number": "work/work-number",
    "work": "work/work-title",
    "movement number": "movement-number",
    "title": "movement-title",
    "rights": "identification/rights",
    "transcriber": "identification/encoding/encoder",
    "source": "identification/source",
}
# A page for text that MusicXML can only place by its coordinates: A4, in tenths of a staff space.
_PAGE_WIDTH, _PAGE_HEIGHT, _MARGIN = 1200, 1697, 85
_PLACES = {"title": (0.5, 0), "work": (0.5, -45), "subtitle": (0.5, 60), "composer": (1, 110), "lyricist": (0, 110)}


class Listed(NamedTuple):
    """A part as the score's list describes it."""

    name: str = ""
    short_name: str = ""
    shows_name: bool = True
    program: int = 0
    is_drums: bool = False
    group: int = 0


def listed_parts(part_list: Element, drum_sounds: dict[str, int]) -> dict[str, Listed]:
    """By their ids. Adds the sound of each unpitched instrument to `drum_sounds`."""
    listed, open_groups = {}, dict[str, int]()
    for count, part in enumerate(part_list, 1):
        if part.tag == "part-group" and part.get("type") == "stop":
            open_groups.pop(part.get("number", "1"), None)
        elif part.tag == "part-group" and part.findtext("group-symbol") not in (None, "none"):
            open_groups[part.get("number", "1")] = count
        elif part.tag == "score-part":
            name, short = ((part.findtext(tag) or "").strip() for tag in ("part-name", "part-abbreviation"))
            shows_name = part.find("part-name[@print-object='no']") is None
            program = min(127, max(0, int(part.findtext(".//midi-program") or 1) - 1))
            is_drums, group = part.findtext(".//midi-channel") == "10", min(open_groups.values(), default=0)
            listed[part.get("id", "")] = Listed(name, short, shows_name, program, is_drums, group)
            check_staves(len(listed))
            for instrument in part.findall("midi-instrument[midi-unpitched]"):
                drum_sounds[instrument.get("id", "")] = (
                    max(1, min(int(instrument.findtext("midi-unpitched") or 1), 128)) - 1
                )
    return listed


def read_header(elements: Iterable[Element], score: Score) -> None:
    root = Element("header")
    root.extend(elements)
    found = [Credit(role, each.text or "") for role, path in _PATHS.items() for each in root.findall(path)]
    found += [
        Credit(each.get("type") or "composer", each.text or "") for each in root.findall("identification/creator")
    ]
    for field in root.findall("identification/miscellaneous/miscellaneous-field"):
        name, text = field.get("name", ""), field.text or ""
        if name == MUSICXML_FIELD:
            score.remarks = text
        elif name == names.ORDER_FIELD:
            score.part_order = re.sub("[^A-Z]", "", text)[:5000]
        elif name.startswith(names.CREDIT_FIELD):
            found += [Credit(name.removeprefix(names.CREDIT_FIELD), line) for line in text.split("\n")]
    credits = [Credit(role, text.strip()) for role, text in found if text.strip() or role == "words"]
    score.credits = [*credits, *_only_on_the_page(root, credits)]
    if credits_placed := [each for each in root.findall("credit") if each.find("credit-words") is not None]:
        page = Element("defaults")
        page.extend(root.findall("defaults/scaling")[:1] + root.findall("defaults/page-layout")[:1])
        for credit in credits_placed:
            credit[:] = [child for child in credit if child.tag in ("credit-type", "credit-words")]
        score.page_markup = [names.markup_of(each, is_on_the_page=True) for each in (page, *credits_placed)]


def _only_on_the_page(root: Element, known: Sequence[Credit]) -> Iterator[Credit]:
    """Programs do not print a work's number unless it is on the page, and some store a subtitle there."""
    said = {_plain(credit.text) for credit in known if not credit.role.endswith("number")}
    roles = {credit.role for credit in known}
    for credit in root.findall("credit"):
        text = "".join(words.text or "" for words in credit.findall("credit-words")).strip()
        role = (credit.findtext("credit-type") or "").strip()
        if role == "page number" or all(_plain(line) in said for line in text.split("\n")) or _plain(text) in said:
            continue
        is_title = not roles & {"title", "work"} and role in ("", "title")
        role = "title" if is_title else "subtitle" if role == "title" else role or "text"
        said, roles = said | {_plain(text)}, roles | {role}
        yield Credit(role, text)


def _plain(text: str) -> str:
    return " ".join(text.split())


def add_header(root: Element, score: Score, remarks: str) -> None:
    texts: dict[str, list[str]] = {}
    for role, text in score.credits:
        texts.setdefault(role, []).append(_lines(text) if score.format == "musicxml" else one_line(text))
    first = {
        role: texts[role].pop(0)
        for role in ("work number", "work", "movement number", "title", "source")
        if role in texts
    }
    if (
        "title" in first
        and not first.keys() & {"work", "work number", "movement number"}
        and score.format != "musicxml"
    ):
        first["work"] = first.pop("title")
    if work := {
        tag: first[role] for role, tag in (("work number", "work_number"), ("work", "work_title")) if role in first
    }:
        add_all(add(root, "work"), **work)
    for role in ("movement number", "title"):
        if role in first:
            add(root, _PATHS[role], first[role])
    identification = add(root, "identification")
    for role in [role for role in texts if role not in (*_PATHS, *NOT_PEOPLE)]:
        for text in texts.pop(role):
            add(identification, "creator", text, type=one_line(role))
    for text in texts.pop("rights", []):
        add(identification, "rights", text)
    encoding = add(identification, "encoding")
    for text in texts.pop("transcriber", []):
        add(encoding, "encoder", text)
    add(encoding, "software", "rltuner")
    add(encoding, "supports", element="print", attribute="new-system", type="yes", value="yes")
    if "source" in first:
        add(identification, "source", first["source"])
    fields = {names.CREDIT_FIELD + one_line(role): "\n".join(lines) for role, lines in texts.items() if lines}
    if fields := {
        name: text
        for name, text in (fields | {names.ORDER_FIELD: score.part_order, MUSICXML_FIELD: remarks}).items()
        if text
    }:
        others = add(identification, "miscellaneous")
        for name, text in fields.items():
            add(others, "miscellaneous-field", text, name=name)
    if score.page_markup:
        root.extend(map(ElementTree.fromstring, score.page_markup))
    elif any(credit.role in ("subtitle", "words", "text") for credit in score.credits):
        _place_on_the_page(root, score)


def _lines(text: str) -> str:
    return "\n".join(map(one_line, text.split("\n")))


def _place_on_the_page(root: Element, score: Score) -> None:
    """Once any text is placed, programs print only what is."""
    defaults = add(root, "defaults")
    add_all(add(defaults, "scaling"), millimeters=7, tenths=40)
    add_all(add(defaults, "page-layout"), page_height=_PAGE_HEIGHT, page_width=_PAGE_WIDTH)
    for role in (*_PLACES, "words", "text", "rights"):
        if text := "\n".join(_lines(credit.text) for credit in score.credits if credit.role == role):
            across, down = _PLACES.get(role, (0.5 if role == "rights" else 0, 0))
            x, y = _MARGIN + across * (_PAGE_WIDTH - 2 * _MARGIN), _PAGE_HEIGHT - _MARGIN - down
            credit = add(root, "credit", page="1")
            add(credit, "credit-type", role)
            add(
                credit,
                "credit-words",
                text,
                default_x=f"{x:g}",
                default_y=str(y if role in _PLACES else _MARGIN + 40 * (role != "rights")),
                justify={0: "left", 0.5: "center", 1: "right"}[across],
                valign="top" if role in _PLACES else "bottom",
                font_size="22" if role == "title" else "11",
            )
