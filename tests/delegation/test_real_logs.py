"""Logs as they come: one action for all, routed cases, few people, and other columns."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from whodecides import InputError
from whodecides.delegation import plan_from_logs
from whodecides.learning import evaluate

FOLDER = Path(__file__).parent / "logs"
SAME, ROUTED = (pd.read_csv(FOLDER / f"{name}.csv") for name in ("same_action", "routed"))


def one_step(person, reward, state="new", **more):
    columns = {"agent": np.where(person, "person", "AI"), "episode": range(len(reward)), "step": 1}
    rest = {"action": "answer", "reward": reward, "next_state": "closed", "ends": 1}
    return pd.DataFrame(columns | {"state": state} | rest | more)


def alone(plan, column="mean_reward"):
    return plan.values[column][1:].tolist()


def test_agents_who_take_one_action_keep_their_own_results():
    plan = plan_from_logs(SAME)
    assert alone(plan) == pytest.approx([2.7, 5.1]) == alone(plan, "logged_mean")
    assert plan.states["agent"].tolist() == ["AI", "person"]
    assert 0 < plan.low < 3.2 < plan.high
    assert set(plan.transitions["agent"]) == {"AI", "person"}
    assert evaluate(plan.team.cost_task(), plan.policy).reward == pytest.approx(8.4, abs=0.4)


def test_hard_tickets_are_not_held_against_the_person():
    plan = plan_from_logs(ROUTED)
    assert plan.features == ["hard"]
    assert alone(plan) == pytest.approx([2.0, 5.0], abs=0.25)
    assert set(plan.states["agent"]) == {"person"} and plan.gain == plan.high == 0
    assert alone(plan_from_logs(ROUTED, features=[])) == pytest.approx(alone(plan, "logged_mean"))


def test_routing_by_a_smooth_mix_of_columns_is_allowed_for():
    rng = np.random.default_rng(1)
    x, y, idle = rng.normal(size=(3, 3000))
    person = rng.random(3000) < stats.logistic.cdf(x + y)
    reward = person - 2 * x - y**2 + rng.normal(size=3000)
    plan = plan_from_logs(one_step(person, reward, x=x, y=y, idle=idle))
    row = plan.states.iloc[0]
    assert row["agent"] == "person" and 0.7 < row["low"] < 1 < row["high"] < 1.3


@pytest.mark.parametrize("rule", [lambda x, y: x > 0.3, lambda x, y: x + y > 0])
def test_nothing_is_claimed_where_an_agent_is_never_sent(rule):
    """The agents are equal, and the AI seems far better."""
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(2, 1500))
    plan = plan_from_logs(
        one_step(rule(x, y), 1 * (rng.random(1500) > 0.2 + 0.5 * rule(x, y)), x=x, y=y)
    )
    assert plan.states["evidence"].tolist() == ["too thin"]
    assert plan.values["mean_reward"].isna().all() and plan.low <= 0
    truth = 0.8 - 0.5 * rule(x, y).mean()
    assert (plan.values["low"] < truth).all() and (truth < plan.values["high"]).all()


def test_what_was_written_after_the_step_is_not_allowed_for():
    rng, person = np.random.default_rng(3), SAME["agent"] == "person"
    later = {
        "happy": np.where(SAME["reward"] > 0, "yes", "no"),
        "response_time": 20 * person + rng.random(800),
        "sureness": pd.Series(rng.random(800)).where(person),
        "ticket": (1000 + 400 * person + SAME["episode"].rank(method="first") // 2).astype(int),
    }
    plan = plan_from_logs(SAME.assign(**later))
    assert plan.features == [] and plan.gain == plan_from_logs(SAME).gain
    assert [name for name in later if f"'{name}' is not used" in " ".join(plan.warnings)] == [
        *later
    ]


@pytest.mark.parametrize("column", ["participant", "Worker ID", "handled_by"])
def test_people_are_the_sample(column):
    """Each numbers their own episodes. The interval is the t interval of their ten means."""
    rng, who = np.random.default_rng(4), np.arange(2000) // 100
    reward = rng.normal(size=2000) + np.append(rng.normal(size=10), [0] * 10)[who]
    names = np.where(who < 10, np.char.add("p", who.astype(str)), "")
    episode = np.where(who < 10, np.arange(2000) % 100, np.arange(2000))
    plan = plan_from_logs(one_step(who < 10, reward, episode=episode, **{column: names}))
    means = reward[:1000].reshape(10, 100).mean(axis=1)
    interval = stats.t.interval(0.95, 9, means.mean(), stats.sem(means))
    assert plan.people == 10
    assert plan.values.loc[2, ["low", "high"]].tolist() == pytest.approx(interval, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_clear_is_an_interval_above_zero_that_allows_for_all_states(seed):
    rng = np.random.default_rng(seed)
    person, state = rng.random(4000) < 0.5, rng.integers(20, size=4000)
    logs = one_step(person, rng.normal(size=4000) + person * (state - 10) / 12, state)
    states = plan_from_logs(logs, seed=seed).states
    assert ((states["evidence"] == "clear") == (states["low"] > 0)).all()
    assert (states["high"] > 0).all() and 4 < (states["low"] > 0).sum() < 16
    errors = np.sqrt((logs.groupby(["state", "agent"])["reward"].sem() ** 2).groupby("state").sum())
    margins = (states["high"] - states["advantage"]).to_numpy()
    ratios = margins / (stats.norm.isf(0.025 / 20) * errors.to_numpy())
    assert 1 < ratios.min() < ratios.max() < 1.25  # no agent counts as steadier than both together


def test_a_short_run_of_successes_is_not_clear():
    reward = np.append(np.ones(10), np.arange(1000) % 10 < 7)
    plan = plan_from_logs(one_step(np.arange(1010) < 10, reward))
    assert plan.states["low"].iloc[0] < 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["reward"]}, "its own meaning"),
        ({"features": ["tough"]}, "no column 'tough'"),
        ({"people": "who"}, "no column 'who'"),
        ({"step_costs": {"robot": 1}}, "the agents are AI, person"),
        ({"step_costs": [1]}, "Give 2 step costs"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        plan_from_logs(SAME, **options)


def test_cifar10h_with_the_label_as_the_action(shared_data):
    cases = pd.read_csv(shared_data / "cifar10h/cases.csv")
    state = pd.qcut(cases["confidence"].rank(method="first"), 10, labels=False)
    logs = [
        one_step(name == "person", 1 * (cases[name] == cases["truth"]), state, action=cases[name])
        for name in ("model", "person")
    ]
    plan = plan_from_logs(pd.concat(logs))
    assert alone(plan) == pytest.approx([0.939, 0.953], abs=0.0005)
    assert 0.01 < plan.low < 0.018 < plan.high


def test_a_person_who_is_only_called_in_when_the_ai_has_failed_is_not_compared():
    """They are equal, but what is left for the second step is hard."""
    rng = np.random.default_rng(5)
    solved = rng.random((2, 600)) < rng.choice([0.2, 0.95], 600)
    first, second = (one_step(n, 1 * own, "open", step=n + 1) for n, own in enumerate(solved))
    first = first.assign(ends=1 * solved[0], next_state=np.where(solved[0], "closed", "open"))
    plan = plan_from_logs(pd.concat([first, second[~solved[0]]]))
    assert plan.states["evidence"].tolist() == ["too thin"]
