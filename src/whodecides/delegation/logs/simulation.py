"""Logs of made-up episodes, for trying out a plan or sizing a study."""

from typing import Any

import pandas as pd

from whodecides._support.checks import checked_seed, whole_number
from whodecides._support.streams import stream
from whodecides.delegation.teams import Team, require_team
from whodecides.learning.protocol import Runner, draw_action


def simulate_logs(team: Team, episodes: int, seed: int = 0) -> pd.DataFrame:
    """Let each of a team's agents play alone.

    Args:
        team: Any team. Its costs play no part, except that a step on a grid has the reward −1.
        episodes: The number for each agent.
        seed: Fixes all randomness.

    Returns:
        A row for each step, as `plan_from_logs` reads them.
    """
    require_team(team)
    rows: list[Any] = []
    step_cost = 1 if team.on_grid else 0
    for name, policy in zip(team.names, team.move_chances().transpose(1, 0, 2), strict=True):
        runner = Runner(team.task, stream(checked_seed(seed), "logs", name))
        for episode in range(1, whole_number("episodes", episodes, 1) + 1):
            state, over = runner.reset(), False
            while not over:
                action = draw_action(policy[state], runner.rng)
                after, reward, ended, timed_out = runner.step(action)
                rows.append(
                    (
                        name,
                        episode,
                        runner.steps,
                        state,
                        action,
                        reward - step_cost,
                        after,
                        int(ended),
                    )
                )
                state, over = after, ended or timed_out
    columns = ["agent", "episode", "step", "state", "action", "reward", "next_state", "ends"]
    return pd.DataFrame(rows, columns=columns)
