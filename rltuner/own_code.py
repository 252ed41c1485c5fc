"""Users' own code: loading it when they name it, telling it apart, and saying where it failed."""

import hashlib
import inspect
import linecache
import marshal
import sys
import traceback
import types
from pathlib import Path
from typing import Any

from rltuner.errors import InputError, OwnCodeError, unknown
from rltuner.files import MEGABYTE, decode_text, read_limited


def load_named(reference: str, folder: Path, what: str) -> tuple[Any, str, str]:
    """Run the file of `file.py:name`, looked for in `folder` first.

    Gives the named object, the reference without its folders, and the hash of the file's text.
    """
    file_name, _, name = reference.rpartition(":")
    written = Path(file_name).expanduser()
    path = written if written.exists() and not (folder / written).exists() else folder / written
    code = decode_text(read_limited(path, MEGABYTE)).replace("\xa0", " ")
    digest = hashlib.sha256(code.encode()).hexdigest()
    module = sys.modules[f"rltuner_own_{digest}"] = types.ModuleType(f"rltuner_own_{digest}")
    module.__file__ = str(path)
    # Tracebacks and hashes of its source must show this text, even if the file has just been edited.
    linecache.cache[str(path)] = (len(code), None, code.splitlines(keepends=True), str(path))
    try:
        exec(compile(code, str(path), "exec", dont_inherit=True), module.__dict__)
    except Exception as error:
        raise InputError(f"{path} raised {type(error).__name__} when imported: {error}; mend the file") from error
    callables = {key: value for key, value in vars(module).items() if callable(value)}
    if name not in callables:
        raise unknown(f"{what} in {path}", name, callables)
    return callables[name], f"{path.name}:{name}", digest


def code_of(function: Any) -> bytes:
    """Its source, or where there is none its bytecode."""
    try:
        return inspect.getsource(function).encode()
    except (OSError, TypeError):
        compiled = getattr(function, "__code__", None)
        return marshal.dumps((compiled.co_code, compiled.co_names, compiled.co_consts), 2) if compiled else b""


def failure(who: str, error: Exception, mend: str) -> OwnCodeError:
    """One line for an error in a user's code, with the last place in it that is no library's."""
    places = traceback.extract_tb(error.__traceback__)
    libraries = ("site-packages", str(Path(__file__).parent))
    own = [place for place in places if not any(library in place.filename for library in libraries)]
    place = (own or places)[-1]
    return OwnCodeError(
        f"{who} raised {type(error).__name__}: {' '.join(str(error).split())[:300]} "
        f"({Path(place.filename).name}, line {place.lineno}); {mend}"
    )
