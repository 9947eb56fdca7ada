"""Q-learning: Q(s, a) ← (1 − α) Q(s, a) + α (r + γ max Q(s′, ·)) (Fuchs et al., equation 1)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import checked_seed, checked_settings, number_within, whole_number
from whodecides._support.compiled import hot_kernel
from whodecides._support.progress import Advance, unwatched
from whodecides._support.streams import stream_key
from whodecides.learning.protocol import (
    State,
    copy_into,
    draw_start,
    draw_step,
    record_decision,
    record_game,
    require_saved,
    saved_array,
)
from whodecides.learning.randomness import Counter, new_counter, pick_best, uniform
from whodecides.learning.settings import LARGEST_OUTCOME, QSettings
from whodecides.learning.solver import greedy
from whodecides.learning.task import Games, TabularTask, require_shape, require_task

_STEPS_PER_CALL = 5_000_000


@hot_kernel
def _train(
    task: TabularTask, values: Any, rates: Any, rules: Any, counter: Counter, log: Any, games: Any
) -> None:
    alpha_decay, epsilon_decay, gamma, last_reward = rules
    for game in range(games[0], games[1]):
        state, steps, total, ended, over = draw_start(task, counter), 0, 0.0, False, False
        alpha, epsilon = rates[0], rates[1]
        while not over:
            if uniform(counter) < epsilon:
                action = int(uniform(counter) * task.actions)
            else:
                action = pick_best(values[state], task.actions, counter)
            pair = state * task.actions + action
            record_decision(log, game, steps, pair, action)
            steps += 1
            after, reward, ended, over = draw_step(task, pair, steps, counter)
            if over and not ended and not np.isnan(last_reward):
                reward = last_reward
            later = values[after, 0]
            for other in range(1, task.actions):
                later = max(later, values[after, other])
            target = reward if ended else reward + gamma * later
            values[state, action] += alpha * (target - values[state, action])
            state, total = after, total + reward
        record_game(log, game, steps, total, ended)
        rates[0], rates[1] = alpha * alpha_decay, epsilon * epsilon_decay


class QLearner:
    """Tabular Q-learning: ε-greedy, with Q-values that start at 0.

    Args:
        task: Gives the numbers of states and actions.
        settings: The learning rate, exploration and discount. None gives the paper's.
        seed: Fixes all randomness.
        last_reward: If given, it replaces the reward of the step on which time runs out.

    Attributes:
        values: The Q-values, by [state, action].
        rates: The present learning rate α and chance of exploring ε.
    """

    def __init__(
        self,
        task: TabularTask,
        settings: QSettings | None = None,
        seed: int = 0,
        last_reward: float | None = None,
    ) -> None:
        require_task(task)
        if last_reward is not None:
            number_within("last_reward", last_reward, -LARGEST_OUTCOME, LARGEST_OUTCOME)
        self.settings, self.last_reward = checked_settings(QSettings, settings), last_reward
        self.values = np.zeros((task.states, task.actions))
        self.rates = np.array([self.settings.alpha, self.settings.epsilon], dtype=float)
        self.counter = new_counter(stream_key(checked_seed(seed), "q"))

    def train(self, task: TabularTask, games: int, advance: Advance = unwatched) -> Games:
        """Play and learn. A later call carries on.

        Args:
            task: The task, which may differ from call to call in all but its shape.
            games: The number of games (episodes).
            advance: Called now and then with the number of further games played.

        Returns:
            Each game's length and reward.
        """
        require_shape(task, self.values.shape)
        games = whole_number("games", games)
        log, chosen = Games.blank(task, games), self.settings
        last_reward = np.nan if self.last_reward is None else self.last_reward
        rules = tuple(
            map(float, (chosen.alpha_decay, chosen.epsilon_decay, chosen.gamma, last_reward))
        )
        batch = _STEPS_PER_CALL // task.max_steps
        for first in range(0, games, batch):
            end = min(first + batch, games)
            _train(task, self.values, self.rates, rules, self.counter, log.flat(), (first, end))
            advance(end - first)
        return log

    def policy(self) -> NDArray[np.float64]:
        """The greedy policy, as probabilities by [state, action]. Tied actions share alike."""
        return greedy(self.values)

    def state(self) -> State:
        """A copy of all that `restore` needs, as named arrays."""
        return {name: array.copy() for name, array in self._arrays().items()}

    def _arrays(self) -> State:
        return {"values": self.values, "rates": self.rates, "counter": self.counter}

    def restore(self, state: State) -> None:
        """Carry on exactly where a learner with these settings stopped.

        Args:
            state: What its `state()` gave.
        """
        rates = saved_array(state, "rates", "f", self.rates.shape)
        require_saved((rates >= 0) & (rates <= 1), "α and ε must lie between 0 and 1")
        values = saved_array(state, "values", "f", self.values.shape)
        require_saved(np.isfinite(values), "a Q-value is not a number")
        copy_into(self._arrays(), state)
