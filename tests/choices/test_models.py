"""Each model's likelihood against a plain loop, and its free runs against its likelihood."""

import weakref

import numpy as np
import pandas as pd
import pytensor
import pytest
from scipy.special import logit, softmax

import whodecides as wd
from whodecides import ChoiceModel, InputError, Parameter
from whodecides.choices.analysis import best_guesses, problem_on, simulated
from whodecides.choices.models import model_on
from whodecides.inference.likelihood.graph import in_order
from whodecides.inference.sampling.target import Density, Target, first_coordinates
from whodecides.inference.settings import Question
from whodecides.learning import trace

OFFERS = ["ABC", "AB", "BC", "ABC"]
VALUES = {
    "delta": {"sensitivity": 1.3, "learning_rate": 0.35, "stickiness": -0.6},
    "stay": {"win_stay": 1.1, "lose_shift": 0.7},
    "constant": {"bias_2": 0.8, "bias_3": -0.5},
    "ibl": {"decay": 0.63, "noise": 0.31, "lapse": 0.15, "stickiness": 0.9},
}
SHORT = {
    "sampler": {"chains": 2, "tune": 200, "draws": 300, "second_try": 1},
    "predictive_runs": 40,
}


@pytest.fixture(scope="module")
def table(bandit):
    """With changing offers, missed trials, and trials without feedback."""
    rows = bandit(3, 40, lambda p, t: {k: {"A": 0.7, "B": 0.4, "C": 0.2}[k] for k in OFFERS[t % 4]})
    rows["offer"] = np.array(OFFERS)[rows["trial"] % 4]
    rows["outcome"] = (3.0 * rows["outcome"] + 1).mask(rows["trial"] % 11 == 0)
    return rows.assign(choice=rows["choice"].mask(rows["trial"] % 13 == 0))


def chances(problem, values):
    """Of each response that was made, and of the best option, by the compiled likelihood."""
    patterns = len(problem.layout.pattern_rows)
    scaled = {
        n: np.full(patterns, problem.parameters[n].to_scale(values[n])) for n in problem.parameters
    }
    scores, means = problem.likelihood.by_row(scaled)
    return np.exp(scores), means


def by_hand(table, name, delay):
    own, outcomes = VALUES[name], table["outcome"].where(table["choice"].notna())
    for _, rows in table.assign(outcome=outcomes).groupby("participant"):
        value, last, won = dict.fromkeys("ABC", 0.0), None, None
        for row in rows.itertuples():
            made = isinstance(row.choice, str)
            if name == "delta":
                z = {
                    k: own["sensitivity"] * value[k] + own["stickiness"] * (k == last)
                    for k in value
                }
            elif name == "stay":
                pull = {True: own["win_stay"], False: -own["lose_shift"], None: 0}[won]
                z = {k: pull * (k == last) for k in value}
            else:
                z = {"A": 0, "B": own["bias_2"], "C": own["bias_3"]}
            if made:
                yield softmax([z[k] for k in row.offer])[row.offer.index(row.choice)]
                last, won = row.choice, None
            for seen in rows[rows["trial"] == row.trial - delay].dropna().itertuples():
                relative = (seen.outcome - outcomes.mean()) / outcomes.std(ddof=0)
                value[seen.choice] += 0.35 * (relative - value[seen.choice])
                won = relative > 0 if made else won


@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize("name", ["delta", "stay", "constant"])
def test_the_likelihood_is_that_of_a_plain_loop(read, table, name, delay):
    problem = read(table, delay=delay).problem(name)
    assert not problem.tabulated_since
    assert chances(problem, VALUES[name])[0] == pytest.approx(list(by_hand(table, name, delay)))


