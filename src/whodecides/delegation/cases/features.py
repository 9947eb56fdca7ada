"""What was known about a case before anyone acted, and which person acted."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from pydantic import BaseModel, FiniteFloat

from whodecides._support.arrays import Flags, Floats, Whole
from whodecides.tables import UserTable, refuse_flawed
from whodecides.tables.spelling import name_key, quoted

MOST_LEVELS = 50
_PEOPLE = re.compile(
    r"(participant|person|subject|subj|worker|annotator|rater|labell?er|player|operator|employee"
    r"|staff|human|reviewer|who|pid|prolificpid|user)(id|name|nr|no|number|code)?"
)
_LATER = re.compile(
    r"(?!(prev|previous|prior|last|past|expected|predicted|estimated|wait|waiting|queue)_)"
    r"(score|info|next_.*|(.*_)?(correct|success|succeeded|solved|outcome|result|reward|return|rt"
    r"|duration|seconds|ms|latency|elapsed|taken|time|timestamp|feedback|satisfaction))"
)


class Feature(BaseModel, frozen=True, extra="forbid"):
    """A number for each case: a column's own, or 1 where it has a level or is empty."""

    column: str
    kind: Literal["number", "level", "empty"]
    level: str = ""
    fill: FiniteFloat = 0.0
    """What an empty cell of numbers counts as."""


def features_of(data: UserTable, names: Sequence[str]) -> list[Feature]:
    """`C(name)` takes numbers for categories. Of many categories, the commonest count."""
    found = []
    for name in dict.fromkeys(names):
        as_levels = re.fullmatch(r"C\((.*)\)", name)
        column = data.column(as_levels[1] if as_levels else name)
        if column in data.table:
            refuse_flawed(data.table, column, bool(as_levels))
        if as_levels or column not in data.table or not is_numeric_dtype(data.table[column]):
            counts = data.labels(column).value_counts().sort_index()
            levels = counts.sort_values(ascending=False, kind="stable").index[:MOST_LEVELS]
            found += [Feature(column=column, kind="level", level=level) for level in levels]
        elif (numbers := data.table[column]).notna().any():
            found.append(Feature(column=column, kind="number", fill=float(numbers.median())))
            found += [Feature(column=column, kind="empty")] * bool(numbers.isna().any())
    return found


def columns_of(features: Sequence[Feature]) -> list[str]:
    return list(dict.fromkeys(feature.column for feature in features))


def encoded(data: UserTable, features: Sequence[Feature]) -> Floats:
    """By [row, feature]."""
    table = np.empty((len(data.table), len(features)))
    for column in columns_of(features):
        own = {place: each for place, each in enumerate(features) if each.column == column}
        if levels := [each.level for each in own.values() if each.kind == "level"]:
            codes = pd.Index(levels).get_indexer(data.labels(column, list(filter(None, levels))))
            table[:, list(own)] = codes[:, None] == np.arange(len(levels))
            continue
        name = data.column(column)
        refuse_flawed(data.table, name)
        numbers = data.table[name] if is_numeric_dtype(data.table[name]) else data.numbers(name)
        for place, each in own.items():
            table[:, place] = numbers.isna() if each.kind == "empty" else numbers.fillna(each.fill)
    return table


def _filled_for_some(filled: Flags, acted: Flags) -> bool:
    """Whether the column is always empty where only certain agents acted."""
    present = [own for own in acted.T if own.any()]
    return bool(filled.any()) and any(
        not filled[own].any() or (not filled[~own].any() and not own.all()) for own in present
    )


def people_column(
    data: UserTable, named: str | None, taken: Collection[str], acted: Flags
) -> str | None:
    """The column that says which person acted: by its name, or as names for only some agents.

    `acted` is by [row, agent].
    """
    if named is not None:
        return data.column(named)
    free = [name for name in data.table if name_key(name) not in set(map(name_key, taken))]
    if by_name := [name for name in free if _PEOPLE.fullmatch(name_key(name))]:
        return min(by_name, key=lambda name: name.startswith("user"))  # may be the customer
    for name in free:
        column = data.table[name]
        recurs = not is_numeric_dtype(column) and 3 <= column.nunique() <= column.count() / 5
        filled = column.notna().to_numpy()
        if recurs and not _LATER.fullmatch(name) and _filled_for_some(filled, acted):
            return str(name)
    return None


def people_of(data: UserTable, column: str | None, acted: Flags) -> Whole:
    """Each row's person, or −1. The one name that an agent always has, such as `AI`, is nobody."""
    if column is None:
        return np.full(len(acted), -1)
    names = data.labels(column)
    people = np.asarray(pd.factorize(names.where(names != ""), sort=True)[0], np.int64)
    for own in acted.T:
        if len(np.unique(people[own & (people >= 0)])) == 1:
            people[own & (acted.sum(axis=1) == 1)] = -1
    return people if len(np.unique(people[people >= 0])) > 1 else np.full(len(acted), -1)


def _settles(values: pd.Series, results: pd.Series, within: Whole) -> bool:
    """Whether equal values always have equal results, where results differ at all."""
    rows = pd.DataFrame({"within": within, "value": values, "result": results})
    rows = rows[results.notna()]
    groups, alike, plain = (
        len(rows.drop_duplicates(columns))
        for columns in (["within", "value"], None, ["within", "result"])
    )
    return groups == alike <= len(rows) / 5 and plain > rows["within"].nunique()


def _objection(
    column: pd.Series, results: pd.DataFrame, acted: Flags, within: Whole, episodes: int
) -> str | None:
    name, distinct = str(column.name), column.nunique()
    if _LATER.fullmatch(name):
        return "its name suggests that it was written afterwards"
    if is_numeric_dtype(column):
        is_id = distinct >= episodes / acted.shape[1] and (column.dropna() % 1 == 0).all()
        is_id = is_id and column.max() - column.min() < 2 * distinct and distinct > MOST_LEVELS
    else:
        is_id = distinct > max(MOST_LEVELS, episodes / 10)
    if is_id:
        return "it seems to name each case"
    if _filled_for_some(column.notna().to_numpy(), acted):
        return "it is filled only where certain agents acted"
    if any(_settles(column, results[each], within) for each in results):
        return "it gives away how the step went"
    return None


def earlier_columns(
    data: UserTable,
    taken: Collection[str],
    results: pd.DataFrame,
    acted: Flags,
    within: Whole,
    episodes: int,
) -> tuple[list[str], list[str]]:
    """The other columns that may have been known before a step, and warnings about the rest.

    To allow for a result of the step would hide the agents' differences.

    Args:
        data: The table.
        taken: The columns that have a meaning already.
        results: What came of each row, in one or more columns.
        acted: By [row, agent].
        within: Each row's state. A column that the state settles adds nothing.
        episodes: The number of episodes or cases.
    """
    kept, warnings, states = [], [], len(np.unique(within))
    for name in data.table:
        column = data.table[name]
        if name_key(name) in set(map(name_key, taken)):
            continue
        if len(pd.DataFrame({"state": within, "value": column}).drop_duplicates()) == states:
            continue
        if objection := _objection(column, results, acted, within, episodes):
            warnings.append(
                f"The column {quoted(name)} is not used: {objection}. If it was known before "
                "anyone acted, list it in the features."
            )
        else:
            kept.append(str(name))
    return kept, warnings
