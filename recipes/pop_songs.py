"""Made-up pop songs: a syncopated melody, fills between its phrases, a piano, and sometimes bass and drums."""

import itertools

import numpy as np

from recipes.midi_scores import DRUMS, Score
from rltuner.music.meter import Meter

_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
_METERS, _METER_SHARES = ("4/4", "3/4", "6/8", "12/8"), (0.88, 0.06, 0.04, 0.02)
_DEGREE_SHARES = np.array([6, 2, 2, 4, 4, 4, 0.1]) / 22.1


def _pitch(degree):
    return 12 * (degree // 7) + _SCALE[degree % 7]


def pop_song(rng, sections=6):
    meter = Meter.parse(rng.choice(_METERS, p=_METER_SHARES))
    bar, is_slow = meter.bar_steps, rng.random() < 0.65
    unit = 1 if is_slow and meter.denominator == 4 else 2  # the shortest note
    has_band, holds = rng.random() < 0.25, rng.random() < 0.5
    kinds = [_section(rng, meter, unit, holds) for _ in range(3)]
    parts, pedals, now = {"MELODY": [], "BRIDGE": [], "PIANO": [], "Bass": [], DRUMS: []}, [], 0
    has_intro = rng.random() < 0.8
    for number in range(sections):
        played, changes = kinds[rng.integers(3)]
        is_intro = number == 0 and has_intro and sections > 1
        for name, notes in played.items():
            if (name in ("Bass", DRUMS) and not has_band) or (is_intro and name == "BRIDGE"):
                continue
            kept = [(start + now, end + now, pitch, loud) for start, end, pitch, loud in notes if rng.random() > 0.05]
            parts["BRIDGE" if is_intro and name == "MELODY" else name] += kept
        pedals += [now + change + rng.uniform(0, 1.2) for change in changes]
        now += 8 * bar
    key, swing = rng.integers(-5, 7), rng.choice([0, 1, 2], p=[0.88, 0.06, 0.06]) * (meter.denominator == 4)
    tables = {name: np.array(notes, dtype=float) for name, notes in parts.items() if notes}
    for name, notes in tables.items():
        notes[:, 2] += key * (name != DRUMS)
        notes[:, 3] = np.clip(notes[:, 3] + rng.normal(0, rng.uniform(0, 12), len(notes)), 1, 127)
    tempo = rng.uniform(58, 92) if is_slow else rng.uniform(92, 140)
    score = Score("pop", tables, meter, tempo, np.array(pedals if rng.random() < 0.5 else []))
    if swing:
        pair = 2 * unit
        score = score.retimed(
            lambda steps: steps // pair * pair + np.interp(steps % pair / pair, [0, 0.5, 1], [0, 2 / 3, 1]) * pair
        )
    return score.retimed(lambda steps: steps + bar)  # room for a pickup


def _section(rng, meter, unit, holds):
    """Eight bars of each part, and the steps where the chord changes."""
    bar = meter.bar_steps
    halves = rng.choice([0, 0.2, 0.6, 0.9]) * (len(meter.beat_starts) % 2 == 0)
    push = rng.choice([0, 0, 0, 0.15, 0.5]) * (meter.denominator == 4)  # how often a chord comes early
    lines = [step for step in range(0, 8 * bar, bar // 2) if step % bar == 0 or rng.random() < halves]
    roots = [rng.choice(7, p=_DEGREE_SHARES)]
    for step in lines[1:]:
        stays = step % (2 * bar) and not halves and rng.random() < 0.3
        roots.append(roots[-1] if stays else rng.choice(7, p=_DEGREE_SHARES))
    changes = [step - unit * (step > 0 and rng.random() < push * (1.5 if step % bar else 0.6)) for step in lines]
    chords = list(zip(changes, [*changes[1:], 8 * bar], lines, roots))

    def root_at(step):
        return roots[max(0, np.searchsorted(lines, step + 2, "right") - 1)]

    melody = _melody(rng, meter, unit, root_at)
    gaps = [(first[0] + 4, second[0]) for first, second in itertools.pairwise(melody) if second[0] - first[0] > 7]
    fills = [
        (step, step + rng.choice([2, 2, 6]), 72 + _pitch(root_at(step) + rng.choice([0, 1, 2, 4])), 70)
        for start, end in gaps
        if rng.random() < 0.5
        for step in range(start + start % 2, end, rng.choice([unit, 2, 4]))
    ]
    pace = rng.choice([2, 4, 6, 16])
    bass = [
        (step, min(step + pace, end), 36 + _pitch(root), 85)
        for start, end, _, root in chords
        for step in range(start, end, pace)
    ]
    piano = _piano(rng, meter, unit, chords, holds)
    return {"MELODY": melody, "BRIDGE": fills, "PIANO": piano, "Bass": bass, DRUMS: _drums(rng, meter)}, changes


def _rhythm(rng, meter, unit, steps, density, syncopation):
    """Onsets, of which some of those on beats come early."""
    chances = density * np.array([0.45 * (unit == 1), 0.85, 1, 1, 1])[meter.strength(steps)]
    onsets = np.flatnonzero(rng.random(steps) < chances)
    is_early = (onsets % 4 == 0) & (rng.random(len(onsets)) < syncopation * (meter.denominator == 4))
    return sorted(set((onsets - is_early * rng.choice([unit, 2])).tolist()))


def _melody(rng, meter, unit, root_at):
    bar, notes, degree = meter.bar_steps, [], rng.integers(0, 8)
    phrase, gate = bar * rng.choice([1, 2, 2, 2]), rng.uniform(0.5, 1)
    entry = rng.choice([-6, -4, -2, 0, 0, 0, 2, 2, 4])
    density, syncopation = rng.uniform(0.55, 1), rng.uniform(0, 0.6)
    rhythms = []
    for _ in range(2):
        stop = entry + phrase - rng.choice([2, 4, 6, 8] if phrase == bar else [4, 8, 10, 14])
        onsets = [step - bar for step in _rhythm(rng, meter, unit, phrase + 2 * bar, density, syncopation)]
        rhythms.append([step for step in onsets if entry <= step <= stop] or [entry])
    for first in range(0, 8 * bar, phrase):
        onsets = [first + step for step in rhythms[rng.random() < 0.3]]
        for start, following in zip(onsets, [*onsets[1:], first + phrase + entry]):
            degree = int(np.clip(degree + rng.choice([-2, -1, -1, 0, 0, 1, 1, 2, 3, -3]), -2, 9))
            if following - start > 2 and (degree - root_at(start)) % 7 not in (0, 2, 4):
                degree -= 1
            notes.append((start, start + gate * (following - start), 60 + _pitch(degree), 100))
    return notes


def _piano(rng, meter, unit, chords, holds):
    """Each hand repeats a rhythm of its own, as a broken chord or struck whole."""
    bar, notes = meter.bar_steps, []
    left, right = (
        set(_rhythm(rng, meter, unit, bar + 1, rng.uniform(0.1, 1.1), rng.choice([0, 0, 0.5])))
        if rng.random() < 0.55
        else set(range(0, bar, rng.choice([2, 2, meter.beat_lengths[0], bar])))
        for _ in range(2)
    )
    if rng.random() < 0.2 and bar == 16:
        left = [{0, 6, 12}, {0, 6, 8, 14}, {0, 3, 6, 8, 11, 14}][rng.integers(3)]
    figure = [[0, 4, 7, 9, 11, 9, 7, 4], [0, 4, 7, 4], [0], [0, 7], [0, 4, 8, 9], [0, 7, 4, 7]][rng.integers(6)]
    is_broken, accent, gate = rng.random() < 0.4, rng.uniform(-3, 12), rng.uniform(0.4, 1.1)
    strikes_change, is_pedal_point, doubles = rng.random() < 0.6, rng.random() < 0.05, rng.random() < 0.25
    for start, end, line, root in chords:
        foot = 0 if is_pedal_point else (root + 2 * (rng.random() < 0.12) + 3) % 7 - 3
        for hand, rhythm in (("left", left), ("right", right)):
            onsets = {
                step
                for step in range(line, end)
                if (step % bar in rhythm) != (step % unit == 0 and rng.random() < 0.04)
            }
            onsets = sorted(onsets - {line} | {start} if hand == "left" or strikes_change else onsets)
            for index, (step, following) in enumerate(itertools.pairwise([*onsets, end])):
                if hand == "left":
                    rise = figure[index % len(figure)]
                    degrees = [(root + rise if rise % 7 else foot + rise) - 14] + [foot - 7] * (doubles and not index)
                else:
                    degrees = [(root + third + 2) % 7 - 2 for third in (0, 2, 4, rng.choice([0, 0, 1, 6]))]
                    degrees = [rng.choice(degrees)] if is_broken and (index or rng.random() < 0.5) else set(degrees)
                release = end - rng.uniform(0, 1) if holds and hand == "left" else step + gate * (following - step)
                loud = 65 + accent * (step % 4 == 0)
                notes += [(step, max(release, step + 0.4), 60 + _pitch(degree), loud) for degree in degrees]
    return notes


def _drums(rng, meter):
    bar, beats = meter.bar_steps, meter.beat_starts
    kicks = {0, *(beats if rng.random() < 0.3 else rng.choice(range(2, bar, 2), rng.integers(3)))}
    snares = [beats[len(beats) // 2]] if rng.random() < 0.15 else beats[1::2]
    pattern = [*((step, 36) for step in kicks), *((step, 38) for step in snares)]
    pattern += [(step, 42) for step in range(0, bar, rng.choice([1, 2, 2, 2]))]
    hits = [(0, 49), *((first + step, sound) for first in range(0, 8 * bar, bar) for step, sound in pattern)]
    return [(step, step + 0.5, sound, 90) for step, sound in hits]
