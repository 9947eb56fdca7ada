"""The three models against reference values, and against the equations written out plainly."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

from whodecides._support.errors import InputError
from whodecides.advice import simulate, simulation
from whodecides.advice.models.bandits import BANDITS
from whodecides.advice.models.beliefs import BetaBelief
from whodecides.advice.settings import AdviceSettings
from whodecides.advice.simulation import play
from whodecides.advice.task.sessions import draw_sessions

# From a separate implementation: ask rate, in trials 1-20, in the last 40, SD between people,
# changes between trials; then asking and accuracy by confidence. None stands for flat.
ACCURACY = (0.55, 0.66, 0.86)
REFERENCE = [
    ("basic", 0.2, (0.218, 0.552, 0.112, 0.265, 0.023), None, ACCURACY),
    ("softmax", 0.2, (0.253, 0.551, 0.164, 0.264, 0.115), None, ACCURACY),
    ("difficulty", 0.2, (0.255, 0.591, 0.158, 0.170, 0.218), (0.68, 0.22, 0.14), ACCURACY),
    ("basic", 0.2895, (0.473, 0.612, 0.456, 0.411, 0.021), None, (0.52, 0.59, 0.76)),
]


@pytest.fixture(scope="module")
def sessions():
    return draw_sessions(AdviceSettings(participants=10_000), seed=1)


@pytest.mark.parametrize(("model", "noise", "asking", "by_confidence", "accuracy"), REFERENCE)
def test_reference_values(sessions, model, noise, asking, by_confidence, accuracy):
    played = play(BANDITS[model], sessions, AdviceSettings(perceptual_noise=noise).model_dump())
    asked, levels = played.asked, [played.confidence == level for level in range(3)]
    parts = (asked, asked[:20], asked[-40:])
    measured = [*map(np.mean, parts), asked.mean(axis=0).std(), np.mean(asked[1:] != asked[:-1])]
    assert measured == pytest.approx(asking, abs=0.015)
    assert [asked[at].mean() for at in levels] == pytest.approx(
        by_confidence or [asked.mean()] * 3, abs=0.015
    )
    assert [played.own_correct[at].mean() for at in levels] == pytest.approx(accuracy, abs=0.015)


def test_the_19_percent_whose_first_advice_is_wrong_never_ask_again(sessions):
    right = sessions.advice == sessions.truth
    asked = play(BANDITS["basic"], sessions, AdviceSettings().model_dump()).asked
    assert right.mean() == pytest.approx(0.81, abs=0.002)
    assert asked[0].all()
    assert not asked[1:, ~right[0]].any()


@pytest.mark.parametrize(
    ("prior", "outcomes", "bound"),
    [
        ((7, 4), [], 0.8124377),
        ((0.1, 0.1), [np.nan], 0.9999999),
        ((0.1, 0.1), [0], 0.3114435),
        ((0.1, 0.1), [0, np.nan, 1], 0.8869390),
        ((7, 4), [1, 1, 0] * 400, stats.beta.ppf(0.9, 807, 404)),
    ],
)
def test_upper_bounds(prior, outcomes, bound):
    belief = BetaBelief(1, *prior, 0.1)
    for outcome in outcomes:
        belief.upper_bound()
        belief.update(np.array([outcome]))
    assert belief.upper_bound() == pytest.approx([bound], abs=1e-7)


def plain_margins(rows, model, s):
    """One person's UCB(AI) − c − UCB(self), from Eqs 1 to 7 and the table alone."""
    before = rows[["own_correct", "asked"]].assign(helped=rows["asked"] * rows["advice_correct"])
    own, asks, helped = (before.cumsum() - before).to_numpy().T
    done, level = np.arange(len(rows)), 1 - s.tail
    counted = done if s.unasked_trials == "failures" else asks
    ai = stats.beta.ppf(level, s.ai_prior_right + helped, s.ai_prior_wrong + counted - helped)
    if model != "difficulty":
        own_bound = stats.beta.ppf(level, s.own_prior_right + own, s.own_prior_wrong + done - own)
        return ai - s.cost - own_bound
    percept = rows["percept"].abs() if s.difficulty_from == "magnitude" else rows["percept"]
    felt = (s.difficulty_scale / (percept + s.difficulty_offset)).to_numpy()
    theta = np.linspace(-6, 7, 13_001)
    sign = 2 * rows["own_correct"].to_numpy()[:, None] - 1
    each = -np.logaddexp(0, -sign * (theta - felt[:, None]))
    log_density = stats.norm.logpdf(theta, s.ability_mean, s.ability_sd) + each.cumsum(0) - each
    mass = np.exp(log_density - log_density.max(axis=1, keepdims=True)).cumsum(axis=1)
    return ai - s.cost - expit(theta[(mass / mass[:, -1:] < level).sum(axis=1)] - felt)


