"""Policies of asking, solved and evaluated exactly.

Before trial t + 1 a person's state is (s, a, b): s right answers of their own in t trials, and a
right and b wrong pieces of advice. An array of states is [s, cell], where the cell of (a, b) is
n (n + 1) / 2 + a with n = a + b, so that one trial's cells are the first of the next trial's.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import xlogy
from scipy.stats import binom

from whodecides.advice.arrays import Floats, Values, Whole
from whodecides.advice.models.bandits import Softmax
from whodecides.advice.models.beliefs import BetaBelief, ai_belief, own_belief
from whodecides.compiled import kernel
from whodecides.progress import Advance, unwatched

Policy = Callable[[int], Callable[[int], Floats]]
"""Given t and then s, the chance of asking in each cell. A row at a time stays in the cache."""
_NEGLIGIBLE = 1e-16


def _cells(done: int) -> int:
    return (done + 1) * (done + 2) // 2


def _advice_counts(done: int) -> tuple[Whole, Whole]:
    """Right and wrong advice in each cell."""
    seen, right = np.tril_indices(done + 1)
    return right, seen - right


def _after(
    belief: Callable[[int, Values], BetaBelief], values: Values, right: Whole, wrong: Whole
) -> BetaBelief:
    """The beliefs of one imagined person for each pair of counts."""
    minds = belief(len(right), values)
    minds.right[:], minds.wrong[:] = right, wrong
    return minds


def _own_beliefs(values: Values, done: int) -> BetaBelief:
    right = np.arange(done + 1)
    return _after(own_belief, values, right, done - right)


def fixed_policy(chance: float) -> Policy:
    return lambda done: lambda s: np.full(_cells(done), chance, dtype=float)


def bandit_policy(model: type[Softmax], values: Values) -> Policy:
    """`basic` or `softmax`, with the model's own weights and response."""
    intercept, slope = model.weights(values)
    level, lapse = 1 - values["tail"], values["lapse"]
    right, wrong = _advice_counts(values["trials"])
    ai_bounds = _after(ai_belief, values, right, wrong).quantile(level)

    def policy(done: int) -> Callable[[int], Floats]:
        ai = ai_bounds[: _cells(done)]
        if values["unasked_trials"] == "failures":
            every = np.arange(done + 1)
            ai = _after(ai_belief, values, every, done - every).quantile(level)[right[: len(ai)]]
        pull, own = intercept + slope * ai, _own_beliefs(values, done).quantile(level)

        def row(s: int) -> Floats:
            chance = model.respond(pull - slope * own[s])
            return chance + lapse * (0.5 - chance) if lapse else chance

        return row

    return policy


@kernel
def _look_ahead(value: Floats, s: int, done: int, own: float, ai: Floats, cost: float) -> Floats:
    """Turn row s into the value of answering alone now, and return what asking would add."""
    row, above = value[s], value[s + 1]
    for cell in range((done + 2) * (done + 3) // 2):
        row[cell] += own * (above[cell] - row[cell])
    gain = np.empty((done + 1) * (done + 2) // 2)
    for n in range(done + 1):
        first = n * (n + 1) // 2
        stay, moved, right, out = row[first:], row[first + n + 1 :], ai[first:], gain[first:]
        for a in range(n + 1):
            advised = right[a] * (1 + moved[a + 1]) + (1 - right[a]) * moved[a] - cost
            out[a] = advised - own - stay[a]
    for cell in range(len(gain)):
        row[cell] += own
    return gain


def _induct(
    values: Values, decide: Callable[[int], Callable[[int, Floats], Floats]], advance: Advance
) -> float:
    """Backward induction. `decide(t)(s, gain)` is the chance of asking in each cell."""
    trials, cost = values["trials"], float(values["cost"])
    ai = _after(ai_belief, values, *_advice_counts(trials)).mean()
    value = np.zeros((trials + 1, _cells(trials)))
    for done in reversed(range(trials)):
        asks = decide(done)
        for s, own in enumerate(_own_beliefs(values, done).mean()):
            gain = _look_ahead(value, s, done, own, ai, cost)
            gain *= asks(s, gain)
            value[s, : len(gain)] += gain
        advance(1)
    return float(value[0, 0])


def expected_utility(policy: Policy, values: Values, advance: Advance = unwatched) -> float:
    """Right answers less costs over a session, with both accuracies drawn from the priors."""

    def decide(done: int) -> Callable[[int, Floats], Floats]:
        row = policy(done)
        return lambda s, gain: row(s)

    return _induct(values, decide, advance)


def solve(values: Values, advance: Advance = unwatched) -> tuple[Policy, float]:
    """The Bayes-optimal policy among those that follow advice, and its expected utility."""
    bits = {}

    def best(done: int, s: int, gain: Floats) -> Floats:
        bits[done, s] = np.packbits(asks := gain > 0)
        return asks.astype(float)

    def row(done: int, s: int) -> Floats:
        return np.unpackbits(bits[done, s], count=_cells(done)).astype(float)

    utility = _induct(values, lambda done: partial(best, done), advance)
    return lambda done: partial(row, done), utility


@kernel
def _advise(row: Floats, asks: Floats, done: int, asked: Floats) -> None:
    """Move askers on by one advice that is right half of the time, and add them to `asked`."""
    for n in range(done, -1, -1):
        first = n * (n + 1) // 2
        stay, moved, chance, total = row[first:], row[first + n + 1 :], asks[first:], asked[first:]
        for a in range(n + 1):
            asking = stay[a] * chance[a]
            total[a] += asking
            stay[a] -= asking
            moved[a] += asking / 2
            moved[a + 1] += asking / 2


@kernel
def _answer(mass: Floats, s: int, cells: int, own: float) -> None:
    """Move up a row those whose own answer is right."""
    row, above = mass[s], mass[s + 1]
    for cell in range(cells):
        above[cell] += own * row[cell]
        row[cell] *= 1 - own


@dataclass(frozen=True)
class Conduct:
    """What a policy does, for each true accuracy of the AI."""

    asks: Floats
    """Expected asks in a session."""
    gives_up: Floats
    """The chance of not asking once in the second half of the session."""


def conduct(
    policy: Policy, trials: int, own_accuracy: float, ai_accuracies: Sequence[float]
) -> Conduct:
    """One pass serves every AI: each path to (a, b) is (2q)^a (2 − 2q)^b times as likely at q."""
    own, half = float(own_accuracy), trials // 2
    mass, asked = np.zeros((trials + 1, _cells(trials))), np.zeros(_cells(trials))
    mass[0, 0] = 1
    for done in range(trials):
        if done == half:
            silent = mass[:, : _cells(half)].copy()
        row, likely = policy(done), binom.pmf(np.arange(done + 1), done, own) > _NEGLIGIBLE
        for s in np.flatnonzero(likely)[::-1].tolist():
            asks = row(s)
            _advise(mass[s], asks, done, asked)
            _answer(mass, s, _cells(done + 1), own)
            if done >= half:
                silent[s] *= 1 - asks[: _cells(half)]
                _answer(silent, s, _cells(half), own)
    right, wrong = _advice_counts(trials)
    doubled = 2 * np.asarray(ai_accuracies, dtype=float)[:, None]
    weights = np.exp(xlogy(right, doubled) + xlogy(wrong, 2 - doubled))
    gives_up = weights[:, : _cells(half)] * silent.sum(axis=0)
    return Conduct((weights * asked).sum(axis=1), gives_up.sum(axis=1))
