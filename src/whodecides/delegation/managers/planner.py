"""A manager that learns where each agent takes the task from each state, and plans on that.

A cell is a state of the agents' task. A result is a next cell, or the end, with its reward. The
belief about an agent in a cell is a Dirichlet over the results that any agent has had there. It
explores by posterior sampling: at each step it draws every agent's chances, and picks the agent
whose draw leaves the least cost to go. Cost is minus reward.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import whole_number
from whodecides._support.compiled import inlined, kernel
from whodecides._support.progress import Advance, unwatched
from whodecides._support.streams import stream, stream_key
from whodecides.delegation.teams import Team
from whodecides.learning.protocol import (
    State,
    copy_into,
    draw_start,
    generator_state,
    record_decision,
    record_game,
    require_saved,
    restore_generator,
    saved_array,
)
from whodecides.learning.randomness import Counter, new_counter, pick_best, pick_by_chance
from whodecides.learning.solver import uniform_among
from whodecides.learning.task import Games, TabularTask, require_shape

_PRIOR = 0.5  # Jeffreys' prior
_FINISH = -1
_SETTLED = 1e-9
_STEPS_PER_CALL = 2_000_000


class Beliefs(NamedTuple):
    """What the planner knows of the task: what it is told, has counted and has worked out."""

    step_costs: NDArray[np.float64]
    """By state and agent. This and the next five are all that it is told."""
    cell_of_state: NDArray[np.int64]
    stride: int
    """After an agent acts, the state is agent × stride + cell."""
    ceiling: float
    """The most that a game can cost."""
    discount: float
    timeout_cost: float
    first: NDArray[np.int64]
    """Where each cell's room for results begins."""
    seen: NDArray[np.int64]
    """How many results each cell has had."""
    reached: NDArray[np.int64]
    rewards: NDArray[np.float64]
    counts: NDArray[np.float64]
    """By result and agent."""
    to_go: NDArray[np.float64]
    """The expected cost from each state, under the posterior mean."""


@inlined
def _after(model: Beliefs, agent: int, result: int) -> float:
    reached, later = model.reached[result], 0.0
    if reached != _FINISH:
        later = model.discount * model.to_go[agent * model.stride + reached]
        later += (1 - model.discount) * model.timeout_cost
    return later - model.rewards[result]


@inlined
def _expected(model: Beliefs, state: int, agent: int) -> float:
    cell, weights, total = model.cell_of_state[state], 0.0, 0.0
    for result in range(model.first[cell], model.first[cell] + model.seen[cell]):
        weight = model.counts[result, agent] + _PRIOR
        weights, total = weights + weight, total + weight * _after(model, agent, result)
    return model.step_costs[state, agent] + (total / weights if weights else model.ceiling)


@inlined
def _back_up(model: Beliefs, states: NDArray[np.int64]) -> float:
    """One sweep of value iteration, in the order given. Returns the largest change."""
    change = 0.0
    for state in states:
        if model.seen[model.cell_of_state[state]]:
            best = model.ceiling
            for agent in range(model.step_costs.shape[1]):
                best = min(best, _expected(model, state, agent))
            change, model.to_go[state] = max(change, abs(best - model.to_go[state])), best
    return change


@inlined
def _observe(model: Beliefs, cell: int, agent: int, reached: int, reward: float) -> None:
    """A reward comes with a cost taken off, so two that differ only by rounding are one."""
    result = model.first[cell]
    unused = min(result + model.seen[cell], model.first[cell + 1] - 1)
    while result < unused and not (
        model.reached[result] == reached
        and abs(model.rewards[result] - reward) <= _SETTLED * (1 + abs(reward))
    ):
        result += 1
    model.reached[result], model.rewards[result] = reached, reward
    model.seen[cell] = max(model.seen[cell], result - model.first[cell] + 1)
    model.counts[result, agent] += 1


@kernel
def _sample_merits(model: Beliefs, state: int, rng: np.random.Generator, merits: Any) -> None:
    """An agent not yet tried in the cell comes first."""
    cell = model.cell_of_state[state]
    for agent in range(len(merits)):
        tries, weights, total = 0.0, 0.0, 0.0
        for result in range(model.first[cell], model.first[cell] + model.seen[cell]):
            count = model.counts[result, agent]
            weight = rng.standard_gamma(count + _PRIOR) if model.seen[cell] > 1 else 1.0
            tries, weights = tries + count, weights + weight
            total += weight * _after(model, agent, result)
        merits[agent] = -model.step_costs[state, agent] - total / weights if tries else np.inf


@kernel
def _train(
    task: TabularTask,
    model: Beliefs,
    rng: Any,
    counter: Counter,
    log: Any,
    game: int,
    end: int,
) -> int:
    path, merits = np.empty(task.max_steps, np.int64), np.empty(task.actions)
    every_state, work = np.arange(task.states), 0
    while game < end and work < _STEPS_PER_CALL:
        state, steps, total, ended = draw_start(task, counter), 0, 0.0, False
        while not ended and steps < task.max_steps:
            _sample_merits(model, state, rng, merits)
            agent, cell = pick_best(merits, task.actions, counter), model.cell_of_state[state]
            pair = state * task.actions + agent
            record_decision(log, game, steps, pair, agent)
            path[task.max_steps - 1 - steps], steps = state, steps + 1
            entry = pick_by_chance(
                task.cumulative, task.offsets[pair], task.offsets[pair + 1], counter
            )
            reward = task.reward[entry] + model.step_costs[state, agent]
            total = total + task.reward[entry]
            state, ended = task.next_state[entry], task.ends[entry]
            _observe(model, cell, agent, _FINISH if ended else model.cell_of_state[state], reward)
        record_game(log, game, steps, total if ended else total + task.timeout_reward, ended)
        _back_up(model, path[task.max_steps - steps :])  # backwards, so that news travels far
        _back_up(model, every_state)
        game, work = game + 1, work + steps + task.states
    return game


