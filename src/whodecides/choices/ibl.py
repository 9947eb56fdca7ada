"""IBL on the engine.

A choice's chance depends on decay and noise only through the person's own history. So it is traced
once for a grid of them, with shared draws, and a spline leads between the grid's points. The lapse
and the stickiness act on that.
"""

import gc
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from whodecides._support.arrays import Floats, Values
from whodecides._support.errors import InputError
from whodecides.choices.history import ChoiceHistory
from whodecides.choices.response import Choice, OnTask
from whodecides.choices.task import Task
from whodecides.inference.likelihood.beliefs import MOST_ENTRIES, Beliefs, Columns
from whodecides.inference.likelihood.symbols import (
    Symbol,
    interpolate,
    node_of,
    parameter,
    spline_table,
)
from whodecides.inference.model import CompiledModel, Parameter
from whodecides.learning.tracing.fits import BLOCKS
from whodecides.learning.tracing.histories import History
from whodecides.learning.tracing.model import MOST_NOISE_FOR_TEMPERATURE, TracedModel
from whodecides.learning.tracing.replay import Replay
from whodecides.learning.tracing.scores import Scores, Tally, replays, scores_of
from whodecides.learning.tracing.simulation import played

STICKINESS = Parameter(0, spread=0.7)
PARAMETERS = {
    "decay": Parameter(0.5, uncertainty=1, spread=0.5, scale="log"),
    "lapse": Parameter(0.1, uncertainty=2, scale="logit"),
    "noise": Parameter(0.35, uncertainty=1, spread=0, scale="log", shapes_beliefs=True),
    "mismatch_penalty": Parameter(3, uncertainty=1, spread=0, scale="log", shapes_beliefs=True),
    "stickiness": STICKINESS,
}
"""One person's trials hardly tell noise from decay and lapse, so a group shares it."""
_KNOTS = {"noise": (0.04, 6, 11), "mismatch_penalty": (0.3, 30, 7), "decay": (0.02, 8, 19)}
"""The lowest, the highest and their number, in the order of the tracing grid."""
_HELD = ("temperature", "default_utility", "choice_temperature")
_FINER_ALONE, _LEAST_CHANCE = 4, 5e-4


def knots_of(free: Sequence[str], temperature: float) -> dict[str, Floats]:
    """Even on the log scale. `temperature` is NaN where it follows the noise."""
    found = {}
    for name, (low, high, count) in _KNOTS.items():
        high = np.fmin(high, MOST_NOISE_FOR_TEMPERATURE * temperature) if name == "noise" else high
        if name in free:
            found[name] = np.geomspace(
                low, high, count if free[1:] else _FINER_ALONE * (count - 1) + 1
            )
    return found


