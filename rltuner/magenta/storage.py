"""Finding and reading the tensors in TensorFlow 1 checkpoints and `.mag` bundles."""

import os
import re
import tempfile
from pathlib import Path

from rltuner.backend.quiet import tensorflow
from rltuner.errors import DamagedError, InputError, MissingError
from rltuner.files import MEGABYTE, read_limited
from rltuner.music.arrays import Array

_MAX_BYTES = 1000 * MEGABYTE
_TABLE_MAGIC = bytes.fromhex("57fb808b247547db")  # ends a V1 checkpoint, and a V2 checkpoint's index
_V2_ENDING = re.compile(r"\.(index|meta|data-\d{5}-of-\d{5})$")
_BUNDLE_DETAILS, _BUNDLE_CHECKPOINT = 1, 2  # field numbers in GeneratorBundle


def _is_table(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size < 48:
        return False
    with path.open("rb") as stream:
        stream.seek(-8, os.SEEK_END)
        return stream.read() == _TABLE_MAGIC


def prefix_of(path: Path) -> Path | None:
    """The checkpoint or bundle that `path` names, whether by its prefix or by one of its files."""
    prefix = path.with_name(_V2_ENDING.sub("", path.name)) if path.name else path
    named_so = prefix.is_file() and re.search(r"\.(mag|ckpt(-\d+)?)$", prefix.name, re.IGNORECASE)
    return prefix if named_so or _is_table(prefix) or Path(f"{prefix}.index").is_file() else None


def step_of(prefix: Path) -> int:
    match = re.search(r"-(\d+)$", prefix.name)
    return int(match[1]) if match else 0


def prefixes_in(directory: Path) -> list[Path]:
    """Oldest first; at one step, the one with a history last. The `checkpoint` file's paths are another machine's."""
    found = {prefix for file in directory.iterdir() if not file.name.startswith("._") and (prefix := prefix_of(file))}
    return sorted(found, key=lambda prefix: (step_of(prefix), Path(f"{prefix}.npz").exists(), prefix.name))


def read_variables(prefix: Path) -> dict[str, Array]:
    if prefix.suffix.lower() == ".mag":
        files = {"": _bundled_checkpoint(prefix)}
    elif prefix.is_file():
        files = {"": read_limited(prefix, _MAX_BYTES)}
        if not files[""].endswith(_TABLE_MAGIC):
            raise DamagedError(f"{prefix} is {_what(files[''])}, not a whole checkpoint; download or copy it again")
    else:
        parts = [
            file
            for file in prefix.parent.iterdir()
            if file.name.startswith((f"{prefix.name}.index", f"{prefix.name}.data-"))
        ]
        if len(parts) < 2:
            raise MissingError(f"{prefix}.data-00000-of-00001 is missing; copy it beside {prefix.name}.index")
        files = {file.name.removeprefix(prefix.name): read_limited(file, _MAX_BYTES) for file in parts}
    tf = tensorflow()
    # TensorFlow takes a path for a pattern, so a copy under a plain name is read.
    with tempfile.TemporaryDirectory() as folder:
        for ending, data in files.items():
            Path(folder, f"copy{ending}").write_bytes(data)
        try:
            reader = tf.train.load_checkpoint(str(Path(folder, "copy")))
            names = [name for name in reader.get_variable_to_shape_map() if not re.search("/(Adam|Adagrad)", name)]
            return {name: reader.get_tensor(name) for name in names}
        except (tf.errors.OpError, ValueError, RuntimeError, IndexError):
            raise DamagedError(f"{prefix} is damaged or cut short; download or copy it again") from None


def _what(data: bytes) -> str:
    start = data[:500].lstrip(b"\xef\xbb\xbf \r\n\t").lower()
    if start.startswith(b"<"):
        return "a web page" if b"<html" in start else "an XML page (a download's error message)"
    if start.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer"
    return "damaged or cut short" if data else "empty"


def _bundled_checkpoint(path: Path) -> bytes:
    from google.protobuf import empty_pb2, message, unknown_fields

    def fields(data: bytes) -> dict[int, bytes]:
        # A message with no schema keeps every field as unknown, which spares us note-seq and its 500 MB.
        found = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(data))
        return {field.field_number: field.data for field in found if isinstance(field.data, bytes)}

    data = read_limited(path, _MAX_BYTES)
    try:
        bundle = fields(data)
        generator = fields(bundle.get(_BUNDLE_DETAILS, b"")).get(1, b"").decode(errors="replace")
        checkpoint = bundle[_BUNDLE_CHECKPOINT]
    except (message.DecodeError, KeyError):
        raise DamagedError(f"{path} is {_what(data)}, not a Magenta bundle; download it again") from None
    if re.search("attention|lookback|mono|drum|poly|performance|improv|pianoroll", generator):
        raise InputError(
            f"{path} is Magenta's {generator}, which encodes music another way; use basic_rnn or a note-RNN"
        )
    return checkpoint
