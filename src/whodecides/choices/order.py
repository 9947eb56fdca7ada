"""The order of play in a file of choices, and whether memory lasts from one block to the next."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from whodecides.tables import UserTable
from whodecides.tables.ids import restart_cause, restarts_in
from whodecides.tables.spelling import quoted

_BEYOND_CHANCE = 0.005


def _refuse_repeats(
    data: UserTable, table: pd.DataFrame, keys: list[str], ids: str, others: pd.DataFrame
) -> None:
    repeated = table.duplicated(keys) & table["trial"].notna()
    if not repeated.any():
        return
    blocks = "If the same people went through each, name it as a block: --columns block="
    if column := restarts_in(table["participant"], table["trial"], others):
        remedy = f"write --columns participant={column}+{ids}. {blocks}{column}."
        data.refuse(repeated, f"{restart_cause(quoted(column))}: {remedy}")
    data.refuse(
        repeated,
        "this participant has this `trial` twice. If the numbers start again in each block or "
        "problem, name its column with --columns block=NAME or problem=NAME.",
    )


def _first_seen(table: pd.DataFrame, keys: list[str]) -> pd.Series:
    return table.groupby(keys, sort=False).ngroup()


def numbered_on(
    data: UserTable, table: pd.DataFrame, ids: str, others: pd.DataFrame
) -> pd.Series | None:
    """Each person's trials counted from 1, if their numbers start again in blocks or problems.

    `ids` is the user's name for the participants, and `others` has the columns without a role.
    """
    parts = [name for name in ("block", "problem") if name in table]
    _refuse_repeats(data, table, ["participant", *parts, "trial"], ids, others)
    if not table.duplicated(["participant", "trial"]).any():
        return None
    keys = [table["trial"]]
    if table.duplicated(["participant", *{"block"} & {*parts}, "trial"]).any():
        own = ["participant", *parts]
        in_order = not (table.groupby(own)["trial"].diff() < 0).any()  # problems may be interleaved
        keys = [table.index.to_series()] if in_order else [*keys, _first_seen(table, own)]
    if "block" in table:
        numbers = pd.to_numeric(table["block"], errors="coerce")
        keys.append(
            numbers if numbers.notna().all() else _first_seen(table, ["participant", "block"])
        )
    played = table.iloc[np.lexsort(keys)]
    return (played.groupby("participant").cumcount() + 1).sort_index().where(table["trial"].notna())


def memory_shows(table: pd.DataFrame) -> bool:
    """Whether people open a block, beyond chance, with the option that paid best in the last."""
    rows = table.dropna(subset="choice").sort_values(["participant", "trial"])
    rows["stretch"] = _first_seen(rows, ["participant", "block"])
    means = rows.groupby(["stretch", "choice"])["outcome"].mean().dropna()
    is_best = (means == means.groupby("stretch").transform("max")).astype(float)
    blocks = rows.groupby("stretch")[["participant", "choice"]].first()
    later = blocks[blocks["participant"] == blocks["participant"].shift()]
    hit = is_best.reindex(pd.MultiIndex.from_arrays([later.index - 1, later["choice"]])).dropna()
    chance = is_best.groupby("stretch").mean().loc[hit.index.get_level_values(0)].to_numpy()
    return bool(hit.sum() - chance.sum() > -ndtri(_BEYOND_CHANCE) * np.sqrt(chance @ (1 - chance)))
