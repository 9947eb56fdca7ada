"""What random programs cannot compare: randomness, plots, and where PyIBL is wrong."""

import copy
import inspect
import math
import pickle
import random

import numpy as np
import pandas as pd
import pyibl as theirs
import pytest
from scipy import stats

from whodecides import pyibl


def choices_of(agent, trials=40):
    made = []
    for trial in range(trials):
        made.append(agent.choose("ab"))
        agent.respond(1 if made[-1] == "a" else 2 * (trial % 2))
    return made


def activations(agent, options):
    agent.details = True
    agent.choose(options)
    return [option["activations"] for option in agent.details[0]]


def test_it_offers_all_of_pyibls_names():
    functions = inspect.getmembers(theirs, inspect.isfunction)
    own = {name for name, each in functions if each.__module__ == "pyibl" and name[0] != "_"}
    assert set(pyibl.__all__) == {*theirs.__all__, *own}
    for name in own:
        arguments = [list(inspect.signature(getattr(m, name)).parameters) for m in (pyibl, theirs)]
        assert arguments[0] == arguments[1]
    for name in ("Agent", "DelayedResponse"):
        public = {each for each in dir(getattr(theirs, name)) if not each.startswith("_")}
        assert public <= set(dir(getattr(pyibl, name)))


def test_random_seed_repeats_a_run_also_on_an_older_agent():
    agent, runs = pyibl.Agent(default_utility=3), []
    for seed in (1, 1, 2):
        random.seed(seed)
        agent.reset()
        runs.append(choices_of(agent))
    random.seed(1)
    assert runs[0] == runs[1] == choices_of(pyibl.Agent(default_utility=3)) != runs[2]


def test_noise_is_logistic_and_independent_between_agents_options_and_copies():
    random.seed(1)
    agent = pyibl.Agent(noise=0.5, mismatch_penalty=1)
    agent.similarity(None, True)
    for outcome in range(3000):
        agent.populate("a", outcome)
    twins = copy.deepcopy(agent), pickle.loads(pickle.dumps(agent)), agent
    noise = np.array(
        [[i["activation_noise"] for i in o] for each in twins for o in activations(each, "ab")]
    )
    assert stats.kstest(noise.ravel(), "logistic", (0, 0.5)).pvalue > 0.001
    related = np.corrcoef([*noise, np.roll(noise[0], 1)]) - np.eye(7)
    assert abs(related).max() < 4 / math.sqrt(3000)


def test_fixed_noise_holds_across_the_options_of_one_choice():
    agent, draws = pyibl.Agent(mismatch_penalty=1, fixed_noise=True), []
    agent.similarity(None, True)
    agent.populate("ab", 1)
    for _ in range(2):
        draws += [[i["activation_noise"] for i in o[:2]] for o in activations(agent, "ab")]
        agent.respond(0)
    assert draws[0] == draws[1] != draws[2] == draws[3]
    assert draws[0][0] != draws[0][1]


def test_ties_are_broken_evenly():
    random.seed(1)
    made = [pyibl.Agent(default_utility=1).choose("abc") for _ in range(900)]
    assert stats.chisquare([made.count(option) for option in "abc"]).pvalue > 0.001


@pytest.mark.parametrize(
    ("times", "k", "expected"),
    [
        (range(1, 5), 2, 1.057332),  # PyIBL 5.2.2 gives 1.022056
        ([3, 4, 1, 2], 2, 1.057332),
        (range(1, 101), 5, 2.931702),
        (range(10001, 10101), 5, 2.931702),
        (range(1, 5), 4, 1.024053),
        (range(1, 5), True, math.log(4 / 0.5) - 0.5 * math.log(4)),
    ],
)
def test_optimized_learning_follows_petrovs_formula(times, k, expected):
    agent = pyibl.Agent(optimized_learning=k)
    agent.advance(max(times))
    for number, time in enumerate(times):
        agent.populate("a", 1, time)
        if number == 2:
            agent.similarity(None, True)  # regroups the memory
    [[instance]] = activations(agent, "a")
    assert instance["base_level_activation"] == pytest.approx(expected, abs=1e-6)


