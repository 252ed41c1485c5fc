"""How often the beat and the bar lines are found in MIDI files that do not give them.

Each score is spoilt in one or all of four ways, written as MIDI and read. The beat or the bar line is right if 80% of
the melody's notes get their true place in it. Beats are quarters, or dotted quarters in 6/8 and its kin. Notation
is free to double or halve note values and bars, so the last two columns also count a beat or bar of twice or half the
length, if it lines up.
"""

import argparse
import difflib

import numpy as np
from support.data import CORPORA
from support.running import print_table

from recipes.midi_scores import ARCHIVES, midi_bytes, scores
from recipes.pop_songs import pop_song
from rltuner.formats.midi.reader import parse_midi
from rltuner.music.meter import Meter
from rltuner.reading.extraction import to_tune
from rltuner.reading.melody_line import on_steps, top_line

MOST_STEPS = 768
FAULTS = ("shifted start", "no or false signature", "loose timing", "wrong tempo")
CASES = {**{fault: {fault} for fault in FAULTS}, "all four": set(FAULTS)}
POP_CASES = ("one true tempo", "a dense tempo map", "a tempo up to 4% off", "left at 120")


def loosened(score, rng, seconds):
    """Each note early or late with this standard deviation, and held for 60-100% of its length."""
    parts = {}
    for name, notes in score.parts.items():
        starts = notes[:, 0] + rng.normal(0, seconds * score.tempo_qpm / 15, len(notes))
        ends = starts + (notes[:, 1] - notes[:, 0]) * rng.uniform(0.6, 1, len(notes))
        parts[name] = np.column_stack(
            [starts, ends, notes[:, 2], np.clip(notes[:, 3] + rng.normal(0, 6, len(notes)), 1, 127)]
        )
    return score._replace(parts=parts)


def drifting(score, rng, depth):
    """The tempo wanders by about `depth`, over some bars."""
    lengths, turns = rng.uniform(100, 600, 3), rng.uniform(0, 2 * np.pi, 3)

    def wander(steps):
        return (np.sin(2 * np.pi * steps[..., None] / lengths + turns) - np.sin(turns)) @ lengths / (2 * np.pi)

    return score.retimed(lambda steps: steps + depth * wander(steps) / 1.5**0.5)


