"""Fits against exact posteriors, and against the truth behind simulated people."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import norm

from whodecides.advice import simulate
from whodecides.errors import InputError
from whodecides.inference.comparison import compare
from whodecides.inference.diagnostics import problems
from whodecides.inference.libraries import arviz
from whodecides.inference.scoring import early_trials
from whodecides.inference.stored import load_posterior, save_posterior
from whodecides.report.fitting.findings import ranking

COSTS = np.linspace(-0.05, 0.25, 12)
PEOPLE = simulate("softmax", participants=12, trials=100, cost=COSTS, temperature=0.03)


@pytest.fixture(scope="module")
def softmax(fit):
    return fit(PEOPLE, "softmax")


def costs_of(result):
    rows = result.parameters.query("parameter == 'cost'")
    return rows.set_index(rows["participant"].astype(int)).sort_index()


@pytest.mark.parametrize("engine", ["fast", pytest.param("pymc", marks=pytest.mark.slow)])
def test_one_persons_posterior_and_loo_equal_those_by_quadrature(fit, engine):
    table = pd.DataFrame({"participant": "a", "trial": range(30), "asked": [1] * 6 + [0] * 24})
    bias, lapse = np.meshgrid(np.linspace(-14, 6, 801), np.linspace(-13, 4, 401))
    prior = norm.pdf(bias, -0.5, np.hypot(2, 1.5)) * norm.pdf(lapse, logit(0.01), 1.5)
    asks = expit(bias) + expit(lapse) * (0.5 - expit(bias))

    def mass(yes, no):
        return prior * asks**yes * (1 - asks) ** no

    result = fit(table, "constant", draws=3000, engine=engine)
    cumulative = mass(6, 24).sum(axis=0).cumsum() / mass(6, 24).sum()
    found = result.parameters[["median", "low", "high"]].iloc[0].to_numpy()
    below, levels = np.interp(found, bias[0] + 0.0125, cumulative), np.array([0.5, 0.025, 0.975])
    effective = result.diagnostics[["ess_bulk", "ess_tail"]].min(axis=None)
    assert effective > 500
    assert (abs(below - levels) < 4 * np.sqrt(levels * (1 - levels) / effective)).all()
    exact = np.log([mass(6, 24).sum() / mass(*rest).sum() for rest in ((5, 24), (6, 23))])
    assert list(result.beliefs["elpd"].iloc[[0, -1]]) == pytest.approx(exact, abs=0.02)
    assert exact[0] < result.beliefs["lppd"].iloc[0] - 0.08  # so leaving out was really tested


def test_costs_come_back_and_the_true_model_wins(fit, softmax):
    costs = costs_of(softmax)
    assert np.corrcoef(costs["mean"], COSTS)[0, 1] > 0.8
    assert ((costs["low"] < COSTS) & (costs["high"] > COSTS)).sum() >= 10
    comparison = compare({"constant": fit(PEOPLE, "constant").beliefs, "softmax": softmax.beliefs})
    assert list(comparison["model"]) == ["softmax", "constant"]
    assert list(comparison["worse"]) == [False, True]


def test_a_fit_depends_on_neither_row_order_nor_unseen_advice(fit, softmax):
    unseen = PEOPLE["advice_correct"].where(PEOPLE["asked"] == 1, 1 - PEOPLE["advice_correct"])
    again = fit(PEOPLE.assign(advice_correct=unseen).sample(frac=1, random_state=1), "softmax")
    pd.testing.assert_frame_equal(again.parameters, softmax.parameters)


def test_free_runs_expose_a_wrong_model(fit, softmax):
    def inside(result):
        return result.predictive.set_index("statistic")["inside"]["changes between trials"]

    assert inside(softmax)
    assert not inside(fit(PEOPLE, "constant"))


def test_a_fit_that_fails_its_checks_tries_again(fit):
    once, twice = (fit(PEOPLE, "constant", second_try=n).diagnostics.iloc[0] for n in (0, 4))
    assert once["draws"] == twice["draws"] == 400
    assert twice["ess_bulk"] > 1.3 * once["ess_bulk"]


def test_people_who_never_or_always_ask_get_bounds(fit):
    asked = PEOPLE["asked"].mask(PEOPLE["participant"] == "1", 0)
    table = PEOPLE.assign(asked=asked.mask(PEOPLE["participant"] == "12", 1))
    costs = costs_of(fit(table, "softmax"))
    assert costs["median"].idxmax() == 1
    assert costs["median"].idxmin() == 12
    assert np.isfinite(costs[["low", "high"]]).all(axis=None)


@pytest.mark.parametrize("asked", [0, 1])
def test_one_person_who_never_or_always_asks(fit, asked):
    cost = costs_of(fit(PEOPLE.head(100).assign(asked=asked), "softmax")).iloc[0]
    assert cost["high"] < 0.1 if asked else cost["low"] > 0.1


@pytest.mark.parametrize("within", [False, True])
def test_an_effect_of_condition_is_found(fit, within):
    cheap, dear = (
        simulate("softmax", seed=seed, participants=10, trials=80, cost=cost, temperature=0.03)
        for seed, cost in ((1, 0.02), (2, 0.12))
    )
    dear["trial"] += 80
    dear["participant"] += "" if within else "b"
    table = pd.concat([cheap.assign(episode="cheap"), dear.assign(episode="dear")])
    effect = fit(table, "softmax", by="episode").effects.iloc[0]
    assert list(effect[["parameter", "condition", "against"]]) == ["cost", "dear", "cheap"]
    assert 0.05 < effect["low"] < 0.1 < effect["high"] < 0.15


def test_the_use_of_advice_comes_back(fit):
    truth = {"use_bias": 0.5, "use_confidence": -1.5, "use_belief": 0}
    table = simulate("constant", participants=15, trials=150, bias=2, advice_use="weigh", **truth)
    typical = fit(table, "advice_use").population.query("quantity == 'typical'")
    assert list(typical["parameter"]) == list(truth)
    assert (typical["low"] < list(truth.values())).all()
    assert (typical["high"] > list(truth.values())).all()
    assert typical["high"].iloc[1] < -1


def scores(*elpd):
    return pd.DataFrame({"participant": list("aabbcc"), "trial": [1, 2] * 3, "elpd": elpd})


def test_errors_are_clustered_and_no_winner_is_named_inside_them():
    best, uneven, steady = scores(*[0.0] * 6), scores(-9, -9, 0, 0, 0, 0), scores(*[-4.0] * 6)
    table = compare({"best": best, "uneven": uneven, "steady": steady}).assign(trusted=True)
    # The people's sums are −18, 0 and 0, whose variance is 108, and √(3 × 108) = 18.
    assert list(table["difference_se"]) == pytest.approx([0, 18, 0])
    assert ranking(table, "choices").startswith("No model wins")
    assert ranking(table.drop(1), "choices").startswith("`best` predicts choices best")
    assert "no winner" in ranking(table.drop(1).assign(trusted=[True, False]), "choices")
    with pytest.raises(ValueError, match="same trials"):
        compare({"best": best, "short": steady.head(5)})


@pytest.mark.parametrize(
    ("flaw", "word"),
    [
        ({"rhat": 1.02}, "R-hat"),
        ({"ess_tail": 300}, "effective"),
        ({"divergences": 40}, "diverged"),
        ({"high_pareto_k": 20}, "Pareto"),
    ],
)
def test_each_flaw_of_a_fit_is_named(flaw, word):
    sound = {"draws": 4000, "rhat": 1.0, "ess_bulk": 900, "ess_tail": 900, "divergences": 0}
    assert not problems(sound | {"trials": 1000})
    assert word in problems(sound | {"trials": 1000} | flaw)[0]


def test_the_forecast_splits_each_persons_own_trials():
    table = pd.DataFrame({"participant": list("aaaabbbbbbbb"), "trial": range(12)})
    assert list(early_trials(table, 0.75)) == [1, 1, 1, 0, 1, 1, 1, 1, 1, 1, 0, 0]


def test_a_saved_posterior_opens_in_arviz_and_damage_is_named(softmax, tmp_path):
    file = tmp_path / "posterior.nc"
    save_posterior(file, softmax.posterior)
    means = arviz.from_netcdf(file).posterior["cost"].mean(["chain", "draw"])
    assert float(means.sel(participant="10")) == pytest.approx(costs_of(softmax)["mean"][10])
    (tmp_path / "cut.nc").write_bytes(file.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"cut\.nc is damaged"):
        load_posterior(tmp_path / "cut.nc")


def test_a_posterior_of_format_1_still_opens():
    posterior = load_posterior(Path(__file__).with_name("format1") / "posterior.nc")
    assert dict(posterior["cost"].sizes) == {"chain": 2, "draw": 100, "participant": 6}
    assert float(posterior["cost_typical"].median()) == pytest.approx(0.3, abs=0.05)
