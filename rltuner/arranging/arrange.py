"""One melody to an arrangement. Nothing that it has is changed, unless something is asked for in its place."""

import bisect
import dataclasses
import itertools
import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from rltuner.arranging.agents import LOWEST_PITCH, Agent, with_voice
from rltuner.arranging.cadences import with_cadences
from rltuner.arranging.chord_finder import find_chords
from rltuner.arranging.idiom import Idiom, feel_of, idiom_of
from rltuner.arranging.players_bass import players_bass
from rltuner.arranging.sung_harmony import other_notes
from rltuner.arranging.voice_limits import NO_LIMITS, VoiceLimits
from rltuner.errors import InputError
from rltuner.music.accompanied import ALTO, BASS, VOICES
from rltuner.music.accompaniment import is_accompanied, pattern_of
from rltuner.music.chords import NO_CHORD
from rltuner.music.events import Note
from rltuner.music.expression import FERMATA, Marking
from rltuner.music.harmony import ChordSpan
from rltuner.music.moving import within
from rltuner.music.phrases import phrase_ends
from rltuner.music.source import PlayedBar
from rltuner.music.tune import Tune
from rltuner.notation.charts import charted, whole_harmony, with_harmony
from rltuner.notation.clips import as_printed
from rltuner.notation.fermatas import fermatas_of
from rltuner.notation.fitting import bar_at, bars_of, fitted
from rltuner.notation.numbering import first_playings
from rltuner.notation.regular import Regular, bars_within, passages
from rltuner.notation.symbols import can_be_printed, harmony_of, symbols_of
from rltuner.settings.arranging import AUTO

MOST_STEPS = 16_384
_ROOM_A_VOICE = (12, 5, 2)  # semitones under the melody's lowest note, for each voice in turn


def arranged(
    tune: Tune,
    chords: str | None,
    agents: Mapping[str, Agent],
    style: str | None,
    rng: np.random.Generator,
    is_bass_own: bool = False,
    kept: Collection[range] = (),
    limits: VoiceLimits = NO_LIMITS,
    players: Collection[str] | None = None,
) -> Tune:
    """`chords` is a chart, AUTO, or None for the tune's own if it has any. A user's own bass plays in any style.

    A voice that the tune has already stays as it is on the `kept` steps. `players` replace its own.
    """
    _check(tune, len(agents))
    for_chords, *for_voices = rng.spawn(1 + len(VOICES))
    tune = dataclasses.replace(tune, source=tune.source and fitted(tune))
    bars, others = bars_of(tune), other_notes(tune, leaving_out=list(agents))
    bare = dataclasses.replace(tune, harmony=[], voices={})
    views = _views(bare, bars)
    idiom = idiom_of(max((view.tune for view in views), key=lambda each: len(each.notes)), style)
    is_in_four_parts = agents and set(VOICES) <= {*agents, *tune.voices}
    ends = phrase_ends(tune, fermatas_of(tune)) if is_in_four_parts else []
    if ends and tune.source is None and idiom.repertoire == "hymn":
        fermatas = {Marking(FERMATA, end.start_step, end.length_steps) for end in ends}
        tune = dataclasses.replace(tune, markings=sorted({*tune.markings, *fermatas}))
        bars = bars_of(tune)
    if chords not in (None, AUTO):
        tune = with_harmony(tune, charted(tune, chords))
    found: list[ChordSpan] = []
    whole = _typed_notes(tune, bars)
    if chords == AUTO or not tune.harmony or (agents and _has_gaps(tune)):
        for view in views:
            spans = find_chords(view.tune, idiom, for_chords, others=view.heard(others), unbroken=view.heard(whole))
            found += view.back(spans if others else with_cadences(view.tune, spans, view.heard(ends)))
    if chords == AUTO or not tune.harmony:
        tune = with_harmony(tune, _in_print(tune, bars, found, whole))
    played = dataclasses.replace(tune, accompaniment=idiom.accompaniment)
    # To make all playings of a bar alike could put a leap where one ends.
    keeps_repeats = bool(agents) and limits.max_leap is None
    keeps_repeats = keeps_repeats and can_be_printed(whole_harmony(tune), bars, tune.length_steps)
    for voice, voice_rng in ((voice, each) for voice, each in zip(VOICES, for_voices) if voice in agents):
        plays = voice == BASS and idiom.has_players_bass and not (is_bass_own or ends)
        # A sung voice needs a chord even where none is written, as under a pickup.
        harmony = tune.harmony if plays else _filled(tune.harmony, found, tune.length_steps)
        to_come = agents.keys() & VOICES[VOICES.index(voice) :]
        beside = {name: notes for name, notes in tune.voices.items() if name not in to_come}
        under = dataclasses.replace(tune, harmony=harmony, voices=beside)
        notes = []
        for view in _views(under, bars):
            if plays:
                line = players_bass(view.tune, pattern_of(played, view.tune.meter), voice_rng, limits)
            else:
                line = with_voice(
                    _over_a_held_bass(view.tune), agents[voice], voice_rng, limits, view.heard(ends)
                ).voices[voice]
            notes += view.back(line)
        notes = _spliced(tune.voices.get(voice, []), notes, kept)
        notes = within(as_printed(notes, bars), 0, tune.length_steps) if keeps_repeats else notes
        tune = dataclasses.replace(tune, voices=tune.voices | {voice: notes})
    written = tune.players if players is None else dict.fromkeys(players, feel_of(tune, idiom))
    return dataclasses.replace(tune, accompaniment=_accompaniment(tune, idiom, agents), players=written)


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


