"""Delegating between agents on any tabular task, and the study of Fuchs et al. (2022)."""

from typing import TYPE_CHECKING

from whodecides._support.lazy import lazy_exports

if TYPE_CHECKING:
    from whodecides.delegation.cases.plans import CasePlan, plan_from_cases
    from whodecides.delegation.cases.rules import Rule, load_rule
    from whodecides.delegation.choices import who_should_act
    from whodecides.delegation.evaluation import exact_lengths, fixed_controllers
    from whodecides.delegation.grids.generation import add_error_cells, generate_grid
    from whodecides.delegation.grids.grid import Grid, read_map
    from whodecides.delegation.grids.navigation import (
        Navigator,
        navigation_task,
        shortest_path_navigator,
        train_ibl_navigator,
        train_q_navigator,
    )
    from whodecides.delegation.logs.plans import DelegationPlan, plan_from_logs
    from whodecides.delegation.logs.simulation import simulate_logs
    from whodecides.delegation.managers.storage import load_manager, save_manager
    from whodecides.delegation.managers.training import Manager, TeamManager, train_manager
    from whodecides.delegation.policies import best_policy, erring
    from whodecides.delegation.settings import Learning
    from whodecides.delegation.storage import load_navigator, save_navigator
    from whodecides.delegation.tasks.files import read_task
    from whodecides.delegation.tasks.named import NamedTask
    from whodecides.delegation.teams import Costs, Team

__all__ = [
    "CasePlan",
    "Costs",
    "DelegationPlan",
    "Grid",
    "Learning",
    "Manager",
    "NamedTask",
    "Navigator",
    "Rule",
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
    "load_rule",
    "navigation_task",
    "plan_from_cases",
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
__getattr__, __dir__ = lazy_exports(__name__)
