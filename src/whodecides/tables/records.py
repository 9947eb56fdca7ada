"""Data that come as records, turned to text: a DataFrame, an SPSS file, or JSON."""

import ast
import io
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables import sources
from whodecides.tables.declared import Declared, spss_declaration
from whodecides.tables.sources import damage_explained
from whodecides.tables.spelling import plain, quoted

IN_MEMORY = Path("the DataFrame")
SPSS_STARTS = (b"$FL2", b"$FL3")
Record = dict[str, Any]
_START = re.compile(r'\s*(\[\s*)*(\{\s*["}]|\]\s*(\[|$))')
_BETWEEN = re.compile(r"[\s,\ufeff\x1e]*")
_LISTS_OF_ROWS = ("data", "trials", "results", "rows", "records")
_RECORDS_AT_ONCE = 20_000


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


def is_json(text: str) -> bool:
    """Also with a comment or a code fence on top, which is then refused as not being JSON."""
    head = text[:10_000].lstrip()
    if head.startswith(("//", "/*", "```", "# ")):
        head = head.partition("\n")[2]
    return _START.match(head) is not None


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if value is not record[key] and value != record[key]:
                raise ValueError(f"an object gives the key {quoted(key)} two values")
    return record


def json_values(file: Path, text: str) -> Iterator[Any]:
    """Each value at the top. JATOS appends one after another, with a line break or without."""
    if text.count("{") > 20 * sources.MAX_ROWS or text.count(",") > sources.MAX_CELLS:
        refuse_oversize(file, sources.MAX_ROWS + 1, 1)
    decoder, end = json.JSONDecoder(object_pairs_hook=_without_repeats), 0
    while (gap := _BETWEEN.match(text, end)) and (start := gap.end()) < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", None) or text.count("\n", 0, start) + 1
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise InputError(
                f"{file}, line {line} is not valid JSON: {getattr(error, 'msg', cause)}. "
                "Correct it, or export the file again if it was cut short."
            ) from None
        yield value


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _arrays(file: Path, value: Any, alone: bool, depth: int = 0) -> Iterator[list[Record]]:
    """The lists of rows in a value. What stands beside such a list holds for each of its rows."""
    if isinstance(value, dict):
        lists = [key for key in value if _is_rows(value[key]) or value[key] == []]
        key = next((key for key in _LISTS_OF_ROWS if key in lists), None)
        if key is None and alone and len(lists) == 1:
            key = lists[0]
        if key is None or "trial_type" in value or depth > 3:  # the former is a row of jsPsych's
            yield [value]
        else:
            beside = {name: each for name, each in value.items() if name not in lists}
            for rows in _arrays(file, value[key], False, depth + 1):
                yield [beside | row for row in rows] if beside else rows
    elif isinstance(value, list) and depth <= 4:
        wrapped = _is_rows(value) and any(_is_rows(value[0].get(key)) for key in _LISTS_OF_ROWS)
        if not wrapped and all(isinstance(each, dict) for each in value):
            yield value
        else:
            for each in value:
                yield from _arrays(file, each, False, depth + 1)
    else:
        raise InputError(
            f"{file} holds {quoted(value)} where a row should be. A row is a JSON object, such as "
            '{"trial": 1, "asked": true}. Remove it, or export the data as CSV.'
        )


def json_blocks(file: Path, text: str) -> Iterator[Block]:
    """An object is a row, and they are numbered through the file. Nested values stay JSON."""
    values = json_values(file, text)
    first = list(islice(values, 2))
    waiting: list[Record] = []
    arrays: list[int] = []
    done = array = 0
    for value in chain(first, values):
        for rows in _arrays(file, value, alone=len(first) == 1):
            array += not (len(rows) == 1 and rows[0] is value)  # loose objects belong together
            refuse_oversize(file, done + len(waiting) + len(rows), 1)
            waiting += rows
            arrays += [array] * len(rows)
        if len(waiting) >= _RECORDS_AT_ONCE:
            yield from records_blocks(file, waiting, done, arrays)
            done, waiting, arrays = done + len(waiting), [], []
    yield from records_blocks(file, waiting, done, arrays)


def records_blocks(
    file: Path, records: list[Record], done: int, arrays: list[int]
) -> Iterator[Block]:
    for start in range(0, len(records), _RECORDS_AT_ONCE):
        part = records[start : start + _RECORDS_AT_ONCE]
        header = list(dict.fromkeys(chain.from_iterable(part)))
        refuse_oversize(file, len(records), len(header))
        text = {
            index: pd.Series([_text(file, row.get(key, "")) for row in part], dtype="str")
            for index, key in enumerate(header)
        }
        yield Block(
            list(map(cell_text, header)),
            pd.DataFrame(text, index=range(len(part))),
            done + start + 1 + np.arange(len(part)),
            np.array(arrays[start : start + _RECORDS_AT_ONCE]),
        )


def _text(file: Path, value: Any) -> str:
    if type(value) is int:
        return str(value)
    try:
        return cell_text(value)
    except RecursionError:
        raise InputError(f"{file} is nested too deeply. Export the data as CSV.") from None


def value_in(cell: str, key: str) -> str | None:
    """What a cell of JSON holds at `key`, such as `conf`, `answers.Q0` or `0`.

    Gives "" where the key is absent or the cell is a plain value, and None where it is broken.
    """
    if not cell.lstrip().startswith(("{", "[")):
        return ""
    try:
        value = _parsed(cell)
        for step in [key] if isinstance(value, dict) and key in value else key.split("."):
            if isinstance(value, list):
                value = dict(zip(map(str, range(len(value))), value, strict=True))
            value = value.get(step) if isinstance(value, dict) else None
        return cell_text(value)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _parsed(cell: str) -> Any:
    try:
        return json.loads(cell)
    except ValueError:
        if len(cell) > 100_000:
            raise
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.literal_eval(cell.strip())  # PsychoPy and pandas write Python's own quotes


def keys_in(cell: str) -> list[str]:
    """The keys of a cell that holds a JSON object."""
    try:
        return list(json.loads(cell)) if cell.startswith("{") else []
    except (ValueError, RecursionError):
        return []
