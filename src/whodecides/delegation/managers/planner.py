"""A manager that learns each agent's cell-to-cell transitions, and plans on them.

Its belief about where an agent goes from a cell is a Dirichlet over the cells that any agent has
been seen to reach from there. It explores by posterior sampling: at each step it draws every
agent's transitions, and picks the agent whose draw leaves the least cost to go.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whodecides.compiled import inlined, kernel
from whodecides.delegation.grids.grid import MOVES
from whodecides.delegation.teams import Team
from whodecides.learning.protocol import State, copy_into, generator_state, restore_generator
from whodecides.learning.randomness import Counter, new_counter, pick_best
from whodecides.learning.solver import uniform_among
from whodecides.learning.stepping import draw_start, draw_step, record_decision, record_game
from whodecides.learning.task import Games, TabularTask, require_shape
from whodecides.progress import Advance, unwatched
from whodecides.streams import stream, stream_key

_PRIOR = 0.5  # Jeffreys' prior
_MOST_RESULTS = len(MOVES) + 1
_FINISH = -1
_SETTLED = 1e-9
_STEPS_PER_CALL = 2_000_000


class Model(NamedTuple):
    step_costs: NDArray[np.float64]
    """By state and agent. With `cell_of_state`, this is all that it is told."""
    cell_of_state: NDArray[np.int64]
    stride: int
    """After an agent acts, the state is agent × stride + cell."""
    ceiling: float
    """The cost of a game that runs out of time."""
    seen: NDArray[np.int64]
    results: NDArray[np.int64]
    """The `seen` cells that each cell has led to."""
    counts: NDArray[np.float64]
    """By cell, agent and result."""
    to_go: NDArray[np.float64]
    """The expected cost from each state, under the posterior mean."""


@inlined
def _after(model: Model, cell: int, agent: int, result: int) -> float:
    reached = model.results[cell, result]
    return 0.0 if reached == _FINISH else model.to_go[agent * model.stride + reached]


@inlined
def _expected(model: Model, state: int, agent: int) -> float:
    cell, weights, total = model.cell_of_state[state], 0.0, 0.0
    for result in range(model.seen[cell]):
        weight = model.counts[cell, agent, result] + _PRIOR
        weights, total = weights + weight, total + weight * _after(model, cell, agent, result)
    return model.step_costs[state, agent] + (total / weights if weights else model.ceiling)


@inlined
def _back_up(model: Model, states: NDArray[np.int64]) -> float:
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
def _observe(model: Model, cell: int, agent: int, reached: int) -> None:
    result = 0
    while (
        result < min(model.seen[cell], _MOST_RESULTS - 1) and model.results[cell, result] != reached
    ):
        result += 1
    model.results[cell, result], model.seen[cell] = reached, max(model.seen[cell], result + 1)
    model.counts[cell, agent, result] += 1


@kernel
def _sample_merits(model: Model, state: int, rng: np.random.Generator, merits: Any) -> None:
    """An agent not yet tried in the cell comes first."""
    cell = model.cell_of_state[state]
    for agent in range(len(merits)):
        tries, weights, total = 0.0, 0.0, 0.0
        for result in range(model.seen[cell]):
            count = model.counts[cell, agent, result]
            weight = rng.standard_gamma(count + _PRIOR) if model.seen[cell] > 1 else 1.0
            tries, weights = tries + count, weights + weight
            total += weight * _after(model, cell, agent, result)
        merits[agent] = -model.step_costs[state, agent] - total / weights if tries else np.inf


@kernel
def _train(
    task: TabularTask, model: Model, rng: Any, counter: Counter, log: Any, game: int, end: int
) -> int:
    path, merits = np.empty(task.max_steps, np.int64), np.empty(task.actions)
    every_state, work = np.arange(task.states), 0
    while game < end and work < _STEPS_PER_CALL:
        state, steps, total, ended, over = draw_start(task, counter), 0, 0.0, False, False
        while not over:
            _sample_merits(model, state, rng, merits)
            agent, cell = pick_best(merits, task.actions, counter), model.cell_of_state[state]
            pair = state * task.actions + agent
            record_decision(log, game, steps, pair, agent)
            path[task.max_steps - 1 - steps], steps = state, steps + 1
            state, reward, ended, over = draw_step(task, pair, steps, counter)
            _observe(model, cell, agent, _FINISH if ended else model.cell_of_state[state])
            total += reward
        record_game(log, game, steps, total, ended)
        _back_up(model, path[task.max_steps - steps :])  # backwards, so that news travels far
        _back_up(model, every_state)
        game, work = game + 1, work + steps + task.states
    return game


@kernel
def _plan(model: Model, nearest_first: NDArray[np.int64], sweeps: int, costs: Any) -> None:
    for _ in range(sweeps):
        if _back_up(model, nearest_first) < _SETTLED:
            break
    for state in nearest_first:
        for agent in range(costs.shape[1]):
            costs[state, agent] = _expected(model, state, agent)


class Planner:
    def __init__(self, team: Team, seed: int = 0) -> None:
        cells, costs, self.max_steps = len(team.grid.cells), team.step_costs(), team.game.max_steps
        ceiling = float(self.max_steps * costs.max())
        self.rng, self.counter = stream(seed, "planner"), new_counter(stream_key(seed, "games"))
        self.model = Model(
            costs,
            team.cell_of_state,
            cells if team.costs else 0,
            ceiling,
            np.zeros(cells, np.int64),
            np.zeros((cells, _MOST_RESULTS), np.int64),
            np.zeros((cells, team.size, _MOST_RESULTS)),
            np.full(len(costs), ceiling),
        )

    def tell_costs(self, team: Team) -> None:
        costs, self.max_steps = team.step_costs(), team.game.max_steps
        self.model = self.model._replace(
            step_costs=costs,
            cell_of_state=team.cell_of_state,
            ceiling=float(self.max_steps * costs.max()),
        )

    def train(self, task: TabularTask, games: int, advance: Advance = unwatched) -> Games:
        require_shape(task, self.model.step_costs.shape)
        log, game = Games.blank(task, games), 0
        while game < games:
            reached = _train(task, self.model, self.rng, self.counter, log.flat(), game, games)
            advance(reached - game)
            game = reached
        return log

    def policy(self) -> NDArray[np.float64]:
        """The best plan under the posterior mean, without exploring."""
        model, costs = self.model._replace(to_go=self.model.to_go.copy()), self.model.step_costs * 0
        _plan(model, np.argsort(model.to_go, kind="stable"), self.max_steps, costs)
        return uniform_among(costs <= costs.min(axis=1, keepdims=True) + _SETTLED)

    def _arrays(self) -> State:
        learnt = {
            name: getattr(self.model, name) for name in ("seen", "results", "counts", "to_go")
        }
        return learnt | {"counter": self.counter}

    def state(self) -> State:
        return self._arrays() | {"rng": generator_state(self.rng)}

    def restore(self, state: State) -> None:
        copy_into(self._arrays(), state)
        restore_generator(self.rng, state["rng"])
        seen, results = self.model.seen, self.model.results
        in_range = (seen >= 0).all() and seen.max() <= _MOST_RESULTS
        if not (in_range and results.min() >= _FINISH and results.max() < len(seen)):
            raise ValueError("the transitions do not fit the map")
