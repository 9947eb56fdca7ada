"""Plots of a run of simulated participants, over time."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from whodecides.pyibl.records import AGGREGATE_COLUMNS, Aggregate
from whodecides.report.style import PALETTE

_KINDS = {  # the column of the aggregate details, and the label of the y axis
    "choice": ("", "Share choosing the option"),
    "bv": ("", "Mean blended value"),
    "probability": ("retrieval_probability", "Mean retrieval probability"),
    "activation": ("activation", "Mean activation"),
    "baselevel": ("base_level_activation", "Mean base-level activation"),
    "noise": ("activation_noise", "Mean activation noise"),
    "mismatch": ("mismatch", "Mean mismatch penalty"),
}
_SIMILARITY = ".similarity"
_LONGEST_LEGEND = 12
_DASHES = "-", "--", ":", "-."
Bounds = tuple[float | None, float | None]
Lines = list[tuple[str, pd.Series]]


def _kind(kind: Any) -> tuple[str, str]:
    if isinstance(kind, str) and kind.endswith(_SIMILARITY):
        return kind, f"Mean similarity of {kind.removesuffix(_SIMILARITY)}"
    if not isinstance(kind, str) or kind not in _KINDS:
        raise ValueError(f"`kind` must be {', '.join(_KINDS)} or NAME.similarity, not {kind!r}.")
    return _KINDS[kind]


def _between(rows: pd.DataFrame, column: str, bounds: Bounds) -> pd.DataFrame:
    low, high = bounds
    rows = rows if low is None else rows[rows[column] >= low]
    return rows if high is None else rows[rows[column] <= high]


def rows_of_run(aggregate: Aggregate, kind: str) -> pd.DataFrame:
    """For `lines`. By option, each decision counts once, however many instances it retrieved."""
    column, _ = _kind(kind)
    if not aggregate.decisions:
        raise ValueError("Nothing was chosen since `aggregate_details` was set.")
    if column:
        return aggregate.table()
    rows = pd.DataFrame(
        [
            (time, aggregate.shown(key), aggregate.shown(key) == choice, float(value))
            for _, time, choice, options in aggregate.decisions
            for key, value, _ in options
        ],
        columns=["time", "option", "choice", "bv"],
    )
    if kind == "choice":  # a share of all who chose then, also where the option was not on offer
        offers = rows.groupby(["time", "option"], sort=False)["choice"].transform("size")
        rows["choice"] *= offers / rows.groupby("time")["choice"].transform("sum")
    return rows


def rows_of_table(table: Any, kind: str) -> pd.DataFrame:
    """The same from `aggregate_details`, which has rows for instances and none for offers."""
    if not isinstance(table, pd.DataFrame):
        raise ValueError(f"`df` must be a DataFrame, not this {type(table).__name__}.")
    if missing := [name for name in AGGREGATE_COLUMNS if name not in table]:
        raise ValueError(f"`df` lacks `{missing[0]}`, a column of `aggregate_details`.")
    if table.empty:
        raise ValueError("`df` has no rows.")
    table = table.reset_index(drop=True)
    if _kind(kind)[0]:
        return table
    if kind == "bv":  # the probabilities behind one blended value sum to 1
        weight, offers = table["retrieval_probability"], [table["time"], table["option"]]
        share = weight / weight.groupby(offers, sort=False).transform("mean")
        return table.assign(bv=table["blended_value"] * share)
    marks = table[["iteration", "time", "choice"]]  # joined runs repeat their iterations
    decisions = marks[marks.ne(marks.shift()).any(axis=1)]
    options = dict.fromkeys([*([] if "mismatch" in table else table["option"]), *marks["choice"]])
    made = [*zip(decisions["time"], decisions["choice"], strict=True)]
    return pd.DataFrame(
        [(time, option, option == choice) for time, choice in made for option in options],
        columns=["time", "option", "choice"],
    )


def lines(
    rows: pd.DataFrame,
    kind: str,
    include: Iterable[Any] | None,
    exclude: Iterable[Any] | None,
    outcomes: Bounds,
    times: Bounds,
) -> Lines:
    """The label of each line, and its means by time."""
    column, _ = _kind(kind)
    if any(bound is not None and not isinstance(bound, Real) for bound in outcomes):
        raise ValueError(f"`min` and `max` must be numbers or None, not {outcomes}.")
    if column and column not in rows:
        raise ValueError(f"There is no `{kind}` to plot: the run did not match that in part.")
    rows = _between(_between(rows, "utility", outcomes) if column else rows, "time", times)
    for given, wanted in ((include, True), (exclude, False)):
        if given is not None:
            named = [tuple(each) if isinstance(each, list) else each for each in given]
            rows = rows.loc[[(option in named) == wanted for option in rows["option"]]]
    found = []
    for option, own in rows.groupby("option", sort=False):
        if column:
            for outcome, part in own.groupby("utility", sort=False):
                found.append((f"{option}, {outcome}", part.groupby("time")[column].mean()))
        else:
            found.append((str(option), own.groupby("time")[kind].mean()))
    return found


def draw(
    lines: Lines,
    kind: str,
    labels: tuple[str | None, str | None, str | None],
    legend: Any,
    limits: Any,
    filename: Any,
    show: bool | None,
) -> Figure:
    show = filename is None if show is None else show
    if show:
        from matplotlib import pyplot
    figure = pyplot.figure(layout="constrained") if show else Figure(layout="constrained")
    axes, measure = figure.subplots(), _kind(kind)[1]
    for number, (label, means) in enumerate(lines):
        turn, colour = divmod(number, len(PALETTE))
        style: Any = {"color": PALETTE[colour], "linestyle": _DASHES[turn % len(_DASHES)]}
        axes.plot(means.index, means, label=label, marker="o" if len(means) == 1 else "", **style)
    defaults = f"{measure} over time", "Time", measure
    title, x, y = (d if given is None else given for given, d in zip(labels, defaults, strict=True))
    axes.set(title=title, xlabel=x, ylabel=y)
    axes.locator_params(axis="x", integer=True)
    if limits is not None:
        axes.set_ylim(limits)
    elif kind in ("choice", "probability") or kind.endswith(_SIMILARITY):
        axes.set_ylim(-0.05, 1.05)
    if lines and (len(lines) <= _LONGEST_LEGEND if legend is None else legend):
        names = [label for label, _ in lines] if legend in (None, True) else legend
        for text in axes.legend(axes.lines, names).get_texts():
            text.set_parse_math(False)  # an option such as "$5 or $0" stays text
    if filename is not None:
        figure.savefig(filename)
    if show:
        pyplot.show()
    return figure


def df_plot(
    df: pd.DataFrame,
    kind: str,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    include: Iterable[Any] | None = None,
    exclude: Iterable[Any] | None = None,
    min: float | None = None,
    max: float | None = None,
    earliest: float | None = None,
    latest: float | None = None,
    legend: Any = None,
    limits: Any = None,
    filename: Any = None,
    show: bool | None = None,
) -> Figure:
    """Plot a table of `aggregate_details`, such as those of several agents joined.

        df_plot(pd.concat([first.aggregate_details, second.aggregate_details]), "choice")

    The arguments after `kind` are those of `Agent.plot`.

    Args:
        df: The table, with the rows of each choice together, as `pd.concat` leaves them.
        kind: What to plot, as for `Agent.plot`. The table names the option of each instance and
            not the one on offer, so under partial matching `bv` has a line for each of the former.

    Returns:
        The matplotlib figure.
    """
    rows = rows_of_table(df, kind)
    found = lines(rows, kind, include, exclude, (min, max), (earliest, latest))
    return draw(found, kind, (title, xlabel, ylabel), legend, limits, filename, show)