class Sticky(Choice):
    """From the chances of the chosen option, of the last one and of the best, before any lapse."""

    likelihood = (
        "categorical: the chance that an option's z was the highest, mixed with a share `lapse` of "
        "random choices, after which `stickiness` was added to the log-odds of the last choice"
    )

    def statistics(self, observed: Floats) -> list[Floats]:
        task, rows = self.task, np.arange(len(observed))
        last = np.where(task.last < 0, -1, task.rank[task.last, rows])
        return [
            1 / task.offered.sum(axis=0),
            *np.array([last >= 0, last == observed, last == 0], float),
        ]

    def _chance(
        self, chances: Sequence[Any], seen: Sequence[Any], values: Values, which: int
    ) -> Any:
        even, has_last, is_last = seen[0], seen[1], seen[2 + which // 2]
        own, last = (chances[n] + values["lapse"] * (even - chances[n]) for n in (which, 1))
        gain = np.exp(values["stickiness"]) - 1
        return own * (1 + is_last * gain) / (1 + has_last * gain * last)

    def log_likelihood(self, log_odds: Sequence[Any], seen: Sequence[Any], values: Values) -> Any:
        return np.log(self._chance(log_odds, seen, values, 0))

    def expected(self, log_odds: Sequence[Any], seen: Sequence[Any], values: Values) -> Any:
        return self._chance(log_odds, seen, values, 2)


class Replays:
    """One task's replays, which give both the table of chances and each person's scores."""

    def __init__(self, task: Task) -> None:
        self.task, self.grid = task, task.traced
        self.free = [name for name in _KNOTS if name in self.grid.varied]

    @cached_property
    def model(self) -> TracedModel:
        """At the knots. Any other parameter is held where the people's best scores add up most."""
        held = {}
        for name in (name for name in _HELD if name in self.grid.varied):
            totals = self._own_grid.log_likelihood.sum(axis=1).reshape(-1, *self.grid.shape)
            by_value = np.moveaxis(totals, 1 + list(self.grid.axes).index(name), 0)
            best = by_value.reshape(*by_value.shape[:2], -1).max(axis=2).sum(axis=1)
            held[name] = self.grid.axes[name][best.argmax()]
        model = self.grid.at(**held)
        return model.at(**knots_of(self.free, model.axes["temperature"][0]))

    @cached_property
    def _own_grid(self) -> Scores:
        return scores_of(self.grid, BLOCKS)

    @property
    def scores(self) -> Scores:
        """On the user's grid, which by default is that of the knots."""
        same = all(
            np.array_equal(own, self.model.axes[n], equal_nan=True)
            for n, own in self.grid.axes.items()
        )
        return self._traced[1] if same else self._own_grid

    @cached_property
    def _traced(self) -> tuple[Floats, Scores]:
        task, model = self.task, self.model
        people, rows = model.histories.people, np.arange(len(task.source))
        every = any(len(each.options) > 2 for each in people)
        slots = [
            task.made,
            *([task.last, task.rank.argmin(axis=0)] if len(task.offered) > 2 else []),
        ]
        columns = task.column[slots, rows][:, np.argsort(task.source)]
        shape = len(slots), len(rows), math.prod(model.shape[:-2]), model.shape[-1]
        if math.prod(shape) > MOST_ENTRIES / 2:
            raise InputError(
                f"A table of IBL's chances for {len(rows):,} trials would not fit in memory. Fix "
                "the noise, as in --noise 0.25, or leave `ibl` out of --models."
            )
        gc.collect()  # earlier studies' tables hang on classes, which nothing else frees
        chances, tally = np.full(shape, 0.5, np.float32), Tally(model, BLOCKS)

        def digest(history: History, found: Replay) -> tuple[Floats, Floats]:
            trials, made = np.arange(len(found.values)), history.choices[history.known :] * every
            return tally.summed(
                history, Replay(*(each[trials, made][:, None] for each in found))
            ), found.probability

        for person, blend, span, (sums, probability) in replays(model, digest, every):
            own = model.histories.rows[person]
            own = slice(own.start + people[person].known, own.stop)
            chances[:, own, blend, span] = probability[
                np.arange(len(probability)), columns[:, own] * every
            ]
            tally.add(person, blend, span, sums)
        return np.nan_to_num(chances[:, task.source], nan=0.5), tally.scores

    def chances(self, columns: Columns) -> list[Any]:
        """Of the chosen option, the last and the best, as expressions of the free parameters."""
        task, axes = self.task, [np.log(self.model.axes[name]) for name in self.free]
        positions = [
            (parameter(n) - a[0]) * (1 / (a[1] - a[0]))
            for n, a in zip(self.free, axes, strict=True)
        ]
        row, found = Symbol(columns.add(np.arange(len(task.source)))), []
        for table in self._traced[0]:
            scaled = logit(table.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE), dtype=float).reshape(
                -1, *map(len, axes)
            )
            found.append(
                expit(
                    interpolate(spline_table(scaled), row, positions)
                    if axes
                    else Symbol(columns.add(scaled))
                )
            )
        for slot in (task.last, task.rank.argmin(axis=0)) if len(found) == 1 else ():
            other = Symbol(columns.add(slot != task.made))
            found.append(other + (1 - 2 * other) * found[0])
        return found

    def settings(self, values: Values, rows: int) -> dict[str, Floats]:
        """Each parameter by row. Beyond the knots a chance stays as it is at their end."""
        found = {name: np.broadcast_to(axis[0], rows) for name, axis in self.model.axes.items()}
        found |= {name: np.broadcast_to(values[name], rows) for name in ("lapse", "stickiness")}
        for name in self.free:
            found[name] = np.broadcast_to(
                np.clip(values[name], *self.model.axes[name][[0, -1]]), rows
            )
        return found


