"""Learning a rule from what each agent would earn: the simplest that no other clearly beats."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement, permutations
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import RidgeCV
from sklearn.tree import DecisionTreeRegressor

from whodecides._support.arrays import Floats, Whole
from whodecides._support.streams import stream, stream_key
from whodecides.delegation.cases.features import Feature
from whodecides.delegation.cases.routing import at_most, dealt
from whodecides.delegation.cases.rules import Form, Rule, Term, Tree, products

_MOST_TO_COMPARE, _MOST_TO_FIT = 20_000, 100_000
_INNER_FOLDS, _CLEARLY = 3, 1.645
_TREES, _MOST_LEAVES, _MOST_CURVED = 40, 128, 12


@dataclass(frozen=True)
class Lesson:
    """Cases to learn from."""

    agents: Sequence[str]
    features: Sequence[Feature]
    budget: Floats
    """The greatest share of the cases for each agent."""
    table: Floats
    """By [case, feature]."""
    rewards: Floats
    """By [case, agent], net of costs."""
    unit: Whole
    seed: int

    def of(self, rows: Any) -> "Lesson":
        some = self.table[rows], self.rewards[rows], self.unit[rows]
        return Lesson(self.agents, self.features, self.budget, *some, self.seed)

    def sample(self, most: int) -> "Lesson":
        rows = at_most(np.arange(len(self.unit)), most, stream(self.seed, "cases", "sample"))
        return self if len(rows) == len(self.unit) else self.of(rows)

    @property
    def leads(self) -> Floats:
        """How hard a case is for everyone has no bearing on who should get it."""
        return np.asarray(self.rewards - self.rewards.mean(axis=1, keepdims=True))

    def rule(self, form: Form, offsets: Any = 0.0, **parts: Any) -> Rule:
        offsets = (np.zeros(len(self.agents)) + offsets).tolist()
        names = {"agents": list(self.agents), "features": list(self.features)}
        return Rule(form=form, offsets=offsets, **names, **parts)  # type: ignore[arg-type]


def _round_between(low: float, high: float) -> float:
    """The shortest number from `low` up to, and not including, `high`."""
    middle = (low + high) / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 16))
    return next((number for number in rounded if low <= number < high), float(low))


def _within_budget(rule: Rule, lesson: Lesson) -> Rule:
    """Raise the price of each agent who gets too many cases, until none does."""
    if (lesson.budget >= 1).all():
        return rule
    scores, prices = rule._scores(lesson.table), np.zeros(len(lesson.agents))
    allowed, step = (lesson.budget * len(scores) + 1e-9).astype(int), 1e-9 * (np.ptp(scores) or 1)
    while (over := np.bincount((scores - prices).argmax(1), minlength=len(prices)) > allowed).any():
        agent, net = int(over.argmax()), scores - prices
        lead = np.sort(net[:, agent] - np.delete(net, agent, axis=1).max(axis=1))[::-1]
        prices[agent] += lead[max(allowed[agent] - 1, 0) : allowed[agent] + 1].mean() + step
        step *= 1.2  # two capped agents could pass a case back and forth for long
    return rule.model_copy(update={"offsets": (rule.offsets - prices).tolist()})


def one_agent(lesson: Lesson) -> Rule:
    means = np.where(lesson.budget >= 1, lesson.rewards.mean(axis=0), -np.inf)
    return lesson.rule("one agent", np.arange(len(means)) == means.argmax())


def _cut(lesson: Lesson, feature: int, between: Floats, below: int, above: int) -> Rule:
    tree = Tree(
        feature=[feature, -1, -1],
        cut=[_round_between(*between), 0, 0],
        left=[1, -1, -1],
        right=[2, -1, -1],
        scores=np.eye(len(lesson.agents))[[below, below, above]].tolist(),
    )
    return lesson.rule("threshold", trees=[tree])


def threshold(lesson: Lesson) -> Rule:
    """The best of every cut in every feature, with an agent on each side."""
    rule, (cases, agents) = one_agent(lesson), lesson.rewards.shape
    best, allowed = lesson.rewards.sum(axis=0) @ rule.offsets, lesson.budget * cases + 1e-9
    for number, column in enumerate(lesson.table.T):
        order = np.argsort(column, kind="stable")
        values, sums = column[order], lesson.rewards[order].cumsum(axis=0)
        last = np.flatnonzero(np.diff(values))
        for below, above in permutations(range(agents), 2) if len(last) else ():
            totals = sums[last, below] + sums[-1, above] - sums[last, above]
            totals[(last + 1 > allowed[below]) | (cases - last - 1 > allowed[above])] = -np.inf
            if totals.max() > best + 1e-9 * abs(best):
                best, place = totals.max(), last[totals.argmax()]
                rule = _cut(lesson, number, values[place : place + 2], below, above)
    return rule


def _copied(fitted: Any, cuts: Floats) -> Tree:
    return Tree(
        feature=np.maximum(fitted.feature, -1).tolist(),
        cut=cuts.tolist(),
        left=fitted.children_left.tolist(),
        right=fitted.children_right.tolist(),
        scores=fitted.value[:, :, 0].round(12).tolist(),
    )


def _ranked(table: Floats) -> tuple[Floats, list[Floats]]:
    """Trees cut ranks, so that neither a long tail nor float32 can hide a cut."""
    found = [np.unique(column, return_inverse=True) for column in table.T]
    return np.column_stack([ranks for _, ranks in found]), [values for values, _ in found]


def _grown(form: Form, model: Any, lesson: Lesson) -> Rule:
    sample, trees = lesson.sample(_MOST_TO_FIT), []
    ranks, values = _ranked(sample.table)
    model.set_params(random_state=stream_key(lesson.seed, "cases", "trees") % 2**32)
    for each in getattr(model.fit(ranks, sample.leads), "estimators_", [model]):
        nodes, cuts = each.tree_, np.zeros(each.tree_.node_count)
        for node in np.flatnonzero(nodes.feature >= 0):
            rank = int(nodes.threshold[node])
            low, high = values[nodes.feature[node]][rank : rank + 2]
            cuts[node] = _round_between(low, high) if form == "tree" else (low + high) / 2
        trees.append(_copied(nodes, cuts))
    return _within_budget(lesson.rule(form, trees=trees), lesson)


def tree(leaves: int, lesson: Lesson) -> Rule:
    model = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=10)
    return _grown("tree", model, lesson)


def forest(lesson: Lesson) -> Rule:
    smallest = max(5, int(min(len(lesson.unit), _MOST_TO_FIT) ** 0.5 / 3))
    model = ExtraTreesRegressor(_TREES, min_samples_leaf=smallest, max_leaf_nodes=_MOST_LEAVES)
    return _grown("forest", model, lesson)


def _ridge(columns: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The weights by [column, target], and their sizes in standard errors."""
    spread = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), np.inf)
    model = RidgeCV(np.logspace(0, 4, 5)).fit((columns - columns.mean(axis=0)) / spread, targets)
    weights = np.reshape(model.coef_, (targets.shape[1], -1)).T
    error = np.maximum(targets.std(axis=0), 1e-300) / np.sqrt(len(targets))
    return weights / spread[:, None], np.abs(weights / error).max(axis=1)


