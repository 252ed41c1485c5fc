"""Every corpus beside an independent reader: do the two find the same pitches in the melody?

    python benchmarks agreement [ARCHIVE...]

A file is "the same" where the melody's pitches are the peer's highest note at each onset of one of its parts. Where
they are not, each documented rule of reading that could account for it is applied to the peer's notes, and counts only
if the two then agree exactly. "Order of bars" means that they agree once repeats and jumps are taken out for both.
Those files and the rest are listed. Exits 1 if an undamaged archive has under 99% accounted for.
"""

import io
import re
import sys
import tarfile
from collections import Counter
from typing import NamedTuple

import mido
from support import peer_readers as peers
from support.data import SHARED
from support.running import chosen, print_table

from rltuner.errors import InputError
from rltuner.reading.extraction import to_tune
from rltuner.reading.part_choice import choose_part
from rltuner.reading.reader import MUSIC_SUFFIXES, pieces

RULES = "One line", "Unplayed notes", "Crossed staves", "Short brackets", "Order of bars", "One channel"
COLUMNS = "The same", *RULES, "Other"
SAME, ONE_LINE, UNPLAYED, CROSSED, BRACKETS, ORDER, CHANNEL, OTHER = COLUMNS
GOAL = 0.99
DAMAGED = ("vwml",)  # lines are run together in some of its files, so it is only reported
# Every sign that changes the order of bars.
XML_SIGNS = re.compile(rb"(?s)<(repeat|ending|direction|sound|segno|coda)\b(?:[^>]*/>|.*?</\1>)")
ABC_SIGNS = re.compile(rb"(?m):*\|[|:\]]*(?:\s*\[?\d(?![:\w]))?\d?|::|!(?:D\.[CS]\.|fine|segno|coda)!|^P:.*")
WORDED_JUMPS = re.compile(
    rb'(?i)"[^"\n]*(?:(?<![a-z])D\.? ?[CS]\b|da capo|dal segno|fine)[^"\n]*"|!(?:D\.[CS]\.[^!]*|dacapo)!'
)
# abc2midi plays these. The group matches what must stay: fields, comments and quoted text.
ORNAMENTS = re.compile(rb'(?m)(^[A-Za-z]:.*|%.*|"[^"\n]*"|\[[A-Za-z]:[^]]*\])|!(?:trill|roll)!|[T~R]')

CUE = re.compile(rb"<note(?: (?![^>]*print-object)([^>]*))?>(?=\s*<cue\b)")
# A bracket's end, and what lies between it and a repeat sign that is followed by the next bracket.
SHORT_BRACKET = re.compile(
    rb'(?s)(<ending [^>]*type="(?:stop|discontinue)"[^>]*/>)'
    rb"((?:(?!<ending|<repeat).)*?</measure>(?:(?!<ending|<repeat).)*)"
    rb'(?=<repeat direction="backward"(?:(?!<note).)*<ending [^>]*type="start")'
)


class Reading(NamedTuple):
    melody: list  # pitches
    place: str
    notes: list  # of the melody's staff or track
    all_staves: list  # the notes of its whole part
    changes: list


def in_order(notes):
    return [note[2] for note in sorted(notes, key=lambda note: (round(note[0], 1), note[2]))]


def highest(notes):
    return list({round(note[0], 1): note[2] for note in sorted(notes, key=lambda n: (round(n[0], 1), n[2]))}.values())


def played(bars, lengths, order, with_hidden):
    """music21's bars in this order, with tied notes joined."""
    notes, waiting, time = [], Counter(), 0.0
    for index in order:
        for start, end, pitch, tied_on, hidden in sorted(bars[index]["notes"]) if index < len(bars) else ():
            if hidden and not with_hidden:
                continue
            if waiting[spot := (pitch, round(time + start, 1))]:
                waiting[spot] -= 1
            else:
                notes.append((time + start, time + end, pitch))
            waiting[pitch, round(time + end, 1)] += tied_on
        time += lengths[index] if index < len(lengths) else 0
    return notes


