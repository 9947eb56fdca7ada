"""Random grids and their error cells."""

import numpy as np

from whodecides._support.checks import checked_seed, checked_settings, whole_number
from whodecides._support.errors import InputError
from whodecides._support.streams import stream
from whodecides.delegation.grids.grid import (
    AGENT_SIGNS,
    GOAL,
    JOINT,
    MOVES,
    OPEN,
    START,
    WALL,
    Cell,
    Grid,
    require_grid,
)
from whodecides.delegation.settings import MOST_AGENTS, GridSettings

_ATTEMPTS = 100


def _find_path(free: set[Cell], start: Cell, goal: Cell) -> set[Cell]:
    """The cells of some path, or none."""
    came_from, frontier = {start: start}, [start]
    for row, column in frontier:
        for cell in ((row + down, column + right) for down, right in MOVES):
            if cell in free and cell not in came_from:
                came_from[cell] = row, column
                frontier.append(cell)
    path = [goal] if goal in came_from else []
    while path and path[-1] != start:
        path.append(came_from[path[-1]])
    return set(path)


def _open_cells(settings: GridSettings, rng: np.random.Generator) -> set[Cell]:
    cells = [(row, column) for row in range(settings.rows) for column in range(settings.columns)]
    free, ends = set(cells), (settings.start, settings.goal)
    path = _find_path(free, *ends)
    for cell in (cells[index] for index in rng.permutation(len(cells))):
        if len(free) == settings.open_cells:
            break
        # Only a wall on the known path can cut the start from the goal.
        if cell not in ends and (new := _find_path(free - {cell}, *ends) if cell in path else path):
            free.remove(cell)
            path = new
    return free


def generate_grid(settings: GridSettings | None = None, seed: int = 0, number: int = 1) -> Grid:
    """Visit the cells in random order, and wall each unless that cuts the start from the goal.

    Independent random walls would almost never leave a path at the paper's 60 %.

    Args:
        settings: The size, the share of walls, the start and the goal. None gives the paper's.
        seed: Fixes all randomness.
        number: Grids with one `seed` and different numbers are independent.

    Returns:
        A grid without error cells.
    """
    settings = checked_settings(GridSettings, settings)
    rng = stream(checked_seed(seed), "walls", whole_number("number", number))
    for _ in range(_ATTEMPTS):
        free = _open_cells(settings, rng)
        if len(free) == settings.open_cells:
            layout = np.full((settings.rows, settings.columns), WALL)
            layout[tuple(np.transpose(list(free)))] = OPEN
            layout[settings.start], layout[settings.goal] = START, GOAL
            return Grid(tuple(map("".join, layout)))
    raise InputError(f"No path was left by {_ATTEMPTS} tries at so many walls. Lower `grid.walls`.")


def add_error_cells(
    grid: Grid, level: int, agents: int = 2, seed: int = 0, number: int = 1
) -> Grid:
    """Turn random open cells into error cells. Each level holds the one before.

    Args:
        grid: The map.
        level: The number of cells for each agent, and of joint ones.
        agents: The number of agents.
        seed: Fixes all randomness.
        number: The grid's number, as in `generate_grid`.

    Returns:
        A new grid.
    """
    require_grid(grid)
    level, agents = whole_number("level", level), whole_number("agents", agents, 1, MOST_AGENTS)
    seed, number = checked_seed(seed), whole_number("number", number)
    free = stream(seed, "error cells", number).permutation(np.flatnonzero(grid.signs == OPEN))
    if (needed := (agents + 1) * level) > len(free):
        raise InputError(
            f"{level} error cells of each kind need {needed} free cells, but the map has "
            f"{len(free)}. Ask for {len(free) // (agents + 1)} at most."
        )
    signs = grid.signs.copy()
    signs[free[:needed]] = [*AGENT_SIGNS[:agents], JOINT] * level
    return grid.with_signs(signs)
