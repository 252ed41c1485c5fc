"""One ABC 2.1 tune as a score: its fields and directives, and which voice each line belongs to.

Parsed here because music21 is slow on tunebooks (see docs/figures.md).
"""

import itertools
import re
from dataclasses import replace
from typing import Any

from rltuner.errors import InputError
from rltuner.formats.abc import fields, music, names
from rltuner.formats.abc.staves import arranged_staves, mark_own_repeats
from rltuner.formats.abc.text import plain_text
from rltuner.formats.abc.voice import Settings, Voice
from rltuner.formats.abc.writing_fields import strumming
from rltuner.formats.remarks import ABC_DIRECTIVE
from rltuner.music.limits import MAX_ABC_TUNE_CHARACTERS, check_staves
from rltuner.music.score import Credit, Mark, Score, Setting, Staff, Time
from rltuner.notation.directions import label_signs, swing_in_words
from rltuner.progress import counted

# A line of music may start with a note or rest and a repeat sign: "A:|".
_FIELD = re.compile(r"\s*+([H-Wh-w+](?=:)|[A-Za-z](?=:(?![|:]))|[XTMLQKV](?=[ \t]+:))[ \t]*:(.*)")
_HEADER_FIELD = re.compile(r"([A-Z]):(.*)")
_RUN_ON = re.compile(r"(?m)(^(?![A-Za-z+]:|%).*\|[\]$]?) +(?=w:|[WX]:(?![|:]))")  # a field, after a lost line break
_BEFORE_COMMENT = re.compile(r"(?:\\.?|[^%\\])*+")
_BLOCK = re.compile(r"\s*%%begin(text|ps|svg|ml)\b")
_BLOCK_END = re.compile(r"%%end(?:text|ps|svg|ml)\b.*")
_STRAIGHT_QUOTES = str.maketrans("“”", '""')
_STRAIGHT_APOSTROPHES = str.maketrans("\u2018\u2019", "''")
_DRUM_CHANNEL = 10
_FIRST_VOICE = "1"
# We write these afresh, from the score.
_OUR_OWN = re.compile(r"abc-(charset|version|creator)|linebreak|endtext|continueall|MIDI (chordname|gchordo(n|ff))")


def parse_abc(tune: str) -> Score:
    if len(tune) > MAX_ABC_TUNE_CHARACTERS:
        raise InputError(
            f"too long, over {MAX_ABC_TUNE_CHARACTERS:,} characters in one ABC tune; split it with X: lines"
        )
    reader = _TuneReader()
    after_gap = has_ended = double_spaced = False
    lines_left, block = 0, ""
    for raw in _RUN_ON.sub(r"\1\n", music.in_english(tune)).split("\n"):
        line = _without_comment(raw)
        if edge := _BLOCK.match(raw):
            block = edge[1]
        elif block:
            text, has_end = _BLOCK_END.subn("", raw)
            reader.add_credit("text", text.strip().removeprefix("%%") if block == "text" else "")
            block = "" if has_end else block
        elif has_ended:
            lines_left += "|" in line and not _FIELD.match(line) and not music.is_prose(line)
        elif raw.lstrip().startswith("%%"):
            reader.read_directive(_without_comment(raw.lstrip()[2:]))
        elif field := _FIELD.fullmatch(line) or (None if reader.in_body else _HEADER_FIELD.fullmatch(line)):
            reader.read_field(field[1], field[2].strip())
        elif not raw.strip():
            after_gap = reader.has_music
            double_spaced |= reader.in_body and not after_gap
        # A blank line ends a tune and prose may follow, but pasted tunes are often double-spaced.
        elif after_gap and music.is_prose(line):
            has_ended = True
        elif reader.has_music and "|" not in line and music.is_prose(line):
            reader.add_credit("text", line)
        elif line.strip() and ("|" in line or double_spaced or not after_gap):
            reader.read_music(line.translate(_STRAIGHT_APOSTROPHES))
    score = reader.finish()
    score.changes += counted(lines_left, "line", "of music after a blank line and prose dropped")
    return score


