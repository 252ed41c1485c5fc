"""Rules, judges, targets, examples and ratings, on whole pieces: together, turned up and down, and blended."""

import itertools
import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK, planned, walking_tunes, weights, write, write_tunes

import rltuner
from rltuner.api.melody import composed_context
from rltuner.api.model import rnn_of
from rltuner.api.run import Run
from rltuner.composing.planner import Planner
from rltuner.model.blending import blended
from rltuner.model.decoding import Decoder
from rltuner.model.sampling import sample
from rltuner.music.context import Contexts
from rltuner.music.events import FIRST_PITCH
from rltuner.pretraining.adapting import adapted
from rltuner.rewards.objective import Objective
from rltuner.rewards.presets import shipped_preset
from rltuner.rewards.rules.batch import batch_of
from rltuner.rewards.term import Played
from rltuner.rewards.terms.likeness import Likeness
from rltuner.tuning import planning
from rltuner.tuning.plan import RunRequest
from rltuner.tuning.practice import practised
from rltuner.tuning.rated import read_pairs

pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")
SHORT = {"steps": 70_000, "decay_steps": 70_000, "round_melodies": 32, "round_updates": 8, "update_melodies": 8}
SHORT |= {"eval_melodies": 26, "learning_rate": 0.012}
LONGER = {"steps": 150_000, "decay_steps": 150_000}
KINDS = ("rule", "judge", "target", "like", "ratings")
SHAPES = (
    {"style": "hymn"},
    {"key": "E dorian"},
    {"meter": "4/4", "bars": 4},
    {"chords": "C G | Am F"},
    {"style": "song", "key": "A minor", "meter": "4/4", "chords": "Am | Dm | E7 | Am"},
)


def high_notes(batch):
    return 0.03 * batch.is_note * (batch.events - 20)


def has_many_pitches(melodies):
    return [len({note.pitch for note in melody.notes}) for melody in melodies]


def pace(melodies):
    return sum(len(each.notes) for each in melodies) / sum(each.length_steps for each in melodies)


def height(melodies):
    return np.mean([event for each in melodies for event in each.events if event > 1])


@pytest.fixture(scope="module", autouse=True)
def small_survey():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(planning, "_SURVEYED_STEPS", 8000)
        patch.setattr(planning, "adapted", lambda model, *_: model)  # it has a test of its own
        yield


@pytest.fixture(scope="module")
def by_pace():
    return sorted(rltuner.compose(count=24, seed=0), key=lambda melody: pace([melody]))


def taught(directory, **settings):
    tuner = rltuner.RLTuner(directory, **SHORT | settings)
    tuner.train(progress=False)
    return tuner


@pytest.fixture(scope="module")
def slow(tmp_path_factory, by_pace):
    return taught(tmp_path_factory.mktemp("slow") / "run", more_like=by_pace[:12], less_like=by_pace[12:], **LONGER)


@pytest.fixture(scope="module")
def high(tmp_path_factory):
    rules = rltuner.Rules.preset("natural").with_rule(high_notes)
    return taught(tmp_path_factory.mktemp("high") / "run", preset=rules, **LONGER)


@pytest.mark.parametrize(("first", "second"), list(itertools.combinations(range(5), 2)), ids=lambda index: KINDS[index])
def test_every_two_kinds_of_wish_are_both_paid_and_the_run_stays_real(first, second, by_pace):
    kinds, shape = {KINDS[first], KINDS[second]}, SHAPES[(first + second) % 5]
    rules, settings = rltuner.Rules.preset("natural"), shape | {"round_melodies": 24}
    rules = rules.with_rule(high_notes) if "rule" in kinds else rules
    rules = rules.with_judge(has_many_pitches) if "judge" in kinds else rules
    rules = rules.with_target("unique_highest", at_least=0.99) if "target" in kinds else rules
    settings |= {"like": write_tunes("tunes", walking_tunes(12))} if "like" in kinds else {}
    settings |= {"more_like": by_pace[:12], "less_like": by_pace[12:]} if "ratings" in kinds else {}
    run = Run.asked(None, None, settings | {"preset": rules})
    plan, model = planning.new_plan(RunRequest(run.given, run.named_rules(), rated=run.rated), progress=False)

    objective, rng = Objective(plan.task), np.random.default_rng(0)
    drawn = sample(model, practised(Planner(model), plan.task.settings, rng), rng, with_prior=True)
    paid = {}
    for term in list(objective.terms):
        objective.terms = [term]
        reward, figures = objective.pay(drawn.contexts, drawn.events, drawn.log_policy, drawn.log_prior, 0.1)
        paid |= {type(term).__name__: reward.sum(axis=1).std()} | figures
    terms = {"rule": "rules/high_notes", "judge": "rules/has_many_pitches", "target": "Targets", "ratings": "TasteTerm"}
    assert all(paid[name] for name in ("Likeness", *(terms[kind] for kind in kinds & terms.keys())))
    assert ("like" in kinds) == (plan.task.references["likeness"][0]["strains"] in (12, 24))

    (melody,) = rltuner.compose(rltuner.Model(model), seed=0)
    assert str(melody.key) == shape.get("key", str(melody.key)) and melody.style == shape.get("style", melody.style)
    assert melody.length_steps == 64 or "bars" not in shape
    assert "chords" not in shape or melody.harmony[0][0] == shape["chords"].split()[0]


