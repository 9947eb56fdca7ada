"""The summaries of a trial table that the paper's figures and claims rest on."""

import numpy as np
import pandas as pd

from whodecides.advice.arrays import Floats
from whodecides.trials.rates import mean_interval
from whodecides.trials.splits import position


def by_person(table: pd.DataFrame, column: str) -> Floats:
    """A column as [person, trial], with people in the table's order. NaN after a session's end."""
    person, ids = pd.factorize(table["participant"])
    trial = position(table).to_numpy() - 1
    values = np.full((len(ids), trial.max() + 1), np.nan)
    values[person, trial] = table[column].to_numpy(dtype=float)
    return values


def opening_and_close(asked: Floats) -> tuple[Floats, Floats]:
    """Each person's ask rate in the first twelfth and the last sixth: 20 and 40 trials of 240."""
    length, trial = np.isfinite(asked).sum(axis=1, keepdims=True), np.arange(asked.shape[1])
    opening = trial < np.ceil(length / 12)
    close = (trial >= length - np.ceil(length / 6)) & (trial < length)
    return np.mean(asked, axis=1, where=opening), np.mean(asked, axis=1, where=close)


def asks_by_trial(table: pd.DataFrame) -> pd.DataFrame:
    groups = table["asked"].groupby(position(table).rename("trial"))
    return groups.agg(participants="count", asks="sum", ask_rate="mean").reset_index()


def by_confidence(table: pd.DataFrame) -> pd.DataFrame:
    """Ask rate and accuracy over all trials at each level, with errors clustered by person."""
    parts = []
    for name, column in (("ask_rate", "asked"), ("accuracy", "own_correct")):
        groups = table.groupby(["confidence", "participant"], observed=True)[column]
        each, rows = groups.agg(["sum", "count"]).query("count > 0"), {}
        for level, own in each.groupby("confidence", observed=True):
            sums, trials = own.to_numpy(dtype=float).T
            rows[level] = sums.sum() / trials.sum(), *mean_interval(sums, trials)
        columns = [name, f"{name}_low", f"{name}_high"]
        parts.append(pd.DataFrame.from_dict(rows, "index", columns=columns).clip(0, 1))
    joined = pd.concat(parts, axis=1).rename_axis("confidence").reset_index()
    return joined.astype({"confidence": table["confidence"].dtype}).sort_values(
        "confidence", ignore_index=True
    )
