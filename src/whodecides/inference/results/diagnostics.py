"""Whether a fit can be trusted."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats

MOST_RHAT = 1.01
FEWEST_EFFECTIVE_DRAWS = 400
MOST_DIVERGENT = 0.005
HIGH_PARETO_K = 0.7
MOST_HIGH_PARETO_K = 0.01


def sampling_diagnostics(draws: Floats, diverging: Any) -> dict[str, Any]:
    """The worst over all the quantities of [chain, draw, quantity]."""
    from whodecides.inference.libraries import convergence  # slow to import

    rhat, bulk, tail = convergence(draws)
    return {
        "draws": diverging.size,
        "rhat": float(np.nan_to_num(rhat, nan=np.inf).max()),
        "ess_bulk": float(np.nan_to_num(bulk).min()),
        "ess_tail": float(np.nan_to_num(tail).min()),
        "divergences": int(diverging.sum()),
        "efficiency": float(np.clip(np.nan_to_num(bulk).mean() / diverging.size, 0.05, 1)),
    }


def pareto_diagnostics(scores: pd.DataFrame) -> dict[str, Any]:
    pareto_k = scores["pareto_k"]
    high = int((~(pareto_k <= HIGH_PARETO_K)).sum())
    return {"trials": len(scores), "max_pareto_k": float(pareto_k.max()), "high_pareto_k": high}


def sampling_problems(found: Mapping[str, Any]) -> list[str]:
    effective = min(found["ess_bulk"], found["ess_tail"])
    checks = {
        f"its chains disagree (R-hat {found['rhat']:.3f}, over {MOST_RHAT})": (
            found["rhat"] > MOST_RHAT
        ),
        f"it has too few effective draws ({effective:.0f}, under {FEWEST_EFFECTIVE_DRAWS})": (
            effective < FEWEST_EFFECTIVE_DRAWS
        ),
        f"{found['divergences']:,} of its {found['draws']:,} draws diverged": (
            found["divergences"] > MOST_DIVERGENT * found["draws"]
        ),
    }
    return [problem for problem, failed in checks.items() if failed]


def problems(found: Mapping[str, Any]) -> list[str]:
    """Reasons to distrust a fit, in words."""
    high, trials = found.get("high_pareto_k", 0), found.get("trials", 0)
    unstable = f"LOO is unreliable on {high:,} of {trials:,} trials (Pareto k over {HIGH_PARETO_K})"
    return sampling_problems(found) + [unstable] * (high > MOST_HIGH_PARETO_K * trials)
