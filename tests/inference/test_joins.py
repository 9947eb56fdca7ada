"""Tables of people and of items, joined to the trials."""

import pandas as pd
import pytest

from whodecides._support.errors import InputError
from whodecides.tables import refuse_flawed
from whodecides.trials import read_trials
from whodecides.trials.joining import join_items, join_people

FRAME = pd.DataFrame(
    {"participant": ["007", "007", "b", "b"], "trial": [1, 2, 1, 2], "case": [1, 2, 2, 3]}
).assign(asked=1)
TRIALS = read_trials(FRAME, {"item": "case"}).table


def test_a_word_among_numbers_is_named_in_its_own_file(root):
    cases = root / "tests/trials/cases"
    table = read_trials(cases / "text_in_number.csv").table
    table, _ = join_people(table, cases / "text_in_number_people.csv")
    with pytest.raises(InputError, match=r"people\.csv, row 5: 'age' is 'twenty-five'"):
        refuse_flawed(table, "age")


@pytest.mark.parametrize("name", ["item", "case", "Stimulus ID"])
def test_items_are_joined_as_people_are(name):
    kind = pd.Categorical(["rare", "usual", "rare"], ["usual", "rare"])
    items = pd.DataFrame({name: [2.0, 1.0, 9.0], "rank": [1, 2, 3], "kind": kind, "difficulty": 1})
    table, warnings = join_items(TRIALS, items)
    assert table["rank"].fillna(0).tolist() == [2, 1, 1, 0]
    assert table["kind"].cat.categories.tolist() == ["usual", "rare"]
    assert "'item_difficulty'" in warnings[0] and "difficulty" not in table
    assert warnings[1:] == [
        "The table of items has no row for 1 item with trials: '3'.",
        "The table of items has 1 item with no trials: '9'.",
    ]


def test_what_cannot_be_joined():
    with pytest.raises(InputError, match="`item: stimulus`"):
        join_items(TRIALS.drop(columns="item"), pd.DataFrame({"item": [1]}))
    with pytest.raises(InputError, match="row 2: '1' has a second row"):
        join_items(TRIALS, pd.DataFrame({"item": [1, 1], "n": [1, 2]}))


@pytest.mark.parametrize(
    "text", ['"",age\n007,20\nb,30\n', "id,age\n7,20\nB,30\nMean,25\n", "id;age\nb;30\n007;20\n"]
)
def test_ids_as_r_and_spreadsheets_leave_them(tmp_path, text):
    (tmp_path / "people.csv").write_text(text)
    assert join_people(TRIALS, tmp_path / "people.csv")[0]["age"].tolist() == [20, 20, 30, 30]


def test_a_condition_called_none_and_an_id_of_two_columns(root):
    columns = {"participant": ["condition", "participant"]}
    table = read_trials(root / "tests/trials/cases/ids_reused.csv", columns).table
    people = pd.DataFrame({"participant": [1, 2, 3, 4] * 2, "condition": list("aaaabbbb")})
    table, warnings = join_people(table, people.assign(age=range(8), aid=["None", "AI"] * 4))
    first = table.query("trial == 1")
    assert first["age"].tolist() == list(range(8)) and not warnings
    assert first["aid"].tolist() == ["None", "AI"] * 4


def test_the_command_refuses_a_word_among_numbers(root, whodecides, tmp_path):
    cases = root / "tests/trials/cases"
    arguments = ["--people", cases / "text_in_number_people.csv", "--formula", "bias ~ age"]
    arguments += ["--models", "constant"]
    done = whodecides(tmp_path, "fit", cases / "text_in_number.csv", *arguments, succeeds=False)
    assert "people.csv, row 5: 'age' is 'twenty-five'" in done.output
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_command_fits_a_condition_called_none_and_an_item_s_column(root, whodecides, tmp_path):
    frame = pd.read_csv(root / "tests/trials/cases/level_none.csv", keep_default_na=False)
    frame.assign(item=frame["trial"] % 12).to_csv(tmp_path / "data.csv", index=False)
    items = pd.DataFrame({"item": range(12), "long": ["yes", "no"] * 6})
    items.to_csv(tmp_path / "items.csv", index=False)
    arguments = ["--items", "items.csv", "--formula", "bias ~ condition + long"]
    whodecides(tmp_path, "fit", "data.csv", "--models", "constant", *arguments)
    contrasts = (tmp_path / "fits/contrasts.csv").read_text()
    assert "None" in contrasts and "yes" in contrasts
