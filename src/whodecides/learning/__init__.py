"""Learners and an exact solver for tabular tasks, and IBL models fitted to people's choices."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whodecides.learning.environments import from_gymnasium
from whodecides.learning.ibl.agent import Agent
from whodecides.learning.ibl.learner import IBLLearner
from whodecides.learning.ibl.population import train_many
from whodecides.learning.qlearning import QLearner
from whodecides.learning.solver import Expectation, Solution, evaluate, play, solve
from whodecides.learning.task import Games, TabularTask, repeated_choice, tabular_task
from whodecides.settings.learning import IBLSettings, QSettings

if TYPE_CHECKING:
    from whodecides.learning.tracing.curves import CurveFit, fit_learning_curve
    from whodecides.learning.tracing.fits import fit_people
    from whodecides.learning.tracing.scores import trace
    from whodecides.learning.tracing.simulation import recover_parameters, simulate_choices

_TRACING = {  # imported when first asked for, since they bring pandas along
    "CurveFit": "curves",
    "fit_learning_curve": "curves",
    "fit_people": "fits",
    "recover_parameters": "simulation",
    "simulate_choices": "simulation",
    "trace": "scores",
}


def __getattr__(name: str) -> Any:
    if name not in _TRACING:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.tracing.{_TRACING[name]}"), name)


def __dir__() -> list[str]:
    return __all__


__all__ = [
    "Agent",
    "CurveFit",
    "Expectation",
    "Games",
    "IBLLearner",
    "IBLSettings",
    "QLearner",
    "QSettings",
    "Solution",
    "TabularTask",
    "evaluate",
    "fit_learning_curve",
    "fit_people",
    "from_gymnasium",
    "play",
    "recover_parameters",
    "repeated_choice",
    "simulate_choices",
    "solve",
    "tabular_task",
    "trace",
    "train_many",
]
