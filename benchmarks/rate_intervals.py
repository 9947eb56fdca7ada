"""How often the description's 95 % intervals hold the truth: python benchmarks/rate_intervals.py

Each cell is the coverage in 2,000 simulated studies, with the mean width. People have 240 trials
each, or from 1 to 100, as where only the trials after advice count.
"""

from collections.abc import Callable

import numpy as np

from whodecides._support.streams import stream
from whodecides.trials.rates import clustered_interval, mean_interval

STUDIES = 2000
Draw = Callable[[np.random.Generator, int], np.ndarray]
POPULATIONS: dict[str, tuple[Draw, float]] = {
    "alike, near 75 %": (lambda rng, n: rng.beta(60, 20, n), 0.75),
    "spread, Beta(2, 2)": (lambda rng, n: rng.beta(2, 2, n), 0.5),
    "at both ends, Beta(0.35, 0.7)": (lambda rng, n: rng.beta(0.35, 0.7, n), 1 / 3),
    "most hardly ask, Beta(0.02, 2)": (lambda rng, n: rng.beta(0.02, 2, n), 0.02 / 2.02),
    "one in 20 nearly always asks": (
        lambda rng, n: np.where(rng.random(n) < 0.05, 0.95, 0.02),
        0.05 * 0.95 + 0.95 * 0.02,
    ),
    "alike near 75 %, but one in 20 never": (
        lambda rng, n: np.where(rng.random(n) < 0.05, 0, rng.beta(60, 20, n)),
        0.95 * 0.75,
    ),
}
DESIGNS = [(10, True), (40, True), (200, True), (10, False), (40, False), (200, False)]


def cell(name: str, people: int, equal: bool, as_mean: bool) -> str:
    rng, (draw, truth) = stream(1, "coverage", name, people), POPULATIONS[name]
    limits = []
    for _ in range(STUDIES):
        trials = np.full(people, 240) if equal else 1 + (99 * rng.beta(0.35, 0.7, people)).round()
        events = rng.binomial(trials.astype(int), draw(rng, people))
        limits.append((mean_interval if as_mean else clustered_interval)(events, trials))
    low, high = np.transpose(limits)
    return f"{100 * np.mean((low <= truth) & (truth <= high)):.1f} % ({np.nanmean(high - low):.2f})"


if __name__ == "__main__":
    header = [f"{people} people, {'equal' if equal else 'unequal'}" for people, equal in DESIGNS]
    print("| Interval | People's rates |", " | ".join(header), "|\n" + "|---" * 8 + "|")
    for as_mean in (False, True):
        for name in list(POPULATIONS)[: 3 if as_mean else None]:
            cells = " | ".join(cell(name, *design, as_mean) for design in DESIGNS)
            print(f"| {'a mean' if as_mean else 'a share'} | {name} | {cells} |", flush=True)
