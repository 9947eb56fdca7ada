"""Reading files of any format, or a DataFrame, into cells."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides._support.files import decode
from whodecides.tables import records, sources
from whodecides.tables.cells import ROW_NAMES, Cells
from whodecides.tables.declared import LEVEL_ORDER, Declared, is_level_order, read_level_order
from whodecides.tables.layout import (
    ANOTHER_HEADER,
    Layout,
    classify_rows,
    drop_rows_of_no_data,
    find_layout,
)
from whodecides.tables.records import Block
from whodecides.tables.sessions import SESSION_START, SessionReader
from whodecides.tables.sources import ZIP_START, DataFile, Paths, unpacked
from whodecides.tables.spelling import counted, listed, name_key, per_value, plain, quoted
from whodecides.tables.views import Row, View, text_views, workbook_views

_ASIDES = (".txt", ".json")
"""Among files of another kind, these may be a README or metadata."""
_DESCRIPTIONS = {"metadata.json": '"studyResults"', "study.json": '"kinematogram"'}
"""JATOS's and our own, each with a key that gives it away."""
_ACCENTED = re.compile(r"[^\x00-\x7f]")
_CHUNK_CELLS = 500_000
_UNNAMED = re.compile(r"(Unnamed: \d+)?")  # as R and pandas leave a header
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def _with_row_names(header: Row) -> Row:
    unnamed = header and _UNNAMED.fullmatch(header[0]) and any(header[1:])
    free = name_key(ROW_NAMES) not in map(name_key, header)
    return [ROW_NAMES, *header[1:]] if unnamed and free else header


def column_keys(header: Row) -> dict[int, str]:
    """By position. A repeated name gets a number after a space, which no other key can hold."""
    keys, seen = {}, defaultdict[str, int](int)
    for position, name in enumerate(header):
        if (key := name_key(name)) and not _UNNAMED.fullmatch(name):
            seen[key] += 1
            keys[position] = key if seen[key] == 1 else f"{key} {seen[key]}"
    return keys


