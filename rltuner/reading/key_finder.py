"""A melody's tonic and mode.

The tonic is chosen by a linear model of where each pitch class occurs, the same for every transposition.
`recipes/key_finder.py` fits its weights. Other parts, where there are any, settle what the melody
leaves in doubt.
"""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from rltuner.music.chords import Chord
from rltuner.music.events import Array, Note
from rltuner.music.key import MODES, Key
from rltuner.music.meter import STRONG_BEAT, Meter
from rltuner.music.source import Played
from rltuner.reading.timing.cues import note_table

WEIGHTS_FILE = Path(__file__).with_name("key_weights.json")
_ROTATIONS = (np.arange(12)[:, None] + np.arange(12)) % 12
# A signature is taken for a program's default when another holds this much more of the melody.
_SIGNATURE_SLACK = 0.04
_FEW_NOTES = 24
_LIKELY_BONUS = 3.0  # log odds: the notes must speak twenty to one for another tonic
_CLOSING_BONUS = 5.0  # the same, for the root of the closing chord
_CHROMATIC_SHARE = 0.025  # of a harmony's time goes to secondary dominants and the like
_LEAST_CLOSING_STEPS = 3.5
_RARE_MODES = {"phrygian": 6.0, "lydian": 6.0}  # log odds against: most tunes that end there only end off the tonic
_LEAST_ALTERED, _LEAST_ALTERED_SHARE, _OVERWHELMING = 4, 0.03, 5
_LEAST_LYDIAN = 0.06  # of the notes are the raised fourth
_CLOSING_MODES = ("major", "minor", "dorian")  # a close on another degree of the signature is often a half cadence


@cache
def _weights() -> Array:
    return np.array(json.loads(WEIGHTS_FILE.read_text())).ravel()


def _profile(classes: Array, weights: Array) -> Array:
    totals = np.bincount(classes, weights, minlength=12)
    return totals / max(totals.sum(), 1e-9)


def _time_profile(notes: list[Note]) -> Array:
    pitches, _, lengths = np.array(notes).T
    return _profile(pitches % 12, np.minimum(lengths, 8))


def believable(signature: int | None, notes: list[Note]) -> int | None:
    if signature is None:
        return None
    held = _time_profile(notes)[_ROTATIONS][:, MODES["major"]].sum(axis=1)
    return signature if held[7 * signature % 12] >= held.max() - _SIGNATURE_SLACK else None


def tonic_features(notes: list[Note], meter: Meter, pickup_steps: int, signature: int | None) -> Array:
    """[12 tonics, features]."""
    pitches, starts, lengths = np.array(notes).T
    classes, bar = pitches % 12, meter.bar_steps
    bars, places = np.divmod(starts - pickup_steps, bar)
    lengths = np.minimum(lengths, 8)
    strong = meter.strength(bar)[places] >= STRONG_BEAT
    order = np.arange(len(notes))
    leaps = np.diff(pitches, prepend=pitches[0])
    signed = np.zeros(12)
    if signature is not None:
        signed[7 * signature % 12] = 1
    profiles = [
        _profile(classes, lengths),
        np.sqrt(_profile(classes, lengths)),
        _profile(classes, strong * 1.0),
        _profile(classes, lengths * (lengths > np.median(lengths))),
        _profile(classes, lengths * (bars == bars[bars >= 0].min(initial=bars.max()))),
        _profile(classes, lengths * (bars >= 0) * (bars < 8)),
        _profile(classes, lengths**2.0 * (bars % 8 == 7)),
        _profile(classes, lengths * (bars % 4 == 0)),
        _profile(classes, lengths**2.0 * (bars == bars[-1])),
        _profile(classes, (order == order[-1]) * 1.0),
        _profile(classes, (order == np.argmax(bars >= 0)) * 1.0),
        _profile(classes, np.isin(leaps, (5, -7)) * 1.0),
        signed,
    ]
    return np.concatenate([profile[_ROTATIONS] for profile in profiles], axis=1)


