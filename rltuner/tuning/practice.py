"""The contexts that a run practises in: those that `compose` gives its model, and a few others."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from rltuner.arranging.practice import PRACTISING, practice_contexts
from rltuner.composing.planner import Planner
from rltuner.music.arrays import Array
from rltuner.music.context import Contexts
from rltuner.music.styles import STYLES
from rltuner.settings.composing import Request
from rltuner.settings.tuning import Settings

# Setting up costs time for each frame and each plan, so melodies share them.
_MELODIES_A_FRAME, _MELODIES_A_PLAN = 12, 4
_LONGEST = 1.6  # times the usual length; a round takes as long as its longest piece
_EVEN_PART = 0.3  # of the usual stake: every style has that much, so none is left out
# A model will be asked for more than its run named. These are the shares of pieces in other modes, and over chords.
_OTHER_MODES = {"minor": 0.1, "dorian": 0.03, "mixolydian": 0.02}
_CHARTS, _CHARTS_SHARE = ("I vi ii V7 I IV V7 I", "I III7 vi II7 ii V7 I I", "I IV I V vi IV V I"), 0.05
# In another key a style's range has other events. A wish for high notes that never met the lowest would settle there.
_OTHER_KEYS, _OTHER_KEYS_SHARE = ("G", "G", "Ab", "A", "Bb", "C"), 0.25
# For a voice: a key and a metre that the run does not name, and the share of rounds in them.
_ELSEWHERE = {(None, None): 0.45, ("C minor", None): 0.2, (None, "3/4"): 0.2, (None, "6/8"): 0.15}


def practised(
    planner: Planner, settings: Settings, rng: np.random.Generator, stakes: Mapping[str, float] | None = None
) -> Contexts:
    """`stakes` say by style how much the user's wishes differ from piece to piece."""
    count = settings.round_melodies
    if planner.frame.voice:
        key, meter = list(_ELSEWHERE)[rng.choice(len(_ELSEWHERE), p=list(_ELSEWHERE.values()))]
        has_key = settings.key or settings.scale or settings.chords
        frame = planner.frame.changed(None if has_key else key, None if settings.meter else meter)
        return practice_contexts(frame, PRACTISING, count, rng)
    if not planner.writes_pieces:
        return planner.contexts(count, rng)
    frames, longest = max(1, count // _MELODIES_A_FRAME), _LONGEST * planner.usual_steps
    drawn = planner.outlines(2 * frames, rng, _shares(planner.styles, stakes or {}))
    outlines = sorted(drawn, key=lambda each: planner.steps(*each) > longest)[:frames]
    rows = []
    for (request, outline), places in zip(outlines, np.array_split(np.arange(count), frames)):
        varied = _varied(request, rng, has_wishes=any((stakes or {}).values()))
        for first in range(0, len(places), _MELODIES_A_PLAN):
            rows += [planner.context(varied, outline, rng)] * len(places[first : first + _MELODIES_A_PLAN])
    return Contexts.of(rows)


def _shares(styles: Sequence[str], stakes: Mapping[str, float]) -> Array | None:
    """A wish that seldom comes true is learned only where it does, so those styles are practised more."""
    if len(styles) < 2 or not any(stakes.values()):
        return None
    usual = np.mean(list(stakes.values()))
    weights = np.array([stakes.get(style, usual) for style in styles]) + _EVEN_PART * usual
    return np.asarray(weights / weights.sum())


def _varied(request: Request, rng: np.random.Generator, has_wishes: bool) -> Request:
    if request.style is None or request.key or request.scale or request.chords:
        return request
    if (luck := rng.random()) > 1 - _OTHER_KEYS_SHARE and has_wishes:
        return dataclasses.replace(request, key=_OTHER_KEYS[rng.integers(len(_OTHER_KEYS))])
    for mode, share in _OTHER_MODES.items():
        if (luck := luck - share) < 0:
            return dataclasses.replace(request, key=f"{STYLES[request.style].key.tonic_name} {mode}")
    return dataclasses.replace(request, chords=_CHARTS[rng.integers(len(_CHARTS))]) if luck < _CHARTS_SHARE else request
