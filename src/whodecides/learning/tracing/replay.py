"""The compiled loop that follows one person, for many decays and draws, and their instances.

An instance's weight in a blend is exp(activation / τ), which is a product:

    B^(1/τ) × exp(−penalty × gap / τ) × exp(σ ε / τ)

The first factor depends on the decay alone and the last on the draw alone. Both come from tables,
so the inner loops only multiply and add.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whodecides._support.compiled import inlined, kernel
from whodecides._support.streams import stream
from whodecides.learning.randomness import mix
from whodecides.learning.tracing.histories import History

NO_MATCH = -1
TIE = 1e-15
"""Blended values this close, relative to the largest outcome, differ by rounding alone."""
_NOISE_WINDOWS = 2**17
_SAFE_EXPONENT = 300


class Instances(NamedTuple):
    counts: NDArray[np.int64]
    """Of instances, and of uses."""
    situations: NDArray[np.int64]
    kinds: NDArray[np.int64]
    outcomes: NDArray[np.float64]
    newest_use: NDArray[np.int64]
    # By use:
    times: NDArray[np.int64]
    earlier_use: NDArray[np.int64]
    # What `match` found:
    matched: NDArray[np.int64]
    gaps: NDArray[np.float64]


@kernel
def room_for(history: History) -> Instances:
    """For a use of each outcome that is seen, and a default instance of whatever is on offer."""
    defaults = min(history.offered.sum(), len(history.situation_gaps) * len(history.kind_gaps))
    size = len(history.choices) + np.isfinite(history.forgone).sum() + defaults
    whole, real = np.empty((6, size), np.int64), np.empty((2, size))
    counts = np.zeros(2, np.int64)
    return Instances(
        counts, whole[0], whole[1], real[0], whole[2], whole[3], whole[4], whole[5], real[1]
    )


@inlined
def remember(memory: Instances, situation: int, kind: int, outcome: float, time: int) -> None:
    """Nothing is stored without feedback."""
    if np.isnan(outcome):
        return
    instance, use = 0, memory.counts[1]
    while instance < memory.counts[0] and not (
        memory.outcomes[instance] == outcome
        and memory.kinds[instance] == kind
        and memory.situations[instance] == situation
    ):
        instance += 1
    if instance == memory.counts[0]:
        memory.counts[0] += 1
        memory.situations[instance], memory.kinds[instance] = situation, kind
        memory.outcomes[instance], memory.newest_use[instance] = outcome, -1
    memory.times[use], memory.earlier_use[use] = time, memory.newest_use[instance]
    memory.newest_use[instance], memory.counts[1] = use, use + 1


@inlined
def _store(
    memory: Instances, history: History, row: int, choice: int, outcome: float, time: int
) -> None:
    """All that a trial showed. A missed one showed nothing."""
    for option in range(history.offered.shape[1] if choice >= 0 else 0):
        seen = outcome if option == choice else history.forgone[row, option]
        remember(memory, history.situations[row], history.kinds[row, option], seen, time)


@inlined
def learn(
    memory: Instances, history: History, row: int, longest: int, choices: Any, outcomes: Any
) -> None:
    """Store what is seen at the end of this trial, after delays of up to the `longest`."""
    now = history.clock[row]
    for earlier in range(row - min(longest, now - 1), row + 1):
        if earlier + history.delays[earlier] == row:
            _store(memory, history, earlier, choices[earlier], outcomes[earlier], now)


@inlined
def start(memory: Instances, history: History) -> None:
    """Hold just the trials that are known from time 0."""
    memory.counts[0] = memory.counts[1] = 0
    for row in range(history.known):
        _store(memory, history, row, history.choices[row], history.outcomes[row], 0)


@inlined
def match(memory: Instances, history: History, row: int, option: int, default: float) -> int:
    """List the instances that an option retrieves, and how far each is behind the most similar.

    With none, the default utility is stored at time 0. Returns their number, or NO_MATCH.
    """
    count, nearest, situation, kind = 0, np.inf, history.situations[row], history.kinds[row, option]
    for instance in range(memory.counts[0]):
        gap = history.kind_gaps[kind, memory.kinds[instance]]
        gap += history.situation_gaps[situation, memory.situations[instance]]
        if gap < np.inf:
            memory.matched[count], memory.gaps[count] = instance, gap
            count, nearest = count + 1, min(nearest, gap)
    for index in range(count):
        memory.gaps[index] -= nearest
    if count:
        return count
    if np.isnan(default):
        return NO_MATCH
    memory.matched[0], memory.gaps[0] = memory.counts[0], 0.0
    remember(memory, situation, kind, default, 0)
    return 1


class Tables(NamedTuple):
    """What all people share under one setting of all but lapse and decay."""

    temperature: float
    mismatch_penalty: float
    default_utility: float
    choice_temperature: float
    draws: int
    """1 without noise."""
    in_logs: bool
    """Whether B^(1/τ) could leave the range of float64."""
    powers: NDArray[np.float64]
    """age^-d by [age, decay]."""
    weights: NDArray[np.float64]
    """age^(-d/τ): the first factor of an instance with one use."""
    noise: NDArray[np.float64]
    """exp(σ ε / τ) for a long row of draws. An instance takes a random window of it."""


class Replay(NamedTuple):
    """Means over the draws by [trial, option, decay], for every option or for just the chosen."""

    agreement: NDArray[np.float64]
    tied: NDArray[np.float64]
    probability: NDArray[np.float64]
    values: NDArray[np.float64]
    """Read them only from a replay of every option."""


@lru_cache(maxsize=1)
def _logistic(size: int, seed: int) -> NDArray[np.float64]:
    """Evenly spaced quantiles in a random order, so that the row as a whole has no error."""
    uniform = (stream(seed, "tracing", "noise").permutation(size) + 0.5) / size
    return np.log(uniform / (1 - uniform))


def tables_for(setting: Any, decays: NDArray[Any], longest: int, draws: int, seed: int) -> Tables:
    tau, log_age = setting.temperature, np.log(np.maximum(np.arange(longest + 1), 1))[:, None]
    noise = np.ones(1)
    if setting.noise:
        noise = np.exp(_logistic(_NOISE_WINDOWS + 8 * draws, seed) * (setting.noise / tau))
    return Tables(
        tau,
        float(np.nan_to_num(setting.mismatch_penalty)),
        setting.default_utility,
        setting.choice_temperature,
        draws if setting.noise else 1,
        bool((decays.max() + 1) * log_age.max() / tau + 15 * setting.noise / tau > _SAFE_EXPONENT),
        np.exp(-decays * log_age),
        np.exp(-decays * log_age / tau),
        noise,
    )


@inlined
def _weigh(
    memory: Instances, count: int, now: int, tables: Tables, weights: Any, peak: Any
) -> None:
    """The first two factors of each matched instance, by [instance, decay]."""
    decays, inverse = weights.shape[1], 1 / tables.temperature
    for index in range(count):
        own, use = weights[index], memory.newest_use[memory.matched[index]]
        loss = tables.mismatch_penalty * memory.gaps[index] * inverse
        factor = math.exp(-loss)
        if memory.earlier_use[use] < 0 and not tables.in_logs:
            tabled = tables.weights[now - memory.times[use]]
            for decay in range(decays):
                own[decay] = tabled[decay] * factor
            continue
        for decay in range(decays):
            own[decay] = 0.0
        while use >= 0:
            tabled, use = tables.powers[now - memory.times[use]], memory.earlier_use[use]
            for decay in range(decays):
                own[decay] += tabled[decay]
        for decay in range(decays):
            if tables.in_logs:
                own[decay] = math.log(own[decay]) * inverse - loss
                peak[decay] = max(peak[decay], own[decay]) if index else own[decay]
            else:
                own[decay] = factor * (own[decay] if inverse == 1 else own[decay] ** inverse)
    for index in range(count if tables.in_logs else 0):
        for decay in range(decays):
            weights[index, decay] = math.exp(weights[index, decay] - peak[decay])


@inlined
def _blend(
    memory: Instances, count: int, weights: Any, tables: Tables, key: Any, values: Any, total: Any
) -> None:
    """By decay × draws + draw. Differences from one outcome make equal outcomes tie exactly."""
    anchor, draws, lanes = memory.outcomes[memory.matched[0]], tables.draws, len(total)
    for lane in range(len(values) if count == 1 else 0):
        values[lane] = anchor
    for part in range(0 if count == 1 else len(values) // lanes):
        own = values[part * lanes :]
        for index in range(count):
            difference = memory.outcomes[memory.matched[index]] - anchor
            if len(tables.noise) > 1:
                window = (mix(key + np.uint64(index)) >> np.uint64(32)) * np.uint64(
                    len(tables.noise) - draws
                )
                first = np.int64(window >> np.uint64(32))
                factors, scale = tables.noise[first : first + draws], weights[index, part]
            else:
                factors, scale = weights[index], 1.0
            if index == 0:
                for lane in range(lanes):
                    own[lane], total[lane] = 0.0, factors[lane] * scale
            elif index < count - 1:
                for lane in range(lanes):
                    weight = factors[lane] * scale
                    own[lane] += weight * difference
                    total[lane] += weight
            else:
                for lane in range(lanes):
                    weight = factors[lane] * scale
                    own[lane] = anchor + (own[lane] + weight * difference) / (total[lane] + weight)


@inlined
def _compare(values: Any, first: int, offered: Any, heat: float, margin: float, space: Any) -> None:
    """By lane from the `first`: the lowest best value, how many reach it, and Σ of the softmax."""
    bar, tied, total = space[0], space[1], space[2]
    for lane in range(len(bar)):
        bar[lane], tied[lane] = -np.inf, 0.0
    for option in range(len(offered)):
        own = values[option, first:]
        for lane in range(len(bar) if offered[option] else 0):
            bar[lane] = own[lane] - margin if own[lane] - margin > bar[lane] else bar[lane]
    for lane in range(len(bar) if heat else 0):
        total[lane] = 0.0
    for option in range(len(offered)):
        own = values[option, first:]
        for lane in range(len(bar) if offered[option] else 0):
            tied[lane] += own[lane] >= bar[lane]
        for lane in range(len(bar) if offered[option] and heat else 0):
            total[lane] += math.exp((own[lane] - margin - bar[lane]) / heat)


@inlined
def _folded_mean(values: Any) -> float:
    """It overwrites the values. Unlike a running sum, folding them in half takes vectors."""
    size = len(values)
    while size > 1:
        half, size = size // 2, size - size // 2
        upper = values[size:]
        for lane in range(half):
            values[lane] += upper[lane]
    return float(values[0] / len(values))


@inlined
def _score(own: Any, tables: Tables, margin: float, space: Any, out: Replay, at: Any) -> None:
    """One option's means over the draws. `at` is the place in `out` of its first decay."""
    draws, heat, (trial, column, decay) = tables.draws, tables.choice_temperature, at
    for first in range(0, space.shape[1], draws):
        values, bar, tied = own[first : first + draws], space[0, first:], space[1, first:]
        wins = ties = 0
        for draw in range(draws):
            wins += (values[draw] >= bar[draw]) & (tied[draw] == 1)
            ties += tied[draw] > 1
        shares, chance = space[3, :draws], 0.0
        for draw in range(draws if ties else 0):
            shares[draw] = (values[draw] >= bar[draw]) / tied[draw]
        for draw in range(draws if heat else 0):
            chance += math.exp((values[draw] - margin - bar[draw]) / heat) / space[2, first + draw]
        share = _folded_mean(shares) if ties else wins / draws
        out.agreement[trial, column, decay] = share
        out.tied[trial, column, decay] = ties / draws
        out.probability[trial, column, decay] = chance / draws if heat else share
        out.values[trial, column, decay] = _folded_mean(values)
        decay += 1


