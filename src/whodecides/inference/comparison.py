"""Comparing models by their scores on the same trials, with participants as the sample."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import stdtrit

SMALLEST_LEAD = 4
"""Under this, an elpd difference's error is itself unreliable (Sivula et al. 2020)."""
_TRIAL = ["participant", "trial"]


def _clustered_error(scores: pd.DataFrame, cluster: pd.Index) -> pd.Series:
    """The standard error of each column's sum."""
    residuals = (scores - scores.mean()).groupby(cluster).sum()
    return np.sqrt(len(residuals) * residuals.var())


def compare(scores: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Best first, from each model's `participant`, `trial` and `elpd`, as in `Fit.beliefs`.

    `worse` says that the 95 % interval of the difference from the best lies below 0, and that the
    difference is at least 4. With one participant, trials stand in for participants.
    """
    elpd = pd.DataFrame({name: table.set_index(_TRIAL)["elpd"] for name, table in scores.items()})
    if elpd.isna().any(axis=None):
        raise ValueError("The models were not scored on the same trials.")
    elpd = elpd[elpd.sum().sort_values(ascending=False, kind="stable").index]
    people = elpd.index.get_level_values("participant")
    cluster = people if people.nunique() > 1 else pd.RangeIndex(len(elpd))
    gaps = elpd.sub(elpd.iloc[:, 0], axis=0)
    error = _clustered_error(gaps, cluster)
    reach = stdtrit(cluster.nunique() - 1, 0.975) * error
    table = pd.DataFrame(
        {
            "elpd": elpd.sum(),
            "se": _clustered_error(elpd, cluster),
            "difference": gaps.sum(),
            "difference_se": error,
            "difference_low": gaps.sum() - reach,
            "difference_high": gaps.sum() + reach,
        }
    )
    table["worse"] = (table["difference_high"] < 0) & (table["difference"] <= -SMALLEST_LEAD)
    return table.assign(trials=len(elpd)).rename_axis("model").reset_index()


def contenders(comparison: pd.DataFrame) -> list[str]:
    """The best model, and those that cannot be told from it."""
    return list(comparison.loc[~comparison["worse"], "model"])
