"""Who should act where: the choices of the best possible manager."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from whodecides.delegation.teams import Team, require_team
from whodecides.learning.solver import evaluate, solve, uniform_among
from whodecides.learning.task import TabularTask

STRONG = 0.75
"""The share of choices from which a manager strongly prefers one of two agents."""
_TIE = 1e-6  # steps
EITHER = "either"
CLEAR, UNCLEAR, TOO_THIN = "clear", "no clear difference", "too thin"
"""What logs can say of a choice."""


def tie_tolerance(team: Team) -> float:
    return _TIE * (1.0 if team.on_grid else 1e-3 * float(np.abs(team.task.reward).max()))


def best_choices(team: Team) -> NDArray[np.float64]:
    """The best possible manager while time is ample. Agents that do equally well share a state."""
    values = solve(team.cost_task()).action_values
    return uniform_among(values >= values.max(axis=1, keepdims=True) - tie_tolerance(team))


def _by_cell(team: Team, policy: NDArray[np.float64]) -> NDArray[np.float64]:
    """With costs a cell has a state for each agent in control. Visits weigh them."""
    if not team.costs:
        return policy
    visits = evaluate(team.cost_task(), policy).visits + 1e-12 * policy
    shares = np.zeros((team.task.states, team.size))
    np.add.at(shares, team.cell_of_state, visits)
    return shares / shares.sum(axis=1, keepdims=True)


def cell_shares(
    team: Team, policies: Mapping[str, NDArray[np.float64]]
) -> dict[str, NDArray[np.float64]]:
    """By [cell, agent], for the best possible manager and for each of these."""
    return {
        name: _by_cell(team, p) for name, p in {"optimal": best_choices(team), **policies}.items()
    }


def reachable(task: TabularTask) -> NDArray[np.bool_]:
    """The states in which some game can call for a decision, time allowing."""
    going = ~task.ends
    steps = np.ones(going.sum()), ((task.pairs() // task.actions)[going], task.next_state[going])
    graph = coo_array(steps, shape=(task.states, task.states)).tocsr()
    return (
        dijkstra(graph, indices=task.start_states, unweighted=True, min_only=True) < task.max_steps
    )


def who_should_act(team: Team) -> pd.DataFrame:
    """The best agent in each state that a game can reach, and how much that choice matters.

    Values assume the best choices afterwards, and that all the time is left.

    Args:
        team: Any team.

    Returns:
        A row for each `state`, and with costs for each agent `in_control`. `agent` is the best,
        or `either` if all are equal. `advantage` is the reward lost by once picking the best of
        the worse agents. `visits` counts decisions there in a game of the best manager, and
        `importance` is their product. `value_1`, … are the expected totals after each choice.
    """
    require_team(team)
    solution, names = solve(team.cost_task()), np.array([*team.names, ""], dtype=object)
    values, visits = solution.action_values, solution.expectation.visits.sum(axis=1)
    behind = values.max(axis=1, keepdims=True) - values
    worse = behind > tie_tolerance(team)
    advantage = np.where(worse.any(axis=1), np.where(worse, behind, np.inf).min(axis=1), 0)
    best = [" or ".join(names[:-1][~row]) if row.any() else EITHER for row in worse]
    table = pd.DataFrame(
        {"state": team.cell_of_state}
        | ({"in_control": names[team.holder_of_state]} if team.costs else {})
        | {"agent": best if team.size > 1 else names[0], "advantage": advantage}
        | {"visits": visits, "importance": advantage * visits}
        | {f"value_{number}": column for number, column in enumerate(values.T, 1)}
    )
    return table[reachable(team.cost_task())].sort_values("state", kind="stable", ignore_index=True)
