"""What the commands share: their settings come from the config, changed by options."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whodecides._support.errors import InputError

if TYPE_CHECKING:
    from whodecides.config import Config

ConfigFiles = Annotated[
    list[Path] | None,
    typer.Option("--configfile", help="Settings on top of config/config.yaml. May be repeated."),
]
Seed = Annotated[int | None, typer.Option(help="The source of all randomness.")]
Cores = Annotated[int | None, typer.Option(min=1, help="Cores to use. By default, all.")]
Predict = Annotated[
    str | None,
    typer.Option(help="The response: asking, switching, agreement, weight or accuracy."),
]
Formulas = Annotated[
    list[str] | None,
    typer.Option("--formula", help="Such as 'cost ~ a * b + (1 | item)'. One for each parameter."),
]
People = Annotated[
    str | None, typer.Option(help="A file with one row a person, whose columns formulas may use.")
]
AsWritten = Annotated[
    bool,
    typer.Option("--as-written", help="Add no slopes, items or parameters to the formulas."),
]
By = Annotated[str | None, typer.Option(help="A column of conditions, between or within people.")]
Contrasts = Annotated[
    list[str] | None,
    typer.Option(help="Such as 'treatment: 1,2 vs 0', or 'treatment: 1 vs 0 | block = late'."),
]
SmallestEffect = Annotated[
    float | None,
    typer.Option(help="An effect whose interval lies within this is called absent."),
]
References = Annotated[
    list[str] | None, typer.Option(help="A factor's reference level, such as group=B.")
]
Forecast = Annotated[
    bool, typer.Option("--forecast", help="Also fit early trials alone, and score the rest.")
]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def pairs(option: str, texts: list[str] | None, example: str) -> dict[str, str] | None:
    """From repeated options of the form NAME=VALUE."""
    found: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals and value) or name in found:
            raise InputError(f"{option}: write each name once, as in {option} {example}.")
        found[name] = value
    return found or None


def config_files(files: list[Path] | None) -> list[Path]:
    own = Path("config/config.yaml")
    return [*([own] if own.exists() else []), *(files or [])]


def configured(files: list[Path] | None, changes: dict[str, Any]) -> "Config":
    from whodecides.config import load_config

    return load_config(config_files(files)).changed(**changes)
