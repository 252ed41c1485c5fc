"""Find chords for melodies, and write voices or an accompaniment under them. All that the file holds stays.

rltuner arrange tune.mid --format musicxml,html
rltuner arrange hymn.abc --voices satb --seed 1
rltuner arrange song.mxl --accompaniment piano,bass --format pdf
rltuner arrange song.abc --transpose Bb --instrument clarinet
rltuner arrange song.mxl --chords "C | Am F | G7 | C" --voices bass --dir checkpoints/my-bass
"""

import argparse

from rltuner.cli.common import Result, add_out, add_settings, given, lines, melody_data
from rltuner.errors import RLTunerError
from rltuner.settings.arranging import ArrangingRequest
from rltuner.settings.declare import checked


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="MIDI, ABC or MusicXML")
    add_settings(parser, ArrangingRequest)
    parser.add_argument(
        "--dir", metavar="RUN", action="append", default=[], help="a run of train --voice; once for each voice"
    )
    parser.add_argument(
        "--format",
        help="any of mid, mid0, wav, musicxml, abc, html, pdf, png, svg, with commas between "
        "(default: mid, and the file's own if that is abc or musicxml)",
    )
    add_out(parser)


def run(arguments: argparse.Namespace) -> Result:
    from rltuner.api.arranging import Arranger
    from rltuner.api.melody import Melodies
    from rltuner.api.outputs import parse_formats
    from rltuner.display.web import caption
    from rltuner.files import as_path, check_writable_folder
    from rltuner.notation.charts import chart_lines

    formats = None if arguments.format is None else parse_formats(arguments.format)
    arranger = Arranger(
        ArrangingRequest(**checked(ArrangingRequest, given(arguments, ArrangingRequest))), arguments.dir, progress=True
    )
    check_writable_folder(as_path(arguments.out))
    melodies, said, refusals = Melodies(seed=arranger.seed), [], []
    for file in arguments.files:
        of_file = Melodies()
        try:
            for job in arranger.jobs(file):
                try:
                    of_file.append(job())
                except RLTunerError as error:
                    refusals.append(str(error))
        except RLTunerError as error:
            refusals.append(str(error))
        usual = ["mid", *(each.source.format for each in of_file[:1] if each.source)]
        written = of_file.save(arguments.out, formats or usual, f"{as_path(file).stem[:80]}-arranged")
        for melody in of_file:
            said += [f"{melody.file}  {caption(melody)}", *(f"  {line}" for line in chart_lines(melody))]
            said += [f"  Changed: {change}" for change in melody.changes]
        said += [f"Also {path}" for path in written if path not in [melody.file for melody in of_file]]
        melodies += of_file
    if not melodies and len(refusals) == 1:
        raise RLTunerError(refusals[0])
    again = [f"--seed {melodies.seed} gives these again"] if melodies else []
    return Result(lines(said, again), melody_data(melodies) | {"refused": refusals}, refusals)
