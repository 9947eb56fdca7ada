"""An output folder holds one run of one command, and nothing in it that is the user's is lost.

A command writes into a hidden staging folder. The results move into place when it has finished.
"""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from whodecides._support.errors import InputError
from whodecides._support.files import SETTINGS_FILE, PathLike, copy_file, write_text
from whodecides._support.processes import raise_if_stopped
from whodecides._support.provenance import (
    RECORD,
    Checkpoint,
    Origin,
    Record,
    digest,
    files_under,
    read_record,
)

_UNFINISHED = ".whodecides-unfinished"
_LOCK = ".whodecides.lock"
_SET_ASIDE = ".whodecides-earlier"
_SUMMARIES = ("report.html", "summary.txt")
_ELSEWHERE = "or give --out a new or empty folder."


def _has_digest(file: Path, digests: Iterable[str]) -> bool:
    return file.is_file() and not file.is_symlink() and digest(file) in digests


def _remove_if_empty(folders: Iterable[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()


class OutputFolder:
    """What `output_folder` yields."""

    def __init__(
        self, path: Path, command: str, inputs: Iterable[PathLike], names: Iterable[str]
    ) -> None:
        self.path, self._command, self._names = path, command, list(names)
        own = (path / SETTINGS_FILE).resolve()  # a run may be repeated with it, and writes it anew
        self._inputs = [
            file for file in map(Path, inputs) if file.exists() and file.resolve() != own
        ]
        self.staging = path / _UNFINISHED / "staging"
        """Starts empty. What it holds at the end becomes the folder's content."""
        self.work = path / _UNFINISHED / "work"
        """For scratch files. It lasts through interruptions, until a run has finished."""
        self._kept = path / _UNFINISHED / "checkpoints"
        self._checkpoints: dict[str, Checkpoint] = {}
        self._record = Record()

    def _note_on(self, step: str, origin: Origin) -> Path:
        return self._kept / hashlib.sha256(f"{step} {origin!a}".encode()).hexdigest()

    def keep(self, step: str, origin: Origin, names: Iterable[str]) -> None:
        """Mark staged files as a finished step, which a later run of that origin can `reuse`."""
        raise_if_stopped()
        finished = Checkpoint(origin=origin, files={n: digest(self.staging / n) for n in names})
        for name, content in finished.files.items():
            copy_file(self.staging / name, self._kept / content)
        write_text(self._note_on(step, origin), json.dumps(finished.model_dump()))
        self._checkpoints[step] = finished

    def reuse(self, step: str, origin: Origin) -> bool:
        """Stage a step's files from an earlier run, if they have this origin and are whole."""
        earlier = self._record.checkpoints.get(step)
        with suppress(FileNotFoundError, ValueError):
            earlier = Checkpoint.model_validate_json(self._note_on(step, origin).read_bytes())
        if not earlier or earlier.origin != origin:
            return False
        sources = {}
        for name, content in earlier.files.items():
            places = (self._kept / content, self.path / name)
            if not (source := next((p for p in places if _has_digest(p, [content])), None)):
                return False
            sources[name] = source
        for name, source in sources.items():
            copy_file(source, self.staging / name)
        self._checkpoints[step] = earlier
        return True

    def _is_input(self, name: str) -> bool:
        file = self.path / name
        return file.exists() and any(map(file.samefile, self._inputs))

    def _refuse_overwriting_inputs(self, names: Iterable[str]) -> None:
        targets = [(self.path / name).resolve() for name in names]
        for given in self._inputs:
            if self.path.exists() and given.samefile(self.path):
                raise InputError(f"--out {self.path} is the data folder. Choose another.")
            if any(map(given.resolve().is_relative_to, targets)):
                raise InputError(
                    f"This run would overwrite its input {given}. Copy it elsewhere, {_ELSEWHERE}"
                )

    def _refuse_losing_files(self, names: Iterable[str]) -> None:
        ours = [*self._record.files, *self._record.unverified]
        for name, digests in self._record.files.items():
            file = self.path / name
            if os.path.lexists(file) and not (_has_digest(file, digests) or self._is_input(name)):
                raise InputError(
                    f"{file} was changed after whodecides wrote it, and this run would replace or "
                    f"remove it. Move it, {_ELSEWHERE}"
                )
        for name in names:
            file, staged = self.path / name, self.staging / name
            blocking = [p for p in file.parents if os.path.lexists(p) and not p.is_dir()]
            if file.is_dir() and not staged.is_file():
                free = not files_under(file) or any(f.startswith(f"{name}/") for f in ours)
            else:
                free = name in ours or not os.path.lexists(file)
            if blocking or not free:
                raise InputError(
                    f"{[*blocking, file][0]} exists, and whodecides did not write it. "
                    f"Move it, {_ELSEWHERE}"
                )

    def _check(self, names: list[str]) -> None:
        if os.path.lexists(self.path) and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, not a folder. Give --out a folder.")
        self._record = record = read_record(self.path)
        in_use = any((self.path / name).exists() for name in (*record.files, *record.unverified))
        if in_use and self._command not in record.commands:
            raise InputError(
                f"{self.path} holds the results of `whodecides {' and '.join(record.commands)}`. "
                f"Give `{self._command}` a folder of its own with --out."
            )
        self._refuse_overwriting_inputs(names)
        self._refuse_losing_files(names)

    def _set_aside(self, names: list[str]) -> None:
        places = (self.path / _SET_ASIDE / str(number) for number in count(1))
        place = next(place for place in places if not place.exists())
        for name in names:
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).replace(place / name)
        print(
            f"Note: an earlier version wrote {self.path}, and kept no record by which to tell "
            f"whether you edited its files. {len(names)} of them are now in {place}.",
            file=sys.stderr,
        )

    def _publish(self) -> None:
        """All old files go before any new one comes, so the folder never mixes two runs.

        The record covers both throughout, so a rerun after a kill still knows them as ours.
        """
        raise_if_stopped()
        new = {name: [digest(self.staging / name)] for name in files_under(self.staging)}
        self._check(list(new))
        old = self._record
        both = {name: old.files.get(name, []) + new.get(name, []) for name in old.files | new}
        if unverified := [
            name
            for name in old.unverified
            if os.path.lexists(self.path / name) and not self._is_input(name)
        ]:
            self._set_aside(unverified)
        Record(commands=[self._command], files=both, checkpoints=old.checkpoints).save(self.path)
        for name in sorted(old.files, key=lambda name: name not in _SUMMARIES):
            if not self._is_input(name):
                (self.path / name).unlink(missing_ok=True)
        for name in (*old.files, *unverified):
            _remove_if_empty(self.path / parent for parent in Path(name).parents[:-1])
        still_used = {name: old.files[name] for name in old.files if self._is_input(name)}
        for name in sorted(new, key=lambda name: name in _SUMMARIES):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.staging / name, self.path / name)
        final = Record(commands=[self._command], files=new | still_used)
        final.checkpoints = self._checkpoints
        final.save(self.path)
        shutil.rmtree(self.path / _UNFINISHED, ignore_errors=True)
        for draft in self.path.glob(f".{Path(RECORD).stem}.*.part.json"):  # left by a kill
            draft.unlink()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system releases this lock when its process ends, however it ends."""
    created = [place for place in (folder, *folder.parents) if not place.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{folder} is locked: another whodecides is writing there. Wait for it, {_ELSEWHERE}"
        ) from None
    try:
        yield
    finally:
        if not (folder / RECORD).exists():  # leave no trace in a folder that never became ours
            with suppress(OSError):
                (folder / _LOCK).unlink()
        lock.release()
        _remove_if_empty(created)


@contextmanager
def output_folder(
    path: PathLike, command: str, *, inputs: Iterable[PathLike] = (), names: Iterable[str] = ()
) -> Iterator[OutputFolder]:
    """Lock a folder for one run, and publish what was staged if the block ends without an error.

    Args:
        path: The folder that the user named.
        command: Such as `fit`. Another command's folder is refused.
        inputs: The user's files and folders, which are never replaced or removed.
        names: Files and folders that the run will write, so that a clash is refused before the
            work. Anything else that it stages is checked at the end.
    """
    folder = OutputFolder(Path(path), command, inputs, names)
    if not (folder.path / _LOCK).exists():  # refuse before even a lock file is made
        folder._check(folder._names)
    with _locked(folder.path):
        shutil.rmtree(folder.staging, ignore_errors=True)
        folder._check(folder._names)
        try:
            folder.staging.mkdir(parents=True)
            folder.work.mkdir(exist_ok=True)
            yield folder
            folder._publish()
        except OSError as error:
            if error.filename and Path(error.filename).is_relative_to(folder.staging):
                error.filename = str(folder.path / Path(error.filename).relative_to(folder.staging))
            raise
        finally:
            shutil.rmtree(folder.staging, ignore_errors=True)
            _remove_if_empty([folder.work, folder.path / _UNFINISHED])
