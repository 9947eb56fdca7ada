"""Simulated studies whose truth is known, for calibration.py. Nothing here imports whodecides.

The SDs are like those of real studies: in log-odds, 1.5 between people and 0.8 between items
(Lu & Yin 2021), and 1.2 between people's slopes (Schulz et al. 2020). These people also have what
the models lack: heavy tails, slopes that go with intercepts, drift, and sessions that end early.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import beta

Rng = np.random.Generator
PEOPLE_SD, ITEM_SD, SLOPE_SD, ITEM_SLOPE_SD = 1.5, 0.8, 1.2, 0.5
AI_ACCURACY, OWN_ACCURACY = 0.8, 0.65
_CORRELATION, _DRIFT_SD, _LEAVING = 0.3, 0.5, 0.1


def _deviations(rng: Rng, count: int, *sds: float) -> list[Any]:
    """Student's t with 6 degrees of freedom. Later ones correlate with the first."""
    standard = rng.standard_t(6, (len(sds), count)) / np.sqrt(1.5)
    standard[1:] = _CORRELATION * standard[0] + np.sqrt(1 - _CORRELATION**2) * standard[1:]
    return [sd * row for sd, row in zip(sds, standard, strict=True)]


def _by_person(rng: Rng, people: int, *sds: float) -> list[Any]:
    return [each[:, None] for each in _deviations(rng, people, *sds)]


def _drift(rng: Rng, people: int, trials: int) -> Any:
    return rng.normal(0, _DRIFT_SD, (people, 1)) * np.linspace(-0.5, 0.5, trials)


def _items(rng: Rng, people: int, trials: int) -> Any:
    """Everyone meets each item once, in an order of their own."""
    return rng.permuted(np.tile(np.arange(trials), (people, 1)), axis=1)


def _groups(*sizes: int) -> Any:
    return np.repeat(np.arange(len(sizes)), sizes)[:, None]


