"""MusicXML's names for what a score holds, for reading and for writing."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

# By ABC's name: the group of notations, and the element in it.
DECORATIONS = {
    "staccato": ("articulations", "staccato"),
    "accent": ("articulations", "accent"),
    "marcato": ("articulations", "strong-accent"),
    "tenuto": ("articulations", "tenuto"),
    "wedge": ("articulations", "staccatissimo"),
    "breath": ("articulations", "breath-mark"),
    "slide": ("articulations", "scoop"),
    "trill": ("ornaments", "trill-mark"),
    "turn": ("ornaments", "turn"),
    "invertedturn": ("ornaments", "inverted-turn"),
    "lowermordent": ("ornaments", "mordent"),
    "uppermordent": ("ornaments", "inverted-mordent"),
    "upbow": ("technical", "up-bow"),
    "downbow": ("technical", "down-bow"),
    "open": ("technical", "open-string"),
    "plus": ("technical", "stopped"),
    "snap": ("technical", "snap-pizzicato"),
    "thumb": ("technical", "thumb-position"),
}
FINGERS = ("0", "1", "2", "3", "4", "5")
TREMOLOS = ("/", "//", "///")
ON_THEIR_OWN = ("fermata", "invertedfermata", "arpeggio")
DYNAMICS = {
    *("p" * count for count in range(1, 7)),
    *("f" * count for count in range(1, 7)),
    *("mp", "mf", "sf", "sfp", "sfpp", "fp", "rf", "rfz", "sfz", "sffz", "fz", "n", "pf", "sfzp"),
}
BAR_STYLES = {
    *("dotted", "dashed", "heavy", "light-light", "light-heavy", "heavy-light", "heavy-heavy", "tick", "short", "none")
}
HEAD_SHAPES = {
    *("slash", "triangle", "diamond", "square", "cross", "x", "circle-x", "inverted triangle", "arrow down"),
    *("arrow up", "circled", "slashed", "back slashed", "cluster", "circle dot", "left triangle", "rectangle", "none"),
    *("do", "re", "mi", "fa", "fa up", "so", "la", "ti"),
}
CLEF_SIGNS = ("G", "F", "C", "percussion", "TAB", "none")
CREDIT_FIELD = "rltuner:"  # before the role of a credit that MusicXML has no element for
ORDER_FIELD = "rltuner:order of parts"
STATED_KEY = "stated-key"  # a key's id starts so where we wrote its mode, which is then no default
# Other attributes are passed over: programs invent some, and where a sign lies changes once staves are added.
_KEPT = {"type", "number", "size", "line", "line-type", "line-end", "sign", "placement", "abbreviated", "long"}
_KEPT |= {"use-stems", "use-dots", "slashes", "parentheses", "location", "text"}
_ON_THE_PAGE = {"page", "type", "default-x", "default-y", "justify", "halign", "valign"}
_ON_THE_PAGE |= {"font-family", "font-size", "font-style", "font-weight"}


def markup_of(element: Element, is_on_the_page: bool = False) -> str:
    """An element that a score holds without knowing what it means."""
    for each in element.iter():
        each.tail, each.text = None, None if len(each) else each.text
        each.attrib = {name: text for name, text in each.items() if name in (_ON_THE_PAGE if is_on_the_page else _KEPT)}
    return ElementTree.tostring(element, encoding="unicode")


def markup_name(markup: str) -> str:
    """In words, such as "octave shift"."""
    element = ElementTree.fromstring(markup)
    is_group = element.tag in ("articulations", "ornaments", "technical", "measure-style") and len(element)
    return (element[0] if is_group else element).tag.replace("-", " ")
