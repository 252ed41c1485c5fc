"""What reading found in a collection, in a few lines."""

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

from rltuner.corpus.collection import Corpus

_MOST_LISTED = 6
# Words that mark a change, and what to say of the tunes that have it.
_DOUBTS = {
    "was guessed": "The beat or the metre was guessed",
    "bar lines were guessed": "The bar lines were guessed",
    "much of the part was dropped": "Much of the part was dropped",
    "this part plays in only": "The chosen part is mostly silent",
}


def findings(corpus: Corpus) -> list[str]:
    tunes = len(corpus.entries)
    skipped = f", and skipped {len(corpus.skipped):,}" if corpus.skipped else ""
    said = [
        f"Read {tunes:,} tune{'s' * (tunes > 1)}{skipped}",
        f"Metres: {_commonest(entry.meter for entry in corpus.entries)}",
        f"Keys: {_commonest(entry.key for entry in corpus.entries)}",
    ]
    for words, doubt in _DOUBTS.items():
        if names := list(dict.fromkeys(name for name, change in corpus.changes if words in change)):
            said.append(f"{doubt} in {len(names):,}, such as {PurePath(names[0]).name}")
    return said


def _commonest(values: Iterable[object]) -> str:
    counts = Counter(map(str, values)).most_common()
    listed = [f"{value} ({count:,})" for value, count in counts[:_MOST_LISTED]]
    others = sum(count for _, count in counts[_MOST_LISTED:])
    return ", ".join(listed + [f"others ({others:,})"] * bool(others))
