"""Chains of draws, and how they go on from where NUTS left them.

nutpie can neither continue a chain nor make other moves in between. So they go on by trajectories
of its step size and length, with `jumps`.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from whodecides._support.arrays import Floats, Whole
from whodecides._support.streams import stream
from whodecides.inference.results.posterior import thinned
from whodecides.inference.sampling import density as kernels
from whodecides.inference.sampling.jumps import Jumps
from whodecides.inference.sampling.target import Density, Target

STATISTICS = ("diverging", "energy", "step_size", "n_steps")
_DRAWS_FOR_JUMPS, _DRAWS_FOR_MASSES, _DRAWS_AT_ONCE = 800, 200, 20
_SHARE_FINE, _FINE_STEP = 1 / 8, 0.3
"""While one person sits on a narrow ridge, every trajectory of full steps is refused."""


class Chains(NamedTuple):
    """Arrays by [chain, draw], in the sampler's coordinates."""

    points: Floats
    stats: dict[str, Floats]
    numbers: Whole
    """Each draw's place in its chain, since long ones are thinned."""

    @classmethod
    def of(cls, trace: Any) -> "Chains":
        """From nutpie's raw trace, with Arrow batches of draws and of statistics by chain."""
        chains = list(zip(*trace.get_arrow_trace(), strict=True))

        def kept(batch: Any, about: Any, name: str) -> Any:
            return pa.array(batch.column(name)).filter(
                pa.array(~np.asarray(about.column("tuning")))
            )

        points = np.array([list(np.asarray(kept(draws, about, "x"))) for draws, about in chains])
        stats = {n: np.array([np.asarray(kept(a, a, n)) for _, a in chains]) for n in STATISTICS}
        return cls(points, stats, np.arange(points.shape[1]))

    @property
    def length(self) -> int:
        return int(self.numbers[-1]) + 1

    def then(self, more: "Chains") -> "Chains":
        stats = {name: np.hstack([own, more.stats[name]]) for name, own in self.stats.items()}
        numbers = np.append(self.numbers, self.length + more.numbers)
        return Chains(np.hstack([self.points, more.points]), stats, numbers)

    def thinned(self, draws: int) -> "Chains":
        """So many of each chain, spread evenly up to its last."""
        kept = np.searchsorted(self.numbers, np.linspace(0, self.length - 1, draws).round())
        stats = {name: own[:, kept] for name, own in self.stats.items()}
        return Chains(self.points[:, kept], stats, self.numbers[kept])


class Onwards:
    """Hamiltonian Monte Carlo and jumps, tuned by some earlier `chains`.

    A trajectory has about so many `steps` of about that `step` size.
    """

    def __init__(
        self, target: Target, density: Density, chains: Chains, step: float, steps: float, seed: int
    ) -> None:
        points = chains.points.reshape(-1, density.size)
        self._density, self._ends, self._seed = density, chains.points[:, -1], seed
        draws = density.theta(thinned(points, _DRAWS_FOR_JUMPS))
        self._jumps = Jumps(target, density, draws, stream(seed, "jumps"))
        slopes = [density.at(x)[1] for x in thinned(points, _DRAWS_FOR_MASSES)]
        # The scales that nutpie's step size goes with.
        self._scales = np.sqrt((points.std(axis=0) + 1e-9) / (np.std(slopes, axis=0) + 1e-9))
        self._step, self._steps = step, steps

    def _draw(self, x: Floats, rng: np.random.Generator) -> tuple[Floats, tuple[Any, ...]]:
        density, end, step = self._density, x.copy(), self._step * rng.uniform(0.7, 1)
        step *= _FINE_STEP if rng.random() < _SHARE_FINE else 1
        steps = int(np.ceil(self._steps * rng.uniform(0.4, 1.1)))
        momentum = rng.standard_normal(len(x))
        before, after, highest = kernels.leapfrog(
            density.data, end, momentum, step * self._scales, steps
        )
        diverging = not highest - before <= kernels.DIVERGENCE
        if not diverging and after - before < rng.exponential():
            x, before = end, after
        x = density.point(self._jumps(density.theta(x), rng), x)
        return x, (diverging, before, step, steps)

    def _some(self, x: Floats, rng: np.random.Generator) -> list[Any]:
        found = [self._draw(x, rng)]
        while len(found) < _DRAWS_AT_ONCE:
            found.append(self._draw(found[-1][0], rng))
        return found

    def __call__(self, draws: int, threads: int) -> Chains:
        """Each chain goes on from its own last point. A few draws at a time let Ctrl-C through."""
        ends = list(self._ends)
        rngs, found = (
            [stream(self._seed, number) for number in range(len(ends))],
            [list[Any]() for _ in ends],
        )
        with ThreadPoolExecutor(threads) as pool:
            while len(found[0]) < draws:
                for own, more in zip(found, pool.map(self._some, ends, rngs), strict=True):
                    own += more
                ends = [own[-1][0] for own in found]
        points = np.array([[x for x, _ in own[:draws]] for own in found])
        stats = {
            name: np.array([[s[n] for _, s in own[:draws]] for own in found])
            for n, name in enumerate(STATISTICS)
        }
        return Chains(points, stats, np.arange(draws))
