import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltuner import Rules
from rltuner.rewards.rules.lookup import shipped_rules

MAGENTA, CLASSIC = Rules.preset("magenta"), Rules.preset("classic")
EVENTS = st.lists(st.sampled_from([0, 0, 1, 14, 14, 16, 21]) | st.integers(0, 37), min_size=1, max_size=70)


@pytest.fixture(scope="module")
def reference(shared):
    melodies = json.loads((shared / "magenta" / "rule-values.json").read_text())["melodies"]
    events = np.array([melody["events"] for melody in melodies])
    ties = np.zeros(events.shape, dtype=bool)
    for row, melody in zip(ties, melodies):
        row[melody["autocorrelation_ties"]] = True
    return melodies, events, ties


def test_every_rule_has_magentas_values(reference):
    melodies, events, ties = reference
    scores = MAGENTA.score(events)
    assert list(scores) == list(melodies[0]["rules"])
    for name, values in scores.items():
        expected = np.array([melody["rules"][name] for melody in melodies])
        compared = ~ties if name == "autocorrelation" else np.ones_like(ties)
        np.testing.assert_allclose(values[compared], expected[compared], atol=1e-9, err_msg=name)


def test_every_statistic_has_magentas_values(reference):
    melodies, events, _ = reference
    statistics = MAGENTA.statistics(events)
    assert set(statistics) == set(melodies[0]["stats"])
    for name, values in statistics.items():
        expected = np.array([melody["stats"][name] for melody in melodies], dtype=float)
        np.testing.assert_allclose(values, expected, atol=1e-9, err_msg=name)


def test_every_reward_mode_has_magentas_values(reference):
    melodies, events, ties = reference
    for mode in melodies[0]["modes"]:
        scores = Rules.preset(f"magenta/{mode}").score(events, primer=[melody["primer"] for melody in melodies])
        expected = np.nan_to_num(np.array([melody["modes"][mode] for melody in melodies], dtype=float))
        np.testing.assert_allclose(sum(scores.values())[~ties], expected[~ties], atol=1e-9, err_msg=mode)


def test_an_exact_autocorrelation_tie_costs_nothing():
    # Lags 1, 2 and 3 are -0.05, -0.1 and exactly -0.15.
    assert MAGENTA.score([[14, 16, 16, 16, 16]])["autocorrelation"][0, 4] == 0


def test_classic_hears_holds_and_rests_as_they_sound():
    held, rested = [14] + [0] * 7, [14, 1, 1, 1, 16, 0, 0, 0]
    assert CLASSIC.score([held, rested])["penalize_repeating"].tolist() == [
        [0] * 6 + [-100] * 2,
        [0, 0, 0, -100, 0, 0, 0, 0],
    ]


def test_classic_follows_mode_and_metre():
    events = [[14, 0, 17, 0, 18, 0, 14, 0, 0, 0, 0, 0]]
    assert CLASSIC.score(events, key="A minor")["key"][0, :6].tolist() == [0, 0, 0, 0, -1, 0]
    assert CLASSIC.score(events, key="A major")["key"][0, :6].tolist() == [0, 0, -1, 0, 0, 0]
    assert CLASSIC.score(events, meter="6/8")["tonic"][0].tolist() == [3, 0, 0, 0, 0, 0, 3, 3, 3, 3, 3, 3]


@given(EVENTS)
def test_classic_is_magenta_with_the_two_events_swapped(events):
    swapped = [1 - event if event < 2 else event for event in events]
    np.testing.assert_equal(CLASSIC.score([events]), MAGENTA.score([swapped]))


@given(
    EVENTS, st.data(), st.sampled_from(["4/4", "6/8", "3/8", "7/8", "1/16"]), st.sampled_from(["C major", "E dorian"])
)
def test_every_built_in_rule_is_causal_and_ignores_other_melodies(events, data, meter, key):
    rules = Rules()
    for name in shipped_rules():
        rules = rules.with_rule(name)
    cut = data.draw(st.integers(1, len(events)))
    context = {"key": key, "meter": meter, "chords": "C G", "length": len(events)}
    whole, opening = rules.score([events, events[::-1]], **context), rules.score([events[:cut]], **context)
    for name in shipped_rules():
        np.testing.assert_allclose(opening[name][0], whole[name][0, :cut], err_msg=name)
