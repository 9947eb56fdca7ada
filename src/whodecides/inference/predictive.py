"""Predictive checks: the fitted people play the same trials again, making their own choices."""

import numpy as np
import pandas as pd

from whodecides.advice.arrays import Flags, Floats, Values, Whole
from whodecides.advice.models.asking import Course, Trial, walk
from whodecides.advice.models.values import values_of
from whodecides.inference.posterior import Posterior
from whodecides.inference.problem import Problem

COLUMNS = ["statistic", "level", "observed", "mean", "low", "high", "inside"]
OVER_TIME = "ask rate over time"
_TIME_BINS, _SURENESS_BINS = 10, 4
_TRIALS_AT_ONCE = 500_000
_PRIOR_TRIALS = 2


def _chance_of_right(problem: Problem, correct: Floats) -> Floats:
    """For each trial, the accuracy seen at similar sureness in the same condition."""
    design, seen = problem.layout.design, pd.Series(correct)
    stretch = np.floor((problem.history.sureness + 1) / 2 * _SURENESS_BINS)
    alike = seen.groupby([stretch, design.condition_of_cell[design.cell_of_row]])
    overall = (seen.sum() + 0.5) / (seen.count() + 1)
    right = alike.transform("sum") + _PRIOR_TRIALS * overall
    return (right / (alike.transform("count") + _PRIOR_TRIALS)).to_numpy()


def _outcomes(problem: Problem, correct: Floats, runs: int, rng: np.random.Generator) -> Floats:
    """[run, row]: the real outcome where it is known, and otherwise a draw."""
    drawn = rng.random((runs, len(correct))) < _chance_of_right(problem, correct)
    return np.where(problem.history.feedback, np.where(np.isnan(correct), drawn, correct), np.nan)


def _play(problem: Problem, course: Course, values: Values, places: Whole, luck: Floats) -> Flags:
    """`places` is [trial, session], and points into the arrays among `values`."""
    mind = problem.layout.model(places.shape[1], values_of(values, places[0]))

    def decide(now: int, trial: Trial) -> Flags:
        mind.values = values_of(values, places[now])
        return luck[now] < mind.probability(trial)

    return walk(mind, course, decide)


def _run_freely(
    problem: Problem, by_cell: dict[str, Floats], rng: np.random.Generator
) -> tuple[Flags, Floats]:
    """[run, row]: who asked, and whether the advice was right. `by_cell` is [run, cell]."""
    history, design = problem.history, problem.layout.design
    runs = len(by_cell[problem.layout.names[0]])
    own = _outcomes(problem, history.own_correct, runs, rng)
    advice = _outcomes(problem, history.advice_correct, runs, rng)
    values = {**problem.values, **{name: draws.ravel() for name, draws in by_cell.items()}}
    hands_over = history.asked.any() and np.isnan(history.own_correct[history.asked]).all()
    asked = np.empty(own.shape, dtype=bool)
    for batch, real in history.batches():
        rows, real = np.tile(batch, runs), np.tile(real, runs)
        run = np.broadcast_to(np.arange(runs).repeat(batch.shape[1]), rows.shape)
        node = rng.integers(len(history.percept), size=rows.shape)
        percept, sureness = history.percept[node, rows][:, None], history.sureness[rows]
        course = Course(percept, sureness, own[run, rows], advice[run, rows], bool(hands_over))
        places = run * design.cells + design.cell_of_row[rows]
        choices = _play(problem, course, values, places, rng.random(rows.shape))
        asked[run[real], rows[real]] = choices[real]
    return asked, advice


def _share(events: Flags, among: Flags) -> Floats:
    with np.errstate(invalid="ignore"):
        return (events & among).sum(axis=-1) / among.sum(axis=-1)


def _statistics(problem: Problem, asked: Flags, advice: Floats) -> dict[tuple[str, str], Floats]:
    """By statistic and level, for each run of [run, row]."""
    history, person = problem.history, problem.layout.design.person_of_row
    counts = np.bincount(person)
    firsts = np.cumsum(counts) - counts
    rates = np.add.reduceat(asked, firsts, axis=1, dtype=float) / counts
    follows, now, before = np.diff(history.session) == 0, asked[:, 1:], asked[:, :-1]
    found = {"ask rate": asked.mean(axis=1)}
    if len(counts) > 1:
        found["SD of ask rate between people"] = rates.std(axis=1, ddof=1)
    found |= {
        "changes between trials": _share(now != before, follows),
        "asking after right advice": _share(now, follows & before & (advice[:, :-1] == 1)),
        "asking after wrong advice": _share(now, follows & before & (advice[:, :-1] == 0)),
        "asking when unsure": _share(asked, history.sureness < 0),
        "asking when sure": _share(asked, history.sureness > 0),
    }
    width = -(-counts.max() // _TIME_BINS)
    stretch = (np.arange(len(person)) - firsts[person]) // width
    spans = {f"{n * width + 1}-{min((n + 1) * width, counts.max())}": n for n in np.unique(stretch)}
    over_time = {(OVER_TIME, span): _share(asked, stretch == n) for span, n in spans.items()}
    return {(name, ""): value for name, value in found.items()} | over_time


def predictive_check(
    problem: Problem, posterior: Posterior, runs: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Each statistic of the real choices, against its 95 % interval over the runs."""
    history, cells = problem.history, problem.layout.design.cells
    natural = {name: posterior.natural(name).reshape(-1, cells) for name in posterior.layout.names}
    picks = rng.integers(posterior.sample_stats["diverging"].size, size=runs)
    parts = []
    for some in np.array_split(picks, min(runs, -(-runs * len(history.asked) // _TRIALS_AT_ONCE))):
        played = _run_freely(problem, {name: draws[some] for name, draws in natural.items()}, rng)
        parts.append(pd.DataFrame(_statistics(problem, *played)))
    simulated = pd.concat(parts)
    real = _statistics(problem, history.asked[None], history.advice_correct[None])
    table = pd.DataFrame(
        {
            "observed": pd.DataFrame(real).iloc[0],
            "mean": simulated.mean(),
            "low": simulated.quantile(0.025),
            "high": simulated.quantile(0.975),
        }
    ).dropna()
    table["inside"] = table["observed"].between(table["low"] - 1e-12, table["high"] + 1e-12)
    return table.rename_axis(COLUMNS[:2]).reset_index()
