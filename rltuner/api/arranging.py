"""`arrange`."""

import dataclasses
import itertools
import os
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np

from rltuner.api.melody import Melodies, Melody, composed_events, melody_of, tune_of
from rltuner.api.model import Model, rnn_of
from rltuner.api.saving import refuse_saving_options
from rltuner.arranging.agents import Agent
from rltuner.arranging.arrange import arranged
from rltuner.arranging.voice_limits import NO_LIMITS, VoiceLimits
from rltuner.errors import InputError, RLTunerError, a_kind, warn
from rltuner.files import PathLike, named_path
from rltuner.formats.transposing import transposed
from rltuner.loading import shipped_voice
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.accompanied import BASS, SATB, VOICES
from rltuner.music.arrays import ByMelody, ByMelodyStep
from rltuner.music.context import Contexts
from rltuner.music.instruments import instrument_name, parse_instrument, playable_range
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.moving import in_meter
from rltuner.music.players import parse_players
from rltuner.music.transposition import Interval, is_semitones, parse_transposition
from rltuner.music.tune import Tune, as_whole
from rltuner.parallel import single_threaded_blas
from rltuner.progress import Progress
from rltuner.reading.reader import tune_readers
from rltuner.rewards.metric import metric_of
from rltuner.settings.arranging import AUTO, ArrangingRequest, is_auto, parse_voices, says_none
from rltuner.settings.declare import checked, listed
from rltuner.settings.documenting import with_options
from rltuner.settings.options import ArrangeOptions

Source = Tune | PathLike
Run = Model | PathLike
_QUICK_BARS = 200  # in all voices: a second or two


@with_options(ArrangingRequest)
def arrange(
    melodies: Source | Iterable[Source], *, dir: Run | Iterable[Run] | None = None, **options: Unpack[ArrangeOptions]
) -> Melodies:
    """Melodies or files, with chords, further voices and written accompaniments.

    `dir` is a run of `train --voice`, or one for each voice. Nothing is written.
    """
    if melodies is None:
        raise InputError("there is nothing to arrange; give a Melody or a file's path")
    refuse_saving_options(options)
    arranger = Arranger(ArrangingRequest(**checked(ArrangingRequest, options)), listed(dir))
    return Melodies((job() for source in listed(melodies) for job in arranger.jobs(source)), arranger.seed)


