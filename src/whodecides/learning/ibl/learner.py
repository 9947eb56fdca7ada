"""An IBL agent for tabular tasks."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from whodecides.learning.checks import checked_seed, checked_settings, whole_number
from whodecides.learning.ibl.inspection import borrowed, instance_table
from whodecides.learning.ibl.memory import CLOCK, Memory, new_memory, start_afresh, with_room
from whodecides.learning.ibl.playing import Plan, new_plan, play_some
from whodecides.learning.ibl.retrieval import count_choices, new_offer
from whodecides.learning.ibl.snapshot import memory_state, restored_memory
from whodecides.learning.protocol import State
from whodecides.learning.task import Games, TabularTask, require_shape, require_task
from whodecides.progress import Advance, unwatched
from whodecides.settings.learning import MOST_DRAWS, POLICY_DRAWS, IBLSettings
from whodecides.streams import stream_key

if TYPE_CHECKING:
    import pandas as pd


def agents_key(seed: int) -> int:
    return stream_key(checked_seed(seed), "ibl")


def play_in_pieces(
    task: TabularTask, memory: Memory, plan: Plan, log: Games, games: range
) -> Iterator[tuple[Memory, int]]:
    """Yield the memory, which may have moved, and the games played since the last yield."""
    game, arrays = games.start, log.flat()
    while game < games.stop:
        memory = with_room(memory, task.max_steps)
        before, game = game, play_some(task, memory, plan, arrays, game, games.stop)
        yield memory, game - before


class IBLLearner:
    """An instance-based learner of a tabular task, which plays in compiled code.

    Args:
        task: Gives the numbers of states and actions.
        settings: Decay, noise and the rest. None gives the delegation paper's.
        seed: Fixes all randomness.
        number: Agents with one `seed` and different numbers are independent.
    """

    def __init__(
        self, task: TabularTask, settings: IBLSettings | None = None, seed: int = 0, number: int = 0
    ) -> None:
        require_task(task)
        self.settings, number = (
            checked_settings(IBLSettings, settings),
            whole_number("number", number),
        )
        self.shape = task.states, task.actions
        options, default = task.states * task.actions, float(self.settings.default_utility)
        self.memory = new_memory(self.settings, options)
        start_afresh(self.memory, options, default, agents_key(seed), number)

    @property
    def clock(self) -> int:
        """Decisions made in training."""
        return int(self.memory.tally[CLOCK])

    def train(self, task: TabularTask, games: int, advance: Advance = unwatched) -> Games:
        """Play and learn. A later call carries on.

        Args:
            task: The task, which may differ from call to call in all but its shape.
            games: The number of games (episodes).
            advance: Called now and then with the number of further games played.

        Returns:
            Each game's length and reward.
        """
        require_shape(task, self.shape)
        games = whole_number("games", games)
        log, plan = Games.blank(task, games), new_plan(task, self.settings, learns=True)
        for memory, played in play_in_pieces(task, self.memory, plan, log, range(games)):
            self.memory = memory
            advance(played)
        return log

    def test(self, task: TabularTask, games: int) -> Games:
        """Play with learning off. The clock runs on meanwhile, and the agent is then as before.

        Args:
            task: The task to play.
            games: The number of games (episodes).

        Returns:
            Each game's length and reward.
        """
        require_shape(task, self.shape)
        games = whole_number("games", games)
        log, plan = Games.blank(task, games), new_plan(task, self.settings, learns=False)
        self.memory, clock = with_room(self.memory, task.max_steps), self.clock
        try:
            for _ in play_in_pieces(task, borrowed(self.memory), plan, log, range(games)):
                pass
        finally:
            self.memory.tally[CLOCK] = clock
        return log

    def policy(self, draws: int = POLICY_DRAWS) -> NDArray[np.float64]:
        """How the agent would choose at its next decision, estimated by simulating the noise.

        Args:
            draws: The number of simulated decisions in each state.

        Returns:
            Probabilities by [state, action].
        """
        draws = whole_number("draws", draws, 1, MOST_DRAWS)
        states, actions = self.shape
        memory, offer = borrowed(self.memory), new_offer(actions)
        counts = np.zeros(self.shape, np.int64)
        for state in range(states):
            offer.options[:] = range(state * actions, (state + 1) * actions)
            count_choices(memory, offer, draws, counts[state])
        return counts / draws

    def state(self) -> State:
        """A copy of all that `restore` needs, as named arrays."""
        return memory_state(self.memory, self.shape[0] * self.shape[1])

    def restore(self, state: State) -> None:
        """Carry on exactly where a learner with these settings stopped.

        Args:
            state: What its `state()` gave.
        """
        self.memory = restored_memory(self.settings, self.shape[0] * self.shape[1], state)

    def instances(self, *, noisy: bool = False) -> "pd.DataFrame":
        """Every instance with its activation, and its action's blended value, at the next decision.

        Args:
            noisy: Add one draw of the activation noise, which is otherwise left out.

        Returns:
            A row for each instance: `state`, `action`, `outcome`, `uses`, `times`,
            `base_activation`, `activation`, `retrieval_probability` and `blended_value`.
        """
        states, actions = self.shape
        options = [(*divmod(pair, actions), pair) for pair in range(states * actions)]
        return instance_table(self.memory, options, noisy=noisy)
