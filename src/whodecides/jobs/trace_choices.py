"""The four columns that `whodecides trace` needs, from the user's files."""

import pandas as pd

from whodecides.learning.tracing.options import means_no_choice, stray_options
from whodecides.tables import UserTable
from whodecides.tables.ids import restart_cause, restarts_in
from whodecides.tables.names import counted, listed, quoted

_FILE = "file"


def id_columns(typed: str) -> list[str]:
    """`site+id` names the two columns that make an id."""
    return [part.strip() for part in typed.split("+")]


def _choices(
    data: UserTable, name: str, outcomes: pd.Series, options: list[str], notes: list[str]
) -> pd.Series:
    choices = data.labels(name, options, amounts=True)
    words = [x for x in choices.unique() if x and x not in options and means_no_choice(x)]
    choices = choices.mask(choices.isin([*words, ""]))
    if len(written := data.text(name)[choices.isna()].loc[lambda text: text != ""]):
        notes.append(
            f"{listed(written.unique(), 5)} in {quoted(name)} is taken as a missed trial, "
            f"{counted(len(written), 'time')}. If it is an option, list them all in --options."
        )
    if not options and (strays := stray_options(choices, outcomes)):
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
    parts = [data.file_names if x == _FILE and not data.has(x) else x for x in id_columns(typed)]
    return data.joined(parts)


def _refuse_ids_that_start_again(
    data: UserTable, table: pd.DataFrame, names: dict[str, str]
) -> None:
    repeated = table.duplicated(["participant", "trial"])
    if not repeated.any():
        return
    others = data.texts.drop(columns=[data.column(x) for x in names.values() if data.has(x)])
    others = others.assign(**{_FILE: others.get(_FILE, data.file_names)})
    if column := restarts_in(table["participant"], table["trial"], others):
        data.refuse(
            repeated,
            f"{restart_cause(quoted(column))}: write --columns "
            f"participant={column}+{names['participant']}. If the same people went through each, "
            "number their trials on.",
        )


def choices_table(
    data: UserTable, names: dict[str, str], options: list[str], notes: list[str]
) -> pd.DataFrame:
    """`names` are the user's for the four columns. What is assumed is added to `notes`."""
    data.column(names["choice"])
    outcomes = data.numbers(names["outcome"])
    choices = _choices(data, names["choice"], outcomes, options, notes)
    table = pd.DataFrame({"choice": choices, "outcome": outcomes.where(choices.notna())})
    table["participant"] = _participants(data, names["participant"], notes)
    if names["trial"] != "trial" or data.has("trial"):
        table["trial"] = data.numbers(names["trial"])
        _refuse_ids_that_start_again(data, table, names)
    else:
        notes.append(
            "There is no column of trials, so the order of the rows counts as the order of play. "
            "If there is one, name it with --columns trial=NAME."
        )
    table["participant"] = data.people(table["participant"], table.get("trial")).replace("", None)
    if missing := int((choices.notna() & outcomes.isna()).sum()):
        notes.append(
            f"{missing:,} choices have no outcome, and count as trials without feedback. "
            "If an empty cell means 0, fill it in."
        )
    return table
