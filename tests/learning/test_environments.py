"""What wrappers do to a task reaches its table, or is refused by name."""

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv

from whodecides._support.errors import InputError
from whodecides.learning import evaluate, from_gymnasium, solve

LEFT, DOWN, RIGHT, UP = range(4)


def corridor():
    """Three steps to the right earn 1."""
    return gymnasium.make("FrozenLake-v1", desc=["SFFG"], is_slippery=False)


def always(action, environment, **options):
    task = from_gymnasium(environment, **options)
    return evaluate(task, np.eye(task.actions)[[action] * task.states])


class PaysByPlace(gymnasium.RewardWrapper):
    def reward(self, reward):
        return reward + self.unwrapped.s


class PaysLessEachTime(gymnasium.RewardWrapper):
    calls = 0

    def reward(self, reward):
        self.calls += 1
        return reward + 1 / self.calls


class Fines(gymnasium.Wrapper):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward - 1, *rest


class FiningLake(FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward - 1, *rest


def test_reward_wrappers_apply_from_the_inside_out():
    scaled = wrappers.TransformReward(corridor(), lambda reward: 10 * reward - 1)
    assert always(RIGHT, scaled).reward == -1 - 1 + 9
    assert always(RIGHT, wrappers.ClipReward(scaled, -0.5, 2)).reward == -0.5 - 0.5 + 2


def test_a_reward_may_depend_on_the_state_reached_and_the_environment_stays_as_it_was():
    environment = PaysByPlace(corridor())
    environment.reset(seed=1), environment.step(RIGHT)
    stream = environment.unwrapped.np_random.bit_generator.state
    assert always(RIGHT, environment).reward == 1 + 2 + 3 + 1
    assert environment.unwrapped.s == 1
    assert environment.unwrapped.np_random.bit_generator.state == stream


def test_action_wrappers_apply():
    two = gymnasium.spaces.Discrete(2)
    mirrored = wrappers.TransformAction(corridor(), lambda action: (RIGHT, LEFT)[action], two)
    assert (always(0, mirrored).reward, always(1, mirrored).reward) == (1, 0)
    assert from_gymnasium(mirrored).actions == 2


def test_the_shortest_time_limit_holds_unless_one_is_given():
    assert from_gymnasium(wrappers.TimeLimit(corridor(), 500)).max_steps == 100
    nested = wrappers.TimeLimit(wrappers.TimeLimit(corridor(), 2), 50)
    assert solve(from_gymnasium(nested)).expectation.reward == 0
    assert from_gymnasium(wrappers.TimeLimit(FrozenLakeEnv(), 7)).max_steps == 7
    assert from_gymnasium(corridor(), max_steps=200).max_steps == 200


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.RecordEpisodeStatistics,
        wrappers.Autoreset,
        wrappers.FlattenObservation,
        gymnasium.Wrapper,
    ],
)
def test_wrappers_that_leave_the_task_alone_pass(wrap):
    found = always(RIGHT, wrap(corridor()))
    assert (found.reward, found.length) == (1, 3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Fines(corridor()), "Fines"),
        (lambda: PaysLessEachTime(corridor()), "PaysLessEachTime does not play as its table"),
        (lambda: wrappers.TimeLimit(FiningLake(), 9), "FiningLake does not play as its table"),
        (lambda: wrappers.NormalizeReward(corridor()), "NormalizeReward"),
        (lambda: wrappers.StickyAction(corridor(), 0.5), "StickyAction"),
        (lambda: wrappers.DelayObservation(corridor(), 1), "DelayObservation"),
        (lambda: wrappers.TimeAwareObservation(corridor()), "TimeAwareObservation"),
        (lambda: wrappers.TransformObservation(corridor(), lambda s: s // 2, None), "Transform"),
        (lambda: gymnasium.make("CartPole-v1"), "no transition table"),
        (lambda: gymnasium.make("CliffWalking-v1"), "Give `max_steps`"),
        (lambda: "FrozenLake-v1", "gymnasium.make"),
    ],
)
def test_what_no_table_can_hold_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        from_gymnasium(make())