def weighted_sum(curved: bool, lesson: Lesson) -> Rule:
    """Of the features, and if `curved` of their products too. Terms that add little are dropped."""
    sample = lesson.sample(_MOST_TO_FIT)
    table, targets = sample.table, sample.rewards[:, 1:] - sample.rewards[:, :1]
    centres, sets = table.mean(axis=0) * curved, [[number] for number in range(table.shape[1])]
    if curved:
        strongest = np.argsort(-_ridge(table, targets)[1], kind="stable")[:_MOST_CURVED]
        pairs = combinations_with_replacement(sorted(strongest.tolist()), 2)
        sets += [[a, b] for a, b in pairs if a != b or lesson.features[a].kind == "number"]
    terms = [Term(features=each, centres=centres[each].tolist(), weights=[]) for each in sets]
    columns = products(table, terms)
    sizes = _ridge(columns, targets)[1]
    kept = np.flatnonzero(sizes >= min(2, sizes.max()))
    weights = _ridge(columns[:, kept], targets)[0]
    weights = np.vectorize(lambda weight: float(f"{weight:.3g}"))(weights)  # as it is printed
    constant = targets.mean(axis=0) - columns[:, kept].mean(axis=0) @ weights
    terms = [Term(features=[], centres=[], weights=[]), *(terms[number] for number in kept)]
    terms = [
        term.model_copy(update={"weights": [0.0, *own.tolist()]})
        for term, own in zip(terms, [constant, *weights], strict=True)
    ]
    return _within_budget(lesson.rule("curved sum" if curved else "sum", terms=terms), lesson)