@settings(max_examples=30)
@given(
    model=st.sampled_from(list(BANDITS)),
    seed=st.integers(0, 1000),
    changes=st.fixed_dictionaries(
        {
            "cost": st.floats(-0.1, 0.3),
            "tail": st.floats(0.05, 0.5),
            "ai_prior_right": st.sampled_from([0.1, 1, 4]),
            "ability_mean": st.floats(-1, 1),
            "asks_when_higher": st.sampled_from(["ai", "self"]),
            "unasked_trials": st.sampled_from(["ignored", "failures"]),
            "difficulty_from": st.sampled_from(["magnitude", "signed"]),
        }
    ),
)
def test_every_choice_follows_the_equations(model, seed, changes):
    chosen = AdviceSettings(participants=2, trials=40, temperature=1e-5, **changes)
    for _, rows in simulate(model, settings=chosen, seed=seed).groupby("participant"):
        margin = plain_margins(rows, model, chosen) * (1 if chosen.asks_when_higher == "ai" else -1)
        clear = np.abs(margin) > 1e-3
        np.testing.assert_array_equal(rows["asked"][clear], (margin > 0)[clear])


def test_softmax_asks_with_the_logistic_of_the_margin():
    chosen = AdviceSettings(participants=100, trials=100, temperature=0.1)
    table = simulate("softmax", settings=chosen)
    people = table.groupby("participant", sort=False)
    chance = expit(np.concatenate([plain_margins(r, "softmax", chosen) for _, r in people]) / 0.1)
    for part in (chance < 0.3, chance > 0.6):
        error = np.sqrt(np.sum(chance[part] * (1 - chance[part])))
        assert abs(table["asked"][part].sum() - chance[part].sum()) < 3.5 * error


def test_the_table_s_columns_agree(study):
    table = study["difficulty"]
    assert table["final"].equals(table["advice"].where(table["asked"] == 1, table["initial"]))
    assert ((table["initial"] == "right") == (table["percept"] > 0)).all()
    assert ((table["truth"] == "right") == (table["coherence"] > 0)).all()
    for answer, name in [("initial", "own"), ("advice", "advice"), ("final", "final")]:
        assert ((table[answer] == table["truth"]) == table[f"{name}_correct"]).all()
    edges, labels = [0, 0.06, 0.16, np.inf], ["low", "medium", "high"]
    assert (pd.cut(table["percept"].abs(), edges, labels=labels) == table["confidence"]).all()


def test_all_models_meet_the_same_sessions(study):
    same = ["coherence", "percept", "advice"]
    assert all(table[same].equals(study["basic"][same]) for table in study.values())


@pytest.mark.parametrize("model", BANDITS)
def test_more_participants_or_trials_leave_the_earlier_ones_unchanged(model, monkeypatch):
    few = simulate(model, participants=3, trials=30)
    monkeypatch.setattr(simulation, "GROUP_SIZE", 2)
    many = simulate(model, participants=7, trials=50)
    earlier = many[many["participant"].isin(few["participant"]) & (many["trial"] <= 30)]
    pd.testing.assert_frame_equal(earlier.reset_index(drop=True), few, check_exact=True)
    assert not simulate(model, participants=3, trials=30, seed=2).equals(few)


def test_a_trait_can_differ_between_people(monkeypatch):
    monkeypatch.setattr(simulation, "GROUP_SIZE", 2)
    traits = {"cost": [0, 0.2, -0.1], "ability_mean": [0, 1, 2], "tail": [0.1, 0.3, 0.2]}
    mixed = simulate("difficulty", participants=3, trials=60, **traits)
    for person in range(3):
        own = {name: values[person] for name, values in traits.items()}
        alike = simulate("difficulty", participants=3, trials=60, **own)
        rows = mixed["participant"] == str(person + 1)
        assert mixed[rows].equals(alike[rows])


def test_weighing_advice_changes_answers_and_not_asking(study):
    table = simulate("softmax", advice_use="weigh", use_bias=0.5, use_confidence=-1, use_belief=0)
    assert table["asked"].equals(study["softmax"]["asked"])
    disputed = table[(table["asked"] == 1) & (table["initial"] != table["advice"])]
    switched = (disputed["final"] == disputed["advice"]).groupby(disputed["confidence"]).mean()
    assert switched.tolist() == pytest.approx(expit([1.5, 0.5, -0.5]), abs=0.08)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"cots": 0.1}, "Did you mean `cost`"),
        ({"cost": [0.1, 0.2]}, "2 values for 40 participants"),
        ({"participants": 2, "temperature": [0.1, -1]}, "temperature"),
        ({"medium_confidence": 0.2}, "must be below"),
        ({"participants": 10**6}, "would need over 16 GB"),
        ({"adviser": {"accuracy": 1.5}}, "adviser.accuracy"),
    ],
)
def test_impossible_settings_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        simulate("softmax", **changes)
