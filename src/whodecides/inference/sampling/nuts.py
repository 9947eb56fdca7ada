"""NUTS by nutpie, in coordinates that a short pilot run chooses."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numba import types

from whodecides._support.arrays import Floats
from whodecides._support.streams import stream_key
from whodecides.inference.libraries import nutpie, nutpie_model
from whodecides.inference.results.posterior import Posterior, sampling_problems
from whodecides.inference.sampling import density as kernels
from whodecides.inference.sampling.target import (
    Coordinates,
    Density,
    Target,
    first_coordinates,
    fitted_coordinates,
)
from whodecides.inference.settings import SamplerSettings

_STATISTICS = ("diverging", "energy", "step_size", "n_steps")
_PILOT_DRAWS, _DRAWS_FOR_COORDINATES = 150, 500
_FIRST_RANGE, _LATER_RANGE = 0.5, 2.0
"""Chains start within so many prior SDs of the centre, and after the pilot so many of its SDs."""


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
    target: Target
    settings: SamplerSettings
    cores: int = 1

    @cached_property
    def _by_pymc(self) -> Any:
        from whodecides.inference.sampling.pymc_model import log_posterior  # slow to import

        return log_posterior(self.target)

    def _run(
        self, coordinates: Coordinates, reach: float, thin: int = 1, **options: Any
    ) -> Posterior:
        density = Density(self.target, coordinates)
        start = partial(_start, density.size, reach)
        if self.settings.engine == "fast":
            model = nutpie_model(*_from_c(), density.size, density.data, start, owner=density)
            cores = self.cores
        else:
            model, cores = _through_python(density, start, self._by_pymc), 1
        options |= {"cores": cores, "progress_bar": False, "save_warmup": False}
        # Left to block, nutpie would swallow Ctrl-C and return the draws so far.
        running = nutpie.sample(model, blocking=False, **options)
        try:
            trace = running.wait()
        except BaseException:
            with suppress(Exception):  # it may have ended itself, and the first error is raised
                running.cancel()
            raise
        kept, statistics = (
            trace[group].isel(draw=slice(None, None, thin))
            for group in ("posterior", "sample_stats")
        )
        stats = {name: statistics[name].to_numpy() for name in _STATISTICS}
        return Posterior(self.target.problem, density.theta(kept["x"].to_numpy()), stats)

    def _coordinates(self, earlier: Posterior) -> Coordinates:
        draws = earlier.some(_DRAWS_FOR_COORDINATES)
        return fitted_coordinates(self.target.layout, self.target.around, draws)

    def sample(self, seed: int) -> Posterior:
        settings, length = self.settings, min(_PILOT_DRAWS, self.settings.draws // 2)
        pilot = self._run(
            first_coordinates(self.target.layout),
            _FIRST_RANGE,
            seed=stream_key(seed, "pilot"),
            chains=2,
            tune=length,
            draws=length,
            maxdepth=7,
        )
        options = settings.model_dump(include={"chains", "tune", "draws", "target_accept"})
        first = self._run(
            self._coordinates(pilot), _LATER_RANGE, seed=stream_key(seed, "chains"), **options
        )
        times = settings.second_try
        if not (times and sampling_problems(first.convergence)):
            return first
        logging.getLogger(__name__).warning(
            "`%s` failed the checks of its sampling. Trying again, for up to %d times as long.",
            self.target.problem.model.name,
            3 * times,
        )
        options |= {"tune": min(times, 2) * settings.tune, "draws": times * settings.draws}
        options |= {"target_accept": 1 - (1 - settings.target_accept) / times}
        second_seed = stream_key(seed, "second try")
        return self._run(self._coordinates(first), _LATER_RANGE, times, seed=second_seed, **options)
