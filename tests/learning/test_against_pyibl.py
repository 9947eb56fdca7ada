import numpy as np
import pyibl
import pytest
from scipy import stats

from whodecides._support.errors import InputError
from whodecides.delegation import Grid, navigation_task
from whodecides.delegation.settings import GameSettings
from whodecides.learning import (
    Agent,
    IBLLearner,
    IBLSettings,
    repeated_choice,
    tabular_task,
    train_many,
)
from whodecides.learning.ibl.reference import PyIBLLearner

MAZE = navigation_task(Grid.from_text("S.. #.G"), GameSettings(max_steps=12))


def with_the_same_instances(ours, settings, clock, draws=None):
    theirs = pyibl.Agent(noise=settings.noise, decay=settings.decay, temperature=settings.tau)
    theirs.advance(clock + 1)
    for row in ours.itertuples():
        for time in row.times:
            theirs.populate([row.action], row.outcome, time)
    known = iter(np.zeros(len(ours)) if draws is None else draws)
    theirs.noise_distribution, theirs.details = lambda: next(known), True
    theirs.choose(list(dict.fromkeys(ours["action"])))
    return theirs.details[0]


@pytest.mark.parametrize("decay", [0.5, 0.2, 1.3])
@pytest.mark.parametrize("noisy", [False, True])
def test_activations_and_blends_agree_value_by_value(decay, noisy):
    settings = IBLSettings(k=None, decay=decay)
    learner = IBLLearner(MAZE, settings, seed=1)
    learner.train(MAZE, 150)
    for _, ours in learner.instances(noisy=noisy).groupby("state"):
        draws = (ours["activation"] - ours["base_activation"]) / settings.noise
        details = with_the_same_instances(ours, settings, learner.clock, draws)
        activations = [one["activation"] for option in details for one in option["activations"]]
        blends = ours.groupby("action")["blended_value"].first().to_numpy()
        assert ours["activation"].to_numpy() == pytest.approx(activations, abs=2e-5)
        assert blends == pytest.approx([option["blended"] for option in details], rel=1e-4)


@pytest.mark.parametrize("feedback", ["equal", "discounted", "immediate"])
def test_both_engines_store_the_same_instances(feedback):
    chain = tabular_task([(0, 0, 1, 1, 2, False), (1, 0, 1, 2, 6, True)], max_steps=5)
    settings = IBLSettings(k=None, feedback=feedback, discount=0.5)
    ours, theirs = IBLLearner(chain, settings), PyIBLLearner(chain, settings)
    ours.train(chain, 2), theirs.train(chain, 2)
    first, second = {"equal": (8, 8), "discounted": (4, 8), "immediate": (2, 6)}[feedback]
    expected = {(0, first, (1, 3)), (1, second, (2, 4))}
    found = ours.instances().query("outcome != 100")
    assert set(zip(found["state"], found["outcome"], found["times"], strict=True)) == expected
    assert expected == {
        (row["option"], row["outcome"], tuple(row["occurrences"]))
        for row in theirs.agent.instances(None)
        if abs(row["outcome"]) < 100
    }


@pytest.mark.parametrize(
    ("task", "default", "games"),
    [(MAZE, 100, 24), (repeated_choice([[(1, 3)], [(0.8, 4), (0.2, 0)]]), 30, 48)],
)
def test_learning_curves_agree_across_seeds(task, default, games):
    settings = IBLSettings(k=None, default_utility=default)
    ours = train_many(task, 5000, games, settings, show_progress=False)
    theirs = [PyIBLLearner(task, settings, seed).train(task, games) for seed in range(60)]
    measure = "lengths" if task is MAZE else "first_actions"
    blocks = [
        np.reshape(curves, (len(curves), 4, -1)).mean(axis=2)
        for curves in (getattr(ours, measure), [getattr(one, measure) for one in theirs])
    ]
    assert stats.ttest_ind(*blocks).pvalue.min() > 0.002
    assert stats.ttest_rel(blocks[0][:, 0], blocks[0][:, -1]).pvalue < 1e-6


def test_the_step_agent_learns_like_pyibl():
    def risky_share(agent, rng):
        choices = []
        for _ in range(40):
            choices.append(agent.choose(["safe", "risky"]))
            agent.respond(3 if choices[-1] == "safe" else 4 * (rng.random() < 0.8))
        return choices.count("risky")

    rng, settings, theirs = np.random.default_rng(1), IBLSettings(k=None, default_utility=30), []
    for _ in range(80):
        agent = pyibl.Agent(default_utility=30)
        agent.noise_distribution = rng.logistic
        theirs.append(risky_share(agent, rng))
    ours = [risky_share(Agent(settings, seed), rng) for seed in range(300)]
    assert stats.ttest_ind(ours, theirs).pvalue > 0.002


def test_frozen_policies_agree():
    settings = IBLSettings(k=None, default_utility=4)
    choice = repeated_choice([[(1, 3)], [(0.5, 6), (0.5, 0)]])
    theirs, ours = PyIBLLearner(choice, settings), Agent(settings)
    theirs.train(choice, 12)
    ours.clock = theirs.agent.time
    for row in theirs.agent.instances(None):
        for time in row["occurrences"] if row["option"] >= 0 else ():
            ours.populate([row["option"]], row["outcome"], int(time))
    rng, table = np.random.default_rng(1), ours.instances()
    noise = rng.logistic(0, 0.25, (100_000, len(table)))
    weights = np.exp((table["base_activation"].to_numpy() + noise) / settings.tau)
    values = [
        weights[:, own] @ table["outcome"][own] / weights[:, own].sum(axis=1)
        for own in (table["action"] == 0, table["action"] == 1)
    ]
    assert theirs.policy(2000)[0, 1] == pytest.approx((values[1] > values[0]).mean(), abs=0.04)


def test_pyibl_refuses_another_k_and_says_why():
    with pytest.raises(InputError, match="PyIBL refuses delayed feedback"):
        PyIBLLearner(MAZE, IBLSettings(k=5))
