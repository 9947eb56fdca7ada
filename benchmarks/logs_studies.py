"""Simulated logs whose truth is known, made by code that shares nothing with the estimate."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

AGENTS = np.array(["AI", "person"])
LIMIT = 200


class Study(NamedTuple):
    logs: pd.DataFrame
    states: int
    value: Callable[[Any], float]
    """The true value of a plan, which is an agent's number for each state."""
    best: float = np.nan
    """That of the best manager, where it is worked out."""


def _one_step(agent: Any, state: Any, reward: Any, **more: Any) -> pd.DataFrame:
    columns = {"agent": AGENTS[agent], "episode": np.arange(len(agent)), "step": 1, "state": state}
    rest = {"action": "answer", "reward": reward, "next_state": "closed", "ends": 1}
    return pd.DataFrame(columns | rest | more)


def _by_state(values: Any, shares: Any) -> Callable[[Any], float]:
    return lambda plan: float(shares @ values[plan, np.arange(len(plan))])


def same_action(rng: np.random.Generator, equal: bool) -> Study:
    """Both log "answer" on 400 tickets, in two to six states of unequal size."""
    states = int(rng.integers(2, 7))
    shares, success = rng.dirichlet(np.full(states, 3)), rng.uniform(0.4, 0.97, (2, states))
    success = success[[0, 0]] if equal else success
    agent, state = np.repeat([0, 1], 400), rng.choice(states, 800, p=shares)
    reward = np.where(rng.random(800) < success[agent, state], 10, -10)
    return Study(_one_step(agent, state, reward), states, _by_state(20 * success - 10, shares))


def label_as_action(rng: np.random.Generator, equal: bool) -> Study:
    """Both label 1,000 images, and find the same ones hard. The state is a tenth by confidence."""
    level = np.array([np.linspace(-1, 6, 10), np.linspace(1, 2, 10)]) + rng.normal(0, 0.3, (2, 10))
    level = level[[1, 1]] if equal else level
    state, truth, ease = (
        rng.integers(10, size=1000),
        rng.integers(10, size=1000),
        rng.normal(size=1000),
    )
    right = rng.random((2, 1000)) < expit(level[:, state] + ease)
    label = np.where(right, truth, (truth + rng.integers(1, 10, (2, 1000))) % 10)
    logs = _one_step(
        np.repeat([0, 1], 1000),
        np.tile(state, 2),
        1 * right.ravel(),
        action=label.ravel(),
        episode=np.tile(np.arange(1000), 2),
    )
    grid = stats.norm.ppf((np.arange(2000) + 0.5) / 2000)
    return Study(logs, 10, _by_state(expit(level[..., None] + grid).mean(axis=2), np.full(10, 0.1)))


def routed(rng: np.random.Generator, equal: bool) -> Study:
    """The person is sent the hard and the long ones among 2,000 tickets. `shift` is idle.

    A ticket that is not solved at once goes on to a third state, with the same agent. The person is
    better at everything in half of the studies, and otherwise worse in the first state.
    """
    skill = np.array([[1.2, 1.2, 0.5], [rng.choice([2.2, 0.2]), 2.2, 1.5]])
    skill = skill[[0, 0]] if equal else skill

    def success(agent: Any, state: Any, hard: Any, length: Any) -> Any:
        return expit(skill[agent, state] - 2 * hard - 0.8 * np.log(length))

    hard, length = 1 * (rng.random(2000) < 0.4), rng.lognormal(0, 0.8, 2000)
    state, shift = rng.integers(2, size=2000), rng.choice(["day", "night", "weekend"], 2000)
    agent = 1 * (rng.random(2000) < 0.05 + 0.9 * expit(3 * hard + 2 * np.tanh(length) - 2.8))
    solved, later = (rng.random(2000) < success(agent, s, hard, length) for s in (state, 2))
    first = _one_step(agent, state, np.where(solved, 10, -1), hard=hard, length=length, shift=shift)
    first = first.assign(next_state=np.where(solved, "closed", "2"), ends=1 * solved)
    second = first.assign(step=2, state=2, reward=20 * later - 10, next_state="closed", ends=1)
    grid = np.exp(0.8 * stats.norm.ppf((np.arange(2000) + 0.5) / 2000)), np.array([[0], [1]])

    def value(plan: Any) -> float:
        at_once = (success(plan[0], 0, *grid[::-1]) + success(plan[1], 1, *grid[::-1])) / 2
        total = 10 * at_once + (1 - at_once) * (20 * success(plan[2], 2, *grid[::-1]) - 11)
        return float(total.mean(axis=1) @ [0.6, 0.4])

    return Study(pd.concat([first, second[~solved]], ignore_index=True), 3, value)


