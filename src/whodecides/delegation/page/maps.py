"""Pictures of a grid: its map, who should act in each cell, and an animation of one game."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from PIL import Image

from whodecides._support.files import PathLike, writing
from whodecides.delegation.choices import STRONG
from whodecides.delegation.grids.grid import (
    AGENT_SIGNS,
    GOAL,
    JOINT,
    OPEN,
    START,
    UNREACHABLE,
    WALL,
    Grid,
)
from whodecides.delegation.page.scenarios import AGENT_COLOURS
from whodecides.delegation.teams import Team
from whodecides.learning.protocol import Game
from whodecides.report.style import BOLD, new_figure

WALL_COLOUR = "#404040"
_COLOURS = {WALL: WALL_COLOUR, JOINT: "#D9C2E9"} | dict(
    zip(AGENT_SIGNS, AGENT_COLOURS, strict=True)
)
_MOST_LETTERED_COLUMNS = 40
_NOBODY = "#EEEEEE"
_MOST_FRAMES = 100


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
            axes.text(column, row, sign, ha="center", va="center", bbox=box, **BOLD)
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


def animate_game(path: PathLike, team: Team, name: str, game: Game) -> None:
    """A GIF. The dot takes the colour of the agent that moved it there. Long games skip steps."""
    rows, columns = team.grid.cells[team.cell_of_state[[*game.states, game.final_state]]].T
    figure, _ = grid_figure(team.grid, f"A game under {name}")
    axes, canvas = figure.axes[0], FigureCanvasAgg(figure)
    (trail,) = axes.plot([], [], color="black", linewidth=1.5, animated=True)
    (dot,) = axes.plot([], [], "o", markersize=14, markeredgecolor="black", animated=True)
    caption = axes.set_title(" ", loc="right", animated=True)
    canvas.draw()
    backdrop, frames, length = canvas.copy_from_bbox(figure.bbox), [], len(game.actions)
    for step in np.unique(np.linspace(0, length, _MOST_FRAMES).round().astype(int)):
        agent = game.actions[step - 1]
        trail.set_data(columns[: step + 1], rows[: step + 1])
        dot.set(data=([columns[step]], [rows[step]]), color=AGENT_COLOURS[agent] if step else "w")
        caption.set_text(f"Step {step}: agent {agent + 1}" if step else "Start")
        canvas.restore_region(backdrop)
        for artist in (trail, dot, caption):
            figure.draw_artist(artist)
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    pauses = [250 if length < 50 else 120] * (len(frames) - 1) + [1500]
    with writing(path) as draft:
        frames[0].save(draft, save_all=True, append_images=frames[1:], duration=pauses, loop=0)
