"""Which accidentals a staff has to show."""

from collections.abc import Iterable

from rltuner.music.key import signature_alters
from rltuner.music.score import Bar, Head, Signature, WrittenNote


def alters_of(signature: Signature) -> dict[str, int]:
    return signature_alters(signature.fifths or 0) | dict(signature.extras)


class Accidentals:
    """Follows one staff, or one voice of ABC. Give it each bar's notes in order of time."""

    def __init__(self) -> None:
        self._signature = signature_alters(0)
        self._by_line: dict[tuple[str, int], int | None] = {}
        self._by_letter: dict[str, int | None] = {}

    def change_key(self, signature: Signature, ends_the_bar: bool = True) -> None:
        """In print a new signature cancels the bar's accidentals. In ABC readers differ, so they stay in doubt."""
        self._signature = alters_of(signature)
        self._by_line, self._by_letter = {}, {} if ends_the_bar else dict.fromkeys(self._by_letter)

    def new_bar(self) -> None:
        self._by_line, self._by_letter = {}, {}

    def is_altered(self, head: Head) -> bool:
        return head.alter != self._signature[head.letter]

    def is_needed(self, head: Head, in_any_octave: bool = False) -> bool:
        """In print an accidental holds for its own line. Some readers of ABC take it for every octave."""
        usual = self._signature[head.letter]
        if in_any_octave and self._by_letter.get(head.letter, usual) != head.alter:
            return True
        return self._by_line.get((head.letter, head.octave), usual) != head.alter

    def show(self, head: Head, is_sure: bool = True) -> None:
        """One that not every reader carries, as on a grace note, leaves its letter in doubt."""
        self._by_line[head.letter, head.octave] = self._by_letter[head.letter] = head.alter if is_sure else None


def add_reminders(bars: Iterable[Bar]) -> None:
    """In notes that we write, a letter that was altered in this bar or the one before shows its next accidental."""
    signature = signature_alters(0)
    doubted: set[str] = set()
    for bar in bars:
        for _, setting in bar.settings:
            signature = alters_of(setting) if isinstance(setting, Signature) else signature
        shown: dict[str, tuple[int, int] | None] = dict.fromkeys(doubted)
        doubted = set()
        for note in sorted(bar.notes(), key=lambda note: note.start):
            _remind(note, shown, doubted, signature)


def _remind(
    note: WrittenNote, shown: dict[str, tuple[int, int] | None], doubted: set[str], signature: dict[str, int]
) -> None:
    heads = []
    for head in note.heads:
        spelling, is_altered = (head.alter, head.octave), head.alter != signature[head.letter]
        if shows := shown[head.letter] != spelling if head.letter in shown else is_altered:
            shown[head.letter] = None if head.tied_back else spelling
        (doubted.add if is_altered else doubted.discard)(head.letter)
        heads.append(head._replace(accidental=True) if shows and not head.tied_back else head)
    note.heads = tuple(heads)
