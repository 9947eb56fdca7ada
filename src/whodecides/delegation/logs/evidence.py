"""The logs as a model of what follows when each agent acts, from all their steps or from a part.

A *cell* is a state and a kind of case. A *node* is an agent in a cell, numbered agent × cells +
cell. A *move* is what a step did: its action where the task is given, and otherwise where it led.
So nothing that one agent did counts for another, except to fill a gap.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array, vstack
from scipy.special import chdtrc

from whodecides._support.arrays import Flags, Floats, Whole
from whodecides._support.streams import stream
from whodecides.delegation.cases import routing
from whodecides.delegation.cases.intervals import effective
from whodecides.delegation.logs.episodes import Episodes
from whodecides.learning.task import TabularTask

DOUBT = 0.01
"""The p value below which the data do not bear out that agents are alike."""
_FOLDS, _COMMON = 10, 10


def mean_by(group: Whole, values: Any, groups: int, weight: Any = None) -> Floats:
    """0 for an empty group."""
    sums = np.bincount(group, values if weight is None else values * weight, groups)
    return np.asarray(sums / np.maximum(np.bincount(group, weight, groups), 1e-300))


def codes(*columns: Any) -> tuple[Whole, Whole]:
    """A number for each distinct row, and a first row that has each number."""
    key = np.ravel_multi_index(columns, [int(column.max()) + 1 for column in columns])
    _, first, number = np.unique(key, return_index=True, return_inverse=True)
    return number, first


def differs(what: Whole, who: Whole, within: Whole) -> bool:
    """Pearson's test of whether `what` depends on `who`, summed over the groups of `within`."""
    (cell, first), (row, rows), (column, columns) = (
        codes(within, *others) for others in ((what, who), (what,), (who,))
    )
    expected = np.bincount(row)[row] * np.bincount(column)[column] / np.bincount(within)[within]
    statistic = (np.bincount(cell) ** 2 / expected[first]).sum() - len(who)
    heights, widths = (np.maximum(np.bincount(within[each]) - 1, 0) for each in (rows, columns))
    return bool(heights @ widths and chdtrc(heights @ widths, max(statistic, 0)) < DOUBT)


@dataclass(frozen=True)
class Moves:
    """The first `cells` of them stand in where nobody has acted."""

    of_step: Whole
    reward: Floats
    """By step."""
    cell: Whole
    leads: Any
    """A sparse matrix by [move, next cell]. What a row lacks of 1 is the chance of the end."""
    idle_reward: Floats
    """By cell, of the move that stands in."""
    tries: Floats | None = None
    """For moves whose results are pooled estimates, the steps behind each."""


def _logged_moves(steps: pd.DataFrame, cell: Whole, after: Whole, cells: int) -> Moves:
    """Where nobody has acted, the game ends."""
    goes_on = ~steps["ends"].to_numpy()
    move, first = codes(cell, after * goes_on, goes_on)
    places = cells + np.arange(len(first)), after[first]
    leads = csr_array((1.0 * goes_on[first], places), shape=(cells + len(first), cells))
    origin = np.append(np.arange(cells), cell[first])
    return Moves(cells + move, steps["reward"].to_numpy(), origin, leads, np.zeros(cells))


