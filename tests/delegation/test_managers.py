import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy import stats

import whodecides.gym  # noqa: F401
from whodecides._support.errors import InputError
from whodecides.delegation import (
    Costs,
    Grid,
    Team,
    TeamManager,
    add_error_cells,
    generate_grid,
    shortest_path_navigator,
    train_manager,
)
from whodecides.delegation.settings import DelegationSettings
from whodecides.delegation.study import Rules
from whodecides.learning import solve
from whodecides.learning.protocol import Game
from whodecides.papers.managers.comparison import Contest, checkpoints
from whodecides.papers.managers.settings import RivalSettings

CORRIDOR = Grid.from_text("S1.2JG")


def best(team):
    return -solve(team.cost_task()).expectation.reward


@pytest.mark.parametrize("rates", [(0.25, 0.25), (0.25, 0.75), (1, 0)])
def test_the_planner_is_within_one_percent_after_100_games(rates):
    teams = [Team(add_error_cells(generate_grid(number=n), 14, number=n), rates) for n in range(10)]
    gaps = [train_manager("planner", team, 100).score().length / best(team) - 1 for team in teams]
    assert min(gaps) > -1e-9
    assert np.mean(gaps) < 0.01


@pytest.mark.parametrize("kind", ["ibl", "q", "bandit", "planner"])
def test_each_manager_finds_the_agent_that_does_not_err(kind):
    manager = train_manager(kind, Team(Grid.from_text("S1.G"), (0.9, 0)), 2000)
    assert manager.policy()[1, 1] > 0.9


@pytest.mark.parametrize("kind", ["ibl", "q", "planner"])
def test_learners_heed_costs(kind):
    dear = Team(Grid.from_text("S21G"), (0.2, 0.2), costs=Costs(handover=10, steps=(0, 3)))
    assert -train_manager(kind, dear, 5000).score().reward == pytest.approx(best(dear), rel=0.15)


def test_a_manager_adapts_to_a_changed_agent():
    manager = train_manager("planner", Team(Grid.from_text("SJG"), (0.1, 0.4)), 200)
    assert manager.policy()[1].tolist() == [1, 0]
    manager.assign(Team(Grid.from_text("SJG"), (0.9, 0.4)))
    manager.train(500)
    assert manager.policy()[1].tolist() == [0, 1]
    with pytest.raises(InputError, match="other walls"):
        manager.assign(Team(CORRIDOR, (0.9, 0.4)))


def test_the_bandit_counts_a_game_once_for_each_cell_and_agent():
    bandit = TeamManager("bandit", Team(CORRIDOR, (0.5, 0.5))).learner
    bandit.learn(Game(states=[0, 1, 1, 1], actions=[1, 0, 0, 1], rewards=[-7.5] * 4, ended=True))
    untried, used = stats.beta.ppf(0.9, [0.1, 0.1 + 0.8], [0.1, 0.1 + 0.2])
    assert bandit.bounds[:5] == pytest.approx([untried, used, used, used, untried])


def test_scoring_a_manager_does_not_change_its_games():
    for kind in ("ibl", "q", "bandit", "planner"):
        watched, alone = (TeamManager(kind, Team(CORRIDOR, (0.25, 0.75))) for _ in range(2))
        watched.train(10), watched.score()
        assert np.array_equal(watched.train(30).lengths, alone.train(40).lengths[10:])


def test_a_contest_counts_gaps_and_lost_steps_from_the_optimum():
    main = DelegationSettings().changed(levels=[14], manager={"games": 50})
    rules = Rules(**{key: getattr(main, key) for key in Rules.model_fields})
    agents = [shortest_path_navigator(generate_grid())] * 2
    contest = Contest(agents, rules, RivalSettings(managers=["planner"], early_games=7), 1, 1)
    rows = {(row["controller"], row["games"]): row for row in contest.learning((1, 0))}
    path = agents[0].grid.shortest_path  # agent 2 never errs
    assert [games for name, games in rows if name == "planner"] == [0, 1, 2, 5, 7, 10, 20, 50]
    assert rows["optimal", 50]["mean_length"] == pytest.approx(path)
    assert rows["planner", 0]["mean_length"] == pytest.approx(rows["random", 0]["mean_length"])
    assert rows["planner", 50]["gap"] == pytest.approx(0, abs=1e-9)
    assert 0 < rows["planner", 50]["steps_lost"] < rows["random", 50]["steps_lost"]
    assert checkpoints(1000)[-3:] == [200, 500, 1000]


@pytest.mark.parametrize("options", [{}, {"grid": "S1.2JG", "costs": Costs(1), "rewards": "paper"}])
def test_the_environment_passes_gymnasiums_checks(options):
    check_env(gymnasium.make("whodecides/Delegation-v0", **options).unwrapped)


def test_the_environment_gives_the_reference_length():
    environment = gymnasium.make(
        "whodecides/Delegation-v0", grid="S1.2JG", error_rates=(0.25, 0.25)
    )
    environment.reset(seed=1)
    total = 0
    for _ in range(3000):
        environment.reset()
        over = False
        while not over:
            _, reward, over, _, _ = environment.step(0)
            total -= reward
    assert total / 3000 == pytest.approx(5.888889, abs=0.1)
