"""Settings of the target `delegation_managers`."""

from typing import Annotated

from pydantic import AfterValidator, Field

from whodecides._support.plugins import is_reference, split_reference
from whodecides._support.provenance import UserFiles
from whodecides._support.settings import Count, Distinct, Probability, Settings, distinct
from whodecides.delegation.managers.registry import MANAGERS, known_manager, manager_label
from whodecides.delegation.settings import (
    BanditSettings,
    Cost,
    DelegationSettings,
    GameCount,
    ManagerQSettings,
)


def _distinct_labels(names: tuple[str, ...]) -> tuple[str, ...]:
    distinct(tuple(map(manager_label, names)))
    return names


ManagerName = Annotated[str, AfterValidator(known_manager)]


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
    ] = tuple(MANAGERS)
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


def own_managers(settings: RivalSettings) -> UserFiles:
    files = {split_reference(name)[0] for name in settings.managers if is_reference(name)}
    return UserFiles("delegation_managers.managers", sorted(files))
