"""Real tunes as the moments of their traits, in groups of one metre, mode and length."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rltuner.corpus.strains import Strain, by_frame, in_mode, strains_of
from rltuner.errors import InputError
from rltuner.model.decoding import log_likelihood
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.arrays import Array, ByMelodyStep
from rltuner.music.context import Contexts
from rltuner.music.frame import Frame
from rltuner.music.key import MODES
from rltuner.rewards.rules.batch import Batch, plain_batch, remembered
from rltuner.rewards.traits import FORMAT_1_TRAITS, TYPICALITY, finer_traits, running_traits, with_last_bar_apart

_LEAST_STRAINS, ENOUGH_STRAINS, _LARGE_STRAINS, _MOST_STRAINS = 4, 30, 300, 2000
_LEAST_SPREAD = 0.5  # traits are counts, and one that never varies in a few tunes still may
_Z_LIMIT = 3.0
# Rounds spent on these, for each on the length asked for.
_OTHER_LENGTHS = {0.5: 0.15, 2.0: 0.2, 4.0: 0.05}  # by multiples of that length
_LACKING_MODE_SHARE = 0.04
# Each unit of a multiplier lets an error of _SLACK + _DOUBT / strains stand. A few strains are not to be trusted, and
# pushing on and on at what the network cannot learn only spoils the rest.
_SLACK, _DOUBT = 0.02, 2.0


def moments_of(z: Array) -> Array:
    """[3, ...]: what is matched of a standardised trait: up to a limit, its value and half its square; then its excess.

    An excess is only ever charged. Were it paid, a wish for a few more octaves could end in nothing but octaves.
    """
    inner = np.clip(z, -_Z_LIMIT, _Z_LIMIT)
    return np.stack([inner, 0.5 * inner**2, np.log1p(np.abs(z - inner))])


def weighted_moments(z: Array, weights: Array) -> Array:
    """`weights` [3, traits] times `moments_of(z)`, added up, without building them all. `z` is used up."""
    inner, shape = np.clip(z, -_Z_LIMIT, _Z_LIMIT).reshape(len(z), -1), z.shape[1:]
    excess = np.abs(np.subtract(z.reshape(inner.shape), inner, out=z.reshape(inner.shape)), out=z.reshape(inner.shape))
    traits, cells = np.divmod(np.flatnonzero(excess), inner.shape[1])
    total = np.bincount(cells, weights[2, traits] * np.log1p(excess[traits, cells]), inner.shape[1])
    total = total + weights[0] @ inner
    return (total + 0.5 * weights[1] @ np.square(inner, out=inner)).reshape(shape)


def stacked_traits(batch: Batch, names: Sequence[str], log_prior: ByMelodyStep | None = None) -> Array:
    """[traits, batch, steps]. Without `log_prior`, TYPICALITY is 0."""

    def work() -> Array:
        running = running_traits(batch)
        if set(names) - running.keys():
            running |= finer_traits(batch, running)
        if TYPICALITY in names:
            running[TYPICALITY] = np.cumsum(np.zeros(batch.events.shape) if log_prior is None else log_prior, axis=1)
        if set(names) - running.keys():
            running = with_last_bar_apart(batch, running)
        return np.array([running[name] for name in names], dtype=np.float32)

    return remembered(batch, ("traits", *names), work)


@dataclass(frozen=True)
class Group:
    frame: Frame
    strains: int
    share: float
    traits: tuple[str, ...]
    mean: Array  # [traits]
    spread: Array
    real: Array  # [3, traits]: the real strains' moments

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Group":
        traits = tuple(stored.get("traits", FORMAT_1_TRAITS))
        numbers = (np.array(stored[name], np.float32) for name in ("mean", "spread", "real"))
        return cls(Frame.from_json(stored["frame"]), stored["strains"], stored["share"], traits, *numbers)

    @property
    def tolerance(self) -> float:
        return _SLACK + _DOUBT / self.strains

    def moments(self, traits: Array) -> Array:
        """[3, traits, batch], from whole melodies' [traits, batch]."""
        return moments_of((traits - self.mean[:, None]) / self.spread[:, None])

    def errors(self, moments: Array) -> Array:
        """[3, traits]: the real moments less the samples'."""
        return self.real - moments.mean(axis=2)


def trait_names(finely: bool) -> list[str]:
    batch = plain_batch(np.zeros((1, 1), dtype=np.int64), Frame())
    running = running_traits(batch)
    return [*running, *(finer_traits(batch, running) if finely else ())]


def measure_group(
    frame: Frame, events: Array, share: float, traits: list[str], prior: NoteRNN | None = None
) -> dict[str, Any]:
    """As JSON. TYPICALITY needs the `prior`."""

    def whole_traits(part: Array) -> Array:
        log_prior = log_likelihood(prior, Contexts.alike(frame, len(part)), part) if prior else None
        return stacked_traits(plain_batch(part, frame), traits, log_prior)[..., -1]

    parts = np.array_split(events[:_MOST_STRAINS], 1 + events[:_MOST_STRAINS].size // 16_384)
    values = np.concatenate([whole_traits(part) for part in parts], axis=1)
    mean, spread = values.mean(axis=1), np.maximum(values.std(axis=1), _LEAST_SPREAD)
    real = moments_of((values - mean[:, None]) / spread[:, None]).mean(axis=2)
    numbers = {"mean": mean.tolist(), "spread": spread.tolist(), "real": real.tolist()}
    return {"frame": frame.to_json(), "strains": len(events), "share": share, "traits": traits, **numbers}


def _by_size(strains: Iterable[Strain]) -> list[tuple[Frame, Array]]:
    return sorted(by_frame(strains).items(), key=lambda item: -len(item[1]))


def measure_groups(passages: list[Strain], bars: int, broadly: bool, finely: bool = False) -> list[dict[str, Any]]:
    """What to match, as JSON. The first group is the largest of the length asked for.

    `broadly` adds other lengths, and for a large collection the modes that it lacks. `finely` adds the finer traits.
    """
    if broadly and len(strains_of(passages, bars)) < _LEAST_STRAINS:
        bars = min(bars, *sorted((passage.bars for passage in passages), reverse=True)[:_LEAST_STRAINS])
    strains = strains_of(passages, bars)
    found = _by_size(strains)
    if not found or len(found[0][1]) < _LEAST_STRAINS:
        raise InputError(
            f"too few tunes to match: {_LEAST_STRAINS} strains of {bars} bars in one metre and mode are needed; "
            "give more, or fewer bars"
        )
    largest, count = found[0][0], len(found[0][1])
    families = [(1.0, [item for item in found if len(item[1]) >= max(_LEAST_STRAINS, min(ENOUGH_STRAINS, count // 2))])]
    for multiple, share in _OTHER_LENGTHS.items() if broadly else ():
        others = _by_size(strains_of(passages, max(1, int(bars * multiple))))
        families.append((share, [item for item in others if len(item[1]) >= ENOUGH_STRAINS]))
    if broadly and count >= _LARGE_STRAINS:
        lacking = [mode for mode in MODES if mode not in {frame.key.mode for frame, _ in families[0][1]}]
        typical = [strain for strain in strains if strain.frame == largest][:_LARGE_STRAINS]
        families += [(_LACKING_MODE_SHARE, _by_size(in_mode(strain, mode) for strain in typical)) for mode in lacking]
    return [
        measure_group(frame, events, share * len(events) / sum(len(each) for _, each in family), trait_names(finely))
        for share, family in families
        for frame, events in family
    ]
