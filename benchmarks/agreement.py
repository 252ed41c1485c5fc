"""Every corpus beside an independent reader: do the two find the same pitches in the melody?

    python benchmarks/agreement.py [ARCHIVE...]

A file is "the same" where the melody's pitches are the peer's highest note at each onset of one of its parts. Where
they are not, each rule of docs/reading.md that could account for it is applied to the peer's notes, and counts only
if the two then agree exactly. "Order of bars" means that they agree once repeats and jumps are taken out for both.
Those files and the rest are listed. Exits 1 if an archive has under 99% accounted for.
"""

import re
import sys
import tarfile
from collections import Counter

import peer_readers as peers
from common import SHARED, print_table

from rltuner.errors import InputError
from rltuner.reading.extraction import to_tune
from rltuner.reading.part_choice import choose_part
from rltuner.reading.reader import MUSIC_SUFFIXES, pieces

COLUMNS = "The same", "One line", "Hidden notes", "Short brackets", "Order of bars", "Other"
SAME, ONE_LINE, HIDDEN, BRACKETS, ORDER, OTHER = COLUMNS
GOAL = 0.99
# Every sign that changes the order of bars.
XML_SIGNS = re.compile(rb"(?s)<(repeat|ending|direction|sound|segno|coda)\b(?:[^>]*/>|.*?</\1>)")
ABC_SIGNS = re.compile(rb"(?m):*\|[|:\]]*(?:\s*\[?\d(?![:\w]))?\d?|::|!(?:D\.[CS]\.|fine|segno|coda)!|^P:.*")

# A bracket's end, and what lies between it and a repeat sign that is followed by the next bracket.
SHORT_BRACKET = re.compile(
    rb'(?s)(<ending [^>]*type="(?:stop|discontinue)"[^>]*/>)((?:(?!<ending|<repeat).)*?</measure>(?:(?!<ending|<repeat).)*)'
    rb'(?=<repeat direction="backward"(?:(?!<note).)*<ending [^>]*type="start")'
)


def in_order(notes):
    return [note[2] for note in sorted(notes, key=lambda note: (round(note[0], 1), note[2]))]


def highest(notes):
    return list({round(note[0], 1): note[2] for note in sorted(notes, key=lambda n: (round(n[0], 1), n[2]))}.values())


def played(bars, order, with_hidden):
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
        time += bars[index]["length"] if index < len(bars) else 0
    return notes


def ours(data, name):
    """The melody's pitches, its whole part, and what the user is told."""
    arrangement = pieces(data, name)[0]()
    part = choose_part(arrangement, None)[0]
    part = type(part)(part.name, list(part.notes), part.place)
    tune = to_tune(arrangement)
    return [note.pitch for note in tune.notes], part, tune.changes


def compare(reading, tracks):
    melody, part, changes = reading
    if any(melody == highest(track) for track in tracks):
        return SAME
    # Both found the same notes in the part, and making them one line dropped some, or no two were in a row.
    is_told = len(melody) == len(part.notes) or any("dropped" in change for change in changes)
    return ONE_LINE if is_told and in_order(part.notes) in map(in_order, tracks) else None


def musicxml_verdict(data, name):
    score, reading = peers.score_of(data), ours(data, name)
    number = int(reading[1].place.split()[1].rstrip(","))
    found = peers.music21_part(score, number)

    def tracks(order, with_hidden):
        staves = [played(bars, order, with_hidden) for bars in found["staves"]]
        return [*staves, [note for staff in staves for note in staff]]

    if found["order"] is not None:
        if verdict := compare(reading, tracks(found["order"], True)):
            return verdict
        if compare(reading, tracks(found["order"], False)):
            return HIDDEN
    if (redrawn := SHORT_BRACKET.sub(rb"\2\1", score)) != score:
        order = peers.music21_part(redrawn, number)["order"]
        if order is not None and compare(reading, tracks(order, False)):
            return BRACKETS
    if not peers.SIGNS.search(score):
        return None
    as_written, order = ours(XML_SIGNS.sub(b"", score), name), range(len(found["staves"][0]))
    return ORDER if any(compare(as_written, tracks(order, hidden)) for hidden in (True, False)) else None


def abc_verdict(data, name):
    if verdict := compare(ours(data, name), peers.abc2midi_tracks(data)):
        return verdict
    as_written = ABC_SIGNS.sub(b"|", data)
    return ORDER if compare(ours(as_written, name), peers.abc2midi_tracks(as_written)) else None


def verdict_of(data, name):
    try:
        if name.endswith(".mxl"):
            return musicxml_verdict(data, name)
        if name.endswith(".abc"):
            return abc_verdict(data, name)
        return compare(ours(data, name), peers.symusic_tracks(data))
    except InputError as error:
        print(f"refused: {name}: {error}")
        return None


def main(wanted):
    rows, missed = [], False
    for path in sorted((SHARED / "corpora").glob("*.tar.gz")):
        archive_name = path.name.partition(".")[0]
        if wanted and archive_name not in wanted:
            continue
        counts = Counter()
        with tarfile.open(path) as archive:
            for member in (member for member in archive if member.name.endswith(MUSIC_SUFFIXES)):
                verdict = verdict_of(archive.extractfile(member).read(), member.name) or OTHER
                counts[verdict] += 1
                if verdict in (ORDER, OTHER):
                    print(f"{verdict}: {member.name}", flush=True)
        share = 1 - counts[OTHER] / counts.total()
        missed |= share < GOAL
        rows.append([f"`{archive_name}`", counts.total(), *(counts[column] for column in COLUMNS), f"{share:.1%}"])
    print_table(["Archive", "Files", *COLUMNS, "Accounted for"], rows)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
