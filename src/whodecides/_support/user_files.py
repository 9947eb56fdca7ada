"""A user's files in a rule, followed by their content.

Snakemake goes by dates, so it misses an older file that is moved over an input.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from whodecides._support.errors import InputError, exit_on_bad_input
from whodecides._support.provenance import digest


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
