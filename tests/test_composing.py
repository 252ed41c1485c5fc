from pathlib import Path
from unittest import mock

import mido
import numpy as np
import pytest
from helpers import SCALE, meta, midi, note_lists, tiny_model, track, write
from hypothesis import given, settings
from hypothesis import strategies as st
from pretty_midi import PrettyMIDI

import rltuner
from rltuner import Melody, RLTuner, RLTunerWarning, Rules, compose
from rltuner.composing import choosing


def pitches(melodies):
    return np.array([note.pitch for melody in melodies for note in melody.notes])


def test_the_same_seed_gives_the_same_bytes_and_nothing_is_replaced(command):
    first, second = (command.json("compose", "--seed", 3, "--count", 2)["melodies"] for _ in range(2))
    files = [Path(melody["file"]) for melody in first + second]
    assert len(set(files)) == 4 and files[0].read_bytes() == files[2].read_bytes() != files[1].read_bytes()
    assert rltuner.read(files[0]).notes == [tuple(note) for note in first[0]["notes"]]
    assert compose(seed=3)[0].events == first[0]["events"] != compose()[0].events


@pytest.mark.parametrize("model", ["folk-tuned", "song-tuned"])
@pytest.mark.parametrize(
    ("key", "meter", "bars"),
    [("E minor", "3/4", 4), ("D dorian", "6/8", 16), ("Bb lydian", "7/8", 8), ("G major", "4/4", 64)],
)
def test_key_metre_and_length(model, key, meter, bars):
    melodies = compose(model, count=64, seed=0, key=key, meter=meter, bars=bars)
    first = melodies[0]
    assert len(first.events) == bars * first.meter.bar_steps
    assert np.median([melody.notes[-1].end_step for melody in melodies]) > (bars - 1) * first.meter.bar_steps
    scale = (*first.key.scale, *[11] * (first.key.mode == "minor"))  # with the leading note
    assert np.isin((pitches(melodies) - first.key.tonic) % 12, scale).mean() > (0.95 if model == "folk-tuned" else 0.8)


def test_e_minor_shows_in_another_reader(command):
    file = command.json("compose", "--key", "E minor", "--instrument", "flute", "--bars", 8)["melodies"][0]["file"]
    messages = {message.type: message for message in mido.MidiFile(file)}
    assert (messages["key_signature"].key, messages["program_change"].program) == ("Em", 73)


def test_a_key_only_transposes_a_plain_sample():
    low, high = (compose("folk", seed=1, key=key, bars=8, end_on_tonic=False)[0] for key in ("C", "D"))
    assert low.events == high.events and (pitches([high]) - pitches([low]) == 2).all()


def test_temperatures(command):
    greedy = [
        compose(seed=seed, bars=8, temperature=temperature)[0].notes
        for seed, temperature in [(0, 0), (1, 0), (2, 1e-6)]
    ]
    assert greedy[0] == greedy[1] == greedy[2] != []
    for flags in (["--temperature", 5], ["--tempo", 10]):
        assert command.json("compose", *flags)["melodies"][0]["notes"] and "warning" in command.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--temperature", -1], "at least 0"),
        (["--tempo", 0], "tempo 0"),
        (["--count", 0], "at least 1"),
        (["--bars", 10**9], "1 to 1024"),
        (["--key", "H minor"], "not a key"),
        (["--meter", "4/5"], "not a metre"),
        (["--range", "C#4-C#4", "--scale", "major pentatonic"], "every pitch is ruled out"),
        (["--range", "D4-A4", "--end-on-tonic"], "cannot end on it"),
        (["--range", "high"], "not a range"),
        (["--chords", "Am Xm"], "not a chord"),
        (["--instrument", "flut"], "did you mean 'flute'"),
        (["--format", "mp3"], "choose from mid"),
        (["--model", "flok"], "did you mean 'folk'"),
        (["--primer", "gone.mid"], "no such file"),
        (["--primer", ""], "empty"),
        (["--primer", "C4:16 D4:16", "--bars", 2], "count the primer too"),
        (["--primer", "C4:16 D4:16", "--keep-bars", 3], "1 to 2"),
        (["--keep-bars", 1], "primer"),
        (["--tempreature", 1], "did you mean '--temperature'"),
        (["--key", "E", "minor"], "quotes"),
    ],
)
def test_a_bad_request_is_refused_and_writes_nothing(command, flags, cause):
    assert cause in command.refuses("compose", *flags)
    assert not Path("midi_out").exists()


