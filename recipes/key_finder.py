"""The key finder's weights: python -m recipes.key_finder CORPORA

They see the even half of the Irish tunes (by a hash of the name) and of the Lieder. The Lieder have no labels, so the
last bass note stands in where the signature agrees.
"""

import csv
import io
import json
import sys
import tarfile
import zlib
from pathlib import Path, PurePath

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from rltuner.reading import key_finder
from rltuner.reading.extraction import to_tune
from rltuner.reading.reader import pieces


def labelled(archive_path, suffix):
    """(is held out, tune, signature, tonic, bytes) for each piece."""
    with tarfile.open(archive_path) as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
    tables = [data.decode() for name, data in files.items() if name.endswith("roots.csv")]
    roots = {row[0]: int(row[1]) for table in tables for row in list(csv.reader(io.StringIO(table)))[1:]}
    for name, data in sorted(files.items()):
        stem = PurePath(name).stem
        if not name.endswith(suffix) or (roots and stem not in roots):
            continue
        arrangement = pieces(data, name)[0]()
        signature = arrangement.keys[0].signature if arrangement.keys else None
        if roots:
            tonic = roots[stem]
        else:
            notes = [note for part in arrangement.parts for note in part.notes]
            end = max(note.start for note in notes)
            tonic = min(note.pitch for note in notes if note.end > end - 4) % 12
            if signature is None or (tonic - 7 * signature) % 12 not in (0, 9):
                continue
        yield zlib.crc32(stem.encode()) % 2 == 1, to_tune(arrangement), signature, tonic, data


def fit(examples):
    features, tonics = [], []
    for _, tune, signature, tonic, _ in examples:
        opening = [note for note in tune.notes if note.start_step < tune.pickup_steps + 8 * tune.meter.bar_steps]
        for notes in (tune.notes, opening):
            for known in (key_finder.believable(signature, notes), None):
                features.append(key_finder.tonic_features(notes, tune.meter, tune.pickup_steps, known))
                tonics.append(tonic)
    features, truth = np.array(features), np.eye(12)[tonics]

    def loss(weights):
        log_p = log_softmax(features @ weights, axis=1)
        gradient = np.einsum("nk,nkf->f", np.exp(log_p) - truth, features)
        return -(truth * log_p).sum() + weights @ weights, gradient + 2 * weights

    weights = minimize(loss, np.zeros(features.shape[2]), jac=True, method="L-BFGS-B").x
    rows = ",\n".join(json.dumps(row) for row in weights.round(3).reshape(-1, 12).tolist())
    key_finder.WEIGHTS_FILE.write_text(f"[\n{rows}\n]\n")


if __name__ == "__main__":
    corpora = Path(sys.argv[1])
    examples = *labelled(corpora / "cre.tar.gz", ".mid"), *labelled(corpora / "lieder.tar.gz", ".mxl")
    fit([example for example in examples if not example[0]])
