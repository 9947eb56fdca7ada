"""`whodecides manage`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer
from typer import Option

from whodecides._support.errors import InputError
from whodecides.delegation.managers.registry import MANAGERS, MOST_GAMES

Value = TypeVar("Value")


def _listed(text: str | None, option: str, convert: Callable[[str], Value]) -> list[Value] | None:
    try:
        return [convert(part.strip()) for part in text.split(",")] if text else None
    except ValueError:
        raise InputError(f"{option}: cannot read `{text}`. Write it as 0.25,0.75.") from None


def manage(
    source: Annotated[
        str | None,
        typer.Argument(metavar="TASK", help="A map, a Gymnasium id, or a table of transitions."),
    ] = None,
    *,
    out: Annotated[Path, Option(help="The folder for the results.")],
    error_rates: Annotated[
        str | None, Option(help="One for each agent, such as 0.25,0.75.")
    ] = None,
    agents: Annotated[
        str | None,
        Option(
            help="On a map: shortest (the default), q, ibl or a saved .npz. On a task: best (the "
            "default), random, q, ibl, a table, an .npy array or file.py:function."
        ),
    ] = None,
    managers: Annotated[
        str | None,
        Option(
            help=f"Any of {', '.join(MANAGERS)}, file.py:Class or a saved .npz file.",
            show_default="ibl,planner",
        ),
    ] = None,
    logs: Annotated[
        list[Path] | None, Option(help="Take the agents from a table of episodes. May be repeated.")
    ] = None,
    fallback: Annotated[
        str | None, Option(help="Who acts where the logs cannot tell. By default, the best alone.")
    ] = None,
    start: Annotated[str | None, Option(help="ROW,COLUMN from 0, or a table's state.")] = None,
    goal: Annotated[str | None, Option(help="ROW,COLUMN, from 0.")] = None,
    error_cells: Annotated[
        int | None, Option(min=0, max=10_000, help="Add so many of each kind to a map, at random.")
    ] = None,
    error_share: Annotated[
        float | None,
        Option(min=0, max=1, help="Each agent errs in its own random share of a task's states."),
    ] = None,
    env_options: Annotated[
        str | None, Option(help="For gymnasium.make, such as map_name=8x8,is_slippery=false.")
    ] = None,
    max_steps: Annotated[
        int | None, Option(min=1, max=100_000, help="The step limit. By default it suits the task.")
    ] = None,
    games: Annotated[
        int | None, Option(min=1, max=MOST_GAMES, help="Training games for each manager.")
    ] = None,
    navigator_games: Annotated[
        int | None, Option(min=1, max=MOST_GAMES, help="Training games for each q or ibl agent.")
    ] = None,
    handover_cost: Annotated[
        float | None, Option(help="For each change of agent, in steps or in the task's reward.")
    ] = None,
    step_costs: Annotated[
        str | None, Option(help="The added cost of a step by each agent, such as 0,0.1.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The source of all randomness.")] = 1,
) -> None:
    """Say who should act where: on your own map or task, or from logs of what people did."""
    from whodecides.delegation.grids.maps import is_map
    from whodecides.jobs.manage.from_logs import manage_logs
    from whodecides.jobs.manage.on_map import manage_map
    from whodecides.jobs.manage.on_task import manage_task
    from whodecides.jobs.manage.request import Request

    request = Request(
        source=source,
        out=out,
        error_rates=_listed(error_rates, "--error-rates", float),
        agents=_listed(agents, "--agents", str),
        managers=_listed(managers, "--managers", str),
        start=start,
        goal=goal,
        error_cells=error_cells,
        error_share=error_share,
        env_options=env_options,
        max_steps=max_steps,
        games=games,
        navigator_games=navigator_games,
        handover_cost=handover_cost,
        step_costs=_listed(step_costs, "--step-costs", float),
        logs=logs or None,
        fallback=fallback,
        seed=seed,
    )
    if logs:
        print(manage_logs(request))
    elif source:
        request.refuse("fallback", because="needs --logs")
        print(manage_map(request) if is_map(source) else manage_task(request))
    else:
        raise InputError("Give a map, a Gymnasium id, a table of transitions, or --logs.")
    print(f"The report is {out / 'report.html'}, with its tables beside it.")
