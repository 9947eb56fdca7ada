"""Who was in which condition. A cell is one participant in one condition."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from whodecides.advice.arrays import Whole
from whodecides.errors import InputError
from whodecides.trials.metrics import MOST_LEVELS, conditions_of
from whodecides.trials.names import OUTCOMES, REQUIRED, column_named, quoted


@dataclass(frozen=True)
class Design:
    participants: list[str]
    conditions: list[str]
    """One empty label if no condition is compared."""
    cell_of_row: Whole
    person_of_cell: Whole
    condition_of_cell: Whole

    @cached_property
    def cells(self) -> int:
        return len(self.person_of_cell)

    @cached_property
    def within(self) -> bool:
        """Whether anyone was in more than one condition."""
        return self.cells > len(self.participants)

    @cached_property
    def person_of_row(self) -> Whole:
        return self.person_of_cell[self.cell_of_row]


def _conditions(table: pd.DataFrame, by: str) -> pd.Series:
    name = column_named(table, by)
    column, problem = table[name], None
    if name in (*REQUIRED, *OUTCOMES):
        problem = "is not a condition. Choose a column that the experimenter set"
    elif column.isna().any():
        row = table[column.isna()].iloc[0]
        problem = (
            f"is empty on trial {row['trial']} of participant {quoted(row['participant'])}. "
            "Fill it in, or leave such rows out with `keep` in a column map"
        )
    elif not 2 <= column.nunique() <= MOST_LEVELS:
        problem = f"needs 2 to {MOST_LEVELS} levels, and has {column.nunique():,}. Choose another"
    if problem:
        raise InputError(f"--by: {quoted(name)} {problem}.")
    return conditions_of(column)


def design_of(table: pd.DataFrame, by: str | None) -> Design:
    person, participants = pd.factorize(table["participant"])
    condition, conditions = np.zeros(len(table), dtype=int), [""]
    if by is not None:
        labels = _conditions(table, by)
        condition, conditions = labels.cat.codes.to_numpy(), list(map(str, labels.cat.categories))
    cells, cell_of_row = np.unique(person * len(conditions) + condition, return_inverse=True)
    return Design(list(participants), conditions, cell_of_row, *np.divmod(cells, len(conditions)))
