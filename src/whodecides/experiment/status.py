"""Who has started a study, and who has finished it."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from whodecides._support.errors import InputError
from whodecides._support.files import write_table
from whodecides.experiment.sessions import replayed
from whodecides.experiment.storage import stored_sessions
from whodecides.experiment.study import Study, block_orders, load_study
from whodecides.tables.ids import pseudonym
from whodecides.tables.sessions import SessionFile


def _condition(group: str | None, order: list[str]) -> str:
    return "; ".join(filter(None, [group, " then ".join(order)])) or "all"


def _person(study: Study, stored: SessionFile) -> dict[str, Any]:
    header, script = stored.header, replayed(study, stored)
    state = "failed the check" if script.screen.name == "failed" else "unfinished"
    state = "withdrew" if stored.withdrawn else state
    seen = datetime.fromtimestamp((stored.lines or [header])[-1].get("time", 0), UTC)
    return {
        "number": header["number"],
        "participant": header["participant"],
        "in results": pseudonym(header),
        "condition": _condition(header["group"], header["order"]),
        "trials": f"{script.done} of {study.trials}",
        "state": "finished" if stored.finished else state,
        **({"points": f"{script.points:.12g}"} if study.uses("price") else {}),
        **(
            {"failed checks": stored.answers().get("failed_checks", 0)}
            if study.checks_attention
            else {}
        ),
        "last seen (UTC)": f"{seen:%Y-%m-%d %H:%M}",
        "simulated": header["simulated"],
    }


def status_text(folder: Path) -> str:
    study, _ = load_study(folder)
    people = pd.DataFrame([_person(study, stored) for stored in stored_sessions(folder)])
    if people.empty:
        return f"Nobody has started {folder} yet."
    groups: list[str | None] = [*study.settings.between] or [None]
    orders = block_orders(list(study.settings.within))
    cells = [_condition(group, order) for group in groups for order in orders]
    parts = []
    for simulated, some in people.groupby("simulated"):
        finished = (some["state"] == "finished").groupby(some["condition"])
        counts = finished.agg(started="size", finished="sum").reindex(cells, fill_value=0)
        title = "Simulated sessions" if simulated else "People"
        parts += [
            f"{title}: {len(some):,} started, {counts['finished'].sum():,} finished.",
            counts.reset_index().to_string(index=False),
            some.drop(columns="simulated").to_string(index=False),
        ]
    return "\n\n".join(parts)


def write_answers(folder: Path, out: Path) -> int:
    """Save the questionnaires of those who finished, free text too. Gives the number of people."""
    load_study(folder)
    if out.exists() or out.resolve().is_relative_to(folder.resolve()):
        raise InputError(
            f"--answers: {out} exists, or lies in the study. Name a new file outside it."
        )
    people = [
        {"participant": pseudonym(stored.header), "simulated": int(stored.header["simulated"])}
        | {"group": stored.header["group"]}
        | stored.answers(free_text=True)
        for stored in stored_sessions(folder)
        if stored.finished and stored.questionnaires
    ]
    if not people:
        raise InputError(f"--answers: nobody has finished {folder} with a questionnaire yet.")
    write_table(out, pd.DataFrame(people))
    return len(people)
