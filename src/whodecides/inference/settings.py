"""Settings of fits to people's data."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from whodecides._support.plugins import is_reference, split_reference
from whodecides._support.settings import (
    Count,
    Filled,
    Listed,
    Name,
    NoneFromText,
    Number,
    OneOrMany,
    Positive,
    Settings,
    Whole,
)

MOST_CUE_ROWS = 43
"""Numbers kept for each trial and cue of a model whose beliefs are tabulated."""
_CONTRAST = re.compile(r"(.+?)\s*:\s*(.+?)\s+vs\.?\s+([^|]+?)(?:\s*\|\s*(.+?)\s*=\s*(.+))?")
_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,60}"


def model_name(entry: str) -> str:
    """A model of the user's own is named after its file, or after its class if that is given."""
    if not is_reference(entry):
        return entry
    file, name = split_reference(entry)
    return name or PurePath(file).stem


def model_files(entries: Iterable[str]) -> list[str]:
    return [split_reference(entry)[0] for entry in entries if is_reference(entry)]


def _check_model(entry: str) -> str:
    if is_reference(entry) and not re.fullmatch(_NAME, model_name(entry)):
        raise ValueError(
            f"{entry} gives its name to the model. Rename it with letters, digits and _ alone"
        )
    return entry


def _check_distinct(entries: list[Any]) -> list[Any]:
    names = [model_name(str(entry)).lower() for entry in entries]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"`{repeated[0]}` is listed twice. Remove one")
    return entries


def _check_name(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise ValueError("the name becomes a folder, so use letters, digits, _ and - alone")
    return name


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str | Mapping) else given


OptionalText = Annotated[str | None, NoneFromText]
ModelName = Annotated[str, AfterValidator(_check_model)]
ModelNames = Annotated[
    Annotated[list[ModelName], Listed, Filled, AfterValidator(_check_distinct)] | None, NoneFromText
]
Predict = OptionalText
Statements = Annotated[list[str], OneOrMany]


class SamplerSettings(Settings):
    """NUTS, by nutpie."""

    engine: Literal["pymc", "fast"] = "fast"
    """`fast` is our compiled density, with chains side by side. `pymc` has PyMC work out the same
    density, on one core. It is the reference, and many times slower."""
    chains: Annotated[Whole, Field(ge=2, le=64)] = 4
    """Independent chains."""
    tune: Annotated[Whole, Field(ge=50, le=100_000)] = 500
    """Warm-up draws in each chain, which are dropped."""
    draws: Annotated[Whole, Field(ge=100, le=100_000)] = 1000
    """Kept draws in each chain."""
    target_accept: Annotated[Number, Field(ge=0.5, lt=1)] = 0.9
    """Closer to 1, steps are smaller: slower, with fewer divergences."""
    second_try: Annotated[Whole, Field(ge=0, le=100)] = 4
    """Chains that fail their checks go on, to three times this many times `draws`, and are thinned.
    After divergences they start again with smaller steps, and trials with a high Pareto k are
    refitted. 0 for none of that."""

    @property
    def threads(self) -> int:
        """The most cores that one fit can use."""
        return self.chains if self.engine == "fast" else 1

    def seconds(self, trials: float, work: float | None = None, is_smooth: bool = False) -> float:
        """On one core, as fitted to benchmarks/convergence.py. The last two are a `Problem`'s."""
        gradient = 1.2e-10 * (50 * trials if work is None else work) + 2e-6
        steps = (self.chains * (self.tune + self.draws) + 500) * (24 if is_smooth else 40)
        slower = 20 if self.engine == "pymc" else 1
        return 1 + 60 * (self.engine == "pymc") + slower * steps * gradient + 1.5e-4 * trials

    def memory_mb(self, trials: float, cells: float, percept_nodes: int) -> float:
        """The peak of one fit, where a cell is one participant in one condition."""
        per_trial = 300 + 50 * max(MOST_CUE_ROWS, percept_nodes)
        per_cell = 250 * self.chains * self.draws * max(self.second_try, 1)
        return 700 + (per_trial * trials + per_cell * cells) / 1e6


class ShortSamplerSettings(SamplerSettings):
    """NUTS with short chains, for the many fits to simulated people."""

    chains: Annotated[Whole, Field(ge=2, le=64)] = 2
    """Independent chains."""
    tune: Annotated[Whole, Field(ge=50, le=100_000)] = 150
    """Warm-up draws in each chain, which are dropped."""
    draws: Annotated[Whole, Field(ge=100, le=100_000)] = 250
    """Kept draws in each chain."""
    target_accept: Annotated[Number, Field(ge=0.5, lt=1)] = 0.8
    """As in `fit.sampler`."""
    second_try: Annotated[Whole, Field(ge=0, le=100)] = 0
    """As in `fit.sampler`."""


