"""The tuning task as a Gymnasium environment, one event at a time.

gymnasium.make("rltuner.gym:rltuner/Melody-v0", preset="musical")
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from rltuner.api.melody import Melody
from rltuner.composing.objective import Objective
from rltuner.errors import InputError, optional_import
from rltuner.files import PathLike
from rltuner.loading import load
from rltuner.model.model import Model, Player, draw_primer
from rltuner.music.events import EVENT_COUNT, Array, decode
from rltuner.rules.ruleset import Rules, as_rules
from rltuner.settings.declare import checked
from rltuner.settings.tuning import Settings, frame_for

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = optional_import("gymnasium", "notebook")

__all__ = ["MelodyEnv"]


class MelodyEnv(gymnasium.Env[Array, int]):
    """An action is an event, and its reward is `log p(event) + theory / c`, as in training.

    An observation is the melody so far, with 38 in the steps still to come. `info` has the prior's
    `prior_probabilities` for the next event, a Magenta network's `primer`, and after a step each rule's reward.
    """

    def __init__(
        self,
        prior: Model | PathLike = Settings.prior,
        preset: Rules | PathLike = Settings.preset,
        *,
        c: float | None = None,
        key: str | None = None,
        meter: str | None = None,
        bars: int | None = None,
        chords: str | None = None,
    ) -> None:
        self._prior, rules = load(prior), as_rules(preset)
        given = rules._preset.settings.get("", {}) | checked(
            Settings, {"c": c, "key": key, "meter": meter, "bars": bars, "chords": chords}
        )
        self._frame = frame_for(Settings(**given), self._prior._frame)
        self._objective = Objective.of(rules, given).for_frame(self._frame)
        self._events = np.full(self._frame.steps, EVENT_COUNT)
        self._step = self._frame.steps
        self.action_space = gymnasium.spaces.Discrete(EVENT_COUNT)  # type: ignore[assignment]
        self.observation_space = gymnasium.spaces.MultiDiscrete(self._events + 1)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._events[:], self._step = EVENT_COUNT, 0
        self._primer = draw_primer(self._prior, 1, self.np_random)
        self._player = Player(self._prior, self._frame, 1, self._frame.steps + 1, self._primer, with_prior=False)
        return self._events.copy(), self._look_ahead()

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self._step == self._frame.steps:
            raise InputError("no melody is under way; call reset")
        if not self.action_space.contains(action):
            raise InputError(f"{action!r} is not an event; choose from 0 to {EVENT_COUNT - 1}")
        self._events[self._step] = action
        self._step += 1
        batch = self._objective.rules._batch(self._events[None, : self._step], self._frame, self._primer)
        scores, theory = self._objective.rule_rewards(batch)
        reward = float(self._objective.total(self._log_prior[action], theory[0, -1]))
        self._player.hear(np.array([action]))
        info = self._look_ahead() | {"rules": {name: float(values[0, -1]) for name, values in scores.items()}}
        return self._events.copy(), reward, self._step == self._frame.steps, False, info

    @property
    def melody(self) -> Melody:
        """What has been played."""
        events, frame = self._events[self._events < EVENT_COUNT], self._frame
        notes = decode(events, frame.key.shift)
        played = Melody(notes, frame.key, frame.meter, length_steps=len(events), chords=frame.chords)
        return Melody._of(played, _events=events.tolist())

    def _look_ahead(self) -> dict[str, Any]:
        self._log_prior = self._player.outputs().log_policy[:, 0].astype(np.float64)
        return {
            "prior_probabilities": np.exp(self._log_prior),
            "primer": None if self._primer is None else int(self._primer[0]),
        }


gymnasium.register("rltuner/Melody-v0", entry_point="rltuner.gym:MelodyEnv")
