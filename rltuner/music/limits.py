"""How large a piece may be. All are far above real music: a long symphony has some 25,000 steps and 100,000 notes."""

from fractions import Fraction

from rltuner.errors import InputError

MAX_FILE_BYTES = 50_000_000  # packed or unpacked
MAX_MIDI_BYTES = 8_000_000
MAX_ABC_TUNE_CHARACTERS = 500_000
MAX_STEPS = 160_000
MAX_NOTES = 300_000
MAX_PLAYED_BARS = 200_000  # of all parts that keep their own repeats; bars may be very short
MAX_STAVES = 1_000


def check_size(steps: float | Fraction, notes: int) -> None:
    if not steps <= MAX_STEPS:
        raise InputError(
            f"too long, over {MAX_STEPS // 16:,} bars of 4/4; cut it, or delete a stray note far past the end"
        )
    if notes > MAX_NOTES:
        raise InputError(f"too many notes, over {MAX_NOTES:,}; export the melody's part alone")


def check_bars(played: int) -> None:
    if played > MAX_PLAYED_BARS:
        raise InputError(f"too long, over {MAX_PLAYED_BARS:,} bars with its repeats and jumps; cut it")


def check_staves(count: int) -> None:
    if count > MAX_STAVES:
        raise InputError(f"too many parts, over {MAX_STAVES:,}; export the melody's part alone")
