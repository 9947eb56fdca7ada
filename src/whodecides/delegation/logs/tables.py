"""The agents and the task as all the logs show them: in tables, and as a team."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from whodecides._support.arrays import Floats
from whodecides.delegation.logs.episodes import Episodes
from whodecides.delegation.logs.evidence import Model
from whodecides.delegation.teams import Costs, Team
from whodecides.learning.task import TabularTask, tabular_task

_RESULT = ["state", "action", "next_state", "ends"]


def _with_intervals(rows: pd.DataFrame, total: pd.Series) -> pd.DataFrame:
    """Jeffreys' intervals."""
    count, rest = rows["count"], total - rows["count"]
    low, high = (betaincinv(count + 0.5, rest + 0.5, tail) for tail in (0.025, 0.975))
    ends = {"low": low.where(count > 0, 0), "high": high.where(rest > 0, 1)}
    return rows.assign(probability=count / total, **ends)


def _named(rows: pd.DataFrame, names: Episodes) -> pd.DataFrame:
    lists = {"agent": (*names.agents, ""), "action": names.actions}
    lists |= dict.fromkeys(("state", "next_state"), names.states)
    return rows.assign(**{c: np.array(of)[rows[c]] for c, of in lists.items() if c in rows})


def _counts(steps: pd.DataFrame, shape: tuple[int, int, int], weight: Floats | None) -> Floats:
    """By [agent, state, action]."""
    cell = np.ravel_multi_index((steps["agent"], steps["state"], steps["action"]), shape)
    return np.bincount(cell, weight, int(np.prod(shape))).reshape(shape).astype(float)


def policy_table(episodes: Episodes) -> pd.DataFrame:
    """Every action, in each state where the agent has acted."""
    shape = len(episodes.agents), len(episodes.states), len(episodes.actions)
    counts = _counts(episodes.steps, shape, None)
    total = np.broadcast_to(counts.sum(axis=2, keepdims=True), shape)
    where = np.nonzero(total)
    rows = pd.DataFrame(dict(zip(("agent", "state", "action"), where, strict=True)))
    rows["count"] = counts[where].astype(int)
    return _named(_with_intervals(rows, pd.Series(total[where])), episodes)


def transition_table(episodes: Episodes, pooled: bool) -> pd.DataFrame:
    """The `agent` is empty if they are pooled."""
    steps = episodes.steps.assign(agent=-1) if pooled else episodes.steps
    rewards = steps.groupby(["agent", *_RESULT])["reward"]
    rows = rewards.agg(reward="mean", reward_se="sem", count="size").reset_index()
    total = rows.groupby(["agent", "state", "action"])["count"].transform("sum")
    table = _named(_with_intervals(rows.astype({"ends": int}), total), episodes)
    return table[[*table.columns[1:], "agent"]]


def _estimated_task(steps: pd.DataFrame, shape: tuple[int, int], max_steps: int) -> TabularTask:
    """An action that nobody took ends the game."""
    sums = steps.assign(reward=steps["reward"] * steps["weight"]).groupby(_RESULT)
    rows = sums[["weight", "reward"]].sum().reset_index()
    rows["reward"] /= rows["weight"]
    rows["weight"] /= rows.groupby(["state", "action"])["weight"].transform("sum")
    tried = np.zeros(shape, bool)
    tried[rows["state"], rows["action"]] = True
    state, action = np.nonzero(~tried)
    untried = np.column_stack(np.broadcast_arrays(state, action, 1, state, 0, 1))
    columns = ["state", "action", "weight", "next_state", "reward", "ends"]
    table = np.vstack([rows[columns].to_numpy(float), untried])
    starts = np.bincount(steps.groupby("episode")["state"].first(), minlength=shape[0])
    return tabular_task(table, start=starts / starts.sum(), max_steps=max_steps)


def team_of(whole: Model, pooled: bool, costs: Costs | None) -> Team:
    """Each agent's steps are weighted to everyone's mix of cases.

    If an action's results depend on who takes it, the task has one action for each agent.
    """
    logs, episodes = whole.logs, whole.logs.episodes
    steps = episodes.steps.assign(weight=whole.share * np.bincount(logs.cell)[logs.cell])
    shape = logs.states, len(episodes.actions) if pooled else logs.agents
    steps = steps if pooled else steps.assign(action=steps["agent"])
    counts = _counts(steps, (logs.agents, *shape), steps["weight"].to_numpy())
    for fill in (counts.sum(axis=0), 1):
        counts = np.where(counts.any(axis=2, keepdims=True), counts, fill)
    if logs.known:
        task = logs.known._replace(max_steps=episodes.max_steps)
    else:
        task = _estimated_task(steps, shape, episodes.max_steps)
    policies = counts / counts.sum(axis=2, keepdims=True)
    return Team.from_task(task, dict(zip(episodes.agents, policies, strict=True)), costs=costs)


def logged_means(episodes: Episodes, costs: Costs) -> Floats:
    """Each agent's mean total, less costs, over the episodes that it played alone, or NaN."""
    steps = episodes.steps
    net = steps.get("reward", np.nan) - np.array(costs.steps)[steps["agent"]]
    games = steps.assign(reward=net).groupby("episode")
    alone = games["agent"].nunique() == 1
    means = games["reward"].sum(min_count=1)[alone].groupby(games["agent"].first()[alone]).mean()
    return np.asarray(means.reindex(range(len(episodes.agents))), float)
