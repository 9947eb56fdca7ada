"""Reading a table of episodes: who did what in which state."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.checks import require
from whodecides.delegation.settings import MOST_AGENTS
from whodecides.delegation.tasks.named import (
    NamedTask,
    filled_numbers,
    in_order,
    labels,
    numbered,
    stated_ends,
)
from whodecides.learning.task import MOST_STEPS
from whodecides.tables import UserTable, read_data

END = "(end)"
_NAMES = ("agent", "episode", "state", "action", "next_state")
_ROOM = 10


@dataclass(frozen=True)
class Episodes:
    steps: pd.DataFrame
    """In order, all as numbers: `episode`, `agent`, `state` and `action`, and for an unknown task
    `next_state`, `reward` and `ends`."""
    agents: tuple[str, ...]
    states: tuple[str, ...]
    actions: tuple[str, ...]
    max_steps: int
    notes: list[str]
    files: list[Path]


def _ordered(data: UserTable, agent: Any) -> pd.DataFrame:
    """Agents may share an episode. If their steps clash, each numbers its own episodes."""
    episode = labels(data, "episode")
    number = numbered(data, episode, in_order(episode), "episode")
    steps = pd.DataFrame({"episode": number, "step": filled_numbers(data, "step"), "agent": agent})
    if steps.duplicated(["episode", "step"]).any():
        data.refuse(
            steps.duplicated(),
            "this agent, episode and step stand on an earlier row too. Give each episode its own "
            "name, or remove the repeat.",
        )
        steps["episode"] = steps.groupby(["agent", "episode"]).ngroup()
    steps = steps.sort_values(["episode", "step"])
    jump = steps.groupby("episode")["step"].diff()
    data.refuse(
        (jump.notna() & (jump != 1)).sort_index(),
        "the step before this one is missing. Number each episode's steps without gaps.",
    )
    return steps


def _check_against(data: UserTable, steps: pd.DataFrame, known: NamedTask) -> None:
    """States that count from 1, or the wrong map, would otherwise pass."""
    task, name = known.task, known.states
    following = steps.groupby("episode")["state"].shift(-1)
    pair = steps["state"] * task.actions + steps["action"]
    possible = (task.pairs() * task.states + task.next_state)[~task.ends]
    data.refuse(
        (following.notna() & ~(pair * task.states + following).isin(possible)).sort_index(),
        lambda row: (
            f"in the task, this action cannot lead from state `{name[steps['state'][row]]}` "
            f"to the next step's `{name[int(following[row])]}`. Is it the task that was played?"
        ),
    )


def _results(
    data: UserTable, steps: pd.DataFrame, max_steps: int | None, notes: list[str]
) -> tuple[pd.Series, int]:
    """Which steps end their episode, and the step limit."""
    following = steps.groupby("episode")["state"].shift(-1)
    last, length = following.isna(), steps.groupby("episode")["state"].transform("size")
    data.refuse(
        (~last & (following != steps["next_state"])).sort_index(),
        "`next_state` is not the `state` of the next step. Make them agree.",
    )
    goes_on, stated = steps["next_state"].isin(steps["state"]), stated_ends(data)
    if stated is not None:
        ends = pd.Series(stated)[steps.index]
        data.refuse((ends & ~last).sort_index(), "the episode ends here, yet has later steps.")
    # A `done` column marks episodes that ran out of time as well.
    unstated = stated is None or bool(ends[last].all())
    passed = pd.MultiIndex.from_frame(steps[["state", "action", "next_state"]])
    ordinary = goes_on if stated is None else goes_on & passed.isin(passed[~last])
    timed_out = last & (length == (max_steps or length.max())) & (ordinary if unstated else ~ends)
    if unstated:
        ends = last & ~timed_out
        if doubtful := int((ends & passed.isin(passed[~last])).sum()):
            notes.append(
                f"{doubtful:,} episodes stop at a step after which others go on. They are taken "
                "to have ended there. If they were cut short, mark true ends in a column `ends`."
            )
    if max_steps is None and timed_out.any():
        max_steps = int(length.max())
        notes.append(f"The step limit is taken to be {max_steps:,}, where the longest logs stop.")
    return ends, max_steps or min(_ROOM * int(length.max()), MOST_STEPS)


def read_episodes(logs: Any, known: NamedTask | None, max_steps: int | None) -> Episodes:
    data = read_data(logs, wanted=("step", "reward"), text=_NAMES)
    who = labels(data, "agent")
    here = labels(data, "state", known.states if known else ())
    move = labels(data, "action", known.actions if known else ())
    agents, notes = in_order(who), list[str]()
    require(
        2 <= len(agents) <= MOST_AGENTS,
        f"The logs must hold 2 to {MOST_AGENTS} agents, not {len(agents)}. Check `agent`.",
    )
    steps = _ordered(data, numbered(data, who, agents, "agent"))
    if known:
        states, actions = known.states, known.actions
    else:
        require(
            data.has("reward") and data.has("next_state"),
            "Without a task, the logs need the columns `reward` and `next_state`. Add them, or "
            "give the task.",
        )
        there = labels(data, "next_state", set(here), may_be_empty=True).replace("", END)
        states, actions = in_order(here, there), in_order(move)
        steps["next_state"] = numbered(data, there, states, "state")[steps.index]
        steps["reward"] = filled_numbers(data, "reward")[steps.index]
    steps["state"] = numbered(data, here, states, "state")[steps.index]
    steps["action"] = numbered(data, move, actions, "action")[steps.index]
    if known:
        _check_against(data, steps, known)
        max_steps = max_steps or known.task.max_steps
    else:
        steps["ends"], max_steps = _results(data, steps, max_steps, notes)
    if (longest := int(np.bincount(steps["episode"]).max())) > max_steps:
        notes.append(f"Episodes have up to {longest:,} steps, but games are cut at {max_steps:,}.")
    notes = [*data.warnings, *data.notes, *notes]
    return Episodes(
        steps.reset_index(drop=True), agents, states, actions, max_steps, notes, data.files
    )
