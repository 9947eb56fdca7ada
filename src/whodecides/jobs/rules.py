"""Helpers for writing rules."""

import math
import os
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from whodecides._support.errors import InputError
from whodecides._support.files import FIGURE_KINDS, write_text
from whodecides.jobs.launch import WorkflowFiles

Resource = Callable[[Any, int], int]
_WRAPPERS_MB = 300  # on a cluster, two Snakemake processes share a job's allowance
PAGE_TEMPLATE = Path(__file__).parent.parent / "report" / "templates" / "page.html"


def _conda_environment(workflow: Any, root: Path) -> Callable[[Any], str | None]:
    """Only under `--sdm conda`: with a plain value, all runs would need conda."""
    methods = {method.name for method in workflow.deployment_settings.deployment_method}
    environment = _environment(root) if "CONDA" in methods else None
    return lambda wildcards: environment


@cache
def _environment(root: Path) -> str:
    """A clone has conda install it. Snakemake moves an environment's file, so paths are absolute.

    An installed package names the environment that environment.yml builds.
    """
    project = root / "pyproject.toml"
    if not project.is_file():
        return "whodecides"
    needs = tomllib.loads(project.read_text("utf-8"))["project"]["dependencies"]
    packages = ["python=3.12", "pip", {"pip": [*needs, f"-e {root.as_uri()}"]}]
    file = Path(".snakemake/whodecides/environment.yaml").absolute()
    content = {"channels": ["conda-forge"], "dependencies": packages}
    write_text(file, yaml.safe_dump(content))
    return str(file)


def complete_rules(workflow: Any, files: WorkflowFiles) -> None:
    """Give each of our scripts' rules its environment, and its code as a parameter.

    Snakemake then reruns a job after an edit to any module that it uses, and to no other.
    """
    environment = _conda_environment(workflow, files.root)
    for rule in workflow.rules:
        script = Path(str(rule.basedir)) / str(rule.script)
        if script.resolve() == files.script(script.stem).resolve():
            rule.conda_env = environment
            rule.set_params(code=files.code_of(script.stem))


def memory(measured_mb: float) -> Resource:
    """`mem_mb` for a job that peaks at `measured_mb`: half as much again, doubled on each retry."""
    return lambda wildcards, attempt: math.ceil(
        (_WRAPPERS_MB + 1.5 * measured_mb) * 2 ** (attempt - 1)
    )


def minutes(measured_seconds: float) -> Resource:
    """`runtime` with room for a slower node and a first compilation, doubled on each retry."""
    return lambda wildcards, attempt: math.ceil((3 + measured_seconds / 20) * 2 ** (attempt - 1))


def figure_files(stem: str) -> dict[str, str]:
    """The outputs of a figure, for `**figure_files(...)` in a rule."""
    return {kind: f"{stem}.{kind}" for kind in FIGURE_KINDS}


def figure(stem: str, caption: str, category: str) -> dict[str, str]:
    """`figure_files`, shown by `snakemake --report` with workflow/report/<caption>.rst."""
    from snakemake.io import report

    shown = report(f"{stem}.png", caption=f"../report/{caption}.rst", category=category)
    return figure_files(stem) | {"png": shown}


def require_writable(*folders: str) -> None:
    """Each folder, or the nearest one above it that exists."""
    for folder in map(Path, folders):
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        if not os.access(nearest, os.W_OK):
            raise InputError(
                f"Cannot write to {nearest.resolve()}. Check its permissions, or run elsewhere."
            )
