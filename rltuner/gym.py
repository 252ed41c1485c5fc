"""The tuning task as a Gymnasium environment, one event at a time.

gymnasium.make("rltuner.gym:rltuner/Melody-v0", preset="musical")
gymnasium.make_vec("rltuner.gym:rltuner/Melody-v0", num_envs=64)

Melody-v0 has plain lines of 8 bars unless it is given a style, a form or a length. Piece-v0 has what
`rltuner train` practises with the same settings: by default, whole pieces in every style.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from rltuner.api.environment import NOT_YET, Environment
from rltuner.api.melody import Melodies, Melody
from rltuner.api.model import Model
from rltuner.api.rules import Rules
from rltuner.errors import InputError, optional_import
from rltuner.files import PathLike
from rltuner.music.arrays import Array, ByMelody, ByMelodyStep
from rltuner.music.events import EVENT_COUNT
from rltuner.settings.tuning import Settings

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = optional_import("gymnasium", "notebook")

__all__ = ["MelodyEnv", "MelodyVectorEnv"]


class MelodyEnv(gymnasium.Env[Array, int]):
    """An action is an event, and its reward is `log p(event) + theory / c` and any other terms, as in training.

    An observation is the melody so far, with 38 in the steps still to come. `info` has the prior's
    `prior_probabilities` for the next event, the melody's `length` in steps, a Magenta network's `primer`, and after a
    step each rule's reward.
    """

    def __init__(
        self,
        prior: Model | PathLike | None = None,
        preset: Rules | PathLike = Settings.preset,
        *,
        c: float | None = None,
        key: str | None = None,
        meter: str | None = None,
        bars: int | None = None,
        chords: str | None = None,
        whole_pieces: bool = False,
        render_mode: None = None,
        **settings: Any,
    ) -> None:
        """`settings` are any more of `rltuner train`'s that shape the reward, such as `prior_weight` and `like`."""
        _refuse_rendering(render_mode)
        given = settings | {"c": c, "key": key, "meter": meter, "bars": bars, "chords": chords}
        self._task = Environment(1, prior, preset, given, whole_pieces)
        self.action_space, self.observation_space = _spaces(self._task)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Begin a melody."""
        super().reset(seed=seed)
        info = self._task.reset(self.np_random)
        return self._task.events[0].copy(), _first_row(info)

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Play one event."""
        if not self._task.is_over and not self.action_space.contains(action):
            raise InputError(f"{action!r} is not an event; choose from 0 to {EVENT_COUNT - 1}")
        reward, info = self._task.step(np.array([action]))
        return self._task.events[0].copy(), float(reward[0]), self._task.is_over, False, _first_row(info)

    @property
    def melody(self) -> Melody:
        """What has been played."""
        return self._task.melody(0)


class MelodyVectorEnv(gymnasium.vector.VectorEnv[Array, Array, Array]):
    """`num_envs` of `MelodyEnv` in one pass of the prior and the rules. All end together, and the next step resets."""

    def __init__(
        self,
        num_envs: int = 1,
        prior: Model | PathLike | None = None,
        preset: Rules | PathLike = Settings.preset,
        *,
        whole_pieces: bool = False,
        render_mode: None = None,
        **settings: Any,
    ) -> None:
        _refuse_rendering(render_mode)
        if num_envs < 1:
            raise InputError(f"num_envs must be at least 1, not {num_envs}")
        self.num_envs, self._has_begun = num_envs, False
        self._task = Environment(num_envs, prior, preset, settings, whole_pieces)
        self.single_action_space, self.single_observation_space = _spaces(self._task)
        self.action_space = gymnasium.vector.utils.batch_space(self.single_action_space, num_envs)
        self.observation_space = gymnasium.vector.utils.batch_space(self.single_observation_space, num_envs)
        if hasattr(gymnasium.vector, "AutoresetMode"):  # before Gymnasium 1.1 there was no other mode
            self.metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByMelodyStep, dict[str, Any]]:
        """Begin all the melodies, in one key, metre and form."""
        if not np.all((options or {}).get("reset_mask", True)):
            raise InputError("these melodies go in step, so some cannot be reset alone; leave reset_mask out")
        super().reset(seed=seed)
        info, self._has_begun = self._task.reset(self.np_random), True
        return self._task.events.copy(), self._with_masks(info)

    def step(self, actions: ByMelody) -> tuple[ByMelodyStep, ByMelody, ByMelody, ByMelody, dict[str, Any]]:
        """Play one event of each melody."""
        never = np.zeros(self.num_envs, dtype=bool)
        if self._task.is_over and self._has_begun:
            observations, info = self.reset()
            return observations, np.zeros(self.num_envs), never, never.copy(), info
        if not self.action_space.contains(np.asarray(actions)):
            raise InputError(f"those are not {self.num_envs} events; give whole numbers from 0 to {EVENT_COUNT - 1}")
        rewards, info = self._task.step(np.asarray(actions))
        return self._task.events.copy(), rewards, never | self._task.is_over, never, self._with_masks(info)

    @property
    def melodies(self) -> Melodies:
        """What has been played."""
        return Melodies(map(self._task.melody, range(self.num_envs)))

    def _with_masks(self, info: dict[str, Any]) -> dict[str, Any]:
        """Gymnasium's vector form: beside each key, `_key` says which environments have it."""
        present = {
            name: self._with_masks(value) if isinstance(value, dict) else value
            for name, value in info.items()
            if value is not None
        }
        return present | {f"_{name}": np.ones(self.num_envs, dtype=bool) for name in present}


def _refuse_rendering(render_mode: object) -> None:
    if render_mode is not None:
        raise InputError(f"there is no render_mode {render_mode!r}; leave it out, and plot or save the env's melody")


def _spaces(task: Environment) -> tuple[Any, Any]:
    steps = task.events.shape[1]
    return gymnasium.spaces.Discrete(EVENT_COUNT), gymnasium.spaces.MultiDiscrete(np.full(steps, NOT_YET + 1))


def _first_row(info: dict[str, Any]) -> dict[str, Any]:
    primer = None if info["primer"] is None else int(info["primer"][0])
    first = {"prior_probabilities": info["prior_probabilities"][0], "primer": primer, "length": int(info["length"][0])}
    if "rules" in info:
        first["rules"] = {name: float(values[0]) for name, values in info["rules"].items()}
    return first


_ENTRY_POINTS: dict[str, Any] = {
    "entry_point": "rltuner.gym:MelodyEnv",
    "vector_entry_point": "rltuner.gym:MelodyVectorEnv",
}
gymnasium.register("rltuner/Melody-v0", **_ENTRY_POINTS)
gymnasium.register("rltuner/Piece-v0", kwargs={"whole_pieces": True}, **_ENTRY_POINTS)