def ours(data, name):
    arrangement = pieces(data, name)[0]()
    part = choose_part(arrangement, None)[0]
    notes, whole_part = list(part.notes), part.place.partition(", staff")[0]
    staves = [each.notes for each in arrangement.parts if each.place.partition(", staff")[0] == whole_part]
    tune = to_tune(arrangement)
    pitches = [note.pitch for note in tune.notes]
    return Reading(pitches, whole_part, notes, [note for staff in staves for note in staff], tune.changes)


def compare(reading, tracks):
    if any(reading.melody == highest(track) for track in tracks):
        return SAME
    # Both found the same notes in the part, and the user is told of any that one line has no room for.
    is_told = len(reading.melody) == len(reading.notes) or any("dropped" in change for change in reading.changes)
    return ONE_LINE if is_told and in_order(reading.notes) in map(in_order, tracks) else None


def musicxml_verdict(data, name):
    score, reading = peers.score_of(data), ours(data, name)

    def staves(score, with_hidden=False, as_written=False):
        found = peers.music21_part(score, int(reading.place.removeprefix("part ")))
        order = range(len(found["staves"][0])) if as_written else found["order"] or []
        lengths = [max(bar["length"] for bar in column) for column in zip(*found["staves"])]
        return [played(bars, lengths, order, with_hidden) for bars in found["staves"]]

    if verdict := compare(reading, staves(score, with_hidden=True)):
        return verdict
    printed = CUE.sub(rb'<note print-object="no" \1>', score)
    if compare(reading, staves(printed)):
        return UNPLAYED
    if in_order(reading.all_staves) == in_order([note for staff in staves(printed) for note in staff]):
        return CROSSED
    if not peers.SIGNS.search(score):
        return None
    if compare(reading, staves(SHORT_BRACKET.sub(rb"\2\1", printed))):
        return BRACKETS
    return ORDER if compare(ours(XML_SIGNS.sub(b"", score), name), staves(printed, as_written=True)) else None


def abc_verdict(data, name):
    if verdict := compare(reading := ours(data, name), peers.abc2midi_tracks(data)):
        return verdict
    plain = ORNAMENTS.sub(rb"\1", data)
    if compare(reading, with_overlays(plain)):
        return UNPLAYED
    as_written = ABC_SIGNS.sub(b"|", WORDED_JUMPS.sub(b"", plain))
    return ORDER if compare(ours(as_written, name), with_overlays(as_written)) else None


def with_overlays(data):
    """abc2midi gives what follows `&` a track of its own."""
    tracks = peers.abc2midi_tracks(data)
    return [*tracks, [note for track in tracks for note in track]] if b"&" in data else tracks


def midi_verdict(data, name):
    if verdict := compare(reading := ours(data, name), peers.symusic_tracks(data)):
        return verdict
    # The peer starts a new part wherever a channel changes its instrument.
    file = mido.MidiFile(file=io.BytesIO(data), clip=True)
    for message in (message for track in file.tracks for message in track if message.type == "program_change"):
        message.program = 0
    file.save(file=(alike := io.BytesIO()))
    return CHANNEL if compare(reading, peers.symusic_tracks(alike.getvalue())) else None


def verdict_of(data, name):
    try:
        if name.endswith((".mxl", ".xml", ".musicxml")):
            return musicxml_verdict(data, name)
        if name.endswith(".abc"):
            return abc_verdict(data, name)
        return midi_verdict(data, name)
    except InputError as error:
        print(f"refused: {name}: {error}")
        return None


def main(wanted):
    rows, missed = [], False
    paths = {path.name.partition(".")[0]: path for path in sorted((SHARED / "corpora").glob("*.tar.gz"))}
    for archive_name in chosen(wanted, paths):
        counts = Counter()
        with tarfile.open(paths[archive_name]) as archive:
            for member in (member for member in archive if member.name.endswith(MUSIC_SUFFIXES)):
                verdict = verdict_of(archive.extractfile(member).read(), member.name) or OTHER
                counts[verdict] += 1
                if verdict in (ORDER, OTHER):
                    print(f"{verdict}: {member.name}", flush=True)
        share = 1 - counts[OTHER] / counts.total()
        missed |= share < GOAL and archive_name not in DAMAGED
        rows.append([f"`{archive_name}`", counts.total(), *(counts[column] for column in COLUMNS), f"{share:.1%}"])
    print_table(["Archive", "Files", *COLUMNS, "Accounted for"], rows)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
