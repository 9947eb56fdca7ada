"""Helpers for writing rules."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from whodecides.fingerprint import fingerprint
from whodecides.jobs.launch import workflow_root

Resource = Callable[[Any, int], int]
_WRAPPERS_MB = 300  # on a cluster, two Snakemake processes share a job's allowance
FIGURE_KINDS = ("png", "pdf", "csv")
SCRIPTS = workflow_root() / "workflow" / "scripts"
PAGE_TEMPLATE = Path(__file__).parent.parent / "report" / "templates" / "page.html"


def code_of(script: str) -> str:
    """Changes when the code of a script does, or of any library module that it uses."""
    return fingerprint(SCRIPTS / f"{script}.py")


def conda_environment(workflow: Any) -> Callable[[Any], str | None]:
    """That of environment.yml, under `--sdm conda`. With a plain name, all runs need conda."""
    methods = {method.name for method in workflow.deployment_settings.deployment_method}
    return lambda wildcards: "whodecides" if "CONDA" in methods else None


def complete_rules(workflow: Any) -> None:
    """Give each of our scripts' rules its environment, and its code as a parameter.

    Snakemake then reruns a job after an edit to any module that it uses, and to no other.
    """
    environment = conda_environment(workflow)
    for rule in workflow.rules:
        script = Path(str(rule.basedir)) / str(rule.script)
        if script.parent.resolve() == SCRIPTS.resolve():
            rule.conda_env = environment
            if "code" not in rule.params.keys():  # noqa: SIM118  it is a list with names
                rule.set_params(code=code_of(script.stem))


def resource_file(name: str) -> str:
    return str(workflow_root() / "resources" / name)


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
