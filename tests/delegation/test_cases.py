import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import whodecides
from whodecides import InputError
from whodecides.cli import app
from whodecides.delegation import load_rule, plan_from_cases
from whodecides.delegation.cases import ibl, learning
from whodecides.delegation.cases.features import Feature

AGENTS = ["person", "model"]


def made(size=600, seed=0):
    """The person is right on 80 %. The model is on 40 % up to a confidence of 0.3, then on 98 %."""
    rng = np.random.default_rng(seed)
    truth, confidence = rng.choice(["cat", "dog"], size), rng.random(size).round(3)
    chances = {"person": 0.8, "model": np.where(confidence > 0.3, 0.98, 0.4)}
    answers = {a: np.where(rng.random(size) < p, truth, "bird") for a, p in chances.items()}
    return pd.DataFrame({"truth": truth, "confidence": confidence} | answers)


CASES = made()


@pytest.fixture(scope="module", autouse=True)
def less_work():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learning, "_TREES", 5)
        patch.setattr(ibl, "CHECKS", (10, 2000))
        yield


def planned(cases=CASES, **options):
    return plan_from_cases(cases, AGENTS, **{"truth": "truth", "features": "confidence"} | options)


@pytest.fixture(scope="module")
def plan():
    return planned()


def test_a_threshold_is_found_and_says_what_it_does(plan):
    before, cut = str(plan.rule).removesuffix(", and otherwise to model.").rsplit(" ", 1)
    assert before == "Send a case to person if confidence is at most"
    assert float(cut) == pytest.approx(0.3, abs=0.03)
    new = pd.DataFrame({"Confidence": [float(cut), float(cut) + 1e-9, None]}, index=[7, 5, 3])
    assert plan.rule.assign(new).to_dict() == {7: "person", 5: "model", 3: "model"}
    assert 0 < plan.low < 0.926 - 0.806 < plan.high
    assert "in 'person', such as 'bird', are never the truth" in plan.warnings[0]


def test_the_others_are_plain_means_with_t_intervals(plan):
    right = CASES[AGENTS].eq(CASES["truth"], axis=0).astype(float)
    values = plan.values.set_index("controller")[["mean_reward", "low", "high"]]
    rows = {f"{a} alone": right[a] for a in AGENTS} | {"coin": right.mean(axis=1)}
    for name, own in (rows | {"oracle": right.max(axis=1)}).items():
        interval = stats.t.interval(0.95, 599, own.mean(), own.sem())
        assert values.loc[name].tolist() == pytest.approx([own.mean(), *interval])
    curve = plan.curve.query("agent == 'person'").set_index("share")["mean_reward"]
    assert [curve[1], curve[0]] == pytest.approx(right.mean().tolist())
    assert curve.idxmax() == pytest.approx(0.3, abs=0.051)


def test_the_ibl_manager_starts_as_a_coin_and_learns(plan):
    first, last = plan.ibl["mean_reward"]
    assert first < 0.85 < last < plan.values["high"][0]


def test_a_budget_caps_a_share_and_a_cost_prices_it():
    capped = planned(budget={"person": 0.1})
    assert 0.08 < (capped.rule.assign(CASES) == "person").mean() <= 0.1
    assert capped.low < 0.1 * (0.8 - 0.4) < capped.high
    dear = planned(step_costs={"person": 0.6})
    assert str(dear.rule) == "Send every case to model." and dear.gain == dear.high == 0
    assert dear.values["mean_reward"][1] == pytest.approx(0.2, abs=0.04)


def test_cases_that_one_agent_saw_are_weighted_by_who_was_sent_them():
    """The person is sent most of the model's bad cases, by a column that is no feature."""
    cases, rng = made(2000).assign(noise=np.arange(2000) % 7), np.random.default_rng(1)
    sent = rng.random(2000) < np.where(cases["confidence"] > 0.3, 0.2, 0.8)
    cases = cases.assign(person=cases["person"][sent], model=cases["model"][~sent])
    plan = planned(cases, features="noise")
    assert (cases["model"] == cases["truth"])[~sent].mean() > 0.9
    assert plan.values["mean_reward"][1:3].tolist() == pytest.approx([0.8, 0.806], abs=0.04)
    assert "oracle" not in plan.values["controller"].tolist() and plan.low <= 0


