"""Files that mean something else are noticed, and the remedy, as printed, gives the right table."""

import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from whodecides._support.errors import InputError
from whodecides.tables.flaws import odd_values
from whodecides.trials import read_trials, responses, write_trials
from whodecides.trials.design import forced, has, has_estimates, order_is_known
from whodecides.trials.responses import unit_scale

START = "participant,trial,asked"


def with_column(name, cells, asked=None):
    asked = asked or [n % 2 for n in range(len(cells))]
    return f"{START},{name}\n" + "".join(f"a,{n},{asked[n]},{c}\n" for n, c in enumerate(cells))


def saved_again(table, folder):
    write_trials(folder / "tidy.csv", table)
    reading = read_trials(folder / "tidy.csv")
    pd.testing.assert_frame_equal(reading.table, table)
    return reading


def test_clean_files_raise_no_alarm(read, cases, root):
    for path in (
        root / "resources/simulated_trials.csv",
        cases / "stub_in_folder",
        cases / "results.zip",
    ):
        assert read(path).warnings == []


def test_only_one_and_empty(settled, cases):
    table = settled(cases / "blank_means_wrong.csv", "`own_correct` holds only 1 and empty")
    assert (table["own_correct"].sum(), table["own_correct"].count()) == (30, 40)
    text = f"{START}\n" + "".join(f"a,{n},{'yes' * (n % 2)}\n" for n in range(8))
    assert settled(text, "`asked` holds only 1")["asked"].tolist() == [0, 1] * 4


def test_the_remedy_leaves_unknown_what_the_design_did_not_record(read, settled):
    asked = [0, 0, 0, 0, 1, 1]
    assert read(with_column("own_correct", [1, 1, 1, 1, "", ""], asked)).warnings == []
    table = settled(with_column("own_correct", [1, 1, 1, "", "", ""], asked), "only 1")
    np.testing.assert_array_equal(table["own_correct"], [1, 1, 1, 0, np.nan, np.nan])


def test_a_rating_that_follows_the_answer(settled, cases):
    table = settled(cases / "bipolar_confidence.csv", "`confidence` follows `initial`")
    switched = responses.switching(table).dropna()
    assert switched.eq(table["confidence"].astype(float)[switched.index] < 20).all()


def test_two_faults_in_one_column_get_one_remedy(settled, cases):
    text = (cases / "bipolar_confidence.csv").read_text().replace(",17\n", ",-99\n")
    confidence = settled(text, "-99")["confidence"].astype(float)
    assert np.isnan(confidence[0]) and confidence.max() == 50


def test_labelled_ratings_get_the_same_scrutiny(read, settled):
    labels = ["1 - surely L", "2 - maybe L", "3 - maybe R", "4 - surely R"]
    text = with_column("confidence", [*labels, -99])
    np.testing.assert_allclose(
        unit_scale(read(text).table["confidence"]), [0, 1 / 3, 2 / 3, 1, np.nan]
    )
    assert settled(text, "-99")["confidence"].count() == 4
    text = with_column("initial,confidence", [f"{label[-1]},{label}" for label in labels * 5])
    assert settled(text, "follows")["confidence"].tolist() == [1.5, 0.5, 0.5, 1.5] * 5
    rule = "confidence: {from: x, values: {-99: NA}, levels: [so-so, sure]}"
    table = read(with_column("x", ["Sure", -99, "so-so"]), rule).table
    assert table["confidence"].cat.codes.tolist() == [1, -1, 0]


def test_the_list_of_warnings_stays_short(read, settled):
    cells = [f"{x},{x},{x},{x},{x}" for x in (1, 2, -99, 3)]
    warnings = read(with_column("a,b,c,d,e", cells)).warnings
    assert len(warnings) == 4 and "holds for 'd', 'e'" in warnings[-1]
    table = settled(
        with_column("a,b", ["1,5", "-99,999", "2,4"]), "`b`", "other: {c: {constant: 1}}"
    )
    assert table[["a", "b", "c"]].count().tolist() == [2, 2, 3]


def test_a_code_for_missing(settled, cases):
    table = settled(cases / "sentinel_confidence.csv", "is -99 on 2 rows.*code for missing")
    assert table["confidence"].cat.categories.tolist() == [1, 2, 3]
    table = settled(with_column("trust", [3, 999, 5, 4]), "`trust` is 999")
    assert table["trust"].isna().tolist() == [False, True, False, False]
    rule = "confidence: {from: x, fold: 50, values: {oops: NA}}"
    table = settled(with_column("x", [10, -99, "oops", 80, 45]), "-99", rule)
    np.testing.assert_array_equal(table["confidence"].astype(float), [40, np.nan, np.nan, 30, 5])


