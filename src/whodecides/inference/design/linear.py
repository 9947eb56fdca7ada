"""One parameter's linear predictor: its coefficients, its group effects and their priors."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Flags, Floats, Whole
from whodecides._support.errors import InputError
from whodecides.inference.design.formulas import Formula, Term, Variable, term_key, term_label
from whodecides.inference.design.predictors import (
    Block,
    Coding,
    Predictor,
    blocks_of,
    complete_column,
    labels_of,
    predictor_of,
)
from whodecides.inference.model import Parameter, distinct_rows
from whodecides.trials.design import listed, name_key, quoted

_STATEMENT = re.compile(r"\s*(\w+)\s*(?::(.*))?~\s*(\w+)\s*\(([^()]*)\)\s*", re.DOTALL)
_ARGUMENTS = {"normal": 2, "gamma": 2, "exponential": 1, "halfnormal": 1}
_EXAMPLES = (
    "Write it as 'cost ~ normal(0.1, 0.2)', 'cost: price ~ normal(0, 0.05)' or "
    "'cost: sd(1 | item) ~ halfnormal(0.1)'."
)
PERSON = "participant"
BY_PERSON = f"1 | {PERSON}"
MOST_COEFFICIENTS = 200
_INTERCEPT = Block((), ())
LINK_SD = 0.6
"""Of the normal prior on a link κ. The correlation κ / √(1 + κ²) then spreads as under LKJ(2)."""
_LESSER_SPREAD = 0.5
"""Slopes, and a person's conditions, are expected to vary by this share of what people do."""


@dataclass(frozen=True)
class SdPrior:
    """A Gamma, or with `half_normal` the size of a normal with that SD."""

    shape: float = 1
    rate: float = 0
    half_normal: float = np.inf

    @classmethod
    def with_mean(cls, mean: float) -> "SdPrior":
        """The default. Its density falls to 0 at an SD of 0."""
        return cls(2, 2 / mean)

    def __str__(self) -> str:
        if self.rate:
            return f"gamma({self.shape:.3g}, {self.rate:.3g})"
        return f"halfnormal({self.half_normal:.3g})"

    def scaled(self, factor: float) -> "SdPrior":
        return SdPrior(self.shape, self.rate / factor, self.half_normal * factor)

    @property
    def typical(self) -> float:
        return self.shape / self.rate if self.rate else self.half_normal

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        if self.rate:
            return rng.gamma(self.shape, 1 / self.rate, size)
        return np.abs(rng.normal(0, self.half_normal, size))


@dataclass(frozen=True)
class Statement:
    text: str
    parameter: str
    target: str
    """Empty for the typical value."""
    family: str
    numbers: tuple[float, ...]

    @property
    def sd_prior(self) -> SdPrior:
        if self.family == "halfnormal":
            return SdPrior(half_normal=self.numbers[0])
        return SdPrior(*self.numbers) if self.family == "gamma" else SdPrior(1, self.numbers[0])


def parse_prior(text: str) -> Statement:
    problem = f"The prior {quoted(text)}"
    if not (found := _STATEMENT.fullmatch(text)):
        raise InputError(f"{problem} cannot be read. {_EXAMPLES}")
    target, family = (found[2] or "").strip(), found[3].lower().replace("_", "")
    target = "sd(1 | participant)" if target == "sd" else target
    allowed = [name for name in _ARGUMENTS if (name != "normal") == target.startswith("sd(")]
    if family not in allowed:
        raise InputError(f"{problem} must be {' or '.join(allowed)}. {_EXAMPLES}")
    try:
        numbers = tuple(float(part.replace("−", "-")) for part in found[4].split(","))
    except ValueError:
        numbers = ()
    positive = numbers[family == "normal" :]
    if len(numbers) != _ARGUMENTS[family] or not np.isfinite(numbers).all() or min(positive) <= 0:
        raise InputError(
            f"{problem} needs {_ARGUMENTS[family]} number(s), and a positive SD, shape or rate. "
            f"{_EXAMPLES}"
        )
    return Statement(text, found[1], target, family, numbers)


