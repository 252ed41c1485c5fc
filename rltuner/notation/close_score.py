"""Four voices on two staves, as hymns are printed."""

import dataclasses
from collections.abc import Sequence

from rltuner.music.accompanied import TOP_DOWN
from rltuner.music.instruments import written_transposition
from rltuner.music.score import BASS_CLEF, TREBLE, Clef, Staff, Transposition
from rltuner.notation.markings import fermata_times
from rltuner.notation.rebarring import with_own_notes
from rltuner.notation.timeline import settings_of


def in_close_score(staves: Sequence[Staff]) -> list[Staff]:
    """Where they are just the four voices, for one instrument or choir. The lower three must be new staves."""
    melody = staves[0]
    is_plain = not (settings_of(melody, Transposition) or written_transposition(melody.program))
    is_alone = all(len(bar.layers) <= 1 for bar in melody.bars)
    if (
        [list(staff.lines) for staff in staves] != [[name] for name in TOP_DOWN]
        or len({staff.program for staff in staves}) > 1
        or any(clef != TREBLE for _, clef in settings_of(melody, Clef))
        or not (is_plain and is_alone)
    ):
        return list(staves)
    _, alto, tenor, bass = staves
    held = set(fermata_times(melody))
    bass = _on(bass, BASS_CLEF, "shared", "down")
    for start, bar in bass.timed_bars():
        for note in bar.notes():
            note.decorations += ("invertedfermata",) * (start + note.start in held)
    melody = dataclasses.replace(melody, shows_name=False, group=1)
    return [melody, _on(alto, TREBLE, "shared", "down"), _on(tenor, BASS_CLEF, "", "up"), bass]


def _on(staff: Staff, clef: Clef, join: str, stem: str) -> Staff:
    bars = [with_own_notes(bar) for bar in staff.bars]
    bars[0].settings = [(time, clef if isinstance(each, Clef) else each) for time, each in bars[0].settings]
    for note in (note for bar in bars for note in bar.notes() if note.heads):
        note.stem = stem
    return dataclasses.replace(staff, bars=bars, join=join, shows_name=False, group=1)
