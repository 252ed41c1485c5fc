"""The network of `rltuner.model.network`, fitted in PyTorch. Nothing in rltuner itself needs PyTorch.

Whole pieces are long, so they are learned a stretch at a time with the state carried over, which `pretrain` cannot do.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from recipes.styles.examples import Example
from recipes.styles.shipping import Recipe
from rltuner.model.inputs import offsets
from rltuner.model.network import Network
from rltuner.music.events import EVENT_COUNT

State = list[tuple[torch.Tensor, torch.Tensor]]
_STRETCH_STEPS = 64
_WARMING_SHARE = 0.02
_LEAST_WEIGHT = 0.15  # of a stretch's steps; one that is nearly all repeats is only listened to
_EMBEDDING_PACE = 2.0  # most of its rows start from nothing


class Student:
    def __init__(self, start: Network, recipe: Recipe) -> None:
        self.layout, self.recipe = start.layout, recipe
        self.weights = {name: torch.tensor(array, requires_grad=True) for name, array in start.weights.items()}
        self._offsets = torch.tensor(list(offsets(self.layout.features).values()))
        self._pointers = torch.tensor([self.layout.features.index(name) for name in self.layout.pointers])
        others = [each for name, each in self.weights.items() if name != "embedding"]
        groups = [{"params": [self.weights["embedding"]], "pace": _EMBEDDING_PACE}, {"params": others, "pace": 1.0}]
        self._optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True)

    def network(self) -> Network:
        return Network(self.layout, {name: each.detach().numpy().copy() for name, each in self.weights.items()})

    def _lstm(self, index: int, below: torch.Tensor, state: State) -> torch.Tensor:
        def reordered(name: str) -> torch.Tensor:
            admit, candidate, forget, emit = self.weights[f"lstm.{index}.{name}"].chunk(4, dim=-1)
            return torch.cat([admit, forget, candidate, emit], dim=-1)

        kernel, bias, width = reordered("kernel").T, reordered("bias"), below.shape[2]
        parameters = [kernel[:, :width].contiguous(), kernel[:, width:].contiguous(), bias, torch.zeros_like(bias)]
        output, hidden, cell = torch.lstm(below, state[index], parameters, True, 1, 0.0, True, False, False)
        state[index] = (hidden.detach(), cell.detach())
        return output

    def _total_loss(self, stretch: Example, state: State, dropout: float) -> torch.Tensor:
        categories, events, weights = (torch.from_numpy(each) for each in stretch)
        categories = categories.long()
        rows = (categories + self._offsets).flatten(0, 1)
        hidden = functional.embedding_bag(rows, self.weights["embedding"], mode="sum").view(*events.shape, -1)
        for index in range(len(self.layout.layers)):
            hidden = self._lstm(index, hidden, state)
            hidden = hidden * functional.dropout(torch.ones_like(hidden[:1]), dropout)
        head = hidden @ self.weights["head.kernel"] + self.weights["head.bias"]
        logits = functional.pad(head[..., :EVENT_COUNT], (1, 0))  # category 0 points at no event
        logits = logits.scatter_add(2, categories[..., self._pointers], head[..., EVENT_COUNT:-1])[..., 1:]
        return -(logits.log_softmax(2).gather(2, events.long()[..., None])[..., 0] * weights).sum()

    def _stretches(self, batch: Example) -> Iterator[tuple[Example, State]]:
        state = [(torch.zeros(1, batch.events.shape[1], units),) * 2 for units in self.layout.layers]
        for start in range(0, len(batch.events), _STRETCH_STEPS):
            yield Example(*(each[start : start + _STRETCH_STEPS] for each in batch)), state

    def learn(self, batches: list[Example], progress: float) -> None:
        """From these batches in turn, a stretch of each. `progress` runs from 0 to 1."""
        pace = min(1.0, 0.3 + progress / _WARMING_SHARE) * (0.51 + 0.49 * math.cos(math.pi * progress))
        for group in self._optimizer.param_groups:
            group["lr"] = self.recipe.learning_rate * pace * group["pace"]
        waiting = [self._stretches(batch) for batch in batches]
        while waiting:
            if (following := next(stretches := waiting.pop(0), None)) is None:
                continue
            waiting.append(stretches)
            stretch, state = following
            teaches = bool(stretch.weights.mean(dtype=np.float32) > _LEAST_WEIGHT)
            with torch.set_grad_enabled(teaches):
                loss = self._total_loss(stretch, state, self.recipe.dropout * min(1.0, 3 * (1 - progress)))
            if teaches:
                self._optimizer.zero_grad()
                (loss / (_STRETCH_STEPS * stretch.events.shape[1])).backward()
                torch.nn.utils.clip_grad_norm_(list(self.weights.values()), 0.7)
                self._optimizer.step()

    def embedding_gradient(self, batch: Example) -> torch.Tensor:
        """Of the loss on its first stretch."""
        return torch.autograd.grad(self._total_loss(*next(self._stretches(batch)), 0.0), self.weights["embedding"])[0]

    @torch.no_grad()
    def loss(self, batches: list[Example]) -> float:
        """Nats a step."""
        total = sum(self._total_loss(*each, 0.0) for batch in batches for each in self._stretches(batch))
        return float(total / sum(batch.weights.sum(dtype=np.float32) for batch in batches))
