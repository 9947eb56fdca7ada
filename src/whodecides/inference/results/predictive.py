"""Predictive checks: statistics of the real responses, against those of free runs."""

import numpy as np
import pandas as pd

from whodecides.advice.arrays import Flags, Floats
from whodecides.inference.problem import Problem
from whodecides.inference.results.free_runs import Runs, free_runs
from whodecides.trials.design import order_is_known
from whodecides.trials.splits import TIME_BINS

OVER_TIME = " over time"


def _mean(values: Floats, among: Flags) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.where(among, values, 0).sum(axis=-1) / among.sum(axis=-1)


def statistics(problem: Problem, runs: Runs) -> pd.DataFrame:
    """A row for each run, and a column for each statistic and level."""
    history, scored, response = problem.history, problem.scored, problem.response
    person, act = pd.factorize(problem.table["participant"])[0], response.name
    choice = np.clip(runs.choice, 0, 1)
    found = {response.rate: _mean(choice, scored)}
    firsts = np.flatnonzero(np.diff(person[scored], prepend=-1))
    if len(firsts) > 1:
        rates = np.add.reduceat(choice[:, scored], firsts, axis=1) / np.diff(
            firsts, append=scored.sum()
        )
        found[f"SD of {response.rate} between people"] = rates.std(axis=1, ddof=1)
    if act == "weight":
        found["share kept or moved away"] = _mean(choice == 0, scored)
        found["share adopted or overshot"] = _mean(choice == 1, scored)
    spans = {}
    if order_is_known(problem.table):
        follows, now = (np.diff(history.session) == 0) & scored[1:], choice[:, 1:]
        saw = np.where(scored & (act == "asking"), choice == 1, history.asked)[:, :-1]
        goes_on = np.diff(history.session[scored]) == 0
        found["changes between trials"] = _mean(np.abs(np.diff(choice[:, scored])), goes_on)
        for word, outcome in (("right", 1), ("wrong", 0)):
            after = follows & saw & (runs.advice_correct[:, :-1] == outcome)
            found[f"{act} after {word} advice"] = _mean(now, after)
        counts = np.bincount(person)
        width, longest = -(-counts.max() // TIME_BINS), counts.max()
        stretch = (np.arange(len(person)) - (np.cumsum(counts) - counts)[person]) // width
        spans = {f"{n * width + 1}-{min((n + 1) * width, longest)}": n for n in np.unique(stretch)}
    found[f"{act} when unsure"] = _mean(choice, scored & (history.sureness < 0))
    found[f"{act} when sure"] = _mean(choice, scored & (history.sureness > 0))
    over_time = {
        (response.rate + OVER_TIME, span): _mean(choice, scored & (stretch == n))
        for span, n in spans.items()
    }
    return pd.DataFrame({(name, ""): value for name, value in found.items()} | over_time)


def predictive_check(problem: Problem, draws: Floats, rng: np.random.Generator) -> pd.DataFrame:
    """Each statistic of the real responses, against its 95 % interval over a run for each draw."""
    history = problem.history
    simulated = pd.concat(statistics(problem, runs) for runs in free_runs(problem, draws, rng))
    real = statistics(problem, Runs(history.choice[None], history.advice_correct[None]))
    table = pd.DataFrame(
        {
            "observed": real.iloc[0],
            "mean": simulated.mean(),
            "low": simulated.quantile(0.025),
            "high": simulated.quantile(0.975),
        }
    ).dropna()
    table["inside"] = table["observed"].between(table["low"] - 1e-12, table["high"] + 1e-12)
    return table.rename_axis(["statistic", "level"]).reset_index()
