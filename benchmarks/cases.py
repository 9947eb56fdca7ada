"""Rules from cases: on real people, where the best rule is known, their intervals, and their cost.

python benchmarks/cases.py real CIFAR10H.csv | gap [STUDIES] | coverage [STUDIES] | size | states

`states` times logs with many states. The file has the columns truth, person, model and confidence.
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
from scipy.special import expit

from whodecides.delegation import CasePlan, plan_from_cases

AGENTS, FEATURES = ["person", "model"], ["confidence", "length", "age", "noise", "region"]
SHAPES: dict[str, Callable[[Any, Any], Any]] = {
    "diagonal": lambda x, y: np.tanh(x + y),
    "opposite corners": lambda x, y: np.sign(x * y),
    "one corner": lambda x, y: np.where((x > -0.5) & (y > -0.5), 1, -1),
    "ring": lambda x, y: np.tanh(x**2 + y**2 - 1.4),
    "wave": lambda x, y: np.tanh(2 * (y - np.sin(2 * x))),
}
"""How far the person is ahead, in log-odds, by two features."""


def simulated(rng: np.random.Generator, size: int, lead: Callable[..., Any]) -> tuple[Any, Any]:
    """Cases, and each agent's true chance. Confidence tells how easy a case is for both."""
    x, y, ease, noise = rng.normal(size=(4, size))
    cases = pd.DataFrame({"confidence": expit(ease), "length": np.exp(x / 2), "age": 40 + 10 * y})
    cases = cases.assign(noise=noise, region=rng.choice(["north", "south", "east"], size))
    chances = expit((1 + 0.7 * ease)[:, None] + np.outer(lead(x, y), [0.75, -0.75]))
    cases[AGENTS] = 1.0 * (rng.random((size, 2)) < chances)
    return cases, chances


def true_gain(plan: CasePlan, cases: pd.DataFrame, chances: Any) -> float:
    earned = np.where(plan.rule.assign(cases) == "person", *chances.T)
    return float(earned.mean() - chances.mean(axis=0).max())


def real(file: str) -> None:
    for budget in (None, {"person": 0.1}):
        values, options = [], {"truth": "truth", "features": ["confidence"], "budget": budget}
        for seed in range(1, 6):
            plan = plan_from_cases(file, AGENTS, seed=seed, **options)  # type: ignore[arg-type]
            values.append(round(float(plan.values["mean_reward"][0]), 4))
            print(plan.rule, *plan.ibl["mean_reward"].round(4))
        print(f"budget {budget}: {values}")


def gap(studies: int) -> None:
    for place, (name, lead) in enumerate(SHAPES.items()):
        fresh, chances = simulated(np.random.default_rng(place), 20_000, lead)
        possible, closed, forms = chances.max(axis=1).mean() - chances.mean(axis=0).max(), [], []
        for number in range(studies):
            cases, _ = simulated(np.random.default_rng([place, number + 1]), 5000, lead)
            plan = plan_from_cases(cases, AGENTS, features=FEATURES, seed=number)
            closed.append(true_gain(plan, fresh, chances) / possible)
            forms.append(plan.rule.form)
        print(
            f"{name}: of a gap of {possible:.3f}, closes {np.mean(closed):.1%} on average and at "
            f"least {min(closed):.1%}, with {dict(Counter(forms))}",
            flush=True,
        )


def _weak(strength: float, x: Any, y: Any) -> Any:
    """A lead that is only just to be found, where the choice of a form is least steady."""
    return strength * SHAPES["diagonal"](x, y)


def coverage(studies: int) -> None:
    """With 1,000 cases. If routed, one agent sees each, and the person gets the harder ones."""
    for equal, routed in product((False, True), repeat=2):
        lead = partial(_weak, 0 if equal else 0.5)
        (fresh, chances), rows = simulated(np.random.default_rng(0), 4000, lead), []
        for number in range(studies):
            cases, _ = simulated(
                rng := np.random.default_rng([number + 1, equal, routed]), 1000, lead
            )
            if routed:
                sent = rng.random(1000) < 0.9 - 0.8 * cases["confidence"]
                cases = cases.assign(person=cases["person"][sent], model=cases["model"][~sent])
            plan = plan_from_cases(cases, AGENTS, features=FEATURES[:3], seed=number)
            gain = true_gain(plan, fresh, chances)
            rows.append(
                [plan.low - 1e-9 <= gain <= plan.high + 1e-9, gain < plan.low, plan.low > 0]
            )
        covers, too_high, claims = np.mean(rows, axis=0)
        print(
            f"{equal=}, {routed=}: covers {covers:.0%}, is too high in {too_high:.0%}, and claims "
            f"a gain in {claims:.0%}",
            flush=True,
        )


def measured(name: str, table: pd.DataFrame, *options: str) -> tuple[float, float]:
    """The CPU time and peak memory of the whole command."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "in.csv"), index=False, float_format="%.5g")
        command = ["-m", "whodecides", "manage", *options, file, "--out", Path(folder, "out")]
        process = psutil.Popen(
            [sys.executable, *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        process.stderr.readline()
        first, peak, seconds = sum(process.cpu_times()[:2]), 0, 0.0
        while process.status() != psutil.STATUS_ZOMBIE:
            peak, seconds = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
            time.sleep(0.05)
        print(
            f"{name}: status {process.wait()}, first progress after {first:.1f} s, "
            f"{seconds:.0f} s of CPU, {peak / 1e6:.0f} MB",
            flush=True,
        )
    return seconds, peak


def states() -> None:
    rng = np.random.default_rng(0)
    state = (
        rng.integers(28_000, size=(20_000, 1)) + rng.integers(9, size=(20_000, 11)).cumsum(1)
    ) % 28_000
    episode, step = np.divmod(np.arange(200_000), 10)
    logs = pd.DataFrame({"agent": np.array(AGENTS)[episode % 2], "episode": episode, "step": step})
    logs = logs.assign(state=state[:, :-1].ravel(), next_state=state[:, 1:].ravel())
    logs = logs.assign(action=rng.integers(4, size=len(logs)), reward=rng.normal(size=len(logs)))
    measured("Logs of 200,000 steps in 28,000 states", logs.assign(ends=1 * (step == 9)), "--logs")


def size() -> None:
    rng, costs = np.random.default_rng(0), []
    for count in (100_000, 1_000_000):
        cases, _ = simulated(rng, count, SHAPES["wave"])
        cases[list("abcde")] = rng.normal(size=(count, 5))
        options = "--agents", "person,model", "--features", ",".join([*FEATURES, *"abcde"])
        costs.append(measured(f"{count:,} cases", cases, *options, "--cases"))
    print("The ratios of time and memory:", *np.divide(costs[1], costs[0]).round(1))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["real", file]:
            real(file)
        case ["gap", *studies]:
            gap(int(studies[0]) if studies else 6)
        case ["coverage", *studies]:
            coverage(int(studies[0]) if studies else 40)
        case ["size"]:
            size()
        case ["states"]:
            states()
        case _:
            print(__doc__)
