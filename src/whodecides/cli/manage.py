"""`whodecides manage`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer
from typer import Option

from whodecides.errors import InputError

Value = TypeVar("Value")
_MOST_GAMES = 100_000_000


def _listed(text: str, option: str, convert: Callable[[str], Value], example: str) -> list[Value]:
    try:
        return [convert(part.strip()) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option}: cannot read `{text}`. Write it as {example}.") from None


def _cell(text: str | None, option: str) -> tuple[int, int] | None:
    if text is None:
        return None
    if len(numbers := _listed(text, option, int, "ROW,COLUMN")) != 2:
        raise InputError(f"{option}: `{text}` is not two numbers. Write it as ROW,COLUMN.")
    return numbers[0], numbers[1]


def _refuse_overwriting(inputs: list[str], outputs: list[Path]) -> None:
    for given in map(Path, inputs):
        if given.exists() and any(file.exists() and file.samefile(given) for file in outputs):
            raise InputError(f"This run would overwrite its input {given}. Choose another --out.")


def manage(
    map_file: Annotated[Path, typer.Argument(metavar="MAP", help="A text map, or MovingAI's.")],
    error_rates: Annotated[str, Option(help="One for each agent, such as 0.25,0.75.")],
    out: Annotated[Path, Option(help="The folder for the results.")],
    agents: Annotated[
        str | None, Option(help="Each is q, ibl, shortest (the default) or a saved .npz file.")
    ] = None,
    managers: Annotated[
        str, Option(help="Any of ibl, q, bandit, planner, file.py:Class or a saved .npz file.")
    ] = "ibl,planner",
    start: Annotated[str | None, Option(help="ROW,COLUMN, from 0.")] = None,
    goal: Annotated[str | None, Option(help="ROW,COLUMN, from 0.")] = None,
    error_cells: Annotated[
        int, Option(min=0, max=10_000, help="Add so many error cells of each kind, at random.")
    ] = 0,
    max_steps: Annotated[
        int | None, Option(min=1, max=100_000, help="The step limit. By default it suits the map.")
    ] = None,
    games: Annotated[
        int | None,
        Option(min=1, max=_MOST_GAMES, help="For each manager: 20,000, or fewer on a long path."),
    ] = None,
    navigator_games: Annotated[
        int, Option(min=1, max=_MOST_GAMES, help="Training games for each q or ibl agent.")
    ] = 150_000,
    handover_cost: Annotated[
        float | None, Option(help="For each change of agent, in steps.")
    ] = None,
    step_costs: Annotated[
        str | None, Option(help="The added cost of a step by each agent, such as 0,0.1.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The source of all randomness.")] = 1,
) -> None:
    """Compare managers on your own map, and show who should act in each cell."""
    from whodecides.delegation import Costs, add_error_cells, read_map
    from whodecides.delegation.grids import sizing
    from whodecides.delegation.own_map import Request, compare, rehearse, unlearnt
    from whodecides.jobs.outputs import claim_folder
    from whodecides.report.delegation import own_map
    from whodecides.settings.delegation import GameSettings

    rates = _listed(error_rates, "--error-rates", float, "0.25,0.75")
    grid = read_map(map_file, _cell(start, "--start"), _cell(goal, "--goal"))
    limit = max_steps or sizing.default_step_limit(grid)
    if limit < grid.shortest_path:
        raise InputError(f"--max-steps: the shortest path is {grid.shortest_path} steps. Raise it.")
    by_agent = _listed(step_costs, "--step-costs", float, "0,0.1") if step_costs else []
    named = _listed(managers, "--managers", str, "ibl,planner")
    request = Request(
        add_error_cells(grid, error_cells, len(rates), seed),
        rates,
        _listed(agents, "--agents", str, "q,ibl") if agents else ["shortest"] * len(rates),
        [name for name in named if name not in ("random", "optimal")],  # these are always shown
        GameSettings(max_steps=limit),
        Costs(handover_cost or 0, by_agent) if by_agent or handover_cost is not None else None,
        navigator_games,
        games or sizing.default_manager_games(grid),
        seed,
    )
    rehearsed = rehearse(request)
    names = own_map.output_names(request, rehearsed)
    _refuse_overwriting([str(map_file), *request.agents, *named], [out / name for name in names])
    claim_folder(out, names)
    print(
        f"{len(grid.cells):,} open cells, a shortest path of {grid.shortest_path:,} steps and a "
        f"limit of {limit:,}. Agents: {', '.join(request.agents)}. "
        f"New managers play {request.manager_games:,} games."
    )
    comparison = compare(request, rehearsed)
    own_map.write_comparison(out, request, comparison)
    print(own_map.printed(own_map.lengths_table(comparison)))
    for warning in unlearnt(comparison.team):
        print(f"Warning: {warning}", file=sys.stderr)
    if set(request.grid.signs) <= set(".SG"):
        print("Warning: the map has no error cells. --error-cells adds some.", file=sys.stderr)
    print(f"Wrote {', '.join(names)} to {out}.")
