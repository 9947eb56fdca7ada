"""Tables of people and of items: reading them, and joining them to the trials."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import pandas as pd

from whodecides._support.errors import InputError
from whodecides._support.files import PathLike
from whodecides.tables import UserTable, read_data
from whodecides.tables.cells import ROW_NAMES
from whodecides.tables.collecting import read_cells
from whodecides.tables.columns import by_its_labels, numbers_in
from whodecides.tables.flaws import PLACES
from whodecides.tables.ids import JOINER, holds_private_ids, is_pseudonym, private_ids
from whodecides.tables.labels import whole_numbers_plain
from whodecides.tables.layout import LONE_CELL
from whodecides.tables.records import cell_text
from whodecides.trials.design import MARKERS, STANDARD, counted, listed, name_key, quoted
from whodecides.trials.mapping.outcomes import correctness
from whodecides.trials.reading import Reading

_MOST_PARTS_TRIED = 6
_FOR_PEOPLE = ("human_accuracy", "difficulty")
_COLUMNS = ("truth", "advice", "advice_correct", *_FOR_PEOPLE)


@dataclass(frozen=True)
class _Unit:
    """What a row of the other table describes."""

    column: str
    plural: str
    prefix: str
    like_an_id: str


_PERSON = _Unit(
    "participant", "people", "person", r"participant|subj|worker|prolific|user|person|id$|^pp|code"
)
_ITEM = _Unit("item", "items", "item", r"item|stim|question|image|case|name|id$|code")


def _loosely(name: str) -> str:
    """A spreadsheet turns 007 into 7, and 7 into 7.0."""
    return re.sub(r"^0+(?=\d+$)", "", re.sub(r"(?<=\d)[.,]0+$", "", name)).casefold()


def _as_ours(theirs: pd.Series, ours: dict[str, str]) -> pd.Series:
    """Each id as the trials have it, or NaN. `ours` gives that for every name that it goes by."""
    found = theirs.map(ours).astype("str")
    taken, spare = set(found.dropna()), theirs[found.isna() & (theirs != "")]
    free = [name for name, own in ours.items() if own not in taken]
    counts = Counter(map(_loosely, [*free, *spare.unique()]))
    near = {_loosely(name): ours[name] for name in free if counts[_loosely(name)] == 2}
    return found.fillna(spare.map(_loosely).map(near).astype("str"))


def _made_of_parts(data: UserTable, ours: dict[str, str]) -> tuple[str, ...]:
    """The columns that give the trials' ids when they are joined, as a column map may do."""
    texts = data.texts.apply(whole_numbers_plain)
    whole = JOINER + f"{JOINER}\n{JOINER}".join(ours) + JOINER

    def is_a_part(name: str) -> bool:
        return any(f"{JOINER}{text}{JOINER}" in whole for text in texts[name].unique()[:50] if text)

    parts = [name for name in texts if is_a_part(name)][:_MOST_PARTS_TRIED]
    found = {
        names: len(ours.keys() & set(texts[list(names)].agg(JOINER.join, axis=1)))
        for count in (2, 3)
        for names in permutations(parts, count)
    }
    return max(found, key=found.__getitem__) if any(found.values()) else ()


def _id_columns(
    data: UserTable, ours: dict[str, str], unit: _Unit, source: str, known_as: set[str]
) -> tuple[str, ...]:
    """The unit's own column, or else the one that holds the most of the trials' ids."""
    texts = data.texts
    found = {str(name): _as_ours(texts[name], ours).nunique() for name in texts}
    best = [name for name, count in found.items() if count == max(found.values())]
    named = [name for name in found if found[name] and name_key(name) in known_as]
    likely = {n: count for n, count in found.items() if re.search(unit.like_an_id, name_key(n))}
    enough = max([*likely.values(), max(found.values()) / 2])  # a rank may match more by chance
    alike = [name for name, count in likely.items() if count >= enough]
    chosen = [unit.column] if unit.column in found else named[:1] or alike or best
    if not found[chosen[0]]:
        if parts := _made_of_parts(data, ours):
            return parts
        hidden = all(is_pseudonym(name) and not private_ids(name) for name in ours)
        raise InputError(
            f"{source} has none of the trials' {unit.column}s, such as "
            f"{listed(sorted(set(ours.values())), 3)}. "
            + (
                "Those are pseudonyms. To join on the real ids, name the study's own `data` folder."
                if hidden
                else f"Give it a column `{unit.column}` with the same ids."
            )
        )
    if chosen == [ROW_NAMES] and not _counts_rows(texts[ROW_NAMES], ours):
        return (ROW_NAMES,)
    if len(chosen) > 1 or not (named or alike or unit.column in found):
        raise InputError(
            f"{source}: it is not clear which column holds the ids, though {listed(chosen)} might. "
            f"Name that column `{unit.column}`."
        )
    return (chosen[0],)