def find_key(
    notes: list[Note],
    meter: Meter,
    pickup_steps: int = 0,
    signature: int | None = None,
    likely_mode: str | None = None,
    others: Sequence[Played] = (),
    is_printed: bool = False,
    chords: Sequence[Chord] = (),
) -> Key:
    """`others` and `chords` accompany the melody. A signature that `is_printed` is no program's default."""
    written, keys = signature, list[Key]()
    if is_printed and signature is not None:
        pitches = [
            *(note.pitch for note in notes),
            *(note.pitch for note in others),
            *(tone for each in chords for tone in each.pitch_classes),
        ]
        signature, keys = _signed_keys(pitches, signature)
    else:
        signature = believable(signature, notes)
    scores = tonic_features(notes, meter, pickup_steps, signature) @ _weights()
    if likely_mode == "major" and keys and written is not None and written != signature:
        scores[Key(written).tonic] += _LIKELY_BONUS
    if likely_mode and signature is not None:
        scores[Key(signature, likely_mode).tonic] += _LIKELY_BONUS
        if likely_mode == "minor":
            scores[Key(signature, "dorian").tonic] += _LIKELY_BONUS
            scores[Key(signature).tonic] -= _LIKELY_BONUS
    if len(notes) < _FEW_NOTES:
        scores = scores + (1 - len(notes) / _FEW_NOTES) * _first_guess(_time_profile(notes), signature)
    root = _closing_root(others) if len(others) >= _FEW_NOTES else None
    if chords and chords[-1].quality in ("major", "minor") and chords[-1].kind != "dominant":
        root = chords[-1].root
    closing_modes = ("minor",) if likely_mode == "minor" else _CLOSING_MODES  # nobody states minor by default
    if signature is not None and root in [Key(signature, mode).tonic for mode in closing_modes]:
        scores[root] += _CLOSING_BONUS
    if keys:
        return max(keys, key=lambda key: scores[key.tonic] - _RARE_MODES.get(key.mode, 0))
    tonic = int(np.argmax(scores))
    mode = _mode(_time_profile(notes)[_ROTATIONS[tonic]], tonic, signature)
    if mode == "lydian" and np.mean([(note.pitch - tonic) % 12 == 6 for note in notes]) < _LEAST_LYDIAN:
        mode = "major"  # with a passing sharp, and by chance no fourth
    if written is not None and len(others) >= _FEW_NOTES:
        mode = _harmonised_mode(mode, tonic, written, others)
    return Key.of(tonic, mode, signature or 0)


def _signed_keys(pitches: Sequence[int], signature: int) -> tuple[int, list[Key]]:
    """The signature that the music keeps to, and the keys that it may be in.

    That is the written one, unless accidentals replace one of its notes all through the piece, as in older music.
    """
    counts, fifths = np.bincount(np.array(pitches) % 12, minlength=12), signature
    keys = {key.tonic: key for key in (Key(signature, mode) for mode in MODES if mode != "locrian")}
    for direction in (1, -1):
        while abs(fifths + direction) <= 7 and (fifths - signature) * direction >= 0:
            own = 7 * (fifths - 1 if direction > 0 else fifths + 5)  # the note that the next signature alters
            altered = counts[(own + direction) % 12]
            if altered < max(_LEAST_ALTERED, _OVERWHELMING * counts[own % 12], _LEAST_ALTERED_SHARE * len(pitches)):
                break
            fifths += direction
            for key in (Key(fifths, mode) for mode in ("major", "minor", "dorian", "mixolydian")):
                is_leading = keys.get(key.tonic, key).mode == "minor" and counts[(key.tonic + 11) % 12]
                keys |= {} if is_leading and key.mode == "dorian" else {key.tonic: key}
    return fifths, list(keys.values())


def _closing_root(others: Sequence[Played]) -> int | None:
    """The last bass note's pitch class, if its triad is held over it. A dance tune's last chord only leads round."""
    last = max(note.start for note in others)
    chord = sorted(note.pitch for note in others if note.end > last + 0.5 or note.start == last)
    is_triad = len(chord) > 1 and {(pitch - chord[0]) % 12 for pitch in chord} <= {0, 3, 4, 7}
    is_held = max(note.end for note in others) - last > _LEAST_CLOSING_STEPS
    return chord[0] % 12 if is_triad and is_held else None


def _harmonised_mode(mode: str, tonic: int, signature: int, others: Sequence[Played]) -> str:
    """Major or minor as signed, where the other parts show that the melody's sharp fourth or sixth only passes."""
    signed = next((each for each in ("major", "minor") if Key(signature, each).tonic == tonic), mode)
    starts, ends, pitches = note_table(others)[:, :3].T
    profile = _profile((pitches.astype(int) - tonic) % 12, np.clip(ends - starts, 0, 8))
    return mode if profile[list(MODES[mode])].sum() > profile[list(MODES[signed])].sum() + _CHROMATIC_SHARE else signed


def _first_guess(profile: Array, signature: int | None) -> Array:
    """[12] log odds for a few notes, too few for the fitted weights: they outline the tonic's chord, in an easy key."""

    def fit(key: Key) -> float:
        held, accidentals = profile[_ROTATIONS[key.tonic]], abs(key.fifths - (signature or 0))
        return float(
            5 * held[list(key.triad)].sum() + 8 * held[list(key.scale)].sum() + (held[0] > 0) - 0.7 * accidentals
        )

    return np.array([max(fit(Key.of(tonic, mode)) for mode in ("major", "minor")) for tonic in range(12)])


def _mode(profile: Array, tonic: int, signature: int | None) -> str:
    """The mode that holds most of the melody. Major, minor and the signature's mode get the benefit of the doubt."""

    def fit(mode: str) -> float:
        held = float(profile[list(MODES[mode])].sum()) + 0.005 * (mode in ("major", "minor"))
        if mode == "minor" and profile[11] > profile[10] and profile[3] > profile[4]:
            held += profile[11] + profile[9]  # its raised seventh and sixth
        if signature is not None and Key(signature, mode).tonic == tonic:
            held += 0.01
        return held

    return max(MODES, key=fit)
