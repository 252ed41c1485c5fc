"""A MIDI file's parts: which is the melody, which are drums or voices, and what the others say of the key."""

import pytest
from helpers import SCALE, meta, midi, track, varint, write

import rltuner

C_MAJOR = [(0, meta(0x59, b"\0\0"))]


def read(*tracks):
    return rltuner.read(write("tune.mid", midi(*tracks)))


def quarters(pitches):
    return [(pitch, 4 * index, 4) for index, pitch in enumerate(pitches)]


def chords(*triads):
    return [(pitch, 8 * index, 8) for index, triad in enumerate(triads) for pitch in triad]


def test_a_sharp_fourth_that_the_harmony_does_not_keep_is_no_lydian():
    melody = track(quarters([72, 76, 79, 76, 74, 78, 79, 79, 81, 79, 76, 74, 76, 74, 72, 72] * 2), C_MAJOR)
    tonic, subdominant, dominant = (48, 52, 55), (53, 57, 60), (43, 50, 53)
    harmony = chords(*[tonic, tonic, (50, 57, 60), dominant, subdominant, tonic, dominant, tonic] * 2)
    assert (str(read(melody).key), str(read(melody, track(harmony)).key)) == ("C lydian", "C major")


def test_the_closing_chord_names_the_tonic_of_a_melody_that_ends_on_the_third():
    melody = track(quarters([76, 76, 72, 69, 74, 77, 76, 76, 69, 72, 76, 74, 72, 71, 72, 72] * 2), C_MAJOR)
    minor = chords(
        *[
            (45, 52, 57),
            (45, 52, 60),
            (50, 53, 57),
            (52, 56, 59),
            (53, 57, 60),
            (50, 53, 57),
            (52, 56, 59),
            (45, 52, 57),
        ]
        * 2
    )
    assert (str(read(melody).key), str(read(melody, track(minor)).key)) == ("C major", "A minor")


def test_a_closing_chord_does_not_overrule_a_stated_minor():
    melody = track(
        quarters([76, 76, 72, 69, 74, 77, 76, 76, 69, 72, 76, 74, 72, 71, 72, 72] * 2), [(0, meta(0x59, b"\0\1"))]
    )
    to_the_major = chords(*[(45, 52, 57), (50, 53, 57), (43, 50, 59), (48, 52, 55)] * 4)
    assert str(read(melody, track(to_the_major)).key) == "A minor"


def named(name):
    return [(0, meta(3, name.encode()))]


def sysex(body):
    return b"\xf0" + varint(len(body) + 1) + body + b"\xf7"


LOW = [(pitch - 12, start, length) for pitch, start, length in SCALE]
KIT = quarters([70, 75, 81, 75] * 2)


@pytest.mark.parametrize(
    ("notes", "extra"),
    [
        (KIT, [(0, b"\xb3\0\x7f")]),
        (KIT, [(0, b"\xb3\0\x78")]),
        (KIT, [(0, sysex(b"\x41\x10\x42\x12\x40\x14\x15\x02\x15"))]),
        (KIT, [(0, sysex(b"\x43\x10\x4c\x08\x03\x07\x01"))]),
        (KIT, named("Drum Kit 2")),
        (quarters([72] * 8), named("Closed Hi-Hat")),
    ],
    ids=["XG bank", "GM2 bank", "GS rhythm part", "XG part mode", "named kit", "named drum"],
)
def test_drums_off_channel_10_are_no_melody(notes, extra):
    assert read(track(LOW), track(notes, extra, channel=3)).notes == LOW


def test_steel_drums_are_a_melody():
    assert read(track(LOW), track(KIT, named("Steel Drums"), channel=3)).notes == KIT


def test_a_line_that_takes_a_channel_a_note_is_one_part():
    events = [
        (start + late, bytes([status | index + 1, pitch, 80]))
        for index, (pitch, start, length) in enumerate(SCALE)
        for late, status in ((0, 0x90), (length - 0.001, 0x80))
    ]
    assert read(track(extra=events)).notes == SCALE


@pytest.mark.parametrize("controller", [120, 123])
def test_all_notes_off_ends_the_notes(controller):
    events = [(0, b"\x90\x3c\x50"), (2, bytes([0xB0, controller, 0])), (8, b"\x90\x3e\x50"), (12, b"\x80\x3e\0")]
    assert read(track(extra=events)).notes == [(60, 0, 2), (62, 8, 4)]


