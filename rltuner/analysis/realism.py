"""How near samples are to real tunes, and whether they are copies."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rltuner.analysis.features import unrewarded_features
from rltuner.corpus.collection import Entry
from rltuner.corpus.heard_context import heard_piece
from rltuner.corpus.strains import all_passages, strains_of
from rltuner.errors import InputError
from rltuner.music.arrays import Array
from rltuner.music.context import Context, Written, batched
from rltuner.music.events import FIRST_PITCH
from rltuner.music.frame import Frame
from rltuner.rewards.trait_groups import stacked_traits, trait_names, whole_figures

COPIED_NOTES = 25
_FOLDS = 5
LEAST_TUNES = 2 * _FOLDS
_MOST_STRAINS = 4000
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


def _features(melodies: Sequence[Written]) -> tuple[dict[str, Array], dict[str, Array]]:
    """Those that `like` rewards, and those that nothing does."""
    traits = whole_figures(melodies, lambda batch: stacked_traits(batch, trait_names()))
    return dict(zip(trait_names(), traits)), unrewarded_features(melodies)


def overlap(first: Array, second: Array) -> float:
    """The share of two distributions' mass in common, over bins at their joint deciles."""
    edges = np.unique(np.quantile(np.concatenate([first, second]), np.linspace(0, 1, 11)[:-1], method="nearest"))
    shares = [
        np.bincount(np.searchsorted(edges, values, "left"), minlength=len(edges) + 1) / len(values)
        for values in (first, second)
    ]
    return float(np.minimum(*shares).sum())


def classifier_auc(features: Array, is_real: Array, groups: Array) -> float:
    """Of a random forest's predictions for rows, and tunes, that it did not see. 0.5 is guessing."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import StratifiedGroupKFold

    scores = []
    for train, test in StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=0).split(features, is_real, groups):
        if len(set(is_real[test])) == 2:
            forest = RandomForestClassifier(150, min_samples_leaf=3, class_weight="balanced", random_state=0, n_jobs=-1)
            scores.append(
                roc_auc_score(
                    is_real[test], forest.fit(features[train], is_real[train]).predict_proba(features[test])[:, 1]
                )
            )
    return float(np.mean(scores))


def longest_shared(samples: Array, tunes: list[Array]) -> Array:
    """[samples]: the most notes in a row whose intervals are those of some real passage, whatever its key or rhythm."""

    def chained(rows: Any, barrier: int) -> tuple[Array, Array]:
        """All intervals in one line, with a mark after each melody that matches nothing on the other side."""
        lines = [np.append(np.diff(row[row >= FIRST_PITCH].astype(np.int64)) + 64, barrier) for row in rows]
        return np.concatenate(lines).astype(np.uint64), np.repeat(np.arange(len(lines)), [len(line) for line in lines])

    (ours, owner), (theirs, _) = chained(samples, 200), chained(tunes, 201)
    longest = np.minimum((samples >= FIRST_PITCH).sum(axis=1), 1)
    # Grow every passage by one interval at a time, keeping only those that still have a twin.
    our_ends, their_ends = np.arange(len(ours)), np.arange(len(theirs))
    our_codes, their_codes, notes = ours.copy(), theirs.copy(), 2
    while len(our_ends):
        our_kept, their_kept = np.isin(our_codes, their_codes), np.isin(their_codes, our_codes)
        longest[owner[our_ends[our_kept]]] = notes
        our_ends, their_ends, notes = our_ends[our_kept] + 1, their_ends[their_kept] + 1, notes + 1
        our_codes = our_codes[our_kept] * _HASH_BASE + ours[our_ends]
        their_codes = their_codes[their_kept] * _HASH_BASE + theirs[their_ends]
    return longest


@dataclass(frozen=True)
class RealTunes:
    """A corpus as it compares with samples: its whole tunes, or its strains of one metre, mode and length."""

    melodies: list[Written]
    tunes: Array  # the number of each one's tune
    whole: list[Array]

    @classmethod
    def of(cls, entries: list[Entry], frame: Frame | None) -> "RealTunes":
        """With no `frame`, the whole tunes."""
        if frame is None:
            pieces = [piece for entry in entries[:_MOST_STRAINS] if (piece := heard_piece(entry))]
            if len(pieces) < LEAST_TUNES:
                raise InputError(f"comparing needs {LEAST_TUNES} real tunes, and there are {len(pieces)}; give more")
            return cls(pieces, np.arange(len(pieces)), [entry.events for entry in entries])
        strains = strains_of(all_passages(entries), frame.bars)
        kinds = Counter(
            (meter, mode) for meter, mode, _ in {(strain.meter, strain.mode, strain.tune) for strain in strains}
        )
        if (found := kinds[frame.meter, frame.key.mode]) < LEAST_TUNES:
            others = (
                ", ".join(f"{count} in {meter} {mode}" for (meter, mode), count in kinds.most_common(3))
                or "none that long"
            )
            raise InputError(
                f"comparing needs {LEAST_TUNES} real tunes with {frame.bars} bars of {frame.meter} "
                f"{frame.key.mode}, and there are "
                f"{found} (it has {others}); give more, or another --key, --meter or --bars"
            )
        alike = [strain for strain in strains if (strain.meter, strain.mode) == (frame.meter, frame.key.mode)][
            :_MOST_STRAINS
        ]
        melodies = [Written(Context(strain.frame), strain.events) for strain in alike]
        return cls(melodies, np.array([strain.tune for strain in alike]), [entry.events for entry in entries])

    def compare(self, samples: dict[str, list[Written]]) -> dict[str, Any]:
        """JSON: for each named set of samples, the AUCs, each feature's distribution and overlap, and copying."""
        real = _features(self.melodies)
        tune_numbers = np.unique(self.tunes, return_inverse=True)[1]
        halves = np.random.default_rng(0).permutation(tune_numbers.max() + 1)[tune_numbers] % 2 == 0
        result: dict[str, Any] = {
            "strains": len(self.melodies),
            "tunes": int(tune_numbers.max() + 1),
            "real": {"auc": _aucs([real], halves, self.tunes), "features": _summaries(real, real)},
        }
        for name, melodies in samples.items():
            found, (_, events) = _features(melodies), batched(melodies)
            is_real = np.arange(len(self.melodies) + len(events)) < len(self.melodies)
            shared = longest_shared(events, self.whole)
            result[name] = {
                "auc": _aucs([real, found], is_real, np.concatenate([self.tunes, -1 - np.arange(len(events))])),
                "features": _summaries(found, real),
                "shared_notes": {"median": float(np.median(shared)), "longest": int(shared.max())},
                "copied_share": float((shared >= COPIED_NOTES).mean()),
            }
        return result


def _aucs(sets: list[tuple[dict[str, Array], dict[str, Array]]], labels: Array, groups: Array) -> dict[str, float]:
    rewarded, unrewarded = (
        np.concatenate([np.column_stack(list(each[kind].values())) for each in sets]) for kind in (0, 1)
    )
    columns = {"all": np.hstack([rewarded, unrewarded]), "unrewarded": unrewarded}
    return {name: classifier_auc(features, labels, groups) for name, features in columns.items()}


def _summaries(found: tuple[dict[str, Array], ...], real: tuple[dict[str, Array], ...]) -> dict[str, Any]:
    return {
        name: {
            "rewarded": kind == 0,
            "mean": float(values.mean()),
            "deviation": float(values.std()),
            "deciles": np.quantile(values, np.linspace(0, 1, 11)).round(4).tolist(),
            "overlap": overlap(values, real[kind][name]),
        }
        for kind in (0, 1)
        for name, values in found[kind].items()
    }