def test_ratings_for_fewer_notes_give_slower_waltzes(slow):
    before, after = (slow.compose(48, style="waltz", seed=1, strength=each) for each in (0, 1))
    assert pace(after) < 0.93 * pace(before) and all(melody.form and melody.style == "waltz" for melody in after)


def test_slower_waltzes_have_no_dead_bars(slow):
    after = slow.compose(144, style="waltz", seed=1)
    dead_bar = shipped_preset("natural").rules["dead_bar"]
    batches = (batch_of(np.array([each.events]), Contexts.alike(composed_context(each), 1)) for each in after)
    assert np.mean([dead_bar.measure(batch).sum() < 0 for batch in batches]) <= 1 / 24


def test_a_strength_moves_the_trait_steadily_and_zero_is_the_start(high):
    heights = [height(high.compose(16, style="jig", seed=1, strength=each)) for each in (0, 0.5, 1, 2)]
    assert heights == sorted(heights) and heights[2] > heights[0] + 1
    assert high.compose(2, seed=1, strength=0) == rltuner.compose(count=2, seed=1)
    assert high.compose(2, seed=1, strength=1) == rltuner.compose(dir=high.directory, count=2, seed=1)


def test_turning_a_lesson_up_makes_nothing_of_notes_that_were_all_but_ruled_out(high):
    contexts = Planner(rnn_of(high.model), style="jig").contexts(8, np.random.default_rng(0))
    start, taught, doubled = (
        Decoder(blended([rnn_of(high.model)], [each]), contexts, 1).outputs().log_policy[FIRST_PITCH:]
        for each in (0, 1, 2)
    )
    is_ruled_out = np.maximum(start, taught) < -10
    assert np.abs(taught - start)[is_ruled_out].max() > 1
    assert all(np.ptp(gain[rare]) < 0.05 for gain, rare in zip((doubled - taught).T, is_ruled_out.T))


def test_a_blend_has_both_lessons(slow, high, command):
    asked = {"style": "song", "count": 24, "seed": 1}
    only_slow, only_high, both = (rltuner.compose([slow, high], strength=each, **asked) for each in ([1, 0], [0, 1], 1))
    assert pace(both) < pace(only_high) and height(both) > height(only_slow) + 1
    flags = ("--dir", slow.directory, "--dir", high.directory, "--style", "song", "--seed", 1)
    (first,) = command.json("compose", *flags, "--strength", 1, 0)["melodies"]
    assert first["events"] == rltuner.compose([slow, high], strength=[1, 0], style="song", seed=1)[0].events
    assert "from 0 to 2" in command.refuses("compose", *flags, "--strength", 3)
    assert "one for each" in command.refuses("compose", *flags, "--strength", 1, 1, 1)
    assert "taught nothing" in command.refuses("compose", "--model", "melody", "--strength", 0.5)


def test_restore_reports_a_rules_own_gain_and_cost_and_how_to_go_on(high, command):
    said = command("restore", "--dir", high.directory, "--count", 1)
    assert all(part in said for part in ("high_notes rose", "high_notes, a gain of", "Cost: KL", ".npz", "--resume"))
    assert "finished" in said.splitlines()[0] and len(said.splitlines()) <= 20


def test_a_tuner_of_a_finished_run_composes_by_it_and_ranks_by_its_rules(high):
    assert rltuner.RLTuner(high.directory).compose(2, seed=1) == high.compose(2, seed=1)
    low = rltuner.Rules.preset("natural").with_rule(high_notes, weight=-20)
    ranked = (rltuner.RLTuner(preset=each).compose(3, bars=4, best_of=6, seed=1) for each in (low, "natural"))
    assert height(next(ranked)) < height(next(ranked))


