"""Each term of the formulas in a reader's terms: values at each level, and their differences.

A coefficient of a factor is its effect where the others are at their reference. A main effect here
is averaged over the other factors' levels instead, with numbers at their mean.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations, product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats, Whole
from whodecides.inference.design.contrasts import PlannedContrast
from whodecides.inference.design.formulas import term_key
from whodecides.inference.design.predictors import Block, Predictor
from whodecides.inference.problem import Problem
from whodecides.inference.results.estimates import (
    LITTLE_LEARNED,
    SUMMARY,
    clear_among,
    is_the_priors_doing,
    summarise,
    summarise_effect,
)
from whodecides.inference.results.posterior import Posterior, thinned
from whodecides.inference.results.predictive import MOST_CELLS, missed_differences
from whodecides.trials.design import name_key

LEVELS = ["term", "quantity", "level", "within", *SUMMARY]
CONTRASTS = ["term", "quantity", "scale", "kind", "contrast", *SUMMARY, "above_zero"]
CONTRASTS += ["learned", "clear"]
_DRAWS, _MOST_FOR_ALL_PAIRS = 1000, 6
SIMPLE, PLANNED = "simple effect", "planned"
PER_UNIT = "one more of "
ValueAt = Callable[[Mapping[str, float]], Floats]
"""From some predictors' values to draws."""
Step = tuple[str, float, float]
"""A change in one predictor: its description, and the values after and before."""


@dataclass(frozen=True)
class _Difference:
    quantity: str
    scale: str
    kind: str
    contrast: str
    draws: Floats
    asked: bool = True
    learned: float = np.nan
    from_prior: bool = False

    @property
    def above_zero(self) -> float:
        return float((self.draws > 0).mean())


def _steps(predictor: Predictor, alone: bool, per_unit: bool) -> list[Step]:
    labels, values = list(predictor.settings), list(predictor.settings.values())
    if not predictor.levels and per_unit:
        return [(PER_UNIT + predictor.label, predictor.mean + 1, predictor.mean)]
    pairs = [(predictor.reference, i) for i in range(len(labels)) if i != predictor.reference]
    if not predictor.levels:
        pairs = [(0, len(labels) - 1)]
    elif alone and len(labels) <= _MOST_FOR_ALL_PAIRS:
        pairs += [p for p in combinations(range(len(labels)), 2) if predictor.reference not in p]
    name = predictor.label
    return [(f"{name} {labels[b]} against {labels[a]}", values[b], values[a]) for a, b in pairs]


def _contrasts(
    predictors: Sequence[Predictor],
    value_at: ValueAt,
    per_unit: bool,
) -> Iterator[tuple[str, Floats]]:
    """Differences, or for an interaction differences of differences."""
    labels = [each.label for each in predictors]
    for steps in product(*(_steps(each, len(labels) == 1, per_unit) for each in predictors)):
        total: Any = 0
        for sides in product((1, 2), repeat=len(steps)):
            values = [float(step[side]) for step, side in zip(steps, sides, strict=True)]
            total = total + (-1) ** sides.count(2) * value_at(
                dict(zip(labels, values, strict=True))
            )
        yield " × ".join(step[0] for step in steps), total


def _mean_response(posterior: Posterior, rng: np.random.Generator) -> ValueAt:
    """[1, draw]: over all scored trials, with their history as it was and some predictors set.

    The doubt must be about the population, and not just these people and items. So each draw
    weights them anew, as in a Bayesian bootstrap, and centres their deviations under those weights:
    the doubt about their mean is in the coefficients already.
    """
    problem, draws = posterior.problem, posterior.some(_DRAWS).copy()
    layout, likelihood = problem.layout, problem.likelihood
    counts = np.bincount(likelihood.distinct_of_row)
    rows = likelihood.rows[np.unique(likelihood.distinct_of_row, return_index=True)[1]]
    weights: dict[tuple[str, int], tuple[Floats, Whole]] = {}
    for group in (group for _, group in layout.groups if group.prior):
        key, size = (group.group, len(group.members)), (len(draws), len(group.members))
        if key not in weights:  # a trial that belongs to no member takes the last column
            drawn = np.column_stack([rng.exponential(size=size), np.ones(len(draws))])
            weights[key] = drawn, group.member_of_row[rows]
        own, deviations = weights[key][0][:, :-1], draws[:, layout.of(group)]
        deviations -= np.average(deviations, axis=1, weights=own, keepdims=True)

    def mean(number: int, inputs: Floats) -> float:
        shares = prod((drawn[number, member] for drawn, member in weights.values()), start=counts)
        return float(likelihood.pointwise(inputs)[1] @ shares / shares.sum())

    @cache
    def at(setting: frozenset[tuple[str, float]]) -> Floats:
        inputs = posterior.inputs(likelihood, draws, dict(setting))
        return np.array([[mean(*each) for each in enumerate(inputs)]])

    return lambda setting: at(frozenset(setting.items()))


def _in_coefficients(
    posterior: Posterior, name: str, weights: Floats, kind: str, label: str, asked: bool
) -> _Difference:
    linear = posterior.problem.layout.linear[name]
    draws, learned = posterior.combination(name, weights)
    prior: Any = weights @ linear.prior_mean, np.linalg.norm(weights @ linear.prior_factor)
    leaning = learned < LITTLE_LEARNED and is_the_priors_doing((draws > 0).mean(), *prior)
    return _Difference(name, linear.parameter.scale, kind, label, draws, asked, learned, leaning)


def _in_parameter(
    posterior: Posterior, block: Block, name: str, asked: bool
) -> Iterator[_Difference]:
    linear = posterior.problem.layout.linear[name]
    own = [linear.predictors[each.label] for each in block.predictors]
    for label, weights in _contrasts(own, lambda setting: linear.matrix(setting)[0], per_unit=True):
        yield _in_coefficients(posterior, name, weights, _kind(block), label, asked)


