"""Writing sessions so that what was acknowledged survives a crash."""

import json
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from whodecides._support.errors import InputError
from whodecides._support.files import write_text, writing
from whodecides.experiment.study import DATA
from whodecides.tables.sessions import SessionFile, parse_session


@contextmanager
def only_writer(study: Path) -> Iterator[None]:
    """The system releases this lock when its process ends, however it ends."""
    lock = FileLock(study / ".serving.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{study} is being served. Stop that server first.") from None
    try:
        yield
    finally:
        lock.release()


def rehearsal_key(study: Path) -> str:
    """What lets the researcher into a study that recruits by id. It outlasts a restart."""
    file = study / ".rehearsal-key"
    if not (file.is_file() and file.read_text("utf-8").strip()):
        write_text(file, secrets.token_hex(8))
    return file.read_text("utf-8").strip()


def session_files(study: Path) -> list[Path]:
    return sorted(file for file in (study / DATA).glob("*.jsonl") if not file.name.startswith("."))


def read_session(file: Path) -> SessionFile:
    return parse_session(file, file.read_bytes())


def stored_sessions(study: Path) -> Iterator[SessionFile]:
    return map(read_session, session_files(study))


def _encoded(line: dict[str, Any]) -> bytes:
    return json.dumps(line, separators=(",", ":"), allow_nan=False).encode() + b"\n"


def _sync_folder(folder: Path) -> None:
    if sys.platform != "win32":  # which cannot open a folder, and journals its entries anyway
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def create(file: Path, header: dict[str, Any]) -> None:
    with writing(file) as draft, draft.open("wb") as content:
        content.write(_encoded(header))
        content.flush()
        os.fsync(content.fileno())
    for folder in file.parents[:2]:
        _sync_folder(folder)


def drop_torn_line(file: Path) -> None:
    content = file.read_bytes()
    if not content.endswith(b"\n"):
        os.truncate(file, content.rfind(b"\n") + 1)


def append(file: Path, line: dict[str, Any]) -> None:
    """Return only once the line is on the disk. If that fails, the file is as it was."""
    content = _encoded(line)
    with file.open("r+b", buffering=0) as stored:
        end = stored.seek(0, os.SEEK_END)
        try:
            while content:
                content = content[stored.write(content) :]
            os.fsync(stored.fileno())
        except OSError:
            with suppress(OSError):
                stored.truncate(end)
            raise
