"""The cells of one or more files as a single table of text that remembers where each row was."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from whodecides.errors import InputError
from whodecides.trials.files import sources
from whodecides.trials.files.layout import Layout, classify_rows, find_layout
from whodecides.trials.files.sources import Paths, Row
from whodecides.trials.files.spelling import clean_column, decimal_marks
from whodecides.trials.names import counted, listed, name_key, quoted

_CHUNK_CELLS = 500_000
_ROW_NAMES = re.compile(r"(Unnamed: \d+)?")  # what R and pandas call their row numbers


@dataclass
class Cells:
    text: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A column for each name key. The index counts data rows across the files."""
    headers: dict[str, str] = field(default_factory=dict)
    """Each name key as it was first spelt."""
    files: list[Path] = field(default_factory=list)
    keys_by_file: list[list[str]] = field(default_factory=list)
    file_index: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    row_number: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    left_out: dict[tuple[str, Path], list[int]] = field(default_factory=lambda: defaultdict(list))
    """Row numbers, by reason and file."""
    notes: list[str] = field(default_factory=list)
    decimal: str | None = None

    def place(self, row: int) -> str:
        return f"{self.files[self.file_index[row]]}, row {self.row_number[row]}"

    def refuse(self, bad: pd.Series, problem: str | Callable[[int], str]) -> None:
        """Stop at the first row that is `bad`, if any is."""
        if bad.any():
            row = int(bad.idxmax())
            cause = problem if isinstance(problem, str) else problem(row)
            raise InputError(f"{self.place(row)}: {cause}")

    def leave_out(self, which: pd.Series, reason: str) -> None:
        rows = which.index[which]
        for file, number in zip(self.file_index[rows], self.row_number[rows].tolist(), strict=True):
            self.left_out[reason, self.files[file]].append(number)

    def has(self, name: str) -> bool:
        return name_key(name) in self.headers

    def raw(self, name: str) -> pd.Series:
        key = name_key(name)
        if f"{key} 2" in self.headers:
            file = next(f for f, keys in self.keys_of_files() if f"{key} 2" in keys)
            raise InputError(
                f"{file} has two columns called {quoted(self.headers[key])}, "
                "but for case and spacing. Rename or remove one."
            )
        return self.text[key]

    def keys_of_files(self) -> list[tuple[Path, list[str]]]:
        return list(zip(self.files, self.keys_by_file, strict=True))

    def clean(self, text: pd.Series) -> pd.Series:
        return clean_column(text, self.decimal, lambda: self._marks)

    @cached_property
    def _marks(self) -> set[str]:
        return set().union(*(decimal_marks(self.text[key].unique()) for key in self.text))


def _column_keys(header: Row) -> dict[int, str]:
    """By position. A repeated name gets a number after a space, which no other key can hold."""
    keys, seen = {}, defaultdict[str, int](int)
    for position, name in enumerate(header):
        if (key := name_key(name)) and not _ROW_NAMES.fullmatch(name):
            seen[key] += 1
            keys[position] = key if seen[key] == 1 else f"{key} {seen[key]}"
    return keys


