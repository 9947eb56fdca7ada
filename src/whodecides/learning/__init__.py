"""Learners and an exact solver for tabular tasks. None of them knows what a grid is."""

from whodecides.learning.environments import from_gymnasium
from whodecides.learning.ibl.agent import Agent
from whodecides.learning.ibl.learner import IBLLearner
from whodecides.learning.ibl.population import train_many
from whodecides.learning.qlearning import QLearner
from whodecides.learning.solver import Expectation, Solution, evaluate, play, solve
from whodecides.learning.task import Games, TabularTask, repeated_choice, tabular_task
from whodecides.settings.learning import IBLSettings, QSettings

__all__ = [
    "Agent",
    "Expectation",
    "Games",
    "IBLLearner",
    "IBLSettings",
    "QLearner",
    "QSettings",
    "Solution",
    "TabularTask",
    "evaluate",
    "from_gymnasium",
    "play",
    "repeated_choice",
    "solve",
    "tabular_task",
    "train_many",
]
