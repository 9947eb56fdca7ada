"""A table of choices, checked for what is no option, and turned into arrays for each person."""

import difflib
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whodecides._support.checks import number_within, require, shown
from whodecides._support.errors import InputError
from whodecides.learning.ibl.matching import MOST_COMPARED, similarities
from whodecides.learning.settings import LARGEST_OUTCOME
from whodecides.tables.flaws import MISSING_CODES, SURE_CODES
from whodecides.tables.spelling import is_missing, is_number

_NO_CHOICE = re.compile(
    r"[-–—.?]+|time[d ]?.?out|too.?(slow|late)|miss(ed|ing)?|no.?(resp(onse)?|answer|key)",
    re.IGNORECASE,
)
MOST_OPTIONS = 200
_FEW_OPTIONS = 10
"""Among more, as where people choose an amount, some are bound to be rare."""
_RARE, _LESS_COMMON = 0.1, 0.25
MOST_TRIALS = 10_000
MISSED = -1
_MOST_PAIRS = 250_000_000  # of situations, over all people: 2 GB
Place = Callable[[int], str]
"""Names the row at a position of the user's table."""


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


class History(NamedTuple):
    """One person's trials in order, those known from the start first."""

    known: int
    situations: NDArray[np.int64]
    """A number for each different set of attribute values."""
    choices: NDArray[np.int64]
    outcomes: NDArray[np.float64]
    """NaN where there was no feedback."""
    offered: NDArray[np.bool_]
    situation_gaps: NDArray[np.float64]
    """Σ weight × (1 − similarity) by [present, remembered], and ∞ where they do not match."""
    option_gaps: NDArray[np.float64]


@dataclass(frozen=True)
class Histories:
    table: pd.DataFrame
    """The user's rows in the order of the histories, indexed by their original position."""
    participants: list[Hashable]
    people: list[History]
    rows: list[slice]
    options: list[Hashable]
    attributes: list[str]
    place: Place


def _names(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(() if value is None else value)


def _refuse(bad: Any, place: Place, problem: str) -> None:
    """`bad` is by position in the user's table."""
    if np.any(bad):
        raise InputError(f"{place(int(np.argmax(bad)))}: {problem}")


def numbers_in(table: pd.DataFrame, name: str, place: Place) -> NDArray[np.float64]:
    numbers = pd.to_numeric(table[name], errors="coerce").to_numpy(float, na_value=np.nan)
    wrong = table[name].notna().to_numpy() & ~(abs(numbers) <= LARGEST_OUTCOME)
    _refuse(wrong, place, f"`{name}` must be a number within ±{LARGEST_OUTCOME:g}.")
    return numbers


def require_columns(what: str, table: Any, names: Sequence[str]) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"`{what}` must be a pandas DataFrame, not {shown(table)}.")
    for name in names:
        found = list(table.columns).count(name)
        if found != 1:
            columns = ", ".join(map(str, table.columns))
            raise InputError(f"`{what}` needs one column `{name}`. Its columns are: {columns}.")
    require(len(table) > 0, f"`{what}` has no rows.")


def _known_rows(choices: pd.DataFrame, known: Any) -> NDArray[np.bool_]:
    if known is None:
        return np.zeros(len(choices), bool)
    if isinstance(known, str):
        require_columns("choices", choices, [known])
        known = choices[known]
    if isinstance(known, pd.Series) and not known.index.equals(choices.index):
        aligned = known.index.is_unique and choices.index.isin(known.index).all()
        require(aligned, "`known` must have the index of `choices`.")
        known = known.loc[choices.index]
    flags = np.asarray(known)
    require(
        flags.shape == (len(choices),) and pd.Series(flags).isin([True, False, 0, 1]).all(),
        "`known` must hold True or False for each row, such as choices['phase'] == 1.",
    )
    return flags.astype(bool)


def _coded(table: pd.DataFrame, name: str) -> tuple[NDArray[np.int64], list[Any]]:
    """Codes (−1 where empty) and values, in an order that the order of rows does not change."""
    try:
        codes, values = pd.factorize(table[name])
    except TypeError:
        raise InputError(f"`{name}` must hold numbers, text or tuples, not lists.") from None
    listed = values.tolist()
    order = sorted(range(len(listed)), key=lambda n: _sort_key(listed[n]))
    return np.append(np.argsort(order), -1).astype(np.int64)[codes], [listed[n] for n in order]


def _sort_key(value: Any) -> tuple[bool, Any]:
    return (False, value) if isinstance(value, int | float) else (True, str(value))


def _offers(table: pd.DataFrame, given: Any, place: Place) -> tuple[list[Any], Any, Any]:
    """The options, each row's choice among them, and which ones each row offered."""
    codes, chosen = _coded(table, "choice")
    if isinstance(given, str):
        require_columns("choices", table, [given])
        by_row = [each if isinstance(each, list | tuple | set) else () for each in table[given]]
    else:
        by_row = [chosen if given is None else list(given)]
    if given is None and (odd := [n for n, value in enumerate(chosen) if means_no_choice(value)]):
        _refuse(
            codes == odd[0],
            place,
            f"the choice {shown(chosen[odd[0]])} looks like a missed trial. Make such cells NaN, "
            "or if it is an option, list them all in `options`.",
        )
    options = sorted({option for each in by_row for option in each}, key=_sort_key)
    require(
        2 <= len(options) <= MOST_OPTIONS,
        f"There must be 2 to {MOST_OPTIONS} options, and there are {len(options)}. They are the "
        "values of `choice`, unless `options` lists them or names a column of lists.",
    )
    offered = np.array([[option in each for option in options] for each in by_row])
    offered = np.broadcast_to(offered, (len(table), len(options)))
    numbers = np.array([*(options.index(c) if c in options else -2 for c in chosen), MISSED])[codes]
    unoffered = (numbers == -2) | ((numbers >= 0) & ~offered[np.arange(len(table)), numbers])
    _refuse(unoffered, place, "the choice is not among the options.")
    return options, numbers, offered