def test_an_agent_gets_no_kind_of_case_that_it_never_saw():
    low = CASES["confidence"] <= 0.5
    plan = planned(CASES.assign(person=CASES["person"][low], model=CASES["model"][~low]))
    assert ((plan.rule.assign(CASES) == "person") == low).mean() > 0.99
    assert plan.values["mean_reward"][1:3].isna().all() and plan.low < 0 and np.isnan(plan.gain)


def test_cases_that_recur_cannot_be_learned_by_heart():
    """Confidence is noise here, but it tells the 30 questions apart, and 20 people answer each."""
    rng, question = np.random.default_rng(2), np.arange(600) % 30
    cases = pd.DataFrame({"question": question, "participant": np.arange(600) // 30})
    cases = cases.assign(confidence=rng.random(30)[question], model=(question % 3 > 0) * 1)
    plan = planned(cases.assign(person=1 * (rng.random(600) < 0.67)), truth=None)
    assert (plan.cases, plan.people) == (30, 20) and plan.low <= 0
    assert plan.values["high"][2] - plan.values["low"][2] > 0.3


def test_three_agents_estimate_a_quantity_by_category():
    rng = np.random.default_rng(3)
    cases = pd.DataFrame({"price": rng.normal(50, 9, 600), "kind": rng.choice(list("abc"), 600)})
    for name in "abc":
        cases[name] = cases["price"] + rng.normal(size=600) * np.where(cases["kind"] == name, 1, 4)
    plan = plan_from_cases(cases, list("abc"), truth="price")
    assert (plan.rule.assign(cases) == cases["kind"]).all() and "kind is " in str(plan.rule)
    assert plan.values["low"][0] < -np.sqrt(2 / np.pi) < plan.values["high"][0]


def test_the_command_saves_a_rule_that_assigns_new_cases(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    CASES.rename(columns={"person": "<b>Ann"}).to_csv("cases.csv", index=False)
    Path("new.csv").write_text("id;confidence\n007;0,05\n008;0,9\n009;\n")
    options = "--agents <b>Ann,model --truth truth --budget <b>Ann=0.2 --step-costs <b>Ann=0.1"
    app(f"manage --cases cases.csv {options} --out plan".split(), standalone_mode=False)
    assert "Send a case to <b>Ann if confidence is at most 0.2" in capsys.readouterr().out
    assert "<b>Ann" not in Path("plan/report.html").read_text()
    values = pd.read_csv("plan/values.csv", index_col="controller")
    assert values.index.tolist() == ["plan", "<b>Ann alone", "model alone", "coin", "oracle"]
    assert values["mean_reward"].iloc[1] == pytest.approx(
        CASES.eval("person == truth").mean() - 0.1
    )
    assert len(pd.read_csv("plan/curve.csv")) == 2 * 21
    app(["manage", "--cases", "new.csv", "--rule", "plan", "--out", "new"], standalone_mode=False)
    assert "1 of the cases have no value" in capsys.readouterr().err
    assigned = pd.read_csv("new/assignments.csv", dtype=str, index_col="id")["agent"]
    assert assigned.to_dict() == {"007": "<b>Ann", "008": "model", "009": "model"}
    with pytest.raises(InputError, match="would replace the rule's report"):
        app(
            ["manage", "--cases", "new.csv", "--rule", "plan", "--out", "plan"],
            standalone_mode=False,
        )
    with pytest.raises(InputError, match="--truth does not go with --rule"):
        whodecides.manage(cases="new.csv", rule="plan", truth="truth")


def test_a_rule_of_format_1_opens():
    rule = load_rule(Path(__file__).parent / "format1" / "rule.json")
    assert rule.assign(pd.DataFrame({"confidence": [0.8, 0.9]})).tolist() == ["person", "model"]


def lesson_of(seed, budget=(1, 1, 1)):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(300, 2)) * [1, 1e3] + [0, 1e9]
    rewards = rng.normal(size=(300, 3)) + stats.zscore(table) @ rng.normal(size=(2, 3))
    features = [Feature(column=name, kind="number") for name in "xy"]
    agents, rewards = "abc"[: len(budget)], rewards[:, : len(budget)]
    return learning.Lesson(agents, features, np.array(budget), table, rewards, np.arange(300), seed)


@pytest.mark.parametrize("number", range(len(learning.LEARNERS)))
def test_every_form_keeps_its_budgets_and_comes_back_from_its_file(number, tmp_path):
    lesson = lesson_of(number, (0.1, 1, 0.2))
    rule, cases = learning.LEARNERS[number](lesson), pd.DataFrame(lesson.table, columns=["x", "y"])
    learning.plainly(rule, lesson).save(tmp_path / "rule.json")
    assigned = load_rule(tmp_path).assign(cases)
    assert assigned.tolist() == ["abc"[n] for n in rule._choices(lesson.table)]
    assert (assigned == "a").mean() <= 0.1 and (assigned == "c").mean() <= 0.2


def test_a_sum_does_what_its_words_say():
    lesson = lesson_of(0, (1, 0.3))
    rule = learning.plainly(learning.weighted_sum(False, lesson), lesson)
    words = str(rule).removeprefix("Send a case to b if ").split(" is above 0")[0]
    cases = pd.DataFrame(lesson.table, columns=["x", "y"])
    by_hand = cases.eval(words.replace("−", "-").replace("×", "*")) > 0
    assert by_hand.equals(rule.assign(cases) == "b") and by_hand.mean() == 0.3


@pytest.mark.parametrize("seed", range(3))
def test_the_threshold_is_the_best_of_all(seed):
    lesson = lesson_of(seed)
    table, rewards = lesson.table, lesson.rewards
    sides = [column <= cut for column in table.T for cut in column]
    best = max(rewards[side].sum(0).max() + rewards[~side].sum(0).max() for side in sides)
    choice = learning.threshold(lesson)._choices(table)
    assert rewards[np.arange(300), choice].sum() == pytest.approx(best)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rule: rule.update(version=2), "later version"),
        (lambda rule: rule["trees"][0].update(left=[0, -1, -1]), "damaged"),
        (lambda rule: rule.update(features=[]), "damaged"),
        (lambda rule: rule.clear(), "not a rule"),
    ],
)
def test_a_faulty_rule_is_refused(plan, change, message, tmp_path):
    change(stored := plan.rule.model_dump())
    (tmp_path / "rule.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=message):
        load_rule(tmp_path)


@pytest.mark.parametrize(
    ("cases", "options", "message"),
    [
        (CASES, {"features": "truth"}, "not known before"),
        (CASES, {"features": "sureness"}, "no column 'sureness'"),
        (CASES, {"truth": None}, "Name the truth"),
        (CASES, {"budget": {"person": 10}}, "a share from 0 to 1"),
        (CASES, {"budget": {"person": 0.5, "model": 0.5}}, "Give it no budget"),
        (CASES, {"budget": {"human": 0.5}}, "the agents are person, model"),
        (CASES.assign(model=1), {}, "are not written like 'truth'"),
        (CASES[:10], {}, "has a result for 10 cases"),
        (CASES.drop(columns="confidence"), {"features": None}, "No column says anything"),
        (CASES.assign(confidence=["high", *CASES["confidence"][1:]]), {}, "among numbers"),
    ],
)
def test_faulty_cases_are_refused(cases, options, message):
    with pytest.raises(InputError, match=message):
        planned(cases, **options)


@pytest.mark.slow
@pytest.mark.parametrize(("budget", "target"), [(None, 0.972), ({"person": 0.1}, 0.965)])
def test_cifar10h(shared_data, budget, target):
    plan = planned(shared_data / "cifar10h/cases.csv", budget=budget)
    assert plan.rule.form == "threshold"
    assert plan.values["mean_reward"][0] == pytest.approx(target, abs=0.002)


@pytest.mark.slow
def test_two_features_that_matter_only_together_are_found():
    rng = np.random.default_rng(4)
    cases = pd.DataFrame(rng.uniform(-1, 1, (5000, 3)), columns=["x", "y", "confidence"])
    better = cases["x"] * cases["y"] > 0
    for name, own in zip(AGENTS, (better, ~better), strict=True):
        cases[name] = 1 * (rng.random(5000) < 0.6 + 0.3 * own)
    rule = plan_from_cases(cases, AGENTS).rule
    assert ((rule.assign(cases) == "person") == better).mean() > 0.95
