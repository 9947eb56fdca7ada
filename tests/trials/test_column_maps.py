import numpy as np
import pytest

from whodecides._support.errors import InputError
from whodecides.trials import read_trials

START = "participant,trial,asked"


def test_rename_recode_reverse_constant_filter_where_and_order(read):
    table = read(
        "Subj,Block,N,Choice,Score,Unsure,Phase,trial,mail\n"
        "7,10,1,2.0,1,1,main,x,a@b\n"
        "7,2,2,1.0,0,7,main,y,a@b\n"
        "7,2,1,1.0,-99,3,Main,z,a@b\n"
        "7,1,1,oops,1,9,practice,x,a@b\n"
        "007,2,1,1.0,1,1,main,x,a@b\n",
        """
        keep: {phase: main, subj: {not: 007}}
        ignore: mail
        participant: subj
        order: [block, n]
        asked: {from: choice, values: {1: yes, 2: no}}
        final_correct: {from: score, values: {-99: ""}}
        advice_correct: {from: score, values: {-99: NA}, where: {choice: 1}}
        confidence: {from: unsure, reverse: [1, 7]}
        feedback: {constant: 1, where: {block: {below: 5}}, otherwise: 0}
        episode: block
        other: {Study: {constant: two}}
        """,
    ).table
    assert table["participant"].tolist() == ["7"] * 3
    assert table["trial"].tolist() == [1, 2, 3]
    assert table["trial_in_file"].tolist() == ["z", "y", "x"]
    assert table["asked"].tolist() == [1, 1, 0]
    np.testing.assert_array_equal(table["advice_correct"], [np.nan, 0, np.nan])
    np.testing.assert_array_equal(table["own_correct"], [np.nan, np.nan, 1])
    assert table["confidence"].tolist() == [5, 1, 7]
    assert table["feedback"].tolist() == [1, 1, 0]
    assert table["episode"].tolist() == table["block"].tolist() == [2, 2, 10]
    assert set(table["study"]) == {"two"}
    assert "mail" not in table


def test_recoding_swaps_values_once(read):
    table = read(f"{START}\na,1,0\na,2,1\n", "asked: {from: asked, values: {0: 1, 1: 0}}").table
    assert table["asked"].tolist() == [1, 0]


def test_a_word_for_missing_can_be_given_a_meaning(read):
    table = read(
        f"{START},sure,help\na,1,0,None,None\na,2,0,a lot,full\na,3,0,,\n",
        "confidence: {from: sure, levels: [None, a bit, a lot]}\n"
        "other: {help: {from: help, values: {None: control}}}",
    ).table
    assert table["confidence"].cat.codes.tolist() == [0, 1, -1]
    assert table["help"].fillna("").tolist() == ["control", "full", ""]


JSPSYCH = [
    "subject,trial_index,task,n,response,rt,side",
    "a,0,welcome,,null,900,",
    "a,1,first,1,left,510,left",
    "a,2,choice,1,1,320,",
    'a,3,second,1,"right",400,left',
    "a,4,first,2,right,480,right",
    "a,5,choice,2,0,300,",
    "a,10,first,3,null,null,left",
    "a,11,choice,3,null,null,",
]
SCREENS = """
participant: subject
truth: side
initial: {from: response, where: {task: first}}
asked: {from: response, where: {task: choice}}
final: {from: response, where: {task: second}}
"""


@pytest.mark.parametrize(
    "trials",
    ["trial: n\njoin_rows: true", "trial: {from: trial_index, starts_at: {task: first}}"],
)
@pytest.mark.parametrize("rows", [JSPSYCH[1:], JSPSYCH[:0:-1]])
def test_a_trial_spread_over_rows_is_joined(read, trials, rows):
    reading = read("\n".join([JSPSYCH[0], *rows]), SCREENS + trials)
    columns = ["trial", "asked", "own_correct", "final_correct"]
    assert reading.table[columns].to_numpy().tolist() == [[1, 1, 1, 0], [2, 0, 1, 1]]
    assert "rt" not in reading.table
    assert "missed trial" in " ".join(reading.notes)


def test_asking_can_be_the_presence_of_a_screen(read):
    table = read(
        "task,x\nstimulus,1\nadvice,1\nstimulus,1\nstimulus,1\nadvice,1\n",
        "participant: {file_name: true}\ntrial: {starts_at: {task: stimulus}}\n"
        "asked: {constant: 1, where: {task: advice}, otherwise: 0}",
    ).table
    assert table[["participant", "asked"]].to_numpy().tolist() == [
        ["data", 1],
        ["data", 0],
        ["data", 1],
    ]


@pytest.mark.parametrize("order", ["order: time", "trial: {row_order: true}"])
def test_order_by_time_or_by_row(read, order):
    text = "participant,time,asked\na,2024-05-01T10:00+02:00,1\na,2024-05-01T09:00Z,0\n"
    assert read(text, order).table[["trial", "asked"]].to_numpy().tolist() == [[1, 1], [2, 0]]


