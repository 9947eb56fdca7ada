"""What a plan is worth in a model of the logs, and what one step by each agent would change.

The value is exact for the model. Its error comes from the influence function, in which a step
counts by how often the plan visits its node and how far its result lies from the node's mean
(Kallus & Uehara, 2020). Summed by unit, that allows for people who differ.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc

from whodecides._support.arrays import Flags, Floats, Whole
from whodecides.delegation.cases.intervals import Estimate, margin
from whodecides.delegation.cases.routing import foreseen
from whodecides.delegation.logs.evidence import DOUBT, Model, codes, mean_by
from whodecides.delegation.teams import Costs

FEWEST_STEPS = 10
"""By an agent in a state, for it to be compared there."""
_BORROWED = 20
"""An agent that seems steadier than the others in a cell is given their spread, with the weight of
so many steps. Ten successes in a row do not show that it never fails."""
_MOST_TIMES, _MOST_NUMBERS = 256, 10_000_000


class _Course(NamedTuple):
    """Of games under a plan. A place is who is in control and a cell, and times are in blocks."""

    values: Floats
    """By place, with all the time left."""
    later: Floats
    """By [time, place]: the value after a step at that time."""
    visits: Floats
    """By [time, place]."""


def _course(leads: Any, rewards: Floats, start: Any, steps: int, timeout: float) -> _Course:
    block = -(-steps // min(_MOST_TIMES, max(_MOST_NUMBERS // len(start), 16)))
    later, visits = np.zeros((2, -(-steps // block), len(start)))
    values = np.full(len(start), timeout)
    for time in range(steps - 1, -1, -1):
        later[time // block], values = values, rewards + leads @ values
        if time % 16 == 0 and np.allclose(values, later[time // block], 1e-12, 0):
            later[: time // block] = values
            break
    here, arrives = start, leads.T.tocsr()
    for time in range(steps):
        visits[time // block] += here
        here = arrives @ here
        if time % 16 == 0 and here.sum() < 1e-12:
            return _Course(values, later[: time // block + 1], visits[: time // block + 1])
    return _Course(values, later, visits)


@dataclass(frozen=True)
class Contrasts:
    """One step by each agent in each state, with the plan followed afterwards."""

    values: Floats
    """By [agent, state]."""
    variance: Floats
    """Of a difference, by [agent, agent, state]."""
    own_variance: Floats
    sizes: Floats
    enough: Flags
    """By [agent, state]: whether the logs show the agent on every kind of case there."""
    handovers: Floats
    """By [who is in control, agent]."""

    def lead(self, first: Whole, second: Whole, tail: float) -> tuple[Floats, Floats]:
        """By [who is in control, state], with its margin. NaN where they cannot be compared."""
        holder, state = np.indices(first.shape)
        pair = np.stack([first, second])
        net = self.values[pair, state] - self.handovers[holder, pair]
        parts, sizes = self.own_variance[pair, state], self.sizes[pair, state]
        half = margin(self.variance[first, second, state], parts, sizes, tail)
        half += 1e-9 * np.abs(self.values).max()  # for rounding
        compared = self.enough[pair, state].all(axis=0) & (first != second)
        return np.where(compared, net[0] - net[1], np.nan), half


class Appraisal:
    """A plan in a model.

    Args:
        model: Of some of the logs.
        choice: The agent who acts, by [who is in control, state]. The last row is for nobody, and
            is the only one if handovers are free.
        starts: Each step's weight as the start of a game.
        costs: With a cost for each agent's step.
    """

    def __init__(self, model: Model, choice: Whole, starts: Floats, costs: Costs) -> None:
        self.model, self.logs, logs = model, model.logs, model.logs
        cells, holders, agents = logs.cells, len(choice), np.arange(logs.agents)
        changes = (np.arange(holders)[:, None] != agents) & (np.arange(holders) < holders - 1)[
            :, None
        ]
        self.handovers, self._step_costs = costs.handover * changes, np.array(costs.steps)
        self._holder_after = agents * (holders > 1)
        acting = np.repeat(choice, logs.kinds, axis=1).ravel()
        holder, cell = np.divmod(np.arange(holders * cells), cells)
        self._node = acting * cells + cell
        rows = model.leads[self._node]
        shift = np.repeat(self._holder_after[acting] * cells, np.diff(rows.indptr))
        leads = csr_array((rows.data, rows.indices + shift, rows.indptr), (len(cell),) * 2)
        paid = self._step_costs[acting] + self.handovers[holder, acting]
        self._starts = starts
        start = np.bincount((holders - 1) * cells + model.cell, self._starts, len(cell))
        timeout = logs.known.timeout_reward if logs.known else 0.0
        self._course = _course(
            leads, model.reward[self._node] - paid, start, logs.episodes.max_steps, timeout
        )
        self._place_visits = self._course.visits.sum(axis=0)
        self.visits = self._place_visits.reshape(holders, logs.states, logs.kinds).sum(axis=2)
        self.node_visits = np.bincount(self._node, self._place_visits, logs.nodes).astype(float)

    @cached_property
    def _later(self) -> Floats:
        """By [power, who is then in control, move]: the mean and mean square of what follows.

        It is taken at the times when the plan is in the move's cell, or else at the first.
        """
        moves, cells, course = self.model.moves, self.logs.cells, self._course
        when = course.visits.reshape(len(course.visits), -1, cells).sum(axis=1)
        when[0] += 1e-30
        when = np.ascontiguousarray((when / when.sum(axis=0)).T)
        edges, holders = moves.leads.tocoo(), self._holder_after.max() + 1
        found, after = np.empty((2, holders, len(moves.cell))), np.ascontiguousarray(course.later.T)
        pieces = np.array_split(np.arange(edges.nnz), edges.nnz * when.shape[1] // 10**6 + 1)
        for holder in range(holders):
            source, target = moves.cell[edges.row], edges.col + holder * cells
            values = np.concatenate(
                [np.einsum("et,et->e", when[source[some]], after[target[some]]) for some in pieces]
            )
            for power in (1, 2):
                flow = edges.data * values**power
                found[power - 1, holder] = np.bincount(edges.row, flow, len(moves.cell))
        return found

    @cached_property
    def totals(self) -> Floats:
        """For every step of the logs, its reward and all that would follow under the plan."""
        moves = self.model.moves
        later = self._later[0][self._holder_after[self.logs.agent], moves.of_step]
        return np.asarray(moves.reward + later)

    @cached_property
    def _means(self) -> Floats:
        """The same by node."""
        later = (self.model.mix @ self._later[0].T).reshape(self.logs.agents, self.logs.cells, -1)
        own = later[np.arange(self.logs.agents), :, self._holder_after]
        return np.asarray(self.model.reward + own.ravel())

    @cached_property
    def _adjusted(self) -> tuple[Floats, Floats]:
        """Each node's correction for the features, and each step's influence on each agent's node.

        The weights have evened out the features. A regression takes out what they missed.
        """
        model, logs = self.model, self.logs
        residuals = self.totals[model.part] - self._means[model.node]
        correction = np.zeros((logs.agents, logs.cells))
        influence = np.zeros((logs.agents, len(residuals)))
        for agent in range(logs.agents):
            own = model.agent == agent
            cell, left = model.cell[own], residuals[own]
            if logs.basis.size and own.any():
                by_cell, by_node = model.centred
                told = foreseen(by_cell, by_node[own], left, own, logs.fold[model.part])
                told *= ~model.gaps[agent * logs.cells + model.cell]
                anyone = mean_by(model.cell, told, logs.cells)
                its_own = np.bincount(cell, told[own] * model.share[own], logs.cells)
                correction[agent], left = anyone - its_own, left - told[own] + its_own[cell]
                influence[agent] = (told - anyone[model.cell]) / np.bincount(model.cell)[model.cell]
            influence[agent, own] += left * model.share[own] * model.inflation[own]
        return correction.ravel(), influence

    @cached_property
    def _spread(self) -> Floats:
        """By node, the variance of everyone's totals in its cell, with one step's worth of all."""
        cell, cells = self.logs.cell, self.logs.cells
        squares = (self.totals - mean_by(cell, self.totals, cells)[cell]) ** 2
        steps = np.bincount(cell, minlength=cells)
        overall = squares.sum() / max(len(cell) - np.count_nonzero(steps), 1)
        spread = (np.bincount(cell, squares, cells) + overall) / np.maximum(steps, 1)
        return np.tile(spread, self.logs.agents)

    def _unseen(self, strict: bool = False) -> Floats:
        """By node, the variance of its mean that its own steps are too few to show.

        If `strict`, it has at least everyone's spread, as it would if the agents were equal.
        """
        model = self.model
        squares = (self.totals[model.part] - self._means[model.node]) ** 2
        own = np.bincount(model.node, squares * model.share, self.logs.nodes) * ~model.lone
        worth = np.where(model.lone, 1, model.worth)
        lacking = np.maximum(self._spread - own * worth / np.maximum(worth - 1, 1e-6), 0)
        return np.asarray(lacking / worth * (1 if strict else _BORROWED / (_BORROWED + worth)))

    def estimate(self) -> Estimate:
        """The expected total of a game, less costs."""
        model, logs, visits = self.model, self.logs, self.node_visits
        correction, influence = self._adjusted
        opening = self._course.values[-logs.cells :][model.cell]
        value = self._starts @ opening
        leverage = np.bincount(model.unit, self._starts)[model.unit]
        by_step = self._starts * (opening - value) / np.sqrt(np.maximum(1 - leverage, 1e-6))
        by_step += (visits.reshape(logs.agents, -1)[:, model.cell] * influence).sum(axis=0)
        by_unit = np.bincount(
            model.agent * model.units + model.unit, by_step, logs.agents * model.units
        )
        # Where an agent was never sent, it may do as badly or as well as anyone did anywhere.
        limits = np.array([[self.totals.min()], [self.totals.max()]]) - self._means
        extremes = np.where(logs.never_sent, limits, np.sqrt(self._spread) * [[-1], [1]])
        return Estimate(
            value=float(value + visits @ correction),
            influence=by_unit.astype(float).reshape(logs.agents, -1),
            sizes=model.sizes,
            unseen=(visits * np.sqrt(self._unseen()))[~logs.never],
            extremes=(visits * extremes)[:, logs.never],
        )

    def contrasts(self, strict: bool = False) -> Contrasts:
        """Kinds of case count by how often the plan meets them. A claim must be `strict`."""
        model, logs = self.model, self.logs
        shape = logs.agents, logs.states, logs.kinds
        met = self.node_visits.reshape(shape).sum(axis=0) + 1e-12 * model.steps.reshape(shape).sum(
            0
        )
        met /= np.maximum(met.sum(axis=1, keepdims=True), 1e-300)
        (correction, influence), state = self._adjusted, model.cell // logs.kinds
        values = ((self._means + correction).reshape(shape) * met).sum(axis=2)
        places, weights = (state, model.unit), met.ravel()[model.cell]
        by_unit = [
            csr_array((own * weights, places), (logs.states, model.units)) for own in influence
        ]
        own_variance = (self._unseen(strict).reshape(shape) * met**2).sum(axis=2)
        own_variance += [(each * each).sum(axis=1) for each in by_unit]
        variance = own_variance[:, None] + own_variance
        for first, second in combinations(range(logs.agents), 2):
            variance[first, second] -= 2 * (by_unit[first] * by_unit[second]).sum(axis=1)
            variance[first, second] += self._task_variance(first, second, met)
            variance[second, first] = variance[first, second]
        sizes = model.state_sizes
        enough = (model.steps.reshape(shape).sum(axis=2) >= FEWEST_STEPS) & (sizes > 1)
        enough &= ~(logs.never_sent.reshape(shape) & (met > 0)).any(axis=2)
        values -= self._step_costs[:, None]
        return Contrasts(values, variance, own_variance, sizes, enough, self.handovers)

    def _task_variance(self, first: int, second: int, met: Floats) -> Floats | float:
        """By state, what pooled results add to the variance of a difference."""
        model, logs, moves = self.model, self.logs, self.model.moves
        if moves.tries is None:
            return 0.0
        mean, square = self._later[:, self._holder_after[first]]
        noise = mean_by(moves.of_step, (logs.moves.reward - moves.reward) ** 2, len(mean))
        cells = np.arange(logs.cells)
        apart = model.mix[first * logs.cells + cells] - model.mix[second * logs.cells + cells]
        by_cell = (apart * apart) @ ((square - mean**2 + noise) / (moves.tries + 1))
        return np.asarray((by_cell.reshape(met.shape) * met**2).sum(axis=1))

    def results_are_alike(self) -> bool:
        """Whether the data bear out that an action brings the same, whoever takes it.

        It is an analysis of variance between agents, summed over cells and actions.
        """
        model = self.model
        totals = self.model.moves.reward + self._later[0][0, model.moves.of_step]
        totals, (pair, _) = totals[model.part], codes(model.cell, self.logs.action[model.part])
        own, first = codes(pair, model.agent)
        apart = totals - mean_by(pair, totals, 0)[pair]
        variance = np.bincount(pair, apart**2) / np.maximum(np.bincount(pair) - 1, 1)
        varies = variance > 1e-18 * (totals**2).max()
        between = np.bincount(pair, mean_by(own, apart, 0)[own] ** 2)
        freedom = (np.bincount(pair[first]) - 1)[varies].sum()
        return not freedom or chdtrc(freedom, (between[varies] / variance[varies]).sum()) >= DOUBT