class Contrast(Settings):
    """A weighted sum of one factor's levels, perhaps within one level of others."""

    factor: str
    weights: Annotated[dict[Name, Number], Filled]
    within: dict[str, Name] = Field(default={})
    name: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        if not (found := _CONTRAST.fullmatch(given.strip())):
            raise ValueError(
                f"{given!r} cannot be read. Write it as 'treatment: 1,2 vs 0', or within a level "
                "as 'treatment: 1 vs 0 | block = late'"
            )
        first, second = ([part.strip() for part in found[side].split(",")] for side in (2, 3))
        if len({*first, *second}) < len(first) + len(second):
            raise ValueError(f"{given!r} names a level twice")
        weights = dict.fromkeys(first, 1 / len(first)) | dict.fromkeys(second, -1 / len(second))
        within = {found[4]: found[5]} if found[4] else {}
        name = f"{found[1]} {', '.join(first)} against {', '.join(second)}"
        return {"factor": found[1], "weights": weights, "within": within, "name": name}

    @property
    def label(self) -> str:
        terms = " ".join(f"{weight:+g} × {level}" for level, weight in self.weights.items())
        where = "".join(f" at {factor} {level}" for factor, level in self.within.items())
        return (self.name or f"{self.factor} {terms}") + where


Contrasts = Annotated[list[Contrast], BeforeValidator(_as_list)]


class Question(Settings):
    """What a fit asks of a table, whatever the model."""

    predict: Predict = None
    formulas: Statements = Field(default=[])
    priors: Statements = Field(default=[])
    fixed: dict[str, Number] = Field(default={})
    reference: dict[str, Name] = Field(default={})
    by: OptionalText = None
    as_written: bool = False
    family: Annotated[Literal["binary", "normal", "lognormal", "ordinal"] | None, NoneFromText] = (
        None
    )
    contrasts: Contrasts = Field(default=[])
    smallest_effect: Annotated[Positive | None, NoneFromText] = None


class Dataset(Question):
    """The arguments of `whodecides fit`."""

    data: Annotated[list[str], OneOrMany, Filled]
    columns: OptionalText = None
    people: OptionalText = None
    items: OptionalText = None
    models: ModelNames = None
    forecast: bool = False

    @property
    def files(self) -> list[str]:
        """The files and folders of data, and the column map."""
        return [*self.data, *filter(None, [self.people, self.items, self.columns])]

    def seen_from_anywhere(self) -> Self:
        """With absolute paths."""

        def absolute(path: str) -> str:
            return str(Path(path).resolve() if ".." in path else Path(path).absolute())

        def entry(model: str) -> str:
            file = split_reference(model)[0] if is_reference(model) else None
            return absolute(file) + model[len(file) :] if file else model

        single = {name: getattr(self, name) for name in ("columns", "people", "items")}
        return self.changed(
            data=list(map(absolute, self.data)),
            models=self.models and list(map(entry, self.models)),
            **{name: path and absolute(path) for name, path in single.items()},
        )

    @property
    def question(self) -> Question:
        return Question(**self.model_dump(include=set(Question.model_fields)))


class FitSettings(Settings):
    """Fitting models to data. A fit takes the priors of people's beliefs, and the
    observer, from `advice`."""

    datasets: dict[Annotated[str, AfterValidator(_check_name)], Dataset] = Field(default={})
    """What the target `fits` builds, into results/fits/NAME/. Each name has `data` and may have
    `columns`, `people`, `items`, `predict`, `models`, `formulas`, `as_written`, `priors`, `fixed`,
    `reference`, `by`, `family`, `contrasts`, `smallest_effect` and `forecast`, as in
    `{pilot: {data: pilot.csv, by: group}}`."""
    here: Annotated[Dataset | None, NoneFromText] = None
    """One data set in place of those, whose results go straight into the working folder.
    `whodecides fit` sets this."""
    percept_nodes: Annotated[Count, Field(le=256)] = 16
    """Values of the unseen percept that `difficulty` averages over on each trial."""
    forecast_share: Annotated[Number, Field(gt=0, lt=1)] = 0.75
    """The share of each person's trials that the forecast check fits. It scores the rest."""
    predictive_runs: Annotated[Whole, Field(ge=20, le=10_000)] = 200
    """Free-running simulations of the study in each model's predictive check."""
    sampler: SamplerSettings = SamplerSettings()
