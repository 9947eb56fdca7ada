"""The default config file and the settings page, both generated from the schema."""

import inspect
import json
import textwrap
from collections.abc import Iterator
from typing import Any

import yaml

from whodecides._support.settings import Settings


def _entries(settings: Settings, *parents: str) -> Iterator[tuple[tuple[str, ...], str, Any]]:
    """Each key's path, description and value. A group's value is its `Settings`."""
    plain = settings.model_dump(mode="json")
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        group = isinstance(value, Settings)
        text = (
            field.description
            or (inspect.getdoc(value) or "" if group else "").split("\n\nArgs:")[0]
        )
        yield (*parents, name), " ".join(text.split()), value if group else plain[name]
        if group:
            yield from _entries(value, *parents, name)


def inline(value: Any) -> str:
    """As YAML on one line."""
    text = yaml.safe_dump(value, default_flow_style=True, width=1000, sort_keys=False)
    text = text.removesuffix("...\n").strip()
    return json.dumps(value) if "\n" in text else text


def config_file(defaults: Settings) -> str:
    """Only the format and the headings are in force, so that the file freezes no default."""
    lines = [
        "## Every setting, at its default, which for the papers is their value.",
        "## To change one, remove the `# ` before its name and edit the value.",
    ]
    for path, text, value in _entries(defaults):
        indent, group = "  " * (len(path) - 1), isinstance(value, Settings)
        lines += [""] if len(path) == 1 or (group and len(path) == 2) else []
        lines += textwrap.wrap(
            text, 100, initial_indent=f"{indent}## ", subsequent_indent=f"{indent}## "
        )
        mark = "" if group or path == ("version",) else "# "
        lines.append(f"{indent}{mark}{path[-1]}:" + ("" if group else f" {inline(value)}"))
    return "\n".join(lines) + "\n"


def _choices(settings: Settings, path: tuple[str, ...]) -> str:
    for name in path[:-1]:
        settings = getattr(settings, name)
    choices = type(settings).model_json_schema()["properties"][path[-1]].get("enum")
    return f" One of {', '.join(f'`{inline(c)}`' for c in choices)}." if choices else ""


def settings_page(defaults: Settings) -> str:
    header = ["| Key | Default | Meaning |", "|---|---|---|"]
    lines = [
        "# Settings",
        "",
        "[config/README.md](../config/README.md) shows how to change them. This page and "
        "`config/config.yaml` are generated from the schema by `python -m whodecides.config`.",
        "",
        *header,
    ]
    for path, text, value in _entries(defaults):
        key, cell = ".".join(path), text.replace("|", r"\|")
        if not isinstance(value, Settings):
            lines.append(f"| `{key}` | `{inline(value)}` | {cell}{_choices(defaults, path)} |")
        elif len(path) == 1:
            lines += ["", f"## `{key}`", "", text, "", *header]
        else:
            lines.append(f"| **`{key}`** | | {cell} |")
    return "\n".join(lines) + "\n"
