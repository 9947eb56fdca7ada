"""The figures of a data set's fits."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from whodecides.inference.results.predictive import OVER_TIME
from whodecides.report.style import BLACK, BLUE, GREY, ORANGE, PALETTE, SKY, VERMILION, new_figure

Drawn = tuple[Figure, pd.DataFrame]
MARKERS = "osD^"


def panels(
    count: int, across: int, size: tuple[float, float], **options: bool
) -> tuple[Figure, list[Axes]]:
    """`count` axes of `size` inches each, in rows of at most `across`."""
    across = min(count, across)
    down = -(-count // across)
    whole = (max(size[0] * across, 5.5), size[1] * down + 0.4)
    figure, grid = new_figure(down, across, size=whole, squeeze=False, **options)
    for axes in grid.flat[count:]:
        axes.remove()
    return figure, list(grid.flat[:count])


def comparison_figure(comparison: pd.DataFrame, forecast: pd.DataFrame) -> Drawn:
    tables = {"Leave one out": comparison, "Forecast of later trials": forecast}
    tables = {title: rows for title, rows in tables.items() if len(rows)}
    figure, all_axes = panels(len(tables), 2, (5, 1 + 0.35 * len(comparison)), sharey=True)
    for axes, (title, rows) in zip(all_axes, tables.items(), strict=True):
        places = rows["model"].map(list(comparison["model"]).index)
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.hlines(places, rows["difference_low"], rows["difference_high"], color=BLUE)
        axes.plot(rows["difference"], places, "o", color=BLUE)
        axes.set_yticks(range(len(comparison)), comparison["model"])
        axes.set(title=title, xlabel="elpd, less the best model's", ylim=(len(rows) - 0.5, -0.5))
    return figure, pd.concat(tables, names=["score"]).reset_index(level="score")


def best_models_figure(best: pd.DataFrame, models: list[str]) -> Drawn:
    clear = (best["rivals"].fillna("") == "").rename("clear")
    counts = pd.crosstab(best["best"], clear).reindex(models, columns=[True, False], fill_value=0)
    figure, axes = new_figure(size=(5.5, 1.4 + 0.3 * len(models)))
    axes.barh(models, counts[True], color=BLUE, label="clearly best")
    axes.barh(
        models, counts[False], left=counts[True], color=SKY, alpha=0.5, label="best, in doubt"
    )
    axes.set(xlabel="People", ylim=(len(models) - 0.5, -0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper right", ncols=2)
    return figure, counts.set_axis(["clear", "in_doubt"], axis=1).rename_axis("model").reset_index()


def checks_figure(prior: pd.DataFrame, fitted: pd.DataFrame, is_share: bool) -> Drawn:
    """One model's statistics, from its priors and from its fit. Only shares have one axis."""
    if not is_share:
        prior, fitted = (
            rows[rows["statistic"].str.startswith("share ")] for rows in (prior, fitted)
        )
    figure, axes = new_figure(size=(7.5, 1.3 + 0.33 * len(fitted)))
    place = {name: index for index, name in enumerate(fitted["statistic"])}
    for rows, colour, width, label in ((prior, SKY, 9, "priors"), (fitted, VERMILION, 4, "fit")):
        places = rows["statistic"].map(place)
        axes.hlines(places, rows["low"], rows["high"], color=colour, lw=width, label=label)
    axes.plot(fitted["observed"], place.values(), "o", color=BLACK, markersize=4, label="data")
    axes.set_yticks(list(place.values()), place)
    axes.set(xlabel="Value of the statistic", xlim=(-0.02, 1.02), ylim=(len(place) - 0.5, -0.5))
    figure.legend(loc="outside upper right", ncols=3)
    both = pd.concat({"priors": prior, "fit": fitted}, names=["source"])
    return figure, both.reset_index(level="source")


def predictive_figure(
    predictive: pd.DataFrame, models: list[str], measure: str, is_share: bool
) -> Drawn:
    predictive = predictive[predictive["model"].isin(models)]
    drawn = predictive[predictive["statistic"].str.endswith(OVER_TIME)]
    if drawn["level"].nunique() < 2:  # the order of the trials is unknown, or there is none
        drawn = predictive.groupby("model", sort=False).head(1)
        figure, axes = new_figure(size=(5.5, 1.4 + 0.3 * len(models)))
        axes.hlines(drawn["model"], drawn["low"], drawn["high"], color=BLUE, label="95 % of runs")
        axes.plot(drawn["observed"], drawn["model"], "o", color=BLACK, label="data")
        axes.set_xlabel(measure.capitalize())
        figure.legend(loc="outside upper right", ncols=2)
        return figure, drawn
    figure, all_axes = panels(
        len(models), 3 if len(models) in (5, 6, 9) else 4, (2.9, 2.5), sharey=True
    )
    for axes, model in zip(all_axes, models, strict=True):
        rows = drawn[drawn["model"] == model]
        middle = [np.mean(list(map(int, span.split("-")))) for span in rows["level"]]
        axes.fill_between(middle, rows["low"], rows["high"], color=BLUE, alpha=0.25, linewidth=0)
        axes.plot(middle, rows["mean"], color=BLUE, label="model, with 95 % of its runs")
        axes.plot(middle, rows["observed"], "o", color=BLACK, markersize=4, label="data")
        axes.set(title=model, xlabel="Trial")
    if is_share:
        all_axes[0].set_ylim(bottom=0)
    figure.supylabel(measure.capitalize(), fontsize="medium")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure, drawn


def people_figure(parameters: pd.DataFrame, population: pd.DataFrame) -> Drawn:
    """One model's parameters, with people in order of their estimates."""
    by_name = list(parameters.groupby("parameter", sort=False))
    figure, all_axes = panels(max(len(by_name), 1), 3, (4, 3.2))
    conditions = [label for label in parameters["condition"].dropna().unique() if label]
    if not by_name:
        all_axes[0].set_axis_off()
        all_axes[0].set_title("No parameter that was fitted differs between people.")
    for axes, (name, rows) in zip(all_axes, by_name, strict=False):
        rows = rows.assign(place=rows["median"].rank(method="first"))
        for index, condition in enumerate(conditions or [None]):
            some = rows if condition is None else rows[rows["condition"] == condition]
            colour, marker = PALETTE[index % len(PALETTE)], MARKERS[index % len(MARKERS)]
            axes.vlines(some["place"], some["low"], some["high"], color=colour, alpha=0.45, lw=1)
            axes.plot(some["place"], some["median"], marker, color=colour, markersize=3)
        typical = population.query("quantity == 'typical'").set_index("parameter")["median"][name]
        axes.axhline(typical, color=GREY if conditions else ORANGE, linestyle="--", linewidth=1)
        axes.set(title=rows["model"].iloc[0], xlabel="Participant, in order", ylabel=name)
        if rows["low"].min() > 0 and rows["high"].max() > 30 * rows["low"].min():
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if conditions:
        labels = [label[:24] for label in conditions]
        figure.legend(all_axes[0].lines[: len(labels)], labels, loc="outside lower center", ncols=4)
    return figure, parameters
