"""Storing pieces of unequal lengths by the steps at which they had a choice."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltuner.composing.planner import Planner
from rltuner.model.sampling import sample
from rltuner.model.shipped import shipped_model
from rltuner.tuning.decisions import Decisions
from rltuner.tuning.replay import PADDING, Replay


@given(st.lists(st.lists(st.integers(1, 9), min_size=2, max_size=3), min_size=1, max_size=8))
def test_a_replay_gives_back_whole_recent_melodies_also_after_saving(rounds):
    replay, added = Replay(30, 3, 10), []
    for lengths in rounds:
        step, numbers = np.arange(max(lengths)), len(added) + np.arange(len(lengths))[:, None]
        events, is_padding = 100 * numbers + step + 1, step >= np.array(lengths)[:, None]
        replay.add({"events": events * ~is_padding, PADDING: is_padding})
        added += [row[:length].tolist() for row, length in zip(events, lengths)]
    kept = [melody for place, melody in enumerate(added) if sum(map(len, added[place:])) <= 30]
    (loaded := Replay(30, 3, 10)).load_state(replay.state())
    drawn, again = (each.sample(1, len(kept), np.random.default_rng(0)) for each in (replay, loaded))
    assert sorted(row[~padding].tolist() for row, padding in zip(drawn["events"][0].T, drawn[PADDING][0].T)) == kept
    assert not drawn["events"][drawn[PADDING]].any() and (again["events"] == drawn["events"]).all()


@pytest.fixture(scope="module")
def pieces():
    model, rng = shipped_model("melody"), np.random.default_rng(0)
    return sample(model, Planner(model).contexts(6, rng), rng, with_prior=True)


def test_decisions_keep_every_reward_and_nearly_all_of_the_likelihood(pieces):
    decisions, is_played = Decisions(pieces, keeps_all=False), pieces.events >= 0
    is_played &= np.arange(pieces.events.shape[1]) < pieces.contexts.lengths[:, None]
    reward = np.random.default_rng(0).normal(size=is_played.shape) * is_played
    credited = decisions.credited(reward)
    np.testing.assert_allclose(credited.sum(axis=1), reward.sum(axis=1))
    assert not credited[decisions.is_padding].any() and (~decisions.is_padding).sum() < 0.6 * is_played.sum()
    np.testing.assert_allclose(decisions.of(pieces.log_prior).sum(axis=1), pieces.log_prior.sum(axis=1), rtol=0.02)
