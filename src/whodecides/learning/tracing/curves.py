"""One setting for a whole group, fitted to its learning curve by agents that choose freely."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whodecides._support.checks import require, shown, whole_number
from whodecides._support.streams import stream
from whodecides.learning.tracing.model import FEWEST_PEOPLE, PARAMETERS, TracedModel, model_of
from whodecides.learning.tracing.payoffs import Payoffs, Pools, pools_for_agents
from whodecides.learning.tracing.simulation import simulated

Measure = Literal["choice", "outcome"]
AGENTS, POINTS = 500, 10
_RESAMPLES, _SPLITS = 1000, 100
_MOST_CELLS = 4_000_000  # settings × runs × trials × series in one call


@dataclass(frozen=True)
class CurveFit:
    """The fit to a group's learning curve. With under ten people, what needs resampling is NaN.

    Attributes:
        parameters: A row for each `parameter` with its `best` value. For a fitted one, `low` and
            `high` span 95 % of the best values when the people are resampled.
        curve: A row for each block and series (an option, or `outcome`): `first_trial`,
            `last_trial`, the mean of the `people` with its 95 % interval `low` to `high`, and the
            `model` at the best setting.
        rmse: The root mean squared difference between those two curves.
        held_out_rmse: The same for half of the people, at the setting that fits the other half.
        between_halves_rmse: The same between the two halves. A model that is right comes below it.
    """

    parameters: pd.DataFrame
    curve: pd.DataFrame
    rmse: float
    held_out_rmse: float
    between_halves_rmse: float


def _block_means(
    choices: Any, outcomes: Any, starts: NDArray[np.int64], options: int, measure: Measure
) -> NDArray[np.float64]:
    """[setting, run, trial] gives [setting, block × series], and NaN for a block without trials."""
    if measure == "outcome":
        series = np.where(choices >= 0, outcomes, np.nan)[..., None]
    else:
        series = np.where(choices[..., None] >= 0, choices[..., None] == np.arange(options), np.nan)
    blocks = np.split(series.mean(axis=1), starts[1:], axis=1)
    with np.errstate(invalid="ignore"):
        means = [np.nansum(each, axis=1) / np.isfinite(each).sum(axis=1) for each in blocks]
    return np.hstack(means)


def _mean(curves: NDArray[np.float64], weights: NDArray[Any]) -> NDArray[np.float64]:
    """Over people, each counted so often, for any number of rows of `weights`."""
    with np.errstate(invalid="ignore"):
        return weights @ np.nan_to_num(curves) / (weights @ np.isfinite(curves).astype(float))


def _rmse(a: NDArray[np.float64], b: NDArray[np.float64]) -> Any:
    return np.sqrt(np.nanmean((a - b) ** 2, axis=-1))


def curve_fit_of(
    model: TracedModel, pools: Pools, measure: Measure, blocks: int, agents: int
) -> CurveFit:
    require(
        measure in ("choice", "outcome"),
        f"`measure` must be 'choice' or 'outcome', not {shown(measure)}.",
    )
    people, settings, options = model.histories.people, model.settings(), model.histories.options
    longest = max(len(each.choices) - each.known for each in people)
    spans = np.array_split(np.arange(longest), min(whole_number("blocks", blocks, 1), longest))
    starts = np.array([span[0] for span in spans])
    runs = math.ceil(whole_number("agents", agents, 1, 100_000) / len(people))
    step = max(1, _MOST_CELLS // (runs * longest * len(options)))

    def curves(person: int, choices: Any, outcomes: Any) -> NDArray[np.float64]:
        own = np.s_[..., people[person].known :]
        numbers = np.append(people[person].options, -1)[choices[own]]
        return _block_means(numbers, outcomes[own], starts, len(options), measure)

    def play(job: tuple[int, int]) -> tuple[int, NDArray[np.float64]]:
        person, first = job
        some = settings.iloc[first : first + step]
        return first, curves(person, *simulated(model, pools, person, some, runs, "curve"))

    observed = np.vstack(
        [
            curves(n, each.choices[None, None], each.outcomes[None, None])
            for n, each in enumerate(people)
        ]
    )
    jobs = [(n, first) for n in range(len(people)) for first in range(0, len(settings), step)]
    totals = np.zeros((len(settings), observed.shape[1]))
    for first, found in model.across_threads("Learning curve", play, jobs, len(jobs)):
        totals[first : first + step] += np.nan_to_num(found)
    with np.errstate(invalid="ignore"):
        predicted = totals / np.isfinite(observed).sum(axis=0)

    def best_for(curve: NDArray[np.float64]) -> int:
        return int(_rmse(predicted, curve).argmin())

    group = _mean(observed, np.ones(len(people)))
    best, band, ranges = best_for(group), np.full((2, len(group)), np.nan), {}
    held_out = between = math.nan
    if len(people) >= FEWEST_PEOPLE:
        rng, even = stream(model.seed, "curve", "people"), np.full(len(people), 1 / len(people))
        resampled = _mean(observed, rng.multinomial(len(people), even, _RESAMPLES))
        seen = np.isfinite(group)
        band[:, seen] = np.nanquantile(resampled[:, seen], [0.025, 0.975], axis=0)
        refitted = settings.iloc[[best_for(curve) for curve in resampled]]
        ranges = {
            name: (
                refitted[name].quantile(0.025, "lower"),
                refitted[name].quantile(0.975, "higher"),
            )
            for name in model.varied
        }
        half = rng.permuted(np.tile(np.arange(len(people)) % 2, (_SPLITS, 1)), axis=1)
        one, other = _mean(observed, half), _mean(observed, 1 - half)
        held_out = _rmse(predicted[[best_for(curve) for curve in one]], other).mean()
        between = _rmse(one, other).mean()
    rows = [
        (name, settings[name].iat[best], *ranges.get(name, (math.nan, math.nan)))
        for name in PARAMETERS
    ]
    series = options if measure == "choice" else ["outcome"]
    curve = pd.DataFrame(
        [
            (n, span[0] + 1, span[-1] + 1, each)
            for n, span in enumerate(spans, 1)
            for each in series
        ],
        columns=["block", "first_trial", "last_trial", "series"],
    ).assign(people=group, low=band[0], high=band[1], model=predicted[best])
    parameters = pd.DataFrame(rows, columns=["parameter", "best", "low", "high"])
    return CurveFit(parameters, curve, float(_rmse(predicted[best], group)), held_out, between)


def fit_learning_curve(
    choices: pd.DataFrame,
    payoffs: Payoffs = None,
    *,
    measure: Measure = "choice",
    blocks: int = POINTS,
    agents: int = AGENTS,
    **model: Any,
) -> CurveFit:
    """Find the one setting whose simulated agents learn most like the group, by least squares.

    Unlike in tracing, the agents make their own choices on the trials that the people faced.

    Args:
        choices: As for `trace`.
        payoffs: As for `simulate_choices`.
        measure: `"choice"` follows the share of each option, and `"outcome"` the mean outcome.
        blocks: The number of points on the curve. Trials count from the first that is not `known`.
        agents: How many to simulate at each setting, at least. Each person gets an equal number.
        **model: The other arguments of `trace`. A parameter with several values is fitted.

    Returns:
        The best setting, both curves, and how far apart they are.
    """
    traced = model_of(choices, model)
    return curve_fit_of(
        traced, pools_for_agents(traced.histories, payoffs), measure, blocks, agents
    )
