"""`compose`."""

import dataclasses
import secrets
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from rltuner import loading
from rltuner.api.melody import Melodies, Melody, keep_context, melody_of
from rltuner.api.model import Model, rnn_of
from rltuner.api.outputs import output_formats
from rltuner.api.saving import refuse_saving_options
from rltuner.composing import compose as composing
from rltuner.composing.defaults import completed, leaves_the_kind_open
from rltuner.composing.grades import marked, partners_range
from rltuner.composing.options import parse_range
from rltuner.composing.sets import members
from rltuner.composing.spec import meter_of
from rltuner.errors import InputError
from rltuner.files import PathLike
from rltuner.model.blending import blended
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.shipped import shipped_model
from rltuner.music.accompanied import ALTO
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.players import parse_players
from rltuner.music.styles import STYLES
from rltuner.music.tune import Tune
from rltuner.reading.primer import Primer, open_primer
from rltuner.settings.arranging import AUTO, ArrangingRequest, is_auto, parse_voices
from rltuner.settings.composing import DEFAULT_MODEL, Request
from rltuner.settings.declare import checked, converted, listed
from rltuner.settings.documenting import with_options
from rltuner.settings.options import ComposeOptions

if TYPE_CHECKING:
    from rltuner.rewards.rule_set import RuleSet

Strength = float | Sequence[float]


@with_options(Request)
def compose(
    model: Model | PathLike | Sequence[Model | PathLike] | None = None,
    *,
    dir: PathLike | Sequence[PathLike] | None = None,
    checkpoint: str | int | None = None,
    strength: Strength | None = None,
    primer: Primer | None = None,
    **options: Unpack[ComposeOptions],
) -> Melodies:
    """Melodies from a model, from a run (`dir`), or from several blended. Nothing is written.

    `strength` turns what was taught down or up: 0 is what the run started from, 1 is as taught, and 2 is the most.
    A blend takes one strength, or one for each run. `primer` is a melody, a file or typed notes to continue or rework.
    """
    return compose_for((), chosen_model(model, dir, checkpoint, strength), primer, dict(options))


def chosen_model(model: Any, runs: Any, checkpoint: str | int | None, strength: Any) -> NoteRNN:
    models, runs = listed(model), listed(runs)
    if not runs and checkpoint is not None:
        raise InputError("--checkpoint is one of a run's; name the run with --dir")
    if models and runs:
        raise InputError("both a model and a run (dir) were named; keep one")
    opened = [*map(rnn_of, models), *(loading.restore(run, checkpoint, with_history=False).model for run in runs)]
    strengths = [converted("strength", each, float) for each in listed(strength)]
    return blended(opened or [shipped_model(DEFAULT_MODEL)], strengths or [1])


def compose_for(
    formats: Sequence[str],
    rnn: NoteRNN,
    primer: Primer | None,
    request: dict[str, Any],
    rules: "RuleSet | None" = None,
) -> Melodies:
    """What one of the `formats` could not hold is refused first. `rules` choose among `best_of`."""
    return Melodies(*one_by_one(formats, rnn, primer, request, rules))


def one_by_one(
    formats: Sequence[str],
    rnn: NoteRNN,
    primer: Primer | None,
    request: dict[str, Any],
    rules: "RuleSet | None" = None,
) -> tuple[Iterator[Melody], int, bool]:
    """The same melodies, each arranged only when it is asked for; their seed; and whether they are a set."""
    refuse_saving_options(request)
    asked = Request(**checked(Request, request))
    if asked.grade is not None and primer is not None:
        raise InputError("--grade writes new exercises; leave out --primer")
    parse_players(asked.accompaniment)
    seed = secrets.randbelow(1_000_000_000) if asked.seed is None else asked.seed
    if not (wanted := members(asked, seed)):
        return _melodies(formats, rnn, primer, dataclasses.replace(asked, seed=seed), rules, asked.range), seed, False

    def the_set() -> Iterator[Melody]:
        rng, written = np.random.default_rng([seed, len(wanted)]), dict[Request, list[Melody]]()
        for own in wanted:
            if own not in written:  # pieces that are asked for alike are written together, so that they all differ
                together = dataclasses.replace(own, count=wanted.count(own), seed=int(rng.integers(2**62)))
                written[own] = [*_melodies(formats, rnn, primer, together, rules, asked.range or partners_range(own))]
                for melody in written[own]:
                    melody.title = melody.title or f"{(melody.style or 'melody').capitalize()} in {melody.key.printed}"
                    melody.markings += marked(melody, int(own.grade), rng) if own.grade else []
            if written[own]:
                yield written[own].pop(0)

    return the_set(), seed, len(wanted) > 1


