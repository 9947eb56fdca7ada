"""The report's section on the managers compared."""

from collections.abc import Mapping

import pandas as pd

from whodecides.delegation.managers.registry import ALWAYS_SHOWN, MANAGERS
from whodecides.delegation.scenarios import by_scenario, rate_columns, scenario_label
from whodecides.delegation.settings import for_team
from whodecides.papers.delegation.summaries import over_grids
from whodecides.papers.managers.settings import RivalSettings
from whodecides.report.page import Section, heading, paragraph, picture, table

_BANDS = "Lines are means over grids, and bands one standard error either side."
_KNOWLEDGE = {
    **{name: manager.uses for name, manager in MANAGERS.items()},
    "optimal": "The agents' policies, their error rates and the error cells. It does not learn.",
    "random": "Nothing.",
}


def _learning_table(learning: pd.DataFrame, early: int) -> pd.DataFrame:
    means = over_grids(
        learning[learning["controller"] != "optimal"], ["level", "games"], ["gap", "steps_lost"]
    )
    rows = []
    for rates, scenario in by_scenario(means).items():
        for name, own in scenario.groupby("controller", sort=False):
            last = own.loc[own["games"].where(own["level"] == own["level"].max()).idxmax()]
            rows.append(
                {
                    "error rates": scenario_label(rates),
                    "manager": name,
                    "early gap, worst level (%)": 100 * own[own["games"] == early]["gap"].max(),
                    "final gap (%)": 100 * last["gap"],
                    "steps lost": round(last["steps_lost"]),
                }
            )
    return pd.DataFrame(rows)


def _change_table(change: pd.DataFrame) -> pd.DataFrame:
    means = over_grids(
        change[~change["controller"].isin(ALWAYS_SHOWN)], ["games"], ["gap", "steps_lost"]
    )
    rows = []
    for name, own in means.groupby("controller", sort=False):
        halved = own[own["gap"] <= own["gap"].iloc[0] / 2]["games"]
        rows.append(
            {
                "manager": name,
                "gap at the change (%)": 100 * own["gap"].iloc[0],
                "halved by game": f"{halved.min():,}" if len(halved) else "not halved",
                "final gap (%)": 100 * own["gap"].iloc[-1],
                "steps lost": round(own["steps_lost"].iloc[-1]),
            }
        )
    return pd.DataFrame(rows)


def _ranked(values: pd.Series, form: str) -> str:
    return ", ".join(
        f"`{name}` {form.format(value)}" for name, value in values.sort_values().items()
    )


def rival_section(
    tables: Mapping[str, pd.DataFrame], figures: Mapping[str, str], settings: RivalSettings
) -> Section:
    learning, costs, change = (tables[name] for name in ("managers", "costs", "change"))
    early, level, games = settings.early_games, learning["level"].max(), learning["games"].max()
    learnt, adapted = _learning_table(learning, early), _change_table(change)
    worst = learnt.groupby("manager").max(numeric_only=True)
    priced = over_grids(costs, ["handover_cost"], ["mean_length", "handovers", "mean_cost"])
    priced = priced.loc[:, "controller":"mean_cost"]
    dearest = priced[priced["handover_cost"] == priced["handover_cost"].max()].set_index(
        "controller"
    )
    size = len(rate_columns(change))
    before, after = (for_team(r, size) for r in (settings.change.before, settings.change.after))
    shift = f"error rates change from {scenario_label(before)} to {scenario_label(after)}"
    return Section(
        title="Other managers, costs and change",
        findings=[
            f"Above the best possible manager after {early:,} games, at the worst level and "
            f"scenario: {_ranked(worst['early gap, worst level (%)'], '{:z.1f} %')}.",
            f"After {games:,} games at level {level}, in the worst scenario: "
            f"{_ranked(worst['final gap (%)'], '{:z.1f} %')}.",
            f"When a handover costs {priced['handover_cost'].max():g} steps, a game costs: "
            f"{_ranked(dearest['mean_cost'], '{:.1f}')}.",
            f"Steps lost in {settings.change.games_after:,} games after {shift}: "
            f"{_ranked(adapted.set_index('manager')['steps lost'], '{:,}')}.",
        ],
        blocks=[
            table(
                pd.DataFrame(_KNOWLEDGE.items(), columns=["manager", "what it uses"]),
                "No learning manager sees the moves or the error cells.",
            ),
            heading("How fast they learn"),
            paragraph(
                "The gap is the exact expected length with learning off, over the best possible "
                "one, less 1. Steps lost are the steps really played, less the optimum's "
                "expectation, so luck can take them below 0."
            ),
            picture(
                figures["managers"],
                f"Learning curves, and the early gap at each level. {_BANDS}",
                alt="Line charts of each manager's gap and steps lost against games played, and "
                "of its early gap against the level, with a column for each scenario.",
            ),
            table(
                learnt,
                f"Early is {early:,} games. Final is {games:,}, at level {level}.",
                decimals=2,
            ),
            heading("Handovers and time that cost"),
            picture(
                figures["costs"],
                f"After {settings.costs.games:,} games at level {level}. A step by each agent "
                f"costs an added {scenario_label(for_team(settings.costs.steps, size))}. {_BANDS}",
                alt="Game length against handovers, and total cost against the cost of a handover, "
                "for each manager and each agent alone.",
            ),
            table(priced, "Means over grids.", decimals=2, folded=True),
            heading("An agent that changes"),
            picture(
                figures["change"],
                f"After {settings.change.games_before:,} games, {shift}. {_BANDS}",
                alt="Line charts of each manager's gap and steps lost against games since the "
                "change.",
            ),
            table(adapted, "Gaps are checked after 1, 2, 5, 10, … games.", decimals=2),
        ],
    )
