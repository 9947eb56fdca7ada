"""How steps share the cores, on cases worked by hand."""

import pytest

from whodecides.inference import scheduling
from whodecides.inference.steps import Step


@pytest.fixture
def plan(monkeypatch):
    monkeypatch.setattr(scheduling, "usable_cores", lambda: 8)

    def plan(seconds, cores, most=99):
        steps = {Step(str(n)): each for n, each in enumerate(seconds)}
        return scheduling.schedule(steps, cores, 4, most)

    return plan


@pytest.mark.parametrize(
    ("seconds", "cores", "most"),
    [([2, 2, 2], 2, 9), ([100, 5], 2, 9), ([60, 60], 2, 1), ([60, 60], 1, 9), ([], 2, 9)],
)
def test_short_lopsided_or_large_fits_stay_in_this_process(plan, seconds, cores, most):
    found = plan(seconds, cores, most)
    assert (found.workers, found.threads) == (1, cores)
    assert [step.model for step in found.order] == [str(n) for n in range(len(seconds))]


def test_long_fits_run_side_by_side_and_the_longest_starts_first(plan):
    found = plan([20, 40, 60], 2)
    assert ([step.model for step in found.order], *found[1:]) == (["2", "1", "0"], 2, 1, 64)


@pytest.mark.parametrize("cores", range(1, 8))
def test_no_more_cores_are_used_than_were_given(plan, cores):
    found = plan([90, 50, 50, 20, 5], cores)
    assert found.workers * found.threads <= cores
