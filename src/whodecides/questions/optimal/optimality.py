"""Is aversion near-optimal? The bandits against the best policy, in tables."""

import numpy as np
import pandas as pd

from whodecides.advice.models.bandits import Basic, Softmax
from whodecides.advice.task.adviser import overall_accuracy
from whodecides.errors import InputError
from whodecides.progress import Advance, unwatched
from whodecides.questions.optimal.exact import (
    bandit_policy,
    conduct,
    expected_utility,
    fixed_policy,
    solve,
)
from whodecides.questions.optimal.settings import MOST_EXACT_TRIALS, OptimalSettings
from whodecides.settings.advice import AdviceSettings

POLICIES = ("optimal", "basic", "softmax", "never", "always")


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
