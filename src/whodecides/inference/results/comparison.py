"""Comparing models by their scores on the same trials, with participants as the sample."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from whodecides._support.errors import InputError
from whodecides.trials.names import KEY

SMALLEST_LEAD = 4
"""Under this, an elpd difference's error is itself unreliable (Sivula et al. 2020)."""


def _clustered_error(scores: pd.DataFrame, cluster: pd.Index) -> pd.Series:
    """The standard error of each column's sum."""
    residuals = (scores - scores.mean()).groupby(cluster).sum()
    return np.sqrt(len(residuals) * residuals.var())


def _side_by_side(scores: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A column of elpd for each model, best first."""
    elpd = pd.DataFrame({name: table.set_index(KEY)["elpd"] for name, table in scores.items()})
    if elpd.isna().any(axis=None):
        raise InputError("The models were not scored on the same trials. Fit them to one table.")
    return elpd[elpd.sum().sort_values(ascending=False, kind="stable").index]


def behind(comparison: pd.DataFrame) -> pd.Series:
    """Whether the interval of the difference from the best lies below 0, with a lead of 4."""
    return (comparison["difference_high"] < 0) & (comparison["difference"] <= -SMALLEST_LEAD)


def compare(scores: Mapping[str, pd.DataFrame], untrusted: Collection[str] = ()) -> pd.DataFrame:
    """Best first, from each model's `participant`, `trial` and `elpd`, as in `Fit.beliefs`.

    A model is `worse` if it is `behind` and its fit is trusted: one that failed its checks may
    not have found its best. With one participant, trials stand in for participants.
    """
    elpd = _side_by_side(scores)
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
    table["worse"] = behind(table) & ~table.index.isin(untrusted)
    return table.assign(trials=len(elpd)).rename_axis("model").reset_index()


def best_for_each_person(
    scores: Mapping[str, pd.DataFrame], untrusted: Collection[str] = ()
) -> pd.DataFrame:
    """Each person's best model, its `lead` over the next, and the `rivals` that are not behind it.

    Within a person, trials are the sample. An `untrusted` fit is never ruled out.
    """
    elpd, rows = _side_by_side(scores), []
    for person, own in elpd.groupby("participant", sort=False):
        values = own.to_numpy()
        order, count = np.argsort(-values.sum(axis=0), kind="stable"), len(values)
        gaps = values[:, order[:1]] - values[:, order[1:]]
        lead, error = gaps.sum(axis=0), np.full(len(order) - 1, np.inf)
        if count > 1:
            error = np.sqrt(count * gaps.var(axis=0, ddof=1))
        clear = (lead >= SMALLEST_LEAD) & (lead > stdtrit(max(count - 1, 1), 0.975) * error)
        names = elpd.columns[order]
        clear &= ~names[1:].isin(untrusted)
        rows.append((person, count, names[0], lead[0], error[0], ", ".join(names[1:][~clear])))
    return pd.DataFrame(rows, columns=["participant", "trials", "best", "lead", "se", "rivals"])