def coefficient_prior(
    own: Floats,
    standard: Sequence[Floats],
    typical: tuple[float, float],
    effect_sd: float,
    chosen: Mapping[int, tuple[float, ...]],
) -> tuple[Floats, Floats]:
    """The mean m and factor L of the coefficients' prior, which is m + L × standard normals.

    Args:
        own: The design matrix, of full rank.
        standard: Versions of it without units. The first that spans the same columns is used,
            and its coefficients get independent normal priors.
        typical: The mean and SD for a column of ones.
        effect_sd: The SD for any other.
        chosen: A mean and SD by column of `own`, which take the place of that.
    """
    size = np.abs(own).max(axis=0)
    for candidate in standard:
        to_own = np.linalg.lstsq(own / size, candidate, rcond=1e-14)[0] / size[:, None]
        if np.allclose(own @ to_own, candidate, atol=1e-5):
            break
    ones = np.asarray(np.isclose(candidate, 1).all(axis=0))
    centres, sds = np.where(ones, typical[0], 0), np.where(ones, typical[1], effect_sd)
    mean, factor = to_own @ centres, to_own * sds
    if not chosen:
        return mean, factor
    count = len(mean)
    factor = np.hstack([factor, np.zeros_like(factor)])
    for column, (centre, sd) in chosen.items():
        mean[column], factor[column] = centre, sd * np.eye(2 * count)[count + column]
    if ones[0] and (own[:, 0] == 1).all() and 0 not in chosen:  # the typical value keeps its prior
        average = np.linalg.inv(to_own)[0, 1:]
        mean[0] = typical[0] - average @ mean[1:]
        factor[0] = typical[1] * np.eye(2 * count)[count] - average @ factor[1:]
    return mean, np.linalg.qr(factor.T).R.T


@dataclass(frozen=True, eq=False)
class GroupEffect:
    """A normal deviation for each member of a group, which multiplies one column."""

    group: str
    members: list[str]
    member_of_row: Whole
    """−1 where it is not needed and unknown."""
    prior: SdPrior | None
    """None for an SD of exactly 1."""
    block: Block = _INTERCEPT
    index: int = 0
    coding: Coding = "centred"
    intercept: "GroupEffect | None" = None
    """The same members' intercept, if this is a slope that may go with it. The slope's standard
    score is then a `link` times the intercept's, plus a standard normal of its own."""

    @property
    def label(self) -> str:
        return f"{self.block.names[self.index] if self.block.predictors else 1} | {self.group}"

    def column(self, values: Mapping[str, Any], rows: int) -> Floats:
        return self.block.columns(values, rows, self.coding)[:, self.index]

    @property
    def unit(self) -> float:
        """A deviation times this is in the predictor's own units."""
        numbers = [each for each in self.block.predictors if not each.levels]
        scales = (np.hypot(n.mean, n.sd) if self.coding == "scaled" else 2 * n.sd for n in numbers)
        return float(1 / np.prod(list(scales)))


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    parameter: Parameter
    blocks: list[Block]
    prior_mean: Floats
    prior_factor: Floats
    """The coefficients are `prior_mean` plus this times standard normals."""
    groups: list[GroupEffect]

    @cached_property
    def predictors(self) -> dict[str, Predictor]:
        blocks = [*self.blocks, *(group.block for group in self.groups)]
        return {each.label: each for block in blocks for each in block.predictors}

    @property
    def names(self) -> list[str]:
        return [name for block in self.blocks for name in block.names]

    @property
    def keys(self) -> list[Any]:
        """Rows that agree on all these have one value of the parameter."""
        numbers = [np.nan_to_num(each.values, nan=1e300) for each in self.predictors.values()]
        return [*numbers, *(group.member_of_row for group in self.groups)]

    def matrix(self, values: Mapping[str, Any], rows: int = 1) -> Floats:
        """The design matrix. A predictor that `values` lacks is at its average."""
        return _matrix(self.blocks, values, rows)


def _matrix(
    blocks: list[Block], values: Mapping[str, Any], rows: int, how: Coding = "own"
) -> Floats:
    return np.hstack([np.empty((rows, 0)), *(b.columns(values, rows, how) for b in blocks)])


