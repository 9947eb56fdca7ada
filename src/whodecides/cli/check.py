"""`whodecides check`."""

from pathlib import Path
from typing import Annotated

import typer


def check(
    data: Annotated[
        list[Path], typer.Argument(help="CSV, .xlsx, JSON, SPSS or ZIP files, or folders.")
    ],
    columns: Annotated[
        Path | None, typer.Option(help="A column map, for files with other column names.")
    ] = None,
    tidy: Annotated[Path | None, typer.Option(help="Write the trial table to this CSV.")] = None,
    all_rows: Annotated[
        bool, typer.Option("--all-rows", help="List every row left out, however many there are.")
    ] = False,
) -> None:
    """Say how data files are understood, and which metrics and models they allow."""
    from whodecides.advice.applicability import applicable_models, models_of_following
    from whodecides.trials import data_files, read_trials
    from whodecides.trials.description.understood import understood
    from whodecides.trials.tidy import refuse_unsafe_target, write_tidy

    if tidy:
        refuse_unsafe_target(tidy, [*data, *data_files(data), *([columns] if columns else [])])
    reading = read_trials(data, columns)
    if tidy:
        write_tidy(tidy, reading.table)
    models, following = applicable_models(reading.table), models_of_following(reading.table)
    print(understood(reading, models, following, all_rows))
    if tidy:
        print(f"\nWrote the trial table to {tidy}.")
