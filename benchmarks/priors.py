"""The shipped priors beside the paper's architecture, and what starting from one gives a small collection.

Losses are nats a step on the tunes that pretraining holds out. For each network those tunes also choose the epoch.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import IRISH, LIEDER, print_table

import rltuner
from rltuner.api.model import rnn_of
from rltuner.corpus.collection import read_corpus
from rltuner.corpus.strains import all_passages, strains_of
from rltuner.music.events import decode
from rltuner.pretraining.nearest import strain_loss
from rltuner.pretraining.pretrain import split_by_tune

CORPORA = {"folk": IRISH, "song": LIEDER}


def losses(model, tunes):
    """On distinct 8-bar strains, and on whole tunes of up to 32 bars, where written-out repeats are easy."""
    return np.array(
        [strain_loss(rnn_of(model), strains_of(all_passages(tunes), bars, keep_short=True)) for bars in (8, 32)]
    )


def against_the_papers_network(name, folder):
    prior, held_out = rltuner.load(name), split_by_tune(read_corpus([CORPORA[name]]).entries, 0.1)[1]
    paper = {
        "layers": 1,
        "units": 100,
        "plain_inputs": True,
        "dropout": 0.1,
        "epochs": rnn_of(prior).provenance.pretraining.settings["epochs"],
    }
    baseline = rltuner.pretrain(CORPORA[name], folder / f"{name}.safetensors", progress=False, **paper)
    ours, theirs = losses(prior, held_out), losses(rltuner.load(baseline.file), held_out)
    cells = (f"{mine:.3f} against {other:.3f}: {1 - mine / other:.1%} lower" for mine, other in zip(ours, theirs))
    print_table(
        ["Prior", "8-bar strains", "Whole tunes", "N-gram, strains"], [[name, *cells, f"{baseline.ngram_loss:.3f}"]]
    )


def small_collection(folder):
    """Thirty Lieder for `folk`, which has heard none, judged on 145 others that played no part in training."""
    training, judged = split_by_tune(read_corpus([LIEDER]).entries, 0.1)
    for number, entry in enumerate([entry for entry in training if len(entry.sections) == 1][:30]):
        start, meter = entry.sections[0]
        melody = rltuner.Melody(decode(entry.events[start:], entry.key.shift), entry.key, meter)
        melody.save(folder / "few" / f"{number}.mid")
    models = {"folk as shipped": rltuner.load("folk")}
    for start in ("scratch", "folk"):
        done = rltuner.pretrain(folder / "few", folder / f"from-{start}.safetensors", start_from=start, progress=False)
        models[f"30 Lieder, from {start}"] = rltuner.load(done.file)
    print_table(
        ["Model", "Loss on other Lieder"], [[name, f"{losses(model, judged)[0]:.3f}"] for name, model in models.items()]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["folk", "song", "small"], help="folk, song, small")
    with tempfile.TemporaryDirectory() as name:
        for part in parser.parse_args().parts:
            if part in CORPORA:
                against_the_papers_network(part, Path(name))
            else:
                small_collection(Path(name))


if __name__ == "__main__":
    main()