def ten_people(rng: np.random.Generator, equal: bool) -> Study:
    """Ten people play 100 episodes each, and the AI 1,000. People differ, also state by state."""
    level, many = rng.uniform(0, 2, 4), np.random.default_rng(0)

    def chances(source: np.random.Generator, people: int) -> Any:
        return expit(
            level + 0.6 * source.standard_t(5, (people, 1)) + source.normal(0, 0.6, (people, 4))
        )

    typical, own = chances(many, 200_000).mean(axis=0), chances(rng, 10)
    ai = typical if equal else expit(level + rng.normal(0, 1, 4))
    agent, who, state = np.repeat([0, 1], 1000), np.arange(2000) % 10, rng.integers(4, size=2000)
    solved = rng.random(2000) < np.where(agent, own[who, state], ai[state])
    names = np.where(agent, np.char.add("p", who.astype(str)), "")
    logs = _one_step(agent, state, 20 * solved - 10, participant=names)
    return Study(logs, 4, _by_state(20 * np.array([ai, typical]) - 10, np.full(4, 0.25)))


@cache
def environment(name: str) -> Any:
    return gymnasium.make(max(each for each in gymnasium.registry if each.startswith(f"{name}-v")))


@cache
def _tables(name: str) -> tuple[Any, ...]:
    """The start, and by [state, action, result] the chance, next state, reward and end."""
    world = environment(name).unwrapped
    table = np.zeros((len(world.P), len(world.P[0]), max(len(x) for x in world.P[0].values()), 4))
    for state, actions in world.P.items():
        for action, results in actions.items():
            table[state, action, : len(results)] = results
    chance, after, reward, ends = np.moveaxis(table, -1, 0)
    return world.initial_state_distrib, chance, after.astype(int), reward, ends > 0


def _value(name: str, policies: Any) -> float:
    """Of the best choice among these policies at each step, by backward induction."""
    start, chance, after, reward, ends = _tables(name)
    values = np.zeros(len(start))
    for _ in range(LIMIT):
        by_action = np.einsum("sar,sar->sa", chance, reward + values[after] * ~ends)
        values = np.einsum("psa,sa->ps", policies, by_action).max(axis=0)
    return float(start @ values)


def played(name: str, policies: Any, rng: np.random.Generator, episodes: int = 200) -> Study:
    """Each of two policies plays a Gymnasium task alone, and logs Gymnasium's two flags."""
    start, chance, after, reward, ends = _tables(name)

    def drawn(chances: Any) -> Any:
        return (chances.cumsum(axis=1)[:, :-1] < rng.random((len(chances), 1))).sum(axis=1)

    game, state, rows = np.arange(2 * episodes), rng.choice(len(start), 2 * episodes, p=start), []
    for step in range(1, LIMIT + 1):
        action = drawn(policies[game % 2, state])
        entry = state, action, drawn(chance[state, action])
        rows.append(
            [game, 0 * game + step, state, action, reward[entry], after[entry], ends[entry]]
        )
        game, state = game[~ends[entry]], after[entry][~ends[entry]]
    columns = ["episode", "step", "state", "action", "reward", "next_state", "terminated"]
    logs = pd.DataFrame(np.hstack(rows).T.astype(int), columns=columns)
    logs = logs.assign(agent=AGENTS[logs["episode"] % 2], truncated=1 * (logs["step"] == LIMIT))

    def value(plan: Any) -> float:
        return _value(name, policies[plan, np.arange(len(plan))][None])

    return Study(logs, len(start), value, _value(name, policies))
