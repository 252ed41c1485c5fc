"""Step 5 of the arranger's recipe: a tuned voice as a shipped file, in half precision.

python benchmarks/arranger/ship_voice.py checkpoints/bass
"""

import dataclasses
import sys

import numpy as np

from rltuner.loading import load
from rltuner.model.file import MODEL_SUFFIX, SHIPPED_DIRECTORY, model_bytes
from rltuner.model.tensors import read_tensors, tensor_bytes

if __name__ == "__main__":
    model = load(sys.argv[1])
    voice, origin = model.frame.voice, model.provenance
    if origin.tuning:
        origin = dataclasses.replace(
            origin, tuning=dataclasses.replace(origin.tuning, settings=origin.tuning.settings | {"prior": voice})
        )
    file = SHIPPED_DIRECTORY / "arranging" / f"{voice}-tuned{MODEL_SUFFIX}"
    file.write_bytes(model_bytes(dataclasses.replace(model, provenance=dataclasses.replace(origin, prior=voice))))
    header, tensors = read_tensors(file, "model", sys.maxsize)
    kind, version = header.pop("kind"), header.pop("format_version")
    header = {name: value for name, value in header.items() if not name.endswith("sha256")}
    file.write_bytes(
        tensor_bytes(kind, version, header, {name: each.astype(np.float16) for name, each in tensors.items()})
    )
    print(f"{file}: {file.stat().st_size:,} bytes")
