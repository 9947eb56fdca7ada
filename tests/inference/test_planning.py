"""Power and recovery against formulas, known truths and tables worked by hand."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import nct, t

import whodecides as wd
from whodecides._support.errors import InputError
from whodecides.advice.models import REGISTRY
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.page.recovery import _parameter_findings
from whodecides.planning import by_conditions
from whodecides.planning.by_formula import configured_columns
from whodecides.planning.power import design_of, power_table
from whodecides.planning.recovery import models_to_recover
from whodecides.planning.settings import PowerSettings, RecoverySettings

POSTERIOR = str(Path(__file__).with_name("format1") / "posterior.nc")

FORMULA = {
    "predict": "switching",
    "formulas": ["bias ~ a * b + trust + (1 | item)"],
    "predictors": {
        "a": {"levels": ["low", "high"]},
        "b": {"levels": ["x", "y"], "by": "trial"},
        "trust": {"mean": 4},
        "item": {"count": 10, "by": "trial"},
    },
    "coefficients": {"bias: trust": 0.5, "bias: sd(1 | item)": 0.3},
    "effect": "bias: a[high]:b[y]",
    "size": 2,
    "participants": [30],
    "trials": [100],
}


def consistent(cost_sd=0.06, **typical):
    usual = {"cost": 0.1, "temperature": 0.01, "lapse": 0}
    return {"cost_sd": cost_sd, "spread": 0.75, "typical": usual | typical}


def plan(advice=None, **settings):
    return design_of(PowerSettings(**settings), advice or AdviceSettings(), 4, seed=1)


def test_the_usual_people_are_those_of_real_studies_with_their_doubt():
    """Pearson's people asked on 21 % of trials, and 11 of the 65 never did."""
    usual = plan(participants=[65], trials=[60])
    rates = np.array(
        [usual.arms(n, 60)[0].groupby("participant")["asked"].mean() for n in range(12)]
    )
    assert rates.mean() == pytest.approx(0.21, abs=0.06)
    assert (rates == 0).mean() == pytest.approx(11 / 65, abs=0.08)
    assert np.std([usual.cohort(n).typical["cost"] for n in range(50)]) > 0.05


def test_what_the_user_sets_overrules_real_people():
    people = plan(AdviceSettings(temperature=0.5), people={"cost_sd": 0.01}).assumed_people()
    assert (people.at["temperature", "typical"], people.at["cost", "sd"]) == (0.5, 0.01)
    assert people.at["cost", "typical"] == plan().assumed_people().at["cost", "typical"]


def test_a_plan_simulates_and_fits_the_slopes_and_items_of_its_design():
    chosen = plan(**FORMULA | {"coefficients": {}, "formulas": ["bias ~ a * b + trust"]})
    assert "+ (1 + b || participant) + (1 + a + b + trust + a:b || item)" in chosen.describe()
    design = chosen._problem(1, 200, 100, chosen.cohort(1).typical)
    table = design.table.assign(bias=chosen._people(design, 1, null=True)["bias"].ravel())
    by_person = table.pivot_table("bias", "participant", "b", observed=True)
    between = chosen.cohort(1).sd["bias"]
    assert (by_person["y"] - by_person["x"]).std() == pytest.approx(between / 2, rel=0.25)
    assert table.groupby("item")["bias"].mean().std() > between / 4


@pytest.mark.parametrize("design", ["between", "within"])
def test_with_costs_all_but_observed_power_is_that_of_a_t_test(design, monkeypatch):
    """Each person's likelihood is a spike at their true cost, so the formula must hold."""
    size = {"participants": [12], "trials": [1]}
    chosen = plan(design=design, size=0.03, stability=0.75, people=consistent(), **size)

    def spikes(table, cohort, name, costs, *rest):
        true = table["cost"].to_numpy()[:, None]
        return -0.5 * ((costs - true) / 0.004) ** 2

    def one_row_each(model, people, advice, seed):
        return pd.DataFrame({"participant": range(12), "trial": 1, "asked": 0, **people})

    monkeypatch.setattr("whodecides.planning.by_conditions.likelihoods", spikes)
    monkeypatch.setattr("whodecides.planning.cohorts.sessions_of", one_row_each)
    found = power_table(chosen.run(range(150)), 0.05).iloc[0]
    freedom, shared = (11, 0.75) if design == "within" else (22, 0)
    shift = 0.03 / (0.06 * np.sqrt(2 * (1 - shared) / 12))
    assert found["power"] == pytest.approx(nct.sf(t.ppf(0.975, freedom), freedom, shift), abs=0.11)
    assert found["false_positive"] < 0.11


def test_quick_costs_agree_with_nuts(fit):
    chosen = plan(participants=[25], trials=[100], people=consistent(temperature=0.03))
    table, cohort = chosen.arms(1, 100)[0], chosen.cohort(1)
    costs = by_conditions.grid_of(cohort, "cost", 0)
    likelihoods = by_conditions.likelihoods(
        table, cohort, "cost", costs, AdviceSettings(), 1, False
    )
    quick = by_conditions.estimates(likelihoods, costs)[np.argsort([str(n) for n in range(1, 26)])]
    slow = fit(table, "softmax", draws=1500).parameters.query("parameter == 'cost'")["mean"]
    assert quick == pytest.approx(slow.to_numpy(), abs=0.015)
    assert slow.std() > 0.03


