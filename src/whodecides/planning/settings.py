"""Settings of the simulations that test fits and plan studies."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from whodecides._support.settings import (
    MEMORY_LIMIT_MB,
    Count,
    Distinct,
    Filled,
    Listed,
    NoneFromText,
    Number,
    Positive,
    Probability,
    Settings,
    Whole,
)
from whodecides.inference.settings import (
    MOST_CUE_ROWS,
    ModelName,
    ModelNames,
    OptionalText,
    Predict,
    ShortSamplerSettings,
    Statements,
    model_files,
)

_SECONDS_PER_SIMULATED_TRIAL = 1e-5


def split_coefficient(text: str) -> tuple[str, str]:
    """The parameter and the term of `bias: a[high]:b[late]`."""
    parameter, _, term = text.partition(":")
    return parameter.strip(), term.strip()


class PeopleSettings(Settings):
    """The simulated people. They are those of our fits to real studies, but for what is set here
    or in `advice`."""

    typical: dict[str, Number] = Field(default={})
    """Typical values by parameter, such as `{learning_rate: 0.3}`."""
    cost_sd: Annotated[Annotated[Number, Field(ge=0, le=10)] | None, NoneFromText] = None
    """The SD of cost between people."""
    spread: Annotated[Annotated[Number, Field(ge=0, le=5)] | None, NoneFromText] = None
    """The SD of every other parameter, as a share of the SD that a fit's prior expects."""


class RecoverySettings(Settings):
    """The target `recovery`, at `advice.participants` and `advice.trials`."""

    predict: Predict = None
    """The response: asking, switching, agreement, weight or accuracy. By default, that of the
    models named, or else asking."""
    models: ModelNames = None
    """Each simulates studies, and each is fitted to them all. By default, all the models of the
    response. A .py file adds your own."""
    studies: Annotated[Count, Field(le=1000)] = 5
    """Simulated studies for each model."""
    people: PeopleSettings = PeopleSettings()
    sampler: ShortSamplerSettings = ShortSamplerSettings()


class PredictorSettings(Settings):
    """A column of a simulated study: a normal number, unless it has `levels` or a `count`."""

    by: Literal["person", "trial"] = "person"
    levels: Annotated[list[Number] | list[str], Field(min_length=2), Distinct] | None = None
    count: Annotated[Whole, Field(ge=2)] | None = None
    mean: Number = 0
    sd: Positive = 1

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if self.levels and self.count:
            raise ValueError("give `levels` or `count`, not both")
        return self


class PowerSettings(Settings):
    """The target `power`, and `whodecides power`."""

    effect: str = "auto"
    """What differs in the second of two conditions: a parameter (`auto` is the model's first),
    `ai_accuracy`, or `early_errors`, which moves the AI's bad spell (`advice.adviser`) from the end
    of the session to its start. Or a coefficient of a formula, such as `bias: a[high]`."""
    size: Annotated[Number | None, NoneFromText] = None
    """The effect, on its parameter's scale. By default half the SD between people for a cost, 0.04
    for the AI's accuracy, 0.5 for another parameter, and for a coefficient its value in
    `coefficients` or in the pilot."""
    design: Literal["between", "within"] = "between"
    """`within` gives each person a session in each condition, and beliefs start afresh in each."""
    stability: Probability = 0.8
    """Within people: the correlation of a person's parameters between their two sessions."""
    test: Literal["auto", "parameter", "rate", "accuracy", "nuts", "cost", "ask_rate"] = "auto"
    """A two-sided t-test on each person's estimated `parameter` (or `cost`), `rate` of the response
    (or `ask_rate`), or final `accuracy`. `nuts` runs `fit --by` on every study, which is slow.
    `auto` tests the parameter that changes, and otherwise the rate."""
    alpha: Annotated[Probability, Field(gt=0, lt=1)] = 0.05
    """The test's level."""
    participants: Annotated[list[Annotated[Whole, Field(ge=2)]], Listed, Filled, Distinct] = Field(
        default=[10, 20, 40, 80]
    )
    """People in each condition that differs between people. With no such condition, in all."""
    trials: Annotated[list[Count], Listed, Filled, Distinct] = Field(default=[60, 120, 240])
    """Trials in each person's session."""
    studies: Annotated[Count, Field(le=100_000)] = 200
    """Simulated studies at each size, with the effect and without."""
    predict: Predict = None
    """The response: asking, switching, agreement, weight or accuracy. By default, the model's."""
    model: Annotated[ModelName | None, NoneFromText] = None
    """How the simulated people respond. By default the pilot's model, or `softmax`, or `constant`
    for another response than asking. A .py file gives your own."""
    formulas: Statements = Field(default=[])
    """For an `effect` that is a coefficient, such as `[bias ~ a * b + trust + (1 | item)]`."""
    predictors: dict[str, PredictorSettings] = Field(default={})
    """Their columns, by person unless they say `by: trial`: `{a: {levels: [low, high]}, trust:
    {mean: 4, sd: 1}, item: {count: 30, by: trial}}`."""
    coefficients: dict[str, Number] = Field(default={})
    """True values, such as `{"bias: trust": 0.5, "bias: sd(1 | item)": 0.8}`. Other
    coefficients are 0, the intercept makes the average person typical, and other SDs are like those
    of real studies."""
    posterior: OptionalText = None
    """A pilot's posterior.nc. Each study then draws its population from it."""
    data: Statements = Field(default=[])
    """For a posterior of `trace`: its files of choices, if they are no longer where they were."""
    people: PeopleSettings = PeopleSettings()
    sampler: ShortSamplerSettings = ShortSamplerSettings()

    @property
    def coefficient(self) -> bool:
        return ":" in self.effect

    @property
    def samples(self) -> bool:
        """Whether each study gets a full fit."""
        return self.coefficient or self.test == "nuts"

    @property
    def seconds(self) -> float:
        """Of one study at every size."""
        if not self.samples:
            return 3 * max(self.participants) * sum(self.trials) * _SECONDS_PER_SIMULATED_TRIAL
        sizes = (2 * people * length for people in self.participants for length in self.trials)
        return 2 * sum(map(self.sampler.seconds, sizes))

    @property
    def files(self) -> list[str]:
        """The user's model and pilot."""
        return [*model_files([self.model or ""]), *filter(None, [self.posterior]), *self.data]

    @property
    def memory_mb(self) -> float:
        people = 2 * max(self.participants)
        cells = people if self.samples else 0
        return self.sampler.memory_mb(people * max(self.trials), cells, MOST_CUE_ROWS)

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.memory_mb > MEMORY_LIMIT_MB:
            raise ValueError(
                f"a study would need over {MEMORY_LIMIT_MB // 1000} GB. "
                "Lower the largest of `participants` or of `trials`"
            )
        return self
