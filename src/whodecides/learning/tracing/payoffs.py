"""What an option would have paid, as far as the outcomes that people got can say.

Payoffs may differ by group, person, block and time. Which of those matter is settled by how well
each way of pooling predicts an outcome that is left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from whodecides._support.arrays import Flags, Floats, Whole
from whodecides._support.checks import shown
from whodecides._support.errors import InputError
from whodecides.learning.tracing.histories import (
    Histories,
    between_people,
    numbers_in,
    require_columns,
)

Payoffs: TypeAlias = pd.DataFrame | Sequence[str] | None
MOST_BORROWED = 0.2
_REACHES = (32, 16, 8, 4, 2, 1, 0)
"""In trials, to either side."""
_ERRORS_TO_SPLIT = 3
"""By so many standard errors, finer pools must predict better than the widest."""


@dataclass(frozen=True)
class Pools:
    """The outcomes from which each of the histories' `offers` draws its own."""

    histories: Histories
    outcomes: Floats
    spans: Whole
    """[offer, (start, length)]. The length is 0 for an option of which nothing is known."""
    means: Floats
    """By offer, whatever the time."""
    is_borrowed: Flags
    """By offer: whether its pool is from another time or place, for lack of its own."""
    by: list[str]
    reach: int | None
    """Within how many trials outcomes are pooled. None where time does not matter."""

    @cached_property
    def by_person(self) -> list[Whole]:
        return self.histories.by_person(self.spans)

    @property
    def why_not(self) -> str | None:
        """Why agents cannot be simulated, if they cannot."""
        if not self.spans[:, 1].all():
            option = self.histories.offers["option"].iat[self.spans[:, 1].argmin()]
            return f"the option {shown(option)} needs outcomes, and none is known"
        if (share := self.is_borrowed.mean()) > MOST_BORROWED:
            return (
                f"for {100 * share:.0f} % of the options on offer, no outcome like theirs is known"
            )
        return None

    def of(self, histories: Histories, offers: Whole) -> "Pools":
        """For other histories, whose offers are these among ours."""
        own = {name: getattr(self, name)[offers] for name in ("spans", "means", "is_borrowed")}
        return replace(self, histories=histories, **own)


class _Sorted(NamedTuple):
    """The known payoffs by cell and time."""

    keys: Whole
    """Of every offer."""
    seen_keys: Whole
    payoffs: Floats
    span: int

    @classmethod
    def of(cls, cell: Whole, time: Whole, payoffs: Floats) -> "_Sorted":
        span = int(time.max()) + 1
        keys, seen = cell * 2 * span + time, ~np.isnan(payoffs)
        order = np.lexsort((payoffs[seen], keys[seen]))
        return cls(keys, keys[seen][order], payoffs[seen][order], span)

    def around(self, reach: int | None) -> tuple[Whole, Whole, Floats]:
        """For each offer, its pool's start, length and sum."""
        reach = self.span - 1 if reach is None else min(reach, self.span - 1)
        first, stop = (
            np.searchsorted(self.seen_keys, self.keys + step) for step in (-reach, reach + 1)
        )
        sums = np.append(0, np.cumsum(self.payoffs))
        return first, stop - first, sums[stop] - sums[first]


def _cells(table: pd.DataFrame, columns: Sequence[str], row: Whole, option: Whole) -> Whole:
    level = table.groupby(list(columns), dropna=False).ngroup().to_numpy()[row] if columns else 0
    return np.unique(level * (option.max() + 1) + option, return_inverse=True)[1]


def _best_pooling(ways: Sequence[_Sorted], payoffs: Floats) -> tuple[int, int | None]:
    """The widest pools that predict about as well as any."""
    seen, found = ~np.isnan(payoffs), dict[Any, tuple[float, Floats]]()
    own = payoffs[seen]
    usual: Any = own.mean()
    for number, reach in product(range(len(ways)), (None, *_REACHES)):
        _, size, total = (each[seen] for each in ways[number].around(reach))
        guess = np.where(size > 1, (total - own) / np.maximum(size - 1, 1), usual)
        usual = usual if found else guess  # the widest pools stand in for empty ones
        found[number, reach] = np.log(size).mean(), ((own - guess) ** 2).astype(np.float32)
    best = min((misses for _, misses in found.values()), key=np.mean)

    def is_behind(way: Any, errors: float) -> bool:
        gaps = found[way][1] - best
        return bool(gaps.mean() > errors * gaps.std() / np.sqrt(len(gaps)))

    if not is_behind((0, None), _ERRORS_TO_SPLIT):
        return 0, None
    return max((way for way in found if not is_behind(way, 1)), key=lambda way: found[way][0])


