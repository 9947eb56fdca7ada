"""A table of choices, checked and turned into arrays for each person."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whodecides._support.arrays import Flags, Floats, Whole
from whodecides._support.checks import number_within, require, shown, whole_number
from whodecides._support.errors import InputError
from whodecides.learning.ibl.matching import MOST_COMPARED, similarities
from whodecides.learning.settings import LARGEST_OUTCOME
from whodecides.learning.tracing.options import (
    MOST_OPTIONS,
    linked,
    means_no_choice,
    offers_by_choices,
)

MOST_TRIALS = 10_000
MISSED = -1
_MOST_PAIRS = 250_000_000  # of situations, over all people: 2 GB
_MOST_OFFERS = 50_000_000
Place = Callable[[int], str]
"""Names the row at a position of the user's table."""


class History(NamedTuple):
    """One person's trials in order, those known from the start first, and their own options."""

    known: int
    clock: Whole
    """The trial's number since memory began."""
    sessions: Whole
    situations: Whole
    """A number for each different set of attribute values."""
    choices: Whole
    outcomes: Floats
    """NaN where there was no feedback."""
    delays: Whole
    options: Whole
    """Their places among everyone's."""
    offered: Flags
    """[trial, option], as the next two are."""
    kinds: Whole
    """A number for each different set of an option's attributes."""
    forgone: Floats
    """What an option is seen to pay if it is not chosen, or NaN."""
    situation_gaps: Floats
    """Σ weight × (1 − similarity) by [present, remembered], and ∞ where they do not match."""
    kind_gaps: Floats