def _counts_rows(names: pd.Series, ours: dict[str, str]) -> bool:
    """R numbers rows that have no names, and those numbers may only happen to be ids too."""
    serial = [str(n) for n in range(len(names) + 1)]
    return names.tolist() in (serial[1:], serial[:-1]) and set(names) != set(ours)


def _without_private_columns(
    joined: pd.DataFrame, texts: pd.DataFrame, ids: pd.Series, source: str, warnings: list[str]
) -> pd.DataFrame:
    private = [name for name in joined if holds_private_ids(texts[name], ids)]
    if private:
        warnings.append(f"{source}: {listed(private)} holds real ids, so it is not joined.")
    return joined.drop(columns=private)


def _beside(
    table: pd.DataFrame, joined: pd.DataFrame, unit: _Unit, source: str, warnings: list[str]
) -> dict[str, str]:
    """The name of each column among the trials. One that they already have is left out."""
    taken, names = {name_key(str(column)): column for column in table}, {}
    for column in joined:
        own, name = taken.get(name_key(column)), column
        if own is not None:
            theirs = joined[column].astype(object)
            if not (theirs.notna() & (theirs != table[own].astype(object))).any():
                continue
        if own is not None or column in (*STANDARD, *MARKERS):
            while name_key(name := f"{unit.prefix}_{name}") in taken or name in joined:
                pass
            warnings.append(
                f"{source} has a column {quoted(column)}, which means something else among the "
                f"trials. A formula can name it as {quoted(name)}."
            )
        names[column] = name
    return names


def _join(
    table: pd.DataFrame, given: Any, unit: _Unit, keys: pd.Series, known_as: set[str]
) -> tuple[pd.DataFrame, list[str]]:
    """`keys` is each trial's id as text. `known_as` are name keys of columns that may hold it."""
    source = f"The table of {unit.plural}" if isinstance(given, pd.DataFrame) else str(given)
    data, own = read_data(given, wanted=[unit.column]), set(keys) - {""}
    private = unit is _PERSON and any(map(is_pseudonym, own))
    ours = {private_ids(name)[0]: name for name in own if private and private_ids(name)}
    ours |= {name: name for name in own}
    columns = _id_columns(data, ours, unit, source, known_as)
    theirs = data.text(columns[0]) if len(columns) == 1 else data.joined(columns)
    data.refuse(theirs == "", f"{listed(columns)} is empty. Fill it in, or remove the row.")
    ids = _as_ours(theirs, ours)
    data.refuse(
        ids.fillna(theirs).duplicated(),
        lambda row: (
            f"{'this id' if private else quoted(theirs[row])} has a second row. Keep one for each."
        ),
    )
    used = columns if len(columns) == 1 else [unit.column]
    joined, warnings = data.table.drop(columns=list(used), errors="ignore"), list[str]()
    if private:
        joined = _without_private_columns(joined, data.texts, ids, source, warnings)
    # A warning may quote the cells of a column that is not joined.
    left = [quoted(name) for name in data.table if name not in joined]
    warnings += [text for text in data.warnings if not any(name in text for name in left)]
    if (loose := ids.notna() & ~theirs.isin(ours)).any():
        warnings.append(
            f"{source} spells {counted(int(loose.sum()), 'id')} with other zeros or in another "
            f"case than the trials, first in {data.place(int(loose.idxmax()))}. They were joined."
        )
    joined = joined[ids.notna()].set_index(ids.dropna()).reindex(keys).set_axis(table.index)
    names = _beside(table, joined, unit, source, warnings)
    if lacking := sorted(own - set(ids)):
        warnings.append(
            f"{source} has no row for {counted(len(lacking), unit.column)} with trials: "
            f"{listed(lacking)}."
        )
    if (extra := ids.isna()).any():
        which = f", first in {data.place(int(extra.idxmax()))}"
        which = which if private else f": {listed(sorted(theirs[extra]))}"
        warnings.append(
            f"{source} has {counted(int(extra.sum()), unit.column)} with no trials{which}."
        )
    whole = pd.concat([table, joined[list(names)].rename(columns=names)], axis=1)
    places = {names[n]: x for n, x in data.table.attrs.get(PLACES, {}).items() if n in names}
    places |= table.attrs.get(PLACES, {})
    whole.attrs = table.attrs | ({PLACES: places} if places else {})
    return whole, warnings