def _pooled(
    histories: Histories,
    own: _Sorted,
    anywhere: _Sorted,
    exact: Floats,
    by: list[str],
    reach: int | None,
) -> Pools:
    """Each offer takes the first that there is: its `exact` payoff, its pool, and wider ones."""
    count, is_exact = len(histories.offers), ~np.isnan(exact)
    spans = np.column_stack([is_exact.cumsum() - 1, is_exact]).astype(np.int64)
    means, before = np.full(count, np.nan), is_exact.sum()
    wider = None if reach is None else 3 * reach + 1
    for number, (source, within) in enumerate(
        [(own, reach), (own, wider), (own, None), (anywhere, None)]
    ):
        first, size, total = (each[:count] for each in source.around(within))
        if number == 2:
            is_borrowed = spans[:, 1] == 0
        if number >= 2:
            means = np.where(np.isnan(means) & (size > 0), total / np.maximum(size, 1), means)
        found = np.column_stack([first + before + len(own.payoffs) * (source is anywhere), size])
        spans = np.where(spans[:, 1:] > 0, spans, found)
    outcomes = np.concatenate([exact[is_exact], own.payoffs, anywhere.payoffs])
    return Pools(histories, outcomes, spans, means, is_borrowed, by, reach)


def _from_table(histories: Histories, payoffs: pd.DataFrame) -> Pools:
    keys, offers = [name for name in payoffs if name not in ("choice", "outcome")], histories.offers
    require_columns("payoffs", payoffs, ["choice", "outcome"])
    require_columns("choices", histories.table, keys)
    outcomes = numbers_in(payoffs, "outcome", lambda row: f"`payoffs`, row {payoffs.index[row]}")
    numbers = {option: number for number, option in enumerate(histories.options)}
    option = np.append(
        offers["number"], [numbers.get(each, len(numbers)) for each in payoffs["choice"]]
    )
    both = pd.concat([histories.table[keys], payoffs[keys]], ignore_index=True)
    row = np.append(offers["row"], len(histories.table) + np.arange(len(payoffs)))
    unknown = np.full(len(offers), np.nan)
    cells = _cells(both, keys, row, option), option
    own, anywhere = (_Sorted.of(cell, 0 * row, np.append(unknown, outcomes)) for cell in cells)
    pools = _pooled(histories, own, anywhere, unknown, keys, None)
    return replace(pools, is_borrowed=np.zeros(len(offers), bool))  # they are the user's word


def pools_of(histories: Histories, payoffs: Payoffs) -> Pools:
    """`payoffs` is as for `simulate_choices`."""
    if isinstance(payoffs, pd.DataFrame):
        return _from_table(histories, payoffs)
    table, offers = histories.table, histories.offers
    ways = [[payoffs] if isinstance(payoffs, str) else list(payoffs or ())]
    if payoffs is None:
        groups = [[], *([name] for name in between_people(table)), ["participant"]]
        blocks = [[], *[["block"]] * ("block" in table)]
        ways = [[*dict.fromkeys([*histories.attributes, *g, *b])] for g in groups for b in blocks]
    require_columns("choices", table, ways[0])
    row, known = offers["row"].to_numpy(), offers["payoff"].to_numpy()
    option = offers.groupby(["number", "kind"]).ngroup().to_numpy()
    time = pd.Series(histories.sessions).groupby(histories.sessions).cumcount().to_numpy()[row]
    tried = [_Sorted.of(_cells(table, columns, row, option), time, known) for columns in ways]
    number, reach = _best_pooling(tried, known)
    anywhere = _Sorted.of(offers["number"].to_numpy(), time, known)
    return _pooled(histories, tried[number], anywhere, known, ways[number], reach)


def pools_for_agents(histories: Histories, payoffs: Payoffs) -> Pools:
    """As `pools_of`, or a refusal if they are too few to simulate on."""
    pools = pools_of(histories, payoffs)
    if pools.why_not:
        raise InputError(f"The task cannot be simulated: {pools.why_not}. Give `payoffs`.")
    return pools
