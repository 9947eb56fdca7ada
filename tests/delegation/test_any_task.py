import json
import re

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env

from whodecides import delegation as wd
from whodecides._support.errors import InputError
from whodecides.cli import app
from whodecides.delegation import Costs, Team, best_policy, erring, fixed_controllers
from whodecides.gym import DelegationEnv
from whodecides.learning import QLearner, evaluate, from_gymnasium, solve, tabular_task

# Two starts, 0 and 1. From 0, action 0 pays 1 and leads to 1, and action 1 ends with nothing.
# From 1, action 1 ends with 10 or 2, and action 0 with -4.
TASK = tabular_task(
    [
        (0, 0, 1, 1, 1, 0),
        (0, 1, 1, 2, 0, 1),
        (1, 0, 1, 2, -4, 1),
        (1, 1, 0.5, 2, 10, 1),
        (1, 1, 0.5, 3, 2, 1),
    ],
    start=[0.75, 0.25, 0, 0],
    max_steps=5,
)
POLICIES = [[0] * 4, [1] * 4]
TEAM = Team.from_task(TASK, POLICIES)
RNG = np.random.default_rng(0)
GRID = wd.Grid.from_text("S1.2JG")
TABLE = """state,action,probability,next_state,reward,start
new,check,1,checked,1,3
new,send,1,lost,0,
checked,check,1,lost,-4,1
checked,send,0.5,lost,10,
checked,send,0.5,sold,2,
"""


def gymnasium_team(name, seed):
    task = from_gymnasium(gymnasium.make(name), max_steps=200)
    policies = [erring(task, best_policy(task), 0.5, 0.5, 2 * seed + n) for n in (0, 1)]
    return Team.from_task(task, policies)


def rewards(team):
    return [result.reward for result in fixed_controllers(team).values()]


def test_exact_rewards_by_hand():
    assert rewards(TEAM) == pytest.approx([-3.25, 1.5, 0.75 * 1 + 0.25 * 1, 0.75 * 7 + 0.25 * 6])


@pytest.mark.parametrize(
    ("costs", "best"),
    [
        (Costs(handover=2), 0.75 * 5 + 0.25 * 6),  # the first choice is free, at either start
        (Costs(handover=8), 0.25 * 6),
        (Costs(steps=(0.5, 1)), 0.75 * 5.5 + 0.25 * 5),
    ],
)
def test_costs_by_hand(costs, best):
    assert rewards(Team.from_task(TASK, POLICIES, costs=costs))[-1] == pytest.approx(best)


def test_who_should_act_by_hand():
    table = wd.who_should_act(Team.from_task(TASK, {"Ann": POLICIES[0], "AI": POLICIES[1]}))
    assert table.to_numpy().tolist() == [
        [0, "Ann", 7, 0.75, 5.25, 7, 0],
        [1, "AI", 10, 1, 10, -4, 6],
    ]


def test_a_policy_in_every_form():
    learner = QLearner(TASK)
    learner.train(TASK, 20_000)
    actions = [0, 1, 0, 0]
    forms = [np.eye(2)[actions], actions, actions.__getitem__, lambda s: np.eye(2)[actions[s]]]
    team = Team.from_task(TASK, [*forms, learner, solve(TASK)])
    assert rewards(team) == pytest.approx([6.75] * 8)


def test_an_erring_agent_errs_in_its_share_of_states():
    policy = erring(TASK, [0] * 4, rate=0.5, share=0.5, seed=1)
    assert sorted(policy[:, 1]) == [0, 0, 0.25, 0.25]


@pytest.mark.parametrize("name", ["FrozenLake8x8-v1", "CliffWalking-v1", "Taxi-v4"])
def test_exact_values_agree_with_rollouts_in_gymnasium(name):
    team, environment = gymnasium_team(name, 0), gymnasium.make(name, max_episode_steps=200)
    exact, schedule = fixed_controllers(team), solve(team.cost_task()).schedule
    cumulative, rng = team.move_chances().cumsum(axis=2), np.random.default_rng(0)
    environment.reset(seed=0)
    for controller, pick in {"solo_1": 0 * schedule, "optimal": schedule}.items():
        totals = np.zeros(300)
        for game in range(len(totals)):
            state, _ = environment.reset()
            for agents in pick:
                action = int(np.searchsorted(cumulative[state, agents[state]], rng.random()))
                state, reward, ended, _, _ = environment.step(action)
                totals[game] += reward
                if ended:
                    break
        error = 4 * totals.std() / np.sqrt(len(totals)) + 1e-9
        assert totals.mean() == pytest.approx(exact[controller].reward, abs=error)


