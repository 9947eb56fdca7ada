"""Delegating between agents on any tabular task, and the study of Fuchs et al. (2022).

A name is imported when it is first used, so that reading settings loads no compiled code.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whodecides.delegation.evaluation import exact_lengths, fixed_controllers, who_should_act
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
    "evaluation": "exact_lengths fixed_controllers who_should_act",
    "grids.generation": "add_error_cells generate_grid",
    "grids.grid": "Grid",
    "grids.maps": "read_map",
    "grids.navigation": "Navigator navigation_task shortest_path_navigator "
    "train_ibl_navigator train_q_navigator",
    "logs.plans": "DelegationPlan plan_from_logs",
    "logs.simulation": "simulate_logs",
    "managers.base": "Manager",
    "managers.storage": "load_manager save_manager",
    "managers.training": "Learning TeamManager train_manager",
    "policies": "best_policy erring",
    "storage": "load_navigator save_navigator",
    "tasks.files": "read_task",
    "tasks.named": "NamedTask",
    "teams": "Costs Team",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
