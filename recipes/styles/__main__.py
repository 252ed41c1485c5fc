"""python -m recipes.styles CORPORA OUT: the style models and their habits, from a folder of the archives."""

import sys
from pathlib import Path

import torch

from recipes.styles.corpus import read_entries, split
from recipes.styles.fit import fit
from recipes.styles.habits import habits_json
from recipes.styles.shipping import RECIPES, style_model, with_triplet_head
from rltuner.model.file import model_bytes

corpora, out = map(Path, sys.argv[1:])
out.mkdir(parents=True, exist_ok=True)
torch.set_num_threads(1)
torch.set_flush_denormal(True)
tunes = split(read_entries(corpora))
(out / "habits.json").write_text(habits_json(tunes.training))
for name, recipe in RECIPES.items():
    (out / f"{name}.safetensors").write_bytes(model_bytes(style_model(name, fit(recipe, tunes), tunes)))
for name in ("folk", "folk-tuned", "song", "song-tuned"):
    (out / f"{name}.safetensors").write_bytes(model_bytes(with_triplet_head(name, tunes)))
