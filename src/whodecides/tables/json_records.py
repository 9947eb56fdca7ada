"""JSON as jsPsych, JATOS and lab.js write it: an array of objects, or one on each line."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables import sources
from whodecides.tables.frames import Block, cell_text, refuse_oversize
from whodecides.tables.names import quoted

Record = dict[str, Any]
_START = re.compile(r'\s*(\[\s*)*(\{\s*["}]|\]\s*(\[|$))')
_BETWEEN = re.compile(r"[\s,\ufeff\x1e]*")
_LISTS_OF_ROWS = ("data", "trials", "results", "rows", "records")
_RECORDS_AT_ONCE = 20_000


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
