"""Data that are a table already, as text: a DataFrame, or an SPSS file."""

import io
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables import sources
from whodecides.tables.declared import Declared, spss_declaration
from whodecides.tables.sources import damage_explained
from whodecides.tables.spelling import plain

IN_MEMORY = Path("the DataFrame")
SPSS_STARTS = (b"$FL2", b"$FL3")


@dataclass(frozen=True)
class Block:
    """Rows of one file under one header."""

    header: list[str]
    text: pd.DataFrame
    """Its columns are positions in the header."""
    numbers: np.ndarray
    """Each row's number in the file."""
    arrays: np.ndarray | int = 0
    """Which of a file's JSON arrays each row is from."""
    declared: dict[int, Declared] = field(default_factory=dict)
    """By position in the header."""


def cell_text(value: Any) -> str:
    """A value as a CSV file would hold it."""
    if isinstance(value, str):
        # JSON may hold half of an emoji, which no file could be written with.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, dict | list | tuple):
        return cell_text(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str))
    if value is None or (np.ndim(value) == 0 and pd.isna(value)):
        return ""
    if isinstance(value, float | np.floating) and abs(float(value)) < 1e15 and value == int(value):
        return str(int(value))  # the id 7 becomes 7.0 in a column with gaps
    return str(value)


def _column_text(column: pd.Series) -> pd.Series:
    if column.dtype == object:
        return pd.Series(list(map(cell_text, column)), dtype="str")
    codes, values = pd.factorize(column)
    texts = pd.Series([*map(cell_text, values), ""], dtype="str")  # the code −1 is for missing
    return texts.take(codes).reset_index(drop=True)


def refuse_oversize(file: Path, rows: int, columns: int) -> None:
    if rows > sources.MAX_ROWS or rows * columns > sources.MAX_CELLS:
        raise sources.over_limit(file, f"{sources.MAX_ROWS:,} rows or {sources.MAX_CELLS:,} cells")


def frame_block(frame: pd.DataFrame, file: Path = IN_MEMORY) -> Block:
    """A named index counts as a column."""
    refuse_oversize(file, *frame.shape)
    if named := [n for n in frame.index.names if n is not None and n not in frame.columns]:
        frame = frame.reset_index(named)
    header = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    text = {index: _column_text(frame.iloc[:, index]) for index in range(len(header))}
    declared = {
        index: Declared.of_levels(list(map(cell_text, kind.categories)), bool(kind.ordered))
        for index, kind in enumerate(frame.dtypes)
        if isinstance(kind, pd.CategoricalDtype)
    }
    rows = pd.DataFrame(text, index=range(len(frame)))
    return Block(header, rows, np.arange(len(frame)) + 1, declared=declared)


def spss_block(file: Path, content: bytes, notes: list[str]) -> Block:
    """The codes, with their labels beside them. What the file declares as missing is empty."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f"{file} is an SPSS file. Install the extra `spss` (`pip install pyreadstat`), "
            "or save it as CSV."
        ) from None
    with damage_explained(file, "Save it again from SPSS, or as CSV."):
        _, about = pyreadstat.read_sav(io.BytesIO(content), metadataonly=True)
        columns = about.number_columns or 1
        rows = min(sources.MAX_ROWS, sources.MAX_CELLS // columns)
        refuse_oversize(file, about.number_rows or 0, columns)
        limit = 0 if about.number_rows else rows + 1  # some files do not state their length
        frame, about = pyreadstat.read_sav(io.BytesIO(content), row_limit=limit)
    block, declared = frame_block(frame, file), dict[int, Declared]()
    for index, name in enumerate(frame):
        given = about.variable_value_labels.get(name, {})
        labels = dict(zip(map(cell_text, given), plain(list(given.values())), strict=True))
        measure, column = about.variable_measure.get(name, "unknown"), block.text[index]
        if not labels and measure != "nominal":
            continue
        found, unanswered = spss_declaration(set(column.unique()) - {""}, labels, measure)
        declared |= {index: found} if found else {}
        if (gaps := column.isin(unanswered)).any():
            block.text[index] = column.mask(gaps, "")
            said = ", ".join(f"{code} ({labels[code]})" for code in column[gaps].unique())
            notes.append(f"{file}: in {name!r}, {said} is read as empty.")
    return replace(block, declared=declared)
