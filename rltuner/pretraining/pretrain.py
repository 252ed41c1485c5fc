"""From a user's files to a prior: read, split by tune, fit, stop early, and report."""

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np

from rltuner.corpus.collection import Corpus, Entry, read_corpus
from rltuner.corpus.findings import findings
from rltuner.corpus.heard_context import heard_context
from rltuner.corpus.pieces import Piece, held_to_the_end, pieces_of
from rltuner.corpus.strains import Strain, all_passages, strains_of
from rltuner.errors import InputError, warn
from rltuner.files import PathLike, as_path, refuse_existing, write_new
from rltuner.loading import load
from rltuner.model.file import model_bytes
from rltuner.model.forms import form_of
from rltuner.model.inputs import PRIOR_FEATURES, PRIOR_POINTERS, STYLE_FEATURES
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.prior import ATTENTION, LSTM, MLP, Prior, PriorLayout
from rltuner.model.provenance import Pretraining, Provenance
from rltuner.model.steering import BaseNetwork
from rltuner.model.step_lstm import LSTMLayout, StepLSTM
from rltuner.music.arrays import NamedArrays
from rltuner.music.context import Context, Written
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.pretraining.batches import batches_of, groups_of, student_of
from rltuner.pretraining.examples import MOST_STEPS, strain_example, varied_examples
from rltuner.pretraining.nearest import nearest_prior
from rltuner.pretraining.ngram import ngram_loss
from rltuner.pretraining.training import Schedule, train
from rltuner.pretraining.triplet_head import fit_triplet_head
from rltuner.progress import Progress, notice
from rltuner.settings.declare import checked, listed
from rltuner.settings.documenting import with_options
from rltuner.settings.options import PretrainOptions
from rltuner.settings.pretraining import PretrainSettings

MEASURED_BARS = 8
_MEASURING_BATCH_STEPS = 16_384
_EMBEDDING_WIDTH = 80
_LEAST_TUNES_TO_HOLD_OUT = 5
_USUAL_BATCH_STEPS = 3072
_LEAST_UPDATES = 8  # an epoch, so that a few tunes are not one batch
_GENTLER_FROM_A_MODEL = 10


@dataclass(frozen=True)
class Pretrained:
    """What `pretrain` did. Losses are nats a step on held-out 8-bar strains; None where nothing was held out."""

    file: Path
    tunes: int
    held_out_tunes: int
    started_from: str
    epochs: int
    held_out_loss: float | None
    start_loss: float | None
    ngram_loss: float | None
    skipped: list[tuple[str, str]]
    changes: list[tuple[str, str]]


def split_by_tune(entries: list[Entry], share: float) -> tuple[list[Entry], list[Entry]]:
    """Training and held-out tunes. A tune's content decides, so file names, order and the seed do not."""
    ordered = sorted(entries, key=lambda entry: entry.digest)
    count = max(1, int(share * len(ordered))) if share and len(ordered) >= _LEAST_TUNES_TO_HOLD_OUT else 0
    return ordered[count:], ordered[:count]