@pytest.mark.parametrize("options", ["ABC", "AB"])
def test_the_table_is_direct_tracing_between_its_knots(read, table, bandit, options):
    rows = (
        table
        if options == "ABC"
        else bandit(3, 40, lambda p, t: {"A": 0.7, "B": 0.4}).assign(offer="AB")
    )
    own, largest = VALUES["ibl"], rows["outcome"].max()
    listed = rows.assign(offer=rows["offer"].map(list))
    setting = {name: own[name] for name in ("decay", "noise", "lapse")}
    direct = trace(
        listed,
        options="offer",
        default_utility=1.1 * largest,
        draws=20_000,
        per_trial=True,
        **setting,
    )
    last = rows.assign(
        last=rows.groupby("participant")["choice"].transform(lambda c: c.ffill().shift())
    )
    direct = direct.merge(last[["participant", "trial", "last"]])
    odds = direct["probability"] * np.exp(own["stickiness"] * (direct["option"] == direct["last"]))
    expected = odds / odds.groupby([direct["participant"], direct["trial"]]).transform("sum")
    made, best = chances(read(rows).problem("ibl"), own)
    is_best = direct["option"] == direct.groupby(["participant", "trial"])["option"].transform(
        "min"
    )
    for ours, theirs in ((made, expected[direct["chosen"]]), (best, expected[is_best])):
        assert np.sqrt(((ours - theirs) ** 2).mean()) < 0.016  # the most for 1,000 draws


@pytest.mark.parametrize("options", ["AB", "ABC"])
def test_trials_side_by_side_give_what_people_side_by_side_give(read, bandit, options):
    rows = bandit(3, 75, lambda p, t: dict.fromkeys(options, 0.5))
    problem = read(rows.assign(choice=rows["choice"].mask(rows.index == 100)), draws=50).problem(
        "ibl"
    )
    rng = np.random.default_rng(1)
    point, half = problem.layout.draw_from_prior(rng, 1)[0] / 2, rng.random(len(rows)) < 0.5
    targets = [Target(problem, each) for each in (None, half, ~half)]
    assert [each.likelihood.program.abreast for each in targets] == [True, False, False]
    whole, *parts = (each.likelihood.by_row(problem.scaled_at(point)) for each in targets)
    assert whole[:, half[problem.scored]] == pytest.approx(parts[0])
    assert whole[:, ~half[problem.scored]] == pytest.approx(parts[1])

    def slopes(target):
        by_input = target.likelihood.with_gradient(target.inputs.at(point))[1]
        return np.bincount(target.likelihood.slots, by_input)

    assert slopes(targets[0]) == pytest.approx(slopes(targets[1]) + slopes(targets[2]))


@pytest.mark.parametrize("name", VALUES)
def test_free_runs_choose_as_often_as_the_likelihood_says(read, table, name):
    many = pd.concat(table.assign(participant=table["participant"] + str(n)) for n in range(20))
    model = read(many, delay=1, draws=200, noise=0.31).models[name]
    task = simulated(model, VALUES[name], np.random.default_rng(1))
    problem = problem_on(model_on(name, task), Question())
    chance, took = chances(problem, VALUES[name])[1], task.response[problem.scored] == 0
    for part in np.array_split(np.argsort(chance, kind="stable"), 4):
        assert abs((took - chance)[part].sum()) < 3.5 * np.sqrt(chance[part] @ (1 - chance[part]))


def test_the_tables_of_earlier_studies_are_freed(read, table):
    tables = []
    for _ in range(8):
        problem = read(table, draws=10).problem("ibl")
        nodes = in_order(problem.beliefs.cues[0])
        tables += [weakref.ref(next(each.value for each in nodes if each.op == "corner"))]
    assert [each() is None for each in tables[:3]] == [True] * 3 and tables[-1]()


def test_a_simulated_study_keeps_the_scale_on_which_it_was_played(read, bandit):
    rows = bandit(3, 40, lambda p, t: {"A": 0.9, "B": 0.1})
    rng, model = np.random.default_rng(1), read(rows).models["constant"]
    task = simulated(model, {"bias": 5}, rng)
    assert task.outcome.mean() < 0.3 < 0.6 < rows["outcome"].mean()
    assert task.usual == pytest.approx(rows["outcome"].mean())
    assert task.payoff_sd == pytest.approx(rows["outcome"].std(ddof=0))


