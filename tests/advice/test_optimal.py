from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whodecides.advice import simulate
from whodecides.advice.models.bandits import BANDITS
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.advice.study import by_person
from whodecides.papers.optimal.exact import (
    bandit_policy,
    compare_policies,
    conduct,
    map_aversion,
    solve,
)
from whodecides.papers.optimal.settings import OptimalSettings


@pytest.mark.parametrize(
    ("trials", "expected", "digits"),
    [
        (10, [7.038925, 7.031465, 7.025051, 70 / 11, 4], 6),
        pytest.param(240, [178.2082, 177.9903, 177.9474, 152.7273, 96], 4, marks=pytest.mark.slow),
    ],
)
def test_reference_values(trials, expected, digits):
    table = compare_policies(AdviceSettings(trials=trials))
    assert table["policy"].tolist() == ["optimal", "basic", "softmax", "never", "always"]
    assert table["expected_utility"].tolist() == pytest.approx(expected, abs=10**-digits)


@settings(max_examples=20)
@given(st.integers(1, 9), st.floats(-0.2, 0.5), st.floats(0.1, 5), st.floats(0.1, 5))
def test_the_optimum_is_that_of_a_plain_recursion(trials, cost, right, wrong):
    @cache
    def value(t, s, a, b):
        if t == trials:
            return 0
        own, ai = (7 + s) / (11 + t), (right + a) / (right + wrong + a + b)

        def later(a, b):
            return own * value(t + 1, s + 1, a, b) + (1 - own) * value(t + 1, s, a, b)

        asking = ai * (1 + later(a + 1, b)) + (1 - ai) * later(a, b + 1) - cost
        return max(own + later(a, b), asking)

    chosen = AdviceSettings(trials=trials, cost=cost, ai_prior_right=right, ai_prior_wrong=wrong)
    assert solve(chosen.model_dump())[1] == pytest.approx(value(0, 0, 0, 0))


@pytest.mark.parametrize(
    ("model", "changes"),
    [("basic", {}), ("softmax", {"lapse": 0.05}), ("softmax", {"unasked_trials": "failures"})],
)
def test_exact_conduct_agrees_with_simulated_people(model, changes):
    adviser = {"accuracy": 0.9, "with_coherence": "flat"}
    # With this much noise, one's own answers are coin tosses, whatever the coherence.
    chosen = AdviceSettings(participants=3000, trials=30, perceptual_noise=1e4, adviser=adviser)
    chosen = chosen.changed(cost=0.2, **changes)
    exact = conduct(bandit_policy(BANDITS[model], chosen.model_dump()), 30, 0.5, [0.9])
    asked = by_person(simulate(model, settings=chosen), "asked")
    pairs = [(exact.asks, asked.sum(axis=1)), (exact.gives_up, ~asked[:, 15:].any(axis=1))]
    for expected, people in pairs:
        assert abs(expected[0] - people.mean()) < 3.5 * people.std() / np.sqrt(len(people))


def test_the_map_averaged_over_the_prior_gives_the_optimum():
    """With one's own accuracy all but known, only the AI's has to be integrated out."""
    nodes, weights = np.polynomial.legendre.leggauss(12)
    chosen = AdviceSettings(trials=16, own_prior_right=6e7, own_prior_wrong=4e7)
    grid = OptimalSettings(costs=[0.1], ai_accuracies=(nodes + 1) / 2, own_accuracy=0.6)
    cells = map_aversion(chosen, grid, (1, 1))
    expected = compare_policies(chosen).set_index("policy")["expected_utility_uniform"]
    for policy, rows in cells.groupby("policy"):
        assert rows["expected_utility"] @ weights / 2 == pytest.approx(expected[policy])
    knowing = 16 * np.maximum(cells["ai_accuracy"] - 0.1, 0.6)
    np.testing.assert_allclose(cells["loss"], knowing - cells["expected_utility"], atol=1e-9)


def test_the_share_of_gain_and_the_cells_where_the_ai_is_worth_its_cost():
    chosen = AdviceSettings(trials=10)
    shares = compare_policies(chosen).set_index("policy")["share_of_gain"]
    assert shares[["optimal", "never"]].tolist() == [1, 0]
    assert shares["basic"] == pytest.approx((7.031465 - 70 / 11) / (7.038925 - 70 / 11), abs=1e-5)
    grid = OptimalSettings(costs=[0.1], ai_accuracies=[0.65, 0.75], own_accuracy=0.6)
    assert map_aversion(chosen, grid, (1, 1))["ai_better"].tolist() == [False, True] * 2
