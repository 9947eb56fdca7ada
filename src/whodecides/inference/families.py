"""Any outcome as a response: binary, normal, lognormal or ordinal.

The priors are set from the outcome's own mean and SD, so they do not depend on its units.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy.special import expit, log_expit, ndtri

from whodecides._support.arrays import Flags, Floats, Values
from whodecides._support.errors import InputError
from whodecides.inference.design.predictors import labels_of
from whodecides.inference.model import CognitiveModel, Parameter, Response
from whodecides.report.page import literal
from whodecides.trials.design import listed, quoted

MOST_RATINGS = 11
"""Whole numbers with more values are no ratings by default. Asked for, there may be twice that."""
_LOG_ODDS = Parameter(0, uncertainty=2, spread=1.5)
_SKEWED = 0.5
_LOG_ROOT_2_PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class Normal(Response):
    """Around z, with the SD `sigma`."""

    cuts: tuple[float, ...] = ()
    """The data's tenth, middle and ninetieth percentile, by which a check judges the shape."""
    is_binary = is_share = False
    likelihood = "normal, with mean z and SD sigma"

    def statistics(self, observed: Floats) -> list[Floats]:
        return [observed, np.zeros(len(observed))]

    def mean(self, log_odds: Sequence[Any], values: Values) -> Any:
        return log_odds[0]

    def log_likelihood(self, log_odds: Sequence[Any], seen: Sequence[Any], values: Values) -> Any:
        value, log_stretch = seen
        score = (value - log_odds[0]) / values["sigma"]
        return -0.5 * score * score - np.log(values["sigma"]) - _LOG_ROOT_2_PI - log_stretch

    def draw(self, learner: CognitiveModel, trial: Any, luck: Floats) -> Floats:
        return learner.log_odds(trial)[0] + learner.values["sigma"] * ndtri(luck)

    def shares(self, measured: Floats) -> dict[str, Flags]:
        return {f"below {cut:.3g}": measured < cut for cut in self.cuts}


class LogNormal(Normal):
    """Its logarithm is normal, as that of a time often is."""

    likelihood = "lognormal: its logarithm was normal, with mean z and SD sigma"

    def straightened(self, observed: Floats) -> Floats:
        return np.log(np.where(observed > 0, observed, 1))  # a trial without one holds a 0

    def statistics(self, observed: Floats) -> list[Floats]:
        return [self.straightened(observed)] * 2

    def mean(self, log_odds: Sequence[Any], values: Values) -> Any:
        return np.exp(log_odds[0] + 0.5 * values["sigma"] * values["sigma"])

    def draw(self, learner: CognitiveModel, trial: Any, luck: Floats) -> Floats:
        return np.exp(np.minimum(super().draw(learner, trial, luck), 200))


