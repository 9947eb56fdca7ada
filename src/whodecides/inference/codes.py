"""A number with a few whole values may be a code for conditions, through which no line runs."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.special import expit, fdtrc

from whodecides._support.arrays import Floats, Whole
from whodecides._support.errors import InputError
from whodecides.inference.design.linear import LinearPredictor
from whodecides.inference.design.predictors import Block, Predictor
from whodecides.inference.problem import Problem
from whodecides.trials.design import quoted

MOST_CODES = 10
_LEVEL, _SMALLEST_MISS = 0.01, 0.02
"""A line is refused if it misses at this level of significance, and by so much on average."""
_NEWTON_STEPS = 25


def codes_of(problem: Problem, predictor: Predictor) -> Predictor | None:
    """A number as a factor, if its column has a few whole values on the scored trials."""
    if predictor.levels:
        return None
    column = problem.table[predictor.column].to_numpy(dtype=float, na_value=np.nan)
    values = np.unique(column[problem.scored])
    if not 2 <= len(values) <= MOST_CODES or (values % 1).any():
        return None
    labels = tuple(f"{value:.15g}" for value in values)
    return replace(predictor, values=np.searchsorted(values, column).astype(float), levels=labels)


def _logistic_fit(design: Floats, response: Floats) -> Floats:
    """Fitted means. A slight ridge keeps them finite where a level always gets one response."""
    weights, ridge = np.zeros(design.shape[1]), 1e-2 * np.eye(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        mean = expit(design @ weights)
        information = design.T @ (design * (mean * (1 - mean))[:, None]) + ridge
        weights += np.linalg.solve(information, design.T @ (response - mean) - ridge @ weights)
    return expit(design @ weights)


def _clustered_p(scores: Floats, cluster: Whole) -> float:
    """Hotelling's test that the scores average 0, with the clusters as the sample."""
    sums = pd.DataFrame(scores).groupby(cluster).sum().to_numpy()
    count, size = sums.shape
    if count <= size + 1:
        return np.nan
    mean, spread = sums.mean(axis=0), np.atleast_2d(np.cov(sums.T))
    spread += np.eye(size) * (1e-9 * mean @ mean + 1e-300)
    t_squared = count * mean @ np.linalg.solve(spread, mean)
    return float(fdtrc(size, count - size, t_squared * (count - size) / (size * (count - 1))))


def _line_misses(problem: Problem, linear: LinearPredictor, block: Block, codes: Predictor) -> bool:
    """A score test of a line against the term with `codes` in its number's place."""
    scored, rows = problem.scored, int(problem.scored.sum())
    values = {label: each.values[scored] for label, each in linear.predictors.items()}
    response = problem.response.measured(problem.history.choice[scored])
    line = orth(np.column_stack([np.ones(rows), linear.matrix(values, rows)])) * np.sqrt(rows)
    if problem.response.is_share:
        mean = _logistic_fit(line, response)
        root = np.sqrt(mean * (1 - mean))[:, None]
    else:  # by least squares, with the SD that an even chance has
        response = problem.response.straightened(response)
        response = response / (2 * response.std())
        mean, root = line @ (line.T @ response) / rows, np.ones((rows, 1))
    parts = tuple(codes if each.label == codes.label else each for each in block.predictors)
    bends = replace(block, predictors=parts).columns(
        values | {codes.label: codes.values[scored]}, rows, "standard"
    )
    bends -= line @ np.linalg.lstsq(line * root, bends * root)[0]
    directions, sizes, _ = np.linalg.svd(bends, full_matrices=False)
    bends = directions[:, sizes > 1e-6 * np.sqrt(rows)]
    misses = bends @ (bends.T @ (response - mean))
    if np.abs(misses).mean() < _SMALLEST_MISS:
        return False
    clusters = {group.group: group.member_of_row[scored] for group in linear.groups}
    scores = bends * (response - mean)[:, None]
    found = [_clustered_p(scores, each) for each in clusters.values() or [np.arange(rows)]]
    return bool(np.fmax.reduce(found) < _LEVEL)


def refuse_codes(problem: Problem) -> None:
    """Stop where the responses do not bear out the line that a formula draws through codes."""
    if problem.asked.question.as_written:
        return
    tried = set()
    for linear in problem.layout.linear.values():
        for block, number in ((b, each) for b in linear.blocks for each in b.predictors):
            codes = None if (block.label, number.label) in tried else codes_of(problem, number)
            tried.add((block.label, number.label))
            if codes and len(codes.levels) > 2 and _line_misses(problem, linear, block, codes):
                response = pd.Series(problem.response.measured(problem.history.choice))[
                    problem.scored
                ]
                rates = response.groupby(codes.values[problem.scored]).mean()
                seen = [f"{r:.2f} at {at}" for r, at in zip(rates, codes.levels, strict=True)]
                where = f", in {block.label}" * (len(block.predictors) > 1)
                raise InputError(
                    f"{quoted(number.column)} is read as a number, but the data do not follow a "
                    f"line through its {len(seen)} values{where}: the {problem.response.rate} is "
                    f"{', '.join(seen)}. If they stand for conditions, write C({number.column}) in "
                    "the formula. To fit the line anyway, add --as-written (as_written=True)."
                )
