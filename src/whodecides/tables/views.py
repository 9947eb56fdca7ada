"""Delimited text and workbooks as rows of text."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from whodecides._support.errors import InputError
from whodecides.tables import sources
from whodecides.tables.sources import HEAD_ROWS, damage_explained

DELIMITERS = (",", ";", "\t", "|")
UNCALCULATED = "#UNCALCULATED!"
"""Stands in a cell whose formula has no saved value."""
Row = list[str]

_SAVE_AGAIN = "Save it again as .xlsx or CSV."
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_RESULT_OTHER_THAN_0 = re.compile(rb"(?:</f>|<f [^<>]*/>)\s*<v>(?!0?</v>)")


@dataclass(frozen=True)
class View:
    """One way to see a file as rows: a sheet of a workbook, or text split at one delimiter."""

    rows: Callable[[int], Iterator[Row]]
    """Given how many rows at the top are free text, in which quotes need not be well formed."""
    sheet: str | None = None

    def head(self) -> list[Row]:
        return list(islice(self.rows(HEAD_ROWS), HEAD_ROWS))


def regularity(head: list[Row]) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(row) for row in head if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _text_rows(file: Path, content: bytes, delimiter: str, free_rows: int) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    split = partial(csv.reader, lines, delimiter=delimiter, skipinitialspace=True)
    done = 0
    try:
        for row in chain(islice(split(strict=False), free_rows), split(strict=True)):
            done += 1
            yield row
    except csv.Error:
        raise InputError(
            f"{file}, row {done + 1}: a quotation mark opens a cell and does not close it. "
            "Remove the mark, or export the file again if it was cut short."
        ) from None


def text_views(file: Path, text: str) -> list[View]:
    if b"\0" in (content := text.encode()):
        raise InputError(f"{file} is neither text nor an .xlsx workbook. Save it as CSV or .xlsx.")
    csv.field_size_limit(int(sources.MAX_MB * 10**6))  # jsPsych puts whole images in a cell
    # Without quotes, lines are rows, so too many can be refused without parsing them.
    most = sources.MAX_ROWS + HEAD_ROWS
    if b'"' not in content and content.count(b"\n") > most:
        filled = (line for line in io.BytesIO(content) if line.strip(b",;|\t\r\n "))
        if next(islice(filled, most, None), None):
            raise sources.over_limit(file, f"{sources.MAX_ROWS:,} rows")
    return [View(partial(_text_rows, file, content, delimiter)) for delimiter in DELIMITERS]


def _cell_text(cell: Any, written: Any, placeholders: bool) -> str:
    """`written` is the same cell with its formula, if the workbook has any."""
    value = cell.value
    if written is not None and written.data_type == "f":
        gives_empty_text = cell.data_type == "str"
        if placeholders or (value is None and not gives_empty_text):
            return UNCALCULATED
    if value is None:
        return ""
    if type(value) in (int, float) and value % 1 == 0 and abs(value) < 1e15:
        shown = cell.number_format  # the id 007 is often the number 7 in the format 000
        return str(int(value)).zfill(len(shown) if set(shown) == {"0"} else 0)
    return str(value)


def _sheet_rows(
    file: Path, sheet: Any, formulas: Any, placeholders: bool, _free_rows: int
) -> Iterator[Row]:
    for each in filter(None, (sheet, formulas)):
        each.reset_dimensions()  # some programs state a wrong size, which would hide rows
    written = formulas.iter_rows() if formulas else repeat(repeat(None))
    rows, cells = zip(sheet.iter_rows(), written, strict=False), 0
    for _ in range(0, sources.MAX_ROWS, HEAD_ROWS):
        with damage_explained(file, _SAVE_AGAIN):
            batch = [
                list(map(_cell_text, *pair, repeat(placeholders)))
                for pair in islice(rows, HEAD_ROWS)
            ]
        if not batch:
            return
        if (cells := cells + sum(map(len, batch))) > sources.MAX_CELLS:
            raise sources.over_limit(file, f"{sources.MAX_CELLS:,} cells")
        yield from batch
    raise sources.over_limit(file, f"{sources.MAX_ROWS:,} rows")


def _formulas_in(content: bytes) -> tuple[bool, bool]:
    """Whether there are any, and whether their results are the zeros that XlsxWriter puts in."""
    archive, found, results = zipfile.ZipFile(io.BytesIO(content)), False, False
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            sheet = archive.open(name).read(archive.getinfo(name).file_size + 1)
            found = found or bool(_FORMULA.search(sheet))
            results = results or (found and bool(_RESULT_OTHER_THAN_0.search(sheet)))
    recalculates = found and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    return found, recalculates and not results


def workbook_views(file: Path, content: bytes) -> list[View]:
    from openpyxl import load_workbook

    def sheets(values: bool) -> Any:
        return load_workbook(io.BytesIO(content), read_only=True, data_only=values).worksheets

    with damage_explained(file, _SAVE_AGAIN):
        has_formulas, placeholders = _formulas_in(content)
        pairs = zip(sheets(True), sheets(False) if has_formulas else repeat(None), strict=False)
    return [View(partial(_sheet_rows, file, *pair, placeholders), pair[0].title) for pair in pairs]