def join_people(table: pd.DataFrame, people: Any) -> tuple[pd.DataFrame, list[str]]:
    """Give each trial the columns of its participant.

    Args:
        table: A trial table.
        people: A file or a DataFrame with one row a person. For sessions of our experiment it
            may have the real ids or the pseudonyms.

    Returns:
        The wider table, and warnings, such as one for each side that lacks someone.
    """
    return _join(table, people, _PERSON, table["participant"].astype("str"), set())


def join_items(table: pd.DataFrame, items: Any) -> tuple[pd.DataFrame, list[str]]:
    """Give each trial the columns of its item.

    Args:
        table: A trial table with the column `item`.
        items: A file or a DataFrame with one row an item.

    Returns:
        The wider table, and warnings, such as one for each side that lacks an item.
    """
    if "item" not in table:
        raise InputError(
            "A table of items is joined on the trials' column `item`, and they have none. Name "
            "it in a column map, as in `item: stimulus`."
        )
    keys = table["item"].astype(object).map(cell_text).astype("str")
    same = {name_key(str(name)) for name in table if table[name].equals(table["item"])}
    return _join(table, items, _ITEM, keys, same)


def with_joined(reading: Reading, people: Any, items: Any) -> Reading:
    """The reading with the columns of a table of people and of one of items, where given."""
    for join, source in ((join_people, people), (join_items, items)):
        if source is not None:
            table, notes = join(reading.table, source)
            reading = replace(reading, table=table, warnings=[*reading.warnings, *notes])
    return reading


def read_items(path: PathLike) -> pd.DataFrame:
    """Read a model's answers to a set of items.

    Args:
        path: A table with `truth` and `advice`, the model's answer, or else `advice_correct`.

    Returns:
        One row for each item: `advice_correct`, and `human_accuracy` and `difficulty` if given.
    """
    cells = read_cells(path, _COLUMNS)
    text = pd.DataFrame(
        {name: cells.clean(cells.raw(name)) for name in _COLUMNS if cells.has(name)}
    )
    if "advice_correct" in text:
        text["advice_correct"] = by_its_labels(cells, "advicecorrect", text["advice_correct"])
    if "advice_correct" not in text and not {"truth", "advice"} <= set(text):
        raise InputError(
            f"{path} needs the columns `truth` and `advice` (the model's answer), or "
            f"`advice_correct`. Rename them: its columns are {listed(cells.headers.values(), 30)}."
        )
    # Dropping the items that a model could not answer would flatter it.
    unanswered = "it is not known whether the model was right. Fill in the row, or remove it."
    for (reason, file), rows in cells.left_out.items():
        if reason == LONE_CELL:
            raise InputError(f"{file}, row {rows[0]}: {unanswered}")
    right = correctness(cells, text, "advice", "advice_correct")
    cells.refuse(right.isna(), unanswered)
    items = pd.DataFrame({"advice_correct": right.astype("int64")})
    for name in _FOR_PEOPLE:
        if name in text:
            items[name] = numbers_in(cells, name, text[name])
            cells.refuse(items[name].isna(), f"`{name}` is empty. Give it for all items or none.")
    if "human_accuracy" in items:
        cells.refuse(
            ~items["human_accuracy"].between(0, 1),
            "`human_accuracy` is the share of people who get the item right. Give it from 0 to 1.",
        )
    return items
