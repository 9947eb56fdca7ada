"""What `manage` was asked for, and the steps that a map and a task have in common."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from whodecides._support.errors import InputError, naming
from whodecides._support.plugins import is_reference, split_reference
from whodecides._support.streams import stream_key
from whodecides.delegation.comparison import Comparison
from whodecides.delegation.managers.registry import ALWAYS_SHOWN
from whodecides.delegation.managers.storage import save_manager
from whodecides.delegation.managers.training import TeamManager
from whodecides.delegation.storage import SAVED
from whodecides.delegation.teams import Costs

RESULTS = ("report.html", "states.csv", "who_acts.png", "who_acts.pdf", "who_acts.csv")


@dataclass(frozen=True)
class Request:
    """Each field is an option. None means that it was not given."""

    source: str | None
    out: Path
    error_rates: list[float] | None
    agents: list[str] | None
    managers: list[str] | None
    start: str | None
    goal: str | None
    error_cells: int | None
    error_share: float | None
    env_options: str | None
    max_steps: int | None
    games: int | None
    navigator_games: int | None
    handover_cost: float | None
    step_costs: list[float] | None
    logs: list[Path] | None
    fallback: str | None
    seed: int

    def refuse(self, *options: str, because: str) -> None:
        """An option that would be ignored must not pass for one that was heeded."""
        for option in options:
            if getattr(self, option) is not None:
                raise InputError(f"--{option.replace('_', '-')} {because}. Leave it out.")

    @property
    def learning_managers(self) -> list[str]:
        named = self.managers or ["ibl", "planner"]
        return [name for name in named if name not in ALWAYS_SHOWN]

    def costs(self, agents: int) -> Costs | None:
        if self.handover_cost is None and not self.step_costs:
            return None
        with naming("--handover-cost"):
            Costs(self.handover_cost or 0)
        with naming("--step-costs"):
            if len(self.step_costs or ()) not in (0, agents):
                raise InputError(f"Give {agents} step costs, one for each agent.")
            return Costs(self.handover_cost or 0, self.step_costs or ())

    def lesson(self, number: int, kind: str) -> tuple[int, str]:
        """The seed and the label with which an agent learns."""
        return stream_key(self.seed, "navigator", number), f"Agent {number} ({kind})"

    def files(self, kinds: Iterable[str] = ()) -> list[Path]:
        """The user's files among the task, the agents and the managers. `kinds` are no files."""
        entries = [
            *([self.source] if self.source else []),
            *(entry for entry in self.agents or () if entry not in kinds),
            *(entry for entry in self.learning_managers if "." in entry),
        ]
        paths = [Path(split_reference(e)[0] if is_reference(e) else e) for e in entries]
        return [path for path in dict.fromkeys(paths) if path.is_file()]


def manager_files(managers: Mapping[str, TeamManager]) -> dict[str, TeamManager]:
    trained = (manager for entry, manager in managers.items() if not entry.endswith(SAVED))
    return {f"manager_{manager.name}{SAVED}": manager for manager in trained}


def training_of(managers: Mapping[str, TeamManager], games: int) -> str:
    return f" New managers play {games:,} games." * bool(manager_files(managers))


def save_managers(folder: Path, managers: Mapping[str, TeamManager], found: Comparison) -> None:
    for name, manager in manager_files(managers).items():
        save_manager(folder / name, manager, found.policies[manager.name])


def warn(warnings: Iterable[str]) -> list[str]:
    """Print them at once, and return them for the report."""
    sentences = list(warnings)
    for sentence in sentences:
        print(f"Warning: {sentence}", file=sys.stderr)
    return sentences
