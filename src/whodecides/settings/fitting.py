"""Settings of fits to people's data, and of the simulations that test and plan them."""

import re
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from whodecides.settings.base import (
    MEMORY_LIMIT_MB,
    Count,
    NoneFromText,
    Number,
    Probability,
    Settings,
    Whole,
)

ASKING_MODELS = ("softmax", "difficulty", "constant", "confidence", "stay", "delta", "ibl")
ADVICE_USE = "advice_use"
MOST_CUE_ROWS = 43
"""Numbers kept for each trial and cue of a model with a parameter that shapes beliefs."""
_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,60}"


def is_model_file(entry: str) -> bool:
    return entry.endswith(".py")


def model_name(entry: str) -> str:
    """A model of the user's own is named after its file."""
    return PurePath(entry).stem if is_model_file(entry) else entry


def _check_model(entry: str) -> str:
    built_in = (*ASKING_MODELS, ADVICE_USE)
    if not is_model_file(entry) and entry not in built_in:
        raise ValueError(
            f"there is no model `{entry}` to fit. Choose from {', '.join(built_in)}, "
            "or name a .py file with your own"
        )
    name = model_name(entry)
    if is_model_file(entry) and (name in built_in or not re.fullmatch(_NAME, name)):
        raise ValueError(
            f"{entry} gives its name to the model. Rename it with letters, digits and _ alone, "
            "and unlike any built-in model"
        )
    return entry


def _check_asking_model(entry: str) -> str:
    if entry == ADVICE_USE:
        raise ValueError(f"`{ADVICE_USE}` is not a model of asking. Choose another")
    return _check_model(entry)


def _check_distinct(entries: list[Any]) -> list[Any]:
    names = [model_name(str(entry)).lower() for entry in entries]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"`{repeated[0]}` is listed twice. Remove one")
    return entries


