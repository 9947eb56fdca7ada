"""Model tracing, against a hand-worked case, PyIBL, simulation and a lab's published results."""

import math
import random
import warnings

import numpy as np
import pandas as pd
import pyibl
import pytest
from scipy import special, stats

from whodecides import pyibl as drop_in
from whodecides._support.errors import InputError
from whodecides.learning import trace

QUIET = {"noise": 0, "temperature": 1}
THREE = pd.DataFrame(
    {"participant": "p", "trial": [1, 2, 3], "choice": ["a", "b", "a"], "outcome": [0, 1, 9]}
)
SHADES = np.array([[1, 0.2, 0.7], [0.2, 1, 0], [0.7, 0, 1]])


def nearness(a, b):
    return 1 - abs(a - b) / 4


def people(count=2, trials=25, seed=0):
    rng, rows = np.random.default_rng(seed), count * trials
    return pd.DataFrame(
        {
            "participant": np.repeat([f"p{n}" for n in range(count)], trials),
            "trial": np.tile(np.arange(1, trials + 1), count),
            "choice": rng.choice(["x", "y", "z"], rows),
            "outcome": rng.choice([0, 1, 4], rows),
            "room": rng.choice(["left", "right"], rows),
            "shade": rng.integers(3, size=rows),
            "price": rng.integers(4, size=rows),
        }
    )


def test_three_trials_by_hand():
    # Trial 1 is a tie. On trial 2, a is worth (4/2 + 0) / (1/2 + 1) and b 4. On trial 3, a is worth
    # (4/3 + 0) / (1/3 + 1/2) = 1.6 and b (4/3 + 1) / (1/3 + 1) = 1.75.
    model = {"decay": 1, "default_utility": 4, "lapse": 0.2, **QUIET}
    values = trace(THREE, per_trial=True, **model)
    assert values["blended_value"].tolist() == pytest.approx([4, 4, 4 / 3, 4, 1.6, 1.75])
    assert values["probability"].tolist() == pytest.approx([0.5, 0.5, 0.1, 0.9, 0.1, 0.9])
    assert values["chosen"].tolist() == [True, False, False, True, True, False]
    [row] = trace(THREE, **model).itertuples()
    assert (row.trials, row.agreement, row.ties) == (3, 0.5, 1)
    assert row.log_likelihood == pytest.approx(math.log(0.5 * 0.9 * 0.1))
    [soft] = trace(THREE, **model | {"lapse": 0, "choice_temperature": 2})["log_likelihood"]
    assert soft == pytest.approx(np.log(special.expit([0, 4 / 3, -0.075])).sum())


def test_missed_trials_tick_and_choices_without_feedback_are_only_scored():
    table = THREE.assign(choice=["a", None, "a"], outcome=[0, 7, np.nan])
    table.loc[3] = ["p", 4, "b", 0]
    values = trace(table, decay=1, default_utility=4, per_trial=True, **QUIET)
    found = values.query("option == 'a'").set_index("trial")["blended_value"].to_dict()
    assert found == pytest.approx({1: 4, 3: (4 / 3) / (1 / 3 + 1 / 2), 4: 1 / (1 / 4 + 1 / 3)})


def test_only_the_options_on_offer_compete():
    table = THREE.assign(offer=[["a", "b", "c"], ["b"], ["a", "c"]])
    values = trace(table, options="offer", default_utility=4, lapse=0.2, per_trial=True, **QUIET)
    assert values["probability"].tolist() == pytest.approx([1 / 3] * 3 + [1, 0.1, 0.9])


def stepped(library, rows, known, choice_similarity, **parameters):
    """Each traced trial's blended values, by an agent that is stepped through the rows."""
    with warnings.catch_warnings(action="ignore"):
        agent = library.Agent("choice room shade price", default_utility=5, **parameters)
    agent.similarity("shade", lambda a, b: SHADES[a, b], 0.5)
    agent.similarity("price", nearness)
    agent.similarity("choice", choice_similarity)
    for row in rows[:known].itertuples():
        agent.populate([(row.choice, row.room, row.shade, row.price)], row.outcome)
    for row in rows[known:].itertuples():
        options = [(choice, row.room, row.shade, row.price) for choice in "xyz"]
        ranked = agent.choose(options, True)[1]
        agent.respond(row.outcome, (row.choice, row.room, row.shade, row.price))
        yield [each["blended_value"] for each in sorted(ranked, key=lambda each: each["choice"])]


MODEL = {"attributes": ["room"], "weights": {"shade": 0.5}, "default_utility": 5}
SIMILARITY = {"shade": SHADES, "price": nearness}


@pytest.mark.parametrize(
    ("library", "temperature", "choice_similarity"),
    [(pyibl, 1, None), (pyibl, 0.3, True), (drop_in, 0.01, None)],  # PyIBL overflows at 0.01
)
def test_blended_values_are_pyibls(library, temperature, choice_similarity):
    table = people().sample(frac=1, random_state=1)
    similarity = SIMILARITY | ({"choice": True} if choice_similarity else {})
    grid = {"decay": [0.3, 2], "mismatch_penalty": [0, 3], "noise": 0, "temperature": temperature}
    found = trace(
        table, similarity=similarity, known=table["trial"] <= 4, per_trial=True, **MODEL, **grid
    )
    for (name, decay, penalty), own in found.groupby(["participant", "decay", "mismatch_penalty"]):
        rows = table[table["participant"] == name].sort_values("trial")
        setting = grid | {"decay": decay, "mismatch_penalty": penalty}
        expected = list(stepped(library, rows, 4, choice_similarity, **setting))
        assert own["blended_value"].to_numpy() == pytest.approx(np.ravel(expected), abs=1e-9)


