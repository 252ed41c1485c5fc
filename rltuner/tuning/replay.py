"""Whole melodies, kept to learn from."""

import numpy as np

from rltuner.music.arrays import Array

# Arrays by name, each [melodies, steps, ...].
Experience = dict[str, Array]


class Replay:
    """A ring of the latest melodies for each melody length."""

    def __init__(self, capacity_steps: int, least_melodies: int) -> None:
        self._capacity_steps, self._least_melodies = capacity_steps, least_melodies
        self._rings: dict[int, Experience] = {}
        self._added: dict[int, int] = {}
        self._latest_length = 0

    def _capacity(self, length: int) -> int:
        return max(self._least_melodies, -(-self._capacity_steps // length))

    def _held(self, length: int) -> int:
        return min(self._added[length], self._capacity(length))

    @property
    def steps(self) -> int:
        return sum(length * self._held(length) for length in self._rings)

    def add(self, experience: Experience) -> None:
        count, length = experience["events"].shape
        ring, capacity = self._rings.setdefault(length, {}), self._capacity(length)
        rows = (self._added.setdefault(length, 0) + np.arange(count)) % capacity
        # What only some rounds store, such as what a form insisted on, is 0 for the others.
        for name, array in experience.items():
            if name not in ring:
                ring[name] = np.zeros((capacity, *array.shape[1:]), array.dtype)
        for name, kept in ring.items():
            kept[rows] = experience.get(name, 0)
        self._added[length] += count
        self._latest_length = length

    def sample(self, updates: int, melodies: int, rng: np.random.Generator) -> Experience:
        """[updates, steps, melodies, ...] of the latest length, with no melody twice where there are enough."""
        held, ring = self._held(self._latest_length), self._rings[self._latest_length]
        rows = np.resize(rng.choice(held, min(held, updates * melodies), replace=False), (updates, melodies))
        return {name: np.ascontiguousarray(array[rows].swapaxes(1, 2)) for name, array in ring.items()}

    def state(self) -> dict[str, Array]:
        state = {
            "latest_length": np.array(self._latest_length),
            "added": np.array(list(self._added.items()), dtype=np.int64),
        }
        return state | {
            f"{length}/{name}": array[: self._held(length)]
            for length, ring in self._rings.items()
            for name, array in ring.items()
        }

    def load_state(self, state: dict[str, Array]) -> None:
        for length, added in state["added"].tolist():
            self.add({name.partition("/")[2]: array for name, array in state.items() if name.startswith(f"{length}/")})
            self._added[length] = added
        self._latest_length = int(state["latest_length"])
