"""A performance as mido's messages, and those as a file. pretty_midi would write G flat major as six sharps."""

import contextlib
import io
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from operator import itemgetter
from typing import Any

from rltuner.formats.midi.reader import ACCOMPANIMENT_TEXT, CHORD_TEXT
from rltuner.formats.midi.tracks import META, SIGNATURE, Track
from rltuner.formats.midi.words import word_text
from rltuner.music.accompaniment import played_accompaniment
from rltuner.music.harmony import chord_changes
from rltuner.music.key import Key
from rltuner.music.meter import MAX_BAR_STEPS, Meter
from rltuner.music.score import ELISION, Time, nearest_step
from rltuner.music.timing import STEP_TICKS
from rltuner.music.tune import Tune
from rltuner.notation.clips import GridLine
from rltuner.notation.performance import Performance, PlayedPart
from rltuner.progress import printable

Timed = list[tuple[int, Any]]  # the file's ticks, and mido's messages
InFile = Callable[[Time], int]  # from a performance's ticks to the file's
# Fixed, since they are all that tells the parts of a one-track file apart.
CHANNELS = {"Melody": 0, "Chords": 1, "Bass": 2, "Alto": 3, "Tenor": 4}
_STEP_CLOCKS = 6  # the standard counts 24 to a quarter


def meta(kind: str, **values: object) -> Any:
    import mido

    return mido.MetaMessage(kind, **values)


def file_bytes(tracks: Iterable[Timed], end_tick: int, division: int, one_track: bool) -> bytes:
    """Messages at one tick keep their order. A track lasts through the closing rests, so that it loops in time."""
    import mido

    if one_track:
        first, *others = tracks
        tracks = [in_order([*first, *(each for track in others for each in track if each[1].type != "track_name")])]
    division -= 2**16 * (division >= 2**15)  # mido takes a division in frames as a number below 0
    file = mido.MidiFile(type=0 if one_track else 1, ticks_per_beat=division, charset="utf-8")
    for timed in tracks:
        track, now, delayed = file.add_track(), 0, dict[tuple[int, int], Any]()
        for tick, message in (*sorted(timed, key=itemgetter(0)), (end_tick, meta("end_of_track"))):
            delay, now = (tick - now, tick) if tick > now else (0, now)
            if (key := (id(message), delay)) not in delayed:  # notes share their messages
                delayed[key] = message.copy()
                delayed[key].time = delay
            track.append(delayed[key])
    file.save(file=(buffer := io.BytesIO()))
    return buffer.getvalue()


def in_order(timed: Timed) -> Timed:
    """At one tick, notes are let go before any is struck."""
    return sorted(timed, key=lambda each: (each[0], each[1].type == "note_on" and each[1].velocity > 0))


def named(name: str) -> Timed:
    return [(0, meta("track_name", name=printable(name)))] if name else []


def part_track(part: PlayedPart, channel: int, in_file: InFile) -> Timed:
    from mido import Message

    timed = [*named(part.name), (0, Message("program_change", channel=channel, program=part.program))]
    for pitch, start, end, velocity in part.sounds:
        timed += note_messages(channel, pitch, velocity, in_file(start), in_file(end))
    return in_order(timed)


def note_messages(channel: int, pitch: int, velocity: int, start: int, end: int) -> Timed:
    if end <= start or not 0 <= pitch < 128:
        return []
    on, off = _on_and_off(channel, pitch, velocity)
    return [(start, on), (end, off)]


@lru_cache(maxsize=4096)  # making them takes longer than composing the note did
def _on_and_off(channel: int, pitch: int, velocity: int) -> tuple[Any, Any]:
    from mido import Message

    note = {"channel": channel, "note": pitch, "skip_checks": True}
    return Message("note_on", velocity=velocity, **note), Message("note_off", **note)


def key_changes(performance: Performance) -> Iterator[tuple[Time, Key]]:
    for index, (key, bars) in enumerate(itertools.groupby(performance.bars, lambda bar: bar.key)):
        yield next(bars).start * STEP_TICKS if index else 0, key


def key_signature(key: Key) -> Any:
    key = key.signed if abs(key.fifths) <= 7 else Key.of(key.tonic, key.mode)
    return meta("key_signature", key=f"{key.tonic_name}m" if key.mode == "minor" else Key(key.fifths).tonic_name)


def time_signatures(performance: Performance, in_file: InFile) -> Timed:
    """A pickup or an odd bar gets a metre of its own, as notation programs write it, so that downbeats stay so."""
    whole = [bar for bar in performance.bars if not bar.phase] or performance.bars[:1]
    lines = [(0, whole[0].meter)] * bool(whole[0].start) + [(bar.start, bar.meter) for bar in whole]
    timed: Timed = []
    last = None
    for (start, meter), (end, _) in zip(lines, [*lines[1:], (None, None)]):
        steps = meter.bar_steps if end is None else nearest_step(end - start)
        is_even = steps % meter.bar_steps == 0 or steps > MAX_BAR_STEPS
        if (meter := meter if is_even else Meter.lasting(steps)) != last:
            click, fraction = (
                min(meter.beat_lengths[0] * _STEP_CLOCKS, 255),
                vars(Meter(meter.numerator, meter.denominator)),
            )
            timed.append((in_file(start * STEP_TICKS), meta("time_signature", clocks_per_click=click, **fraction)))
        last = meter if is_even or end is None or steps == end - start else None
    return timed


def chord_texts(tune: Tune, performance: Performance, in_file: InFile) -> Timed:
    grid = GridLine([], [beat + performance.delay for beat in performance.triplets])
    changes = chord_changes(performance.harmony, performance.delay + tune.length_steps).items()
    return [
        (in_file(grid.time(step) * STEP_TICKS), meta("text", text=f"{CHORD_TEXT}{chord}")) for step, chord in changes
    ]


def pattern_text(tune: Tune) -> Timed:
    pattern = played_accompaniment(tune)
    return [] if pattern == "auto" else [(0, meta("text", text=ACCOMPANIMENT_TEXT + pattern))]


def lyrics(performance: Performance, in_file: InFile) -> Timed:
    texts = ((tick, printable(word_text(syllable)).replace(ELISION, " ")) for tick, syllable in performance.words)
    return [(in_file(tick), meta("lyrics", text=text)) for tick, text in texts]


def own_messages(track: Track) -> Iterator[tuple[int, Any]]:
    """A file's own, without those that other programs refuse, and with an end for each note that has none."""
    import mido

    sounding: Counter[tuple[int, int]] = Counter()
    for tick, status, data in track.events or []:
        if status == META:
            is_key = data[0] == SIGNATURE
            if not is_key or (len(data) == 3 and abs(int.from_bytes(data[1:2], signed=True)) <= 7 and data[2] < 2):
                yield tick, mido.UnknownMetaMessage(data[0], data[1:])
            continue
        with contextlib.suppress(ValueError):
            message = mido.Message.from_bytes(bytes([status]) + data)
            if message.type in ("note_on", "note_off"):
                key = message.channel, message.note
                sounding[key] = (
                    sounding[key] + 1 if message.type == "note_on" and message.velocity else max(sounding[key] - 1, 0)
                )
            yield tick, message
    for (channel, pitch), count in sounding.items():
        yield from ((track.end_tick, mido.Message("note_off", channel=channel, note=pitch)) for _ in range(count))
