import pytest

import whodecides as wd
from whodecides.advice.fitting.analysis import Analysis
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.settings import FitSettings, Question
from whodecides.trials import Reading, as_trials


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
def analysis_of():
    def make(table, models=None, **question):
        reading, settings = Reading(as_trials(table), [], {}, {}, []), FitSettings(percept_nodes=3)
        return Analysis(reading, Question(**question), models, False, settings, AdviceSettings(), 1)

    return make


@pytest.fixture(scope="session")
def problem_of(analysis_of):
    def make(table, model="softmax", **question):
        analysis = analysis_of(table, [model], **question)
        return analysis.problem(analysis.steps[0].model)

    return make
