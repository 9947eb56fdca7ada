"""The design chooses the model, and a finding holds only as far as that model does."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr

import whodecides as wd
from whodecides import InputError
from whodecides.advice.models import FITTED_MODELS
from whodecides.inference.results.estimates import clear_among, shared_tail

PERSON, TRIAL = np.arange(12)[:, None], np.arange(24)
ITEM = (TRIAL + 5 * PERSON) % 24
COLUMNS = {
    "item": ITEM,
    "group": np.array(["x", "y"])[PERSON % 2],
    "kind": np.array(["u", "v"])[ITEM % 2],
    "block": np.array(["early", "late"])[TRIAL // 12],
    "site": PERSON // 4,
    "topic": np.array(list("abcdefgh"))[TRIAL % 8],
}
CROSSED = wd.simulate("softmax", participants=12, trials=24, temperature=0.2, columns=COLUMNS)
NO_ITEMS = CROSSED.drop(columns="item")


def case(name):
    """Simulated studies, on each of which a formula taken as typed gives a wrong finding."""
    return wd.read_trials(Path(__file__).with_name("findings") / f"{name}.csv").table


def formulas(problem):
    return {name: str(each).partition(" ~ ")[2] for name, each in problem.formulas.items()}


def asking(log_odds, seed=1, **columns):
    """From arrays by [person, trial], by no code of the models."""
    person, trial = np.indices(log_odds.shape)
    asked = np.random.default_rng(seed).random(log_odds.shape) < expit(log_odds)
    columns |= {"participant": person, "trial": trial, "asked": asked.astype(int)}
    return pd.DataFrame({n: np.broadcast_to(c, log_odds.shape).ravel() for n, c in columns.items()})


@pytest.mark.parametrize(
    ("table", "typed", "groups"),
    [
        (NO_ITEMS, "group", "(1 | participant)"),
        (NO_ITEMS, "block", "(1 + block || participant)"),
        (NO_ITEMS, "group * block", "(1 + block || participant)"),
        (NO_ITEMS, "block * kind", "(1 + block + kind + block:kind || participant)"),
        (NO_ITEMS, "topic", "(1 | participant) + (1 | participant:topic)"),
        (
            NO_ITEMS,
            "block + (1 | participant:block)",
            "(1 | participant) + (1 | participant:block)",
        ),
        (NO_ITEMS, "group + (1 | site)", "(1 | participant) + (1 + group || site)"),
        (CROSSED, "kind", "(1 + kind || participant) + (1 | item)"),
        (CROSSED, "group * kind", "(1 + kind || participant) + (1 + group || item)"),
        (CROSSED.assign(item=range(288)), "group", "(1 | participant)"),
        (CROSSED.assign(item=CROSSED["kind"]), "kind", "(1 + kind || participant)"),
        (CROSSED.query("trial in (1, 13)").drop(columns="item"), "block", "(1 | participant)"),
        (
            CROSSED.assign(item=CROSSED["item"].mask(CROSSED["trial"] == 1)),
            "kind",
            "(1 + kind || participant) + (1 | item)",
        ),
        (
            CROSSED.assign(picture=CROSSED["item"] + 100),
            "kind + (1 | picture)",
            "(1 + kind || participant) + (1 | picture)",
        ),
    ],
)
def test_an_effect_varies_by_whatever_it_changes_within(problem_of, table, typed, groups):
    found = formulas(problem_of(table, "constant", formulas=f"bias ~ {typed}"))["bias"]
    assert found[found.index("(1") :] == groups
    again = problem_of(
        table.dropna(subset=table.filter(["item"]).columns),
        "constant",
        formulas=f"bias ~ {found}",
        as_written=True,
    )
    assert formulas(again)["bias"] == found
    assert not again.completions["bias"].additions


def test_nothing_is_added_where_there_is_no_formula(problem_of):
    assert not any(each.additions for each in problem_of(CROSSED).completions.values())


def test_an_effect_may_take_every_route_that_it_can(problem_of):
    found = formulas(problem_of(NO_ITEMS, "prior", formulas="cost ~ group + block"))
    assert found["temperature"] == found["cost"] == "group + block + (1 + block || participant)"
    assert found["prior_mean"] == "group + (1 | participant)"  # it holds for a whole session
    assert found["lapse"] == "group + block"
    found = formulas(problem_of(NO_ITEMS, formulas="cost ~ 0 + group:block"))
    assert found["temperature"] == found["cost"]


def test_by_is_the_formula_of_its_column(problem_of):
    by, typed = problem_of(CROSSED, by="block"), problem_of(CROSSED, formulas="cost ~ C(block)")
    assert formulas(by) == formulas(typed)


def test_rival_models_get_the_same_predictors_and_another_response_does_not(analysis_of):
    analysis = analysis_of(NO_ITEMS, ["softmax", "stay", "advice_use"], formulas="cost ~ group")
    assert set(formulas(analysis.problem("stay")).values()) == {"group + (1 | participant)"}
    assert not analysis.problem("advice_use").terms


def test_as_written_adds_nothing_and_says_what_is_missing(fit):
    summary = fit(
        case("between_items"), "constant", formulas="bias ~ condition", as_written=True
    ).summary()
    assert "Formula: bias ~ condition + (1 | participant)\n" in summary
    assert "calls for (condition | participant) and (1 | item) for `bias`" in summary
    assert "is clear" in summary  # which is why it is not the default


@pytest.mark.parametrize("name", ["within_people", "between_items"])
def test_no_effect_is_found_where_there_is_none(fit, name):
    summary = fit(case(name), "constant", formulas="bias ~ condition").summary()
    assert "The main effect of condition is not clear." in summary
    assert "condition changes within people, so each person gets a slope for it." in summary


def test_a_group_that_keeps_more_is_found_through_keeping(fit):
    found = fit(case("keeping"), "constant", formulas="bias ~ group")
    rows = found.contrasts.set_index("quantity")
    assert list(rows.index[rows["clear"]]) == ["keeping", "weight of advice"]
    assert rows["median"]["weight of advice"] == pytest.approx(-0.17, abs=0.02)
    weights = found.levels.query("quantity == 'weight of advice'")["median"]
    assert list(weights) == pytest.approx([0.43, 0.27], abs=0.02)


def test_a_settled_direction_is_reported_though_its_size_is_not(fit):
    summary = fit(case("all_or_none"), "constant", by="group", draws=500).summary()
    assert "group is clear for `bias`" in summary and "only bound its size" in summary


def test_a_direction_that_only_the_prior_has_is_no_finding(fit):
    table = asking(np.zeros((4, 5)), group=PERSON[:4] % 2)
    found = fit(table, "constant", by="group", priors="bias: group ~ normal(1, 0.1)")
    assert found.contrasts["low"].min() > 0 and not found.contrasts["clear"].any()
    assert "these data cannot tell" in found.summary()


def test_a_typical_value_that_the_data_bound_is_given_as_a_bound(fit):
    def summary(table):
        return fit(table, "constant", predict="asking", priors="bias ~ normal(-3, 0.3)").summary()

    never = asking(np.full((1, 250), -30.0))
    assert "the data only bound the typical `bias`: it is below -" in summary(never)
    assert "the data say little about `bias`" in summary(never.head(10))


def test_a_slope_goes_with_its_intercept(fit):
    rng, side = np.random.default_rng(5), np.arange(80) % 2 - 0.5
    own, slope = rng.multivariate_normal([0, 0], [[4, 1.6], [1.6, 1]], 80).T[..., None]
    found = fit(asking(own - 1 + slope * side, side=side), "constant", formulas="bias ~ side")
    rows = found.population.set_index("quantity")["median"]
    assert rows["cor(side | participant)"] == pytest.approx(
        np.corrcoef(own.T, slope.T)[0, 1], abs=0.15
    )
    assert rows["sd(side | participant)"] == pytest.approx(slope.std(), rel=0.2)


def test_no_line_is_drawn_through_codes(problem_of, fit):
    with pytest.raises(InputError, match=r"0.14 at 1, 0.91 at 2, 0.14 at 3.*C\(condition\)"):
        problem_of(case("condition_codes"), "constant", formulas="bias ~ scale(condition)")
    line = fit(case("condition_codes"), "constant", formulas="bias ~ condition", as_written=True)
    assert "There is no finding on the main effect of condition" in line.summary()
    found = fit(case("condition_codes"), "constant", formulas="bias ~ C(condition)").levels
    rates = found.query("quantity == 'chance of asking'")["median"]
    assert list(rates) == pytest.approx([0.14, 0.91, 0.14], abs=0.05)


def test_codes_that_bend_only_in_an_interaction_are_caught_and_a_true_line_is_kept(problem_of):
    side, dose = np.arange(40)[:, None] % 2, np.arange(60) % 3
    own = np.random.default_rng(2).normal(0, 1, (40, 1))
    bent = asking(own + (2 * side - 1) * (dose == 1), side=side, dose=dose)
    with pytest.raises(InputError, match="in side:dose"):
        problem_of(bent, "constant", formulas="bias ~ side * dose")
    straight = asking(own + 2 * side * dose - 1, side=side, dose=dose)
    kept = problem_of(straight, "constant", formulas="bias ~ side * dose")
    assert kept.layout.linear["bias"].names == ["Intercept", "side", "dose", "side:dose"]


@pytest.mark.parametrize("shape", [(40, 1), (1, 60)])
def test_a_model_that_misses_the_difference_gives_no_finding(fit, shape):
    x = np.random.default_rng(3).uniform(-1, 1.5, shape)
    table = asking(np.broadcast_to(4 * x**2 - 2, (40, 60)), x=x)
    found = fit(table, "constant", formulas="bias ~ x")
    assert not found.contrasts["clear"].any()
    assert "There is no finding on the main effect of x. `constant` does not" in found.summary()
    assert len(found.predictive.query("statistic == 'ask rate by x'")) == 3


def test_a_failed_check_stands_beside_the_finding(fit):
    lines = fit(case("keeping"), "constant", by="group", draws=100).summary().splitlines()
    (finding,) = (line for line in lines if line.startswith("The main effect"))
    assert "the fit of `constant` failed its checks" in finding


def test_a_lapse_is_fitted_only_where_it_can_be_told_or_is_asked_for(problem_of):
    has_lapse = [
        m
        for m in ("constant", "confidence", "stay", "softmax", "delta")
        if "lapse" in problem_of(CROSSED, m).parameters
    ]
    assert has_lapse == ["softmax", "delta"]
    assert problem_of(CROSSED, "constant").values["lapse"] == 0
    assert "lapse" in problem_of(CROSSED, "constant", priors="lapse ~ normal(-3, 1)").parameters


def test_a_model_that_is_tabulated_says_why(fit):
    class Branching(FITTED_MODELS["delta"]):
        name = "branching"

        def learn(self, trial, outcome):
            if np.all(self.values["learning_rate"] > 0):
                super().learn(trial, outcome)

    summary = fit(NO_ITEMS, Branching, draws=100).summary()
    assert "`branching` were tabulated, which is slower and less exact, since its code" in summary


def test_a_categorical_keeps_its_order_and_is_a_factor_even_of_numbers(problem_of):
    table = NO_ITEMS.assign(
        group=pd.Categorical(NO_ITEMS["group"], ["y", "x"]),
        site=pd.Categorical(NO_ITEMS["site"], [2, 0, 1]),
    )
    names = (
        problem_of(table, "constant", formulas="bias ~ group + site").layout.linear["bias"].names
    )
    assert names == ["Intercept", "group[x]", "site[0]", "site[1]"]


def test_differences_share_their_error_rate_as_far_as_they_are_unrelated():
    draws = np.random.default_rng(4).standard_normal((4, 40_000))
    assert shared_tail(draws, 0.05) == pytest.approx((1 - 0.95**0.25) / 2, rel=0.07)
    assert shared_tail(np.array([draws[0], np.exp(draws[0])]), 0.05) == pytest.approx(
        0.025, rel=0.01
    )


@pytest.mark.parametrize(
    ("z", "asked", "clear"),
    [
        ([2.1, 0], [1, 0], [1, 0]),  # 4 % needs 2.05
        ([0, 2.5], [1, 0], [0, 0]),  # 1 % needs 2.58
        ([2, 2.7], [1, 0], [1, 1]),  # and then the first has all 5 %
        ([2.1, -2.1], [1, 1], [0, 0]),  # two equals need 2.24
        ([2.1, -2.3], [1, 1], [1, 1]),
    ],
)
def test_unrelated_differences_are_judged_as_by_holm(z, asked, clear):
    draws = np.random.default_rng(4).standard_normal((2, 40_000))
    assert list(clear_among(draws, ndtr(z), np.array(asked, bool))) == clear
