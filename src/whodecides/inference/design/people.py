"""Joining a table with one row a person, such as a survey, to the trials."""

import re
from typing import Any

import pandas as pd

from whodecides.errors import InputError
from whodecides.trials import read_data
from whodecides.trials.names import MARKERS, STANDARD, counted, listed, name_key, quoted

_LIKE_AN_ID = re.compile(r"participant|subj|worker|prolific|user|person|id$|^pp|code")


def _id_column(texts: pd.DataFrame, ids: set[str], source: str) -> str:
    """`participant`, or else the one column that holds the most of the trials' ids."""
    found = {str(name): len(ids & set(texts[name])) for name in texts}
    best = [name for name, count in found.items() if count == max(found.values())]
    best = [name for name in best if _LIKE_AN_ID.search(name_key(name))] or best
    chosen = ["participant"] if "participant" in found else best
    if not found[chosen[0]]:
        raise InputError(
            f"{source} has none of the trials' participants, such as {listed(sorted(ids), 3)}. "
            "Give it a column `participant` with the same ids."
        )
    if len(chosen) > 1 or not _LIKE_AN_ID.search(name_key(chosen[0])):
        raise InputError(
            f"{source}: it is not clear which column holds the ids, though {listed(chosen)} might. "
            "Name that column `participant`."
        )
    return chosen[0]


def join_people(table: pd.DataFrame, people: Any) -> tuple[pd.DataFrame, list[str]]:
    """The trials with each person's columns, and a warning for each side that lacks someone."""
    source = "The table of people" if isinstance(people, pd.DataFrame) else str(people)
    data = read_data(people, wanted=["participant"])
    texts = read_data(people, wanted=["participant"], text=list(data.table.columns)).table
    ours = set(table["participant"])
    ids = texts[name := _id_column(texts, ours, source)]
    data.refuse(ids == "", f"{quoted(name)} is empty. Fill it in, or remove the row.")
    data.refuse(
        ids.duplicated(), lambda row: f"{quoted(ids[row])} has a second row. Keep one for each."
    )
    joined = data.table.drop(columns=name).set_index(ids).reindex(table["participant"])
    joined.index, warnings = table.index, list(data.warnings)
    taken = {name_key(column): column for column in table}
    for column in list(joined):
        if (own := taken.get(name_key(column))) is None and column not in (*STANDARD, *MARKERS):
            continue
        theirs = joined.pop(column).astype(object)
        if own is None or (theirs.notna() & (theirs != table[own].astype(object))).any():
            joined[f"person_{column}"] = theirs.infer_objects()
            warnings.append(
                f"{source} has a column {quoted(column)}, which means something else among the "
                f"trials. A formula can name it as {quoted(f'person_{column}')}."
            )
    if lacking := sorted(ours - set(ids)):
        warnings.append(
            f"{source} has no row for {counted(len(lacking), 'participant')} with trials: "
            f"{listed(lacking)}."
        )
    if extra := sorted(set(ids) - ours):
        warnings.append(
            f"{source} has {counted(len(extra), 'participant')} with no trials: {listed(extra)}."
        )
    return pd.concat([table, joined], axis=1), warnings
