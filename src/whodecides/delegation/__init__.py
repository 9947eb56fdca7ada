"""Delegating between agents on any tabular task, and the study of Fuchs et al. (2022).

A name is imported when it is first used, so that reading settings loads no compiled code.
"""

from typing import TYPE_CHECKING

from whodecides.lazy import lazy_exports

if TYPE_CHECKING:
    from whodecides.delegation.choices import who_should_act
    from whodecides.delegation.evaluation import exact_lengths, fixed_controllers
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
    from whodecides.delegation.logs.plans import DelegationPlan, plan_from_logs
    from whodecides.delegation.logs.simulation import simulate_logs
    from whodecides.delegation.managers.base import Manager
    from whodecides.delegation.managers.storage import load_manager, save_manager
    from whodecides.delegation.managers.training import TeamManager, train_manager
    from whodecides.delegation.policies import best_policy, erring
    from whodecides.delegation.storage import load_navigator, save_navigator
    from whodecides.delegation.tasks.files import read_task
    from whodecides.delegation.tasks.named import NamedTask
    from whodecides.delegation.teams import Costs, Team
    from whodecides.settings.managers import Learning

__all__ = [
    "Costs",
    "DelegationPlan",
    "Grid",
    "Learning",
    "Manager",
    "NamedTask",
    "Navigator",
    "Team",
    "TeamManager",
    "add_error_cells",
    "best_policy",
    "erring",
    "exact_lengths",
    "fixed_controllers",
    "generate_grid",
    "load_manager",
    "load_navigator",
    "navigation_task",
    "plan_from_logs",
    "read_map",
    "read_task",
    "save_manager",
    "save_navigator",
    "shortest_path_navigator",
    "simulate_logs",
    "train_ibl_navigator",
    "train_manager",
    "train_q_navigator",
    "who_should_act",
]
_HOMES = {
    ".choices": "who_should_act",
    ".evaluation": "exact_lengths fixed_controllers",
    ".grids.generation": "add_error_cells generate_grid",
    ".grids.grid": "Grid",
    ".grids.maps": "read_map",
    ".grids.navigation": "Navigator navigation_task shortest_path_navigator "
    "train_ibl_navigator train_q_navigator",
    ".logs.plans": "DelegationPlan plan_from_logs",
    ".logs.simulation": "simulate_logs",
    ".managers.base": "Manager",
    ".managers.storage": "load_manager save_manager",
    ".managers.training": "TeamManager train_manager",
    ".policies": "best_policy erring",
    ".storage": "load_navigator save_navigator",
    ".tasks.files": "read_task",
    ".tasks.named": "NamedTask",
    "..settings.managers": "Learning",
    ".teams": "Costs Team",
}

__getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
