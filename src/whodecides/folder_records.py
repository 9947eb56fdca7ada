"""The hidden record in an output folder: which command wrote which files, with their digests."""

import json
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel

from whodecides import checksums
from whodecides.errors import InputError
from whodecides.files import write_text

RECORD = ".whodecides-outputs.json"
FORMAT_VERSION = 2
_COMMAND_OF_NAME = {"plan.csv": "fit", "power.csv": "power", "lengths.csv": "manage"}
_ADVICE_USE_HEADER = b"# The typical person of a fit."


def _inside(name: str) -> str:
    path = PureWindowsPath(name)  # it splits at both kinds of slash
    if path.anchor or ".." in path.parts or not path.parts:
        raise ValueError(f"{name} is outside the folder")
    return name


Name = Annotated[str, AfterValidator(_inside)]
"""A path inside the folder, with forward slashes."""


class Piece(BaseModel):
    key: str
    files: dict[Name, str]


class Record(BaseModel):
    version: int = FORMAT_VERSION
    commands: list[str] = []
    """One, except in a folder of format 1, which several commands could share."""
    files: dict[Name, list[str]] = {}
    """The digests that a file of ours can have: two while it is being replaced."""
    unverified: list[Name] = []
    """Claimed in format 1, which kept no digests. Someone may have edited them."""
    pieces: dict[str, Piece] = {}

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
        if (side_file := checksums.record_of(folder / name)).is_file():
            record.files[name] = [side_file.read_text("ascii", "replace").partition("\n")[0]]
            record.files[side_file.relative_to(folder).as_posix()] = [checksums.digest(side_file)]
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
