"""Rates with participants as the sample, and the levels by which they are broken down."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv, chdtr, ndtri, stdtrit

from whodecides._support.errors import InputError
from whodecides.trials.design import column_named, has, order_is_known, quoted
from whodecides.trials.responses import unit_scale

TIME_BINS, SCALE_BINS, MOST_LEVELS = 10, 5, 12
MOST_CONDITIONS = 100
NO_LEVEL = "(empty)"
TIME, POSITION = "time", "trial position"
"""The split by the order of play, and its name where a condition is called `time`."""
_ROOM_AT_THE_ENDS, _PEOPLE_TO_TELL = (0.05, 0.12), (10, 20)
"""Over these ranges, people's distance from 0 and 1 and their number come to be enough."""
_FEWEST_TRIALS_TO_COMPARE, _BEYOND_CHANCE = 5, 1e-6


def _limit(events: NDArray, trials: NDArray, newcomer: float, tail: float) -> float:
    """A quantile of the pooled rate under Dirichlet weights, with one more person added."""
    trials = np.append(trials, trials.mean())
    events = np.append(events, newcomer * trials[-1])
    rate, people = events.sum() / trials.sum(), len(trials)
    if rate in (0, 1):
        return float(rate)
    variance = np.sum((events - rate * trials) ** 2) / trials.sum() ** 2 * people / (people + 1)
    size = rate * (1 - rate) / variance - 1  # of the Beta distribution with these moments
    return float(betaincinv(size * rate, size * (1 - rate), tail)) if size > 0 else newcomer


def _among_the_alike(rate: float, variance: float, people: int) -> NDArray:
    """Korn and Graubard's interval: Clopper and Pearson's, on the trials that people are worth."""
    if variance <= 0:
        return np.array([rate, rate])
    size = rate * (1 - rate) / variance * (ndtri(0.975) / stdtrit(people - 1, 0.975)) ** 2
    yes, no = size * rate, size * (1 - rate)
    return np.array([betaincinv(yes, no + 1, 0.025), betaincinv(yes + 1, no, 0.975)])


def clustered_interval(events: NDArray, trials: NDArray, lowest: float = 0) -> tuple[float, float]:
    """The 95 % interval of sum(events) / sum(trials), given each participant's counts.

    Where people come near never or always, a rate may rest on a few whom the sample missed. Then,
    and for few people, this is Gaffke's bound, which allows for one more person who always does
    it and one at the `lowest` rate. With one trial a person that is Clopper and Pearson's. It gives
    way to the sample's own variance as people lie further from both ends.
    """
    people, rate = len(trials), events.sum() / trials.sum()
    if people < 2:
        return np.nan, np.nan
    wide = np.array([_limit(events, trials, lowest, 0.025), _limit(events, trials, 1, 0.975)])
    if 0 < rate < 1 and trials.mean() >= _FEWEST_TRIALS_TO_COMPARE:
        by_chance, misses = rate * (1 - rate) * trials, (events - rate * trials) ** 2
        variance = np.sum(misses / (trials.sum() - trials) ** 2) * (people - 1) / people
        by_design = chdtr(people - 1, np.sum(misses / by_chance)) < _BEYOND_CHANCE
        if not by_design:  # as when everyone gets the same share of right advice
            variance = max(variance, rate * (1 - rate) / trials.sum())
        sd = np.sqrt(max((misses.sum() - by_chance.sum()) / np.sum(trials**2), 0))
        trust = np.interp(min(rate, 1 - rate) - 1.5 * sd, _ROOM_AT_THE_ENDS, (0, 1))
        trust *= 1 if by_design else np.interp(people, _PEOPLE_TO_TELL, (0, 1))
        wide += trust * (_among_the_alike(rate, variance, people) - wide)
    return float(min(wide[0], rate)), float(max(wide[1], rate))


def wilson_interval(successes: Any, total: Any) -> tuple[Any, Any]:
    """The 95 % score interval of a share of independent events, for numbers or arrays."""
    z = ndtri(0.975)
    centre = (successes + z**2 / 2) / (total + z**2)
    reach = z * np.sqrt(successes * (total - successes) / total + z**2 / 4) / (total + z**2)
    return np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)


def mean_interval(sums: NDArray, trials: NDArray) -> tuple[float, float]:
    """The 95 % interval of sum(sums) / sum(trials), by a jackknife over participants.

    There is none where people do not differ, as it would claim certainty.
    """
    people, mean = len(trials), sums.sum() / trials.sum()
    if people < 2:
        return np.nan, np.nan
    without = (sums.sum() - sums) / (trials.sum() - trials)
    error = np.sqrt((people - 1) / people * np.sum((without - mean) ** 2))
    if error <= 1e-12 * max(abs(mean), 1e-3):
        return np.nan, np.nan
    effective = trials.sum() ** 2 / np.sum(trials**2)  # fewer, where a few supply most trials
    half = stdtrit(max(effective - 1, 1), 0.975) * error
    return float(mean - half), float(mean + half)


