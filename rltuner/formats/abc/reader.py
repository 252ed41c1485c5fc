"""ABC 2.1: tunebooks, voices, tuplets, broken rhythm, ties, repeats and endings.

Parsed here because music21 is slow on tunebooks (see docs/figures.md).
"""

import re
from dataclasses import dataclass, field

from rltuner.errors import InputError
from rltuner.formats.arrangement import MAX_ABC_TUNE_CHARACTERS, Arrangement, Part
from rltuner.formats.bars import Bar, Written, play, timeline
from rltuner.music.key import LETTER_PITCHES, MODES, Key, signature_alters
from rltuner.music.meter import Meter

_FIELD = re.compile(r"\s*([A-Za-z+]):(?![|:])(.*)")
_LENGTH = r"\d{0,4}/{0,6}\d{0,4}"
_NOTE = re.compile(rf"(\^\^|__|[_^=]|)([A-Ga-g])([,']*)({_LENGTH})(-?)")
_PASSES = r"\d(?:[,-]\d)*"
_TOKEN = re.compile(
    rf"""
    (?P<skip>"[^"]*"|![^!|\s]*!|\+[^+|\s]*\+)
    |\[(?P<field>[A-Za-z]:[^\][]*)\]
    |(?P<grace>\{{[^{{}}]*\}})
    |(?P<bar>(?:\[\||\||:+\||::)[|:\]]*)(?P<bar_ending>{_PASSES})?
    |\[(?P<ending>{_PASSES})
    |\((?P<tuplet>[2-9](?::\d?){{0,2}})
    |\[(?P<chord>[^\][|]*)\](?P<chord_length>{_LENGTH})
    |(?P<note>{_NOTE.pattern})
    |[zx](?P<rest>{_LENGTH})
    |[ZX](?P<bars_rest>\d{{0,4}})
    |(?P<broken><{{1,3}}|>{{1,3}})
    |(?P<tie>-)
    |(?P<overlay>&)
    """,
    re.VERBOSE,
)
_ALTERS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
_TUPLET_TIME = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}


def is_abc(text: str) -> bool:
    return re.search(r"(?m)^[ \t]*K[ \t]*:", text) is not None


def split_tunes(text: str) -> list[str]:
    """Each tune of a tunebook, with the book's own metre and unit in front of it."""
    head, *tunes = re.split(r"(?m)^[ \t]*(?=X[ \t]*:)", text)
    if is_abc(head):  # a tune typed without its X: line
        return [head, *tunes]
    defaults = "".join(re.findall(r"(?m)^[ML]:.*\n", head)[-2:])
    return [defaults + tune for tune in tunes]


@dataclass
class _Voice:
    part: Part
    meter: Meter | None
    unit: float
    signature: dict[str, int]
    transpose: int = 0
    bars: list[Bar] = field(default_factory=lambda: [Bar()])
    time: float = 0.0
    accidentals: dict[str, int] = field(default_factory=dict)
    tied: dict[tuple[str, int], int] = field(default_factory=dict)
    last: list[tuple[str, int]] = field(default_factory=list)  # letters and octaves of the latest note or chord
    last_start: float = 0.0
    next_factor: float = 1.0
    tuplet: tuple[float, int] = (1.0, 0)

    def add(self, written: list[tuple[str, ...]], length: float) -> None:
        """A note, a chord, or with no notes a rest."""
        factor, left = self.tuplet
        length *= self.unit * self.next_factor * (factor if left else 1)
        self.tuplet, self.next_factor = (factor, max(0, left - 1)), 1.0
        tied, self.tied, self.last = self.tied, {}, []
        for accidental, letter, marks, _, tie in written:
            name, octave = letter.upper(), 5 + letter.islower() + marks.count("'") - marks.count(",")
            if accidental:
                self.accidentals[name] = _ALTERS[accidental]  # for the rest of the bar, in every octave
            pitch = (
                12 * octave + LETTER_PITCHES[name] + self.accidentals.get(name, self.signature[name]) + self.transpose
            )
            if not accidental:
                pitch = tied.get((name, octave), pitch)  # a tie carries its accidental over the bar line
            self.bars[-1].notes.append(Written(self.time, self.time + length, pitch, bool(tie)))
            self.last.append((name, octave))
            if tie:
                self.tied[name, octave] = pitch
        self.last_start, self.time = self.time, self.time + length

    def tie_last(self) -> None:
        notes = self.bars[-1].notes
        for index, name in enumerate(self.last, len(notes) - len(self.last)):
            notes[index] = notes[index]._replace(tied_on=True)
            self.tied[name] = notes[index].pitch

    def break_rhythm(self, sign: str) -> None:
        short = 0.5 ** len(sign)
        factor, self.next_factor = (2 - short, short) if sign[0] == ">" else (short, 2 - short)
        self.time = self.last_start + (self.time - self.last_start) * factor
        notes = self.bars[-1].notes
        for index in range(len(notes) - len(self.last), len(notes)):
            notes[index] = notes[index]._replace(end=self.time)

    def bar_line(self, sign: str) -> None:
        bar = self.bars[-1]
        bar.length, bar.meter = max(bar.length, self.time), self.meter
        if bar.length:
            self.bars.append(Bar(endings=bar.endings))
        self.time, self.last_start, self.accidentals, self.last = 0.0, 0.0, {}, []
        if sign.startswith(":") and len(self.bars) > 1:
            self.bars[-2].passes = 2
        if sign.endswith(":"):
            self.bars[-1].opens_repeat = True
        if sign != "|":
            self.bars[-1].endings = frozenset()

    def start_ending(self, passes: str) -> None:
        if self.time:
            self.bar_line("|")
        spans = [span.split("-") for span in passes.split(",")]
        self.bars[-1].endings = frozenset(lap for span in spans for lap in range(int(span[0]), int(span[-1]) + 1))