def _unit_columns(matrix: Floats) -> Floats:
    return matrix / np.maximum(np.linalg.norm(matrix, axis=0), 1e-300)


def _dependent_columns(matrix: Floats) -> Whole:
    left = np.zeros(matrix.shape[1])
    left[: min(matrix.shape)] = np.abs(np.diag(np.linalg.qr(_unit_columns(matrix), mode="r")))
    return np.flatnonzero(left < 1e-10)


def _distinct_values(
    predictors: Mapping[str, Predictor], needed: Flags
) -> tuple[dict[str, Floats], int]:
    """By label, on one row of each kind, and the number of such rows."""
    values = {each.label: each.values[needed] for each in predictors.values()}
    rows = distinct_rows([np.zeros(needed.sum()), *values.values()])[0]
    return {label: numbers[rows] for label, numbers in values.items()}, len(rows)


def _is_too_wide(blocks: list[Block]) -> bool:
    sizes = (np.prod([max(len(each.levels), 1) for each in b.predictors]) for b in blocks)
    return bool(max(sizes) > 2 * MOST_COEFFICIENTS) or (
        sum(len(block.names) for block in blocks) > MOST_COEFFICIENTS
    )


def has_full_rank(
    terms: Sequence[Term], predictors: Mapping[str, Predictor], needed: Flags
) -> bool:
    """Whether these terms could be fitted together."""
    blocks = blocks_of(terms, predictors)
    return not (
        _is_too_wide(blocks)
        or _dependent_columns(_matrix(blocks, *_distinct_values(predictors, needed))).size
    )


def _refuse_collinear(matrix: Floats, names: list[str]) -> None:
    scaled = _unit_columns(matrix)
    for column in _dependent_columns(matrix):
        if not scaled[:, column].any():
            raise InputError(
                f"no trial has {quoted(names[column])}. Leave out that interaction, or join levels."
            )
        weights = np.linalg.lstsq(scaled[:, :column], scaled[:, column])[0]
        others = [name for name, w in zip(names, weights, strict=False) if abs(w) > 1e-6]
        raise InputError(
            f"{quoted(names[column])} is collinear with {listed(others, 6)}, so the data cannot "
            "tell their effects apart. Leave one of them out."
        )


def grouping_of(table: pd.DataFrame, by: Term, needed: Flags) -> tuple[str, list[str], Whole]:
    """A grouping's name, its members, and each row's member or −1."""
    columns = [
        labels_of(complete_column(table, variable.column, needed & (not variable.may_be_empty)))
        for variable in by
    ]
    codes = [column.cat.codes.to_numpy() for column in columns]
    first, inverse = distinct_rows(codes)
    used = np.unique(inverse[needed & (np.min(codes, axis=0) >= 0)])
    member = np.where(np.isin(inverse, used), np.searchsorted(used, inverse), -1)
    labels = [
        ":".join(parts) for parts in zip(*(c.iloc[first[used]] for c in columns), strict=True)
    ]
    people = table[PERSON][needed]
    if name_key(term_label(by)) != PERSON and (
        len(used) == people.nunique() == people.groupby(member[needed]).nunique().sum()
    ):
        return grouping_of(table, (Variable(PERSON),), needed)  # another id for the same people
    return (PERSON if name_key(term_label(by)) == PERSON else term_label(by)), labels, member


def _group_effects(
    table: pd.DataFrame,
    formula: Formula,
    predictors: Mapping[str, Predictor],
    parameter: Parameter,
    needed: Flags,
) -> list[GroupEffect]:
    groupings: dict[str, tuple[list[str], Whole, dict[frozenset[str], Term]]] = {}
    for varies, by in formula.groups:
        name, labels, member = grouping_of(table, by, needed)
        if len(labels) < 2 and name != PERSON:
            raise InputError(f"{quoted(name)} has one level, so nothing can vary by it.")
        if len(labels) > 1:
            groupings.setdefault(name, (labels, member, {}))[2][term_key(varies)] = varies
    effects, spread = [], parameter.spread or _LESSER_SPREAD * parameter.uncertainty
    for name, (labels, member, terms) in sorted(groupings.items(), key=lambda g: len(g[1][0])):
        coding: Coding = "centred" if frozenset() in terms else "scaled"
        for block in blocks_of(sorted(terms.values(), key=len), predictors):
            for each in block.predictors:
                if pd.Series(each.values[needed]).groupby(member[needed]).nunique().max() < 2:
                    raise InputError(
                        f"{quoted(each.label)} never changes within one {quoted(name)}, so its "
                        f"effect cannot vary by {name}. Keep it as a plain term."
                    )
            lesser = bool(block.predictors) or name.startswith((f"{PERSON}:", "item:"))
            prior = SdPrior.with_mean(spread * (_LESSER_SPREAD if lesser else 1))
            effects += [
                GroupEffect(name, labels, member, prior, block, index, coding)
                for index in range(len(block.names))
            ]
    return effects


