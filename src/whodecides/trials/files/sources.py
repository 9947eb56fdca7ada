"""Finding data files, and reading each as rows of text, whatever saved it."""

import csv
import io
import os
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from whodecides.errors import InputError
from whodecides.files import PathLike, decode

MAX_ROWS = 2_000_000
MAX_MB = 500
MAX_CELLS = 200_000_000
"""Rows times columns. Short rows under a wide header take more room in memory than on disk."""
HEAD_ROWS = 100
"""The header is looked for this far down."""

DELIMITERS = (",", ";", "\t", "|")
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx")
Paths = PathLike | Sequence[PathLike]
Row = list[str]


@dataclass(frozen=True)
class View:
    """One way to see a file as rows: a sheet of a workbook, or text split at one delimiter."""

    rows: Callable[[int], Iterator[Row]]
    """Given how many rows at the top are free text, in which quotes need not be well formed."""
    sheet: str | None = None

    def head(self) -> list[Row]:
        return list(islice(self.rows(HEAD_ROWS), HEAD_ROWS))


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def is_data_file(path: Path) -> bool:
    hidden = path.name.startswith((".", "~$"))  # ~$ marks Excel's lock on an open workbook
    return path.suffix.lower() in SUFFIXES and not hidden and path.is_file()


def data_files(paths: Paths) -> list[Path]:
    """The files named, and the data files directly inside the folders named, each once."""
    files: dict[Path, Path] = {}
    for path in as_paths(paths):
        if path.is_dir():
            found = sorted(filter(is_data_file, path.iterdir()))
            if not found:
                raise InputError(
                    f"{path} holds no {', '.join(SUFFIXES)} file. Name the folder that holds them."
                )
        elif path.is_file():
            found = [path]
        else:
            problem = "is not a file" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}. Check the path.")
        for file in found:
            files.setdefault(file.resolve(), file)
    if not files:
        raise InputError("Name at least one data file or folder.")
    return list(files.values())


def over_limit(place: object, limit: str) -> InputError:
    return InputError(
        f"{place}: the data are over the limit of {limit}. Split them, or remove what is not used."
    )


@contextmanager
def _workbook_errors(file: Path) -> Iterator[None]:
    """A damaged workbook can raise nearly any exception from the zip and XML libraries."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which we do not read
            yield
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception:
        raise InputError(
            f"{file} is damaged, or is an archive and not an .xlsx workbook. "
            "Save it again as .xlsx or CSV."
        ) from None


def _is_workbook(file: Path) -> bool:
    with file.open("rb") as content:
        return content.read(4) == b"PK\x03\x04"


def refuse_oversize(files: Sequence[Path]) -> None:
    """Before anything is read. A workbook counts as unpacked."""
    total = 0
    for file in files:
        if _is_workbook(file):
            with _workbook_errors(file), zipfile.ZipFile(file) as archive:
                total += sum(member.file_size for member in archive.infolist())
        else:
            total += file.stat().st_size
        if total > MAX_MB * 1e6:
            raise over_limit(file, f"{MAX_MB} MB (unpacked, for .xlsx)")


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if type(value) in (int, float) and value % 1 == 0 and abs(value) < 1e15:
        shown = cell.number_format  # the id 007 is often the number 7 in the format 000
        return str(int(value)).zfill(len(shown) if set(shown) == {"0"} else 0)
    return str(value)


def _sheet_rows(file: Path, sheet: Any, _free_rows: int) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would hide rows
    rows, cells = sheet.iter_rows(), 0
    for _ in range(0, MAX_ROWS, HEAD_ROWS):
        with _workbook_errors(file):
            batch = [[_cell_text(cell) for cell in row] for row in islice(rows, HEAD_ROWS)]
        if not batch:
            return
        if (cells := cells + sum(map(len, batch))) > MAX_CELLS:
            raise over_limit(file, f"{MAX_CELLS:,} cells")
        yield from batch
    raise over_limit(file, f"{MAX_ROWS:,} rows")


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


def _text_views(file: Path) -> list[View]:
    content = decode(file.read_bytes()).encode()
    if b"\0" in content:
        raise InputError(f"{file} is neither text nor an .xlsx workbook. Save it as CSV or .xlsx.")
    csv.field_size_limit(MAX_MB * 10**6)  # jsPsych puts whole images in a cell
    # Without quotes, lines are rows, so too many can be refused without parsing them.
    unquoted = b'"' not in content
    if unquoted and content.count(b"\n") > MAX_ROWS + HEAD_ROWS:
        filled = (line for line in io.BytesIO(content) if line.strip(b",;|\t\r\n "))
        if next(islice(filled, MAX_ROWS + HEAD_ROWS, None), None):
            raise over_limit(file, f"{MAX_ROWS:,} rows")
    return [View(partial(_text_rows, file, content, delimiter)) for delimiter in DELIMITERS]


@contextmanager
def views_of(file: Path) -> Iterator[list[View]]:
    """The file's content decides how it is read, never its extension."""
    if not _is_workbook(file):
        yield _text_views(file)
        return
    from openpyxl import load_workbook

    with file.open("rb") as content:
        with _workbook_errors(file):
            sheets = load_workbook(content, read_only=True, data_only=True).worksheets
        yield [View(partial(_sheet_rows, file, sheet), sheet.title) for sheet in sheets]


def regularity(head: list[Row]) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(row) for row in head if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
