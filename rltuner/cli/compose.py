"""Compose melodies with a shipped model, a model file or a run.

rltuner compose --style reel --count 4 --format html
rltuner compose --chords "Dm7 G7 | Cmaj7 | Am7 D7 | G7" --swing --format mid,wav
rltuner compose --range C4-G4 --max-leap 4 --lengths quarter,half --count 20 --format html
rltuner compose --style reel --key "D, G, A mixolydian" --format abc,html
rltuner compose --grade 1-4 --count 12 --instrument clarinet --format html
rltuner compose --lyrics words.txt --voices satb --format pdf
rltuner compose --primer "E4 G4 A4:6 G4:2" --best-of 16
rltuner compose --primer my-tune.abc --vary 0.3
rltuner compose --dir checkpoints/mine --strength 0.5 --style waltz
"""

import argparse

from rltuner.cli.common import (
    Result,
    add_checkpoint,
    add_out,
    add_settings,
    format_lines,
    given,
    lines,
    melody_data,
    melody_lines,
)
from rltuner.settings.composing import Request


def declare(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--dir", metavar="RUN", action="append", help="a run, ours or Magenta's; give it again to blend several"
    )
    source.add_argument(
        "--model",
        metavar="NAME|PATH",
        help="melody, folk or song, with or without -tuned, or a file (default: melody-tuned)",
    )
    add_checkpoint(parser)
    parser.add_argument(
        "--strength",
        metavar="X",
        nargs="+",
        action="extend",
        help="how much of what was taught, from 0 (none) to 2; one for all runs, or one for each (default: 1)",
    )
    parser.add_argument(
        "--primer",
        metavar="FILE|NOTES",
        help='an opening to continue, or a tune to rework: a file, or notes such as "E4 D4:2 C4:2 r G4:8"',
    )
    add_settings(parser, Request)
    parser.add_argument(
        "--format",
        default="mid",
        help="any of mid, mid0 (MIDI format 0), wav, musicxml, abc, png, svg, pdf and html (one page of them all, "
        "with scores and players), with commas between (default: mid)",
    )
    add_out(parser)


def run(arguments: argparse.Namespace) -> Result:
    from rltuner.api.composing import chosen_model, compose_for
    from rltuner.api.outputs import parse_formats
    from rltuner.files import as_path, check_writable_folder

    formats = parse_formats(arguments.format)
    check_writable_folder(as_path(arguments.out))
    model = chosen_model(arguments.model, arguments.dir, arguments.checkpoint, arguments.strength)
    melodies = compose_for(formats, model, arguments.primer, given(arguments, Request))
    files = melodies.save(arguments.out, formats)
    about_primer = [
        f"Primer: {text}" for text in (melodies[0].part and f"part {melodies[0].part}", *melodies[0].changes) if text
    ]
    return Result(
        lines(
            about_primer,
            melody_lines(melodies),
            format_lines(formats, files, melodies.is_set),
            f"--seed {melodies.seed} gives these again",
        ),
        melody_data(melodies),
    )
