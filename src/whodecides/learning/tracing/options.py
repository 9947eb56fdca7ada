"""Which values are options, and which of them were on offer, as far as the choices show."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from whodecides._support.arrays import Whole
from whodecides.tables.flaws import MISSING_CODES, SURE_CODES
from whodecides.tables.spelling import is_missing, is_number

_NO_CHOICE = re.compile(
    r"[-–—.?]+|time[d ]?.?out|too.?(slow|late)|miss(ed|ing)?|no.?(resp(onse)?|answer|key)",
    re.IGNORECASE,
)
MOST_OPTIONS = 200
"""For one person."""
_FEW_OPTIONS = 10
"""Among more, as where people choose an amount, some are bound to be rare."""
_RARE, _LESS_COMMON = 0.1, 0.25
_BEYOND_CHANCE, _TRIALS_TO_MEET_AN_OPTION = 0.001, 4
Offer = frozenset[int]


def means_no_choice(value: object) -> bool:
    """Such as `None`, `timeout` or −999."""
    text = str(value)
    if is_number(text):
        return float(text) in SURE_CODES and float(text) < 0
    return is_missing(text) or _NO_CHOICE.fullmatch(text) is not None


def _is_misspelt(option: str, other: str) -> bool:
    """Deck A and deck B differ in their numbering, which is no slip."""
    stems = [re.sub(r"\d+|[\W_]\w$|(?<=[a-z])[A-Z]$", "", text) for text in (option, other)]
    alike = difflib.SequenceMatcher(None, option.casefold(), other.casefold()).ratio() >= 0.8
    return alike and stems[0] != stems[1]


def _is_in_a_series(option: str, others: list[str]) -> bool:
    """As 4 is beside 1, 2 and 3, or deck D beside A, B and C. A rare 0 may be MATLAB's miss."""
    ends = sorted(ord(text[-1]) for text in [option, *others])
    same_stem = len({text[:-1] for text in [option, *others]}) == 1
    return same_stem and ends[-1] - ends[0] == len(others) and option != "0"


def _is_a_code(option: str, others: list[str]) -> bool:
    if not all(map(is_number, [option, *others])):
        return (
            is_number(option) and float(option) in MISSING_CODES and not any(map(is_number, others))
        )
    numbers, value = sorted(map(float, others)), float(option)
    far = max(numbers[0] - value, value - numbers[-1]) > numbers[-1] - numbers[0]
    return value in MISSING_CODES and far


def stray_options(choices: pd.Series, outcomes: pd.Series) -> list[str]:
    """The values that are too unlike the others to be put on offer to everyone unasked."""
    counts, paid = choices.value_counts(), outcomes.notna().groupby(choices).any()
    if not 3 <= len(counts) <= MOST_OPTIONS:
        return []
    found = []
    for option, count in counts.items():
        others = counts.drop(option)
        names, usual = others.index.tolist(), others[others >= count].median()
        slip = any(_is_misspelt(option, x) for x in others.index[count < _LESS_COMMON * others])
        rare = len(counts) <= _FEW_OPTIONS and count < _RARE * usual
        unpaid = not paid[option] and paid[names].all() and count < _LESS_COMMON * usual
        odd = (rare or unpaid) and not _is_in_a_series(option, names)
        if slip or odd or _is_a_code(option, names):
            found.append(option)
    return found


def linked(groups: Whole, members: Whole) -> Whole:
    """A number for each member, which it shares with all that a chain of groups leads to."""
    size = members.max() + 1
    shape = (size + groups.max() + 1,) * 2
    links = sparse.coo_array((np.ones(len(members)), (members, size + groups)), shape=shape)
    return connected_components(links, directed=False)[1][:size]


def _numbered(*columns: Whole) -> Whole:
    return (
        pd.DataFrame(np.column_stack(columns)).groupby([*range(len(columns))]).ngroup().to_numpy()
    )