def _known_moves(task: TabularTask, action: Whole, cell: Whole, kind: Whole, kinds: int) -> Moves:
    """Where nobody has acted, actions are random. `kind` is the next step's."""
    cells, pairs = task.states * kinds, task.pairs()
    results = csr_array(
        (task.probability * ~task.ends, (pairs, task.next_state)),
        shape=(task.states * task.actions, task.states),
    )
    rewards = np.bincount(pairs, task.probability * task.reward)
    idle = csr_array(
        (task.probability * ~task.ends / task.actions, (pairs // task.actions, task.next_state)),
        shape=(task.states, task.states),
    )
    pair, every = cell // kinds * task.actions + action, np.arange(cells)
    move, first = codes(cell, action, kind)
    rows = vstack([idle[every // kinds], results[pair[first]]]).tocoo()
    after = rows.col * kinds + np.append(every % kinds, kind[first])[rows.row]
    return Moves(
        cells + move,
        rewards[pair],
        np.append(every, cell[first]),
        csr_array((rows.data, (rows.row, after)), shape=(rows.shape[0], cells)),
        rewards.reshape(task[:2]).mean(axis=1)[every // kinds],
    )


class Evidence:
    """Every step, with the kind of its case, its weight and its fold."""

    def __init__(self, episodes: Episodes, known: TabularTask | None, seed: int) -> None:
        steps, self.episodes, self.known = episodes.steps, episodes, known
        self.agents, self.states = len(episodes.agents), len(episodes.states)
        self.agent, self.unit, self.action, state, episode = (
            steps[name].to_numpy(np.int64)
            for name in ("agent", "unit", "action", "state", "episode")
        )
        self.opens = np.diff(episode, prepend=-1) != 0
        lead = np.unique(self.unit, return_index=True)[1]
        strata = 2 * self.agent[lead] + (steps["person"].to_numpy()[lead] >= 0)
        self.fold = routing.dealt(strata, _FOLDS, stream(seed, "halves"))[self.unit]
        self.choosing = self.fold % 2 == 0

        # An agent who keeps an episode was chosen once, however many steps it takes.
        run = np.cumsum(self.opens | (np.diff(self.agent, prepend=-1) != 0))
        once = 1 / np.bincount(run)[run]
        self.kind = routing.kinds_of(episodes.features, state, self.agent, once, seed)
        self.kinds = int(self.kind.max()) + 1
        self.cells, self.cell = self.states * self.kinds, state * self.kinds + self.kind
        self.nodes, self.node = self.agents * self.cells, self.agent * self.cells + self.cell
        self.basis, self.weight = routing.basis_of(episodes.features, state), np.ones(len(state))
        for own in self.agent == np.arange(self.agents)[:, None]:
            chance = routing.chances(self.basis, self.cell, own, self.fold % 2, once, seed)
            self.weight[own] = 1 / chance[own]

        next_kind = np.where(np.roll(self.opens, -1), self.kind, np.roll(self.kind, -1))
        if known is None:
            after = steps["next_state"].to_numpy() * self.kinds + next_kind
            self.moves = _logged_moves(steps, self.cell, after, self.cells)
        else:
            self.moves = _known_moves(known, self.action, self.cell, next_kind, self.kinds)

        self.never = np.bincount(self.node, minlength=self.nodes) == 0
        met = np.bincount(self.cell[codes(self.cell, episode)[1]], minlength=self.cells)
        expected = np.outer(np.bincount(self.agent, once) / once.sum(), met).ravel()
        self.never_sent = self.never & (expected >= routing.FEWEST_EXPECTED)

        starts = np.bincount(self.cell[self.opens], minlength=self.cells)
        self.rare_starts = self._if_dealt(self.opens & (starts[self.cell] < _COMMON * self.agents))
        self.dealt_starts = self._if_dealt(self.opens) | self.rare_starts

    def _if_dealt(self, starts: Flags) -> Flags:
        """These starts if their states seem to go to the agents at random, and otherwise none."""
        routed = starts.any() and differs(self.cell[starts], self.agent[starts], self.kind[starts])
        return starts & (not routed)

    def pooled_moves(self, part: Flags) -> Moves:
        """Actions as moves, each with the results that it had for anyone in the `part`."""
        moves, (pair, first) = self.moves, codes(self.cell, self.action)
        pair, weight, count = pair + self.cells, part + 1e-9, self.cells + len(first)
        tries = np.bincount(pair, weight, count)
        shares = csr_array((weight / tries[pair], (pair, moves.of_step)), (count, len(moves.cell)))
        return replace(
            moves,
            of_step=pair,
            reward=mean_by(pair, moves.reward, count, weight)[pair],
            cell=np.append(np.arange(self.cells), self.cell[first]),
            leads=shares @ moves.leads,
            tries=tries.astype(float),
        )


class Model:
    """What each agent's step brings in each cell, by a part of the logs.

    Where the part lacks an agent's steps in a cell, everyone's in all the logs stand in.
    """

    def __init__(self, logs: Evidence, part: Flags, moves: Moves | None = None) -> None:
        self.logs, self.part, self.moves = logs, part, moves or logs.moves
        moves, nodes, cells = self.moves, logs.nodes, logs.cells
        self.node, self.cell, self.agent, self.unit = (
            each[part] for each in (logs.node, logs.cell, logs.agent, logs.unit)
        )
        self.units, weight = int(logs.unit.max()) + 1, logs.weight[part]
        self.share = weight / np.bincount(self.node, weight)[self.node]
        self.steps = np.bincount(self.node, minlength=nodes)
        self.gaps = self.steps == 0

        in_cell = np.bincount(logs.cell, minlength=cells)
        idle = np.flatnonzero(in_cell == 0)
        places = np.append(logs.cell, idle), np.append(moves.of_step, idle)
        fill = csr_array((1 / np.maximum(in_cell, 1)[places[0]], places), (cells, len(moves.cell)))
        own = csr_array((self.share, (self.node, moves.of_step[part])), (nodes, len(moves.cell)))
        self.mix = (own + diags_array(1.0 * self.gaps) @ vstack([fill] * logs.agents)).tocsr()
        self.leads = self.mix @ moves.leads
        anyone = np.where(in_cell, mean_by(logs.cell, moves.reward, cells), moves.idle_reward)
        self.reward = np.bincount(self.node, self.share * moves.reward[part], nodes)
        self.reward += self.gaps * np.tile(anyone, logs.agents)

        # A unit pulls its node's mean towards itself, which hides part of its own deviation.
        pair, first = codes(self.node, self.unit)
        leverage = np.bincount(pair, self.share)[pair]
        self.inflation = 1 / np.sqrt(np.maximum(1 - leverage, 1e-6))
        self.lone = np.bincount(self.node[first], minlength=nodes) <= 1
        self.worth = effective(1.0 * ~self.gaps, np.bincount(self.node, self.share**2, nodes))
        self.sizes = self.units_in(self.agent, logs.agents)

    def units_in(self, group: Whole, groups: int) -> Floats:
        """The effective number of units behind each group of steps."""
        pair, first = codes(group, self.unit)
        squares = np.bincount(group[first], np.bincount(pair) ** 2, groups)
        return np.asarray(effective(np.bincount(group, minlength=groups), squares))

    @cached_property
    def state_sizes(self) -> Floats:
        """The effective number of units, by [agent, state]."""
        logs = self.logs
        sizes = self.units_in(self.node // logs.kinds, logs.agents * logs.states)
        return sizes.reshape(logs.agents, logs.states)

    @cached_property
    def centred(self) -> tuple[Floats, Floats]:
        """The basis of the features, less its mean in each cell, and less that in each node."""
        basis, rows = self.logs.basis[self.part], np.arange(len(self.cell))
        by_cell = csr_array((1 / np.bincount(self.cell)[self.cell], (self.cell, rows))) @ basis
        by_node = csr_array((self.share, (self.node, rows))) @ basis
        return basis - by_cell[self.cell], basis - by_node[self.node]

    def starts(self, agent: int, replaced: Flags | None = None) -> Floats:
        """Each step's weight as the start of a game.

        Everyone's starts count, since who is sent an episode may depend on them. But the agent's
        own stand for those `replaced`, by default the rare ones, which only it has played out.
        """
        logs = self.logs
        among = (logs.rare_starts if replaced is None else replaced)[self.part]
        own, kind = among & (self.agent == agent), logs.kind[self.part]
        every, owned = (np.bincount(kind, each, logs.kinds)[kind] for each in (among, own))
        weight = np.where(
            among & (owned > 0), own * every / np.maximum(owned, 1), logs.opens[self.part]
        )
        return np.asarray(weight / weight.sum())
