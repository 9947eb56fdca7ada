"""Who should act where, chosen on one half of the logs and judged on the other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Flags, Floats, Whole
from whodecides._support.checks import checked_seed, require, whole_number
from whodecides._support.progress import Advance, unwatched
from whodecides._support.settings import as_list
from whodecides.delegation.cases.intervals import MOST_UNMET, TAIL, Bounded, Estimate, leads_over
from whodecides.delegation.choices import CLEAR, TOO_THIN, UNCLEAR, reachable
from whodecides.delegation.logs import tables
from whodecides.delegation.logs.appraisal import Appraisal, Contrasts
from whodecides.delegation.logs.episodes import Episodes, read_episodes
from whodecides.delegation.logs.evidence import Evidence, Model, differs
from whodecides.delegation.tasks.named import named
from whodecides.delegation.teams import Costs, Team, by_agent
from whodecides.learning.task import MOST_STEPS, TabularTask

FEWEST_EPISODES, ENOUGH_EPISODES, ENOUGH_PEOPLE = 10, 100, 10
STAGES = 5
"""How often `plan_episodes` reports progress."""
_ROUNDS, _MOST_THIN = 20, 0.1
_SURE = 3.5
"""Standard errors."""


@dataclass(frozen=True)
class DelegationPlan:
    """What `plan_from_logs` finds. `low` and `high` are the ends of 95 % intervals.

    Attributes:
        gain: The plan's expected total reward in a game, less that of the best agent alone.
        low: The lower end of the gain's interval.
        high: Its upper end.
        fallback: The agent who acts wherever the logs show no other to be better.
        states: For each `state`, and with a cost of handovers for each agent `in_control`: the
            `agent` who should act, its `advantage` with `low` and `high`, which hold for all
            states at once, the `evidence` (`clear` where `low` is above 0, `no clear difference`
            or `too thin`), the plan's `visits` in a game, and each agent's logged `steps_<name>`.
        values: The `mean_reward` of the plan and of each agent alone, net of costs, with `low`
            and `high`, the `logged_mean` of the agent's own episodes, and the share of its steps
            that are `unmet`: on kinds of case that the logs never send to who would act.
        agents: Each agent's `probability` of each action in each state, with `low` and `high`.
        transitions: The same for the task's results, or None if the task was given. They are by
            `agent`, unless the logs bear out that they are the same for all.
        team: The agents and the task as estimated from all the logs.
        policy: The plan as [state, agent], for `team`.
        warnings: What was assumed, and what the logs are too thin for.
        features: The columns that were allowed for.
        people: The number of people who are the sample, or 0 if no column names them.
    """

    gain: float
    low: float
    high: float
    fallback: str
    states: pd.DataFrame
    values: pd.DataFrame
    agents: pd.DataFrame
    transitions: pd.DataFrame | None
    team: Team
    policy: Floats
    warnings: list[str]
    features: list[str]
    people: int


def _everywhere(agent: int, logs: Evidence, costs: Costs) -> Whole:
    return np.full((logs.agents + 1 if costs.handover else 1, logs.states), agent)


def _alone(model: Model, agent: int, costs: Costs, own_starts: Flags | None = None) -> Appraisal:
    choice = _everywhere(agent, model.logs, costs)
    return Appraisal(model, choice, model.starts(agent, own_starts), costs)


def _each_alone(model: Model, costs: Costs) -> list[Appraisal]:
    return [_alone(model, agent, costs) for agent in range(model.logs.agents)]


def _as_logged(whole: Model, agent: int, costs: Costs, evened: Estimate) -> Bounded:
    """An agent's value on its own starts, if those seem dealt at random, which is its logged mean.

    In case they were not, the interval also holds its value on everyone's, which is `evened`.
    """
    own = _alone(whole, agent, costs, whole.logs.dealt_starts).estimate().bounded()
    _, low, high = evened.bounded()
    return Bounded(own.value, min(own.low, low), max(own.high, high))


def _improved(choice: Whole, contrasts: Contrasts, tail: float) -> Whole:
    """The choice, or the best of the agents who are clearly ahead of it."""
    agents = range(len(contrasts.values))
    lead, half = np.stack([contrasts.lead(0 * choice + a, choice, tail) for a in agents], axis=1)
    ahead = lead > half
    return np.where(ahead.any(axis=0), np.where(ahead, lead, -np.inf).argmax(axis=0), choice)


def _choose(logs: Evidence, fallback: int | None, costs: Costs) -> tuple[Whole, int]:
    """Policy iteration that leaves the fallback only for an agent who is ahead in the first half.

    If the agents differ in their actions, and not in what those bring, results are pooled. That
    makes better plans from few steps, and no claim rests on it.
    """
    half = logs.choosing
    model = Model(logs, half)
    if not logs.known and differs(logs.action[half], logs.agent[half], logs.cell[half]):
        alike = _alone(model, fallback or 0, costs).results_are_alike()
        model = Model(logs, half, logs.pooled_moves(half)) if alike else model
    if fallback is None:
        fallback = int(np.argmax([each.estimate().at_worst for each in _each_alone(model, costs)]))
    choice = usually = _everywhere(fallback, logs, costs)
    earlier: list[Whole] = []
    while len(earlier) < _ROUNDS and not any(np.array_equal(choice, each) for each in earlier):
        earlier.append(choice)
        contrasts = Appraisal(model, choice, model.starts(fallback), costs).contrasts()
        choice = _improved(usually, contrasts, TAIL / (logs.agents - 1))
    return choice, fallback


def _tail_for_all_states(contrasts: Contrasts) -> float:
    """Bonferroni's, over every pair of agents in every state where they can be compared."""
    agents = contrasts.enough.sum(axis=0)
    return TAIL / max(int((agents * (agents - 1) // 2).sum()), 1)


def _state_table(
    whole: Model, choice: Whole, fallback: int, contrasts: Contrasts, visits: Floats
) -> pd.DataFrame:
    """An agent is set against the fallback, and the fallback against the next best."""
    logs, names = whole.logs, whole.logs.episodes
    others = contrasts.enough & (np.arange(logs.agents) != fallback)[:, None]
    net = np.where(others, contrasts.values - contrasts.handovers[..., None], -np.inf)
    rival = np.where(choice == fallback, net.argmax(axis=1), fallback)
    lead, half = (x.ravel() for x in contrasts.lead(choice, rival, _tail_for_all_states(contrasts)))
    holder, state = np.indices(choice.shape).reshape(2, -1)
    logged = whole.steps.reshape(logs.agents, logs.states, -1).sum(axis=2)
    table = pd.DataFrame(
        {"state": np.array(names.states)[state]}
        | ({"in_control": np.array([*names.agents, ""])[holder]} if len(choice) > 1 else {})
        | {"agent": np.array(names.agents)[choice.ravel()]}
        | {"evidence": np.select([lead > half, np.isnan(lead)], [CLEAR, TOO_THIN], UNCLEAR)}
        | {"advantage": lead, "low": lead - half, "high": lead + half, "visits": visits.ravel()}
        | {f"steps_{name}": own[state] for name, own in zip(names.agents, logged, strict=True)}
    )
    if logs.known:
        shown, starts = reachable(logs.known)[state], logs.known.start_states
    else:
        shown, starts = logged.any(axis=0)[state], logs.cell[logs.opens] // logs.kinds
    shown &= (holder < logs.agents) | np.isin(state, starts)
    return table[shown].iloc[np.argsort(state[shown], kind="stable")]


def _value_table(
    whole: Model, plans: Sequence[Appraisal], values: Sequence[Bounded], costs: Costs
) -> pd.DataFrame:
    logs = whole.logs
    table = pd.DataFrame(values, columns=["mean_reward", "low", "high"])
    table.insert(0, "controller", ["plan", *(f"{name} alone" for name in logs.episodes.agents)])
    table["logged_mean"] = [np.nan, *tables.logged_means(logs.episodes, costs)]
    table["unmet"] = [each.node_visits @ logs.never_sent / each.node_visits.sum() for each in plans]
    return table.assign(mean_reward=table["mean_reward"].where(table["unmet"] <= MOST_UNMET))


def _warnings(logs: Evidence, plans: Sequence[Appraisal]) -> list[str]:
    episodes, warnings = logs.episodes, list(logs.episodes.notes)
    counts = episodes.steps.groupby("agent")["episode"].nunique()
    if counts.min() < ENOUGH_EPISODES:
        warnings.append(
            f"The agent {episodes.agents[counts.idxmin()]} has only {counts.min()} episodes. With "
            f"under {ENOUGH_EPISODES}, rare mistakes go unseen and intervals can be too narrow."
        )
    people = episodes.steps.query("person >= 0").groupby("agent")["person"].nunique()
    if len(people) and people.min() < ENOUGH_PEOPLE:
        warnings.append(
            f"Only {people.min()} people stand for the agent {episodes.agents[people.idxmin()]}, "
            "so intervals are wide. More people would help more than more episodes."
        )
    if logs.known and "reward" in episodes.steps:
        surplus = (episodes.steps["reward"] - logs.moves.reward).groupby(logs.agent)
        least = 0.01 * np.abs(logs.moves.reward).mean() + _SURE * surplus.sem()
        warnings += [
            f"In the logs, {episodes.agents[agent]} earns {mean:+.3g} a step beyond what the task "
            "gives for its actions. The results follow the task. If that is wrong, leave it out."
            for agent, mean in surplus.mean()[surplus.mean().abs() > least].items()
        ]
    names = ["The plan", *(f"The agent {name} alone" for name in episodes.agents)]
    for name, each in zip(names, plans, strict=True):
        unseen = each.node_visits @ (logs.never & ~logs.never_sent) / each.node_visits.sum()
        if unseen > _MOST_THIN:
            warnings.append(
                f"{name} takes {unseen:.0%} of its steps in states where the logs never show who "
                "acts there. Its value is largely a guess."
            )
    return warnings


def _judge(logs: Evidence, choice: Whole, fallback: int, costs: Costs) -> tuple[Floats, Bounded]:
    """By the second half: the plan's leads over each agent, and its value."""
    model = Model(logs, ~logs.choosing)
    plan = Appraisal(model, choice, model.starts(fallback), costs).estimate()
    return leads_over(plan, [each.estimate() for each in _each_alone(model, costs)]), plan.bounded()


def _check(episodes: Episodes, fallback: str | None) -> None:
    names, counts = episodes.agents, episodes.steps.groupby("agent")["episode"].nunique()
    require(
        fallback is None or fallback in names,
        f"The fallback `{fallback}` is not in the logs, whose agents are {', '.join(names)}.",
    )
    require(
        counts >= FEWEST_EPISODES,
        f"The agent `{names[counts.idxmin()]}` acts in {counts.min()} episodes. A plan "
        f"needs {FEWEST_EPISODES} of each agent at the very least, and an interval that holds "
        f"about {ENOUGH_EPISODES}.",
    )


def plan_episodes(
    episodes: Episodes,
    task: TabularTask | None,
    fallback: str | None,
    costs: Costs,
    seed: int,
    advance: Advance = unwatched,
) -> DelegationPlan:
    """`costs` must have a cost for each agent's step."""
    _check(episodes, fallback)
    logs, names = Evidence(episodes, task, seed), episodes.agents
    advance(1)
    chosen, usual = _choose(logs, None if fallback is None else names.index(fallback), costs)
    advance(1)
    leads, judged = _judge(logs, chosen, usual, costs)
    advance(1)

    # All the logs overrule the first half where they are clear. The second half cannot judge such
    # a change, so it counts with its own interval, which holds however it was picked.
    whole = Model(logs, np.ones(len(logs.agent), bool))
    plan = Appraisal(whole, chosen, whole.starts(usual), costs)
    contrasts, pooled = plan.contrasts(strict=True), bool(task) or plan.results_are_alike()
    tail, added = _tail_for_all_states(contrasts), np.zeros(3)
    choice = _improved(chosen, contrasts, tail)
    if (changed := choice != chosen).any():
        plan = Appraisal(whole, choice, whole.starts(usual), costs)
        lead, half = (each[changed] for each in contrasts.lead(choice, chosen, tail))
        added = np.array([lead, lead - half, lead + half]) @ plan.visits[changed]
    leads += added
    advance(1)

    alone = _each_alone(whole, costs)
    estimates = [each.estimate() for each in alone]
    values = [_as_logged(whole, agent, costs, each) for agent, each in enumerate(estimates)]
    at_worst = [v.value + e.at_worst - e.value for v, e in zip(values, estimates, strict=True)]
    best, acting = int(np.argmax(at_worst)), np.unique(choice[plan.visits > 0])
    if len(acting) == 1:
        leads[acting[0]], value = 0, values[acting[0]]
    else:  # the lead is known better than the value, since luck that both share drops out
        middle, (_, low, high) = values[best].value + leads[best, 0], judged + added
        value = Bounded(middle, min(low, middle), max(high, middle))
    gain, (_, low, high) = value.value - values[best].value, leads.min(axis=0)

    priced = costs if costs.handover or any(costs.steps) else None
    team = tables.team_of(whole, pooled, priced)
    holder = np.minimum(team.holder_of_state, len(choice) - 1)
    found = DelegationPlan(
        gain=float(gain),
        low=float(min(low, gain)),
        high=float(max(high, gain)),
        fallback=names[usual],
        states=_state_table(whole, choice, usual, contrasts, plan.visits),
        values=_value_table(whole, [plan, *alone], [value, *values], costs),
        agents=tables.policy_table(episodes),
        transitions=None if task else tables.transition_table(episodes, pooled),
        team=team,
        policy=np.eye(len(names))[choice[holder, team.cell_of_state]],
        warnings=_warnings(logs, [plan, *alone]),
        features=episodes.columns,
        people=episodes.steps.query("person >= 0")["person"].nunique(),
    )
    advance(1)
    return found


def plan_from_logs(
    logs: Any,
    task: Any = None,
    *,
    fallback: str | None = None,
    max_steps: int | None = None,
    features: Sequence[str] | None = None,
    people: str | None = None,
    step_costs: Mapping[str, float] | Sequence[float] | None = None,
    handover_cost: float = 0.0,
    seed: int = 0,
) -> DelegationPlan:
    """Estimate each agent from logs of its episodes, and say who should act where.

    Half of the people or episodes choose the plan, and the other half give its gain.

    Args:
        logs: Files or a DataFrame, with a row for each step: `agent`, `episode`, `step`, `state`
            and `action`, and without a task also `reward`, `next_state` and optionally `ends` and
            `truncated`.
        task: The task that was played, from `tabular_task`, `from_gymnasium` or `read_task`.
            Without it, it is estimated from the logs too.
        fallback: The agent who acts wherever no other is better. By default, the one who does
            best alone.
        max_steps: The step limit of a game. By default the task's, or else the logs'.
        features: The columns that were known before a step, on which who acted may depend. By
            default all others, except ids and what seems to have been written afterwards.
        people: The column that says which person acted. By default one such as `participant`.
        step_costs: The cost of a step by each agent: by name, or in alphabetical order.
        handover_cost: The cost of each change of agent within a game.
        seed: Fixes the halves.

    Returns:
        The plan, its gain with an interval, and the estimates behind them.
    """
    known = None if task is None else named(task)
    limit = None if max_steps is None else whole_number("max_steps", max_steps, 1, MOST_STEPS)
    episodes = read_episodes(logs, known, limit, as_list(features), people)
    costs = Costs(handover_cost, by_agent(step_costs, episodes.agents, "step costs", 0))
    usual = None if fallback is None else str(fallback)
    return plan_episodes(episodes, known.task if known else None, usual, costs, checked_seed(seed))
