"""`whodecides trace`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from whodecides.cli.options import Cores


def _grid(meaning: str) -> Any:
    return typer.Option(
        help=meaning, metavar="GRID", rich_help_panel="Parameters: 0.5, or 0.1,0.5, or FROM:TO:STEP"
    )


def _task(meaning: str, metavar: str) -> Any:
    return typer.Option(help=meaning, metavar=metavar, rich_help_panel="The task")


def trace(
    data: Annotated[
        list[Path], typer.Argument(help="Files or folders, with a row for each trial.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("traces"),
    columns: Annotated[
        str | None,
        _task("Your names for participant, trial, choice and outcome.", "choice=deck,..."),
    ] = None,
    attributes: Annotated[
        str | None, _task("Columns of the situation that must match exactly.", "A,B")
    ] = None,
    similarity: Annotated[
        list[str] | None,
        _task(
            "A column that matches in part: by linear, quadratic, equal, or a matrix in a .csv, "
            ".npy or .npz file. May be repeated.",
            "COLUMN=HOW",
        ),
    ] = None,
    weights: Annotated[
        str | None, _task("Factors on such columns' penalties. By default 1.", "COLUMN=0.5,...")
    ] = None,
    known: Annotated[
        str | None, _task("Rows that are in memory from the start.", "COLUMN=VALUE")
    ] = None,
    options: Annotated[
        str | None, _task("What could be chosen. By default, all that anyone chose.", "A,B")
    ] = None,
    payoffs_by: Annotated[
        str | None,
        _task("Columns on which an option's outcomes depend. By default, the attributes.", "A,B"),
    ] = None,
    decay: Annotated[str | None, _grid("By default 0 to 5.")] = None,
    noise: Annotated[str | None, _grid("By default 0.05 to 1.5.")] = None,
    temperature: Annotated[str | None, _grid("Of blending. By default noise × √2.")] = None,
    mismatch_penalty: Annotated[str | None, _grid("By default 1 to 10.")] = None,
    default_utility: Annotated[
        str | None, _grid("By default, the largest outcome plus a tenth of its size.")
    ] = None,
    choice_temperature: Annotated[
        str | None, _grid("Of a softmax over the blended values. By default 0: the highest wins.")
    ] = None,
    lapse: Annotated[
        str | None, _grid("The chance of a random choice. By default 0.01 to 0.9.")
    ] = None,
    draws: Annotated[int, typer.Option(min=1, help="Draws of the noise on each trial.")] = 1000,
    curve: Annotated[
        str | None,
        typer.Option(
            help="What the group's learning curve follows: choice, outcome or none. By default "
            "outcome if there are attributes, and otherwise choice."
        ),
    ] = None,
    recovery: Annotated[
        bool, typer.Option(help="Check that simulated people are recovered.")
    ] = True,
    all_scores: Annotated[
        bool, typer.Option("--all-scores", help="Also write each person's score at every setting.")
    ] = False,
    seed: Annotated[int, typer.Option(help="The source of all randomness.")] = 0,
    cores: Cores = None,
) -> None:
    """Fit an instance-based learning model to each person's choices, by model tracing."""
    given = dict(locals())
    from whodecides.jobs.trace_command import run
    from whodecides.jobs.trace_inputs import Request

    print(run(Request(**given)))
