"""Settings of `trace`."""

from decimal import Decimal
from numbers import Real
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from whodecides._support.settings import (
    Count,
    Filled,
    Listed,
    Name,
    NoneFromText,
    Number,
    Positive,
    Settings,
    Whole,
)
from whodecides.inference.settings import (
    Contrasts,
    ModelNames,
    OptionalText,
    Question,
    ShortSamplerSettings,
    Statements,
)

_LONGEST_GRID = 100_000


def _grid(given: Any) -> Any:
    """By decimals, so that 0.1:3:0.01 holds 0.3 and not 0.30000000000000004."""
    if not isinstance(given, str):
        return [given] if isinstance(given, Real) else given
    values: list[Decimal] = []
    try:
        for part in given.split(","):
            numbers = [Decimal(number.strip()) for number in part.split(":")]
            first, last, step = numbers if len(numbers) > 1 else (*numbers, *numbers, Decimal(1))
            steps = (last - first) / step
            if not 0 <= steps < _LONGEST_GRID:
                raise ValueError
            values += [first + n * step for n in range(int(steps) + 1)]
    except (ArithmeticError, ValueError):
        raise ValueError(
            "takes a number, several as 0.1,0.5,1, or FROM:TO:STEP of up to "
            f"{_LONGEST_GRID:,} steps, not {given!r}"
        ) from None
    return [float(value) for value in values]


def _pairs(given: Any) -> Any:
    """From a list of NAME=VALUE, or one text of them with commas between."""
    given = [part for part in given.split(",") if part.strip()] if isinstance(given, str) else given
    if not isinstance(given, list):
        return given
    found: dict[str, str] = {}
    for text in given:
        name, _, value = (side.strip() for side in str(text).partition("="))
        if not (name and value) or name in found:
            raise ValueError(f"takes NAME=VALUE, with each name once, not {text!r}")
        found[name] = value
    return found


Grid = Annotated[tuple[Number, ...], Filled, BeforeValidator(_grid)]
Names = Annotated[tuple[Name, ...], Listed]
Pairs = BeforeValidator(_pairs)


class TraceSettings(Settings):
    """`whodecides trace`, which takes its sampler from `fit`. One number fixes a parameter of IBL.
    A list, or FROM:TO:STEP, is the grid for each person's best setting."""

    models: ModelNames = None
    """Names or .py files. By default `ibl`, `delta`, `stay` and `constant`."""
    formulas: Statements = Field(default=[])
    """Such as `[decay ~ group]`."""
    as_written: bool = False
    """Whether to leave the formulas uncompleted."""
    by: OptionalText = None
    """A column of conditions, on which every parameter depends."""
    contrasts: Contrasts = Field(default=[])
    """Planned ones, as for `fit`."""
    smallest_effect: Annotated[Positive | None, NoneFromText] = None
    """An effect whose interval lies within this is called absent."""
    reference: Annotated[dict[str, Name], Pairs] = Field(default={})
    """Reference levels by column."""
    priors: Statements = Field(default=[])
    """In place of the defaults, such as `[decay ~ normal(-0.7, 0.5)]`."""
    fixed: Annotated[dict[str, Number], Pairs] = Field(default={})
    """Values by parameter, such as `{stickiness: 0}`."""
    forecast: bool = False
    """Whether also to fit early trials alone, and score the rest."""
    people: OptionalText = None
    """A file with one row a person, whose columns formulas may use."""
    columns: Annotated[dict[str, Name], Pairs] = Field(default={})
    """Your names for `participant`, `trial`, `choice`, `outcome`, `block`, `problem`, `offer`,
    `forgone` and `unseen`."""
    memory: Annotated[Literal["afresh", "carries"] | None, NoneFromText] = None
    """What becomes of it at a new block. By default the data decide."""
    delay: Annotated[Whole, Field(ge=0)] | str = Field(default=0, union_mode="left_to_right")
    """After how many more trials an outcome is seen, or a column that says so."""
    attributes: Names = ()
    """Columns of the situation, or of each option, that must match exactly."""
    similarity: Annotated[dict[Name, Name], Pairs] = Field(default={})
    """Columns that match in part, each by `linear`, `quadratic`, `equal` or a file."""
    weights: Annotated[dict[Name, Number], Pairs] = Field(default={})
    """Factors on such columns' penalties. By default 1."""
    known: Annotated[dict[Name, Names], Field(max_length=1), Pairs] = Field(default={})
    """A column, and its values on the rows that are in memory from the start."""
    options: Names = ()
    """What everyone could choose. By default the offers are worked out from the data."""
    payoffs_by: Names | None = None
    """Columns on which an option's outcomes depend. By default the data decide."""
    decay: Grid | None = None
    """How fast a memory fades. By default 0.02 to 8."""
    noise: Grid | None = None
    """The scale of the logistic noise on each activation. By default 0.04 to 6."""
    temperature: Grid | None = None
    """Of blending. By default noise × √2."""
    mismatch_penalty: Grid | None = None
    """By default 0.3 to 30, if anything matches in part."""
    default_utility: Grid | None = None
    """By default, the largest outcome plus a tenth of its size."""
    choice_temperature: Grid = (0,)
    """Of a softmax over the blended values. At 0, the highest wins."""
    lapse: Grid = (0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9)
    """The chance of a random choice."""
    draws: Count = 1000
    """Of the noise, on each trial."""
    curve: Literal["choice", "outcome", "none"] | None = None
    """What the learning curve follows. By default `choice` among a few options, and otherwise
    `outcome`."""
    recovery: bool = True
    """Whether to check that each model's simulated people are recovered."""
    recovery_studies: Annotated[Whole, Field(ge=0, le=100)] = 0
    """Above 0, each model simulates so many studies, and every model is fitted to them all."""
    recovery_sampler: ShortSamplerSettings = ShortSamplerSettings()
    all_scores: bool = False
    """Whether to keep each person's score at every setting."""

    @property
    def question(self) -> Question:
        return Question(**self.model_dump(include=set(Question.model_fields)))
