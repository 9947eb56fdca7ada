"""What the commands and the workflow write beside their results."""

import os
from collections.abc import Iterable
from pathlib import Path

from whodecides._support.errors import InputError
from whodecides._support.files import SETTINGS_FILE


def require_writable(*folders: str) -> None:
    """Each folder, or the nearest one above it that exists."""
    for folder in map(Path, folders):
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        if not os.access(nearest, os.W_OK):
            raise InputError(
                f"Cannot write to {nearest.resolve()}. Check its permissions, or run elsewhere."
            )


def not_our_settings(files: Iterable[Path], out: Path) -> list[Path]:
    """A command may be run again with its own settings.yaml, which it then writes anew."""
    return [file for file in files if file.resolve() != (out / SETTINGS_FILE).resolve()]
