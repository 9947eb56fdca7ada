"""The columns of a file of choices: who chose what and when, and what it paid."""

import re
from collections.abc import Mapping

import pandas as pd

from whodecides._support.checks import require
from whodecides.choices.order import numbered_on
from whodecides.learning.tracing.options import means_no_choice, stray_options
from whodecides.tables import UserTable
from whodecides.tables.spelling import counted, listed, name_key, quoted

_FILE = "file"
_OTHER = [f"{word}{end}" for word in ("forgone", "foregone") for end in ("", "outcome", "payoff")]
USUAL_NAMES = {
    "participant": ("participant", "subjID", "subject", "subject_id", "participant_id"),
    "trial": ("trial",),
    "choice": ("choice", "deck"),
    "outcome": ("outcome", "reward", "payoff"),
    "block": ("block",),
    "problem": ("problem",),
    "offer": (),
    "forgone": _OTHER,
    "unseen": ("unseen", "unshown"),
}
"""By role. They include hBayesDM's."""
_NEEDED = ("participant", "choice", "outcome")


def parts_of(data: UserTable | None, typed: str) -> list[str]:
    """`site+id` names two columns, unless one is called that."""
    return [typed] if data and data.has(typed) else [part.strip() for part in typed.split("+")]


def roles_in(data: UserTable, given: Mapping[str, str]) -> dict[str, str]:
    """The user's name for each role that the file fills. `none` leaves one unfilled."""
    taken, found = set(map(name_key, given.values())), {}
    for role, usual in USUAL_NAMES.items():
        if free := [name for name in usual if data.has(name) and name_key(name) not in taken]:
            found[role] = data.column(free[0])
    if "outcome" not in found and data.has("gain") and data.has("loss"):
        found["outcome"] = "gain-loss" if data.numbers("loss").max() > 0 else "gain+loss"
    names = dict(zip(_NEEDED, _NEEDED, strict=True)) | found | dict(given)
    return {role: name for role, name in names.items() if name != "none" or role in _NEEDED}


def _outcomes(data: UserTable, typed: str) -> pd.Series:
    """A column, or a sum such as `gain+loss` or `gain-cost`. It is empty only where all are."""
    if data.has(typed):
        return data.numbers(typed)
    terms = [(sign, name.strip()) for sign, name in re.findall(r"([-+]?)([^-+]+)", typed)]
    for sign, name in terms:
        require(
            sign == "-"
            or len(terms) == 1
            or "loss" not in name.lower()
            or not data.numbers(name).min() >= 0 < data.numbers(name).max(),
            f"{quoted(name)} is never negative, so adding it would make a loss a gain. Write "
            f"-{name} in --columns.",
        )
    signed = [
        data.numbers(name) * (-1 if sign == "-" else 1) for sign, name in terms or [("", typed)]
    ]
    return pd.concat(signed, axis=1).sum(axis=1, min_count=1)


def _choices(
    data: UserTable,
    name: str,
    outcomes: pd.Series,
    options: list[str],
    notes: list[str],
    strict: bool,
) -> pd.Series:
    """If it is `strict`, no column lists the offers, so a stray value would become an option."""
    choices = data.labels(name, options, amounts=True)
    words = [x for x in choices.unique() if x and x not in options and means_no_choice(x)]
    choices = choices.mask(choices.isin([*words, ""]))
    if len(written := data.text(name)[choices.isna()].loc[lambda text: text != ""]):
        notes.append(
            f"{listed(written.unique(), 5)} in {quoted(name)} is taken as a missed trial, "
            f"{counted(len(written), 'time')}. If it is an option, list them all in --options."
        )
    if strict and not options and (strays := stray_options(choices, outcomes)):
        usual = sorted(set(choices.dropna()) - {*strays})
        data.refuse(
            choices.isin(strays),
            lambda row: (
                f"{quoted(choices[row])} is chosen only "
                f"{counted(int((choices == choices[row]).sum()), 'time')}, and would be an option "
                f"for everyone beside {listed(usual, 8)}. Correct such cells, or empty them if the "
                "trial was missed. If it is an option, list them all in --options."
            ),
        )
    return choices


def _participants(data: UserTable, typed: str, notes: list[str]) -> pd.Series:
    if typed == "participant" and not data.has(typed):
        notes.append(
            "There is no column of participants, so each file counts as one person. "
            "If there is one, name it with --columns participant=NAME."
        )
        return data.file_names
    if data.has(typed):
        return data.text(typed)
    parts = [
        data.file_names if x == _FILE and not data.has(x) else x for x in parts_of(data, typed)
    ]
    return data.joined(parts)


def unnamed_columns(data: UserTable, names: Mapping[str, str]) -> list[str]:
    """Those that have no role."""
    parts = [part for typed in names.values() for part in [typed, *re.split("[-+]", typed)]]
    return [name for name in data.texts if name_key(name) not in map(name_key, parts)]


def choices_table(
    data: UserTable, names: Mapping[str, str], options: list[str], notes: list[str]
) -> tuple[pd.DataFrame, bool]:
    """The columns of `histories_of`, and whether trial numbers started again within a person.

    What is assumed is added to `notes`.
    """
    data.column(names["choice"])
    outcomes = _outcomes(data, names["outcome"])
    choices = _choices(data, names["choice"], outcomes, options, notes, "offer" not in names)
    table = pd.DataFrame({"choice": choices, "outcome": outcomes.where(choices.notna())})
    ids = _participants(data, names["participant"], notes)
    for role in (role for role in ("block", "problem") if role in names):
        table[role] = data.labels(names[role])
        data.refuse(
            table[role] == "",
            f"{quoted(names[role])} is empty. Fill it in, or write --columns {role}=none.",
        )
    trials = data.numbers(names["trial"]) if "trial" in names else None
    table["participant"], again = data.people(ids, trials).replace("", None), None
    if trials is None:
        table["trial"] = table.groupby("participant").cumcount() + 1
        notes.append(
            "There is no column of trials, so the order of the rows counts as the order of play. "
            "If there is one, name it with --columns trial=NAME."
        )
    else:
        others = data.texts[unnamed_columns(data, names)]
        others = others.assign(**{_FILE: others.get(_FILE, data.file_names)})
        again = numbered_on(data, table.assign(trial=trials), names["participant"], others)
        table["trial"] = trials if again is None else again
    if not (table["trial"] % 1 != 0).any():
        table["trial"] = table["trial"].astype(int)
    if missing := int((choices.notna() & outcomes.isna()).sum()):
        notes.append(
            f"{missing:,} choices have no outcome, and count as trials without feedback. "
            "If an empty cell means 0, fill it in."
        )
    return table, again is not None
