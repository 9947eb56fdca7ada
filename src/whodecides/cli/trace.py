"""`whodecides trace`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from whodecides.cli.options import ConfigFiles, Cores, Seed, config_files, given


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
    draws: Annotated[
        int | None, typer.Option(help="Of the noise on each trial. By default 1,000.")
    ] = None,
    curve: Annotated[
        str | None,
        typer.Option(
            help="What the group's learning curve follows: choice, outcome or none. By default "
            "outcome if there are attributes, and otherwise choice."
        ),
    ] = None,
    recovery: Annotated[
        bool | None, typer.Option(help="Check that simulated people are recovered. On by default.")
    ] = None,
    all_scores: Annotated[
        bool | None, typer.Option("--all-scores", help="Also write the scores at every setting.")
    ] = None,
    seed: Seed = None,
    configfile: ConfigFiles = None,
    cores: Cores = None,
) -> None:
    """Fit an instance-based learning model to each person's choices, by model tracing.

    An option left out takes its value from `trace` in the config.
    """
    typed = given(**locals() | {"known": known and [known]})  # its commas part values, not names
    from whodecides.config import load_config
    from whodecides.learning.tracing.analysis import Tracing
    from whodecides.learning.tracing.reading import read_inputs

    config = load_config(config_files(configfile))
    settings = config.trace.changed(**{n: typed[n] for n, _ in config.trace if n in typed})
    if seed is None:
        seed = config.seed if "seed" in config.model_fields_set else 0  # as in `learning.trace`
    read = read_inputs(data, settings, seed, cores)
    also = ["scores.csv"] if settings.all_scores else []
    with Tracing.reserve(out, [*data, *read.digests], also) as folder:
        result = Tracing(read)
        result.write(folder.staging)
    print(f"{result.summary()}\n\nThe report is {out / 'report.html'}.")
