"""Delegating between error-prone agents in a gridworld (Fuchs et al. 2022)."""

from whodecides.delegation.evaluation import exact_lengths
from whodecides.delegation.grids.generation import add_error_cells, generate_grid
from whodecides.delegation.grids.grid import Grid
from whodecides.delegation.grids.maps import read_map
from whodecides.delegation.grids.navigation import (
    Navigator,
    navigation_task,
    shortest_path_navigator,
    train_ibl_navigator,
    train_q_navigator,
)
from whodecides.delegation.managers.base import Manager
from whodecides.delegation.managers.storage import load_manager, save_manager
from whodecides.delegation.managers.training import Learning, TeamManager, train_manager
from whodecides.delegation.storage import load_navigator, save_navigator
from whodecides.delegation.teams import Costs, Team

__all__ = [
    "Costs",
    "Grid",
    "Learning",
    "Manager",
    "Navigator",
    "Team",
    "TeamManager",
    "add_error_cells",
    "exact_lengths",
    "generate_grid",
    "load_manager",
    "load_navigator",
    "navigation_task",
    "read_map",
    "save_manager",
    "save_navigator",
    "shortest_path_navigator",
    "train_ibl_navigator",
    "train_manager",
    "train_q_navigator",
]
