"""Compose, rework and teach by ear, on a local page. It keeps its work in the folder that it is started in.

rltuner studio
rltuner studio --port 8400 --no-browser
"""

import argparse

from rltuner.cli.common import Result
from rltuner.progress import notice


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", metavar="N", type=int, default=0, help="on this machine only (default: a free one)")
    parser.add_argument("--no-browser", action="store_true", help="only print the address to open")


def run(arguments: argparse.Namespace) -> Result:
    from rltuner.studio.server import Studio

    studio = Studio(arguments.port)

    def serve() -> None:
        notice("The studio is at that address, on this machine only. Ctrl-C ends it; your work is saved as you go.")
        studio.serve(open_browser=not arguments.no_browser)

    return Result(studio.address, {"address": studio.address}, afterwards=serve)
