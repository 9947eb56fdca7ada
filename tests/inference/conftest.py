import pytest

from whodecides.inference.fitting import fit_model
from whodecides.settings.fitting import FitSettings


@pytest.fixture(scope="session")
def fit():
    """Short chains, with nothing to compile."""

    def run(table, model, draws=200, engine="fast", second_try=0, **options):
        sampler = {"engine": engine, "chains": 2, "tune": 150, "draws": draws}
        sampler |= {"target_accept": 0.9, "second_try": second_try}
        settings = FitSettings(sampler=sampler, predictive_runs=40, percept_nodes=4)
        return fit_model(table, model, settings=settings, **options)

    return run
