"""The section on fits to simulated studies: which models and parameters came back."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from whodecides.inference.page.figures import panels
from whodecides.inference.results.recovery import GOOD, POOR, trade_offs
from whodecides.report import page
from whodecides.report.page import joined
from whodecides.report.style import BLUE, GREY, new_figure

_TOLD_APART, _TRADE_OFF, _LOW_COVERAGE, _SHAKY_RHAT = 0.8, 0.5, 0.9, 1.1
_FEW_PEOPLE = 150
_WIDE = 100
"""Values that span this factor get log axes."""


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
        ends = rows["truth"].agg(["min", "max"])
        axes.plot(ends, ends, color=GREY, linewidth=0.8)
        axes.plot(rows["truth"], rows["median"], "o", color=BLUE, markersize=2.5, alpha=0.6)
        axes.set_title(f"{summary.model}: {summary.parameter}", size=10)
        axes.text(0.04, 0.9, f"r = {summary.correlation:.2f}", transform=axes.transAxes)
        axes.locator_params(nbins=4)
        on_logs = np.allclose(np.exp(rows["scaled_truth"].clip(upper=50)), rows["truth"])
        if on_logs and ends["max"] > _WIDE * ends["min"]:
            axes.set(xscale="log", yscale="log")
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter("")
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
    if 3 < (people := parameters["people"].min()) < _FEW_PEOPLE:
        low, high = np.tanh(np.arctanh(GOOD) + np.array([-1.96, 1.96]) / (people - 3) ** 0.5)
        found.append(
            f"These correlations are rough themselves: with {people} simulated people, one of "
            f"{GOOD} has a 95 % interval of {low:.2f} to {high:.2f}."
        )
    found += [
        f"In `{model}`, `{first}` and `{second}` stand in for each other: their errors correlate "
        f"at {correlation:.2f}."
        for model, first, second, correlation in trade_offs(estimates)
        if abs(correlation) >= _TRADE_OFF
    ]
    coverage = parameters["coverage"]
    lowest, highest = (round(float(end), 2) for end in coverage.agg(["min", "max"]))
    found.append(
        f"People's 95 % intervals held the truth in {100 * lowest:.0f} to "
        f"{100 * highest:.0f} % of cases, depending on the parameter."
    )
    # One study's people share the errors of its population, so it alone cannot show a fault.
    error = parameters["coverage_se"].astype(float)
    error = np.maximum(error, (0.95 * 0.05 / parameters["people"]) ** 0.5)
    if len(narrow := parameters[coverage < np.minimum(0.95 - 3 * error, _LOW_COVERAGE)]):
        found.append(f"Intervals miss too often for {_named(narrow, 'coverage')}.")
    return found


def _confusion_blocks(confusion: pd.DataFrame) -> list[page.Block]:
    return [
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
        page.table(confusion, "`difference` is the mean elpd less the true model's.", folded=True),
    ]


def recovery_section(
    tables: Mapping[str, pd.DataFrame], lead: str, draws: str, figure: str, compares: bool
) -> page.Section:
    """`lead` says what was simulated, `draws` names the setting of those, and `figure` a file.

    It `compares` if every model was fitted to every study.
    """
    fits, confusion, parameters = tables["fits"], tables["confusion"], tables["parameters"]
    estimates, crossed = tables["estimates"], (fits["generating"] != fits["fitted"]).any()
    if shaky := (fits["rhat"] > _SHAKY_RHAT).sum():
        lead += (
            f" The chains are short: {shaky} of the {len(fits):,} fits have a parameter with "
            f"R-hat over {_SHAKY_RHAT}. To lower that, raise {draws}."
        )
    return page.Section(
        title="Can the fits be trusted?",
        findings=[
            *_model_findings(confusion) * bool(crossed),
            *_parameter_findings(estimates, parameters),
        ],
        blocks=[
            page.paragraph(lead),
            *(_confusion_blocks(confusion) if compares else []),
            page.picture(
                page.Drawing(figure, parameter_figure(estimates, parameters), estimates),
                "Each simulated person's fitted value against the truth. r is on the parameter's "
                f"own scale: recovery is good from {GOOD}, and poor under {POOR}.",
                alt="A scatter plot of fitted against true values for each parameter.",
            ),
            page.table(parameters, "Each parameter, fitted by the model that made the data."),
        ],
    )