def test_base_rates_are_each_persons_in_each_problem(read, bandit):
    rows = bandit(3, 40, lambda p, t: {"A": 0.5, "B": 0.5}).assign(problem=lambda t: t["trial"] % 2)
    groups = read(rows).problem("constant").layout.linear["bias"].groups
    assert sorted(len(each.members) for each in groups) == [2, 3, 6]


def test_a_best_guess_by_hand():
    beliefs = pd.DataFrame({"chance_1": [0.5, 0.2, 0.4, 0.45], "chance_2": [0.5, 0.4, 0.3, 0.35]})
    beliefs = beliefs.assign(chance_3=1 - beliefs.sum(axis=1), elpd=np.log([0.5, 0.2, 0.4, 0.3]))
    assert best_guesses(beliefs, [0, 0, 0, 0]).tolist() == [0.5, 0, 1, 0]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["delta", "ibl"])
def test_pymc_has_the_same_density(read, table, name):
    from whodecides.inference.sampling.pymc_model import log_posterior

    target = Target(read(table, draws=50).problem(name))
    point = 0.3 * target.layout.draw_from_prior(np.random.default_rng(2), 1)[0]
    with pytensor.config.change_flags(cxx="", mode="FAST_COMPILE"):
        theirs = log_posterior(target, mode="FAST_COMPILE")(point)[1]
    assert Density(target, first_coordinates(target.layout)).log_posterior(point)[
        1
    ] == pytest.approx(theirs)


class Cheap(ChoiceModel):
    parameters = {"thrift": Parameter(1)}  # noqa: RUF012

    def cues(self, trial):
        return [-trial["price"]]

    @staticmethod
    def weights(values):
        return [values["thrift"]]


def test_a_model_of_ones_own_reads_an_options_attribute(read, bandit):
    rows = bandit(2, 20, lambda p, t: {"A": 0.5, "B": 0.5})
    rows = rows.assign(price_a=rows["trial"] % 3, price_b=rows["trial"] % 4)
    gap = np.where(rows["choice"] == "A", 1, -1) * (rows["price_b"] - rows["price_a"])
    problem = read(rows, [Cheap], attributes="price").problem("Cheap")
    assert logit(chances(problem, {"thrift": 0.4})[0]) == pytest.approx(0.4 * gap.to_numpy())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"parameters": None}, "needs `parameters`"),
        ({"cues": ChoiceModel.cues}, "needs a method `cues"),
        ({"cues": lambda self, trial: [trial["outcome"]]}, "It is in `outcome`"),
        ({"cues": lambda self, trial: [np.ones(self.people)] * 2}, "one weight for each"),
        ({"cues": lambda self, trial: [np.ones(self.people)]}, "no parameter left"),
        ({"name": "ibl"}, "`ibl` is taken"),
    ],
)
def test_a_flawed_model_is_refused(read, table, changes, message):
    with pytest.raises(InputError, match=message):
        _ = read(table, [type("Mine", (Cheap,), changes)]).plan


@pytest.mark.slow
def test_on_real_choices_delta_and_stay_beat_base_rates(shared_data):
    rows = pd.read_csv(shared_data / "dan2019/choices.csv").query("participant <= 'p060'")
    found = wd.trace(rows, models="delta,stay,constant", settings=SHORT, recovery=False, cores=1)
    scores = found.prediction.set_index("model")
    assert (
        scores["log_likelihood"][["delta", "stay"]] > scores["log_likelihood"]["constant"] + 0.03
    ).all()
    commoner = rows.groupby("participant")["choice"].agg(lambda own: own.value_counts().max()).sum()
    assert scores["predicted"]["constant"] == pytest.approx(commoner / len(rows), abs=0.03)
