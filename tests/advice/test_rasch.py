import numpy as np
import pytest
from scipy import integrate, optimize, stats

from whodecides.advice import simulate
from whodecides.advice.models.beliefs import sample_bounds
from whodecides.advice.models.rasch import RaschBelief
from whodecides.advice.settings import AdviceSettings


def session(trials, accuracy=0.75):
    rng = np.random.default_rng(3)
    felt = 0.02 / (np.abs(rng.normal(0, 0.26, (trials, 1))) + 0.001)
    correct = (rng.random((trials, 1)) < accuracy).astype(float)
    correct[2] = np.nan
    return felt, correct


def by_quadrature(felt, correct, values):
    belief, bounds = RaschBelief(1, values), []
    for difficulty, outcome in zip(felt, correct, strict=True):
        bounds.append(belief.upper_bound()[0])
        belief.update(difficulty[None], outcome)
    return np.array(bounds)


@pytest.mark.parametrize(("trials", "accuracy"), [(4, 0.75), (240, 0.75), (240, 1), (2000, 0.3)])
def test_the_grid_agrees_with_adaptive_integration(trials, accuracy):
    felt, correct = session(trials, accuracy)
    seen = np.isfinite(correct[:-1, 0])
    d, sign = felt[:-1, 0][seen], 2 * correct[:-1, 0][seen] - 1

    def misfit(theta):
        return 0.5 * ((theta - 0.617) / 0.661) ** 2 + np.logaddexp(0, -sign * (theta - d)).sum()

    peak = optimize.minimize_scalar(misfit)

    def mass(up_to):
        return integrate.quad(lambda t: np.exp(peak.fun - misfit(t)), peak.x - 5, up_to)[0]

    total = mass(peak.x + 5)
    expected = optimize.brentq(lambda t: mass(t) - 0.9 * total, peak.x, peak.x + 3)
    bounds = by_quadrature(felt, correct, AdviceSettings().model_dump())
    assert bounds[0] == pytest.approx(stats.norm.ppf(0.9, 0.617, 0.661), abs=1e-3)
    assert bounds[-1] == pytest.approx(expected, abs=3e-3)


def test_nuts_agrees_with_the_grid_within_sampling_error():
    felt, correct = session(30)
    values = AdviceSettings(ability_draws=2000).model_dump()
    grid = by_quadrature(felt, correct, values)
    sd = (grid - by_quadrature(felt, correct, values | {"tail": 0.5})) / stats.norm.ppf(0.9)
    # The error of a 0.9 quantile, where half of the draws count as independent.
    error = sd * np.sqrt(0.9 * 0.1 / 1000) / stats.norm.pdf(stats.norm.ppf(0.9))
    scores = (sample_bounds(felt, correct, values, [1])[:, 0] - grid) / error
    assert np.abs(scores).max() < 4
    assert abs(scores.mean()) < 3.5 / np.sqrt(len(scores))


@pytest.mark.slow
def test_people_ask_alike_under_nuts_and_the_seed_fixes_them():
    size = {"participants": 2, "trials": 60}
    sampled = simulate("difficulty", ability_method="nuts", **size)
    assert sampled.equals(simulate("difficulty", ability_method="nuts", **size))
    assert (sampled["asked"] == simulate("difficulty", **size)["asked"]).mean() > 0.9
