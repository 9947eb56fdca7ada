"""Diagnostics against ArviZ, precision, and chains that go on against a posterior by quadrature."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.optimize import approx_fprime
from scipy.special import log_expit
from scipy.stats import gamma, norm

from whodecides import AskingModel, Parameter, simulate
from whodecides.inference.fitting import sample
from whodecides.inference.libraries import arviz
from whodecides.inference.likelihood.machine_code import compile_program
from whodecides.inference.likelihood.vectors import DOUBLE, SINGLE
from whodecides.inference.results.convergence import convergence
from whodecides.inference.results.posterior import sampling_problems
from whodecides.inference.sampling.density import by_person
from whodecides.inference.sampling.target import Density, Target, first_coordinates
from whodecides.inference.settings import SamplerSettings


@pytest.mark.parametrize("length", [101, 400])
def test_our_diagnostics_are_arvizs(length):
    draws, memory = (
        np.random.default_rng(0).normal(size=(4, length, 30)),
        np.linspace(-0.9, 0.999, 30),
    )
    for now in range(1, length):
        draws[:, now] += memory * draws[:, now - 1]
    draws[..., ::7], draws[0, :, 3] = draws[..., ::7].round(), 1
    data, library = xr.Dataset({"x": (("chain", "draw", "quantity"), draws)}), arviz()
    theirs = (
        library.rhat(data),
        library.ess(data),
        library.ess(data, method="tail", prob=(0.05, 0.95)),
    )
    for ours, expected in zip(convergence(draws), theirs, strict=True):
        assert ours == pytest.approx(expected["x"].to_numpy())


def test_a_fit_imports_neither_arviz_nor_scipys_statistics():
    code = (
        "import sys, whodecides as wd; wd.fit(wd.simulate('constant', participants=3, trials=9), "
        "'constant').findings; assert not {'arviz', 'scipy.stats'} & set(sys.modules); "
        "from whodecides.inference.libraries import nutpie; "
        "assert sys.modules['nutpie.sample'].arviz.from_dict"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("model", ["prior", "delta", "ibl", "difficulty"])
def test_single_precision_gives_the_same_gradient(problem_of, model):
    target = Target(problem_of(simulate("softmax", participants=20, trials=30), model))
    points = 0.3 * target.layout.draw_from_prior(np.random.default_rng(1), 5)
    assert target.precision_at(points) is SINGLE
    inputs, likelihood = target.inputs.at(points[0]), target.likelihood
    (total, slopes), (exact, expected) = (
        likelihood.with_gradient(inputs, p) for p in (SINGLE, DOUBLE)
    )
    assert slopes == pytest.approx(expected, rel=1e-3, abs=1e-3) and total != exact
    assert total == pytest.approx(exact, abs=1e-3)


def test_numbers_that_single_precision_would_blur_stay_double(problem_of):
    stamps = 1.7e9 + np.random.default_rng(1).normal(0, 30, (6, 40))
    table = simulate("constant", participants=6, trials=40, columns={"stamp": stamps})
    target = Target(problem_of(table, "constant", predict="stamp", family="normal"))
    assert (
        target.precision_at(0.3 * target.layout.draw_from_prior(np.random.default_rng(1), 5))
        is DOUBLE
    )


def test_tails_keep_the_gradient_and_can_be_undone(problem_of):
    target = Target(problem_of(simulate("softmax", participants=6, trials=30), "softmax"))
    coordinates, rng = first_coordinates(target.layout), np.random.default_rng(1)
    coordinates.members[:, 5] = rng.choice([-0.1, 0, 0.1], len(coordinates.members))
    density, x = Density(target, coordinates), rng.normal(0, 0.5, target.layout.size)
    assert density.at(x)[1] == pytest.approx(
        approx_fprime(x, lambda at: density.at(at)[0]), rel=1e-3, abs=1e-3
    )
    far = np.append(x[: target.layout.population], 12 * x[target.layout.population :])
    assert density.point(density.theta(far), x) == pytest.approx(far)


@pytest.mark.parametrize("model", ["softmax", "delta"])
def test_a_persons_share_moves_as_the_whole_posterior_does(problem_of, model):
    rng = np.random.default_rng(1)
    table = simulate(
        "softmax", participants=18, trials=20, columns={"x": rng.normal(size=(18, 20))}
    )
    target = Target(problem_of(table, model, formulas=["cost ~ x"]))
    layout, density = target.layout, Density(target, first_coordinates(target.layout))
    assert any(group.intercept for _, group in layout.groups)
    places = np.column_stack([np.arange(layout.size)[layout.of(g)] for _, g in layout.groups])
    code = compile_program(target.likelihood.program, "by_run", DOUBLE)
    person = layout.groups[0][1].member_of_row[target.likelihood.row_of_run]
    theta = layout.draw_from_prior(rng, 1)[0] / 2
    moved = theta.copy()
    moved[places[17]] += 0.1
    before, after = (
        by_person(density.data, code.address, t, person, places) for t in (theta, moved)
    )
    change = density.log_posterior(moved)[0] - density.log_posterior(theta)[0]
    assert after - before == pytest.approx([0] * 17 + [change])


class Squared(AskingModel):
    """Those who ask much have a `lean` near +2 or near −2, with a gulf between."""

    parameters = {"lean": Parameter(0.3, uncertainty=0.2, spread=1.5)}  # noqa: RUF012

    def cues(self, trial):
        return [self.values["lean"] ** 2 * np.ones(self.people)]

    @staticmethod
    def weights(values):
        return [-2, 1]


def test_jumps_weigh_two_explanations_as_quadrature_does(problem_of):
    asks, (person, trial) = np.array([50, 54, 44, 30, 9]), np.indices((5, 60)).reshape(2, -1)
    table = pd.DataFrame(
        {"participant": person, "trial": trial + 1, "asked": (trial < asks[person]) * 1}
    )
    problem = problem_of(table, Squared, fixed={"lapse": 0})
    posterior = sample(problem, SamplerSettings(tune=300), seed=1)
    lean, mean, sd = np.linspace(-3, 3, 601), np.linspace(-0.6, 1.2, 37), np.linspace(0.3, 7, 68)
    own = np.exp(
        asks[:, None] * log_expit(lean**2 - 2) + (60 - asks[:, None]) * log_expit(2 - lean**2)
    )
    among = norm.pdf(lean, mean[:, None, None], sd[:, None])
    each = among @ own.T
    weight = each.prod(axis=2) * norm.pdf(mean, 0.3, 0.2)[:, None] * gamma.pdf(sd, 2, scale=0.75)
    positive = np.average((among * (lean > 0)) @ own.T / each, axis=(0, 1), weights=weight)
    assert posterior.jumped and not sampling_problems(posterior.convergence)
    assert (posterior.personal["lean"] > 0).mean(axis=(0, 1)) == pytest.approx(positive, abs=0.04)
    between = posterior.sd(problem.layout.groups[0][1]).mean()
    assert between == pytest.approx(np.average(sd, weights=weight.sum(axis=0)), rel=0.04)
    assert np.array_equal(
        sample(problem, SamplerSettings(tune=300), 1, cores=2).draws, posterior.draws
    )
