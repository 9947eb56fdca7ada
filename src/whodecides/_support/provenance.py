"""Where a file came from. The workflow's outputs and a command's folder keep the same `Origin`.

Jobs run side by side, so each of their outputs has a hidden record of its own, and a command's
folder has one for all. A checksum beside the origin keeps a damaged file from being used.
"""

import hashlib
import json
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel

from whodecides._support.errors import InputError, exit_on_bad_input
from whodecides._support.files import PathLike, write_text

RECORD = ".whodecides-outputs.json"
FORMAT_VERSION = 2
_COMMAND_OF_NAME = {"plan.csv": "fit", "power.csv": "power", "lengths.csv": "manage"}
_ADVICE_USE_HEADER = b"# The typical person of a fit."


class Origin(BaseModel):
    """All that went into a file, through every step before it."""

    files: dict[str, str] = {}
    """The digest of each file of data, as it was read."""
    scripts: dict[str, str] = {}
    """The fingerprint of the code of each step."""
    settings: dict[str, Any] = {}
    """Those of the last step, by dotted key."""

    def after(self, earlier: "Origin") -> "Origin":
        files, scripts = earlier.files | self.files, earlier.scripts | self.scripts
        return Origin(files=files, scripts=scripts, settings=self.settings)


def record_of(file: Path) -> Path:
    return file.with_name(f".{file.name}.sha256")


def digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def record(file: Path, origin: Origin | None = None) -> None:
    if file.is_file():
        ending = f"\n{json.dumps(origin.model_dump())}" if origin else ""
        write_text(record_of(file), digest(file) + ending)


def _recorded(file: Path) -> tuple[str, str] | None:
    if not record_of(file).is_file():
        return None
    checksum, _, origin = record_of(file).read_text("ascii", "replace").partition("\n")
    return checksum, origin


def origin_of(file: Path) -> Origin:
    try:
        return Origin(**json.loads((_recorded(file) or ("", ""))[1]))
    except (ValueError, TypeError):
        return Origin()


def is_as_written(file: Path) -> bool:
    return bool((recorded := _recorded(file)) and recorded[0] == digest(file))


def verify(file: Path) -> None:
    """Files without a record, such as a user's own, pass."""
    if record_of(file).is_file() and not is_as_written(file):
        raise InputError(
            f"{file} is damaged, or was edited after the workflow wrote it. "
            f"Run the same command with `--forcerun {shlex.quote(str(file))}` to rebuild it."
        )


def remove_leftovers(files: Iterable[Path], current: Iterable[str] = ()) -> None:
    """Delete results of earlier settings, which would look current. Edited files stay."""
    kept = set(map(Path, current))
    for file in list(files):
        if file not in kept and file.is_file() and is_as_written(file):
            file.unlink()
            record_of(file).unlink()
            if not any(file.parent.iterdir()):
                file.parent.rmdir()


def _inside(name: str) -> str:
    path = PureWindowsPath(name)  # it splits at both kinds of slash
    if path.anchor or ".." in path.parts or not path.parts:
        raise ValueError(f"{name} is outside the folder")
    return name


Name = Annotated[str, AfterValidator(_inside)]
"""A path inside the folder, with forward slashes."""


class Checkpoint(BaseModel):
    """The files of a finished step, with their digests."""

    origin: Origin
    files: dict[Name, str]


class Record(BaseModel):
    version: int = FORMAT_VERSION
    commands: list[str] = []
    """One, except in a folder of format 1, which several commands could share."""
    files: dict[Name, list[str]] = {}
    """The digests that a file of ours can have: two while it is being replaced."""
    unverified: list[Name] = []
    """Claimed in format 1, which kept no digests. Someone may have edited them."""
    checkpoints: dict[str, Checkpoint] = {}

    def save(self, folder: Path) -> None:
        write_text(folder / RECORD, self.model_dump_json(indent=1))


def files_under(root: Path, name: str = "") -> list[str]:
    """The file `name`, or all the files in the folder `name`."""
    place = root / name
    found = sorted(place.rglob("*")) if place.is_dir() else [place]
    return [file.relative_to(root).as_posix() for file in found if file.is_file()]


def _was_written_in_format_1(folder: Path, name: str) -> bool:
    """For a file with no checksum. Format 1 also claimed names that it did not write."""
    if name == "advice_use.yaml":
        return (folder / name).read_bytes().startswith(_ADVICE_USE_HEADER)
    path = PurePosixPath(name)
    return len(path.parts) == 1 or (path.parts[0], path.suffix) == ("logs", ".log")


def _from_format_1(folder: Path, claimed: list[str]) -> Record:
    record = Record(commands=[c for name, c in _COMMAND_OF_NAME.items() if name in claimed])
    for name in (file for each in claimed for file in files_under(folder, _inside(each))):
        if (side_file := record_of(folder / name)).is_file():
            record.files[name] = [side_file.read_text("ascii", "replace").partition("\n")[0]]
            record.files[side_file.relative_to(folder).as_posix()] = [digest(side_file)]
        elif _was_written_in_format_1(folder, name):
            record.unverified.append(name)
    return record


def read_record(folder: Path) -> Record:
    """A missing or damaged record claims nothing."""
    try:
        stored: Any = json.loads((folder / RECORD).read_bytes())
        if stored["version"] == 1:
            return _from_format_1(folder, stored["names"])
        if stored["version"] <= FORMAT_VERSION:
            return Record.model_validate(stored)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return Record()
    raise InputError(f"{folder} was written by a later whodecides. Upgrade, or change --out.")


def digests_of(files: Iterable[PathLike]) -> dict[str, str]:
    """Take these when the files are read, since they may change while the work runs."""
    return {str(file): digest(Path(file)) for file in files}


def content_digest(path: Path) -> str:
    """A file's SHA-256, or one over the names and contents of a folder's visible files."""
    if not path.is_dir():
        return digest(path)
    names = (file.relative_to(path) for file in sorted(path.rglob("*")) if file.is_file())
    visible = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    listing = [(name.as_posix(), digest(path / name)) for name in visible]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()


_as_the_run_began = cache(content_digest)


@dataclass(frozen=True)
class UserFiles:
    """Give a rule `input: X.inputs` and `params: files=X.digests`. Its script reads the latter."""

    key: str
    """The setting that names them."""
    paths: Sequence[str] | Callable[[Any], Sequence[str]]
    """Files or folders, or a function of the job's wildcards that gives them."""

    def _existing(self, wildcards: Any) -> Sequence[str]:
        paths = self.paths(wildcards) if callable(self.paths) else self.paths
        with exit_on_bad_input():
            if missing := [path for path in paths if not Path(path).exists()]:
                raise InputError(
                    f"{self.key}: {missing[0]} does not exist. Give its path from {Path.cwd()}."
                )
        return paths

    def inputs(self, wildcards: Any) -> list[str]:
        """Snakemake would read braces as wildcards, so only their digests stand for such names."""
        return [path for path in self._existing(wildcards) if not set(path) & set("{}")]

    def digests(self, wildcards: Any) -> dict[str, str]:
        with exit_on_bad_input():
            return {p: _as_the_run_began(Path(p).absolute()) for p in self._existing(wildcards)}
