"""Writing into a folder that the user named, without destroying what is theirs."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from whodecides.errors import InputError
from whodecides.files import PathLike, write_text

SETTINGS_FILE = "settings.yaml"
_RECORD = ".whodecides-outputs.json"


def _claimed(record: Path) -> set[str]:
    try:
        return set(json.loads(record.read_text(encoding="utf-8"))["names"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()


def require_writable(*folders: str) -> None:
    """Each folder, or the nearest one above it that exists."""
    for folder in map(Path, folders):
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        if not os.access(nearest, os.W_OK):
            raise InputError(
                f"Cannot write to {nearest.resolve()}. Check its permissions, or run elsewhere."
            )


def claim_folder(folder: PathLike, names: Iterable[str]) -> None:
    """Reserve `names` in `folder`. Refuse if one exists that an earlier run did not reserve."""
    path, wanted = Path(folder), set(names)
    if os.path.lexists(path) and not path.is_dir():
        raise InputError(f"{path} is a file, not a folder. Give --out a new or empty folder.")
    ours = _claimed(path / _RECORD)
    for name in sorted(wanted - ours):
        if os.path.lexists(path / name):
            raise InputError(
                f"{path / name} exists, and whodecides did not write it. "
                "Move it, or give --out a new or empty folder."
            )
    write_text(path / _RECORD, json.dumps({"version": 1, "names": sorted(ours | wanted)}))


def not_our_settings(files: Iterable[Path], out: Path) -> list[Path]:
    """A command may be run again with its own settings.yaml, which it then writes anew."""
    return [file for file in files if file.resolve() != (out / SETTINGS_FILE).resolve()]


def write_settings(folder: Path, version: int, seed: int, **groups: Any) -> None:
    """The settings behind a command's results, as a file that `--configfile` takes."""
    settings = {"version": version, "seed": seed, **groups}
    text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
    write_text(folder / SETTINGS_FILE, text)