def _views(tune: Tune, bars: Sequence[PlayedBar]) -> list[Regular]:
    """Each passage in its own key and metre, if it has notes. One that the next goes on from need not close."""
    found = passages(bars_within(bars, tune.length_steps))
    views = [Regular(tune, own, meter, own[0].key) for own, meter in found]
    for view, following in itertools.pairwise(views):
        view.tune.loop = view.tune.key == following.tune.key
    return [view for view in views if view.tune.notes]


def _typed_notes(tune: Tune, bars: Sequence[PlayedBar]) -> list[Note]:
    """ABC has no place for a chord in the middle of a note, so one found there would cut the user's note in two."""
    if not tune.source or tune.source.format != "abc":
        return []
    staff = tune.source.score.staves[tune.source.score.melody_index]
    written = [
        (start + note.start, start + note.end)
        for start, bar in staff.timed_bars()
        for note in bar.layers.get(0, ())
        if note.heads and note.length
    ]
    steps = [
        (math.floor(start + bar.start - bar.written), math.ceil(end + bar.start - bar.written))
        for bar in bars
        for start, end in written[
            bisect.bisect_left(written, (bar.written,)) : bisect.bisect_left(written, (bar.written + bar.length,))
        ]
    ]
    return [Note(0, start, end - start) for start, end in steps]


def _in_print(
    tune: Tune, bars: Sequence[PlayedBar], found: Sequence[ChordSpan], whole: Sequence[Note]
) -> list[ChordSpan]:
    """Found chords as symbols in its bars. Pickups, which have no place in a chart, and opening rests get none."""
    own, length = whole_harmony(tune), tune.length_steps
    first = next((bar.start_step for bar in bars if bar.start_step >= 0 and not bar.is_pickup), 0)
    first = first if found[-1].end_step > first else 0
    spans = [*within(own, bars[0].start_step, first), *_on_beats(within(found, first, length), bars, whole)]
    symbols = symbols_of(spans, bars, length)
    for bar in bars:
        if bar.start_step < first and not bar.is_pickup and not own:
            symbols[bar.written] = ((0, NO_CHORD),)  # also when a repeat comes back to it
    for bar, following in itertools.pairwise(first_playings(bars)):
        if bar.is_pickup and bar.start_step > first and (dropped := symbols[bar.written]):
            symbols[bar.written] = ()
            symbols[following.written] = tuple(({0: dropped[-1][1]} | dict(symbols[following.written])).items())
    return harmony_of(symbols, bars, length)


def _on_beats(harmony: Sequence[ChordSpan], bars: Sequence[PlayedBar], whole: Sequence[Note]) -> list[ChordSpan]:
    """In a bar that was heard in another metre, a change moves to the nearest beat that cuts no `whole` note."""
    changes, inside = {}, {step for note in whole for step in range(note.start_step + 1, note.end_step)}
    for span in harmony:
        bar = bar_at(bars, span.start_step)
        line = bar.start_step - round(bar.phase)
        line += (span.start_step - line) // bar.meter.bar_steps * bar.meter.bar_steps
        beats = [line + beat for beat in bar.meter.beat_starts if bar.start_step <= line + beat < bar.end_step]
        beats = [beat for beat in beats if beat not in inside]
        later = next(step for step in itertools.count(span.start_step) if step not in inside)
        step = min(beats or [later], key=lambda beat: (abs(beat - span.start_step), -beat))
        changes[step if span.start_step > bar.start_step else span.start_step] = span.symbol
    ends = [*list(changes)[1:], harmony[-1].end_step]
    return [ChordSpan(symbol, start, end - start) for (start, symbol), end in zip(changes.items(), ends) if end > start]


def _has_gaps(tune: Tune) -> bool:
    return sum(span.length_steps for span in tune.harmony) < tune.length_steps


def _filled(harmony: list[ChordSpan], spare: list[ChordSpan], length_steps: int) -> list[ChordSpan]:
    gaps = zip([0, *(span.end_step for span in harmony)], [*(span.start_step for span in harmony), length_steps])
    fillers = [span for start, end in gaps if end > start for span in within(spare, start, end)]
    return sorted([*harmony, *fillers], key=lambda span: span.start_step)


def _spliced(old: Sequence[Note], new: list[Note], kept: Collection[range]) -> list[Note]:
    if not old or not kept:
        return new
    edges = [0, *(edge for steps in kept for edge in (steps.start, steps.stop)), MOST_STEPS]
    stretches = enumerate(itertools.pairwise(edges))
    return [note for index, (start, end) in stretches for note in within(old if index % 2 else new, start, end)]


def _over_a_held_bass(tune: Tune) -> Tune:
    """As the ear holds it, from one note to the next."""
    bass = tune.voices.get(BASS, [])
    held = [note._replace(length_steps=after.start_step - note.start_step) for note, after in itertools.pairwise(bass)]
    return dataclasses.replace(tune, voices=tune.voices | {BASS: held + bass[-1:]}) if bass else tune


def _accompaniment(tune: Tune, idiom: Idiom, written: Collection[str]) -> str:
    """Three parts spell the chords themselves. A sequencer gets a track of them all the same, to use or to mute."""
    is_own = len(tune.voices.keys() - set(written)) > 1 or is_accompanied(tune)
    if is_own and tune.source and tune.source.format == "midi":
        return "block" if idiom.accompaniment == "auto" else idiom.accompaniment
    if is_own and tune.accompaniment == "auto":
        return "auto"
    return "auto" if {BASS, ALTO} <= set(tune.voices) and idiom.accompaniment == "block" else idiom.accompaniment