@pytest.mark.parametrize(
    ("scale", "odd"),
    [
        (range(1, 8), [77]),
        (range(1, 8), [55]),
        (range(1, 6), [-99, 9]),
        (range(1, 6), [98, 99]),
        (range(101), [-99, 999]),
        (range(101), [-1]),
        (np.linspace(0, 1, 11), [80]),
        ([67, 83, 100], []),
        ([-1, 0, 1], []),
        (range(-3, 4), []),
        (range(1, 10), []),
        ([50, 60, 70, 80, 90, 99], []),
    ],
)
def test_an_odd_rating_does_not_stretch_the_scale(scale, odd):
    clean = pd.Series([*scale] * 6, dtype=float)
    ratings = pd.Series([*clean, *odd])
    assert odd_values(ratings) == odd
    expected = (clean - min(scale)) / (max(scale) - min(scale))
    np.testing.assert_allclose(unit_scale(ratings), [*expected, *[np.nan] * len(odd)])


def test_percentages_among_plain_numbers(read, settled, cases):
    with pytest.raises(InputError, match="row 3: `confidence` mixes percentages") as error:
        read(cases / "mixed_percent.csv")
    table = read(cases / "mixed_percent.csv", str(error.value).split("`")[-2]).table
    assert table["confidence"].tolist() == [0.5, 0.8, 0.6, 0.7, 0.9, 0.55]
    table = settled(with_column("confidence", [0.5, 0.8, 1, 60, 70]), "both shares")
    assert table["confidence"].tolist() == [0.5, 0.8, 1, 0.6, 0.7]
    assert settled(with_column("ease", ["5%", 1, 60]), "mixes")["ease"].tolist() == [
        0.05,
        0.01,
        0.6,
    ]


def test_one_id_with_two_runs(read, settled, cases, usual):
    rule = (cases / "restarted.yaml").read_text()
    table = settled(cases / "restarted", "'p2' has two runs", rule)
    pd.testing.assert_frame_equal(table.drop(columns="trial_in_file"), usual)
    with pytest.raises(InputError, match=r"occurs twice.*'p2' has two runs.*`runs: longest`"):
        read(cases / "restarted")
    for choice, trials in {
        "first": 3,
        "last": 8,
        "all": 11,
        "{p2: 1}": 3,
        "{p2: [1, 2]}": 11,
    }.items():
        table = read(cases / "restarted", f"runs: {choice}").table
        assert table.query("participant == 'p2'")["trial"].tolist() == [*range(1, trials + 1)]
    with pytest.raises(InputError, match="'p2' has 2 runs"):
        read(cases / "restarted", "runs: {p2: 3}")


def test_blocks_that_restart_for_everybody_are_not_runs(read):
    text = f"{START}\n" + "".join(f"{who},{n},1\n" for who in "ab" for n in (1, 2, 3, 1, 2))
    assert read(text, "trial: {row_order: true}").warnings == []
    with pytest.raises(InputError, match=r"order: \[block") as error:
        read(text)
    assert "longest" not in str(error.value)


def test_two_runs_of_screens(read):
    rows = [
        f"{who},{n},{['go', 'ask'][n % 2]},1\n"
        for who, end in ["a2", "a4", "b4"]
        for n in range(int(end))
    ]
    rules = "trial: {from: i, starts_at: {task: go}}\nasked: {from: r, where: {task: ask}}\n"
    text = "participant,i,task,r\n" + "".join(rows)
    with pytest.raises(InputError, match="'a' has two runs"):
        read(text, rules)
    assert read(text, rules + "runs: longest").table["trial"].tolist() == [1, 2, 1, 2]


@pytest.mark.parametrize(
    "name", ["1.23457E+17", "123456789012345000", "01-Mar", "2024-03-01 00:00:00"]
)
def test_an_id_that_a_spreadsheet_damaged(read, settled, name):
    text = f"{START}\n{name},1,0\n{name},2,1\nb,1,0\n"
    assert settled(text, "spreadsheet")["participant"].nunique() == 2
    with pytest.raises(InputError, match="spreadsheet") as error:
        read(f"{text}{name},1,1\n")
    assert "runs" not in str(error.value)


def test_a_header_that_comes_again_in_another_order(read):
    reading = read(
        f"{START},own_correct,final_correct\na,1,1,0,1\n"
        "Participant,trial,asked,final_correct,own_correct\nb,1,1,0,1\n"
        f"rt,asked,final_correct,trial,participant,own_correct\n9,1,1,1,c,0\n"
    )
    assert reading.table[["own_correct", "final_correct"]].to_numpy().tolist() == [
        [0, 1],
        [1, 0],
        [0, 1],
    ]
    assert "row 3: the header comes again" in reading.warnings[0]


