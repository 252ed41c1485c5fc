"""A score in another key, and a staff written for a transposing instrument."""

import dataclasses
import re
from collections.abc import Callable

from rltuner.music.chords import parse_chord
from rltuner.music.instruments import instrument_name, written_clef, written_transposition
from rltuner.music.key import LETTER_PITCHES, Key, name_to_fifths, pitch_spelled, signature_alters
from rltuner.music.score import (
    MELODY,
    Bar,
    ChordSymbol,
    Clef,
    Head,
    Score,
    Setting,
    Signature,
    Staff,
    Time,
    Transposition,
    WrittenNote,
)
from rltuner.music.transposition import Interval
from rltuner.music.tune import Tune
from rltuner.notation.revision import score_of
from rltuner.notation.staves import CLEFS, clef_for
from rltuner.notation.timeline import in_force, settings_of
from rltuner.progress import counted

Spellings = dict[tuple[int, str], int]  # by the new written pitch and the old letter: a place on the line of fifths
_DOUBLE = range(-15, 20)  # places on the line of fifths with at most a double accidental
_IN_A_KEY = re.compile(r" in [A-G][b♭]?$")
_ON_THE_FRETS = ("<fret", "<string")


def transposed_score(score: Score, interval: Interval) -> Score:
    """Every staff sounds and is written so much higher, but for drums."""
    staves = [_moved(staff, lambda time, fifths: interval.at(fifths), interval.semitones) for staff in score.staves]
    bars = [bar for staff in score.staves for bar in staff.bars]
    diagrams = sum(bool(chord.markup) for bar in bars for chord in bar.chords) if interval.fifths else 0
    frets = sum(_is_fretted(each) for bar in bars for note in bar.notes() for each in note.markup)
    said = counted(diagrams, "chord diagram", "of the old key dropped") + counted(frets, "fret number", "dropped")
    return dataclasses.replace(score, staves=staves, changes=[*score.changes, *said])


def printed_score(tune: Tune) -> Score:
    """As its players read it. A user's own staves stay as they are, unless `concert_pitch` is true or false."""
    score = score_of(tune)
    own = {MELODY, *tune.source.heard.voices} if tune.source else set()
    has_parts = not own or tune.concert_pitch is False or _is_transposed(score.staves[score.melody_index])

    def printed(staff: Staff) -> Staff:
        if tune.concert_pitch:
            return _for_player(staff, 0, len(score.staves) == 1) if _is_transposed(staff) else staff
        semitones, is_new = written_transposition(staff.program), bool(staff.lines) and not staff.lines.keys() & own
        has_new_player = MELODY in staff.lines and not is_new and tune.concert_pitch is False
        if has_new_player or (is_new and semitones and (has_parts or staff.lines.keys() & tune.players)):
            return _for_player(staff, semitones, len(score.staves) == 1)
        return staff

    return dataclasses.replace(score, staves=list(map(printed, score.staves)))


def _is_transposed(staff: Staff) -> bool:
    return any(each.semitones for _, each in settings_of(staff, Transposition))


def _for_player(staff: Staff, semitones: int, is_alone: bool) -> Staff:
    """It sounds as before, and `semitones` higher than it is written. It has its instrument's clef."""
    transpositions = settings_of(staff, Transposition)

    def interval_at(time: Time, fifths: int) -> Interval:
        return Interval.under(fifths, in_force(transpositions, time, Transposition(0)).semitones - semitones)

    staff = _moved(staff, interval_at, 0)
    pitches = [head.pitch for note in staff.notes() for head in note.heads]
    clef = CLEFS[written_clef(staff.program)] if semitones else clef_for(staff.program, pitches, "bass" in staff.lines)
    for bar in staff.bars:
        bar.settings = [each for each in bar.settings if not isinstance(each[1], Clef | Transposition)]
    staff.bars[0].settings += [(0, clef), (0, Transposition(semitones))] if semitones else [(0, clef)]
    in_key = f" in {Key().note_name(semitones).replace('b', '♭')}" if semitones % 12 else ""
    name = _IN_A_KEY.sub("", staff.name)
    if in_key and (is_alone or name.lower() not in staff.lines):
        name = instrument_name(staff.program)
    return dataclasses.replace(staff, name=name + in_key, shows_name=staff.shows_name or bool(in_key))


