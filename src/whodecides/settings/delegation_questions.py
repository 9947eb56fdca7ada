"""Settings of the targets that go beyond the delegation paper."""

import re
from itertools import cycle, islice
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from whodecides.errors import InputError
from whodecides.settings.base import Count, Number, Positive, Probability, Settings
from whodecides.settings.delegation import DelegationSettings, GameCount, NavigatorKind
from whodecides.settings.learning import QSettings

BUILT_IN_MANAGERS = ("ibl", "q", "bandit", "planner")
_TAKEN = "|".join([*BUILT_IN_MANAGERS, "random", "optimal", r"solo_\d"])
Cost = Annotated[Number, Field(ge=0, le=1e6)]
Reading = Literal["default_utility_0", "no_bumps", "carried"]
_READINGS: dict[str, dict[str, Any]] = {
    "default_utility_0": {"ibl": {"default_utility": 0}},
    "no_bumps": {"errors_bump": False},
    "carried": {"manager": {"carried": True}},
}


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(set(values)) < len(values):
        raise ValueError("lists a value twice. Remove the repeat")
    return values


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


def _distinct_labels(names: tuple[str, ...]) -> tuple[str, ...]:
    _distinct(tuple(map(manager_label, names)))
    return names


Distinct = AfterValidator(_distinct)
ManagerName = Annotated[str, AfterValidator(known_manager)]


def for_team(values: tuple[float, ...], size: int) -> tuple[float, ...]:
    """One value for each agent, starting over where the list is shorter than the team."""
    return tuple(islice(cycle(values), size))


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


class CostStudySettings(Settings):
    """Handovers and agents' time that cost something, at the highest level."""

    handover: Annotated[tuple[Cost, ...], Field(min_length=1), Distinct] = (0, 0.1, 0.3, 1, 3)
    """The costs of a handover to compare, in steps."""
    steps: Annotated[tuple[Cost, ...], Field(min_length=1)] = (0, 0.1)
    """The added cost of a step by each agent. A short list starts over."""
    error_rates: Annotated[tuple[Probability, ...], Field(min_length=1)] = (0.25, 0.25)
    """One for each agent. A short list starts over."""
    games: GameCount = 2_000
    """Training games."""


class ChangeStudySettings(Settings):
    """Error rates that change part-way, at the highest level."""

    before: Annotated[tuple[Probability, ...], Field(min_length=1)] = (0, 0.25)
    """One for each agent. A short list starts over."""
    after: Annotated[tuple[Probability, ...], Field(min_length=1)] = (0.75, 0.25)
    """One for each agent. A short list starts over."""
    games_before: GameCount = 2_000
    """Games before the change."""
    games_after: GameCount = 5_000
    """Games after it."""


class RivalSettings(Settings):
    """The target `delegation_managers`. It takes all else from `delegation`, and its IBL manager
    always runs on the fast engine."""

    managers: Annotated[
        tuple[ManagerName, ...], Field(min_length=1), AfterValidator(_distinct_labels)
    ] = BUILT_IN_MANAGERS
    """Any of `ibl`, `q`, `bandit` and `planner`, or your own as `your_file.py:YourClass`."""
    early_games: GameCount = 100
    """Games at every level. At the highest, they go on to `delegation.manager.games`."""
    draws: Annotated[Count, Field(le=1_000_000)] = 500
    """Noisy choices in each cell, from which an IBL manager's policy is estimated for scoring."""
    q: ManagerQSettings = ManagerQSettings()
    bandit: BanditSettings = BanditSettings()
    costs: CostStudySettings = CostStudySettings()
    change: ChangeStudySettings = ChangeStudySettings()

    def job_mb(self, main: DelegationSettings) -> float:
        """With costs, hardly any two games have the same outcome."""
        changing = self.change.games_before + self.change.games_after
        plain = main.job_mb(max(main.manager.games, self.early_games, changing))
        return max(plain, main.job_mb(self.costs.games, outcomes_repeat=False))


class SweepSettings(Settings):
    """The target `delegation_sweeps`. Each variant changes one thing in `delegation`."""

    levels: Count = 3
    """How many levels to run, spread evenly down from the highest. Readings run them all."""
    walls: Annotated[tuple[Probability, ...], Distinct] = (0.4, 0.5, 0.7)
    """Other shares of walls."""
    equal_rates: Annotated[tuple[Probability, ...], Distinct] = (0.5, 0.75)
    """Other error rates, the same for all agents."""
    teams: Annotated[
        tuple[Annotated[tuple[NavigatorKind, ...], Field(min_length=2)], ...], Distinct
    ] = (
        ("q", "q"),
        ("ibl", "ibl"),
        ("q", "ibl", "q"),
        ("q", "ibl", "q", "ibl"),
    )
    """Other teams. One of another size goes up to as many error cells as fit, and its added agents
    repeat each scenario's error rates."""
    readings: Annotated[tuple[Reading, ...], Distinct] = (
        "default_utility_0",
        "no_bumps",
        "carried",
    )
    """Other readings of the paper."""

    def spread(self, levels: tuple[int, ...]) -> tuple[int, ...]:
        last, gaps = len(levels) - 1, max(self.levels - 1, 1)
        places = {round(last - last * step / gaps) for step in range(min(self.levels, len(levels)))}
        return levels if self.levels > last else tuple(levels[place] for place in sorted(places))

    def _changes(self, base: DelegationSettings) -> dict[str, dict[str, Any]]:
        size = len(base.team)
        return (
            {f"walls_{100 * share:g}": {"grid": {"walls": share}} for share in self.walls}
            | {f"rates_{rate:g}": {"scenarios": [(rate,) * size]} for rate in self.equal_rates}
            | {
                "team_" + "_".join(team): {
                    "team": team,
                    "scenarios": list(
                        dict.fromkeys(for_team(s, len(team)) for s in base.scenarios)
                    ),
                }
                for team in self.teams
            }
            | {reading: _READINGS[reading] for reading in self.readings}
        )

    def variants(self, base: DelegationSettings) -> dict[str, DelegationSettings | str]:
        """Each variant's settings, or the reason why it cannot run on this base."""
        variants: dict[str, DelegationSettings | str] = {}
        for name, changes in self._changes(base).items():
            try:
                variant = base.changed(**changes, levels=[0])
                levels = tuple(level for level in base.levels if level <= variant.highest_level)
                if len(variant.team) != len(base.team):
                    levels = tuple(range(base.levels[0], variant.highest_level + 1))
                levels = levels if name in self.readings else self.spread(levels or base.levels)
                variants[name] = variant.changed(levels=levels)
            except InputError as reason:
                variants[name] = str(reason)
        return variants
