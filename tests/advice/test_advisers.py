"""The dots, and the three kinds of adviser."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import stats

from whodecides._support.errors import InputError
from whodecides.advice import kinematogram, motion_energy_adviser, simulate, table_adviser
from whodecides.advice.settings import AdviserSettings
from whodecides.advice.task.real_advisers import opponent_energy
from whodecides.advice.task.sessions import chance_of_right_advice
from whodecides.papers.advisers.section import compare_advisers
from whodecides.trials import read_items

COHERENCES = np.linspace(-0.3, 0.3, 20_001)


@given(st.floats(-1, 1), st.integers(0, 100))
def test_the_positions_hold_exactly_the_motion_asked_for(coherence, trial):
    dots = kinematogram(coherence, trial=trial)
    assert dots.shape == (30, 500, 2)
    assert ((dots >= 0) & (dots <= 1)).all()
    steps = (np.diff(dots, axis=0) + 0.5) % 1 - 0.5
    np.testing.assert_allclose(np.linalg.norm(steps, axis=-1), 0.01)
    together = np.abs(steps - [np.sign(coherence) / 100, 0]).max(axis=-1) < 1e-12
    assert (together.sum(axis=1) == round(500 * abs(coherence))).all()
    assert steps.mean(axis=(0, 1)) / 0.01 == pytest.approx([coherence, 0], abs=0.03)


def test_the_coin_follows_the_normal_curve():
    chance = chance_of_right_advice(COHERENCES, AdviserSettings(), 0.3)
    np.testing.assert_allclose(chance, stats.norm.cdf(np.abs(COHERENCES) / 0.1455))


@pytest.mark.parametrize("shape", ["rises", "falls", "flat"])
@pytest.mark.parametrize("accuracy", [None, 0, 0.3, 0.5, 0.6, 0.95, 1])
def test_the_coin_reaches_the_accuracy_asked_for(shape, accuracy):
    adviser = AdviserSettings(accuracy=accuracy, with_coherence=shape)
    chance = chance_of_right_advice(COHERENCES, adviser, 0.3)
    assert chance.mean() == pytest.approx(0.81 if accuracy is None else accuracy, abs=1e-3)


@pytest.mark.parametrize(("when", "wrong"), [("early", [1, 2]), ("late", [5, 6])])
def test_a_bad_spell_falls_where_it_is_put(when, wrong):
    spell = {"accuracy": 1, "bad_spell": when, "bad_spell_trials": 2, "bad_spell_accuracy": 0}
    table = simulate("basic", participants=1, trials=6, adviser=spell)
    assert table["trial"][table["advice_correct"] == 0].tolist() == wrong


def test_motion_energy_has_the_sign_of_a_drifting_grating():
    frame, x = np.ogrid[:10, :64]
    images = np.cos(2 * np.pi * 8 * (x / 64 - 0.01 * frame))[:, None]
    energy = opponent_energy(images, 0.01)
    assert energy > 0
    assert opponent_energy(images[::-1], 0.01) == pytest.approx(-energy)
    assert opponent_energy(images[[0] * 10], 0.01) == pytest.approx(0, abs=1e-6)


def test_the_seeing_adviser_errs_on_faint_motion_and_with_noise():
    clear, noisy = (
        simulate("basic", participants=1, trials=200, advised_by=motion_energy_adviser(noise))
        for noise in (0, 4)
    )
    assert clear["advice_correct"][clear["coherence"].abs() > 0.05].all()
    assert 0.5 < noisy["advice_correct"].mean() < 0.8
    assert clear["percept"].equals(noisy["percept"])


def test_a_table_is_replayed_item_by_item():
    items = pd.DataFrame({"advice_correct": [1, 0, 1, 1, 0]})
    size = {"participants": 6, "trials": 12}
    in_order = simulate("basic", advised_by=table_adviser(items, shuffle=False), **size)
    assert in_order["advice_correct"].tolist() == ([1, 0, 1, 1, 0] * 3)[:12] * 6
    right = simulate("basic", advised_by=table_adviser(items), **size)["advice_correct"]
    rounds = right.to_numpy().reshape(6, 12)[:, :10].reshape(12, 5)
    assert (rounds.sum(axis=1) == 3).all()
    assert len(np.unique(rounds, axis=0)) > 1


@pytest.mark.parametrize(
    ("column", "values", "expected"),
    [
        ("human_accuracy", [0.3, 0.9], [0.3, 0.9]),
        ("difficulty", [70, -2], stats.norm.cdf([0.075 / 0.2, 0.225 / 0.2])),
    ],
)
def test_items_are_as_hard_for_people_as_the_table_says(column, values, expected):
    items = pd.DataFrame({"advice_correct": [0, 1], column: values})
    table = simulate("basic", advised_by=table_adviser(items))
    accuracy = table.groupby("advice_correct")["own_correct"].mean()
    assert accuracy.tolist() == pytest.approx(expected, abs=0.025)


def test_the_comparison_on_a_table_counted_by_hand():
    table = pd.DataFrame(
        {
            "participant": ["a"] * 4 + ["b"] * 4,
            "asked": [1, 1, 0, 0, 1, 0, 0, 1],
            "own_correct": [0, 1, 1, 0, 0, 1, 1, 0],
            "advice_correct": [1, 0, 1, 1, 1, 1, 1, 1],
            "final_correct": [1, 0, 1, 0, 1, 1, 1, 1],
        }
    )
    result = compare_advisers([("x", table)], cost=0.25).set_index("measure")
    assert result["value"].to_dict() == {
        "own_accuracy": 0.5,
        "ai_accuracy": 0.875,
        "team_accuracy": 0.75,
        "ask_rate": 0.5,
        "gives_up": 0.5,
        "gain": 0.5,
        "gain_if_always_asked": 0.5,
    }
    expected = stats.ttest_1samp([-0.5, 1.5], 0).confidence_interval()
    assert result.loc["gain", ["low", "high"]].tolist() == pytest.approx(list(expected))


@pytest.fixture
def items(tmp_path):
    def read(text):
        (tmp_path / "items.csv").write_text(text, encoding="utf-8")
        return read_items(tmp_path / "items.csv")

    return read


def test_items_are_read_as_people_save_them(items):
    table = items("Test set\n\nid;Truth;Advice;Human accuracy\n1;cat;Cat;0,9\n2;dog;cat;50 %\n")
    assert table.to_dict("list") == {"advice_correct": [1, 0], "human_accuracy": [0.9, 0.5]}
    assert items("advice_correct\nyes\nno\n")["advice_correct"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,prediction\na,b\n", "needs the columns `truth` and `advice`"),
        ("truth,advice\na,a\nb,\n", "row 3: it is not known whether"),
        ("truth,advice\na,a\n,b\n", "row 3: it is not known whether"),
        ("advice_correct,human_accuracy\n1,90\n", "row 2: .*from 0 to 1"),
        ("advice_correct,difficulty\n1,2\n0,\n", "row 3: `difficulty` is empty"),
    ],
)
def test_unusable_items_are_refused(items, text, message):
    with pytest.raises(InputError, match=rf"items\.csv.*{message}"):
        items(text)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('01,.a"- ', max_size=9), max_size=3))
def test_any_rows_give_an_error_or_usable_items(items, rows):
    try:
        table = items("\n".join(["truth,advice,human_accuracy", "a,a,1", *rows]))
    except InputError:
        return
    assert table["advice_correct"].isin([0, 1]).all()
    assert table["human_accuracy"].between(0, 1).all()


def test_the_interval_of_a_gain_and_the_half_that_counts_as_giving_up_by_hand():
    asked = [int(trial < asks) for asks in (3, 1, 4) for trial in range(6)]
    table = pd.DataFrame({"participant": np.repeat(list("abc"), 6), "asked": asked})
    table = table.assign(own_correct=0, advice_correct=1, final_correct=asked)
    result = compare_advisers([("x", table)], cost=0).set_index("measure")
    expected = stats.ttest_1samp([3, 1, 4], 0).confidence_interval()
    assert result.loc["gain", ["low", "high"]].tolist() == pytest.approx(expected)
    assert result.loc["gives_up", "value"] == pytest.approx(2 / 3)
