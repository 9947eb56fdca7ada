"""A posterior as tables of means and 95 % intervals, and which differences are clear."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from whodecides._support.arrays import Flags, Floats
from whodecides.inference.design.linear import BY_PERSON, PERSON, GroupEffect
from whodecides.inference.design.predictors import Predictor
from whodecides.inference.problem import Problem
from whodecides.inference.results.posterior import Posterior

ERROR_RATE, FOR_OTHER_ROUTES = 0.05, 0.01
"""Of a term, and the part of it that goes to parameters which the user did not ask about."""
LITTLE_LEARNED = 0.5
"""Under this share of its prior's variance removed, the size of an estimate is no finding."""
SUMMARY = ["mean", "median", "low", "high"]
_LINKED = "Beyond what || allows, each slope may correlate with its own group's intercept."


def shared_tail(draws: Floats, rate: float) -> float:
    """The tail that each of [quantity, draw] may leave out, for all together to leave out `rate`.

    It is Bonferroni's for unrelated quantities, and `rate` / 2 for ones that say the same thing.
    """
    count, size = draws.shape
    ranks = (pd.DataFrame(draws).rank(axis=1).to_numpy() - 0.5) / size
    extremes = np.minimum(ranks, 1 - ranks).min(axis=0)
    return float(np.clip(np.quantile(extremes, rate), rate / 2 / count, rate / 2))


def clear_among(draws: Floats, above_zero: Floats, asked: Flags) -> Flags:
    """For one term's differences: whether each one's sign is settled.

    As in Holm's method, those that are settled pass their share on to the rest.

    Args:
        draws: [difference, draw], for how they go together.
        above_zero: The chance that each is positive.
        asked: Whether it is in the response, or in a parameter whose formula named the term.
    """
    doubt, clear = np.minimum(above_zero, 1 - above_zero), np.zeros(len(draws), dtype=bool)
    while not clear.all():
        families = [members for members in (asked & ~clear, ~asked & ~clear) if members.any()]
        rates = (ERROR_RATE - FOR_OTHER_ROUTES, FOR_OTHER_ROUTES) if families[1:] else (ERROR_RATE,)
        tails = np.zeros(len(draws))
        for members, rate in zip(families, rates, strict=True):
            tails[members] = shared_tail(draws[members], rate)
        if not (doubt < tails).any():
            break
        clear |= doubt < tails
    return clear


def is_the_priors_doing(above_zero: float, prior_mean: float, prior_sd: float) -> bool:
    """Whether a prior that leans one way, more than the data, may have settled a sign."""
    prior = float(ndtr(np.sign(above_zero - 0.5) * prior_mean / prior_sd))
    doubt = max(min(above_zero, 1 - above_zero), 1e-4)
    odds_needed = (1 - ERROR_RATE / 2) / (ERROR_RATE / 2)
    return prior > 0.51 and (1 - doubt) * (1 - prior) < odds_needed * doubt * prior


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
    """The factor of `by`, if its effect on the parameter is reported."""
    predictors = (p for block, names in problem.terms if name in names for p in block.predictors)
    return next((each for each in predictors if each.column == problem.by and each.levels), None)


def sds_of(posterior: Posterior, name: str) -> dict[str, Floats]:
    """Draws of each of a parameter's SDs, and of each slope's correlation with its intercept.

    Where people have slopes for `by`, `sd_within` is the SD between one person's conditions that
    those imply.
    """
    problem, groups = posterior.problem, posterior.problem.layout.linear[name].groups
    found = {sd_name(problem, group): posterior.sd(group) for group in groups}
    found |= {f"cor({g.label})": posterior.correlation(g) for g in groups if g.intercept}
    slopes = [g for g in groups if g.group == PERSON and g.block.label == problem.by]
    if slopes and "sd_within" not in found:
        found["sd_within"] = np.sqrt(np.mean([posterior.sd(g) ** 2 for g in slopes], axis=0) / 2)
    return found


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
    Where that is little, `bound` is `lower` or `upper` if they still ruled out the prior's centre.
    """
    problem, rows = posterior.problem, []
    for name, parameter in problem.parameters.items():
        linear = problem.layout.linear[name]
        mean, learned = posterior.combination(name, average := linear.matrix({})[0])
        above, bound = (mean > average @ linear.prior_mean).mean(), ""
        if learned < LITTLE_LEARNED and not 0.025 < above < 0.975:
            bound = "lower" if above > 0.5 else "upper"
        typical = {"quantity": "typical", "scale": "natural", "learned": learned, "bound": bound}
        rows.append({"parameter": name, **typical, **summarise(parameter.to_natural(mean))})
        for quantity, sd in sds_of(posterior, name).items():
            what = {"parameter": name, "quantity": quantity, "scale": parameter.scale, "bound": ""}
            rows.append(what | summarise(sd))
    return pd.DataFrame(rows)[["parameter", "quantity", "scale", *SUMMARY, "learned", "bound"]]


def formula_table(problem: Problem) -> pd.DataFrame:
    """Each formula as it is fitted, with a row for each term that the design calls for."""
    rows, added = [], not problem.asked.question.as_written
    for name, formula in problem.formulas.items():
        additions = [(str(a), added, a.reason) for a in problem.completions[name].additions]
        if any(group.intercept for group in problem.layout.linear[name].groups):
            additions.append(("correlations", True, _LINKED))
        rows += [(name, str(formula), *each) for each in additions or [("", False, "")]]
    return pd.DataFrame(rows, columns=["parameter", "formula", "term", "added", "why"])


def prior_table(problem: Problem) -> pd.DataFrame:
    """Every prior with its values, on its parameter's scale and in the predictors' own units."""
    rows = []
    for name, parameter in problem.parameters.items():
        linear = problem.layout.linear[name]
        sums = {"typical": linear.matrix({})[0]}
        if linear.names != ["Intercept"]:
            sums |= dict(zip(linear.names, np.eye(len(linear.names)), strict=True))
        priors = {}
        for term, weights in sums.items():
            mean, sd = weights @ linear.prior_mean, np.linalg.norm(weights @ linear.prior_factor)
            priors[term] = f"normal({mean if abs(mean) > 1e-9 * sd else 0:.3g}, {sd:.3g})"
        priors |= {f"sd({g.label})": str(g.prior.scaled(g.unit)) for g in linear.groups if g.prior}
        rows += [(name, parameter.scale, *each) for each in priors.items()]
    return pd.DataFrame(rows, columns=["parameter", "scale", "term", "prior"])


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