def test_a_note_that_ends_a_tick_early_keeps_the_rest_after_it():
    assert read(track([(60, 0, 30 - 1 / 120), (62, 32, 4 - 1 / 120)])).notes == [(60, 0, 30), (62, 32, 4)]


def test_neither_a_title_nor_chord_names_mark_the_melody():
    chord_names = [(start, meta(1, b"Am7")) for _, start, _ in LOW]
    assert read(track(LOW, named("Unchained Melody") + chord_names), track(SCALE)).notes == SCALE


def test_a_data_byte_over_127_is_told():
    assert read(track(SCALE, velocity=lambda start: 90 + 110 * (start < 8))).changes == [
        "2 data bytes over 127 brought into MIDI's range"
    ]


def test_dropping_much_of_a_part_is_told():
    assert any("keeps 8 of its 16 notes" in change for change in read(track(SCALE + LOW)).changes)
    late = [(84, 112, 8), (86, 120, 8)]
    assert any("plays in only 12%" in change for change in read(track(late), track(quarters([60, 62] * 16))).changes)


def test_played_triplets_are_marked_and_dotted_rhythms_are_not():
    thirds = [(64, 0, 4), (65, 4.05, 1.2), (67, 5.27, 1.2), (69, 6.72, 1.2), (67, 7.96, 3), (65, 11.04, 1), (64, 12, 4)]
    melody = read(track(thirds))
    assert (melody.triplets, [note.start_step for note in melody.notes]) == ([4], [0, 4, 5, 7, 8, 11, 12])


def test_a_long_note_that_ends_on_a_third_keeps_its_rest():
    melody = read(track([(67, 0, 12 + 4 / 3), (69, 12 + 8 / 3, 4 / 3), (71, 16, 4)]))
    assert (melody.triplets, melody.notes) == ([12], [(67, 0, 13), (69, 15, 1), (71, 16, 4)])


@pytest.mark.parametrize("staves", [[[0], [1], [2], [3]], [[0, 1], [2, 3]], [[0, 1, 2, 3]], [[3], [2], [1], [0]]])
def test_a_hymns_three_lower_voices_are_found_however_it_is_laid_out(staves):
    lines = [[72, 74, 76, 74, 72], [67, 67, 67, 65, 64], [60, 59, 60, 59, 55], [48, 43, 48, 43, 48]]
    melody = read(*(track([note for voice in staff for note in quarters(lines[voice])]) for staff in staves))
    assert (melody.notes, melody.voices) == (
        quarters(lines[0]),
        {"bass": quarters(lines[3]), "tenor": quarters(lines[2]), "alto": quarters(lines[1])},
    )


@pytest.mark.parametrize("grid", [{"steps_per_quarter": 4}, {"steps_per_quarter": 8}, {"steps_per_second": 8}, {}])
def test_a_note_sequence_needs_neither_times_nor_velocities(grid):
    from rltuner.formats.note_seq import import_note_seq

    sequence, scale = import_note_seq().NoteSequence(quantization_info=grid), grid.get("steps_per_quarter", 4) // 4
    for pitch, start, length in SCALE:
        sequence.notes.add(pitch=pitch, quantized_start_step=start * scale, quantized_end_step=(start + length) * scale)
    sequence.text_annotations.add(text="Dm", quantized_step=16 * scale, annotation_type="CHORD_SYMBOL")
    before = sequence.SerializeToString()
    melody = rltuner.Melody.from_note_seq(sequence)
    assert (melody.notes, melody.harmony, sequence.SerializeToString()) == (SCALE, [("Dm", 16, 16)], before)


def test_a_note_sequence_of_ours_reads_back_with_its_structure():
    given = {"harmony": [("F", 0, 8), ("C7", 8, 24)], "triplets": [4], "voices": {"bass": LOW}, "title": "Été"}
    melody = rltuner.Melody([(60, 0, 4), (62, 4, 1), (64, 5, 2), (65, 7, 25)], key="G dorian", **given)
    back = rltuner.Melody.from_note_seq(melody.to_note_sequence())
    assert (back.notes, back.key) == (melody.notes, melody.key)
    assert {name: getattr(back, name) for name in given} == given
