"""One fit of 40 × 240 trials on two cores, against PyMC's NUTS: python benchmarks/fit_speed.py

Every sampler gets the same model, chains and draws. PyMC's NUTS runs once in the coordinates that
the model starts with, and once in those that our pilot run chooses, whose time it is spared.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import pymc as pm
from workloads import machine

from whodecides.advice import MODELS, simulate
from whodecides.inference.coordinates import fitted_coordinates
from whodecides.inference.diagnostics import sampling_diagnostics
from whodecides.inference.hierarchy import hierarchical_model
from whodecides.inference.posterior import Posterior
from whodecides.inference.problem import Problem, prepare
from whodecides.inference.sampling import Sampler
from whodecides.settings.advice import AdviceSettings
from whodecides.settings.fitting import SamplerSettings
from whodecides.streams import stream

CORES, SETTINGS = 2, SamplerSettings()


def by_pymc(problem: Problem, pilot: Posterior | None) -> Posterior:
    with hierarchical_model(problem.layout, problem.everything.choices, problem.values):
        if pilot:
            chosen = fitted_coordinates(pilot, "person")._asdict()
            pm.set_data({f"person_{name}": array for name, array in chosen.items()})
        options = SETTINGS.model_dump(exclude={"engine", "second_try"})
        trace = pm.sample(
            **options,
            nuts_sampler="pymc",
            cores=CORES,
            random_seed=1,
            progressbar=False,
            compute_convergence_checks=False,
        )
    draws = {name: trace["posterior"][name].to_numpy() for name in ("mean", "person", "person_sd")}
    return Posterior(
        problem.layout, draws, {"diverging": trace["sample_stats"]["diverging"].values}
    )


def main() -> None:
    costs = stream(1, "costs").normal(0.1, 0.06, 40)
    table = simulate("softmax", cost=costs, temperature=0.03)
    problem, rows = prepare(table, MODELS["softmax"], None, AdviceSettings(), 1), []
    ours = Sampler(problem, problem.everything, SETTINGS, CORES)
    fast = Sampler(problem, problem.everything, SETTINGS.changed(engine="fast"))
    pilot = fast.sample(0)
    runs: dict[str, Callable[[], Posterior]] = {
        "engine pymc, with compiling": partial(ours.sample, 1),
        "engine pymc, compiled": partial(ours.sample, 1),
        "engine fast, on one core": partial(fast.sample, 1),
        "PyMC's NUTS, with compiling": partial(by_pymc, problem, None),
        "PyMC's NUTS, compiled, our coordinates": partial(by_pymc, problem, pilot),
    }
    for name, run in runs.items():
        started = time.monotonic()
        posterior = run()
        seconds, found = time.monotonic() - started, sampling_diagnostics(posterior)
        checks = {key: found[key] for key in ("rhat", "divergences", "ess_bulk")}
        rows.append({"run": name, "s": seconds, **checks, "ess_per_s": found["ess_bulk"] / seconds})
        rows[-1]["typical_cost"] = np.mean(posterior.draws["mean"][:, :, 0])
    print(machine(), pd.DataFrame(rows).round(3).to_string(index=False), sep="\n")


if __name__ == "__main__":
    main()
