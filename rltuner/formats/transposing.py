"""A tune in another key, with all that its file holds."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from rltuner.errors import InputError
from rltuner.formats.abc.writer import score_text
from rltuner.formats.midi.transposing import transposed_midi
from rltuner.formats.musicxml.writer import prepared, score_bytes
from rltuner.music.score import Score
from rltuner.music.source import Heard, Played, Source
from rltuner.music.transposition import Interval
from rltuner.music.tune import Tune
from rltuner.notation.transposing import transposed_score

Music = TypeVar("Music", Tune, Heard)


def transposed(tune: Tune, interval: Interval) -> Tune:
    if not (interval.semitones or interval.fifths):
        return tune
    pitches = [note.pitch for notes in (tune.notes, *tune.voices.values()) for note in notes]
    pitches += [note.pitch for note in tune.source.others] if tune.source else []
    if not all(0 <= pitch + interval.semitones <= 127 for pitch in pitches):
        raise InputError(f"{interval.semitones:+} semitones take its notes out of MIDI's range; transpose it less far")
    return dataclasses.replace(_music(tune, interval), source=tune.source and _source(tune.source, interval))


def _music(music: Music, interval: Interval) -> Music:
    return dataclasses.replace(
        music,
        notes=interval.notes(music.notes),
        voices={name: interval.notes(notes) for name, notes in music.voices.items()},
        harmony=interval.harmony(music.harmony),
        key=interval.key(music.key),
    )


def _source(source: Source, interval: Interval) -> Source:
    def played(notes: Sequence[Played]) -> list[Played]:
        return [note._replace(pitch=note.pitch + interval.semitones) for note in notes]

    moved = dataclasses.replace(
        source,
        make_score=partial(_score, source.make_score, interval),
        bars=[bar._replace(key=interval.key(bar.key)) for bar in source.bars],
        heard=_music(source.heard, interval),
        others=played(source.others),
        beneath=played(source.beneath),
        opening=interval.harmony(source.opening),
    )
    if source.format == "midi":
        return dataclasses.replace(moved, file=transposed_midi(source.file, interval))
    file = score_text(moved.score).encode() if source.format == "abc" else score_bytes(prepared(moved.score))
    return dataclasses.replace(moved, file=file)


def _score(make_score: Callable[[], Score], interval: Interval) -> Score:
    return transposed_score(make_score(), interval)
