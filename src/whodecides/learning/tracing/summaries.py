"""What the fits of all people come to."""

import numpy as np
import pandas as pd
from scipy import stats

from whodecides.learning.tracing.model import FEWEST_PEOPLE, Model


def held_out_summary(fits: pd.DataFrame) -> pd.DataFrame:
    """A row for each rival: its mean agreement, and IBL's lead in log-likelihood for each trial."""
    rows = []
    for rival in ("base_rate", "chance"):
        lead = (fits["held_out_log_likelihood"] - fits[f"{rival}_log_likelihood"]) / fits["trials"]
        margin = np.nan
        if len(lead) > 1 and np.isfinite(lead).all():
            margin = stats.t.ppf(0.975, len(lead) - 1) * lead.sem()
        rows.append(
            {"rival": rival, "ibl_agreement": fits["held_out_agreement"].mean()}
            | {"agreement": fits[f"{rival}_agreement"].mean(), "people_ahead": (lead > 0).sum()}
            | {"lead": lead.mean(), "low": lead.mean() - margin, "high": lead.mean() + margin}
        )
    return pd.DataFrame(rows).set_index("rival")


def is_undetermined(fits: pd.DataFrame, parameter: str) -> pd.Series:
    return fits["undetermined"].str.split(", ").map(lambda names: parameter in names)


def parameter_summary(
    model: Model, fits: pd.DataFrame, recovery: pd.DataFrame | None
) -> pd.DataFrame:
    """A row for each fitted parameter. Quartiles are over the people whose data say anything."""
    rows = []
    for name in model.varied:
        grid, best = model.axes[name], fits.loc[~is_undetermined(fits, name), name]
        row = {"parameter": name, "determined": len(best), "median": best.median()}
        row |= {"lower_quartile": best.quantile(0.25), "upper_quartile": best.quantile(0.75)}
        row |= {"at_lowest": (best == grid[0]).sum(), "at_highest": (best == grid[-1]).sum()}
        row |= {"recovery": np.nan, "coverage": np.nan, "all_alike": False}
        if recovery is not None and len(fits) >= FEWEST_PEOPLE:
            own = recovery[recovery["parameter"] == name]
            varies = own["fitted"].nunique() > 1
            row["recovery"] = own["true"].corr(own["fitted"], "spearman") if varies else 0.0
            row["all_alike"] = not varies
            row["coverage"] = own["covered"].mean()
        rows.append(row)
    return pd.DataFrame(rows)
