"""Learners and an exact solver for tabular tasks, and IBL models fitted to people's choices."""

from typing import TYPE_CHECKING

from whodecides._support.lazy import lazy_exports

if TYPE_CHECKING:
    from whodecides.learning.environments import from_gymnasium
    from whodecides.learning.ibl.agent import Agent
    from whodecides.learning.ibl.learner import IBLLearner, train_many
    from whodecides.learning.qlearning import QLearner
    from whodecides.learning.settings import IBLSettings, QSettings
    from whodecides.learning.solver import Expectation, Solution, evaluate, play, solve
    from whodecides.learning.task import Games, TabularTask, repeated_choice, tabular_task
    from whodecides.learning.tracing.curves import CurveFit, fit_learning_curve
    from whodecides.learning.tracing.fits import fit_people
    from whodecides.learning.tracing.scores import trace
    from whodecides.learning.tracing.simulation import recover_parameters, simulate_choices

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
__getattr__, __dir__ = lazy_exports(__name__)
