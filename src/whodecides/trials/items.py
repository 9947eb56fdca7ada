"""Reading a table of items and a model's answers to them."""

import pandas as pd

from whodecides._support.errors import InputError
from whodecides._support.files import PathLike
from whodecides.tables.collecting import read_cells
from whodecides.tables.columns import by_its_labels, numbers_in
from whodecides.tables.layout import LONE_CELL
from whodecides.trials.mapping.outcomes import correctness
from whodecides.trials.names import listed

_FOR_PEOPLE = ("human_accuracy", "difficulty")
_COLUMNS = ("truth", "advice", "advice_correct", *_FOR_PEOPLE)


def read_items(path: PathLike) -> pd.DataFrame:
    """Read a model's answers to a set of items.

    Args:
        path: A table with `truth` and `advice`, the model's answer, or else `advice_correct`.

    Returns:
        One row for each item: `advice_correct`, and `human_accuracy` and `difficulty` if given.
    """
    cells = read_cells(path, _COLUMNS)
    text = pd.DataFrame(
        {name: cells.clean(cells.raw(name)) for name in _COLUMNS if cells.has(name)}
    )
    if "advice_correct" in text:
        text["advice_correct"] = by_its_labels(cells, "advicecorrect", text["advice_correct"])
    if "advice_correct" not in text and not {"truth", "advice"} <= set(text):
        raise InputError(
            f"{path} needs the columns `truth` and `advice` (the model's answer), or "
            f"`advice_correct`. Rename them: its columns are {listed(cells.headers.values(), 30)}."
        )
    # Dropping the items that a model could not answer would flatter it.
    unanswered = "it is not known whether the model was right. Fill in the row, or remove it."
    for (reason, file), rows in cells.left_out.items():
        if reason == LONE_CELL:
            raise InputError(f"{file}, row {rows[0]}: {unanswered}")
    right = correctness(cells, text, "advice", "advice_correct")
    cells.refuse(right.isna(), unanswered)
    items = pd.DataFrame({"advice_correct": right.astype("int64")})
    for name in _FOR_PEOPLE:
        if name in text:
            items[name] = numbers_in(cells, name, text[name])
            cells.refuse(items[name].isna(), f"`{name}` is empty. Give it for all items or none.")
    if "human_accuracy" in items:
        cells.refuse(
            ~items["human_accuracy"].between(0, 1),
            "`human_accuracy` is the share of people who get the item right. Give it from 0 to 1.",
        )
    return items
