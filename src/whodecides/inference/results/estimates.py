"""A posterior as tables of means and 95 % intervals."""

from typing import Any

import numpy as np
import pandas as pd

from whodecides.advice.arrays import Floats
from whodecides.inference.design.linear import BY_PERSON, GroupEffect
from whodecides.inference.design.predictors import Predictor
from whodecides.inference.problem import Problem
from whodecides.inference.results.posterior import Posterior

SUMMARY = ["mean", "median", "low", "high"]


def summarise(draws: Floats) -> dict[str, Any]:
    """Over the first two axes, which are the chain and the draw."""
    quantiles = np.quantile(draws, [0.5, 0.025, 0.975], axis=(0, 1))
    return dict(zip(SUMMARY, [draws.mean(axis=(0, 1)), *quantiles], strict=True))


def summarise_effect(draws: Floats) -> dict[str, Any]:
    return summarise(draws) | {"above_zero": (draws > 0).mean(axis=(0, 1))}


def sd_name(problem: Problem, group: GroupEffect) -> str:
    usual = {BY_PERSON: "sd_between", f"{BY_PERSON}:{problem.by}": "sd_within"}
    return usual.get(group.label, f"sd({group.label})")


def condition_of(problem: Problem, name: str) -> Predictor | None:
    """The factor of `by`, if the parameter depends on it."""
    predictors = problem.layout.linear[name].predictors.values()
    return next((each for each in predictors if each.column == problem.by and each.levels), None)


def personal_estimates(posterior: Posterior) -> pd.DataFrame:
    """A row for each participant, condition and parameter that is a person's own."""
    problem, units = posterior.problem, posterior.problem.units[0]
    tables = [
        units.assign(parameter=name, **summarise(problem.parameters[name].to_natural(scaled)))
        for name, scaled in posterior.personal.items()
    ]
    empty = pd.DataFrame(columns=[*units, "parameter", *SUMMARY])
    return pd.concat(tables or [empty]).sort_index(kind="stable", ignore_index=True)


def population_estimates(posterior: Posterior) -> pd.DataFrame:
    """The typical person's value of each parameter, and its SDs on the parameter's own scale.

    `learned` is the share of the prior's variance about the typical value that the data removed.
    """
    problem, rows = posterior.problem, []
    for name, parameter in problem.parameters.items():
        linear = problem.layout.linear[name]
        mean, learned = posterior.combination(name, linear.matrix({})[0])
        typical = {"quantity": "typical", "scale": "natural", "learned": learned}
        rows.append({"parameter": name, **typical, **summarise(parameter.to_natural(mean))})
        for group in linear.groups:
            what = {
                "parameter": name,
                "quantity": sd_name(problem, group),
                "scale": parameter.scale,
            }
            rows.append(what | summarise(posterior.sd(group)))
    return pd.DataFrame(rows)[["parameter", "quantity", "scale", *SUMMARY, "learned"]]


def coefficient_estimates(posterior: Posterior) -> pd.DataFrame:
    """On each parameter's scale, and in each predictor's own units."""
    tables = [
        pd.DataFrame(
            {
                "parameter": name,
                "term": posterior.problem.layout.linear[name].names,
                **summarise_effect(posterior.coefficients(name)),
            }
        )
        for name in posterior.problem.parameters
    ]
    return pd.concat(tables, ignore_index=True).drop(columns="median")


def typical_by_condition(posterior: Posterior, name: str, condition: Predictor) -> Floats:
    """[chain, draw, condition], in natural units."""
    scaled = [posterior.typical(name, {condition.label: i}) for i in condition.settings.values()]
    return posterior.problem.parameters[name].to_natural(np.dstack(scaled))


def effect_estimates(posterior: Posterior) -> pd.DataFrame:
    """For each pair of conditions, the typical value in the later less that in the earlier."""
    rows = []
    for name in posterior.problem.parameters:
        if condition := condition_of(posterior.problem, name):
            typical, levels = typical_by_condition(posterior, name, condition), condition.levels
            for first, second in zip(*np.triu_indices(len(levels), k=1), strict=True):
                change = summarise_effect(typical[..., second] - typical[..., first])
                rows.append([name, levels[second], levels[first], *change.values()])
    return pd.DataFrame(rows, columns=["parameter", "condition", "against", *SUMMARY, "above_zero"])