def _stretches(unit: Whole, choice: Whole) -> Whole:
    """The units, cut where most people leave all their options for good, and turn to new ones."""
    rows = pd.DataFrame({"unit": unit, "choice": choice})
    rows["step"] = rows.groupby("unit").cumcount()
    reach = rows.groupby(["unit", "choice"])["step"].transform("max").groupby(unit).cummax()
    ends = reach == rows["step"]
    stretch = _numbered(unit, (ends.groupby(unit).cumsum() - ends).to_numpy())
    parts = rows.groupby(stretch).agg(unit=("unit", "first"), options=("choice", "nunique"))
    whole = (parts["options"] > 1) & (np.bincount(stretch) >= 2 * _TRIALS_TO_MEET_AN_OPTION)
    if (whole.groupby(parts["unit"]).sum() > 1).mean() < 0.5:
        return unit
    return stretch


def _families(choice: Whole, unit: Whole, wider: Sequence[Whole]) -> Whole:
    """Options that were chosen beside each other. A lone one joins those of a `wider` group."""
    groups, members = unit, choice
    for key in wider:
        family = linked(groups, members)
        near = np.isin(key, key[np.bincount(family)[family[choice]] == 1])
        groups = np.append(groups, groups.max() + 1 + key[near])
        members = np.append(members, choice[near])
    return linked(groups, members)


def _without_absent(offers: list[Offer], chosen: list[Offer], level: Whole) -> list[Offer]:
    """Less each option that nobody took at a unit's level, though most did at some others."""
    pairs = pd.DataFrame(
        [(n, level[n], k, k in chosen[n]) for n, offer in enumerate(offers) for k in offer],
        columns=["unit", "level", "option", "taken"],
    )
    counts = pairs.groupby(["level", "option"])["taken"].agg(["sum", "size"])
    elsewhere = counts[counts["sum"] > 0].groupby("option").sum()
    passed_over = 1 - elsewhere["sum"] / (elsewhere["size"] + 1)
    chance = passed_over[counts.index.get_level_values("option")].to_numpy() ** counts["size"]
    absent = set(counts.index[(counts["sum"] == 0) & (chance < _BEYOND_CHANCE)])
    kept = [
        Offer(k for k in offer if (level[n], k) not in absent) for n, offer in enumerate(offers)
    ]
    return [new if len(new) > 1 else old for new, old in zip(kept, offers, strict=True)]


def _of_one_size(offers: list[Offer], chosen: list[Offer], trials: Whole) -> list[Offer]:
    """Where most took just so many options and nobody more, each had so many."""
    found = list(offers)
    for offer, units in pd.Series(range(len(offers))).groupby(pd.Series(offers), sort=False):
        size = max(len(chosen[n]) for n in units)
        full = Counter(chosen[n] for n in units if len(chosen[n]) == size)
        long_enough = np.median(trials[units]) >= _TRIALS_TO_MEET_AN_OPTION * len(offer)
        if size > 1 and long_enough and 2 * full.total() > len(units):
            for n in units:
                found[n] = next((s for s, _ in full.most_common() if chosen[n] <= s), found[n])
    return found


def offers_by_choices(
    choice: Whole, person: Whole, block: Whole, situation: Whole, between: Sequence[Whole] = ()
) -> tuple[list[Offer], Whole]:
    """The different offers, and each row's. Someone who never took an option may have had it.

    All arguments are numbers from 0, by row in the order of play. `choice` is −1 on a missed trial,
    and `between` holds the columns that differ only between people.
    """
    made = choice >= 0
    own, keys = choice[made], [each[made] for each in (situation, block, *between)]
    unit = _stretches(_numbered(person[made], block[made], situation[made]), own)
    family = _families(own, unit, [situation[made], person[made], 0 * own])
    members = {f: Offer(k.tolist()) for f, k in pd.Series(family).groupby(family).indices.items()}
    firsts = np.unique(unit, return_index=True)[1]
    chosen = [Offer(k) for k in pd.Series(own).groupby(unit).agg(set)]
    offers = [members[each] for each in family[own[firsts]]]
    for key in (key for key in keys if key.any()):
        offers = _without_absent(offers, chosen, key[firsts])
    codes, distinct = pd.factorize(pd.Series(_of_one_size(offers, chosen, np.bincount(unit))))
    of_row = pd.Series(codes[unit], np.flatnonzero(made)).reindex(range(len(choice)))
    of_row = of_row.groupby([person, block, situation]).ffill().bfill().ffill()
    return list(distinct), of_row.to_numpy(dtype=int)
