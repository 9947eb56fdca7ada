"""A task by its Gymnasium id, laid out on its map where it has one."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides.delegation.tasks.files import USUAL_LIMIT
from whodecides.delegation.tasks.named import NamedTask, named
from whodecides.learning.environments import from_gymnasium

_STANDS = "RGYB"


def _taxi_layout(core: Any, states: int) -> pd.DataFrame:
    rows = []
    for row, column, passenger, goal in (core.decode(state) for state in range(states)):
        at = f"Fare at {_STANDS[passenger]}" if passenger < len(_STANDS) else "Fare on board"
        sign = _STANDS[core.locs.index((row, column))] if (row, column) in core.locs else ""
        rows.append((f"{at}, to {_STANDS[goal]}", row, column, sign))
    return pd.DataFrame(rows, columns=["panel", "row", "column", "sign"])


def _layout(core: Any, states: int) -> pd.DataFrame | None:
    if hasattr(core, "decode") and len(getattr(core, "locs", ())) == len(_STANDS):
        return _taxi_layout(core, states)
    if hasattr(core, "_cliff"):
        signs = np.where(core._cliff, "C", "")
        signs.flat[core.start_state_index], signs.flat[-1] = "S", "G"
    elif np.size(getattr(core, "desc", ())) == states and np.ndim(core.desc) == 2:
        signs = np.char.replace(core.desc.astype(str), "F", "")
    else:
        return None
    row, column = np.indices(signs.shape).reshape(2, -1)
    return pd.DataFrame({"panel": "", "row": row, "column": column, "sign": signs.ravel()})


def gymnasium_task(name: str, options: Mapping[str, Any], max_steps: int | None) -> NamedTask:
    try:
        import gymnasium
    except ModuleNotFoundError:
        raise InputError(
            f"{name} is not a file. If it is a Gymnasium id, run `pip install gymnasium` first."
        ) from None
    try:
        with warnings.catch_warnings(action="ignore"):
            environment = gymnasium.make(name, **options)
    except (gymnasium.error.Error, ModuleNotFoundError) as error:
        raise InputError(f"{name} is neither a file nor a Gymnasium id. {error}") from None
    except (TypeError, ValueError, LookupError) as error:
        cause = str(error).partition(" was raised")[0]
        raise InputError(f"--env-options: {name} does not take {dict(options)}: {cause}") from None
    limit = max_steps or getattr(environment.spec, "max_episode_steps", None) or USUAL_LIMIT
    plain = named(from_gymnasium(environment, limit))
    layout = _layout(environment.unwrapped, plain.task.states)
    return NamedTask(plain.task, plain.states, plain.actions, layout)
