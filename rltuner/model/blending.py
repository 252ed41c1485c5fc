"""Turning what runs were taught up or down, and mixing it, without training (Mudgal et al., arXiv 2310.17022).

A run's lesson is its log-policy less that of the model that it started from. They add up, by their strengths.
Past a total of 1, what both all but rule out is left alone, or the start's least likely event would come to the top.
"""

import dataclasses
from collections.abc import Sequence

from rltuner.errors import InputError
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.steering import AnyNetwork, BaseNetwork, Steered

MOST_STRENGTH = 2.0


def blended(models: Sequence[NoteRNN], strengths: Sequence[float]) -> NoteRNN:
    """One strength for each model, or one for them all. The first model says what is written unasked."""
    if len(strengths) not in (1, len(models)):
        raise InputError(f"there are {len(strengths)} strengths for {len(models)} runs; give one, or one for each")
    strengths = list(strengths) * (len(models) // len(strengths))
    if strengths == [1]:
        return models[0]
    for model, strength in zip(models, strengths):
        if not 0 <= strength <= MOST_STRENGTH:
            raise InputError(f"strength runs from 0 to {MOST_STRENGTH:g}, not to {strength:g}; 1 is as taught")
        if not model.is_tuned:
            raise InputError(f"{model.name} was taught nothing to turn up or down, or to blend; name a run with --dir")
        if model.frame.voice != models[0].frame.voice:
            raise InputError(f"{model.name} and {models[0].name} write different voices; blend runs of one kind")
    shared: list[BaseNetwork] = []

    def on_shared(network: AnyNetwork) -> AnyNetwork:
        """So that a prior which several runs hold runs once."""
        own = network.base
        alike = [each for each in shared if each.layout == own.layout and (each.flat() == own.flat()).all()]
        shared.extend([] if alike else [own])
        base = alike[0] if alike else own
        return dataclasses.replace(network, base=base) if isinstance(network, Steered) else base

    terms = []
    for model, strength in zip(models, strengths):
        within = strength / max(1.0, sum(strengths))
        beyond = strength - within
        for each, weight, further in ((model, within, beyond), (model.start, 1 / len(models) - within, -beyond)):
            if weight or further:
                terms.append((dataclasses.replace(each, network=on_shared(each.network)), weight, further))
    has_own_endings = any(model.has_own_endings and strength > 0 for model, strength in zip(models, strengths))
    return dataclasses.replace(models[0], blend=tuple(terms), has_own_endings=has_own_endings)
