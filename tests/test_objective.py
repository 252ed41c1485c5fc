"""Reward terms, and batches whose rows have different contexts."""

import numpy as np
import pytest
from helpers import planned, tiny_model, walking_tunes, weights, write, write_tunes

import rltuner
from rltuner.api.model import rnn_of
from rltuner.model import inputs
from rltuner.model.decoding import outputs_along
from rltuner.model.sampling import sample
from rltuner.music.chords import parse_chord
from rltuner.music.context import Context, Contexts
from rltuner.music.frame import Frame
from rltuner.rewards import objective, terms

ROWS = [
    Context(Frame().changed("A minor", "3/4", 4)),
    Context(Frame().changed("G major", "2/4", 6, "G D")),
    Context(Frame().changed("A minor", "3/4", 4), harmony=((parse_chord("E7"), 6, 20),)),
    Context(Frame().changed("A minor", "3/4", 4)),
]
ONE_FILE_TERM = """
import numpy as np
from rltuner.rewards.term import RewardTerm
from rltuner.settings.declare import setting

class Novelty(RewardTerm):
    novelty: float | None = setting(None, "the pay for an event that has been rare")

    def __init__(self, task):
        super().__init__(task)
        self.counts = np.ones(38)

    @classmethod
    def is_wanted(cls, task):
        return task.options.get("novelty") is not None

    def update(self, played, pace):
        self.counts += np.bincount(played.batch.events.ravel(), minlength=38)

    def reward(self, played):
        return self.task.options["novelty"] / self.counts[played.batch.events]

    def figures(self):
        return {"train/events_seen": self.counts.sum()}

    def state(self):
        return {"novelty_counts": self.counts}

    def load_state(self, state):
        self.counts = state["novelty_counts"].copy()
"""


def test_a_row_in_a_mixed_batch_is_as_it_would_be_alone():
    model, mixed = rnn_of(tiny_model(features=inputs.ALL_FEATURES)), Contexts.of(ROWS)
    samples = sample(model, mixed, np.random.default_rng(0), with_prior=True)
    task = planned(preset=rltuner.Rules.preset("musical").with_rule("chord_tones"), c=1)[0].task
    paid, figures = objective.Objective(task).pay(mixed, samples.events, samples.log_policy, samples.log_prior, 0)
    whole = inputs.whole_inputs(inputs.ALL_FEATURES, mixed, samples.events)
    for row, context in enumerate(ROWS):
        alone, events = Contexts.alike(context, 1), samples.events[row : row + 1]
        np.testing.assert_array_equal(whole[row], inputs.whole_inputs(inputs.ALL_FEATURES, alone, events)[0])
        np.testing.assert_allclose(
            samples.policy_table[..., row], outputs_along(model, alone, events).log_policy[0], atol=1e-5
        )
        np.testing.assert_allclose(paid[row], task.rules.score(task.rules.batch(events, alone))[1][0])
    assert figures["train/theory_score"] == pytest.approx(paid.sum() / len(ROWS))


def test_a_term_is_one_file(train, monkeypatch, request):
    monkeypatch.setattr(
        terms, "__path__", [*terms.__path__, str(write("more/novelty.py", ONE_FILE_TERM).parent.resolve())]
    )
    objective.shipped_terms.cache_clear()
    request.addfinalizer(objective.shipped_terms.cache_clear)
    updates = []
    train("split", 384, novelty=50)
    split, whole = train("split", 768, resume=True, callbacks=updates.append), train("whole", 768, novelty=50)
    assert updates[-1].figures["train/events_seen"] == 38 + 768
    np.testing.assert_array_equal(weights(split.model), weights(whole.model))
    assert not np.array_equal(weights(train("without", 768).model), weights(whole.model))


@pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")
def test_a_warm_start_from_a_like_model_keeps_its_settings_and_tunes(train):
    source = train(steps=256, like=write_tunes("tunes", walking_tunes(6)), multiplier_rate=0.123)
    source.model.save("liked.safetensors")
    for file in source.directory.parent.glob("tunes/*"):
        file.unlink()
    plan = planned(start_from="liked.safetensors")[0]
    kept = ("algorithm", "follow_weights", "multiplier_rate", "like", "learning_rate")
    assert [plan.flat_settings[name] for name in kept] == [source.settings[name] for name in kept]
    assert plan.task.references["likeness"][0]["traits"][0] == "notes"
