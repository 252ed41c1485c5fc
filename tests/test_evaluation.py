import dataclasses
import os
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from helpers import planned, tiny_model, walking_tunes, write, write_tunes

import rltuner
from rltuner.analysis.measuring import _variety, ratio
from rltuner.analysis.realism import classifier_auc, longest_shared, overlap
from rltuner.music.context import Contexts
from rltuner.music.frame import Frame
from rltuner.rewards.rule_set import RuleSet
from rltuner.settings.tuning import Settings


def test_intervals_cover_the_truth_even_when_steps_go_together():
    rng = np.random.default_rng(0)
    figures = [ratio(rng.binomial(32, rng.beta(0.5, 4.5, 200)), np.full(200, 32), True) for _ in range(1000)]
    assert 0.92 < np.mean([figure.low < 0.1 < figure.high for figure in figures]) < 0.98
    never = ratio(np.zeros(100), np.ones(100), True)
    assert (never.low, never.high) == pytest.approx((0, 0.037), abs=1e-3)


def written(events):
    return Contexts.alike(Frame(steps=events.shape[1]), len(events)).written(events)


def test_variety_by_hand():
    found = _variety(written(np.array([[1, 2], [1, 2], [1, 3], [4, 5]])))
    assert (found["distinct"].value, found["difference"].value) == (0.75, pytest.approx(8 / 12))


def test_the_expected_distinct_share_matches_counting():
    from rltuner.rewards.statistics import expected_distinct

    events = np.random.default_rng(0).integers(8, size=(4000, 4))
    counted, _ = expected_distinct(np.full((1, 4), -np.log(8)))
    assert counted.sum() == pytest.approx(_variety(written(events))["distinct"].value, abs=0.015)


def test_a_uniform_model_has_its_known_figures():
    model = rltuner.Model(dataclasses.replace(tiny_model()._rnn, network=tiny_model()._rnn.network.silenced()))
    found = rltuner.evaluate(model, count=600, bars=2).model
    assert [found[name].value for name in ("entropy", "prior_log_prob", "distance")] == pytest.approx(
        [np.log(38), -np.log(38), 0], abs=1e-4
    )
    for name, value in {"not_in_key": 15 / 38, "starts_on_tonic": 1 / 38, "difference": 37 / 38}.items():
        assert found[name].value == pytest.approx(value, abs=0.015)


def test_the_classifier_guesses_only_when_there_is_no_difference():
    rng = np.random.default_rng(0)
    # Five near copies of each tune: a split by row instead of by tune would tell them apart.
    tunes = np.repeat(np.arange(200), 5)
    features, labels = rng.normal(size=(200, 3))[tunes] + rng.normal(0, 0.01, (1000, 3)), tunes % 2 == 0
    assert classifier_auc(features, labels, tunes) == pytest.approx(0.5, abs=0.1)
    assert classifier_auc(features + 3 * labels[:, None], labels, tunes) > 0.99
    assert (overlap(np.arange(10), np.arange(10)), overlap(np.zeros(9), np.ones(9))) == pytest.approx((1, 0))


def test_a_copy_is_found_in_any_key_and_rhythm_but_not_across_tunes():
    tunes = [np.array([14, 0, 16, 18, 1, 19, 21]), np.array([30, 20, 31])]
    samples = np.array([[5, 17, 0, 19, 21, 22, 2], [19, 21, 30, 20, 0, 0, 0], [0] * 7, [2, 37, 0, 0, 0, 0, 0]])
    assert longest_shared(samples, tunes).tolist() == [4, 2, 0, 1]


@pytest.mark.slow
def test_like_moves_a_model_toward_the_tunes(command):
    tunes = write_tunes("tunes", walking_tunes(40, bars=4, steps=2))
    # A named prior is not first adapted to the tunes, so this is the matching alone.
    tuner = rltuner.RLTuner("run", like=tunes, prior="melody-tuned", bars=4, decay_steps=300_000, eval_every=10**6)
    tuner.train(300_000, progress=False)
    against = command.json("evaluate", "--dir", "run", "--against", tunes, "--count", 100)["evaluations"][0]["against"]
    for name in ("notes", "wide_leaps", "rule_key", "interval_entropy"):
        real, prior, model = (against[side]["features"][name]["mean"] for side in ("real", "prior", "model"))
        assert abs(model - real) < 0.6 * abs(prior - real), name
    assert against["prior"]["auc"]["unrewarded"] > 0.99 and against["real"]["auc"]["all"] < 0.8
    assert "40 in 4/4 major" in command.refuses("evaluate", "--dir", "run", "--against", tunes, "--meter", "3/4")


