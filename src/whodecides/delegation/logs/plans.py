"""Who should act where, chosen on one half of the episodes and judged on the other."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.special import ndtri

from whodecides._support.checks import checked_seed, require, whole_number
from whodecides._support.progress import Advance, unwatched
from whodecides._support.streams import stream
from whodecides.delegation.choices import reachable
from whodecides.delegation.logs.episodes import Episodes, read_episodes
from whodecides.delegation.logs.estimates import Estimate, Evidence, Floats
from whodecides.delegation.tasks.named import named
from whodecides.delegation.teams import Team
from whodecides.learning.solver import evaluate
from whodecides.learning.task import MOST_STEPS

Choice = NDArray[np.int64]
FEWEST_STEPS = 10
"""By an agent in a state, in the half that chooses, for it to be compared there."""
FEWEST_EPISODES, ENOUGH_EPISODES = 10, 100
DRAWS = 1000
CLEAR, UNCLEAR, TOO_THIN = "clear", "no clear difference", "too thin"
_ROUNDS = 20
_MOST_THIN = 0.1


@dataclass(frozen=True)
class DelegationPlan:
    """What `plan_from_logs` finds. `low` and `high` are the ends of 95 % intervals.

    Attributes:
        gain: The plan's expected total reward in a game, less that of the best agent alone.
        low: The lower end of the gain's interval.
        high: Its upper end.
        fallback: The agent who acts wherever the logs show no other to be better.
        states: For each `state`, the `agent` who should act, the `evidence` for that (`clear`,
            `no clear difference` or `too thin`), its `advantage` over the next best with `low`
            and `high`, the plan's `visits` in a game, and each agent's logged `steps_<name>`.
        values: The `mean_reward` of the plan and of each agent alone, with `low` and `high`.
        agents: Each agent's `probability` of each action in each state, with `low` and `high`.
        transitions: The same for the task's results, or None if the task was given.
        team: The agents and the task as estimated from all the logs.
        policy: The plan as [state, agent], for `team`.
        warnings: What was assumed, and what the logs are too thin for.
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


class _Merits(NamedTuple):
    """Of letting each agent act once in each state, and then following a plan."""

    estimate: Estimate
    values: Floats
    """By [agent, state]."""
    own_variance: Floats
    """From not knowing the agent's policy."""
    task_variance: Floats
    """By [state, action], from not knowing the task."""

    def contrast(self, first: Choice, second: Choice) -> tuple[Floats, Floats]:
        """In each state, how far one agent is ahead of another, and the standard error of that."""
        state, policies = np.arange(len(first)), self.estimate.policies
        apart = policies[first, state] - policies[second, state]
        variance = self.own_variance[first, state] + self.own_variance[second, state]
        variance += (apart**2 * self.task_variance).sum(axis=1)
        return self.values[first, state] - self.values[second, state], np.sqrt(variance)


def _following(estimate: Estimate, choice: Choice) -> Floats:
    return estimate.policies[choice, np.arange(len(choice))]


def _merits(evidence: Evidence, estimate: Estimate, choice: Choice) -> _Merits:
    task, pairs = estimate.task, evidence.pairs
    chance, state = (
        _following(estimate, choice).ravel()[pairs] * task.probability,
        pairs // task.actions,
    )
    moves = coo_array(
        (chance * ~task.ends, (state, task.next_state)), shape=(task.states,) * 2
    ).tocsr()
    rewards, later = (
        np.bincount(state, chance * task.reward),
        np.full(task.states, task.timeout_reward),
    )
    for _ in range(task.max_steps - 1):
        later = rewards + moves @ later
    totals = task.reward + later[task.next_state] * ~task.ends
    by_action = np.bincount(pairs, task.probability * totals)
    spread = (totals - by_action[pairs]) ** 2 + evidence.reward_variance
    task_variance = np.bincount(pairs, task.probability * spread).reshape(task[:2])
    by_action = by_action.reshape(task[:2])
    values = (estimate.policies * by_action).sum(axis=2)
    # One more step, spread over the actions that anyone took, gives a steady agent some variance.
    steps, taken = estimate.steps[..., None], estimate.policies.any(axis=0)
    smoothed = (steps * estimate.policies + taken / taken.sum(axis=1, keepdims=True)) / (steps + 1)
    own_variance = (smoothed * (by_action - values[..., None]) ** 2).sum(axis=2) / (
        estimate.steps + 1
    )
    return _Merits(estimate, values, own_variance, task_variance / (estimate.tries + 1))


