"""Random scores with everything that both ABC and MusicXML can say, and what a musician would compare in two."""

import itertools
import random
from collections import Counter

from rltuner.music.key import LETTER_PITCHES
from rltuner.music.meter import Meter
from rltuner.music.score import (
    ALTO_CLEF,
    BASS_CLEF,
    TREBLE,
    Bar,
    ChordSymbol,
    Clef,
    Credit,
    Head,
    Mark,
    Score,
    Signature,
    Staff,
    Swing,
    Syllable,
    Tempo,
    TimeSignature,
    Transposition,
    Tuplet,
    WrittenNote,
    exact,
    syllabic,
)
from rltuner.music.signs import DA_CAPO, Signs
from rltuner.notation.timeline import courses, settings_of

METERS = ("4/4", "3/4", "6/8", "2/2", "2/4", "7/8", "3/2", "5/16")
TEXTS = ("love", "Ørsted's", "50%", "a&b", "<i>", "a-b", "x_y", "a|b", "*", "back\\slash", "曲", "o'er", "1.", "“so”")
SYMBOLS = ("C", "Am", "G7", "F#m7/A", "Bbmaj7", "Dsus4", "N.C.")
DECORATIONS = ("staccato", "accent", "tenuto", "fermata", "trill", "upbow", "breath")
# Note values that fill a length, with their tuplet.
FIGURES = [
    *(((value,), None) for value in (1, 2, 3, 4, 6, 7, 8, 12, 16)),
    *((values, None) for values in ((3, 1), (1, 3), (exact(3, 2), exact(1, 2)), (exact(1, 2),) * 2, (2, 2), (6, 2))),
    ((2, 2, 2), (3, 2)),
    ((4, 2), (3, 2)),
    ((4, 4, 4), (3, 2)),
    ((1,) * 5, (5, 4)),
    ((2, 2), (2, 3)),
]


def _head(rng, semitones):
    letter, alter, octave = rng.choice("CDEFGAB"), rng.choice((0, 0, 0, 0, 1, -1, 2, -2)), rng.randint(2, 6)
    return Head(12 * octave + 12 + LETTER_PITCHES[letter] + alter + semitones, letter, alter, octave)


def _notes(rng, length, semitones):
    notes, time = [], 0
    while time < length:
        values, ratio = rng.choice(FIGURES)
        lengths = [exact(value * ratio[1], ratio[0]) if ratio else value for value in values]
        if time + sum(lengths) > length:
            continue
        for index, (value, own) in enumerate(zip(values, lengths)):
            tuplet = ratio and Tuplet(*ratio, not index, index == len(values) - 1)
            count = rng.choice((0, 1, 1, 1, 1, 1, 3))
            heads = tuple(sorted({head.pitch: head for head in (_head(rng, semitones) for _ in range(count))}.values()))
            if heads and rng.random() < 0.1:
                notes.append(WrittenNote(time, 0, 2, (_head(rng, semitones),), grace=rng.choice(("plain", "slash"))))
            decorations = tuple(rng.sample(DECORATIONS, rng.choice((0, 0, 0, 1, 2)) if heads else 0))
            notes.append(WrittenNote(time, own, value, heads, tuplet, decorations=decorations))
            time = exact(time + own)
    return notes


def _join(rng, bars, layer, slurs):
    """Ties, slurs and words, along one layer of a staff."""
    main = [note for bar in bars for note in bar.layers[layer] if not note.grace]
    before_jumps = [bar.layers[layer][-1] for bar in bars if any(signs.times for _, signs in bar.signs)]
    for note, following in itertools.pairwise(main):
        if note.heads and following.heads and note not in before_jumps and rng.random() < 0.15:
            following.heads = tuple(head._replace(tied_back=True, tied_on=False) for head in note.heads)
            note.heads = tuple(head._replace(tied_on=True) for head in note.heads)
    struck = [note for note in main if note.heads]
    for first in range(0, len(struck) - 2, 4):
        if rng.random() < 0.4:
            struck[first].slurs_on = struck[first + 2].slurs_off = (next(slurs),)
    for verse in range(1, rng.choice((1, 1, 2, 4))):
        sung, continues = [note for note in struck if rng.random() < 0.8], False
        for note in sung:
            goes_on = note is not sung[-1] and rng.random() < 0.3
            note.syllables += (Syllable(verse, rng.choice(TEXTS), syllabic(continues, goes_on)),)
            continues = goes_on


def _frame(rng):
    """Bars with no notes: two strains, with a pickup, short bars, changes, repeats and perhaps a jump."""
    bars, meter = [], None
    for index in range(rng.randint(7, 9)):
        bar = Bar(meter)
        if not index or rng.random() < 0.2:
            bar.meter = meter = Meter.parse(rng.choice(METERS))
            bar.settings.append((0, TimeSignature(str(meter))))
        if not index or rng.random() < 0.2:
            bar.settings.append((0, Signature(rng.randint(-6, 6), rng.choice(("minor", "dorian")), True)))
        bar.length = rng.randint(1, meter.bar_steps) if rng.random() < (0.1 if index else 0.5) else meter.bar_steps
        bars.append(bar)
    form = rng.choice(("plain", "repeats", "endings", "da capo"))
    signs = {
        "repeats": [(1, Signs(opens=True)), (3, Signs(times=2)), (4, Signs(opens=True)), (6, Signs(times=3))],
        "endings": [(1, Signs(opens=True)), (3, Signs(ending=frozenset({1}))), (3, Signs(times=2, bracket_stops=True))],
    }.get(form, [])
    signs += [(4, Signs(ending=frozenset({2}))), (4, Signs(bracket_stops=True))] * (form == "endings")
    for index, each in signs:
        bars[index].signs.append((0 if each.opens or each.ending else bars[index].length, each))
    return bars, form == "da capo"


