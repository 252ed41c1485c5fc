"""One melody to an arrangement. Its notes are never changed."""

import dataclasses
import itertools
from collections.abc import Mapping

import numpy as np

from rltuner.arranging.agents import LOWEST_PITCH, Agent, with_voice
from rltuner.arranging.chord_finder import find_chords
from rltuner.arranging.contexts import harmonic_key
from rltuner.arranging.manner import Manner, manner_of
from rltuner.arranging.players_bass import players_bass
from rltuner.errors import InputError
from rltuner.music.accompanied import ALTO, BASS, VOICES
from rltuner.music.chart import parse_chart
from rltuner.music.events import Note
from rltuner.music.harmony import ChordSpan
from rltuner.music.tune import Tune, first_bar_line
from rltuner.settings.arranging import AUTO

MOST_STEPS = 16_384
_ROOM_A_VOICE = (12, 5)  # semitones under the melody's lowest note, for one voice and for a second


def arranged(
    tune: Tune,
    chords: str | None,
    agents: Mapping[str, Agent],
    style: str | None,
    rng: np.random.Generator,
    is_bass_own: bool = False,
) -> Tune:
    """`chords` is a chart, AUTO, or None for the tune's own if it has any. A user's own bass plays in any style."""
    _check(tune, len(agents))
    for_chords, *for_voices = rng.spawn(1 + len(VOICES))
    melody = dataclasses.replace(tune, key=harmonic_key(tune), harmony=[], voices={})
    manner = manner_of(melody, style)
    given = tune.harmony if chords is None else [] if chords == AUTO else _charted(melody, chords)
    found = find_chords(melody, manner, for_chords) if not given or (agents and _has_gaps(melody, given)) else []
    harmony = given or _from_step(found, first_bar_line(tune)) or found
    # Voices need a chord even where none is written, as under a pickup.
    heard = dataclasses.replace(melody, harmony=_filled(harmony, found, tune.length_steps))
    voices: dict[str, list[Note]] = {}
    for voice, voice_rng in zip(VOICES, for_voices):
        if voice == BASS and voice in agents and manner.has_players_bass and not is_bass_own:
            voices[BASS] = players_bass(dataclasses.replace(melody, harmony=harmony), manner.accompaniment, voice_rng)
        elif voice in agents:
            under = dataclasses.replace(heard, voices={BASS: _legato(voices[BASS])} if voices else {})
            voices[voice] = with_voice(under, agents[voice], voice_rng).voices[voice]
    dropped = [f"its own {' and '.join(tune.voices)} left out of the arrangement"] if tune.voices else []
    return dataclasses.replace(
        melody,
        key=tune.key,
        harmony=harmony,
        voices=voices,
        accompaniment=_accompaniment(manner, voices),
        changes=[*tune.changes, *dropped],
    )


def _check(tune: Tune, voices: int) -> None:
    if not tune.notes:
        raise InputError("the melody is silent, so there is nothing to arrange; give one with notes")
    if tune.length_steps > MOST_STEPS:
        raise InputError(
            f"the melody is too long to arrange, over {MOST_STEPS // tune.meter.bar_steps:,} bars of {tune.meter}; "
            "split it"
        )
    lowest, needed = min(note.pitch for note in tune.notes), LOWEST_PITCH + sum(_ROOM_A_VOICE[:voices])
    if voices and lowest < needed:
        names = (f"{tune.key.note_name(pitch)}{tune.key.spell(pitch)[2]}" for pitch in (lowest, needed))
        raise InputError(
            "the melody goes down to {}, which leaves no room below it; move it up by octaves to {} or above, "
            "or ask for no voices".format(*names)
        )


def _charted(tune: Tune, text: str) -> list[ChordSpan]:
    chart, first = parse_chart(text, tune.key, tune.meter), first_bar_line(tune)
    # The last note may be held, or followed by rests, through further bars.
    least, most = (
        max(1, -(-(end - first) // tune.meter.bar_steps)) for end in (tune.notes[-1].start_step + 1, tune.length_steps)
    )
    if not least <= len(chart.bars) <= most:
        times, spare = divmod(most, len(chart.bars))
        mend = "give a chord for each bar" if spare else f'to repeat it, write "|: ... :| x{times}"'
        raise InputError(
            f"the chart has {len(chart.bars)} bar{'s' * (len(chart.bars) > 1)} and the melody {most}"
            f"{' after its pickup' * (first > 0)}; {mend}"
        )
    harmony = chart.harmony(tune.meter, first)
    if not harmony:
        raise InputError(f"the chart has no chord; give some, or {AUTO}")
    return harmony


def _has_gaps(tune: Tune, harmony: list[ChordSpan]) -> bool:
    return sum(span.length_steps for span in harmony) < tune.length_steps


def _from_step(harmony: list[ChordSpan], first: int, end: int = MOST_STEPS) -> list[ChordSpan]:
    cut = ((span.symbol, max(span.start_step, first), min(span.end_step, end)) for span in harmony)
    return [ChordSpan(symbol, start, stop - start) for symbol, start, stop in cut if stop > start]


def _filled(harmony: list[ChordSpan], spare: list[ChordSpan], length_steps: int) -> list[ChordSpan]:
    gaps = zip([0, *(span.end_step for span in harmony)], [*(span.start_step for span in harmony), length_steps])
    fillers = [span for start, end in gaps if end > start for span in _from_step(spare, start, end)]
    return sorted([*harmony, *fillers], key=lambda span: span.start_step)


def _legato(bass: list[Note]) -> list[Note]:
    """As the ear holds it, from one note to the next."""
    return [
        note._replace(length_steps=after.start_step - note.start_step) for note, after in itertools.pairwise(bass)
    ] + bass[-1:]


def _accompaniment(manner: Manner, voices: Mapping[str, list[Note]]) -> str:
    """Three sung parts spell the chords themselves."""
    return "auto" if {BASS, ALTO} <= set(voices) and manner.accompaniment == "block" else manner.accompaniment
