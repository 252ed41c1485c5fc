"""From a user's files to a prior: read, split by tune, fit, stop early, and report."""

import dataclasses
import hashlib
import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rltuner.backend.quiet import check_can_learn
from rltuner.backend.supervised import SupervisedLearner
from rltuner.corpus.collection import Corpus, Entry, read_corpus
from rltuner.corpus.findings import findings
from rltuner.corpus.pieces import pieces_of
from rltuner.corpus.strains import Strain, all_passages, strains_of
from rltuner.errors import DamagedError, InputError, TrainingError, warn
from rltuner.files import PathLike, as_path, publish, refuse_existing, write_new
from rltuner.loading import load
from rltuner.model import inputs
from rltuner.model.file import model_bytes
from rltuner.model.network import Layout, Network
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.provenance import Pretraining, Provenance
from rltuner.model.tensors import read_tensors, tensor_bytes
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.pretraining.examples import batches, excerpts
from rltuner.pretraining.nearest import MEASURED_BARS, nearest_prior
from rltuner.pretraining.ngram import ngram_loss
from rltuner.pretraining.triplet_head import fit_triplet_head
from rltuner.progress import Progress, notice
from rltuner.settings.declare import checked
from rltuner.settings.pretraining import SMALL_COLLECTION_TUNES, PretrainSettings

_MEASURING_BATCH_STEPS = 16_384
_EMBEDDING_WIDTH = 80
_LEAST_TUNES_TO_HOLD_OUT = 5
_LEAST_UPDATES = 8  # an epoch, so that a few tunes are not one batch
_STATE_KIND, _STATE_FORMAT = "pretraining state", 2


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


def pretrain(
    paths: PathLike | Sequence[PathLike], out: PathLike, *, progress: bool = True, **settings: Any
) -> Pretrained:
    """Train a prior on the music in files, folders and archives. After a kill, the same call carries on."""
    chosen = PretrainSettings(**(given := checked(PretrainSettings, settings)))
    given_meter = None if chosen.meter is None else Meter.parse(chosen.meter)
    file = as_path(out)
    refuse_existing(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    sources = [paths] if isinstance(paths, str | os.PathLike) else paths
    corpus = read_showing_progress(sources, chosen.part, progress, given_meter)
    training_tunes, held_out_tunes = split_by_tune(corpus.entries, chosen.held_out)
    passages = all_passages(training_tunes)
    training = strains_of(passages, MEASURED_BARS, keep_short=True)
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
    start = _starting_model(chosen, training, len(corpus.entries) >= SMALL_COLLECTION_TUNES or bool(shapes))
    if progress:
        notice(
            f"Learning from {len(training_tunes):,} tunes, {len(held_out_tunes):,} held out, starting from {start.name}"
        )
    identity = (
        b"".join(entry.digest for entry in training_tunes) + repr(chosen).encode() + start.network.lstm.flat().tobytes()
    )
    state_file = file.with_name(file.name + ".resume")
    network, losses = _fit(
        start, passages, held_out, chosen, state_file, hashlib.sha256(identity).hexdigest(), progress
    )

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
    head = fit_triplet_head(piece for tune, entry in enumerate(training_tunes) for piece in pieces_of(entry, tune))
    model = NoteRNN(file.stem, network, frame, provenance=Provenance(pretraining=record), triplet_head=head)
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


def _starting_model(settings: PretrainSettings, training: list[Strain], prefers_scratch: bool) -> NoteRNN:
    rng = np.random.default_rng(settings.seed)
    if settings.start_from == "scratch" or (settings.start_from == "auto" and prefers_scratch):
        features, pointers = (("event",), ()) if settings.plain_inputs else (inputs.STYLE_FEATURES, inputs.POINTING)
        layout = Layout(features, pointers, _EMBEDDING_WIDTH, (settings.units,) * settings.layers)
        return NoteRNN("scratch", Network.random(layout, rng), Frame())
    if settings.start_from == "auto":
        return nearest_prior(training)
    model = load(settings.start_from)
    model = model.prior if model.adds_prior else model
    return NoteRNN(model.name, model.network.lstm.with_features(inputs.STYLE_FEATURES, rng), Frame())


def _fit(
    start: NoteRNN,
    passages: list[Strain],
    held_out: list[Strain],
    settings: PretrainSettings,
    state_file: Path,
    identity: str,
    progress: bool,
) -> tuple[Network, list[float]]:
    """The best network, and the held-out loss before the first epoch and after each."""
    saved = _saved_state(state_file, identity)
    check_can_learn()
    learner = SupervisedLearner(start.network.lstm, settings.dropout, settings.weight_decay, settings.seed)

    def held_out_loss() -> float:
        total = learner.total_loss(batches(held_out, learner.layout.features, _MEASURING_BATCH_STEPS))
        return total / max(1, sum(len(strain.events) for strain in held_out))

    if saved:
        losses, best = saved[0]["losses"], saved[1]["best"]
        learner.optimizer.load_state(saved[1])
        if progress:
            notice(f"Carrying on after epoch {len(losses) - 1}")
    else:
        losses, best = [held_out_loss()], start.network.lstm.flat()
    first_rate = settings.learning_rate / (1 if start.name == "scratch" else 3)
    steps = sum(len(passage.events) for passage in passages)
    batch_steps = min(settings.batch_steps, max(16, steps // _LEAST_UPDATES))
    with Progress("Pretraining", settings.epochs, progress, len(losses) - 1) as bar:
        for epoch in range(len(losses) - 1, settings.epochs):
            if held_out and epoch - int(np.argmin(losses)) >= settings.patience:
                break
            rng = np.random.default_rng([settings.seed, epoch])
            rate = first_rate * (0.51 + 0.49 * math.cos(math.pi * epoch / settings.epochs))
            loss = learner.learn(batches(excerpts(passages, rng), learner.layout.features, batch_steps, rng), rate)
            if not loss < 100:
                raise TrainingError(f"the loss ran away to {loss:.3g} in epoch {epoch + 1}; lower learning_rate")
            losses.append(held_out_loss())
            state = learner.optimizer.state()
            if losses[-1] <= min(losses):
                best = state["weights"]
            header = {"identity": identity, "losses": losses}
            publish(state_file, tensor_bytes(_STATE_KIND, _STATE_FORMAT, header, state | {"best": best}))
            bar.update(
                epoch + 1, f"epoch {epoch + 1}, loss {loss:.3f}" + f", held out {losses[-1]:.3f}" * bool(held_out)
            )
    return Network.from_flat(learner.layout, best), losses


def _saved_state(state_file: Path, identity: str) -> Any:
    if not state_file.exists():
        return None
    try:
        header, tensors = read_tensors(state_file, _STATE_KIND, _STATE_FORMAT)
    except DamagedError:
        raise InputError(f"{state_file} is damaged; delete it to start afresh") from None
    if header["identity"] != identity:
        raise InputError(f"{state_file} is unfinished work on other tunes or settings; give those again, or delete it")
    return header, tensors
