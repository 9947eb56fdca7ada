"""What a file declares holds, and what names a condition stays a level."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from whodecides._support.errors import InputError
from whodecides.tables import read_data, refuse_flawed
from whodecides.tables.columns import by_sureness
from whodecides.trials import as_trials, read_trials, write_trials
from whodecides.trials.responses import unit_scale

STUDY = pd.DataFrame(
    {"participant": np.repeat(list("abcdef"), 4), "trial": [1, 2, 3, 4] * 6, "asked": [0, 1] * 12}
)


def by_person(*values):
    return np.repeat(np.array(values, dtype=object), 4)


def saved_again(table, folder):
    write_trials(folder / "tidy.csv", table)
    return read_trials(folder / "tidy.csv").table


@pytest.fixture
def spss(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")

    def write(frame, labels, measures=None, name="data.sav"):
        pyreadstat.write_sav(
            frame, tmp_path / name, variable_value_labels=labels, variable_measure=measures
        )
        return tmp_path / name

    return write


def test_spss_s_labels_hold(cases, tmp_path):
    pytest.importorskip("pyreadstat")
    reading = read_trials(cases / "labels.sav")
    table = reading.table
    assert table["asked"].sum() == 9 and not reading.warnings
    assert set(table["confidence"][unit_scale(table["confidence"]) == 1]) == {"very sure"}
    assert table["group"].cat.categories.tolist() == ["control", "human", "ai"]
    pd.testing.assert_frame_equal(saved_again(table, tmp_path), table)


def test_a_map_may_name_codes_or_labels(cases):
    pytest.importorskip("pyreadstat")
    by_code = {"asked": {"from": "asked", "values": {0: "yes", 1: "no"}}, "keep": {"group": 2}}
    table = read_trials(cases / "labels.sav", by_code).table
    assert table.equals(read_trials(cases / "labels.sav", {"keep": {"group": "human"}}).table)
    assert set(table["group"]) == {"human"}
    turned = read_trials(
        cases / "labels.sav", {"confidence": {"from": "confidence", "reverse": [1, 4]}}
    )
    assert turned.table["confidence"][:4].tolist() == [4, 3, 2, 1]


@pytest.mark.parametrize(
    ("labels", "asks"),
    [({1: "Yes", 2: "No"}, 1), ({1: "did not ask", 2: "asked"}, 3), ({1: "hint", 2: "no hint"}, 1)],
)
def test_labels_say_which_code_is_yes(spss, labels, asks):
    frame = STUDY[:4].assign(asked=[1, 2, 2, 2])
    assert read_trials(spss(frame, {"asked": labels})).table["asked"].sum() == asks


def test_labels_that_do_not_say_it_are_doubted(spss, settled):
    table = settled(spss(STUDY, {"asked": {0: "self", 1: "AI"}}), "'AI' is taken as yes")
    assert table["asked"].tolist() == STUDY["asked"].tolist()


def test_scales_nominal_codes_and_labels_for_no_answer(spss):
    frame = STUDY[:4].assign(
        confidence=[1, 2, 7, 99], site=[3, 1, 2, 1], trust=[1, 2, 3, 3], age=[20, 30, 40, -9]
    )
    labels = {
        "confidence": {1: "completely sure", 7: "guessing", 99: "no answer"},
        "trust": {1: "disagree", 2: "neither", 3: "agree"},
        "age": {-9: "refused"},
    }
    table = read_trials(spss(frame, labels, {"site": "nominal", "trust": "scale"})).table
    np.testing.assert_array_equal(table["confidence"].astype(float), [7, 6, 1, np.nan])
    np.testing.assert_array_equal(table["age"], [20, 30, 40, np.nan])
    assert table["site"].cat.categories.tolist() == ["1", "2", "3"]
    assert table["trust"].tolist() == [1, 2, 3, 3]


def test_files_and_columns_that_code_one_label_two_ways(spss):
    frame = STUDY.assign(truth=1, final=1)
    coded = {"truth": {1: "cat", 2: "dog"}, "final": {1: "dog", 2: "cat"}}
    first = spss(frame[:12], coded | {"asked": {0: "no", 1: "yes"}}, name="a.sav")
    second = spss(frame[12:], coded | {"asked": {0: "yes", 1: "no"}}, name="b.sav")
    table = read_trials([first, second]).table
    assert table["asked"].tolist() == [0, 1] * 6 + [1, 0] * 6
    assert not table["final_correct"].any()


def test_labels_reach_a_row_a_person(spss):
    frame = pd.DataFrame({"participant": ["a", "b"], "asked_1": [0, 1], "asked_2": [0, 0]})
    labels = dict.fromkeys(["asked_1", "asked_2"], {0: "yes", 1: "no"})  # noqa: RUF024
    assert read_trials(spss(frame, labels)).table["asked"].tolist() == [1, 1, 0, 1]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.permutations(["None", "NA", "10", "2", "=x", "Low", "low", "yes", "50%"]), st.booleans())
def test_a_categorical_keeps_its_order_through_saving(tmp_path, levels, ordered):
    dose = pd.Categorical(by_person(*levels[:6]), levels, ordered)
    rating = pd.Categorical(["meh", "wow"] * 12, ["wow", "meh"], ordered=True)
    table = read_trials(STUDY.assign(dose=dose, confidence=rating)[::-1]).table
    assert table["dose"].array.equals(dose) and table["dose"].cat.categories.tolist() == levels
    assert table["confidence"].array.equals(rating)
    assert as_trials(table)["dose"].dtype == dose.dtype
    again = saved_again(table, tmp_path)
    pd.testing.assert_frame_equal(again, table)
    assert again["dose"].cat.categories.tolist() == levels


def test_a_later_format_of_levels_is_refused(read):
    with pytest.raises(InputError, match="row 2: `level_order` is of a later format"):
        read('participant,trial,asked,level_order\na,1,0,"{""version"": 2}"\n')


def test_a_condition_called_none(cases):
    table = read_trials(cases / "level_none.csv").table
    assert table["condition"].notna().all() and (table["condition"] == "None").sum() > 48


@pytest.mark.parametrize(
    ("name", "cells", "is_level"),
    [
        ("aid", by_person("NA", "NA", "NA", "AI", "AI", "AI"), True),
        ("aid", by_person("None", "AI", "AI", "AI", "AI", "AI"), True),
        ("aid", ["None", "short", "long"] * 8, True),
        ("condition", by_person("None", "None", "70", "70", "90", "90"), True),
        ("side", ["NA", "left", "right"] * 8, False),
        ("age", by_person("None", "None", "20", "21", "22", "23"), False),
    ],
)
def test_a_word_for_nothing_is_a_level_where_it_names_a_condition(tmp_path, name, cells, is_level):
    frame = STUDY.assign(**{name: cells})
    for columns in (None, {"other": {name: name}}):
        table = read_trials(frame, columns).table
        assert (table[name].iloc[0] == cells[0]) == is_level == table[name].notna().all()
        refuse_flawed(table, name)
        pd.testing.assert_frame_equal(saved_again(table, tmp_path), table)
    emptied = {"other": {name: {"from": name, "values": {cells[0]: "NA"}}}}
    assert pd.isna(read_trials(frame, emptied).table[name][0])


def test_yes_and_no_stay_levels_and_true_and_false_are_numbers():
    table = read_trials(STUDY.assign(explained=["Yes", "no"] * 12, done=[True, False] * 12)).table
    assert table["explained"][:2].tolist() == ["yes", "no"]
    assert table["done"][:2].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("twenty", "'twenty', among numbers"),
        ("inf", "'inf', which is no value"),
        ("#REF!", "'#REF!', which is no value"),
        ("-1e200", "-1e\\+200, too large"),
    ],
)
def test_a_cell_that_spoils_numbers_is_named_once_they_are_used(read, cell, message):
    ages = [str(20 + n) for n in range(24)]
    text = STUDY.assign(age=[*ages[:5], cell, *ages[6:]])[::-1].to_csv(index=False)
    table = as_trials(read(text).table)
    with pytest.raises(InputError, match=rf"data\.csv, row 20: 'age' is {message}"):
        refuse_flawed(table, "age")
    table.attrs.clear()
    with pytest.raises(InputError, match="Trial 2 of participant 'b'"):
        refuse_flawed(table, "age")


def test_what_is_no_flaw_and_what_is(read):
    table = read_trials(STUDY.assign(aid=["70", "90", "control"] * 8, p=[1e-200, 0.5] * 12)).table
    refuse_flawed(table, "aid")
    refuse_flawed(table, "p")
    with pytest.raises(InputError, match="too small"):
        refuse_flawed(table.assign(p=table["trial"] * 1e-200), "p")
    with pytest.raises(InputError, match=r"row 2: 'difficulty' is 1e\+200, too large"):
        read("participant,trial,asked,difficulty\na,1,0,1e200\n")


def test_negative_numbers_as_accountants_write_them():
    frame = pd.DataFrame({"gain": ["(20.25)", "3-", "4"], "grade": ["3-", "3+", "3"]})
    table = read_data(frame).table
    assert table["gain"].tolist() == [-20.25, -3, 4]
    assert table["grade"].tolist() == ["3-", "3+", "3"]


def test_words_are_ordered_by_how_sure_they_are():
    words = ["guessing", "not at all sure", "not very sure", "fairly sure", "sure", "very sure"]
    assert by_sureness(sorted(words)) == words
    assert by_sureness(["fairly sure", "quite sure"]) is None
    assert by_sureness(["certain", "very sure"]) is None


def test_an_ordered_categorical_orders_difficulty_and_a_numbered_rating(tmp_path):
    hard = pd.Categorical(["hard", "simple"] * 12, ["simple", "hard"], ordered=True)
    grade = pd.Categorical([1, 2] * 12, [2, 1], ordered=True)
    table = read_trials(STUDY.assign(difficulty=hard, confidence=grade)).table
    assert table["difficulty"][:2].tolist() == [2, 1]
    assert unit_scale(table["confidence"])[:2].tolist() == [1, 0]
    pd.testing.assert_frame_equal(saved_again(table, tmp_path), table)