@kernel
def _plan(model: Beliefs, nearest_first: NDArray[np.int64], sweeps: int, costs: Any) -> None:
    for _ in range(sweeps):
        if _back_up(model, nearest_first) < _SETTLED:
            break
    for state in nearest_first:
        for agent in range(costs.shape[1]):
            costs[state, agent] = _expected(model, state, agent)


def _discount(team: Team) -> float:
    """Where a step can be free, a plan could loop for ever. A discount stands for the limit."""
    task = team.task
    every_step_costs = (task.reward[~task.ends] < team.step_costs().min()).all()
    return 1.0 if every_step_costs and task.ends.any() else 1 - 1 / task.max_steps


def _places(first: NDArray[np.int64], seen: NDArray[np.int64]) -> NDArray[np.int64]:
    """Of all the results seen, cell by cell."""
    return np.repeat(first[:-1] - np.cumsum(seen) + seen, seen) + np.arange(seen.sum())


def _model(team: Team, learnt: State) -> Beliefs:
    """With room in each cell for what it has seen, and for all that this task can add."""
    task, seen = team.task, learnt["seen"].astype(np.int64)
    first = task.offsets[:: task.actions] + np.append(0, np.cumsum(seen))
    model = Beliefs(
        team.step_costs(),
        team.cell_of_state,
        task.states if team.costs else 0,
        -team.reward_range()[0],
        _discount(team),
        -task.timeout_reward,
        first,
        seen,
        np.zeros(first[-1], np.int64),
        np.zeros(first[-1]),
        np.zeros((first[-1], team.size)),
        learnt["to_go"].astype(float),
    )
    for name in ("reached", "rewards", "counts"):
        getattr(model, name)[_places(first, seen)] = learnt[name]
    return model


def _from_format_1(state: State, cells: int, agents: int) -> State:
    """It had five places in each cell, and no rewards."""
    used = np.arange(5) < saved_array(state, "seen", "i", (cells,))[:, None]
    reached = saved_array(state, "results", "i", used.shape)[used]
    counts = saved_array(state, "counts", "f", (cells, agents, 5)).transpose(0, 2, 1)[used]
    return state | {"reached": reached, "rewards": np.zeros(len(reached)), "counts": counts}


class Planner:
    def __init__(self, team: Team, settings: object = None, seed: int = 0) -> None:
        self.team = team
        self.rng, self.counter = stream(seed, "planner"), new_counter(stream_key(seed, "games"))
        nothing = {
            "seen": np.zeros(team.task.states),
            "reached": np.empty(0),
            "rewards": np.empty(0),
            "counts": np.empty((0, team.size)),
            "to_go": np.full(len(team.cell_of_state), -team.reward_range()[0]),
        }
        self.model = _model(team, nothing)

    def assign(self, team: Team) -> None:
        self.team, self.model = team, _model(team, self.state())

    def train(self, task: TabularTask, games: int, advance: Advance = unwatched) -> Games:
        require_shape(task, self.model.step_costs.shape)
        games = whole_number("games", games)
        log, game = Games.blank(task, games), 0
        while game < games:
            reached = _train(task, self.model, self.rng, self.counter, log.flat(), game, games)
            advance(reached - game)
            game = reached
        return log

    def policy(self) -> NDArray[np.float64]:
        """The best plan under the posterior mean, without exploring."""
        model, costs = self.model._replace(to_go=self.model.to_go.copy()), self.model.step_costs * 0
        _plan(model, np.argsort(model.to_go, kind="stable"), self.team.task.max_steps, costs)
        return uniform_among(costs <= costs.min(axis=1, keepdims=True) + _SETTLED)

    def state(self) -> State:
        model, used = self.model, _places(self.model.first, self.model.seen)
        results = {name: getattr(model, name)[used] for name in ("reached", "rewards", "counts")}
        rest = {"seen": model.seen, "to_go": model.to_go, "counter": self.counter}
        return results | {k: v.copy() for k, v in rest.items()} | {"rng": generator_state(self.rng)}

    def restore(self, state: State) -> None:
        cells, agents = self.team.task.states, self.team.size
        state = _from_format_1(state, cells, agents) if "results" in state else state
        seen = saved_array(state, "seen", "i", (cells,))
        require_saved(seen >= 0, "a count is below 0")
        reached = saved_array(state, "reached", "i", (sum(seen.tolist()),))
        counts = saved_array(state, "counts", "f", (len(reached), agents))
        require_saved((reached >= _FINISH) & (reached < cells), "a result lies outside the task")
        whole = np.isfinite(counts) & (counts >= 0) & (counts == np.round(counts))
        require_saved(whole.all() and counts.any(axis=1).all(), "a count is impossible")
        for name, shape in (("rewards", reached.shape), ("to_go", self.model.to_go.shape)):
            require_saved(np.isfinite(saved_array(state, name, "f", shape)), "a value is no number")
        copy_into({"counter": self.counter}, state)
        restore_generator(self.rng, state["rng"])
        self.model = _model(self.team, state)
