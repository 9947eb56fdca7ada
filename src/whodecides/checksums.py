"""A hidden record beside each of the workflow's outputs: its checksum, and what it came from.

The checksum keeps a damaged file from feeding a later job. The origin tells when it is out of date.
"""

import hashlib
import json
import shlex
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from whodecides.errors import InputError
from whodecides.files import write_text


@dataclass(frozen=True)
class Origin:
    """All that went into a file, through every job before it."""

    files: dict[str, str] = field(default_factory=dict)
    """The digest of each file of data, as it was read."""
    scripts: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each script."""

    def __or__(self, other: "Origin") -> "Origin":
        return Origin(self.files | other.files, self.scripts | other.scripts)


def record_of(file: Path) -> Path:
    return file.with_name(f".{file.name}.sha256")


def digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def record(file: Path, origin: Origin | None = None) -> None:
    if file.is_file():
        ending = f"\n{json.dumps(asdict(origin))}" if origin else ""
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
