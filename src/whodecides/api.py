"""Fitting and comparing from Python, with results that show themselves in a notebook."""

import base64
import io
import warnings
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from whodecides._support.errors import InputError
from whodecides._support.files import PathLike
from whodecides._support.processes import usable_cores
from whodecides._support.settings import parse
from whodecides.advice.fitting import aversion_page
from whodecides.advice.models.asking import Model
from whodecides.advice.settings import AdviceSettings
from whodecides.inference import fitting
from whodecides.inference.choosing import with_joined
from whodecides.inference.libraries import for_arviz
from whodecides.inference.page import effects, figures, findings, methods
from whodecides.inference.page.effect_sentences import effect_sentences
from whodecides.inference.problem import Problem
from whodecides.inference.results.names import MODEL_TABLES
from whodecides.inference.results.stored import save_posterior
from whodecides.inference.results.together import Results, compared, together
from whodecides.inference.settings import FitSettings, Question
from whodecides.report.page import plain


class Fit(fitting.Fit):
    __doc__ = fitting.Fit.__doc__

    def _results(self) -> Results:
        tables = {name: getattr(self, name) for name in MODEL_TABLES}
        return together({self.model: tables}, self.problem.response.name)

    def summary(self) -> str:
        """The warnings and findings, one on each line."""
        results, measure = self._results(), self.problem.response.measure
        lines = [f"Warning: {text}" for text in findings.warnings_of(results)]
        lines += [f"Warning: {text}" for text in methods.missing_terms(self.formulas)]
        lines += [
            effect_sentences(results, term, [self.model], measure)[1]
            for term in self.contrasts["term"].unique()
        ]
        lines += methods.formula_lines(self.formulas)
        if len(self.aversion):
            lines.append(aversion_page.scepticism(self.aversion.set_index("quantity")))
        lines += [findings.typical_person(results, self.model)]
        lines += findings.not_informed(results, self.model)
        return plain("\n".join([*lines, findings.predictive_misses(results, self.model)]))

    def figures(self) -> dict[str, Figure]:
        """Matplotlib figures: one for each term of the formulas, `people`, `runs` and `priors`."""
        results, measure = self._results(), self.problem.response.measure
        terms = self.levels.groupby("term", sort=False)
        drawn = {str(term): effects.effect_figure(rows) for term, rows in terms}
        if len(self.aversion):
            drawn["aversion"] = aversion_page.aversion_figure(self.aversion.set_index("quantity"))
        overall = (rows[rows["level"] == ""] for rows in (self.prior_predictive, self.predictive))
        return drawn | {
            "people": figures.people_figure(results["parameters"], results["population"])[0],
            "runs": figures.predictive_figure(results["predictive"], [self.model], measure)[0],
            "priors": figures.checks_figure(*overall)[0],
        }

    def save(self, path: PathLike) -> None:
        """Write `posterior` to `path` as netCDF, for `arviz.from_netcdf` and `whodecides power`."""
        save_posterior(path, self.posterior)

    def __repr__(self) -> str:
        return f"A fit of `{self.model}` to {len(self.beliefs):,} trials.\n{self.summary()}"

    def _repr_html_(self) -> str:
        parts = [f"<p>{escape(line)}</p>" for line in repr(self).splitlines()]
        parts.append(self.coefficients.to_html(index=False, float_format="{:.3g}".format))
        for name, figure in self.figures().items():
            figure.savefig(picture := io.BytesIO(), format="png", dpi=80)
            content = base64.b64encode(picture.getvalue()).decode()
            parts.append(f'<img alt="{escape(name)}" src="data:image/png;base64,{content}">')
        return "\n".join(parts)


def _problem(
    trials: pd.DataFrame,
    model: str | Model,
    people: Any,
    items: Any,
    settings: FitSettings,
    advice: AdviceSettings | None,
    **question: Any,
) -> Problem:
    asked = parse(Question, {name: given for name, given in question.items() if given is not None})
    if people is not None or items is not None:  # else `problem_of` alone checks the table
        trials, notes = with_joined(trials, people, items)
        for note in notes:
            warnings.warn(note, stacklevel=3)
    return fitting.problem_of(trials, model, asked, settings, advice)


def _whole(name: str, value: Any, lowest: int) -> int:
    if isinstance(value, bool) or not pd.api.types.is_integer(value) or value < lowest:
        raise InputError(f"{name}: should be a whole number from {lowest}, not {value!r}.")
    return int(value)