@pytest.mark.parametrize("style", ["reel", "hymn"])
def test_like_tells_the_prior_the_nearest_repertoire(style, few_samples, monkeypatch):
    monkeypatch.setattr("rltuner.tuning.planning.adapted", lambda model, *_: model)  # which comes after, and is slow
    rltuner.compose(style=style, count=12, seed=0).save("tunes")
    plan, model = planned(like="tunes")
    assert (plan.task.settings.prior, model.repertoire) == ("melody-tuned", style)


def test_heat_maps_show_each_models_probabilities(run):
    model = rltuner.load(run)
    melody = rltuner.Melody([(64, 0, 4), (67, 4, 12)])
    _, prior, tuned = rltuner.plot_probabilities(model, melody)
    for ax, each in ((prior, model.prior), (tuned, model)):
        np.testing.assert_allclose(
            ax.images[0].get_array().T[1:], each.next_probabilities(melody.events)[:-1], atol=1e-5
        )


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.sources, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


NASTY = '<script>alert(1)<b> $^$ & "run"'


def test_the_report_is_self_contained_and_names_stay_text(run, command):
    shutil.copytree(run, NASTY)
    command("evaluate", "--dir", run, NASTY, "--count", 10, "--html", "both.html")
    page = Page(Path("both.html").read_text())
    assert NASTY in page.text and "script" not in page.tags and page.tags.count("audio") == 4
    assert all(source.startswith("data:") for source in page.sources)
    assert "never overwritten" in command.refuses("evaluate", "--dir", run, "--html", "both.html")


PROBE = """<iframe src="report.html" style="width:375px;height:800px;border:0"></iframe><script>
onload = async () => {
  const page = frames[0].document, audio = page.querySelector("audio");
  const bytes = Uint8Array.from(atob(audio.src.split(",")[1]), letter => letter.charCodeAt(0));
  const drawn = [...page.images].filter(image => image.naturalWidth > 0).length;
  const wide = page.documentElement.scrollWidth > 375;
  const sound = `${audio.canPlayType("audio/wav")} ${bytes.length > 9999}`;
  document.title = `drawn ${drawn} of ${page.images.length}, wide ${wide}, ${sound}`;
};</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_report_draws_in_a_browser_at_a_phones_width(run):
    rltuner.write_report(run, "report.html", count=10)
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync"
    )
    flags += " --allow-file-access-from-files --user-data-dir=profile --dump-dom" + " --no-sandbox" * (
        hasattr(os, "geteuid") and os.geteuid() == 0
    )
    dom = subprocess.run(
        ["chromium", *flags.split(), write("probe.html", PROBE).resolve().as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    assert "<title>drawn 10 of 10, wide false, maybe true</title>" in dom


def test_like_never_pays_for_going_to_an_extreme():
    from rltuner.rewards.rules.batch import plain_batch
    from rltuner.rewards.term import Played, Task
    from rltuner.rewards.terms.likeness import Likeness
    from rltuner.rewards.trait_groups import measure_group

    def octaves(counts):
        return np.array([[14, 26] * count + [14] * (64 - 2 * count) for count in counts])

    frame = Frame().changed(bars=4)
    references = {"likeness": [measure_group(frame, written(octaves([1, 2] * 100)))]}
    likeness = Likeness(Task(Settings(), {}, RuleSet(""), frame, references))

    def played(counts):
        return Played(plain_batch(octaves(counts), frame), None, None, 1.0, np.zeros(len(counts)))

    for _ in range(100):  # samples with no octaves, so that the wish for them grows as far as it can
        likeness.update(played([0] * 8), 0.5)
    none, enough, many, nothing_else = likeness.reward(played([0, 2, 12, 32])).sum(axis=1)
    assert enough > none and enough > many >= nothing_else
