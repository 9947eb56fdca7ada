"""What people know as they choose and what they then see, and a model's way through that."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from whodecides._support.arrays import Flags, Floats, Values, Whole
from whodecides._support.errors import InputError
from whodecides.choices.task import Task
from whodecides.inference.model import CognitiveModel, History
from whodecides.trials.design import column_named

POINTS, MOST_SERIES = 10, 8
"""Of a learning curve."""
BY_TRIAL = " by trial"


@dataclass(frozen=True)
class Trial:
    """What people know of one option as they choose. Arrays are by person.

    `trial["price"]` is an attribute of the option, or any column of the table.

    Attributes:
        option: Its place among the session's options, in their sorted order from 0.
        offered: Whether it is on offer now.
        column: What `trial[name]` calls.
    """

    option: int
    offered: Flags
    column: Callable[[str, int], Any]

    def __getitem__(self, name: str) -> Any:
        return self.column(name, self.option)


class Outcome(NamedTuple):
    """What people learn of one option from a trial. Arrays are by person.

    Attributes:
        chosen: Whether they chose it.
        missed: Whether they chose nothing.
        payoff: What they saw it pay, whether it was chosen or forgone, and NaN if they saw nothing.
            Late feedback counts when it comes. If several come at once, this is their mean.
        relative: That payoff less the situation's mean, in SDs of the study's payoffs.
        received: What their own choice paid, whichever option that was, or NaN.
        won: Whether that was a win: not below 0 where there are gains and losses, and otherwise not
            below the situation's mean.
        lost: Whether it was a loss.
    """

    chosen: Flags
    missed: Flags
    payoff: Floats
    relative: Floats
    received: Floats
    won: Flags
    lost: Flags


class Offer(NamedTuple):
    """One trial's options. Arrays are by [slot, person]."""

    options: list[Trial]
    offered: Flags
    rank: Whole


@dataclass(frozen=True)
class _Sequence:
    task: Task
    rows: Whole
    """Of the task, by [trial, session]."""
    luck: Floats | None
    varying: Values = field(default_factory=dict)

    def learner(self, model: Any, values: Values) -> CognitiveModel:
        return model(self.rows.shape[1], {**values, **{k: v[0] for k, v in self.varying.items()}})

    def _columns(self) -> Callable[[str], Any]:
        """By name: [slot, trial, session]."""
        task, offers = self.task, self.task.traced.histories.offers

        @cache
        def column(name: str) -> Any:
            if name in ("choice", "outcome", "payoff", "forgone", "unseen"):
                raise InputError(
                    f"The model reads `{name}` from `trial`. It is in `outcome`, for `learn`."
                )
            if name in offers:
                return task.by_slot(offers[name], offers[name].iat[0])[:, self.rows]
            found = task.table[column_named(task.table, name)].astype(object).infer_objects()
            return np.broadcast_to(
                np.asarray(found)[self.rows], (len(task.offered), *self.rows.shape)
            )

        return column

    def walk(self, learner: CognitiveModel, decide: Callable[[int, Any], Any]) -> Floats:
        task, column, slots = self.task, self._columns(), np.arange(len(self.task.offered))[:, None]
        responses, people = np.empty(self.rows.shape), np.arange(self.rows.shape[1])
        # Sums and counts of what is on its way, by the trial after which it is seen.
        coming = np.zeros((2, task.waits.max() + 1, len(slots) + 1, len(people)))
        for now, rows in enumerate(self.rows):

            def read(name: str, slot: int, now: int = now) -> Any:
                return column(name)[slot, now]

            if self.varying:
                learner.values = {**learner.values, **{k: v[now] for k, v in self.varying.items()}}
            offered = task.offered[:, rows]
            offer = Offer(
                [Trial(n, own, read) for n, own in enumerate(offered)], offered, task.rank[:, rows]
            )
            responses[now] = np.where(np.isnan(task.response[rows]), np.nan, decide(now, offer))
            slot = task.chosen_slots(rows, responses[now])
            paid = (
                task.outcome[rows] if self.luck is None else task.paid(rows, slot, self.luck[now])
            )
            chosen, due = slot == slots, now % coming.shape[1]
            seen = np.vstack([np.where(chosen, paid, task.forgone[:, rows]), paid])
            if coming.shape[1] > 1 or not (slot >= 0).all():
                counts, later = (
                    ~np.isnan(seen) & (slot >= 0),
                    (now + task.waits[rows]) % coming.shape[1],
                )
                coming[:, later, :, people] += np.array(
                    [np.where(counts, seen, 0), counts]
                ).transpose(2, 0, 1)
                seen = coming[0, due] / np.where(coming[1, due], coming[1, due], np.nan)
                coming[:, due] = 0
            relative, bar = (seen[:-1] - task.usual[rows]) / task.payoff_sd, task.aspiration[rows]
            common = Outcome(
                chosen, slot < 0, seen, relative, seen[-1], seen[-1] >= bar, seen[-1] < bar
            )
            own = zip(chosen, seen, relative, strict=False)
            learner.learn(
                offer, [common._replace(chosen=c, payoff=p, relative=r) for c, p, r in own]
            )
        return responses


