"""Building XML."""

from xml.etree.ElementTree import Element, SubElement


def add(parent: Element, tag: str, content: object = None, **attributes: str) -> Element:
    """Underscores in attributes' names stand for hyphens, and an empty attribute is left out."""
    child = SubElement(parent, tag, {name.replace("_", "-"): text for name, text in attributes.items() if text})
    child.text = None if content is None else str(content)
    return child


def add_all(parent: Element, **children: object) -> None:
    for tag, content in children.items():
        add(parent, tag.replace("_", "-"), content)
