"""The logit bias of a song: a chorus above its verses, slurs that move, and notes that suit their chords."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

from rltuner.composing.constraints import EVENTS, IS_PITCH
from rltuner.composing.endings import pitch_classes
from rltuner.composing.particles import Particles
from rltuner.composing.spec import Spec
from rltuner.music.arrays import ByEventMelody
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, MIDDLE_C
from rltuner.music.form import is_chorus
from rltuner.music.harmony import chord_at
from rltuner.music.meter import BEAT

if TYPE_CHECKING:
    from rltuner.songs.song import Song

_USUAL_SPAN = (MIDDLE_C - 5, MIDDLE_C + 17)
_LIFT = 5.0  # semitones from a verse's middle up to a chorus's
_PULL, _MOST_PULL = 0.05, 0.5  # log-odds a semitone, for each semitone that the section's notes are off so far
_SAME_PITCH, _OFF_THE_CHORD = 15.0, 1.2  # the second is for each beat


class SongShape:
    def __init__(self, spec: Spec, song: "Song") -> None:
        steps = spec.frame.steps
        self._is_slurred = np.isin(np.arange(steps), song.slurred_steps)
        self._fixed = np.zeros((steps, EVENT_COUNT))
        # The model does not hear how long a note will be, nor over which chords it will come back.
        strength, onsets = spec.context.strength(steps), song.onsets
        for start, end in itertools.pairwise([*onsets, steps]):
            source = song.echoed_steps.get(start, start)
            for step in (step for step in range(start, end) if strength[step] >= BEAT and step != source):
                if (chord := chord_at(spec.blank.harmony, step)).intervals:
                    self._fixed[source] -= _OFF_THE_CHORD * (
                        ~np.isin(pitch_classes(spec), chord.pitch_classes) & IS_PITCH
                    )
        # For each note's step: where its section starts, and the height that the section is to have.
        self._aims: dict[int, tuple[int, float]] = {}
        kinds = [is_chorus(phrase.section.name) for phrase in song.phrases]
        low, high = spec.context.span or _USUAL_SPAN
        middle, lift = (max(low, _USUAL_SPAN[0]) + min(high, _USUAL_SPAN[1])) / 2, min(_LIFT, (high - low) / 3)
        for index, phrase in enumerate(song.phrases if len(set(kinds)) > 1 else ()):
            if not phrase.bar:
                first = song.steps_of(index)[0]
            self._aims |= dict.fromkeys(song.steps_of(index), (first, middle + lift * (kinds[index] - 0.5)))

    def __call__(self, particles: Particles) -> ByEventMelody:
        step = particles.step
        bias = np.tile(self._fixed[step, :, None], len(particles))
        bias[particles.last, np.arange(len(particles))] -= _SAME_PITCH * self._is_slurred[step]
        if step in self._aims:
            first, aim = self._aims[step]
            so_far = particles.events[first:step].astype(float)
            off = np.where(so_far >= FIRST_PITCH, aim - so_far, 0).sum(axis=0)
            away = (EVENTS - aim)[:, None] * IS_PITCH[:, None]
            bias += away * np.clip(_PULL * off / 3, -_MOST_PULL, _MOST_PULL) - (away / 6) ** 2
        return bias
