"""Each term of the formulas in a reader's terms: values at each level, and their differences.

A coefficient of a factor is its effect where the others are at their reference. A main effect here
is averaged over the other factors' levels instead, with numbers at their mean.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations, permutations, product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from whodecides.advice.arrays import Floats
from whodecides.inference.design.predictors import Block, Predictor
from whodecides.inference.results.estimates import SUMMARY, summarise, summarise_effect
from whodecides.inference.results.posterior import Posterior

LEVELS = ["term", "quantity", "level", "within", *SUMMARY]
CONTRASTS = ["term", "quantity", "scale", "kind", "contrast", *SUMMARY, "above_zero", "learned"]
_DRAWS, _MOST_SETTINGS, _MOST_FOR_ALL_PAIRS = 1000, 60, 6
SIMPLE = "simple effect"
ValueAt = Callable[[Mapping[str, float]], Floats]
"""From some predictors' values to draws."""
Step = tuple[str, float, float]
"""A change in one predictor: its description, and the values after and before."""


def _steps(predictor: Predictor, alone: bool, per_unit: bool) -> list[Step]:
    labels, values = list(predictor.settings), list(predictor.settings.values())
    if not predictor.levels and per_unit:
        return [(f"one more of {predictor.label}", predictor.mean + 1, predictor.mean)]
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


def _mean_response(posterior: Posterior) -> ValueAt:
    """[1, draw]: over all scored trials, with their history as it was and some predictors set.

    Each group's deviations are centred, so that the doubt is about the population and not just
    about the people in the sample.
    """
    problem, draws = posterior.problem, posterior.some(_DRAWS).copy()
    layout, likelihood = problem.layout, problem.likelihood
    for _, group in layout.groups:
        if group.prior:
            draws[:, layout.of(group)] -= draws[:, layout.of(group)].mean(axis=1, keepdims=True)
    shares = np.bincount(likelihood.distinct_of_row) / len(likelihood.rows)

    @cache
    def at(setting: frozenset[tuple[str, float]]) -> Floats:
        inputs = posterior.inputs(likelihood, draws, dict(setting))
        return np.array([[likelihood.pointwise(each)[1] @ shares for each in inputs]])

    return lambda setting: at(frozenset(setting.items()))


def _in_parameter(posterior: Posterior, block: Block, name: str) -> Iterator[list[Any]]:
    linear = posterior.problem.layout.linear[name]
    own = [linear.predictors[each.label] for each in block.predictors]
    for label, weights in _contrasts(own, lambda setting: linear.matrix(setting)[0], per_unit=True):
        draws, learned = posterior.combination(name, weights)
        found = summarise_effect(draws).values()
        yield [name, linear.parameter.scale, _kind(block), label, *found, learned]


def _in_response(block: Block, measure: str, response_at: ValueAt) -> Iterator[list[Any]]:
    """With two predictors, also each one's simple effect at each level of the other."""
    found = [(_kind(block), *each) for each in _contrasts(block.predictors, response_at, False)]
    for varied, held in permutations(block.predictors) if len(block.predictors) == 2 else ():
        for level, value in held.settings.items():

            def there(setting: Mapping[str, float], also: Any = (held.label, value)) -> Floats:
                return response_at(dict([*setting.items(), also]))

            for label, draws in _contrasts([varied], there, per_unit=False):
                found.append((SIMPLE, f"{label} at {held.label} {level}", draws))
    for kind, label, draws in found:
        yield [measure, "response", kind, label, *summarise_effect(draws).values(), np.nan]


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


def term_effects(posterior: Posterior) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables `levels` and `contrasts`. A `quantity` is a parameter, or the mean response."""
    problem, levels, contrasts = posterior.problem, [], []
    terms: dict[frozenset[str], tuple[Block, list[str]]] = {}
    for name in problem.parameters:
        for block in problem.layout.linear[name].blocks:
            if key := frozenset(each.label for each in block.predictors):
                terms.setdefault(key, (block, []))[1].append(name)
    response_at = _mean_response(posterior)
    for block, names in terms.values():
        rows = [row for name in names for row in _in_parameter(posterior, block, name)]
        if prod(len(each.settings) for each in block.predictors) <= _MOST_SETTINGS:
            rows += _in_response(block, problem.response.measure, response_at)
            levels += [[block.label, *row] for row in _levels(posterior, block, names, response_at)]
        contrasts += [[block.label, *row] for row in rows]
    return pd.DataFrame(levels, columns=LEVELS), pd.DataFrame(contrasts, columns=CONTRASTS)