@dataclass(frozen=True)
class Ordinal(Response):
    """A cumulative logit: a rating is above the k-th threshold with chance σ(z − threshold).

    The middle threshold is 0, and `gap_k` is the width of the k-th rating.
    """

    ratings: tuple[float, ...] = ()
    is_binary = is_share = False
    likelihood = (
        "ordinal, by a cumulative logit: a rating lay above a threshold with log-odds z less that "
        "threshold. The middle threshold was 0, and each gap was the width of one rating"
    )

    def _thresholds(self, values: Values) -> list[Any]:
        gaps = [values[f"gap_{k}"] for k in range(2, len(self.ratings))]
        from_first = list(accumulate(gaps, initial=0.0))
        return [each - from_first[len(gaps) // 2] for each in from_first]

    def statistics(self, observed: Floats) -> list[Floats]:
        return [(observed == rating).astype(float) for rating in self.ratings]

    def mean(self, log_odds: Sequence[Any], values: Values) -> Any:
        steps = zip(np.diff(self.ratings), self._thresholds(values), strict=True)
        return sum((step * expit(log_odds[0] - at) for step, at in steps), self.ratings[0])

    def log_likelihood(self, log_odds: Sequence[Any], seen: Sequence[Any], values: Values) -> Any:
        """σ(z − a) − σ(z − b) is σ(z − a) σ(b − z) (1 − exp(a − b)), which rounding spares."""
        z, thresholds = log_odds[0], self._thresholds(values)
        lower, upper = (
            sum(at * is_it for at, is_it in zip(thresholds, among, strict=True))
            for among in (seen[1:], seen[:-1])
        )
        is_end = seen[0] + seen[-1]
        total = (1 - seen[0]) * log_expit(z - lower) + (1 - seen[-1]) * log_expit(upper - z)
        return total + (1 - is_end) * np.log(1 - np.exp((1 - is_end) * (lower - upper) - is_end))

    def draw(self, learner: CognitiveModel, trial: Any, luck: Floats) -> Floats:
        z = learner.log_odds(trial)[0]
        above = sum(luck < expit(z - at) for at in self._thresholds(learner.values))
        return np.array(self.ratings)[above]

    def shares(self, measured: Floats) -> dict[str, Flags]:
        return {f"at {rating:g}": measured == rating for rating in self.ratings}


def _as_numbers(name: str, column: pd.Series) -> tuple[pd.Series, list[str]]:
    """Labels become 1, 2, 3 in their order, and are returned too."""
    kind = column.cat.categories if column.dtype == "category" else column
    if is_numeric_dtype(kind) or is_bool_dtype(kind):
        return column.astype(float).replace([np.inf, -np.inf], np.nan), []
    labels = labels_of(column.mask(column.isin([""]))).cat
    if len(labels.categories) > 2 and not labels.ordered:
        raise InputError(
            f"{quoted(name)} holds words in no known order: {listed(labels.categories, 6)}. Give "
            "them numbers with `values` in a column map, or make them an ordered Categorical."
        )
    return (labels.codes + 1.0).where(labels.codes >= 0), list(labels.categories)


def family_of(values: pd.Series) -> tuple[str, str]:
    """The family that these numbers suggest, and why."""
    count = values.nunique()
    if count == 2:
        return "binary", "it has two values"
    if count <= MOST_RATINGS and len(values) > 2 * count and not (values % 1).any():
        return "ordinal", f"it has {count} whole values, as ratings do"
    if values.min() <= 0:
        return "normal", "it has many values, not all above 0"
    if values.skew() > max(_SKEWED, abs(np.log(values).skew())):
        return "lognormal", "it is positive and skewed to the right, as times are"
    return "normal", "it has many values, and no long tail to the right"


def _refuse_mismatch(name: str, family: str, values: pd.Series) -> None:
    count, low = values.nunique(), int((values <= 0).sum())
    problems = {
        "binary": f"needs two values, and has {count:,}" if count != 2 else "",
        "lognormal": f"needs values above 0, and {low:,} are not" if low else "",
        "ordinal": f"may have {2 * MOST_RATINGS} values, and has {count:,}"
        if count > 2 * MOST_RATINGS
        else "",
    }
    if problem := problems.get(family):
        raise InputError(f"As {family}, {quoted(name)} {problem}. Choose another `family`.")


def response_of(
    name: str, column: pd.Series, family: str | None, why: str = "you chose that", **fields: Any
) -> tuple[Response, Parameter]:
    """A column's response, and the prior of z. `fields` are further ones of the response."""
    observed, labels = _as_numbers(name, column)
    if (known := observed.dropna()).nunique() < 2:
        raise InputError(f"{quoted(name)} has one value or none, so there is nothing to predict.")
    if not family:
        family, why = ("ordinal", "it has ordered labels") if labels[2:] else family_of(known)
    _refuse_mismatch(name, family, known)
    text = literal(name)
    note = f"{fields.pop('note', '')} {text} is taken as {family}, since {why}."
    measure = rate = f"mean {name}"
    if family == "binary":
        yes = labels[-1] if labels else f"{known.max():g}"
        what = name if yes == "1" else f"{name} being {yes}"
        measure, rate = f"chance of {what}", f"rate of {what}"
        observed = (observed == known.max()).astype(float).where(observed.notna())
    elif labels:
        note += f" Its labels count from 1: {literal(listed(labels, 2 * MOST_RATINGS))}."
    fields |= {"name": name, "title": f"What {name} depends on", "measure": measure, "rate": rate}
    return _of_family(family, known, fields | {"observe": lambda _: observed, "note": note.strip()})


def _of_family(family: str, known: pd.Series, fields: Any) -> tuple[Response, Parameter]:
    if family == "binary":
        return Response(**fields), _LOG_ODDS
    if family == "ordinal":
        ratings = tuple(np.unique(known))
        gap = Parameter(6 / len(ratings), uncertainty=1, spread=0, scale="log")
        gaps = {f"gap_{k}": gap for k in range(2, len(ratings))}
        return Ordinal(**fields, parameters=gaps, ratings=ratings), _LOG_ODDS
    line = np.log(known) if family == "lognormal" else known
    sigma = Parameter(line.std(), uncertainty=1, spread=0, scale="log")
    values = np.unique(known)  # a cut lies between two of them, so that rounding is no misfit
    above = np.searchsorted(values, known.quantile([0.1, 0.5, 0.9])).clip(1)
    cuts = tuple(np.unique((values[above - 1] + values[above]) / 2))
    kind = LogNormal if family == "lognormal" else Normal
    centre = Parameter(line.mean(), uncertainty=2.5 * line.std(), spread=0.5 * line.std())
    return kind(**fields, parameters={"sigma": sigma}, cuts=cuts), centre
