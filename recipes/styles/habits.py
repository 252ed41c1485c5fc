"""Counting what each style's pieces are usually like."""

import itertools
import json

import numpy as np
from scipy.stats import norm, rankdata

from rltuner.corpus.pieces import Piece, held_to_the_end
from rltuner.model.character import RANKS
from rltuner.model.habits import HABITS_FORMAT, Habits
from rltuner.music.form import FULL_CADENCE, HALF_CADENCE, RUNS_ON, Character, Part, earlier_playing
from rltuner.music.styles import STYLES, Style
from rltuner.pretraining.heard_plans import heard_plan

_DANCES = ("reel", "jig", "hornpipe")
# The ranks, from and to, of a part that can stand alone. A voice that waits for its piano cannot, nor can a chorale
# tune in long notes above a fugue, or a keyboard's figures over three octaves.
_ALONE = {"rests": (1, 5), "accidentals": (1, 4), "span": (2, 9), "density": (3, 99), "variety": (2, 99)}
_OWN_RANKS = {"baroque": {"density": (9, 99), "span": (5, 10), "rests": (1, 4)}, "song": {"density": (4, 99)}}
_MOST_OWN_BARS = 2
_SHRINKAGE = 0.05  # of the correlations, since some styles have few tunes


def stands_alone(character: Character, style: Style) -> bool:
    limits = _ALONE | _OWN_RANKS.get(style.name, {})
    return all(least <= getattr(character, trait) <= most for trait, (least, most) in limits.items())


def _first_two(forms: list[tuple[Part, ...]], style: Style) -> np.ndarray:
    """[pieces, 2 * traits]. A dance counts only where it has the style's own form."""
    pairs = []
    for form in forms:
        characters = list({part.letter: part.character for part in form}.values())
        if style.name in _DANCES:
            if "".join(part.letter for part in form).startswith(style.form):
                pairs.append(characters[0] + characters[1])
        elif style.name == "baroque":  # few and long, and their openings are often a lone subject
            pairs += [
                a + b
                for a, b in itertools.pairwise(characters[:5])
                if stands_alone(a, style) and stands_alone(b, style)
            ]
        elif len(characters) > 1 and all(stands_alone(each, style) for each in characters[:2]):
            pairs.append(characters[0] + characters[1])
    return np.array(pairs)


def _habits(pieces: list[Piece], style: Style) -> Habits:
    own = [
        held_to_the_end(piece) for piece in pieces if piece.style == style.name and piece.strain.meter == style.meter
    ]
    forms, bar = [heard_plan(piece, style.part_bars)[0].form for piece in own], style.meter.bar_steps
    ranks = _first_two(forms, style)
    scores = norm.ppf((rankdata(ranks, axis=0) - 0.5) / len(ranks))
    scores = (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-6)
    correlations = (1 - _SHRINKAGE) * scores.T @ scores / len(scores)
    np.fill_diagonal(correlations, 1)

    # Outside the dances a part that runs on was mostly cut in the wrong place, so only cadences count there.
    is_planned = np.isin(
        range(RUNS_ON + 1), range(1, RUNS_ON + 1) if style.name in _DANCES else (FULL_CADENCE, HALF_CADENCE)
    )
    endings, own_ends = np.zeros((RUNS_ON + 1,) * 2, int), np.zeros((2, 4 * _MOST_OWN_BARS + 1), int)
    endings[:, FULL_CADENCE] = own_ends[:, -1] = 1
    for form in forms:
        for index, part in enumerate(form):
            if (earlier := earlier_playing(form, index)) and part.length_steps == earlier.length_steps:
                endings[earlier.ending, part.ending] += 1
                if (quarters := round(4 * (part.length_steps - part.copied_to) / bar)) < own_ends.shape[1]:
                    own_ends[int(part.ending == earlier.ending), quarters] += 1
    # Another cadence needs a few notes to come to: a bar of a dance, and two of anything slower.
    least = 4 if style.name in _DANCES else 8
    own_ends[0, least] += own_ends[0, :least].sum()
    own_ends[0, :least] = 0
    return Habits(
        [np.bincount(column, minlength=max(RANKS.values()) + 1).tolist() for column in ranks.T],
        correlations.round(3).tolist(),
        (endings.sum(axis=1) * is_planned).tolist(),
        (endings * is_planned).tolist(),
        own_ends.tolist(),
    )


def habits_json(pieces: list[Piece]) -> str:
    styles = {name: vars(_habits(pieces, style)) for name, style in STYLES.items()}
    return json.dumps({"format_version": HABITS_FORMAT, "styles": styles}, separators=(",", ":")) + "\n"
