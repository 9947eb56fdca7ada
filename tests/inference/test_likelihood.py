"""What is fitted is what is simulated, whatever the model does with its parameters."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import betaincinv, expit, logit
from scipy.stats import logistic

from whodecides import AskingModel, InputError, Parameter, simulate
from whodecides.advice.history import percepts_of
from whodecides.advice.models import REGISTRY
from whodecides.advice.settings import AdviceSettings
from whodecides.trials import as_trials

TWO_RATES = str(Path(__file__).with_name("two_rates.py"))


def people(response="asking"):
    """Sessions of unequal length, with two advisers, a price and some outcomes hidden."""
    rng = np.random.default_rng(1)
    columns = {"adviser": rng.integers(2, size=(9, 20)), "price": rng.random((9, 20))}
    table = simulate("constant", predict=response, participants=9, trials=20, columns=columns)
    return table.assign(feedback=(table["trial"] % 7 > 0) * 1).iloc[:-15]


def at(problem, **natural):
    cells = len(problem.layout.pattern_rows)
    return {n: np.full(cells, p.to_scale(natural[n])) for n, p in problem.unknowns.items()}


def assert_faithful(problem, tolerance):
    rng, likelihood = np.random.default_rng(2), problem.likelihood
    scaled = problem.scaled_at(0.5 * problem.layout.draw_from_prior(rng, 1)[0])
    plain = problem.plain_log_likelihood(scaled)
    assert likelihood.by_row(scaled)[0] == pytest.approx(plain, abs=tolerance)
    inputs = likelihood.inputs(scaled)
    total, slopes = likelihood.with_gradient(inputs)
    assert total == pytest.approx(plain.sum(), abs=20 * tolerance)
    for step in 1e-6 * rng.standard_normal((3, len(inputs))):
        ends = [likelihood.with_gradient(inputs + side * step)[0] for side in (1, -1)]
        assert (ends[0] - ends[1]) / 2 == pytest.approx(slopes @ step, rel=1e-4, abs=1e-10)


@pytest.mark.parametrize(
    ("response", "name"), [(r, n) for r, models in REGISTRY.items() for n in models]
)
def test_the_machine_code_is_the_models_own_python(problem_of, response, name):
    problem = problem_of(people(response), name, predict=response)
    assert problem.beliefs.tabulated == (name == "ibl")
    assert_faithful(problem, 1e-3 if name in ("ibl", "prior", "sticky") else 1e-7)


def test_a_learning_rate_may_change_from_trial_to_trial(problem_of):
    assert_faithful(problem_of(people(), "delta", formulas=["learning_rate ~ price"]), 1e-7)


@pytest.mark.parametrize(("model", "name"), [("ibl", "decay"), ("prior", "prior_mean")])
def test_what_holds_for_a_whole_session_cannot(problem_of, model, name):
    with pytest.raises(InputError, match=f"`{name}` shapes beliefs through a whole session"):
        problem_of(people(), model, formulas=[f"{name} ~ price"])


def test_a_session_worked_by_hand(problem_of):
    """Wrong advice: the AI's bound falls to Beta(0.1, 1.1)'s. No own outcome is seen before."""
    table = pd.DataFrame(
        {"participant": "a", "trial": [1, 2], "asked": [1, 0], "advice_correct": 0}
    )
    problem = problem_of(table.assign(own_correct=[np.nan, 1]), formulas="lapse ~ 1")
    asks = expit((np.array([0.9999999, 0.3114435]) - 0.8124377 - 0.1) / 0.2)
    found = problem.likelihood.by_row(at(problem, cost=0.1, temperature=0.2, lapse=0.1))[0]
    assert found == pytest.approx(np.log(0.9 * np.array([asks[0], 1 - asks[1]]) + 0.05), abs=1e-5)


def test_beliefs_use_only_what_was_seen():
    from whodecides.advice.history import history_of
    from whodecides.inference.model import retrace
    from whodecides.trials import as_trials

    def margins(**columns):
        table = as_trials(pd.DataFrame({"participant": "a", "trial": [1, 2, 3], **columns}))
        model, values = REGISTRY["asking"]["softmax"], AdviceSettings().model_dump()
        history = history_of(table, model, values, 1)
        return retrace(model, history, values, lambda learner, trial: learner.cues(trial)[0])

    fresh, burnt = 0.9999999 - 0.8124377, 0.3114435 - 0.8124377
    assert margins(asked=0, advice_correct=0) == pytest.approx([fresh] * 3, abs=1e-6)
    hidden = margins(asked=1, advice_correct=0, own_correct=1, feedback=0)
    assert hidden == pytest.approx([fresh] * 3, abs=1e-6)
    anew = margins(asked=1, advice_correct=0, episode=["x", "x", "y"])
    assert anew == pytest.approx([fresh, burnt, fresh], abs=1e-6)


def test_the_table_of_beta_quantiles(problem_of):
    table = pd.DataFrame({"participant": np.arange(400), "trial": 1, "asked": np.arange(400) % 2})
    problem = problem_of(table.assign(own_correct=1, advice_correct=1), "prior")
    rng, own = np.random.default_rng(3), betaincinv(7, 4, 0.9)
    mean, weight = rng.uniform(0.2, 0.95, 400), np.exp(rng.uniform(-3, 7, 400))
    scaled = at(problem, cost=0, temperature=1, lapse=1e-12, prior_mean=0.5, prior_weight=1)
    chance = problem.likelihood.by_row(
        scaled | {"prior_mean": logit(mean), "prior_weight": np.log(weight)}
    )[1]
    assert logit(chance) + own == pytest.approx(
        betaincinv(mean * weight, (1 - mean) * weight, 0.9), abs=2e-4
    )


RATE = Parameter(0.3, spread=0.5, scale="logit")


class Three(AskingModel):
    """Three unmarked parameters shape its beliefs, in many of NumPy's ways."""

    parameters = {"bias": Parameter(0), "first": RATE, "rate": RATE, "fading": RATE}  # noqa: RUF012

    def start(self):
        self.memory = {"trust": np.full(self.people, self.values["first"]), "seen": [0]}

    def cues(self, trial):
        trust = self.memory["trust"]
        return [np.tanh(trust) + np.sqrt(trust) ** 3 - abs(trust - 0.4) * trial["price"]]

    @staticmethod
    def weights(values):
        return [values["bias"], 2]

    def learn(self, trial, outcome):
        self.memory["seen"][0] += 1
        error = np.nan_to_num(outcome.advice_correct - self.memory["trust"])
        moved = self.memory["trust"] + self.values["rate"] * error * trial["final_correct"]
        faded = moved * self.memory["seen"][0] ** -(self.values["fading"] / 50)
        self.memory["trust"] = np.where(error > -0.9, np.clip(faded, 0.01, 0.99), 0.5)


