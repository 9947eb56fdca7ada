"""Settings of the target `advice_advisers`."""

from typing import Annotated, Literal

from pydantic import Field

from whodecides.settings.base import (
    Number,
    Settings,
)
from whodecides.settings.lists import Distinct


class AdviserComparisonSettings(Settings):
    """The target `advice_advisers`. The people and the paper's adviser are `advice`'s."""

    model: Literal["basic", "softmax", "difficulty"] = "difficulty"
    """How the simulated people decide to ask."""
    pixel_noise: Annotated[
        tuple[Annotated[Number, Field(ge=0, le=1000)], ...], Field(max_length=20), Distinct
    ] = (1, 2, 3)
    """One motion-energy adviser for each SD of noise in its camera. A dot has brightness 1."""
    tables: Annotated[
        tuple[Annotated[str, Field(min_length=1)], ...], Field(max_length=20), Distinct
    ] = ()
    """One adviser for each file of items and a model's answers. See docs/advice-questions.md."""
    shuffle: bool = True
    """Whether each person meets a table's items in a random order, or all in the file's."""
