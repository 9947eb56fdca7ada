"""`whodecides experiment`."""

from pathlib import Path
from typing import Annotated

import typer

from whodecides.cli.options import ConfigFiles, Seed, configured, given

app = typer.Typer(no_args_is_help=True, help="Run the advice task in a browser.")
Folder = Annotated[Path, typer.Argument(help="The folder that `experiment build` made.")]


@app.command()
def build(
    out: Annotated[Path, typer.Option(help="The study's folder.")] = Path("study"),
    configfile: ConfigFiles = None,
    seed: Seed = None,
) -> None:
    """Make a study from the settings under `experiment` and `advice`."""
    from whodecides.experiment.building import build_study

    config = configured(configfile, given(seed=seed))
    build_study(out, config.experiment, config.advice, config.seed, configfile or [], say=print)


@app.command()
def serve(
    study: Folder,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[
        str, typer.Option(help="The address to listen on. The default is this machine alone.")
    ] = "127.0.0.1",
) -> None:
    """Serve a study, and store its sessions in the folder `data` inside it."""
    from whodecides._support.errors import InputError

    try:
        from whodecides.experiment.server import serve_study
    except ModuleNotFoundError as error:
        raise InputError(
            f"Serving needs {error.name}. Install the extra `experiment`, as with "
            "`pip install starlette uvicorn`."
        ) from None
    serve_study(study, host, port)


@app.command()
def status(
    study: Folder,
    answers: Annotated[
        Path | None,
        typer.Option(help="Also save the questionnaires, with their free text, as this CSV file."),
    ] = None,
) -> None:
    """Show who has started and who has finished, by condition."""
    from whodecides.experiment.status import status_text, write_answers

    saved = write_answers(study, answers) if answers else 0
    print(status_text(study))
    if saved:
        print(f"\nSaved the answers of {saved:,} who finished in {answers}.")