class Ibl(OnTask, CompiledModel):
    """Instance-based learning (Gonzalez, Lerch and Lebiere 2003), as PyIBL has it."""

    name = "ibl"
    equation = (
        "the option's blended value: the mean of its remembered outcomes, weighted by a softmax of "
        "their activations, which fell with age by decay and had logistic noise (Gonzalez, Lerch & "
        "Lebiere, 2003)"
    )
    tabulated = True
    replays: ClassVar[Replays]

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        return [0, 1]

    @classmethod
    def expressions(cls, history: ChoiceHistory, values: Values) -> Beliefs:
        chances = cls.replays.chances(columns := Columns())
        return Beliefs(columns, [[node_of(chance)] for chance in chances])

    @classmethod
    def play(cls, history: ChoiceHistory, values: Values, rng: np.random.Generator) -> Floats:
        task, model = history.task, cls.replays.model
        settings = cls.replays.settings(values, len(history.row)) | {
            "luck": np.asarray(history.luck)
        }
        settings["temperature"] = np.where(
            np.isnan(settings["temperature"]), settings["noise"] * 2**0.5, settings["temperature"]
        )
        back, rows = np.argsort(task.source), np.arange(len(task.source))
        by_run = {name: np.reshape(each, (-1, len(back))) for name, each in settings.items()}

        def play(person: int) -> Any:
            own = {
                name: each[:, back[model.histories.rows[person]]] for name, each in by_run.items()
            }
            return played(model, task.pools, person, own, own["luck"])[0]

        people = range(len(model.histories.people))
        columns = np.hstack(list(model.across_threads("", play, people, len(people), quietly=True)))
        responses = task.rank[task.slot_of(columns[:, task.source]), rows]
        return np.where(np.isnan(task.response), np.nan, responses).ravel()

    @classmethod
    def readings(cls, history: ChoiceHistory, values: Values) -> pd.DataFrame:
        """Each session is traced at its median decay and noise."""
        task, model = history.task, cls.replays.model
        settings = cls.replays.settings(values, len(task.source))
        shaping = pd.DataFrame({n: settings[n] for n in cls.replays.free}, history.row)
        shaping = shaping.groupby(task.session).transform("median").assign(person=task.person)
        found = np.zeros((2, *task.offered.shape))
        for _, rows in shaping[~np.isnan(task.response)].groupby(list(shaping)):
            person, at = int(rows["person"].iat[0]), rows.index.to_numpy()
            alone = model.alone(person).at(**rows.iloc[0].drop("person").to_dict())
            [(*_, replay)] = replays(alone, lambda _, replay: replay, every_option=True)
            trial = (
                task.source[at]
                - model.histories.rows[person].start
                - alone.histories.people[0].known
            )
            found[:, :, at] = [
                each[trial, task.column[:, at], 0] for each in (replay.probability, replay.values)
            ]
        chance = task.offered * (
            found[0] + settings["lapse"] * (1 / task.offered.sum(axis=0) - found[0])
        )
        chance = np.nan_to_num(chance) * np.exp(
            settings["stickiness"] * (np.arange(len(chance))[:, None] == task.last)
        )
        with np.errstate(invalid="ignore"):
            by_name = {
                "chance": chance / chance.sum(axis=0),
                "value": np.where(task.offered, found[1], np.nan),
            }
        return pd.DataFrame(
            {f"{name}_{n + 1}": own for name, each in by_name.items() for n, own in enumerate(each)}
        )


def ibl_on(task: Task, consequences: Sequence[str]) -> type[Ibl]:
    """A parameter with one value in the task's grid is fixed at it."""
    free = {n: p for n, p in PARAMETERS.items() if n in (*task.traced.varied, "stickiness")}
    about = {"parameters": free, "choice": Sticky.of(task, consequences), "replays": Replays(task)}
    return type("Ibl", (Ibl,), about | {"__module__": __name__})
