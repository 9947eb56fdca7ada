"""Many IBL agents in one call."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np

from whodecides._support.checks import checked_settings, whole_number
from whodecides._support.processes import usable_cores
from whodecides._support.progress import progress
from whodecides.learning.ibl.learner import agents_key, play_in_pieces
from whodecides.learning.ibl.matching import Similarity, new_matching
from whodecides.learning.ibl.memory import new_memory, with_room
from whodecides.learning.ibl.playing import new_plan
from whodecides.learning.settings import IBLSettings
from whodecides.learning.task import Games, TabularTask, require_task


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
        plan = new_plan(task, chosen, matching, learns=True, games_each=games, key=agents_key(seed))
        memory = with_room(new_memory(chosen, 0), options + task.max_steps)
        for _, played in play_in_pieces(task, memory, plan, own, range(*share)):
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
