"""Policies of asking, solved and evaluated exactly.

Before trial t + 1 a person's state is (s, a, b): s right answers of their own in t trials, and a
right and b wrong pieces of advice. An array of states is [s, cell], where the cell of (a, b) is
n (n + 1) / 2 + a with n = a + b, so that one trial's cells are the first of the next trial's.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import xlogy
from scipy.stats import binom

from whodecides._support.arrays import Floats, Values, Whole
from whodecides._support.compiled import kernel
from whodecides._support.errors import InputError
from whodecides._support.progress import Advance, unwatched
from whodecides.advice.models.bandits import Basic, Softmax
from whodecides.advice.models.beliefs import BetaBelief, ai_belief, own_belief
from whodecides.advice.settings import AdviceSettings
from whodecides.advice.task.sessions import overall_accuracy
from whodecides.papers.optimal.settings import MOST_EXACT_TRIALS, OptimalSettings

Policy = Callable[[int], Callable[[int], Floats]]
"""Given t and then s, the chance of asking in each cell. A row at a time stays in the cache."""
_NEGLIGIBLE = 1e-16
POLICIES = ("optimal", "basic", "softmax", "never", "always")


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


def _values(settings: AdviceSettings, **changes: float) -> dict:
    if settings.trials > MOST_EXACT_TRIALS:
        raise InputError(f"trials: the exact solution takes {MOST_EXACT_TRIALS} at most.")
    return settings.model_dump() | changes


def _utilities(values: dict, advance: Advance) -> pd.DataFrame:
    others = [bandit_policy(model, values) for model in (Basic, Softmax)]
    others += [fixed_policy(0), fixed_policy(1)]
    best = solve(values, advance)[1]
    utility = np.array([best, *(expected_utility(policy, values, advance) for policy in others)])
    fixed = utility[-2:].max()
    learning_pays = best - fixed > 1e-9 * values["trials"]
    return pd.DataFrame(
        {
            "expected_utility": utility,
            "loss": (best - utility).round(9),
            "share_of_gain": (utility - fixed) / (best - fixed) if learning_pays else np.nan,
        }
    )


def compare_policies(settings: AdviceSettings, advance: Advance = unwatched) -> pd.DataFrame:
    """Each policy under the settings' priors, and (`_uniform`) with Beta(1, 1) on the AI.

    `share_of_gain` is 0 for the better of never and always asking, and 1 for the optimal policy.
    """
    uniform = _values(settings, ai_prior_right=1, ai_prior_wrong=1)
    parts = [
        pd.DataFrame({"policy": POLICIES}),
        _utilities(_values(settings), advance),
        _utilities(uniform, advance).add_suffix("_uniform"),
    ]
    return pd.concat(parts, axis=1)


def map_aversion(
    settings: AdviceSettings,
    grid: OptimalSettings,
    prior: tuple[float, float],
    advance: Advance = unwatched,
) -> pd.DataFrame:
    """What `optimal` and `basic` do under one prior, by cost and the AI's true accuracy.

    `loss` is against someone who knows both accuracies, and so always or never asks.
    """
    own, ai = grid.own_accuracy, np.array(grid.ai_accuracies, dtype=float)
    if own is None:
        own = overall_accuracy(settings.perceptual_noise, settings.max_coherence)
    parts, trials = [], settings.trials
    for cost in grid.costs:
        values = _values(settings, cost=cost, ai_prior_right=prior[0], ai_prior_wrong=prior[1])
        for name, policy in (
            ("optimal", solve(values)[0]),
            ("basic", bandit_policy(Basic, values)),
        ):
            done, edge = conduct(policy, trials, own, grid.ai_accuracies), ai - cost - own
            cell = {"ai_prior_right": prior[0], "ai_prior_wrong": prior[1], "policy": name}
            cell |= {
                "cost": cost,
                "ai_accuracy": ai,
                "own_accuracy": own,
                "ai_better": edge > 1e-12,
            }
            cell |= {"ask_rate": done.asks / trials, "gives_up": done.gives_up}
            cell["expected_utility"] = trials * own + done.asks * edge
            cell["loss"] = trials * np.maximum(edge, 0) - done.asks * edge
            parts.append(pd.DataFrame(cell))
        advance(1)
    return pd.concat(parts, ignore_index=True)
