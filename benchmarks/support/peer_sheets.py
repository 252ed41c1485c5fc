"""What independent readers find printed in a score: music21 in MusicXML, and abc2midi in ABC.

Both give a `Sheet`, in the printed order of the bars. A place is (bar, twenty-fourths of a quarter into it).
"""

import bisect
import hashlib
import html
import itertools
import json
import re
import subprocess
import tempfile
import unicodedata
import warnings
from pathlib import Path
from typing import NamedTuple

import mido
import music21

from rltuner.corpus.parse_cache import cache_directory
from rltuner.files import decode_text
from support.peer_readers import PART

_PLACES_A_QUARTER, _TICKS = 24, 480
_XML_LAYOUT = re.compile(rb"(?s)<(beam|print|credit|defaults|harmony|direction|stem|part-group)\b(?:[^>]*/>|.*?</\1>)")
_TIED_CUE = re.compile(rb'(?s)(<cue ?/>(?:(?!</note>).)*?</duration>)(?=(?:(?!</note>).)*<tied type="start")')
_XML_CREDIT = re.compile(
    r"(?s)<(work-title|movement-title|creator|rights|encoder|credit-words)\b[^>]*(?<!/)>(.*?)</\1>"
)
_ABC_FIELD = re.compile(r"[A-Za-z+]:|%")
_ABC_TEXT_BLOCK = re.compile(r"(?s)%%begintext.*?%%endtext")
_ABC_TOKEN = re.compile(
    r'(?P<field>\[[A-Za-z]:[^\]]*\])|(?P<unheard>"(?:\\.|[^"])*"|![^!\s|]*!|\+[a-z]+\+|\{[^}]*\}|%.*|\.(?!\|)|(?<=\()[\',]|[~H-WYh-wy]\d*)'
    r"|(?P<line>(?:\.?:*\[?\|[|\]:\s]*|::+)(?:\[?\d[\d,-]*)?|\[\d[\d,-]*)|(?P<pitched>[_^=]+|-)|(?P<rest>[zx])"
)
_ABC_KEY = re.compile(r"K:\s*(?:[A-G][#b]?|H[Pp]|none)\s*(?:(?i:maj|min|mix|dor|phr|lyd|loc|aeo|ion)\w*|m\b)?")
_ABC_CHORD = re.compile(r"\[\(?([A-Ga-g][,']*[\d/]*)[^\]:]*\]")
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae", "ø": "o"})
_BAR_CONTROLLER, _UNSUNG = 20, "unsung"
_LETTERS = dict(zip((0, 2, 4, 5, 7, 9, 11), "CDEFGAB"))


class Line(NamedTuple):
    """A staff of MusicXML, or a voice of ABC."""

    notes: list  # (bar, offset, length, pitch, letter), with tied notes joined and no grace notes
    words: list  # (bar, offset, syllable), of every verse
    bars: list  # (length, whether a repeat sign closes it)
    keys: list  # (bar, sharps), at each change
    meters: list  # (bar, text)


class Sheet(NamedTuple):
    lines: list
    credits: list
    texts: list  # where else a credit may stand; a page number is none


def plain(text):
    """Only its letters and digits, since each format has its own ways to write accents, spaces and hyphens."""
    text = re.sub(r"\\u([0-9a-f]{4})", lambda each: chr(int(each[1], 16)), html.unescape(text))
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", text).casefold().translate(_LIGATURES))


def _changes(settings):
    last = dict(settings)
    return [next(group) for _, group in itertools.groupby(last.items(), lambda each: each[1])]


def _fine(quarters):
    return int(quarters * _PLACES_A_QUARTER + 0.45)


def music21_sheet(score, number):
    """Of one part, from 1. music21 is slow, so its answers are kept in rltuner's cache folder."""
    parts = list(PART.finditer(score))
    header = score[: parts[0].start()]
    alone = _XML_LAYOUT.sub(b"", re.sub(rb"(?s)<identification.*</identification>", b"", header) + parts[number - 1][0])
    # music21 stretches a whole-bar rest in a short bar, and misses the ties of cue notes, which are only drawn.
    alone = _TIED_CUE.sub(rb'\1<tie type="start"/>', alone.replace(b' measure="yes"', b""))
    cached = cache_directory() / "music21" / f"sheet-{hashlib.sha256(alone).hexdigest()}-{music21.__version__}.json"
    if not cached.exists():
        with warnings.catch_warnings(action="ignore"):
            staves = music21.converter.parseData(alone + b"</score-partwise>", format="musicxml").parts
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.write_text(json.dumps([_music21_line(staff) for staff in staves]))
    lines = [Line(*([tuple(item) for item in items] for items in line)) for line in json.loads(cached.read_text())]
    texts = [text for _, text in _XML_CREDIT.findall(header.decode(errors="replace"))]
    return Sheet(lines, [line for text in texts for line in text.splitlines() if not line.isdigit()], [])


