"""Settings of `trace`."""

from decimal import Decimal
from numbers import Real
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from whodecides._support.settings import Count, Filled, Listed, Name, Number, Settings

DRAWS = 1000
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
    """`whodecides trace`. A parameter takes a number, a list, or FROM:TO:STEP. One with several
    values is fitted."""

    columns: Annotated[dict[str, Name], Pairs] = Field(default={})
    """Your names for `participant`, `trial`, `choice` and `outcome`."""
    attributes: Names = ()
    """Columns of the situation that must match exactly."""
    similarity: Annotated[dict[Name, Name], Pairs] = Field(default={})
    """Columns that match in part, each by `linear`, `quadratic`, `equal` or a file."""
    weights: Annotated[dict[Name, Number], Pairs] = Field(default={})
    """Factors on such columns' penalties. By default 1."""
    known: Annotated[dict[Name, Names], Field(max_length=1), Pairs] = Field(default={})
    """A column, and its values on the rows that are in memory from the start."""
    options: Names = ()
    """What could be chosen. By default, all that anyone chose."""
    payoffs_by: Names | None = None
    """Columns on which an option's outcomes depend. By default, the attributes."""
    decay: Grid = (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1, 1.25, 1.5, 2, 2.5, 3, 4, 5)
    """How fast a memory fades."""
    noise: Grid = (0.05, 0.1, 0.2, 0.35, 0.6, 1, 1.5)
    """The scale of the logistic noise on each activation."""
    temperature: Grid | None = None
    """Of blending. By default noise × √2."""
    mismatch_penalty: Grid | None = None
    """By default 1, 3 and 10, if anything matches in part."""
    default_utility: Grid | None = None
    """By default, the largest outcome plus a tenth of its size."""
    choice_temperature: Grid = (0,)
    """Of a softmax over the blended values. At 0, the highest wins."""
    lapse: Grid = (0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9)
    """The chance of a random choice."""
    draws: Count = DRAWS
    """Of the noise, on each trial."""
    curve: Literal["choice", "outcome", "none"] | None = None
    """What the group's learning curve follows. By default `outcome` if there are attributes, and
    otherwise `choice`."""
    recovery: bool = True
    """Whether to check that simulated people are recovered."""
    all_scores: bool = False
    """Whether to keep each person's score at every setting."""
