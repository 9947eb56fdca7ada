"""An agent's policy on a task, from any of the forms in which people have one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import checked_seed, number_within, require, shown
from whodecides._support.errors import InputError
from whodecides._support.streams import stream
from whodecides.learning.solver import Solution, checked_policy, greedy, solve
from whodecides.learning.task import TabularTask, as_numbers, require_task


def _from_actions(task: TabularTask, actions: NDArray[Any], name: str) -> NDArray[np.float64]:
    valid = np.isin(actions, np.arange(task.actions))
    require(
        valid,
        f"{name} gives {shown(actions[valid.argmin()])} for state {valid.argmin()}, but the "
        f"actions are 0 to {task.actions - 1}.",
    )
    return (actions[:, None] == np.arange(task.actions)).astype(float)


def _asked_in_each_state(task: TabularTask, function: Any, name: str) -> NDArray[np.float64]:
    table = np.empty((task.states, task.actions))
    for state in range(task.states):
        answer = function(state)
        row = as_numbers(answer)
        require(
            np.array_equal(row, as_numbers(function(state)), equal_nan=True),
            f"{name} gave two answers for state {state}. A function that chooses at random must "
            "return the probability of each action, not a draw.",
        )
        if row.size == 1 and (task.actions > 1 or row.ndim == 0):
            row = (np.arange(task.actions) == row.item()).astype(float)
        require(
            row.shape == (task.actions,) and row.any(),
            f"{name} gives {shown(answer)} for state {state}. It must give an action from 0 to "
            f"{task.actions - 1}, or {task.actions} probabilities.",
        )
        table[state] = row
    return table


def as_policy(task: TabularTask, given: Any, name: str) -> NDArray[np.float64]:
    """Probabilities by [state, action]. Messages call it `name`."""
    if isinstance(given, Solution):
        is_own = np.array_equal(given.action_values, solve(task).action_values)
        given = best_policy(task) if is_own else greedy(given.action_values)
    elif hasattr(given, "policy"):
        given = given.policy() if callable(given.policy) else given.policy
    elif callable(given):
        given = _asked_in_each_state(task, given, name)
    elif (numbers := as_numbers(given)).shape == (task.states,):
        given = _from_actions(task, numbers, name)
    return checked_policy(task, given, name)


def best_policy(task: TabularTask) -> NDArray[np.float64]:
    """The best action in each state while all the time is left.

    Of actions that earn the same it takes those that end the game soonest, lest it dawdle for ever.

    Args:
        task: Any tabular task.

    Returns:
        Probabilities by [state, action].
    """
    require_task(task)
    impatience = 1e-9 * np.abs(task.reward).max()
    return greedy(solve(task._replace(reward=task.reward - impatience)).action_values)


def erring(
    task: TabularTask, policy: Any, rate: float, share: float = 1.0, seed: int = 0
) -> NDArray[np.float64]:
    """An agent that follows a policy, but in some states sometimes acts at random.

    Args:
        task: Any tabular task.
        policy: In any form that `Team.from_task` takes.
        rate: The chance of a random action, in the states where the agent errs.
        share: The share of all states in which it errs.
        seed: Chooses those states. Give each agent its own.

    Returns:
        Probabilities by [state, action].
    """
    require_task(task)
    rate, share = number_within("rate", rate, 0, 1), number_within("share", share, 0, 1)
    ranks = stream(checked_seed(seed), "erring states").permutation(task.states)
    errs = np.where(ranks < round(share * task.states), rate, 0)[:, None]
    return (1 - errs) * as_policy(task, policy, "`policy`") + errs / task.actions


def listed_policies(task: TabularTask, policies: Any) -> NDArray[np.float64]:
    """By [state, agent, action]."""
    is_one = isinstance(policies, np.ndarray) and policies.shape == (task.states, task.actions)
    if is_one or isinstance(policies, str) or not hasattr(policies, "__len__"):
        raise InputError("`policies` must be a list, with one policy for each agent.")
    named = policies.items() if hasattr(policies, "items") else enumerate(policies, 1)
    tables = [as_policy(task, each, f"the policy of agent {name}") for name, each in named]
    return np.stack(tables, axis=1) if tables else np.empty((task.states, 0, task.actions))
