"""Say what is read from music files, and what each rule pays or charges and why.

rltuner score tune.mid --why
rltuner score song.mxl --part 2 --preset classic --html why.html
"""

import argparse
import itertools

from rltuner.cli.common import Result, lines
from rltuner.errors import RLTunerError
from rltuner.settings.arranging import VOICE_PRESET
from rltuner.settings.tuning import Settings


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="MIDI, ABC or MusicXML, or a folder of them")
    parser.add_argument(
        "--preset", metavar="NAME|FILE", help=f"the rules (default: {Settings.preset}; for a voice, {VOICE_PRESET})"
    )
    parser.add_argument(
        "--prior",
        metavar="NAME|PATH",
        help=f"whose surprise is reported (default: {Settings.prior}, or the voice's own)",
    )
    parser.add_argument("--voice", metavar="NAME", help="score the file's bass or alto under its melody")
    parser.add_argument("--part", help="the part, by number or name (default: the melody)")
    parser.add_argument(
        "--tune", metavar="N", type=int, help="the tune, in a file of several, from 1 (default: every tune)"
    )
    parser.add_argument("--key", help="the key, if not the one that is found")
    parser.add_argument("--meter", help="the metre, such as 3/4, if not the file's own or the one that is found")
    parser.add_argument("--chords", help='chords to judge the melody against, such as "Am F C G"')
    parser.add_argument("--why", action="store_true", help="list every place where a rule paid or charged")
    parser.add_argument("--html", metavar="FILE", help="also write a page with those places marked on the piano roll")


def run(arguments: argparse.Namespace) -> Result:
    from rltuner.api.melody import melody_of
    from rltuner.api.model import load
    from rltuner.api.rules import Rules
    from rltuner.api.scoring import score
    from rltuner.corpus.sources import music_files
    from rltuner.display.web import Html, page, tag
    from rltuner.files import as_path, base_name, write_new
    from rltuner.music.meter import Meter
    from rltuner.reading.reader import tune_readers

    meter = None if arguments.meter is None else Meter.parse(arguments.meter)
    rules = None if arguments.preset is None else Rules.preset(arguments.preset)
    prior, melodies, refusals = None if arguments.prior is None else load(arguments.prior), [], []
    named = (music_files(as_path(each)) if as_path(each).is_dir() else [each] for each in arguments.files)
    for file in itertools.chain.from_iterable(named):
        try:
            readers = tune_readers(file, arguments.part, arguments.tune, meter)
        except RLTunerError as error:
            readers = []
            refusals.append(str(error))
        for read in readers:
            try:
                melodies.append(melody_of(read(), file=as_path(file)))
            except RLTunerError as error:
                refusals.append(str(error))
    if not melodies and len(refusals) == 1:
        raise RLTunerError(refusals[0])
    options = {name: getattr(arguments, name) for name in ("key", "chords", "voice")}
    scored = [score(melody, rules, prior=prior, **options) for melody in melodies]
    blocks = []
    for each in scored:
        marks = [f"{mark.reward:+8.2f}  {mark.text}" for mark in each.marks] if arguments.why else []
        blocks.append(f"{lines(str(each.melody.file))}\n{each!r}\n{lines(marks)}".rstrip())
    if arguments.html:
        write_new(
            arguments.html,
            page(
                "rltuner score",
                *(
                    tag("section", tag("h2", base_name(each.melody.file or "")), Html(each._repr_html_()))
                    for each in scored
                ),
            ),
        )
        blocks.append(lines(f"Wrote {arguments.html}"))
    return Result("\n\n".join(blocks), {"files": [each.to_json() for each in scored], "refused": refusals}, refusals)