def _clearly_ahead(merits: _Merits, first: Choice, second: Choice) -> NDArray[np.bool_]:
    """Two-sided at 5 %, shared among the rivals."""
    steps, state = merits.estimate.steps, np.arange(len(first))
    lead, error = merits.contrast(first, second)
    enough = np.minimum(steps[first, state], steps[second, state]) >= FEWEST_STEPS
    rounding = 1e-9 * np.abs(merits.values).max()
    return np.asarray(enough & (lead > ndtri(1 - 0.025 / (len(steps) - 1)) * error + rounding))


def _choose(evidence: Evidence, estimate: Estimate, fallback: int) -> tuple[Choice, _Merits]:
    """Policy iteration that leaves the fallback only for an agent who is clearly better."""
    agents, states = estimate.steps.shape
    choice = usual = np.full(states, fallback)
    for _ in range(_ROUNDS):
        merits = _merits(evidence, estimate, choice)
        better = np.array([_clearly_ahead(merits, 0 * usual + a, usual) for a in range(agents)])
        best = np.where(better, merits.values, -np.inf).argmax(axis=0)
        before, choice = choice, np.where(better.any(axis=0), best, usual)
        if np.array_equal(before, choice):
            break
    return choice, merits


def _totals(estimate: Estimate, *policies: Floats) -> Floats:
    return np.array([evaluate(estimate.task, policy).reward for policy in policies])


def _plan_and_alone(estimate: Estimate, choice: Choice) -> Floats:
    return _totals(estimate, _following(estimate, choice), *estimate.policies)


def _gain(totals: Floats, draws: Floats) -> tuple[float, float, float]:
    """The gain over the best agent is the least of those over each, and so are its bounds.

    Of several agents who are equally good, one will look best by luck. The upper bound allows
    for that.
    """
    leads, rivals = draws[:, :1] - draws[:, 1:], draws.shape[1] - 2
    low, high = np.quantile(leads, [0.025, 1 - 0.025 / rivals], axis=0).min(axis=1)
    return float(totals[0] - totals[1:].max()), float(low), float(high)


def _halves(episodes: Episodes, seed: int) -> NDArray[np.bool_]:
    """Which episodes choose the plan: half of those that each agent began."""
    counts = episodes.steps.groupby("agent")["episode"].nunique()
    require(
        counts >= FEWEST_EPISODES,
        f"The agent `{episodes.agents[counts.idxmin()]}` acts in {counts.min()} episodes. A plan "
        f"needs {FEWEST_EPISODES} of each agent at the very least, and an interval that holds "
        f"about {ENOUGH_EPISODES}.",
    )
    opener = episodes.steps.groupby("episode")["agent"].first().to_numpy()
    dealt = np.lexsort((stream(seed, "halves").random(len(opener)), opener))
    return np.asarray(np.argsort(dealt) % 2 == 0)


def _state_table(
    evidence: Evidence, choice: Choice, fallback: int, chosen: _Merits, judged: _Merits
) -> pd.DataFrame:
    """An agent is set against the fallback, and the fallback against the next best."""
    names, steps = evidence.episodes, chosen.estimate.steps
    others = (np.arange(len(steps))[:, None] != choice) & (steps >= FEWEST_STEPS)
    next_best = np.where(others, chosen.values, -np.inf).argmax(axis=0)
    rival = np.where(choice == fallback, next_best, fallback)
    compared = others.any(axis=0) & (steps[choice, np.arange(len(choice))] >= FEWEST_STEPS)
    clear = compared & _clearly_ahead(chosen, choice, rival)
    lead, error = (np.where(compared, each, np.nan) for each in judged.contrast(choice, rival))
    logged = (steps + judged.estimate.steps).round().astype(int)
    visits = evaluate(judged.estimate.task, _following(judged.estimate, choice)).visits.sum(axis=1)
    table = pd.DataFrame(
        {"state": names.states, "agent": np.array(names.agents)[choice]}
        | {"evidence": np.select([clear, compared], [CLEAR, UNCLEAR], TOO_THIN), "advantage": lead}
        | {
            "low": lead - ndtri(0.975) * error,
            "high": lead + ndtri(0.975) * error,
            "visits": visits,
        }
        | {f"steps_{name}": count for name, count in zip(names.agents, logged, strict=True)}
    )
    return table[reachable(evidence.task) if evidence.is_known else logged.any(axis=0)]


