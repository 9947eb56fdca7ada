"""When every use counts, the sum over spans stays within its bound of the plain sum."""

import numpy as np
import pytest
from scipy import special

from whodecides.learning import IBLLearner, IBLSettings, repeated_choice
from whodecides.learning.ibl.memory import CLOCK, add_uses, new_memory, start_afresh, with_room
from whodecides.learning.ibl.older_uses import ERROR
from whodecides.learning.ibl.snapshot import instance_table

RNG = np.random.default_rng(1)
HISTORIES = {
    "every tick": np.arange(30_000),
    "bursts": np.cumsum(RNG.pareto(0.7, 5000).astype(np.int64) + 1),
    "ever denser": 10**12 - np.geomspace(10**12, 1, 3000).astype(np.int64),
    "in any order": RNG.integers(10**6, size=5000),
    "backwards": np.arange(3000)[::-1],
    "few times, many uses": np.repeat([0, 1, 500, 520, 10**4], 400),
    "one lone use beside many": np.repeat([0, 300, 301, 1000], [1, 5000, 1, 200]),
    "long pauses": np.concatenate([np.arange(70) + n * 2**25 for n in range(6)]),
}


def memory_with(times, **settings):
    memory = with_room(new_memory(IBLSettings(k=None, **settings), 0), len(times) + 1)
    start_afresh(memory, 1, 0.0, 0, 0)
    add_uses(memory, np.zeros(len(times), np.int64), np.ones(len(times)), times.copy())
    return memory


@pytest.mark.parametrize("decay", [0, 0.1, 0.5, 1, 3, 10])
@pytest.mark.parametrize("history", HISTORIES)
def test_the_strength_is_within_the_bound_at_any_later_time(history, decay):
    times = HISTORIES[history]
    memory = memory_with(times, decay=decay)
    for gap in (1, 30, 10**4, 10**9):
        now = times.max() + gap
        memory.tally[CLOCK] = now - 1
        found = instance_table(memory, [(0, 0, 0)], None, noisy=False).iloc[1]
        exact = special.logsumexp(-decay * np.log(now - times))
        rounding = 5e-6 + 2e-6 * decay + 2e-7 * abs(exact)
        assert found["base_activation"] == pytest.approx(exact, abs=ERROR + rounding)
    assert found["times"] == tuple(np.sort(times))


def test_many_uses_take_few_nodes():
    assert memory_with(np.arange(300_000)).pages.used[0] <= 4


def test_many_instances_of_one_option_keep_their_own_uses():
    task = repeated_choice([[(1 / 20, payoff) for payoff in range(20)]] * 2)
    learner = IBLLearner(task, IBLSettings(k=None, decay=0.7, default_utility=10))
    learner.train(task, 6000)
    table = learner.instances()
    exact = [np.log(np.sum((6001.0 - np.array(times)) ** -0.7)) for times in table["times"]]
    assert table["base_activation"].to_numpy() == pytest.approx(exact, abs=3e-5)
    assert table["uses"].sum() == 6002
