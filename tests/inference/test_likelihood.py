"""What is fitted is what is simulated, and both engines sample one density."""

import numpy as np
import pandas as pd
import pytensor
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, logit
from scipy.stats import gamma, logistic, norm

from whodecides.advice import simulate
from whodecides.advice.models import FITTED_MODELS
from whodecides.inference.coordinates import Coordinates, can_tilt, first_coordinates
from whodecides.inference.cues import likelihood_inputs
from whodecides.inference.density import Density
from whodecides.inference.hierarchy import hierarchical_model
from whodecides.inference.history import retrace
from whodecides.inference.likelihood import log_likelihoods
from whodecides.inference.percepts import percepts_of
from whodecides.inference.problem import prepare
from whodecides.settings.advice import AdviceSettings

PEOPLE = simulate("softmax", participants=4, trials=30, temperature=0.1)
PEOPLE["group"] = PEOPLE["participant"].isin(["1", "2"])
PEOPLE["block"] = (PEOPLE["trial"] - 1) // 10


def problem_of(table, model="softmax", by=None):
    return prepare(table, FITTED_MODELS[model], by, AdviceSettings(), 4)


def log_likelihood(problem, **natural):
    scaled = {name: p.to_scale(natural[name]) for name, p in problem.layout.parameters.items()}
    inputs = likelihood_inputs(problem.layout.model, problem.values, scaled)
    return log_likelihoods(np.array([inputs], dtype=float), *problem.everything.choices).sum()


def margins(**columns):
    table = pd.DataFrame({"participant": "a", "trial": [1, 2, 3], **columns})
    return problem_of(table).cues.ravel()


def test_a_session_worked_by_hand():
    """Wrong advice, and no own outcome: the AI's bound falls to Beta(0.1, 1.1)'s."""
    table = pd.DataFrame(
        {"participant": "a", "trial": [1, 2], "asked": [1, 0], "advice_correct": 0}
    )
    asks = expit((np.array([0.9999999, 0.3114435]) - 0.8124377 - 0.1) / 0.2)
    expected = np.log(0.9 * np.array([asks[0], 1 - asks[1]]) + 0.05).sum()
    found = log_likelihood(problem_of(table), cost=0.1, temperature=0.2, lapse=0.1)
    assert found == pytest.approx(expected, abs=1e-5)


def test_beliefs_use_only_what_was_seen():
    fresh, burnt = 0.9999999 - 0.8124377, 0.3114435 - 0.8124377
    assert margins(asked=0, advice_correct=0) == pytest.approx([fresh] * 3, abs=1e-6)
    hidden = margins(asked=1, advice_correct=0, own_correct=1, feedback=0)
    assert hidden == pytest.approx([fresh] * 3, abs=1e-6)
    anew = margins(asked=1, advice_correct=0, episode=["x", "x", "y"])
    assert anew == pytest.approx([fresh, burnt, fresh], abs=1e-6)


@pytest.mark.parametrize("name", FITTED_MODELS)
def test_the_compiled_likelihood_is_the_simulators_probability(name):
    problem, rng = problem_of(PEOPLE.iloc[:-9], name), np.random.default_rng(1)
    for _ in range(3):
        parameters = problem.layout.parameters.items()
        natural = {key: p.to_natural(p.centre + rng.normal(0, 0.5)) for key, p in parameters}
        asks = retrace(
            FITTED_MODELS[name],
            problem.history,
            {**problem.values, **natural},
            lambda mind, trial: mind.probability(trial),
        )
        expected = np.log(np.where(problem.history.asked, asks, 1 - asks)).sum()
        assert log_likelihood(problem, **natural) == pytest.approx(expected, rel=2e-4)


def test_the_unseen_percept_ranges_over_what_the_rating_allows():
    table = simulate("basic", participants=100)
    percepts = percepts_of(table, "confidence", 16, AdviceSettings().model_dump())
    for rows in table.groupby("confidence").indices.values():
        real = table["percept"].abs().iloc[rows].quantile((np.arange(16) + 0.5) / 16)
        assert percepts[:, rows[0]] == pytest.approx(real.to_numpy(), abs=0.012)


def test_one_logistic_stands_for_the_four_noises_of_ibl():
    total = logistic.rvs(scale=0.25, size=(4, 200_000), random_state=1).sum(axis=0)
    gaps = np.linspace(-3, 3, 61)
    assert (total[:, None] < gaps).mean(axis=0) == pytest.approx(expit(gaps / 0.5), abs=0.02)


def any_coordinates(layout, rng):
    coordinates = {}
    for level, shape in layout.levels.items():
        tilt = np.zeros(shape)
        tilt[0] = rng.random(shape[1]) * can_tilt(layout, level)
        offset = first_coordinates(layout, level).offset + rng.normal(0, 0.1, shape)
        coordinates[level] = Coordinates(rng.random(shape), offset, tilt)
    return coordinates


@pytest.mark.parametrize(
    ("model", "by", "people"),
    [("softmax", None, 4), ("stay", "group", 4), ("delta", "block", 4), ("ibl", "block", 1)],
)
def test_both_engines_have_the_same_density_and_gradient(model, by, people):
    problem, rng = problem_of(PEOPLE.head(30 * people), model, by), np.random.default_rng(2)
    parts = problem.layout, problem.everything.choices, problem.values
    coordinates = any_coordinates(problem.layout, rng)
    density = Density(*parts, coordinates)
    with pytensor.config.change_flags(cxx="", mode="FAST_COMPILE"):
        theirs = hierarchical_model(*parts)
        for level, arrays in coordinates.items():
            for name, array in arrays._asdict().items():
                theirs.set_data(f"{level}_{name}", array)
        function = theirs.logp_dlogp_function(ravel_inputs=True, mode="FAST_COMPILE")
        function.set_extra_values({})
        points = rng.normal(0, 0.4, (2, density.size))
        (first, slope), (second, _) = map(function, points)
    assert density(points[0])[0] - density(points[1])[0] == pytest.approx(first - second)
    assert density(points[0])[1] == pytest.approx(slope, rel=1e-4, abs=1e-4)
    differenced = approx_fprime(points[0], lambda point: density(point)[0], 1e-6)
    assert slope == pytest.approx(differenced, rel=1e-3, abs=1e-2)


def test_the_samplers_coordinates_leave_the_model_as_documented():
    problem, rng = problem_of(PEOPLE), np.random.default_rng(3)
    coordinates = any_coordinates(problem.layout, rng)
    density = Density(problem.layout, problem.everything.choices, problem.values, coordinates)

    def flat(point):
        named = density.variables(point)
        return np.concatenate([named[key].ravel() for key in ("mean", "person_sd", "person")])

    def written_out(point):
        mean, sd, people = np.split(flat(point), [3, 5])
        total = norm.logpdf(mean, [0.1, np.log(0.1), logit(0.01)], [0.5, 1.5, 1.5]).sum()
        total += gamma.logpdf(sd, 2, scale=0.4 / 2).sum()
        total += norm.logpdf(people.reshape(2, 4).T, mean[:2], sd).sum()
        for (_, own), (cost, log_tau) in zip(
            PEOPLE.groupby("participant"), people.reshape(2, 4).T, strict=True
        ):
            natural = {"cost": cost, "temperature": np.exp(log_tau), "lapse": expit(mean[2])}
            total += log_likelihood(problem_of(own), **natural)
        return total + np.linalg.slogdet(approx_fprime(point, flat))[1]

    first, second = rng.normal(0, 0.4, (2, density.size))
    expected = written_out(first) - written_out(second)
    assert density(first)[0] - density(second)[0] == pytest.approx(expected, abs=1e-4)