@pytest.mark.parametrize("name", ["FrozenLake8x8-v1", "CliffWalking-v1"])
def test_the_planner_closes_98_percent_of_the_gap_in_500_games(name):
    closed = []
    for seed in range(10):
        *alone, _, best = rewards(team := gymnasium_team(name, seed))
        learnt = wd.train_manager("planner", team, 500, seed).score().reward
        closed.append((learnt - max(alone)) / (best - max(alone)))
    assert np.median(closed) >= 0.98


def test_the_planner_prefers_a_loop_that_pays_to_an_end_that_pays_less():
    task = tabular_task([(0, 0, 1, 0, 1, 0), (0, 1, 1, 1, 20, 1)], max_steps=50)
    for limit, agent in ((50, 0), (10, 1)):
        team = Team.from_task(task._replace(max_steps=limit), [[0, 0], [1, 1]])
        assert wd.train_manager("planner", team, 50).policy()[0, agent] == 1


@pytest.mark.parametrize("kind", ["ibl", "q", "bandit", "planner"])
def test_each_manager_learns_a_task_and_plays_on_after_saving(kind, tmp_path):
    team = Team.from_task(TASK, {"a": POLICIES[0], "b": POLICIES[1]}, costs=Costs(0.5))
    saved = wd.train_manager(kind, team, 1500)
    assert saved.score().reward > 0.85 * rewards(team)[-1]
    wd.save_manager(tmp_path / "m.npz", saved)
    loaded = wd.load_manager(tmp_path / "m.npz")
    assert loaded.team.names == ("a", "b")
    assert np.array_equal(loaded.train(50).rewards, saved.train(50).rewards)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        ("planner", "learner.counts", -1),
        ("planner", "learner.counts", 0.5),
        ("planner", "learner.reached", 99),
        ("planner", "learner.to_go", np.nan),
        ("planner", "games", 10**6),
        ("bandit", "learner.right", -1),
        ("ibl", "learner.clock", -5),
        ("q", "games", -1),
    ],
)
def test_a_saved_file_with_impossible_counts_is_refused(kind, name, value, tmp_path):
    wd.save_manager(file := tmp_path / "m.npz", wd.train_manager(kind, TEAM, 20))
    with np.load(file) as stored:
        arrays = dict(stored)
    if name in arrays:
        arrays[name] = np.full_like(arrays[name], value)
    else:
        arrays["header"] = json.dumps(json.loads(str(arrays["header"])) | {name: value})
    np.savez(file, **arrays)
    with pytest.raises(InputError, match="is damaged"):
        wd.load_manager(file)


def test_the_environment_plays_any_team():
    environment = DelegationEnv(team=TEAM)
    check_env(environment, skip_render_check=True)
    state, _ = environment.reset(seed=3)
    assert (state, environment.step(0)[:3], environment.step(0)[1:3]) == (
        0,
        (1, 1, False),
        (-4, True),
    )
    with pytest.raises(InputError, match="Call `reset`"):
        environment.step(0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Team.from_task(TASK, [np.ones((2, 4)) / 2]), r"agent 1 .* shape \(4, 2\)"),
        (lambda: Team.from_task(TASK, [[0, 1, 2, 0]]), "actions are 0 to 1"),
        (lambda: Team.from_task(TASK, [lambda state: "left"]), "'left' for state 0"),
        (lambda: Team.from_task(TASK, [lambda _: RNG.dirichlet([1, 1])]), "two answers"),
        (lambda: Team.from_task(TASK, np.ones((4, 2)) / 2), "must be a list"),
        (lambda: Team.from_task(TASK, POLICIES * 5), "1 to 9 agents, not 10"),
        (lambda: Team.from_task(TASK, []), "not 0"),
        (lambda: Team.from_task(TASK, POLICIES, costs=1), "Costs"),
        (lambda: Team.from_task(TEAM, POLICIES), "`task` must come from"),
        (lambda: Team(TASK, POLICIES), "Team.from_task"),
        (lambda: Team("S1G", [0.5]), "Grid.from_text"),
        (lambda: Team(wd.Grid(("S.",)), [0.5]), "not a valid map"),
        (lambda: Team(GRID, 0.5), "one for each agent"),
        (lambda: Team(GRID, [0, 0], [None, None]), "must be a Navigator"),
        (lambda: Team(GRID, [0, 0], game={"max_steps": 5}), "GameSettings"),
        (lambda: Costs(steps=0.1), "must be a list"),
        (lambda: wd.train_manager("planner", TASK, 10), "Team.from_task"),
        (lambda: wd.train_manager("planner", TEAM, -1), "`games`"),
        (lambda: wd.train_manager(dict, TEAM, 1), "a Manager class"),
        (lambda: wd.train_manager("q", TEAM, 1, seed=None), "`seed`"),
        (lambda: wd.train_manager("q", TEAM, 1).assign(Team(GRID, [0, 0])), "another task"),
        (lambda: wd.add_error_cells(GRID, -1), "`level`"),
        (lambda: wd.add_error_cells(GRID, 1, agents=10), "`agents`"),
        (lambda: wd.Grid.from_text("S.G", start=(0.5, 0)), "`start`"),
        (lambda: wd.read_map(None), "`path`"),
        (lambda: wd.save_manager("m.npz", TEAM), "TeamManager"),
        (lambda: wd.train_q_navigator("S.G"), "Grid.from_text"),
        (lambda: DelegationEnv(TEAM), "team="),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_solvers_schedule_can_be_scored():
    task = TEAM.cost_task()
    assert evaluate(task, solve(task).schedule).reward == pytest.approx(6.75)


