"""Any table of a user's, such as a survey or a log of choices, with each row's place."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables.cells import ROW_NAMES, Cells, LeftOut, left_out_notes
from whodecides.tables.collecting import read_cells
from whodecides.tables.columns import (
    binary_in,
    by_its_labels,
    numbers_in,
    predictor_in,
    remember_flaws,
)
from whodecides.tables.flaws import SPREADSHEET_ERROR, SURE_CODES, missing_codes
from whodecides.tables.ids import damaged_ids, id_doubt, joined_id, one_id_each
from whodecides.tables.labels import label_key, one_spelling, whole_numbers_plain, with_level_words
from whodecides.tables.records import IN_MEMORY
from whodecides.tables.sources import Paths
from whodecides.tables.spelling import (
    YES_NO,
    comparable,
    comparables,
    is_missing,
    listed,
    name_key,
    per_value,
    plain,
    plain_among_percentages,
    quoted,
    tidy_name,
)


class UserTable:
    """A table that `read_data` has read.

    Attributes:
        table: The rows in the files' order, counted from 0. Names are in lower case, with `_` for
            a space. A column holds numbers if every filled cell is one, 0 and 1 for true and
            false, a Categorical if its file declares levels, and otherwise text. An empty cell is
            NaN.
        files: The files that were read.
        notes: What was skipped or left out, in sentences.
        warnings: What may mean something else than it seems to.
    """

    def __init__(self, cells: Cells, text: Collection[str]) -> None:
        self._cells = cells
        as_text, columns = {name_key(name) for name in text}, {}
        self.files: list[Path] = [file for file in cells.files if file != IN_MEMORY]
        for key, header in cells.headers.items():
            name, raw = tidy_name(header), cells.text[key]
            if key in as_text:
                columns[name] = self._plain(raw)
                if damaged := damaged_ids(columns[name]):
                    cells.warn(id_doubt(damaged))
            elif cells.uncalculated(raw).any():
                cells.warn(f"{quoted(name)} is left out: its formulas have no values.")
            elif name != ROW_NAMES:
                cleaned = with_level_words(cells, name, raw, cells.clean(raw))
                columns[name] = predictor_in(cells, name, cleaned, cells.declared.get(key))
                self._doubt_numbers(name, raw, columns[name])
        self.table = pd.DataFrame(columns, index=cells.text.index)
        remember_flaws(cells, self.table)

    def _plain(self, raw: pd.Series) -> pd.Series:
        self._cells.refuse_uncalculated(raw)
        return per_value(raw, plain)

    def _doubt_numbers(self, name: str, raw: pd.Series, column: pd.Series) -> None:
        if not pd.api.types.is_numeric_dtype(column):
            return
        if codes := [f"{code:g}" for code in missing_codes(column) if code in SURE_CODES]:
            self._cells.warn(
                f"{quoted(name)} holds {' and '.join(codes)}, which looks like a code for missing "
                "and is read as a number. If it is one, empty those cells."
            )
        if (mixed := plain_among_percentages(raw, column)).any():
            self._cells.warn(
                f"{quoted(name)} mixes percentages with plain numbers, first in "
                f"{self.place(int(mixed.idxmax()))}. 50% is read as 0.5. Write them all alike."
            )

    @property
    def notes(self) -> list[str]:
        """What was skipped or left out, in sentences."""
        return self._cells.notes + left_out_notes(self._cells.left_out)

    @property
    def warnings(self) -> list[str]:
        """What may mean something else, also in the columns that were asked for since."""
        return [cause for cause, _ in self._cells.doubts]

    @property
    def left_out(self) -> LeftOut:
        """The numbers of the rows that are not in the table, by reason and file."""
        return dict(self._cells.left_out)

    @property
    def texts(self) -> pd.DataFrame:
        """Every column letter for letter, with `row_names` for a first one that has no header."""
        cells = self._cells
        return pd.DataFrame(
            {tidy_name(h): per_value(cells.text[k], plain) for k, h in cells.headers.items()}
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

    def has(self, name: str) -> bool:
        """Whether there is such a column, in any case or spacing."""
        return self._cells.has(name)

    def column(self, name: str) -> str:
        """The table's spelling of a column that a user names in any case or spacing."""
        if not self._cells.has(name):
            raise InputError(
                f"{self._cells.files[0]} has no column {quoted(name)}. "
                f"Its columns are {listed(self._cells.headers.values(), 30)}."
            )
        self._cells.refuse_uncalculated(self._cells.raw(name))
        return tidy_name(self._cells.headers[name_key(name)])

    def _cleaned(self, name: str) -> pd.Series:
        return self._cells.clean(self._cells.raw(self.column(name)))

    def numbers(self, name: str) -> pd.Series:
        """A column as floats, with NaN where it is empty and 1 for yes. Other text is refused."""
        column = by_its_labels(self._cells, name_key(name), self._cleaned(name))
        said = column.str.lower().isin(YES_NO)
        if said.any() and (said | column.isin(["0", "1", ""])).all():
            column = comparables(column)
        return numbers_in(self._cells, name, column)

    def flags(self, name: str) -> pd.Series:
        """A column of yes and no, however they are written, as booleans. Empty is no."""
        column = by_its_labels(self._cells, name_key(name), self._cleaned(name))
        return binary_in(self._cells, name, column) == 1

    def text(self, name: str) -> pd.Series:
        """A column letter for letter, with "" where it is empty."""
        return self._plain(self._cells.raw(self.column(name)))

    def joined(self, parts: Sequence[str | pd.Series]) -> pd.Series:
        """One id from several columns, which are named or given."""
        return joined_id(self._cells, [self.text(x) if isinstance(x, str) else x for x in parts])

    def people(self, ids: pd.Series, trials: pd.Series | None) -> pd.Series:
        """The ids, in one spelling where the trial numbers show that two are one person."""
        return one_id_each(self._cells, ids, trials)

    def label_of(self, name: str, text: str) -> str:
        """The label that an SPSS file gives to the code `text` in a column, or else `text`."""
        declared = self._cells.declared.get(name_key(name))
        return declared.labels.get(text, text) if declared and declared.factor else text

    def labels(self, name: str, known: Collection[str] = (), *, amounts: bool = False) -> pd.Series:
        """A column of names, such as agents or options, each in one spelling.

        Args:
            name: The column.
            known: Names that stand as they are, even `None`, or `a` beside `A`. Other spellings
                of them are brought to these.
            amounts: Whether 0.5 and 0,50 are one label. The states 1.1 and 1.10 are not.

        Returns:
            Text, with "" for an empty cell and for a word such as `NA`. 3.0 is 3.
        """
        cells, typed = self._cells, self.text(name)
        if (declared := cells.declared.get(name_key(name))) and declared.factor:
            by_code = len(known) and typed.isin([*known, ""]).all()
            typed = typed if by_code else declared.levels(typed).astype("str").fillna("")
            known = known or list(declared.labels.values())
        cells.refuse(
            typed.str.fullmatch(SPREADSHEET_ERROR),
            lambda row: f"{quoted(name)} is {typed[row]}, a spreadsheet's error. Correct the cell.",
        )
        exact = typed.isin(list(known))
        gaps = per_value(typed, lambda texts: map(is_missing, texts)).astype(bool) & ~exact
        cleaned = cells.clean(typed.rename(None)) if amounts else typed
        column = whole_numbers_plain(typed).mask(gaps | (cleaned == ""), "")

        def key_of(text: str) -> str:
            return label_key(comparable(text) if amounts else text)

        keys = per_value(cleaned, lambda texts: map(key_of, texts)).mask(column == "", "")
        shared = Counter(map(key_of, known))
        found = keys.map({key_of(x): x for x in known if shared[key_of(x)] == 1}).astype("str")
        rest = ~exact & found.isna()
        merged = one_spelling(cells, name, column[rest], keys[rest])
        return typed.where(exact, found).fillna(merged).astype("str")


def read_matrix(file: Paths) -> pd.DataFrame:
    """Numbers, whose first row and first column hold their labels."""
    cells = read_cells(file, ())
    first, *keys = cells.headers
    numbers = [numbers_in(cells, cells.spelt(key), cells.clean(cells.text[key])) for key in keys]
    rows, columns = plain(cells.text[first].tolist()), [cells.spelt(key) for key in keys]
    return pd.DataFrame(np.array(numbers).T.reshape(len(rows), len(columns)), rows, columns)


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
