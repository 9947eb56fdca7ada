"""What is traced: people's histories, and a grid of settings."""

import difflib
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whodecides._support.checks import checked_seed, number_within, require, shown, whole_number
from whodecides._support.errors import InputError
from whodecides._support.processes import usable_cores
from whodecides._support.progress import progress
from whodecides.learning.ibl.matching import LARGEST_PENALTY
from whodecides.learning.settings import LARGEST_OUTCOME
from whodecides.learning.tracing.histories import Histories, histories_of

Result = TypeVar("Result")


class Setting(NamedTuple):
    """One point of the grid. NaN stands for a parameter that was not given."""

    noise: float
    temperature: float
    mismatch_penalty: float
    default_utility: float
    choice_temperature: float
    lapse: float
    decay: float


DRAWS = 1000
_RANGES = {
    "noise": (0, 100),
    "temperature": (0.01, 1000),
    "mismatch_penalty": (0, LARGEST_PENALTY),
    "default_utility": (-LARGEST_OUTCOME, LARGEST_OUTCOME),
    "choice_temperature": (0, LARGEST_OUTCOME),
    "lapse": (0, 1),
    "decay": (0, 10),
}
PARAMETERS = ("decay", *Setting._fields[:-1])
"""In the order in which tables show them."""
DEFAULTS: dict[str, Any] = {"decay": 0.5, "noise": 0.25, "choice_temperature": 0, "lapse": 0.05}
FEWEST_PEOPLE = 10
"""To resample, or for a correlation."""
_TASK = ("attributes", "similarity", "weights", "known", "options", "afresh", "delay")
_RUN = {"draws": DRAWS, "seed": 0, "threads": None, "show_progress": False}
_MOST_SCORES = 10_000_000
MOST_NOISE_FOR_TEMPERATURE = 25  # keeps exp(noise / τ) far within float64


@dataclass(frozen=True)
class TracedModel:
    """An IBL model at every point of a grid, with the histories that it follows."""

    histories: Histories
    axes: dict[str, NDArray[np.float64]]
    """Each parameter's values, rising, in the order of `Setting`."""
    draws: int
    seed: int
    threads: int
    show_progress: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(values) for values in self.axes.values())

    @property
    def varied(self) -> list[str]:
        return [name for name in PARAMETERS if len(self.axes[name]) > 1]

    def at(self, **values: Any) -> "TracedModel":
        """With other values of some parameters."""
        return replace(
            self, axes=self.axes | {n: np.atleast_1d(v).astype(float) for n, v in values.items()}
        )

    def alone(self, person: int) -> "TracedModel":
        """For one person's scores and values. It cannot be simulated."""
        whole, rows = self.histories, self.histories.rows[person]
        own: Any = {"participants": [whole.participants[person]], "people": [whole.people[person]]}
        part = replace(
            whole, table=whole.table.iloc[rows], rows=[slice(0, rows.stop - rows.start)], **own
        )
        return replace(self, histories=part, threads=1, show_progress=False)

    def settings(self) -> pd.DataFrame:
        """A row for each point of the grid, flattened as NumPy would."""
        grids = np.meshgrid(*self.axes.values(), indexing="ij")
        return resolved(pd.DataFrame(dict(zip(self.axes, map(np.ravel, grids), strict=True))))

    def blends(self) -> Iterator[Setting]:
        """The grid without lapse and decay, which are traced side by side."""
        for values in itertools.product(*list(self.axes.values())[:-2]):
            noise, temperature, penalty, default, heat = map(float, values)
            temperature = noise * math.sqrt(2) if math.isnan(temperature) else temperature
            yield Setting(noise, temperature, penalty, default, heat, math.nan, math.nan)

    def across_threads(
        self,
        label: str,
        work: Callable[[Any], Result],
        jobs: Iterable[Any],
        count: int,
        quietly: bool = False,
    ) -> Iterator[Result]:
        """In the jobs' order. Few are queued at a time, so that Ctrl-C stops them soon."""
        waiting = iter(jobs)
        with (
            progress(label, count, show=self.show_progress and not quietly) as advance,
            ThreadPoolExecutor(self.threads) as pool,
        ):
            run: Any = pool.map if self.threads > 1 else map
            while batch := list(itertools.islice(waiting, 32 * self.threads)):
                for result in run(work, batch):
                    advance(1)
                    yield result

    def unmatched(self, person: int, trial: int, option: int) -> InputError:
        histories = self.histories
        row = histories.table.index[histories.rows[person].start + trial]
        largest = max(np.nanmax(each.outcomes, initial=-np.inf) for each in histories.people)
        label = histories.options[histories.people[person].options[option]]
        return InputError(
            f"{histories.place(row)}: nothing in memory matches the option "
            f"{shown(label)}. Give `default_utility`, usually a little above "
            f"the largest outcome ({largest:g}), or mark earlier trials as `known`."
        )


def resolved(settings: pd.DataFrame) -> pd.DataFrame:
    """With σ√2 where the temperature was left open."""
    return settings.assign(temperature=settings["temperature"].fillna(settings["noise"] * 2**0.5))


def _axis(name: str, given: Any) -> NDArray[np.float64]:
    if given is None and name not in DEFAULTS:
        return np.array([np.nan])
    given = given.tolist() if isinstance(given, np.ndarray) else given
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    require(len(values) > 0, f"`{name}` needs at least one value.")
    return np.unique([number_within(name, value, *_RANGES[name]) for value in values])


def _refuse_unknown(names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            hint = f"Did you mean `{close[0]}`?" if close else f"Known: {', '.join(known)}."
            raise InputError(f"There is no argument `{name}`. {hint}")


def model_of(choices: pd.DataFrame, given: dict[str, Any], place: Any = None) -> TracedModel:
    """`given` holds any keyword arguments of `trace` but `per_trial`."""
    _refuse_unknown(given, [*_TASK, *PARAMETERS, *_RUN])
    chosen = DEFAULTS | _RUN | given
    axes = {name: _axis(name, chosen.get(name)) for name in Setting._fields}
    require(
        bool(chosen.get("similarity")) == (chosen.get("mismatch_penalty") is not None),
        "Partial matching needs both `similarity` and `mismatch_penalty`.",
    )
    noise, lowest = axes["noise"], axes["temperature"][0]
    require(
        lowest > 0 or noise[0] * math.sqrt(2) >= 0.01,
        f"With a `noise` of {noise[0]:g}, give a `temperature`, such as 1.",
    )
    require(
        not noise[-1] > MOST_NOISE_FOR_TEMPERATURE * lowest,
        f"With a `noise` of {noise[-1]:g}, `temperature` must be "
        f"{noise[-1] / MOST_NOISE_FOR_TEMPERATURE:g} or more.",
    )
    threads = usable_cores() if chosen["threads"] is None else chosen["threads"]
    model = TracedModel(
        histories_of(choices, place=place, **{name: chosen.get(name) for name in _TASK}),
        axes,
        whole_number("draws", chosen["draws"], 1, 1_000_000),
        checked_seed(chosen["seed"]),
        whole_number("threads", threads, 1, 1024),
        bool(chosen["show_progress"]),
    )
    settings, people = math.prod(model.shape), len(model.histories.people)
    require(
        settings * people <= _MOST_SCORES,
        f"{people:,} people × {settings:,} settings pass the limit of {_MOST_SCORES:,} scores. "
        "Use a coarser grid.",
    )
    return model
