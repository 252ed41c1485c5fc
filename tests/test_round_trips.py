"""Whatever we write, we read back."""

import pytest
from helpers import SCALE, write
from hypothesis import given, settings
from made_tunes import made_melody, melodies

import rltuner
from rltuner import Melody
from rltuner.api.outputs import output_formats

FORMATS = ("mid", "mid0", "abc", "musicxml")


def read_back(melody, name, edit=lambda data: data):
    output = output_formats()[name]
    return rltuner.read(write(f"tune{output.suffix}", edit(output.bytes_of(melody))))


def contents(melody):
    kept = {name: value for name, value in melody.to_json().items() if name not in ("file", "part")}
    return kept | {"instrument": melody.instrument, "accompaniment": melody.accompaniment}


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=40)
@given(melody=melodies())
def test_a_melody_comes_back_whole(name, melody):
    melody.title = "50% & \\aa &amp; Ørsted's 曲"
    assert contents(read_back(melody, name)) == contents(melody)


@pytest.mark.parametrize("name", FORMATS)
def test_opening_and_closing_rests_come_back(name):
    melody = Melody([(60, 40, 4)], length_steps=75, title="Late", accompaniment="waltz", form=[("1st verse", 3, 50)])
    assert contents(read_back(melody, name)) == contents(melody)


@pytest.mark.parametrize("name", FORMATS)
def test_a_triplet_between_the_beats_comes_back(name):
    melody = Melody([(60, 0, 2), (62, 2, 1), (64, 3, 2), (65, 5, 1), (67, 6, 10)], triplets=[2])
    back = read_back(melody, name)
    assert (back.notes, back.triplets) == (melody.notes, [2])


@pytest.mark.parametrize("name", ["abc", "musicxml"])
def test_the_notation_alone_gives_the_form(name):
    melody = made_melody(2, form="AABB")
    back = read_back(melody, name, lambda data: data.replace(b"rltuner", b"another"))
    assert (back.notes, back.form) == (melody.notes, melody.form)


def test_an_edited_score_is_believed_over_our_remarks():
    melody = Melody(SCALE, "A harmonic minor", tempo_qpm=90.25, pickup_steps=4, form=[("A", 0, 32)])

    def edit(data):
        return data.replace(b"K:Amin", b"K:Cmaj").replace(b"=90", b"=60").replace(b"|]", b"z2 | c8 |]")

    back = read_back(melody, "abc", edit)
    assert (str(back.key), back.tempo_qpm, back.form, back.notes[-1]) == ("C major", 60, [], (72, 48, 16))


@pytest.mark.parametrize("remark", [b"{", b"[]", b'{"version":1,"symbols":3}', b'{"version":1,"key":"H"}', b"[" * 5000])
def test_damaged_remarks_are_reported_and_passed_over(remark):
    back = read_back(Melody(SCALE), "abc", lambda data: data.replace(b"K:", b"%%rltuner:tune " + remark + b"\nK:"))
    assert (back.notes, back.changes) == (SCALE, ["rltuner's remarks in the file are damaged"])


@pytest.mark.filterwarnings("ignore")
def test_pretty_midi_keeps_chords_triplets_and_voices():
    melody = made_melody(3, voices=("bass",), chords=True, triplets=True, pickup=4)
    back = Melody.from_pretty_midi(melody.to_pretty_midi())
    for name in ("notes", "harmony", "triplets", "voices", "pickup_steps"):
        assert getattr(back, name) == getattr(melody, name), name
