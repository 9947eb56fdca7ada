"""Finding data files, opening archives in memory, and the limits on both."""

import io
import os
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath

from whodecides._support.errors import InputError
from whodecides._support.files import SETTINGS_FILE, PathLike, existing_file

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
ZIP_START = b"PK\x03\x04"
_EMPTY_ZIP = b"PK\x05\x06"
_DIRECTORY_ENTRY = b"PK\x01\x02"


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


@dataclass(frozen=True)
class DataFile:
    path: Path
    """For messages. An archive counts as a folder."""
    read: Callable[[], bytes]
    size: int
    packed: bool = False


@contextmanager
def damage_explained(file: Path, remedy: str) -> Iterator[None]:
    """A damaged file can raise nearly any exception from the library that parses it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which we do not read
            yield
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception:
        raise InputError(f"{file} is damaged. {remedy}") from None


def _member_bytes(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> bytes:
    with damage_explained(path, "Export the archive again."), archive.open(member) as content:
        return content.read(member.file_size + 1)  # whatever the stream would unpack to


def _refuse_unreadable(member: zipfile.ZipInfo, path: Path) -> None:
    if member.flag_bits & 1:
        raise InputError(f"{path} needs a password. Unpack the archive, and name its folder.")
    # Python unpacks the other methods without bound, whatever size the archive states.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(
            f"{path} is packed by a method other than ZIP's usual one. "
            "Unpack the archive, and name its folder."
        )


def _folders(member: zipfile.ZipInfo) -> list[str]:
    """A name is only ever shown, and even there it cannot lead out of the archive."""
    return [part for part in member.filename.replace("\\", "/").split("/") if part.strip(".")]


class _Unpacker:
    def __init__(self) -> None:
        self.size = self.members = 0

    def _count(self, path: Path, size: int = 0, members: int = 0) -> None:
        self.size += size
        self.members += members
        if self.size > MAX_MB * 1e6:
            raise over_limit(path, f"{MAX_MB} MB, unpacked")
        if self.members > MAX_FILES:
            raise over_limit(path, f"{MAX_FILES:,} files in archives")

    def _open(self, file: DataFile) -> zipfile.ZipFile:
        content = file.read()
        # Listing millions of members would take longer than counting their marks.
        if content.count(_DIRECTORY_ENTRY) > 10 * MAX_FILES:
            self._count(file.path, members=MAX_FILES + 1)
        with damage_explained(file.path, "Save the workbook or export the archive again."):
            return zipfile.ZipFile(io.BytesIO(content))

    def unpack(self, file: DataFile, start: bytes, depth: int = 0) -> Iterator[DataFile]:
        """`start` is the file's first bytes. Its size has been counted."""
        if not start.startswith((ZIP_START, _EMPTY_ZIP)):
            yield file
            return
        archive = self._open(file)
        members = archive.infolist()
        if any(member.filename.startswith("xl/") for member in members):
            for member in members:
                _refuse_unreadable(member, file.path)
            self._count(file.path, max(0, sum(member.file_size for member in members) - file.size))
            yield file
            return
        if depth >= MAX_ARCHIVE_DEPTH:
            raise over_limit(file.path, f"{depth} archives inside one another")
        self._count(file.path, members=len(members))
        found = [
            member
            for member in sorted(members, key=lambda member: in_order(member.filename))
            if not member.is_dir()
            and has_data_name(PurePosixPath(member.filename))
            and not any(map(is_hidden, _folders(member)))
        ]
        self._count(file.path, max(0, sum(member.file_size for member in found) - file.size))
        for member in found:
            path = file.path.joinpath(*_folders(member))
            if len(_folders(member)) > MAX_FOLDER_DEPTH + 1:
                raise over_limit(file.path, f"{MAX_FOLDER_DEPTH} levels of folders")
            _refuse_unreadable(member, path)
            with damage_explained(path, "Export the archive again."), archive.open(member) as inner:
                start = inner.read(4)
            read = partial(_member_bytes, archive, member, path)
            yield from self.unpack(DataFile(path, read, member.file_size, True), start, depth + 1)

    def on_disk(self, path: Path) -> list[DataFile]:
        size = path.stat().st_size
        self._count(path, size)
        with path.open("rb") as content:
            return list(self.unpack(DataFile(path, path.read_bytes, size), content.read(4)))


def unpacked(paths: Sequence[Path], notes: list[str]) -> list[DataFile]:
    """The files, with each archive replaced by the data files in it. Nothing is written to disk."""
    unpacker, files = _Unpacker(), []
    for path in paths:
        files += (found := unpacker.on_disk(path))
        if not found:
            problem = f"is an archive with no {', '.join(SUFFIXES)} file"
            if len(paths) == 1:
                raise InputError(f"{path} {problem}. Save the data as CSV or .xlsx.")
            notes.append(f"{path} was skipped: it {problem}.")
    return _without_repeated_results(_without_packed_copies(files, notes), notes)


def _without_packed_copies(files: list[DataFile], notes: list[str]) -> list[DataFile]:
    """People unpack an archive beside itself, and keep both."""
    if all(file.packed for file in files) or not any(file.packed for file in files):
        return files
    loose = {(file.path.name, hash(file.read())) for file in files if not file.packed}
    kept = [f for f in files if not (f.packed and (f.path.name, hash(f.read())) in loose)]
    if copies := len(files) - len(kept):
        notes.append(f"Files in archives that are also there unpacked were read once: {copies:,}.")
    return kept


def _without_repeated_results(files: list[DataFile], notes: list[str]) -> list[DataFile]:
    """A later export from JATOS often holds the earlier one's results again."""
    kept: dict[object, DataFile] = {}
    for index, file in enumerate(files):
        result = JATOS_RESULT.fullmatch(file.path.parent.name)
        kept.setdefault((file.path.parts[-3:], hash(file.read())) if result else index, file)
    if copies := len(files) - len(kept):
        notes.append(f"Results from JATOS that were exported twice were read once: {copies:,}.")
    return list(kept.values())
