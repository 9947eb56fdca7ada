"""Data that are a table already, as text: a DataFrame, or an SPSS file."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whodecides.errors import InputError
from whodecides.trials.files import sources
from whodecides.trials.files.archives import damage_explained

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
    return Block(header, pd.DataFrame(text, index=range(len(frame))), np.arange(len(frame)) + 1)


def spss_block(file: Path, content: bytes, notes: list[str]) -> Block:
    """The codes, not their labels. What the file declares as missing is empty."""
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
    for name, labels in list(about.variable_value_labels.items())[:20]:
        meanings = ", ".join(f"{cell_text(code)} = {x}" for code, x in list(labels.items())[:8])
        notes.append(f"{file}: {name!r} is read as its codes, which stand for {meanings}.")
    return frame_block(frame, file)