@pytest.fixture
def manage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "careful.csv").write_text("state;action\nnew;check\nchecked;check\n")
    (tmp_path / "hasty.py").write_text("def policy(state):\n    return 'send'\n")

    def run(options="", table=TABLE, task="task.csv"):
        (tmp_path / "task.csv").write_text(table)
        usual = f"manage {task} --agents careful.csv,hasty.py --managers planner --games 50"
        app(f"{usual} --out out {options}".split(), standalone_mode=False)
        return pd.read_csv("out/lengths.csv", index_col="controller")

    return run


def test_manage_takes_a_table_of_transitions(manage, tmp_path):
    lengths = manage()
    assert lengths["mean_reward"].tolist() == pytest.approx([-3.25, 1.5, 1, 6.75, 6.75])
    assert lengths["gap_closed"][["solo_2", "planner"]].tolist() == [0, 1]
    states = pd.read_csv("out/states.csv", index_col="state")
    assert states[["agent", "advantage"]].T.to_dict("list") == {"checked": [2, 10], "new": [1, 7]}
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert re.findall(r"<td>([\w.]+)</td><td[^>]*>[0-9a-f]{64}", page) == [
        "task.csv",
        "careful.csv",
        "hasty.py",
    ]


@pytest.mark.parametrize(
    ("options", "edit", "message"),
    [
        ("", ("0.5,sold", "0.4,sold"), "row 5: the probabilities of state checked, action send"),
        ("", ("new,send,1,lost,0,\n", ""), "`new` has no row for the action `send`"),
        ("", (",start", ",other"), "no start"),
        ("", ("lost,-4", "lost,"), "row 4: `reward` needs a number"),
        ("", ("check,", "look,"), "--agents: careful.csv, row 2: the task has no action `check`"),
        ("--start old", ("", ""), "`old` is not a state"),
        ("--agents best,human", ("", ""), "--agents: `human` is no agent"),
        ("--error-rates 0.5", ("", ""), "2 agents but 1 error rates"),
        ("--error-cells 2", ("", ""), "--error-cells does not go with a task"),
        ("--fallback 1", ("", ""), "--fallback does not go with a task"),
        ("--step-costs 1", ("", ""), "--step-costs: Give 2"),
    ],
)
def test_a_bad_task_is_refused_in_the_users_names(manage, options, edit, message, tmp_path):
    with pytest.raises(InputError, match=message):
        manage(options, TABLE.replace(*edit))
    assert not (tmp_path / "out").exists()


def test_manage_takes_a_gymnasium_id(manage):
    options = "--agents best,random --env-options is_slippery=false --handover-cost 0.01"
    assert manage(options, task="FrozenLake-v1")["mean_reward"]["optimal"] == pytest.approx(1)
    with pytest.raises(InputError, match="neither a file nor a Gymnasium id"):
        manage(task="FrozenPond-v1")


def test_the_advantage_by_hand_is_over_the_next_best_agent():
    table = wd.who_should_act(Team.from_task(TASK, [*POLICIES, np.full((4, 2), 0.5)]))
    assert table["advantage"].tolist() == pytest.approx([3.5, 5])