def _check_name(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise ValueError("the name becomes a folder, so use letters, digits, _ and - alone")
    return name


def _split_at_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


_Listed = BeforeValidator(_split_at_commas)
_Distinct = AfterValidator(_check_distinct)
_Filled = Field(min_length=1)
OptionalText = Annotated[str | None, NoneFromText]
AskingModelName = Annotated[str, AfterValidator(_check_asking_model)]


class SamplerSettings(Settings):
    """NUTS, by nutpie."""

    engine: Literal["pymc", "fast"] = "pymc"
    """`pymc` compiles the PyMC model, which takes up to a minute, and runs chains side by side.
    `fast` samples the same density on one core, with nothing to compile."""
    chains: Annotated[Whole, Field(ge=2, le=64)] = 4
    """Independent chains."""
    tune: Annotated[Whole, Field(ge=50, le=100_000)] = 500
    """Warm-up draws in each chain, which are dropped."""
    draws: Annotated[Whole, Field(ge=100, le=100_000)] = 1000
    """Kept draws in each chain."""
    target_accept: Annotated[Number, Field(ge=0.5, lt=1)] = 0.98
    """Closer to 1, steps are smaller: slower, with fewer divergences. Someone who quits early puts
    a cliff in the likelihood of their cost, so the default is high."""
    second_try: Annotated[Whole, Field(ge=0, le=100)] = 4
    """If the sampling fails its checks, run once more with chains so many times as long, thinned
    to `draws`. 0 for never."""

    def memory_mb(self, trials: float, cells: float, percept_nodes: int) -> float:
        """The peak of one fit, where a cell is one participant in one condition."""
        per_trial = 300 + 50 * max(MOST_CUE_ROWS, percept_nodes)
        per_cell = 250 * self.chains * self.draws * max(self.second_try, 1)
        return 700 + (per_trial * trials + per_cell * cells) / 1e6


class ShortSamplerSettings(SamplerSettings):
    """NUTS with short chains, for the many fits to simulated people."""

    engine: Literal["pymc", "fast"] = "fast"
    """As in `fit.sampler`."""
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


class Dataset(Settings):
    """The arguments of `whodecides fit`."""

    data: Annotated[list[str], BeforeValidator(_as_list), _Filled]
    columns: OptionalText = None
    models: Annotated[
        list[Annotated[str, AfterValidator(_check_model)]], _Listed, _Filled, _Distinct
    ] = Field(default=[*ASKING_MODELS, ADVICE_USE])
    by: OptionalText = None
    forecast: bool = False


class FitSettings(Settings):
    """Fitting the asking models to data. A fit takes the priors of people's beliefs, and the
    observer, from `advice`."""

    datasets: dict[Annotated[str, AfterValidator(_check_name)], Dataset] = Field(default={})
    """What the target `fits` builds, into results/fits/NAME/. Each name has `data` and may have
    `columns`, `models`, `by` and `forecast`, as in `{pilot: {data: pilot.csv, by: group}}`."""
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


class PeopleSettings(Settings):
    """The simulated people. Cost, temperature and lapse rate are those of `advice`."""

    typical: dict[str, Number] = Field(default={})
    """Other typical values by parameter, such as `{learning_rate: 0.3}`."""
    cost_sd: Annotated[Number, Field(ge=0, le=10)] = 0.06
    """The SD of cost between people."""
    spread: Annotated[Number, Field(ge=0, le=5)] = 0.75
    """The SD of every other parameter, as a share of the SD that a fit's prior expects."""


class RecoverySettings(Settings):
    """The target `recovery`, at `advice.participants` and `advice.trials`."""

    models: Annotated[list[AskingModelName], _Listed, _Filled, _Distinct] = Field(
        default=[*ASKING_MODELS]
    )
    """Each simulates studies, and each is fitted to them all. A .py file adds your own."""
    studies: Annotated[Count, Field(le=1000)] = 5
    """Simulated studies for each model."""
    people: PeopleSettings = PeopleSettings()
    sampler: ShortSamplerSettings = ShortSamplerSettings()


class PowerSettings(Settings):
    """The target `power`, and `whodecides power`: studies that compare two conditions."""

    effect: Literal["cost", "ai_accuracy", "early_errors"] = "cost"
    """What differs in the second condition. `early_errors` moves the AI's bad spell, which
    `advice.adviser` describes, from the end of the session to its start."""
    size: Number = 0.04
    """The change in cost, or in the AI's accuracy."""
    design: Literal["between", "within"] = "between"
    """`within` gives each person a session in each condition, and beliefs start afresh in each."""
    stability: Probability = 0.8
    """Within people: the correlation of a person's parameters between their two sessions."""
    test: Literal["auto", "cost", "ask_rate", "accuracy", "nuts"] = "auto"
    """A two-sided t-test on each person's estimated cost, ask rate or final accuracy. `nuts` runs
    `fit --by` on every study, which is slow. `auto` tests cost for an effect on cost, and
    otherwise the ask rate."""
    alpha: Annotated[Probability, Field(gt=0, lt=1)] = 0.05
    """The test's level."""
    participants: Annotated[list[Annotated[Whole, Field(ge=2)]], _Listed, _Filled, _Distinct] = (
        Field(default=[10, 20, 40, 80])
    )
    """People in each condition."""
    trials: Annotated[list[Count], _Listed, _Filled, _Distinct] = Field(default=[60, 120, 240])
    """Trials in each person's session."""
    studies: Annotated[Count, Field(le=100_000)] = 200
    """Simulated studies at each size, with the effect and without."""
    model: AskingModelName = "softmax"
    """How the simulated people ask. A .py file gives your own model."""
    posterior: OptionalText = None
    """A fit's posterior.nc for that model. Each study then draws its population from it."""
    people: PeopleSettings = PeopleSettings()
    sampler: ShortSamplerSettings = ShortSamplerSettings()

    @property
    def chosen_test(self) -> str:
        if self.test != "auto":
            return self.test
        return "cost" if self.effect == "cost" else "ask_rate"

    @property
    def memory_mb(self) -> float:
        people = 2 * max(self.participants)
        cells = people if self.test == "nuts" else 0
        return self.sampler.memory_mb(people * max(self.trials), cells, MOST_CUE_ROWS)

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.memory_mb > MEMORY_LIMIT_MB:
            raise ValueError(
                f"a study would need over {MEMORY_LIMIT_MB // 1000} GB. "
                "Lower the largest of `participants` or of `trials`"
            )
        return self
