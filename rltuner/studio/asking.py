"""Reading what the page asked, and laying an error or a warning beside its cause."""

import contextlib
import functools
import re
import threading
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from flask import Response, request

from rltuner.errors import InputError, RLTunerError, RLTunerWarning, unknown
from rltuner.settings.declare import converted
from rltuner.studio.wording import plainly

Json = dict[str, Any]

_MOST_CHARACTERS, _MOST_OF_LYRICS = 2000, 10_000
_TURN = threading.Lock()
# How messages speak of a field, where that is not by its name.
_SPOKEN = {"meter": "metre|meter", "chords": "chords?|chart", "voices": "voices?", "lengths": "lengths?"}
_SPOKEN |= {"lyrics": "lyrics|words|stanza", "hymn_meter": "hymn.met(?:er|re)", "accompaniment": "accompaniment|basses"}


class FieldError(InputError):
    def __init__(self, field: str, message: object) -> None:
        super().__init__(str(message))
        self.field = field


def asked(known: Collection[str], may_be_empty: Collection[str] = ()) -> Json:
    """The fields that were filled in. Each is one short value, and none has a name that is not `known`."""
    try:
        body = request.get_json(silent=True)
    except RecursionError:
        body = None
    if not isinstance(body, dict):
        raise InputError("the request is not a JSON object; reload the page")
    for name, value in body.items():
        if name not in known:
            raise unknown("setting", name[:80], known)
        most = _MOST_OF_LYRICS if name == "lyrics" else _MOST_CHARACTERS
        if isinstance(value, list | dict) or len(str(value)) > most:
            raise FieldError(name, f"{name} must be one value of at most {most:,} characters; shorten it")
        if re.search(r"[\x00\ud800-\udfff]", str(value)):
            raise FieldError(name, f"{name} holds a character that is not text; type it again")
    given = {name: value for name, value in body.items() if value is not None}
    return {name: value for name, value in given.items() if str(value).strip() or name in may_be_empty}


def whole_number(fields: Mapping[str, Any], name: str, default: int, most: int, least: int = 1) -> int:
    with about(name):
        number: int = converted(name, fields.get(name, default), int, max(default, least))
        if not least <= number <= most:
            raise InputError(f"{name} must be from {least} to {most:,} in the studio, not {number}")
    return number


@contextlib.contextmanager
def about(field: str) -> Iterator[None]:
    try:
        yield
    except RLTunerError as error:
        raise FieldError(field, error) from None


@contextlib.contextmanager
def blaming(fields: Mapping[str, object]) -> Iterator[None]:
    """An error goes to the field that it speaks of first, by name or by value."""
    try:
        yield
    except FieldError:
        raise
    except RLTunerError as error:
        places = {}
        for name, value in fields.items():
            spoken = _SPOKEN.get(name, name.replace("_", "[-_ ]"))
            if found := re.search(rf"\b(?:{spoken})\b|{re.escape(repr(str(value).strip()))}", str(error)):
                places[name] = found.start()
        if not places:
            raise
        raise FieldError(min(places, key=places.__getitem__), error) from None


@contextlib.contextmanager
def one_at_a_time() -> Iterator[list[warnings.WarningMessage]]:
    """Gives the warnings of the work inside. Neither catching them nor Verovio is safe on two threads."""
    with _TURN, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RLTunerWarning)
        yield caught


def with_warnings(view: Callable[..., Json]) -> Callable[..., Json]:
    """For a view that makes music or opens files: it waits its turn, and its answer lists its warnings."""

    @functools.wraps(view)
    def answer(**arguments: str) -> Json:
        with one_at_a_time() as caught:
            result = view(**arguments)
        lines = (plainly(str(each.message)) for each in caught if issubclass(each.category, RLTunerWarning))
        return result | {"warnings": list(dict.fromkeys(lines))}

    return answer


def attachment(data: bytes) -> Response:
    """The page names the file."""
    return Response(data, mimetype="application/octet-stream", headers={"Content-Disposition": "attachment"})
