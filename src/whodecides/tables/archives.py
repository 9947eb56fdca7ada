"""Opening ZIP archives in memory, and holding all files to the limits before any is read."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from whodecides.errors import InputError
from whodecides.tables import sources

ZIP_START = b"PK\x03\x04"
_EMPTY_ZIP = b"PK\x05\x06"
_DIRECTORY_ENTRY = b"PK\x01\x02"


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
        if self.size > sources.MAX_MB * 1e6:
            raise sources.over_limit(path, f"{sources.MAX_MB} MB, unpacked")
        if self.members > sources.MAX_FILES:
            raise sources.over_limit(path, f"{sources.MAX_FILES:,} files in archives")

    def _open(self, file: DataFile) -> zipfile.ZipFile:
        content = file.read()
        # Listing millions of members would take longer than counting their marks.
        if content.count(_DIRECTORY_ENTRY) > 10 * sources.MAX_FILES:
            self._count(file.path, members=sources.MAX_FILES + 1)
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
        if depth >= sources.MAX_ARCHIVE_DEPTH:
            raise sources.over_limit(file.path, f"{depth} archives inside one another")
        self._count(file.path, members=len(members))
        found = [
            member
            for member in sorted(members, key=lambda member: sources.in_order(member.filename))
            if not member.is_dir()
            and sources.has_data_name(PurePosixPath(member.filename))
            and not any(map(sources.is_hidden, _folders(member)))
        ]
        self._count(file.path, max(0, sum(member.file_size for member in found) - file.size))
        for member in found:
            path = file.path.joinpath(*_folders(member))
            if len(_folders(member)) > sources.MAX_FOLDER_DEPTH + 1:
                raise sources.over_limit(file.path, f"{sources.MAX_FOLDER_DEPTH} levels of folders")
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
            problem = f"is an archive with no {', '.join(sources.SUFFIXES)} file"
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
        result = sources.JATOS_RESULT.fullmatch(file.path.parent.name)
        kept.setdefault((file.path.parts[-3:], hash(file.read())) if result else index, file)
    if copies := len(files) - len(kept):
        notes.append(f"Results from JATOS that were exported twice were read once: {copies:,}.")
    return list(kept.values())