def test_each_effect_changes_the_second_arm_alone():
    size = {"participants": [300], "trials": [40]}
    arms = plan(effect="ai_accuracy", size=-0.2, **size).arms(1, 40)
    found = [arm["advice_correct"].mean() for arm in arms]
    assert found == pytest.approx([0.81, 0.61, 0.81], abs=0.015)
    arms = plan(effect="early_errors", **size).arms(1, 40)
    for span, expected in (("trial <= 10", [0.81, 0.5, 0.81]), ("trial > 30", [0.5, 0.81, 0.5])):
        found = [arm.query(span)["advice_correct"].mean() for arm in arms]
        assert found == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("test", ["cost", "ask_rate", pytest.param("nuts", marks=pytest.mark.slow)])
def test_each_test_finds_a_huge_effect(test):
    people = consistent(0.02, cost=-0.1)
    size = {"participants": [100 if test == "ask_rate" else 12], "trials": [40]}  # rates vary most
    row = plan(test=test, size=0.25, people=people, **size).run([1]).iloc[0]
    assert row["p_value"] < 0.02 < row["null_p_value"]
    assert (row["difference"] < 0) == (test == "ask_rate")


def test_a_posterior_gives_each_study_a_population_of_its_own():
    costs = [plan(posterior=POSTERIOR).cohort(study).typical["cost"] for study in range(20)]
    assert np.median(costs) == pytest.approx(0.3, abs=0.05)
    assert len(set(costs)) > 10


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "stay", "effect": "cost"}, "`stay` has no cost"),
        ({"effect": "ai_accuracy", "test": "cost"}, "false-positive rate, not power"),
        ({"effect": "early_errors", "test": "nuts"}, "false-positive rate, not power"),
        ({"effect": "ai_accuracy", "model": "constant"}, "false-positive rate, not power"),
        ({"effect": "temperature", "test": "cost"}, "false-positive rate, not power"),
        ({"size": 0}, "false-positive rate, not power"),
        (FORMULA | {"size": None}, "false-positive rate, not power"),
        (FORMULA | {"effect": "bias: a"}, "no coefficient 'bias: a'"),
        ({"effect": "ai_accuracy", "size": 0.3}, "between -0.81 and 0.19"),
        ({"effect": "early_errors", "trials": [10]}, "longer than the AI's bad spell"),
        ({"model": "delta", "posterior": POSTERIOR}, "is a fit of `softmax`"),
        ({"people": {"typical": {"costs": 0.2}}}, "no parameter `costs`"),
        ({"people": {"typical": {"temperature": -1}}}, "should be above 0"),
    ],
)
def test_an_impossible_plan_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        plan(**settings).check()


def test_wilsons_interval_of_a_published_example():
    """Newcombe (1998) gives 0.2553 to 0.3662 for 81 of 263."""
    studies = pd.DataFrame({"p_value": [0.01] * 81 + [0.5] * 181 + [np.nan], "null_p_value": 1})
    row = power_table(studies.assign(trials=1, participants=2, difference=0), 0.05).iloc[0]
    assert [row["power_low"], row["power_high"]] == pytest.approx([0.2553, 0.3662], abs=1e-4)


@pytest.mark.slow
def test_the_command_gives_the_librarys_studies(tmp_path, whodecides):
    options = "--participants", "4,6", "--trials", 20, "--studies", 3, "--posterior", POSTERIOR
    done = whodecides(tmp_path, "power", *options, "--test", "ask_rate", "--cores", 2)
    same = plan(participants=[4, 6], trials=[20], posterior=POSTERIOR, test="ask_rate")
    expected = same.run([1, 2, 3])
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "power/studies.csv"), expected)
    assert "`temperature` 0." in done.stdout
    assert "the posterior of a fit" in (tmp_path / "power/report.html").read_text()


def test_recovery_tells_models_apart_unless_one_contains_the_other(tmp_path):
    result = wd.recovery(
        models=["constant", "confidence"],
        studies=1,
        people={"typical": {"bias": -0.5, "doubt_weight": 1}, "spread": 0.75},
        advice={"participants": 12, "trials": 100},
        cores=1,
    )
    tables = result.tables
    assert list(tables["confusion"]["ruled_out"]) == [0, 0, 1, 0]
    assert (tables["parameters"]["correlation"] > 0.8).all()
    assert (tables["parameters"]["coverage"] >= 0.75).all()
    assert "who follow `constant` cannot be told from `confidence`" in result.summary()
    result.save(tmp_path / "saved")
    assert wd.load(tmp_path / "saved").findings == result.findings


