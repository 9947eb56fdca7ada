"""A trial table as the models meet it: what each person saw, in the order they saw it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Flags, Floats, Values, Whole
from whodecides._support.errors import InputError
from whodecides.advice.applicability import shown, sureness_source
from whodecides.advice.models.asking import AskingModel, Model, Trial
from whodecides.advice.models.course import Course, walk
from whodecides.inference.percepts import percepts_of, sureness_of
from whodecides.trials import responses
from whodecides.trials.design import has
from whodecides.trials.names import column_named, quoted

_SESSIONS_AT_ONCE = 4000
_MOST_ADVISERS = 30
Batch = tuple[Whole, Flags]


def distinct_rows(columns: Sequence[Any]) -> tuple[Whole, Whole]:
    """The first row of each distinct combination, in sorted order, and each row's combination."""
    order = np.lexsort(columns[::-1])
    new = np.append(True, np.any([np.diff(column[order]) != 0 for column in columns], axis=0))
    inverse = np.empty(len(order), dtype=int)
    inverse[order] = np.cumsum(new) - 1
    return order[new], inverse


@dataclass(frozen=True)
class History:
    """Arrays by row of the table."""

    table: pd.DataFrame
    row: Whole
    session: Whole
    """Counts up wherever beliefs start afresh: at a new participant or episode."""
    asked: Flags
    choice: Floats
    """The response that the model must predict. NaN on a trial that offered none."""
    feedback: Flags
    own_correct: Floats
    advice_correct: Floats
    agreed: Floats
    adviser: Whole
    sureness: Floats
    advice_sureness: Floats
    percept: Floats
    """[node, row]"""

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

    def repeated(self, times: int) -> "History":
        """The same trials so many times over, each time as new sessions."""
        arrays: Any = {f.name: np.tile(getattr(self, f.name), times) for f in fields(self)[1:]}
        arrays["session"] += np.arange(times).repeat(len(self.row)) * (self.session[-1] + 1)
        return replace(self, **arrays)

    def course(self, rows: Whole, values: Values | None = None) -> Course:
        """An array among `values` has an entry for each row."""

        @cache
        def column(name: str) -> Any:
            found = self.table[column_named(self.table, name)]
            return np.asarray(found.astype(object).infer_objects())[self.row[rows]]

        return Course(
            self.percept[:, rows].swapaxes(0, 1),
            self.sureness[rows],
            self.own_correct[rows],
            self.advice_correct[rows],
            offered=~np.isnan(self.choice[rows]),
            shown=self.asked[rows],
            agreed=self.agreed[rows],
            advice_sureness=self.advice_sureness[rows],
            adviser=self.adviser[rows],
            advisers=int(self.adviser.max()) + 1,
            column=column,
            varying={k: v[rows] for k, v in (values or {}).items() if isinstance(v, np.ndarray)},
        )

    def follow(
        self, mind: AskingModel, course: Course, rows: Whole, visit: Callable[[int, Trial], object]
    ) -> None:
        """Take `mind` through what people really did, and call `visit` before each response."""

        def as_observed(now: int, trial: Trial) -> Floats:
            visit(now, trial)
            return self.choice[rows[now]]

        walk(mind, course, as_observed)


def _advisers(table: pd.DataFrame, session: Whole, model: Model) -> Whole:
    """Numbered within each session. A model that learns nothing has no need to tell them apart."""
    if not has(table, "adviser") or model.learn is AskingModel.learn:
        return np.zeros(len(table), dtype=int)
    if (unknown := table["adviser"].isna()).any():
        row = table[unknown].iloc[0]
        raise InputError(
            f"`adviser` is empty on trial {row['trial']} of participant "
            f"{quoted(row['participant'])}, so `{model.name}` cannot tell whose advice was on "
            "offer. Fill it in, or drop the column with `ignore` in a column map."
        )
    codes = pd.Series(pd.factorize(table["adviser"])[0])
    number = codes.groupby(session).rank(method="dense").to_numpy(dtype=int) - 1
    if number.max() >= _MOST_ADVISERS:
        raise InputError(
            f"Someone met {number.max() + 1} advisers, and `{model.name}` keeps beliefs about "
            f"{_MOST_ADVISERS} at most. Drop `adviser` with `ignore` in a column map."
        )
    return number


def history_of(table: pd.DataFrame, model: Model, values: Values, nodes: int) -> History:
    """`table` comes from `as_trials`."""
    asked, asking = table["asked"] == 1, model.response == "asking"
    seen = table[["own_correct", "advice_correct"]].where(shown(table), axis=0)
    run = table[[name for name in ("participant", "episode") if name in table]]
    session = (run != run.shift()).any(axis=1).cumsum().to_numpy() - 1
    source = sureness_source(table, before_asking=asking)
    rated = (
        not asking and has(table, "advice_confidence") and table["advice_confidence"].nunique() > 1
    )
    return History(
        table=table,
        row=np.arange(len(table)),
        session=session,
        asked=asked.to_numpy(),
        choice=responses.RESPONSES[model.response](table).to_numpy(dtype=float),
        feedback=shown(table).to_numpy(),
        own_correct=seen["own_correct"].to_numpy(dtype=float),
        advice_correct=seen["advice_correct"].where(asked).to_numpy(dtype=float),
        agreed=responses.agreed(table).to_numpy(dtype=float),
        adviser=_advisers(table, session, model),
        sureness=sureness_of(table, source),
        advice_sureness=sureness_of(table, "advice_confidence" if rated else None),
        percept=percepts_of(table, source, nodes if model.uses_percept else 1, values),
    )


def by_row(batches: Sequence[Batch], parts: Sequence[Floats]) -> Floats:
    """From [..., trial, session] for each batch to [..., row]."""
    rows = np.concatenate([batch[real] for batch, real in batches])
    found = [part[..., real] for part, (_, real) in zip(parts, batches, strict=True)]
    return np.concatenate(found, axis=-1)[..., np.argsort(rows)]


def retrace(
    model: Model, history: History, values: Values, read: Callable[[AskingModel, Trial], Floats]
) -> Floats:
    """[..., row]: what `read` finds in the model, by person, before each real response.

    An array among `values` has an entry for each row.
    """

    def readings(rows: Whole) -> Floats:
        course, found = history.course(rows, values), list[Floats]()
        mind = course.mind(model, values)
        history.follow(mind, course, rows, lambda _, t: found.append(np.array(read(mind, t))))
        return np.stack(found, axis=-2)

    batches = list(history.batches())
    return by_row(batches, [readings(rows) for rows, _ in batches])
