"""The two engines that run the same IBL rules."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from whodecides.errors import InputError
from whodecides.learning.checks import shown
from whodecides.learning.ibl.learner import IBLLearner
from whodecides.learning.task import Games, TabularTask
from whodecides.progress import Advance
from whodecides.settings.learning import Engine, IBLSettings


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
