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
PAGE_TEMPLATE = Path(__file__).parent.parent / "report" / "templates" / "page.html"


def code_of(script: str) -> str:
    """For a rule's `params`: changes when its script does, or any library module that it uses."""
    return fingerprint(workflow_root() / "workflow" / "scripts" / f"{script}.py")


def conda_environment(workflow: Any) -> Callable[[Any], str | None]:
    """That of environment.yml, under `--sdm conda`. With a plain name, all runs need conda."""
    methods = {method.name for method in workflow.deployment_settings.deployment_method}
    return lambda wildcards: "whodecides" if "CONDA" in methods else None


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


def in_report(section: str) -> str:
    """For a target's `input`: builds results/sections/<section>.json and shows it in the report."""
    return f"results/sections/.{section}.shown"
