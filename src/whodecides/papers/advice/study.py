"""The paper's simulations, and the summaries of simulated and real people behind its claims."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats
from whodecides._support.errors import InputError
from whodecides._support.files import PathLike, read_table, unguard_formulas
from whodecides._support.progress import Advance, unwatched
from whodecides.advice.models.bandits import BANDITS
from whodecides.advice.settings import SIMULATION_KEYS, AdviceSettings
from whodecides.advice.simulation import Group, simulate_groups, simulated_groups
from whodecides.advice.task.dots import CONFIDENCE_LEVELS
from whodecides.trials import read_trials
from whodecides.trials.design import forced
from whodecides.trials.rates import mean_interval, position


def study_table(
    name: str,
    groups: Iterable[Group],
    settings: AdviceSettings,
    seed: int,
    advance: Advance = unwatched,
) -> pd.DataFrame:
    if name == "basic_no_cost":
        name, settings = "basic", settings.changed(cost=0)
    model = BANDITS[name]
    return simulate_groups(model, groups, model.default_values(settings), seed, advance)


def study_tables(settings: AdviceSettings, seed: int) -> dict[str, pd.DataFrame]:
    """All that the claims need, from one set of simulated sessions."""
    groups = list(simulated_groups(settings, seed))
    return {name: study_table(name, groups, settings, seed) for name in SIMULATION_KEYS}


def read_simulated(paths: Iterable[PathLike]) -> dict[str, pd.DataFrame]:
    """By model, with only the columns that figures and claims use, since tables can be large."""
    numbers = ("trial", "asked", "own_correct", "advice_correct", "final_correct", "feedback")
    kinds = dict.fromkeys(numbers, "int32") | {
        "participant": "category",
        "confidence": pd.CategoricalDtype(CONFIDENCE_LEVELS, ordered=True),
    }
    return {
        Path(path).stem: unguard_formulas(
            pd.read_csv(path, usecols=list(kinds), dtype=kinds, na_filter=False)
        )
        for path in paths
    }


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


@dataclass(frozen=True)
class People:
    label: str
    by_participant: pd.DataFrame
    """`participant`, `trials`, `asks`"""
    by_trial: pd.DataFrame
    by_confidence: pd.DataFrame | None
    table: pd.DataFrame | None = None


def people_of(table: pd.DataFrame) -> People:
    table = table[~forced(table)]
    if table.empty:
        raise InputError("advice.empirical: every trial was forced, so there is no asking to draw.")
    asks = table.groupby("participant", sort=False)["asked"].agg(trials="count", asks="sum")
    rated = "confidence" in table and table["confidence"].notna().any()
    confidence = by_confidence(table) if rated else None
    return People("Your participants", asks.reset_index(), asks_by_trial(table), confidence, table)


def read_people(files: Sequence[str], *, published: bool) -> People:
    """`files` are those of resources/kumar2021, or else a trial table."""
    if not published:
        return people_of(read_trials(list(files)).table)
    summaries = {Path(file).stem: read_table(file) for file in files}
    return People("Real participants (Kumar et al.)", table=None, **summaries)


def _describe(
    source: str, rates: Sequence[float], opening: float, close: float
) -> dict[str, object]:
    each = np.asarray(rates)
    return {
        "source": source,
        "people": len(each),
        "ask rate": each.mean(),
        "first twelfth": opening,
        "last sixth": close,
        "SD between people": each.std(),
        "ask under 10 %": int((each < 0.1).sum()),
        "ask over 90 %": int((each > 0.9).sum()),
    }


def asking_compared(people: People, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    rows = []
    if people.table is None:
        totals = people.by_participant
        opening, close = totals["asks_first_20"].mean() / 20, totals["asks_last_40"].mean() / 40
        rows.append(_describe(people.label, totals["asks"] / totals["trials"], opening, close))
    sources = {people.label: people.table} | {f"Simulated: {m}": t for m, t in tables.items()}
    for source, trials in sources.items():
        if trials is not None:
            asked = by_person(trials, "asked")
            ends = (float(rates.mean()) for rates in opening_and_close(asked))
            rows.append(_describe(source, np.nanmean(asked, axis=1), *ends))
    return pd.DataFrame(rows)