def test_a_silent_sample_has_no_file_and_draws_a_warning(command):
    model = tiny_model()
    model._rnn.network.weights["head.bias"][0] = 99
    model.save("mute.safetensors")
    (melody,) = command.json("compose", "--model", "mute.safetensors")["melodies"]
    assert (melody["file"], melody["notes"]) == (None, []) and "silent" in command.err


@pytest.mark.parametrize(
    ("key", "classes"),
    [
        ("A harmonic minor", {9, 11, 0, 2, 4, 5, 8}),
        ("C blues", {0, 3, 5, 6, 7, 10}),
        ("D: D E F# A B", {2, 4, 6, 9, 11}),
    ],
)
def test_a_custom_scale_uses_all_of_its_notes_and_no_others(key, classes):
    counts = np.bincount(pitches(compose(count=16, seed=0, bars=8, key=key)) % 12)
    assert set(np.flatnonzero(counts)) == classes and counts[list(classes)].min() > 0.015 * counts.sum()


def test_a_range_is_kept_without_thinning_the_rhythm():
    low, free = (pitches(compose("folk", count=150, seed=0, bars=8, **asked)) for asked in ({"range": "E2-E3"}, {}))
    assert low.min() >= 40 and low.max() <= 52 and len(low) > 0.9 * len(free)


def test_end_on_tonic():
    for melody in compose(count=8, seed=0, bars=8, key="F# minor", end_on_tonic=True):
        assert melody.notes[-1].pitch % 12 == 6 and melody.notes[-1].length_steps >= 4


@pytest.mark.parametrize(
    ("asked", "final"),
    [
        ({"primer": "E4 F#4 G4 B4"}, 4),
        ({"key": "A harmonic minor"}, 9),
        ({"key": "A minor", "chords": "Am G C F"}, 9),
        ({"key": "A minor", "chords": "Am F C G"}, 7),
        ({"range": "D4-A4"}, 4),
    ],
)
def test_a_steered_melody_ends_on_the_best_note_that_it_may(asked, final):
    def endings(**more):
        return {
            (m.notes[-1].pitch % 12, m.notes[-1].length_steps >= 4)
            for m in compose(count=96, seed=0, bars=8, **asked, **more)
        }

    assert endings() == {(final, True)} != endings(end_on_tonic=False)


def test_a_primer_is_continued_in_its_key_metre_register_and_tempo(command):
    primer = Melody([(pitch + 19, 3 * index, 3) for index, (pitch, _, _) in enumerate(SCALE)], "G major", "6/8", 80)
    file = primer.save("primer.mid")
    melodies = compose(count=8, seed=0, primer=file, bars=6)
    for melody in melodies:
        assert melody.notes[:8] == primer.notes and melody.length_steps == 72
        assert (melody.key, melody.meter, melody.tempo_qpm) == (primer.key, primer.meter, 80)
    assert np.median([melody.notes[8].start_step for melody in melodies]) == 24
    assert abs(pitches(melodies).mean() - pitches([primer]).mean()) < 5

    alone = compose(seed=0, primer=file, bars=6, continuation_only=True, tempo=140)[0]
    whole = compose(seed=0, primer=file, bars=6)[0]
    assert (
        alone.notes == [(pitch, start - 24, length) for pitch, start, length in whole.notes[8:]]
        and alone.tempo_qpm == 140
    )


def test_a_rough_primer_is_used_and_what_changed_is_said(command):
    top = [(30, 0, 4), (72, 4, 4), (110, 8, 8)]
    write(
        "band.mid",
        midi(
            track(SCALE, channel=9),
            track([*top, (67, 4, 4), (64, 4, 4)], [(0, meta(3, b"Keys"))]),
            track([(36, 0, 16)]),
        ),
    )
    said = command("compose", "--primer", "band.mid")
    assert "Keys" in said and "folded" in said
    played = {note.pitch for each in PrettyMIDI("midi_out/melody-001.mid").instruments for note in each.notes}
    assert {36, 64, 67} <= played
    assert rltuner.read("midi_out/melody-001.mid").notes[:3] == top


