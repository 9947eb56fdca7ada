"""The agents that `manage` is given for a map: by kind, or saved."""

from typing import get_args

from whodecides._support.errors import InputError
from whodecides._support.progress import progress
from whodecides.delegation.grids.grid import Grid
from whodecides.delegation.grids.navigation import (
    Navigator,
    errorless_result,
    shortest_path_navigator,
    train_navigator,
)
from whodecides.delegation.grids.sizing import ibl_megabytes, require_memory
from whodecides.delegation.settings import GameSettings, NavigatorKind
from whodecides.delegation.storage import SAVED, load_navigator
from whodecides.delegation.study import DETOUR
from whodecides.delegation.teams import Team


def given_navigator(entry: str, grid: Grid) -> Navigator:
    """For an agent that has yet to learn, one that takes shortest paths stands in."""
    if entry.endswith(SAVED):
        return load_navigator(entry)
    if entry not in get_args(NavigatorKind):
        raise InputError(f"`{entry}` is no agent. Use q, ibl, shortest or a {SAVED} file.")
    return shortest_path_navigator(grid)


def check_memory(grid: Grid, limit: int, games: int) -> None:
    need = ibl_megabytes(4 * len(grid.cells), limit, limit * games)
    require_memory(need, "An IBL agent", "Lower --navigator-games or --max-steps.")


def learnt_navigator(
    kind: str, grid: Grid, game: GameSettings, games: int, seed: int, label: str
) -> Navigator:
    with progress(label, games) as advance:
        return train_navigator(kind, grid, games, seed, game=game, advance=advance)


def unlearnt(team: Team) -> list[str]:
    """A warning for each agent that takes a long way even without errors."""
    path, warnings = team.grid.shortest_path, []
    for number, agent in enumerate(team.agents, 1):
        result = errorless_result(agent, team.grid, team.game)
        if result.length > DETOUR * path:
            warnings.append(
                f"Agent {number} ({agent.kind}) has not learnt the map. Without errors it takes "
                f"{result.length:,.1f} steps for a path of {path:,}, and arrives in "
                f"{result.success_rate:.0%} of games. Raise --navigator-games, or use `shortest`."
            )
    return warnings
