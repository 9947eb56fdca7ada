import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from whodecides._support.errors import InputError
from whodecides.report.page import write_page
from whodecides.trials import as_trials, read_trials, responses
from whodecides.trials.description.section import Description
from whodecides.trials.description.sentences import findings
from whodecides.trials.metrics import by_participant, describe, unavailable_metrics
from whodecides.trials.rates import clustered_interval, levels_of, mean_interval, summary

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
    rows = rates[(rates["by"] == by) & rates["events"].notna()]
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
        "over-reliance": (1, 2),
        "under-reliance": (1, 3),
        "agreement with the AI": (4, 6),
        "agreement with right advice": (3, 4),
        "agreement with wrong advice": (1, 2),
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


def test_asking_after_right_and_wrong_advice_are_told_apart(read):
    text = "participant,trial,asked,advice_correct,forced,adviser\n"
    rows = ["1,1,1,x", "1,1,0,x", "1,1,0,x", "1,0,0,x", "0,,0,x", "1,0,0,x", "1,1,1,x", "0,,0,y"]
    table = read(text + "".join(f"a,{n},{row}\n" for n, row in enumerate(rows))).table
    found = counts(describe(table))
    # A forced trial teaches and is no choice. The last trial has another adviser.
    assert (found["asking after right advice"], found["asking after wrong advice"]) == (
        (3, 3),
        (0, 1),
    )
    assert (found["ask rate"], found["AI accuracy"]) == ((4, 6), (4, 6))
    assert by_participant(table).iloc[0, 1:4].tolist() == [8, 4, 4 / 6]


# Trials by own answer, advice and final answer. The truth is always R.
CHOICES = {"RLL": 1, "RLR": 4, "LRR": 7, "LRL": 2, "RRR": 8, "RRL": 1, "LLL": 3}


def choices(people=1, **more):
    rows = [list(answers) for answers, count in CHOICES.items() for _ in range(count)] * people
    frame = pd.DataFrame(rows, columns=["initial", "advice", "final"])
    return frame.assign(
        participant=frame.index // 26, trial=frame.index, asked=1, truth="R", **more
    )


def values(metrics):
    return metrics[metrics["by"] == ""].set_index("metric")["value"]


@pytest.mark.parametrize("answers", [True, False])
def test_reliance_counted_by_hand(answers):
    table = as_trials(choices())
    table = table if answers else table.drop(columns=["initial", "advice", "final"])
    assert responses.agreed(table).tolist() == [0] * 14 + [1] * 12
    metrics = describe(table)
    expected = {
        "switching to the AI": (8, 14),
        "over-reliance": (1, 5),
        "under-reliance": (2, 9),
        "right after own error, right advice": (7, 9),
        "right after own right, wrong advice": (4, 5),
        "agreement with the AI": (19, 26),
        "agreement with right advice": (15, 18),
        "agreement with wrong advice": (4, 8),
        "own accuracy": (14, 26),
        "AI accuracy": (18, 26),
        "team accuracy": (19, 26),
    }
    assert expected.items() <= counts(metrics).items()
    gains = values(metrics)[["team minus own accuracy", "team minus AI accuracy"]]
    assert gains.tolist() == pytest.approx([5 / 26, 1 / 26])


def test_unseen_advice_counts_for_nothing():
    table = as_trials(choices()).assign(asked=[0] * 5 + [1] * 21)  # as a simulation leaves it
    metrics = describe(table)
    assert "over-reliance" not in counts(metrics)
    assert counts(metrics)["switching to the AI"] == (7, 9)
    assert counts(metrics)["agreement with the AI"] == (18, 21)
    assert values(metrics)["team minus own accuracy"] == pytest.approx(6 / 21)


def test_estimates_worked_by_hand(read):
    text = "participant,trial,asked,truth,initial,advice,final\n"
    rows = ["10,0,10,0", "10,0,8,0", "10,20,12,12", "10,0,4,1", "10,4,6,7", "10,8,12,6", "10,5,5,9"]
    text += "".join(f"a,{n},1,{row}\n" for n, row in enumerate(rows)) + "a,9,0,10,13,99,\n"
    table = read(text, "answers: estimates").table
    np.testing.assert_array_equal(
        responses.weight(table), [0, 0, 1, 0.25, 1.5, -0.5, np.nan, np.nan]
    )
    expected = {
        "weight of advice": 2.25 / 6,
        "weight of advice, not clipped": 2.25 / 6,
        "median weight of advice": 0.125,
        "keeping": 2 / 6,
        "compromising": 1 / 6,
        "adopting": 1 / 6,
        "ending outside both": 2 / 6,
        "own error": 56 / 8,
        "AI error": 21 / 7,
        "team error": 42 / 8,
        "team minus own error": -14 / 7,
        "team minus AI error": 18 / 7,
    }
    assert values(describe(table)).drop("ask rate").to_dict() == pytest.approx(expected)
    assert values(describe(table[:5]))["weight of advice"] == pytest.approx(2.25 / 5)
    assert values(describe(table[:5]))["weight of advice, not clipped"] == pytest.approx(2.75 / 5)


