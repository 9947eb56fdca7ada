"""Simulated studies of repeated choice, by code that shares nothing with the models.

People choose between 3 points for sure and an even gamble on 8 or 0.
"""

import random
from typing import Any

import numpy as np
import pandas as pd
import pyibl
from scipy.special import expit

OPTIONS, PAYOFFS, UNTRIED = np.array(["safe", "risky"]), np.array([3, 0, 8]), 8.8


def _table(risky: Any, outcomes: Any) -> pd.DataFrame:
    """From [trial, person]. The first half of the people are group a."""
    trial, person = np.indices(np.shape(risky)).reshape(2, -1)
    group = np.where(person < np.shape(risky)[1] / 2, "a", "b")
    columns = {"participant": person, "group": group, "trial": trial + 1}
    return pd.DataFrame(
        columns | {"choice": OPTIONS[np.ravel(risky)], "outcome": np.ravel(outcomes)}
    )


def _blended(uses: Any, decay: Any, noise: Any, rng: np.random.Generator) -> Any:
    """[person, option], from [time, person, (safe's default, 3, risky's default, 0, 8)]."""
    ages = np.arange(len(uses), 0, -1.0)[:, None]
    with np.errstate(divide="ignore"):
        activation = np.log((np.array(uses) * (ages**-decay)[..., None]).sum(axis=0))
    weight = np.exp((activation + noise * rng.logistic(size=activation.shape)) / (noise * 2**0.5))
    worth = weight * [UNTRIED, 3, UNTRIED, 0, 8]
    return np.add.reduceat(worth, [0, 2], axis=1) / np.add.reduceat(weight, [0, 2], axis=1)


def study(
    model: str, people: int, trials: int, rng: np.random.Generator, **given: Any
) -> pd.DataFrame:
    """`given` may hold each person's `decay` and `lapse`."""
    own = rng.standard_normal((3, people))
    decay, noise = (
        given.get("decay", 0.5 * np.exp(0.3 * own[0])),
        0.25 * np.exp(0.2 * own[1, :, None]),
    )
    uses, value, everyone = (
        [np.tile([1, 0, 1, 0, 0], (people, 1))],
        np.full((2, people), 3.5),
        np.arange(people),
    )
    risky, paid = [rng.integers(2, size=people)], [np.full(people, 3)]
    for _ in range(trials):
        last = 2 * risky[-1] - 1
        if model == "ibl":
            lapses = rng.random(people) < given.get("lapse", expit(-2.2 + 0.5 * own[2]))
            blended = _blended(uses, decay, noise, rng)
            chance = np.where(lapses, 0.5, (1 + np.sign(blended[:, 1] - blended[:, 0])) / 2)
        elif model == "delta":
            chance = expit(
                np.exp(-0.5 + 0.4 * own[0]) * (value[1] - value[0]) + (0.5 + 0.4 * own[1]) * last
            )
        elif model == "stay":
            chance = expit(last * np.where(paid[-1] > 3.5, 1.5 + 0.5 * own[0], -0.5 + 0.5 * own[1]))
        else:
            chance = expit(own[0])
        risky.append((rng.random(people) < chance) * 1)
        paid.append(PAYOFFS[kind := risky[-1] * rng.integers(1, 3, people)])
        uses.append(np.eye(5)[np.array([1, 3, 4])[kind]])
        value[risky[-1], everyone] += expit(-1 + 0.7 * own[2]) * (
            paid[-1] - value[risky[-1], everyone]
        )
    return _table(risky[1:], paid[1:])


def by_pyibl(decays: list[float], trials: int, seed: int) -> pd.DataFrame:
    """An agent of PyIBL for each decay, at its own default noise."""
    random.seed(seed)
    risky, paid = np.zeros((2, trials, len(decays)), int)
    for person, decay in enumerate(decays):
        agent = pyibl.Agent(decay=decay, default_utility=UNTRIED)
        for trial in range(trials):
            risky[trial, person] = agent.choose([0, 1])
            paid[trial, person] = random.choice([0, 8]) if risky[trial, person] else 3
            agent.respond(int(paid[trial, person]))
    return _table(risky, paid)
