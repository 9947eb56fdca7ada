"""Plans from logs: how often their intervals hold, how often they find what is not there, and how
much of the possible gain they get.

python benchmarks/logs_coverage.py [STUDIES [KIND ...]]
"""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import logs_studies
import numpy as np
import pandas as pd
from logs_studies import AGENTS, LIMIT, Study

from whodecides.delegation import best_policy, erring, plan_from_logs
from whodecides.learning import TabularTask, from_gymnasium

ROUNDING = 1e-7


@cache
def task_of(name: str) -> TabularTask:
    return from_gymnasium(logs_studies.environment(name), max_steps=LIMIT)


def on_task(name: str, rng: np.random.Generator, equal: bool) -> Study:
    """Each agent acts at random half of the time, in its own random half of the states."""
    task = task_of(name)
    first, second = (
        erring(task, best_policy(task), 0.5, 0.5, s) for s in rng.integers(2**32, size=2)
    )
    return logs_studies.played(name, np.array([first, first if equal else second]), rng)


TASKS = ("FrozenLake8x8", "Taxi", "CliffWalking")
KINDS: dict[str, Callable[[np.random.Generator, bool], Study]] = {
    "same_action": logs_studies.same_action,
    "label_as_action": logs_studies.label_as_action,
    "routed": logs_studies.routed,
    "ten_people": logs_studies.ten_people,
    **{name: partial(on_task, name) for name in TASKS},
}


def one_study(kind: str, number: int, equal: bool) -> dict[str, Any]:
    """A task is given in every second study."""
    study = KINDS[kind](np.random.default_rng([list(KINDS).index(kind), number, equal]), equal)
    given = kind in TASKS and number % 2 == 1
    task = task_of(kind) if given else None
    plan = plan_from_logs(study.logs, task, max_steps=LIMIT if kind in TASKS else None, seed=number)
    choice = np.full(study.states, list(AGENTS).index(plan.fallback))
    choice[plan.states["state"].astype(int)] = plan.states["agent"] == AGENTS[1]
    alone = np.array([study.value(0 * choice + agent) for agent in range(2)])
    gain, values = study.value(choice) - alone.max(), plan.values[1:]
    return {
        "kind": kind,
        "equal": equal,
        "given": given,
        "covers": plan.low - ROUNDING <= gain <= plan.high + ROUNDING,
        "too_high": gain < plan.low - ROUNDING,
        "covers_agents": ((values["low"] <= alone) & (alone <= values["high"])).mean(),
        "claims_gain": plan.low > ROUNDING,
        "any_clear": (plan.states["evidence"] == "clear").any(),
        "gain": gain,
        "estimate": plan.gain,
        "possible": study.best - alone.max(),
    }


def main(studies: int, kinds: list[str]) -> None:
    """Half as many studies again have equal agents."""
    rows = []
    for kind in kinds:
        rows += [one_study(kind, number, False) for number in range(studies)]
        rows += [one_study(kind, number, True) for number in range(studies // 2)]
        print(kind, "is done", file=sys.stderr)
    table = pd.DataFrame(rows)
    for by in (["equal", "kind"], ["equal"]):
        means = table.drop(columns="given").groupby(by).mean(numeric_only=True)
        print(means.round(3).to_string(), end="\n\n")
    means = table.query("not equal and kind in @TASKS").groupby(["kind", "given"]).mean()
    print(means.assign(closed=means["gain"] / means["possible"]).round(3).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:] or list(KINDS))
