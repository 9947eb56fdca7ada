import pytest

from whodecides.advice.settings import AdviceSettings
from whodecides.papers.advice.study import study_tables


@pytest.fixture(scope="session")
def study():
    """The paper's four simulations at its size. Tests must not change them."""
    return study_tables(AdviceSettings(), seed=1)


@pytest.fixture(scope="session")
def published(root):
    return sorted(map(str, (root / "resources" / "kumar2021").glob("*.csv")))
