"""Formulas, priors and the table of people: what they mean, and what is refused."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import whodecides as wd
from whodecides import InputError
from whodecides.trials.joining import join_people

RNG, NUMBER, TRIAL = np.random.default_rng(1), np.arange(24)[:, None], np.arange(40)
COLUMNS = {
    "a": np.array(["low", "high"])[NUMBER % 2],
    "b": np.array(["early", "late"])[TRIAL % 2],
    "trust": RNG.normal(4, 1, (24, 1)),
    "price": RNG.choice([1.0, 2.0, 5.0], (24, 40)),
    "item": (TRIAL + NUMBER) % 8,
}
LOW_AND_LATE = (COLUMNS["a"] == "low") & (COLUMNS["b"] == "late")
BIAS = 0.5 - 0.4 * COLUMNS["price"] + 2 * LOW_AND_LATE + RNG.normal(0, 0.3, (24, 1))
TABLE = wd.simulate("constant", participants=24, trials=40, bias=BIAS, columns=COLUMNS)


@pytest.fixture(scope="module")
def crossed(fit):
    return fit(TABLE, "constant", formulas="bias ~ a * b + price + (1 | item)", fixed={"lapse": 0})


def test_coefficients_come_back_in_their_own_units(crossed):
    found = crossed.coefficients.set_index("term")
    truth = {"Intercept": 0.5, "a[low]": 0, "b[late]": 0, "price": -0.4, "a[low]:b[late]": 2}
    assert list(found.index) == list(truth)
    assert (abs(found["mean"] - pd.Series(truth)) < 0.75 * (found["high"] - found["low"])).all()
    assert list(found["above_zero"][["price", "a[low]:b[late]"]]) == pytest.approx(
        [0, 1], abs=0.025
    )
    assert "lapse" not in set(crossed.population["parameter"])


def test_a_main_effect_is_averaged_over_the_other_factor(crossed):
    beta = crossed.coefficients.set_index("term")["mean"]
    rows = crossed.contrasts.query("quantity == 'bias'").set_index("term")
    assert rows["mean"]["a"] == pytest.approx(beta["a[low]"] + beta["a[low]:b[late]"] / 2)
    assert rows["mean"]["a:b"] == pytest.approx(beta["a[low]:b[late]"])
    assert rows["mean"]["price"] == pytest.approx(beta["price"])
    assert list(rows["kind"][["a", "a:b"]]) == ["main effect", "interaction"]
    assert "The interaction of a × b is clear" in crossed.summary()


def test_the_chance_at_each_level_is_the_rate_that_people_would_show(crossed):
    rows = crossed.levels.query("term == 'a:b' and quantity == 'chance of asking'")
    observed = TABLE.groupby(["a", "b"])["asked"].mean()
    assert list(rows["level"]) == ["high", "high", "low", "low"]
    assert list(rows["mean"]) == pytest.approx(list(observed), abs=0.05)
    simple = crossed.contrasts.set_index("contrast")["mean"]["b late against early at a low"]
    assert simple == pytest.approx(rows["mean"].iloc[3] - rows["mean"].iloc[2])


def implied(problem):
    """The prior mean and covariance of the parameter on the first trials."""
    linear = problem.layout.linear["bias"]
    matrix = linear.matrix({k: each.values[:100] for k, each in linear.predictors.items()}, 100)
    slopes = [
        g.prior.typical * g.column({k: p.values[:100] for k, p in linear.predictors.items()}, 100)
        for g in linear.groups
    ]
    factor = matrix @ linear.prior_factor
    return np.vstack([matrix @ linear.prior_mean, factor @ factor.T, np.abs(slopes)])


def test_default_priors_depend_on_no_unit_origin_or_reference(problem_of):
    formulas = ["bias ~ a * b * price + trust + (price + b | participant)"]
    changed = TABLE.assign(price=1e6 + 1e3 * TABLE["price"], trust=TABLE["trust"] * 1e-6)
    first = problem_of(TABLE, "constant", formulas=formulas)
    second = problem_of(changed, "constant", formulas=formulas, reference={"a": "low", "b": "late"})
    assert "a[high]:b[early]" in second.layout.linear["bias"].names
    assert implied(second) == pytest.approx(implied(first), abs=1e-6)


def test_two_levels_differ_by_the_prior_sd_and_a_prior_can_be_set(problem_of):
    def prior(*priors):
        problem = problem_of(TABLE, "constant", formulas="bias ~ a + trust", priors=list(priors))
        linear = problem.layout.linear["bias"]
        rows = np.vstack([linear.matrix({}), np.eye(3)[1:]])
        return rows @ linear.prior_mean, np.linalg.norm(rows @ linear.prior_factor, axis=1)

    assert np.ravel(prior()) == pytest.approx([-0.5, 0, 0, 2, 2, 1 / TABLE["trust"].std(ddof=0)])
    found = prior("bias ~ normal(1, 3)", "bias: trust ~ Normal(0.2, 0.01)")
    assert np.ravel(found) == pytest.approx([1, 0, 0.2, 3, 2, 0.01])


def test_a_prior_predictive_check_shows_what_the_priors_imply():
    priors = ["bias ~ normal(2, 0.001)", "bias: sd ~ halfnormal(0.001)"]
    tight = wd.prior_predictive(TABLE, "constant", priors=priors, fixed={"lapse": 0}, runs=20).iloc[
        0
    ]
    assert tight["mean"] == pytest.approx(expit(2), abs=0.01)
    assert not tight["inside"]
    assert wd.prior_predictive(TABLE, "constant", runs=50).iloc[0]["inside"]


def test_by_is_one_more_formula(problem_of):
    def parts(**question):
        linear = problem_of(TABLE, "constant", **question).layout.linear["bias"]
        return (
            linear.names,
            linear.prior_factor.tolist(),
            [(g.label, g.prior) for g in linear.groups],
        )

    assert parts(by="a") == parts(formulas="bias ~ a")
    assert parts(by="b") == parts(formulas="bias ~ b")


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"formulas": "bias ~ prize"}, "no column 'prize'"),
        ({"formulas": "cost ~ price"}, "no model being fitted has that parameter"),
        ({"formulas": "bias ~ gaps"}, "'gaps' is empty on trial 3 of participant '1'"),
        ({"formulas": "bias ~ price + double"}, "'double' is collinear with 'price'"),
        ({"formulas": "bias ~ final_correct"}, "determined by the choice itself"),
        ({"formulas": "bias ~ clicked"}, "determined by the choice itself"),
        ({"formulas": "bias ~ (1 | advice)"}, "determined by the choice itself"),
        ({"formulas": "bias ~ feedback"}, "has one value"),
        ({"formulas": "bias ~ (a | participant)"}, "never changes within one"),
        ({"formulas": "bias ~ price a"}, "cannot be read"),
        ({"formulas": "bias ~ price +"}, "cannot be read"),
        ({"formulas": "price"}, "needs a parameter"),
        ({"formulas": "bias ~ log(a)"}, "needs numbers above 0"),
        ({"formulas": "bias ~ {price + 1}"}, "runs no code"),
        ({"formulas": "bias ~ open('made', 'w')"}, "runs no code"),
        ({"formulas": "bias ~ C(open('made', 'w'))"}, "runs no code"),
        ({"formulas": "bias ~ " + "*".join("abcdefghijklmnop")}, "too many"),
        ({"formulas": ["bias ~ a", "bias ~ b"]}, "two formulas"),
        ({"formulas": "bias ~ a", "reference": {"a": "mid"}}, "no level 'mid'"),
        ({"reference": {"a": "low"}}, "no formula has the predictor"),
        ({"priors": "bias: a ~ normal(0, 1)"}, "names no term"),
        ({"priors": "bias ~ normal(0, -1)"}, "positive SD"),
        ({"priors": "bias: sd ~ normal(0, 1)"}, "must be gamma"),
        ({"fixed": {"lapse": 2}}, "between 0 and 1"),
    ],
)
def test_a_mistake_is_named(problem_of, question, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = TABLE.head(160).assign(gaps=lambda t: t["price"].mask(t["trial"] == 3))
    table = table.assign(double=2 * table["price"], clicked=table["asked"].map({0: "no", 1: "AI"}))
    with pytest.raises(InputError, match=message):
        problem_of(table, "constant", **question)
    assert not list(tmp_path.iterdir())


def test_people_are_joined_and_those_missing_are_named(tmp_path):
    trials = pd.DataFrame({"participant": ["007", "7", "7", "8"], "a": 1})
    (file := tmp_path / "survey.csv").write_text("age;Worker ID;a\n7;7;2\n30;007;2\n40;9;2\n")
    table, warnings = join_people(trials, file)
    assert list(table["age"].fillna(0)) == [30, 7, 7, 0]
    assert list(table["a"]) == [1] * 4 and "'person_a'" in warnings[0]
    assert "no row for 1 participant with trials: '8'" in warnings[1]
    assert "1 participant with no trials: '9'" in warnings[2]
    file.write_text("participant,age\n7,1\n7,2\n")
    with pytest.raises(InputError, match=r"row 3.*second row"):
        join_people(trials, file)
