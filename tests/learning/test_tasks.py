import itertools

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whodecides._support.errors import InputError
from whodecides.learning import (
    IBLLearner,
    IBLSettings,
    QLearner,
    evaluate,
    from_gymnasium,
    play,
    solve,
    tabular_task,
)
from whodecides.learning.protocol import Runner

TAXI = max(name for name in gymnasium.registry if name.startswith("Taxi"))


def random_rows(seed):
    rng = np.random.default_rng(seed)
    return [
        (state, action, chance, rng.integers(3), rng.normal(), rng.random() < 0.2)
        for state, action in itertools.product(range(3), range(2))
        for chance in rng.dirichlet([1, 1, 1])
    ]


@given(st.integers(0, 10**6))
def test_the_solver_equals_a_search_of_the_whole_tree(seed):
    rows = random_rows(seed)

    def best(state, left):
        if left == 0:
            return -2
        return max(
            sum(
                chance * (reward + (0 if ends else best(after, left - 1)))
                for s, a, chance, after, reward, ends in rows
                if (s, a) == (state, action)
            )
            for action in range(2)
        )

    task = tabular_task(rows, start=[0.3, 0.7, 0], max_steps=3, timeout_reward=-2)
    assert solve(task).expectation.reward == pytest.approx(0.3 * best(0, 3) + 0.7 * best(1, 3))


@pytest.mark.parametrize("seed", range(3))
def test_simulated_games_agree_with_the_exact_values(seed):
    task = tabular_task(random_rows(seed), start=[0.3, 0.2, 0.5], max_steps=8, timeout_reward=-2)
    policy, rng = np.full((3, 2), 0.5), np.random.default_rng(seed)
    exact, games, runner = evaluate(task, policy), play(task, policy, 50_000), Runner(task, rng)
    stepped = [sum(runner.play(lambda _: rng.integers(2)).rewards) for _ in range(3000)]
    for sample, expected in (
        (games.rewards, exact.reward),
        (games.lengths, exact.length),
        (games.ended, exact.success_rate),
        (stepped, exact.reward),
    ):
        assert abs(np.mean(sample) - expected) <= 4 * np.std(sample) / np.sqrt(len(sample)) + 1e-9


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CliffWalking-v1", TAXI])
def test_the_solution_earns_its_value_in_gymnasium_itself(name):
    environment = gymnasium.make(name)
    solution = solve(from_gymnasium(environment, max_steps=100))
    totals = []
    for seed in range(200):
        state, total = environment.reset(seed=seed)[0], 0
        for actions in solution.schedule:
            state, reward, ended, _, _ = environment.step(int(actions[state]))
            total += reward
            if ended:
                break
        totals.append(total)
    error = 4 * np.std(totals) / np.sqrt(len(totals))
    assert np.mean(totals) == pytest.approx(solution.expectation.reward, abs=error + 1e-9)


def test_learners_master_gymnasium_tasks():
    cliff = from_gymnasium(gymnasium.make("CliffWalking-v1"), max_steps=100)
    learner = QLearner(cliff)
    learner.train(cliff, 20_000)
    assert evaluate(cliff, learner.policy()).reward == -13
    lake = from_gymnasium(gymnasium.make("FrozenLake-v1", is_slippery=False))
    agent = IBLLearner(lake, IBLSettings(default_utility=1, feedback="discounted"))
    assert agent.train(lake, 3000).rewards[-200:].mean() > 0.9


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tabular_task([(0, 0, 0.5, 0, 1, True)], max_steps=1), "sum to 0.5"),
        (lambda: tabular_task([(0, 0, 1, 1, 1, False)], max_steps=1), "state 1, action 0"),
        (lambda: tabular_task([(0, 0, 1, -1, 1, True)], max_steps=1), "whole numbers"),
        (lambda: tabular_task([(0, 0, 1, 0, np.nan, True)], max_steps=1), "Rewards"),
        (lambda: tabular_task([(0, 0, 1)], max_steps=1), "six numbers"),
        (lambda: tabular_task([(0, 0, 1, 0, 1, True)], start=3, max_steps=1), "start state"),
    ],
)
def test_bad_tasks_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_game_that_ends_on_its_last_step_has_not_timed_out():
    rows = [
        (0, 0, 1, 1, 1, False),
        (0, 1, 1, 1, 1, False),
        (1, 0, 1, 1, 0, False),
        (1, 1, 1, 2, 2, True),
    ]
    task = tabular_task(rows, max_steps=2, timeout_reward=-50)
    games = play(task, [[1, 0], [0, 1], [1, 0]], 1)
    assert (games.rewards, games.ended, games.first_actions) == (3, True, 0)
    assert Runner(task, np.random.default_rng(1)).play(lambda state: state).rewards == [1, 2]
    assert play(task, [[1, 0]] * 3, 1).rewards == 1 - 50
