"""Compose melodies with a shipped model, a model file or a run.

rltuner compose --count 4 --key "E minor" --meter 6/8 --format mid,wav
rltuner compose --primer "E4 G4 A4:6 G4:2" --chords "Am F C G" --best-of 16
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
from rltuner.errors import InputError
from rltuner.settings.composing import DEFAULT_MODEL, Request


def declare(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--dir", metavar="RUN", help="a run, ours or Magenta's")
    source.add_argument(
        "--model", metavar="NAME|PATH", help=f"folk, song, folk-tuned, song-tuned or a file (default: {DEFAULT_MODEL})"
    )
    add_checkpoint(parser)
    parser.add_argument(
        "--primer", metavar="FILE|NOTES", help='an opening to continue: a file, or notes such as "E4 D4:2 C4:2 r G4:8"'
    )
    add_settings(parser, Request)
    parser.add_argument(
        "--format",
        default="mid",
        help="any of mid, mid0, wav, musicxml, abc, html, png, svg, with commas between (default: mid)",
    )
    add_out(parser)


def run(arguments: argparse.Namespace) -> Result:
    from rltuner.api.composing import compose
    from rltuner.api.model import Model
    from rltuner.api.outputs import parse_formats
    from rltuner.loading import load, restore

    if arguments.checkpoint and not arguments.dir:
        raise InputError("--checkpoint is one of a run's; name the run with --dir")
    formats = parse_formats(arguments.format)
    model = (
        restore(arguments.dir, arguments.checkpoint, with_history=False).model
        if arguments.dir
        else load(arguments.model or DEFAULT_MODEL)
    )
    melodies = compose(Model(model), primer=arguments.primer, **given(arguments, Request))
    files = melodies.save(arguments.out, formats)
    about_primer = [
        f"Primer: {text}" for text in (melodies[0].part and f"part {melodies[0].part}", *melodies[0].changes) if text
    ]
    return Result(
        lines(
            about_primer,
            melody_lines(melodies),
            format_lines(formats, files),
            f"--seed {melodies.seed} gives these again",
        ),
        melody_data(melodies),
    )