def _direct(rng, bars, goes_back):
    """What stands over the top staff."""
    for index, bar in enumerate(bars):
        starts = sorted({note.start for note in bar.layers[0]})
        bar.chords = [ChordSymbol(start, rng.choice(SYMBOLS)) for start in starts if rng.random() < 0.3]
        if rng.random() < 0.3:
            bar.marks.append(Mark(rng.choice(starts), "dynamics", rng.choice(("p", "mf", "ff", "sfz"))))
        if rng.random() < 0.2:
            bar.marks.append(Mark(rng.choice(starts), "words", f"poco {rng.choice(TEXTS)}", "above"))
        if rng.random() < (0.15 if index else 0.7):
            bar.settings.append((0, Tempo(count := rng.randint(40, 200), 4, str(count))))
        if index and rng.random() < 0.1:
            bar.settings.append((0, Swing(rng.choice((0, 2)))))
    for bar, words, signs in ((bars[2], "Fine", Signs(fine=True)), (bars[-1], "D.C.", Signs(jump=DA_CAPO))) * goes_back:
        bar.marks.append(Mark(bar.length, "words", words, "above", signs))
        bar.signs.append((bar.length, signs))


def made_score(seed):
    rng, slurs = random.Random(seed), itertools.count(1)
    frame, goes_back = _frame(rng)
    roles = rng.sample(("composer", "lyricist", "arranger", "rights"), rng.randint(0, 3))
    score = Score(credits=[Credit(role, f"By {rng.choice(TEXTS)}") for role in ("title", *roles)])
    for number in range(rng.choice((1, 1, 2, 3))):
        semitones, layers = rng.choice((0, 0, 0, -2, -9)), range(rng.choice((1, 1, 2)))
        bars = [Bar(bar.meter, bar.length, settings=list(bar.settings), signs=list(bar.signs)) for bar in frame]
        for bar in bars:
            bar.layers = {layer: _notes(rng, bar.length, semitones) for layer in layers}
        for layer in layers:
            _join(rng, bars, layer, slurs)
        bars[0].settings.append((0, rng.choice((TREBLE, BASS_CLEF, ALTO_CLEF, Clef("G", 2, -1)))))
        bars[0].settings += [(0, Transposition(semitones))] * bool(semitones)
        score.staves.append(Staff(bars, f"Part {rng.choice(TEXTS)} {number}", program=rng.randrange(100)))
    _direct(rng, score.staves[0].bars, goes_back)
    return score


def _changes(staff, kind, value=lambda setting: setting, first=None):
    settings = [(0, first), *((time, value(setting)) for time, setting in settings_of(staff, kind))]
    return [next(group) for _, group in itertools.groupby(dict(settings).items(), lambda each: each[1])]


def contents(score):
    """By what it is, so that a failure names that."""
    found = {"credits": sorted((role.replace("work", "title"), text) for role, text in score.credits)}
    for number, (staff, course) in enumerate(zip(score.staves, courses(score))):
        timed = [(start, bar, layer) for start, bar in staff.timed_bars() for layer in bar.layers]
        notes = [(start + note.start, layer, note) for start, bar, layer in timed for note in bar.layers[layer]]
        slurs = {slur: time for time, _, note in notes for slur in note.slurs_on}
        marks = [(start + mark.start, mark) for start, bar in staff.timed_bars() for mark in bar.marks]
        own = {
            "name": (staff.name, staff.program),
            "bars": [(bar.length, bar.meter) for bar in staff.bars],
            "playing": course.stretches,
            "notes": [
                (
                    time,
                    layer,
                    note.length,
                    note.value or note.length,
                    note.grace,
                    note.tuplet and note.tuplet[:2],
                    *heads,
                )
                for time, layer, note in notes
                for heads in [sorted(head[:6] for head in note.heads)]
            ],
            "decorations": Counter((time, name) for time, _, note in notes for name in note.decorations),
            "slurs": sorted((slurs[slur], time) for time, _, note in notes for slur in note.slurs_off),
            "words": [(time, layer, each[:3]) for time, layer, note in notes for each in note.syllables],
            "chords": [(start + each.start, each.symbol) for start, bar in staff.timed_bars() for each in bar.chords],
            "marks": sorted((time, mark.text) for time, mark in marks if mark.text not in ("Swing", "Straight")),
            "keys": _changes(staff, Signature),
            "clefs": _changes(staff, Clef, first=TREBLE),
            "transposition": _changes(staff, Transposition, first=Transposition(0)),
            "tempos": _changes(staff, Tempo, lambda tempo: tempo.qpm) if not number else [],
            "swing": _changes(staff, Swing, lambda swing: swing.steps, 0),
        }
        own["tempos"] = [next(g) for _, g in itertools.groupby((e for e in own["tempos"] if e[1]), lambda e: e[1])]
        found |= {f"{name} of staff {number}": value for name, value in own.items()}
    return found
