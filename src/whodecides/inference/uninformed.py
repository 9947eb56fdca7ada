"""Parameters on which a table's trials do not bear. Fitting them would only return their prior."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats, Whole
from whodecides.inference.likelihood.compiled import Likelihood
from whodecides.inference.model import ModelClass, Parameter

_FEWEST_CHANCES_FOR_LAPSE = 6
"""A lapse is the floor at which a person's chance levels off, and few points cannot show one."""


def uninformed(
    model: ModelClass,
    likelihood: Likelihood,
    free: Mapping[str, Parameter],
    session: Whole,
    named: Collection[str],
) -> dict[str, tuple[float, str]]:
    """For each: the scaled value at which it is held, and why.

    `likelihood` has a pattern for each `session`. A lapse stays if it is `named` by the user.
    """
    usual = {
        name: each.centre + each.uncertainty * (0.3 + 0.07 * place)
        for place, (name, each) in enumerate(free.items())
    }

    def pointwise(name: str, step: float) -> Floats:
        moved = usual | {name: usual[name] + step * free[name].uncertainty}
        by_pattern = {key: np.full(session[-1] + 1, value) for key, value in moved.items()}
        return likelihood.pointwise(likelihood.inputs(by_pattern))

    def scores(name: str, step: float) -> Floats:
        return pointwise(name, step)[0]

    def shows_a_floor() -> bool:
        chances = pd.Series(pointwise("lapse", 0)[1][likelihood.distinct_of_row].round(12))
        return (
            chances.groupby(session[likelihood.rows]).nunique().max() >= _FEWEST_CHANCES_FOR_LAPSE
        )

    found, leaning = {}, next(iter(model.parameters))
    for name, each in free.items():
        if all(np.array_equal(scores(name, 0), scores(name, step)) for step in (-1, 1)):
            found[name] = each.centre, "nothing that it acts on occurs in these trials"
        elif name == "lapse" and name not in (*named, *model.parameters) and not shows_a_floor():
            found[name] = -np.inf, "these trials cannot tell it from the other parameters"
        elif name in model.parameters and name != leaning and leaning in free:
            own, first = (scores(n, 1e-4) - scores(n, -1e-4) for n in (name, leaning))
            rest = own - first * (own @ first) / (first @ first or 1)
            if each.scale == "linear" and own.any() and rest @ rest < 1e-12 * (own @ own):
                found[name] = 0.0, f"what it acts on never varies, so it is part of `{leaning}`"
    return found
