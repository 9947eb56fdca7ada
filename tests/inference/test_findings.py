"""A report says only what the data and the models in contention support."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import betaincinv

import whodecides as wd
from whodecides.advice.fitting.aversion import cause, without_bad_luck
from whodecides.advice.fitting.files import MODEL_TABLES
from whodecides.advice.fitting.use import use_config, use_sections
from whodecides.advice.models.asking import Outcome
from whodecides.advice.models.responses import RESPONSES
from whodecides.inference.page import findings
from whodecides.inference.page.effects import effect_sections
from whodecides.inference.results.predictive import Runs, statistics
from whodecides.inference.results.scoring import best_for_each_person, compare
from whodecides.inference.results.together import together
from whodecides.report.page import interval


def scores(*elpd):
    return pd.DataFrame({"participant": list("aabbcc"), "trial": [1, 2] * 3, "elpd": elpd})


BEST, UNEVEN, STEADY = scores(*[0.0] * 6), scores(-9, -9, 0, 0, 0, 0), scores(*[-4.0] * 6)


def test_errors_are_clustered_and_no_winner_is_named_inside_them():
    table = compare({"best": BEST, "uneven": UNEVEN, "steady": STEADY}).assign(trusted=True)
    # The people's sums are −18, 0 and 0, whose variance is 108, and √(3 × 108) = 18.
    assert list(table["difference_se"]) == pytest.approx([0, 18, 0])
    assert findings.ranking(table, "choices").startswith("No model wins")
    assert findings.ranking(table.drop(1), "choices").startswith("`best` predicts choices best")
    assert "no winner" in findings.ranking(table.drop(1).assign(trusted=[True, False]), "choices")
    with pytest.raises(ValueError, match="same trials"):
        compare({"best": BEST, "short": STEADY.head(5)})


def test_worse_needs_a_lead_of_4_and_a_fit_that_passed_its_checks():
    models = {"best": BEST, "close": scores(*[-0.6] * 6), "far": scores(*[-0.7] * 6)}
    assert list(compare(models)["worse"]) == [False, False, True]
    assert not compare(models, untrusted=["far"])["worse"].any()


def test_a_persons_best_model_is_in_doubt_unless_their_own_trials_decide():
    found = best_for_each_person(
        {"x": scores(0, 0, 0, 0, -1, -1), "y": scores(-3, -3, -9, 0, 0, 0)}
    )
    assert list(found["best"]) == ["x", "x", "y"]
    assert list(found["rivals"]) == ["", "y", "x"]
    assert list(found["se"]) == pytest.approx([0, 9, 0])


def results_of(*fits, response="asking", **elpd_shifts):
    tables = {
        each.model: {name: getattr(each, name).copy() for name in MODEL_TABLES} for each in fits
    }
    for model, own in tables.items():
        own["beliefs"]["elpd"] = elpd_shifts.get(model, own["beliefs"]["elpd"])
        own["diagnostics"]["trusted"] = True
    return together(tables, RESPONSES[response], tables)


@pytest.fixture(scope="module")
def two_groups(fit):
    """The same people of `stay`, who ask less of a worse AI only because it lets them down."""
    people = {"participants": 12, "trials": 120, "bias": 0, "win_stay": 2, "lose_shift": 2}
    good, bad = (
        wd.simulate("stay", seed=n, adviser={"accuracy": a}, **people)
        for n, a in ((1, 0.95), (2, 0.3))
    )
    table = pd.concat(
        [good.assign(ai="good"), bad.assign(ai="bad", participant=bad["participant"] + "b")]
    )
    return [fit(table, model, by="ai") for model in ("constant", "stay")]


def test_an_effect_under_a_model_that_lost_is_no_finding(two_groups):
    assert two_groups[0].effects["above_zero"].iloc[0] == 1
    (finding,) = effect_sections(results_of(*two_groups))[0].findings
    assert "`constant`" not in finding and "is not clear" in finding
    assert all(f"`{name}`" in finding for name in ("bias", "win_stay", "lose_shift"))


def test_models_in_contention_that_disagree_are_said_to(two_groups):
    tied = results_of(*two_groups, constant=-0.5, stay=-0.5)
    (finding,) = effect_sections(tied)[0].findings
    assert "disagree" in finding and "`constant`" in finding and "`stay`" in finding


def test_a_parameter_that_the_data_did_not_inform_is_left_out(fit):
    table = wd.read_trials(Path(__file__).with_name("prior_as_finding.csv")).table
    found = fit(table, "advice_use")
    results = results_of(found, response="switching")
    assert list(results["population"]["parameter"].unique()) == ["use_bias"]
    assert set(yaml.safe_load(use_config(found["advice_use"], {}))["advice"]) == {
        "advice_use",
        "use_bias",
    }
    assert (
        yaml.safe_load(use_config(found["advice_use"], {"use_belief": 0}))["advice"]["use_belief"]
        == 0
    )
    (finding,) = use_sections(results)[0].findings
    assert "changes them" not in finding
    assert "`use_confidence` was left out" in finding and "`use_belief` was left out" in finding


def test_a_cue_that_never_varies_is_part_of_the_bias(fit):
    from whodecides.advice.settings import AdviceSettings

    table = wd.read_trials(Path(__file__).with_name("prior_as_finding.csv")).table
    left_out = fit(table, "advice_use", advice=AdviceSettings(ai_prior_right=3)).left_out
    assert "part of `use_bias`" in left_out.set_index("parameter")["why"]["use_belief"]


def test_a_value_that_is_mostly_its_prior_is_not_quoted(fit):
    summary = fit(wd.simulate("constant", participants=2, trials=4, bias=0), "ibl").summary()
    assert "the data say little about" in summary and "`decay` 0" not in summary


@pytest.mark.parametrize(
    ("bias", "response"), [(-50, "accuracy"), (50, "switching"), (0, "asking")]
)
def test_models_of_asking_are_offered_only_where_people_chose(analysis_of, bias, response):
    table = wd.simulate("constant", participants=3, trials=20, bias=bias)
    assert set(analysis_of(table).plan["predict"]) == {response}


def test_the_statistics_of_a_session_by_hand(problem_of):
    asked, advice = [1, 1, 1, 0, 1, 0, 0], [1, 1, 0, np.nan, 0, np.nan, np.nan]
    table = pd.DataFrame(
        {"participant": "a", "trial": range(7), "asked": asked, "advice_correct": advice}
    )
    problem = problem_of(table.assign(confidence=[1, 1, 1, 2, 2, 2, 2]), "constant")
    found = (
        statistics(problem, Runs(np.array([asked], float), problem.history)).iloc[0].xs("", level=1)
    )
    assert found.to_dict() == pytest.approx(
        {
            "ask rate": 4 / 7,
            "changes between trials": 3 / 6,
            "asking after right advice": 1,
            "asking after wrong advice": 0,
            "asking when unsure": 1,
            "asking when sure": 1 / 4,
        }
    )


def test_bad_luck_is_an_early_error_beyond_the_ais_own_rate():
    reveal, shown = without_bad_luck(0.25, 1), []
    for advice in [0, np.nan, 1, 1, 0, 0, 1, 1, 0, 0, 1, 0]:
        shown += list(reveal(Outcome(True, np.nan, np.array([advice]))).advice_correct)
    assert shown == pytest.approx([1, np.nan, 1, 1, 0, 1, 1, 1, 0, 1, 1, 0], nan_ok=True)


def replayed(table, prior_mean, prior_weight, cost, temperature, trials):
    """The share asked by people who meet these trials, and the advice that was seen on them."""
    rng, seen = np.random.default_rng(1), table["advice_correct"].where(table["asked"] == 1)
    own, advice = (
        np.tile(column.to_numpy(float).reshape(-1, trials), (60, 1)).T
        for column in (table["own_correct"], seen)
    )
    advice = np.where(np.isnan(advice), rng.random(advice.shape) < seen.mean(), advice)
    ai, self = np.array([[prior_mean], [1 - prior_mean]]) * prior_weight, np.array([[7], [4]])
    asks = []
    for right, advised in zip(own, advice, strict=True):
        gap = betaincinv(*ai, 0.9) - betaincinv(*self, 0.9) - cost
        asks.append(rng.logistic(0, temperature, len(right)) < gap)
        ai = ai + asks[-1] * np.array([advised, 1 - advised])
        self = self + np.array([right, 1 - right])
    return np.mean(asks)


@pytest.mark.parametrize(
    ("people", "verdict", "largest"),
    [
        ({"prior_mean": 0.3, "prior_weight": 6, "cost": 0}, "people start out sceptical", "prior"),
        (
            {"prior_mean": 0.5, "prior_weight": 0.2, "cost": 0.15},
            "do not start out sceptical",
            "cost",
        ),
    ],
)
def test_bias_is_told_from_learning(fit, people, verdict, largest):
    people = people | {"trials": 80, "temperature": 0.07}
    table = wd.simulate("prior", participants=16, **people)
    result = fit(table, "prior")
    assert verdict in result.summary()
    rows, share = result.aversion.set_index("quantity"), f"{largest}_share"
    removed = {"cost": 0, "prior_mean": 0.5, "prior_weight": 0.2}
    usual, without = (replayed(table, **values) for values in (people, people | removed))
    assert 0 < rows["low"][share] < (without - usual) / (1 - usual) < rows["high"][share]
    assert "explains" in cause(rows, largest)
    assert rows["mean"][f"{largest}_answers"] > 0  # this AI is better than these people


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ((0.0534, 0.0161, 0.0912), "0.053 (0.016 to 0.091)"),
        ((-7.04, -13.9, -0.04), "-7.04 (-13.90 to -0.04)"),
    ],
)
def test_rounding_keeps_what_the_interval_says(values, text):
    assert interval(pd.Series(values, ["median", "low", "high"])) == text


def test_a_share_that_may_be_tiny_or_large_is_not_an_answer():
    rows = pd.DataFrame(
        {"median": 0.14, "low": 0.002, "high": 0.63}, ["cost_share", "cost_answers"]
    )
    assert cause(rows, "cost").endswith("comes from the cost: anything from 0 to 63 %.")


def test_a_fit_that_failed_its_checks_stays_a_rival_for_each_person():
    found = best_for_each_person({"x": BEST, "y": STEADY}, untrusted=["y"])
    assert list(found["rivals"]) == ["y"] * 3
