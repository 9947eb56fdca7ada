"""Each part of the update and of exploring, on tasks small enough to work out."""

import pytest

from whodecides.learning import QLearner, QSettings, repeated_choice, tabular_task

STEADY = {"alpha": 1, "alpha_decay": 1, "epsilon": 1, "epsilon_decay": 1, "gamma": 0.5}


def test_q_values_look_ahead_to_the_best_action_and_stop_at_the_end():
    # The game ends in state 0, whose values must then not count.
    rows = [
        (0, 0, 1, 1, 0, False),
        (0, 1, 1, 1, 1, False),
        (1, 0, 1, 0, 4, True),
        (1, 1, 1, 0, 8, True),
    ]
    task = tabular_task(rows, max_steps=2)
    learner = QLearner(task, QSettings(**STEADY), last_reward=-100)
    learner.train(task, 100)
    assert learner.values.tolist() == [[4, 5], [4, 8]]


def test_q_values_still_look_ahead_when_time_runs_out():
    loop = tabular_task([(0, 0, 1, 0, 1, False)], max_steps=1)
    learner = QLearner(loop, QSettings(**STEADY))
    learner.train(loop, 3)
    assert learner.values.item() == 1 + 0.5 + 0.25


def test_q_learning_explores_evenly_with_its_chance_and_that_fades():
    task = repeated_choice([[(1, 1)], [(1, 0)], [(1, 0)]])
    learner = QLearner(task, QSettings(**STEADY | {"epsilon": 0.3}))
    assert learner.policy().tolist() == [[1 / 3] * 3]
    assert learner.train(task, 20_000).visits[0] / 20_000 == pytest.approx(
        [0.8, 0.1, 0.1], abs=0.012
    )
    fading = QLearner(task, QSettings(**STEADY | {"epsilon_decay": 0.5}))
    fading.train(task, 3)
    assert fading.rates.tolist() == [1, 1 / 8]
