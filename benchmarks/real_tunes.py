"""Rebuild the statistics of real tunes that are shipped beside `folk` and `song`, for `stay_real`.

They include how likely the prior finds those tunes, so run this whenever its weights change.
"""

from common import IRISH, LIEDER

from rltuner.corpus.collection import read_corpus
from rltuner.corpus.strains import all_passages
from rltuner.loading import load
from rltuner.model.file import SHIPPED_DIRECTORY
from rltuner.rewards.real_tunes import STATISTICS_SUFFIX, statistics_text

if __name__ == "__main__":
    for prior, corpus in (("folk", IRISH), ("song", LIEDER)):
        file = SHIPPED_DIRECTORY / (prior + STATISTICS_SUFFIX)
        file.write_text(statistics_text(load(prior), all_passages(read_corpus([corpus]).entries)), encoding="utf-8")
        print(file)
