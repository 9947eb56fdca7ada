import pytest

from whodecides.advice.study import study_tables
from whodecides.settings.advice import AdviceSettings


@pytest.fixture(scope="session")
def study():
    """The paper's four simulations at its size. Tests must not change them."""
    return study_tables(AdviceSettings(), seed=1)


@pytest.fixture(scope="session")
def published(root):
    return sorted(map(str, (root / "resources" / "kumar2021").glob("*.csv")))
