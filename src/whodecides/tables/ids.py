"""What can be wrong with a column of ids."""

import re

import pandas as pd

from whodecides.tables.cells import Cells
from whodecides.tables.declared import MOST_LEVELS
from whodecides.tables.labels import label_key, one_spelling, whole_numbers_plain
from whodecides.tables.names import CONDITION_NAME, listed, name_key, quoted

JOINER = "-"
"""Between the parts of an id that several columns make."""
SITES = ("site", "siteid", "lab", "labid", "school", "cohort")
"""Name keys. One person is seldom in two of these."""
_PLACE = re.compile(rf"^({'|'.join(SITES)}|exp|experiment)$|site|countr|sample|study")
_PART_OF_A_SESSION = re.compile(r"trial|block|phase|part$|round|stage|run|episode|day|date|time")
_MONTH = "(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]?"
_DAMAGED_ID = re.compile(
    r"\d(?:[.,]\d+)?e\+\d+|\d{15}0+(?:\.0)?"
    rf"|\d\d?[-. ]+{_MONTH}(?:-\d\d)?|{_MONTH}[- ]\d\d"
    r"|\d{4}-\d\d-\d\d(?: 00:00:00)?|\d\d?/\d\d?/(?:\d\d){1,2}|\d\d\.\d\d\.\d{4}",
    re.IGNORECASE,
)


def damaged_ids(ids: pd.Series) -> list[str]:
    """Those that look as a spreadsheet leaves a long number, or a code such as 3-1."""
    names = ids.unique().tolist()
    found = [name for name in names if _DAMAGED_ID.fullmatch(name)]
    long = [name for name in names if name.isdigit() and len(name) > 15]
    by_chance = len(long) == 1 and not long[0].endswith("00")
    if by_chance or not set(long) <= set(found):
        return [name for name in found if not name.isdigit()]
    return found


def id_doubt(damaged: list[str]) -> str:
    return (
        f"The id {listed(damaged, 3)} looks as if a spreadsheet had rounded it or turned it into "
        "a date, which can make several people one. Go back to the original export, or import the "
        "ids as text."
    )


def joined_id(cells: Cells, parts: list[pd.Series]) -> pd.Series:
    """One id from several columns. It is empty where any of them is."""
    frame = pd.concat([whole_numbers_plain(part) for part in parts], axis=1, ignore_index=True)
    ids = frame[0].str.cat(frame.iloc[:, 1:], sep=JOINER).mask((frame == "").any(axis=1), "")
    distinct = ids[~frame.duplicated() & (ids != "")]
    cells.refuse(
        distinct.duplicated(),
        lambda row: (
            f"two different people would both get the id {quoted(ids[row])}. "
            f"Remove the {JOINER!r} from one of its parts."
        ),
    )
    return ids


def in_stretches(ids: pd.Series, levels: pd.Series) -> bool:
    """Whether each id's rows go through the levels one after another, with several in each."""
    levels = levels.fillna("")
    stretches = (levels != levels.groupby(ids).shift()).sum()
    return bool(2 * stretches <= len(ids) and stretches == levels.groupby(ids).nunique().sum())


def restarts_in(ids: pd.Series, trials: pd.Series, others: pd.DataFrame) -> str | None:
    """The column, such as a site, in each of whose levels the same ids and trials come again."""
    key = pd.DataFrame({"id": ids, "trial": trials})
    repeating = ids[key.duplicated()].nunique()
    found = {}
    for name in others:
        meant = bool(CONDITION_NAME.search(name_key(name)) or _PLACE.search(name_key(name)))
        levels = others[name].nunique()
        if not meant and (repeating < 2 or _PART_OF_A_SESSION.search(name_key(name))):
            continue
        with_level = key.assign(level=others[name])
        if 1 < levels <= MOST_LEVELS and not with_level.duplicated().any():
            people = len(with_level.drop_duplicates(["id", "level"]))
            if meant or (2 * levels <= people and in_stretches(ids, others[name])):
                found[name] = (not meant, levels)
    return min(found, key=found.__getitem__, default=None)


def restart_cause(where: str) -> str:
    return (
        f"The same ids and trial numbers come again in each {where}. If the ids start again "
        "there, they are different people"
    )


def one_id_each(cells: Cells, ids: pd.Series, trials: pd.Series | None) -> pd.Series:
    """`anna` and `Anna` are one person if one has the very trials that the other lacks.

    Two people would each have a first trial. Other ids that look alike stay apart, with a note.
    """
    names = pd.Series(ids.unique())
    keys = pd.Series([label_key(name) for name in names], dtype="str")
    if trials is not None and keys.duplicated().any():
        key = ids.map(dict(zip(names, keys, strict=True)))
        repeats = pd.concat([key, trials], axis=1).duplicated().groupby(key).transform("any")
        if trials.duplicated().any() or key.nunique() == 1:  # they do not count all rows
            ids = ids.where(repeats, one_spelling(cells, "participant", ids[~repeats]))
    names = pd.Series(ids.unique())
    alike = names[names.map(lambda name: label_key(name).lstrip("0")).duplicated(keep=False)]
    if len(alike):
        cells.notes.append(
            f"These ids look alike, and are different people: {listed(sorted(alike))}."
        )
    return ids