def test_extreme_activations_still_blend():
    agent = pyibl.Agent(noise=0, temperature=0.01, decay=400)
    agent.populate("a", 1)
    agent.advance(1000)
    agent.populate("a", 2, 1)
    [[older, newer]] = activations(agent, "a")
    assert older["base_level_activation"] == pytest.approx(-400 * math.log(1000))
    assert older["retrieval_probability"] == pytest.approx(0.999**40_000, rel=1e-6)
    assert newer["retrieval_probability"] == pytest.approx(1)


def test_a_removed_similarity_takes_its_weight_along():
    agent = pyibl.Agent("x y", default_utility=1)
    agent.similarity("x y", True, 0.6)
    with pytest.raises(RuntimeError, match=r"sum to 1\.2"):
        agent.choose([[1, 2]])
    agent.similarity("x")
    assert agent.choose([[1, 2]]) == [1, 2]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda lib: lib.Agent(["a", "a"]),
        lambda lib: lib.Agent(name=3),
        lambda lib: lib.Agent(decay=1, optimized_learning=2),
        lambda lib: lib.Agent(optimized_learning=0.5),
        lambda lib: lib.Agent().choose(),
        lambda lib: lib.Agent().choose([None]),
        lambda lib: lib.Agent().choose([[1]]),
        lambda lib: lib.Agent("x").choose([3]),
        lambda lib: lib.Agent("x").choose([[[1]]]),
        lambda lib: lib.Agent().choose("a"),
        lambda lib: lib.Agent().respond(1),
        lambda lib: lib.Agent().populate("a", "much"),
        lambda lib: lib.Agent("x").similarity("x", 3),
        lambda lib: lib.Agent("x").similarity("x", True, 2),
        lambda lib: lib.Agent().plot("bv"),
        lambda lib: setattr(lib.Agent(), "details", 2),
        lambda lib: setattr(lib.Agent(), "noise_distribution", 2),
        lambda lib: lib.positive_linear_similarity(0, 1),
        lambda lib: lib.bounded_linear_similarity(1, 1),
    ],
)
def test_errors_have_pyibls_type(misuse):
    with pytest.raises(Exception) as expected:
        misuse(theirs)
    with pytest.raises(expected.type):
        misuse(pyibl)


@pytest.mark.parametrize("answer", [-0.1, 1.1, math.nan])
def test_a_similarity_out_of_range_is_refused(answer):
    agent = pyibl.Agent(mismatch_penalty=1)
    agent.similarity(None, lambda x, y: answer if "b" in (x, y) else 0.5)
    agent.populate("ab", 1)
    with pytest.raises(ValueError, match="'b' and 'c'"):
        agent.choose("c")


def test_the_trace_prints_each_instance(capsys):
    agent = pyibl.Agent(["id"], noise=0, temperature=1, decay=1)
    agent.populate([["a"]], 6)
    agent.advance(2)
    agent.populate([["a"]], 0, 1)
    agent.trace = True
    agent.choose([["a"]])
    lines = capsys.readouterr().out.splitlines()
    assert lines[1] == "id: a → 2.0 @ time=2"
    assert [float(cell) for cell in lines[5].split("|")[5:-1]] == pytest.approx(
        [6, -math.log(2), 0, -math.log(2), 1 / 2, 1 / 3]
    )