def _music21_line(staff):
    notes, words, bars, keys, meters, tied, start = [], [], [], [(0, 0)], [(0, "4/4")], {}, 0
    for index, bar in enumerate(staff.getElementsByClass("Measure")):
        keys += [(index, key.sharps) for key in bar.recurse().getElementsByClass("KeySignature")]
        meters += [(index, f"{m.numerator}/{m.denominator}") for m in bar.recurse().getElementsByClass("TimeSignature")]
        voices = enumerate(bar.voices or [bar])
        for voice, event in ((voice, event) for voice, each in voices for event in each.notes):
            words += [(index, _fine(event.offset), plain(each.text or "")) for each in event.lyrics]
            for note in (event.notes if event.isChord else [event]) if event.quarterLength else ():
                if not isinstance(note, music21.note.Note):
                    continue
                waiting = tied.get((note.pitch.midi, _fine(start + event.offset)), {})
                is_tied = waiting and note.tie and note.tie.type != "start"  # perhaps from another voice
                held = waiting.pop(voice, None) or (waiting.popitem()[1] if is_tied else None)
                if held is None:
                    notes.append(held := [index, _fine(event.offset), 0, note.pitch.midi, note.pitch.step])
                held[2] += event.quarterLength
                if note.tie and note.tie.type in ("start", "continue"):
                    end = _fine(start + event.offset + event.quarterLength)
                    tied.setdefault((note.pitch.midi, end), {})[voice] = held
        bars.append((_fine(bar.quarterLength), isinstance(bar.rightBarline, music21.bar.Repeat)))
        start += bar.quarterLength
    notes = [(bar, offset, _fine(length), *pitch) for bar, offset, length, *pitch in notes]
    return Line(notes, [word for word in words if word[2]], bars, _changes(keys), _changes(meters))


def abc2midi_sheet(data):
    """abc2midi only plays, so it is given the tune without repeats, and with a controller at each bar line.

    It plays that once for the notes, once for the bars and signatures, once for the letters, and once for each verse.
    """
    lines = [line.strip() for line in _ABC_TEXT_BLOCK.sub("", decode_text(data)).split("\n")]
    verses = max((len(list(group)) for is_words, group in itertools.groupby(lines, _is_words) if is_words), default=1)
    playings = [_tracks(_as_printed(lines, each)) for each in ("notes", "bars", "letters", *range(verses))]
    # A voice that is laid over another with `&` has no bar lines of its own.
    lead = next((track for track in playings[1] if _bar_lines(track)), [])
    found = [_abc2midi_line(notes, bars if _bar_lines(bars) else lead, *rest) for notes, bars, *rest in zip(*playings)]
    credits = [re.sub(r"(?<!\\)%.*", "", line[2:]) for line in lines if line[:2] in ("T:", "C:", "Z:")]
    texts = [line for line in lines if line.startswith(("%%text", "%%abc-copyright", "S:", "N:", "W:"))]
    return Sheet([line for line in found if line.notes], credits, texts)


def _is_words(line):
    return line.startswith("w:")


def _as_printed(lines, wanted):
    """`wanted` is "notes", "bars", "letters", or a verse's index."""

    def field(text):
        if text[0] in "KV":
            text = re.sub(r"(?:transpose|t)=\S+?(?=[\s\]]|$)|%.*", "", text)
        if wanted == "letters" and (key := _ABC_KEY.match(text)):
            return "K:C " + re.sub(r"(?<!\w)[_^=]+[A-Ga-g]|exp", "", text[key.end() :])
        return "K:C" if text.strip() == "K:" else text

    def token(match):
        if match["field"]:
            return f"[{field(match[0][1:-1])}]" if match[0][1] in "KLMV" else ""
        if match["line"]:
            return f"|[I:MIDI=control {_BAR_CONTROLLER} {int(match[0].lstrip('.').startswith(':'))}]"
        if match["rest"]:  # a controller or a signature that follows a rest is played before it
            return "C,,," if wanted in ("bars", "letters") else match[0]
        return match[0] if match["pitched"] and wanted == "notes" else ""

    written = []
    for is_words, group in itertools.groupby(filter(None, lines), _is_words):
        if is_words:
            written.append(_sung(dict(enumerate(group)).get(wanted, "w:"), written[-1] if written else ""))
            continue
        for line in group:
            if not _ABC_FIELD.match(line):
                music = _ABC_TOKEN.sub(token, line.replace("(3::", "(3:2:"))
                # It would give each note of a chord a syllable.
                written.append(_ABC_CHORD.sub(r"\1", music) if isinstance(wanted, int) else music)
            elif line[0] in "XKLMV":
                written += [field(line), *["%%MIDI ratio 3 1", "%%MIDI chordattack 0"] * (line[0] == "X")]
    return "".join(f"{line}\n" for line in written if line.strip())


