"""rltuner's messages speak of flags, files and primers. Here they become a musician's words."""

import re

from rltuner.studio.folder import HOME

# What the page calls each field.
LABELS = {
    "accompaniment": "Accompaniment",
    "bars": "Bars",
    "best_of": "Best of",
    "blend": "Blend with",
    "blend_strength": "How much of it",
    "chords": "Chords",
    "concert_pitch": "Concert pitch",
    "count": "Pieces",
    "density": "Notes",
    "end_on_tonic": "End on the key note",
    "form": "Form",
    "grade": "Grade",
    "hymn_meter": "Hymn metre",
    "instrument": "Written for",
    "keep_rhythm": "Keep only the rhythm",
    "key": "Key",
    "lengths": "Note lengths",
    "loop": "Loop",
    "lyrics": "Words",
    "max_leap": "Widest leap",
    "meter": "Metre",
    "mode": "Scale",
    "model": "Taste",
    "part": "Part",
    "pickup": "Upbeat",
    "range": "Range",
    "scale": "Only these notes",
    "seed": "Seed",
    "steps": "Steps",
    "strength": "How much",
    "style": "Style",
    "swing": "Swing",
    "temperature": "Daring",
    "tempo": "Tempo",
    "title": "Title",
    "transpose": "Transpose",
    "tune": "Tune",
    "voices": "Voices",
}
_QUOTED = re.compile(r"""((?<!\w)'[^']*'(?!\w))""")  # what the user typed, which stays as it is
_REWORDINGS = {
    rf"\S*{HOME.name}[/\\]sources\S*?(?=:?(\s|$))": "this piece",
    rf"\S*{HOME.name}[/\\].*?([0-9a-f]{{18}}\.json)": r"the studio's file \1",
    r"(?<!\S)(\./)?checkpoints[/\\]": "",
    r"(move it first with )?arrange --transpose": "transpose it first",
    r"--no-pickup": "--pickup",
    r"\bthe primer\b": "the piece",
    r"\bthe prior\b": "the model",
    r"try another seed( or temperature)?": "try again",
    r" and have no file": "",
    r"give a text file, or words": "type some,",
    r"ask for bass or for walking": "choose one",
    r"\bat temperature\b": "with --temperature at",
    r"the policy as learned": "as usual",
    r"the three octaves that the model has": "the three octaves that can be written",
    r"the melody's first is at step \d+": "if they are wrong, read it another way",
    r", or a MIDI number from 0 to 127| or program \(0-127\)": "",
    r"\b(drop|leave out) (--[a-z-]+)": r"clear \2",
    r"\bleave (--[a-z-]+) out": r"clear \1",
}


def plainly(message: str) -> str:
    """As a sentence."""
    pieces = _QUOTED.split(message)
    text = "".join(piece if index % 2 else _reworded(piece) for index, piece in enumerate(pieces))
    text = re.sub(r"^([a-z_]+)(?= must | holds )", lambda found: LABELS.get(found[1], found[1]), text)
    return text if re.match(r"\S+[.-]\w", text) else text[:1].upper() + text[1:]  # a name stays as it is


def _reworded(text: str) -> str:
    for pattern, words in _REWORDINGS.items():
        text = re.sub(pattern, words, text)

    def label(flag: re.Match[str]) -> str:
        return f"“{LABELS.get(flag[1].replace('-', '_'), flag[1].replace('-', ' '))}”"

    return re.sub(r"(?<!\S)--([a-z]+(?:-[a-z]+)*)", label, text)
