"""python -m recipes.styles CORPORA OUT: the style models and their habits, from a folder of the archives."""

import sys
from pathlib import Path

import torch

from recipes.styles.corpus import read_entries, split
from recipes.styles.fit import fit
from recipes.styles.habits import habits_json
from recipes.styles.openings import fit_openings
from recipes.styles.shipping import RECIPES, real_statistics, style_model, with_triplet_head
from rltuner.model.file import model_bytes
from rltuner.music.styles import DANCE_MODEL
from rltuner.rewards.real_tunes import STATISTICS_SUFFIX

corpora, out = map(Path, sys.argv[1:])
out.mkdir(parents=True, exist_ok=True)
torch.set_num_threads(1)
torch.set_flush_denormal(True)
tunes = split(read_entries(corpora))
(out / "habits.json").write_text(habits_json(tunes.training))
for name, recipe in RECIPES.items():
    model = style_model(name, fit_openings(fit(recipe, tunes), recipe, tunes), tunes)
    (out / f"{name}.safetensors").write_bytes(model_bytes(model))
    if name == DANCE_MODEL:  # too few tunes of the other styles have just their style's form
        (out / f"{name}{STATISTICS_SUFFIX}").write_text(real_statistics(model, tunes))
for name in ("folk", "folk-tuned", "song", "song-tuned"):
    (out / f"{name}.safetensors").write_bytes(model_bytes(with_triplet_head(name, tunes)))
