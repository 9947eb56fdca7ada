"""`manage` on a Gymnasium task, or on a table of transitions."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from whodecides._support.errors import InputError, naming
from whodecides._support.folders import output_folder
from whodecides._support.provenance import digests_of
from whodecides._support.streams import stream_key
from whodecides.delegation.choices import best_choices, tie_tolerance, who_should_act
from whodecides.delegation.comparison import compare, untrained_managers
from whodecides.delegation.grids.erring import checked_error_rates
from whodecides.delegation.page.comparison import write_comparison
from whodecides.delegation.page.task_choices import task_figure
from whodecides.delegation.policies import erring
from whodecides.delegation.tasks.agents import (
    KINDS,
    LEARNERS,
    check_memory,
    given_policy,
    learnt_policy,
)
from whodecides.delegation.tasks.environments import gymnasium_task
from whodecides.delegation.tasks.files import USUAL_LIMIT, read_task
from whodecides.delegation.tasks.named import NamedTask
from whodecides.delegation.teams import Team
from whodecides.jobs.manage.request import (
    RESULTS,
    Request,
    manager_files,
    save_managers,
    training_of,
    warn,
)
from whodecides.learning.solver import evaluate

_MANAGER_GAMES, _AGENT_GAMES = 5000, 20_000


def _env_options(text: str | None) -> dict[str, Any]:
    try:
        options = yaml.safe_load(f"{{{(text or '').replace('=', ': ')}}}")
    except yaml.YAMLError:
        options = None
    if not isinstance(options, dict) or None in options.values():
        raise InputError(f"--env-options: cannot read `{text}`. Write it as is_slippery=false.")
    return options


def named_task(request: Request) -> NamedTask:
    request.refuse("goal", "error_cells", because="is for a map, not a task")
    source = str(request.source)
    if Path(source).exists():
        request.refuse("env_options", because="is for a Gymnasium id, not a file")
        start = request.start and [name.strip() for name in request.start.split(",")]
        return read_task(source, start, request.max_steps or USUAL_LIMIT)
    request.refuse("start", because="cannot change a Gymnasium task")
    return gymnasium_task(source, _env_options(request.env_options), request.max_steps)


def _entries(request: Request) -> list[str]:
    rates = request.error_rates
    if rates is None:
        request.refuse("error_share", because="needs --error-rates")
    else:
        with naming("--error-rates"):
            checked_error_rates(rates)
    if not (entries := request.agents or ["best"] * len(rates or ())):
        raise InputError("A task needs --agents, such as first.csv,second.csv, or --error-rates.")
    if rates and len(rates) != len(entries):
        raise InputError(
            f"--agents has {len(entries)} and --error-rates {len(rates)}. Give one each."
        )
    return entries


def _team(request: Request, named: NamedTask, policies: list[NDArray[np.float64]]) -> Team:
    share = 1.0 if request.error_share is None else request.error_share
    if request.error_rates:
        policies = [
            erring(named.task, policy, rate, share, stream_key(request.seed, "agent", number))
            for number, (policy, rate) in enumerate(zip(policies, request.error_rates, strict=True))
        ]
    costs = request.costs(len(policies))
    with naming("--agents"):
        return Team.from_task(named.task, policies, costs=costs)


def _time_matters(team: Team, best: float) -> list[str]:
    fixed = evaluate(team.cost_task(), best_choices(team)).reward
    sentence = (
        f"The best manager changes its choices as time runs out. It earns {best:.4g} a game, and "
        f"following states.csv throughout earns {fixed:.4g}."
    )
    return [sentence] * (best - fixed > max(0.01 * abs(best), tie_tolerance(team)))


def manage_task(request: Request) -> str:
    """Returns what to print."""
    named, entries, files = named_task(request), _entries(request), request.files(KINDS)
    with naming("--agents"):
        policies = [given_policy(entry, named) for entry in entries]
    team, task = _team(request, named, policies), named.task
    games, lessons = request.games or _MANAGER_GAMES, request.navigator_games or _AGENT_GAMES
    if "ibl" in entries:
        check_memory(task, lessons)
    managers = untrained_managers(request.learning_managers, team, games, request.seed)
    learners = {n: f"agent_{n}.npy" for n, kind in enumerate(entries, 1) if kind in LEARNERS}
    names = [*RESULTS, "lengths.csv", *learners.values(), *manager_files(managers)]
    digests = digests_of(files)
    with output_folder(request.out, "manage", inputs=files, names=names) as folder:
        setting = (
            f"{request.source}: {task.states:,} states, {task.actions:,} actions and a limit of "
            f"{task.max_steps:,} steps. Agents: {', '.join(entries)}."
        ) + training_of(managers, games)
        print(setting)
        alike = not learners and (team.move_chances() == team.move_chances()[:, :1]).all()
        warnings = warn([*named.notes, *["The agents act alike in every state."] * bool(alike)])
        for number, name in learners.items():
            kind = entries[number - 1]
            policies[number - 1] = learnt_policy(kind, task, lessons, *request.lesson(number, kind))
            np.save(folder.staging / name, policies[number - 1])
        team = _team(request, named, policies) if learners else team

        found = compare(team, managers, games)
        warnings += warn(_time_matters(team, found.results["optimal"].reward))
        save_managers(folder.staging, managers, found)
        states = who_should_act(team)
        states["state"] = np.array(named.states)[states["state"]]
        drawn = task_figure(states, team.names, named)
        return write_comparison(
            folder.staging, setting, found.table(), states, drawn, digests, warnings
        )