@pytest.mark.parametrize(
    ("response", "model"),
    [
        ("switching", "advice_use"),
        ("asking", "stay"),
        ("weight", "constant"),
        ("accuracy", "constant"),
    ],
)
def test_power_takes_any_response_and_models_with_no_cost(response, model):
    chosen = plan(predict=response, model=model, size=3, participants=[25], trials=[60])
    chosen.check()
    row = chosen.run([1]).iloc[0]
    assert row["difference"] == pytest.approx(3, rel=0.35) and row["p_value"] < 0.001
    assert abs(row["null_difference"]) < 1


@pytest.mark.parametrize(("error", "blamed"), [(np.nan, False), (0.05, False), (0.01, True)])
def test_intervals_are_blamed_only_when_several_studies_agree(error, blamed):
    estimates = pd.DataFrame(columns=["model", "participant", "scaled_mean", "scaled_truth"])
    row = {"model": "m", "parameter": "p", "people": 500, "correlation": 0.9, "recovery": "good"}
    parameters = pd.DataFrame([row | {"coverage": 0.85, "coverage_se": error}])
    assert ("miss too often" in _parameter_findings(estimates, parameters)[-1]) == blamed


def test_a_recovery_from_few_people_says_how_rough_it_is():
    estimates = pd.DataFrame(columns=["model", "participant", "scaled_mean", "scaled_truth"])
    row = {"model": "m", "parameter": "p", "people": 40, "correlation": 0.82, "recovery": "good"}
    parameters = pd.DataFrame([row | {"coverage": 0.95, "coverage_se": np.nan}])
    assert "interval of 0.65 to 0.89" in _parameter_findings(estimates, parameters)[1]  # Fisher's z


def test_power_for_a_coefficient_from_the_config():
    plan(**FORMULA).check()
    row = plan(**FORMULA).run([1]).iloc[0]
    assert row["difference"] == pytest.approx(2, abs=0.8) and row["p_value"] < 0.01
    assert abs(row["null_difference"]) < 0.8


def test_participants_are_those_of_each_condition_in_every_design():
    predictors = {"a": {"levels": ["x", "y", "z"]}, "b": {"levels": ["u", "v"], "by": "trial"}}
    crossed = plan(
        model="constant", formulas="bias ~ a * b", predictors=predictors, effect="bias: a[y]"
    )
    table = crossed._problem(1, 4, 10, crossed.cohort(1).typical).table
    assert list(table.groupby("a")["participant"].nunique()) == [4, 4, 4]
    assert [plan(design=each).conditions for each in ("between", "within")] == [2, 1]


def test_power_for_a_coefficient_from_a_pilot(fit, tmp_path):
    group, price = np.arange(12)[:, None] % 2, np.arange(40) % 4 * 100
    columns = {"group": np.array(["z", "a"])[group], "price": price}
    pilot = wd.simulate(
        "constant", participants=12, trials=40, bias=1 - price / 100 + group, columns=columns
    )
    fit(pilot, "constant", formulas="bias ~ group + price", fixed={"lapse": 0}).save(
        tmp_path / "p.nc"
    )
    chosen = plan(
        posterior=str(tmp_path / "p.nc"), effect="bias: price", participants=[20], trials=[60]
    )
    chosen.check()
    row = chosen.run([1]).iloc[0]
    assert row["difference"] == pytest.approx(-0.01, abs=0.004) and row["p_value"] < 0.01
    assert abs(row["null_difference"]) < 0.002
    averse = replace(chosen, settings=chosen.settings.changed(people={"typical": {"bias": -4}}))
    design = averse._problem(1, 200, 40, averse.cohort(1).typical)
    assert averse._people(design, 1, null=False)["bias"].mean() == pytest.approx(-4, abs=0.3)


def test_recovery_takes_any_response_and_refuses_a_misspelt_parameter():
    assert models_to_recover(RecoverySettings(predict="switching"))[1] == list(
        REGISTRY["switching"]
    )
    assert models_to_recover(RecoverySettings(models="bayes,constant"))[0] == "switching"
    with pytest.raises(InputError, match="no parameter `costs`"):
        models_to_recover(RecoverySettings(people={"typical": {"costs": 1}}))


def test_every_item_occurs_whatever_comes_before_it():
    predictors = PowerSettings(**FORMULA).predictors
    items = configured_columns(predictors, 4, 10, np.random.default_rng(1))["item"]
    assert (np.sort(items) == np.arange(10)).all()


def test_the_people_stated_are_those_simulated():
    given = {"bias: Intercept": 2, "bias: sd(1 | participant)": 0.2} | FORMULA["coefficients"]
    people = plan(**FORMULA | {"coefficients": given}).assumed_people()
    assert np.isnan(people.at["bias", "typical"]) and people.at["bias", "sd"] == 0.2


def test_a_pilot_under_other_beliefs_is_refused():
    with pytest.raises(InputError, match=r"advice\.tail: 0\.1"):
        design_of(PowerSettings(posterior=POSTERIOR), AdviceSettings(tail=0.3), 1, 1).check()
