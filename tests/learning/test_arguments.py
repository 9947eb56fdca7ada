"""What enters each public function is checked, and a refusal names the argument."""

import numpy as np
import pytest

from whodecides._support.errors import InputError
from whodecides.learning import (
    IBLLearner,
    IBLSettings,
    QLearner,
    QSettings,
    evaluate,
    play,
    repeated_choice,
    solve,
    tabular_task,
    train_many,
)

# Cashing in (action 1) pays 1 and ends. Waiting pays 0.4, so it is best until the last step.
ROWS = [(s, 0, 1, min(s + 1, 2), 0.4, False) for s in range(3)]
ROWS += [(s, 1, 1, s, 1, True) for s in range(3)]
TASK = tabular_task(ROWS, max_steps=5)
EVEN = np.full((3, 2), 0.5)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: repeated_choice([[(1, 3)], []]), r"options\[1\]"),
        (lambda: repeated_choice([[(1, 3)], [(0, 4)]]), r"options\[1\]` sum to 0"),
        (lambda: repeated_choice([[(3, 1)]]), r"options\[0\]` sum to 3"),
        (lambda: repeated_choice([[(1.5, 1), (-0.5, 0)]]), "0 or more"),
        (lambda: repeated_choice([(1, 3), (1, 4)]), r"options\[0\]"),
        (lambda: repeated_choice([[(1, np.nan)]]), "payoffs"),
        (lambda: repeated_choice([]), "`options`"),
        (lambda: tabular_task(ROWS, max_steps=2.5), "`max_steps`"),
        (lambda: tabular_task(ROWS, max_steps=None), "`max_steps`"),
        (lambda: tabular_task(ROWS, max_steps=2, timeout_reward="x"), "`timeout_reward`"),
        (lambda: tabular_task(ROWS, max_steps=2, start="first"), "`start`"),
        (lambda: tabular_task(ROWS, max_steps=2, start=0.5), "start state"),
        (lambda: tabular_task([(0, 0, 1, 0, 1, -5)], max_steps=2), "`ends`"),
        (lambda: IBLLearner(TASK).policy(0), "`draws`"),
        (lambda: IBLLearner(TASK).train(TASK, -1), "`games`"),
        (lambda: IBLLearner(TASK).test(TASK, 1.5), "`games`"),
        (lambda: IBLLearner(TASK).train(100, TASK), "`task`"),
        (lambda: IBLLearner(TASK, QSettings()), "IBLSettings"),
        (lambda: IBLLearner(TASK, 1), "IBLSettings"),
        (lambda: IBLLearner(TASK, seed=0.5), "`seed`"),
        (lambda: IBLLearner(TASK, number=-1), "`number`"),
        (lambda: IBLLearner(ROWS), "`task`"),
        (lambda: QLearner(TASK, IBLSettings()), "QSettings"),
        (lambda: QLearner(TASK, last_reward=np.inf), "`last_reward`"),
        (lambda: QLearner(TASK).train(TASK, True), "`games`"),
        (lambda: train_many(TASK, 0, 1), "`agents`"),
        (lambda: train_many(TASK, 1, 1, threads=0), "`threads`"),
        (lambda: train_many(TASK, 10**6, 10**6), "at most"),
        (lambda: solve(ROWS), "`task`"),
        (lambda: solve(TASK._replace(max_steps=0)), "`max_steps`"),
        (lambda: play(TASK, EVEN, -1), "`games`"),
        (lambda: evaluate(TASK, EVEN.T), "Transpose"),
        (lambda: evaluate(TASK, [0, 1, 1]), "np.eye"),
        (lambda: evaluate(TASK, [[1], [0, 1], [1, 0]]), r"shape \(3, 2\)"),
        (lambda: evaluate(TASK, QLearner(TASK)), r"its `policy\(\)`"),
        (lambda: evaluate(TASK, [[1, 0], [np.nan, 1], [1, 0]]), "Row 1"),
        (lambda: evaluate(TASK, solve(TASK._replace(max_steps=4))), "another task"),
        (lambda: evaluate(TASK, solve(TASK).schedule + 1), "another task"),
    ],
)
def test_misuse_is_refused_by_name(misuse, message):
    with pytest.raises(InputError, match=message):
        misuse()


def test_a_solution_and_its_schedule_serve_as_policies():
    solution = solve(TASK)
    for policy in (solution, solution.schedule, solution.schedule.astype(int)):
        assert evaluate(TASK, policy).reward == pytest.approx(4 * 0.4 + 1)
        assert play(TASK, policy, 3).rewards == pytest.approx([4 * 0.4 + 1] * 3)


@pytest.mark.parametrize("k", [2, None])
@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("clock", lambda clock: -clock),
        ("clock", lambda clock: clock // 2),
        ("clock", lambda clock: clock + 0.5),
        ("uses", lambda uses: -uses),
        ("uses", lambda uses: uses * 1000),
        ("uses", lambda uses: np.ones_like(uses)),
        ("times", lambda times: times + 10**6),
        ("times", lambda times: times[::-1]),
        ("times", lambda times: times[1:]),
        ("times_kept", lambda kept: kept * 10**12),
        ("outcomes", lambda outcomes: outcomes * np.nan),
        ("outcomes", lambda outcomes: outcomes * 0),
        ("options", lambda options: options[::-1]),
        ("noise_state", lambda state: state * 0),
    ],
)
def test_an_impossible_memory_is_refused(k, name, damage):
    learner = IBLLearner(TASK, IBLSettings(k=k))
    learner.train(TASK, 60)
    state = learner.state()
    with pytest.raises(InputError, match="saved state"):
        learner.restore(state | {name: damage(state[name])})


@pytest.mark.parametrize(
    "damage", [{"rates": np.array([2.0, 0.5])}, {"values": EVEN * np.nan}, {"values": EVEN.T}]
)
def test_impossible_q_values_are_refused(damage):
    with pytest.raises(InputError, match="saved state"):
        QLearner(TASK).restore(QLearner(TASK).state() | damage)


@pytest.mark.parametrize("kind", [IBLLearner, QLearner])
def test_a_state_stays_as_it_was_taken(kind):
    learner = kind(TASK)
    state = learner.state()
    first = learner.train(TASK, 50).lengths
    learner.restore(state)
    assert np.array_equal(learner.train(TASK, 50).lengths, first)
