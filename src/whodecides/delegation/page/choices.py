"""Who should act in each cell, beside who does."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from whodecides.delegation.choices import STRONG
from whodecides.delegation.grids.grid import UNREACHABLE, Grid
from whodecides.delegation.page.maps import WALL_COLOUR, draw_map, map_size
from whodecides.delegation.page.scenarios import AGENT_COLOURS
from whodecides.report.style import new_figure

_NOBODY = "#EEEEEE"


def choices_figure(
    grid: Grid, panels: Mapping[str, NDArray[np.float64]]
) -> tuple[Figure, pd.DataFrame]:
    """`panels` holds each controller's shares by [cell, agent]."""
    agent_count, tables = panels["optimal"].shape[1], []
    columns = min(len(panels), 2 if len(panels) == 4 else 3)
    rows, (width, height) = -(-len(panels) // columns), map_size(grid, 5)
    size = max(width * columns, 7), (height + 0.6) * rows + 0.8
    figure, all_axes = new_figure(rows, columns, size=size, squeeze=False)
    figure.set_layout_engine("compressed")
    palette = np.array([to_rgb(colour) for colour in (*AGENT_COLOURS, _NOBODY)])
    played = (grid.distances != UNREACHABLE) & (grid.distances != 0)
    for axes, (name, shares) in zip(all_axes.flat, panels.items(), strict=False):
        clear = played & (shares.max(axis=1) >= STRONG)
        if name == "optimal":  # of several agents who are best alike, the first is shown
            clear |= played & (shares.min(axis=1) == 0)
        draw_map(axes, grid, palette[np.where(clear, shares.argmax(axis=1), -1)])
        axes.set_title("Who should act" if name == "optimal" else f"Who does, under {name}")
        where = {"row": grid.cells[:, 0], "column": grid.cells[:, 1], "sign": grid.signs}
        agents = {f"agent_{number}": share for number, share in enumerate(shares.T, 1)}
        tables.append(pd.DataFrame({"controller": name} | where | agents)[played])
    for axes in all_axes.flat[len(panels) :]:
        axes.remove()
    entries = {f"Agent {n}": AGENT_COLOURS[n - 1] for n in range(1, agent_count + 1)}
    entries |= {f"No agent has {STRONG:.0%}": _NOBODY, "Wall": WALL_COLOUR}
    figure.legend(
        handles=[Patch(color=colour, label=label) for label, colour in entries.items()],
        title="A sign in a cell says who errs there (J: all). S: start, G: goal",
        loc="outside lower center",
        ncols=min(len(entries), 6),
    )
    return figure, pd.concat(tables)
