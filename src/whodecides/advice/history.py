"""A trial table as the models of advice meet it: what each person saw, and how sure they were."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from whodecides._support.arrays import Flags, Floats, Values, Whole
from whodecides._support.errors import InputError
from whodecides.advice.applicability import shown, sureness_source
from whodecides.advice.models.asking import AdviceModel, Outcome, TrialSequence
from whodecides.inference.model import History
from whodecides.trials import responses
from whodecides.trials.design import column_named, has, order_is_known, quoted
from whodecides.trials.responses import unit_scale

_GRID_POINTS = 2001
_EASE_STEPS = 100
_SURENESS_BINS, _PRIOR_TRIALS = 4, 2
_MOST_ADVISERS = 30


def _shares_below(column: pd.Series) -> tuple[Floats, Floats]:
    """The share of trials below each trial's value, and up to it. An empty cell spans them all."""
    count = column.count()
    below = (column.rank(method="min") - 1) / count
    up_to = column.rank(method="max") / count
    return below.fillna(0).to_numpy(), up_to.fillna(1).to_numpy()


def _rising_with_sureness(table: pd.DataFrame, source: str) -> pd.Series:
    column = table[source]
    if source.endswith("confidence"):
        return unit_scale(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        numeric = pd.api.types.is_numeric_dtype(column.cat.categories)
        column = column.astype(float) if numeric else column.cat.codes.where(column.notna())
    return column.abs() if source == "coherence" else -column


def sureness_of(table: pd.DataFrame, source: str | None) -> Floats:
    """From −1 to +1: confidence by its scale, an item's ease by its rank, and 0 where unknown."""
    if source is None:
        return np.zeros(len(table))
    column = _rising_with_sureness(table, source)
    if source.endswith("confidence"):
        return (2 * column - 1).fillna(0).to_numpy(dtype=float)
    return np.add(*_shares_below(column)) - 1


@cache
def _percept_sizes(noise: float, top: float) -> tuple[Floats, Floats]:
    """A grid of sizes, and at each step of ease the share of percepts below each."""
    sizes = np.linspace(0, top + 6 * noise, _GRID_POINTS)
    coherences = top * (np.arange(_EASE_STEPS)[:, None] + 0.5) / _EASE_STEPS
    return sizes, ndtr((sizes - coherences) / noise) - ndtr((-sizes - coherences) / noise)


def percepts_of(table: pd.DataFrame, source: str | None, nodes: int, values: Values) -> Floats:
    """[node, trial]: equally likely sizes of the paper's observer's percept.

    A confidence level that holds the trials from 20 % to 50 % stands for that stretch of the
    observer's percepts. Without confidence, an item's rank in ease stands for its coherence.
    """
    sizes, below = _percept_sizes(values["perceptual_noise"], values["max_coherence"])
    levels = (np.arange(nodes) + 0.5) / nodes
    low, high = np.zeros(len(table)), np.ones(len(table))
    if source is not None:
        low, high = _shares_below(_rising_with_sureness(table, source))
    percepts = np.interp(low + levels[:, None] * (high - low), below.mean(axis=0), sizes)
    if source in (None, "confidence"):
        return percepts
    by_ease = np.array([np.interp(levels, shares, sizes) for shares in below]).T
    steps = ((low + high) / 2 * _EASE_STEPS).astype(int)
    return np.where(table[source].notna(), by_ease[:, steps], percepts)


@dataclass(frozen=True)
class AdviceHistory(History):
    """The advice, outcomes and sureness on each trial."""

    response: str
    by: str | None
    """The column of conditions, if any."""
    asked: Flags
    feedback: Flags
    own_correct: Floats
    advice_correct: Floats
    agreed: Floats
    adviser: Whole
    sureness: Floats
    advice_sureness: Floats
    percept: Floats
    """[node, row]"""
    hands_over: bool = False
    """In free runs: whether someone who asks gives no answer of their own."""
    revealer: Callable[[int], Callable[[Outcome], Outcome]] | None = None
    """Makes a sequence's `reveal` for so many people."""

    @property
    def nodes(self) -> int:
        return len(self.percept)

    def sequence(self, rows: Whole, values: Values | None = None) -> TrialSequence:
        @cache
        def column(name: str) -> Any:
            found = self.table[column_named(self.table, name)]
            return np.asarray(found.astype(object).infer_objects())[self.row[rows]]

        return TrialSequence(
            self.percept[:, rows].swapaxes(0, 1),
            self.sureness[rows],
            self.own_correct[rows],
            self.advice_correct[rows],
            asking_replaces_answer=self.hands_over,
            reveal=self.revealer and self.revealer(rows.shape[1]),
            offered=~np.isnan(self.choice[rows]),
            shown=self.asked[rows],
            agreed=self.agreed[rows],
            advice_sureness=self.advice_sureness[rows],
            adviser=self.adviser[rows],
            advisers=int(self.adviser.max()) + 1,
            column=column,
            varying={k: v[rows] for k, v in (values or {}).items() if isinstance(v, np.ndarray)},
        )

    def kinds_of_trial(self) -> Whole:
        """Trials of one kind have similar sureness, and the same adviser and condition."""
        keys = [np.floor((self.sureness + 1) / 2 * _SURENESS_BINS)]
        keys += [self.table[name] for name in ("adviser", self.by) if name in self.table]
        return self.table.groupby(keys, dropna=False, observed=True).ngroup().to_numpy()

    def _outcomes(self, correct: Floats, runs: int, rng: np.random.Generator) -> Floats:
        """Run after run: the real outcome where known, and else a draw from trials of its kind."""
        seen = pd.Series(correct)
        alike, overall = (
            seen.groupby(self.kinds_of_trial()),
            (seen.sum() + 0.5) / (seen.count() + 1),
        )
        right = alike.transform("sum") + _PRIOR_TRIALS * overall
        chance = (right / (alike.transform("count") + _PRIOR_TRIALS)).to_numpy()
        filled = np.where(np.isnan(correct), rng.random((runs, len(correct))) < chance, correct)
        return np.where(self.feedback, filled, np.nan).ravel()

    def for_free_runs(self, runs: int, rng: np.random.Generator) -> Self:
        played, size = self.repeated(runs), runs * len(self.row)
        percept = played.percept[rng.integers(self.nodes, size=size), np.arange(size)][None]
        if self.response != "asking":
            return replace(played, percept=percept)
        return replace(
            played,
            percept=percept,
            own_correct=self._outcomes(self.own_correct, runs, rng),
            advice_correct=self._outcomes(self.advice_correct, runs, rng),
            hands_over=bool(self.asked.any() and np.isnan(self.own_correct[self.asked]).all()),
        )

    def occasions(self, measured: Floats, played: Self) -> dict[str, Flags]:
        found, chose = {}, ~np.isnan(self.choice) & (self.response == "asking")
        if self.response not in responses.RESPONSES:  # its model says nothing of these
            return {}
        if order_is_known(self.table):
            saw, goes_on = np.where(chose, measured == 1, self.asked), np.diff(self.session) == 0
            for word, outcome in (("right", 1), ("wrong", 0)):
                seen = saw & (played.advice_correct.reshape(measured.shape) == outcome)
                found[f"after {word} advice"] = np.pad(seen[:, :-1] & goes_on, [(0, 0), (1, 0)])
        return found | {"when unsure": self.sureness < 0, "when sure": self.sureness > 0}


def _advisers(table: pd.DataFrame, session: Whole, model: AdviceModel) -> Whole:
    """Numbered within each session. A model that learns nothing has no need to tell them apart."""
    if not has(table, "adviser") or not model.learns():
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


def history_of(
    table: pd.DataFrame, model: AdviceModel, values: Values, nodes: int, by: str | None = None
) -> AdviceHistory:
    """The history in a table from `as_trials`, with `nodes` values of the unseen percept."""
    asked, asking = table["asked"] == 1, model.response == "asking"
    seen = table[["own_correct", "advice_correct"]].where(shown(table), axis=0)
    run = table[[name for name in ("participant", "episode") if name in table]]
    session = (run != run.shift()).any(axis=1).cumsum().to_numpy() - 1
    source = sureness_source(table, before_asking=asking)
    rated = (
        not asking and has(table, "advice_confidence") and table["advice_confidence"].nunique() > 1
    )
    return AdviceHistory(
        table=table,
        response=model.response,
        by=by,
        row=np.arange(len(table)),
        session=session,
        asked=asked.to_numpy(),
        choice=model.predicted().observe(table).to_numpy(dtype=float),
        feedback=shown(table).to_numpy(),
        own_correct=seen["own_correct"].to_numpy(dtype=float),
        advice_correct=seen["advice_correct"].where(asked).to_numpy(dtype=float),
        agreed=responses.agreed(table).to_numpy(dtype=float),
        adviser=_advisers(table, session, model),
        sureness=sureness_of(table, source),
        advice_sureness=sureness_of(table, "advice_confidence" if rated else None),
        percept=percepts_of(table, source, nodes if model.uses_percept else 1, values),
    )
