"""The features that a further voice sees of the other lines and the chords. As in `inputs`, none ever changes.

All are 0 where nothing is accompanied. Pitches count from the voice's own lowest event, which is a tonic.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from rltuner.music.accompanied import SILENT, VOICES, HeardLine, is_above
from rltuner.music.arrays import Array, ByStep
from rltuner.music.context import Context
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, LOWEST_MIDI

_PITCHES = EVENT_COUNT - FIRST_PITCH
_LINE_SIZES = {
    "degree": 13,
    "height": 73,
    "steps_left": 34,  # until its next note or rest, and whether it is struck now
    "move": 26,
    "next_degree": 13,
    "next_move": 26,
    "next_length": 17,
}
_LOWEST_HEIGHT = {"melody": 0, "bass": -24, "alto": -12, "tenor": -12}
_SOON_STEPS = 8
# Known from the context alone.
AHEAD = {
    "voice_register": 13,
    **{f"{line}_{name}": size for line in _LOWEST_HEIGHT for name, size in _LINE_SIZES.items()},
    "melody_degree_after_next": 13,
    "melody_lowest_soon": 73,
    "melody_notes_left": 9,
    "harmony_root": 13,
    "harmony_kind": 7,
    "harmony_chord": 25,
    "harmony_steps_left": 34,
    "harmony_next_chord": 25,
    "voice": 1 + len(VOICES),
    "others_classes": 4,  # how many pitch classes the other lines sound
    "others_triad": 25,  # the one that they spell, as `harmony_chord`
}
# Events, so they can point: those that would make parallel fifths or octaves, and the chord's nearest tones.
POINTING = (
    *(f"{kind}_to_{line}" for line in _LOWEST_HEIGHT for kind in ("parallel", "antiparallel")),
    *(f"nearest_{tone}" for tone in ("root", "third", "fifth", "missing")),
)
# Known from the context and the voice's own last pitch.
RELATIVE = {
    **{f"{name}_{line}": 13 for line in _LOWEST_HEIGHT for name in ("interval_to", "last_interval_to")},
    **dict.fromkeys(POINTING, EVENT_COUNT + 1),
}
_OF_ITS_OWN_LINE = (
    *("event", "bar_position", "bar_steps_left", "beat_strength", "bars_remaining", "meter", "mode", "last_pitch"),
    *("held_steps", "last_length", "earlier_pitch", "repetitions", "last_degree", "last_move"),
)
# What the voices' network hears, which of those features point, and what a steering of it reads again.
FEATURES = (
    *_OF_ITS_OWN_LINE,
    *(name for name in AHEAD | RELATIVE if not name.startswith(("alto_next", "tenor_next"))),
)
POINTERS = ("last_pitch", "earlier_pitch", *POINTING)
FOR_STEERING = (
    *("last_pitch", "event", "beat_strength", "repetitions", "voice", "others_classes", "harmony_steps_left"),
    *(f"{line}_{name}" for line in ("melody", "bass") for name in ("move", "steps_left")),
    *RELATIVE,
)
# [24, 12]: the degrees of the major triad on each degree, and then of the minor ones.
_TRIADS = np.array([np.isin((np.arange(12) - root) % 12, (0, third, 7)) for third in (4, 3) for root in range(12)])


def _ahead(name: str, context: Context, step: ByStep) -> ByStep | int:
    return _ahead_tables(context)[name][: len(step)] if context.accompanied else 0


PLANNED: dict[str, tuple[int, Callable[[Context, ByStep], ByStep | int]]] = {
    name: (size, partial(_ahead, name)) for name, size in AHEAD.items()
}


def relative(name: str, context: Context) -> Array:
    """[steps + 1, 39]: a RELATIVE feature at each step, for each category of `last_pitch`."""
    if not context.accompanied:
        return np.zeros((context.frame.steps + 1, EVENT_COUNT + 1), dtype=np.int8)
    return _relative_tables(context)[name]


@lru_cache(maxsize=2048)
def _ahead_tables(context: Context) -> dict[str, ByStep]:
    assert context.accompanied
    accompanied, lowest = context.accompanied, LOWEST_MIDI + context.accompanied.shift
    melody = accompanied.melody
    tables = {"voice_register": np.full(len(melody.pitch), 1 + accompanied.shift % 12)}
    for line, floor in _LOWEST_HEIGHT.items():
        of_line = _line_tables(getattr(accompanied, line), lowest + floor)
        tables |= {f"{line}_{name}": values for name, values in of_line.items()}
    struck = np.cumsum(melody.is_note)
    degrees = np.concatenate([tables["melody_degree"][melody.is_note], [0, 0]])
    heights = np.where(tables["melody_height"], tables["melody_height"], 72)
    soon = np.lib.stride_tricks.sliding_window_view(np.pad(heights, (0, _SOON_STEPS - 1), "edge"), _SOON_STEPS)
    tables |= {
        "melody_degree_after_next": degrees[struck + 1],
        "melody_lowest_soon": soon.min(axis=1),
        "melody_notes_left": np.minimum(struck[-1] - struck, 8),
    }
    tables |= _harmony_tables(context)
    sounding = _others_degrees(context)
    in_key = _TRIADS @ np.isin(range(12), context.frame.key.scale).astype(float)
    fits = 4.0 * sounding @ _TRIADS.T + in_key + (tables["harmony_chord"][:, None] == 1 + np.arange(24))
    fits += 0.5 * (tables["bass_degree"][:, None] == 1 + np.arange(24) % 12)
    tables |= {
        "voice": np.full(len(sounding), 1 + VOICES.index(context.frame.voice)),
        "others_classes": sounding.sum(axis=1),
        "others_triad": sounding.any(axis=1) * (1 + fits.argmax(axis=1)),
    }
    return {name: values.astype(np.int8) for name, values in tables.items()}


def _others_degrees(context: Context) -> Array:
    """[steps, 12]: which degrees the other lines sound."""
    assert context.accompanied
    pitches = np.array([getattr(context.accompanied, name).pitch for name in _LOWEST_HEIGHT])[..., None]
    return np.asarray(((pitches != SILENT) & ((pitches - context.accompanied.shift) % 12 == np.arange(12))).any(axis=0))


def _missing_degree(context: Context) -> ByStep:
    """The third, else the root, else the fifth that the other lines leave out of their triad; -1 for none."""
    triad = _ahead_tables(context)["others_triad"].astype(int) - 1
    tones = (triad[:, None] + np.column_stack([4 - triad // 12, 0 * triad, 0 * triad + 7])) % 12
    is_missing = ~np.take_along_axis(_others_degrees(context), tones, axis=1) & (triad >= 0)[:, None]
    return np.where(is_missing.any(axis=1), tones[np.arange(len(tones)), is_missing.argmax(axis=1)], -1)


def _line_tables(line: HeardLine, lowest: int) -> dict[str, ByStep]:
    sounds, struck = line.pitch != SILENT, np.cumsum(line.is_note)
    left = _steps_left(line.is_note | (np.diff(sounds, prepend=False)))
    pitches = line.pitch[line.is_note] - lowest
    # For each note, and a 0 for the note after the last.
    moves = np.append(13 + np.clip(np.diff(pitches, prepend=pitches[:1]), -12, 12), [0])
    return {
        "degree": sounds * (1 + (line.pitch - lowest) % 12),
        "height": sounds * (1 + np.clip(line.pitch - lowest, 0, 71)),
        "steps_left": sounds * (left + 17 * line.is_note),
        "move": line.is_note * moves[struck - 1],
        "next_degree": np.append(1 + pitches % 12, [0])[struck],
        "next_move": moves[struck],
        "next_length": np.append(left[line.is_note], [0])[struck],
    }


def _steps_left(changes: ByStep) -> ByStep:
    """Until the next change or the end: 1 to 16."""
    step, starts = np.arange(len(changes)), np.append(np.flatnonzero(changes), len(changes))
    return np.minimum(starts[np.searchsorted(starts, step, "right")] - step, 16)


def _chord_tones(context: Context) -> Array:
    """[steps, 4]: the degrees of the root, third and fifth, and the kind of chord from 1 to 6; -1 for no chord."""
    chords, which = context.chords_by_step(context.frame.steps)
    rows = np.full((len(chords), 4), -1)
    for row, chord in zip(rows, chords):
        if chord and chord.intervals:
            third = next((each for each in (4, 3, 5, 2) if each in chord.intervals), 0)
            fifth = next((each for each in (7, 6, 8) if each in chord.intervals), 0)
            row[:3] = (chord.root - context.frame.key.tonic + np.array([0, third, fifth])) % 12
            is_plain = third in (3, 4) and fifth == 7
            row[3] = 1 + (third == 3) + 2 * (10 in chord.intervals) if is_plain else 5 if fifth == 6 else 6
    return rows[which]


def _harmony_tables(context: Context) -> dict[str, ByStep]:
    root, third, _, kind = _chord_tones(context).T
    chord = np.where(root >= 0, 1 + root + 12 * ((third - root) % 12 == 3), 0)
    changes = np.diff(chord, prepend=0) != 0
    return {
        "harmony_root": 1 + root,
        "harmony_kind": np.maximum(kind, 0),
        "harmony_chord": chord,
        "harmony_steps_left": (root >= 0) * (_steps_left(changes) + 17 * changes),
        "harmony_next_chord": np.append(chord[changes], [0])[np.cumsum(changes)],
    }


@lru_cache(maxsize=512)
def _relative_tables(context: Context) -> dict[str, Array]:
    assert context.accompanied
    lowest = LOWEST_MIDI + context.accompanied.shift
    own = np.arange(EVENT_COUNT + 1, dtype=np.int16) - 1 - FIRST_PITCH  # negative before the first note
    has_begun, tables = own >= 0, dict[str, Array]()

    def pointer(height: Array, where: Array) -> Array:
        return (where & (height >= 0) & (height < _PITCHES)) * (1 + FIRST_PITCH + height)

    for name in _LOWEST_HEIGHT:
        pitch = getattr(context.accompanied, name).pitch
        now, before = np.append(pitch, np.int16(SILENT))[:, None], np.insert(pitch, 0, SILENT)[:, None]
        last_interval, move = (before - lowest - own) % 12, now - before
        is_perfect = (last_interval == 0) | (last_interval == (7 if is_above(name, context.frame.voice) else 5))
        is_open = has_begun & is_perfect & (now != SILENT) & (before != SILENT) & (move % 12 != 0)
        tables |= {
            f"interval_to_{name}": (has_begun & (now != SILENT)) * (1 + (now - lowest - own) % 12),
            f"last_interval_to_{name}": (has_begun & (before != SILENT)) * (1 + last_interval),
            f"parallel_to_{name}": pointer(own + move, is_open),
            f"antiparallel_to_{name}": pointer(own + move - 12 * np.sign(move), is_open),
        }
    near = np.where(has_begun, own, _PITCHES // 2)
    degrees = np.column_stack([_chord_tones(context)[:, :3], _missing_degree(context)])
    for name, degree in zip(("root", "third", "fifth", "missing"), np.pad(degrees, ((0, 1), (0, 0)), "edge").T):
        tables[f"nearest_{name}"] = pointer(near + (degree[:, None] - near + 6) % 12 - 6, degree[:, None] >= 0)
    return {name: values.astype(np.int8) for name, values in tables.items()}
