"""What every kind of source that `manage` takes, and every result of it, has in common."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from whodecides._support.files import SETTINGS_FILE
from whodecides._support.settings import write_settings
from whodecides.delegation.managing.settings import ManageSettings
from whodecides.delegation.tasks.files import USUAL_LIMIT, gymnasium_task, read_task
from whodecides.delegation.tasks.named import NamedTask, named
from whodecides.report import page
from whodecides.report.result import WARNING, Page, Result

MOST_ROWS = 200
"""Of a table of states in the report."""
TASK_SETTINGS = ("start", "env_options", "max_steps")


class Source(ABC):
    """A map, a task, logs or cases. Making one reads and checks it, so that faults show at once.

    Attributes:
        inputs: The SHA-256 of each file that it read, by path.
        outputs: The files that its result will write, beside those of every `Delegation`.
        description: What was read, for the command to print at once.
    """

    def __init__(self, settings: ManageSettings, seed: int) -> None:
        self.settings, self.seed, self.description = settings, seed, ""
        self.inputs: dict[str, str] = {}
        self.outputs: list[str] = []
        self.warnings: list[str] = []

    def warn(self, *sentences: str) -> None:
        """At once, since it may be a reason to stop a long run, and again in the result."""
        self.warnings += sentences
        for sentence in sentences:
            print(WARNING + sentence, file=sys.stderr)

    @abstractmethod
    def analyse(self) -> "Delegation":
        """Do the work."""


class Delegation(Result):
    """What `manage` returns: who should act where. docs/outputs.md describes its tables."""

    command = "manage"
    files = (SETTINGS_FILE, "who_acts.png", "who_acts.pdf", "who_acts.csv")

    def __init__(self, source: Source, tables: Mapping[str, pd.DataFrame]) -> None:
        self._source, self.tables, self.inputs = source, tables, source.inputs

    @abstractmethod
    def _section(self) -> page.Section: ...

    def _page(self) -> Page:
        sections = [self._section(), page.inputs_section(self.inputs)]
        return Page("Who should act?", sections, list(map(page.literal, self._source.warnings)))

    def _write_others(self, folder: Path) -> None:
        given = self._source.settings.model_dump(mode="json", exclude_none=True)
        write_settings(folder, self._source.seed, manage=given)

    def brief(self) -> str:
        """What the command prints."""
        return "\n".join(self.findings)


def named_task(given: Any, settings: ManageSettings) -> NamedTask:
    """From a table of transitions, a Gymnasium id, or a task that is already made."""
    if isinstance(given, pd.DataFrame) or (isinstance(given, str) and Path(given).exists()):
        settings.refuse("env_options", because="is for a Gymnasium id, not a table")
        return read_task(given, settings.start, settings.max_steps or USUAL_LIMIT)
    if isinstance(given, str):
        settings.refuse("start", because="cannot change a Gymnasium task")
        return gymnasium_task(given, settings.env_options or {}, settings.max_steps)
    settings.refuse(*TASK_SETTINGS, because="cannot change a task that is already made")
    return named(given)


def files_among(*given: Any) -> list[Path]:
    """The rest are objects, or Gymnasium ids."""
    paths = dict.fromkeys(Path(each) for each in given if isinstance(each, str))
    return [path for path in paths if path.is_file()]
