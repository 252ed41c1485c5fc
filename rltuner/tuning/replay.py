"""Whole melodies, kept to learn from."""

import numpy as np

from rltuner.music.arrays import Array

# Arrays by name, each [melodies, steps, ...].
Experience = dict[str, Array]
PADDING = "is_padding"  # of the steps past a melody's end; stored only where melodies differ in length


class Replay:
    """A ring of the latest melodies, as wide as the longest that it has had."""

    def __init__(self, capacity_steps: int, least_melodies: int, usual_steps: int) -> None:
        self._capacity, self._usual_steps = max(least_melodies, -(-capacity_steps // usual_steps)), usual_steps
        self._ring: Experience = {}
        self._added = 0

    @property
    def _held(self) -> int:
        return min(self._added, self._capacity)

    @property
    def _width(self) -> int:
        return int(self._ring["events"].shape[1]) if self._ring else 0

    @property
    def steps(self) -> int:
        return self._held * self._usual_steps

    def add(self, experience: Experience) -> None:
        count, length = experience["events"].shape
        width = max(length, self._width)
        if self._ring and length != self._width:
            self._ring, experience = _widened(self._ring, width), _widened(experience, width)
        rows = (self._added + np.arange(count)) % self._capacity
        # What only some rounds store, such as what a form insisted on, is 0 for the others.
        for name, array in experience.items():
            if name not in self._ring:
                self._ring[name] = np.zeros((self._capacity, *array.shape[1:]), array.dtype)
        for name, kept in self._ring.items():
            kept[rows] = experience.get(name, 0)
        self._added += count

    def sample(self, updates: int, melodies: int, rng: np.random.Generator) -> Experience:
        """[updates, steps, melodies, ...], with no melody twice where there are enough."""
        chosen = rng.choice(self._held, min(self._held, updates * melodies), replace=False)
        rows, steps = np.resize(chosen, (updates, melodies)), self._width
        if PADDING in self._ring:
            steps = int((~self._ring[PADDING][chosen]).sum(axis=1).max())
        cells = rows[:, None], np.arange(steps)[:, None]
        return {name: array[cells] for name, array in self._ring.items()}

    def state(self) -> dict[str, Array]:
        state = {"latest_length": np.array(self._width), "added": np.array([[self._width, self._added]])}
        return state | {f"{self._width}/{name}": array[: self._held] for name, array in self._ring.items()}

    def load_state(self, state: dict[str, Array]) -> None:
        """Earlier releases kept a ring for each length. The latest of those goes on."""
        width = int(state["latest_length"])
        ring = {name.partition("/")[2]: array for name, array in state.items() if name.startswith(f"{width}/")}
        if ring:
            self.add({name: array[: self._capacity] for name, array in ring.items()})
            if self._held == self._capacity:
                self._added = max(self._added, dict(state["added"].tolist())[width])


def _widened(experience: Experience, width: int) -> Experience:
    melodies, steps = experience["events"].shape
    marked = {PADDING: np.zeros((melodies, steps), dtype=bool)} | experience
    if steps == width:
        return marked
    return {
        name: np.pad(array, [(0, 0), (0, width - steps), *[(0, 0)] * (array.ndim - 2)], constant_values=name == PADDING)
        for name, array in marked.items()
    }
