"""From the page's fields to pieces, as `rltuner.compose` makes them."""

import contextlib
import dataclasses
from collections.abc import Iterator

from rltuner.api.composing import chosen_model, one_by_one
from rltuner.api.melody import Melody
from rltuner.composing.sets import members
from rltuner.errors import InputError
from rltuner.model.blending import MOST_STRENGTH
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.shipped import SHIPPED_NAMES
from rltuner.music.chart import parse_chart
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.key import Key, name_of_fifths
from rltuner.music.meter import Meter
from rltuner.music.styles import STYLES
from rltuner.notation.engraving import counted_beat
from rltuner.settings.composing import Request
from rltuner.settings.declare import Setting, settings_of
from rltuner.studio.asking import FieldError, Json, about, blaming, whole_number
from rltuner.studio.commands import command_words
from rltuner.studio.library import next_number
from rltuner.studio.models import model_flags, open_model
from rltuner.studio.pieces import HEARD, MAX_BARS, Piece, as_source

# Of a composition's settings only `lyrics` can name a file. The primer, which does too, is never the page's to give.
REQUEST = settings_of(Request)
TASTE_FIELDS = ("model", "strength", "blend", "blend_strength")
MOST_PIECES = 12
_MOST_DRAWN = 64
_STRENGTH = Setting("strength", float, 1.0, "", least=0, most=MOST_STRENGTH)


@dataclasses.dataclass(frozen=True)
class Order:
    melodies: Iterator[Melody]
    count: int
    command: list[str]  # that gives them again


def ordered(fields: Json, primer: Melody | None = None) -> Order:
    options, (model, flags) = request_options(fields), _model(fields)
    with blaming(options):
        melodies, seed, _ = one_by_one((), model, primer, options)
        count = len(members(Request(**options), seed)) or options.get("count", 1)
    if count > MOST_PIECES:
        raise FieldError("count", f"a sheet has at most {MOST_PIECES} pieces, not {count}; ask for fewer")

    def blamed() -> Iterator[Melody]:
        with blaming(options):
            yield from melodies

    flags |= {"primer": as_source(primer)} if primer else {}
    if "lyrics" in options and "/" not in options["lyrics"]:  # on one line, which every shell can take
        flags["lyrics"] = " / ".join(options["lyrics"].splitlines())
    return Order(blamed(), count, command_words(["compose"], options | flags | {"seed": seed}))


def is_a_set(fields: Json) -> bool:
    with blaming(options := request_options(fields)):
        return len(members(dataclasses.replace(Request(**options), count=1), 0)) > 1


def request_options(fields: Json) -> Json:
    """The keywords of `compose`."""
    options: Json = {}
    for name in (name for name in REQUEST if name in fields):
        with about(name):
            options[name] = REQUEST[name].value_of(fields[name])
    if "lyrics" in options and "\n" not in options["lyrics"]:
        options["lyrics"] += " /"  # the end of a line, so that it is words and never a path
    whole_number(options, "bars", 1, MAX_BARS)
    whole_number(options, "best_of", 1, _MOST_DRAWN)
    whole_number(options, "count", 1, MOST_PIECES)
    if "mode" in fields and "key" not in options:
        with about("mode"):
            options["key"] = _key_in_mode(options, str(fields["mode"]))
    if "tempo" in options and (meter := _meter_of(options)):
        options["tempo"] *= _beat_quarters(meter)
    return {name: value for name, value in options.items() if value != REQUEST[name].default}


def _key_in_mode(options: Json, mode: str) -> str:
    """The one that suits the chords; else under the style's usual signature, so that a minor hymn is in C."""
    style, meter = STYLES.get(options.get("style", "")), _meter_of(options) or Meter()

    def misfit(key: Key) -> tuple[int, bool, int]:
        chords = []
        with contextlib.suppress(InputError):  # composing says what is wrong with them
            chart = parse_chart(options.get("chords", ""), key, meter)
            chords = [span.chord for span in chart.harmony(meter, 0, len(chart.bars) * meter.bar_steps)]
        outside = sum((tone - key.tonic) % 12 not in key.scale for chord in chords for tone in chord.pitch_classes)
        return (
            outside,
            bool(chords) and chords[0].root != key.tonic,
            abs(key.fifths - (style.key.fifths if style else 1)),
        )

    return str(min((Key.parse(f"{name_of_fifths(fifths)} {mode}") for fifths in range(-5, 7)), key=misfit))


def _meter_of(options: Json) -> Meter | None:
    if "meter" in options:
        with about("meter"):
            return Meter.parse(options["meter"])
    return STYLES[options["style"]].meter if options.get("style") in STYLES else None


def _beat_quarters(meter: Meter) -> float:
    """The page's tempo counts the beats that the score does."""
    return counted_beat(meter) / STEPS_PER_QUARTER


def _model(fields: Json) -> tuple[NoteRNN, Json]:
    """And the flags that name it."""
    chosen = [each for each in (TASTE_FIELDS[:2], TASTE_FIELDS[2:]) if each[0] in fields]
    checkpoint = str(fields["checkpoint"]) if "checkpoint" in fields else None
    models, strengths, flags = [], [], dict[str, list[object]]()
    for name, strength in chosen:
        if len(chosen) > 1 and fields[name] in SHIPPED_NAMES:
            raise FieldError(name, "only tastes that you have taught can be blended; choose one of yours")
        with about(strength):
            strengths.append(_STRENGTH.value_of(fields.get(strength, 1)))
        with about(name):
            models.append(open_model(fields[name], checkpoint))
        for flag, value in model_flags(fields[name]).items():
            flags.setdefault(flag, []).append(value)
    with about("model"):
        model = chosen_model(models, None, None, strengths)
    flags |= {"strength": [*strengths]} if set(strengths) - {1} else {}
    return model, flags | ({"checkpoint": checkpoint} if checkpoint else {})


def source_of(fields: Json) -> Json:
    return {name: fields[name] for name in (*TASTE_FIELDS, "checkpoint", "style") if name in fields}


def new_pieces(fields: Json, made: str, shelf: str = HEARD) -> Iterator[Piece]:
    """Of the melodies that have notes. They are not saved."""
    order, has_notes = ordered(fields), False
    for place, melody in enumerate(order.melodies, 1):
        name = melody.title or f"{(melody.style or 'melody').capitalize().replace('-', ' ')} in {melody.key.printed}"
        source = source_of(fields) | ({"style": melody.style} if melody.style else {})
        piece = Piece(
            melody, name, made, order.command, (place, order.count), source, added_voices=[*melody.voices], shelf=shelf
        )
        if "tempo" in fields and not _meter_of(fields) and (quarters := _beat_quarters(melody.meter)) != 1:
            piece = dataclasses.replace(piece.with_melody(tempo_qpm=melody.tempo_qpm * quarters), is_replayed=True)
        if melody.notes:
            has_notes = True
            yield piece if "title" in fields and order.count == 1 else numbered(piece, place * ("title" in fields))
    if not has_notes:
        raise InputError("every melody came out silent; try again, or with less daring")


def numbered(piece: Piece, number: int = 0) -> Piece:
    """With a title that tells it apart: by default, by its place among all the folder's pieces."""
    return piece.with_melody(title=f"{piece.name}, no. {number or next_number()}")
