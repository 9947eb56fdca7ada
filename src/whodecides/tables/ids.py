"""What can be wrong with a column of ids, and the pseudonyms that stand for our server's."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from whodecides.tables.cells import Cells
from whodecides.tables.declared import MOST_LEVELS
from whodecides.tables.labels import label_key, one_spelling, whole_numbers_plain
from whodecides.tables.spelling import CONDITION_NAME, listed, name_key, quoted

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
_PSEUDONYM = re.compile(r"p\d{4,}-[0-9a-f]{6}")
_UNMISTAKABLE = 8
_PRIVATE: dict[str, tuple[str, ...]] = {}
"""By pseudonym, the person's id and then their session's. This is kept apart from any table, so
that no copy of one can carry it into a file."""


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


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def scripted_secret(name: str) -> str:
    """What a rehearsal's participant sends in place of a browser's random secret."""
    return f"simulated-session-{name}"


def pseudonym(header: Mapping[str, Any]) -> str:
    """From a session's first line. Its secret keeps a list of ids from being matched to results."""
    real, secret = header["participant"], header.get("secret_sha256")
    if header["simulated"] and secret == _digest(scripted_secret(real)):
        return str(real)  # our own script made it up
    name = f"p{header['number']:04}-{_digest(f'{secret} {real}')[:6]}"
    _PRIVATE[name] = (real, *filter(None, [header.get("session_id")]))
    return name


def is_pseudonym(name: str) -> bool:
    return _PSEUDONYM.fullmatch(name) is not None


def private_ids(name: str) -> tuple[str, ...]:
    """The real id and the session's, if this process has read that person's session."""
    return _PRIVATE.get(name, ())


def holds_private_ids(column: pd.Series, names: pd.Series) -> bool:
    """Whether text about people gives any away. `names` is each row's pseudonym, or NaN."""
    secrets = {each for name in names.dropna() for each in private_ids(name)}
    text = "\n".join(column).casefold()
    words = set(re.findall(r"\w[\w.-]*\w", text))
    for secret in map(str.casefold, secrets):
        if (len(secret) >= _UNMISTAKABLE and secret in text) or (
            secret in words and not secret.isdigit()
        ):
            return True
    # An id such as 23 may be somebody's age too, but not everybody's own.
    own = [cell in private_ids(name) for cell, name in zip(column, names.fillna(""), strict=True)]
    return sum(own) > max(1, names.count() / 2)
