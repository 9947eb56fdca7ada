"""A model's cues on the observed trials, worked out once so that sampling need not retrace them.

Cues depend on the history alone, or on one parameter besides. In that case they are found at knots
along the parameter and joined by a cubic spline.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import spline_filter1d

from whodecides.advice.arrays import Flags, Floats, Values, Whole
from whodecides.advice.models import Model
from whodecides.advice.models.asking import AskingModel, Trial
from whodecides.errors import InputError
from whodecides.inference.design import Design
from whodecides.inference.history import History, retrace

KNOTS = 41
_KNOTS_PER_SD = 4


class Choices(NamedTuple):
    """Distinct choices, sorted by cell. Trials that a model cannot tell apart are one choice."""

    cues: Floats
    """[knot, cue, node, choice]. With several knots, these are the spline's coefficients."""
    sign: Floats
    """+1 for yes and −1 for no."""
    repeats: Floats
    starts: Whole
    """Where each cell's choices begin, and where the last one's end."""


def shaping_parameter(model: Model) -> str | None:
    return next((name for name, p in model.parameters.items() if p.shapes_beliefs), None)


def _knot_grid(model: Model, name: str) -> tuple[float, float]:
    """The first knot and the step, which span five prior SDs on each side."""
    parameter = model.parameters[name]
    step = float(np.hypot(parameter.uncertainty, parameter.spread)) / _KNOTS_PER_SD
    return parameter.centre - step * (KNOTS - 1) / 2, step


def likelihood_inputs(model: Model, values: Values, scaled: Values) -> list[Any]:
    """The lapse rate, the position among the knots and the weights, from arrays or tensors."""
    natural = {name: p.to_natural(scaled[name]) for name, p in model.fitted_parameters().items()}
    position = 0.0
    if name := shaping_parameter(model):
        first, step = _knot_grid(model, name)
        position = (scaled[name] - first) / step
    return [natural.get("lapse", 0.0), position, *model.weights({**values, **natural})]


def _read_cues(mind: AskingModel, trial: Trial) -> Floats:
    cues = [np.broadcast_to(cue, trial.percept.shape) for cue in mind.cues(trial)]
    return np.reshape(cues, (len(cues), *trial.percept.shape))


def cues_of(model: Model, history: History, values: Values) -> Floats:
    """[knot, cue, node, row]"""
    variants = [values]
    if name := shaping_parameter(model):
        first, step = _knot_grid(model, name)
        knots = model.parameters[name].to_natural(first + step * np.arange(KNOTS))
        variants = [{**values, name: float(knot)} for knot in knots]
    cues = np.array([retrace(model, history, each, _read_cues) for each in variants], dtype=float)
    if not np.isfinite(cues).all():
        raise InputError(
            f"The cues of `{model.name}` are not all finite. An outcome that was not seen is NaN, "
            "so check that `learn` skips it."
        )
    if name is None:
        return cues
    coefficients = spline_filter1d(cues, axis=0, mode="mirror")
    return np.pad(coefficients, [(1, 1), (0, 0), (0, 0), (0, 0)], mode="reflect")


@dataclass(frozen=True)
class Selection:
    """Some trials of a table as `Choices`."""

    choices: Choices
    rows: Whole
    choice_of_row: Whole


def select(cues: Floats, history: History, design: Design, wanted: Flags) -> Selection:
    rows = np.flatnonzero(wanted & ~np.isnan(history.choice))
    cell, sign = design.cell_of_row[rows], 2 * history.choice[rows] - 1
    keys = np.column_stack([cell, sign, *cues.reshape(-1, cues.shape[-1])[:, rows]])
    _, first, inverse, count = np.unique(
        keys, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    starts = np.searchsorted(cell[first], np.arange(design.cells + 1))
    distinct = np.ascontiguousarray(cues[..., rows[first]])
    return Selection(Choices(distinct, sign[first], count.astype(float), starts), rows, inverse)
