"""A user's MIDI file gets what is new, and keeps its own events."""

from collections import Counter

import mido
import pytest
from helpers import meta, midi, track, write

import rltuner

pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")


def quarters(pitches, first=0):
    return [(pitch, first + 4 * index, 4) for index, pitch in enumerate(pitches)]


SOPRANO = [72, 71, 69, 67, 69, 71, 72, 67, 69, 67, 65, 64, 62, 64, 62, 60]
ALTO = [64, 67, 65, 67, 65, 67, 67, 64, 65, 64, 62, 60, 59, 60, 59, 60]  # in unison twice
TENOR = [55, 62, 60, 60, 60, 62, 64, 60, 60, 55, 57, 55, 55, 55, 53, 52]
BASS = [48, 43, 41, 52, 53, 43, 48, 48, 41, 48, 50, 48, 43, 48, 43, 48]
SET_UP = [(0, meta(0x58, b"\4\2\x18\x08")), (0, meta(0x51, b"\x09\x27\xc0")), (48, meta(0x51, b"\x07\xa1\x20"))]


def band():
    """The melody comes in after two bars of drums, with a pedal, a bend and uneven velocities."""
    playing = [(0, b"\xc0\x49"), (0, b"\xb0\x07\x60"), (40, b"\xb0\x40\x7f"), (44, b"\xe0\x00\x50")]
    return midi(
        track(extra=[(0, meta(3, b"Demo")), *SET_UP, (32, meta(6, b"Verse"))]),
        track(quarters(SOPRANO, 32), [(0, meta(3, b"Lead")), *playing], velocity=lambda start: 60 + start % 37),
        track([(36 + 2 * (step % 8 == 4), step, 1) for step in range(0, 96, 4)], channel=9),
    )


def hymn():
    """Two voices a channel, and one note for a unison."""
    upper, lower = (sorted({*quarters(one), *quarters(two)}) for one, two in ((SOPRANO, ALTO), (TENOR, BASS)))
    return midi(track(extra=SET_UP), track(upper), track(lower, channel=1))


def events(track):
    now, found = 0, Counter()
    for message in track:
        now += message.time
        found[now, str(message.copy(time=0))] += message.type != "end_of_track"
    return +found


def struck(track):
    now, found = 0, []
    for message in track:
        now += message.time
        found += [(now, message.note, message.velocity)] if message.type == "note_on" and message.velocity else []
    return sorted(found)


def both(data, make, suffix="mid"):
    source = write("source.mid", data)
    return mido.MidiFile(source), mido.MidiFile(make(source)[0].save(f"result.{suffix}"))


def test_an_arrangement_is_new_tracks_on_free_channels_in_the_same_time():
    source, result = both(band(), lambda file: rltuner.arrange(file, voices="bass", seed=0))
    assert list(map(events, result.tracks[:3])) == list(map(events, source.tracks))
    assert [each.name for each in result.tracks[3:]] == ["Bass", "Chords"]
    assert not {message.channel for each in result.tracks[3:] for message in each if not message.is_meta} & {0, 9}
    assert struck(result.tracks[3])[0][0] == 32 * 120 and result.length == source.length


def test_one_track_holds_every_event_of_the_source():
    source = write("source.mid", band())
    (file,) = rltuner.arrange(source, seed=0).save(".", "mid0")
    (result,), own = mido.MidiFile(file).tracks, sum(map(events, mido.MidiFile(source).tracks), Counter())
    assert own < events(result) and result.name == "Demo"


def test_new_pitches_keep_the_timing_the_velocities_and_the_other_tracks():
    source, result = both(band(), lambda file: rltuner.compose(primer=file, keep_rhythm=True, seed=0))
    old, new = struck(source.tracks[1]), struck(result.tracks[1])
    assert [each[::2] for each in new] == [each[::2] for each in old] and new != old
    assert all(text.startswith("note_") for _, text in events(source.tracks[1]) - events(result.tracks[1]))
    assert [events(result.tracks[index]) for index in (0, 2)] == [events(source.tracks[index]) for index in (0, 2)]


def test_a_new_alto_takes_no_unison_from_the_melody():
    _, result = both(hymn(), lambda file: rltuner.arrange(file, voices="bass,alto", seed=0))
    assert [[pitch for _, pitch, _ in struck(each)] for each in result.tracks[1:3]] == [SOPRANO, TENOR]
    assert {"Alto", "Bass"} <= {each.name for each in result.tracks[3:]}


def test_a_new_melody_takes_no_unison_from_the_alto():
    source, result = both(hymn(), lambda file: rltuner.compose(primer=file, keep_rhythm=True, seed=0))
    assert {(480 * index, pitch, 90) for index, pitch in enumerate(ALTO)} <= set(struck(result.tracks[1]))
    assert struck(result.tracks[1]) != struck(source.tracks[1])


def test_a_track_that_repeats_the_title_is_not_named_as_the_lead():
    title = [(0, meta(3, b"Lead Me Home"))]
    file = write(
        "hymn.mid", midi(track(extra=title), track(quarters(SOPRANO)), track(quarters(BASS), title, channel=1))
    )
    assert rltuner.read(file).notes == quarters(SOPRANO)


def test_a_loop_says_that_it_has_no_drums():
    source = write("source.mid", band())
    kept, looped = (rltuner.compose(primer=source, vary=0.3, loop=loop, seed=0) for loop in (False, True))
    assert kept.save() and looped.save()
    assert [any("24 drum notes" in change for change in each[0].changes) for each in (kept, looped)] == [False, True]
