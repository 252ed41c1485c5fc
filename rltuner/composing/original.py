"""A primer as the model hears it, and the way back from what the model writes to the user's own piece."""

import bisect
import dataclasses

import numpy as np

from rltuner.arranging.sung_harmony import notes_of, other_notes, sung_harmony
from rltuner.music.arrays import ByStep
from rltuner.music.chart import parse_chart
from rltuner.music.events import Note
from rltuner.music.expression import FERMATA, SLUR, Marking
from rltuner.music.harmony import ChordSpan
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.moving import in_meter, moved, within
from rltuner.music.score import Syllable, nearest_step
from rltuner.music.source import PlayedBar
from rltuner.music.tune import Tune, as_whole, first_bar_line
from rltuner.notation.charts import laid_over, with_harmony
from rltuner.notation.clips import as_printed, struck_again
from rltuner.notation.fitting import bars_of, fitted
from rltuner.notation.numbering import playings
from rltuner.notation.regular import Regular, bars_within
from rltuner.notation.words import joined, lyric_text, nearest_in_order, syllables_of
from rltuner.settings.arranging import parse_voices
from rltuner.settings.composing import Request


class Original:
    """`heard` starts with its pickup, and `bars` and `request` count in its steps and bars."""

    def __init__(self, primer: Tune, request: Request) -> None:
        tune, self._was_padded = _from_its_pickup(as_whole(primer))
        tune = in_meter(tune, Meter.parse(request.meter or tune.meter))
        tune = dataclasses.replace(tune, source=tune.source and fitted(tune))
        every = bars_of(tune)
        chart = (
            request.reworks
            and request.chords
            and parse_chart(request.chords, Key.parse(request.key or tune.key), tune.meter)
        )
        if chart and (harmony := laid_over(tune, every, chart)) is not None:
            tune, request = with_harmony(tune, harmony), dataclasses.replace(request, chords=None)
        self._tune, self._bars = tune, bars_within(every, tune.length_steps)
        if tune.source is None:  # so that it is heard from its step 0, even where its score starts later
            self._bars[0] = _from_step_0(self._bars[0])
        # A continuation goes on in the last bar's metre and key.
        meter, key = (tune.meter, tune.key) if request.reworks else (self._bars[-1].meter, self._bars[-1].key)
        self._view = Regular(tune, self._bars, meter, key)
        self.heard, self.bars, self.step_back = self._view.tune, self._view.bars, self._view.step_back
        self.numbers = {bar.number for bar in every if bar.start_step < tune.length_steps}
        self.padding = np.flatnonzero(self._view.is_padding)
        self._has_own_chords = request.chords is None and bool(tune.harmony)
        self._is_spelled = False
        if request.reworks and request.chords is None and not tune.harmony and (others := other_notes(tune)):
            self._is_spelled = True  # new notes have to fit the other parts, which stay
            self.heard = dataclasses.replace(self.heard, harmony=sung_harmony(self.heard, self._view.heard(others)))
        is_loop = tune.loop if request.loop is None else request.loop
        is_written = tune.source is not None and tune.source.timeline is None
        self.keeps_its_length = request.reworks and request.bars is None and is_written and not is_loop
        self.request = dataclasses.replace(request, bars=self._heard_bars(request.bars))

    def _heard_bars(self, printed: int | None) -> int | None:
        """A number of bars that counts the primer's as printed, as one that counts them as heard."""
        if printed is None or printed < len(self.numbers):
            return printed
        heard = -(-(self.heard.length_steps - self.heard.pickup_steps) // self.heard.meter.bar_steps)
        return printed + heard + bool(self.heard.pickup_steps) - len(self.numbers)

    @property
    def struck_steps(self) -> list[int]:
        """Where a new melody must strike a note too: under each syllable, and on each side of a repeat sign."""
        steps = {step for _, step in self.heard.lyrics}
        if (source := self._tune.source) and self.heard.lyrics and source.timeline is None:
            staff = source.score.staves[source.score.melody_index]
            sung = sorted(
                start + note.start for start, bar in staff.timed_bars() for note in bar.notes() if note.syllables
            )
            for bar in self.bars:
                inside = sung[
                    bisect.bisect_left(sung, bar.written) : bisect.bisect_left(sung, bar.written + bar.length)
                ]
                steps |= {bar.start_step + nearest_step(time - bar.written) for time in inside}
        jumps = [bar for before, bar in zip(self.bars, self.bars[1:]) if before.written + before.length != bar.written]
        targets = {bar.written for bar in jumps} | {
            bar.written + bar.length for bar, after in zip(self.bars, self.bars[1:]) if after in jumps
        }
        steps |= {bar.start_step for bar in self.bars if bar.written in targets}
        return sorted(steps & {note.start_step for note in self.heard.notes})

    def floor(self, steps: int) -> ByStep:
        """The lowest pitch at each step that keeps a new melody on top of its own staff and of the voices that stay."""
        tune, replaced = self._tune, parse_voices(self.request.voices)
        beneath = notes_of(tune.source, tune.source.beneath) if tune.source else []
        gone = {note[:2] for name in replaced for note in tune.voices.get(name, ())}
        staying = [note for note in beneath if note[:2] not in gone]
        staying += [note for name, voice in tune.voices.items() if name not in replaced for note in voice]
        melody, floor = np.full(steps, 128), np.zeros(steps, dtype=int)
        for pitch, start, length in self.heard.notes:
            melody[start : start + length] = pitch
        for pitch, start, length in self._view.heard(staying):
            was = melody[start : start + length]  # it may meet or cross another line where it did before
            lowest = np.where(was >= pitch, pitch + (was > pitch), 0)
            floor[start : start + length] = np.maximum(floor[start : start + length], lowest)
        return floor

    def with_melody(self, written: Tune) -> tuple[Tune, int]:
        """The user's piece with what was written for `heard`; and the silence that is put before its pickup."""
        tune, view, request = self._tune, self._view, self.request
        # A score's last bar may end between two steps.
        length = view.step_back(written.length_steps)
        length = tune.length_steps if written.length_steps == self.heard.length_steps else length
        notes = view.notes_back(written.notes)
        has_constraints = request.max_leap is not None or request.lengths is not None or request.form is not None
        is_repeated = any(len(each) > 1 for each in playings(self._bars).values())
        if (
            request.reworks
            and is_repeated
            and length == tune.length_steps
            and not has_constraints
            and request.chords is None
        ):
            notes = within(struck_again(as_printed(notes, self._bars, tune.notes), self._bars, tune.notes), 0, length)
        is_new_key = (written.key.fifths, written.key.mode) != (self.heard.key.fifths, self.heard.key.mode)
        whole = dataclasses.replace(
            written,
            harmony=self._harmony(written, length),
            notes=notes,
            key=written.key if is_new_key or self.heard.key == tune.key else tune.key,
            meter=tune.meter,
            swing=tune.swing if tune.source and request.swing is None else written.swing,
            pickup_steps=tune.pickup_steps,
            length_steps=length,
            triplets=self._triplets(written),
            form=view.back(written.form),
            voices={name: kept for name, voice in tune.voices.items() if (kept := within(voice, 0, length))},
            lyrics=_resung(tune.lyrics, notes, length),
            verses=[_resung(verse, notes, length) for verse in tune.verses],
            markings=_remarked(tune, notes),
            accompaniment=tune.accompaniment if tune.voices else written.accompaniment,
            players=tune.players,
            source=tune.source,
        )
        delay = -tune.pickup_steps % tune.meter.bar_steps if self._was_padded and not written.loop else 0
        return moved(whole, delay), delay

    def _harmony(self, written: Tune, length: int) -> list[ChordSpan]:
        """Its own chords are not taken from what was heard, which may be in another key."""
        own, heard = self._tune.harmony, self._view.back(written.harmony)
        if self._is_spelled or not self._has_own_chords or self._view.is_as_written:
            return [] if self._is_spelled else heard
        return [*within(own, 0, length), *within(heard, self._tune.length_steps, length)]

    def _triplets(self, written: Tune) -> list[int]:
        back = self._view.step_back
        return [back(beat) for beat in written.triplets if back(beat + 4) - back(beat) == 4]


def _from_its_pickup(primer: Tune) -> tuple[Tune, bool]:
    """The primer without the silence that fills up a pickup's bar, and whether there was any."""
    if primer.source:
        padding = max(0, bars_within(bars_of(primer), primer.length_steps)[0].start_step)
    else:  # however short the primer, more bars will follow it
        going_on = dataclasses.replace(primer, length_steps=primer.length_steps + primer.meter.bar_steps)
        padding = primer.notes[0].start_step if first_bar_line(going_on) != primer.pickup_steps else 0
    return moved(
        dataclasses.replace(primer, pickup_steps=primer.pickup_steps % primer.meter.bar_steps), -padding
    ), bool(padding)


def _from_step_0(bar: PlayedBar) -> PlayedBar:
    return bar._replace(start=0, length=bar.start + bar.length, phase=(bar.phase - bar.start) % bar.meter.bar_steps)


def _remarked(tune: Tune, notes: list[Note]) -> list[Marking]:
    """Dynamics stay. A slur or a fermata stays where its notes keep their rhythm."""

    def rhythm(line: list[Note], marking: Marking) -> list[tuple[int, ...]]:
        return [note[1:] for note in line if marking.start_step <= note.start_step < marking.end_step]

    return [
        each
        for each in tune.markings
        if each.name not in (SLUR, FERMATA) or rhythm(tune.notes, each) == rhythm(notes, each)
    ]


def _resung(lyrics: list[tuple[str, int]], notes: list[Note], length: int) -> list[tuple[str, int]]:
    """Where a syllable's note is gone, it moves to a near one, or has to share it."""
    lyrics, onsets = [each for each in lyrics if each[1] < length], [note.start_step for note in notes]
    if not onsets or {step for _, step in lyrics} <= set(onsets):
        return lyrics
    sung: dict[int, Syllable] = {}
    for index, (_, syllable) in zip(nearest_in_order([step for _, step in lyrics], onsets), syllables_of(lyrics)):
        sung[index] = joined(sung[index], syllable) if index in sung else syllable
    return [(lyric_text(syllable), onsets[index]) for index, syllable in sung.items()]
