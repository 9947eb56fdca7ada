"""A trial table as the models meet it: what each person saw, in the order they saw it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from whodecides._support.arrays import Flags, Floats, Values, Whole
from whodecides.inference.model import CognitiveModel, ModelClass

_SESSIONS_AT_ONCE = 4000
Batch = tuple[Whole, Flags]


def distinct_rows(columns: Sequence[Any]) -> tuple[Whole, Whole]:
    """The first row of each distinct combination, in sorted order, and each row's combination."""
    order = np.lexsort(columns[::-1])
    new = np.append(True, np.any([np.diff(column[order]) != 0 for column in columns], axis=0))
    inverse = np.empty(len(order), dtype=int)
    inverse[order] = np.cumsum(new) - 1
    return order[new], inverse


class Walkable(Protocol):
    """The trials of several sessions, side by side."""

    def learner(self, model: Any, values: Values) -> CognitiveModel:
        """People as they are before the first trial."""

    def walk(self, learner: CognitiveModel, decide: Callable[[int, Any], Any]) -> Floats:
        """The responses by [trial, session]. The learner learns from each."""


@dataclass(frozen=True)
class History(ABC):
    """What people met and did, as arrays by row of the table. A study adds what its models read."""

    table: pd.DataFrame
    row: Whole
    session: Whole
    """Counts up wherever beliefs start afresh: at a new participant or episode."""
    choice: Floats
    """The response that the model must predict. NaN on a trial that offered none."""

    @property
    def nodes(self) -> int:
        """How many equally likely values something unseen, such as a percept, has on a trial."""
        return 1

    def batches(self) -> Iterator[Batch]:
        """Sessions of similar length, as [trial, session] arrays of rows.

        A shorter session repeats its last row, and the flags say which rows are real.
        """
        lengths = np.bincount(self.session)
        firsts = np.cumsum(lengths) - lengths
        size_class = np.log2(lengths).astype(int)
        for size in np.unique(size_class):
            members = np.flatnonzero(size_class == size)
            for part in np.array_split(members, -(-len(members) // _SESSIONS_AT_ONCE)):
                steps = np.arange(lengths[part].max())[:, None]
                yield firsts[part] + np.minimum(steps, lengths[part] - 1), steps < lengths[part]

    def repeated(self, times: int) -> Self:
        """The same trials so many times over, each time as new sessions."""
        arrays: Any = {
            k: np.tile(v, times) for k, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        arrays["session"] += np.arange(times).repeat(len(self.row)) * (self.session[-1] + 1)
        return replace(self, **arrays)

    @abstractmethod
    def sequence(self, rows: Whole, values: Values | None = None) -> Walkable:
        """The trials of [trial, session] rows. An array among `values` has one entry a row."""

    def for_free_runs(self, runs: int, rng: np.random.Generator) -> Self:
        """As `repeated`, with outcomes for the choices that people did not make."""
        return self.repeated(runs)

    def occasions(self, measured: Floats, played: Self) -> dict[str, Flags]:
        """Kinds of trial on which a predictive check should match the response, by [run, row]."""
        return {}

    def follow(
        self,
        learner: CognitiveModel,
        sequence: Walkable,
        rows: Whole,
        visit: Callable[[int, Any], object],
    ) -> None:
        """Take `learner` through what people really did, and call `visit` before each response."""

        def as_observed(now: int, trial: Any) -> Floats:
            visit(now, trial)
            return self.choice[rows[now]]

        sequence.walk(learner, as_observed)


def by_row(batches: Sequence[Batch], parts: Sequence[Floats]) -> Floats:
    """From [..., trial, session] for each batch to [..., row]."""
    rows = np.concatenate([batch[real] for batch, real in batches])
    found = [part[..., real] for part, (_, real) in zip(parts, batches, strict=True)]
    return np.concatenate(found, axis=-1)[..., np.argsort(rows)]


def retrace(
    model: ModelClass,
    history: History,
    values: Values,
    read: Callable[[CognitiveModel, Any], Floats],
) -> Floats:
    """[..., row]: what `read` finds in the model, by person, before each real response.

    An array among `values` has an entry for each row.
    """

    def readings(rows: Whole) -> Floats:
        sequence, found = history.sequence(rows, values), list[Floats]()
        learner = sequence.learner(model, values)
        history.follow(
            learner, sequence, rows, lambda _, t: found.append(np.array(read(learner, t)))
        )
        return np.stack(found, axis=-2)

    batches = list(history.batches())
    return by_row(batches, [readings(rows) for rows, _ in batches])