def summary(kind: str, values: NDArray, person: NDArray) -> dict[str, float]:
    """The `share`, `accuracy`, `mean` or `median` of some trials, whose `person` is a number."""
    _, person, trials = np.unique(person, return_inverse=True, return_counts=True)
    sums, value = np.bincount(person, values), values.mean()
    if kind == "median":
        # Woodruff's interval: that of the share below the median, read off the quantiles.
        value = np.median(values)
        below = np.bincount(person, (1 + np.sign(value - values)) / 2)
        shares = np.array(clustered_interval(below, trials)) - below.sum() / len(values) + 0.5
        low, high = np.quantile(values, shares.clip(0, 1)) if len(trials) > 1 else shares
    elif kind == "mean":
        low, high = mean_interval(sums, trials)
    else:  # someone whom the sample missed may be guessing, but is hardly always wrong
        lowest = min(value / 2, (sums / trials).min()) if kind == "accuracy" else 0
        low, high = clustered_interval(sums, trials, lowest)
    is_share = kind in ("share", "accuracy")
    return {
        "events": sums.sum() if is_share else np.nan,
        "trials": len(values),
        "participants": len(trials),
        "rate": value if is_share else np.nan,
        "low": low,
        "high": high,
        "value": value,
    }


def position(table: pd.DataFrame) -> pd.Series:
    """1 on each participant's first recorded trial, 2 on the next, and so on."""
    return table.groupby("participant", observed=True).cumcount() + 1


def _label(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _spans(numbers: pd.Series, bins: pd.Series, digits: str = ".3g") -> pd.Series:
    """Name each bin by the smallest and largest number in it."""
    ends = numbers.groupby(bins).agg(["min", "max"])
    for form in (digits, ".6g", ".17g"):
        names = [
            f"{a:{form}}" if a == b else f"{a:{form}} to {b:{form}}" for a, b in ends.to_numpy()
        ]
        if len(set(names)) == len(names):
            break
    return bins.map(dict(zip(ends.index, names, strict=True))).astype(pd.CategoricalDtype(names))


def levels_of(column: pd.Series) -> pd.Series:
    """A column as ordered labels. A scale with many values is cut into bins of similar size."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if pd.api.types.is_numeric_dtype(column.cat.categories):
            column = column.astype(float)
        else:
            return column.cat.remove_unused_categories()
    if pd.api.types.is_float_dtype(column):  # 0.2 and 0.19999999999999996 are one level
        column = column.map({value: float(_label(value)) for value in column.dropna().unique()})
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > MOST_LEVELS:
        share_below = (column.rank() - 0.5) / column.count()  # ties stay together
        return _spans(column, np.floor(SCALE_BINS * share_below))
    categories = column.astype("category")
    return categories.cat.rename_categories([_label(value) for value in categories.cat.categories])


def conditions_of(column: pd.Series) -> pd.Series:
    """Like `levels_of`, with a level for the trials that have none, so that all are counted."""
    levels = levels_of(column)
    if levels.isna().any() and NO_LEVEL not in levels.cat.categories:
        levels = levels.cat.add_categories(NO_LEVEL)
    return levels.fillna(NO_LEVEL) if levels.isna().any() else levels


def condition_columns(table: pd.DataFrame, by: str | Sequence[str] | None) -> list[str]:
    """The columns asked for, or else one called `condition` if it has few enough levels."""
    if not by:
        few = "condition" in table and levels_of(table["condition"]).nunique() <= MOST_CONDITIONS
        return ["condition"] if few else []
    names = [column_named(table, name) for name in ([by] if isinstance(by, str) else by)]
    for name in names:
        if (count := levels_of(table[name]).nunique()) > MOST_CONDITIONS:
            raise InputError(
                f"{quoted(name)} has {count:,} levels, over the limit of {MOST_CONDITIONS} for a "
                "condition. Choose a column with fewer."
            )
    return names


def splits_of(table: pd.DataFrame, conditions: Sequence[str] = ()) -> dict[str, pd.Series]:
    """Each trial's level on every split that the table allows."""
    found = {}
    if order_is_known(table):
        step = position(table)
        found[TIME] = _spans(step, (step - 1) // -(-step.max() // TIME_BINS), "d")
    for name in ("confidence", "advice_confidence"):
        if has(table, name):
            seen = table[name].where((table["asked"] == 1) | (name == "confidence"))
            found[name] = levels_of(seen.where(unit_scale(seen).notna()))
    if "difficulty" in table:
        found["difficulty"] = levels_of(table["difficulty"])
    elif "coherence" in table:
        found["|coherence|"] = levels_of(table["coherence"].abs())
    advisers = has(table, "adviser") and 1 < table["adviser"].nunique() <= MOST_CONDITIONS
    factors = list(dict.fromkeys([*(["adviser"] if advisers else []), *conditions]))
    if TIME in factors and TIME in found:
        found = {POSITION if name == TIME else name: levels for name, levels in found.items()}
    found |= {name: conditions_of(table[name]) for name in factors}
    if len(factors) == 2:
        one, other = (found[name].cat for name in factors)
        if len(one.categories) * len(other.categories) <= MOST_LEVELS:
            cells = [f"{a} × {b}" for a in one.categories for b in other.categories]
            codes = one.codes * len(other.categories) + other.codes
            if len(set(cells)) == len(cells):
                crossed = pd.Categorical.from_codes(codes, cells)
                found[" × ".join(factors)] = pd.Series(crossed, index=table.index)
    return found
