"""results/report.html: every section that has been built, and how it was made."""

import platform
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from whodecides._support.provenance import Origin
from whodecides._support.version import __version__
from whodecides.papers.departures import DEPARTURES
from whodecides.report.page import Section, inputs_section, literal, paragraph, table, write_page

ORDER = (
    "advice",
    "delegation",
    "advice_optimal",
    "advice_population",
    "advice_sensitivity",
    "advice_advisers",
    "recovery",
    "power",
    "delegation_managers",
    "delegation_sweeps",
)
_PACKAGES = "snakemake numpy scipy pandas numba matplotlib pymc pyibl"


class BuiltSection(NamedTuple):
    section: Section
    origin: Origin
    outdated: str | None
    """What has changed since it was built, beside the settings."""


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def departures_table(study: str) -> pd.DataFrame:
    frame = pd.DataFrame(DEPARTURES[study], columns=["The paper", "Our default", "Why", "Setting"])
    return frame.assign(Setting=[f"`{key}`" if key else "" for key in frame["Setting"]])


def _departures() -> Section:
    tables = {study: departures_table(study) for study in DEPARTURES}
    blocks = [table(rows, study, folded=True, prose=rows.columns) for study, rows in tables.items()]
    return Section(title="Where we depart from the printed papers", blocks=list(blocks))


def _provenance(settings: dict[str, Any], changed: list[str]) -> Section:
    packages = {name: version(name) for name in _PACKAGES.split()}
    versions = {"Python": platform.python_version(), "whodecides": __version__} | packages
    values = pd.DataFrame([(k, str(v)) for k, v in settings.items()], columns=["key", "value"])
    differing = values[values["key"].isin(changed)]
    return Section(
        title="Settings, seed and versions",
        blocks=[
            paragraph(f"The seed is {settings['seed']}."),
            table(differing, "Settings that differ from the defaults.")
            if changed
            else paragraph(
                "Every setting has its default, which is the papers' where they give one."
            ),
            table(values, "All settings.", folded=True),
            table(
                pd.DataFrame(versions.items(), columns=["package", "version"]),
                "Versions.",
                folded=True,
            ),
        ],
    )


def _warnings(
    built: Mapping[str, BuiltSection], settings: dict[str, Any], changed: list[str]
) -> Iterator[str]:
    if departing := [key for key in changed if key.split(".")[0] in ("advice", "delegation")]:
        yield (
            f"This run changes {len(departing)} of the studies' settings, such as "
            f"`{departing[0]}`. Its verdicts are not those of the papers' design."
        )
    for name, (section, origin, outdated) in built.items():
        made_with = dict(_dotted(origin.settings))
        if stale := [key for key, value in made_with.items() if settings.get(key) != value]:
            yield (
                f"“{section.title}” was built with other settings than those listed here: "
                f"`{stale[0]}` was {literal(made_with[stale[0]])}. "
                f"Run the target `{name}` to update it."
            )
        elif outdated:
            yield (
                f"“{section.title}” is out of date: {literal(outdated)}. "
                f"Run the target `{name}` to update it."
            )


def write_report(
    path: Path,
    built: Mapping[str, BuiltSection],
    settings: Mapping[str, Any],
    defaults: Mapping[str, Any],
) -> None:
    now, usual = dict(_dotted(settings)), dict(_dotted(defaults))
    changed = [key for key, value in now.items() if usual.get(key) != value]
    built = {name: built[name] for name in (*ORDER, *built) if name in built}
    inputs = {file: digest for each in built.values() for file, digest in each.origin.files.items()}
    closing = _departures(), inputs_section(inputs), _provenance(now, changed)
    write_page(
        path,
        "Who should decide, the person or the AI?",
        [*(each.section for each in built.values()), *closing],
        warnings=list(_warnings(built, now, changed)),
        by_section=True,
    )