def _moved(staff: Staff, interval_at: Callable[[Time, int], Interval], sounding: int) -> Staff:
    """`interval_at` a time and under a signature says how far the written notes move. Its bars are new ones."""
    if staff.is_drums:
        return dataclasses.replace(staff, bars=list(map(dataclasses.replace, staff.bars)))
    signatures, tied = settings_of(staff, Signature), Spellings()

    def signature_at(time: Time) -> Signature:
        return in_force(signatures, time, Signature(0))

    def at(time: Time) -> Interval:
        return interval_at(time, signature_at(time).fifths or 0)

    def moved(start: Time, bar: Bar) -> Bar:
        # The signature changes wherever the transposition did, and C major may never have been stated.
        times = {time for time, each in bar.settings if isinstance(each, Signature | Transposition)}
        settings: list[tuple[Time, Setting]] = [each for each in bar.settings if not isinstance(each[1], Signature)]
        for time in sorted(times | ({0} if not start else set())):
            settings.append((time, _signature(signature_at(start + time), at(start + time))))
        is_one_voice = len(bar.layers) == 1 and staff.join != "shared" and len(staff.lines) < 2
        layers = {
            layer: [_note(note, at(start + note.start), sounding, is_one_voice, tied) for note in notes]
            for layer, notes in bar.layers.items()
        }
        chords = [_symbol(chord, at(start + chord.start)) for chord in bar.chords]
        return dataclasses.replace(
            bar, settings=sorted(settings, key=lambda each: each[0]), layers=layers, chords=chords
        )

    return dataclasses.replace(staff, bars=[moved(*each) for each in staff.timed_bars()])


def _signature(signature: Signature, interval: Interval) -> Signature:
    fifths = None if signature.fifths is None else signature.fifths + interval.fifths
    moved = (pitch_spelled(0, _fifths(*extra) + interval.fifths)[:2] for extra in signature.extras)
    usual = signature_alters(fifths or 0)
    return signature._replace(fifths=fifths, extras=tuple(each for each in moved if usual[each[0]] != each[1]))


def _fifths(letter: str, alter: int) -> int:
    return name_to_fifths(letter, "") + 7 * alter


def _note(note: WrittenNote, interval: Interval, sounding: int, is_one_voice: bool, tied: Spellings) -> WrittenNote:
    """`tied` has the new spellings of the notes that were tied on, which hold even into a key that is respelled."""

    def moved(head: Head) -> Head:
        written = LETTER_PITCHES[head.letter] + head.alter + 12 * (head.octave + 1) + interval.semitones
        fifths = _fifths(head.letter, head.alter) + interval.fifths
        fifths = fifths if fifths in _DOUBLE else fifths - 12 if fifths > 0 else fifths + 12
        fifths = tied.get((written, head.letter), fifths) if head.tied_back else fifths
        if head.tied_on:
            tied[written, head.letter] = fifths
        letter, alter, octave = pitch_spelled(written, fifths)
        return head._replace(pitch=head.pitch + sounding, letter=letter, alter=alter, octave=octave)

    if note.kind in ("drum", "slash") or not note.heads or not (interval.semitones or interval.fifths):
        return note
    # A lone voice's stems go by where its notes lie on the staff.
    stem = "" if is_one_voice and note.stem != "none" else note.stem
    markup = tuple(each for each in note.markup if not (sounding and _is_fretted(each)))
    return dataclasses.replace(note, heads=tuple(map(moved, note.heads)), stem=stem, markup=markup)


def _is_fretted(markup: str) -> bool:
    return any(tag in markup for tag in _ON_THE_FRETS)


def _symbol(chord: ChordSymbol, interval: Interval) -> ChordSymbol:
    if not interval.fifths:
        return chord
    return chord._replace(symbol=interval.symbol(parse_chord(chord.symbol)), typed="", markup="")
