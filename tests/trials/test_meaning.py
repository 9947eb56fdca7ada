"""What a table means: derived outcomes, what the person saw, and what is refused."""

import numpy as np
import pytest

from whodecides._support.errors import InputError

START = "participant,trial,asked"
NAN = np.nan


def outcomes(reading):
    return reading.table[["own_correct", "advice_correct", "final_correct"]].to_numpy()


def test_correctness_follows_from_the_answers_that_were_seen(read):
    reading = read(
        f"{START},truth,initial,advice,final\n"
        "a,1,1,left,Right,LEFT,left\n"
        "a,2,0,left,left,right,\n"
        "a,3,0,right,,right,left\n"
        "a,4,1,right,,left,right\n"
        "a,5,1,right,right,left,\n"
    )
    expected = [[0, 1, 1], [1, NAN, 1], [0, NAN, 0], [NAN, 0, 1], [1, 0, NAN]]
    np.testing.assert_array_equal(outcomes(reading), expected)
    assert reading.table["advice"].isna().tolist() == [False, True, True, False, False]
    assert any("advice on 2 trials" in note for note in reading.notes)


def test_feedback_is_assumed_aloud(read):
    assumed = read(f"{START},own_correct\na,1,0,1\n")
    assert assumed.table["feedback"].tolist() == [1]
    assert "Feedback is assumed" in assumed.notes[0]
    given = read(f"{START},own_correct,feedback\na,1,0,1,no\na,2,0,0,\n")
    assert given.table["feedback"].tolist() == [0, 1]
    assert given.table["own_correct"].tolist() == [1, 0]
    assert "assumes it on 1 trial with an empty cell" in given.notes[0]


def test_a_missed_trial_is_reported_and_not_filled_in(read):
    reading = read(f"{START}\na,1,1\na,2,\na,5,0\n")
    assert reading.table["trial"].tolist() == [1, 5]
    notes = " ".join(reading.notes)
    assert "missed trial (first" in notes
    assert "skip 2 trials among 1 participant, first trial 3 of 'a'" in notes


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["100", "67", "83"], [67, 83, 100]),
        (["High", "very low", "high"], ["very low", "high"]),
        (["10 - sure", "2", "1 - guess"], ["1 - guess", "2", "10 - sure"]),
    ],
)
def test_confidence_is_ordered(read, cells, levels):
    rows = "".join(f"a,{trial},0,{cell}\n" for trial, cell in enumerate(cells))
    confidence = read(f"{START},confidence\n{rows}").table["confidence"]
    assert confidence.cat.ordered
    assert confidence.cat.categories.tolist() == levels


def test_other_columns_lose_nothing(read):
    reading = read(f"{START},Item,help,RT\nNA,1,0,007,none,.\nNA,2,0,7,full,0.5\nNA,3,0,8,None,2\n")
    table = reading.table
    assert table["participant"].tolist() == ["NA"] * 3
    assert table["item"].tolist() == ["007", "7", "8"]
    assert table["help"].tolist() == ["None", "full", "None"]
    np.testing.assert_array_equal(table["rt"], [NAN, 0.5, 2])
    assert any("'None' in 'help' is read as a level" in note for note in reading.notes)


def test_a_condition_spelt_two_ways_is_one_level(read):
    reading = read(f"{START},pace,site\na,1,0,slow,aB\na,2,0,Slow.,Ab\na,3,0,fast,aB\n")
    assert reading.table["pace"].tolist() == ["slow", "slow", "fast"]
    assert reading.table["site"].tolist() == ["aB", "Ab", "aB"]
    assert len(reading.warnings) == 1 and "'Slow.' as 'slow'" in reading.warnings[0]


TWENTY_ROWS = "".join(f"a,{t},0,{t % 2},{t % 2 + 1}\n" for t in range(20))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{START}\na,1,1\na,2,2\n", r"row 3: `asked` is coded 1/2"),
        (f"{START}\na,1,maybe\n", r"row 2: `asked` is 'maybe'"),
        (f"{START}\na,1,1\nb,1,0\na,1.0,1\n", r"row 4: trial 1 of .*'a' occurs twice.*row 2"),
        (f"{START}\na,1,1\n,2,0\n", r"row 3: a trial has no participant"),
        (f"{START}\na,1,1\na,two,0\n", r"row 3: `trial` is 'two'"),
        (f"{START}\na,1.5,1\n", r"row 2: `trial` is '1.5', not a whole number"),
        (f"{START},truth,initial,own_correct\na,1,0,L,R,1\n", r"row 2: .* contradicts `initial`"),
        (
            f"{START},advice,final,advice_correct,final_correct\na,1,1,L,L,1,0\n",
            r"row 2: `advice` and `final` are the same answer",
        ),
        (f"{START},truth,initial\na,1,0,left,f\na,2,0,right,j\n", r"row 2: .*Code both alike"),
        (f"{START},truth,initial\n{TWENTY_ROWS}", r"row 3: `initial` is '2'"),
        (f"{START},feedback\na,1,1,incorrect\n", r"row 2: `feedback` is 'incorrect'"),
        (f"{START},confidence\na,1,1,low\na,2,1,sure\n", r"row 3: the place of 'sure'"),
        (f'{START},difficulty\na,1,1,"1,250"\n', r"row 2: .*decimals or thousands"),
        (f"{START},difficulty\na,1,1,1e999\n", r"row 2: .*not a number"),
        (f"{START},coherence\na,1,1,0,25\n", r"row 2 has 5 cells and the header has 4"),
        (f"{START},episode\na,1,1,x\na,2,1,\n", r"row 3: `episode` is empty"),
        (f'{START},note\na,1,1,"so\na,2,0,x\n', r"row 2: a quotation mark"),
        (f"{START},Asked\na,1,1,0\n", r"two columns called 'asked'"),
        (f"{START}\na,1,\n", r"no trials are left"),
        (f"{START}\n", r"no rows of data"),
        ("", r"no rows of data"),
        (b"PK\x03\x04 cut short", r"damaged"),
        (b"\xd0\xcf\x11\xe0 an old Excel file \0", r"neither text nor"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_place(read, content, message):
    with pytest.raises(InputError, match=rf"data\.csv.*{message}"):
        read(content)
