"""The chords that a part-song's voices spell."""

import numpy as np

from rltuner.arranging.chord_network import KINDS
from rltuner.arranging.slots import slots_of
from rltuner.music.accompanied import ALTO, BASS, SILENT, heard_line
from rltuner.music.arrays import Array
from rltuner.music.events import Note
from rltuner.music.harmony import ChordSpan
from rltuner.music.meter import BEAT
from rltuner.music.tune import Tune, lead_steps

_COSTS = {"": 0.0, "m": 0.0, "7": 0.12, "dim": 0.15}


def sung_harmony(tune: Tune) -> list[ChordSpan]:
    """For each half bar with a bass, the chord that best fits the voices, above all on its first beat."""
    slots, lead = slots_of(tune), lead_steps(tune)
    steps, starts = int(slots.length_steps.sum()), slots.start_steps + lead
    weights = np.where(tune.meter.strength(steps) >= BEAT, 1.5, 0.25)
    weights[starts] = 4

    def profile(notes: list[Note]) -> Array:
        pitch = heard_line((note._replace(start_step=note.start_step + lead) for note in notes), steps).pitch[:, None]
        return np.add.reduceat(((pitch % 12 == np.arange(12)) & (pitch != SILENT)) * weights[:, None], starts)

    bass = profile(tune.voices.get(BASS, []))
    together = profile(tune.notes) + profile(tune.voices.get(ALTO, [])) + 1.3 * bass
    total = np.maximum(together.sum(axis=1), 1e-9)
    scale = {(tune.key.tonic + degree) % 12 for degree in (*tune.key.scale, 11)}
    symbols, fits = [], []
    for root in range(12):
        for suffix, cost in _COSTS.items():
            tones = [(root + interval) % 12 for interval in KINDS[suffix]]
            unheard = sum(together[:, tone] == 0 for tone in tones if tone not in scale)
            is_primary = (root - tune.key.tonic) % 12 in (0, 5, 7)
            fit = (together[:, tones].sum(axis=1) + 0.3 * bass[:, root] + 0.1 * together[:, root]) / total
            fits.append(fit - cost - 0.2 * unheard + 0.03 * is_primary)
            symbols.append(tune.key.note_name(root) + suffix)
    is_harmony = (bass.sum(axis=1) > 0) & ((together > 0).sum(axis=1) > 1)
    spans = zip(np.argmax(fits, axis=0), slots.start_steps.tolist(), slots.length_steps.tolist(), is_harmony)
    return [ChordSpan(symbols[best], max(at, 0), length + min(at, 0)) for best, at, length, kept in spans if kept]
