"""Settings of the managers that learn."""

from itertools import cycle, islice
from typing import Annotated

from pydantic import Field

from whodecides.settings.base import Count, Number, Positive, Probability, Settings
from whodecides.settings.learning import POLICY_DRAWS, IBLSettings, QSettings


class ManagerQSettings(QSettings):
    """The `q` manager. Its rewards are the costs of steps, so its values count steps to go."""

    alpha: Probability = Field(default=0.3, description="The learning rate in the first game.")
    alpha_decay: Probability = Field(default=0.9998, description="Multiplies it after each game.")
    epsilon: Probability = Field(
        default=0.2, description="The chance of a random agent in the first game."
    )
    epsilon_decay: Probability = Field(default=0.9998, description="Multiplies it after each game.")
    gamma: Probability = Field(default=1.0, description="The discount on the next cell's value.")


class BanditSettings(Settings):
    """The `bandit` manager. The defaults are those of the advice paper's belief in the AI."""

    prior: tuple[Positive, Positive] = (0.1, 0.1)
    """The Beta prior on the score of each cell and agent."""
    quantile: Annotated[Number, Field(gt=0, lt=1)] = 0.9
    """The upper bound that it maximises."""


def for_team(values: tuple[float, ...], size: int) -> tuple[float, ...]:
    """One value for each agent, starting over where the list is shorter than the team."""
    return tuple(islice(cycle(values), size))


class Learning(Settings):
    """The settings of the built-in managers.

    Args:
        ibl: `IBLSettings`, or a dict of them.
        q: The learning rate, exploration and discount of `q`.
        bandit: The `prior` and the `quantile` of `bandit`.
        draws: Noisy choices in each state, from which an IBL manager's policy is estimated.
    """

    ibl: IBLSettings = IBLSettings()
    q: ManagerQSettings = ManagerQSettings()
    bandit: BanditSettings = BanditSettings()
    draws: Count = POLICY_DRAWS