def _sung(line, music):
    """With a dummy syllable for each skip, after which abc2midi misreads a bar line.

    It also passes over bars of rests without counting them, unlike the standard and abcm2ps, so their `|` is left out.
    """
    tokens = re.findall(r"(?:\\.|[^\s_*|\\-])+-?|[_*|-]", re.sub(r"(?<!\\)%.*", "", line[2:]))
    bars = [bar for bar in re.sub(r"\[[A-Z]:[^\]]*\]", "", music).split("|") if re.search("[A-Ga-gxz]", bar)]
    counts, bar, sung, kept = [len(re.findall("[A-Ga-g]", each)) for each in bars], 0, 0, []
    for token in tokens:
        if token == "|":
            kept += [token] * (counts[bar : bar + 1] != [0])
            bar, sung = bar + 1, 0
            continue
        while bar < len(counts) and sung >= counts[bar]:
            bar, sung = bar + 1, 0
        kept, sung = [*kept, plain(token) or _UNSUNG], sung + 1
    return "w: " + " ".join(kept or [_UNSUNG])


def _tracks(text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tune.abc").write_text(text, encoding="utf-8")
        command = ["abc2midi", "tune.abc", "-o", "tune.mid", "-NGUI", "-NFER", "-NCOM", "-silent"]
        subprocess.run(command, cwd=folder, capture_output=True, check=False)
        tracks = mido.MidiFile(Path(folder, "tune.mid"), clip=True).tracks
    timed = [list(zip(itertools.accumulate(message.time for message in track), track)) for track in tracks]
    signatures = [each for each in timed[0] if each[1].type in ("key_signature", "time_signature")]
    return [signatures + track for track in timed]


def _bar_lines(track):
    """By their ticks, whether they close a repeat."""
    closes = {}
    for tick, message in track:
        if message.is_cc(_BAR_CONTROLLER) and tick > 2:
            tick = tick if tick - 2 > max(closes, default=0) else max(closes)  # one line, typed as two
            closes[tick] = closes.get(tick, False) or bool(message.value)
    end = max((tick for tick, message in track if message.type == "note_off"), default=0)
    return closes | ({end: False} if closes and end > max(closes) + 2 else {})


def _abc2midi_line(track, frame, letters, *verses):
    notes, sounding, closes = [], {}, _bar_lines(frame)
    for tick, message in track:
        if message.type == "note_on":
            notes.append(sounding.setdefault(message.note, [tick, tick, message.note]))
        elif message.type == "note_off" and message.note in sounding:
            sounding.pop(message.note)[1] = tick
    lines = [0, *closes]

    def place(tick):
        bar = bisect.bisect_right(lines, tick + 2) - 1
        return bar, _fine((tick - lines[bar]) / _TICKS)

    struck = sorted((tick, message.note) for tick, message in letters if message.type == "note_on")
    spelled, onsets = [], sorted((start, pitch) for start, _, pitch in notes)
    for start, stop, pitch in notes:
        together = struck[bisect.bisect_left(struck, (start - 2,)) : bisect.bisect_left(struck, (start + 3,))]
        naturals = sorted(each for _, each in together)
        chord = sorted(each for _, each in onsets[slice(*(bisect.bisect_left(onsets, (start + n,)) for n in (-2, 3)))])
        natural = min(naturals, key=lambda each: abs(each - pitch), default=1)
        natural = naturals[chord.index(pitch)] if len(naturals) == len(chord) else natural  # A flat lies as near to G
        spelled.append((*place(start), _fine((stop - start + 1) / _TICKS), pitch, _LETTERS.get(natural % 12)))
    texts = [(tick, plain(message.text)) for verse in verses for tick, message in verse if message.type == "text"]
    words = [(*place(tick), text) for tick, text in texts if text not in ("", _UNSUNG, "notetrack", "noteslyrictrack")]
    settings = sorted((each for each in frame if each[0] < max(lines[-1] - 2, 1)), key=lambda each: each[0])
    keys = [(place(tick)[0], _sharps(each.key)) for tick, each in settings if each.type == "key_signature"]
    meters = [(place(tick)[0], f"{m.numerator}/{m.denominator}") for tick, m in settings if m.type == "time_signature"]
    bars = [(_fine((stop - start) / _TICKS), closes[stop]) for start, stop in itertools.pairwise(lines)]
    return Line(spelled, words, bars, _changes(keys), _changes(meters))


def _sharps(name):
    return "FCGDAEB".index(name[0]) - 1 + 7 * (name.count("#") - name[1:].count("b")) - 3 * name.endswith("m")
