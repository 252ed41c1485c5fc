"""From what the chord network hears to one good progression: first the roots, then the kind of each chord."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from rltuner.arranging.chord_network import FROM_EACH_ROOT, KINDS, REPERTOIRES, Implied, shipped_chord_model
from rltuner.arranging.idiom import Idiom
from rltuner.arranging.repeats import repeated_steps, section_starts
from rltuner.arranging.slots import Slots, degree_shares, slots_of
from rltuner.arranging.sung_harmony import chord_fits
from rltuner.music.arrays import Array
from rltuner.music.best_path import best_path
from rltuner.music.events import Note
from rltuner.music.harmony import ChordSpan
from rltuner.music.key import MODES, Key
from rltuner.music.numerals import chord_in_key
from rltuner.music.tune import Tune


class Weights(NamedTuple):
    """Beside the log-probability of each root. Chosen on the development tunes."""

    change: float = 0.1  # on the network's odds that the root changes
    move: float = 0.08  # on how usual the move from one root to the next is
    eagerness: float = 0.2  # for any change: the likeliest roots alone change less often than people's
    chance: float = 0.15  # how far a seed may sway the choice


WEIGHTS = Weights()
_FOREIGN_ROOT = {"plain": 1.5, "rich": 0.0, "hymn": 1.5, "dance": 3.0}
# By degree, in major and in minor. A dance's accompanist keeps to few chords; a pop song's has more.
_DANCE_LEANING = ({4: -1.0, 11: -2.0}, {2: -2.0, 9: -2.0})
_MODERN_LEANING = ({2: 0.7, 4: 1.4, 5: 0.8, 7: 0.2, 9: 1.4}, {3: 1.2, 5: 0.3, 7: -0.3, 8: 1.5, 10: 1.5})
_CADENCE = 2.0
_HEARD = 25.0  # log odds for a chord that holds all of the other parts' notes, against one that holds none
_SPELLED = 1.0  # for the share of a dance's notes that are in the chord: dance tunes spell theirs out
_NUMERALS = ("I", "bII", "II", "bIII", "III", "IV", "#IV", "V", "bVI", "VI", "bVII", "VII")
_KINDS, _kind = np.array([*KINDS]), [*KINDS].index
_TONES = np.array([np.isin(np.arange(12), intervals) for intervals in KINDS.values()])
_SCALES = {name: np.isin(np.arange(12), degrees) for name, degrees in MODES.items()}
# A lead sheet names the sixth or the major seventh of a major chord where the melody dwells on it, for this share.
_COLOURS, _DWELT_ON = {"6": 9, "maj7": 11}, 0.3
_FAMILIES = {"": ("", "7", "maj7", "6"), "m": ("m", "m7"), "dim": ("dim", "m7b5")}


def find_chords(
    tune: Tune,
    idiom: Idiom,
    rng: np.random.Generator,
    weights: Weights = WEIGHTS,
    members: int | None = None,
    others: Sequence[Note] = (),
    unbroken: Sequence[Note] = (),
) -> list[ChordSpan]:
    """At most two a bar, from step 0 to the end: the pickup has one too, for the voices to sing. `tune` has none.

    Where `others` sound beside the melody, they have the last word. No chord starts inside an `unbroken` note.
    """
    implied = shipped_chord_model().implied(tune, None if idiom.is_unsure else idiom.repertoire, members)
    if not others:
        return progression(tune, idiom, implied, rng, weights, unbroken=unbroken)
    fits, is_harmony = chord_fits(tune, others)
    chances = implied.chords * np.exp(
        _HEARD * (fits - fits.max(axis=(1, 2), keepdims=True)) * is_harmony[:, None, None]
    )
    chances = chances / chances.sum(axis=(1, 2), keepdims=True)
    return progression(tune, idiom, implied._replace(chords=chances), rng, weights, is_harmony, unbroken)


def progression(
    tune: Tune,
    idiom: Idiom,
    implied: Implied,
    rng: np.random.Generator,
    weights: Weights,
    is_heard: Array | bool = False,
    unbroken: Sequence[Note] = (),
) -> list[ChordSpan]:
    """Where a slot's chord `is_heard` in other parts, it need not be that of the same melody elsewhere."""
    slots = slots_of(tune)
    places = np.clip(slots.start_steps, 0, tune.length_steps - 1)
    sources = np.searchsorted(slots.start_steps, repeated_steps(tune)[places], "right") - 1
    sources = np.where((places == slots.start_steps) & np.logical_not(is_heard), sources, np.arange(len(slots)))
    inside = [step for note in unbroken for step in range(note.start_step + 1, note.end_step)]
    is_held = np.isin(slots.start_steps, inside)
    shares = degree_shares(tune)
    roots = _roots(tune, idiom, slots, shares, sources, is_held, implied, rng, weights)
    starts_anew = np.isin(slots.start_steps, section_starts(tune))
    # Only jazzier chords change their kind over one root, and then at a bar line.
    is_cut = starts_anew | (np.diff(roots, prepend=-1) != 0) | (~slots.is_second & (idiom.repertoire == "rich"))
    chances = implied.chords[np.arange(len(slots)), roots]
    thirds = chances @ _TONES[:, 3] > chances @ _TONES[:, 4]
    is_cut |= is_heard & ~is_held & np.diff(thirds, prepend=thirds[0])
    firsts, chord = np.flatnonzero(is_cut), np.cumsum(is_cut) - 1
    sung = np.add.reduceat(shares, firsts) / np.bincount(chord).astype(np.float32)[:, None]
    suffixes = _suffixes(tune.key, idiom, roots[firsts], np.add.reduceat(chances, firsts), sung)[chord]
    names = {root: root_name(tune.key, root) for root in set(roots)}
    symbols = [names[root] + suffix for root, suffix in zip(roots.tolist(), suffixes[sources].tolist())]
    changes = [
        slot for slot in range(len(slots)) if not slot or starts_anew[slot] or symbols[slot] != symbols[slot - 1]
    ]
    edges = np.clip([*slots.start_steps[changes], tune.length_steps], 0, tune.length_steps).tolist()
    return [ChordSpan(symbols[slot], at, end - at) for slot, at, end in zip(changes, edges, edges[1:]) if end > at]