def _warnings(episodes: Episodes, judged: Estimate, choice: Choice) -> list[str]:
    warnings = list(episodes.notes)
    counts = episodes.steps.groupby("agent")["episode"].nunique()
    if counts.min() < ENOUGH_EPISODES:
        warnings.append(
            f"The agent {episodes.agents[counts.idxmin()]} has only {counts.min()} episodes. With "
            f"under {ENOUGH_EPISODES}, rare mistakes go unseen and intervals can be too narrow."
        )
    who = {"The plan": choice}
    who |= {f"The agent {name} alone": 0 * choice + n for n, name in enumerate(episodes.agents)}
    for name, acting in who.items():
        visits = evaluate(judged.task, _following(judged, acting)).visits.sum(axis=1)
        unseen = visits[judged.steps[acting, np.arange(len(acting))] == 0].sum() / visits.sum()
        if unseen > _MOST_THIN:
            warnings.append(
                f"{name} takes {unseen:.0%} of its steps in states where the logs that judge it "
                "never show who acts there. Its value is largely a guess."
            )
    return warnings


def plan_episodes(
    episodes: Episodes, task: Any, fallback: str | None, seed: int, advance: Advance = unwatched
) -> DelegationPlan:
    names, evidence = episodes.agents, Evidence(episodes, task)
    require(
        fallback is None or fallback in names,
        f"The fallback `{fallback}` is not in the logs, whose agents are {', '.join(names)}.",
    )
    choosing = _halves(episodes, seed)
    first, second = (evidence.estimate(half.astype(float)) for half in (choosing, ~choosing))
    usual = (
        int(_totals(first, *first.policies).argmax()) if fallback is None else names.index(fallback)
    )
    choice, merits = _choose(evidence, first, usual)

    rng, draws = stream(seed, "bootstrap"), np.empty((DRAWS, 1 + len(names)))
    for draw in draws:
        weights = rng.standard_exponential(evidence.count) * ~choosing
        draw[:] = _plan_and_alone(evidence.estimate(weights, rng), choice)
        advance(1)
    totals, (low, high) = (
        _plan_and_alone(second, choice),
        np.quantile(draws, [0.025, 0.975], axis=0),
    )
    values = {"controller": ["plan", *(f"{name} alone" for name in names)], "mean_reward": totals}

    policies = evidence.estimate(np.ones(evidence.count)).policies
    return DelegationPlan(
        *_gain(totals, draws),
        fallback=names[usual],
        states=_state_table(evidence, choice, usual, merits, _merits(evidence, second, choice)),
        values=pd.DataFrame(values | {"low": low, "high": high}),
        agents=evidence.policy_table(),
        transitions=None if evidence.is_known else evidence.transition_table(),
        team=Team.from_task(evidence.task, dict(zip(names, policies, strict=True))),
        policy=np.eye(len(names))[choice],
        warnings=_warnings(episodes, second, choice),
    )


def plan_from_logs(
    logs: Any,
    task: Any = None,
    *,
    fallback: str | None = None,
    max_steps: int | None = None,
    seed: int = 0,
) -> DelegationPlan:
    """Estimate each agent from logs of its episodes, and say who should act where.

    Half of the episodes choose the plan. The other half, which had no say in it, give its gain.

    Args:
        logs: Files or a DataFrame, with a row for each step: `agent`, `episode`, `step`, `state`
            and `action`, and without a task also `reward`, `next_state` and optionally `ends`.
        task: The task that was played, from `tabular_task`, `from_gymnasium` or `read_task`.
            Without it, it is estimated from the logs too.
        fallback: The agent who acts wherever no other is clearly better. By default, the one
            who does best alone.
        max_steps: The step limit of a game. By default the task's, or else the logs'.
        seed: Fixes the halves and the bootstrap.

    Returns:
        The plan, its gain with an interval, and the estimates behind them.
    """
    known = None if task is None else named(task)
    limit = None if max_steps is None else whole_number("max_steps", max_steps, 1, MOST_STEPS)
    episodes, chosen = (
        read_episodes(logs, known, limit),
        None if fallback is None else str(fallback),
    )
    return plan_episodes(episodes, known.task if known else None, chosen, checked_seed(seed))
