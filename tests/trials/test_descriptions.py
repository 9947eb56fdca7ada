"""One scale for estimates, the baseline without an AI, and the trials that a metric leaves out."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whodecides._support.errors import InputError
from whodecides.trials import read_trials, write_trials
from whodecides.trials.description.sentences import findings, left_out_sentences
from whodecides.trials.metrics import describe

ESTIMATES = {"answers": "estimates"}


def overall(table):
    return describe(table).query("by == ''").set_index("metric")


def ratings(final, advice, truth=(0, 1, 0, 1, 0, 1)):
    columns = {"trial": range(6), "truth": truth, "final": final, "advice": advice}
    return pd.DataFrame(columns).assign(participant="a", asked=1)


@pytest.mark.parametrize("top", [1, 10, 100])
def test_ratings_meet_the_truth_on_their_own_scale(top):
    final, advice = np.array([[0, 10, 3, 6, 8, 1], [1, 9, 2, 7, 4, 6]]) * top / 10
    metrics = overall(read_trials(ratings(final, advice), ESTIMATES).table)["value"]
    assert metrics["team error"] == pytest.approx(top * (0 + 0 + 3 + 4 + 8 + 9) / 60)
    assert metrics["AI error"] == pytest.approx(top * (1 + 1 + 2 + 3 + 4 + 4) / 60)


def test_a_scale_whose_ends_are_unknown_is_refused_with_a_remedy():
    frame = ratings([1, 7, 2, 6, 4, 3], [2, 6, 1, 7, 3, 5])
    with pytest.raises(InputError, match=r"values: \{0: 1, 1: 7\}"):
        read_trials(frame, ESTIMATES)
    ends = {"truth": {"from": "truth", "values": {0: 1, 1: 7}}}
    assert overall(read_trials(frame, ESTIMATES | ends).table)["value"]["team error"] == 1.5


@pytest.mark.parametrize("truth", [(0, 1, 0, 1, 0, 1), (0.1, 0.9, 0.3, 0.8, 0.2, 0.7)])
def test_shares_beside_percentages_are_refused(truth):
    frame = ratings([5, 90, 20, 60, 40, 70], [0.1, 0.8, 0.3, 0.9, 0.2, 0.6], truth)
    with pytest.raises(InputError, match="different scales"):
        read_trials(frame, ESTIMATES)


def two_groups():
    """The advice is wrong on the last two trials. The aided follow it, the others once."""
    trials = pd.DataFrame({"trial": range(4), "truth": list("LRLR"), "advice": list("LRRL")})
    return pd.concat(
        trials.assign(participant=n, asked=n % 2, final=list("LRRL" if n % 2 else "RLRR"))
        for n in range(6)
    )


@pytest.mark.parametrize("columns", [{}, {"forced": {"constant": 1}}])
def test_people_without_an_ai_are_the_baseline(tmp_path, columns):
    table = read_trials(two_groups(), columns).table
    metrics = overall(table)
    expected = {
        "team accuracy": [6, 12],
        "accuracy without AI": [3, 12],
        "agreement with wrong advice": [6, 6],
        "agreement with wrong advice without AI": [3, 6],
    }
    assert {n: metrics.loc[n, ["events", "trials"]].tolist() for n in expected} == expected
    assert table["advice"][table["asked"] == 0].isna().all()
    write_trials(tmp_path / "tidy.csv", table)
    pd.testing.assert_frame_equal(read_trials(tmp_path / "tidy.csv").table, table)


def test_choosing_not_to_ask_is_no_baseline():
    frame = two_groups().assign(forced=0)
    assert overall(read_trials(frame).table)["trials"]["team accuracy"] == 24


def test_a_condition_in_which_nobody_saw_advice_is_a_baseline():
    frame = pd.concat(
        two_groups().assign(participant=lambda t, n=n: t["participant"] + n) for n in (0, 6)
    )
    frame = frame.assign(condition=frame["asked"], asked=frame["asked"] * (frame["trial"] > 0))
    assert overall(read_trials(frame).table)["trials"]["accuracy without AI"] == 24


cell = st.sampled_from([None, 1, 2, 3])


@settings(max_examples=12)
@given(
    st.lists(st.tuples(st.booleans(), st.booleans(), cell, cell, cell), min_size=1, max_size=8),
    st.booleans(),
)
def test_every_trial_is_in_a_metric_or_counted_with_a_reason(rows, estimates):
    frame = pd.DataFrame(rows, columns=["asked", "forced", "initial", "advice", "final"])
    frame = frame.assign(participant="a", trial=range(len(rows)), truth=2)
    table = read_trials(frame, {"answers": "estimates" if estimates else "choices"}).table
    metrics = describe(table)
    sizes = metrics["trials"] + metrics["left_out"]
    assert (sizes[metrics["by"] == ""] == len(rows)).all()
    assert (sizes[metrics["by"] == "time"] == 1).all()
    said = metrics["why_left_out"].str.findall(r"(\d+) where").map(lambda x: sum(map(int, x)))
    assert said.tolist() == metrics["left_out"].tolist()


def test_ibrahim(root, shared_data):
    reading = read_trials(
        shared_data / "ibrahim2023/results.csv", root / "tests/trials/maps/ibrahim2023.yaml"
    )
    errors = overall(reading.table)["value"][["AI error", "error without AI", "team error"]]
    assert errors.tolist() == pytest.approx([4.04, 4.48, 4.26], abs=0.005)
    raw = pd.read_csv(shared_data / "ibrahim2023/results.csv").drop_duplicates()
    side = np.sign(raw[["ra_score", "participant_score"]] - 5)
    wrong = (side["ra_score"] == 1 - 2 * raw["actual_outcome"]) & (raw["treatment"] == 0)
    baseline = overall(reading.table)["value"]["siding with wrong advice without AI"]
    assert baseline == pytest.approx((side["ra_score"] == side["participant_score"])[wrong].mean())


def test_bansal(real_study):
    table = real_study("bansal2021").table
    lead = overall(table).loc["team minus AI accuracy", ["value", "low", "high"]]
    assert lead.tolist() == pytest.approx([0.078, 0.066, 0.090], abs=0.0005)
    assert findings(table, describe(table))[2].startswith("The team beat the AI.")


def test_zhang(real_study):
    metrics = describe(real_study("zhang2023").table)
    weight = metrics.query("metric == 'weight of advice'").iloc[0]
    assert (weight["trials"], weight["value"]) == (2481, pytest.approx(0.385, abs=0.001))
    assert "347 trials, where the advice equalled the first" in left_out_sentences(metrics)[0]
