"""Which real tunes teach which style, and which are held out."""

import dataclasses
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rltuner.corpus.collection import Entry, read_corpus
from rltuner.corpus.families import split_places
from rltuner.corpus.pieces import Piece, pieces_of
from rltuner.music.cadences import closes
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, MIDI_OFFSET, REST, decode
from rltuner.music.key import MODES
from rltuner.music.meter import Meter
from rltuner.music.styles import DANCES, STYLES

# Of a tune that several have note for note, the first archive's is kept, so those with words and chords come first.
ARCHIVES = (
    *("cre", "openewld", "anthology", "pdmx", "openhymnal", "freehymns", "openpsalm", "cyberhymnal", "bach"),
    *("goudimel", "vwml", "gutenberg", "festin", "partsongs", "mutopia", "polish", "lieder", "vocallines"),
)
LEAST_BARS, MOST_BARS = 8, 72  # of a whole piece
_TEST_SHARE, _VALIDATION_SHARE = 0.1, 0.05
_COMMON_TIME, _WALTZ_TIME = Meter(4, 4), Meter(3, 4)
# Tried in order on "archive/folder/file title metre". Tunes that none fits are left out: mostly polyphony.
_REPERTOIRES = {
    r"^cre/.*h(orn)?pipe.* (4/4|2/2)$": "hornpipe",
    r"^cre/.*reel.* 4/4$": "reel",
    r"^cre/.* (6|9|12)/8$": "jig",
    r"^cre/.* 2/4$": "polka",
    r"^cre/": DANCES,
    r"^(openhymnal|freehymns|openpsalm|cyberhymnal|mutopia/hymn)/": "hymn",
    r"^(bach|goudimel|partsongs/playford)/": "chorale",
    r"^(lieder|vocallines|gutenberg/songs-of-the-west)/": "lied",
    r"^vwml/(sbg|butterworth|rvw|hammond)": "air",
    r"mazur": "mazurka",
    r"polone|polona": "polonaise",
    r"(waltz|walc|valc|valse|walzer).* 3/[48]$|^(openewld|anthology|pdmx/lead-sheets)/.* 3/4$": "waltz",
    r"^(vwml|polish/dances|mutopia|pdmx).*(march|marsz|quick.?step)": "march",
    r"^(openewld|anthology/jazz-blues)/.* (4/4|2/2)$": "standard",
    r"^(festin|gutenberg/beggars-opera|vwml/(malchair|wrights|kitty))": "baroque",
    r"^mutopia/baroque/.*(minuet|menuet|gavot|bourr|rigaud|saraband|bwvanh)": "baroque",
    r"^(vwml|polish/dances|mutopia/popular_dance)/": "country-dance",
    r"^mutopia/folk/": DANCES,
    r"^(gutenberg|partsongs|openewld|anthology|pdmx/(lead|trad)|polish/songs|mutopia/song)": "song",
    r"^(mutopia/(baroque|classical|romantic|jazz)|pdmx)": "keyboard",
}
_MOST_WALTZ_NOTES = 4.2  # a bar; a busier one is a piano piece, or a mazurka by another name
_LONGEST_STROPHE_BARS, _MOST_CHROMATIC = 40, 0.06


@dataclass
class Tunes:
    entries: list[Entry]  # all of them; a piece's `strain.tune` is its place here
    training: list[Piece]
    validation: list[Piece]  # chooses settings
    test: list[Piece]  # chooses nothing


def read_entries(corpora: Path) -> list[Entry]:
    return [entry for archive in ARCHIVES for entry in read_corpus([corpora / f"{archive}.tar.gz"]).entries]


def repertoire_of(entry: Entry) -> str | None:
    """Model-labelled, by archive, name and metre."""
    described = f"{entry.name.rpartition('.tar.gz/')[2]} {entry.title} {entry.meter}".lower()
    return next((name for pattern, name in _REPERTOIRES.items() if re.search(pattern, described)), None)


def is_whole(piece: Piece) -> bool:
    return piece.is_whole and LEAST_BARS <= piece.strain.bars <= MOST_BARS


def _has_dead_bars(piece: Piece) -> bool:
    sounding = np.zeros(len(piece.strain.events), dtype=bool)
    for _, start, length in decode(piece.strain.events, 0):
        sounding[start : start + length] = True
    bar = piece.strain.meter.bar_steps
    return bool((np.convolve(~sounding, np.ones(bar), "valid") >= bar).any())