@inlined
def _score_against(own: Any, other: Any, margin: float, out: Replay, at: Any) -> None:
    """As `_compare` and `_score`, in one pass over a decay's draws, where there is one rival."""
    wins = losses = 0
    for draw in range(len(own)):
        wins += own[draw] - margin > other[draw]
        losses += other[draw] - margin > own[draw]
    ties = len(own) - wins - losses
    out.agreement[at] = out.probability[at] = (wins + ties / 2) / len(own)
    out.tied[at] = ties / len(own)


@kernel
def _replay(history: History, tables: Tables, key: int, out: Replay) -> tuple[int, int]:
    memory, options, decays = room_for(history), len(history.options), tables.powers.shape[1]
    # One decay's draws at a time stay in the cache. Without noise, the lanes are the decays.
    lanes, heat = tables.draws if len(tables.noise) > 1 else decays, tables.choice_temperature
    values, space = np.empty((options, decays * tables.draws)), np.empty((4, lanes))
    weights, peak = np.empty((len(memory.times), decays)), np.empty(decays)
    largest, longest = 0.0, history.delays.max()
    for row in range(history.known, len(history.choices)):
        now, trial = history.clock[row], row - history.known
        choice, offered = history.choices[row], history.offered[row]
        if now == 1:
            start(memory, history)
        for option in range(options if choice >= 0 else 0):
            if offered[option]:
                count = match(memory, history, row, option, tables.default_utility)
                if count == NO_MATCH:
                    return row, option
                for index in range(count):
                    largest = max(largest, abs(memory.outcomes[memory.matched[index]]))
                stream_key = mix(np.uint64(key) + mix(np.uint64((trial + 1) * options + option)))
                _weigh(memory, count, now, tables, weights, peak)
                _blend(memory, count, weights, tables, stream_key, values[option], space[0])
        rival = -1
        if out.values.shape[1] == 1 and len(tables.noise) > 1 and not heat and offered.sum() == 2:
            for option in range(options):
                rival = option if offered[option] and option != choice else rival
        for first in range(0, values.shape[1] if choice >= 0 else 0, lanes):
            if rival >= 0:
                own, other = values[choice, first:][:lanes], values[rival, first:][:lanes]
                _score_against(own, other, TIE * largest, out, (trial, 0, first // lanes))
                continue
            _compare(values, first, offered, heat, TIE * largest, space)
            for column in range(out.values.shape[1]):
                option = column if out.values.shape[1] > 1 else choice
                if offered[option]:
                    at = trial, column, first // tables.draws
                    _score(values[option, first:], tables, TIE * largest, space, out, at)
        learn(memory, history, row, longest, history.choices, history.outcomes)
    return NO_MATCH, NO_MATCH


def replay(history: History, tables: Tables, key: int, every_option: bool) -> tuple[Replay, Any]:
    """NaN where there was no choice. Also the row and option that matched nothing, if any did."""
    columns = len(history.options) if every_option else 1
    shape = 4, len(history.choices) - history.known, columns, tables.powers.shape[1]
    out = Replay(*np.full(shape, np.nan))
    stuck = _replay(history, tables, key, out)
    return out, None if stuck[0] == NO_MATCH else stuck