@with_options(PretrainSettings)
def pretrain(
    paths: PathLike | Sequence[PathLike], out: PathLike, *, progress: bool = True, **settings: Unpack[PretrainOptions]
) -> Pretrained:
    """Train a prior on the music in files, folders and archives. After a kill, the same call carries on."""
    chosen = PretrainSettings(**(given := checked(PretrainSettings, settings)))
    given_meter = None if chosen.meter is None else Meter.parse(chosen.meter)
    file = as_path(out)
    refuse_existing(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    corpus = read_showing_progress(listed(paths), chosen.part, progress, given_meter)
    training_tunes, held_out_tunes = split_by_tune(corpus.entries, chosen.held_out)
    training = strains_of(all_passages(training_tunes), MEASURED_BARS, keep_short=True)
    held_out = strains_of(all_passages(held_out_tunes), MEASURED_BARS, keep_short=True)
    if not training:
        raise InputError("the tunes hold no whole bar of notes; give longer ones")
    if not held_out:
        warn(f"none of the {len(corpus.entries)} tunes is held out, so there is no held-out loss and no early stopping")

    shapes = [name for name in ("layers", "units", "plain_inputs") if given.get(name)]
    if shapes and chosen.start_from not in ("auto", "scratch"):
        warn(
            f"{' and '.join(shapes)} is ignored, since {chosen.start_from} has its own shape; start from scratch for it"
        )
    start = _starting_model(chosen, training, bool(shapes))
    if progress:
        notice(
            f"Learning from {len(training_tunes):,} tunes, {len(held_out_tunes):,} held out, starting from {start.name}"
        )
    pieces = [piece for tune, entry in enumerate(training_tunes) for piece in pieces_of(entry, tune)]
    state_file = file.with_name(file.name + ".resume")
    network, losses = _fit(start, pieces, held_out, chosen, state_file, progress)

    best, first, baseline = (min(losses), losses[0], ngram_loss(training, held_out)) if held_out else (None, None, None)
    if held_out and best == first:
        warn(
            f"no epoch did better than {start.name} on the held-out tunes, so its weights are unchanged; "
            "give more tunes"
        )
    figures = (len(corpus.entries), len(held_out_tunes), start.name, len(losses) - 1, best, first, baseline)
    record = Pretraining(*figures, settings=dataclasses.asdict(chosen) | {"start_from": start.name})
    meter, mode = Counter((strain.meter, strain.mode) for strain in training).most_common(1)[0][0]
    frame = Frame(Key.of(0, mode), meter, MEASURED_BARS * meter.bar_steps)
    # The paper's network cannot hear a form.
    whole = [
        piece for piece in pieces if piece.is_whole and len(piece.events) <= MOST_STEPS and isinstance(network, Prior)
    ]
    forms = tuple(form_of(heard_context(held_to_the_end(piece))[0], with_key=True) for piece in whole)
    origin = Provenance(pretraining=record)
    model = NoteRNN(file.stem, network, frame, provenance=origin, triplet_head=fit_triplet_head(pieces), forms=forms)
    write_new(file, model_bytes(model))
    state_file.unlink(missing_ok=True)
    return Pretrained(file, *figures, corpus.skipped, corpus.changes)


def read_showing_progress(
    paths: Sequence[PathLike], part: str | None, progress: bool, meter: Meter | None = None
) -> Corpus:
    """Also says what was found, so that a misreading shows before the learning starts."""
    with Progress("Reading", None, progress) as bar:
        corpus = read_corpus(paths, part, lambda files: bar.update(files, "files"), meter)
    for line in findings(corpus) if progress else ():
        notice(line)
    return corpus


def _starting_model(settings: PretrainSettings, training: list[Strain], has_own_shape: bool) -> NoteRNN:
    rng = np.random.default_rng(settings.seed)
    if settings.start_from == "scratch" or (settings.start_from == "auto" and has_own_shape):
        if settings.plain_inputs:
            plain = LSTMLayout(("event",), (), _EMBEDDING_WIDTH, (settings.units,) * settings.layers)
            return NoteRNN("scratch", StepLSTM.random(plain, rng), Frame())
        blocks = (LSTM, ATTENTION, MLP, *(LSTM,) * (settings.layers - 1))
        return NoteRNN(
            "scratch", Prior.random(PriorLayout(PRIOR_FEATURES, PRIOR_POINTERS, settings.units, blocks), rng), Frame()
        )
    if settings.start_from == "auto":
        return nearest_prior([Written(Context(strain.frame), strain.events) for strain in training])
    model = load(settings.start_from)
    network = (model.prior if model.adds_prior else model).network.base
    return NoteRNN(
        model.name, network if isinstance(network, Prior) else network.with_features(STYLE_FEATURES, rng), Frame()
    )


def _fit(
    start: NoteRNN,
    pieces: list[Piece],
    held_out: list[Strain],
    settings: PretrainSettings,
    state_file: Path,
    progress: bool,
) -> tuple[BaseNetwork, list[float]]:
    """The best network, and the held-out loss before the first epoch and after each."""
    network = start.network.base
    features, style = network.layout.features, start.repertoire
    pieces = [dataclasses.replace(piece, style=style) for piece in pieces]
    steps = sum(len(piece.events) for piece in pieces)
    batch_steps = settings.batch_steps or min(_USUAL_BATCH_STEPS, max(16, steps // _LEAST_UPDATES))

    def epoch(number: int) -> tuple[int, Iterator[NamedArrays]]:
        rng = np.random.default_rng([settings.seed, number])
        examples = [each for piece in pieces for each in varied_examples(features, piece, rng, keeps_style=True)]
        groups = groups_of(examples, batch_steps, rng)
        return len(groups), batches_of(network, groups)

    measured = [strain_example(features, strain, style) for strain in held_out]
    batches = list(batches_of(network, groups_of(measured, _MEASURING_BATCH_STEPS, np.random.default_rng(0))))
    rate = settings.learning_rate / (1 if start.name == "scratch" else _GENTLER_FROM_A_MODEL)
    schedule = Schedule(
        settings.epochs, rate, settings.dropout, settings.weight_decay, settings.seed, settings.patience
    )
    identity = b"".join(piece.events.tobytes() for piece in pieces) + repr(settings).encode() + network.flat().tobytes()
    trained = train(
        student_of(network), epoch, batches, schedule, state_file, hashlib.sha256(identity).hexdigest(), progress
    )
    return dataclasses.replace(network, weights=trained.weights), trained.losses
