"""The agent that is stepped from Python, and settings changed on a living one."""

import math
import random

import numpy as np
import pytest

from whodecides._support.errors import InputError
from whodecides.learning import Agent, IBLLearner, IBLSettings, repeated_choice


def first_choices(agent):
    return [agent.choose(range(1000)) for _ in range(4)]


def test_agents_share_their_noise_only_if_given_one_seed_and_number():
    assert first_choices(Agent()) != first_choices(Agent())
    assert first_choices(Agent(seed=0)) == first_choices(Agent(number=0))
    assert first_choices(Agent(seed=0)) != first_choices(Agent(number=1))
    runs = []
    for _ in range(2):
        random.seed(1)
        runs.append(first_choices(Agent()))
    assert runs[0] == runs[1]


@pytest.mark.parametrize("k", [None, 5])
def test_a_new_decay_and_clock_take_effect(k):
    agent = Agent(IBLSettings(k=k))
    agent.populate("ab", 1)
    agent.clock, agent.decay = 99, 2
    assert agent.settings.decay == agent.decay == 2
    assert agent.instances()["base_activation"].tolist() == pytest.approx([-2 * math.log(100)] * 2)
    agent.choose("b")
    agent.clock += 50
    agent.settings = agent.settings.changed(decay=1)
    agent.respond(3)
    assert agent.instances().iloc[-1][["action", "outcome", "times"]].tolist() == ["b", 3, (100,)]


def test_a_changed_learner_equals_one_restored_under_those_settings():
    task = repeated_choice([[(1, 3)], [(0.8, 4), (0.2, 0)]])
    changed = IBLLearner(task, IBLSettings(k=None))
    changed.train(task, 500)
    restored = IBLLearner(task, IBLSettings(k=None, decay=3, noise=1))
    restored.restore(changed.state())
    changed.decay, changed.noise = 3, 1
    assert changed.instances(noisy=True).equals(restored.instances(noisy=True))
    changed.k = 2
    assert changed.instances()["times"].map(len).max() == 3
    assert np.array_equal(changed.instances()["uses"], restored.instances()["uses"])
    for name, value in (("k", 5), ("k", None), ("default_utility", 1), ("noise", -1)):
        with pytest.raises(InputError, match=name):
            setattr(changed, name, value)
    assert changed.settings == IBLSettings(k=2, decay=3, noise=1)


def test_immediate_feedback_is_the_last_choices_alone():
    agent = Agent(IBLSettings(feedback="immediate"))
    for state in "xyz":
        agent.choose(["only"], state)
    agent.respond(8)
    assert agent.instances().query("outcome == 8")["state"].tolist() == ["z"]


def test_without_a_default_a_misspelt_option_is_refused():
    agent = Agent(IBLSettings(default_utility=None))
    agent.populate(["safe", "risky"], 1)
    with pytest.raises(InputError, match="nothing of 'riksy'"):
        agent.choose(["safe", "riksy"])
    assert (agent.clock, agent.choose(["safe"]), agent.clock) == (0, "safe", 1)
    with pytest.raises(InputError, match="`default_utility` must be a number"):
        IBLLearner(repeated_choice([[(1, 1)]]), agent.settings)


def test_true_is_a_state_only_by_name():
    agent = Agent()
    with pytest.raises(InputError, match="state=True"):
        agent.choose("a", True)
    agent.choose("a", state=True)
    assert agent.instances()["state"].tolist() == [True]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda agent: agent.respond(1),
        lambda agent: agent.choose([]),
        lambda agent: agent.choose([1, 1]),
        lambda agent: agent.choose([[1], [2]]),
        lambda agent: agent.choose([1], state=np.zeros(2)),
        lambda agent: agent.populate([1], float("nan")),
        lambda agent: agent.populate([1], "high"),
        lambda agent: agent.populate([1], 1, when=5),
        lambda agent: setattr(agent, "clock", -1),
        lambda agent: setattr(agent, "settings", {"decay": 1}),
        lambda agent: setattr(agent, "mismatch_penalty", 1),
    ],
)
def test_misuse_is_refused(misuse):
    with pytest.raises(InputError):
        misuse(Agent())