def fit(
    trials: pd.DataFrame,
    model: str | Model,
    *,
    predict: str | None = None,
    formulas: str | Sequence[str] | None = None,
    as_written: bool = False,
    people: pd.DataFrame | PathLike | None = None,
    items: pd.DataFrame | PathLike | None = None,
    by: str | None = None,
    reference: Mapping[str, Any] | None = None,
    priors: str | Sequence[str] | None = None,
    fixed: Mapping[str, float] | None = None,
    seed: int = 1,
    settings: FitSettings | Mapping[str, Any] | None = None,
    advice: AdviceSettings | None = None,
    cores: int | None = None,
    show_progress: bool = False,
) -> Fit:
    """Fit one model, as in `fit(trials, "softmax", formulas=["cost ~ price"])`.

    Args:
        trials: A trial table, from `read_trials(...).table` or `simulate`.
        model: A built-in model's name, a `.py` file, or a subclass of `AskingModel`.
        predict: `asking`, `switching`, `agreement`, `weight` or `accuracy`. By default asking, or
            what the table allows where nobody had the choice.
        formulas: One for each parameter that has predictors, such as `cost ~ a * b + (1 | item)`.
        as_written: Whether to fit the formulas as they stand, as for a published table. By default
            they are completed with the slopes, items and parameters that the design calls for.
        people: A file or DataFrame with one row a person, whose columns the formulas may use.
        items: The same with one row an item.
        by: A column of conditions, on which each of a person's own parameters depends.
        reference: Reference levels by column, such as `{"group": "B"}`.
        priors: In place of the defaults, such as `cost: price ~ normal(0, 0.05)`.
        fixed: Values by parameter, such as `{"lapse": 0}`.
        seed: The source of all randomness.
        settings: Those of `fit` in the config, such as `{"sampler": {"draws": 2000}}`.
        advice: The beliefs and the observer that the fit holds fixed. By default, the paper's.
        cores: How many chains run at once. By default, one on each core. No result depends on it.
        show_progress: Whether to show the sampler's progress.

    Returns:
        The `Fit`, whose tables are DataFrames.
    """
    chosen, seed = parse(FitSettings, settings or {}), _whole("seed", seed, 0)
    cores = _whole("cores", usable_cores() if cores is None else cores, 1)
    question: dict[str, Any] = {
        "predict": predict,
        "formulas": formulas,
        "by": by,
        "reference": reference,
        "as_written": as_written,
    }
    problem = _problem(
        trials, model, people, items, chosen, advice, priors=priors, fixed=fixed, **question
    )
    found = fitting.fit_problem(problem, seed, chosen, cores, show_progress)
    return Fit(**vars(found) | {"posterior": for_arviz(found.posterior)})


def prior_predictive(
    trials: pd.DataFrame, model: str | Model, *, seed: int = 1, runs: int = 200, **options: Any
) -> pd.DataFrame:
    """See what the priors imply, before any fit: people drawn from them play these trials.

    Args:
        trials: A trial table.
        model: As for `fit`.
        seed: The source of all randomness.
        runs: How many studies to simulate.
        **options: `predict`, `formulas`, `as_written`, `people`, `items`, `by`, `reference`,
            `priors`, `fixed` and `advice`, as for `fit`.

    Returns:
        For each statistic: its `observed` value, and its `mean`, `low` and `high` over the runs.
    """
    people, items, advice = (options.pop(name, None) for name in ("people", "items", "advice"))
    problem = _problem(trials, model, people, items, FitSettings(), advice, **options)
    return fitting.prior_check(problem, _whole("runs", runs, 2), _whole("seed", seed, 0))


def compare(fits: Iterable[fitting.Fit] | Mapping[str, fitting.Fit]) -> pd.DataFrame:
    """Compare fits of the same responses by how well they predict each one when it is left out.

    Args:
        fits: From `fit`. In a dict they take its keys as names. In a list they take their model's,
            with a number added where that repeats.

    Returns:
        A row for each, best first, as in comparison.csv. Errors are clustered by participant.
    """
    pairs = list(fits.items()) if isinstance(fits, Mapping) else [(None, f) for f in _listed(fits)]
    if not pairs or not all(isinstance(each, fitting.Fit) for _, each in pairs):
        raise InputError("compare: needs a list or a dict of the results of `fit`.")
    tables: dict[str, Any] = {}
    first = pairs[0][1]
    for number, (key, each) in enumerate(pairs, start=1):
        same = ["participant", "trial", "choice"]
        if each.problem.response is not first.problem.response or not each.beliefs[same].equals(
            first.beliefs[same]
        ):
            raise InputError(
                "The fits are not of the same trials and response, so cannot be compared."
            )
        name = each.model if key is None else str(key)
        name = f"{name} ({number})" if name in tables else name
        tables[name] = {"beliefs": each.beliefs, "diagnostics": each.diagnostics}
    return compared(tables)


def _listed(fits: Any) -> list[Any]:
    return list(fits) if isinstance(fits, Iterable) else []
