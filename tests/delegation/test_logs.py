import gymnasium
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from whodecides._support.errors import InputError
from whodecides.cli import app
from whodecides.delegation import Team, best_policy, erring, plan_from_logs, simulate_logs
from whodecides.delegation.logs.episodes import read_episodes
from whodecides.delegation.logs.evidence import Evidence
from whodecides.learning import evaluate, from_gymnasium, tabular_task

# Three decisions in a row. Action 1 pays 1, and action 0 nothing.
TASK = tabular_task(
    [(state, action, 1, state + 1, action, state == 2) for state in range(3) for action in (0, 1)],
    max_steps=3,
)


def agent(*chances):
    return [(1 - chance, chance) for chance in (*chances, 0)]


TEAM = Team.from_task(TASK, {"person": agent(0.9, 1, 0.3), "AI": agent(0.2, 1, 0.8)})
LOGS = simulate_logs(TEAM, 200, seed=1)


def true_gain(plan, team):
    acting = np.full(team.task.states, team.names.index(plan.fallback))
    acting[plan.states["state"].astype(int)] = plan.states["agent"].map(team.names.index)
    choices = acting, *(0 * acting + n for n in range(team.size))
    found, *alone = (evaluate(team.cost_task(), np.eye(team.size)[c]).reward for c in choices)
    return found - max(alone)


@pytest.mark.parametrize("task", [TASK, None])
def test_the_plan_gives_each_state_to_the_better_agent(task):
    plan = plan_from_logs(LOGS, task)
    assert plan.states["agent"].tolist() == ["person", "person", "AI"]
    assert plan.states["evidence"].tolist() == ["clear", "no clear difference", "clear"]
    assert 0 < plan.low < true_gain(plan, TEAM) == pytest.approx(0.5)
    assert plan.high > 0.5
    rows = plan.states.iloc[[0, 2]]
    assert (rows["low"] < [0.7, 0.5]).all() and (rows["high"] > [0.7, 0.5]).all()
    assert evaluate(plan.team.cost_task(), plan.policy).reward == pytest.approx(2.7, abs=0.15)


def test_the_half_that_chose_the_plan_has_no_say_in_its_gain():
    """Here it holds the only differences, so an estimate that used it would find a gain."""
    judging = ~Evidence(read_episodes(LOGS, None, None), None, 0).choosing
    logs = LOGS.sort_values(["agent", "episode", "step"], ignore_index=True)
    logs.loc[judging, ["action", "reward"]] = 1
    plan = plan_from_logs(logs, TASK)
    assert plan.states["agent"].nunique() == 2
    assert plan.gain == pytest.approx(0, abs=1e-6)


def test_agents_and_task_are_estimated_with_jeffreys_intervals():
    plan, steps = plan_from_logs(LOGS), LOGS.query("agent == 'AI' and state == 2")
    count = steps["action"].sum()
    row = plan.agents.query("agent == 'AI' and state == '2' and action == '1'").iloc[0]
    assert row["probability"] == count / 200
    assert (row["low"], row["high"]) == pytest.approx(
        stats.beta.interval(0.95, count + 0.5, 200.5 - count)
    )
    assert plan.transitions["reward"].tolist() == [0, 1, 1, 0, 1]
    assert plan.transitions["ends"].tolist() == [0, 0, 0, 1, 1]


def test_where_the_logs_are_thin_the_named_agent_acts():
    logs = LOGS[~((LOGS["agent"] == "person") & (LOGS["step"] == 3) & (LOGS["episode"] > 8))]
    for fallback in ("person", "AI"):
        last = plan_from_logs(logs, TASK, fallback=fallback).states.iloc[2]
        assert (last["agent"], last["evidence"], last["steps_person"]) == (fallback, "too thin", 8)


def test_neither_the_order_of_rows_nor_a_missing_column_of_ends_matters():
    shuffled = LOGS.sample(frac=1, random_state=1).drop(columns="ends")
    pd.testing.assert_frame_equal(plan_from_logs(shuffled).states, plan_from_logs(LOGS).states)


@pytest.mark.parametrize("marked", ["ends", "done", "truncated", "done truncated", ""])
def test_an_episode_that_ran_out_of_time_did_not_end(marked):
    rows = [(0, 0, 1, 0, -1, 0), (0, 1, 0.5, 1, 5, 1), (0, 1, 0.5, 0, -1, 0)]
    team = Team.from_task(tabular_task(rows, max_steps=4), [agent(0.1), agent(0.6)])
    logs = simulate_logs(team, 100).assign(done=lambda t: t["ends"] | (t["step"] == 4))
    logs["truncated"] = logs["done"] & (logs["ends"] == 0)
    plan = plan_from_logs(
        logs.drop(columns=list({"ends", "done", "truncated"} - {*marked.split()}))
    )
    assert plan.team.task.max_steps == 4
    assert plan.transitions.query("ends == 1")["next_state"].tolist() == ["1"]


@pytest.mark.parametrize(
    ("change", "task", "message"),
    [
        (lambda t: t.assign(state=t["state"] + 1), TASK, "cannot lead from state `2`"),
        (lambda t: t.assign(state=t["state"].replace(1, 0)), TASK, "cannot lead from state `0`"),
        (lambda t: t.drop(columns="reward"), None, "need the columns `reward` and `next_state`"),
        (lambda t: t.drop(columns="agent"), None, "no column .agent"),
        (lambda t: t.drop(index=1), TASK, "step before this one is missing"),
        (lambda t: pd.concat([t, t[:1]]), TASK, "on an earlier row too"),
        (lambda t: t.assign(next_state=0), None, "`next_state` is not the `state` of the next"),
        (lambda t: t[t["agent"] == "AI"], TASK, "2 to 9 agents, not 1"),
        (lambda t: t[t["episode"] < 5], TASK, "acts in 4 episodes"),
    ],
)
def test_faulty_logs_are_refused(change, task, message):
    with pytest.raises(InputError, match=message):
        plan_from_logs(change(LOGS), task)


