"""The names and looks of scenarios and controllers in figures."""

import re
from collections.abc import Sequence
from typing import Any

from whodecides.delegation.managers.registry import MANAGERS
from whodecides.delegation.scenarios import Rates, scenario_label
from whodecides.report.style import BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION, YELLOW

_KINDS = {"q": "Q", "ibl": "IBL", "shortest": "shortest path"}
AGENT_COLOURS = (ORANGE, SKY, GREEN, VERMILION, PURPLE, BLUE, YELLOW, "#999933", "#882255")
_LEARNERS = ((BLUE, "o", "-"), (ORANGE, "s", "-"), (VERMILION, "^", "-"), (GREEN, "D", "-"))
_MANAGERS = dict(zip(MANAGERS, _LEARNERS, strict=False)) | {
    "random": (PURPLE, "x", ":"),
    "optimal": (BLACK, "", "--"),
}


def panel_title(index: int, rates: Rates) -> str:
    return f"({chr(ord('a') + index % 26)}) Error rates {scenario_label(rates)}"


def controller_label(controller: str, team: Sequence[str]) -> str:
    if controller.startswith("solo_"):
        number = int(controller.removeprefix("solo_"))
        return f"Agent {number} alone ({_KINDS.get(team[number - 1], team[number - 1])})"
    names = {"ibl": "IBL manager", "random": "Random manager", "optimal": "Best possible manager"}
    return names.get(controller, controller)


def controller_style(controller: str) -> dict[str, Any]:
    """A user's own manager is grey, with its initial as the marker."""
    initial = controller[0] if controller[0].isascii() and controller[0].isalpha() else "?"
    colour, marker, line = _MANAGERS.get(controller, (GREY, f"${initial}$", "-"))
    if re.fullmatch(r"solo_[1-9]", controller):
        index = int(controller[-1]) - 1
        colour, marker, line = AGENT_COLOURS[index], "s^vD<>ph*"[index], "-"
    return {"color": colour, "marker": marker, "linestyle": line, "markersize": 4}


def legend_below(figure: Any, columns: int) -> None:
    """One legend for all panels."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
