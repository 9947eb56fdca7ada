"""Any table of a user's, such as a survey or a log of choices, with each row's place."""

from collections.abc import Callable, Collection
from pathlib import Path

import pandas as pd

from whodecides.errors import InputError
from whodecides.trials.files.cells import Cells
from whodecides.trials.files.collecting import read_cells
from whodecides.trials.files.sources import Paths
from whodecides.trials.files.spelling import per_value, plain
from whodecides.trials.left_out import left_out_notes
from whodecides.trials.mapping.doubts import damaged_ids, id_doubt, plain_among_percentages
from whodecides.trials.mapping.values import natural_type, numbers_in
from whodecides.trials.names import listed, name_key, quoted, tidy_name
from whodecides.trials.ratings import SURE_CODES, missing_codes


class UserTable:
    """A table that `read_data` has read.

    Attributes:
        table: The rows in the files' order, counted from 0. Names are in lower case, with `_` for
            a space. A column holds numbers if every filled cell is one, 0 and 1 for yes and no,
            and otherwise text. An empty cell is NaN.
        files: The files that were read.
        notes: What was skipped or left out, in sentences.
        warnings: What may mean something else than it seems to.
    """

    def __init__(self, cells: Cells, text: Collection[str]) -> None:
        self._cells = cells
        as_text, columns = {name_key(name) for name in text}, {}
        self.files: list[Path] = cells.files
        self.notes = cells.notes + left_out_notes(cells.left_out)
        self.warnings = [cause for cause, _ in cells.doubts]
        for key, header in cells.headers.items():
            name = tidy_name(header)
            raw = cells.text[key]
            if key in as_text:
                cells.refuse_uncalculated(raw)
                columns[name] = per_value(raw, plain)
                if damaged := damaged_ids(columns[name]):
                    self.warnings.append(id_doubt(damaged))
            elif cells.uncalculated(raw).any():
                self.warnings.append(f"{quoted(name)} is left out: its formulas have no values.")
            else:
                columns[name] = natural_type(cells.clean(raw))
                self._doubt_numbers(name, raw, columns[name])
        self.table = pd.DataFrame(columns, index=cells.text.index)

    def _doubt_numbers(self, name: str, raw: pd.Series, column: pd.Series) -> None:
        if not pd.api.types.is_numeric_dtype(column):
            return
        if codes := [f"{code:g}" for code in missing_codes(column) if code in SURE_CODES]:
            self.warnings.append(
                f"{quoted(name)} holds {' and '.join(codes)}, which looks like a code for missing "
                "and is read as a number. If it is one, empty those cells."
            )
        if (mixed := plain_among_percentages(raw, column)).any():
            self.warnings.append(
                f"{quoted(name)} mixes percentages with plain numbers, first in "
                f"{self.place(int(mixed.idxmax()))}. 50% is read as 0.5. Write them all alike."
            )

    @property
    def file_names(self) -> pd.Series:
        """The name of each row's file, without the extension."""
        return pd.Series(self._cells.file_names(), dtype="str")

    def place(self, row: int) -> str:
        """Where the row with this index stands, as in `survey.csv, row 7`."""
        return self._cells.place(row)

    def refuse(self, bad: pd.Series, problem: str | Callable[[int], str]) -> None:
        """Raise an `InputError` with the place and `problem` of the first row that is `bad`."""
        self._cells.refuse(bad, problem)

    def column(self, name: str) -> str:
        """The table's spelling of a column that a user names in any case or spacing."""
        if not self._cells.has(name):
            raise InputError(
                f"{self.files[0]} has no column {quoted(name)}. "
                f"Its columns are {listed(self._cells.headers.values(), 30)}."
            )
        self._cells.refuse_uncalculated(self._cells.raw(name))
        return tidy_name(self._cells.headers[name_key(name)])

    def numbers(self, name: str) -> pd.Series:
        """A column as floats, with NaN where it is empty. Any other text is refused."""
        column = self.table[self.column(name)]
        if pd.api.types.is_numeric_dtype(column):
            return column.astype(float)
        return numbers_in(self._cells, name, self._cells.clean(self._cells.raw(name)), mapped=False)


def read_data(
    data: Paths | pd.DataFrame,
    *,
    wanted: Collection[str] = (),
    text: Collection[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
) -> UserTable:
    """Read a table that need not be one of trials, from any format that `read_trials` reads.

    Args:
        data: A file, a folder, a list of them, or a DataFrame.
        wanted: Names of columns that help to find the header. None of them has to be there.
        text: Columns to keep letter for letter, such as ids, with "" for an empty cell.
        sheet: The sheet of a workbook.
        decimal: "." or ",", where the file leaves it open.

    Returns:
        The table, and the means to name a row's place in a message.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f'`decimal` is "." or ",", not {quoted(decimal)}.')
    wanted, text = ([each] if isinstance(each, str) else list(each) for each in (wanted, text))
    return UserTable(read_cells(data, [*wanted, *text], sheet=sheet, decimal=decimal), text)
