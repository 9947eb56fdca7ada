"""Every model on a short session whose log-odds were worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import beta, norm

from whodecides.advice import simulate
from whodecides.advice.history import history_of
from whodecides.advice.models import REGISTRY
from whodecides.advice.models.rasch import RaschBelief
from whodecides.advice.models.responses import RESPONSES
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.model import retrace
from whodecides.trials import as_trials

ASKING = {
    "asked": [1, 1, 0, 0, 1],
    "advice_correct": [1, 0, np.nan, np.nan, 1],
    "own_correct": [0, 1, 1, 0, 1],
    "confidence": [1, 3, 2, 1, 3],
}
# The advice disagrees but on trial 2. It is taken on trials 1 (rightly) and 3 (wrongly).
FOLLOWING = {
    "asked": 1,
    "truth": list("AAAAA"),
    "initial": list("BAABB"),
    "advice": list("AABAA"),
    "final": list("AABBB"),
    "confidence": [1, 3, 2, 1, 3],
    "advice_confidence": [3, 3, 1, 2, 1],
}


def log_odds(name, response="asking", columns=None, **values):
    model, given = REGISTRY[response][name], ASKING if response == "asking" else FOLLOWING
    table = pd.DataFrame({"participant": "a", "trial": range(5), **given, **(columns or {})})
    values = model.default_values(AdviceSettings()) | values
    history = history_of(as_trials(table), model, values, 1)
    return retrace(model, history, values, lambda learner, trial: learner.log_odds(trial)[0])


def bounds(*counts):
    return np.array([beta.ppf(0.9, right, wrong) for right, wrong in counts])


OWN = bounds((7, 4), (7, 5), (8, 5), (9, 5), (9, 6))
AI = bounds((0.1, 0.1), (1.1, 0.1), (1.1, 1.1), (1.1, 1.1), (1.1, 1.1))
SCEPTIC = bounds((1, 3), (2, 3), (2, 4), (2, 4), (2, 4))
BANDIT = {"cost": 0.1, "temperature": 0.5}
PRIOR = BANDIT | {"prior_mean": 0.25, "prior_weight": 4}
# With a decay of 1, a use at age n adds 1/n. All four instances are also there from time 0.
IBL_AI = np.log([1, (1 / 2 + 1) / (1 / 2), (1 / 3 + 1 / 2) / (1 / 3 + 1), 7 / 9, 27 / 32])
IBL_OWN = np.log([1, 1 / 3, 8 / 5, (1 / 4 + 1 / 2 + 1) / (1 / 4 + 1 / 3), (31 / 30) / (29 / 20)])
SURE, ADVISER = logit([0.525, 0.975, 0.75, 0.525, 0.975]), logit([0.975, 0.975, 0.525, 0.75, 0.525])
TRUST = {"bias": 0, "trust_weight": 2, "learning_rate": 0.5}
STAY = {"bias": 0, "win_stay": 2, "lose_shift": 0.5}
SESSIONS = [
    ("asking", "constant", {"bias": -1}, [-1] * 5),
    ("asking", "softmax", BANDIT, (AI - OWN - 0.1) / 0.5),
    ("asking", "prior", PRIOR, (SCEPTIC - OWN - 0.1) / 0.5),
    (
        "asking",
        "sticky",
        PRIOR | {"stickiness": 3},
        (SCEPTIC - OWN - 0.1) / 0.5 + [0, 3, 3, -3, -3],
    ),
    ("asking", "confidence", {"bias": 1, "doubt_weight": 2}, [3, -1, 1, 3, -1]),
    ("asking", "stay", STAY, [0, 2, -0.5, -2, 0.5]),
    (
        "asking",
        "delta",
        BANDIT | {"learning_rate": 0.5},
        (np.array([1, 1, 0.5, 0.5, 0.5]) - [7 / 11, 7 / 22, 29 / 44, 73 / 88, 73 / 176] - 0.1)
        / 0.5,
    ),
    ("asking", "ibl", {"threshold": 0.2, "noise": 1, "decay": 1}, (IBL_AI - IBL_OWN - 0.2) / 2),
    ("switching", "confidence", {"bias": 1, "doubt_weight": 2}, [3, -1, 1, 3, -1]),
    ("switching", "stay", STAY, [0, 2, 2, -0.5, 0.5]),
    ("agreement", "stay", STAY, [0, 2, 2, -0.5, 0.5]),
    ("switching", "delta", TRUST, [0, 1, 1.5, -0.25, 0.875]),
    ("switching", "consensus", TRUST, [0, -1, 0.5, -0.75, -1.375]),
    (
        "switching",
        "bayes",
        {"bias": 1, "own_weight": 2, "advice_weight": 3},
        1 - 2 * SURE + 3 * ADVISER,
    ),
    (
        "switching",
        "advice_use",
        {"use_bias": 1, "use_confidence": -2, "use_belief": 3},
        np.array([3, -1, 1, 3, -1]) + 3 * np.array([0, 1 / 1.2, 2 / 2.2, 1 / 3.2, 2 / 4.2]),
    ),
]


@pytest.mark.parametrize(
    ("response", "name", "values", "expected"),
    SESSIONS,
    ids=lambda v: v if isinstance(v, str) else "",
)
def test_a_session(response, name, values, expected):
    assert log_odds(name, response, **values) == pytest.approx(expected, abs=1e-6)


def test_sticky_nests_prior_which_nests_softmax():
    paper = BANDIT | {"prior_mean": 0.5, "prior_weight": 0.2}
    assert log_odds("sticky", **paper, stickiness=0) == pytest.approx(log_odds("softmax", **BANDIT))


def test_each_adviser_has_a_belief_and_oneself_has_one():
    two = {"adviser": list("xyxyy")}
    ai = bounds((0.1, 0.1), (0.1, 0.1), (1.1, 0.1), (0.1, 1.1), (0.1, 1.1))
    assert log_odds("softmax", columns=two, **BANDIT) == pytest.approx((ai - OWN - 0.1) / 0.5)
    assert log_odds("delta", "switching", two, **TRUST) == pytest.approx([0, 0, 1, 1, 1.5])


def test_a_forced_trial_teaches_but_is_no_choice():
    forced = {"forced": [0, 0, 1, 0, 0], "asked": [0, 0, 1, 0, 0], "advice_correct": 0}
    ai = bounds(*[(1, 3)] * 3, (1, 4), (1, 4))
    found = log_odds("sticky", columns=forced, **PRIOR, stickiness=3)
    assert found == pytest.approx((ai - OWN - 0.1) / 0.5 + [0, -3, -3, -3, -3])


def test_the_rasch_belief_averages_the_log_likelihood_over_the_percept():
    belief = RaschBelief(1, AdviceSettings().model_dump())
    belief.update(np.array([[0.0], [3.0]]), np.array([0.0]))

    def mass(top):
        def density(x):
            return norm.pdf(x, 0.617, 0.661) * np.sqrt(expit(-x) * expit(3 - x))

        return quad(density, -6, top)[0]

    assert belief.upper_bound() == pytest.approx(
        brentq(lambda x: mass(x) - 0.9 * mass(8), -2, 4), abs=2e-3
    )


def test_difficulty_allows_for_the_percepts_that_a_fit_does_not_know():
    from whodecides.advice.models.asking import Outcome, Trial

    model = REGISTRY["asking"]["difficulty"]
    learner = model(1, model.default_values(AdviceSettings()) | {"ability_error": 2.0})
    trial, felt = Trial(np.array([[0.009], [0.199]]), np.zeros(1)), np.array([2, 0.1])
    assert learner.own_bound(trial)[:, 0] == pytest.approx(
        expit(norm.ppf(0.9, 0.617, 0.661) - felt), abs=1e-3
    )
    learner.learn(trial, Outcome(np.array([False]), np.ones(1), np.full(1, np.nan)))
    p = expit(0.617 - felt)
    reach = (p[1] - p[0]) / 2 / (1 / 0.661**2 + (p * (1 - p)).mean())
    assert learner.own_bound(trial)[:, 0] == pytest.approx(
        expit(learner.ability.upper_bound() + 2 * reach - felt)
    )


WEIGHT = {"keeping": 0.0, "adopting": -1.0, "precision": 5.0, "away": 0.2, "overshoot": 0.4}


def test_the_five_outcomes_of_a_weight():
    response, stays, adopts = RESPONSES["weight"], expit(-1.0), 0.5
    compromise = beta.pdf(0.3, 5 * expit(1.0), 5 * expit(-1.0))
    moved = (1 - stays) * np.array([(1 - adopts) * compromise, adopts * 0.6, adopts * 0.4])
    seen = response.statistics(np.array([-2, 0, 0.3, 1, 1.5]))
    assert np.exp(response.log_likelihood([1.0], seen, WEIGHT)) == pytest.approx(
        [0.2 * stays, 0.8 * stays, *moved]
    )


def test_simulated_weights_have_those_chances():
    table = simulate("constant", predict="weight", bias=1, **WEIGHT)
    weight = ((table["final"] - table["initial"]) / (table["advice"] - table["initial"])).round(9)
    shares = [(weight < 0).mean(), (weight == 0).mean(), (weight == 1).mean(), (weight > 1).mean()]
    assert shares == pytest.approx([0.0538, 0.2152, 0.2193, 0.1462], abs=0.015)
    assert weight.clip(0, 1).mean() == pytest.approx(
        RESPONSES["weight"].mean([1.0], WEIGHT), abs=0.015
    )
