"""Both engines have one density, which is the documented one in any coordinates."""

import numpy as np
import pytensor
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, logit
from scipy.stats import gamma, norm

from whodecides import simulate
from whodecides.inference.sampling.pymc_model import log_posterior
from whodecides.inference.sampling.target import (
    Density,
    Target,
    first_coordinates,
    fitted_coordinates,
)


def people(response="asking", count=6):
    rng, number, trial = np.random.default_rng(1), np.arange(count)[:, None], np.arange(18)
    columns = {
        "group": np.array(["x", "y"])[number % 2],
        "block": np.array(["a", "b", "c"])[trial // 6],
        "price": 100 + 20 * rng.random((count, 18)),
        "trust": rng.normal(4, 1, (count, 1)),
        "item": (trial + number) % 5,
        "seconds": rng.lognormal(1, 1, (count, 18)),
        "rating": rng.choice([1, 2, 3, 5, 6], (count, 18)),
        "yes": rng.integers(2, size=(count, 18)),
    }
    response = "asking" if response in columns else response
    return simulate("constant", predict=response, participants=count, trials=18, columns=columns)


TERMS = "~ group * block + trust + price + (1 | item) + (price + block | participant)"
PRIORS = [
    "bias: * ~ normal(0, 1)",
    "bias: sd ~ halfnormal(2)",
    "bias: sd(1 | item) ~ exponential(3)",
]
CASES = {
    "every term": ("softmax", 6, {"formulas": [f"cost {TERMS}", "lapse ~ group + (1 | item)"]}),
    "set priors": (
        "constant",
        6,
        {"formulas": ["bias ~ 0 + block * trust + (1 | item)"], "priors": PRIORS},
    ),
    "between": ("stay", 6, {"by": "group", "fixed": {"lapse": 0}}),
    "within": ("ibl", 6, {"by": "block"}),
    "recursion": ("delta", 6, {"formulas": ["learning_rate ~ price + group"]}),
    "one person": ("sticky", 1, {"by": "block"}),
    "latent": ("difficulty", 6, {}),
    "switching": (
        "consensus",
        6,
        {"predict": "switching", "formulas": ["bias ~ (0 + price | item)"]},
    ),
    "weight": ("confidence", 6, {"predict": "weight", "formulas": ["keeping ~ group"]}),
    "binary": ("constant", 6, {"predict": "yes"}),
    "normal": ("constant", 6, {"predict": "price", "formulas": "sigma ~ group"}),
    "lognormal": ("constant", 6, {"predict": "seconds", "formulas": "bias ~ group"}),
    "ordinal": ("constant", 6, {"predict": "rating", "formulas": "gap_3 ~ group"}),
}


QUICK = ("every term", "set priors")


@pytest.mark.parametrize(
    "case", [pytest.param(c, marks=[pytest.mark.slow] * (c not in QUICK)) for c in CASES]
)
def test_both_engines_have_the_same_density_and_gradient(problem_of, case):
    model, count, question = CASES[case]
    target = Target(problem_of(people(question.get("predict", "asking"), count), model, **question))
    ours = Density(target, first_coordinates(target.layout)).log_posterior
    with pytensor.config.change_flags(cxx="", mode="FAST_COMPILE"):
        theirs = log_posterior(target, mode="FAST_COMPILE")
        points = 0.3 * target.layout.draw_from_prior(np.random.default_rng(2), 2)
        (first, slope), (second, _) = map(theirs, points)
    assert ours(points[0])[0] - ours(points[1])[0] == pytest.approx(first - second, abs=1e-6)
    assert ours(points[0])[1] == pytest.approx(slope, rel=1e-6, abs=1e-6)


def any_coordinates(target):
    """Fitted to draws in which cost spreads with temperature, so that every part is in use."""
    rng, layout = np.random.default_rng(3), target.layout
    draws = 0.3 * layout.draw_from_prior(rng, 60)
    cost, temperature = (layout.of(layout.linear[n].groups[0]) for n in ("cost", "temperature"))
    draws[:, : layout.coefficients] *= 0.02
    if cost.stop - cost.start == temperature.stop - temperature.start:
        draws[:, temperature] *= 8
        draws[:, cost] = np.exp(draws[:, temperature]) * rng.normal(0.2, 0.02, draws[:, cost].shape)
    return fitted_coordinates(layout, target.around, draws)


@pytest.mark.parametrize(("model", "formulas"), [("delta", []), ("softmax", [f"cost {TERMS}"])])
def test_the_samplers_coordinates_keep_the_density_and_its_gradient(problem_of, model, formulas):
    target = Target(problem_of(people(), model, formulas=formulas))
    coordinates = any_coordinates(target)
    assert formulas or (coordinates.members[:, 0].any() and coordinates.partners.nnz)
    density = Density(target, coordinates)
    x = np.random.default_rng(4).normal(0, 0.5, density.size)
    log_jacobian = np.linalg.slogdet(approx_fprime(x, density.theta, 1e-7))[1]
    rotation = np.linalg.slogdet(coordinates.rotation)[1]  # a constant, which is left out
    total, gradient = density.at(x)
    assert total == pytest.approx(
        density.log_posterior(density.theta(x))[0] + log_jacobian - rotation, abs=1e-3
    )
    differenced = [
        (density.at(x + e)[0] - density.at(x - e)[0]) / 2e-6 for e in 1e-6 * np.eye(len(x))
    ]
    assert gradient == pytest.approx(differenced, rel=1e-4, abs=1e-4)


def test_the_density_is_the_documented_one(problem_of):
    problem = problem_of(people(count=4))
    target, layout = Target(problem), problem.layout
    ours = Density(target, first_coordinates(layout)).log_posterior
    centres, sds = np.array([0.1, np.log(0.1), logit(0.01)]), np.array([0.5, 1.5, 1.5])

    def written_out(theta):
        mean, total = centres + sds * theta[:3], norm.logpdf(theta[:3]).sum()
        scaled = {"lapse": np.full(4, mean[2])}
        for name, centre in zip(("cost", "temperature"), mean, strict=False):
            (group,) = layout.linear[name].groups
            sd, own = np.exp(theta[layout.log_sd(group)]), theta[layout.of(group)]
            total += gamma.logpdf(sd, 2, scale=0.4 / 2) + np.log(sd) + norm.logpdf(own, 0, sd).sum()
            scaled[name] = centre + own
        assert problem.by_row(scaled)["lapse"] == pytest.approx(expit(mean[2]))
        return total + problem.plain_log_likelihood(scaled).sum()

    first, second = np.random.default_rng(5).normal(0, 0.4, (2, layout.size))
    assert ours(first)[0] - ours(second)[0] == pytest.approx(
        written_out(first) - written_out(second)
    )
