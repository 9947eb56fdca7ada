import numpy as np
import pandas as pd
import pytest

from whodecides.choices.settings import TraceSettings
from whodecides.choices.tracing import analysis_of
from whodecides.inference.settings import FitSettings


@pytest.fixture(scope="session")
def read():
    """A table as `trace` understands it, before any fit."""

    def read(data, classes=None, **options):
        return analysis_of(data, TraceSettings(**options), FitSettings(), 1, 1, False, classes)

    return read


@pytest.fixture(scope="session")
def bandit():
    """People who favour what last paid. `chance(person, trial)` has each option's chance to pay."""

    def bandit(people, trials, chance, seed=1):
        rng, rows = np.random.default_rng(seed), []
        for person in range(people):
            last = {}
            for trial in range(1, trials + 1):
                offer = chance(person, trial)
                weights = np.array([1 + 5.0 * last.get(option, 1) for option in offer])
                choice = str(rng.choice(list(offer), p=weights / weights.sum()))
                last[choice] = int(rng.random() < offer[choice])
                rows.append((f"p{person:02}", trial, choice, last[choice]))
        return pd.DataFrame(rows, columns=["participant", "trial", "choice", "outcome"])

    return bandit
