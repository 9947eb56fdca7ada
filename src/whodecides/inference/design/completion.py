"""Completing a formula with what the design calls for (Barr, Levy, Scheepers and Tily 2013).

An effect is judged against people and items, not trials, so it must be free to vary by whatever it
changes within. It must also be free to act through each parameter, or it is credited to the one
that the user happened to name.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from whodecides._support.arrays import Flags, Whole
from whodecides.inference.design.formulas import (
    Formula,
    GroupTerm,
    Term,
    Variable,
    distinct_terms,
    term_key,
    term_label,
    term_text,
)
from whodecides.inference.design.linear import PERSON, grouping_of, has_full_rank
from whodecides.inference.design.predictors import Predictor, is_empty, predictor_of
from whodecides.inference.model import distinct_rows
from whodecides.trials.design import column_named, has

PEOPLE: Term = (Variable(PERSON),)
ITEMS: Term = (Variable("item", may_be_empty=True),)
_ANY_ROUTE = "An effect may come about through any parameter, so each gets the same predictors."
_MOST_SLOPES = 6
"""A term with more gets an intercept for each of a member's conditions, which share one SD."""
_MANY_MEMBERS, _FEWEST_TRIALS_AMONG_MANY = 100, 4
"""Many items that are each seen seldom get no slopes. Their effect on an interval grows with the
trials in an item's condition, and their cost with the number of items."""


@dataclass(frozen=True)
class Addition:
    """A fixed term or a group term that a formula lacked, and why it needs it."""

    reason: str
    term: Term | None = None
    group: GroupTerm | None = None

    def __str__(self) -> str:
        if self.group is None:
            return term_text(self.term or ())
        return f"({term_text(self.group[0])} | {term_text(self.group[1])})"


@dataclass(frozen=True)
class Completion:
    written: Formula
    """As the user gave it, with the intercept by person that its model always has."""
    complete: Formula
    additions: tuple[Addition, ...] = ()


@dataclass(frozen=True)
class _Grouping:
    by: Term
    name: str
    member: Whole
    """On each needed row. −1 for none."""

    @property
    def words(self) -> tuple[str, str]:
        """One member, and several."""
        usual = {PERSON: ("person", "people"), "item": ("item", "items")}
        return usual.get(self.name, (f"level of {self.name}", f"levels of {self.name}"))


def _cells(columns: Sequence[np.ndarray]) -> int:
    return len(distinct_rows(columns)[0])


def _same_partition(first: np.ndarray, second: np.ndarray) -> bool:
    return _cells([first]) == _cells([second]) == _cells([first, second])


@dataclass(frozen=True)
class Design:
    """The trials on which one parameter's value matters.

    Args:
        table: The trial table.
        needed: Those trials.
        session: By row, if the parameter holds for a whole session.
    """

    table: pd.DataFrame
    needed: Flags
    session: Whole | None = None

    @cached_property
    def _predictors(self) -> dict[Variable, Predictor]:
        return {}

    def predictor(self, variable: Variable) -> Predictor:
        if variable not in self._predictors:
            self._predictors[variable] = predictor_of(self.table, variable, self.needed)
        return self._predictors[variable]

    def values(self, variable: Variable) -> np.ndarray:
        return self.predictor(variable).values[self.needed]

    def allows(self, variable: Variable) -> bool:
        """Whether the parameter could depend on a column that another's formula names."""
        column = self.table[column_named(self.table, variable.column)][self.needed]
        if (is_empty(column).any() and not variable.may_be_empty) or column.nunique() < 2:
            return False
        if self.session is None:
            return True
        session = self.session[self.needed]
        return _cells([session, pd.factorize(column)[0]]) == _cells([session])

    def groupings(self, named: Sequence[Term]) -> list[_Grouping]:
        """People, those that the user names, and items. Each has several members that repeat."""
        found: list[_Grouping] = []
        for by in distinct_terms([PEOPLE, *named, *[ITEMS] * has(self.table, "item")]):
            if not all(self.allows(v) for v in by):
                continue
            name, labels, member = grouping_of(self.table, by, self.needed)
            member = member[self.needed]
            repeats = 1 < len(labels) < (member >= 0).sum()
            if repeats and not any(_same_partition(member, other.member) for other in found):
                found.append(_Grouping(by, name, member))
        return found

    def changing_within(self, term: Term, member: Whole) -> Term:
        known = member >= 0
        members = _cells([member[known]])
        return tuple(v for v in term if _cells([member[known], self.values(v)[known]]) > members)

    def is_replicated(self, term: Term, grouping: _Grouping) -> bool:
        """With one trial in each of a member's conditions, a slope is just that trial's noise."""
        factors = [self.values(v) for v in term if self.predictor(v).levels]
        sizes = np.bincount(distinct_rows([grouping.member, *factors])[1])
        trials = (sizes**2).sum() / sizes.sum() / 2 ** (len(term) - len(factors))
        if grouping.name != PERSON and grouping.member.max() >= _MANY_MEMBERS:
            return bool(trials >= _FEWEST_TRIALS_AMONG_MANY)
        return bool(trials > 1)

    def is_a_condition(self, member: Whole, terms: Sequence[Term]) -> bool:
        """Whether the fixed terms already give each member a value of its own."""
        for term in filter(None, terms):
            columns = [self.values(variable) for variable in term]
            levels = np.prod([len(self.predictor(v).levels) or 2 for v in term])
            if _cells([member]) == _cells(columns) == _cells([member, *columns]) <= levels:
                return True
        return False


