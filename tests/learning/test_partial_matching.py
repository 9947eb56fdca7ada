import warnings

import numpy as np
import pyibl
import pytest

from whodecides._support.errors import InputError
from whodecides.learning import Agent, IBLLearner, IBLSettings, tabular_task, train_many

# In states 0 to 4 the first action pays, and in states 5 to 9 the second.
ROWS = [
    (s, a, 0.5, s, (a == (s > 4)) + luck, 1) for s in range(10) for a in (0, 1) for luck in (0, 0.5)
]
TASK = tabular_task(ROWS, start=np.full(10, 0.1), max_steps=1)
NEAR = 1 - abs(np.subtract.outer(range(10), range(10))) / 9
ACTIONS = np.array([[1, 0.3], [0.3, 1]])


def pyibl_values(table, clock, settings, measures, penalty):
    """The blended value of each state and action, by PyIBL from the same instances."""
    agent = pyibl.Agent("state action", None, 0, settings.decay, settings.tau, penalty)
    for part, matrix in measures.items():
        agent.similarity(part, lambda a, b, matrix=matrix: matrix[a, b])
    agent.advance(clock + 1)
    for row in table.itertuples():
        for time in row.times:
            agent.populate([(row.state, row.action)], row.outcome, time)
    options = list(dict.fromkeys(zip(table["state"], table["action"], strict=True)))
    return {each["choice"]: each["blended_value"] for each in agent.choose(options, True)[1]}


@pytest.mark.slow  # a tabular learner that matches in part compiles its own loop
@pytest.mark.parametrize("decay", [0.5, 1.2])
@pytest.mark.parametrize(
    "measures", [{"state": NEAR}, {"action": ACTIONS}, {"state": NEAR, "action": ACTIONS}]
)
def test_blends_agree_with_pyibl(measures, decay):
    settings = IBLSettings(k=None, decay=decay, default_utility=2)
    learner = IBLLearner(TASK, settings, similarity=measures, mismatch_penalty=3)
    learner.train(TASK, 400)
    agent = Agent(settings, 1, similarity=measures, mismatch_penalty=3)
    agent.clock = learner.clock
    for row in learner.instances().itertuples():
        for time in row.times:
            agent.populate([row.action], row.outcome, time, row.state)
    expected = pyibl_values(learner.instances(), learner.clock, settings, measures, 3)
    for table in (learner.instances(), agent.instances()):
        found = table.groupby(["state", "action"])["blended_value"].first().to_dict()
        assert found == pytest.approx(expected, rel=1e-4)


def test_without_noise_each_choice_is_pyibls():
    settings = IBLSettings(k=None, noise=0, temperature=0.5, default_utility=2)
    ours = Agent(settings, 1, similarity=lambda a, b: NEAR[a, b], mismatch_penalty=4)
    with warnings.catch_warnings(action="ignore"):
        theirs = pyibl.Agent("state action", None, 0, 0.5, 0.5, 4, default_utility=2)
    theirs.similarity("state", lambda a, b: NEAR[a, b])
    rng, compared = np.random.default_rng(1), 0
    for state in rng.integers(10, size=80).tolist():
        action, outcome = ours.choose([0, 1], state=state), rng.random()
        best, other = theirs.choose([(state, 0), (state, 1)], True)[1]
        if best["blended_value"] > other["blended_value"] + 1e-4:
            assert best["choice"] == (state, action)
            compared += 1
        ours.respond(outcome), theirs.respond(outcome, (state, action))
    assert compared > 70


@pytest.mark.slow
def test_the_noisy_choice_in_a_state_never_met_follows_the_formula():
    ends = tabular_task(ROWS, start=[0.5, *[0] * 8, 0.5], max_steps=1)
    settings = IBLSettings(default_utility=0.75)
    learner = IBLLearner(ends, settings, similarity=NEAR, mismatch_penalty=5)
    learner.train(ends, 100)
    table, rng = learner.instances(), np.random.default_rng(1)
    for state in (4, 5):
        activation = table["base_activation"].to_numpy() + 5 * (NEAR[state, table["state"]] - 1)
        weights = np.exp((activation + rng.logistic(0, 0.25, (40_000, len(table)))) / settings.tau)
        first, second = (
            weights[:, own] @ table["outcome"][own] / weights[:, own].sum(axis=1)
            for own in (table["action"] == 0, table["action"] == 1)
        )
        assert learner.policy(20_000)[state, 0] == pytest.approx((first > second).mean(), abs=0.015)


@pytest.mark.slow
def test_a_saved_learner_and_many_agents_play_as_the_single_one():
    matching = {"similarity": lambda a, b: NEAR[a, b], "mismatch_penalty": 2}
    whole = IBLLearner(TASK, seed=3, number=1, **matching).train(TASK, 200).first_actions
    paused, restored = IBLLearner(TASK, seed=3, number=1, **matching), IBLLearner(TASK)
    paused.train(TASK, 80), paused.test(TASK, 5), paused.policy(5), paused.instances(noisy=True)
    restored.restore(paused.state())
    assert np.array_equal(restored.train(TASK, 120).first_actions, whole[80:])
    many = train_many(TASK, 2, 200, seed=3, threads=2, show_progress=False, **matching)
    assert np.array_equal(many.first_actions[1], whole)
    assert not np.array_equal(
        IBLLearner(TASK, seed=3, number=1).train(TASK, 200).first_actions, whole
    )


@pytest.mark.parametrize(
    ("similarity", "penalty", "message"),
    [
        (NEAR, None, "both"),
        (None, 1, "both"),
        (NEAR, -1, "`mismatch_penalty`"),
        (NEAR[:3, :3], 1, "10 × 10"),
        (NEAR * 2, 1, "of 0 and 1 is 1.77"),
        (lambda a, b: None, 1, "from 0 to 1"),
        ({"colour": NEAR}, 1, "'state', 'action' or both"),
        ("near", 1, "a function, a square matrix or True"),
    ],
)
def test_bad_similarities_are_refused(similarity, penalty, message):
    with pytest.raises(InputError, match=message):
        IBLLearner(TASK, similarity=similarity, mismatch_penalty=penalty)