def test_estimates_use_only_what_was_seen_and_given():
    frame = pd.DataFrame({"asked": [0, 1, 1], "initial": [20, None, 40], "final": [50, 90, 70]})
    table = frame.assign(participant="a", trial=range(3), truth=[0, 1, 1], answer_kind="estimates")
    table = as_trials(table).assign(advice=80)
    np.testing.assert_array_equal(responses.weight(table), [np.nan, np.nan, 0.75])
    assert values(describe(table))["own error"] == (20 + 60) / 2  # chances in per cent


def test_two_wrong_answers_among_many_options_may_differ():
    table = as_trials(choices()).drop(columns="advice")
    assert responses.agreement(table).count() == 26
    assert responses.agreement(table.assign(initial=[*"ABC" * 9][:26])).count() == 0


def test_coherence_splits_by_its_size():
    metrics = describe(choices(coherence=[-0.2, 0.2] * 10 + [0.1] * 6))
    assert set(metrics["level"][metrics["by"] == "|coherence|"]) == {"0.1", "0.2"}


def test_the_sentences_give_each_number_its_own_name(read):
    table = read(STUDY + "c,1,0,1,1,1,1,1,low,x\n").table
    said = " ".join(findings(table, describe(table)))
    assert "1 never asked and 0 always did" in said
    assert re.search(r"again on 50.0 %.* after right advice, and on 0.0 %", said)
    first = np.arange(10.0, 50)
    final = np.where(first < 34, 2, np.where(first < 46, first, 3))
    frame = pd.DataFrame(
        {"participant": first % 10, "trial": first, "initial": first, "final": final}
    )
    table = as_trials(frame.assign(asked=1, truth=0, advice=2, answer_kind="estimates"))
    said = " ".join(findings(table, describe(table)))
    assert (
        "estimate on 30.0 % of those trials, compromised on 10.0 %, adopted the advice on 60.0"
        in said
    )
    assert "did worse than the AI alone, and better than the person" in said


def test_each_metric_is_split_every_way():
    more = {"confidence": [1, 2] * 26, "advice_confidence": [5] * 26 + [9] * 26}
    metrics = describe(
        choices(2, adviser=["x"] * 5 + ["y"] * 47, group=[0, 1] * 26, **more), "Group"
    )
    switching = metrics[metrics["metric"] == "switching to the AI"]
    assert counts(switching, "adviser") == {"x": (1, 5), "y": (15, 23)}
    assert counts(switching, "confidence") == {"1": (8, 14), "2": (8, 14)}
    assert counts(switching, "advice_confidence") == {"5": (8, 14), "9": (8, 14)}
    assert counts(switching, "adviser × group")["x × 0"] == (1, 3)
    assert counts(switching, "time")["1 to 3"] == (2, 6)


def test_the_order_of_rows_changes_nothing(read):
    table = read(STUDY).table
    shuffled = table.sample(frac=1, random_state=0).set_axis([0] * len(table))
    pd.testing.assert_frame_equal(describe(shuffled), describe(table))
    with pytest.raises(InputError, match="coded 1/2"):
        describe(table.assign(asked=table["asked"] + 1))
    with pytest.raises(InputError, match="no column 'age'"):
        describe(table, "age")


def test_an_unknown_order_gives_nothing_that_looks_back(read):
    table = read(STUDY, "order: unknown").table
    metrics = describe(table)
    assert "time" not in set(metrics["by"]) and "asking after right advice" not in counts(metrics)
    assert unavailable_metrics(table)["asking after right advice"] == "the order of play is unknown"


@pytest.mark.parametrize(
    ("change", "default"),
    [
        ({"asked": [0, 1] * 13}, "asking"),
        ({}, "switching"),
        ({"asked": [0, 1] * 13, "forced": 1}, "switching"),
        ({"initial": None}, "agreement"),
        ({"asked": 0}, "accuracy"),
        ({"asked": 0, "initial": None, "final": None}, None),
    ],
)
def test_the_default_response_follows_the_design(change, default):
    assert responses.default_response(as_trials(choices().assign(**change))) == default


@pytest.mark.parametrize(
    ("right", "verdict"),
    [
        ((0.5, 0.6, 0.9), "The team beat both"),
        ((0.5, 0.9, 0.7), "The team did worse than the AI alone, and better than the person"),
        ((0.9, 0.9, 0.5), "The team did worse than the person and than the AI alone."),
        ((0.5, 0.8, 0.8), "The team beat the person, but these data cannot tell"),
        ((0.8, 0.8, 0.8), "These data cannot tell"),
    ],
)
def test_whether_the_team_beat_both(right, verdict):
    rng, frame = np.random.default_rng(0), choices(20)[["participant", "trial", "asked"]]
    for name, share in zip(("own", "advice", "final"), right, strict=True):
        frame[f"{name}_correct"] = rng.permutation(np.arange(520) < 520 * share)
    table = as_trials(frame)
    assert any(found.startswith(verdict) for found in findings(table, describe(table)))


