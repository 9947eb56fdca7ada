from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from whodecides.delegation import Grid, shortest_path_navigator, study
from whodecides.delegation.grids import navigation
from whodecides.delegation.settings import DelegationSettings
from whodecides.delegation.study import Rules, assess_navigator, run_scenario
from whodecides.learning import Games
from whodecides.papers.managers.comparison import Contest
from whodecides.papers.managers.settings import RivalSettings

AGENTS = [shortest_path_navigator(Grid.from_text("S...G"))] * 2


def rules(**changes):
    main = DelegationSettings().changed(**changes)
    return Rules(**{key: getattr(main, key) for key in Rules.model_fields})


class Scripted:
    """A learner whose two test games take 4 and 8 steps, with agent 1 once in every cell."""

    def __init__(self, task, *settings, **options):
        self.task, self.options = task, options

    def train(self, task, games, advance):
        self.task = task
        return Games.blank(task, 0)

    def test(self, task, games):
        log = Games.blank(task, 2)
        log.lengths[:], log.ended[0], log.visits[:, 0] = (4, 8), True, 1
        return log

    def policy(self):
        return None


@pytest.mark.parametrize(("carried", "managers"), [(False, 2), (True, 1)])
def test_a_scenario_tabulates_what_its_managers_did(monkeypatch, carried, managers):
    made = []
    monkeypatch.setattr(
        study, "new_ibl_learner", lambda _, *rest: made.append(Scripted(*rest)) or made[-1]
    )
    tables = run_scenario(AGENTS, (0, 0), rules(levels=[0, 1], manager={"carried": carried}), 1, 1)
    assert len(made) == managers
    assert (made[0].task.reward.max(), made[0].task.timeout_reward) == (99, -100)
    row = tables["lengths"][-1]
    assert (row["mean_length"], row["standard_error"], row["success_rate"]) == (6, 2, 0.5)
    choices = pd.DataFrame(tables["preferences"]).query("level == 1 and controller == 'ibl'")
    assert choices["decisions"].tolist() == [1, 0, 1, 0, 1, 0, 2, 0]


def test_a_navigator_has_settled_after_its_last_slow_block():
    lengths = np.repeat([9, 4, 5, 4, 4], 1000)
    assert assess_navigator(replace(AGENTS[0], lengths=lengths), 150)["games_to_settle"] == 3000


def test_a_q_navigator_earns_the_rewards_of_equation_4(monkeypatch):
    made = []
    monkeypatch.setattr(
        navigation, "QLearner", lambda *a, **k: made.append(Scripted(*a, **k)) or made[-1]
    )
    navigation.train_q_navigator(Grid.from_text("S.G"))
    assert made[0].task.reward[4:8].tolist() == [-10, -10, -1, 100]  # up, down, left, right
    assert made[0].options == {"last_reward": -100}


def contest(**settings):
    chosen = RivalSettings(managers=["planner"], **settings)
    return Contest(AGENTS, rules(levels=[1], manager={"games": 5}), chosen, 1, 1)


def test_gaps_and_lost_steps_of_a_coin():
    rows = pd.DataFrame(contest(early_games=5).learning((1, 0))).set_index(["controller", "games"])
    coin = rows.loc["random", 5]
    assert coin["gap"] == pytest.approx(coin["mean_length"] / 4 - 1)
    assert coin["mean_length"] > 5


def test_a_change_meets_a_manager_that_has_learnt_the_opposite():
    change = {"before": [0, 0.5], "after": [0.5, 0], "games_before": 50, "games_after": 1}
    rows = pd.DataFrame(contest(change=change).change()).query("controller == 'planner'")
    assert rows["gap"].iloc[0] > 0.2
    lost = rows["steps_lost"].iloc[-1]  # one game's steps, less the 4 of the best manager
    assert lost >= 0 and lost == pytest.approx(round(lost))


def test_each_handover_is_charged():
    costs = {"handover": [2], "steps": [0], "error_rates": [0], "games": 1}
    coin = next(row for row in contest(costs=costs).costs() if row["controller"] == "random")
    assert (coin["handovers"], coin["mean_cost"]) == pytest.approx((1.5, 4 + 2 * 1.5))