def test_a_restored_run_of_a_python_rule_says_once_what_it_needs(high):
    later = rltuner.RLTuner(high.directory)
    later.restore_from_directory()
    with pytest.raises(rltuner.RLTunerError, match="same Rules"):
        later.train(10**6, progress=False)


def test_two_runs_compare_and_an_evaluation_is_a_dataframe(slow, high):
    first, second = (rltuner.evaluate(each, style="hymn", count=30, preset="natural") for each in (slow, high))
    compared = rltuner.compare(first, second)
    table = compared.to_dataframe()
    assert table.loc["kl", "difference"] == pytest.approx(second.model["kl"].value - first.model["kl"].value)
    assert table.loc["kl", "difference_low"] < table.loc["kl", "difference"] and not compared.warnings
    assert first.to_dataframe().loc["faults", "prior_value"] == first.prior["faults"].value
    assert high.history.plot("high_notes").lines


def test_a_bare_train_ends_with_a_verdict_whole_pieces_and_a_page(command):
    said = command("train", "--steps", 1, "--round-melodies", 12, "--eval-melodies", 13).splitlines()
    assert len(said) <= 20 and said[0].startswith("Tuning ") and any(".npz" in line for line in said)
    pieces = [rltuner.read(file) for file in Path("midi_out").glob("*.mid")]
    assert len(pieces) == 4 and all(each.form and each.harmony for each in pieces)
    assert len({(each.meter, each.tempo_qpm) for each in pieces}) > 2
    page = Path("midi_out/before-and-after-001.html").read_text("utf-8")
    assert page.count('class="piece"') == 8


@pytest.mark.parametrize(
    ("chords", "bars", "key"), [("C G | Am F", 2, "C"), ("I V vi IV", 4, "C"), ("G F C G", 4, "G")]
)
def test_train_and_compose_read_a_chart_alike(chords, bars, key):
    run = Run.asked(None, None, {"chords": chords, "stay_real": False})
    model = planning.new_plan(RunRequest(run.given), progress=False)[1]
    practising, (composed,) = Planner(model).line, rltuner.compose(chords=chords, seed=0)
    assert [(str(chord), *steps) for chord, *steps in practising.harmony] == composed.harmony
    assert practising.frame.key == composed.key and composed.key.tonic_name == key
    assert composed.chords[:bars] == composed.chords[bars : 2 * bars]


def test_like_takes_the_tunes_metre_and_length_and_a_style_keeps_its_own():
    waltzes = rltuner.compose(count=12, meter="3/4", bars=12, key="G", seed=0)
    waltzes.save("tunes")

    def first_piece(**settings):
        model = planning.new_plan(RunRequest(Run.asked(None, None, settings).given), progress=False)[1]
        return rltuner.compose(rltuner.Model(model), seed=0)[0]

    piece = first_piece(like="tunes")
    assert (str(piece.meter), str(piece.key), piece.length_steps) == ("3/4", "G major", 144) and piece.harmony
    assert first_piece(like="tunes", style="waltz").length_steps > 144
    with pytest.warns(rltuner.RLTunerWarning, match="a reel is in 4/4, but the tunes in tunes are mostly in 3/4"):
        assert str(first_piece(like="tunes", style="reel").meter) == "4/4"


def test_like_first_learns_the_tunes_notes_and_a_strength_of_zero_takes_that_back(monkeypatch):
    monkeypatch.setattr(planning, "adapted", adapted)
    tuner = taught("run", like=write_tunes("tunes", walking_tunes(6)), steps=1)
    untaught, learned = tuner.history["eval_untaught_unlikeness"], tuner.history["eval_unlikeness"]
    assert untaught[0] == untaught[-1] > 1.2 * learned[0]

    def quarters_that_step(strength):
        melodies = rltuner.compose(dir="run", strength=strength, count=8, seed=0)
        pairs = [pair for melody in melodies for pair in itertools.pairwise(melody.notes)]
        return np.mean([note.length_steps == 4 and 0 < abs(after.pitch - note.pitch) <= 2 for note, after in pairs])

    assert quarters_that_step(1) > 0.8 and quarters_that_step(0) < 0.5


