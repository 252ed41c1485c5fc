"""The shipped styles, as a user meets them."""

import itertools

import numpy as np
import pytest
from helpers import QUICK, planned, tiny_model

import rltuner
from rltuner.composing.planner import Planner
from rltuner.model.plans import plan_piece
from rltuner.model.sampling import sample
from rltuner.model.shipped import SHIPPED_DIRECTORY
from rltuner.music.cadences import closes
from rltuner.music.context import Context, Contexts
from rltuner.music.events import decode
from rltuner.music.frame import Frame
from rltuner.music.styles import STYLES
from rltuner.tuning.practice import practised


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_a_style_brings_its_own_ways_and_closes(style):
    melodies = rltuner.compose(style=style.name, count=12, seed=0)
    for melody in melodies:
        assert (melody.meter, melody.tempo_qpm, melody.instrument) == (style.meter, style.tempo_qpm, style.instrument)
        assert melody.length_steps % style.meter.bar_steps == 0 and melody.form[-1].end_step == melody.length_steps
        assert all(style.span[0] <= pitch <= style.span[1] for pitch, _, _ in melody.notes)
        assert melody.notes[-1][0] % 12 == melody.key.tonic
        assert sum(melody.notes[-1][1:]) == melody.length_steps
        assert closes(np.array(melody.events), style.meter, melody.pickup_steps)
    assert len({tuple(melody.events) for melody in melodies}) == 12
    assert len({(melody.length_steps, melody.pickup_steps) for melody in melodies}) > 1


