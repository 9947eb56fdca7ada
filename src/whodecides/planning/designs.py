"""The predictors of a simulated study: from the config, or like those of a pilot."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from whodecides.settings.planning import PredictorSettings


def configured_columns(
    predictors: Mapping[str, PredictorSettings], people: int, trials: int, rng: np.random.Generator
) -> dict[str, Any]:
    """Arrays by [person, trial]. Factors are crossed and balanced, over people or over trials."""
    places = {
        "person": np.arange(people)[:, None],
        "trial": rng.permuted(np.tile(np.arange(trials), (people, 1)), axis=1),
    }
    columns, whole = {}, dict(places)
    for name, each in predictors.items():
        place = places[each.by]
        if each.count:  # its own order, or it would be tied to the factors
            shuffled = rng.permuted(whole[each.by], axis=0 if each.by == "person" else 1)
            values = (
                shuffled + rng.integers(each.count, size=(people, 1)) * (each.by == "trial")
            ) % each.count
        elif each.levels:
            values = np.array(each.levels)[place % len(each.levels)]
            places[each.by] = place // len(each.levels)
        else:
            values = rng.normal(each.mean, each.sd, place.shape)
        columns[name] = np.broadcast_to(values, (people, trials))
    return columns


def columns_like(
    pilot: pd.DataFrame, people: int, trials: int, rng: np.random.Generator
) -> dict[str, Any]:
    """Each person takes a pilot participant's columns, repeated from the start where they run out.

    Pilot participants are drawn in turn from each of the conditions that differ between people.
    """
    pilot = pilot.dropna().reset_index(drop=True)
    names, by_person = list(pilot.columns[2:]), pilot.groupby("participant", sort=False)
    between = [n for n in names if by_person[n].nunique().max() == 1 and pilot[n].nunique() <= 4]
    between += [
        n for n in names if by_person[n].nunique().max() == 1 and pilot[n].dtype == "category"
    ]
    firsts = by_person.head(1)
    cells = firsts.groupby([0 * firsts.index, *dict.fromkeys(between)], observed=True).indices
    cycles = [np.resize(rng.permutation(cell), people) for cell in cells.values()]
    chosen = np.column_stack(cycles).ravel()[:people]
    lengths = by_person.size().to_numpy()[chosen, None]
    rows = firsts.index.to_numpy()[chosen, None] + np.arange(trials) % lengths
    return {name: np.asarray(pilot[name])[rows] for name in names}
