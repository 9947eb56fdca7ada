"""Predictive checks: statistics of the real responses, against those of free runs."""

from collections.abc import Callable, Iterator
from itertools import product
from math import prod
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from whodecides._support.arrays import Flags, Floats, Values, Whole
from whodecides.inference.codes import codes_of
from whodecides.inference.design.linear import GroupEffect
from whodecides.inference.design.predictors import Block, Predictor
from whodecides.inference.model import CompiledModel, History, ModelClass, by_row
from whodecides.inference.problem import Problem
from whodecides.inference.results.scoring import earlier_trials
from whodecides.trials.design import order_is_known
from whodecides.trials.rates import TIME_BINS

OVER_TIME = " over time"
DIFFERENCE = "difference in "
MOST_CELLS = 60
"""A term with more combinations of levels gets no check, and no effect on the response."""
_PARTS, _TRIALS_AT_ONCE = 3, 1_000_000
_LARGEST_MISS = 1 / 3
"""A miss matters if it is over this share of the term's largest difference."""
Change = Callable[[dict[str, Any]], dict[str, Any]]


class Runs(NamedTuple):
    """Free runs, in which people play their own trials again and make their own choices."""

    choice: Floats
    """[run, row]"""
    played: History


def play(model: ModelClass, history: History, values: Values, rng: np.random.Generator) -> Floats:
    """The responses by row of people who choose for themselves. An array of `values` is by row."""
    if issubclass(model, CompiledModel):
        return model.play(history, values, rng)
    luck, batches = rng.random(len(history.row)), list(history.batches())

    def of_batch(rows: Whole) -> Floats:
        sequence, own_luck = history.sequence(rows, values), luck[rows]
        learner = sequence.learner(model, values)
        return sequence.walk(learner, lambda now, trial: learner.draw(trial, own_luck[now]))

    with np.errstate(over="ignore"):  # people drawn from a prior can be extreme
        return by_row(batches, [of_batch(rows) for rows, _ in batches])


def _some_runs(problem: Problem, draws: Floats, rng: np.random.Generator, change: Change) -> Runs:
    history, values = problem.history.for_free_runs(len(draws), rng), dict(problem.values)
    for name, parameter in problem.parameters.items():
        offset, matrix = problem.layout.matrix(name)
        by_pattern = parameter.to_natural(offset + draws @ matrix.T)
        values[name] = by_pattern[:, problem.pattern_of_row].ravel()
    choice = play(problem.model, history, change(values), rng)
    return Runs(choice.reshape(len(draws), -1), history)