def _routes(design: Design, formula: Formula, others: Sequence[Formula]) -> Completion:
    """With the fixed terms of `others`, where this parameter can have them."""
    terms, additions = list(formula.terms), []
    for term in sorted(distinct_terms(t for other in others for t in other.terms if t), key=len):
        if term_key(term) in map(term_key, terms) or not all(map(design.allows, term)):
            continue
        # The levels of a term that lacks its lower terms add up to the intercept.
        for attempt in ([*terms, term], [*filter(None, terms), term]):
            predictors = {v.key: design.predictor(v) for each in attempt for v in each}
            if has_full_rank(sorted(attempt, key=len), predictors, design.needed):
                terms = sorted(attempt, key=len)
                additions.append(Addition(_ANY_ROUTE, term=term))
                break
    return Completion(formula, replace(formula, terms=tuple(terms)), tuple(additions))


def _group_terms(design: Design, formula: Formula, grouping: _Grouping) -> Iterator[Addition]:
    """Those that the formula lacks."""
    (one, several), member = grouping.words, grouping.member
    if design.is_a_condition(member, formula.terms):
        return
    written = [
        (varies, grouping_of(design.table, by, design.needed)[2][design.needed])
        for varies, by in formula.groups
    ]
    present = {term_key(varies) for varies, own in written if _same_partition(own, member)}
    if not present:
        reason = f"Each {one} has several trials, so each gets an intercept."
        yield Addition(reason, group=((), grouping.by))
    for term in distinct_terms(design.changing_within(t, member) for t in formula.terms):
        if not term or term_key(term) in present or not design.is_replicated(term, grouping):
            continue
        cell = distinct_rows([member, *map(design.values, term)])[1]
        if any(not varies and _same_partition(own, cell) for varies, own in written):
            continue
        levels = [len(design.predictor(variable).levels) for variable in term]
        what = f"{term_label(term)} changes within {several}, so each {one} gets"
        if all(levels) and np.prod([count - 1 for count in levels]) > _MOST_SLOPES:
            by = (*grouping.by, *(Variable(variable.column) for variable in term))
            yield Addition(f"{what} an intercept at each level.", group=((), by))
        else:
            yield Addition(f"{what} a slope for it.", group=(term, grouping.by))


def complete(
    design: Design,
    formula: Formula,
    asked: Sequence[Formula],
    is_route: bool,
    is_sampled: bool,
    is_first: bool,
) -> Completion:
    """One parameter's formula with all that the design calls for.

    Args:
        design: The parameter's trials.
        formula: Its formula, with the intercept by person if its model has one.
        asked: All the user's formulas for this response, whichever model they are of.
        is_route: Whether an effect on the response may come about through this parameter.
        is_sampled: Whether it may vary by people, items and other groupings.
        is_first: Whether it is the model's leaning. That takes the groupings of `asked` even with
            no predictor, so that models are compared like with like.
    """
    found = _routes(design, formula, asked if is_route else ())
    if not (is_sampled and (any(found.complete.terms) or (is_first and asked))):
        return found
    named = [by for each in (formula, *asked) for _, by in each.groups]
    additions = [
        addition
        for grouping in design.groupings(named)
        for addition in _group_terms(design, found.complete, grouping)
    ]
    groups = (*formula.groups, *(addition.group for addition in additions if addition.group))
    return Completion(
        formula, replace(found.complete, groups=groups), (*found.additions, *additions)
    )
