"""A rough decision stands only where the exact one is the same."""

import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_features

from whodecides._support.compiled import hot_kernel
from whodecides.delegation import generate_grid, navigation_task
from whodecides.learning import Agent, IBLLearner, IBLSettings, fastmath
from whodecides.learning.ibl.memory import CLOCK, list_blocks, new_offer
from whodecides.learning.ibl.retrieval import count_choices
from whodecides.learning.ibl.screening import clear_winner, weight_error


@hot_kernel
def screen(memory, offer):
    memory.tally[CLOCK] += 1
    winner = clear_winner(memory, offer, list_blocks(memory, offer, True))
    memory.tally[CLOCK] -= 1
    return winner, weight_error(memory)


@pytest.mark.parametrize(
    ("settings", "scale", "shift"),
    [
        ({}, 1, 0),
        ({}, 1, 1e6),
        ({}, 1e-25, 0),
        ({"k": 1}, 1e12, 0),
        ({"k": 9, "noise": 1, "temperature": 2}, 1, -250),
        ({"noise": 0.01, "temperature": 0.2}, 1, 0),
    ],
)
def test_a_clear_winner_is_the_exact_one_and_the_weights_keep_their_bound(settings, scale, shift):
    rng, agent = np.random.default_rng(1), Agent(IBLSettings(**settings), seed=1)
    agent.clock = 5000
    for option in "abc":
        for outcome in shift + scale * rng.permutation(32):
            for time in rng.choice(5000, rng.integers(1, 12), replace=False):
                agent.populate([option], outcome, int(time))
    memory, offer, decided = agent._memory._replace(safe_clock=10**6), new_offer(3), 0
    offer.options[:] = list(agent._lists.values())
    for _ in range(3000):
        before, exact = memory.noise_state.copy(), np.zeros(3, np.int64)
        winner, bound = screen(memory, offer)
        rough, after = memory.weights[:96].astype(float), memory.noise_state.copy()
        memory.noise_state[:] = before
        count_choices(memory, offer, None, 1, exact)
        ratio = rough / 2 ** (memory.activations[:96].astype(float) / memory.temperature)
        assert ratio.max() / ratio.min() - 1 <= bound
        assert (after == (memory.noise_state if winner >= 0 else before)).all()
        assert winner in (-1, exact.argmax())
        decided += winner >= 0
    assert decided > 300 or scale < 1 or shift > 1
    assert decided < 3000 or "noise" in settings


@pytest.mark.skipif(not get_host_cpu_features().get("fma"), reason="the last bit can differ")
def test_a_navigator_plays_the_games_of_the_first_release():
    task = navigation_task(generate_grid(seed=1))
    assert IBLLearner(task, seed=1).train(task, 10_000).lengths.sum() == 917_696


def test_the_bits_of_a_float_are_as_near_its_logarithm_as_stated():
    mantissa = np.linspace(1, 2, 10_001)
    short = np.log2(mantissa) - (mantissa - 1)
    assert short.min() >= 0 and short.max() == pytest.approx(fastmath.CRUDE_ERROR, abs=2e-4)
    assert short.max() <= fastmath.CRUDE_ERROR