def test_a_default_rule_gives_way_to_a_wish_that_it_would_cancel():
    def ends_away_from_home(melodies):
        return [melody.notes[-1].pitch % 12 != melody.key.tonic for melody in melodies]

    rules = rltuner.Rules.preset("natural").with_judge(ends_away_from_home, weight=5)
    tuner = taught("run", preset=rules, prior="melody", bars=2, steps=30_000, decay_steps=30_000, round_melodies=64)
    assert tuner.history["eval_gave_way_no_cadence"][-1] == 1 and tuner.history["eval_gave_way_drone"][-1] == 0
    assert np.mean(ends_away_from_home(tuner.compose(200, seed=0))) > 0.7


def test_pairs_teach_what_ratings_do_from_python_and_from_a_file(by_pace, command):
    pairs = list(zip(by_pace[:12], by_pace[12:]))
    assert "fewer notes" in rltuner.describe_taste(pairs=pairs)[0]
    assert "more notes" in rltuner.describe_taste(pairs=[pair[::-1] for pair in pairs])[0]
    for number, melody in enumerate(by_pace):
        melody.save(f"heard/{number}.mid")
    write("heard/choices.csv", "".join(f"{number}.mid,{number + 12}.mid\n" for number in range(12)))
    flags = ("--bars", 2, "--steps", 1, "--round-melodies", 8, "--eval-melodies", 8)
    assert "fewer notes" in command.json("train", "--pairs", "heard/choices.csv", *flags)["taste"][0]


@pytest.mark.parametrize(
    "text",
    [
        "a b.mid,c.mid",
        "better,worse\r\na b.mid,c.mid\r\n\r\n",
        "\ufeffWorse;Better\nc.mid;a b.mid;\n",
        'sep=,\n# my choices\n"a b.mid", "c.mid"\n,\n',
        "My choices\n\n,better,worse\n,a b.mid,c.mid",
        "```csv\n,a b.mid,,c.mid\n```",
        "note\tchosen\trejected\nlovely\ta b.mid\tc.mid",
        "first choice,second choice\r.\\a b.mid , c.mid\r",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_of_pairs_as_spreadsheets_save_it(text, encoding):
    files = [write(f"heard/{name}.mid", b"") for name in ("a b", "c")]
    content = text.encode() if encoding == "utf-8" else text.removeprefix("\ufeff").encode(encoding)
    assert read_pairs(write("heard/pairs.csv", content)) == [tuple(files)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "has no pair"),
        ("MThd\0\0\0,\0\1", "is not text"),
        ("a.mid\n", "line 1, does not name two"),
        ("a.mid,b.mid\n", "no such file as b.mid"),
    ],
)
def test_a_bad_file_of_pairs_is_refused_before_a_run_is_made(text, said, command):
    write("a.mid", b"")
    assert said in command.refuses("train", "--pairs", write("pairs.csv", text)) and not Path("checkpoints").exists()


def test_a_judge_learns_from_training_alone_and_resumes_exactly(prior):
    example = Path(__file__).parents[1] / "docs/examples/discriminator.py"
    assert len(example.read_text("utf-8").splitlines()) < 40
    files, learned = sorted(write_tunes("tunes", walking_tunes(8)).iterdir()), []

    class Counting(runpy.run_path(str(example))["Discriminator"]):
        def learn(self, melodies):
            learned.append(len(melodies))
            super().learn(melodies)

    def run(directory, steps):
        rules = rltuner.Rules().with_judge(judge := Counting(files), name="real", version="1")
        tuner = rltuner.RLTuner(directory, prior=prior, preset=rules, **QUICK)
        tuner.train(steps, resume=True, progress=False)
        return tuner, judge

    whole, judge = run("whole", 1024)
    assert learned == [8] * 8 and judge.weights.any()
    run("broken", 512)
    resumed, again = run("broken", 1024)
    np.testing.assert_array_equal(again.weights, judge.weights)
    np.testing.assert_array_equal(weights(resumed.model), weights(whole.model))


def test_another_systems_files_get_our_measures(command, by_pace):
    write_tunes("theirs", walking_tunes(12))
    for number, melody in enumerate(by_pace[:12]):
        melody.save(f"real/{number}.abc")
    (found,) = command.json("evaluate", "--files", "theirs", "--against", "real")["evaluations"]
    melodies = [rltuner.read(file) for file in sorted(Path("theirs").iterdir())]
    assert found["count"] == 12 and found["against"]["model"]["auc"]["all"] > 0.9 and "kl" not in found["model"]
    assert found["model"]["rests_and_holds"]["value"] == 0.75
    assert json.dumps(rltuner.evaluate(melodies).to_json()["model"]) == json.dumps(found["model"])
    assert "for a model's samples" in command.refuses("evaluate", "--files", "theirs", "--count", 5)


