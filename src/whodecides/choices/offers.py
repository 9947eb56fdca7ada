"""What a file's columns say of each option on a trial: that it was offered, and what it held."""

import re
from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables import UserTable
from whodecides.tables.spelling import listed, name_key, quoted

_BETWEEN_OPTIONS = r"\s+vs\.?\s+|[\s|;,/+\[\]()'\"]+|(?<=\w)[-_](?=\w)"
_MOST_CANDIDATES, _MOST_PLACES, _LEAST_OVERLAP = 8, 4, 0.8


def _words(name: object) -> set[str]:
    """Those of a column's name, as in `price_left` or `price2`."""
    return set(re.findall(r"[^\W\d_]+|\d+", str(name).casefold()))


def _split(text: str, labels: Collection[str]) -> list[str]:
    if all(len(label) == 1 for label in labels) and text.isalnum():
        return list(text)
    marks = r"\s*[|;]\s*" if re.search("[|;]", text) else _BETWEEN_OPTIONS
    return [part for part in re.split(marks, text) if part]


def _in_places(data: UserTable, columns: Sequence[str], labels: Sequence[str]) -> pd.DataFrame:
    """A column for each place, such as left and right, with "" where it held nothing."""
    if len(columns) > 1:
        return pd.DataFrame({name: data.labels(name, labels, amounts=True) for name in columns})
    texts = data.text(columns[0])
    parts = [{str(n): own for n, own in enumerate(_split(t, labels), 1)} for t in texts.unique()]
    return pd.DataFrame(parts, texts.unique()).fillna("").loc[texts].set_axis(texts.index)


def _hold_every_choice(places: pd.DataFrame, choices: pd.Series) -> bool:
    made = choices.notna()
    return bool((places[made].eq(choices[made], axis=0).sum(axis=1) == 1).all())


def offer_columns(data: UserTable, choices: pd.Series, free: Sequence[str]) -> list[str]:
    """Those of the `free` columns that list the options of each trial, if any evidently do."""
    labels, texts, alike = list(choices.dropna().unique()), data.texts, []
    for name in free if len(labels) > 2 else ():
        values = texts[name][texts[name] != ""]
        if values.isin(labels).mean() > _LEAST_OVERLAP:
            alike.append(name)
        elif 1 < values.nunique() <= len(labels) ** 3:
            places = _in_places(data, [name], labels)
            filled = places.stack().loc[lambda cells: cells != ""]
            if filled.isin(labels).mean() > _LEAST_OVERLAP and _hold_every_choice(places, choices):
                return [name]
    for count in range(2, min(_MOST_PLACES + 1, len(labels))):
        for some in combinations(alike[:_MOST_CANDIDATES], count):
            places = texts[list(some)]
            # A copy of the choice, beside any other column, would hold every choice too.
            if _hold_every_choice(places, choices) and places.eq(choices, axis=0).any().all():
                return list(some)
    return []


def _named_after(keys: Sequence[str], columns: Sequence[str]) -> list[str] | None:
    """For each key the one column whose name has its words, less those that all keys share."""
    shared = set.intersection(*map(_words, keys))
    found = [[c for c in columns if _words(key) - shared <= _words(c)] for key in keys]
    return [own[0] for own in found] if all(len(own) == 1 for own in found) else None


def _by_place(choices: pd.Series, places: pd.DataFrame) -> pd.Series | None:
    """The options, if the choices name a place: `left` or `right`, 1 or 2, or 0 or 1."""
    said, names = sorted(choices.dropna().unique()), list(places)
    counted = ({str(n + first): name for n, name in enumerate(names)} for first in (1, 0))
    by_name = dict(zip(said, _named_after(said, names) or (), strict=False))
    for place_of in (by_name, *counted):
        if set(said) <= set(place_of):
            column = places.columns.get_indexer(pd.Index(choices.map(place_of)))
            options = places.to_numpy()[np.arange(len(places)), column]
            return pd.Series(options, choices.index).where(choices.notna())
    return None


def offers_in(
    data: UserTable, columns: Sequence[str], choices: pd.Series
) -> tuple[pd.DataFrame, pd.Series]:
    """The `row`, `place` and `option` of all that these columns offer, and the options chosen."""
    places = _in_places(data, columns, list(choices.dropna().unique()))
    if (
        not _hold_every_choice(places, choices)
        and (meant := _by_place(choices, places)) is not None
    ):
        choices = meant
    data.refuse(
        choices.notna() & ~places.eq(choices, axis=0).any(axis=1),
        lambda row: (
            f"the choice {quoted(choices[row])} is not on offer in {listed(columns)}. Correct it."
        ),
    )
    empty = (places == "").all(axis=1) & choices.isna()
    places = places.mask(empty, axis=0).ffill().bfill()  # a missed trial's row may be blank
    offers = places.rename_axis(index="row", columns="place").stack().rename("option").reset_index()
    return offers[offers["option"] != ""].drop_duplicates(
        ["row", "option"], ignore_index=True
    ), choices


def _keys(offers: pd.DataFrame) -> list[pd.Series]:
    return [offers[name].astype(str) for name in ("place", "option") if name in offers]


def columns_by_option(data: UserTable, stem: str, offers: pd.DataFrame) -> list[str]:
    """Such as `price_left` and `price_right` for `price`, if there is one for each option."""
    near = [name for name in data.texts if name_key(stem) in name_key(name)]
    found = (_named_after(list(key.unique()), near) for key in _keys(offers))
    return next(filter(None, found), [])


def values_by_option(
    data: UserTable, columns: Sequence[str], offers: pd.DataFrame, as_numbers: bool
) -> pd.Series:
    """For each of `offers`, its cell in the column that is named after its place or its option."""
    names = [data.column(name) for name in columns]
    cells = pd.DataFrame(
        {name: data.numbers(name) if as_numbers else data.table[name] for name in names}
    )
    keys = [(key, list(key.unique())) for key in _keys(offers)]
    named = [(key, own, _named_after(own, names)) for key, own in keys]
    in_order = [
        (key, own, names) for key, own in keys[:1] if "place" in offers and len(own) == len(names)
    ]
    for key, own, matched in [*named, *in_order]:
        if matched:
            column = cells.columns.get_indexer(
                pd.Index(key.map(dict(zip(own, matched, strict=True))))
            )
            return pd.Series(cells.to_numpy()[offers["row"], column], offers.index).infer_objects()
    raise InputError(
        f"It is not clear which option each of {listed(columns)} belongs to. Give one column for "
        f"each, and put its name in the column's: {listed(keys[0][1], 8)}."
    )


def payoffs_not_chosen(data: UserTable, columns: Sequence[str], offers: pd.DataFrame) -> pd.Series:
    """From a column for each option, or among two from one column for the other."""
    if len(columns) > 1:
        return values_by_option(data, columns, offers, as_numbers=True)
    payoffs, counts = data.numbers(columns[0]), offers.groupby("row").size()
    data.refuse(
        payoffs.notna() & (counts > 2),
        f"{quoted(columns[0])} holds one payoff, but several options were not chosen. Give a "
        "column for each option, as in --columns forgone=pay_a+pay_b+pay_c, or forgone=none.",
    )
    return pd.Series(payoffs.to_numpy()[offers["row"]], offers.index)
