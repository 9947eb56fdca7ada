"""A study's trials as the engine takes them: session by session, with each option in a slot.

A slot is an option's place among those of its session. The response is the chosen option's rank
by what it paid on average, so that 0 is the best.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Flags, Floats, Whole
from whodecides.learning.tracing.model import TracedModel
from whodecides.learning.tracing.payoffs import Pools

SITUATION, SESSION = "the_situation", "the_session"
"""Columns that the table gains, for a model whose parameters differ by them."""
_PRIOR_OUTCOMES = 2


@dataclass(frozen=True)
class Task:
    """Arrays are by row of the `table`, or by [slot, row]."""

    traced: TracedModel
    pools: Pools
    real: "Task | None" = None
    """For a simulated run: the study on whose scale of payoffs it was played."""

    @cached_property
    def source(self) -> Whole:
        """Each row's place in the histories."""
        return np.argsort(self.traced.histories.sessions, kind="stable")

    @cached_property
    def session(self) -> Whole:
        return self.traced.histories.sessions[self.source]

    def _of_people(self, name: str) -> Any:
        return np.concatenate([getattr(each, name) for each in self.traced.histories.people])[
            self.source
        ]

    @cached_property
    def person(self) -> Whole:
        lengths = [len(each.choices) for each in self.traced.histories.people]
        return np.repeat(np.arange(len(lengths)), lengths)[self.source]

    @cached_property
    def clock(self) -> Whole:
        """The trial's number since memory began, and 0 for one that is known from the start."""
        return self._of_people("clock")

    @cached_property
    def _cells(self) -> tuple[Whole, Whole]:
        """The slot and the row of each of the histories' offers."""
        histories, row = self.traced.histories, self.traced.histories.offers["row"].to_numpy()
        slot = histories.offers["number"].groupby(histories.sessions[row]).rank("dense")
        return slot.to_numpy(dtype=int) - 1, np.argsort(self.source)[row]

    def by_slot(self, values: Any, otherwise: Any) -> Any:
        """From an entry for each of the histories' offers."""
        values = np.asarray(values)
        found = np.full((self._cells[0].max() + 1, len(self.source)), otherwise, values.dtype)
        found[self._cells] = values
        return found

    @cached_property
    def option(self) -> Whole:
        """Its place among the histories' options, and −1 where it is not on offer."""
        return self.by_slot(self.traced.histories.offers["number"], -1)

    @cached_property
    def offered(self) -> Flags:
        return self.option >= 0

    @cached_property
    def column(self) -> Whole:
        """Its place among the person's own options."""
        return self.by_slot(
            np.concatenate([h.offered.nonzero()[1] for h in self.traced.histories.people]), -1
        )

    def slot_of(self, columns: Whole) -> Whole:
        """From [..., row] of a person's own options. −1 stays so."""
        return np.where(columns < 0, -1, (self.column == columns[..., None, :]).argmax(axis=-2))

    @cached_property
    def made(self) -> Whole:
        """The slot that was chosen, and −1 on a missed trial."""
        return self.slot_of(self._of_people("choices"))

    @cached_property
    def last(self) -> Whole:
        """The slot that was last chosen in the session, if it is on offer now, and else −1."""
        made = pd.Series(self.made).where(self.made >= 0).groupby(self.session)
        last = made.ffill().groupby(self.session).shift().fillna(-1).to_numpy(dtype=int)
        return np.where(self.offered[last, np.arange(len(last))], last, -1)

    @cached_property
    def outcome(self) -> Floats:
        return self._of_people("outcomes")

    @cached_property
    def forgone(self) -> Floats:
        return self.by_slot(self.traced.histories.offers["forgone"], np.nan)

    @cached_property
    def waits(self) -> Whole:
        """Through how many more of its session's trials a trial's outcome stays unseen."""
        delays, span = self._of_people("delays") * (self.clock > 0), 2 * self.clock.max() + 1
        times = self.session * span + self.clock
        due = np.searchsorted(times, times + np.minimum(delays, self.clock.max()), side="right") - 1
        return np.where(delays, due - np.arange(len(times)), 0)

    @cached_property
    def common_options(self) -> list[Any]:
        """By slot, if everyone had the same on every trial."""
        same = (self.option == self.option[:, :1]).all()
        return [self.traced.histories.options[n] for n in self.option[:, 0]] if same else []

    @cached_property
    def rank(self) -> Whole:
        """Where payoffs change with time, options that everyone had keep one order throughout."""
        means = np.nan_to_num(self.by_slot(self.pools.means, -np.inf), nan=-1e300, neginf=-np.inf)
        if self.common_options and self.pools.reach is not None:
            means = np.broadcast_to(means.mean(axis=1, keepdims=True), means.shape)
        return np.argsort(-means, axis=0, kind="stable").argsort(axis=0)

    @cached_property
    def target(self) -> str:
        """What the rank 0 stands for."""
        best = np.unique(self.option.T[self.rank.T == 0])
        return str(self.traced.histories.options[best[0]]) if len(best) == 1 else "the best option"

    @cached_property
    def response(self) -> Floats:
        """NaN on a trial that was missed, known from the start, or without an alternative."""
        is_scored = (self.made >= 0) & (self.clock > 0) & (self.offered.sum(axis=0) > 1)
        return np.where(is_scored, self.rank[self.made, np.arange(len(self.made))], np.nan)

    @cached_property
    def situation(self) -> Whole:
        """Sessions with the same exact attributes and the same options share a number."""
        histories = self.traced.histories
        options = pd.DataFrame(self.option.T).groupby(self.session).transform("max")
        keys = [histories.table[name].to_numpy()[self.source] for name in histories.exact]
        return options.groupby([*keys, *options], sort=False).ngroup().to_numpy()

    @property
    def _real_outcome(self) -> Floats:
        return (self.real or self).outcome

    @cached_property
    def usual(self) -> Floats:
        """The mean of the outcomes that anyone got in the situation."""
        outcomes = pd.Series(self._real_outcome)
        own, overall = outcomes.groupby(self.situation), outcomes.mean()
        total = own.transform("sum") + _PRIOR_OUTCOMES * overall
        return (total / (own.transform("count") + _PRIOR_OUTCOMES)).to_numpy()

    @cached_property
    def payoff_sd(self) -> float:
        return float(np.nanstd(self._real_outcome - self.usual)) or 1.0

    @cached_property
    def has_losses(self) -> bool:
        """Whether there are both gains and losses, so that 0 divides them."""
        return bool(np.nanmin(self._real_outcome) < 0 < np.nanmax(self._real_outcome))

    @cached_property
    def aspiration(self) -> Floats:
        """An outcome below this is a loss, and any other a win."""
        return 0 * self.usual if self.has_losses else self.usual

    @cached_property
    def table(self) -> pd.DataFrame:
        table = self.traced.histories.table.iloc[self.source].reset_index(drop=True)
        return table.assign(**{SITUATION: self.situation + 1, SESSION: self.session + 1})

    @cached_property
    def _spans(self) -> tuple[Whole, Whole]:
        return self.by_slot(self.pools.spans[:, 0], 0), self.by_slot(self.pools.spans[:, 1], 0)

    def paid(self, row: Whole, slot: Whole, luck: Floats) -> Floats:
        """What a simulated person gets. Where the real one saw no outcome, neither do they."""
        cell = slot * len(self.source) + row
        first, size = (each.take(cell) for each in self._spans)
        drawn = self.pools.outcomes[first + (luck * size).astype(int)]
        return np.where(
            np.isnan(self.outcome[row]) | (self.clock[row] == 0), self.outcome[row], drawn
        )

    @cached_property
    def _slot_by_rank(self) -> Whole:
        """[row, rank], and last the slot that the person chose."""
        return np.ascontiguousarray(np.vstack([self.rank.argsort(axis=0), self.made]).T)

    def chosen_slots(self, row: Whole, response: Floats) -> Whole:
        """From responses on these rows. Where there is none, it is what the person did."""
        slots = self._slot_by_rank
        return slots.take(row * slots.shape[1] + np.fmin(response, len(self.rank)).astype(int))

    def played(self, response: Floats, luck: Floats) -> "Task":
        """The same trials, with a simulated run in the people's place."""
        rows, back, histories = np.arange(len(luck)), np.argsort(self.source), self.traced.histories
        slot = self.chosen_slots(rows, response)
        choices = np.where(slot < 0, -1, self.column[slot, rows])[back]
        outcomes = self.paid(rows, slot, luck)[back]
        people = [
            each._replace(choices=choices[own].copy(), outcomes=outcomes[own].copy())
            for each, own in zip(histories.people, histories.rows, strict=True)
        ]
        simulated = replace(histories, people=people)
        traced = replace(self.traced, histories=simulated, show_progress=False)
        return Task(traced, self.pools, self.real or self)
