import numpy as np
import pandas as pd
import pytest
from scipy import stats

from whodecides.report.description import FILES, describe_trials
from whodecides.report.page import write_page
from whodecides.trials.metrics import describe, levels_of, unavailable_metrics
from whodecides.trials.rates import clustered_interval

STUDY = """\
participant,trial,asked,own_correct,advice_correct,final_correct,feedback,episode,confidence,group
a,1,1,0,1,1,1,1,low,$x$
a,2,1,1,0,0,1,1,low,$x$
a,3,0,1,1,1,1,1,high,$x$
a,4,1,0,1,0,0,1,high,$x$
a,5,1,1,1,1,1,1,low,$x$
b,1,1,1,0,1,1,1,low,<script>
b,2,0,0,0,0,1,2,high,<script>
b,3,1,0,1,1,1,2,low,<script>
b,4,0,1,0,1,1,2,high,
"""


def counts(rates, by=""):
    rows = rates[rates["by"] == by]
    return {(r.level if by else r.metric): (r.events, r.trials) for r in rows.itertuples()}


def test_every_metric_on_a_table_counted_by_hand(read):
    rates = describe(read(STUDY).table, "group")
    assert counts(rates) == {
        "ask rate": (6, 9),
        "own accuracy": (5, 9),
        "AI accuracy": (4, 6),
        "team accuracy": (6, 9),
        "switching to the AI": (3, 5),
        # Not after a's trial 4 (no feedback) or 5 (the last), nor b's 1 (a new episode follows).
        "asking after right advice": (1, 2),
        "asking after wrong advice": (0, 1),
        "right after own error, right advice": (2, 3),
        "right after own right, wrong advice": (1, 2),
    }
    asking = rates[rates["metric"] == "ask rate"]
    assert counts(asking, "confidence") == {"low": (5, 5), "high": (1, 4)}
    assert counts(asking, "group") == {"$x$": (4, 5), "<script>": (2, 3), "(empty)": (0, 1)}
    assert list(counts(asking, "time").values()) == [(2, 2), (1, 2), (1, 2), (1, 2), (1, 1)]


def test_two_different_wrong_answers_are_a_disagreement(read):
    text = "participant,trial,asked,truth,initial,advice,final\n"
    text += "a,1,1,1,2,3,3\na,2,1,2,1,3,2\na,3,1,3,3,3,3\na,4,0,1,1,,\n"
    assert counts(describe(read(text).table))["switching to the AI"] == (1, 2)


def test_missing_metrics_say_why(read):
    table = read(STUDY, "feedback: {constant: 0}\nignore: own_correct").table
    why = unavailable_metrics(table)
    assert why["asking after wrong advice"] == "no outcome was shown"
    assert why["switching to the AI"] == "there is no own answer on the trials with advice"
    assert not set(why) & set(describe(table)["metric"])


def test_a_long_scale_is_cut_into_fifths():
    levels = levels_of(pd.Series(np.arange(100.0)))
    assert levels.cat.categories[[0, -1]].tolist() == ["0 to 19", "80 to 99"]
    assert levels.value_counts().tolist() == [20] * 5


def test_one_trial_each_gives_nearly_the_exact_binomial_interval():
    exact = stats.binomtest(60, 200).proportion_ci()
    interval = clustered_interval((np.arange(200) < 60).astype(float), np.ones(200))
    assert interval == pytest.approx((exact.low, exact.high), abs=3e-4)


@pytest.mark.parametrize(("people", "a", "b"), [(10, 2, 2), (40, 0.35, 0.7), (40, 1, 9)])
def test_intervals_cover_the_population_s_rate(people, a, b):
    rng, covered = np.random.default_rng(0), []
    for _ in range(2000):
        trials = rng.integers(20, 240, people)
        low, high = clustered_interval(rng.binomial(trials, rng.beta(a, b, people)), trials)
        covered.append(low <= a / (a + b) <= high)
    assert 0.92 < np.mean(covered) < 0.985


def test_the_section_keeps_labels_as_text(read, tmp_path):
    section = describe_trials(read(STUDY), tmp_path / "out", by="GROUP")
    assert {file.name for file in (tmp_path / "out").iterdir()} == set(FILES)
    assert section.findings[0].startswith("2 participants asked on 6 of 9 trials: 66.7 %")
    write_page(tmp_path / "page.html", "Study", [section])
    assert "<script>" not in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_one_trial_can_be_described(read, tmp_path):
    section = describe_trials(read("participant,trial,asked\na,1,0\n"), tmp_path)
    assert section.findings == [
        "1 participant asked on 0 of 1 trial: 0.0 %. 1 never asked and 0 always did."
    ]
