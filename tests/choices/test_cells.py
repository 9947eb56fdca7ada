"""What `trace` takes for an option, a missed trial and a person."""

import numpy as np
import pandas as pd
import pytest

from whodecides._support.errors import InputError
from whodecides.choices.reading import read_study
from whodecides.choices.settings import TraceSettings
from whodecides.learning import trace
from whodecides.learning.tracing.options import stray_options


@pytest.fixture
def cases(root):
    return root / "tests/trials/cases"


@pytest.fixture
def read(tmp_path):
    def read(data, **options):
        if isinstance(data, pd.DataFrame):
            data.to_csv(tmp_path / "data.csv", index=False)
            data = tmp_path / "data.csv"
        return read_study(data, TraceSettings(draws=5, **options), 1, 1).traced.histories

    return read


def typed(file):
    return pd.read_csv(file, dtype=str, keep_default_na=False)


def same(one, other):
    assert one.options == other.options
    pd.testing.assert_frame_equal(one.table, other.table)


@pytest.mark.parametrize("word", ["None", "NA", "null", "-999", "-999.0", "timeout", "-"])
@pytest.mark.parametrize("name", ["choices_timeout_none.csv", "choices_timeout_code.csv"])
def test_a_missed_trial_is_no_option(read, cases, name, word):
    frame = typed(cases / name)
    missed = dict.fromkeys(["None", "-999"], word)
    found = read(frame.replace({"choice": missed}))
    same(found, read(frame.replace({"choice": dict.fromkeys(missed, "")})))
    assert len(found.options) == 2 and found.table["choice"].isna().sum() == 3


def test_an_option_may_be_called_none(read, cases):
    assert read(cases / "choices_timeout_none.csv", options="f,j,None").options == [
        "None",
        "f",
        "j",
    ]


def test_1_and_1_0_are_one_option(read, cases):
    found = read(cases / "choices_1_and_1.0.csv")
    same(found, read(pd.read_csv(cases / "choices_1_and_1.0.csv").astype({"choice": int})))
    assert found.options == ["1", "2"]


@pytest.mark.slow
def test_what_is_then_predicted(whodecides, cases, tmp_path):
    whodecides(
        tmp_path, "trace", cases / "choices_1_and_1.0.csv", "--no-recovery", "--models", "ibl"
    )
    people = pd.read_csv(tmp_path / "traces/people.csv")
    assert people["held_out_agreement"].mean() == pytest.approx(0.57, abs=0.03)


@pytest.mark.parametrize("name", ["choices_stray.csv", "choices_totals_row.csv"])
def test_a_stray_full_stop_or_a_row_of_totals_changes_nothing(read, cases, name):
    clean = typed(cases / "choices_totals_row.csv")[:-1]
    same(read(cases / name, attributes="room"), read(clean, attributes="room"))


@pytest.mark.parametrize("slip", ["riksy", "x", "99"])
def test_any_other_slip_is_named(read, cases, slip):
    with pytest.raises(InputError, match=f"row 4: '{slip}' is chosen only 1 time.*--options"):
        read(typed(cases / "choices_stray.csv").replace("risky.", slip))


@pytest.mark.parametrize(
    ("counts", "strays"),
    [
        ({"deck A": 2, "deck B": 50, "deck C": 48}, []),
        ({"1": 50, "2": 48, "3": 2}, []),
        ({"1": 50, "2": 48, "0": 2}, ["0"]),
        ({"1": 40, "2": 40, "-1": 20}, ["-1"]),
        ({"-1": 30, "0": 30, "1": 30}, []),
        ({"left": 99, "right": 1}, []),
        ({str(n): 1 + 30 * (n % 10 == 0) for n in range(100)}, []),
    ],
)
def test_a_rare_option_is_told_from_a_code(counts, strays):
    choices = pd.Series(np.repeat(list(counts), list(counts.values())))
    assert stray_options(choices, pd.Series(1.0, choices.index)) == strays


def test_ids_that_start_again(read, cases):
    frame = typed(cases / "choices_1_and_1.0.csv")
    both = pd.concat([frame.assign(site="x"), frame.assign(site="y")])
    with pytest.raises(InputError, match=r"--columns participant=site\+participant"):
        read(both)
    assert len(read(both, columns="participant=site+participant").participants) == 8


def test_python_refuses_a_code_too(cases):
    with pytest.raises(InputError, match="row 7: the choice -999 looks like a missed trial"):
        trace(pd.read_csv(cases / "choices_timeout_code.csv"), default_utility=1)