class Indexing(AskingModel):
    """Masks cannot be recorded, so this one is tabulated."""

    parameters = {"bias": Parameter(0), "up": RATE, "down": RATE}  # noqa: RUF012

    def start(self):
        self.trust = np.full(self.people, 0.5)

    def cues(self, trial):
        return [self.trust]

    weights = staticmethod(Three.weights)

    def learn(self, trial, outcome):
        for result, name in ((1, "up"), (0, "down")):
            now = outcome.advice_correct == result
            self.trust[now] += (self.values[name] * (result - self.trust))[now]


@pytest.mark.parametrize(
    ("model", "shaping", "tolerance"),
    [(TWO_RATES, 2, 1e-7), (Three, 3, 1e-7), (Indexing, 2, 1e-3)],
    ids=["two", "three", "masks"],
)
def test_any_parameters_of_ones_own_model_may_shape_beliefs(problem_of, model, shaping, tolerance):
    problem = problem_of(people(), model, predict="asking")
    assert len(problem.beliefs.shaped_by) == shaping
    assert_faithful(problem, tolerance)


class TooMany(Indexing):
    parameters = Indexing.parameters | {"first": RATE}

    def start(self):
        self.trust = np.zeros(self.people) + self.values["first"]


class Dice(Three):
    def cues(self, trial):
        return [np.random.default_rng().random(self.people)]


class Peeking(Three):
    def cues(self, trial):
        return [trial["final_correct"]]


class Careless(Three):
    def learn(self, trial, outcome):
        self.memory["trust"] = self.memory["trust"] * outcome.advice_correct


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (TooMany, "depend on `up`, `down`, `first`"),
        (Dice, "cannot follow"),
        (Peeking, "`final_correct`, which asking itself determines"),
        (Careless, "not all finite"),
    ],
)
def test_a_model_that_cannot_be_fitted_rightly_is_refused(problem_of, model, message):
    with pytest.raises(InputError, match=message):
        problem_of(people().head(40), model, predict="asking")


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


@pytest.mark.parametrize("response", ["asking", "switching"])
def test_stay_repeats_the_last_choice_whoever_advised(problem_of, response):
    table, model = as_trials(people(response)), REGISTRY[response]["stay"]
    one, several = (
        problem_of(each, model, predict=response) for each in (table.drop(columns="adviser"), table)
    )
    values = at(one, bias=0.1, win_stay=1, lose_shift=2, lapse=0.01)
    assert several.plain_log_likelihood(values) == pytest.approx(one.plain_log_likelihood(values))


def test_a_column_is_a_factor_in_all_formulas_or_in_none(problem_of):
    table = as_trials(people().assign(price=lambda t: t["trial"] % 3 * 10))
    with pytest.raises(InputError, match="a number in one formula"):
        problem_of(table, formulas=["cost ~ C(price)", "temperature ~ price"])