def _stands_alone(piece: Piece) -> bool:
    """Whether a Lied is a plain strophe that needs no piano."""
    events, strain = piece.events, piece.strain
    degrees = (events[events >= FIRST_PITCH] - FIRST_PITCH) % 12
    is_plain = 1 - np.isin(degrees, (*MODES[strain.mode], 11)).mean() <= _MOST_CHROMATIC
    is_strophe = is_whole(piece) and strain.bars <= _LONGEST_STROPHE_BARS
    return bool(is_plain and is_strophe and closes(strain.events, strain.meter) and not _has_dead_bars(piece))


def _legato(entry: Entry) -> Entry:
    """The program behind many of the MIDI files plays long notes a sixteenth short, where its scores have no rest."""
    if not entry.name.endswith(".mid"):
        return entry
    events = entry.events.copy()
    for _, start, length in decode(events, 0):
        end, is_on_an_eighth = start + length, (start - entry.sections[0][0]) % 2 == 0
        if length >= 3 and length % 2 and is_on_an_eighth and end + 1 < len(events) and events[end] == REST:
            events[end : end + 2] = HOLD, max(events[end + 1], REST)
    return dataclasses.replace(entry, events=events)


def _rebarred(piece: Piece, meter: Meter) -> Piece:
    """Bar for bar in another metre, with longer notes if its bars are longer."""
    factor = meter.bar_steps // piece.strain.meter.bar_steps

    def slower(events: np.ndarray) -> np.ndarray:
        return np.pad(events[:, None], ((0, 0), (0, factor - 1)), constant_values=HOLD).ravel()

    strain = dataclasses.replace(piece.strain, events=slower(piece.strain.events), meter=meter)
    harmony = tuple((chord, factor * start, factor * length) for chord, start, length in piece.harmony)
    changed = {"triplets": (), "syllables": ()} if factor > 1 else {}
    return dataclasses.replace(piece, strain=strain, pickup=slower(piece.pickup), harmony=harmony, **changed)


def _as_printed(piece: Piece) -> Piece:
    """In the metre and note values that its style is usually written in."""
    style, meter = piece.style, str(piece.strain.meter)
    if (meter == "2/2" and style in ("hornpipe", "standard", "march", "baroque")) or (meter, style) == ("2/4", "march"):
        piece = _rebarred(piece, _COMMON_TIME)
    elif (meter, style) == ("3/8", "waltz"):
        piece = _rebarred(piece, _WALTZ_TIME)
    if style == "hornpipe":  # their files play each pair of eighths as a triplet, which tune books print dotted
        beats = (beat for beat in piece.triplets if piece.strain.events[beat + 1] != HOLD)
        return dataclasses.replace(piece, triplets=tuple(beats))
    return piece


def _in_its_octave(piece: Piece) -> Piece:
    """With its mean pitch in one octave, so that one key suits all the tunes of a style."""
    events = piece.events
    pitches = events[events >= FIRST_PITCH]
    is_played = piece.style == DANCES or (piece.style in STYLES and STYLES[piece.style].family == DANCES)
    move = -12 * int((pitches.mean() + MIDI_OFFSET - (61 if is_played else 59)) // 12)
    fits = pitches.min() + move >= FIRST_PITCH and pitches.max() + move < EVENT_COUNT
    return piece.with_events(events + move * (events >= FIRST_PITCH)) if fits else piece


def _relabelled(piece: Piece) -> Piece:
    style, notes = piece.style, (piece.strain.events >= FIRST_PITCH).sum() / piece.strain.bars
    if style == "lied" and _stands_alone(piece):
        style = "song"
    elif style == "song" and _has_dead_bars(piece):
        style = "lied"
    elif style == "waltz" and notes > _MOST_WALTZ_NOTES:
        style = "country-dance"
    return dataclasses.replace(piece, style=style)


def split(entries: list[Entry]) -> Tunes:
    """Versions of one tune, by title or by content and across archives, stay on one side."""
    tunes, seen = Tunes(entries, [], [], []), set()
    for number, (entry, place) in enumerate(zip(entries, split_places(entries))):
        if (repertoire := repertoire_of(entry)) is None or entry.digest in seen:
            continue
        seen.add(entry.digest)
        held_out = tunes.test if place < _TEST_SHARE else tunes.validation
        side = held_out if place < _TEST_SHARE + _VALIDATION_SHARE else tunes.training
        for piece in pieces_of(_legato(entry), number, repertoire):
            if 4 <= piece.strain.bars <= (piece.strain.events >= FIRST_PITCH).sum():
                side.append(_in_its_octave(_relabelled(_as_printed(piece))))
    return tunes
