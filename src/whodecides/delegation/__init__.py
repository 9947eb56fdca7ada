"""Delegating between error-prone agents in a gridworld (Fuchs et al. 2022)."""

from whodecides.delegation.evaluation import exact_lengths
from whodecides.delegation.generation import add_error_cells, generate_grid
from whodecides.delegation.grid import Grid
from whodecides.delegation.navigation import (
    Navigator,
    navigation_task,
    shortest_path_navigator,
    train_ibl_navigator,
    train_q_navigator,
)
from whodecides.delegation.storage import load_navigator, save_navigator
from whodecides.delegation.teams import Costs, Team

__all__ = [
    "Costs",
    "Grid",
    "Navigator",
    "Team",
    "add_error_cells",
    "exact_lengths",
    "generate_grid",
    "load_navigator",
    "navigation_task",
    "save_navigator",
    "shortest_path_navigator",
    "train_ibl_navigator",
    "train_q_navigator",
]
