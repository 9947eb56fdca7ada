"""Who should act in a task: on its map if it has one, and in the states that matter most."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from whodecides.delegation.choices import CLEAR, TOO_THIN, UNCLEAR
from whodecides.delegation.page.scenarios import AGENT_COLOURS
from whodecides.delegation.tasks.named import NamedTask
from whodecides.report.style import BLACK, BOLD, new_figure

_BARS, _MOST_LETTERED = 15, 400
_NO_CHOICE, _EITHER, _THIN = "#404040", "#F2F2F2", "#B0B0B0"


def _called(agent: str) -> str:
    return f"Agent {agent}" if agent[0].isdigit() else agent


def _one_row_a_state(states: pd.DataFrame, colours: Mapping[str, str]) -> pd.DataFrame:
    """With costs, the agent most often in control there stands for the state."""
    rows = states.sort_values("visits", kind="stable").drop_duplicates("state", keep="last")
    colour = rows["agent"].str.partition(" or ")[0].map(colours)
    colour = rows["agent"].map(colours).fillna(colour).fillna(_EITHER)
    if "evidence" in rows:
        colour = colour.where(rows["evidence"] == CLEAR, _EITHER)
        colour = colour.mask(rows["evidence"] == TOO_THIN, _THIN)
    return rows.assign(colour=colour).sort_index()


def _draw_map(axes: Any, cells: pd.DataFrame) -> None:
    image = np.tile(to_rgb(_NO_CHOICE), (cells["row"].max() + 1, cells["column"].max() + 1, 1))
    image[cells["row"], cells["column"]] = [to_rgb(c) for c in cells["colour"].fillna(_NO_CHOICE)]
    axes.imshow(image, interpolation="nearest")
    for cell in cells.itertuples() if len(cells) <= _MOST_LETTERED else ():
        place, ink = (cell.column, cell.row), "white" if pd.isna(cell.colour) else BLACK
        axes.text(*place, cell.sign, ha="center", va="center", color=ink, size=9, **BOLD)
        if not cell.panel and pd.notna(cell.colour):
            axes.text(cell.column - 0.45, cell.row - 0.42, cell.state, va="top", size=6.5)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.spines[:].set_visible(True)


def _draw_bars(axes: Any, rows: pd.DataFrame) -> None:
    rows = rows.assign(size=rows["advantage"].abs() * rows["visits"]).query("size > 0")
    top = rows.nlargest(_BARS, "size")
    places, length = np.arange(len(top)), top["advantage"] * top["visits"]
    axes.barh(places, length, color=list(top["colour"]), edgecolor=BLACK, linewidth=0.4)
    if "low" in top:
        axes.hlines(places, top["low"] * top["visits"], top["high"] * top["visits"], color=BLACK)
    names = [
        f"{s[:40]}: {_called(a)[:24]}" for s, a in zip(top["state"], top["agent"], strict=True)
    ]
    axes.set_yticks(places, names)
    axes.set(ylim=(max(len(top), 4) - 0.5, -0.5), ylabel="State: who should act")
    axes.set(title="Where it matters most", xlabel="Reward at stake in a game (advantage × visits)")
    if top.empty:
        axes.text(
            0.5, 0.5, "No state's choice is seen to matter", ha="center", transform=axes.transAxes
        )


def _legend(figure: Figure, rows: pd.DataFrame, colours: Mapping[str, str], mapped: bool) -> None:
    entries = {_called(name): colour for name, colour in colours.items()}
    if "evidence" in rows:
        entries[UNCLEAR.capitalize()] = _EITHER
        entries |= {"Logs too thin": _THIN} if mapped else {}
    elif mapped:
        entries["Either"] = _EITHER
    entries |= {"Nobody acts here": _NO_CHOICE} if mapped else {}
    handles = [Patch(facecolor=c, edgecolor=BLACK, lw=0.4, label=n) for n, c in entries.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=min(len(entries), 5))


def task_figure(
    states: pd.DataFrame, agents: Sequence[str], task: NamedTask | None
) -> tuple[Figure, pd.DataFrame]:
    colours = dict(zip(agents, AGENT_COLOURS, strict=False))
    rows, panels = _one_row_a_state(states, colours), []
    if task and task.layout is not None:
        cells = task.layout.assign(state=task.states).merge(rows, "left", "state")
        panels = [
            own for _, own in cells.groupby("panel", sort=False) if own["agent"].notna().any()
        ]
    columns = 4 if len(panels) > 1 else 1
    size = (12.5, 8) if len(panels) > 1 else (11, 5) if panels else (7.5, 5)
    figure, bars = new_figure(size=size)
    if panels:
        bars.remove()
        halves: Any = figure.add_gridspec(1, 2, width_ratios=(2 if len(panels) > 1 else 1.4, 1))
        left, right = halves
        places = left.subgridspec(-(-len(panels) // columns), columns)
        bars = figure.add_subplot(right)
        for place, own in zip(places, panels, strict=False):
            axes = figure.add_subplot(place)
            _draw_map(axes, own)
            if title := own["panel"].iloc[0]:
                axes.set_title(title, size=9)
                axes.set(xticks=[], yticks=[])
            else:
                axes.set(title="Who should act, by state", xlabel="Column", ylabel="Row")
    _draw_bars(bars, rows)
    _legend(figure, rows, colours, bool(panels))
    return figure, rows.drop(columns="colour")
