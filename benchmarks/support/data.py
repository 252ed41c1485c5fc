"""Where the data is. A benchmark that needs it stops here if it is absent."""

import os
from pathlib import Path

from support.running import ROOT, cannot_run

SHARED = Path(os.environ.get("RLTUNER_DATA", ROOT.parent / "shared"))
CORPORA = SHARED / "corpora"
IRISH, LIEDER = CORPORA / "cre.tar.gz", CORPORA / "lieder.tar.gz"
PAPER_PRIOR = SHARED / "magenta" / "paper-prior" / "note_rnn.ckpt"

if not CORPORA.is_dir():
    cannot_run(f"there is no data in {SHARED}; set RLTUNER_DATA to the folder that docs/figures.md describes")