def workbook_with_formula(result, placeholder=False):
    book = openpyxl.Workbook()
    for row in ([*START.split(","), "feedback"], ["a", 1, 0, "=1-1"], ["a", 2, 0, 1]):
        book.active.append(row)
    book.calculation.fullCalcOnLoad = placeholder
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in (source := zipfile.ZipFile(saved)).namelist():
            archive.writestr(name, re.sub(rb'<c r="D2".*?</c>', result, source.read(name)))
    return content.getvalue()


def test_formulas_that_were_never_calculated(read, settled, cases):
    with pytest.raises(InputError, match=r"row 2: the formulas in 'own_correct' have no saved"):
        read(cases / "uncomputed_formulas.xlsx")
    rules = "own_correct: {constant: 1}\nfeedback: {constant: 1}"
    assert "feedback_in_file" not in settled(
        cases / "uncomputed_formulas.xlsx", "never calc", rules
    )
    zero = b'<c r="D2"><f>1-1</f><v>0</v></c>'
    assert read(workbook_with_formula(zero)).table["feedback"].tolist() == [0, 1]
    empty = b'<c r="D2" t="str"><f>""</f><v></v></c>'
    assert read(workbook_with_formula(empty)).table["feedback"].tolist() == [1, 1]
    with pytest.raises(InputError, match="no saved values"):
        read(workbook_with_formula(zero, placeholder=True))


def test_an_order_with_ties(read, cases, tmp_path):
    with pytest.raises(InputError, match=r"'block' leaves ties.*`order: unknown`") as error:
        read(cases / "order_unknown.csv", "order: [block]")
    by_row = read(cases / "order_unknown.csv", re.findall("`(order: .*?)`", str(error.value))[0])
    assert order_is_known(by_row.table)
    table = read(cases / "order_unknown.csv", "version: 1\norder: unknown").table
    assert len(table) == 12
    assert not order_is_known(saved_again(table, tmp_path).table)


def test_answers_that_are_estimates(read, settled, cases, tmp_path):
    table = settled(cases / "numeric_estimates.csv", "look like estimates")
    assert table[["own_correct", "advice_correct", "final_correct"]].isna().all(axis=None)
    assert responses.weight(table).agg(["median", "mean"]).tolist() == pytest.approx(
        [0.5, 0.58], abs=0.01
    )
    assert has_estimates(table) and saved_again(table, tmp_path).warnings == []
    options = read(cases / "numeric_estimates.csv", "answers: choices").table
    assert saved_again(options, tmp_path).table["advice_correct"].mean() == 1 / 6
    stored = options.drop(columns="answer_kind")  # as the first release wrote it
    assert read_trials(stored).table["advice_correct"].isna().all()


@pytest.mark.parametrize("kind", ["digits", "many classes", "chances", "likert", "no truth"])
def test_estimates_are_told_from_numbered_options(kind):
    rng, n = np.random.default_rng(0), 200
    truth = rng.integers({"digits": 10, "chances": 2, "likert": 7}.get(kind, 100), size=n)
    if options := kind in ("digits", "many classes"):
        first, advice = (np.where(rng.random(n) < 0.6, truth, rng.permutation(truth)) for _ in "ab")
        final = np.where(rng.random(n) < 0.5, first, advice)
    else:
        first, advice = rng.integers(101 if kind != "likert" else 7, size=(2, n))
        final = (first + advice) // 2
    frame = pd.DataFrame({"truth": truth, "initial": first, "advice": advice, "final": final})
    frame = frame.drop(columns=["truth"] * (kind == "no truth"))
    reading = read_trials(frame.assign(participant="a", trial=range(n), asked=1))
    assert has_estimates(reading.table) != options
    assert bool(reading.warnings) == (kind != "digits")


def test_forced_trials(read, cases, tmp_path):
    reading = read(cases / "forced_trials.csv")
    table = saved_again(reading.table, tmp_path).table
    assert table["asked"].tolist() == [1, 1, 1, 1, 0, 1, 0, 1] * 2
    assert (responses.asking(table).count(), table["advice_correct"].count()) == (8, 12)
    assert "now carry meaning: `forced`" in " ".join(reading.notes)
    table = read(f"{START},forced,advice\na,1,,1,\na,2,0,1,L\na,3,,0,L\na,4,,1,L\n").table
    assert table[["trial", "asked"]].to_numpy().tolist() == [[1, 0], [2, 0], [4, 1]]


def test_format_1_keeps_the_new_names_ordinary(read, tmp_path):
    text = f"{START},forced,adviser,advice_confidence\na,1,,1,x,so-so\na,2,0,1,y,sure\n"
    reading = read(text, "version: 1")
    table = saved_again(reading.table, tmp_path).table
    assert (len(table), table["advice_confidence"][0], table["forced"][0]) == (1, "sure", 1)
    assert not (forced(table).any() or has(table, "adviser") or reading.warnings)
    assert "stays ordinary" in read(text).warnings[0]
    assert read(text, "version: 1\nother: {item: adviser}").table["item"].tolist() == ["y"]
