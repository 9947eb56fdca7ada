"""Each person's best setting, how sure it is, and how well it predicts."""

from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whodecides._support.checks import require, shown
from whodecides.learning.tracing.histories import History
from whodecides.learning.tracing.model import PARAMETERS, TracedModel, model_of
from whodecides.learning.tracing.scores import Scores, block_members, scores_of, trial_table

BLOCKS = 5
_DROP = 1.920729  # half of the 95 % point of χ² with one degree of freedom
_ROUNDING = 1e-9


def _best(log_likelihood: NDArray[np.float64]) -> NDArray[np.int64]:
    """All settings that share the highest. Without noise, many do."""
    return np.flatnonzero(log_likelihood >= log_likelihood.max() - _ROUNDING)


def profile_interval(values: NDArray[Any], profile: NDArray[Any]) -> tuple[float, float]:
    """The outermost values within `_DROP` of the peak, interpolated between points of the grid."""
    excess = profile - (profile.max() - _DROP)
    inside, ends = np.flatnonzero(excess >= 0), []
    for last, beyond in ((inside[0], inside[0] - 1), (inside[-1], inside[-1] + 1)):
        end = values[last]
        if 0 <= beyond < len(values):
            end += (values[beyond] - end) * excess[last] / (excess[last] - excess[beyond])
        ends.append(float(end))
    return ends[0], ends[1]


def _base_rates(history: History) -> tuple[float, float]:
    """The held-out log-likelihood and hits of a model that knows only how often each was chosen."""
    choices, offered = history.choices[history.known :], history.offered[history.known :]
    blocks, options = block_members(history, BLOCKS), offered.shape[1]
    counts = np.array([np.bincount(choices[own], minlength=options) for own in blocks])
    log_likelihood = hits = 0.0
    for own, rest in zip(blocks, counts.sum(axis=0) - counts, strict=True):
        weights, made = offered[own] * (rest + 1.0), (np.arange(len(own)), choices[own])
        chances = weights[made] / weights.sum(axis=1)
        log_likelihood += np.log(chances).sum()
        likeliest = weights == weights.max(axis=1, keepdims=True)  # its best guess, as for IBL
        hits += (likeliest[made] / likeliest.sum(axis=1)).sum()
    return log_likelihood, hits


def _one_fit(
    model: TracedModel, settings: pd.DataFrame, scores: Scores, person: int
) -> dict[str, Any]:
    name, history = model.histories.participants[person], model.histories.people[person]
    by_block, predicted = scores.log_likelihood[person], scores.predicted[person]
    total, trials = by_block.sum(axis=0), scores.trials[person].sum()
    require(
        np.isfinite(total.max()),
        f"No setting allows all the choices of participant {shown(name)}. Give a `lapse` above 0.",
    )
    tied = _best(total)
    best, row, open_ended = tied[len(tied) // 2], {"participant": name, "trials": int(trials)}, []
    for parameter in PARAMETERS:
        row[parameter] = settings[parameter].iat[best]
        if parameter in model.varied:
            values, axis = model.axes[parameter], list(model.axes).index(parameter)
            profile = np.moveaxis(total.reshape(model.shape), axis, 0).reshape(len(values), -1)
            low, high = profile_interval(values, profile.max(axis=1))
            row |= {f"{parameter}_low": low, f"{parameter}_high": high}
            if low == values[0] and high == values[-1]:
                open_ended.append(parameter)
    held_out = hits = 0.0
    for block in np.flatnonzero(scores.trials[person]):
        chosen = _best(np.delete(by_block, block, axis=0).sum(axis=0))
        held_out += np.logaddexp.reduce(by_block[block, chosen]) - np.log(len(chosen))
        hits += predicted[block, chosen].mean()
    base_log_likelihood, base_hits = _base_rates(history)
    options = history.offered[history.known :][history.choices[history.known :] >= 0].sum(axis=1)
    return row | {
        "undetermined": ", ".join(open_ended),
        "agreement": predicted[:, best].sum() / trials,
        "log_likelihood": total[best],
        "held_out_agreement": hits / trials,
        "held_out_log_likelihood": held_out,
        "base_rate_agreement": base_hits / trials,
        "base_rate_log_likelihood": base_log_likelihood,
        "chance_agreement": (1 / options).mean(),
        "chance_log_likelihood": -np.log(options).sum(),
    }


def fits_of(model: TracedModel, scores: Scores) -> pd.DataFrame:
    """`scores` are in `BLOCKS` blocks."""
    settings = model.settings()
    return pd.DataFrame([_one_fit(model, settings, scores, n) for n in range(len(scores.trials))])


def values_at_fits(model: TracedModel, fits: pd.DataFrame) -> pd.DataFrame:
    """Each trial's blended values, under each person's own best setting."""
    settings = fits[list(model.axes)].to_dict("records")
    parts = [trial_table(model.alone(n).at(**cast(Any, own))) for n, own in enumerate(settings)]
    return pd.concat(parts, ignore_index=True).drop(columns=list(PARAMETERS))


def fit_people(choices: pd.DataFrame, **model: Any) -> pd.DataFrame:
    """Fit an IBL model to each person by maximum likelihood, over a grid of settings.

    A 95 % interval holds the values whose profile log-likelihood is within 1.92 of the highest.
    For the held-out scores a person's trials are cut into five blocks in a row. Each is scored at
    the setting that fits the other four best, with all earlier trials still in memory.

    Args:
        choices: As for `trace`.
        **model: The other arguments of `trace`. A parameter with several values is fitted.

    Returns:
        A row for each participant. It has the best setting (the middle one, if several tie),
        `NAME_low` and `NAME_high` for each fitted parameter, and under `undetermined` those whose
        interval is the whole grid. Then come `agreement` and `log_likelihood` at that setting, and
        both again after `held_out_`, after `base_rate_` (a model of just how often the person
        takes each option, held out alike, whose guess is the commonest) and after `chance_`.
    """
    traced = model_of(choices, model)
    return fits_of(traced, scores_of(traced, BLOCKS))


def is_undetermined(fits: pd.DataFrame, parameter: str) -> pd.Series:
    return fits["undetermined"].str.split(", ").map(lambda names: parameter in names)
