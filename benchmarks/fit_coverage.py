"""Do intervals hold the truth, and are models told apart? python benchmarks/fit_coverage.py [PART]

formulas: 200 studies of 40 × 60 with an interaction, a person's covariate, a price and items.
difficulty: each person's cost in 8 studies of 40 × 240.
priors: two known priors about the AI, in studies of 40 × 240.
models: the models of following advice, each fitted to one another's people.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import whodecides as wd
from whodecides._support.streams import stream
from whodecides.advice.fitting.analysis import problem_of
from whodecides.advice.models import FITTED_MODELS, REGISTRY
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.fitting import sample
from whodecides.inference.results.estimates import coefficient_estimates
from whodecides.inference.results.recovery import recovery_tables
from whodecides.inference.settings import Question, ShortSamplerSettings
from whodecides.planning.recovery import Attempt, recover
from whodecides.planning.settings import RecoverySettings
from whodecides.trials import as_trials

SHORT = ShortSamplerSettings()
TRUTH = {"Intercept": 0.0, "a": 0.03, "b": -0.02, "trust": -0.02, "price": 0.04, "a:b": 0.04}


def formula_study(seed: int) -> pd.Series:
    rng, person, trial = stream(seed, "design"), np.arange(40)[:, None], np.arange(60)
    columns: Any = {"a": person % 2, "b": trial // 15 % 2, "trust": rng.normal(4, 1, (40, 1))}
    columns |= {"price": rng.integers(1, 5, (40, 60)), "item": rng.integers(20, size=(40, 60))}
    terms = columns | {"Intercept": 1, "a:b": columns["a"] * columns["b"]}
    cost: Any = sum(value * terms[name] for name, value in TRUTH.items())
    cost = cost + rng.normal(0, 0.06, (40, 1)) + rng.normal(0, 0.04, 20)[columns["item"]]
    people: Any = {"cost": cost, "temperature": 0.08 * rng.lognormal(0, 0.3, 40), "lapse": 0.01}
    table = as_trials(wd.simulate("softmax", seed=seed, trials=60, columns=columns, **people))
    asked = Question(formulas=["cost ~ a * b + trust + price + (1 | item)"], as_written=True)
    posterior = sample(problem_of(table, FITTED_MODELS["softmax"], asked), SHORT, seed)
    found = coefficient_estimates(posterior).query("parameter == 'cost'").set_index("term")
    return (found["low"] < pd.Series(TRUTH)) & (found["high"] > pd.Series(TRUTH))


def formulas() -> None:
    covered = pd.DataFrame(map(formula_study, range(1, 201)))
    print(covered.mean().to_string(), f"Pooled: {covered.mean(axis=None):.3f}", sep="\n")


def consistent_people(model: Any, advice: AdviceSettings) -> RecoverySettings:
    """The paper's typical person, and the prior's centre where the paper has no value."""
    parameters, values = model.fitted_parameters(), model.default_values(advice)
    people = {"typical": {name: values[name] for name in parameters}, "spread": 0.75}
    return RecoverySettings().changed(people=people | {"cost_sd": 0.06})


def recovery(response: str, names: list[str], studies: int) -> None:
    advice, models, fits = AdviceSettings(), REGISTRY[response], []
    for generating in names:
        settings = consistent_people(models[generating], advice)
        for study in range(1, studies + 1):
            for fitted in names:
                attempt = Attempt(generating, study, fitted)
                fits.append(recover(attempt, response, settings, advice, 16, 1))
    tables = recovery_tables(fits)
    print(response, tables["confusion"].round(1).to_string(), sep="\n")
    print(tables["parameters"].round(3).to_string(), flush=True)


def priors() -> None:
    for mean, weight in ((0.45, 6), (0.5, 0.2)):
        people: Any = {"cost": stream(1, "costs").normal(0.1, 0.06, 40), "temperature": 0.1}
        table = wd.simulate("prior", prior_mean=mean, prior_weight=weight, **people)
        print(f"Mean {mean}, weight {weight}.", wd.fit(table, "prior"), flush=True)


def models() -> None:
    recovery("switching", list(REGISTRY["switching"]), 1)
    recovery("weight", list(REGISTRY["weight"]), 1)
    recovery("agreement", list(REGISTRY["agreement"]), 1)


PARTS: dict[str, Callable[[], None]] = {
    "formulas": formulas,
    "difficulty": lambda: recovery("asking", ["difficulty"], 8),
    "priors": priors,
    "models": models,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
