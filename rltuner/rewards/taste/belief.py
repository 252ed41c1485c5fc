"""What a few ratings say about a listener, with the doubt kept in.

A rating, +1 or -1, is taken to be a weighted sum of a melody's standardised qualities, plus noise; a comparison is a
rating of the difference between two melodies. Three kinds of
listener are weighed by how well each explains the ratings: one who rates at random, one who goes a little by
everything, and one who goes mainly by one or two qualities. The weights are the average over all of them, so
ratings that fit no kind leave them near zero.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from rltuner.music.arrays import Array

_RANDOM_CHANCE = 0.15
# For each kind of listener: its chance, and the ratings' variance that comes from all qualities and from each main one.
_BROAD, _ONE_MAIN, _TWO_MAIN = (0.25, 0.4, 0.0), (0.3, 0.08, 0.35), (0.3, 0.08, 0.2)
_NOISE_VARIANCE = 0.55
_DRAWS = 400
_ALIKE = 0.2  # the mean square difference of two melodies' qualities; 2 is usual


@dataclass(frozen=True)
class Belief:
    weights: Array  # [qualities]: the posterior mean
    draws: Array  # [draws, qualities]: listeners who might have given these ratings
    certainty: float  # the chance that the ratings are not random
    log_evidence: float

    def scaled(self, units: Array) -> "Belief":
        return replace(self, weights=self.weights * units, draws=self.draws * units)

    def most_telling(self, candidates: Array, count: int) -> list[int]:
        """The rows of `candidates` [melodies, qualities] whose ratings are least foreseen, each given those before."""
        predicted = candidates @ (self.draws - self.draws.mean(axis=0)).T / np.sqrt(len(self.draws))
        covariance = predicted @ predicted.T
        # A melody that is sure to be liked or disliked teaches nothing, however far out it lies.
        foreseen = (candidates @ self.weights) ** 2
        chosen: list[int] = []
        is_heard = np.zeros(len(candidates), dtype=bool)  # or too like one that is, to be judged afresh
        for _ in range(min(count, len(candidates))):
            doubt = np.diag(covariance)
            worth = (covariance**2).sum(axis=0) / (doubt + _NOISE_VARIANCE + foreseen)
            worth[is_heard] = 0
            worth[chosen] = -1
            chosen.append(best := int(worth.argmax()))
            is_heard |= ((candidates - candidates[best]) ** 2).mean(axis=1) < _ALIKE
            covariance = covariance - np.outer(covariance[best], covariance[best]) / (doubt[best] + _NOISE_VARIANCE)
        return chosen


def averaged(first: Belief, second: Belief) -> Belief:
    """Two readings of the same ratings, each by how well it explains them."""
    evidence = float(np.logaddexp(first.log_evidence, second.log_evidence))
    share = float(np.exp(first.log_evidence - evidence))
    of_first = np.diff(np.floor(share * np.arange(_DRAWS + 1))) > 0  # spread evenly, since the draws are in order
    return Belief(
        share * first.weights + (1 - share) * second.weights,
        np.where(of_first[:, None], first.draws, second.draws),
        share * first.certainty + (1 - share) * second.certainty,
        evidence,
    )


def believe(x: Array, y: Array, freedom: int, prominence: Array) -> Belief:
    """From qualities [answers, qualities], the answers, their degrees of freedom, and each quality's prior weight."""
    size, shares = len(prominence), prominence / prominence.sum()
    # Answers that are mostly of one kind vary less, which is no sign of a pattern. A quality also explains less of
    # them, by about the same factor.
    spread = np.sqrt(y @ y / len(y)) if y.any() else 1.0
    x, y, noise = x * np.sqrt(spread), y / spread, 1 - spread * (1 - _NOISE_VARIANCE)
    gram, fit = x.T @ x / noise, x.T @ y / noise

    # Log evidence is counted against that noise alone. A random listener's noise is all the variance.
    random = 0.5 * (y @ y) * (1 / noise - 1) + 0.5 * freedom * np.log(noise)
    variances, log_chances = [np.zeros((1, size))], [np.array([np.log(_RANDOM_CHANCE) + random])]
    for mains, (chance, broad, main) in enumerate((_BROAD, _ONE_MAIN, _TWO_MAIN)):
        choices = np.array(list(itertools.combinations(range(size), mains)), dtype=np.int64)
        prior = shares[choices].prod(axis=1)
        variances.append(broad * shares + main * np.eye(size)[choices].sum(axis=1))
        log_chances.append(
            np.log(chance * prior / prior.sum()) + _log_evidence(gram, fit, broad * shares, choices, main)
        )
    log_chance, variance = np.concatenate(log_chances), np.concatenate(variances)
    chances = np.exp(log_chance - np.logaddexp.reduce(log_chance))

    rng = np.random.default_rng(0)
    picked = np.searchsorted(np.cumsum(chances)[:-1], (np.arange(_DRAWS) + 0.5) / _DRAWS)
    means, draws = np.zeros((2, _DRAWS, size))
    for listener in np.unique(picked[picked > 0]):
        covariance, rows = np.linalg.inv(gram + np.diag(1 / variance[listener])), picked == listener
        means[rows] = covariance @ fit
        draws[rows] = means[rows] + rng.standard_normal((rows.sum(), size)) @ np.linalg.cholesky(covariance).T
    return Belief(means.mean(axis=0), draws, float(1 - chances[0]), float(np.logaddexp.reduce(log_chance)))


def _log_evidence(gram: Array, fit: Array, broad: Array, choices: Array, main: float) -> Array:
    """Of Bayesian linear regression, for each row of `choices`: the qualities with `main` more variance."""
    covariance = np.linalg.inv(gram + np.diag(1 / broad))
    shared = 0.5 * (fit @ covariance @ fit + np.linalg.slogdet(covariance)[1] - np.log(broad).sum())
    if not choices.shape[1]:
        return np.array([shared])
    # What the broad weights leave unexplained.
    left_gram, left_fit = gram - gram @ covariance @ gram, fit - gram @ covariance @ fit
    precision = left_gram[choices[:, :, None], choices[:, None, :]] + np.eye(choices.shape[1]) / main
    solved = np.linalg.solve(precision, left_fit[choices][..., None])[..., 0]
    explained = (left_fit[choices] * solved).sum(axis=1)
    return shared + 0.5 * (explained - np.linalg.slogdet(main * precision)[1])
