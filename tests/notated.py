"""ABC and MusicXML that tests write for themselves."""

from rltuner.reading.extraction import to_tune
from rltuner.reading.reader import pieces

LETTERS = {60: "C", 62: "D", 64: "E", 65: "F", 67: "G", 69: "A", 71: "B"}
TWO_FOUR = "<time><beats>2</beats><beat-type>4</beat-type></time>"


def tune_in(text, part=None, number=1):
    return to_tune(pieces(text if isinstance(text, bytes) else text.encode(), "tune")[number - 1](), part)


def abc(body, header="", key="C"):
    """In 2/4, with a quarter for the unit."""
    return f"X:1\nM:2/4\nL:1/4\n{header}K:{key}\n{body}\n"


def pitches(tune):
    return [note.pitch for note in tune.notes]


def letters(tune):
    return "".join(LETTERS[pitch] for pitch in pitches(tune))


def note(name, quarters=2, extra="", attributes=""):
    """`name` is a letter, with an octave if not the fourth, or "z" for a rest."""
    sound = f"<pitch><step>{name[0]}</step><octave>{name[1:] or 4}</octave></pitch>" if name != "z" else "<rest/>"
    return f"<note {attributes}>{sound}<duration>{quarters}</duration>{extra}</note>"


def backup(quarters=2):
    return f"<backup><duration>{quarters}</duration></backup>"


def barline(content, location="right"):
    return f'<barline location="{location}">{content}</barline>'


def direction(content="", sound=""):
    return f"<direction><direction-type>{content}</direction-type>{sound and f'<sound {sound}/>'}</direction>"


def musicxml(*parts, attributes=TWO_FOUR, divisions=1):
    """Each part is a list of its measures' contents."""
    head = f"<attributes><divisions>{divisions}</divisions>{attributes}</attributes>"
    listed = "".join(f'<score-part id="P{number}"/>' for number in range(len(parts)))
    bodies = (
        "".join(f"<measure>{head * (index == 0)}{measure}</measure>" for index, measure in enumerate(measures))
        for measures in parts
    )
    body = "".join(f'<part id="P{number}">{measures}</part>' for number, measures in enumerate(bodies))
    return f'<?xml version="1.0"?><score-partwise><part-list>{listed}</part-list>{body}</score-partwise>'
