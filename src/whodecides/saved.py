"""Reopening a result from its folder."""

import re
from collections.abc import Mapping
from functools import cached_property
from html import unescape
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.image import imread

from whodecides._support.errors import InputError
from whodecides._support.files import PathLike, checked_path, copy_file, read_table
from whodecides._support.folders import output_folder
from whodecides._support.provenance import digest, files_under, read_record, verify
from whodecides.advice.fitting.fit import Fit
from whodecides.inference.results.together import TEXT, Estimates
from whodecides.report.result import REPORT, SUMMARY, Page, Result


def _text(markup: str) -> str:
    return unescape(re.sub("<[^>]*>", "", re.sub("</?code>", "`", markup))).strip()


class SavedResult(Result):
    """A result as it was saved. Nothing is worked out again, so a later version changes no word."""

    shown = ""

    def __init__(self, folder: Path, command: str, names: list[str]) -> None:
        self.folder, self._names, self.inputs = folder, names, {}
        vars(self)["command"] = command

    def _with(self, suffix: str) -> list[str]:
        return [n for n in self._names if n.endswith(suffix) and not n.startswith("models/")]

    @cached_property
    def tables(self) -> Mapping[str, pd.DataFrame]:  # type: ignore[override]
        return {
            n.removesuffix(".csv"): read_table(self.folder / n, TEXT) for n in self._with(".csv")
        }

    @cached_property
    def _sentences(self) -> tuple[list[str], list[str], list[str]]:
        """From the top of the report, which every version has written alike."""
        top = (self.folder / REPORT).read_text("utf-8").partition("<nav")[0]
        warnings = re.findall(r"<strong>Warning\.</strong>(.*?)</p>", top, re.DOTALL)
        findings = re.findall(r'<li>(.*?)<a href="#section', top, re.DOTALL)
        return list(map(_text, warnings)), list(map(_text, findings)), []

    def summary(self) -> str:
        if SUMMARY not in self._names:
            return super().summary()
        return (self.folder / SUMMARY).read_text("utf-8").removesuffix("\n")

    def _page(self) -> Page:
        raise InputError(f"A saved report is not drawn again. Open {self.folder / REPORT}.")

    def figures(self) -> dict[str, Figure]:
        """The saved pictures. The numbers behind each are among the `tables`."""
        found = {}
        for name in self._with(".png"):
            pixels = imread(self.folder / name)
            size = pixels.shape[1] / 150, pixels.shape[0] / 150
            found[Path(name).stem] = figure = Figure(figsize=size, dpi=150)
            figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[], frameon=False).imshow(pixels)
        return found

    def save(self, folder: PathLike) -> None:
        """Copy it to another `folder`. No file of yours there is lost."""
        with output_folder(folder, self.command, inputs=[self.folder]) as reserved:
            self.write(reserved.staging)

    def write(self, folder: Path) -> None:
        for name in self._names:
            copy_file(self.folder / name, folder / name)


class SavedFit(SavedResult, Fit):  # type: ignore[misc]
    """A saved `Fit`, with each model's tables and posterior."""

    def __init__(self, folder: Path, command: str, names: list[str]) -> None:
        super().__init__(folder, command, names)
        files: dict[str, list[Path]] = {}
        for name in (name for name in names if name.startswith("models/")):
            files.setdefault(name.split("/")[1], []).append(folder / name)
        self.estimates = {model: Estimates.read(model, own) for model, own in files.items()}


def load(folder: PathLike) -> Result:
    """Reopen what a command, the target `fits` or `save` wrote, with any version.

    Args:
        folder: The one that holds report.html.

    Returns:
        The result, with its tables, warnings, findings and figures. A fit also has its posteriors.
    """
    path = Path(checked_path(folder))
    record = read_record(path)
    names = [*record.files, *record.unverified] or files_under(path)
    names = [n for n in names if not re.search(r"(^|/)\.|^logs/", n)]
    commands = record.commands or ["fit"] * (path / "comparison.csv").exists()
    if not commands or REPORT not in names:
        raise InputError(f"{path} holds no finished result. Give the folder that has {REPORT}.")
    for name in names:
        file = path / name
        if not file.is_file() or digest(file) not in record.files.get(name, [digest(file)]):
            raise InputError(
                f"{file} is gone, or was changed after whodecides wrote it. Restore it."
            )
        verify(file)
    return (
        SavedFit if "comparison.csv" in names and {"fit", "trace"} & {*commands} else SavedResult
    )(path, commands[0], names)
