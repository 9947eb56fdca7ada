"""What `fit` and `power` share: their settings come from the config, changed by options."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from whodecides.config import Config

ConfigFiles = Annotated[
    list[Path] | None,
    typer.Option("--configfile", help="Settings on top of config/config.yaml. May be repeated."),
]
Seed = Annotated[int | None, typer.Option(help="The source of all randomness.")]
Cores = Annotated[int | None, typer.Option(min=1, help="Cores to use. By default, all.")]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def configured(files: list[Path] | None, changes: dict[str, Any]) -> "Config":
    from whodecides.config import load_config

    own = Path("config/config.yaml")
    return load_config([*([own] if own.exists() else []), *(files or [])]).changed(**changes)
