"""`whodecides manage`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from whodecides._support.errors import InputError
from whodecides.cli.options import ConfigFiles, Seed, configured, given
from whodecides.delegation.managers.registry import MANAGERS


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
            "default), random, q, ibl, a table, an .npy array or file.py:function. With --cases: "
            "their columns."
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
    cases: Annotated[
        list[Path] | None, Option(help="Learn a rule from a table of cases. May be repeated.")
    ] = None,
    truth: Annotated[
        str | None, Option(help="The cases' right answers. Without it, agents' cells are rewards.")
    ] = None,
    features: Annotated[
        str | None, Option(help="The columns of cases or logs that were known before anyone acted.")
    ] = None,
    people: Annotated[
        str | None, Option(help="The column of cases or logs that says which person acted.")
    ] = None,
    budget: Annotated[
        list[str] | None, Option(help="An agent's greatest share of the cases, as in person=0.1.")
    ] = None,
    rule: Annotated[
        Path | None, Option(help="Assign the cases by the rule that an earlier run saved here.")
    ] = None,
    fallback: Annotated[
        str | None, Option(help="Who acts where the logs cannot tell. By default, the best alone.")
    ] = None,
    start: Annotated[str | None, Option(help="ROW,COLUMN from 0, or a table's state.")] = None,
    goal: Annotated[str | None, Option(help="ROW,COLUMN, from 0.")] = None,
    error_cells: Annotated[
        int | None, Option(help="Add so many of each kind to a map, at random.")
    ] = None,
    error_share: Annotated[
        float | None,
        Option(help="Each agent errs in its own random share of a task's states."),
    ] = None,
    env_options: Annotated[
        str | None, Option(help="For gymnasium.make, such as map_name=8x8,is_slippery=false.")
    ] = None,
    max_steps: Annotated[
        int | None, Option(help="The step limit. By default it suits the task.")
    ] = None,
    games: Annotated[int | None, Option(help="Training games for each manager.")] = None,
    navigator_games: Annotated[
        int | None, Option(help="Training games for each q or ibl agent.")
    ] = None,
    handover_cost: Annotated[
        float | None, Option(help="For each change of agent, in steps or in the task's reward.")
    ] = None,
    step_costs: Annotated[
        str | None, Option(help="The cost of each agent's step or case: 0,0.1, or person=0.1.")
    ] = None,
    seed: Seed = None,
    configfile: ConfigFiles = None,
) -> None:
    """Say who should act where: on your own map or task, or from cases or logs of people.

    An option left out takes its value from `manage` in the config.
    """
    options = given(**locals()) | given(budget=",".join(budget) if budget else None)
    if logs or cases:  # a large file takes a while, and so do the imports
        print(f"Reading the {'cases' if cases else 'logs'}.", file=sys.stderr, flush=True)
    from whodecides.delegation.managing.analysis import open_source
    from whodecides.delegation.managing.settings import ManageSettings
    from whodecides.delegation.managing.source import Delegation

    if rule and out.resolve() in (
        rule.resolve(),
        rule.resolve().parent if rule.is_file() else None,
    ):
        raise InputError("These results would replace the rule's report. Give another --out.")
    chosen = {name: options[name] for name in ManageSettings.model_fields if name in options}
    config = configured(configfile, given(seed=seed, manage=chosen))
    opened = open_source(source, logs or None, cases or None, rule, config.manage, config.seed)
    inputs = [*opened.inputs, *(logs or ()), *(cases or ())]
    with Delegation.reserve(out, inputs, opened.outputs) as folder:
        if opened.description:
            print(opened.description)
        result = opened.analyse()
        result.write(folder.staging)
    print(result.brief())
    print(f"The report is {out / 'report.html'}, with its tables beside it.")
