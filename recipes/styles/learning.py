"""The network of `rltuner.model.network`, fitted in PyTorch. Nothing in rltuner itself needs PyTorch."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from recipes.styles.examples import Example
from rltuner.model.inputs import offsets
from rltuner.model.network import Layout, Network
from rltuner.music.events import EVENT_COUNT

Batch = tuple[torch.Tensor, ...]  # an Example's arrays, as [steps, batch, ...]
_DEVICE = "cuda" if torch.cuda.device_count() else "cpu"
_WARMING_SHARE = 0.02
# Dropout makes a better predictor but a vaguer composer, so it fades over the last of the updates.
_FADING_SHARE = 0.15


@dataclass(frozen=True)
class Schedule:
    updates: int = 5000
    learning_rate: float = 0.004
    weight_decay: float = 0.1
    dropout: float = 0.15
    seed: int = 0


def on_device(batch: Example) -> Batch:
    return tuple(torch.from_numpy(array).to(_DEVICE) for array in batch)


class Student:
    def __init__(self, layout: Layout, schedule: Schedule) -> None:
        self.layout, self.schedule = layout, schedule
        start = Network.random(layout, np.random.default_rng(schedule.seed)).weights
        self.weights = {name: torch.tensor(array, device=_DEVICE, requires_grad=True) for name, array in start.items()}
        self._offsets = torch.tensor(list(offsets(layout.features).values()), device=_DEVICE)
        self._pointers = torch.tensor([layout.features.index(name) for name in layout.pointers], device=_DEVICE)
        matrices, biases = ([each for each in self.weights.values() if each.ndim == axes] for axes in (2, 1))
        groups = [{"params": matrices}, {"params": biases, "weight_decay": 0.0}]
        self._optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=schedule.weight_decay)

    def network(self) -> Network:
        return Network(self.layout, {name: each.detach().cpu().numpy().copy() for name, each in self.weights.items()})

    def _lstm(self, index: int, below: torch.Tensor, dropout: float) -> torch.Tensor:
        units, width = self.layout.layers[index], below.shape[2]

        def reordered(name: str) -> torch.Tensor:
            admit, candidate, forget, emit = self.weights[f"lstm.{index}.{name}"].chunk(4, dim=-1)
            return torch.cat([admit, forget, candidate, emit], dim=-1)

        kernel, bias = reordered("kernel").T, reordered("bias")
        recurrent = functional.dropout(kernel[:, width:].contiguous(), 1.5 * dropout)
        parameters = [kernel[:, :width].contiguous(), recurrent, bias, torch.zeros_like(bias)]
        state = below.new_zeros(1, below.shape[1], units)
        with warnings.catch_warnings(action="ignore"):  # that the weights are not one block of memory
            return torch.lstm(below, (state, state), parameters, True, 1, 0.0, torch.is_grad_enabled(), False, False)[0]

    def total_loss(self, batch: Batch, dropout: float = 0.0) -> torch.Tensor:
        categories, events, weights = batch[0].long(), batch[1].long(), batch[2].float()
        embedding = self.weights["embedding"]
        chosen = embedding.new_zeros(*events.shape, len(embedding)).scatter_(2, categories + self._offsets, 1.0)
        hidden = functional.dropout(chosen @ embedding, dropout)
        for index in range(len(self.layout.layers)):
            hidden = self._lstm(index, hidden, dropout)
            hidden = hidden * functional.dropout(torch.ones_like(hidden[:1]), dropout)
        head = hidden @ self.weights["head.kernel"] + self.weights["head.bias"]
        logits = functional.pad(head[..., :EVENT_COUNT], (1, 0))  # category 0 points at no event
        logits = logits.scatter_add(2, categories[..., self._pointers], head[..., EVENT_COUNT:-1])[..., 1:]
        return -(logits.log_softmax(2).gather(2, events[..., None])[..., 0] * weights).sum()

    def update(self, batch: Batch, progress: float) -> None:
        """`progress` runs from 0 to 1."""
        pace = min(1.0, 0.01 + progress / _WARMING_SHARE) * (0.51 + 0.49 * math.cos(math.pi * progress))
        for group in self._optimizer.param_groups:
            group["lr"] = self.schedule.learning_rate * pace
        self._optimizer.zero_grad()
        dropout = self.schedule.dropout * min(1.0, (1 - progress) / _FADING_SHARE)
        (self.total_loss(batch, dropout) / batch[1].numel()).backward()
        torch.nn.utils.clip_grad_norm_(list(self.weights.values()), 0.5)
        self._optimizer.step()

    @torch.no_grad()
    def loss(self, batches: list[Batch]) -> float:
        """Nats a step."""
        return float(sum(map(self.total_loss, batches)) / sum(batch[2].float().sum() for batch in batches))