def _as_planned(
    posterior: Posterior, contrast: PlannedContrast, asked: list[str], response_at: ValueAt
) -> Iterator[_Difference]:
    problem, label = posterior.problem, contrast.label
    for name in contrast.parameters:
        matrix = problem.layout.linear[name].matrix
        weights: Any = sum(weight * matrix(setting)[0] for weight, setting in contrast.settings)
        yield _in_coefficients(posterior, name, weights, PLANNED, label, name in asked)
    draws: Any = sum(weight * response_at(setting) for weight, setting in contrast.settings)
    yield _Difference(problem.response.measure, "response", PLANNED, label, draws)


def _in_response(block: Block, measure: str, response_at: ValueAt) -> Iterator[_Difference]:
    """With two predictors, also each one's simple effect at each level of the other."""
    found = [(_kind(block), *each) for each in _contrasts(block.predictors, response_at, False)]
    for varied, held in permutations(block.predictors) if len(block.predictors) == 2 else ():
        for level, value in held.settings.items():

            def there(setting: Mapping[str, float], also: Any = (held.label, value)) -> Floats:
                return response_at(dict([*setting.items(), also]))

            for label, draws in _contrasts([varied], there, per_unit=False):
                found.append((SIMPLE, f"{label} at {held.label} {level}", draws))
    return (_Difference(measure, "response", *each) for each in found)


def _judged(differences: list[_Difference], misfit: bool) -> Iterator[list[Any]]:
    """Rows of `contrasts`. Simple effects are a family of their own."""
    swayed = any(each.from_prior for each in differences)
    for simple in (False, True):
        if not (family := [each for each in differences if (each.kind == SIMPLE) == simple]):
            continue
        settled = clear_among(
            np.array([thinned(each.draws.ravel(), _DRAWS) for each in family]),
            np.array([each.above_zero for each in family]),
            np.array([each.asked for each in family]),
        )
        for each, sign in zip(family, settled, strict=True):
            found = summarise_effect(each.draws)
            from_prior = swayed if each.scale == "response" else each.from_prior
            clear = sign and found["low"] * found["high"] > 0 and not (from_prior or misfit)
            what = each.quantity, each.scale, each.kind, each.contrast
            yield [*what, *found.values(), each.learned, bool(clear)]


def _kind(block: Block) -> str:
    return "main effect" if len(block.predictors) == 1 else "interaction"


def _levels(
    posterior: Posterior, block: Block, names: list[str], response_at: ValueAt
) -> Iterator[list[Any]]:
    problem = posterior.problem
    for chosen in product(*(each.settings.items() for each in block.predictors)):
        pairs = list(zip(block.predictors, chosen, strict=True))
        setting = {each.label: value for each, (_, value) in pairs}
        within = ", ".join(f"{each.label} {label}" for each, (label, _) in pairs[1:])
        values = {n: problem.parameters[n].to_natural(posterior.typical(n, setting)) for n in names}
        values[problem.response.measure] = response_at(setting)
        for quantity, draws in values.items():
            yield [quantity, chosen[0][0], within, *summarise(draws).values()]


def term_effects(
    posterior: Posterior, predictive: pd.DataFrame, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables `levels` and `contrasts`. A `quantity` is a parameter, or the mean response.

    No difference is `clear` in a term whose differences the `predictive` check found missed.
    Each planned contrast has an error rate of its own, as each term has.
    """
    problem, levels, contrasts = posterior.problem, [], []
    response_at = _mean_response(posterior, rng)
    for block, names in problem.terms:
        key = frozenset(name_key(each.label) for each in block.predictors)
        named = [n for n in names if key in map(term_key, problem.completions[n].written.terms)]
        found = [
            difference
            for name in names
            for difference in _in_parameter(posterior, block, name, name in (named or names[:1]))
        ]
        if prod(len(each.settings) for each in block.predictors) <= MOST_CELLS:
            found += _in_response(block, problem.response.measure, response_at)
            levels += [[block.label, *row] for row in _levels(posterior, block, names, response_at)]
        misfit = len(missed_differences(predictive, block.label)) > 0
        contrasts += [[block.label, *row] for row in _judged(found, misfit)]
        for each in (each for each in problem.contrasts if each.block is block):
            found = list(_as_planned(posterior, each, named or names[:1], response_at))
            contrasts += [[block.label, *row] for row in _judged(found, misfit)]
    return pd.DataFrame(levels, columns=LEVELS), pd.DataFrame(contrasts, columns=CONTRASTS)


def people_by_level(problem: Problem) -> pd.DataFrame:
    """Each person's mean response at each of the `levels`. A number goes to the nearest one."""
    scored, tables = problem.scored, []
    responses = pd.Series(problem.response.measured(problem.history.choice[scored]), name="value")
    for block, _ in problem.terms:
        if prod(len(each.settings) for each in block.predictors) > MOST_CELLS:
            continue
        first, *others = (
            pd.Series(list(each.settings))[
                np.abs(each.values[scored, None] - list(each.settings.values())).argmin(axis=1)
            ].reset_index(drop=True)
            for each in block.predictors
        )
        within = pd.Series("", first.index)
        for place, (each, own) in enumerate(zip(block.predictors[1:], others, strict=True)):
            within += (", " if place else "") + f"{each.label} " + own
        keys = {
            "level": first,
            "within": within,
            "participant": problem.table["participant"][scored],
        }
        means = responses.groupby([each.to_numpy() for each in keys.values()], sort=False).mean()
        tables.append(means.rename_axis(list(keys)).reset_index().assign(term=block.label))
    columns = ["term", "level", "within", "participant", "value"]
    return (
        pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)
    )
