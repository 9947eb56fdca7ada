"""The two engines that run the same IBL rules."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import shown
from whodecides._support.errors import InputError
from whodecides._support.progress import Advance
from whodecides.learning.ibl.learner import IBLLearner
from whodecides.learning.settings import Engine, IBLSettings
from whodecides.learning.task import Games, TabularTask


class IBLEngine(Protocol):
    def train(self, task: TabularTask, games: int, advance: Advance = ...) -> Games: ...
    def test(self, task: TabularTask, games: int) -> Games: ...
    def policy(self, draws: int = ...) -> NDArray[np.float64]: ...


def new_ibl_learner(
    engine: Engine, task: TabularTask, settings: IBLSettings | None, seed: int
) -> IBLEngine:
    if engine == "pyibl":
        from whodecides.learning.ibl.reference import PyIBLLearner

        return PyIBLLearner(task, settings or IBLSettings(k=None), seed)
    if engine != "fast":
        raise InputError(f"`engine` must be fast or pyibl, not {shown(engine)}.")
    return IBLLearner(task, settings, seed)