def _without_comment(line: str) -> str:
    match = _BEFORE_COMMENT.match(line)
    return match[0] if match else line


class _TuneReader:
    def __init__(self) -> None:
        self.has_music = False
        self._score = Score(format="abc")
        self._header = Settings()
        self.in_body = False
        self._declared: dict[str, dict[str, Any]] = {}  # each voice's own settings, from the header
        self._names: dict[str, dict[str, str]] = {}
        self._voices: dict[str, Voice] = {}
        self._merged: set[str] = set()
        self._current: str | None = None  # None until a V: line names one
        self._first_label = self._tempo = self._layout = self._last_field = ""
        self._breaks_at_line_ends = True
        self._shorthands = dict(names.SHORTHANDS)
        self._channel_programs: dict[int, int] = {}
        self._slur_numbers = itertools.count(1)
        self._furthest: Voice | None = None  # whose latest bar line is
        self._system_start: Time = 0  # of the latest %%score

    @property
    def _voice(self) -> Voice:
        identifier = self._current or next(iter(self._declared), _FIRST_VOICE)
        if identifier not in self._voices:
            check_staves(len(self._voices) + 1)
            own = self._declared.get(identifier, {})
            settings = replace(self._header, **own | {"shifts": self._header.shifts | own.get("shifts", {})})
            self._voices[identifier] = Voice(settings, self._slur_numbers)
        return self._voices[identifier]

    @property
    def _is_for_all(self) -> bool:
        """Whether a field still belongs to the header: people also put them just after K:."""
        return not self.in_body or (self._current is None and not self._voices)

    @property
    def _settings(self) -> Settings:
        return self._header if self._is_for_all else self._voice.settings

    def _set(self, **changes: Any) -> None:
        if self._is_for_all:
            self._header = replace(self._header, **changes)
        else:
            self._voice.settings = replace(self._voice.settings, **changes)

    def _set_own(self, shifts: dict[str, int], **changes: Any) -> None:
        """As `_set`, for what in the header belongs to the voice that was last declared."""
        if not self.in_body and self._current:
            own = self._declared[self._current]
            own |= changes | {"shifts": own.get("shifts", {}) | shifts}
        else:
            self._set(shifts=self._settings.shifts | shifts, **changes)

    def add_credit(self, role: str, text: str) -> None:
        if text.strip() or role == "words":
            self._score.credits.append(Credit(role, plain_text(text.strip())))

    def read_field(self, name: str, value: str) -> None:
        if name == "+":
            self._continue_field(value)
            return
        self._last_field = name
        if name == "T" and self.has_music and value:
            self._voice.mark("words", plain_text(value), names.AS_TITLE)
        elif name == "T":
            self.add_credit("subtitle" if self._score.title else "title", value)
        elif name in names.FIELDS:
            self.add_credit(*names.credit_of(name, value))
        elif name == "M":
            self._set(time_signature=fields.time_signature(value))
        elif name == "L":
            self._set(unit=fields.unit_steps(value))
        elif name == "Q" and self._is_for_all:
            self._tempo = _straight(value)
        elif name == "Q":
            for setting in _pace(_straight(value), self._settings.unit):
                self._voice.set(setting)
        elif name == "w" and self.has_music:
            self._voice.verses.read(value)
        elif name == "V" and value:
            self._read_voice(_straight(value))
        elif name == "K":
            self._read_key(value)
        elif name == "P":
            self._read_part(value)
        elif name == "I":
            self.read_directive(value)
        elif name == "U" and (match := re.match(r"(\S)\s*=\s*[!+]?([^!+]{0,40})", value)):
            self._shorthands[match[1]] = "" if match[2] in ("nil", "none") else match[2]

    def _continue_field(self, value: str) -> None:
        if self._last_field == "w" and self.has_music:
            self._voice.verses.read(value, continues=True)
        elif self._last_field in (*names.FIELDS, "T") and self._score.credits and not self.has_music:
            role, text = self._score.credits.pop()
            self._score.credits.append(Credit(role, f"{text} {plain_text(value)}"[:5000]))

    def _read_voice(self, value: str) -> None:
        identifier, *described = value.split(maxsplit=1)
        is_first = self._current is None and not self._declared and not identifier.isdigit()
        if is_first and self._voices:  # the music so far was this voice's
            self._voices = {identifier: self._voices[_FIRST_VOICE]}
        self._current = identifier
        if not self.in_body:
            self._declared.setdefault(identifier, {})
        properties = fields.split_properties("".join(described))[1]
        self._merged |= {identifier} if "merge" in value.split()[1:] else set()
        named = {
            kind: plain_text(properties[kind]).replace("\\n", " ") for kind in ("name", "subname") if kind in properties
        }
        self._names[identifier] = named | self._names.get(identifier, {})
        self._set_own(fields.shifts_of(properties), **_looks(properties))

    def _read_key(self, value: str) -> None:
        key, properties = fields.split_properties(value)
        signature = fields.signature_of(key if value else "none", self._settings.signature)
        self._set(
            signature=signature, shifts=self._settings.shifts | fields.shifts_of(properties), **_looks(properties)
        )
        if not self.in_body:
            meter = self._header.meter
            self._set(unit=self._header.unit or (1 if meter and meter.bar_steps < 12 else 2))
            self.in_body, self._current = True, None

    def _read_part(self, value: str) -> None:
        text = " ".join(plain_text(value).split())
        if not self.in_body:
            self._score.part_order = fields.part_order(value)
            self.add_credit("text", "" if self._score.part_order else value)
        elif not (signs := label_signs(text)).label and text:
            self._voice.mark("words", text, "above", signs)
            self._voice.end_line()
        elif self._is_for_all:
            self._first_label = text
        elif text:
            self._voice.sign(signs._replace(double=True))
            self._voice.mark("label", text, "above")

    def read_directive(self, text: str) -> None:
        words = text[:200].replace("=", " ").split()
        numbers = [int(word) for word in words if re.fullmatch(r"[+-]?\d{1,3}", word)]
        match words:
            case [name, *_] if name == ABC_DIRECTIVE:
                self._score.remarks += text.removeprefix(name).strip()
            case ["propagate-accidentals", "not" | "octave" | "pitch" as reach, *_]:
                self._set(accidentals_reach=reach)
            case ["score" | "staves" as name, *_]:  # new staves in mid-tune: voices that were silent join in here
                self._system_start = self._furthest.barred_steps if self._furthest else 0
                self._layout += f" {text.strip().removeprefix(name)}"
            case ["linebreak", *signs]:
                self._breaks_at_line_ends = "<EOL>" in signs
            case ["text" | "center" as name, *_]:
                self.add_credit("text", text.strip().removeprefix(name))
            case [names.COPYRIGHT, *_]:
                self.add_credit("rights", text.strip().removeprefix(names.COPYRIGHT))
            case ["MIDI", "program", *_] if len(numbers) > 1:
                self._channel_programs.setdefault(numbers[0], numbers[1])
            case ["MIDI", "program", *_] if numbers:
                self._set_own({}, program=numbers[0])
            case ["MIDI", "voice", *_, "instrument", number] if number.isdecimal():
                self._set_own({}, program=int(number) - 1)
            case ["MIDI", "channel", *_] if numbers:
                self._set_own({}, channel=numbers[0])
            case ["MIDI", "transpose", *_] if numbers:
                self._set_own({"midi": numbers[0]})
            case ["MIDI", "rtranspose", *_] if numbers:
                self._set_own({"midi": self._settings.shifts.get("midi", 0) + numbers[0]})
            case ["MIDI", "gchord", _] if " ".join(words) in strumming(self._settings.meter):
                pass  # we write it afresh
            case [name, *_] if name[0].isalpha() and not _OUR_OWN.match(" ".join(words)):
                if self._is_for_all:
                    self._score.abc_directives.append(text.strip())
                else:
                    self._voice.mark("directive", text.strip())

    def read_music(self, line: str) -> None:
        if not self.in_body and not line.lstrip().startswith("["):
            return
        voice: Voice | None = None
        for kind, text in music.tokens(line):
            if kind == "field":
                self.read_field(text[0], text[2:].strip())
                voice = None
            elif self.in_body and (voice or kind != "space"):
                if voice is None:
                    voice = self._voice
                    if self._system_start and self._furthest:
                        voice.rest_through(self._furthest.bars, self._system_start)
                if kind == "shorthand":
                    kind, text = "decoration", f"!{self._shorthands.get(text, '')}!"
                music.read_token(voice, kind, text)
                if kind == "bar" and (not self._furthest or voice.barred_steps > self._furthest.barred_steps):
                    self._furthest = voice
        self._last_field = ""
        if not self._is_for_all:
            voice = self._voice
            voice.end_line()
            if not line.rstrip().endswith("\\"):
                voice.verses.end_line()
                voice.starts_line, voice.is_beamed = voice.starts_line or self._breaks_at_line_ends, False
            self.has_music |= voice.has_music

    def finish(self) -> Score:
        if not self.in_body:
            raise InputError("an ABC tune with no K: line; add one, such as K:G, before its notes")
        score, voices = self._score, {}
        for number, (identifier, voice) in enumerate(self._voices.items(), 1):
            if bars := voice.finish():
                voices[identifier] = self._staff(Staff(bars, place=f"voice {number}"), identifier, voice, number)
        score.staves, score.abc_unit = arranged_staves(voices, self._layout, self._merged), self._header.unit
        if score.staves:
            first = score.staves[0].bars[0]
            first.settings[:0] = [(0, setting) for setting in _pace(self._tempo, self._header.unit)]
            if self._first_label:
                first.signs.append((0, label_signs(self._first_label)))
                first.marks.insert(0, Mark(0, "label", self._first_label, "above"))
        if len(score.staves) > 1 and not self._system_start:
            mark_own_repeats(score.staves)
        left_over = [text for voice in self._voices.values() for text in voice.verses.left_over]
        score.credits += [Credit("words", text) for text in left_over]
        score.changes += counted(len(left_over), "line", "of words too long for the notes; the rest kept as text")
        unread = sum(voice.unread_chords for voice in self._voices.values())
        score.changes += counted(unread, "chord symbol", "that could not be read kept as text")
        return score

    def _staff(self, staff: Staff, identifier: str, voice: Voice, number: int) -> Staff:
        settings, named = voice.opening or voice.settings, self._names.get(identifier, {})
        staff.name, staff.short_name = named.get("name", identifier.strip("0123456789")), named.get("subname", "")
        staff.shows_name = "name" in named
        staff.program = min(max(self._channel_programs.get(settings.channel or number, settings.program or 0), 0), 127)
        staff.is_drums = settings.channel == _DRUM_CHANNEL or bool(settings.clef and settings.clef.sign == "percussion")
        for note in staff.notes() if staff.is_drums else ():
            note.kind = "drum" if note.heads else ""
        return staff


def _straight(field: str) -> str:
    """Word processors curl all the quotes, so curled ones between straight ones are text."""
    return field if '"' in field else field.translate(_STRAIGHT_QUOTES)


def _pace(field: str, unit: Time) -> list[Setting]:
    tempo = fields.tempo_of(field, unit)
    return [each for each in (tempo if tempo.qpm or tempo.words else None, swing_in_words(tempo.words)) if each]


def _looks(properties: dict[str, str]) -> dict[str, Any]:
    looks: dict[str, Any] = {"clef": clef} if (clef := fields.clef_of(properties)) else {}
    return looks | ({"stem": stem * (stem in ("up", "down"))} if (stem := properties.get("stem")) else {})
