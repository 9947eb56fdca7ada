"""Defaults that follow a map's size, and a refusal of what would exhaust memory."""

from whodecides._support.errors import InputError
from whodecides._support.settings import MEMORY_LIMIT_MB
from whodecides.delegation.grids.grid import Grid
from whodecides.delegation.settings import GameSettings, ManagerSettings
from whodecides.learning.settings import IBLSettings
from whodecides.learning.task import MOST_STEPS

_STEPS_IN_TRAINING = 5_000_000
_BYTES_PER_INSTANCE = 3 * IBLSettings().bytes_per_instance  # while its arrays double


def default_step_limit(grid: Grid) -> int:
    """The paper's limit is about six times its grids' shortest paths."""
    paper = GameSettings().max_steps
    return min(max(paper, 6 * grid.shortest_path, len(grid.cells) // 4), MOST_STEPS)


def default_manager_games(grid: Grid) -> int:
    return min(ManagerSettings().games, _STEPS_IN_TRAINING // grid.shortest_path)


def require_memory(megabytes: float, work: str, remedy: str) -> None:
    if megabytes > MEMORY_LIMIT_MB:
        raise InputError(
            f"{work} could need {megabytes / 1000:,.0f} GB, over the limit of "
            f"{MEMORY_LIMIT_MB // 1000}. {remedy}"
        )


def ibl_megabytes(options: int, outcomes: float, decisions: float) -> float:
    return min(options * outcomes, decisions) * _BYTES_PER_INSTANCE / 1e6
