"""What every analysis returns: tables, warnings, findings and figures, which it can save."""

import base64
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import pandas as pd

from whodecides._support.files import PathLike, write_table, write_text
from whodecides._support.folders import OutputFolder, output_folder
from whodecides.report.page import Section, plain, write_page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPORT, SUMMARY, WARNING = "report.html", "summary.txt", "Warning: "


class Page(NamedTuple):
    """What a report holds."""

    title: str
    sections: Sequence[Section]
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    """Lines that close the summary, and that the sections hold in their text."""


class Result(ABC):
    """The result of an analysis. In a notebook it shows its findings and figures.

    Attributes:
        tables: DataFrames by the name of their file, less `.csv`. Each is also an attribute, so
            `result.power` is `result.tables["power"]`.
        inputs: The SHA-256 of each file that was read, by path.
    """

    command: ClassVar[str]
    """Whose folder it writes."""
    files: ClassVar[Sequence[str]] = ()
    """What it always writes besides the report, so that a clash is refused before the work."""
    shown: ClassVar[str]
    """The table that a notebook shows."""
    tables: Mapping[str, pd.DataFrame]
    inputs: Mapping[str, str]

    @abstractmethod
    def _page(self) -> Page:
        """Drawn anew at each call, so that no edit to a figure can reach the saved files."""

    def _write_others(self, folder: Path) -> None:  # noqa: B027
        """Write what is no table or figure."""

    @cached_property
    def _sentences(self) -> tuple[list[str], list[str], list[str]]:
        return _sentences_of(self._page())

    @property
    def warnings(self) -> list[str]:
        """Reasons for doubt, in words. Read them before the findings."""
        return self._sentences[0]

    @property
    def findings(self) -> list[str]:
        """The sentences that the report opens with."""
        return self._sentences[1]

    def summary(self) -> str:
        """The warnings and findings, one on each line, as in summary.txt."""
        return "\n".join(
            [*(WARNING + text for text in self.warnings), *self.findings, *self._sentences[2]]
        )

    def figures(self) -> dict[str, "Figure"]:
        """The report's matplotlib figures, by the name of their file."""
        shown = (each.drawing for section in self._page().sections for each in section.pictures)
        return {Path(each.name).name: each.figure for each in shown if each}

    def save(self, folder: PathLike) -> None:
        """Write what the command writes, report included. No file of yours in `folder` is lost."""
        with self.reserve(folder, self.inputs) as reserved:
            self.write(reserved.staging)

    @classmethod
    def reserve(
        cls, folder: PathLike, inputs: Iterable[PathLike], also: Iterable[str] = ()
    ) -> AbstractContextManager[OutputFolder]:
        """Lock `folder` before the work, which then `write`s into its `staging`.

        A folder is refused if that would lose a file, or replace one of the `inputs`. `also`
        names the files that only this run will write.
        """
        names = [REPORT, SUMMARY, *cls.files, *also]
        return output_folder(folder, cls.command, inputs=inputs, names=names)

    def write(self, folder: Path) -> None:
        """As `save`, into a `folder` that is known to be free."""
        for name, table in self.tables.items():
            write_table(folder / f"{name}.csv", table)
        self._write_others(folder)
        page = self._page()
        self._sentences = _sentences_of(page)
        for section in page.sections:
            section.save_figures(folder)
        write_text(folder / SUMMARY, self.summary() + "\n")
        write_page(folder / REPORT, page.title, page.sections, warnings=page.warnings)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_") or name == "tables" or name not in self.tables:
            raise AttributeError(f"{type(self).__name__} has no `{name}`")
        return self.tables[name]

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        parts = [f"<p>{escape(line)}</p>" for line in repr(self).splitlines()]
        if (table := self.tables.get(self.shown)) is not None:
            parts.append(table.to_html(index=False, max_rows=60, float_format="{:.3g}".format))
        for name, figure in self.figures().items():
            figure.savefig(picture := io.BytesIO(), format="png", dpi=80)
            content = base64.b64encode(picture.getvalue()).decode()
            parts.append(f'<img alt="{escape(name)}" src="data:image/png;base64,{content}">')
        return "\n".join(parts)


def _sentences_of(page: Page) -> tuple[list[str], list[str], list[str]]:
    findings = [text for section in page.sections for text in section.findings]
    return list(map(plain, page.warnings)), list(map(plain, findings)), list(map(plain, page.notes))