def _same(first: str, second: str) -> bool:
    return "".join(first.split()).casefold() == "".join(second.split()).casefold()


def _with_sd_prior(effect: GroupEffect, priors: Sequence[Statement]) -> GroupEffect:
    chosen = [each for each in priors if _same(each.target, f"sd({effect.label})")]
    return replace(effect, prior=chosen[-1].sd_prior.scaled(1 / effect.unit)) if chosen else effect


def _linked(effects: list[GroupEffect]) -> list[GroupEffect]:
    intercepts = {each.group: each for each in effects if not each.block.predictors}
    return [
        replace(each, intercept=intercepts.get(each.group)) if each.block.predictors else each
        for each in effects
    ]


def _chosen_priors(
    blocks: list[Block], groups: list[GroupEffect], priors: Sequence[Statement]
) -> dict[int, tuple[float, ...]]:
    names = [(name, block.label, "*") for block in blocks for name in block.names]
    sds, chosen = [f"sd({group.label})" for group in groups], dict[int, tuple[float, ...]]()
    for prior in sorted(priors, key=lambda each: each.target != "*"):
        columns = [i for i, own in enumerate(names) if any(_same(prior.target, n) for n in own)]
        if prior.target and not columns and not any(_same(prior.target, sd) for sd in sds):
            raise InputError(
                f"the prior {quoted(prior.text)} names no term of it. Choose from "
                f"{listed([*(own[0] for own in names), *sds], 30)}, or *."
            )
        chosen |= dict.fromkeys(columns, prior.numbers)
    return chosen


def linear_predictor(
    table: pd.DataFrame,
    formula: Formula,
    parameter: Parameter,
    needed: Flags,
    priors: Sequence[Statement],
    linked: bool,
) -> LinearPredictor:
    """`needed` marks the rows on which the parameter's value matters.

    `formula` holds every group term, the intercept by person too. Slopes that are `linked` may go
    with their group's intercept.
    """
    variables: dict[str, Variable] = {}
    for variable in sorted(formula.variables, key=lambda v: (bool(v.transform), bool(v.reference))):
        variables[variable.key] = variable
    predictors = {key: predictor_of(table, v, needed) for key, v in variables.items()}
    blocks = blocks_of(formula.terms, predictors)
    if _is_too_wide(blocks):
        raise InputError(f"it has over {MOST_COEFFICIENTS} coefficients. Leave out some terms.")
    values, rows = _distinct_values(predictors, needed)
    codings: tuple[Coding, ...] = ("own", "standard", "scaled")
    own, *standard = (_matrix(blocks, values, rows, coding) for coding in codings)
    _refuse_collinear(own, [name for block in blocks for name in block.names])
    groups = _group_effects(table, formula, predictors, parameter, needed)
    alone = table[PERSON][needed].nunique() == 1  # a lone person may be any of the population
    sd = float(np.hypot(parameter.uncertainty, parameter.spread * alone))
    typical = [(parameter.centre, sd), *(each.numbers for each in priors if not each.target)][-1]
    chosen = _chosen_priors(blocks, groups, priors)
    prior = coefficient_prior(own, standard, (typical[0], typical[1]), sd, chosen)
    groups = [_with_sd_prior(group, priors) for group in groups]
    return LinearPredictor(parameter, blocks, *prior, _linked(groups) if linked else groups)
