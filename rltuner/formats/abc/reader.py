"""One ABC 2.1 tune: its fields and directives, and which voice each line belongs to.

Parsed here because music21 is slow on tunebooks (see docs/figures.md).
"""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from rltuner.errors import InputError
from rltuner.formats.abc import fields, music
from rltuner.formats.abc.text import plain_text
from rltuner.formats.abc.voice import Settings, Voice
from rltuner.formats.arrangement import MAX_ABC_TUNE_CHARACTERS, Arrangement, Part, check_staves
from rltuner.formats.bars import Signs
from rltuner.formats.directions import label_signs, says_swing
from rltuner.formats.layout import timed_signs
from rltuner.formats.remarks import ABC_DIRECTIVE
from rltuner.formats.staff import SLACK, Staff, counted, sounding_fifths
from rltuner.formats.timeline import perform
from rltuner.music.key import Key
from rltuner.music.meter import Meter

# A line of music may start with a note or rest and a repeat sign: "A:|".
_FIELD = re.compile(r"\s*+([H-Wh-w+](?=:)|[A-Za-z](?=:(?![|:]))|[XTMLQKV](?=[ \t]+:))[ \t]*:(.*)")
_BEFORE_COMMENT = re.compile(r"(?:\\.?|[^%\\])*+")
_TEXT_BLOCK = re.compile(r"(?s)%%begin(text|ps|svg|ml)\b.*?(%%end\1|\Z)")
_STRAIGHT_QUOTES = str.maketrans("“”", '""')
_STRAIGHT_APOSTROPHES = str.maketrans("\u2018\u2019", "''")
_DRUM_CHANNEL = 10
_FIRST_VOICE = "1"


def parse_abc(tune: str) -> Arrangement:
    if len(tune) > MAX_ABC_TUNE_CHARACTERS:
        raise InputError(
            f"too long, over {MAX_ABC_TUNE_CHARACTERS:,} characters in one ABC tune; split it with X: lines"
        )
    reader = _TuneReader()
    after_gap = has_ended = double_spaced = False
    lines_left = 0
    for raw in _TEXT_BLOCK.sub("%", tune).split("\n"):
        line = _without_comment(raw)
        if has_ended:
            lines_left += "|" in line and not _FIELD.match(line) and not music.is_prose(line)
        elif raw.lstrip().startswith("%%"):
            reader.read_directive(_without_comment(raw.lstrip()[2:]))
        elif field := _FIELD.fullmatch(line):
            reader.read_field(field[1], field[2].strip())
        elif not raw.strip():
            after_gap = reader.has_music
            double_spaced |= reader.in_body and not after_gap
        # A blank line ends a tune and prose may follow, but pasted tunes are often double-spaced.
        elif after_gap and music.is_prose(line):
            has_ended = True
        elif "|" in line or double_spaced or not after_gap:
            reader.read_music(line.translate(_STRAIGHT_APOSTROPHES))
    arrangement = reader.finish()
    arrangement.changes += counted(lines_left, "line", "of music after a blank line and prose dropped")
    return arrangement


def _without_comment(line: str) -> str:
    match = _BEFORE_COMMENT.match(line)
    return match[0] if match else line