def _measures(similarity: Any, weights: Any) -> dict[str, tuple[Any, float]]:
    require(
        all(each is None or isinstance(each, Mapping) for each in (similarity, weights)),
        "`similarity` and `weights` must be dicts by column, such as {'price': function}.",
    )
    similarity, weights = similarity or {}, weights or {}
    for name in weights:
        require(name in similarity, f"`{name}` has a weight, but no `similarity`.")
        number_within(f"weights[{name!r}]", weights[name], 0, 1000)
    return {name: (measure, float(weights.get(name, 1))) for name, measure in similarity.items()}


def _gaps(
    name: str, measure: tuple[Any, float] | None, values: list[Any], own: list[NDArray[np.int64]]
) -> Callable[[NDArray[np.int64]], NDArray[np.float64]]:
    """The gaps among any of a column's codes. `own` holds those that will be asked for together."""
    if measure is None:
        return lambda codes: np.where(np.equal.outer(codes, codes), 0, np.inf)

    def among(codes: NDArray[np.int64]) -> NDArray[np.float64]:
        distinct, back = np.unique(codes, return_inverse=True)
        compared = [values[code] for code in distinct]
        alike = similarities(name, measure[0], compared, compared)
        return (measure[1] * (1 - alike))[np.ix_(back, back)]

    if len(values) ** 2 > sum(len(codes) ** 2 for codes in own):
        return among
    whole = among(np.arange(len(values)))
    return lambda codes: whole[np.ix_(codes, codes)]


def histories_of(
    choices: pd.DataFrame,
    attributes: Any = None,
    similarity: Any = None,
    weights: Any = None,
    known: Any = None,
    options: Any = None,
    place: Place | None = None,
) -> Histories:
    """The arguments are those of `trace`."""
    measures = _measures(similarity, weights)
    names = [name for name in dict.fromkeys([*_names(attributes), *measures]) if name != "choice"]
    require(
        "outcome" not in names, "`outcome` is not known before a choice, so it is no attribute."
    )
    require_columns("choices", choices, ["participant", "choice", "outcome", *names])
    place = place or (lambda row: f"`choices`, row {choices.index[row]}")
    for name in ("participant", *(["trial"] if "trial" in choices else []), *names):
        _refuse(choices[name].isna().to_numpy(), place, f"`{name}` is empty.")
    person, participants = _coded(choices, "participant")
    trials = numbers_in(choices, "trial", place) if "trial" in choices else np.arange(len(choices))
    repeated = pd.DataFrame({"person": person, "trial": trials}).duplicated().to_numpy()
    _refuse(
        repeated, place, "this participant has this `trial` twice. Number trials on across blocks."
    )
    outcomes, is_known = numbers_in(choices, "outcome", place), _known_rows(choices, known)
    listed, chosen, offered = _offers(choices, options, place)
    require(np.isfinite(outcomes[chosen >= 0]).any(), "No choice has an `outcome` to learn from.")

    order = np.lexsort((trials, ~is_known, person))
    ends = np.cumsum(np.bincount(person))
    rows = [slice(start, end) for start, end in zip([0, *ends[:-1]], ends, strict=True)]
    coded = {name: _coded(choices, name) for name in names}
    situation = np.zeros(len(choices), np.int64)
    for codes, values in coded.values():
        situation = np.unique(situation * len(values) + codes, return_inverse=True)[1]
    distinct = [np.unique(situation[order[own]], True, True)[1:] for own in rows]
    examples = [order[own][first] for own, (first, _) in zip(rows, distinct, strict=True)]
    for name, own, example in zip(participants, rows, examples, strict=True):
        require(
            own.stop - own.start <= MOST_TRIALS and len(example) <= MOST_COMPARED,
            f"Participant {shown(name)} passes the limit of {MOST_TRIALS:,} trials in "
            f"{MOST_COMPARED:,} different situations.",
        )
        traced = ~is_known[order[own]] & (chosen[order[own]] >= 0)
        require(
            traced.any(), f"Participant {shown(name)} has no choice to predict. Leave them out."
        )
    require(
        sum(len(each) ** 2 for each in examples) <= _MOST_PAIRS,
        "There are too many different situations to compare at once. Trace fewer people at a time.",
    )
    gaps = [
        (codes, _gaps(name, measures.get(name), values, [codes[each] for each in examples]))
        for name, (codes, values) in coded.items()
    ]
    every = np.arange(len(listed))
    option_gaps = _gaps("choice", measures.get("choice"), listed, [every])(every)
    people = []
    for own, (_, situations), example in zip(rows, distinct, examples, strict=True):
        at, total = order[own], np.zeros((len(example), len(example)))
        for codes, among in gaps:
            total += among(codes[example])
        arrays = situations.astype(np.int64), chosen[at].astype(np.int64), outcomes[at], offered[at]
        people.append(History(int(is_known[at].sum()), *arrays, total, option_gaps))
    table = choices.reset_index(drop=True).iloc[order]
    return Histories(table, participants, people, rows, listed, names, place)