@pytest.mark.parametrize(
    ("temperature", "heat"),
    [(None, 0), *(pytest.param(*p, marks=pytest.mark.slow) for p in [(0.03, 0), (1, 0.5)])],
)
def test_under_noise_the_probabilities_are_those_of_simulated_agents(temperature, heat):
    random.seed(1)
    table, runs = people(1, 14), 1200
    setting = {"decay": 0.7, "noise": 0.6, "mismatch_penalty": 1, "temperature": temperature}
    values = np.array([list(stepped(drop_in, table, 6, None, **setting)) for _ in range(runs)])
    best = values == values.max(axis=2, keepdims=True)
    chances = special.softmax(values / heat, 2) if heat else best / best.sum(axis=2, keepdims=True)
    model = MODEL | setting | {"similarity": SIMILARITY, "known": table["trial"] <= 6}
    model |= {"choice_temperature": heat, "lapse": 0.1, "draws": 20_000}
    found = trace(table, per_trial=True, **model)
    expected = 0.9 * chances.mean(axis=0).ravel() + 0.1 / 3
    assert found["probability"].to_numpy() == pytest.approx(expected, abs=4 * 0.5 / runs**0.5)
    assert np.mean((expected > 0.1) & (expected < 0.8)) > 0.3
    [row], chosen = trace(table, **model).itertuples(), found["chosen"].to_numpy()
    assert row.log_likelihood == pytest.approx(np.log(found["probability"][chosen]).sum())
    shares = (best / best.sum(axis=2, keepdims=True)).reshape(runs, -1)[:, chosen].mean(axis=1)
    assert row.agreement == pytest.approx(shares.mean(), abs=4.5 * stats.sem(shares))


def test_a_score_depends_on_neither_threads_nor_rows_nor_the_rest_of_the_call():
    table, model = people(3), {"default_utility": 5, "options": ["x", "y", "z"], "draws": 50}
    grid = {"decay": np.linspace(0, 2, 601), "noise": [0.2, 0.5], "lapse": [0.1, 0.3]}
    whole = trace(table, threads=3, **model, **grid)
    assert whole.equals(trace(table[::-1], threads=1, **model, **grid))
    alone = trace(table.query("participant == 'p1'"), decay=2, noise=0.5, lapse=0.1, **model)
    same = whole.query("participant == 'p1' and decay == 2 and noise == 0.5 and lapse == 0.1")
    pd.testing.assert_frame_equal(alone, same.reset_index(drop=True), rtol=1e-12)
    assert not alone.equals(trace(table[25:50], decay=2, noise=0.5, lapse=0.1, seed=1, **model))


def test_the_lab_s_published_agreement(shared_data):
    folder = shared_data / "singh2019"
    table, matrices = pd.read_csv(folder / "trials.csv"), dict(np.load(folder / "similarity.npz"))
    scores = trace(
        table.assign(**dict.fromkeys(matrices, table["email"])),
        similarity=matrices,
        known=table["phase"] == 1,
        decay=np.arange(10, 301) / 100,
        mismatch_penalty=10,
        default_utility=10,
        **QUIET,
    )
    both = scores.merge(pd.read_csv(folder / "published.csv"), on=["participant", "decay"])
    assert (len(both), (both["ties"] == 0).sum()) == (148, 137)
    assert (abs(both["agreement_x"] - both["agreement_y"]) * 50 <= both["ties"] / 2 + 1e-9).all()


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({"trial": [1, 1, 2]}, {}, "row 1: this participant has this `trial` twice"),
        ({"trial": [1, None, 2]}, {}, "row 1: `trial` is empty"),
        ({"outcome": [1, 2, "much"]}, {}, "row 2: `outcome` must be a number"),
        ({"outcome": np.nan}, {}, "No choice has an `outcome`"),
        ({"choice": "a"}, {}, "Only one option was ever chosen"),
        ({}, {"options": ["a", "c"]}, "row 1: the choice is not among"),
        ({}, {"default_utility": None}, "row 0: nothing in memory matches the option 'a'"),
        ({}, {"attributes": ["colour"]}, "needs one column `colour`"),
        ({}, {"attributes": ["outcome"]}, "not known before a choice"),
        ({}, {"known": [1, 2, 3]}, "`known`"),
        ({}, {"known": [True] * 3}, "no choice to predict"),
        ({}, {"noise": [0, 1]}, "give a `temperature`"),
        ({}, {"noise": 1, "temperature": 0.01}, "0.04 or more"),
        ({}, {"decay": [0.5, -1]}, "`decay`"),
        ({}, {"decay": []}, "`decay`"),
        ({}, {"lapse": 2}, "`lapse`"),
        ({}, {"draws": 0}, "`draws`"),
        ({}, {"mismatch_penalty": 1}, "both"),
        ({}, {"weights": {"trial": 1}}, "no `similarity`"),
        ({}, {"similarity": {"trial": SHADES}, "mismatch_penalty": 1}, "no entry for 3"),
        ({}, {"similarity": {"trial": max}, "mismatch_penalty": 1}, "from 0 to 1"),
    ],
)
def test_bad_input_is_named(changes, arguments, message):
    with pytest.raises(InputError, match=message):
        trace(THREE.assign(**changes), **{"default_utility": 1} | arguments)


def test_the_default_temperature_is_the_noise_times_root_two():
    model = {"noise": 0.4, "default_utility": 4, "per_trial": True}
    given = trace(THREE, temperature=0.4 * math.sqrt(2), **model)
    pd.testing.assert_frame_equal(trace(THREE, **model), given)
