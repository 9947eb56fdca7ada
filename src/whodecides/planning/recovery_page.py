"""`recovery` and its result: the figures, and the report's section."""

from collections.abc import Mapping
from functools import partial
from itertools import product, starmap
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from whodecides._support.checks import whole_number
from whodecides._support.files import as_stored
from whodecides._support.processes import in_parallel, usable_cores
from whodecides._support.progress import progress
from whodecides._support.provenance import digests_of
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.page.figures import panels
from whodecides.inference.settings import FitSettings, model_files
from whodecides.planning.recovery import (
    GOOD,
    POOR,
    Attempt,
    models_to_recover,
    recover,
    recovery_tables,
    trade_offs,
)
from whodecides.planning.settings import RecoverySettings
from whodecides.report import page
from whodecides.report.page import joined
from whodecides.report.result import Page, Result
from whodecides.report.style import BLUE, GREY, new_figure

TEXT = ("participant", "model", "generating", "fitted")
_TOLD_APART, _TRADE_OFF, _LOW_COVERAGE, _SHAKY_RHAT = 0.8, 0.5, 0.9, 1.1


def confusion_figure(confusion: pd.DataFrame) -> Figure:
    models = list(confusion["generating"].unique())
    side = 2.2 + 0.45 * len(models)
    figure, both = new_figure(1, 2, size=(max(2 * side, 8), side), sharey=True)
    titles = {
        "best": "(a) Share of studies where it scores highest",
        "ruled_out": "(b) Share where it is ruled out",
    }
    for axes, (column, title) in zip(both, titles.items(), strict=True):
        shares = confusion.pivot(index="generating", columns="fitted", values=column)
        shares = shares.loc[models, models].reset_index(drop=True)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, name), share in shares.stack().items():
            colour = "white" if share > 0.55 else "black"
            axes.text(models.index(name), row, f"{share:.2g}", ha="center", va="center", c=colour)
        axes.set_xticks(range(len(models)), models, rotation=40, ha="right")
        axes.set(title=title, xlabel="Fitted model")
    both[0].set_yticks(range(len(models)), models)
    both[0].set_ylabel("Model that made the data")
    return figure


def parameter_figure(estimates: pd.DataFrame, parameters: pd.DataFrame) -> Figure:
    people = estimates.dropna(subset="participant").groupby(["model", "parameter"])
    figure, all_axes = panels(len(parameters), 4, (2.9, 2.5))
    for axes, summary in zip(all_axes, parameters.itertuples(), strict=True):
        rows = people.get_group((summary.model, summary.parameter))
        axes.axline((summary.typical, summary.typical), slope=1, color=GREY, linewidth=0.8)
        axes.plot(rows["truth"], rows["median"], "o", color=BLUE, markersize=2.5, alpha=0.6)
        axes.set_title(f"{summary.model}: {summary.parameter}", size=10)
        axes.text(0.04, 0.9, f"r = {summary.correlation:.2f}", transform=axes.transAxes)
        axes.locator_params(nbins=4)
    figure.supxlabel("True value", fontsize="medium")
    figure.supylabel("Fitted median", fontsize="medium")
    return figure


def _model_findings(confusion: pd.DataFrame) -> list[str]:
    own = confusion["generating"] == confusion["fitted"]
    won, studies = (confusion["best"] * confusion["studies"])[own].sum(), confusion["studies"][own]
    found = [
        f"The model that made the data scores highest in {won:.0f} of {studies.sum()} studies."
    ]
    confused = confusion[~own & (confusion["ruled_out"] < _TOLD_APART)]
    found += [
        f"People who follow `{model}` cannot be told from {joined(list(rows['fitted']))}."
        for model, rows in confused.groupby("generating", sort=False)
    ]
    return found + ["Every model can be told from every other."] * (
        confused.empty and not own.all()
    )


def _named(rows: pd.DataFrame, column: str) -> str:
    return ", ".join(
        f"`{row['parameter']}` in `{row['model']}` ({row[column]:z.2f})"
        for _, row in rows.iterrows()
    )


def _parameter_findings(estimates: pd.DataFrame, parameters: pd.DataFrame) -> list[str]:
    openings = {
        "good": "People's values are recovered well",
        "rough": "They are recovered only roughly",
        "poor": "People cannot be told apart",
    }
    found = [
        f"{opening} for {_named(rows, 'correlation')}."
        for grade, opening in openings.items()
        if len(rows := parameters[parameters["recovery"] == grade])
    ]
    found += [
        f"In `{model}`, `{first}` and `{second}` stand in for each other: their errors correlate "
        f"at {correlation:.2f}."
        for model, first, second, correlation in trade_offs(estimates)
        if abs(correlation) >= _TRADE_OFF
    ]
    coverage = parameters["coverage"]
    found.append(
        f"People's 95 % intervals hold the truth in {100 * coverage.min():.0f} to "
        f"{100 * coverage.max():.0f} % of cases, depending on the parameter."
    )
    if len(narrow := parameters[coverage < _LOW_COVERAGE]):
        found.append(f"Intervals miss too often for {_named(narrow, 'coverage')}.")
    return found


