"""A hidden checksum beside each output, so that a damaged file cannot feed a later job."""

import hashlib
import shlex
from pathlib import Path

from whodecides.errors import InputError
from whodecides.files import write_text


def record_of(file: Path) -> Path:
    return file.with_name(f".{file.name}.sha256")


def digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def record(file: Path) -> None:
    if file.is_file():
        write_text(record_of(file), digest(file))


def verify(file: Path) -> None:
    """Files without a record, such as a user's own, pass."""
    if record_of(file).is_file() and record_of(file).read_bytes() != digest(file).encode():
        raise InputError(
            f"{file} is damaged, or was edited after the workflow wrote it. "
            f"Run the same command with `--forcerun {shlex.quote(str(file))}` to rebuild it."
        )
