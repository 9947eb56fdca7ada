"""The study's tables, averaged over grids."""

import pandas as pd
from scipy.special import stdtrit

from whodecides.delegation.scenarios import by_scenario, rate_columns, scenario_label
from whodecides.delegation.settings import NO_ERROR


def across_grids(table: pd.DataFrame, keys: list[str], value: str) -> pd.DataFrame:
    groups = table.groupby([*rate_columns(table), *keys, "level"], sort=False)[value]
    return groups.agg(mean="mean", sd="std", grids="count").reset_index()


def over_grids(rows: pd.DataFrame, by: list[str], values: list[str]) -> pd.DataFrame:
    """Each controller's means, with their standard errors."""
    groups = rows.groupby([*rate_columns(rows), "controller", *by], sort=False)[values]
    return groups.mean().join(groups.sem().add_suffix("_se")).reset_index()


def preference_shares(preferences: pd.DataFrame) -> pd.DataFrame:
    """Grids whose games never enter a kind of cell are left out there."""
    table = preferences[preferences["cell"] != NO_ERROR]
    situation = ["grid", "level", *rate_columns(table), "controller", "cell"]
    table = table.assign(
        share=table["decisions"] / table.groupby(situation)["decisions"].transform("sum")
    )
    return across_grids(table, ["controller", "cell", "agent"], "share")


def by_controller(rows: pd.DataFrame, value: str) -> pd.DataFrame:
    means = {
        scenario_label(rates): part.groupby("controller", sort=False)[value].mean()
        for rates, part in by_scenario(rows).items()
    }
    return pd.DataFrame(means).T.rename_axis("error rates").reset_index()


def lengths_across_grids(lengths: pd.DataFrame) -> pd.DataFrame:
    """By `measure`. `above_optimal` is paired by grid, which takes out how grids differ."""
    same_game = [lengths[name] for name in ("grid", "level", *rate_columns(lengths))]
    best = lengths["mean_length"].where(lengths["controller"] == "optimal")
    excess = lengths["mean_length"] / best.groupby(same_game).transform("max") - 1
    table = lengths.assign(above_optimal=excess)
    measures = ("mean_length", "success_rate", "above_optimal")
    means = pd.concat([across_grids(table, ["controller"], m).assign(measure=m) for m in measures])
    reach = stdtrit(means["grids"] - 1, 0.975) * means["sd"] / means["grids"] ** 0.5
    return means.assign(low=means["mean"] - reach, high=means["mean"] + reach)