def test_manage_goes_from_a_file_of_logs_to_a_decision(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    LOGS.to_csv("logs.csv", sep=";", index=False)
    app(["manage", "--logs", "logs.csv", "--out", "out"], standalone_mode=False)
    assert "Delegating should gain 0." in capsys.readouterr().out
    assert pd.read_csv("out/states.csv")["agent"].tolist() == ["person", "person", "AI"]


@pytest.mark.slow
@pytest.mark.parametrize("equal", [False, True])
def test_the_interval_holds_and_equal_agents_give_no_gain(equal):
    task, covered, found = from_gymnasium(gymnasium.make("FrozenLake-v1")), [], []
    for seed in range(30):
        seeds = 2 * seed, 2 * seed + (not equal)
        team = Team.from_task(task, [erring(task, best_policy(task), 0.5, 0.5, s) for s in seeds])
        plan = plan_from_logs(
            simulate_logs(team, 200, seed), task if seed % 2 else None, max_steps=100
        )
        covered.append(plan.low - 1e-9 <= true_gain(plan, team) <= plan.high + 1e-9)
        found.append(plan.low > 1e-9)
    assert np.mean(covered) >= 0.83  # under 95 % by less than three standard errors
    assert np.mean(found) <= 0.04 if equal else np.mean(found) > 0.3


def test_the_gain_and_its_interval_are_those_of_a_difference_of_shares():
    """The plan differs from the person only in the last state, where 100 episodes of each judge."""
    plan = plan_from_logs(LOGS, TASK)
    error = np.sqrt((0.3 * 0.7 + 0.8 * 0.2) / 100)
    assert plan.high - plan.low == pytest.approx(2 * 1.96 * error, rel=0.25)
    assert plan.gain == pytest.approx(plan.values["mean_reward"][0] - plan.values["mean_reward"][2])


def test_a_choice_that_pays_only_later_counts_and_luck_does_not():
    rows = [(0, 0, 1, 2, 0, 1), (0, 1, 1, 1, 0, 0), (1, 0, 1, 2, 1, 1), (1, 1, 1, 2, 2, 1)]
    team = Team.from_task(tabular_task(rows, max_steps=2), [agent(0.5, 0.5), agent(0.9, 0.5)])
    logs = simulate_logs(team, 200)
    acting = [
        plan_from_logs(logs, team.task, fallback=name).states["agent"].tolist() for name in "12"
    ]
    assert acting == [["2", "1"], ["2", "2"]]


def test_a_handover_is_set_against_the_fallback_and_not_against_an_equal():
    team = {"person": agent(0.9, 1, 0.2), "AI": agent(0.2, 1, 0.9), "twin": agent(0.2, 1, 0.9)}
    logs = simulate_logs(Team.from_task(TASK, team), 200, seed=1)
    last = plan_from_logs(logs, TASK, fallback="person").states.iloc[2]
    assert last["evidence"] == "clear" and last["low"] < 0.7 < last["high"]


def test_an_episode_that_was_cut_short_goes_on_in_the_estimate():
    """Half of them are cut after the first step. Taken for ends, those would halve the rest."""
    cut = LOGS["episode"] % 2 == 0
    logs = LOGS.assign(truncated=cut)[~cut | (LOGS["step"] == 1)].drop(columns="ends")
    means = logs.groupby(["agent", "state"])["reward"].mean().groupby("agent").sum()
    assert plan_from_logs(logs).values["mean_reward"][1:].tolist() == pytest.approx(means.tolist())


@pytest.mark.parametrize(
    ("costs", "acting"),
    [
        ({"handover_cost": 0.1}, ["person", "person", "AI"]),
        ({"handover_cost": 0.9}, ["person", "person", "person"]),
        ({"step_costs": {"Person": 0.3}}, ["person", "AI", "AI"]),
        ({"step_costs": [0, 0.3], "handover_cost": 0.1}, ["person", "AI", "AI"]),
    ],
)
def test_costs_change_the_plan_and_its_gain_as_the_exact_solver_says(costs, acting):
    plan = plan_from_logs(LOGS, TASK, fallback="person", **costs)
    assert plan.states.query("visits > 0")["agent"].tolist() == acting
    team = Team.from_task(TASK, [agent(0.2, 1, 0.8), agent(0.9, 1, 0.3)], costs=plan.team.costs)
    task = team.cost_task()
    alone = [evaluate(task, np.eye(2)[[n] * task.states]).reward for n in range(2)]
    assert plan.low - 1e-9 <= evaluate(task, plan.policy).reward - max(alone) <= plan.high + 1e-9
    assert plan.values["mean_reward"][1:].tolist() == pytest.approx(alone, abs=0.1)


def test_rewards_that_belie_the_task_are_pointed_out():
    logs = LOGS.assign(reward=LOGS["reward"] * (LOGS["agent"] == "AI"))
    assert [text[:30] for text in plan_from_logs(logs, TASK).warnings] == [
        "In the logs, person earns -0.7"
    ]