def _share(events: Any, among: Any) -> Floats:
    with np.errstate(invalid="ignore"):
        return (events & among).sum(axis=-1) / np.broadcast_to(among, events.shape).sum(axis=-1)


@dataclass(frozen=True)
class ChoiceHistory(History):
    """The choices of a task."""

    task: Task
    curve: str
    """What the learning curve follows: `choice`, `outcome` or `none`."""
    luck: Floats | None = None
    """In free runs: the uniform number that settles each payoff."""

    @classmethod
    def of(cls, task: Task, curve: str | None = "none") -> Self:
        histories = task.traced.histories
        few = len(histories.options) <= MOST_SERIES and not histories.attributes
        rows, curve = np.arange(len(task.table)), curve or ("choice" if few else "outcome")
        return cls(task.table, rows, task.session, task.response, task, curve)

    @property
    def options(self) -> int:
        return len(self.task.offered)

    @property
    def can_be_played(self) -> bool:
        return not self.task.pools.why_not

    def sequence(self, rows: Whole, values: Values | None = None) -> _Sequence:
        varying = {k: v[rows] for k, v in (values or {}).items() if isinstance(v, np.ndarray)}
        return _Sequence(
            self.task, self.row[rows], None if self.luck is None else self.luck[rows], varying
        )

    def for_free_runs(self, runs: int, rng: np.random.Generator) -> Self:
        return replace(self.repeated(runs), luck=rng.random(runs * len(self.row)))

    def _as_played(self, choice: Floats, played: Self) -> tuple[Whole, Floats]:
        """The slots and the outcomes, by [run, row]."""
        rows = np.broadcast_to(self.row, choice.shape)
        slot = self.task.chosen_slots(rows, choice)
        if played.luck is None:
            return slot, self.task.outcome[rows]
        return slot, self.task.paid(rows, slot, played.luck.reshape(choice.shape))

    def stretches(self) -> tuple[Whole, list[str]]:
        """Each row's point on the learning curve, and the trials that each point spans."""
        clock = self.task.clock
        spans = np.array_split(np.arange(1, clock.max() + 1), min(POINTS, clock.max()))
        return np.searchsorted([own[-1] for own in spans], clock), [
            f"{s[0]}-{s[-1]}" for s in spans
        ]

    def series(self, choice: Floats, played: Self) -> dict[str, tuple[Floats, Flags]]:
        """What the learning curve follows: values by [run, row], and the rows that count."""
        task, (slot, outcome), scored = (
            self.task,
            self._as_played(choice, played),
            ~np.isnan(self.choice),
        )
        if self.curve != "choice":
            return (
                {"outcome": (outcome, scored & ~np.isnan(task.outcome))}
                if self.curve == "outcome"
                else {}
            )
        option, labels = task.option[slot, self.row], task.traced.histories.options
        commonest = (
            pd.Series(task.option[task.made, self.row][scored]).value_counts().index[:MOST_SERIES]
        )
        return {
            str(labels[n]): (option == n, scored & (task.option == n).any(axis=0))
            for n in sorted(commonest)
        }

    def statistics(self, choice: Floats, played: Self) -> dict[tuple[str, str], Floats]:
        task, (slot, outcome) = self.task, self._as_played(choice, played)
        follows = (np.diff(self.session) == 0) & ~np.isnan(self.choice[1:]) & (task.made[:-1] >= 0)
        repeats, margin = slot[:, 1:] == slot[:, :-1], (outcome - task.aspiration)[:, :-1]
        found = {
            ("repeats after a win", ""): _share(repeats, follows & (margin >= 0)),
            ("repeats after a loss", ""): _share(repeats, follows & (margin < 0)),
        }
        for n, label in enumerate(task.common_options if 2 < self.options <= MOST_SERIES else ()):
            if str(label) != task.target:
                found[f"share of {label}", ""] = _share(slot == n, ~np.isnan(self.choice))
        point, spans = self.stretches()
        for name, (values, counts) in self.series(choice, played).items():
            sizes = np.bincount(point[counts], minlength=len(spans))
            places = np.arange(counts.sum()), point[counts]
            means = values[:, counts] @ sparse.csr_array(
                (1 / sizes[point[counts]], places), shape=(counts.sum(), len(spans))
            )
            found |= {
                (name + BY_TRIAL, span): means[:, n] for n, span in enumerate(spans) if sizes[n]
            }
        return found
