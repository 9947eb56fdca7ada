"""Settings of the managers that learn."""

import re
from itertools import cycle, islice
from typing import Annotated

from pydantic import Field

from whodecides.errors import InputError
from whodecides.settings.base import Number, Positive, Probability, Settings
from whodecides.settings.learning import QSettings

BUILT_IN_MANAGERS = ("ibl", "q", "bandit", "planner")
_TAKEN = "|".join([*BUILT_IN_MANAGERS, "random", "optimal", r"solo_\d"])


def known_manager(name: str) -> str:
    if name not in BUILT_IN_MANAGERS and not re.fullmatch(r".+\.py:\w+", name):
        raise InputError(
            f"`{name}` is no manager. Use {', '.join(BUILT_IN_MANAGERS)} "
            "or `your_file.py:YourClass`"
        )
    if name not in BUILT_IN_MANAGERS and re.fullmatch(_TAKEN, manager_label(name)):
        raise InputError(f"`{manager_label(name)}` is a built-in name. Rename the class")
    return name


def manager_label(name: str) -> str:
    """What tables call it."""
    return name.rpartition(":")[2]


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
