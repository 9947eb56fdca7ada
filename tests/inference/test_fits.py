"""Fits against exact posteriors, and against the truth behind simulated people."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from scipy.special import expit, logit
from scipy.stats import norm

import whodecides as wd
from whodecides import InputError, simulate
from whodecides.inference.fitting import forecast
from whodecides.inference.libraries import arviz, for_arviz
from whodecides.inference.model_files import load_model
from whodecides.inference.results.posterior import problems
from whodecides.inference.results.scoring import compare, early_trials, leave_out
from whodecides.inference.results.stored import load_posterior
from whodecides.inference.sampling import nuts
from whodecides.inference.settings import FitSettings

COSTS = np.linspace(-0.05, 0.25, 12)
PEOPLE = simulate("softmax", participants=12, trials=100, cost=COSTS, temperature=0.03)


@pytest.fixture(scope="module")
def softmax(fit):
    return fit(PEOPLE, "softmax")


def costs_of(result):
    rows = result.parameters.query("parameter == 'cost'")
    return rows.set_index(rows["participant"].astype(int)).sort_index()


@pytest.mark.parametrize("engine", ["fast", pytest.param("pymc", marks=pytest.mark.slow)])
def test_one_persons_posterior_and_loo_equal_those_by_quadrature(fit, engine, monkeypatch):
    monkeypatch.setattr("whodecides.inference.results.scoring._DRAWS", 6000)
    table = pd.DataFrame({"participant": "a", "trial": range(30), "asked": [1] * 6 + [0] * 24})
    bias, lapse = np.meshgrid(np.linspace(-14, 6, 801), np.linspace(-13, 4, 401))
    prior = norm.pdf(bias, -0.5, np.hypot(2, 1.5)) * norm.pdf(lapse, logit(0.01), 1.5)
    asks = expit(bias) + expit(lapse) * (0.5 - expit(bias))

    def mass(yes, no):
        return prior * asks**yes * (1 - asks) ** no

    result = fit(table, "constant", draws=3000, engine=engine, formulas="lapse ~ 1")
    cumulative = mass(6, 24).sum(axis=0).cumsum() / mass(6, 24).sum()
    found = result.parameters[["median", "low", "high"]].iloc[0].to_numpy()
    below, levels = np.interp(found, bias[0] + 0.0125, cumulative), np.array([0.5, 0.025, 0.975])
    effective = result.diagnostics[["ess_bulk", "ess_tail"]].min(axis=None)
    assert effective > 500
    assert (abs(below - levels) < 4 * np.sqrt(levels * (1 - levels) / effective)).all()
    exact = np.log([mass(6, 24).sum() / mass(*rest).sum() for rest in ((5, 24), (6, 23))])
    # The Monte Carlo error follows from the variance of the importance weights.
    squares = np.array([mass(4, 24).sum(), mass(6, 22).sum()]) / mass(6, 24).sum()
    error = np.sqrt((squares * np.exp(2 * exact) - 1) / effective)
    elpd, lppd = result.beliefs[["elpd", "lppd"]].iloc[[0, -1]].to_numpy().T
    assert (abs(elpd - exact) < 4 * error).all() and lppd[0] - exact[0] > 4 * error[0]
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


def test_chains_that_are_short_of_their_checks_go_on_whatever_the_cores(fit):
    once, on, both = (
        fit(PEOPLE, "constant", second_try=n, cores=c) for n, c in [(0, 1), (4, 1), (4, 2)]
    )
    before, after = once.diagnostics.iloc[0], on.diagnostics.iloc[0]
    assert not before["trusted"] and before["chain_length"] == 200 < after["chain_length"]
    assert after["target_accept"] == 0.9 and after["draws"] == before["draws"]
    assert after["jumped"] and not after["restarted"]
    pd.testing.assert_frame_equal(on.population, both.population)


def test_chains_that_go_on_keep_their_first_draws(fit, monkeypatch):
    monkeypatch.setattr(nuts, "_FAR_SHORT", np.inf)
    once, on = (fit(PEOPLE, "constant", second_try=n)["constant"] for n in (0, 4))
    first, longer = (each.tree["posterior"]["bias_typical"].to_numpy() for each in (once, on))
    assert np.array_equal(first[:, 0], longer[:, 0]) and not np.isin(longer[:, -1], first).any()


def test_a_score_with_a_high_pareto_k_is_mended_by_a_refit(fit):
    """One far value among 15. Left out, it has a t distribution's density, nearly."""
    values = np.append(np.random.default_rng(0).normal(size=14), 9)
    table = pd.DataFrame({"participant": range(15), "trial": 1, "asked": 1, "y": values})
    found = fit(table, "constant", predict="y", second_try=1, draws=2000)
    far, checks = found.beliefs.set_index("participant").loc["14"], found.diagnostics.iloc[0]
    assert far["pareto_k"] > 0.67 and checks["refitted"] >= 1 and checks["high_pareto_k"] == 0
    rest = values[:-1]
    exact = stats.t.logpdf(9, 13, rest.mean(), rest.std(ddof=1) * np.sqrt(1 + 1 / 14))
    assert far["elpd"] == pytest.approx(exact, abs=3.5) and far["elpd"] < far["lppd"] - 5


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
    assert effect["above_zero"] == 1
    assert 0.05 < effect["low"] < 0.1 < effect["high"] < 0.15


