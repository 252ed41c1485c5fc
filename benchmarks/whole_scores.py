"""Does a score come back whole from `arrange`? Independent readers compare each source with its result.

    python benchmarks whole_scores [--every N] [--keep FOLDER] [ARCHIVE...]

Each file is arranged with seed 0 and written in its own format, in the other one, and from there back in its own. A
result is whole if the melody's notes, lengths and spellings, the words of every verse, the signatures, the printed
bars with their repeat signs, and the credits are all the same. Each file that differs is listed. Exits 1 if an archive
has under 98% whole in its own format.
"""

import argparse
import itertools
import sys
import tarfile
import tempfile
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

from joblib import Parallel, delayed
from support.data import SHARED
from support.peer_readers import score_of
from support.peer_sheets import abc2midi_sheet, music21_sheet, plain
from support.running import chosen, kept, print_table

import rltuner

ARCHIVES = "anthology festin freehymns openhymnal vwml goudimel gutenberg lieder openewld pdmx vocallines".split()  # noqa: SIM905
WAYS = ("Own format", "The other format", "There and back")
GOAL = 0.98


def sheet_of(file):
    """The peer's sheet, and the line of it that is most like the melody. rltuner only says where to look."""
    melody, data = rltuner.read(file), file.read_bytes()
    if file.suffix == ".abc":
        sheet = abc2midi_sheet(data)
    else:
        score = melody.source.score
        number = sum(not staff.join for staff in score.staves[: score.melody_index + 1])
        sheet = music21_sheet(score_of(data) if data.startswith(b"PK") else data, number)
    moves = set(itertools.pairwise(note.pitch for note in melody.notes))

    def likeness(line):
        own = set(itertools.pairwise(note[3] for note in line.notes))
        return bool(line.words and melody.lyrics), len(own & moves) / len(own | moves or {0})

    return sheet, max(sheet.lines, key=likeness)


def timed(line, name):
    """Its notes or words, by their time from the start and what they are. Voices of ABC may be barred apart."""
    starts = list(itertools.accumulate((length for length, _ in line.bars), initial=0))
    return {(starts[item[0]] + item[1], *item[2:]): item for item in getattr(line, name)}


def differences(source, result):
    """The first in each respect. One format may have as one line what the other has as two."""
    found = {}
    for side, ((_, line), (other, _)) in {"lost": (source, result), "new": (result, source)}.items():
        for name in ("notes", "words"):
            own, there = timed(line, name), {key for each in other.lines for key in timed(each, name)}
            if odd := [item for key, item in own.items() if key not in there]:
                found[f"{name} {side}"] = len(odd), odd[0]
    for name in ("bars", "keys", "meters"):
        pairs = enumerate(itertools.zip_longest(getattr(source[1], name), getattr(result[1], name)))
        if first := next(((index, pair) for index, pair in pairs if pair[0] != pair[1]), None):
            found[name] = first
    credited = plain(" ".join([*result[0].credits, *result[0].texts]))
    if missing := [text for text in source[0].credits if plain(text) not in credited]:
        found["credits"] = missing[0]
    return found


def compared(name, data):
    """For each way, how its result differs; or, for a file that is refused, why."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        (source := Path(folder, "source").with_suffix(Path(name).suffix)).write_bytes(data)
        own, other = ("abc", "musicxml") if source.suffix == ".abc" else ("musicxml", "abc")
        files = [Path(folder, each) for each in (f"own.{own}", f"other.{other}", f"back.{own}")]
        try:
            arranged = rltuner.arrange(rltuner.read(source), seed=0)[0]
        except rltuner.RLTunerError as error:
            return [{"refused": str(error).rpartition(": ")[2]}] * len(WAYS)
        arranged.save(files[0])
        arranged.save(files[1])
        rltuner.arrange(files[1], seed=0)[0].save(files[2])
        sheets = list(map(sheet_or_failure, (source, *files)))
        return [
            next(({"unread": each} for each in (sheets[0], sheet) if isinstance(each, str)), None)
            or differences(sheets[0], sheet)
            for sheet in sheets[1:]
        ]


def sheet_or_failure(file):
    try:
        return sheet_of(file)
    except Exception as error:  # whatever the peer raises
        return f"{file.stem}: {error!r}"[:200]


def scores_in(archive):
    with tarfile.open(SHARED / "corpora" / f"{archive}.tar.gz") as files:
        wanted = (each for each in files if each.isfile() and each.name.endswith((".abc", ".mxl", ".xml")))
        return sorted((each.name, files.extractfile(each).read()) for each in wanted)


def measured(archive, every):
    scores = scores_in(archive)[::every]
    return dict(zip(dict(scores), Parallel(n_jobs=-1)(delayed(compared)(*each) for each in scores)))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("archives", nargs="*", help=", ".join(ARCHIVES))
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    parser.add_argument("--keep", help="a folder for each archive's results, so that a run can go on")
    arguments = parser.parse_args()
    rows, is_met = [], True
    for archive in chosen(arguments.archives, ARCHIVES):
        results = kept(arguments.keep, f"{archive}-{arguments.every}", partial(measured, archive, arguments.every))
        whole = Counter(way for found in results.values() for way, faults in zip(WAYS, found) if not faults)
        for name, found in results.items():
            for way, faults in zip(WAYS, found):
                if faults:
                    print(f"{name}: {way}: {faults}", flush=True)
        rows.append([f"`{archive}`", f"{len(results):,}", *(f"{whole[way] / len(results):.2%}" for way in WAYS)])
        is_met &= whole[WAYS[0]] >= GOAL * len(results)
    print_table(["Archive", "Files", *WAYS], rows)
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
