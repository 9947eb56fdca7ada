"""The summaries of a trial table that the paper's figures and claims rest on."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from whodecides.advice.arrays import Floats


def position(table: pd.DataFrame) -> pd.Series:
    """Each row's place in its participant's session, from 1."""
    return table.groupby("participant", sort=False, observed=True).cumcount() + 1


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


def wilson_interval(successes: Floats, total: Floats) -> tuple[Floats, Floats]:
    """The 95 % score interval of a proportion."""
    z = ndtri(0.975)
    centre = (successes + z**2 / 2) / (total + z**2)
    reach = z * np.sqrt(successes * (total - successes) / total + z**2 / 4) / (total + z**2)
    return np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)


def asks_by_trial(table: pd.DataFrame) -> pd.DataFrame:
    groups = table["asked"].groupby(position(table).rename("trial"))
    return groups.agg(participants="count", asks="sum", ask_rate="mean").reset_index()


def by_confidence(table: pd.DataFrame) -> pd.DataFrame:
    """Ask rate and accuracy over all trials at each level, with errors clustered by person."""
    parts = []
    for name, column in (("ask_rate", "asked"), ("accuracy", "own_correct")):
        groups = table.groupby(["confidence", "participant"], observed=True)[column]
        each = groups.agg(["sum", "count"]).query("count > 0")
        total = each.groupby("confidence", observed=True).sum()
        rate, people = total["sum"] / total["count"], each.groupby(level=0, observed=True).size()
        squares = (each["sum"] - each["count"].mul(rate, level="confidence")) ** 2
        variance = squares.groupby(level=0, observed=True).sum() * people / (people - 1)
        reach = stdtrit(people - 1, 0.975) * np.sqrt(variance) / total["count"]
        limits = {f"{name}_low": rate - reach, f"{name}_high": rate + reach}
        parts.append(pd.DataFrame({name: rate, **limits}).clip(0, 1))
    return pd.concat(parts, axis=1).sort_index().reset_index()
