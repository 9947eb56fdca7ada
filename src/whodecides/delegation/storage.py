"""Trained agents on disk: a zip of plain arrays (`.npz`) with a JSON header, and no pickle."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from whodecides._support.errors import InputError
from whodecides._support.files import PathLike, checked_path, existing_file, writing
from whodecides.delegation.grids.grid import Grid
from whodecides.delegation.grids.navigation import Navigator, navigation_task, require_navigator
from whodecides.learning.protocol import State, require_saved, saved_array
from whodecides.learning.solver import checked_policy

SAVED = ".npz"
FORMAT_VERSIONS = {"navigator": 1, "manager": 2}
_LARGEST_MB = 4000
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    RuntimeError,
    OverflowError,
)


def write_agent(path: PathLike, role: str, header: dict[str, Any], arrays: State) -> None:
    text = json.dumps({"format": f"whodecides {role}", "version": FORMAT_VERSIONS[role]} | header)
    with writing(checked_path(path)) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, header=np.array(text), **arrays)


@contextmanager
def reading_agent(path: PathLike, role: str) -> Iterator[tuple[dict[str, Any], State]]:
    """Yield the header and the arrays. Whatever then turns out not to fit counts as damage."""
    existing_file(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST_MB * 1e6:
                raise ValueError("too large")
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(str(arrays.pop("header")))
        newer = header["version"] > FORMAT_VERSIONS[role]
        if header["format"] != f"whodecides {role}":
            raise ValueError("another kind of file")
        if not newer:
            yield header, arrays
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, PermissionError):
            raise
        raise InputError(
            f"{path} is damaged, or is not a saved {role}. Train and save it again."
        ) from None
    if newer:
        raise InputError(
            f"{path} has format {header['version']}, from a later whodecides. Upgrade."
        )


def save_navigator(path: PathLike, navigator: Navigator) -> None:
    """Write a navigator as a NumPy archive.

    Args:
        path: The file, by convention ending in `.npz`.
        navigator: The agent to save.
    """
    require_navigator(navigator, "`navigator`")
    header = {"kind": navigator.kind, "map": navigator.grid.to_text()}
    write_agent(
        path, "navigator", header, {"policy": navigator.policy, "lengths": navigator.lengths}
    )


def load_navigator(path: PathLike) -> Navigator:
    """Open what `save_navigator` wrote.

    Args:
        path: The file.

    Returns:
        The navigator, with the map that it learnt.
    """
    with reading_agent(path, "navigator") as (header, arrays):
        grid = Grid.from_text(str(header["map"]))
        policy = checked_policy(navigation_task(grid), arrays["policy"])
        lengths = saved_array(arrays, "lengths", "i", None)
        require_saved(lengths >= 1, "a game has no steps")
        return Navigator(str(header["kind"]), grid, policy, lengths)
