"""Reading a table of episodes: who did what in which state."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from whodecides._support.arrays import Floats
from whodecides._support.checks import require
from whodecides.delegation.cases.features import (
    columns_of,
    earlier_columns,
    encoded,
    features_of,
    people_column,
    people_of,
)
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
from whodecides.tables.spelling import name_key

END = "(end)"
_NAMES = ("agent", "episode", "state", "action", "next_state")
_MEANT = (*_NAMES, "step", "reward", "ends", "terminated", "terminal", "done", "truncated")
_ROOM = 10


@dataclass(frozen=True)
class Episodes:
    steps: pd.DataFrame
    """In order, all as numbers: `episode`, `unit`, `person` (or −1), `agent`, `state` and `action`,
    and for an unknown task `next_state` and `ends`, and any `reward`. Units are independent of each
    other: people where they are named, and otherwise episodes."""
    features: Floats
    """By [step, feature]: what else was known before the step."""
    columns: list[str]
    """The columns behind the features."""
    people: str | None
    """The column that names them."""
    agents: tuple[str, ...]
    states: tuple[str, ...]
    actions: tuple[str, ...]
    max_steps: int
    notes: list[str]
    files: list[Path]


def _ordered(data: UserTable, agent: Any, person: Any) -> pd.DataFrame:
    """Agents and people may share an episode. If their steps clash, each numbers its own."""
    episode = labels(data, "episode")
    number = numbered(data, episode, in_order(episode), "episode")
    steps = pd.DataFrame({"episode": number, "step": filled_numbers(data, "step")})
    steps = steps.assign(agent=agent, person=person)
    data.refuse(
        steps.duplicated(),
        "this agent, episode and step stand on an earlier row too. Give each episode its own "
        "name, or remove the repeat.",
    )
    for owners in ([], ["agent"], ["person"], ["agent", "person"]):
        if not steps.duplicated([*owners, "episode", "step"]).any():
            break
    steps["episode"] = steps.groupby([*owners, "episode"]).ngroup()
    # Episodes of one name may be one case, shown to each agent, so they stay together.
    named = steps["person"].where(steps["person"] >= 0)
    unit = named.fillna(named.groupby(steps["episode"]).transform("min"))
    steps["unit"] = pd.factorize(unit.fillna(pd.Series(number + person.max() + 1)), sort=True)[0]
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
    stated, longest = stated_ends(data), last & (length == (max_steps or length.max()))
    ends = last if stated is None else pd.Series(stated)[steps.index]
    cut = data.flags("truncated")[steps.index] if data.has("truncated") else None
    data.refuse(
        ((ends if cut is None else ends | cut) & ~last).sort_index(),
        "the episode ends here, yet has later steps.",
    )
    if cut is not None:
        # Gymnasium may set both flags at once, and `terminated` then holds. `done` is either.
        if not any(map(data.has, ("ends", "terminated", "terminal"))):
            ends = ends & ~cut
        timed_out = longest & cut
    elif ends[last].all():  # a column `done` marks episodes that ran out of time as well
        passed = pd.MultiIndex.from_frame(steps[["state", "action", "next_state"]])
        survived = passed.isin(passed[~last])
        timed_out = longest & steps["next_state"].isin(steps["state"])
        timed_out &= survived | (stated is None)
        ends = last & ~timed_out
        if doubtful := int((ends & survived).sum()):
            notes.append(
                f"{doubtful:,} episodes stop at a step after which others go on. They are taken "
                "to have ended there. If they were cut short, mark them in a column `truncated`."
            )
    else:
        timed_out = longest & ~ends
    if max_steps is None and timed_out.any():
        max_steps = int(length.max())
        notes.append(f"The step limit is taken to be {max_steps:,}, where the longest logs stop.")
    return ends, max_steps or min(_ROOM * int(length.max()), MOST_STEPS)


def _earlier(
    data: UserTable, steps: pd.DataFrame, people: str | None, acted: Any, notes: list[str]
) -> list[str]:
    rows = steps.sort_index()
    results = rows[["reward" if "reward" in rows else "action"]]
    taken, count = [*_MEANT, people or ""], rows["episode"].nunique()
    kept, warnings = earlier_columns(data, taken, results, acted, rows["state"].to_numpy(), count)
    notes += warnings
    return kept


def _history(steps: pd.DataFrame) -> pd.DataFrame:
    """Where agents take turns, one may be called in because the episode is long or going badly."""
    games = steps.groupby("episode")
    if games["agent"].nunique().max() == 1:
        return steps[[]]
    history = pd.DataFrame({"step": games.cumcount()})
    if "reward" in steps:
        history["reward so far"] = games["reward"].cumsum() - steps["reward"]
    return history


def read_episodes(
    logs: Any,
    known: NamedTask | None,
    max_steps: int | None,
    features: Sequence[str] | None = None,
    people: str | None = None,
) -> Episodes:
    data = read_data(logs, wanted=("step", "reward"), text=_NAMES)
    who = labels(data, "agent")
    here = labels(data, "state", known.states if known else ())
    move = labels(data, "action", known.actions if known else ())
    agents, notes = in_order(who), list[str]()
    require(
        2 <= len(agents) <= MOST_AGENTS,
        f"The logs must hold 2 to {MOST_AGENTS} agents, not {len(agents)}. Check `agent`.",
    )
    agent = numbered(data, who, agents, "agent")
    acted = agent[:, None] == np.arange(len(agents))
    for name in features or ():
        require(
            name_key(name) not in set(map(name_key, _MEANT)) - {"step", "episode"},
            f"The column `{name}` has its own meaning in logs. Leave it out of the features.",
        )
    people = people_column(data, people, [*_MEANT, *(features or ())], acted)
    steps = _ordered(data, agent, people_of(data, people, acted))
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
        if "reward" in data.table and is_numeric_dtype(logged := data.table["reward"]):
            steps = steps.assign(reward=logged) if np.isfinite(logged).all() else steps
    else:
        steps["ends"], max_steps = _results(data, steps, max_steps, notes)
    if (longest := int(np.bincount(steps["episode"]).max())) > max_steps:
        notes.append(f"Episodes have up to {longest:,} steps, but games are cut at {max_steps:,}.")
    history = _history(steps) if features is None else steps[[]]
    if features is None:
        features = _earlier(data, steps, people, acted, notes)
    used = features_of(data, features)
    return Episodes(
        steps=steps.reset_index(drop=True),
        features=np.hstack([encoded(data, used)[steps.index], history.to_numpy(float)]),
        columns=[*columns_of(used), *history],
        people=people if steps["person"].max() >= 0 else None,
        agents=agents,
        states=states,
        actions=actions,
        max_steps=max_steps,
        notes=[*data.warnings, *data.notes, *notes],
        files=data.files,
    )