def test_only_true_from_a_callback_stops_training(train):
    assert train("counted", 512, callbacks=[lambda update: 12]).step == 512
    assert train("stopped", 512, callbacks=[lambda update: np.True_]).step == 128


def test_a_run_practises_most_where_a_wish_pays_and_remembers_that_in_its_state():
    def only_in_hymns(batch):
        return batch.is_note * (batch.style == "hymn")

    run = Run.asked(None, None, {"preset": rltuner.Rules.preset("natural").with_rule(only_in_hymns)})
    plan, model = planning.new_plan(RunRequest(run.given, run.named_rules()), progress=False)
    objective, restored, planner, rng = (
        Objective(plan.task),
        Objective(plan.task),
        Planner(model),
        np.random.default_rng(0),
    )
    for style in ("hymn", "polka"):
        drawn = sample(model, practised(Planner(model, style=style), plan.task.settings, rng), rng, with_prior=True)
        objective.pay(drawn.contexts, drawn.events, drawn.log_policy, drawn.log_prior, 0.1)
    restored.load_state(objective.state())
    assert restored.stakes == objective.stakes and objective.stakes["hymn"] > objective.stakes["polka"] == 0

    stakes = dict.fromkeys(planner.styles, 0.0) | {"hymn": 1.0}
    styles = [kind.style for _ in range(5) for kind in practised(planner, plan.task.settings, rng, stakes).kinds]
    assert 0.5 < styles.count("hymn") / len(styles) < 1


def test_a_lesson_shows_in_songs_sets_exercises_and_loops(high):
    jobs = (
        {"lyrics": "The morning breaks upon the hill / The shadows flee away", "style": "hymn"},
        {"form": "Verse Chorus", "chords": "[Verse] C Am F G [Chorus] F G C C"},
        {"style": "reel", "key": "D, F", "bars": 8},
        {"grade": 4, "key": "C", "meter": "4/4"},
        {"loop": True, "chords": "C Am F G", "range": "G3-G5"},
        {"style": "standard", "key": "F blues", "bars": 12},
    )
    for job in jobs:
        before, after = (high.compose(24, seed=0, strength=each, **job) for each in (0, 1))
        heights = [np.mean([note.pitch for melody in each for note in melody.notes]) for each in (before, after)]
        assert heights[1] > heights[0], job


def test_a_wish_is_practised_in_other_keys_too():
    plan, model = planned(style="reel")
    planner, rng = Planner(model, style="reel"), np.random.default_rng(0)

    def tonics(stakes):
        rounds = (practised(planner, plan.task.settings, rng, stakes) for _ in range(8))
        return {kind.frame.key.tonic_name for contexts in rounds for kind in contexts.kinds}

    assert tonics({"reel": 0.0}) == {"D"} and tonics({"reel": 1.0}) >= {"D", "G"}


def test_pieces_in_a_practice_key_are_not_counted_as_errors_in_the_usual_one():
    plan, model = planned(style="reel")
    likeness, rng = Likeness(plan.task), np.random.default_rng(0)

    def has_moved_after(key):
        contexts = Contexts.alike(Planner(model, style="reel", key=key).contexts(1, rng)[0], 8)
        events = sample(model, contexts, rng).events
        nothing = np.zeros(events.shape)
        likeness.update(Played(batch_of(events, contexts), nothing, nothing, 1.0, np.zeros(8)), 0.1)
        return likeness.state()["likeness_multipliers"].any()

    assert not has_moved_after("A") and has_moved_after("D")


@pytest.mark.slow
def test_a_taste_for_high_tunes_holds_in_every_key():
    pool = sorted(rltuner.compose(count=48, seed=3), key=lambda each: np.mean([note.pitch for note in each.notes]))
    tuner = rltuner.RLTuner("run", more_like=pool[-12:], less_like=pool[:12], seed=1)
    tuner.train(progress=False)
    for key in ("D", "G", "A", "Bb"):
        before, after = (tuner.compose(24, style="reel", key=key, bars=8, strength=each, seed=0) for each in (0, 1))
        assert height(after) > height(before) + 2
