"""One model and one table, made ready to be fitted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from whodecides.advice.applicability import applicable_models
from whodecides.advice.arrays import Flags, Floats, Values
from whodecides.advice.models import Model
from whodecides.advice.models.values import default_values
from whodecides.errors import InputError
from whodecides.inference.cues import Selection, cues_of, select
from whodecides.inference.design import design_of
from whodecides.inference.history import History, history_of, in_order_of_play
from whodecides.inference.layout import Layout
from whodecides.settings.advice import AdviceSettings


@dataclass(frozen=True)
class Problem:
    table: pd.DataFrame
    layout: Layout
    history: History
    values: Values
    """What the fit holds fixed."""
    cues: Floats

    def select(self, wanted: Flags) -> Selection:
        return select(self.cues, self.history, self.layout.design, wanted)

    @cached_property
    def everything(self) -> Selection:
        return self.select(np.ones(len(self.table), dtype=bool))


def prepare(
    table: pd.DataFrame, model: Model, by: str | None, advice: AdviceSettings, nodes: int
) -> Problem:
    table, values = in_order_of_play(table), default_values(model, advice)
    history = history_of(table, model, values, nodes)
    layout = Layout(model, design_of(table, by))
    return Problem(table, layout, history, values, cues_of(model, history, values))


def refuse_unless_applicable(table: pd.DataFrame, model: Model) -> None:
    if why := applicable_models(in_order_of_play(table), {model.name: model})[model.name]:
        raise InputError(f"`{model.name}` cannot be fitted to these trials: {why}.")
