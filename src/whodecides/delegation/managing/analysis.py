"""`manage`, and the choice of the kind of source that it was given."""

import os
from typing import Any

from whodecides._support.checks import whole_number
from whodecides._support.errors import InputError
from whodecides._support.settings import parse
from whodecides.delegation.grids.grid import Grid, is_map
from whodecides.delegation.managing.agents import OnMap, OnTask
from whodecides.delegation.managing.comparison import KnownTeam
from whodecides.delegation.managing.from_logs import Logs
from whodecides.delegation.managing.settings import ManageSettings
from whodecides.delegation.managing.source import Delegation, Source
from whodecides.delegation.teams import Team


def open_source(given: Any, logs: Any, settings: ManageSettings, seed: int) -> Source:
    """Read and check all that `manage` was given, and do none of the work yet."""
    given = os.fspath(given) if isinstance(given, os.PathLike) else given
    on_map = isinstance(given, Grid) or (isinstance(given, str) and is_map(given))
    if logs is not None and on_map:
        raise InputError(
            "--logs needs a Gymnasium id or a table of transitions, not a map. Leave that out to "
            "estimate the task from the logs."
        )
    if logs is not None:
        return Logs(logs, given, settings, seed)
    if given is None:
        raise InputError("Give a map, a Gymnasium id, a table of transitions, or --logs.")
    if isinstance(given, Team):
        settings.allow_only(["managers", "games"], "a team that is already made")
        return KnownTeam(given, settings, seed)
    return (OnMap if on_map else OnTask)(given, settings, seed)


def manage(source: Any = None, *, logs: Any = None, seed: int = 1, **settings: Any) -> Delegation:
    """Say who should act where, as `whodecides manage` does.

    Args:
        source: A map (a file or a `Grid`), a task (a Gymnasium id, a task, or a table of
            transitions as a file or a DataFrame), or a `Team`.
        logs: Files or a DataFrame of the agents' episodes. Without a task, that is estimated too.
        seed: The source of all randomness.
        **settings: The command's options, such as `error_rates=[0.25, 0.75]` or `games=500`.
            docs/settings.md lists them under `manage`.

    Returns:
        The result, with the tables `lengths` and `states`, or from logs `values`, `states`,
        `agents` and `transitions`. Its `save(folder)` writes what the command writes.
    """
    chosen = parse(ManageSettings, settings)
    return open_source(source, logs, chosen, whole_number("seed", seed)).analyse()
