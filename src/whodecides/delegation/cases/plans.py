"""Which cases go to which agent, and what that is worth on cases that had no say in the rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats, Whole
from whodecides._support.checks import checked_seed, require
from whodecides._support.progress import Advance, unwatched
from whodecides._support.settings import as_list
from whodecides.delegation.cases import ibl
from whodecides.delegation.cases.features import columns_of
from whodecides.delegation.cases.intervals import MOST_UNMET, Estimate, leads_over
from whodecides.delegation.cases.learning import Learner, Lesson, choose_learner, plainly
from whodecides.delegation.cases.reading import ENOUGH_CASES, FEWEST_CASES, Cases, read_cases
from whodecides.delegation.cases.rewards import FOLDS, Sample
from whodecides.delegation.cases.rules import Rule
from whodecides.delegation.teams import Costs, by_agent

STAGES = FOLDS + 3
"""How often `plan_cases` reports progress."""
SHARES = np.arange(21) / 20
_ROWS_TO_WEIGH = 5000


@dataclass(frozen=True)
class CasePlan:
    """What `plan_from_cases` finds. `low` and `high` are the ends of 95 % intervals.

    Attributes:
        rule: Learned from all the cases. It prints in words, and can `assign` new ones.
        gain: The plan's mean reward, less that of the best agent who may take every case. NaN if
            the cases cannot tell, because agents saw different kinds.
        low: The lower end of the gain's interval.
        high: Its upper end.
        values: For the `plan`, each agent alone, a `coin` and the `oracle`: the `mean_reward` net
            of costs, `low`, `high`, the share of cases that are `unmet`, being of a kind that the
            agent who would get them never saw, and the `share_<name>` that each agent gets.
        curve: The `mean_reward`, `low` and `high` if an `agent` gets the `share` of the cases that
            suit it best.
        ibl: The `mean_reward` of IBL managers after so many `cases`, and the `low` and `high` that
            four in five of them lie between.
        ibl_columns: The columns that they see.
        measure: What a mean reward is, in words.
        cases: The number of different cases.
        people: The number of people who are the sample, or 0 if no column names them.
        budget: The greatest share of each agent who has one.
        costs: The cost of a case for each agent who has one.
        allowed_for: If agents saw different cases, the columns that were allowed for.
        warnings: What was assumed or left out.
    """

    rule: Rule
    gain: float
    low: float
    high: float
    values: pd.DataFrame
    curve: pd.DataFrame
    ibl: pd.DataFrame
    ibl_columns: list[str]
    measure: str
    cases: int
    people: int
    budget: dict[str, float]
    costs: dict[str, float]
    allowed_for: list[str]
    warnings: list[str]


def _preferences(rule: Rule, smooth: Learner, lesson: Lesson, table: Floats) -> Floats:
    """Scores that put the cases in order. A threshold between two agents orders its feature."""
    if rule.form == "threshold" and len(rule.agents) == 2:
        tree = rule.trees[0]
        return np.outer(table[:, tree.feature[0]], tree.scores[tree.right[0]])
    return (rule if rule.terms or rule.form == "forest" else smooth(lesson))._scores(table)


def _held_out(
    lesson: Lesson, fold: Whole, final: Learner, advance: Advance
) -> tuple[Whole, Whole, Floats]:
    """Each case's agent and preferences, where form and rule both come from the other folds.

    The second result has the agents under the `final` form, which a fold may not have chosen.
    """
    choice, scores = np.empty((2, len(fold)), np.int64), np.empty(lesson.rewards.shape)
    for number in range(FOLDS):
        if (held := fold == number).any():
            rest, table = lesson.of(~held), lesson.table[held]
            learner, smooth = choose_learner(rest)
            rule = learner(rest)
            choice[:, held] = rule._choices(table)
            if learner is not final:
                choice[1, held] = final(rest)._choices(table)
            scores[held] = _preferences(rule, smooth, rest, table)
        advance(1)
    return choice[0], choice[1], scores


class _Scorer:
    """The value of any way to share out the cases."""

    def __init__(self, sample: Sample, rewards: Floats, unmet: Floats) -> None:
        self.sample, self.rewards, self.unmet = sample, rewards, unmet
        self.agents, self._rows = sample.cases.agents, np.arange(len(rewards))

    def of(self, choice: Whole | int) -> Estimate:
        return self.sample.mean(self.rewards[self._rows, choice], self.unmet[self._rows, choice])

    def row(self, estimate: Estimate) -> dict[str, float]:
        """With no value where it would largely be a guess."""
        (value, low, high), sample = estimate.bounded(), self.sample
        unmet = float(estimate.extremes[1].sum() / (sample.best - sample.worst or 1))
        value = value if unmet <= MOST_UNMET else np.nan
        return {"mean_reward": value, "low": low, "high": high, "unmet": unmet}

    def curve(self, scores: Floats) -> pd.DataFrame:
        rows, fold = [], self.sample.fold
        for agent, name in enumerate(self.agents):
            others = np.where(np.arange(len(self.agents)) == agent, -np.inf, scores)
            behind = pd.Series(others.max(axis=1) - scores[:, agent])
            rank, rival = behind.groupby(fold).rank(method="first", pct=True), others.argmax(axis=1)
            for share in SHARES:
                estimate = self.of(np.where(rank <= share, agent, rival))
                rows.append({"agent": name, "share": share, **self.row(estimate)})
        return pd.DataFrame(rows).drop(columns="unmet")

    def values(self, plan: Estimate, shares: Floats, costs: Floats) -> pd.DataFrame:
        count, sample = len(self.agents), self.sample
        found = {"plan": (plan, shares)}
        found |= {f"{a} alone": (self.of(n), np.eye(count)[n]) for n, a in enumerate(self.agents)}
        coin = sample.mean(self.rewards.mean(axis=1), self.unmet.mean(axis=1))
        found["coin"] = coin, np.full(count, 1 / count)
        best = (sample.cases.rewards - costs).max(axis=1)
        if np.isfinite(best).sum() >= FEWEST_CASES:
            oracle = sample.earnings(best)
            found["oracle"] = (
                sample.mean(oracle.values, oracle.unmet.astype(float)),
                np.full(count, np.nan),
            )
        return pd.DataFrame(
            {"controller": name, **self.row(estimate)}
            | {f"share_{agent}": share for agent, share in zip(self.agents, own, strict=True)}
            for name, (estimate, own) in found.items()
        )


def _telling_features(rule: Rule, lesson: Lesson) -> list[int]:
    """Up to two: those whose shuffling moves the rule's scores most."""
    table = lesson.sample(_ROWS_TO_WEIGH).table
    scores, moved = rule._scores(table), np.zeros(table.shape[1])
    for number in rule._used():
        changed = table.copy()
        changed[:, number] = np.roll(table[:, number], len(table) // 2)
        moved[number] = np.ptp(rule._scores(changed) - scores, axis=1).mean()
    order = np.argsort(-moved, kind="stable")[:2]
    return [int(number) for number in order if moved[number] >= moved.max() / 4]


def _warnings(cases: Cases) -> list[str]:
    counts, warnings = (~np.isnan(cases.rewards)).sum(axis=0), list(cases.warnings)
    if counts.min() < ENOUGH_CASES:
        warnings.append(
            f"The agent {cases.agents[counts.argmin()]} saw only {counts.min()} cases. With under "
            f"{ENOUGH_CASES}, rare mistakes go unseen and intervals can be too narrow."
        )
    return warnings


def checked_budget(budget: Any, agents: Sequence[str]) -> Floats:
    shares = np.array(by_agent(budget, agents, "budgets", 1))
    require((shares >= 0) & (shares <= 1), "A budget is a share from 0 to 1, as in person=0.1.")
    require((shares == 1).any(), "One agent must take the other cases. Give it no budget.")
    return shares


def plan_cases(
    cases: Cases, costs: Floats, budget: Floats, seed: int, advance: Advance = unwatched
) -> CasePlan:
    sample, agents = Sample(cases, seed), cases.agents
    earnings = [sample.earnings(column) for column in cases.rewards.T]
    rewards = np.column_stack([each.values for each in earnings]) - costs
    scorer = _Scorer(sample, rewards, np.column_stack([1.0 * each.unmet for each in earnings]))
    lesson = Lesson(agents, cases.features, budget, cases.table, rewards, sample.unit, seed)
    advance(1)
    learner, smooth = choose_learner(lesson)
    rule = plainly(learner(lesson), lesson)
    advance(1)
    choice, in_form, scores = _held_out(lesson, sample.fold, learner, advance)
    shares = np.bincount(rule._choices(cases.table), minlength=len(agents)) / len(choice)
    if shares.max() == 1:
        choice = in_form = 0 * choice + shares.argmax()
    plan, rivals = scorer.of(choice), [scorer.of(int(a)) for a in np.flatnonzero(budget == 1)]
    gain, low, high = leads_over(plan, rivals).min(axis=0)
    # Folds that fell back on a simpler form would make the interval too narrow for this rule.
    _, form_low, form_high = leads_over(scorer.of(in_form), rivals).min(axis=0)

    if low <= 0 and any(np.isnan(scorer.row(each)["mean_reward"]) for each in (plan, *rivals)):
        gain = np.nan

    seen = _telling_features(rule if rule.columns else smooth(lesson), lesson)
    weights = np.column_stack([each.weight for each in earnings])
    found = CasePlan(
        rule=rule,
        gain=float(gain),
        low=float(min(low, form_low)),
        high=float(max(high, form_high)),
        values=scorer.values(plan, shares, costs),
        curve=scorer.curve(scores),
        ibl=ibl.learning_curve(lesson, cases.rewards - costs, weights, sample.fold, seen),
        ibl_columns=columns_of([cases.features[number] for number in seen]),
        measure=cases.measure,
        cases=len(choice) if cases.item is None else int(cases.item.max()) + 1,
        people=len(np.unique(cases.person[sample.named])),
        budget={a: float(share) for a, share in zip(agents, budget, strict=True) if share < 1},
        costs={a: float(cost) for a, cost in zip(agents, costs, strict=True) if cost},
        allowed_for=cases.routing_columns if np.isnan(cases.rewards).any() else [],
        warnings=_warnings(cases),
    )
    advance(1)
    return found


def plan_from_cases(
    cases: Any,
    agents: Sequence[str],
    *,
    truth: str | None = None,
    features: Sequence[str] | None = None,
    people: str | None = None,
    step_costs: Mapping[str, float] | Sequence[float] | None = None,
    budget: Mapping[str, float] | None = None,
    seed: int = 0,
) -> CasePlan:
    """Learn which cases should go to which agent.

    Args:
        cases: Files or a DataFrame, with a row for each case.
        agents: Two to nine columns, each with an agent's answer, or without `truth` its reward. A
            cell is empty where the agent did not see the case.
        truth: The column of right answers. A right class earns 1, and an estimate of a quantity
            earns minus its absolute error.
        features: The columns that the rule may use: numbers or categories, known before a case is
            sent. `C(name)` takes numbers for categories. By default all others that seem so.
        people: The column that says which person answered. By default one such as `participant`.
        step_costs: What a case costs with each agent: by name, or in the order of `agents`.
        budget: The greatest share of the cases for some agents, such as `{"person": 0.1}`.
        seed: Fixes the folds, the trees and the IBL managers.

    Returns:
        The rule, and its value on held-out cases beside the alternatives.
    """
    names = [str(agent) for agent in as_list(agents) or ()]
    table = read_cases(cases, names, truth, as_list(features), people)
    costs = np.array(Costs(steps=by_agent(step_costs, names, "step costs", 0)).steps)
    return plan_cases(table, costs, checked_budget(budget, names), checked_seed(seed))
