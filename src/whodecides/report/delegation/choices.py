"""Who should act in each cell, beside who does."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from whodecides.delegation.claims import STRONG
from whodecides.delegation.grids.grid import UNREACHABLE
from whodecides.delegation.teams import Team
from whodecides.learning.solver import evaluate, solve, uniform_among
from whodecides.report.delegation.maps import WALL_COLOUR, draw_map, map_size
from whodecides.report.delegation.scenarios import AGENT_COLOURS
from whodecides.report.style import new_figure

_NOBODY = "#EEEEEE"
_TIE = 1e-6  # steps


def best_policy(team: Team) -> NDArray[np.float64]:
    """The best possible manager while time is ample. Agents that do equally well share a cell."""
    values = solve(team.cost_task()).action_values
    return uniform_among(values >= values.max(axis=1, keepdims=True) - _TIE)


def _by_cell(team: Team, policy: NDArray[np.float64]) -> NDArray[np.float64]:
    """With costs a cell has a state for each agent in control. Visits weigh them."""
    if not team.costs:
        return policy
    visits = evaluate(team.cost_task(), policy).visits + 1e-12 * policy
    shares = np.zeros((len(team.grid.cells), team.size))
    np.add.at(shares, team.cell_of_state, visits)
    return shares / shares.sum(axis=1, keepdims=True)


def choices_figure(
    team: Team, policies: Mapping[str, NDArray[np.float64]]
) -> tuple[Figure, pd.DataFrame]:
    grid, panels, tables = team.grid, {"optimal": best_policy(team), **policies}, []
    columns = min(len(panels), 2 if len(panels) == 4 else 3)
    rows, (width, height) = -(-len(panels) // columns), map_size(grid, 5)
    size = max(width * columns, 7), (height + 0.6) * rows + 0.8
    figure, all_axes = new_figure(rows, columns, size=size, squeeze=False)
    figure.set_layout_engine("compressed")
    palette = np.array([to_rgb(colour) for colour in (*AGENT_COLOURS, _NOBODY)])
    played = (grid.distances != UNREACHABLE) & (grid.distances != 0)
    for axes, (name, policy) in zip(all_axes.flat, panels.items(), strict=False):
        shares = _by_cell(team, policy)
        clear = played & (shares.max(axis=1) >= STRONG)
        draw_map(axes, grid, palette[np.where(clear, shares.argmax(axis=1), -1)])
        axes.set_title("Who should act" if name == "optimal" else f"Who does, under {name}")
        where = {"row": grid.cells[:, 0], "column": grid.cells[:, 1], "sign": grid.signs}
        agents = {f"agent_{number}": share for number, share in enumerate(shares.T, 1)}
        tables.append(pd.DataFrame({"controller": name} | where | agents)[played])
    for axes in all_axes.flat[len(panels) :]:
        axes.remove()
    entries = {f"Agent {n}": AGENT_COLOURS[n - 1] for n in range(1, team.size + 1)}
    entries |= {f"No agent has {STRONG:.0%}": _NOBODY, "Wall": WALL_COLOUR}
    figure.legend(
        handles=[Patch(color=colour, label=label) for label, colour in entries.items()],
        title="A sign in a cell says who errs there (J: all). S: start, G: goal",
        loc="outside lower center",
        ncols=min(len(entries), 6),
    )
    return figure, pd.concat(tables)