def _table(rng: Rng, **columns: Any) -> pd.DataFrame:
    """From arrays by [person, trial]. Some people leave in the second half."""
    people, trials = shape = np.broadcast_shapes(*map(np.shape, columns.values()))
    person, trial = np.indices(shape)
    leaves = rng.random((people, 1)) < _LEAVING
    kept = trial < np.where(leaves, rng.integers(trials // 2, trials, (people, 1)), trials)
    columns = {"participant": np.char.add("p", person.astype(str)), "trial": trial + 1} | columns
    table = pd.DataFrame({n: np.broadcast_to(c, shape)[kept] for n, c in columns.items()})
    return table.assign(**{n: table[n].map({0: "no", 1: "yes"}) for n in "ab" if n in table})


def _asking(rng: Rng, log_odds: Any) -> dict[str, Any]:
    return {"asked": (rng.logistic(size=log_odds.shape) < log_odds).astype(int)}


def _switching(rng: Rng, log_odds: Any) -> dict[str, Any]:
    """The advice disagrees on four trials in five."""
    advice = np.where(rng.random(log_odds.shape) < 0.8, "right", "left")
    final = np.where(rng.logistic(size=log_odds.shape) < log_odds, advice, "left")
    return {"asked": 1, "initial": "left", "advice": advice, "final": final}


def _weighing(rng: Rng, pull: Any, more_keeping: Any = 0) -> dict[str, Any]:
    """Keep, adopt or compromise. Unlike the model's, these people differ in precision."""
    keeping, adopting, precision = (rng.normal(0, sd, (len(pull), 1)) for sd in (1, 1, 0.3))
    keeps = rng.logistic(size=pull.shape) < keeping + more_keeping - 1 - pull
    adopts = rng.logistic(size=pull.shape) < adopting - 1 + pull
    count = 4 * np.exp(precision)
    share = np.clip(rng.beta(count * expit(pull), count * expit(-pull)), 1e-3, 1 - 1e-3)
    final = 100 + 100 * np.where(keeps, 0, np.where(adopts, 1, share))
    return {"asked": 1, "initial": 100, "advice": 200, "final": final, "answer_kind": "estimates"}


def _learning(rng: Rng, cost: Any, temperature: Any, prior: Any = (0.1, 0.1)) -> dict[str, Any]:
    """People who compare the 90th percentiles of two Beta beliefs, and slip on 2 % of trials."""
    shape = cost.shape
    own, advice = ((rng.random(shape) < p).astype(int) for p in (OWN_ACCURACY, AI_ACCURACY))
    asked, luck, slips = np.zeros(shape, int), rng.logistic(size=shape), rng.random(shape)
    temperature = np.broadcast_to(temperature, shape)
    for now in range(shape[1]):
        right, seen = (asked * advice)[:, :now].sum(axis=1), asked[:, :now].sum(axis=1)
        mine = own[:, :now].sum(axis=1)
        gain = beta.ppf(0.9, prior[0] + right, prior[1] + seen - right) - cost[:, now]
        gain -= beta.ppf(0.9, 7 + mine, 4 + now - mine)
        wants = gain > luck[:, now] * temperature[:, now]
        asked[:, now] = np.where(slips[:, now] < 0.02, slips[:, now] < 0.01, wants)
    return {"asked": asked, "own_correct": own, "advice_correct": np.where(asked, advice, np.nan)}


def between_people(rng: Rng, effect: float) -> pd.DataFrame:
    a, (person,) = _groups(15, 15), _by_person(rng, 30, 0.6)
    return _table(rng, a=a, **_weighing(rng, effect * (a - 0.5) + person + _drift(rng, 30, 16)))


def within_people(rng: Rng, effect: float) -> pd.DataFrame:
    a = (np.arange(40) // 10 + np.arange(30)[:, None]) % 2
    person, slope = _by_person(rng, 30, PEOPLE_SD, SLOPE_SD)
    log_odds = -0.5 + person + (effect + slope) * (a - 0.5) + _drift(rng, 30, 40)
    return _table(rng, a=a, **_asking(rng, log_odds))


def between_items(rng: Rng, effect: float) -> pd.DataFrame:
    item, (by_item,) = _items(rng, 24, 24), _deviations(rng, 24, ITEM_SD)
    person, slope = _by_person(rng, 24, PEOPLE_SD, SLOPE_SD / 2)
    log_odds = -0.5 + person + by_item[item] + (effect + slope) * (item % 2 - 0.5)
    return _table(rng, a=item % 2, item=item, **_switching(rng, log_odds + _drift(rng, 24, 24)))


def within_items(rng: Rng, effect: float) -> pd.DataFrame:
    item, (by_item, item_slope) = _items(rng, 24, 24), _deviations(rng, 24, ITEM_SD, ITEM_SD)
    a, (person, slope) = (item + np.arange(24)[:, None]) % 2, _by_person(rng, 24, PEOPLE_SD, 0.6)
    log_odds = -0.5 + person + by_item[item] + (effect + slope + item_slope[item]) * (a - 0.5)
    return _table(rng, a=a, item=item, **_switching(rng, log_odds + _drift(rng, 24, 24)))


def two_by_two(rng: Rng, effect: float) -> pd.DataFrame:
    """`a` is between people and within items, and `b` the reverse. The effect is theirs jointly."""
    item, a = _items(rng, 30, 20), _groups(15, 15)
    by_item, item_slope = _deviations(rng, 20, ITEM_SD, ITEM_SLOPE_SD)
    b, (person, slope) = item % 2, _by_person(rng, 30, PEOPLE_SD, SLOPE_SD)
    log_odds = person + by_item[item] + item_slope[item] * (a - 0.5) + _drift(rng, 30, 20)
    log_odds += (slope + effect * (a - 0.5)) * (b - 0.5)
    return _table(rng, a=a, b=b, item=item, **_asking(rng, log_odds - 0.5))


def number_by_trial(rng: Rng, effect: float) -> pd.DataFrame:
    price, (person, slope) = rng.integers(1, 6, (24, 40)), _by_person(rng, 24, 0.1, 0.025)
    cost, temperature = 0.1 + person + (effect + slope) * (price - 3), rng.lognormal(-2.3, 0.3, 24)
    return _table(rng, price=price, **_learning(rng, cost, temperature[:, None]))


def small_groups(rng: Rng, effect: float) -> pd.DataFrame:
    a, (person,) = _groups(3, 5), _by_person(rng, 8, PEOPLE_SD)
    return _table(rng, a=a, **_asking(rng, effect * (a - 0.5) + person + _drift(rng, 8, 40) - 0.5))


def other_temperature(rng: Rng, effect: float) -> pd.DataFrame:
    """One group's temperature is three times the other's."""
    a, (person,) = _groups(15, 15), _by_person(rng, 30, 0.08)
    cost = 0.15 + effect * (a - 0.5) + person + np.zeros(40)
    return _table(rng, a=a, **_learning(rng, cost, 0.06 * 3**a * rng.lognormal(0, 0.3, (30, 1))))


def other_keeping(rng: Rng, effect: float) -> pd.DataFrame:
    """One group keeps its first answer far more often."""
    a, (person,) = _groups(15, 15), _by_person(rng, 30, 0.6)
    pull = effect * (a - 0.5) + person + _drift(rng, 30, 16)
    return _table(rng, a=a, **_weighing(rng, pull, 1.5 * (a - 0.5)))


def unsceptical(rng: Rng, borderline: bool) -> pd.DataFrame:
    """Costly advice with the paper's prior, or a prior whose bound is just the AI's accuracy."""
    cost = rng.normal(0.0 if borderline else 0.15, 0.06, (20, 1)) + np.zeros(40)
    prior = (np.log(0.9) / np.log(AI_ACCURACY), 1) if borderline else (0.1, 0.1)
    return _table(rng, **_learning(rng, cost, rng.lognormal(-2.3, 0.3, (20, 1)), prior))


def steady_or_learning(rng: Rng, learning: bool) -> pd.DataFrame:
    """Of the steady people, a fifth ask only when they slip."""
    if learning:
        cost = rng.normal(0.1, 0.08, (20, 1)) + np.zeros(40)
        return _table(rng, **_learning(rng, cost, rng.lognormal(-2.3, 0.3, (20, 1))))
    chance = expit(_by_person(rng, 20, PEOPLE_SD)[0]) * (rng.random((20, 1)) > 0.2)
    asked, own, advice = (
        (rng.random((20, 40)) < p).astype(int)
        for p in (0.01 + 0.98 * chance, OWN_ACCURACY, AI_ACCURACY)
    )
    return _table(rng, asked=asked, own_correct=own, advice_correct=np.where(asked, advice, np.nan))


def _latent(rng: Rng, effect: float) -> tuple[dict[str, Any], Any]:
    """`a` changes within people and within items. Its columns, and the outcome less its noise."""
    item, (by_item, item_slope) = _items(rng, 20, 16), _deviations(rng, 16, ITEM_SD, ITEM_SLOPE_SD)
    a, (person, slope) = (item + np.arange(20)[:, None]) % 2, _by_person(rng, 20, PEOPLE_SD, 0.6)
    latent = person + by_item[item] + (effect + slope + item_slope[item]) * (a - 0.5)
    return {"a": a, "item": item, "asked": 1}, latent + _drift(rng, 20, 16)


def _noise(rng: Rng, shape: tuple[int, int]) -> Any:
    """Heavy-tailed, and larger for some people."""
    return rng.standard_t(6, shape) * rng.lognormal(0, 0.3, (shape[0], 1))


def binary_column(rng: Rng, effect: float) -> pd.DataFrame:
    columns, latent = _latent(rng, effect)
    return _table(rng, y=(rng.logistic(size=latent.shape) < latent).astype(int), **columns)


def normal_column(rng: Rng, effect: float) -> pd.DataFrame:
    columns, latent = _latent(rng, effect / 10)
    return _table(rng, y=10 * (latent + _noise(rng, latent.shape)), **columns)


def lognormal_column(rng: Rng, effect: float) -> pd.DataFrame:
    columns, latent = _latent(rng, effect / 0.3)
    return _table(rng, y=np.exp(7 + 0.3 * (latent + _noise(rng, latent.shape))), **columns)


def ordinal_column(rng: Rng, effect: float) -> pd.DataFrame:
    """Each person uses the scale in their own way."""
    columns, latent = _latent(rng, effect)
    cuts = np.array([-3, -1, 0.5, 2.5]) * rng.lognormal(0, 0.2, (20, 1, 1))
    felt = latent + rng.logistic(size=latent.shape)
    return _table(rng, y=1 + (felt[..., None] > cuts).sum(axis=2), **columns)


@dataclass(frozen=True)
class Design:
    """A kind of study.

    Args:
        simulate: Gives a study with an effect of some size on the parameter of `typed`.
        typed: The formula that a newcomer would type. Its last term has the effect.
        true: The formulas of the model that made the data, if they differ from that.
        effect: The size in the studies that have one, chosen for middling power.
        elsewhere: Whether another parameter has an effect in every study.
    """

    simulate: Callable[[Rng, float], pd.DataFrame]
    predict: str
    model: str
    typed: str
    true: tuple[str, ...]
    effect: float
    elsewhere: bool = False


_SLOPE = "bias ~ a + (a | participant)"
DESIGNS = {
    each.simulate.__name__: each
    for each in (
        Design(between_people, "weight", "constant", "bias ~ a", ("bias ~ a",), 0.6),
        Design(within_people, "asking", "constant", "bias ~ a", (_SLOPE,), 0.7),
        Design(
            between_items, "switching", "constant", "bias ~ a", (f"{_SLOPE} + (1 | item)",), 1.1
        ),
        Design(within_items, "switching", "constant", "bias ~ a", (f"{_SLOPE} + (a | item)",), 0.8),
        Design(
            two_by_two,
            "asking",
            "constant",
            "bias ~ a * b",
            ("bias ~ a * b + (b | participant) + (a | item)",),
            1.7,
        ),
        Design(
            number_by_trial,
            "asking",
            "softmax",
            "cost ~ price",
            ("cost ~ price + (price | participant)",),
            0.02,
        ),
        *(
            Design(simulate, "y", "constant", "bias ~ a", (f"{_SLOPE} + (a | item)",), effect)
            for simulate, effect in (
                (binary_column, 1),
                (normal_column, 6),
                (lognormal_column, 0.18),
                (ordinal_column, 0.8),
            )
        ),
        Design(small_groups, "asking", "constant", "bias ~ a", ("bias ~ a",), 3),
        Design(
            other_temperature,
            "asking",
            "softmax",
            "cost ~ a",
            ("cost ~ a", "temperature ~ a"),
            0.1,
            elsewhere=True,
        ),
        Design(
            other_keeping,
            "weight",
            "constant",
            "bias ~ a",
            ("bias ~ a", "keeping ~ a"),
            0.6,
            elsewhere=True,
        ),
    )
}
