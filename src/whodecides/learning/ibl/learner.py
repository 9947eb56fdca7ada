"""An IBL agent for tabular tasks, and many of them in one call."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import checked_seed, checked_settings, require, whole_number
from whodecides._support.processes import usable_cores
from whodecides._support.progress import Advance, progress, unwatched
from whodecides._support.streams import stream_key
from whodecides.learning.ibl.adjustable import Adjustable
from whodecides.learning.ibl.matching import (
    Matching,
    Similarity,
    matching_state,
    new_matching,
    restored_matching,
)
from whodecides.learning.ibl.memory import (
    CLOCK,
    Memory,
    new_memory,
    new_offer,
    start_afresh,
    with_room,
)
from whodecides.learning.ibl.playing import Playbook, new_playbook, play_some, starting_utility
from whodecides.learning.ibl.retrieval import count_choices, list_matches
from whodecides.learning.ibl.snapshot import (
    Matches,
    borrowed,
    instance_table,
    memory_state,
    restored_memory,
    under_settings,
)
from whodecides.learning.protocol import State
from whodecides.learning.settings import MOST_DRAWS, POLICY_DRAWS, IBLSettings
from whodecides.learning.task import Games, TabularTask, require_shape, require_task

if TYPE_CHECKING:
    import pandas as pd


def agents_key(seed: int) -> int:
    return stream_key(checked_seed(seed), "ibl")


def play_in_batches(
    task: TabularTask, memory: Memory, playbook: Playbook, log: Games, games: range
) -> Iterator[tuple[Memory, int]]:
    """Yield the memory, which may have moved, and the games played since the last yield."""
    game, arrays = games.start, log.flat()
    while game < games.stop:
        memory = with_room(memory, task.max_steps)
        before, game = game, play_some(task, memory, playbook, arrays, game, games.stop)
        yield memory, game - before


class IBLLearner(Adjustable):
    """An instance-based learner of a tabular task, which plays in compiled code.

    Each setting is also an attribute that can be changed at any time, as in `learner.decay = 0.8`.

    Args:
        task: Gives the numbers of states and actions.
        settings: Decay, noise and the rest. None gives the delegation paper's.
        seed: Fixes all randomness.
        number: Agents with one `seed` and different numbers are independent.
        similarity: For partial matching, how alike two states are, from 0 to 1: a matrix, or a
            function of their numbers. Or a dict of such under `"state"` and `"action"`.
        mismatch_penalty: What a similarity of 0 takes off an instance's activation.
    """

    def __init__(
        self,
        task: TabularTask,
        settings: IBLSettings | None = None,
        seed: int = 0,
        number: int = 0,
        *,
        similarity: Similarity | None = None,
        mismatch_penalty: float | None = None,
    ) -> None:
        require_task(task)
        self._settings = checked_settings(IBLSettings, settings)
        self.shape, self._options = (task.states, task.actions), task.states * task.actions
        self._matching = new_matching(self.shape, similarity, mismatch_penalty)
        self.memory = new_memory(self._settings, self._options)
        default = starting_utility(self._settings)
        number = whole_number("number", number)
        start_afresh(self.memory, self._options, default, agents_key(seed), number)

    def _adopt(self, settings: IBLSettings) -> None:
        require(
            settings.default_utility == self._settings.default_utility,
            "`default_utility` is in this learner's memory already. Make a new learner.",
        )
        self.memory, _ = under_settings(self.memory, range(self._options), settings)

    @property
    def similarity(self) -> dict[str, NDArray[np.float64]] | None:
        """Under partial matching, a copy of the matrix for `"state"`, `"action"` or both."""
        if self._matching is None:
            return None
        tables = {"state": self._matching.states, "action": self._matching.actions}
        return {part: table.copy() for part, table in tables.items() if table.size}

    @property
    def mismatch_penalty(self) -> float | None:
        """It can be changed on a learner that has a `similarity`."""
        return None if self._matching is None else self._matching.penalty

    @mismatch_penalty.setter
    def mismatch_penalty(self, penalty: float | None) -> None:
        self._matching = new_matching(self.shape, self.similarity, penalty)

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
        log = Games.blank(task, games)
        playbook = new_playbook(task, self.settings, self._matching, learns=True)
        for memory, played in play_in_batches(task, self.memory, playbook, log, range(games)):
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
        log = Games.blank(task, games)
        playbook = new_playbook(task, self.settings, self._matching, learns=False)
        self.memory, clock = with_room(self.memory, task.max_steps), self.clock
        try:
            for _ in play_in_batches(task, borrowed(self.memory), playbook, log, range(games)):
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
            count_choices(memory, offer, self._matching, draws, counts[state])
        return counts / draws

    def state(self) -> State:
        """A copy of all that `restore` needs, as named arrays."""
        return memory_state(self.memory, range(self._options)) | matching_state(self._matching)

    def restore(self, state: State) -> None:
        """Carry on exactly where a learner with these settings stopped.

        Args:
            state: What its `state()` gave. That brings its partial matching along, or its lack.
        """
        memory = restored_memory(self.settings, self._options, state)
        self.memory, self._matching = memory, restored_matching(self.shape, state)

    def instances(self, *, noisy: bool = False) -> "pd.DataFrame":
        """Every instance with its activation, and its action's blended value, at the next decision.

        Args:
            noisy: Add one draw of the activation noise, which is otherwise left out.

        Returns:
            A row for each instance: `state`, `action`, `outcome`, `uses`, `times`,
            `base_activation`, `activation`, `retrieval_probability` and `blended_value`.
            Under partial matching, the probability is for the instance's own state and action,
            and what is missing to 1 belongs to similar ones.
        """
        states, actions = self.shape
        options = [(*divmod(pair, actions), pair) for pair in range(states * actions)]
        matches = None if self._matching is None else partial(_matches, self._matching, actions)
        return instance_table(self.memory, options, matches, noisy=noisy)


def _matches(matching: Matching, actions: int, state: int, action: int) -> Matches:
    list_matches(matching, actions, state * actions + action)
    return matching.lists, matching.losses


def train_many(
    task: TabularTask,
    agents: int,
    games: int,
    settings: IBLSettings | None = None,
    seed: int = 0,
    *,
    similarity: Similarity | None = None,
    mismatch_penalty: float | None = None,
    threads: int | None = None,
    show_progress: bool = True,
) -> Games:
    """Train independent IBL agents, as the simulated participants of a study.

    Row i is what `IBLLearner(task, settings, seed, number=i)` does, whatever the threads. Memories
    are not kept, so train that learner to look inside it.

    Args:
        task: The task that each agent learns.
        agents: The number of agents.
        games: The number of games (episodes, or trials of a repeated choice) for each.
        settings: Decay, noise and the rest. None gives the delegation paper's.
        seed: Fixes all randomness.
        similarity: For partial matching, as for `IBLLearner`.
        mismatch_penalty: What a similarity of 0 takes off an instance's activation.
        threads: How many to use. None takes every core.
        show_progress: Whether to show a progress bar.

    Returns:
        The games, in arrays of [agent, game].
    """
    require_task(task)
    agents, games = whole_number("agents", agents, 1), whole_number("games", games, 1)
    chosen, options = checked_settings(IBLSettings, settings), task.states * task.actions
    workers = min(
        agents, usable_cores() if threads is None else whole_number("threads", threads, 1)
    )
    matching = new_matching((task.states, task.actions), similarity, mismatch_penalty)
    shares = list(pairwise(agents * worker // workers * games for worker in range(workers + 1)))
    log, lock, stop = Games.blank(task, agents, games), threading.Lock(), threading.Event()

    def work(share: tuple[int, int]) -> None:
        own = replace(log, visits=np.zeros_like(log.visits))
        playbook = new_playbook(
            task, chosen, matching, learns=True, games_each=games, key=agents_key(seed)
        )
        memory = with_room(new_memory(chosen, 0), options + task.max_steps)
        for _, played in play_in_batches(task, memory, playbook, own, range(*share)):
            if stop.is_set():
                return
            with lock:
                advance(played)
        with lock:
            log.visits[:] += own.visits

    with progress("Games", agents * games, show=show_progress) as advance:
        if workers == 1:
            work(shares[0])
            return log
        with ThreadPoolExecutor(workers) as pool:
            try:
                list(pool.map(work, shares))
            finally:
                stop.set()
    return log