def _section(tables: Mapping[str, pd.DataFrame], participants: int, trials: int) -> page.Section:
    fits, confusion, parameters = tables["fits"], tables["confusion"], tables["parameters"]
    estimates = tables["estimates"]
    return page.Section(
        title="Can the fits be trusted?",
        findings=[
            *_model_findings(confusion),
            *_parameter_findings(estimates, parameters),
        ],
        blocks=[
            page.paragraph(
                f"Each model simulated {fits['study'].max():,} studies of {participants:,} people "
                f"× {trials:,} trials, and every model was fitted to each. The results hold for "
                "people like those of our fits to real studies, with any changes in "
                "`recovery.people`. The chains are short: "
                f"{(fits['rhat'] > _SHAKY_RHAT).sum()} of the {len(fits):,} fits have a parameter "
                f"with R-hat over {_SHAKY_RHAT}. To lower that, raise `recovery.sampler.draws`."
            ),
            page.picture(
                page.Drawing("figures/confusion", confusion_figure(confusion), confusion),
                "A model is ruled out when it is clearly worse than the one that made the data, by "
                "the rule of `whodecides fit`, whether or not its short chains passed the checks. "
                f"If that happens in under {100 * _TOLD_APART:.0f} % "
                "of studies, the two cannot be told apart. A model that contains the true one as "
                "a special case is seldom ruled out.",
                alt="Two matrices of shares, with a row for each model that made data and a column "
                "for each fitted model.",
            ),
            page.table(
                confusion, "`difference` is the mean elpd less the true model's.", folded=True
            ),
            page.picture(
                page.Drawing(
                    "figures/parameters", parameter_figure(estimates, parameters), estimates
                ),
                "Each simulated person's fitted value against the truth. r is on the parameter's "
                f"own scale: recovery is good from {GOOD}, and poor under {POOR}.",
                alt="A scatter plot of fitted against true values for each parameter.",
            ),
            page.table(parameters, "Each parameter, fitted by the model that made the data."),
        ],
    )


class Recovery(Result):
    """Whether models and parameters came back: `confusion`, `fits`, `parameters`, `estimates`."""

    command, shown = "recovery", "parameters"

    def __init__(self, tables: Mapping[str, pd.DataFrame], participants: int, trials: int) -> None:
        self.tables = {name: as_stored(table, TEXT) for name, table in tables.items()}
        self._size, self.inputs = (participants, trials), {}

    def section(self) -> page.Section:
        return _section(self.tables, *self._size)

    def _page(self) -> Page:
        return Page("Recovery", [self.section(), page.inputs_section(self.inputs)])


def recovery(
    settings: RecoverySettings | Mapping[str, Any] | None = None,
    *,
    advice: AdviceSettings | Mapping[str, Any] | None = None,
    percept_nodes: int = FitSettings().percept_nodes,
    seed: int = 1,
    cores: int | None = None,
    show_progress: bool = False,
    **changes: Any,
) -> Recovery:
    """Fit every model to studies that each one simulated, as in `recovery(models=["stay"])`.

    Args:
        settings: Those of `recovery` in the config.
        advice: The task and its size, such as `{"participants": 30, "trials": 100}`.
        percept_nodes: As in the settings of `fit`.
        seed: The source of all randomness.
        cores: How many to use. By default, all. No result depends on it.
        show_progress: Whether to show the progress.
        **changes: Single settings of `recovery`, such as `models` or `studies`.

    Returns:
        The result, with the tables `confusion`, `fits`, `parameters` and `estimates`.
    """
    chosen, task = (
        RecoverySettings.of(settings, **changes),
        AdviceSettings.of(advice),
    )
    (response, entries), found = models_to_recover(chosen), {}
    inputs = digests_of(model_files(entries))
    attempts = list(starmap(Attempt, product(entries, range(1, chosen.studies + 1), entries)))
    shared: Any = {"settings": chosen, "advice": task, "percept_nodes": percept_nodes}
    work = partial(recover, response=response, seed=whole_number("seed", seed), **shared)
    with progress("Fits", len(attempts), show=show_progress) as advance:
        for attempt, fit in in_parallel(work, attempts, usable_cores(cores)):
            found[attempt] = fit
            advance(1)
    result = Recovery(
        recovery_tables(map(found.__getitem__, attempts)), task.participants, task.trials
    )
    result.inputs = inputs
    return result
