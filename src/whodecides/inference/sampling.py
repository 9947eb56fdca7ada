"""NUTS by nutpie, in coordinates that a short pilot run chooses."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from nutpie import sample as run_nuts
from nutpie.compiled_pyfunc import from_pyfunc

from whodecides.advice.arrays import Floats, Values
from whodecides.inference.coordinates import Coordinates, first_coordinates, fitted_coordinates
from whodecides.inference.cues import Choices, Selection
from whodecides.inference.density import Density
from whodecides.inference.diagnostics import sampling_diagnostics, sampling_problems
from whodecides.inference.layout import Layout
from whodecides.inference.posterior import Posterior
from whodecides.inference.problem import Problem
from whodecides.settings.fitting import SamplerSettings
from whodecides.streams import stream_key

_KEPT = ("mean", "shift", "person", "person_sd", "cell", "cell_sd")
_STATISTICS = ("diverging", "energy", "step_size", "n_steps")
_PILOT_DRAWS = 250
_START_RANGE = 0.5


def _start(size: int, seed: int) -> Floats:
    return np.random.default_rng(seed).uniform(-_START_RANGE, _START_RANGE, size)


def _fast_target(density: Density) -> Any:
    def evaluate(point: Floats) -> tuple[float, Floats]:
        with np.errstate(all="ignore"):  # nutpie rejects a step that overflows
            return density(point)

    example = density.variables(np.zeros(density.size))
    return from_pyfunc(
        density.size,
        lambda: evaluate,
        lambda *seeds: density.variables,
        [value.dtype for value in example.values()],
        [value.shape for value in example.values()],
        list(example),
        make_initial_point_fn=partial(_start, density.size),
    )


@dataclass
class Sampler:
    problem: Problem
    selection: Selection
    settings: SamplerSettings
    cores: int = 1
    show_progress: bool = False

    @property
    def _model(self) -> tuple[Layout, Choices, Values]:
        return self.problem.layout, self.selection.choices, self.problem.values

    @cached_property
    def _compiled(self) -> Any:
        from whodecides.inference.hierarchy import compiled_model  # PyMC is slow to import

        compiled = compiled_model(*self._model)
        return replace(compiled, initial_point_func=partial(_start, compiled.n_dim))

    def _run(self, coordinates: dict[str, Coordinates], thin: int = 1, **options: Any) -> Posterior:
        if self.settings.engine == "fast":
            # Its chains would wait on one another for Python's lock.
            target = _fast_target(Density(*self._model, coordinates))
            cores = 1
        else:
            target, cores = self._compiled, self.cores
            for level, arrays in coordinates.items():
                data = {f"{level}_{name}": array for name, array in arrays._asdict().items()}
                target = target.with_data(
                    **{k: v for k, v in data.items() if k in target.shared_data}
                )
        trace = run_nuts(
            target, cores=cores, progress_bar=self.show_progress, save_warmup=False, **options
        )
        if trace["posterior"].sizes["draw"] < options["draws"]:
            raise KeyboardInterrupt  # nutpie swallows it, and returns the draws so far
        kept, statistics = (
            trace[group].isel(draw=slice(None, None, thin))
            for group in ("posterior", "sample_stats")
        )
        draws = {name: kept[name].to_numpy() for name in _KEPT if name in kept}
        stats = {name: statistics[name].to_numpy() for name in _STATISTICS}
        return Posterior(self.problem.layout, draws, stats)

    def sample(self, seed: int) -> Posterior:
        settings, layout = self.settings, self.problem.layout
        coordinates = {level: first_coordinates(layout, level) for level in layout.levels}
        if coordinates:
            length, pilot_seed = min(_PILOT_DRAWS, settings.draws // 2), stream_key(seed, "pilot")
            pilot = self._run(coordinates, chains=1, tune=length, draws=length, seed=pilot_seed)
            coordinates = {level: fitted_coordinates(pilot, level) for level in coordinates}
        options = settings.model_dump(include={"chains", "tune", "draws", "target_accept"})
        first = self._run(coordinates, seed=stream_key(seed, "chains"), **options)
        times = settings.second_try
        if not (times and sampling_problems(sampling_diagnostics(first))):
            return first
        coordinates = {level: fitted_coordinates(first, level) for level in coordinates}
        options |= {"tune": times * settings.tune, "draws": times * settings.draws}
        return self._run(coordinates, times, seed=stream_key(seed, "second try"), **options)
