"""`manage`, and the choice of the kind of source that it was given."""

import os
from typing import Any

from whodecides._support.checks import require, whole_number
from whodecides._support.errors import InputError
from whodecides._support.settings import parse
from whodecides.delegation.grids.grid import Grid, is_map
from whodecides.delegation.managing.agents import OnMap, OnTask
from whodecides.delegation.managing.comparison import KnownTeam
from whodecides.delegation.managing.settings import ManageSettings
from whodecides.delegation.managing.source import Delegation, Source
from whodecides.delegation.teams import Team


def open_source(
    given: Any, logs: Any, cases: Any, rule: Any, settings: ManageSettings, seed: int
) -> Source:
    """Read and check all that `manage` was given, and do none of the work yet."""
    if cases is not None:
        from whodecides.delegation.managing import from_cases  # scikit-learn is slow to import

        require(given is None and logs is None, "--cases goes with no map, task or --logs.")
        if rule is None:
            return from_cases.OldCases(cases, settings, seed)
        return from_cases.NewCases(cases, rule, settings, seed)
    require(rule is None, "--rule needs the new cases. Give them with --cases.")
    given = os.fspath(given) if isinstance(given, os.PathLike) else given
    on_map = isinstance(given, Grid) or (isinstance(given, str) and is_map(given))
    if logs is not None and on_map:
        raise InputError(
            "--logs needs a Gymnasium id or a table of transitions, not a map. Leave that out to "
            "estimate the task from the logs."
        )
    if logs is not None:
        from whodecides.delegation.managing.from_logs import Logs

        return Logs(logs, given, settings, seed)
    if given is None:
        raise InputError("Give a map, a Gymnasium id, a table of transitions, --logs or --cases.")
    if isinstance(given, Team):
        settings.allow_only(["managers", "games"], "a team that is already made")
        return KnownTeam(given, settings, seed)
    return (OnMap if on_map else OnTask)(given, settings, seed)


def manage(
    source: Any = None,
    *,
    logs: Any = None,
    cases: Any = None,
    rule: Any = None,
    seed: int = 1,
    **settings: Any,
) -> Delegation:
    """Say who should act where, as `whodecides manage` does.

    Args:
        source: A map (a file or a `Grid`), a task (a Gymnasium id, a task, or a table of
            transitions as a file or a DataFrame), or a `Team`.
        logs: Files or a DataFrame of the agents' episodes. Without a task, that is estimated too.
        cases: Files or a DataFrame with a row for each case, in place of a source and logs.
        rule: A `Rule` or the place of a saved one, to assign new `cases`.
        seed: The source of all randomness.
        **settings: The command's options, such as `error_rates=[0.25, 0.75]` or `games=500`.
            docs/settings.md lists them under `manage`.

    Returns:
        The result, with the tables `lengths` and `states`, or from logs `values`, `states`,
        `agents` and `transitions`. From cases it has a `rule`, and the tables `values`, `curve`
        and `ibl`, or with a rule `assignments`. Its `save(folder)` writes what the command writes.
    """
    chosen = parse(ManageSettings, settings)
    return open_source(source, logs, cases, rule, chosen, whole_number("seed", seed)).analyse()
