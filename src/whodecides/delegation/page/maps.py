"""Drawing grids."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from whodecides.delegation.grids.grid import AGENT_SIGNS, GOAL, JOINT, OPEN, START, WALL, Grid
from whodecides.delegation.page.scenarios import AGENT_COLOURS
from whodecides.report.style import new_figure

WALL_COLOUR = "#404040"
_COLOURS = {WALL: WALL_COLOUR, JOINT: "#D9C2E9"} | dict(
    zip(AGENT_SIGNS, AGENT_COLOURS, strict=True)
)
_MOST_LETTERED_COLUMNS = 40


def map_size(grid: Grid, width: float) -> tuple[float, float]:
    rows, columns = grid.layout.shape
    return width, float(np.clip(0.9 * width * rows / columns, 1.2, 1.3 * width))


def sign_colours(grid: Grid) -> NDArray[np.float64]:
    return np.array([to_rgb(_COLOURS.get(sign, "white")) for sign in grid.signs])


def sign_legend(grid: Grid) -> list[Patch]:
    names = {sign: f"E-{sign}: agent {sign} errs" for sign in AGENT_SIGNS}
    names |= {JOINT: "E-J: all err", WALL: "Wall"}
    return [Patch(color=_COLOURS[s], label=name) for s, name in names.items() if s in grid.layout]


def draw_map(axes: Any, grid: Grid, colours: NDArray[np.float64]) -> None:
    """Fill each open cell with its colour, and letter the cells where there is room."""
    image = np.tile(to_rgb(WALL_COLOUR), (*grid.layout.shape, 1))
    image[grid.layout != WALL] = colours
    axes.imshow(image, interpolation="nearest")
    roomy = max(grid.layout.shape) <= _MOST_LETTERED_COLUMNS
    for (row, column), sign in zip(grid.cells, grid.signs, strict=True):
        if sign in (START, GOAL):
            box = {"boxstyle": "circle,pad=0.15", "facecolor": "white"}
            axes.text(column, row, sign, ha="center", va="center", weight="bold", bbox=box)
        elif roomy and sign != OPEN:
            axes.text(
                column, row, sign, ha="center", va="center", size=min(10, 220 / max(image.shape))
            )
    axes.set(xlabel="Column", ylabel="Row")
    axes.spines[:].set_visible(True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def grid_figure(grid: Grid, title: str) -> tuple[Figure, pd.DataFrame]:
    width, height = map_size(grid, 7.5)
    figure, axes = new_figure(size=(width, height + 1.3))
    figure.set_layout_engine("compressed")
    draw_map(axes, grid, sign_colours(grid))
    axes.set_title(f"{title} (S: start, G: goal)")
    figure.legend(handles=sign_legend(grid), loc="outside lower center", ncols=4)
    row, column = np.indices(grid.layout.shape).reshape(2, -1)
    return figure, pd.DataFrame({"row": row, "column": column, "sign": grid.layout.ravel()})