def test_the_use_of_advice_comes_back(fit):
    truth = {"use_bias": 0.5, "use_confidence": -1.5, "use_belief": 0}
    table = simulate("constant", participants=15, trials=150, bias=2, advice_use="weigh", **truth)
    typical = fit(table, "advice_use").population.query("quantity == 'typical'")
    assert list(typical["parameter"]) == list(truth)
    assert (typical["low"] < list(truth.values())).all()
    assert (typical["high"] > list(truth.values())).all()
    assert typical["high"].iloc[1] < -1


def test_two_learning_rates_both_come_back(fit):
    model = load_model(str(Path(__file__).with_name("two_rates.py")))
    truth = {"bias": -2, "slope": 5, "rate_up": 0.15, "rate_down": 0.7}
    found = fit(simulate(model, participants=20, trials=150, **truth), model).population
    found = found.query("quantity == 'typical'").set_index("parameter").loc[list(truth)]
    assert list(found["median"]) == pytest.approx(list(truth.values()), rel=0.3)


def test_no_result_depends_on_the_cores(fit, softmax):
    pd.testing.assert_frame_equal(fit(PEOPLE, "softmax", cores=2).parameters, softmax.parameters)


def test_a_forecast_has_not_seen_the_trials_that_it_scores(problem_of):
    """Nobody asks until the last quarter, when all do. Trained on those, it would give them 1/4."""
    table = PEOPLE.assign(asked=(PEOPLE["trial"] > 75) * 1)
    settings = FitSettings(sampler={"chains": 2, "tune": 100, "draws": 100, "second_try": 0})
    scores = forecast(problem_of(table, "constant"), 1, settings).forecast
    assert (len(scores), scores["trial"].min()) == (12 * 25, 76)
    assert scores["elpd"].max() < np.log(0.02)


def test_our_psis_is_arvizs():
    rng = np.random.default_rng(1)
    log_likelihood = np.log(expit(rng.normal(1, np.linspace(0.1, 4, 12), (1, 1000, 12))))
    tree = xr.DataTree.from_dict(
        {
            name: xr.Dataset({"y": (("chain", "draw", "trial"), log_likelihood)})
            for name in ("posterior", "log_likelihood")
        }
    )
    with warnings.catch_warnings(action="ignore"):
        theirs = arviz().loo(for_arviz(tree), pointwise=True, reff=0.8)
    _, elpd, pareto_k = leave_out(log_likelihood[0].T, 0.8)
    assert pareto_k.max() > 0.7
    assert elpd == pytest.approx(
        np.asarray(theirs.loo_i if hasattr(theirs, "loo_i") else theirs.elpd_i), abs=0.02
    )
    assert pareto_k == pytest.approx(theirs.pareto_k.to_numpy(), abs=0.05)


def test_arviz_gives_our_elpd_from_saved_fits(fit, softmax, tmp_path):
    fits = {"softmax": softmax, "constant": fit(PEOPLE, "constant")}
    for name, each in fits.items():
        each.save(tmp_path / f"{name}.nc")
    with warnings.catch_warnings(action="ignore"):
        theirs = arviz().compare(
            {name: arviz().from_netcdf(tmp_path / f"{name}.nc") for name in fits}
        )
    assert list(theirs.index) == list(fits)
    assert "elpd" in str(arviz().loo(softmax.posterior))
    assert list(theirs.filter(regex="^elpd(_loo)?$").iloc[:, 0]) == pytest.approx(
        list(wd.compare(fits)["elpd"]), abs=1, rel=0.01
    )


def test_fits_of_other_trials_are_not_compared(fit, softmax):
    assert list(wd.compare([softmax, softmax])["model"]) == ["softmax", "softmax (2)"]
    with pytest.raises(InputError, match="not of the same trials"):
        wd.compare([softmax, fit(PEOPLE.assign(asked=1 - PEOPLE["asked"]), "constant")])


def test_a_fit_shows_itself_and_hands_over_its_pymc_model(softmax):
    assert softmax._repr_html_().count("<img") == len(
        softmax.figures()
    ) and "the typical person" in repr(softmax)
    assert {"people", "runs", "priors"} <= set(softmax.figures())
    assert "cost_coefficients" in softmax.pymc_model().named_vars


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
    softmax.save(file)
    means = arviz().from_netcdf(file).posterior["cost"].mean(["chain", "draw"])
    assert float(means.sel(participant="10")) == pytest.approx(costs_of(softmax)["mean"][10])
    (tmp_path / "cut.nc").write_bytes(file.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"cut\.nc is damaged"):
        load_posterior(tmp_path / "cut.nc")


def test_a_posterior_of_format_1_still_opens():
    posterior = load_posterior(Path(__file__).with_name("format1") / "posterior.nc")
    assert dict(posterior["cost"].sizes) == {"chain": 2, "draw": 100, "participant": 6}
    assert float(posterior["cost_typical"].median()) == pytest.approx(0.3, abs=0.05)
