"""Whole melodies, kept to learn from."""

import numpy as np

from rltuner.music.arrays import Array

# Arrays by name, each [melodies, steps, ...].
Experience = dict[str, Array]
PADDING = "is_padding"  # of the steps past a melody's end; given only where melodies may differ in length


class Replay:
    """A ring of steps, which holds the latest melodies end to end."""

    def __init__(self, capacity_steps: int, least_melodies: int, usual_steps: int) -> None:
        self._capacity = usual_steps * max(least_melodies, -(-capacity_steps // usual_steps))
        self._ring: dict[str, Array] = {}  # each [capacity + 1, ...]; the last step is zeros, and stands for padding
        self._spans = np.zeros((0, 2), dtype=np.int64)  # each melody's first step, of all ever added, and its length
        self._is_ragged = False

    @property
    def steps(self) -> int:
        return int(self._spans[:, 1].sum())

    def add(self, experience: Experience, first_step: int = 0) -> None:
        """`first_step` is where an empty replay starts."""
        is_played = ~experience.get(PADDING, np.zeros(experience["events"].shape, dtype=bool))
        lengths = is_played.sum(axis=1)
        self._is_ragged |= PADDING in experience or bool((self._spans[-1:, 1] != lengths[0]).any())
        ends = (self._spans[-1:].sum() or first_step) + np.cumsum(lengths)
        spans = np.vstack([self._spans, np.column_stack([ends - lengths, lengths])])
        self._spans = spans[spans[:, 0] >= ends[-1] - self._capacity]
        cells = np.arange(ends[0] - lengths[0], ends[-1])[-self._capacity :] % self._capacity
        # What only some rounds store, such as what a form insisted on, is 0 for the others.
        for name, array in experience.items():
            if name not in (*self._ring, PADDING):
                self._ring[name] = np.zeros((self._capacity + 1, *array.shape[2:]), array.dtype)
        for name, kept in self._ring.items():
            kept[cells] = experience[name][is_played][-len(cells) :] if name in experience else 0

    def sample(self, updates: int, melodies: int, rng: np.random.Generator) -> Experience:
        """[updates, steps, melodies, ...], with no melody twice where there are enough."""
        spans = self._spans[np.argsort(self._spans[:, 0] % self._capacity)]
        chosen = rng.choice(len(spans), min(len(spans), updates * melodies), replace=False)
        firsts, lengths = np.moveaxis(spans[np.resize(chosen, (updates, 1, melodies))], -1, 0)
        step = np.arange(lengths.max())[:, None]
        cells = np.where(step < lengths, (firsts + step) % self._capacity, self._capacity)
        padding = {PADDING: step >= lengths} if self._is_ragged else {}
        return {name: array[cells] for name, array in self._ring.items()} | padding

    def state(self) -> dict[str, Array]:
        used = min(self._spans[-1:].sum(), self._capacity)
        kept = {f"ring/{name}": array[:used] for name, array in self._ring.items()}
        return kept | {"spans": self._spans, "is_ragged": np.array(self._is_ragged)}

    def load_state(self, state: dict[str, Array]) -> None:
        """Earlier releases kept [melodies, steps, ...] for each length. The latest of those lengths goes on."""
        prefix = "ring/" if "spans" in state else f"{state['latest_length']}/"
        kept = {name.removeprefix(prefix): array for name, array in state.items() if name.startswith(prefix)}
        if "spans" in state:
            self._spans, self._is_ragged = state["spans"], bool(state["is_ragged"])
            for name, array in kept.items():
                self._ring[name] = np.zeros((self._capacity + 1, *array.shape[1:]), array.dtype)
                self._ring[name][: len(array)] = array
        elif kept:
            (held, steps), added = kept["events"].shape, dict(state["added"].tolist())[int(state["latest_length"])]
            self.add({name: np.roll(array, -added, axis=0) for name, array in kept.items()}, (added - held) * steps)