class _TuneReader:
    def __init__(self) -> None:
        self.has_music = False
        self._arrangement = Arrangement()
        self._header = Settings()
        self.in_body = False
        self._declared: dict[str, dict[str, Any]] = {}  # each voice's own settings, from the header
        self._names: dict[str, str] = {}
        self._voices: dict[str, Voice] = {}
        self._current: str | None = None  # None until a V: line names one
        self._part_order = self._first_label = self._tempo = ""
        self._shorthands = dict(music.SHORTHANDS)
        self._channel_programs: dict[int, int] = {}
        self._furthest = self._system_start = 0.0  # in steps: any voice's latest bar line; the latest %%score

    @property
    def _voice(self) -> Voice:
        identifier = self._current or next(iter(self._declared), _FIRST_VOICE)
        if identifier not in self._voices:
            check_staves(len(self._voices) + 1)
            own = self._declared.get(identifier, {})
            settings = replace(self._header, **own | {"shifts": self._header.shifts | own.get("shifts", {})})
            self._voices[identifier] = Voice(Part(""), settings)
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

    def read_field(self, name: str, value: str) -> None:
        if name == "T" and not self._arrangement.title:
            self._arrangement.title = plain_text(value)
        elif name == "M":
            self._set(meter=fields.meter_of(value))
        elif name == "L":
            self._set(unit=fields.unit_steps(value))
        elif name == "Q" and self._arrangement.tempo_qpm is None:
            self._tempo = value.translate(_STRAIGHT_QUOTES)
            self._arrangement.tempo_qpm = fields.tempo_of(self._tempo, self._settings.unit or 1.0)
            self._arrangement.swing |= says_swing(value)
        elif name == "w" and self.has_music:
            self._voice.part.sung = 1.0
        elif name == "V" and value:
            self._read_voice(value.translate(_STRAIGHT_QUOTES))
        elif name == "K":
            self._read_key(value)
        elif name == "P":
            self._read_part(value)
        elif name == "I":
            self.read_directive(value)
        elif name == "U" and (match := re.match(r"(\S)\s*=\s*[!+]?([^!+]{0,40})", value)):
            self._shorthands[match[1]] = match[2]

    def _read_voice(self, value: str) -> None:
        identifier, *described = value.split(maxsplit=1)
        is_first = self._current is None and not self._declared and not identifier.isdigit()
        if is_first and self._voices:  # the music so far was this voice's
            self._voices = {identifier: self._voices[_FIRST_VOICE]}
        self._current = identifier
        if not self.in_body:
            self._declared.setdefault(identifier, {})
        properties = fields.split_properties("".join(described))[1]
        if "name" in properties:
            self._names.setdefault(identifier, plain_text(properties["name"]).replace("\\n", " "))
        self._set_own(fields.shifts_of(properties), **_drum_clef(properties))

    def _read_key(self, value: str) -> None:
        key, properties = fields.split_properties(value)
        signature = fields.signature_of(key if value else "none", self._settings.signature)
        self._set(
            signature=signature, shifts=self._settings.shifts | fields.shifts_of(properties), **_drum_clef(properties)
        )
        if not self.in_body:
            meter = self._header.meter
            self._set(unit=self._header.unit or (1.0 if meter and meter.bar_steps < 12 else 2.0))
            self.in_body, self._current = True, None

    def _read_part(self, value: str) -> None:
        if not self.in_body:
            self._part_order = fields.part_order(value)
        elif not (signs := label_signs(plain_text(value))).label:
            self._voice.direction(signs)
            self._voice.end_line()
        elif self._is_for_all:
            self._first_label = signs.label
        else:
            self._voice.sign(signs._replace(double=True))

    def read_directive(self, text: str) -> None:
        words = text[:200].replace("=", " ").split()
        numbers = [int(word) for word in words if re.fullmatch(r"[+-]?\d{1,3}", word)]
        match words:
            case [name, *_] if name == ABC_DIRECTIVE:
                self._arrangement.remarks += text.removeprefix(name).strip()
            case ["propagate-accidentals", "not" | "octave" | "pitch" as reach, *_]:
                self._set(accidentals_reach=reach)
            case ["score" | "staves", *_]:  # new staves in mid-tune: voices that were silent join in here
                self._system_start = self._furthest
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

    def read_music(self, line: str) -> None:
        if not self.in_body and not line.lstrip().startswith("["):
            return
        voice: Voice | None = None
        for kind, text in music.tokens(line):
            if kind == "field":
                self.read_field(text[0], text[2:].strip())
                voice = None
            elif self.in_body:
                if voice is None:
                    voice = self._voice
                    voice.rest_until(self._system_start)
                if kind == "shorthand":
                    kind, text = "decoration", f"!{self._shorthands.get(text, '')}!"
                music.read_token(voice, kind, text)
                if kind == "bar":
                    self._furthest = max(self._furthest, voice.barred_steps)
        if not self._is_for_all:
            self._voice.end_line()
            self.has_music |= self._voice.has_music

    def finish(self) -> Arrangement:
        if not self.in_body:
            raise InputError("an ABC tune with no K: line; add one, such as K:G, before its notes")
        arrangement, staves = self._arrangement, []
        arrangement.tempo_qpm = fields.tempo_of(self._tempo, self._header.unit)
        for number, (identifier, voice) in enumerate(self._voices.items(), 1):
            staff, settings = voice.finish(), voice.opening or voice.settings
            staff.bars[0].signs.append((0.0, Signs(label=self._first_label)))
            staff.part.name = self._names.get(identifier, identifier.strip("0123456789"))
            staff.part.place = f"voice {number}"
            program = self._channel_programs.get(settings.channel or number, settings.program or 0)
            staff.part.program = min(max(program, 0), 127)
            staves += [staff] if staff.length else []
            if settings.drum_clef or settings.channel == _DRUM_CHANNEL:
                arrangement.has_drums = True
            else:
                arrangement.parts.append(staff.part)
                _state_key(arrangement, voice)
        perform(arrangement, [staves] if self._system_start else _sharing_repeats(staves), self._part_order)
        unread = sum(voice.unread_chords for voice in self._voices.values())
        arrangement.changes += counted(unread, "chord symbol", "that could not be read dropped")
        return arrangement


def _drum_clef(properties: dict[str, str]) -> dict[str, bool]:
    return {"drum_clef": properties["clef"].lower().startswith("p")} if "clef" in properties else {}


def _state_key(arrangement: Arrangement, voice: Voice) -> None:
    if arrangement.signature is None and voice.opening and voice.opening.signature.fifths is not None:
        arrangement.signature = sounding_fifths(voice.opening.signature.fifths, voice.opening.semitones)
        # "K:G" is also written for E minor or A dorian, so a bare letter is believed only if the notes agree.
        mode = voice.opening.signature.mode
        arrangement.key, arrangement.likely_mode = Key(arrangement.signature, mode) if mode else None, "major"


def _sharing_repeats(staves: list[Staff]) -> list[list[Staff]]:
    """The voices that keep in step with the first one, and each other voice alone, with its own repeats."""
    if len(staves) < 2:
        return [staves]

    def repeats(staff: Staff) -> set[float]:
        return {time for time, signs in timed_signs(staff) if signs.times or signs.ending}

    def pickup(staff: Staff) -> float:
        return max(0.0, (staff.bars[0].meter or Meter()).bar_steps - staff.bars[0].length)

    lead = staves[0]
    lead_repeats, lead_length, lead_pickup = repeats(lead), lead.length, pickup(lead)
    bar_steps = (lead.bars[0].meter or Meter()).bar_steps
    groups = defaultdict(list)
    for number, staff in enumerate(staves):
        as_long = abs(staff.length - lead_length) < SLACK
        agrees = repeats(staff) <= lead_repeats or (as_long and not lead_repeats)
        fits = as_long or (abs(pickup(staff) - lead_pickup) < SLACK and staff.length < lead_length + bar_steps)
        groups[0 if agrees and fits else number].append(staff)
    return list(groups.values())
