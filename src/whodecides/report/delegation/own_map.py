"""What `whodecides manage` writes and prints."""

from pathlib import Path

import pandas as pd

from whodecides.delegation.evaluation import coin_tossing, summary
from whodecides.delegation.managers.storage import save_manager
from whodecides.delegation.managers.training import TeamManager
from whodecides.delegation.own_map import SAVED, Comparison, Request
from whodecides.delegation.storage import save_navigator
from whodecides.files import write_table
from whodecides.report.delegation.animation import animate_game
from whodecides.report.delegation.choices import choices_figure
from whodecides.report.style import save_figure
from whodecides.streams import stream

_ALWAYS = ("lengths.csv", "who_acts.png", "who_acts.pdf", "who_acts.csv", "game.gif")


def _agent_files(request: Request) -> dict[str, int]:
    trained = [index for index, name in enumerate(request.agents) if name in ("q", "ibl")]
    return {f"agent_{index + 1}{SAVED}": index for index in trained}


def _manager_files(request: Request, comparison: Comparison) -> dict[str, TeamManager]:
    named = zip(request.managers, comparison.managers, strict=True)
    return {f"manager_{m.name}{SAVED}": m for name, m in named if not name.endswith(SAVED)}


def output_names(request: Request, comparison: Comparison) -> list[str]:
    return [*_ALWAYS, *_agent_files(request), *_manager_files(request, comparison)]


def lengths_table(comparison: Comparison) -> pd.DataFrame:
    """`gap` is the share by which a controller's cost exceeds the best possible."""
    results = comparison.results
    return pd.DataFrame(
        summary(comparison.team, name, result)
        | {"gap": result.reward / results["optimal"].reward - 1}
        for name, result in results.items()
    )


def printed(lengths: pd.DataFrame) -> str:
    percent = dict.fromkeys(("success_rate", "gap"), "{:z.1%}".format)
    return str(lengths.to_string(index=False, formatters=percent, float_format="{:.3f}".format))


def write_comparison(folder: Path, request: Request, comparison: Comparison) -> None:
    team = comparison.team
    for name, index in _agent_files(request).items():
        save_navigator(folder / name, team.agents[index])
    for name, manager in _manager_files(request, comparison).items():
        save_manager(folder / name, manager, comparison.policies[manager.name])
    save_figure(folder / "who_acts.png", *choices_figure(team, comparison.policies))
    shown = comparison.policies or {"random": coin_tossing(team.cost_task())}
    best = max(shown, key=lambda name: comparison.results[name].reward)
    animate_game(folder / "game.gif", team, best, shown[best], stream(request.seed, "animation"))
    write_table(folder / "lengths.csv", lengths_table(comparison))
