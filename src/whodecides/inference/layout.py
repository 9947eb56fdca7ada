"""Which of a model's parameters differ between people and between conditions, and their priors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whodecides.advice.arrays import Floats
from whodecides.advice.models import Model
from whodecides.advice.models.parameters import Parameter
from whodecides.inference.design import Design

SPREAD_SHAPE = 2
"""Of the Gamma prior on an SD between people. Its density falls to 0 at an SD of 0."""
_SPREAD_SHARES = {"person": 1, "cell": 0.5}


@dataclass(frozen=True)
class Layout:
    model: Model
    design: Design

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Personal ones first, with one that shapes beliefs last among them. Then shared ones."""
        fitted = self.model.fitted_parameters().items()
        return dict(sorted(fitted, key=lambda item: (not item[1].spread, item[1].shapes_beliefs)))

    @cached_property
    def names(self) -> list[str]:
        return list(self.parameters)

    @cached_property
    def personal(self) -> int:
        return sum(p.spread > 0 for p in self.parameters.values())

    @cached_property
    def varying(self) -> int:
        """How many have an SD between people. One person gives none."""
        return self.personal if len(self.design.participants) > 1 else 0

    @cached_property
    def affected(self) -> int:
        """How many depend on the condition. Beliefs cannot change their rule in mid-session."""
        if len(self.design.conditions) == 1:
            return 0
        within = self.design.within
        return sum(
            p.spread > 0 and not (within and p.shapes_beliefs) for p in self.parameters.values()
        )

    @cached_property
    def centre(self) -> Floats:
        return np.array([p.centre for p in self.parameters.values()])

    @cached_property
    def spread(self) -> Floats:
        return np.array([p.spread for p in self.parameters.values()], dtype=float)

    @cached_property
    def uncertainty(self) -> Floats:
        """The prior SD of each mean. A lone person's takes in how much people differ."""
        of_mean = np.array([p.uncertainty for p in self.parameters.values()], dtype=float)
        return of_mean if self.varying else np.hypot(of_mean, self.spread)

    @cached_property
    def levels(self) -> dict[str, tuple[int, int]]:
        """The [parameter, member] shape of people, and of cells where people have several."""
        shapes = {"person": (self.varying, len(self.design.participants))}
        if self.varying and self.design.within:
            shapes["cell"] = (self.affected, self.design.cells)
        return {name: shape for name, shape in shapes.items() if shape[0]}

    def spread_of(self, level: str) -> Floats:
        """The prior mean of each SD at a level."""
        return self.spread[: self.levels[level][0]] * _SPREAD_SHARES[level]
