"""The shipped styles, as a user meets them."""

import dataclasses

import numpy as np
import pytest
from helpers import QUICK, planned
from rltuner.composing.faithfulness import most_faithful
from rltuner.model.character import character_of

import rltuner
from rltuner.model.file import SHIPPED_DIRECTORY
from rltuner.model.plans import plan_pieces
from rltuner.model.sampling import sample
from rltuner.music.cadences import closes
from rltuner.music.context import Context, Contexts
from rltuner.music.events import decode
from rltuner.music.frame import Frame
from rltuner.music.styles import STYLES
from rltuner.rewards.objective import Objective


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_a_style_brings_its_own_ways_and_closes(style):
    melodies = rltuner.compose(style=style.name, count=4, seed=0)
    for melody in melodies:
        assert (melody.meter, melody.tempo_qpm, melody.instrument) == (style.meter, style.tempo_qpm, style.instrument)
        assert melody.length_steps == style.bars * style.meter.bar_steps
        assert "".join(name for name, _, _ in melody.form) == style.form
        assert melody.notes[-1][0] % 12 == melody.key.tonic
        assert sum(melody.notes[-1][1:]) == melody.length_steps
        assert closes(np.array(melody.events), style.meter)
    assert len({tuple(melody.events) for melody in melodies}) == 4


def test_reels_repeat_rise_and_have_triplets():
    melodies = rltuner.compose(style="reel", count=24, seed=1)
    parts = np.array([melody.events for melody in melodies]).reshape(24, 4, 128)
    assert (parts[:, 0, :96] == parts[:, 1, :96]).all() and (parts[:, 2, :96] == parts[:, 3, :96]).all()
    heights = np.ma.masked_less(parts, 2).mean(axis=2)
    assert (heights[:, 2] > heights[:, 0]).sum() >= 17
    is_struck = parts > 1
    dotted = is_struck[..., ::4] & ~is_struck[..., 1::4] & ~is_struck[..., 2::4] & is_struck[..., 3::4]
    assert (dotted.mean(axis=(1, 2)) > 0.2).sum() <= 1, "these are hornpipes"
    assert 6 <= sum(bool(melody.triplets) for melody in melodies) <= 22


def test_a_form_or_chords_alone_keep_the_plain_key_length_and_instrument():
    for request in ({"form": "AB", "bars": 8}, {"chords": "C F G C"}, {"loop": True}):
        (melody,) = rltuner.compose(seed=0, **request)
        assert (str(melody.key), melody.length_steps, melody.instrument, melody.tempo_qpm) == ("C major", 128, 0, 120)


def test_the_model_itself_hears_a_suspension_and_a_seventh():
    def time_on_each_degree(chord):
        rng, frame = np.random.default_rng(0), Frame().changed(bars=2, chords=chord)
        contexts = plan_pieces(Context(frame, style="standard"), 150, rng, closes=False)
        notes = [
            note for row in sample(rltuner.load("song-styles")._rnn, contexts, rng).events for note in decode(row, 0)
        ]
        return np.bincount([note.pitch % 12 for note in notes], [note.length_steps for note in notes], 12)

    plain, suspended, seventh = map(time_on_each_degree, ("C", "Csus4", "C7"))
    assert suspended[4] < plain[4] / 3 and suspended[5] > 2 * plain[5]
    assert seventh[10] > 3 * plain[10]


def test_a_model_says_when_it_has_not_learned_the_style():
    with pytest.warns(rltuner.RLTunerWarning, match="dance-styles has not learned the style hymn"):
        rltuner.compose("dance-styles", style="hymn", bars=1)


def test_a_style_chooses_a_runs_prior_and_frame():
    plan, model = planned(style="Jig")
    assert (model.prior.name, plan.task.frame.style, str(plan.task.frame.meter)) == ("dance-styles", "jig", "6/8")
    assert plan.task.frame.bars == 32 and plan.task.references["likeness"][0]["frame"]["style"] == "jig"
    assert plan.task.settings.round_melodies == planned()[0].task.settings.round_melodies // 3
    assert planned(style="jig", round_melodies=50)[0].task.settings.round_melodies == 50
    assert planned(style="hymn", bars=8, key="G")[0].task.frame == Frame(style="hymn").changed("G")
    with pytest.raises(rltuner.RLTunerError, match="did you mean 'reel'"):
        planned(style="real")


def test_a_model_of_styles_practises_them_all_unless_one_is_named():
    def practised(**settings):
        objective = Objective(planned(prior="song-styles", **settings)[0].task)
        return {objective.draw_contexts(1, np.random.default_rng(seed)).frame.style for seed in range(30)}

    assert practised() == {"waltz", "hymn", "song", "standard", "baroque"} and practised(style="hymn") == {"hymn"}


def test_of_several_tries_the_one_nearest_its_plan_is_kept():
    (plan,) = plan_pieces(Context(Frame(steps=64), style="reel"), 1, np.random.default_rng(0), "A").kinds
    quarters, eighths = np.tile([14, 0, 0, 0, 16, 0, 0, 0], 8), np.tile([14, 0, 16, 0], 16)
    plan = dataclasses.replace(plan, form=(plan.form[0]._replace(character=character_of(eighths, plan.frame)),))
    assert most_faithful(np.array([quarters, eighths, eighths, quarters]), Contexts.alike(plan, 4), 2).tolist() == [
        1,
        2,
    ]


def test_a_run_in_a_style_composes_in_it():
    rltuner.RLTuner("run", style="hornpipe", **QUICK | {"bars": 2}).train(512, progress=False)
    melodies = rltuner.compose(dir="run", count=12, seed=0)
    assert {(melody.length_steps, melody.tempo_qpm) for melody in melodies} == {(32, STYLES["hornpipe"].tempo_qpm)}
    assert any(melody.triplets for melody in melodies)


def test_all_models_fit_in_the_wheel():
    assert sum(file.stat().st_size for file in SHIPPED_DIRECTORY.iterdir()) < 25_000_000