class _TuneReader:
    def __init__(self) -> None:
        self.arrangement = Arrangement()
        self.defaults = _Voice(Part(""), None, 0.0, signature_alters(0))
        self.voices: dict[str, _Voice] = {}
        self.voice_fields: dict[str, str] = {}
        self.current = ""
        self.in_body = False

    @property
    def voice(self) -> _Voice:
        if not self.in_body:
            return self.defaults
        if self.current not in self.voices:
            described, start = self.voice_fields.get(self.current, ""), self.defaults
            name = re.search(r'(?:name|nm)="?([^"]*)', described)
            part = Part(name[1] if name else self.current.strip("0123456789"), place=f"voice {len(self.voices) + 1}")
            transpose = start.transpose + _transposition(described)
            self.voices[self.current] = _Voice(part, start.meter, start.unit, start.signature, transpose)
        return self.voices[self.current]

    def read_field(self, name: str, value: str) -> None:
        if name == "T" and not self.arrangement.title:
            self.arrangement.title = value
        elif name == "M":
            self.voice.meter = _meter(value)
        elif name == "L":
            self.voice.unit = 16 * _fraction(value, "L")
        elif name == "Q" and self.arrangement.tempo_qpm is None:
            if match := re.search(r"(\d{1,3}/\d{1,3})\s*=\s*(\d{1,4})", value):
                self.arrangement.tempo_qpm = 4 * _fraction(match[1], "Q") * int(match[2])
        elif name == "w":
            self.voice.part.sung = 1.0
        elif name == "V" and value:
            identifier, _, described = value.partition(" ")
            self.voice_fields.setdefault(identifier, described)
            self.current = identifier if self.in_body or not self.current else self.current
        elif name == "K":
            self._read_key(value)

    def _read_key(self, value: str) -> None:
        match = re.match(r"([A-Ga-g][#b♯♭]?)\s*([A-Za-z]*)(?![A-Za-z]*=)", value)
        if match and not re.match("bass|alto|clef", value):
            mode = match[2].lower()[:3]
            known = mode in ("m", "ion", "aeo", *(name[:3] for name in MODES))
            key = Key.parse(f"{match[1]} {mode if known else ''}")
            self.voice.signature = signature_alters(0 if "exp" in value.lower() else key.fifths)
            # "K:G" is also written for E minor or A dorian, so a bare letter is believed only if the notes agree.
            if self.arrangement.signature is None and not _transposition(value) % 12:
                self.arrangement.signature = key.fifths
                self.arrangement.key = key if known else None
                self.arrangement.likely_mode = "major"
        elif value[:2] in ("HP", "Hp"):
            self.voice.signature = signature_alters(2)
        extra = re.findall(r"(?<![A-Za-z]{4})(\^\^|__|[_^=])([A-Ga-g])(?![a-z])", value)
        self.voice.signature = self.voice.signature | {letter.upper(): _ALTERS[sign] for sign, letter in extra}
        self.voice.transpose = _transposition(value) or self.voice.transpose
        if not self.in_body:
            meter = self.defaults.meter
            self.defaults.unit = self.defaults.unit or (1.0 if meter and meter.bar_steps < 12 else 2.0)
            self.in_body = True

    def read_music(self, line: str) -> None:
        for token in _TOKEN.finditer(line):
            if token["field"]:
                self.read_field(token["field"][0], token["field"][2:].strip())
            elif not token["skip"]:
                _read_token(self.voice, token)