def test_one_trial_each_gives_the_exact_binomial_interval():
    exact = stats.binomtest(60, 200).proportion_ci()
    interval = clustered_interval((np.arange(200) < 60).astype(float), np.ones(200))
    assert interval == pytest.approx((exact.low, exact.high))


def test_one_more_event_never_lowers_the_upper_limit():
    trials = np.full(40, 240)
    highs = [clustered_interval((np.arange(40) < n) * 1.0, trials)[1] for n in range(6)]
    assert highs[0] == pytest.approx(1 - 0.025 ** (1 / 40))
    assert highs == sorted(highs)


@pytest.mark.parametrize(
    ("people", "a", "b"), [(10, 2, 2), (40, 0.35, 0.7), (40, 1, 9), (40, 0.02, 2), (10, 0.1, 1.9)]
)
def test_intervals_cover_the_population_s_rate(people, a, b):
    rng, covered = np.random.default_rng(0), []
    for _ in range(2000):
        trials = rng.integers(20, 240, people)
        low, high = clustered_interval(rng.binomial(trials, rng.beta(a, b, people)), trials)
        covered.append(low <= a / (a + b) <= high)
    assert np.mean(covered) > 0.95


def test_a_mean_s_interval_is_student_s_over_people_with_equal_trials():
    means = np.random.default_rng(0).normal(size=12)
    exact = stats.ttest_1samp(means, 0).confidence_interval()
    assert mean_interval(5 * means, np.full(12, 5)) == pytest.approx(tuple(exact))
    assert np.isnan(mean_interval(np.full(12, 0.3), np.full(12, 3))).all()
    # One person supplies nearly all trials, which leaves one degree of freedom and not two.
    low, high = mean_interval(np.array([0.0, 1, 1]), np.array([98, 1, 1]))
    error = np.sqrt(2 / 3 * (0.98**2 + 2 * (1 / 99 - 0.02) ** 2))
    assert (high - low) / 2 == pytest.approx(stats.t.ppf(0.975, 1) * error)
    found = summary("median", np.arange(101.0), np.arange(101))
    assert (found["low"], found["value"], found["high"]) == pytest.approx((40, 50, 60), abs=0.6)


@pytest.mark.slow
def test_nothing_trivial_is_shown_where_advice_always_came():
    section = Description(read_trials(choices(3, confidence=[1, 2, -99] * 26))).section()
    assert "3 participants switched to it on 24 of 42 trials" in section.findings[0]
    assert "Agreement is not reliance" in " ".join(section.findings)
    assert section.blocks[0].kind == "warning" and "-99" in section.blocks[0].text
    shown = [block for block in section.blocks if block.kind in ("picture", "table")]
    assert not any(
        "ask" in block.caption or "ask rate" in str(getattr(block, "rows", "")) for block in shown
    )
    assert len(section.drawings) == 5 and "description/asking" in [d.name for d in section.unshown]


def test_the_section_keeps_labels_as_text(read, tmp_path):
    section = Description(read(STUDY), by="GROUP").section()
    section.save_figures(tmp_path)
    assert section.findings[0].startswith("2 participants asked on 6 of 9 trials: 66.7 %")
    write_page(tmp_path / "page.html", "Study", [section])
    assert "<script>" not in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_one_trial_can_be_described(read):
    section = Description(read("participant,trial,asked\na,1,0\n")).section()
    assert section.findings == [
        "1 participant asked on 0 of 1 trial: 0.0 %. 1 never asked and 0 always did."
    ]


def test_a_third_answer_is_no_switch_even_without_the_first():
    rows = {"participant": "a", "trial": [1, 2, 3], "asked": 1, "own_correct": 1}
    answers = {"truth": list("ABC"), "advice": list("BCA"), "final": list("CCC")}
    table = pd.DataFrame(rows | answers | {"advice_correct": 0, "final_correct": [0, 0, 1]})
    assert responses.switching(as_trials(table)).tolist() == [0, 1, 0]


def test_numbers_that_differ_by_rounding_are_one_level():
    levels = levels_of(pd.Series([*np.abs(np.linspace(-0.3, 0.3, 7)), np.nan]))
    assert list(levels.cat.categories) == ["0", "0.1", "0.2", "0.3"] and levels.count() == 7


def test_a_condition_called_time_leaves_the_split_by_order_alone(read, tmp_path):
    reading = read(STUDY.replace("group", "time"))
    assert {"time", "trial position"} <= set(describe(reading.table, "time")["by"])
    Description(reading, "time").section().save_figures(tmp_path)
    assert {"time", "trial position"} <= set(pd.read_csv(tmp_path / "description/asking.csv")["by"])


def test_reasons_name_what_is_really_missing(read):
    table = read(STUDY).table
    forced = unavailable_metrics(table.assign(forced=1))
    assert forced["asking after right advice"] == "every trial was forced"
    many = unavailable_metrics(table.assign(truth=list("ABCABCABC")))
    assert "more than two options" in many["agreement with the AI"]


def test_a_team_that_never_changes_its_answer_ties_with_the_person(read):
    table = read(STUDY).table
    table["final_correct"] = table["own_correct"]
    assert any("exactly as well as the person" in s for s in findings(table, describe(table)))
