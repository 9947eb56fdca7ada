"""A trial table as the models meet it: what each person saw, in the order they saw it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodecides.advice.applicability import shown, sureness_source, switches
from whodecides.advice.arrays import Flags, Floats, Values, Whole
from whodecides.advice.models import Model
from whodecides.advice.models.asking import AskingModel, Course, Trial, walk
from whodecides.advice.models.use import AdviceUse
from whodecides.advice.models.values import values_of
from whodecides.errors import InputError
from whodecides.inference.percepts import percepts_of, sureness_of

_SESSIONS_AT_ONCE = 1000


@dataclass(frozen=True)
class History:
    """Arrays by row of the table."""

    session: Whole
    """Counts up wherever beliefs start afresh: at a new participant or episode."""
    asked: Flags
    choice: Floats
    """What the model must predict, as 1 or 0. NaN on a trial that is not scored."""
    feedback: Flags
    own_correct: Floats
    advice_correct: Floats
    sureness: Floats
    percept: Floats
    """[node, row]"""

    def batches(self) -> Iterator[tuple[Whole, Flags]]:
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

    def course(self, rows: Whole) -> Course:
        percept = self.percept[:, rows].swapaxes(0, 1)
        return Course(
            percept, self.sureness[rows], self.own_correct[rows], self.advice_correct[rows]
        )


def in_order_of_play(table: pd.DataFrame) -> pd.DataFrame:
    for name in ("participant", "trial", "asked"):
        if name not in table or table[name].isna().any() or table.empty:
            raise InputError(f"A fit needs `{name}` on every row. Read files with `read_trials`.")
    if not table["asked"].isin([0, 1]).all() or table.duplicated(["participant", "trial"]).any():
        raise InputError("A fit needs `asked` as 0 or 1, and one row for each trial.")
    table = table.astype({"participant": str})
    return table.sort_values(["participant", "trial"], ignore_index=True)


def history_of(table: pd.DataFrame, model: Model, values: Values, nodes: int) -> History:
    """`table` is in order of play."""
    asked, about_use = table["asked"] == 1, issubclass(model, AdviceUse)
    seen = table.reindex(columns=["own_correct", "advice_correct"]).where(shown(table), axis=0)
    run = table[[name for name in ("participant", "episode") if name in table]]
    source = sureness_source(table, before_asking=not about_use)
    return History(
        session=(run != run.shift()).any(axis=1).cumsum().to_numpy() - 1,
        asked=asked.to_numpy(),
        choice=(switches(table) if about_use else asked).to_numpy(dtype=float),
        feedback=shown(table).to_numpy(),
        own_correct=seen["own_correct"].to_numpy(dtype=float),
        advice_correct=seen["advice_correct"].where(asked).to_numpy(dtype=float),
        sureness=sureness_of(table, source),
        percept=percepts_of(table, source, nodes if model.uses_percept else 1, values),
    )


Reader = Callable[[AskingModel, Trial], Floats]
"""Takes [..., person] from a state of mind."""


def _retrace_batch(
    model: Model, history: History, values: Values, read: Reader, rows: Whole
) -> Floats:
    mind, readings = model(rows.shape[1], values_of(values, rows[0])), []

    def as_observed(now: int, trial: Trial) -> Flags:
        mind.values = values_of(values, rows[now])
        readings.append(np.array(read(mind, trial)))
        return history.asked[rows[now]]

    walk(mind, history.course(rows), as_observed)
    return np.stack(readings, axis=-2)


def retrace(model: Model, history: History, values: Values, read: Reader) -> Floats:
    """[..., row]: what `read` finds in the model before each choice that people really made.

    An array among `values` has an entry for each row.
    """
    rows, readings = [], []
    for batch, real in history.batches():
        rows.append(batch[real])
        readings.append(_retrace_batch(model, history, values, read, batch)[..., real])
    return np.concatenate(readings, axis=-1)[..., np.argsort(np.concatenate(rows))]