def _read_token(voice: _Voice, token: re.Match[str]) -> None:
    if written := _NOTE.findall(token["note"] or token["chord"] or ""):
        voice.add(written, _length(written[0][3]) * _length(token["chord_length"] or ""))
    elif token["rest"] is not None:
        voice.add([], _length(token["rest"]))
    elif token["bars_rest"] is not None:
        voice.time += int(token["bars_rest"] or 1) * (voice.meter or Meter()).bar_steps
    elif token["bar"]:
        voice.bar_line(token["bar"])
    elif token["grace"]:
        voice.part.grace_notes += len(_NOTE.findall(token["grace"]))
    elif token["tuplet"]:
        count, time, notes = [*(int(number or 0) for number in token["tuplet"].split(":")), 0, 0][:3]
        compound = voice.meter is not None and voice.meter.numerator in (6, 9, 12)
        voice.tuplet = ((time or _TUPLET_TIME.get(count, 3 if compound else 2)) / count, notes or count)
    elif token["broken"]:
        voice.break_rhythm(token["broken"])
    elif token["tie"]:
        voice.tie_last()
    elif token["overlay"]:
        voice.bars[-1].length, voice.time = max(voice.bars[-1].length, voice.time), 0.0
    if passes := token["ending"] or token["bar_ending"]:
        voice.start_ending(passes)


def parse_abc(tune: str) -> Arrangement:
    if len(tune) > MAX_ABC_TUNE_CHARACTERS:
        raise InputError(
            f"too long, over {MAX_ABC_TUNE_CHARACTERS:,} characters in one ABC tune; split it with X: lines"
        )
    reader = _TuneReader()
    tune = re.sub(r"(?s)%%begintext.*?(%%endtext|\Z)", "", tune).translate(str.maketrans("“”\u2018\u2019", "\"\"''"))
    after_gap = False
    for raw in tune.split("\n"):
        line = re.split(r"(?<!\\)%", raw)[0]
        header = _FIELD.fullmatch(re.sub(r"^(\s*[XTMLQKV])[ \t]+:", r"\1:", line))
        if header:
            reader.read_field(header[1], header[2].strip())
        elif not raw.strip():
            after_gap = bool(reader.voices)
        # A blank line ends a tune and prose may follow, but pasted tunes are often double-spaced.
        elif reader.in_body and ("|" in line or not after_gap):
            reader.read_music(line)
    if not reader.in_body:
        raise InputError("an ABC tune with no K: line; add one, such as K:G, before its notes")
    arrangement = reader.arrangement
    for voice in reader.voices.values():
        voice.bar_line("|")
        voice.bars.pop()
    for voice in reader.voices.values():
        # Voices keep their own bars; the first with any gives the piece its metres.
        placed = timeline(Arrangement() if arrangement.length_steps else arrangement, voice.bars)
        voice.part.notes = play(voice.bars, placed)
        arrangement.parts.append(voice.part)
    return arrangement


def _length(text: str) -> float:
    above, slash, below = text.partition("/")
    halvings = len(slash) + below.count("/")
    divisor = int(below.strip("/")) if below.strip("/") else 2**halvings
    return int(above or 1) / max(divisor, 1)


def _fraction(text: str, name: str) -> float:
    match = re.match(r"(\d{1,3})(?:\s*/\s*(\d{1,3}))?", text)
    if not match or not int(match[1]) or not int(match[2] or 1):
        raise InputError(f"the ABC field {name}:{text[:20]} is not a note length; write one such as 1/8")
    return int(match[1]) / int(match[2] or 1)


def _meter(text: str) -> Meter | None:
    if text[:1] in ("C", "c"):
        return Meter(2, 2) if "|" in text else Meter()
    match = re.match(r"\(?(\d{1,3}(?:\+\d{1,3})*)\)?\s*/\s*(\d{1,3})", text)
    return Meter.fitting(sum(map(int, match[1].split("+"))), int(match[2])) if match else None


def _transposition(text: str) -> int:
    """Semitones between written and sounding pitch."""
    amounts = {name: int(amount) for name, amount in re.findall(r"(octave|transpose)=([+-]?\d{1,2})", text)}
    clef = re.search(r"(?:treble|bass|alto|tenor)([+-])8", text)
    return 12 * (amounts.get("octave", 0) + (int(clef[1] + "1") if clef else 0)) + amounts.get("transpose", 0)
