"""Under which name, `folk` or `song`, the shipped prior knows some tunes best."""

from rltuner.corpus.strains import Strain, by_frame
from rltuner.model.decoding import log_likelihood
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.shipped import PRIOR_NAMES, shipped_model
from rltuner.music.context import Contexts

MEASURED_BARS = 8


def strain_loss(model: NoteRNN, strains: list[Strain]) -> float:
    total = sum(
        log_likelihood(model, Contexts.alike(frame, len(events)), events).sum(dtype=float)
        for frame, events in by_frame(strains).items()
    )
    return float(-total / sum(len(strain.events) for strain in strains))


def nearest_prior(strains: list[Strain]) -> NoteRNN:
    """The shipped prior that predicts these best."""
    sample = strains[:: max(1, len(strains) // 100)]
    return min(map(shipped_model, PRIOR_NAMES.values()), key=lambda model: strain_loss(model, sample))