class _Collector:
    """Gathers rows in chunks, so that few cells are Python objects at any time."""

    def __init__(self, cells: Cells, unfinished: bool = False) -> None:
        self.cells = cells
        self.chunks: list[pd.DataFrame] = []
        self.waiting: list[Row] = []
        self.keys: dict[int, str] = {}
        self.numbers: list[np.ndarray] = []
        self.arrays: list[np.ndarray] = []
        self.total = 0
        self.sessions = SessionReader(cells, unfinished)

    def _use_header(self, header: Row, keys_of_file: dict[str, None]) -> None:
        header = _with_row_names(header)
        if (keys := column_keys(header)) != self.keys:
            self._flush()
            self.keys = keys
        for position, key in keys.items():
            self.cells.headers.setdefault(key, " ".join([header[position], *key.split()[1:]]))
            keys_of_file[key] = None

    def _end_file(self, file: Path, keys: Iterable[str], numbers: list, arrays: list) -> None:
        self.numbers.append(np.concatenate([[], *numbers]).astype(int))
        self.arrays.append(np.concatenate([[], *arrays]).astype(int))
        self.cells.files.append(file)
        self.cells.keys_by_file.append(list(keys))

    def _declare(self, file: Path, key: str, declared: Declared, column: pd.Series) -> pd.Series:
        """The column in the first file's codes, since another may give a label another code."""
        self.cells.declaring.add(file)
        first = self.cells.declared.setdefault(key, declared)
        code_of = {label: code for code, label in first.labels.items()}
        changes = {c: code_of[x] for c, x in declared.labels.items() if x in code_of}
        new = {c: x for c, x in declared.labels.items() if x not in code_of}
        if clash := [code for code in new if code in first.labels]:
            raise InputError(
                f"{file}: in {quoted(self.cells.headers[key])}, {clash[0]} stands for "
                f"{quoted(new[clash[0]])}, and in an earlier file for "
                f"{quoted(first.labels[clash[0]])}. Label them alike."
            )
        self.cells.declared[key] = first.joined(replace(declared, labels=new))
        return column.mask(column.isin(changes), column.map(changes)) if changes else column

    def _read_level_order(self) -> None:
        cells, key = self.cells, name_key(LEVEL_ORDER)
        texts = (
            cells.text[key][cells.text[key] != ""].drop_duplicates() if key in cells.headers else {}
        )
        if not len(texts) or not all(map(is_level_order, texts)):
            return
        for row, text in texts.items():
            try:
                found = read_level_order(text)
            except ValueError as error:
                raise InputError(f"{cells.place(row)}: `{LEVEL_ORDER}` {error}.") from None
            for name, declared in found.items():
                if cells.has(name):
                    first = cells.declared.get(own := name_key(name), declared)
                    cells.declared[own] = first.joined(declared)
                    cells.text[own] = per_value(cells.text[own], plain)
        cells.drop_column(key)

    def add_blocks(self, file: Path, blocks: Iterable[Block]) -> None:
        keys: dict[str, None] = {}
        numbers, arrays = [], []
        for block in blocks:
            self._flush()
            self._use_header(plain(block.header), keys)
            self.total += len(block.text)
            records.refuse_oversize(file, self.total, len(self.cells.headers))
            text = block.text[list(self.keys)].rename(columns=self.keys)
            for position, declared in block.declared.items():
                if key := self.keys.get(position):
                    text[key] = self._declare(file, key, declared, text[key])
            self.chunks.append(text)
            numbers.append(block.numbers)
            arrays.append(np.broadcast_to(block.arrays, len(block.text)))
        if numbers:
            self._end_file(file, keys, numbers, arrays)
        else:
            self.cells.notes.append(f"{file} was skipped: it holds no rows.")

    def _section(self, header: Row, keys: dict[str, None]) -> tuple[int, list[int], int, int]:
        """The width, the unnamed positions, the named width, and how many rows fit."""
        self._use_header(header, keys)
        width = len(header)
        unnamed = [position for position in range(width) if position not in self.keys]
        room = min(sources.MAX_ROWS, sources.MAX_CELLS // max(width, len(self.cells.headers)))
        return width, unnamed, max(self.keys, default=-1) + 1, room

    def add_rows(self, file: Path, layout: Layout) -> None:
        cells, keys = self.cells, dict[str, None]()
        width, unnamed, named_width, room = self._section(layout.header, keys)
        numbers, short, changes, stray = [], [], [], False
        for number, row, reason in classify_rows(file, layout):
            if reason:
                cells.left_out[reason, file].append(number)
                if number > 3 * sources.MAX_ROWS:  # room for a blank line after every row
                    raise sources.over_limit(file, f"{sources.MAX_ROWS:,} rows")
                if reason == ANOTHER_HEADER:
                    before = self.keys
                    width, unnamed, named_width, room = self._section(row, keys)
                    changes += [number] * (self.keys != before)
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
                records.refuse_oversize(file, sources.MAX_ROWS + 1, 1)
            if len(self.waiting) * width > _CHUNK_CELLS:
                self._flush()
        self.total += len(numbers)
        self._end_file(file, keys, [numbers], [np.zeros(len(numbers))])
        if changes:
            cells.warn(
                f"{file}, row {changes[0]}: the header comes again, with other columns or in "
                "another order. Each row was read by the header above it, so keep those headers: "
                "without them, columns would be swapped."
            )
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

    def finish(self, named: object) -> Cells:
        self._flush()
        cells = self.cells
        if not self.total or not cells.headers:
            raise InputError(
                f"{named}: {self.sessions.why_no_trials()}"
                if self.sessions.done
                else f"{named}: there are no rows of data. A file needs a header in its first "
                f"{sources.HEAD_ROWS} rows, and a row for each trial below it."
            )
        text = pd.concat(self.chunks, ignore_index=True).reindex(columns=list(cells.headers))
        self.chunks.clear()
        cells.text = text.astype("str").fillna("")
        cells.row_number, cells.array = np.concatenate(self.numbers), np.concatenate(self.arrays)
        cells.file_index = np.repeat(range(len(self.numbers)), list(map(len, self.numbers)))
        self.sessions.conclude()
        self._read_level_order()
        if cells.has(ROW_NAMES) and (cells.raw(ROW_NAMES) == "").all():
            cells.drop_column(name_key(ROW_NAMES))
        drop_rows_of_no_data(cells)
        return cells


def _add_views(
    collector: _Collector, file: Path, views: list[View], wanted: set[str], sheet: str | None
) -> None:
    layout, notes = (
        find_layout(file, views, wanted, sheet, collector.cells.mapped),
        collector.cells.notes,
    )
    if layout is None:
        if views and any("".join(row).strip(",;| \t") for row in views[0].rows(0)):
            raise InputError(f"{file} begins with {sources.HEAD_ROWS} empty rows. Remove them.")
        notes.append(f"{file} was skipped: it is empty.")
        return
    collector.add_rows(file, layout)
    if len(views) > 1 and layout.view.sheet is not None:
        notes.append(f"{file}: only the sheet {quoted(layout.view.sheet)} was read.")


def _add_file(
    collector: _Collector, file: DataFile, wanted: set[str], sheet: str | None, optional: bool
) -> None:
    """The content decides how a file is read. An `optional` one may be a README or metadata."""
    path, content, cells = file.path, file.read(), collector.cells
    if content.startswith(ZIP_START):
        cells.has_workbook = True
        return _add_views(collector, path, workbook_views(path, content), wanted, sheet)
    if content.startswith(_OLD_WORKBOOK):
        raise InputError(f"{path} is neither text nor an .xlsx workbook. Save it as CSV or .xlsx.")
    if content.startswith(records.SPSS_STARTS):
        return collector.add_blocks(path, [records.spss_block(path, content, cells.notes)])
    if content.startswith(SESSION_START):
        cells.sparse.add(path)
        return collector.add_blocks(path, collector.sessions.blocks(path, content))
    text, encoding = decode(content, path)
    del content
    if not encoding.lower().startswith("utf") and (word := _ACCENTED.search(text)):
        around = text[max(0, word.start() - 12) : word.start() + 12]
        cells.notes.append(
            f"{path} does not state its encoding, and was read as {encoding}, which gives "
            f"{quoted(around)}. If that is garbled, save the file as CSV UTF-8."
        )
    if records.is_json(text):
        about_a_study = path.name in _DESCRIPTIONS and _DESCRIPTIONS[path.name] in text
        names = map(name_key, re.findall(r'"([^"\\]{1,80})"\s*:', text[:1_000_000]))
        if about_a_study or (optional and wanted.isdisjoint(names)):
            return cells.notes.append(f"{path} was skipped: it has none of the columns.")
        cells.sparse.add(path)
        return collector.add_blocks(path, records.json_blocks(path, text))
    views = text_views(path, text)
    del text
    if (
        optional
        and (layout := find_layout(path, views, wanted, sheet, cells.mapped))
        and not layout.matches
    ):
        return cells.notes.append(f"{path} was skipped: it has none of the columns.")
    return _add_views(collector, path, views, wanted, sheet)


def _files_to_read(cells: Cells, named: list[Path], subfolders: bool | None) -> list[Path]:
    """A subfolder beside data files may hold pilots or backups as well as more of the data."""
    files = sources.data_files(named)
    for folder in filter(Path.is_dir, named):
        others = [p for p in sorted(folder.iterdir()) if not sources.has_data_name(p)]
        if names := [p.name for p in others if not sources.is_hidden(p.name) and not p.is_dir()]:
            cells.notes.append(f"{folder}: not read, as they are not data files: {listed(names)}.")
        inside = [file for file in files if file.is_relative_to(folder)]
        deep = {file for file in inside if file.parent != folder} - {*named}
        deep = {file for file in deep if file.parent not in named}
        tables = any(f.parent == folder and f.suffix.lower() not in _ASIDES for f in inside)
        if not (deep and tables) or subfolders is True:
            continue
        where = listed(sorted({file.relative_to(folder).parts[0] for file in deep}))
        if subfolders is False:
            files = [file for file in files if file not in deep]
            cells.unread_subfolders.append(folder)
            cells.notes.append(
                f"{folder}: the subfolders {where} were not read. "
                "To read them, write `subfolders: true` in the column map."
            )
        else:
            remedy = "leave them out:" if cells.mapped else "move them away."
            cells.warn(
                f"{folder} holds data files, and so do its subfolders {where}. All were read. "
                f"If those hold pilots or copies, {remedy}",
                "subfolders: false",
            )
    return files


def read_cells(
    data: Paths | pd.DataFrame,
    wanted: Collection[str],
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    subfolders: bool | None = None,
    mapped: bool = False,
    unfinished: bool = False,
) -> Cells:
    """Read files and folders, or a DataFrame. The `wanted` names help to find a file's header.

    `unfinished` also reads the sessions of our experiment that people did not finish.
    """
    cells = Cells(decimal=decimal, mapped=mapped)
    if isinstance(data, pd.DataFrame):
        collector = _Collector(cells)
        collector.add_blocks(records.IN_MEMORY, [records.frame_block(data)])
        return collector.finish(records.IN_MEMORY)
    named = sources.as_paths(data)
    files = unpacked(_files_to_read(cells, named, subfolders), cells.notes)
    collector, wanted_keys = _Collector(cells, unfinished), {name_key(name) for name in wanted}
    suffixes = {file.path.suffix.lower() for file in files}
    for file in files:
        readme = file.path.stem.lower() == "readme" and len(files) > 1
        optional = readme or (file.path.suffix.lower() in _ASIDES and len(suffixes) > 1)
        _add_file(collector, file, wanted_keys, sheet, optional and bool(wanted_keys))
    return collector.finish(", ".join(map(str, named[:3])))
