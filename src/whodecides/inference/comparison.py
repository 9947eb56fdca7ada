"""What the results of `fit` and of `trace` share: several models' estimates, side by side."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
from matplotlib.figure import Figure

from whodecides._support.errors import InputError
from whodecides._support.files import PathLike, write_table
from whodecides.inference.analysis import Fits
from whodecides.inference.page.effects import effect_figure
from whodecides.inference.page.paper import paper_tables
from whodecides.inference.problem import Problem
from whodecides.inference.results.stored import save_posterior
from whodecides.inference.results.together import Estimates, Results, together
from whodecides.report.page import as_typed
from whodecides.report.result import Result
from whodecides.report.typeset import write_latex, write_word


class Comparison(Result):
    """The fits of one model or several. `result["delta"]` holds one model's tables and posterior.

    Args:
        analysis: What was asked.
        estimates: Each model's results.
    """

    citations: ClassVar[Sequence[str]]

    def __init__(self, analysis: Fits, estimates: Mapping[str, Estimates]) -> None:
        self._analysis, self.estimates, self.inputs = analysis, estimates, analysis.inputs

    @cached_property
    def joined(self) -> Results:
        """The models' tables, as the report reads them."""
        models, response = self._analysis.models, self._analysis.response
        rivals = [name for name in self.estimates if models[name].response == response]
        rivals = rivals or list(self.estimates)
        tables = {name: each.stored_tables() for name, each in self.estimates.items()}
        bound = self._analysis.question.smallest_effect
        return together(tables, models[rivals[0]].predicted(), rivals, bound)

    def __getitem__(self, model: str) -> Estimates:
        if model not in self.estimates:
            raise InputError(f"`{model}` was not fitted. Choose from {', '.join(self.estimates)}.")
        return self.estimates[model]

    def __getattr__(self, name: str) -> pd.DataFrame:
        only = [*vars(self).get("estimates", {}).values()]
        if len(only) == 1 and name in only[0].tables:
            return only[0].tables[name]
        return super().__getattr__(name)

    @property
    def model(self) -> str:
        """The name of its only model."""
        first, *others = self.estimates
        if others:
            raise InputError(f"This fit has several models. Choose one, as in fit[{first!r}].")
        return first

    @property
    def posterior(self) -> Any:
        """The draws of its only model, for ArviZ."""
        return self[self.model].posterior

    @property
    def problem(self) -> Problem:
        """Its only model and the data, as they were fitted."""
        return self._analysis.problem(self.model)

    def pymc_model(self, model: str | None = None) -> Any:
        """The same posterior as a `pymc.Model`, to sample or to build on."""
        from whodecides.inference.sampling.pymc_model import pymc_model  # slow to import

        return pymc_model(self._analysis.problem(self[model or self.model].model))

    @property
    @abstractmethod
    def _methods(self) -> str: ...

    @property
    def methods(self) -> str:
        """The paragraph of methods, as plain text."""
        return as_typed(self._methods)

    def paper_tables(self) -> dict[str, pd.DataFrame]:
        """The tables of tables.tex and tables.docx, as text, by their captions."""
        return paper_tables(self.joined)

    def figures(self) -> dict[str, Figure]:
        """The report's matplotlib figures. With one model, also one for each term, by its name."""
        terms = self.levels.groupby("term", sort=False) if len(self.estimates) == 1 else ()
        return super().figures() | {str(t): effect_figure(rows, self.observed) for t, rows in terms}

    def save(self, folder: PathLike) -> None:
        """Write what the command writes. A path that ends in `.nc` gets the posterior alone."""
        if Path(folder).suffix == ".nc":
            save_posterior(folder, self[self.model].tree)
        else:
            super().save(folder)

    def _write_others(self, folder: Path) -> None:
        paragraphs, tables = [self.methods, *sorted(self.citations)], self.paper_tables()
        write_latex(folder / "tables.tex", paragraphs, tables)
        write_word(folder / "tables.docx", paragraphs, tables)

    def _write_models(self, folder: Path) -> None:
        write_table(folder / "plan.csv", self._analysis.plan)
        for model, each in self.estimates.items():
            each.write(folder / "models" / model)
