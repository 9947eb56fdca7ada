"""Cells that hold a value for each trial, as in `156,186,152,` or `["a", "b"]`."""

import re

import pandas as pd

from whodecides.tables.cells import Cells
from whodecides.tables.names import counted, quoted
from whodecides.tables.spelling import is_missing, is_number, plain

_BRACKETED = re.compile(r"\[(.*)\]|c\((.*)\)", re.DOTALL)
_SEPARATORS = (";", "|", ",")
_NOT_BY_CHANCE = 4
"""Shorter lists may be a decimal comma, 1,234,567, or the ticked boxes of a question."""


def items_in(cell: str) -> list[str]:
    """A last separator adds no item."""
    inside = match[match.lastindex or 0] if (match := _BRACKETED.fullmatch(cell)) else cell
    if re.search(r"[\[{<]", inside):
        return [cell]
    spaced = None if all(map(is_number, inside.split())) else ";"
    items = inside.split(next((mark for mark in _SEPARATORS if mark in inside), spaced))
    items = items[:-1] if items and not items[-1].strip() else items
    return [item.strip().strip("'\"") for item in items]


def lists_in(column: pd.Series) -> pd.Series:
    """The items of each cell that is not empty."""
    texts = pd.Series(plain(column.tolist()), index=column.index, dtype=object)
    return texts[~texts.map(is_missing).astype(bool)].map(items_in)


def spread(cells: Cells, key: str, trials: int, wanted: bool) -> list[pd.Series] | None:
    """The column's cells for each trial, if it holds such lists. A map may have `wanted` it."""
    lists = lists_in(cells.text[key])
    lengths = lists.map(len)
    if lists.empty or trials < 2:
        return None
    if wanted:
        numbers = cells.clean(cells.text[key])[lists.index].map(is_number)  # 1,5 or 1,250
        listing = not (trials == 2 and numbers.all()) and (lengths >= min(trials, 3)).mean() >= 0.5
    else:
        listing = trials >= _NOT_BY_CHANCE and (lengths == trials).all()
        listing = listing and not any(" " in item for items in lists for item in items)
    if not listing:
        return None
    cells.refuse(
        lengths != trials,
        lambda row: (
            f"{quoted(cells.headers[key])} lists {counted(lengths[row], 'value')} for "
            f"{trials} trials, so it is not known which is whose. Give one for each trial, with "
            "NA where there is none."
        ),
    )
    table = pd.DataFrame(lists.tolist(), index=lists.index, dtype="str")
    return [table[step].reindex(cells.text.index, fill_value="") for step in table]


def usual_length(cells: Cells, keys: list[str]) -> int:
    """Of the longest lists in these columns."""
    lengths = (lists_in(cells.text[key]).map(len) for key in keys)
    return max((int(each.mode().max()) for each in lengths if len(each)), default=0)
