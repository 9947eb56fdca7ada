"""The agents that `manage` is given for a task: by kind, or in a file."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from whodecides._support.errors import InputError
from whodecides._support.plugins import is_reference
from whodecides._support.progress import progress
from whodecides.delegation.evaluation import coin_tossing
from whodecides.delegation.grids.sizing import ibl_megabytes, require_memory
from whodecides.delegation.policies import best_policy
from whodecides.delegation.tasks.files import read_policy
from whodecides.delegation.tasks.named import NamedTask
from whodecides.learning.ibl.learner import IBLLearner
from whodecides.learning.qlearning import QLearner
from whodecides.learning.settings import IBLSettings, QSettings
from whodecides.learning.solver import play
from whodecides.learning.task import TabularTask

LEARNERS = ("q", "ibl")
KINDS = ("best", "random", *LEARNERS)
_DRAWS = 1000


def given_policy(entry: str, named: NamedTask) -> NDArray[np.float64]:
    """An agent that has yet to learn acts at random."""
    if entry in KINDS:
        return best_policy(named.task) if entry == "best" else coin_tossing(named.task)
    if entry.endswith(".npz"):
        raise InputError(f"{entry} is for a map. For a task, save the policy with np.save.")
    if not (is_reference(entry) or Path(entry).exists()):
        raise InputError(
            f"`{entry}` is no agent and no file. Use {', '.join(KINDS)}, a table, an .npy file or "
            "`your_file.py:function`."
        )
    return read_policy(entry, named)


def check_memory(task: TabularTask, games: int) -> None:
    decisions = games * play(task, coin_tossing(task), 20).lengths.mean()
    need = ibl_megabytes(task.states * task.actions, task.max_steps, decisions)
    require_memory(need, "An IBL agent", "Lower --navigator-games.")


def learnt_policy(
    kind: str, task: TabularTask, games: int, seed: int, label: str
) -> NDArray[np.float64]:
    """The paper's settings, but for those that suit only its rewards or its number of games."""
    with progress(label, games) as advance:
        if kind == "q":
            decay = float(np.exp(-7 / games))  # down to a thousandth
            settings = QSettings(
                alpha_decay=decay, epsilon_decay=decay, gamma=1 - 1 / task.max_steps
            )
            learner = QLearner(task, settings, seed)
            learner.train(task, games, advance)
            return learner.policy()
        hope = float(max(task.reward.max(), 0))
        remembering = IBLLearner(task, IBLSettings(default_utility=hope), seed)
        remembering.train(task, games, advance)
        return remembering.policy(_DRAWS)