def test_what_is_asked_for_does_not_vary():
    def outlines(**request):
        melodies = rltuner.compose(style="hymn", count=16, seed=0, **request)
        return {melody.length_steps // 16 for melody in melodies}, {bool(melody.pickup_steps) for melody in melodies}

    assert outlines(bars=8) == ({8}, {False, True})
    assert outlines(form="AB", pickup=False) == ({8}, {False})
    assert outlines(chords="C F G C") == outlines(max_leap=4) == outlines(loop=True) == ({16}, {False})
    lengths, pickups = outlines(pickup=True)
    assert len(lengths) > 1 and pickups == {True}


def test_a_piece_is_the_same_whatever_the_count():
    few, many = (rltuner.compose(style="air", count=count, seed=5) for count in (2, 7))
    assert [melody.notes for melody in few] == [melody.notes for melody in many[:2]]


def test_with_nothing_asked_each_piece_is_whole_with_chords_in_a_style_of_its_own():
    melodies = rltuner.compose(count=len(STYLES), seed=0)
    assert sorted((each.meter, each.tempo_qpm) for each in melodies) == sorted(
        (each.meter, each.tempo_qpm) for each in STYLES.values()
    )
    assert all(melody.harmony and melody.form for melody in melodies)


def test_reels_repeat_rise_and_have_triplets():
    melodies = rltuner.compose(style="reel", form="AABB", pickup=False, count=24, seed=1)
    parts = np.array([melody.events for melody in melodies]).reshape(24, 4, 128)
    assert (parts[:, 0, :96] == parts[:, 1, :96]).all() and (parts[:, 2, :96] == parts[:, 3, :96]).all()
    heights = np.ma.masked_less(parts, 2).mean(axis=2)
    assert (heights[:, 2] > heights[:, 0]).sum() >= 17
    is_struck = parts > 1
    dotted = is_struck[..., ::4] & ~is_struck[..., 1::4] & ~is_struck[..., 2::4] & is_struck[..., 3::4]
    assert (dotted.mean(axis=(1, 2)) > 0.2).sum() <= 1, "these are hornpipes"
    # Seven in ten real reels and hornpipes have a triplet, and few of a reel's 128 beats are one.
    triplets = np.array([len(melody.triplets) for melody in melodies])
    assert 0.5 <= (triplets > 0).mean() <= 0.9 and 2 <= triplets.mean() <= 10 and triplets.max() <= 32
    struck = [(np.array(each.events[beat : beat + 4]) > 1).sum() for each in melodies for beat in each.triplets]
    assert np.mean(np.equal(struck, 3)) > 0.9


def test_a_part_that_comes_twice_running_is_printed_once():
    melodies = rltuner.compose(style="jig", count=12, seed=2)
    for number, melody in enumerate(melodies):
        pairs = itertools.pairwise(melody.form)
        is_repeated = any(first.name == second.name for first, second in pairs)
        assert is_repeated == (":|" in melody.save(f"{number}.abc").read_text())


def test_a_song_has_no_dead_bar():
    for melody in rltuner.compose(style="song", count=40, seed=3):
        assert max(after.start_step - note.end_step for note, after in itertools.pairwise(melody.notes)) < 16


def test_a_mixolydian_reel_keeps_to_its_flat_seventh():
    melodies = rltuner.compose(style="reel", key="A mixolydian", count=96, seed=4)
    pitches = np.array([pitch for melody in melodies for pitch, _, _ in melody.notes]) % 12
    assert (pitches == 8).sum() < (pitches == 7).sum() / 10


def test_a_form_or_chords_alone_keep_the_plain_key_length_and_instrument():
    for request in ({"form": "AB", "bars": 8}, {"chords": "C F G C"}, {"loop": True}):
        (melody,) = rltuner.compose(seed=0, **request)
        assert (str(melody.key), melody.length_steps, melody.instrument, melody.tempo_qpm) == ("C major", 128, 0, 120)


def test_the_model_itself_hears_a_suspension_and_a_seventh():
    def time_on_each_degree(chord):
        rng, frame = np.random.default_rng(0), Frame().changed(bars=2, chords=chord)
        contexts = Contexts.alike(plan_piece(Context(frame, style="standard"), rng, closes=False), 150)
        notes = [note for row in sample(rltuner.load("song")._rnn, contexts, rng).events for note in decode(row, 0)]
        return np.bincount([note.pitch % 12 for note in notes], [note.length_steps for note in notes], 12)

    plain, suspended, seventh = map(time_on_each_degree, ("C", "Csus4", "C7"))
    assert suspended[4] < plain[4] / 3 and seventh[10] > 3 * plain[10]


def test_a_suspension_is_heard_in_what_is_composed_over_it():
    def time_on_the_fourth(chord):
        melodies = rltuner.compose(chords=f"{chord} {chord} G C", key="C", bars=4, count=60, seed=0)
        notes = (note for melody in melodies for note in melody.notes if note.start_step < 32)
        return sum(note.length_steps for note in notes if note.pitch % 12 == 5)

    assert time_on_the_fourth("Csus4") > 2 * time_on_the_fourth("C")


def test_a_model_says_when_it_has_not_learned_the_style():
    with pytest.warns(rltuner.RLTunerWarning, match="tiny is not from the prior that knows every style"):
        rltuner.compose(tiny_model(), style="hymn", bars=1)


def test_a_style_chooses_a_runs_frame():
    plan, model = planned(style="Jig")
    assert (model.prior.name, plan.task.frame.style, str(plan.task.frame.meter)) == ("melody", "jig", "6/8")
    assert plan.task.frame.bars == 32 and plan.task.references["likeness"][0]["frame"]["style"] == "jig"
    assert plan.task.settings.round_melodies < planned(bars=8)[0].task.settings.round_melodies
    assert planned(style="jig", round_melodies=50)[0].task.settings.round_melodies == 50
    assert planned(style="hymn", bars=8, key="G")[0].task.frame == Frame(style="hymn").changed("G")
    with pytest.raises(rltuner.RLTunerError, match="did you mean 'reel'"):
        planned(style="real")


def test_a_run_practises_all_of_its_priors_styles_unless_one_is_named():
    def styles(**settings):
        plan, model = planned(**settings)
        rounds = (practised(Planner(model), plan.task.settings, np.random.default_rng(seed)) for seed in range(12))
        return {context.style for contexts in rounds for context in contexts.kinds}

    assert styles() == set(STYLES) and styles(style="hymn") == {"hymn"}
    assert styles(prior="song") < set(STYLES) - {"reel"}


def test_a_run_in_a_style_composes_in_it():
    rltuner.RLTuner("run", style="hornpipe", **QUICK | {"bars": 2}).train(512, progress=False)
    melodies = rltuner.compose(dir="run", count=12, seed=0)
    assert {(melody.length_steps, melody.tempo_qpm) for melody in melodies} == {(32, STYLES["hornpipe"].tempo_qpm)}
    assert any(melody.triplets for melody in melodies)


def test_all_models_fit_in_the_wheel():
    assert sum(file.stat().st_size for file in SHIPPED_DIRECTORY.rglob("*")) < 25_000_000