def test_plots_average_over_participants(tmp_path):
    agent = pyibl.Agent(noise=0, temperature=1, decay=0)
    agent.populate("a", 4), agent.populate("b", 3)
    agent.aggregate_details = True
    for outcome in (0, 4):  # the first then values `a` at 2 and switches
        agent.reset(True)
        for _ in range(2):
            agent.choose("ab")
            agent.respond(outcome)

    def drawn(kind, **options):
        lines = agent.plot(kind, show=False, **options).axes[0].lines
        return {line.get_label(): list(line.get_ydata()) for line in lines}

    assert drawn("choice") == {"a": [1, 0.5], "b": [0, 0.5]}
    assert drawn("bv", exclude=["b"]) == {"a": [4, 3]}
    assert drawn("probability", include=["a"], min=1) == {"a, 4": [1, 0.75]}
    assert drawn("baselevel", earliest=2, max=0) == {"a, 0": [0]}
    agent.plot("activation", filename=tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    for kind in ("mismatch", "x.similarity", "other"):
        with pytest.raises(ValueError, match=kind):
            drawn(kind)


def run_of(library, participants, seed):
    agent, rng = library.Agent("side size", noise=0, temperature=1), random.Random(seed)
    agent.populate([["a", 1]], 5.1), agent.populate([["b", 2]], 5)
    agent.aggregate_details = True
    for _ in range(participants):
        agent.reset(True)
        for _ in range(8):
            agent.choose([["a", 1], ["b", 2]])
            agent.respond(rng.choice([0, 3, 9]))
    return agent


def means(figure):
    return {line.get_label(): pytest.approx(line.get_ydata()) for line in figure.axes[0].lines}


@pytest.mark.parametrize("kind", ["choice", "bv", "probability", "activation"])
def test_df_plot_of_pyibls_table_is_the_agents_plot(kind):
    table, options = run_of(theirs, 6, 1).aggregate_details, {"earliest": 2, "show": False}
    lines = pyibl.df_plot(table, kind, **options).axes[0].lines
    drawn = {line.get_label(): line.get_ydata() for line in lines}
    assert len(drawn) >= 2
    assert drawn == means(run_of(pyibl, 6, 1).plot(kind, **options))


@pytest.mark.parametrize("kind", ["choice", "bv"])
def test_df_plot_counts_each_participant_of_joined_runs_once(kind):
    def drawn(figure):
        return np.array([line.get_ydata() for line in figure.axes[0].lines])

    few, many = run_of(pyibl, 2, 1), run_of(pyibl, 6, 2)
    joined = pd.concat([few.aggregate_details, many.aggregate_details])
    expected = (drawn(few.plot(kind, show=False)) + 3 * drawn(many.plot(kind, show=False))) / 4
    assert drawn(pyibl.df_plot(joined, kind, show=False)) == pytest.approx(expected)


def test_df_plot_refuses_other_tables():
    table = run_of(pyibl, 1, 1).aggregate_details
    for other in ([1], pd.DataFrame(), table.iloc[:0], table.drop(columns="utility")):
        with pytest.raises(ValueError, match="`df`"):
            pyibl.df_plot(other, "bv", show=False)


@pytest.mark.parametrize("library", [theirs, pyibl])
@pytest.mark.parametrize("penalty", [None, 1])
def test_a_short_option_matches_any_value_of_what_it_leaves_out(library, penalty):
    agent = library.Agent("side size", noise=0, temperature=1, decay=0, mismatch_penalty=penalty)
    agent.similarity("size", library.positive_linear_similarity)
    agent.populate([["a", 1]], 10), agent.populate([["a", 2]], 0), agent.populate([["b", 1]], 2)

    def values(*options):
        ranked = agent.choose(options, details=True)[1]
        return {tuple(each["choice"]): each["blended_value"] for each in ranked}

    assert values(["a"], ["b"], []) == pytest.approx({("a",): 5, ("b",): 2, (): 4})
    agent.respond(None, ["b"]).update(8)
    assert values(["b"], ["a"]) == pytest.approx({("b",): 5, ("a",): 5})
    agent.respond(5, ["a"])
    if library is pyibl or not penalty:  # PyIBL ends in a KeyError
        assert values(["b"], ["b", 1]) == pytest.approx({("b",): 5, ("b", 1): 2})
