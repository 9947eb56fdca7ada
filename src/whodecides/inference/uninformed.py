"""Parameters on which a table's trials do not bear. Fitting them would only return their prior."""

from collections.abc import Mapping

import numpy as np

from whodecides.advice.arrays import Floats
from whodecides.advice.models.asking import Model
from whodecides.advice.models.parameters import Parameter
from whodecides.inference.likelihood.compiled import Likelihood


def uninformed(
    model: Model, likelihood: Likelihood, free: Mapping[str, Parameter], cells: int
) -> dict[str, tuple[float, str]]:
    """For each: the scaled value at which it is held, and why."""
    usual = {
        name: each.centre + each.uncertainty * (0.3 + 0.07 * place)
        for place, (name, each) in enumerate(free.items())
    }

    def scores(name: str, step: float) -> Floats:
        moved = usual | {name: usual[name] + step * free[name].uncertainty}
        by_cell = {key: np.full(cells, value) for key, value in moved.items()}
        return likelihood.pointwise(likelihood.inputs(by_cell))[0]

    found, leaning = {}, next(iter(model.parameters))
    for name, each in free.items():
        if all(np.array_equal(scores(name, 0), scores(name, step)) for step in (-1, 1)):
            found[name] = each.centre, "nothing that it acts on occurs in these trials"
        elif name in model.parameters and name != leaning and leaning in free:
            own, first = (scores(n, 1e-4) - scores(n, -1e-4) for n in (name, leaning))
            rest = own - first * (own @ first) / (first @ first or 1)
            if each.scale == "linear" and own.any() and rest @ rest < 1e-12 * (own @ own):
                found[name] = 0.0, f"what it acts on never varies, so it is part of `{leaning}`"
    return found
