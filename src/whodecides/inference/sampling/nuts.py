"""NUTS by nutpie, in coordinates that a short pilot run chooses.

Chains that are short of their checks go on from where they stopped, as `chains` describes. Where
parameters shape beliefs or a likelihood levels off, NUTS seldom suffices, so they go on in that way
straight after their warm-up. Only divergences, which more draws would not mend, make the sampler
adapt afresh.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import count
from typing import Any

import numpy as np
from numba import types

from whodecides._support.arrays import Floats
from whodecides._support.streams import stream_key
from whodecides.inference.libraries import nutpie, nutpie_model
from whodecides.inference.likelihood.vectors import DOUBLE
from whodecides.inference.results.posterior import Posterior, diverged, shortfall
from whodecides.inference.sampling import density as kernels
from whodecides.inference.sampling.chains import Chains, Onwards
from whodecides.inference.sampling.target import (
    Density,
    Target,
    first_coordinates,
    fitted_coordinates,
)
from whodecides.inference.settings import SamplerSettings

_KEPT = 4
"""Of a long chain, so many times `draws` stay in memory."""
_PILOT_DRAWS, _DRAWS_FOR_COORDINATES, _PROBES = 150, 500, 30
_FIRST_RANGE, _LATER_RANGE = 0.5, 2.0
"""Chains start within so many prior SDs of the centre, and after the pilot so many of its SDs."""
_MOST_IN_SINGLE = 0.1
"""If a larger share of draws diverged, rounding may be the cause."""
_MARGIN, _FAR_SHORT = 1.2, 3
"""Chains grow by the margin beyond what their checks seem to need. Draws of NUTS that are so many
times too few would only hold back the later ones, and count as warm-up."""
_SHARE_FOR_JUMPS = 0.4
"""Of the warm-up, where chains jump from the start: its draws tune the jumps."""


def _start(size: int, reach: float, seed: int) -> Floats:
    return np.random.default_rng(seed).uniform(-reach, reach, size)


@cache
def _from_c() -> tuple[Any, Any]:
    pointer, size = types.CPointer(types.float64), types.int64
    functions = {
        kernels.for_nutpie: (size, pointer, pointer, pointer, types.voidptr),
        kernels.copy_draw: (size, size, pointer, pointer, types.voidptr),
    }
    found = []
    for function, signature in functions.items():
        compiled: Any = function
        compiled.compile(signature)
        found.append(types.CompileResultWAP(compiled.overloads[signature]))  # has its `address`
    return found[0], found[1]


def _through_python(density: Density, start: Callable[[int], Floats], other: Any) -> Any:
    from nutpie.compiled_pyfunc import from_pyfunc

    return from_pyfunc(
        density.size,
        lambda: partial(density.at, log_posterior=other),
        lambda *seeds: lambda x: {"x": np.array(x)},
        [np.dtype(float)],
        [(density.size,)],
        ["x"],
        make_initial_point_fn=start,
    )


@dataclass
class Sampler:
    """Draws from a target. No result depends on `cores`."""

    target: Target
    settings: SamplerSettings
    cores: int = 1

    @cached_property
    def _by_pymc(self) -> Any:
        from whodecides.inference.sampling.pymc_model import log_posterior  # slow to import

        return log_posterior(self.target)

    def _begin(self, density: Density, start: Callable[[int], Floats], **options: Any) -> Any:
        """Left to block, nutpie would swallow Ctrl-C and return the draws so far."""
        if self.settings.engine == "fast":
            model = nutpie_model(*_from_c(), density.size, density.data, start, owner=density)
        else:
            model = _through_python(density, start, self._by_pymc)
        quiet = {"progress_bar": False, "return_raw_trace": True, "blocking": False}
        return nutpie.sample(model, cores=min(self._at_once, options["chains"]), **quiet, **options)

    @property
    def _at_once(self) -> int:
        return min(self.cores, self.settings.threads)

    def _afresh(self, density: Density, reach: float, **options: Any) -> Chains:
        running = self._begin(density, partial(_start, density.size, reach), **options)
        try:
            return Chains.of(running.wait())
        except BaseException:
            with suppress(Exception):  # it may have ended itself, and the first error is raised
                running.cancel()
            raise

    def _posterior(self, density: Density, chains: Chains) -> Posterior:
        return Posterior(self.target.problem, density.theta(chains.points), chains.stats)

    def _around(self, earlier: Posterior) -> Density:
        target, draws, probes = self.target, *map(earlier.some, (_DRAWS_FOR_COORDINATES, _PROBES))
        coordinates = fitted_coordinates(target.layout, target.around, draws)
        rough = earlier.sample_stats["diverging"].mean() > _MOST_IN_SINGLE
        precision = DOUBLE if rough else target.precision_at(probes)
        return Density(target, target.with_tails(coordinates, probes), precision)

    def _pilot(self, seed: int) -> Posterior:
        layout, rng = self.target.layout, np.random.default_rng(seed)
        first, starts = first_coordinates(layout), rng.uniform(-1, 1, (_PROBES, layout.size))
        probes = Density(self.target, first).theta(_FIRST_RANGE * starts)
        density = Density(self.target, first, self.target.precision_at(probes))
        length = min(_PILOT_DRAWS, self.settings.draws // 2)
        options = {"chains": 2, "tune": length, "draws": length, "maxdepth": 7}
        return self._posterior(density, self._afresh(density, _FIRST_RANGE, seed=seed, **options))

    def _until_enough(
        self, density: Density, seed: int, accept: float, leaps: bool, again: bool = False
    ) -> Posterior:
        """Until the checks pass, or the chains are at their longest, or a first try diverges."""
        settings = self.settings
        options = settings.model_dump(include={"chains", "tune", "draws"})
        if leaps:
            options["draws"] = int(_SHARE_FOR_JUMPS * settings.tune)
            options["tune"] -= options["draws"]
        chains = self._afresh(density, _LATER_RANGE, seed=seed, target_accept=accept, **options)
        step, steps = (float(np.median(chains.stats[name])) for name in ("step_size", "n_steps"))
        seeds = (stream_key(seed, number) for number in count())

        def more(chains: Chains, draws: int) -> Chains:
            onwards = Onwards(self.target, density, chains, step, steps, next(seeds))
            return onwards(draws, self._at_once)

        chains = more(chains, settings.draws) if leaps else chains
        longest = 3 * settings.second_try * settings.draws
        while True:
            found = self._posterior(density, chains.thinned(settings.draws))
            found = replace(
                found, length=chains.length, target_accept=accept, restarted=again, jumped=leaps
            )
            lacking = shortfall(found.convergence)
            if (
                lacking <= 1
                or chains.length >= longest
                or (diverged(found.convergence) and not again)
            ):
                return found
            needed = min(
                int(chains.length * min(_MARGIN * lacking - 1, 1)), longest - chains.length
            )
            later = more(chains, max(needed, settings.draws // 2))
            chains, leaps = (
                later if lacking > _FAR_SHORT and not leaps else chains.then(later),
                True,
            )
            chains = chains.thinned(min(len(chains.numbers), _KEPT * settings.draws))

    def sample(self, seed: int, near: Posterior | None = None) -> Posterior:
        """A posterior that is known to be `near` this one takes the pilot run's place."""
        accept, times = self.settings.target_accept, self.settings.second_try
        density = self._around(near or self._pilot(stream_key(seed, "pilot")))
        careful = (1 + accept) / 2 if density.has_tails else accept  # a plateau ends in a cliff
        tangled = density.has_tails or bool(self.target.problem.beliefs.shaped_by)
        leaps = near.jumped if near else bool(times and tangled)
        first = self._until_enough(density, stream_key(seed, "chains"), careful, leaps)
        if not (times and diverged(first.convergence)):
            return first
        smaller_steps, key = max(1 - (1 - accept) / times, careful), stream_key(seed, "second try")
        return self._until_enough(self._around(first), key, smaller_steps, leaps, again=True)
