"""`whodecides trace`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from whodecides.cli.options import (
    AsWritten,
    By,
    ConfigFiles,
    Contrasts,
    Cores,
    Forecast,
    People,
    References,
    Seed,
    SmallestEffect,
    config_files,
    given,
)


def _grid(meaning: str) -> Any:
    return typer.Option(
        help=meaning,
        metavar="GRID",
        rich_help_panel="IBL: 0.5 fixes one. 0.1,0.5 or FROM:TO:STEP is the grid of people.csv",
    )


def _task(meaning: str, metavar: str) -> Any:
    return typer.Option(help=meaning, metavar=metavar, rich_help_panel="The task")


def trace(
    data: Annotated[
        list[Path], typer.Argument(help="Files or folders, with a row for each trial.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("traces"),
    models: Annotated[
        str | None, typer.Option(help="Names or .py files. By default ibl,delta,stay,constant.")
    ] = None,
    formula: Annotated[
        list[str] | None, typer.Option(help="Such as 'decay ~ group'. One for each parameter.")
    ] = None,
    as_written: AsWritten = False,
    by: By = None,
    contrast: Contrasts = None,
    smallest_effect: SmallestEffect = None,
    reference: References = None,
    prior: Annotated[
        list[str] | None, typer.Option(help="Such as 'decay ~ normal(-0.7, 0.5)'.")
    ] = None,
    fix: Annotated[
        list[str] | None, typer.Option(help="A parameter's value, such as stickiness=0.")
    ] = None,
    forecast: Forecast = False,
    people: People = None,
    columns: Annotated[
        str | None,
        _task(
            "Your names for participant, trial, choice, outcome, block, problem, offer, forgone "
            "and unseen. Join several columns with +.",
            "choice=deck,...",
        ),
    ] = None,
    memory: Annotated[
        str | None, _task("At a new block. By default the data decide.", "afresh|carries")
    ] = None,
    delay: Annotated[
        str | None, _task("After how many more trials an outcome is seen.", "NUMBER|COLUMN")
    ] = None,
    attributes: Annotated[
        str | None,
        _task("Columns of the situation, or of each option, that must match exactly.", "A,B"),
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
        str | None, _task("What everyone could choose. By default the data decide.", "A,B")
    ] = None,
    payoffs_by: Annotated[
        str | None,
        _task("Columns on which an option's outcomes depend. By default the data decide.", "A,B"),
    ] = None,
    decay: Annotated[str | None, _grid("By default 0.02 to 8.")] = None,
    noise: Annotated[str | None, _grid("By default 0.04 to 6.")] = None,
    temperature: Annotated[str | None, _grid("Of blending. By default noise × √2.")] = None,
    mismatch_penalty: Annotated[str | None, _grid("By default 0.3 to 30.")] = None,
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
        typer.Option(help="What the learning curve follows: choice, outcome or none."),
    ] = None,
    recovery: Annotated[
        bool | None, typer.Option(help="Check that simulated people are recovered. On by default.")
    ] = None,
    recovery_studies: Annotated[
        int | None,
        typer.Option(help="Also fit every model to so many studies that each simulates."),
    ] = None,
    all_scores: Annotated[
        bool | None, typer.Option("--all-scores", help="Also write the scores at every setting.")
    ] = None,
    seed: Seed = None,
    configfile: ConfigFiles = None,
    cores: Cores = None,
) -> None:
    """Fit instance-based learning and its rivals to repeated choices, and compare them.

    An option left out takes its value from `trace` in the config.
    """
    typed = given(**locals() | {"known": known and [known]})  # its commas part values, not names
    typed |= given(formulas=formula, contrasts=contrast, priors=prior, fixed=fix)
    typed = {n: value for n, value in typed.items() if value or n not in ("as_written", "forecast")}
    from whodecides.choices.tracing import Tracing, analysis_of
    from whodecides.config import load_config

    config = load_config(config_files(configfile))
    asked = config.trace.changed(**{n: typed[n] for n, _ in config.trace if n in typed})
    if seed is None:
        seed = config.seed if "seed" in config.model_fields_set else 0  # as in `learning.trace`
    analysis = analysis_of(data, asked, config.fit, seed, cores, show_progress=True)
    also = ["scores.csv"] if asked.all_scores else []
    with Tracing.reserve(out, [*data, *analysis.inputs], also) as folder:
        result = Tracing(analysis, True, folder)
        result.write(folder.staging)
    print(f"{result.summary()}\n\nThe report is {out / 'report.html'}.")
