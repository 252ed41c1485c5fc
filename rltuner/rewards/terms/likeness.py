"""Tuning toward real tunes: matching the mean and the spread of each trait.

As with targets, each moment has a multiplier that follows its error. A piece is scored against the tunes of its own
group, and its multipliers are a part shared by all groups and a part of the group's own. A trait that goes with what
the user pays for is let go, or matching would undo their wish.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from rltuner.music.arrays import Array, ByMelody, ByMelodyStep, NamedArrays
from rltuner.music.frame import Frame
from rltuner.music.styles import STYLES
from rltuner.rewards.presets import wishes_in
from rltuner.rewards.rules.batch import Batch, contexts_of, increments
from rltuner.rewards.term import SHORTFALL, Played, RewardTerm, Task
from rltuner.rewards.trait_groups import ENOUGH_TUNES, Group, stacked_traits, step_shares, weighted_moments
from rltuner.settings.declare import setting

_MOST_MULTIPLIER = 3.0
_CEILINGS = np.array([[1.0], [1.0], [0.0]])  # by moment: nothing pushes an excess up
_COVARIANCE_RATE, _LATELY_RATE, _WISH_RATE = 0.08, 0.25, 0.12  # a round
_RIDGE = 0.3
_FAR = 0.45  # a root mean square error
_FAR_STEP = 0.3
# A rule that pays "the more the better" is best answered by a caricature, faster than any multiplier can follow.
_EXCESS_UNDER_A_RULE = 2.0  # nats, for every trait that is far outside real tunes', held or not
_STRAYED, _FIRMNESS = 10.0, (0.1, 4.0)  # the KL divergence at which traits are held as firmly as usual; and the limits
# The correlation with a wish at which a trait is no longer held. A taste mixes qualities, and goes a little with many.
_LET_GO, _LET_GO_FOR_A_TASTE = 0.7, 0.3
# Of `_STRAYED`. Further out, a trait goes with a rule because the model has made a habit of both, and must stay held.
_NEAR = 0.4


def _root_mean_square(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _strayed(played: Played) -> float:
    """The KL divergence from the prior, in units of `_STRAYED`."""
    return float((played.log_policy - played.log_prior).sum(axis=1).mean()) / _STRAYED


class Likeness(RewardTerm):
    place = 200  # last, to see what the others pay

    stay_real: bool | None = setting(
        None, "hold the traits that you do not ask to change at those of real tunes; the natural preset sets it"
    )
    damping: float | None = setting(
        None, "how much a recent error adds to the weights found for like and stay_real, so they swing less", least=0
    )

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._unlikeness = 0.0  # of the latest batch
        self._groups = [Group.from_json(group) for group in task.references["likeness"]]
        # Found weights are noisy, and would drown a rule that is seldom earned before it has moved anything.
        self._yields = task.settings.like is None and bool(wishes_in(task.rules))
        self._let_go = _LET_GO_FOR_A_TASTE if "taste" in task.references else _LET_GO
        shape = self._groups[0].real.shape
        self._state = {
            "multipliers": np.zeros((1 + len(self._groups), *shape)),  # the shared part last
            "covariance": np.eye(shape[0] * shape[1]),  # of the samples' moments, lately
            "errors": np.zeros(shape),  # lately
            "steps": np.zeros(shape),  # lately; what `damping` adds
            # Lately: each trait's correlation with the wishes, times their deviation; and that deviation. So a style
            # in which a wish never comes true has no say.
            "wish": np.zeros((2, shape[1])),
        }

    @classmethod
    def is_wanted(cls, task: Task) -> bool:
        return "likeness" in task.references

    def _group_of(self, batch: Batch) -> int | None:
        """A style's tunes stand only for that style in their own metre and mode; a user's, for any melody."""
        frame = contexts_of(batch).frame

        def differences(own: Frame) -> tuple[bool, ...]:
            chords = bool(own.chords) != bool(frame.chords)
            return own.style != frame.style, own.meter != frame.meter, own.key.mode != frame.key.mode, chords

        frames = [group.frame for group in self._groups]
        nearest = min(frames, key=lambda own: (*differences(own), own.steps != frame.steps))
        return None if nearest.style and any(differences(nearest)) else frames.index(nearest)

    def _is_in_a_practice_key(self, batch: Batch) -> bool:
        """There a style's range has other events, so its register would count as an error in the usual key."""
        frame = contexts_of(batch).frame
        if frame.style is None:
            return False
        return frame.key.tonic not in (STYLES[frame.style].key.tonic, self.task.frame.key.tonic)

    def _running(self, batch: Batch, group: Group) -> Array:
        return stacked_traits(batch, group.traits, group.frame.steps)

    def evaluate(self, batches: Sequence[Batch], rates: Mapping[str, float]) -> dict[str, float]:
        """Under `like`, the root mean square error of the moments, in the real tunes' standard deviations."""
        if self.task.settings.like is None:
            return {}
        groups = [(batch, self._groups[self._group_of(batch) or 0]) for batch in batches]
        errors = [group.errors(group.moments(self._running(batch, group)[..., -1])) for batch, group in groups]
        error = _root_mean_square(np.average(errors, axis=0, weights=[len(batch.events) for batch in batches]))
        return {SHORTFALL: error, "unlikeness": error}

    def _held(self) -> Array:
        """[traits]: 1 for a trait that has nothing to do with the user's wishes, and 0 for one that is let go."""
        weighted, weight = self._state["wish"]
        return np.asarray(np.maximum(1 - (weighted / (weight + 1e-9) / self._let_go) ** 2, 0))

    def reward(self, played: Played) -> ByMelodyStep:
        self._unlikeness = 0.0
        if (index := self._group_of(played.batch)) is None:
            return np.zeros(played.batch.events.shape)
        group, found = self._groups[index], self._state["multipliers"]
        running = self._running(played.batch, group)
        if self.task.settings.like is not None:
            self._unlikeness = _root_mean_square(group.errors(group.moments(running[..., -1])))
        # A trait is judged as it grows, against how the batch grows, so that each step answers for its own part.
        progress = np.cumsum(step_shares(played.batch), axis=1)
        steady = group.mean[:, None, None] * progress
        z = running - steady
        usual = z.mean(axis=1, keepdims=True)
        z += usual[..., -1:] * progress - usual
        z /= group.spread[:, None, None]
        multipliers = found[index] + found[-1] + (self.task.options.get("damping") or 0) * self._state["steps"]
        multipliers *= self._held()
        if self._yields:
            multipliers[-1] -= _EXCESS_UNDER_A_RULE * np.clip(_strayed(played), 0, 1)
        return increments(weighted_moments(z, multipliers.astype(np.float32)))

    def figures(self) -> dict[str, float]:
        return {} if self.task.settings.like is None else {"train/unlikeness": self._unlikeness}

    def wished(self, played: Played, reward: ByMelodyStep) -> ByMelody:
        return np.zeros(len(reward))

    def update(self, played: Played, pace: float) -> None:
        if (index := self._group_of(played.batch)) is None or self._is_in_a_practice_key(played.batch):
            return
        group, state = self._groups[index], self._state
        moments = group.moments(self._running(played.batch, group)[..., -1])
        own, shared, errors = state["multipliers"][index], state["multipliers"][-1], group.errors(moments)

        def follow(name: str, latest: Array, rate: float) -> None:
            state[name] += rate * played.share * (latest - state[name])

        if len(played.wished) > 1:
            follow("covariance", np.cov(moments.reshape(own.size, -1)), _COVARIANCE_RATE)
            traits, wishes = moments[0] - moments[0].mean(axis=1, keepdims=True), played.wished - played.wished.mean()
            weighted = (traits * wishes).mean(axis=1) / (traits.std(axis=1) + 1e-6)
            nearness = float(np.clip(1 - _strayed(played) / _NEAR, 0, 1)) if self._yields else 1.0
            follow("wish", np.array(np.broadcast_arrays(weighted, wishes.std())), nearness * _WISH_RATE)
        follow("errors", errors * self._held(), 2 * _LATELY_RATE)
        error = np.clip(errors, -1, _CEILINGS) * self._held()
        firmness = float(np.clip(_strayed(played), *_FIRMNESS)) if self._yields else 1.0
        say = min(1.0, sum(each.tunes for each in self._groups) / (4 * ENOUGH_TUNES))
        own_step, shared_step = firmness * self._steps(
            error - own * group.tolerance, say * error - shared * group.tolerance
        )
        own += pace * np.sqrt(len(self._groups)) * own_step  # each group has only its share of the rounds
        shared += pace * shared_step
        follow("steps", own_step, _LATELY_RATE)
        np.clip(state["multipliers"], -_MOST_MULTIPLIER, _MOST_MULTIPLIER * _CEILINGS, out=state["multipliers"])

    def _steps(self, *errors: Array) -> Array:
        """Traits that move together share one push, and a fault in how they differ gets its own.

        Far from the tunes the samples' covariance says little about the way there, so each error pushes for itself.
        """
        stacked = np.array(errors)
        if _root_mean_square(self._state["errors"]) > _FAR:
            return _FAR_STEP * stacked
        ridged = self._state["covariance"] + _RIDGE * np.eye(stacked[0].size)
        return np.linalg.solve(ridged, stacked.reshape(len(errors), -1).T).T.reshape(stacked.shape)

    def state(self) -> NamedArrays:
        return {f"likeness_{name}": values for name, values in self._state.items()}

    def load_state(self, state: NamedArrays) -> None:
        """What a run of an earlier format lacks, or kept of other traits, starts afresh."""
        for name, values in self._state.items():
            if (stored := state.get(f"likeness_{name}")) is not None and stored.shape == values.shape:
                values[:] = stored
