"""Pareto-smoothed importance sampling (Vehtari et al. 2024), for many trials at once.

ArviZ takes the trials one by one, which lasts longer than the sampling. A test holds the two equal.
"""

import numpy as np
from scipy.special import softmax

from whodecides._support.arrays import Floats

_CERTAIN = 1e-6
"""A response whose log-likelihood varies less than this over the draws has no tail to smooth."""


def _generalised_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """Shape k and scale for each sorted row (Zhang and Stephens 2009), with k drawn towards ½."""
    count = excess.shape[1]
    points = 30 + int(np.sqrt(count))
    quartile = excess[:, [int(count / 4 + 0.5) - 1]]
    grid = (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile) + 1 / excess[:, -1:]
    shapes = np.log1p(-grid[:, :, None] * excess[:, None]).mean(axis=2)
    weights = softmax(count * (np.log(-grid / shapes) - shapes - 1), axis=1)
    slope = (weights * grid).sum(axis=1, keepdims=True)
    shape = np.log1p(-slope * excess).mean(axis=1, keepdims=True)
    return (count * shape + 5) / (count + 10), -shape / slope


def leave_out(log_likelihood: Floats, efficiency: float) -> tuple[Floats, Floats, Floats]:
    """Each trial's score with and without it in the fit, and its Pareto k, from [trial, draw].

    `efficiency` is the effective share of the draws.
    """
    draws = log_likelihood.shape[1]
    tail = int(np.ceil(min(draws / 5, 3 * np.sqrt(draws / efficiency))))
    falling = np.sort(log_likelihood, axis=1)[:, ::-1].astype(float)
    highest, lowest = falling[:, :1], falling[:, -1:]
    lppd = highest[:, 0] + np.log(np.exp(falling - highest).mean(axis=1))
    raw = np.exp(np.maximum(lowest - falling[:, -tail - 1 :], -700))
    cutoff, levels = raw[:, :1], (np.arange(tail) + 0.5) / tail
    with np.errstate(all="ignore"):
        shape, scale = _generalised_pareto(raw[:, 1:] - cutoff)
        smoothed = np.minimum(cutoff + scale * np.expm1(-shape * np.log1p(-levels)) / shape, 1)
    certain = falling[:, draws // 2] - lowest[:, 0] <= _CERTAIN
    smoothed = np.where(certain[:, None] | ~np.isfinite(smoothed), raw[:, 1:], smoothed)
    total = np.exp(lowest - falling[:, :-tail]).sum(axis=1) + smoothed.sum(axis=1)
    weighted = draws - tail + (smoothed / raw[:, 1:]).sum(axis=1)
    pareto_k = np.where(certain, 0, np.nan_to_num(shape[:, 0], nan=np.inf, posinf=np.inf))
    return lppd, lowest[:, 0] + np.log(weighted / total), pareto_k
