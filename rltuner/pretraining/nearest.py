"""Which shipped prior knows some tunes best."""

from rltuner.corpus.strains import Strain, by_frame
from rltuner.loading import load
from rltuner.model.decoding import log_likelihood
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.context import Contexts

MEASURED_BARS = 8
_SHIPPED_PRIORS = ("folk", "song")


def strain_loss(model: NoteRNN, strains: list[Strain]) -> float:
    total = sum(
        log_likelihood(model, Contexts.alike(frame, len(events)), events).sum(dtype=float)
        for frame, events in by_frame(strains).items()
    )
    return float(-total / sum(len(strain.events) for strain in strains))


def nearest_prior(strains: list[Strain]) -> NoteRNN:
    """The shipped prior that predicts these best."""
    sample = strains[:: max(1, len(strains) // 100)]
    return min(map(load, _SHIPPED_PRIORS), key=lambda model: strain_loss(model, sample))
