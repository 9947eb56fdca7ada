"""`whodecides init` and `whodecides run`."""

import os
from pathlib import Path

import typer

from whodecides._support.files import write_text
from whodecides.jobs.launch import find_profile, run_snakemake, workflow_root


def init() -> None:
    """Write the settings into config/, with defaults as comments. Files that exist are kept."""
    for name in ("config.yaml", "quick.yaml"):
        target = Path("config") / name
        if os.path.lexists(target):
            print(f"Kept {target}, which exists already.")
        else:
            write_text(target, (workflow_root() / target).read_text(encoding="utf-8"))
            print(f"Wrote {target}.")


def _with_profile_found(argument: str) -> str:
    option, equals, path = argument.rpartition("=")
    return f"{option}{equals}{find_profile(path)}" if path.startswith("profiles/") else argument


def run(context: typer.Context) -> None:
    """Run the workflow in this folder. Every argument goes to Snakemake.

    For example: whodecides run advice_fig3 --cores 2 --configfile config/quick.yaml
    """
    raise typer.Exit(run_snakemake([_with_profile_found(each) for each in context.args]))
