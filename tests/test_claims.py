import numpy as np
import pytest
from scipy import stats

from whodecides.papers.claims import Estimate, above_zero, bootstrap, judge


def test_the_bootstrap_of_a_mean_is_near_the_normal_interval():
    values = stats.norm.ppf((np.arange(100) + 0.5) / 100)
    found = bootstrap(values, np.random.default_rng(0), resamples=4000)
    assert (found.low, found.high) == pytest.approx((-0.196, 0.196), abs=0.012)


@pytest.mark.parametrize(
    ("estimate", "verdict", "borderline"),
    [
        (Estimate(2, 1, 3), "reproduced", False),
        (Estimate(1, -1, 3), "not reproduced", True),
        (Estimate(-2, -3, -1), "not reproduced", False),
        (Estimate(2), "not testable", False),
    ],
)
def test_a_claim_of_direction_needs_its_whole_interval(estimate, verdict, borderline):
    claim = judge("", "", paper="", estimate=estimate, holds=above_zero, rule="")
    assert (claim.verdict, claim.borderline) == (verdict, borderline)
