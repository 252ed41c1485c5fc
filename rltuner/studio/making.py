"""From the page's fields to saved pieces, through `rltuner.compose`."""

from rltuner.api.composing import compose
from rltuner.api.melody import Melodies
from rltuner.errors import InputError
from rltuner.settings.composing import Request
from rltuner.settings.declare import settings_of
from rltuner.studio.asking import Json, about, blaming, whole_number
from rltuner.studio.commands import command_words
from rltuner.studio.models import model_flags, open_model
from rltuner.studio.pieces import MAX_BARS, Piece, save_piece

# Of a composition's settings only `lyrics` can name a file. The primer, which does too, is never the page's to give.
REQUEST = settings_of(Request)
SOURCE_FIELDS = ("model", "checkpoint", "style")
_MOST_DRAWN = 64


def composed(fields: Json, primer: str | None = None) -> tuple[Melodies, list[str]]:
    """The melodies, and the command that gives them again."""
    options: Json = {}
    for name in (name for name in REQUEST if name in fields):
        with about(name):
            options[name] = REQUEST[name].value_of(fields[name])
    if "lyrics" in options and "\n" not in options["lyrics"]:
        options["lyrics"] += " /"  # the end of a line, so that it is words and never a path
    whole_number(options, "bars", 1, MAX_BARS)
    whole_number(options, "best_of", 1, _MOST_DRAWN)
    options = {name: value for name, value in options.items() if value != REQUEST[name].default}
    model, flags = None, {}
    if "model" in fields:
        at = {"checkpoint": str(fields["checkpoint"])} if "checkpoint" in fields else {}
        with about("model"):
            model = open_model(fields["model"], at.get("checkpoint"))
        flags = model_flags(fields["model"]) | at
    with blaming(options):
        melodies = compose(model, primer=primer, **options)
    flags |= {"primer": primer} if primer else {}
    return melodies, command_words(["compose"], flags | options | {"seed": melodies.seed})


def source_of(fields: Json) -> Json:
    return {name: fields[name] for name in SOURCE_FIELDS if name in fields}


def new_pieces(fields: Json) -> list[Piece]:
    melodies, command = composed(fields)
    if not any(melody.notes for melody in melodies):
        raise InputError("every melody came out silent; try again, or with another temperature")
    return [save_piece(piece) for piece in as_pieces(melodies, command, fields)]


def as_pieces(melodies: Melodies, command: list[str], fields: Json) -> list[Piece]:
    """Of those that have notes. They are not saved."""
    name = f"{str(fields.get('style', 'melody')).capitalize()} {(melodies.seed or 0) % 10_000}"
    return [
        Piece(melody, f"{name}-{place}", "Composed", command, (place, len(melodies)), source_of(fields))
        for place, melody in enumerate(melodies, 1)
        if melody.notes
    ]