@pytest.mark.parametrize(
    ("notes", "key"), [("E4 F#4 G4 B4", "E minor"), ("G4 C5 E5 D5", "C major"), ("Eb4 F4 G4 Bb4", "Eb major")]
)
def test_a_few_typed_notes_suggest_their_key(notes, key):
    assert str(compose(primer=notes)[0].key) == key


def test_typed_notes():
    assert compose(primer="E4 d:2, C:2 | r G3:8 67", seed=0)[0].notes[:5] == [
        (64, 0, 4),
        (62, 4, 2),
        (60, 6, 2),
        (55, 12, 8),
        (67, 20, 4),
    ]


@settings(max_examples=20)
@given(note_lists(), st.integers(0, 15), st.booleans(), st.sampled_from([None, "C G7"]))
def test_a_primers_notes_are_never_moved(notes, pickup, keep_alternate, chords):
    keep = {"keep_notes": range(1, len(notes) + 1, 2), "bars": 60} if keep_alternate else {}
    melody = compose(
        tiny_model(),
        primer=Melody(notes, pickup_steps=pickup),
        seed=0,
        chords=chords if len(notes) < 4 else None,
        **keep,
    )[0]
    assert set(notes[:: 1 + keep_alternate]) <= set(melody.notes)
    assert (melody.pickup_steps, len(melody.events)) == (pickup, melody.length_steps)


def test_kept_bars_stay_and_the_rest_leads_into_them():
    def joins(pitch):
        original = Melody([(72, 0, 8), (67, 8, 8), (pitch, 48, 2), (pitch - 1, 50, 2), (pitch, 52, 4), (72, 56, 8)])
        melodies = compose(count=16, seed=0, primer=original, keep_bars="1,4")
        assert all(set(original.notes) < set(melody.notes) for melody in melodies)
        return np.mean([melody.notes[-5].pitch for melody in melodies])

    assert joins(77) - joins(65) > 6


def test_best_of_scores_higher_and_has_no_near_duplicates():
    def merit(melodies):
        return sum(Rules.preset("musical").score([melody.events for melody in melodies]).values()).sum(axis=1).mean()

    best = RLTuner(preset="musical").compose(count=6, seed=0, bars=8, best_of=20)
    assert len(best) == 6 and merit(best) > merit(compose(count=60, seed=0, bars=8)) + 3
    with pytest.warns(RLTunerWarning, match="only 1"):
        assert len(compose(count=3, bars=8, best_of=2, temperature=0)) == 1


def test_best_of_passes_over_long_silences_and_open_endings():
    with mock.patch.object(choosing, "best", wraps=choosing.best) as choose:
        best = compose("song-tuned", seed=0, bars=8, count=4, best_of=30)
    drawn = [(candidate.events > 1).sum() for candidate in choose.call_args.args[1]]
    assert min(len(melody.notes) for melody in best) >= 0.8 * np.median(drawn) > min(drawn)
    assert {melody.notes[-1].pitch % 12 for melody in best} <= {0, 4, 7}


def test_best_of_hears_a_scales_own_notes():
    def share(**asked):
        return (pitches(compose(seed=0, key="A harmonic minor", bars=4, **asked)) % 12 == 8).mean()

    assert share(count=4, best_of=8) > 0.7 * share(count=32)


def test_best_of_keeps_no_loop_and_no_drone():
    def different_bars(melodies):
        return [len({tuple(each.events[start : start + 16]) for start in range(0, 512, 16)}) for each in melodies]

    best, plain = (
        compose("folk-tuned", seed=0, bars=32, **asked) for asked in ({"count": 2, "best_of": 12}, {"count": 24})
    )
    assert min(different_bars(best)) > np.quantile(different_bars(plain), 1 / 3)
    (melody,) = compose(seed=0, chords="Am F C G", bars=4, best_of=8)
    assert np.bincount(pitches([melody]), [note.length_steps for note in melody.notes]).max() <= 0.4 * 64


def test_a_tune_closes_unless_its_ending_is_left_to_the_model():
    def endings(*model, **request):
        melodies = compose(*model, count=40, seed=0, bars=8, **request)
        return {(each.notes[-1].pitch % 12, each.notes[-1].start_step % 4) for each in melodies}

    assert endings() == endings("folk") == {(0, 0)} and len(endings(end_on_tonic=False)) > 3
