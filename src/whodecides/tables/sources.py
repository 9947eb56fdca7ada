"""Finding data files, and the limits on them."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from whodecides.errors import InputError
from whodecides.files import SETTINGS_FILE, PathLike, existing_file

MAX_ROWS = 2_000_000
MAX_MB = 500
MAX_CELLS = 200_000_000
"""Rows times columns. Short rows under a wide header take more room in memory than on disk."""
MAX_FILES = 50_000
"""Data files in folders, and members of any kind in archives."""
MAX_FOLDER_DEPTH = 10
MAX_ARCHIVE_DEPTH = 3
HEAD_ROWS = 100
"""The header is looked for this far down."""

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx")
SUFFIXES = (*TABLE_SUFFIXES, ".json", ".jsonl", ".ndjson", ".sav", ".zsav", ".zip", ".jrzip")
Paths = PathLike | Sequence[PathLike]


JATOS_RESULT = re.compile(r"comp-result_(\d+)")
"""The folder of one component's result. It lies in a folder for the person."""


def in_order(path: object) -> str:
    """A key to sort by, under which JATOS's result 9 comes before its result 10."""
    return JATOS_RESULT.sub(lambda match: f"comp-result_{match[1]:0>20}", str(path))


def as_paths(paths: Paths) -> list[Path]:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    try:
        if not isinstance(given, dict):
            return [Path(path) for path in given]
    except TypeError:
        pass
    raise InputError(f"Name a file, a folder or a list of them, not this {type(paths).__name__}.")


def over_limit(place: object, limit: str) -> InputError:
    return InputError(
        f"{place}: the data are over the limit of {limit}. Split them, or remove what is not used."
    )


def is_hidden(name: str) -> bool:
    """~$ marks Excel's lock on an open workbook, and macOS adds __MACOSX to archives."""
    return name.startswith((".", "~$", "__MACOSX")) and name not in (".", "..")


def has_data_name(path: PurePath) -> bool:
    return path.suffix.lower() in SUFFIXES and not is_hidden(path.name)


def receipt_of(path: Path) -> Path:
    """The hidden file that marks a table as one that `check --tidy` wrote."""
    return path.with_name(f".{path.name}.tidy")


def _holds_results(folder: Path) -> bool:
    """Our own output is never data, even where it was written into the data folder."""
    report = (folder / SETTINGS_FILE).exists() and (folder / "report.html").exists()
    return report or (folder / ".snakemake").is_dir() or any(folder.glob(".whodecides*"))


def _walk(folder: Path, seen: set[Path], depth: int = 0) -> Iterator[Path]:
    if depth > MAX_FOLDER_DEPTH:
        raise over_limit(folder, f"{MAX_FOLDER_DEPTH} levels of folders")
    seen.add(folder.resolve())  # a link may lead back up
    for entry in sorted(folder.iterdir(), key=in_order):
        if has_data_name(entry) and entry.is_file():
            if not (depth and receipt_of(entry).exists()):
                yield entry
        elif entry.is_dir() and not is_hidden(entry.name):
            upward = folder.resolve().is_relative_to(entry.resolve())
            if not (upward or entry.resolve() in seen or _holds_results(entry)):
                yield from _walk(entry, seen, depth + 1)


def data_files(paths: Paths) -> list[Path]:
    """List the data files on disk that some paths stand for.

    Args:
        paths: A file, a folder, or a list of them.

    Returns:
        The files named, and the data files in the folders named and in their subfolders, each
        once. An archive is one file.
    """
    files: dict[Path, Path] = {}
    for path in as_paths(paths):
        found = 0
        for file in _walk(path, set()) if path.is_dir() else [existing_file(path)]:
            found += 1
            files.setdefault(file.resolve(), file)
            if len(files) > MAX_FILES:
                raise over_limit(path, f"{MAX_FILES:,} files")
        if not found:
            raise InputError(
                f"{path} holds no {', '.join(SUFFIXES)} file. Name the folder that holds them."
            )
    if not files:
        raise InputError("Name at least one data file or folder.")
    return list(files.values())
