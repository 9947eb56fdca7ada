"""Agents stepped from Python, against PyIBL. `ibl.py` runs these."""

import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pyibl as original

from whodecides import pyibl as drop_in
from whodecides.learning import Agent, IBLSettings

Script = Callable[[Any, random.Random], int]
"""Takes a library, simulates one participant with it, and returns the number of trials."""


def gamble(agent: Any, rng: random.Random, trials: int, safe: Any, risky: Any) -> int:
    for _ in range(trials):
        agent.respond(3 if agent.choose([safe, risky]) is safe else 4 * (rng.random() < 0.8))
    return trials


def plain(library: Any, rng: random.Random, trials: int = 100) -> int:
    return gamble(library.Agent(default_utility=4.4), rng, trials, "safe", "risky")


def indexed(library: Any, rng: random.Random, trials: int = 100) -> int:
    """With an attribute, PyIBL keeps an index of its instances."""
    return gamble(library.Agent(["option"], default_utility=4.4), rng, trials, ["safe"], ["risky"])


def matching(library: Any, rng: random.Random, draw: Callable[[random.Random], float]) -> int:
    """Accept or reject an offer that two numbers describe."""
    agent = library.Agent(["action", "price", "quality"], mismatch_penalty=2)
    agent.similarity(["price", "quality"], library.bounded_linear_similarity(0, 10))
    agent.populate([["accept", 5, 5], ["reject", 5, 5]], 10)
    for _ in range(100):
        price, quality = draw(rng), draw(rng)
        action = agent.choose([["accept", price, quality], ["reject", price, quality]])[0]
        agent.respond(int(quality > price) - 0.5 if action == "accept" else 0)
    return 100


SCRIPTS: dict[str, Script] = {
    "Two gambles, 100 trials": plain,
    "The same with an attribute": indexed,
    "The same, 3,000 trials": partial(indexed, trials=3000),
    "Partial matching, 11 levels": partial(matching, draw=lambda rng: rng.randint(0, 10)),
    "Partial matching, no value twice": partial(matching, draw=lambda rng: rng.uniform(0, 10)),
}


def microseconds(script: Script, library: Any, seconds: float) -> float:
    """CPU time for each `choose` and `respond`, the script's own work included."""
    rng, trials, started = random.Random(1), 0, time.process_time()
    while (spent := time.process_time() - started) < seconds:
        trials += script(library, rng)
    return 1e6 * spent / trials


def stepping_lines(rounds: int) -> Iterator[str]:
    """The contenders take turns, and each counts at its best."""
    for name, script in SCRIPTS.items():
        script(drop_in, random.Random(0))
        turns = [
            [microseconds(script, each, 0.2) for each in (drop_in, original)] for _ in range(rounds)
        ]
        ours, theirs = map(min, zip(*turns, strict=True))
        yield f"{name}: drop-in {ours:.1f} µs, PyIBL {theirs:.0f} µs ({theirs / ours:.1f} times)"

    def own(settings: IBLSettings, rng: random.Random) -> int:
        return gamble(Agent(settings, seed=1), rng, 100, "safe", "risky")

    settings = IBLSettings(default_utility=4.4)
    own(settings, random.Random(0))
    best = min(microseconds(own, settings, 0.2) for _ in range(rounds))
    yield f"Two gambles, 100 trials: learning.Agent {best:.1f} µs"