class Arranger:
    """One request, checked before any melody is read. A melody's arrangement does not depend on the others."""

    def __init__(self, asked: ArrangingRequest, runs: Iterable[Run] = (), progress: bool = False) -> None:
        self._progress = progress
        self._asked, self.seed = asked, secrets.randbelow(10**6) if asked.seed is None else asked.seed
        self._key = None if asked.key is None else Key.parse(asked.key)
        self._meter = None if asked.meter is None else Meter.parse(asked.meter)
        self._instrument = None if asked.instrument is None else parse_instrument(asked.instrument)
        if asked.transpose is not None:
            parse_transposition(asked.transpose)
        own, voices = _own_models(runs), parse_voices(asked.voices)
        if asked.voices is None:
            voices = tuple(own)
        for voice in own.keys() - set(voices) if len(own) < len(VOICES) or not voices else ():
            warn(f"the run {own[voice].name} is ignored, since it writes the {voice}, which voices leaves out")
        self._agents = {voice: _agent(own.get(voice) or shipped_voice(voice)) for voice in VOICES if voice in voices}
        self._is_bass_own = BASS in own
        self._players = None if asked.accompaniment is None else parse_players(asked.accompaniment)

    def jobs(self, source: Source) -> Iterator[Callable[[], Melody]]:
        """One for each tune of a file, so that one bad tune need not lose the rest."""
        if isinstance(source, Tune):
            yield partial(self.arranged, source)
        elif isinstance(source, str | os.PathLike):
            path = named_path(source, "the melody")
            readers = tune_readers(path, self._asked.part, self._asked.tune, self._meter)
            for number, read in enumerate(readers, 1):
                yield partial(self._of_file, read, path, f", tune {number}" * (len(readers) > 1))
        else:
            raise InputError(f"cannot arrange {a_kind(source)}; give a Melody or a file's path")

    def _of_file(self, read: Callable[[], Tune], path: Path, which: str) -> Melody:
        tune = read()
        try:
            return self.arranged(tune)
        except RLTunerError as error:
            raise InputError(f"{path}{which}: {error}") from None

    def arranged(self, melody: Tune, kept: Collection[range] = (), limits: VoiceLimits = NO_LIMITS) -> Melody:
        """A voice that the melody has already stays as it is on the `kept` steps."""
        tune, asked = as_whole(tune_of(melody)), self._asked
        tune = dataclasses.replace(in_meter(tune, self._meter or tune.meter), key=self._key or tune.key)
        tune = dataclasses.replace(tune, voices={}) if says_none(asked.voices) else tune
        tune = self._for_its_players(tune)
        chords, rng = (
            AUTO if is_auto(asked.chords) else asked.chords,
            np.random.default_rng([self.seed, len(tune.notes)]),
        )
        bars, done = len(self._agents) * tune.length_steps // tune.meter.bar_steps, itertools.count(1)
        with single_threaded_blas(), Progress("Arranging", bars, self._progress and bars > _QUICK_BARS) as bar:
            agents = {
                voice: dataclasses.replace(agent, on_bar=lambda: bar.update(min(next(done), bars - 1)))
                for voice, agent in self._agents.items()
            }
            result = arranged(tune, chords, agents, asked.style, rng, self._is_bass_own, kept, limits, self._players)
            bar.update(bars)
        result = dataclasses.replace(result, accompaniment="none") if says_none(asked.accompaniment) else result
        return melody_of(result, events=composed_events(melody) if result.key == melody.key else None)

    def _for_its_players(self, tune: Tune) -> Tune:
        """In the key and for the instrument that were asked for."""
        asked = self._asked
        if asked.transpose is not None:
            tune = transposed(tune, parse_transposition(asked.transpose, tune.key))
        if self._instrument is not None:
            tune = dataclasses.replace(tune, instrument=self._instrument, concert_pitch=False)
            tune = _in_reach(tune, may_move=not is_semitones(asked.transpose or ""))
        return dataclasses.replace(tune, concert_pitch=True) if asked.concert_pitch else tune


def _in_reach(tune: Tune, may_move: bool) -> Tune:
    """A lone melody moves by octaves to where its instrument has the most of it. One among other parts stays."""
    (low, high), name = playable_range(tune.instrument), instrument_name(tune.instrument).lower()

    def outside(semitones: int) -> int:
        return sum(not low <= note.pitch + semitones <= high for note in tune.notes)

    is_alone = not (tune.voices or (tune.source and tune.source.others))
    semitones = min(sorted(range(-36, 37, 12), key=abs), key=outside) if may_move and is_alone else 0
    if count := outside(semitones):
        reach = "-".join(map(tune.key.pitch_name, (low, high)))
        warn(f"the {name} plays {reach}, and {count} of the melody's notes lie outside that; --transpose moves them")
    way = f"{abs(semitones) // 12} octave{'s' * (abs(semitones) > 12)} {'up' if semitones > 0 else 'down'}"
    said = [f"the melody was moved {way}, into the range of the {name}"] if semitones else []
    return dataclasses.replace(transposed(tune, Interval(semitones, 0)), changes=[*tune.changes, *said])


def _own_models(runs: Iterable[Run]) -> dict[str, NoteRNN]:
    models: dict[str, NoteRNN] = {}
    for model in map(rnn_of, runs):
        if not model.frame.voice:
            raise InputError(f"{model.name} writes melodies, not a further voice; name a run of train --voice bass")
        for voice in VOICES if model.frame.voice == SATB else (model.frame.voice,):
            if voice in models:
                raise InputError(f"two runs write the {voice}; name one for each voice")
            models[voice] = model.for_voice(voice)
    return models


def _agent(model: NoteRNN) -> Agent:
    """Takes are chosen by the model's own rules. If some are a user's, whose code is not run unasked, none is."""
    rules = metric_of(model).rules

    def judge(events: ByMelodyStep, contexts: Contexts) -> ByMelody:
        return rules.score(rules.batch(events, contexts))[1].sum(axis=1)

    if rules.left_out:
        return Agent(model)
    return Agent(model, judge, any(rule.source == "on_the_chord" and rule.weight > 0 for rule in rules.rules.values()))
