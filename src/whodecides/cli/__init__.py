"""The `whodecides` command. Commands import the science when they run, so that help is quick."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from whodecides._support.errors import exit_on_bad_input
from whodecides._support.plugins import blaming
from whodecides._support.processes import stopping_on_signals
from whodecides._support.version import __version__
from whodecides.cli import analyses, experiment, manage, project, trace

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"whodecides {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Who should decide, the person or the AI? Models of advice and delegation."""


app.command()(project.init)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(
    project.run
)
app.command()(analyses.check)
app.command()(analyses.fit)
app.command()(analyses.power)
app.command()(manage.manage)
app.command()(trace.trace)
app.add_typer(experiment.app, name="experiment")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # ids may not fit the terminal's encoding
    # Imports leave half a million objects that last. Searching them for garbage takes a second.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    with exit_on_bad_input(), stopping_on_signals(), blaming():
        app(prog_name="whodecides")