def test_the_offered_map_works_as_printed(read):
    text = "Subject ID,TrialNumber,asked: AI?,RT\ns1,1,yes,3\ns1,2,no,4\n"
    with pytest.raises(InputError, match="no column for `participant`, `trial`, `asked`") as error:
        read(text)
    offered = str(error.value).split("\n\n")[1]
    assert read(text, offered).table["asked"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("", r"map\.yaml is empty"),
        ("version: 3\nnew_key: x", r"map\.yaml: version: .*formats 1 and 2, not '3'"),
        ("participnat: x", r"map\.yaml: .*Did you mean `participant`"),
        ("asked: {form: x}", r"map\.yaml: asked: .*Did you mean `from`"),
        ("asked:", r"map\.yaml: asked: is empty"),
        ("asked: {from: x, constant: 1}", r"exactly one of"),
        ("asked: {from: x, values: {1: 0, 1.0: 1}}", r"one value twice"),
        ("trial: [x, y]", r"write `order:"),
        ("confidence: {from: x, reverse: true}", r"two ends of the scale"),
        ("other: {Asked: x}", r"'Asked' is taken"),
        ("asked: askd", r"data\.csv has no column 'askd'\. Did you mean 'asked'"),
        ("confidence: {from: x, reverse: [1, 5]}", r"row 3: 'x' is 9, outside the scale"),
        ("confidence: {from: x, levels: [1, 2]}", r"row 3: '9' is not among"),
        ("order: [phase, trial]", r"row 2: `phase` is 'b', not a number"),
        ("trial: {constant: 1}\njoin_rows: true", r"row 3: .*disagree on `asked`"),
        ("keep: {phase: c}", r"no trials are left"),
    ],
)
def test_a_bad_map_is_refused(read, columns, message):
    with pytest.raises(InputError, match=message):
        read(f"{START},x,phase\na,1,0,1,b\na,2,1,9,a\n", columns)


def test_fold_cut_and_empty(read):
    text = f"{START},red,hit\na,1,1,10,1\na,2,1,50,\na,3,1,85,1\na,4,1,,1\n"
    rules = "confidence: {from: red, fold: 50}\nfinal_correct: {from: hit, empty: 0}\n"
    with pytest.raises(InputError, match=r"row 3: 'red' is exactly 50.*equal: NA"):
        read(text, rules + "advice: {from: red, cut: 50}")
    table = read(
        text, rules + "advice: {from: red, cut: {at: 50, below: B, above: R, equal: NA}}"
    ).table
    np.testing.assert_array_equal(table["confidence"].astype(float), [40, 0, 35, np.nan])
    assert table["advice"].fillna("").tolist() == ["B", "", "R", ""]
    assert table["final_correct"].tolist() == [1, 0, 1, 1]


def test_a_person_s_only_value_is_carried_from_any_row(read):
    text = (
        f"{START},task,age\na,,,survey,30\na,1,0,main,\na,2,1,main,\nb,1,1,main,41\nc,1,1,main,\n"
    )
    rules = "keep: {task: main}\nother: {age: {from: age, carry: true}}"
    np.testing.assert_array_equal(read(text, rules).table["age"], [30, 30, 41, np.nan])
    with pytest.raises(InputError, match=r"row 7: `age` is '42' here and '41' above"):
        read(text + "b,2,1,main,42\n", rules)


def test_a_value_on_each_person_s_last_trial_holds_on_all(read, cases):
    table = read(cases / "person_value_on_one_row.csv").table
    assert table["condition"].value_counts().to_dict() == {"F": 12, "M": 12}


def test_levels_order_difficulty(read, cases):
    reading = read_trials(cases / "difficulty_levels.csv", cases / "difficulty_levels.yaml")
    assert reading.table["difficulty"].tolist() == [1, 2]


def test_a_key_of_json_in_a_cell(read, cases):
    assert "key: conf}" in " ".join(read(cases / "json_in_cell.csv").notes)
    table = read(cases / "json_in_cell.csv", "confidence: {from: response, key: conf}").table
    assert table["confidence"].value_counts().to_dict() == {1: 5, 2: 11, 3: 8}
    text = f"""{START},r\na,1,0,"{{'q': {{'x': [4, 5]}}}}"\na,2,0,7\n"""
    np.testing.assert_array_equal(
        read(text, "difficulty: {from: r, key: q.x.1}").table["difficulty"], [5, np.nan]
    )
    with pytest.raises(InputError, match="no cell of 'r' holds the key 'Q'"):
        read(text, "difficulty: {from: r, key: Q}")
    with pytest.raises(InputError, match="row 4: 'r' is not valid JSON"):
        read(text + "a,3,0,{oops\n", "difficulty: {from: r, key: q.x.1}")


def test_otherwise_is_read_like_any_other_value(read):
    data = "participant,trial,asked,kind,rating\na,1,1,x,high\na,2,0,y,high\na,3,1,x,low\n"
    rule = "confidence: {from: rating, levels: [low, high], where: {kind: x}, otherwise: %s}"
    assert read(data, rule % "low").table["confidence"].cat.codes.tolist() == [1, 0, 0]
    assert read(data, rule % "NA").table["confidence"].isna().tolist() == [False, True, False]
