"""`manage` on a gridworld."""

from typing import get_args

from whodecides._support.errors import InputError, naming
from whodecides._support.folders import output_folder
from whodecides._support.provenance import digests_of
from whodecides.delegation.choices import cell_shares, who_should_act
from whodecides.delegation.comparison import compare, untrained_managers
from whodecides.delegation.grids import sizing
from whodecides.delegation.grids.agents import (
    check_memory,
    given_navigator,
    learnt_navigator,
    unlearnt,
)
from whodecides.delegation.grids.erring import checked_error_rates
from whodecides.delegation.grids.generation import add_error_cells
from whodecides.delegation.grids.grid import Cell
from whodecides.delegation.grids.maps import read_map
from whodecides.delegation.page.animation import animate_game
from whodecides.delegation.page.choices import choices_figure
from whodecides.delegation.page.comparison import write_comparison
from whodecides.delegation.settings import GameSettings, NavigatorKind, NavigatorSettings
from whodecides.delegation.storage import SAVED, save_navigator
from whodecides.delegation.teams import Team
from whodecides.jobs.manage.request import (
    RESULTS,
    Request,
    manager_files,
    save_managers,
    training_of,
    warn,
)


def _cell(text: str | None, option: str) -> Cell | None:
    if text is None:
        return None
    try:
        row, column = map(int, text.split(","))
    except ValueError:
        raise InputError(
            f"{option}: `{text}` is not two numbers. Write it as ROW,COLUMN."
        ) from None
    return row, column


def _untrained_team(request: Request) -> Team:
    if request.error_rates is None:
        raise InputError("A map needs --error-rates, one for each agent, such as 0.25,0.75.")
    ends = _cell(request.start, "--start"), _cell(request.goal, "--goal")
    grid = read_map(str(request.source), *ends)
    limit = request.max_steps or sizing.default_step_limit(grid)
    if limit < grid.shortest_path:
        raise InputError(f"--max-steps: the shortest path is {grid.shortest_path} steps. Raise it.")
    with naming("--error-rates"):
        rates = checked_error_rates(request.error_rates)
    with naming("--error-cells"):
        grid = add_error_cells(grid, request.error_cells or 0, len(rates), request.seed)
    with naming("--error-rates"):
        Team(grid, rates)
    costs = request.costs(len(rates))
    with naming("--agents"):
        agents = [given_navigator(entry, grid) for entry in request.agents or ()]
        return Team(grid, rates, agents or None, game=GameSettings(max_steps=limit), costs=costs)


def manage_map(request: Request) -> str:
    """Returns what to print."""
    request.refuse("error_share", "env_options", because="is for a task, not a map")
    team = _untrained_team(request)
    kinds = request.agents or ["shortest"] * team.size
    grid, files = team.grid, request.files(get_args(NavigatorKind))
    games = request.games or sizing.default_manager_games(grid)
    lessons = request.navigator_games or NavigatorSettings().games
    if "ibl" in kinds:
        check_memory(grid, team.game.max_steps, lessons)
    managers = untrained_managers(request.learning_managers, team, games, request.seed)
    learners = {n: f"agent_{n}{SAVED}" for n, kind in enumerate(kinds, 1) if kind in ("q", "ibl")}
    names = [*RESULTS, "lengths.csv", "game.gif", *learners.values(), *manager_files(managers)]
    digests = digests_of(files)
    with output_folder(request.out, "manage", inputs=files, names=names) as folder:
        setting = (
            f"{len(grid.cells):,} open cells, a shortest path of {grid.shortest_path:,} steps and "
            f"a limit of {team.game.max_steps:,}. Agents: {', '.join(kinds)}."
        ) + training_of(managers, games)
        print(setting)
        harmless = set(grid.signs) <= set(".SG")
        warnings = warn(["The map has no error cells. --error-cells adds some."] * harmless)
        agents = list(team.agents)
        for number, name in learners.items():
            kind = kinds[number - 1]
            agent = learnt_navigator(kind, grid, team.game, lessons, *request.lesson(number, kind))
            agents[number - 1] = agent
            save_navigator(folder.staging / name, agent)
        team = Team(grid, team.error_rates, agents, game=team.game, costs=team.costs)
        warnings += warn(unlearnt(team))

        found = compare(team, managers, games)
        save_managers(folder.staging, managers, found)
        animate_game(folder.staging / "game.gif", team, *found.example_game(request.seed))
        states = who_should_act(team)
        states.insert(1, "row", grid.cells[states["state"], 0])
        states.insert(2, "column", grid.cells[states["state"], 1])
        drawn = choices_figure(grid, cell_shares(team, found.policies))
        return write_comparison(
            folder.staging, setting, found.table(), states, drawn, digests, warnings
        )
