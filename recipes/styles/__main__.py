"""python -m recipes.styles CORPORA: remake the shipped style models and habits, from a folder of the archives."""

import sys
from pathlib import Path

import torch

from recipes.styles.corpus import read_entries, split
from recipes.styles.fit import fit
from recipes.styles.habits import habits_json
from recipes.styles.openings import fit_openings
from recipes.styles.shipping import RECIPES, ship, style_model, with_triplet_head
from recipes.styles.tuning import tuned
from rltuner.model.habits import HABITS_FILE

torch.set_num_threads(1)
torch.set_flush_denormal(True)
tunes = split(read_entries(Path(sys.argv[1])))
HABITS_FILE.write_text(habits_json(tunes.training))
for name, recipe in RECIPES.items():
    fitted = style_model(name, fit_openings(fit(recipe, tunes), recipe, tunes), tunes)
    ship(fitted, tunes)  # where the run finds it, and the statistics to hold it to
    ship(tuned(fitted), tunes)
for name in ("folk", "folk-tuned", "song", "song-tuned"):
    ship(with_triplet_head(name, tunes), tunes)