@dataclass(frozen=True)
class Histories:
    table: pd.DataFrame
    """The user's rows in the order of the histories, indexed by their original position."""
    participants: list[Hashable]
    people: list[History]
    rows: list[slice]
    options: list[Hashable]
    attributes: list[str]
    """Of the situation."""
    exact: list[str]
    """Those of them that must match exactly."""
    offers: pd.DataFrame
    """Each option of each row, in that order: `row`, `option`, its `number` and `kind`, any
    attributes, and its `payoff` if that is known."""
    sessions: Whole
    """By row. A session is one memory's trials in one exact situation, among related options."""
    place: Place

    def by_person(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """From an entry for each of `offers` to [trial, option], with 0 where there is none."""
        ends = np.searchsorted(self.offers["row"], [own.stop for own in self.rows])
        found = []
        for history, own in zip(self.people, np.split(values, ends[:-1]), strict=True):
            found.append(np.zeros(history.offered.shape + values.shape[1:], values.dtype))
            found[-1][history.offered] = own
        return found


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


def _combined(table: pd.DataFrame, names: Sequence[str]) -> Whole:
    """A number for each different set of values in these columns."""
    found = np.zeros(len(table), np.int64)
    for codes, values in (_coded(table, name) for name in names):
        found = np.unique(found * (len(values) + 1) + codes + 1, return_inverse=True)[1]
    return found


def between_people(table: pd.DataFrame) -> list[str]:
    """The columns that sort people into groups."""
    plain = table.drop(columns=["participant", "choice", "outcome"])
    plain = plain.loc[:, [not isinstance(x, list | set | dict) for x in plain.iloc[0]]]
    person = table["participant"].to_numpy()
    few = plain.loc[:, plain.nunique().between(2, len(set(person)) / 2)]
    return [name for name in few if few[name].groupby(person).nunique(dropna=False).max() == 1]


def _offers(table: pd.DataFrame, given: Any, exact: list[str], place: Place) -> pd.DataFrame:
    """`row` and `option`, for a table in the order of play that is indexed by position."""
    codes, chosen = _coded(table, "choice")
    if isinstance(given, pd.DataFrame):
        require_columns("options", given, ["row", "option"])
        return given.assign(row=table.index.get_indexer(pd.Index(given["row"])))
    if isinstance(given, str):
        require_columns("choices", table, [given])
        lists = [each if isinstance(each, list | tuple | set) else () for each in table[given]]
    elif given is not None:
        lists = [list(given)] * len(table)
    else:
        odd = np.isin(codes, [n for n, value in enumerate(chosen) if means_no_choice(value)])
        _refuse(
            odd,
            place,
            f"the choice {shown(table['choice'].iat[odd.argmax()])} looks like a missed trial. "
            "Make such cells NaN, or if it is an option, list them all in `options`.",
        )
        require(len(chosen) > 1, "Only one option was ever chosen. List them all in `options`.")
        keys = [["participant"], ["block"] * ("block" in table), exact]
        person, block, situation = (_combined(table, names) for names in keys)
        between = [_combined(table, [name]) for name in between_people(table)]
        offers, of_row = offers_by_choices(codes, person, block, situation, between)
        labelled = [[chosen[code] for code in offer] for offer in offers]
        lists = [labelled[number] for number in of_row]
    sizes = list(map(len, lists))
    require(
        max(sizes) <= MOST_OPTIONS and sum(sizes) <= _MOST_OFFERS,
        f"A trial may have {MOST_OPTIONS} options, and all trials {_MOST_OFFERS:,}. Some trial has "
        f"{max(sizes):,}. Check that `choice` holds the option taken.",
    )
    options = pd.Series([option for each in lists for option in each], dtype=object)
    rows = np.repeat(np.arange(len(table)), sizes)
    return pd.DataFrame({"row": rows, "option": options}).drop_duplicates()


def _with_payoffs(offers: pd.DataFrame, choice: Whole, outcomes: Floats) -> pd.DataFrame:
    """Where forgone payoffs are shown, the chosen option's is shown to whoever forgoes that."""
    row, nothing = offers["row"].to_numpy(), pd.Series(np.nan, offers.index)
    forgone, unseen = (offers.get(name, nothing).astype(float) for name in ("forgone", "unseen"))
    is_chosen = offers["number"].to_numpy() == choice[row]
    payoff = forgone.fillna(unseen).mask(is_chosen, outcomes[row])
    shows = (forgone.notna() & ~is_chosen).groupby(row).transform("any")
    return offers.assign(payoff=payoff, forgone=forgone.mask(is_chosen, payoff).where(shows))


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


def _gaps_by_person(
    table: pd.DataFrame, names: Sequence[str], measures: Mapping[str, Any], spans: Sequence[slice]
) -> list[tuple[Whole, Floats]]:
    """For each person's span of rows: a number for each set of values, and the gaps among those."""
    combined = _combined(table, names)
    distinct = [np.unique(combined[own], True, True)[1:] for own in spans]
    examples = [own.start + first for own, (first, _) in zip(spans, distinct, strict=True)]
    require(
        max(map(len, examples)) <= MOST_COMPARED,
        f"Someone passes the limit of {MOST_COMPARED:,} different situations, or kinds of option.",
    )
    require(
        sum(len(each) ** 2 for each in examples) <= _MOST_PAIRS,
        "There are too many different situations to compare at once. Trace fewer people at a time.",
    )
    totals = [np.zeros((len(example), len(example))) for example in examples]
    for name in names:
        codes, values = _coded(table, name)
        among = _gaps(name, measures.get(name), values, [codes[each] for each in examples])
        for total, example in zip(totals, examples, strict=True):
            total += among(codes[example])
    return [(own.astype(np.int64), total) for (_, own), total in zip(distinct, totals, strict=True)]


def _sessions(offers: pd.DataFrame, context: Whole) -> Whole:
    """Rows of one context, as far as their offers overlap."""
    row = offers["row"].to_numpy()
    own = _combined(pd.DataFrame({"a": context[row], "b": offers["number"].to_numpy()}), ["a", "b"])
    return pd.factorize(linked(own, row))[0].astype(np.int64)


def _in_order(
    choices: pd.DataFrame, known: Flags, names: Sequence[str], place: Place
) -> pd.DataFrame:
    for name in ("participant", *(["trial"] if "trial" in choices else []), *names):
        _refuse(choices[name].isna().to_numpy(), place, f"`{name}` is empty.")
    person = _coded(choices, "participant")[0]
    trials = numbers_in(choices, "trial", place) if "trial" in choices else np.arange(len(choices))
    repeated = pd.DataFrame({"person": person, "trial": trials}).duplicated().to_numpy()
    _refuse(
        repeated, place, "this participant has this `trial` twice. Number trials on across blocks."
    )
    return choices.reset_index(drop=True).iloc[np.lexsort((trials, ~known, person))]


def _delays(table: pd.DataFrame, delay: Any, place: Place) -> Whole:
    if not isinstance(delay, str):
        return np.full(len(table), whole_number("delay", delay or 0, 0, MOST_TRIALS), np.int64)
    require_columns("choices", table, [delay])
    delays = np.where(table["outcome"].isna(), 0, numbers_in(table, delay, place))
    wrong = ~((delays >= 0) & (delays <= MOST_TRIALS) & (delays % 1 == 0))
    _refuse(wrong, place, f"`{delay}` must be a whole number of trials, and 0 for at once.")
    return delays.astype(np.int64)


def histories_of(
    choices: pd.DataFrame,
    attributes: Any = None,
    similarity: Any = None,
    weights: Any = None,
    known: Any = None,
    options: Any = None,
    afresh: Any = None,
    delay: Any = None,
    place: Place | None = None,
) -> Histories:
    """The arguments are those of `trace`."""
    measures = _measures(similarity, weights)
    named = list(dict.fromkeys([*_names(attributes), *measures]))
    of_options = [n for n in named if isinstance(options, pd.DataFrame) and n in options]
    names = [name for name in named if name not in ("choice", *of_options)]
    require(
        "outcome" not in names, "`outcome` is not known before a choice, so it is no attribute."
    )
    require_columns(
        "choices", choices, ["participant", "choice", "outcome", *names, *_names(afresh)]
    )
    place = place or (lambda row: f"`choices`, row {choices.index[row]}")
    is_known = _known_rows(choices, known)
    table = _in_order(choices, is_known, [*names, *_names(afresh)], place)
    is_known, exact = is_known[table.index], [name for name in names if name not in measures]

    def at(row: int) -> str:
        return place(table.index[row])

    outcomes, delays = numbers_in(table, "outcome", at), _delays(table, delay, at)
    offers = _offers(table, options, exact, at)
    numbers, listed = _coded(offers, "option")
    require(len(listed) > 1, "There must be 2 options or more. List them in `options`.")
    offers = offers.assign(number=numbers).sort_values(["row", "number"], ignore_index=True)
    codes, labels = _coded(table, "choice")
    number_of = {option: number for number, option in enumerate(listed)}
    chosen = np.array([*(number_of.get(label, -2) for label in labels), MISSED])[codes]
    taken = np.bincount(offers["row"], offers["number"] == chosen[offers["row"]], len(table))
    _refuse((chosen != MISSED) & (taken == 0), at, "the choice is not among the options.")
    _refuse(np.bincount(offers["row"], minlength=len(table)) == 0, at, "nothing is on offer.")
    require(np.isfinite(outcomes[chosen >= 0]).any(), "No choice has an `outcome` to learn from.")
    offers = _with_payoffs(offers, chosen, outcomes)
    described = offers[of_options].assign(choice=offers["option"])
    kind_names = [*of_options, *["choice"] * ("choice" in named or not of_options)]
    offers["kind"] = _combined(described, kind_names)

    person, participants = _coded(table, "participant")
    ends = np.cumsum(np.bincount(person))
    rows = [slice(start, end) for start, end in zip([0, *ends[:-1]], ends, strict=True)]
    spans = [slice(*np.searchsorted(offers["row"], [own.start, own.stop])) for own in rows]
    # Rows that are known from the start count as part of the first memory.
    marks = pd.Series(_combined(table, ["participant", *_names(afresh)])).mask(is_known).bfill()
    memory = (marks != marks.shift()).cumsum().to_numpy()
    clock = pd.Series(~is_known).groupby(memory).cumsum().to_numpy(dtype=np.int64)
    sessions = _sessions(offers, memory * len(table) + _combined(table, exact))
    situations = _gaps_by_person(table, names, measures, rows)
    kinds, people = _gaps_by_person(described, kind_names, measures, spans), []
    for number, (own, span) in enumerate(zip(rows, spans, strict=True)):
        name, part = shown(participants[number]), offers.iloc[span]
        had, column = np.unique(part["number"], return_inverse=True)
        require(
            own.stop - own.start <= MOST_TRIALS and len(had) <= MOST_OPTIONS,
            f"Participant {name} passes the limit of {MOST_TRIALS:,} trials, or of {MOST_OPTIONS} "
            "options.",
        )
        require(
            (~is_known[own] & (chosen[own] >= 0)).any(),
            f"Participant {name} has no choice to predict. Leave them out.",
        )
        shape, cells = (
            (own.stop - own.start, len(had)),
            (part["row"].to_numpy() - own.start, column),
        )
        offered, kind, forgone = (
            np.zeros(shape, bool),
            np.zeros(shape, np.int64),
            np.full(shape, np.nan),
        )
        offered[cells], kind[cells], forgone[cells] = True, kinds[number][0], part["forgone"]
        history = History(
            known=int(is_known[own].sum()),
            clock=clock[own].copy(),
            sessions=sessions[own] - sessions[own].min(),
            situations=situations[number][0],
            choices=np.where(chosen[own] < 0, MISSED, np.searchsorted(had, chosen[own])).astype(
                np.int64
            ),
            outcomes=outcomes[own].copy(),
            delays=delays[own].copy(),
            options=had.astype(np.int64),
            offered=offered,
            kinds=kind,
            forgone=forgone,
            situation_gaps=situations[number][1],
            kind_gaps=kinds[number][1],
        )
        people.append(history)
    return Histories(
        table, participants, people, rows, listed, names, exact, offers, sessions, place
    )
