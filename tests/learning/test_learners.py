import signal
import subprocess
import sys

import numpy as np
import pytest

from whodecides._support.errors import InputError
from whodecides.delegation import Grid, navigation_task
from whodecides.learning import (
    IBLLearner,
    IBLSettings,
    QLearner,
    QSettings,
    repeated_choice,
    tabular_task,
    train_many,
)

MAZE = navigation_task(Grid.from_text("S..# #... ..#G"))


def test_many_agents_equal_single_ones_on_any_threads():
    runs = [train_many(MAZE, 5, 60, seed=3, threads=n, show_progress=False) for n in (1, 2, 5)]
    singles = [IBLLearner(MAZE, seed=3, number=n).train(MAZE, 60).lengths for n in range(5)]
    for run in runs:
        assert np.array_equal(run.lengths, singles)
        assert run.visits.sum() == run.lengths.sum()
    assert len({tuple(lengths) for lengths in singles}) == 5


@pytest.mark.parametrize("k", [5, None])
def test_looking_pausing_and_restoring_change_nothing(k):
    settings = IBLSettings(k=k)
    whole = IBLLearner(MAZE, settings, seed=2).train(MAZE, 400).lengths
    paused = IBLLearner(MAZE, settings, seed=2)
    paused.train(MAZE, 150)
    paused.test(MAZE, 20), paused.policy(10), paused.instances(noisy=True)
    restored = IBLLearner(MAZE, settings, seed=99)
    restored.restore(paused.state())
    for learner in (paused, restored):
        assert np.array_equal(learner.train(MAZE, 250).lengths, whole[150:])


@pytest.mark.parametrize("clock", [2**24 - 500, 2**31 - 500])
def test_play_across_a_late_clock_equals_play_on_an_early_one(clock):
    early, late = IBLLearner(MAZE, seed=4), IBLLearner(MAZE)
    state = early.state()
    late.restore(state | {"clock": np.array(clock), "times": state["times"] + clock})
    assert np.array_equal(late.train(MAZE, 100).lengths, early.train(MAZE, 100).lengths)
    assert late.clock == clock + early.clock > clock + 500


def test_the_frozen_policy_is_the_noisy_choice():
    choice = repeated_choice([[(1, 3)], [(0.5, 6), (0.5, 0)]])
    learner = IBLLearner(choice, IBLSettings(default_utility=4), seed=1)
    learner.train(choice, 12)
    table, rng = learner.instances(), np.random.default_rng(1)
    noisy = table["base_activation"].to_numpy() + rng.logistic(0, 0.25, (200_000, len(table)))
    weights, risky = np.exp(noisy / learner.settings.tau), (table["action"] == 1).to_numpy()
    values = [weights[:, o] @ table["outcome"][o] / weights[:, o].sum(1) for o in (~risky, risky)]
    expected = (values[1] > values[0]).mean()
    assert 0.02 < expected < 0.98
    assert learner.policy(200_000)[0, 1] == pytest.approx(expected, abs=0.006)


def test_ties_are_broken_evenly():
    assert IBLLearner(MAZE).policy(40_000)[0] == pytest.approx([0.25] * 4, abs=0.01)


def test_q_learning_by_hand():
    chain = tabular_task([(0, 0, 1, 1, -1, False), (1, 0, 1, 2, 10, True)], max_steps=5)
    learner = QLearner(chain, QSettings(alpha=0.5, alpha_decay=0.5, gamma=0.9))
    learner.train(chain, 2)
    # Game 1 at α = 0.5 gives −0.5 and 5. Game 2 has α = 0.25.
    assert learner.values[:2, 0] == pytest.approx([-0.5 + 0.25 * (-1 + 4.5 + 0.5), 6.25])


def test_the_last_reward_replaces_the_step_on_which_time_runs_out():
    loop = tabular_task([(0, 0, 1, 0, -1, False)], max_steps=3)
    assert QLearner(loop, last_reward=-100).train(loop, 1).rewards == [-102]


def test_a_learner_refuses_a_task_of_another_shape():
    for kind in (IBLLearner, QLearner):
        with pytest.raises(InputError, match="states"):
            kind(MAZE).train(repeated_choice([[(1, 1)]]), 1)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_many_agents(threads):
    script = f"""
from whodecides.delegation import generate_grid, navigation_task
from whodecides.learning import train_many
task = navigation_task(generate_grid())
train_many(task, 1, 1, show_progress=False)
import threading
threading.Timer(0.3, print, ["playing"], {{"flush": True}}).start()
train_many(task, 2, 20_000_000, threads={threads})
"""
    with subprocess.Popen(
        [sys.executable, "-c", script],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            # Undisturbed, it would run for minutes.
            assert b"KeyboardInterrupt" in process.communicate(timeout=30)[1]
        finally:
            process.kill()


def test_a_test_stores_nothing_while_its_clock_runs_on():
    # The last payoff, 0, is the strongest memory at first. Later the many payoffs of 8 outweigh it.
    def paying(first):
        return repeated_choice([[(1, first)], [(1, 3)]])

    learner = IBLLearner(
        paying(8), IBLSettings(noise=0, temperature=0.1, decay=2, default_utility=3)
    )
    learner.train(paying(8), 50), learner.train(paying(0), 1)
    before = learner.instances()
    assert learner.test(paying(0), 40).first_actions[[0, -1]].tolist() == [1, 0]
    assert learner.instances().equals(before)
