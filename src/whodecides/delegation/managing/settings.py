"""Settings of `manage`."""

from collections.abc import Collection
from typing import Annotated, Any

import yaml
from pydantic import BeforeValidator, Discriminator, Field, JsonValue, Tag

from whodecides._support.errors import InputError
from whodecides._support.settings import Count, Filled, Listed, Name, Probability, Settings
from whodecides.delegation.settings import MOST_AGENTS, Cost, GameCount, Natural

Names = Annotated[tuple[Name, ...], Filled, Listed]
_EACH_AGENT = Field(min_length=1, max_length=MOST_AGENTS)


def _keywords(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    try:
        options = yaml.safe_load(f"{{{text.replace('=', ': ')}}}")
    except yaml.YAMLError:
        options = None
    if not isinstance(options, dict) or None in options.values():
        raise ValueError(f"cannot read `{text}`. Write it as is_slippery=false")
    return options


def _named_numbers(text: Any) -> Any:
    """From `person=0.1,model=0.5`."""
    if not (isinstance(text, str) and "=" in text):
        return text
    parts = [[side.strip() for side in part.rpartition("=")[::2]] for part in text.split(",")]
    if not all(map(all, parts)) or len(dict(parts)) < len(parts):
        raise ValueError(f"cannot read `{text}`. Write each name once, as in person=0.1")
    return dict(parts)


def _budgets(text: Any) -> Any:
    if not isinstance(budgets := _named_numbers(text), dict):
        raise ValueError("name the agent and its share, as in person=0.1")
    return budgets


StepCosts = Annotated[
    Annotated[tuple[Cost, ...], _EACH_AGENT, Listed, Tag("in order")]
    | Annotated[dict[str, Cost], Tag("by name")],
    Discriminator(lambda costs: "by name" if isinstance(costs, dict) else "in order"),
    BeforeValidator(_named_numbers),
]


class ManageSettings(Settings):
    """`whodecides manage`. A setting left at null suits the task. One that would have no effect
    is refused."""

    error_rates: Annotated[tuple[Probability, ...], _EACH_AGENT, Listed] | None = None
    """For each agent, the chance of an error where it errs."""
    agents: Names | None = None
    """On a map: `shortest`, `q`, `ibl` or a saved .npz file. On a task: `best`, `random`, `q`,
    `ibl`, a table, an .npy file or `file.py:function`. With cases: their columns."""
    truth: Name | None = None
    """The column of the cases' right answers. Without it, the agents' columns hold rewards."""
    features: Names | None = None
    """The columns of cases or logs that were known before anyone acted, or `none`. By default, all
    that seem so."""
    people: Name | None = None
    """The column of cases or logs that says which person acted. By default one such as
    `participant`."""
    budget: Annotated[dict[str, Probability], BeforeValidator(_budgets)] | None = None
    """The greatest share of the cases for some agents, by name."""
    managers: Names | None = None
    """Built-in ones, `file.py:Class` or saved .npz files. By default `ibl` and `planner`."""
    fallback: Name | None = None
    """Who acts where the logs cannot tell. By default, the best agent alone."""
    start: Names | None = None
    """A map's row and column, from 0, or the states of a table in which a game can begin."""
    goal: Names | None = None
    """A map's row and column, from 0."""
    error_cells: Annotated[Natural, Field(le=10_000)] | None = None
    """So many of each kind are added to a map, at random."""
    error_share: Probability | None = None
    """Each agent errs in its own random share of a task's states. By default, in all."""
    env_options: Annotated[dict[str, JsonValue], BeforeValidator(_keywords)] | None = None
    """Arguments of `gymnasium.make`."""
    max_steps: Annotated[Count, Field(le=100_000)] | None = None
    """The step limit of a game."""
    games: GameCount | None = None
    """Training games for each new manager."""
    navigator_games: GameCount | None = None
    """Training games for each `q` or `ibl` agent."""
    handover_cost: Cost | None = None
    """For each change of agent, in steps or in the task's reward."""
    step_costs: StepCosts | None = None
    """The added cost of a step by each agent: in their order, or with cases or logs by name."""

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The `features`, with `none` spelt out."""
        return () if self.features == ("none",) else self.features

    def refuse(self, *names: str, because: str) -> None:
        """A setting that would be ignored must not pass for one that was heeded."""
        for name in names:
            if getattr(self, name) is not None:
                raise InputError(f"--{name.replace('_', '-')} {because}. Leave it out.")

    def allow_only(self, heeded: Collection[str], source: str) -> None:
        others = (name for name, _ in self if name not in heeded)
        self.refuse(*others, because=f"does not go with {source}")
