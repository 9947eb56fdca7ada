"""R-hat and effective sample sizes (Vehtari et al. 2021), for many quantities at once.

ArviZ takes them one by one, which lasts as long as the sampling. A test holds the two equal.
"""

import numpy as np
from scipy import fft
from scipy.special import ndtri

from whodecides._support.arrays import Floats

_DRAWS_AT_ONCE = 200_000
_TAILS = (0.05, 0.95)


def _normal_scores(draws: Floats) -> Floats:
    """Of the ranks within each quantity of [quantity, chain, draw]. Ties share their mean rank."""
    flat = draws.reshape(len(draws), -1)
    order, count = np.argsort(flat, axis=1), flat.shape[1]
    rises, places = np.diff(np.take_along_axis(flat, order, 1)) != 0, np.arange(count)
    first = np.maximum.accumulate(np.pad(rises * places[1:], [(0, 0), (1, 0)]), axis=1)
    from_end = np.maximum.accumulate(np.pad(rises[:, ::-1] * places[1:], [(0, 0), (1, 0)]), axis=1)
    by_half_rank = ndtri((np.arange(2 * count - 1) / 2 + 5 / 8) / (count + 1 / 4))
    scores = np.empty(flat.shape)
    np.put_along_axis(scores, order, by_half_rank[first + count - 1 - from_end[:, ::-1]], 1)
    return scores.reshape(draws.shape)


def _rhat(draws: Floats) -> Floats:
    between, within = draws.mean(axis=2).var(axis=1, ddof=1), draws.var(axis=2, ddof=1).mean(axis=1)
    return np.sqrt(between / within + 1 - 1 / draws.shape[2])


def _effective(draws: Floats) -> Floats:
    """By Geyer's initial monotone sequence of sums of two autocorrelations."""
    length, total = draws.shape[2], draws[0].size
    means, padded = draws.mean(axis=2), fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft(draws - means[..., None], padded)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = fft.irfft(power, padded)[:, :length] / length
    variance = covariance[:, :1] + means.var(axis=1, ddof=1, keepdims=True)
    correlation = 1 - (covariance[:, :1] * length / (length - 1) - covariance) / variance
    correlation[:, 0] = 1
    even, odd = (correlation[:, first::2][:, : (length - 1) // 2] for first in (0, 1))
    counts = np.logical_and.accumulate((even + odd)[:, :-1] > 0, axis=1)
    pairs = np.minimum.accumulate(even + odd, axis=1)[:, :-1]
    end = np.arange(len(draws)), counts.sum(axis=1)
    last = np.where((even + odd)[end] >= 0, even[end], np.maximum(even[end], 0))
    time = np.maximum(2 * (pairs * counts).sum(axis=1) - 1 + last, 1 / np.log10(total))
    return np.where(variance[:, 0] > 0, total / time, total)


def _of_some(draws: Floats) -> Floats:
    half = draws.shape[2] // 2
    split = np.concatenate([draws[..., :half], draws[..., -half:]], axis=1)
    scores = _normal_scores(split)
    folded = _normal_scores(np.abs(split - np.median(split, axis=(1, 2), keepdims=True)))
    cuts = np.quantile(draws, _TAILS, axis=(1, 2), keepdims=True)
    tail = np.minimum(*(_effective((split <= cut).astype(float)) for cut in cuts))
    return np.array([np.maximum(_rhat(scores), _rhat(folded)), _effective(scores), tail])


def convergence(draws: Floats) -> tuple[Floats, Floats, Floats]:
    """R-hat, bulk ESS and tail ESS of each quantity in [chain, draw, quantity]."""
    parts = np.array_split(np.moveaxis(draws, 2, 0), -(-draws.size // _DRAWS_AT_ONCE))
    with np.errstate(all="ignore"):  # a stuck chain has no variance
        rhat, bulk, tail = np.hstack([_of_some(part.copy()) for part in parts if len(part)])
    return rhat, bulk, tail
