"""The score inside a compressed MusicXML file."""

import io
import re
import zipfile
import zlib

from rltuner.errors import InputError
from rltuner.files import MEGABYTE, decode_text
from rltuner.music.limits import MAX_FILE_BYTES

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError, ValueError)


def unpack_mxl(data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if not name.startswith(("META-INF", "__MACOSX"))]
            scores = [name for name in names if name.lower().endswith((".xml", ".musicxml"))]
            if "META-INF/container.xml" in archive.namelist():
                with archive.open("META-INF/container.xml") as stream:
                    listed = re.findall(r"""full-path=["']([^"']+)""", decode_text(stream.read(MEGABYTE)))
                scores = [name for name in listed if name in names] or scores
            if scores:
                with archive.open(scores[0]) as stream:
                    text = stream.read(MAX_FILE_BYTES + 1)
    except ZIP_ERRORS as error:
        raise InputError(f"damaged or truncated .mxl archive ({error}); export it again") from None
    if not scores:
        raise InputError("a zip archive with no MusicXML score in it; unpack it and name one file")
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"too large unpacked, over {MAX_FILE_BYTES // MEGABYTE} MB; export the melody's part alone")
    return text