def spoilt(score, faults, rng):
    """A MIDI file of the score. Its accents go, since those of the Irish tunes give the bar lines away."""
    score, signature, file_qpm = score.unaccented(), score.meter, score.tempo_qpm
    if "shifted start" in faults:
        bar = score.meter.bar_steps
        shift = rng.choice([rng.uniform(0, bar), rng.integers(1, bar), 4 * rng.integers(1, max(2, bar // 4))])
        score = score.retimed(lambda steps: steps + shift)
    if "no or false signature" in faults:
        false = [meter for meter in (Meter(4, 4), Meter(3, 4), Meter(6, 8)) if meter != score.meter]
        signature = [None, Meter(1, 4), false[0], false[-1]][rng.integers(4)]
    if "loose timing" in faults:
        score = loosened(score, rng, rng.uniform(0.008, 0.025))
    if "wrong tempo" in faults:
        file_qpm = rng.choice([120, score.tempo_qpm * rng.uniform(0.7, 1.4)])
        score = drifting(score, rng, rng.choice([0, 0.01, 0.03]) * ("loose timing" in faults))
        score = score.retimed(lambda steps: steps * file_qpm / score.tempo_qpm)
    return midi_bytes(score, signature, [(0, file_qpm)])


def played_pop(song, case, rng):
    """Played into a sequencer, starting anywhere, and sometimes quantized. The signature is mostly 1/4."""
    lead, qpm = rng.uniform(0, 16), song.tempo_qpm
    signature = [Meter(1, 4), None, Meter(4, 4)][rng.choice(3, p=[0.7, 0.1, 0.2])]
    song = loosened(song, rng, rng.uniform(0.005, 0.025) * (rng.random() < 0.75)).retimed(lambda steps: steps + lead)
    if case == "one true tempo":
        return midi_bytes(song, signature, [(0, qpm)])
    if (
        case == "a dense tempo map"
    ):  # a change every beat, after an opening that only lines the file up with a recording
        tempos = [(step, qpm * rng.normal(1, 0.02)) for step in range(24, round(song.melody[:, 1].max()), 4)]
        return midi_bytes(song, signature, [(0, rng.uniform(30, 200)), *tempos])
    file_qpm = 120 if case == "left at 120" else qpm * rng.uniform(0.96, 1.04)
    song = drifting(song, rng, rng.choice([0, 0.01, 0.03]))
    return midi_bytes(song.retimed(lambda steps: steps * file_qpm / qpm), signature, [(0, file_qpm)])


def beat_steps(meter):
    return 6 if meter.denominator == 8 and meter.numerator % 3 == 0 else 4


def judged(score, data):
    """Whether the beat, the half bar and the bar line are right; then the beat and the bar line, doubled or halved."""
    truth = on_steps(
        top_line(parse_midi(midi_bytes(score._replace(parts={"Melody": score.melody}), None, [])).parts[0].notes)[0]
    )
    tune = to_tune(parse_midi(data))
    blocks = difflib.SequenceMatcher(None, *([note.pitch for note in notes] for notes in (truth, tune.notes)), False)
    pairs = [(true + k, found + k) for true, found, size in blocks.get_matching_blocks() for k in range(size)]
    true = np.array([truth[index].start_step for index, _ in pairs])
    found = np.array([tune.notes[index].start_step for _, index in pairs]) - tune.pickup_steps

    def right(true_unit, found_unit, ratios):
        """At each ratio, the longer of the two units must start on one of the shorter."""
        misses = [(found / found_unit - ratio * true / true_unit) / min(1, ratio) for ratio in ratios]
        # Half a sixteenth: a note in a triplet and the same note in 6/8 are in one place.
        slack = [0.5 / min(found_unit, true_unit / ratio) / min(1, ratio) for ratio in ratios]
        return any(np.mean(np.abs(miss - np.round(miss)) < most) >= 0.8 for miss, most in zip(misses, slack))

    beats, bars = (beat_steps(score.meter), beat_steps(tune.meter)), (score.meter.bar_steps, tune.meter.bar_steps)
    halves = [meter.bar_steps // (2 - len(meter.beat_starts) % 2) for meter in (score.meter, tune.meter)]
    either = (1, 2, 0.5)
    return [right(*beats, [1]), right(*halves, [1]), right(*bars, [1]), right(*beats, either), right(*bars, either)]


def shortened(score):
    first = score.melody[:, 0].min() // score.meter.bar_steps * score.meter.bar_steps
    return score.kept(lambda steps: steps < first + MOST_STEPS)


def pickups(irish):
    """The Irish tunes as their files have them, from tick 0, but without accents."""
    outcomes = []
    for score in irish:
        first = round(score.first_step)
        data = midi_bytes(
            score.unaccented().retimed(lambda steps, first=first: steps - first), score.meter, [(0, score.tempo_qpm)]
        )
        tune, pickup = to_tune(parse_midi(data)), -first % score.meter.bar_steps
        outcomes.append((pickup > 0, (tune.pickup_steps, tune.meter) == (pickup, score.meter)))
    has_pickup, is_right = np.array(outcomes).T
    print(
        f"\nWithout accents, {is_right[has_pickup].mean():.1%} of {has_pickup.sum()} Irish pickups are found,", end=" "
    )
    print(f"and {1 - is_right[~has_pickup].mean():.1%} of {(~has_pickup).sum()} tunes with none are misread.")


def is_on_its_grid(score):
    """An opening grace note makes LilyPond's whole file late, so its true bar lines are not known."""
    return np.mean(np.abs(score.melody[:, 0] - np.round(score.melody[:, 0])) < 0.05) > 0.15


def row(name, results):
    return [f"{name} ({len(results)})", *(f"{share:.1%}" for share in np.mean(results, axis=0))]


def report(half, files, rng):
    half = {name: list(filter(is_on_its_grid, each)) for name, each in half.items()}
    sample = [shortened(each[index]) for each in half.values() for index in rng.permutation(len(each))[:files]]
    results = {case: [judged(score, spoilt(score, faults, rng)) for score in sample] for case, faults in CASES.items()}
    rows = [row(case, each) for case, each in results.items()]
    rows.append(row("every case", [result for each in results.values() for result in each]))
    for case in POP_CASES:
        songs = [pop_song(rng) for _ in range(3 * files // 2)]
        rows.append(row(f"pop: {case}", [judged(song, played_pop(song, case, rng)) for song in songs]))
    print_table(["Files", "Beat", "Half bar", "Bar line", "Beat, or doubled", "Bar line, or doubled"], rows)
    pickups(half["cre"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning-half", action="store_true", help="measure on the half that chose the settings")
    parser.add_argument("--files", type=int, default=40, help="from each archive")
    arguments = parser.parse_args()
    half = {
        name: [score for is_reported, score in scores(CORPORA, name) if is_reported != arguments.tuning_half]
        for name in ARCHIVES
    }
    report(half, arguments.files, np.random.default_rng(1 if arguments.tuning_half else 2))


if __name__ == "__main__":
    main()