class _Collector:
    """Gathers rows in chunks, so that few cells are Python objects at any time."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.chunks: list[pd.DataFrame] = []
        self.waiting: list[Row] = []
        self.keys: dict[int, str] = {}
        self.numbers: list[np.ndarray] = []
        self.total = 0

    def add_file(self, file: Path, layout: Layout) -> None:
        cells, header = self.cells, layout.header
        width = len(header)
        if (keys := _column_keys(header)) != self.keys:
            self._flush()
            self.keys = keys
        for position, key in keys.items():
            cells.headers.setdefault(key, " ".join([header[position], *key.split()[1:]]))
        unnamed = [position for position in range(width) if position not in keys]
        named_width = max(keys, default=-1) + 1
        room = min(sources.MAX_ROWS, sources.MAX_CELLS // max(width, len(cells.headers)))
        numbers, short, stray = [], [], False
        for number, row, reason in classify_rows(file, layout):
            if reason:
                cells.left_out[reason, file].append(number)
                if number > 3 * sources.MAX_ROWS:  # room for a blank line after every row
                    raise sources.over_limit(file, f"{sources.MAX_ROWS:,} rows")
                continue
            if len(row) != width:
                if len(row) < named_width and layout.view.sheet is None:
                    short.append(number)
                stray = stray or any(row[width:])
                row = row[:width] + [""] * (width - len(row))
            stray = stray or (bool(unnamed) and any(row[position] for position in unnamed))
            numbers.append(number)
            self.waiting.append(row)
            if self.total + len(numbers) > room:
                limit = f"{sources.MAX_ROWS:,} rows or {sources.MAX_CELLS:,} cells"
                raise sources.over_limit(file, limit)
            if len(self.waiting) * width > _CHUNK_CELLS:
                self._flush()
        self.total += len(numbers)
        self.numbers.append(np.array(numbers, dtype=int))
        cells.files.append(file)
        cells.keys_by_file.append(list(keys.values()))
        if stray:
            cells.notes.append(f"{file}: cells under no header were not read.")
        if short:
            cells.notes.append(
                f"{file}: {counted(len(short), 'row')} had fewer cells than the header, first row "
                f"{short[0]}. The last cells were taken as empty: check that none has shifted."
            )

    def _flush(self) -> None:
        if self.waiting:
            columns = list(zip(*self.waiting, strict=False))
            text = {key: pd.Series(columns[i], dtype="str") for i, key in self.keys.items()}
            self.chunks.append(pd.DataFrame(text, index=range(len(self.waiting))))
            self.waiting = []

    def finish(self) -> None:
        self._flush()
        cells = self.cells
        text = pd.concat(self.chunks, ignore_index=True).reindex(columns=list(cells.headers))
        self.chunks.clear()
        cells.text = text.astype("str").fillna("")
        cells.row_number = np.concatenate(self.numbers)
        cells.file_index = np.repeat(range(len(self.numbers)), list(map(len, self.numbers)))


def read_cells(
    paths: Paths, wanted: Collection[str], *, sheet: str | None = None, decimal: str | None = None
) -> Cells:
    """Read files and folders. The `wanted` column names help to find each file's header."""
    files, named = sources.data_files(paths), sources.as_paths(paths)
    sources.refuse_oversize(files)
    cells = Cells(decimal=decimal)
    collector, wanted_keys = _Collector(cells), {name_key(name) for name in wanted}
    for file in files:
        with sources.views_of(file) as views:
            layout = find_layout(file, views, wanted_keys, sheet)
            if layout is None:
                if views and any("".join(row).strip(",;| \t") for row in views[0].rows(0)):
                    raise InputError(
                        f"{file} begins with {sources.HEAD_ROWS} empty rows. Remove them."
                    )
                cells.notes.append(f"{file} was skipped: it is empty.")
            elif file.suffix.lower() == ".txt" and not layout.matches and _beside_data(file, files):
                cells.notes.append(f"{file} was skipped: it has none of the columns.")
            else:
                collector.add_file(file, layout)
                if len(views) > 1 and layout.view.sheet is not None:
                    cells.notes.append(
                        f"{file}: only the sheet {quoted(layout.view.sheet)} was read."
                    )
    if not collector.total:
        raise InputError(
            f"{', '.join(map(str, named[:3]))}: there are no rows of data. A file needs a header "
            f"in its first {sources.HEAD_ROWS} rows, and a row for each trial below it."
        )
    collector.finish()
    for folder in filter(Path.is_dir, named):
        others = [p for p in sorted(folder.iterdir()) if not sources.is_data_file(p)]
        if names := [path.name for path in others if not path.name.startswith(".")]:
            cells.notes.append(f"{folder}: not read, as they are not data files: {listed(names)}.")
    return cells


def _beside_data(file: Path, files: list[Path]) -> bool:
    """A README.txt among CSV files is not an error."""
    return any(other.suffix != file.suffix and other.parent == file.parent for other in files)
