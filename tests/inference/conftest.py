import pytest

import whodecides as wd


@pytest.fixture(scope="session")
def fit():
    """With short chains."""

    def run(table, model, draws=200, engine="fast", second_try=0, **options):
        sampler = {"engine": engine, "chains": 2, "tune": 150, "draws": draws}
        sampler |= {"second_try": second_try}
        settings = {"sampler": sampler, "predictive_runs": 40, "percept_nodes": 4}
        return wd.fit(table, model, **{"settings": settings, "cores": 1} | options)

    return run


@pytest.fixture(scope="session")
def problem_of():
    from whodecides.inference.fitting import problem_of
    from whodecides.inference.settings import FitSettings, Question

    def make(table, model="softmax", **question):
        return problem_of(table, model, Question(**question), FitSettings(percept_nodes=3), None)

    return make
