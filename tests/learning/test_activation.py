"""The fast maths against the formulas in float64."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from whodecides.learning import Agent, IBLSettings
from whodecides.learning.ibl.memory import new_offer
from whodecides.learning.ibl.retrieval import count_choices


def log_strength(times, now, decay, k):
    ages = np.sort([float(now - time) for time in times])
    if k is None or len(ages) <= k:
        return special.logsumexp(-decay * np.log(ages))
    oldest, kth = ages[-1], ages[k - 1]
    if oldest == kth:
        mean = kth**-decay
    elif decay == 1:
        mean = np.log(oldest / kth) / (oldest - kth)
    else:
        mean = (oldest ** (1 - decay) - kth ** (1 - decay)) / ((1 - decay) * (oldest - kth))
    return np.log(np.sum(ages[:k] ** -decay) + (len(ages) - k) * mean)


def remembering(uses, now, **settings):
    """An agent whose next decision is at `now`. `uses` gives the times of each outcome."""
    agent = Agent(IBLSettings(**settings), seed=0)
    agent.clock = now - 1
    for outcome, times in uses.items():
        for time in times:
            agent.populate(["a"], outcome, time)
    return agent


@pytest.mark.parametrize(
    ("times", "now", "k", "exact", "petrov"),
    [
        (range(1, 5), 5, 2, 1.024053, 1.057332),
        (range(1, 101), 101, 5, 2.922602, 2.931702),
        (range(10001, 10101), 10101, 5, 2.922602, 2.931702),
    ],
)
def test_reference_values(times, now, k, exact, petrov):
    for kept, expected in ((None, exact), (k, petrov)):
        found = remembering({1: times}, now, k=kept).instances()["base_activation"].item()
        assert found == pytest.approx(expected, abs=5e-6)


@given(
    uses=st.dictionaries(
        st.integers(1, 250),
        st.lists(st.integers(0, 10**6), min_size=1, max_size=80),
        min_size=1,
        max_size=20,
    ),
    gap=st.sampled_from([1, 7, 10**4, 10**8]),
    decay=st.sampled_from([0, 0.1, 0.5, 0.5, 0.99, 1, 1.5, 5]),
    k=st.sampled_from([None, 1, 2, 5, 10]),
)
def test_activations_and_blends_follow_the_formulas(uses, gap, decay, k):
    now = max(map(max, uses.values())) + gap
    found = remembering(uses, now, decay=decay, k=k).instances()
    expected = np.array([log_strength(times, now, decay, k) for times in uses.values()])
    blend = special.softmax(expected / (0.25 * np.sqrt(2))) @ list(uses)
    assert found["base_activation"].to_numpy() == pytest.approx(expected, abs=3e-5)
    assert found["blended_value"].iloc[0] == pytest.approx(blend, rel=1e-4)


@pytest.mark.parametrize("now", [2**24 + 3, 2**31 + 3, 2**40 + 1])
@pytest.mark.parametrize("k", [5, None])
def test_ages_stay_exact_on_a_late_clock(now, k):
    uses = {1: [now - 1], 2: [now - 2], 3: [0, *range(now - 9, now - 2)]}
    found = remembering(uses, now, k=k).instances()["base_activation"].to_numpy()
    assert found == pytest.approx([log_strength(t, now, 0.5, k) for t in uses.values()], abs=1e-5)


def test_noise_is_logistic_and_independent_to_its_tails():
    agent = remembering({outcome: [0] for outcome in range(512)}, now=1, noise=1)
    memory, offer, draws = agent._memory, new_offer(1), []
    for _ in range(4000):
        count_choices(memory, offer, None, 1, np.zeros(1, np.int64))
        draws.append(memory.activations[:512] * np.log(2))
    noise = np.array(draws)
    assert stats.kstest(noise.ravel(), "logistic").pvalue > 0.001
    for side in (noise, -noise):
        for edge in (5, 8, 11):
            tail = stats.binomtest(int((side > edge).sum()), noise.size, special.expit(-edge))
            assert tail.pvalue > 0.001
    for shifted in (np.roll(noise, 1, 0), np.roll(noise, 1, 1), np.roll(noise, 16, 1)):
        assert abs(np.corrcoef(noise.ravel(), shifted.ravel())[0, 1]) < 4 / np.sqrt(noise.size)


def test_a_response_credits_every_waiting_choice():
    agent = Agent(IBLSettings(feedback="discounted", discount=0.5))
    for state in "xyz":
        agent.choose(["only"], state)
    agent.respond(8)
    learnt = agent.instances().query("outcome != 100")
    assert learnt[["state", "outcome", "times"]].to_numpy().tolist() == [
        ["x", 2, (1,)],
        ["y", 4, (2,)],
        ["z", 8, (3,)],
    ]
