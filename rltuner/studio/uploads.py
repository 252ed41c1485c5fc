"""Files that are dropped on the page. The request's body is the file, and its query has the name."""

import contextlib
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from flask import request

from rltuner.errors import InputError, RLTunerError
from rltuner.files import MEGABYTE
from rltuner.progress import printable
from rltuner.reading.reader import MUSIC_SUFFIXES
from rltuner.studio.folder import HOME, inside

MAX_UPLOAD_BYTES = 5 * MEGABYTE
TOO_LARGE = f"too large, over {MAX_UPLOAD_BYTES // MEGABYTE} MB; use a smaller file"


def upload_name() -> str:
    """As the user knows it. It is only ever shown."""
    return printable(re.split(r"[/\\]", request.args.get("name", ""))[-1])[:120] or "the file"


def upload_suffix() -> str:
    """The content decides the format, so any music suffix will do for a file that has none."""
    suffix = Path(upload_name()).suffix.lower()
    return suffix if suffix in MUSIC_SUFFIXES else ".xml"


@contextlib.contextmanager
def uploaded() -> Iterator[Path]:
    """The file, under a name of ours while it is read. Errors speak of it by the user's."""
    data = request.get_data()
    inside(HOME).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".upload-", dir=HOME) as directory:
        file = Path(directory) / f"tune{upload_suffix()}"
        file.write_bytes(data)
        try:
            yield file
        except RLTunerError as error:
            raise InputError(str(error).replace(str(file), upload_name())) from None