def free_runs(
    problem: Problem, draws: Floats, rng: np.random.Generator, change: Change = dict
) -> Iterator[Runs]:
    """One run for each of [draw, entry], a few at a time. `change` may alter people's values."""
    parts = -(-len(draws) * len(problem.table) // _TRIALS_AT_ONCE)
    for some in np.array_split(draws, min(len(draws), parts)):
        yield _some_runs(problem, some, rng, change)


def _mean(values: Floats | Flags, among: Flags) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.where(among, values, 0).sum(axis=-1) / among.sum(axis=-1)


def statistics(problem: Problem, runs: Runs) -> pd.DataFrame:
    """A row for each run, and a column for each statistic and level."""
    history, scored, response = problem.history, problem.scored, problem.response
    person, act = pd.factorize(problem.table["participant"])[0], response.name
    choice = response.measured(runs.choice)
    found = {response.rate: _mean(choice, scored)}
    firsts = np.flatnonzero(np.diff(person[scored], prepend=-1))
    if len(firsts) > 1:
        rates = np.add.reduceat(choice[:, scored], firsts, axis=1) / np.diff(
            firsts, append=scored.sum()
        )
        found[f"SD of {response.rate} between people"] = rates.std(axis=1, ddof=1)
    found |= {f"share {name}": _mean(are, scored) for name, are in response.shares(choice).items()}
    spans = {}
    if order_is_known(problem.table):
        goes_on = np.diff(history.session[scored]) == 0
        found["changes between trials"] = _mean(np.abs(np.diff(choice[:, scored])), goes_on)
        longest = np.bincount(person).max()
        width = -(-longest // TIME_BINS)
        stretch = earlier_trials(problem.table).to_numpy() // width
        spans = {f"{n * width + 1}-{min((n + 1) * width, longest)}": n for n in np.unique(stretch)}
    for occasion, among in history.occasions(choice, runs.played).items():
        found[f"{act} {occasion}"] = _mean(choice, scored & among)
    over_time = {
        (response.rate + OVER_TIME, span): _mean(choice[:, stretch == n], scored[stretch == n])
        for span, n in spans.items()
    }
    own = history.statistics(runs.choice, runs.played)
    return pd.DataFrame({(name, ""): value for name, value in found.items()} | own | over_time)


def _split(problem: Problem, predictor: Predictor) -> tuple[list[str], Whole, int]:
    """Levels, each scored row's, and the reference. A number with many values is cut in thirds."""
    factor = codes_of(problem, predictor) or predictor
    values = factor.values[problem.scored]
    if factor.levels:
        return list(factor.levels), values.astype(int), factor.reference
    cuts = np.quantile(values, np.arange(1, _PARTS) / _PARTS)
    side: Literal["left", "right"] = "right" if cuts[0] == values.max() else "left"
    part = np.unique(np.searchsorted(cuts, values, side), return_inverse=True)[1]
    spans = pd.Series(values).groupby(part).agg(["min", "max"])
    return [f"{low:.3g} to {high:.3g}" for low, high in spans.to_numpy()], part, 0


def _by_term(problem: Problem, block: Block, runs: Runs) -> pd.DataFrame:
    """The rate in each of a term's cells, and its differences from the reference."""
    labels, codes, references = zip(*(_split(problem, p) for p in block.predictors), strict=True)
    shape, rate = tuple(map(len, labels)), f"{problem.response.rate} by {block.label}"
    if prod(shape) > MOST_CELLS:
        return pd.DataFrame()
    cell = np.ravel_multi_index(codes, shape)
    counts, places = np.bincount(cell, minlength=prod(shape)), (np.arange(len(cell)), cell)
    shares = sparse.csr_array((1 / counts[cell], places), shape=(len(cell), prod(shape)))
    rates = np.where(
        counts, problem.response.measured(runs.choice[:, problem.scored]) @ shares, np.nan
    )
    gaps, steps = rates.reshape(-1, *shape), []
    for axis, (own, reference) in enumerate(zip(labels, references, strict=True), start=1):
        gaps = np.delete(gaps - gaps.take([reference], axis), reference, axis)
        steps.append([f"{n} against {own[reference]}" for i, n in enumerate(own) if i != reference])
    names = [(rate, ", ".join(levels)) for levels in product(*labels)]
    names += [(DIFFERENCE + rate, " × ".join(step)) for step in product(*steps)]
    columns = pd.MultiIndex.from_tuples([(*name, block.label) for name in names])
    return pd.DataFrame(np.hstack([rates, gaps.reshape(len(rates), -1)]), columns=columns)


def _overall(problem: Problem, runs: Runs) -> pd.DataFrame:
    found = statistics(problem, runs)
    return found.set_axis(pd.MultiIndex.from_tuples([(*n, "") for n in found.columns]), axis=1)


def _hiding_a_curve(problem: Problem, block: Block) -> list[GroupEffect]:
    """Groups whose deviations would absorb a curve in a number that differs only between them."""
    numbers = [pd.Series(p.values[problem.scored]) for p in block.predictors if len(p.shown) > 2]
    return [
        group
        for _, group in problem.layout.groups
        if any(n.groupby(group.member_of_row[problem.scored]).nunique().max() == 1 for n in numbers)
    ]


def _simulated(problem: Problem, draws: Floats, rng: np.random.Generator) -> pd.DataFrame:
    """A row for each draw. Fitted people play, or new ones where those would hide a misfit."""
    hiding = [(block, _hiding_a_curve(problem, block)) for block, _ in problem.terms]
    plain = [block for block, groups in hiding if not groups]
    runs = free_runs(problem, draws, rng)
    parts = [pd.concat((_checks(problem, plain, each) for each in runs), ignore_index=True)]
    for block, groups in hiding:
        if groups:
            runs = free_runs(problem, problem.layout.with_new_members(draws, groups, rng), rng)
            parts.append(pd.concat((_by_term(problem, block, r) for r in runs), ignore_index=True))
    return pd.concat([part for part in parts if part.size], axis=1)


def _checks(problem: Problem, blocks: list[Block], runs: Runs) -> pd.DataFrame:
    by_term = (_by_term(problem, block, runs) for block in blocks)
    return pd.concat([_overall(problem, runs), *(each for each in by_term if each.size)], axis=1)


def missed_differences(predictive: pd.DataFrame, term: str) -> pd.DataFrame:
    """Those of a term that one model's runs miss by more than chance, and by enough to matter."""
    rows = predictive[predictive["term"] == term]
    if rows.empty:
        return rows
    rows = rows[rows["statistic"].str.startswith(DIFFERENCE)]
    miss, sd = (rows["observed"] - rows["mean"]).abs(), (rows["high"] - rows["low"]) / 3.92
    beyond_chance = ~rows["inside"].astype(bool) & (miss > -ndtri(0.025 / max(len(rows), 1)) * sd)
    largest = rows[["observed", "mean"]].abs().to_numpy(dtype=float).max(initial=0)
    return rows[beyond_chance & (miss > _LARGEST_MISS * largest)]


def predictive_check(problem: Problem, draws: Floats, rng: np.random.Generator) -> pd.DataFrame:
    """Each statistic of the real responses, against its 95 % interval over a run for each draw."""
    if not problem.history.can_be_played:
        columns = ["statistic", "level", "observed", "mean", "low", "high", "inside", "term"]
        return pd.DataFrame(columns=columns, dtype="str")
    history, simulated = problem.history, _simulated(problem, draws, rng)
    seen = Runs(history.choice[None], history)
    real = _checks(problem, [block for block, _ in problem.terms], seen)[simulated.columns]
    table = pd.DataFrame(
        {
            "observed": real.iloc[0],
            "mean": simulated.mean(),
            "low": simulated.quantile(0.025),
            "high": simulated.quantile(0.975),
        }
    ).dropna()
    table["inside"] = table["observed"].between(table["low"] - 1e-12, table["high"] + 1e-12)
    table = table.rename_axis(["statistic", "level", "term"]).reset_index()
    return table[[*table.columns.drop("term"), "term"]]
