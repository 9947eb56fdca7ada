"""A fit's draws, and the values that follow from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whodecides.advice.arrays import Floats, Values
from whodecides.inference.cues import likelihood_inputs
from whodecides.inference.layout import Layout


@dataclass(frozen=True)
class Posterior:
    """Arrays are on each parameter's scale, and begin with [chain, draw, parameter]."""

    layout: Layout
    draws: dict[str, Floats]
    """By the names in `hierarchy`: `mean`, and as the layout has them `shift`, `person`,
    `person_sd`, `cell` and `cell_sd`."""
    sample_stats: dict[str, Floats]

    def around(self, level: str) -> Floats:
        """The means from which the members of `person` or of `cell` deviate."""
        layout, design = self.layout, self.layout.design
        shift = self.draws["shift"][..., design.condition_of_cell] if layout.affected else 0
        if level == "person":
            return self.draws["mean"][:, :, : layout.varying, None] + (
                0 if design.within else shift
            )
        people = self.draws.get("person", self.draws["mean"][..., None])
        return people[:, :, : layout.affected][..., design.person_of_cell] + shift

    @cached_property
    def scaled(self) -> dict[str, Floats]:
        """Each parameter by [chain, draw, cell]."""
        layout, design = self.layout, self.layout.design
        values = list(np.moveaxis(self.draws["mean"][..., None], 2, 0))
        if layout.varying:
            people = self.draws["person"][..., design.person_of_cell]
            values[: layout.varying] = np.moveaxis(people, 2, 0)
        if design.within and layout.affected:
            cells = self.draws["cell"] if layout.varying else self.around("cell")
            values[: layout.affected] = np.moveaxis(cells, 2, 0)
        shape = (*self.draws["mean"].shape[:2], design.cells)
        return {n: np.broadcast_to(v, shape) for n, v in zip(layout.names, values, strict=True)}

    def natural(self, name: str) -> Floats:
        return self.layout.parameters[name].to_natural(self.scaled[name])

    def typical_by_condition(self, name: str) -> Floats:
        """[chain, draw, condition], in natural units."""
        index = self.layout.names.index(name)
        scaled = self.draws["mean"][:, :, index, None] + self.draws["shift"][:, :, index]
        return self.layout.parameters[name].to_natural(scaled)

    def inputs(self, values: Values, cell: int) -> Floats:
        """[draw, input], for the compiled likelihood."""
        scaled = {name: draws[..., cell].ravel() for name, draws in self.scaled.items()}
        inputs = likelihood_inputs(self.layout.model, values, scaled)
        return np.column_stack(np.broadcast_arrays(*inputs, scaled[self.layout.names[0]])[:-1])
