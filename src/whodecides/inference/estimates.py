"""A posterior as tables of means and 95 % intervals, in natural units."""

import numpy as np
import pandas as pd

from whodecides.advice.arrays import Floats
from whodecides.inference.posterior import Posterior

_SUMMARY = ["mean", "median", "low", "high"]


def summarise(draws: Floats) -> dict[str, Floats]:
    """Over the first two axes, which are the chain and the draw."""
    quantiles = np.quantile(draws, [0.5, 0.025, 0.975], axis=(0, 1))
    return dict(zip(_SUMMARY, [draws.mean(axis=(0, 1)), *quantiles], strict=True))


def personal_estimates(posterior: Posterior) -> pd.DataFrame:
    """A row for each participant, condition and parameter that is a person's own."""
    layout, design = posterior.layout, posterior.layout.design
    who = {"participant": np.array(design.participants, dtype=object)[design.person_of_cell]}
    who["condition"] = np.array(design.conditions, dtype=object)[design.condition_of_cell]
    tables = [
        pd.DataFrame({**who, "parameter": name, **summarise(posterior.natural(name))})
        for name in layout.names[: layout.personal]
    ]
    return pd.concat(tables).sort_index(kind="stable", ignore_index=True)


def population_estimates(posterior: Posterior) -> pd.DataFrame:
    """The typical person's value of each parameter, and its SDs on the parameter's own scale.

    `learned` is the share of the prior's variance about the typical value that the data removed.
    """
    layout, rows = posterior.layout, []
    for index, (name, parameter) in enumerate(layout.parameters.items()):
        mean = posterior.draws["mean"][:, :, index]
        learned = max(1 - float(mean.var()) / layout.uncertainty[index] ** 2, 0)
        typical = {"quantity": "typical", "scale": "natural", "learned": learned}
        rows.append({"parameter": name, **typical, **summarise(parameter.to_natural(mean))})
        for level, quantity in {"person": "sd_between", "cell": "sd_within"}.items():
            if level in layout.levels and index < layout.levels[level][0]:
                sd = summarise(posterior.draws[f"{level}_sd"][:, :, index, 0])
                rows.append(
                    {"parameter": name, "quantity": quantity, "scale": parameter.scale, **sd}
                )
    return pd.DataFrame(rows)[["parameter", "quantity", "scale", *_SUMMARY, "learned"]]


def effect_estimates(posterior: Posterior) -> pd.DataFrame:
    """For each pair of conditions, the typical value in the later less that in the earlier."""
    layout, conditions, rows = posterior.layout, posterior.layout.design.conditions, []
    for name in layout.names[: layout.affected]:
        typical = posterior.typical_by_condition(name)
        for first, second in zip(*np.triu_indices(len(conditions), k=1), strict=True):
            change = typical[..., second] - typical[..., first]
            labels = [name, conditions[second], conditions[first]]
            rows.append([*labels, *summarise(change).values(), (change > 0).mean()])
    return pd.DataFrame(
        rows, columns=["parameter", "condition", "against", *_SUMMARY, "above_zero"]
    )
