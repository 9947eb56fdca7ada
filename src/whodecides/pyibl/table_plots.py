"""`df_plot`, apart from plots.py so that importing it loads neither pandas nor matplotlib."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def df_plot(
    df: "pd.DataFrame",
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
) -> "Figure":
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
    from whodecides.pyibl import plots

    rows = plots.rows_of_table(df, kind)
    lines = plots.lines(rows, kind, include, exclude, (min, max), (earliest, latest))
    return plots.draw(lines, kind, (title, xlabel, ylabel), legend, limits, filename, show)
