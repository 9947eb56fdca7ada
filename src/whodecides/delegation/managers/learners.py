"""The general learners, as managers."""

from whodecides.delegation.settings import Learning
from whodecides.delegation.teams import Team
from whodecides.learning.ibl.learner import IBLLearner
from whodecides.learning.qlearning import QLearner


def ibl_manager(team: Team, settings: Learning, seed: int) -> IBLLearner:
    return IBLLearner(team.cost_task(), settings.ibl, seed)


def q_manager(team: Team, settings: Learning, seed: int) -> QLearner:
    return QLearner(team.cost_task(), settings.q, seed)