def plainly(rule: Rule, lesson: Lesson) -> Rule:
    """The same choices on these cases, as one agent or a threshold, or with shorter numbers."""
    choice = rule._choices(lesson.table)
    if np.ptp(choice) == 0:
        return lesson.rule("one agent", np.arange(len(lesson.agents)) == choice[0])
    for number in rule._used():
        order = np.argsort(lesson.table[:, number], kind="stable")
        changes = np.flatnonzero(np.diff(choice[order]))
        sides = order[changes[0] : changes[0] + 2]
        if len(changes) == 1 and np.ptp(lesson.table[sides, number]) > 0:
            return _cut(lesson, number, lesson.table[sides, number], *choice[sides])
    for digits in range(3, 16) if rule.form == "sum" else ():
        constants = np.add(rule.terms[0].weights, rule.offsets) - rule.offsets[0]
        offsets = [float(f"{constant:.{digits}g}") for constant in constants]
        shorter = lesson.rule("sum", offsets, terms=rule.terms[1:])
        if (shorter._choices(lesson.table) == choice).all():
            return shorter
    return rule


Learner = Callable[[Lesson], Rule]
SMOOTH: tuple[Learner, ...] = (partial(weighted_sum, False), partial(weighted_sum, True), forest)
LEARNERS: tuple[Learner, ...] = (
    one_agent,
    threshold,
    partial(tree, 4),
    SMOOTH[0],
    partial(tree, 8),
    *SMOOTH[1:],
)
"""From the easiest to read."""


def choose_learner(lesson: Lesson) -> tuple[Learner, Learner]:
    """The first that is not clearly behind on held-out cases, and the best smooth one."""
    lesson = lesson.sample(_MOST_TO_COMPARE)
    unit = np.unique(lesson.unit, return_inverse=True)[1]
    units = int(unit.max()) + 1
    fold = dealt(np.zeros(units, np.int64), _INNER_FOLDS, stream(lesson.seed, "cases", "inner"))[
        unit
    ]
    earned = np.empty((len(LEARNERS), len(unit)))
    for held in fold == np.unique(fold)[:, None]:
        rest, table, rewards = lesson.of(~held), lesson.table[held], lesson.rewards[held]
        for own, learner in zip(earned, LEARNERS, strict=True):
            own[held] = rewards[np.arange(len(table)), learner(rest)._choices(table)]
    totals = earned.sum(axis=1)
    behind = earned[totals.argmax()] - earned
    errors = [np.linalg.norm(np.bincount(unit, each - each.mean())) for each in behind]
    first = int(np.argmax(behind.sum(axis=1) <= _CLEARLY * np.array(errors)))
    smooth = max(SMOOTH, key=lambda learner: totals[LEARNERS.index(learner)])
    return LEARNERS[first], LEARNERS[first] if LEARNERS[first] in SMOOTH else smooth