def _roots(
    tune: Tune,
    idiom: Idiom,
    slots: Slots,
    shares: Array,
    sources: Array,
    is_held: Array,
    implied: Implied,
    rng: np.random.Generator,
    weights: Weights,
) -> Array:
    """[slots], as degrees. All playings of a passage are decided together."""

    def pooled(values: Array) -> Array:
        totals = np.zeros(values.shape)
        np.add.at(totals, sources, values)
        return (totals[sources].T / np.bincount(sources)[sources]).T

    fits = np.log(pooled(implied.chords.sum(axis=2)) + 1e-6) + _leaning(tune.key, idiom)
    if idiom.repertoire == "dance":
        fits += _SPELLED * shares @ _triads(tune.key.mode).T
    # Mostly by the bar, so that chance brings other chords rather than more of them.
    sway = rng.gumbel(size=fits.shape)
    fits += (
        weights.chance * (sway[np.arange(len(slots)) - slots.is_second] + 0.3 * rng.gumbel(size=fits.shape))[sources]
    )
    odds = np.clip(pooled(implied.changes), 1e-4, 1 - 1e-4)
    change = weights.change * np.log(odds / (1 - odds)) + weights.eagerness
    closing = int(np.searchsorted(slots.start_steps, tune.notes[-1].start_step, "right")) - 1
    if (tune.notes[-1].pitch - tune.key.tonic) % 12 in tune.key.triad and not tune.loop:
        # A last note in mid-slot may have its cadence before it, if there is room for the tonic after.
        is_late = slots.start_steps[closing] < tune.notes[-1].start_step and closing + 1 < len(slots)
        closing += bool(is_late and slots.start_steps[closing + 1] < tune.notes[-1].end_step)
        is_home = (tune.notes[-1].pitch - tune.key.tonic) % 12 == 0
        fits[np.isin(sources, sources[closing:]), 0] += _CADENCE * (10 if is_home else 1)
        change[np.isin(sources, sources[max(closing - 1, 0) : closing + 1])] += _CADENCE / 4
    change[is_held | (np.arange(len(slots)) > closing)] = -100
    usual = shipped_chord_model().root_moves[REPERTOIRES.index(idiom.repertoire), int(3 in tune.key.triad)]
    moves = (change[1:, None, None] + weights.move * (usual + 1)) * (1 - np.eye(12))
    first = best_path(fits, moves)
    # The last playing decides, since it may hold the cadence. Then the joins are found again.
    decided = np.zeros(len(slots), dtype=np.int64)
    decided[sources] = first
    is_repeated = np.bincount(sources)[sources] > 1
    return best_path(fits + 1000 * is_repeated[:, None] * np.eye(12)[decided[sources]], moves)