def _melodies(
    formats: Sequence[str],
    rnn: NoteRNN,
    primer: Primer | None,
    asked: Request,
    rules: "RuleSet | None",
    duet_range: str | None,
) -> Iterator[Melody]:
    def check(blank: Tune, count: int) -> None:
        for name in formats:
            output_formats()[name].check(blank, count)

    if agent := rnn if rnn.frame.voice else None:
        rnn, asked, rules = shipped_model(DEFAULT_MODEL), _for_voice(asked, agent.frame), None
    has_auto_chords = is_auto(asked.chords)
    asked = dataclasses.replace(asked, chords=None) if has_auto_chords else asked
    is_open, asked = leaves_the_kind_open(asked, primer is not None), completed(rnn, asked, primer is not None)
    opening = None if primer is None else open_primer(primer, asked.part, meter_of(rnn, asked))
    pieces, seed = composing.compose(rnn, asked, opening, check, rules)
    # Whoever leaves everything to a model of whole pieces gets them with chords.
    has_auto_chords |= is_open and not asked.chords and (asked.has_words or any(piece.tune.form for piece in pieces))
    arranging = ArrangingRequest(AUTO if has_auto_chords else None, asked.voices, asked.accompaniment, seed=seed)
    melodies: Iterable[Melody] = (melody_of(piece.tune, events=piece.events) for piece in pieces)
    if arranging.chords or parse_voices(asked.voices) or asked.accompaniment or agent:
        from rltuner.api.arranging import Arranger
        from rltuner.arranging.voice_limits import VoiceLimits

        nearest = rnn.repertoire if rnn.forms and rnn.repertoire in STYLES else None
        arrangers = {
            style: Arranger(dataclasses.replace(arranging, style=style or nearest), [Model(agent)] if agent else [])
            for style in {piece.style for piece in pieces}
        }
        is_duet = (parse_voices(asked.voices) or (agent and (agent.frame.voice,))) == (ALTO,)
        span = parse_range(duet_range) if duet_range and is_duet else None
        limits = VoiceLimits(
            asked.max_leap, bool(asked.scale or pieces[0].tune.key.custom_scale), span, bool(asked.lengths)
        )
        melodies = (
            arrangers[piece.style].arranged(each, piece.kept, limits) if each.notes else each
            for each, piece in zip(melodies, pieces)
        )
    asks_for_chords = arranging.chords or asked.chords or asked.accompaniment
    for melody, piece in zip(melodies, pieces):
        if opening and opening.voices and asked.reworks and not (opening.harmony or asks_for_chords):
            # A part-song that had no chord symbols gets none unasked.
            melody.harmony, melody.accompaniment = [], opening.accompaniment
        melody.style = piece.style
        if asked.concert_pitch or (asked.instrument and melody.source):
            melody.concert_pitch = asked.concert_pitch
        if piece.context:
            keep_context(melody, piece.context)
        yield melody


def _for_voice(asked: Request, frame: Frame) -> Request:
    """A further voice's model needs a melody to sing under: unless told otherwise, a hymn in the voice's frame."""
    if asked.style:
        return asked
    key = asked.key or (None if frame.key == Key() else str(frame.key))
    return dataclasses.replace(asked, style="hymn", key=key, meter=asked.meter or str(frame.meter))