@cache
def _triads(mode: str) -> Array:
    """[roots, degrees]: the notes of the mode's triad on each root, and of a major one on any other."""
    scale = MODES[mode]
    own = {root: [scale[(place + third) % 7] for third in (0, 2, 4)] for place, root in enumerate(scale)}
    return np.array([np.isin(np.arange(12), own.get(root, np.add(root, KINDS[""]) % 12)) for root in range(12)])


def _leaning(key: Key, idiom: Idiom) -> Array:
    """[12]: what is added to each root."""
    leaning = -_FOREIGN_ROOT[idiom.repertoire] * ~np.isin(np.arange(12), (*MODES[key.mode], 10))
    if idiom.is_modern or idiom.repertoire == "dance":
        by_degree = (_MODERN_LEANING if idiom.is_modern else _DANCE_LEANING)[3 in key.triad]
        leaning[list(by_degree)] += list(by_degree.values())
    return leaning


def _suffixes(key: Key, idiom: Idiom, roots: Array, chances: Array, sung: Array) -> Array:
    """[chords]. `chances` are of each kind, and `sung` is each degree's share of the melody over each chord."""
    above, scale = np.take_along_axis(sung, FROM_EACH_ROOT[roots], axis=1), _SCALES[key.mode][FROM_EACH_ROOT[roots]]
    # A chord's tone must not be the chromatic twin of a note in the melody.
    lower, higher, chromatic = FROM_EACH_ROOT[-1], FROM_EACH_ROOT[1], above * ~scale
    twins = np.where(scale, (chromatic[:, lower] + chromatic[:, higher]) / 2, above[:, lower] + above[:, higher])
    is_foreign = ~scale & (above == 0) & ((np.arange(12) != 4) | (roots[:, None] != 7))
    third, other = above[:, [3, 4]], above[:, [4, 3]]
    twins[:, [3, 4]] = other * ((third < other) & ~(scale[:, [3, 4]] & (third > 0)))
    twins[:, [0, 7, 9]] = 0
    strictness = {"rich": 0.0, "dance": 1.5}.get(idiom.repertoire, 2.0 if idiom.is_modern else 0.5)
    costs = (12 * twins * (above == 0) + strictness * is_foreign) @ _TONES.T
    odds = chances / chances.sum(axis=1, keepdims=True) + 1e-6
    families = [family for family in _FAMILIES if family != "dim" or idiom.repertoire != "dance"]
    members, triads = np.array([np.isin(_KINDS, _FAMILIES[each]) for each in families]), [*map(_kind, families)]
    family = (np.log(odds @ members.T) - costs[:, triads]).argmax(axis=1)
    if idiom.repertoire == "rich":
        kinds = _KINDS[np.where(members[family], np.log(odds) - costs, -np.inf).argmax(axis=1)]
        dwelt = above[:, list(_COLOURS.values())]
        return np.where((kinds == "") & (dwelt.max(axis=1) >= _DWELT_ON), np.take([*_COLOURS], dwelt.argmax(1)), kinds)
    kinds, plain, seventh = np.take(families, family), _kind(""), _kind("7")
    is_dominant = (kinds == "") & ~np.isin(roots, (0, 5, 10)) & (idiom.repertoire != "dance" and not idiom.is_modern)
    is_dominant &= (odds[:, seventh] > odds[:, plain]) & (costs[:, seventh] <= costs[:, plain])
    return np.where(is_dominant, "7", kinds)


def root_name(key: Key, root: int) -> str:
    """As the numeral is spelled: B flat in C, never A sharp."""
    if root in MODES[key.mode]:
        return key.note_name(key.tonic + root)
    name = chord_in_key(_NUMERALS[root], Key.parse(key.tonic_name)).root_name
    return name if name not in ("Cb", "Fb", "E#", "B#") else Key().note_name(key.tonic + root)
