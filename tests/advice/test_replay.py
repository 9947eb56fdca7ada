import pandas as pd
import pytest

from whodecides._support.errors import InputError
from whodecides.advice import simulate
from whodecides.trials import read_trials, write_trials


@pytest.fixture
def people(tmp_path):
    """Simulated stand-ins for real people, of unequal length, as the reader gives them."""
    table = simulate("basic", participants=4, trials=50, seed=9)
    write_trials(tmp_path / "people.csv", table.iloc[:-20])
    return read_trials(tmp_path / "people.csv").table


def test_a_model_that_replays_its_own_people_repeats_their_choices(people):
    replayed = simulate("basic", replay=people, seed=2)
    for name in ("participant", "coherence", "own_correct", "asked", "final_correct"):
        assert replayed[name].tolist() == people[name].tolist()


def test_advice_that_nobody_saw_is_simulated(people):
    replayed = simulate("difficulty", replay=people, adviser={"accuracy": 0})
    assert replayed["advice_correct"].tolist() == people["advice_correct"].fillna(0).tolist()


def test_without_feedback_nothing_is_learnt(people):
    assert simulate("basic", replay=people.assign(feedback=0))["asked"].all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"coherence": pd.NA}, "needs the column `coherence`"),
        ({"coherence": 30}, "participant 1 has 30 on trial 1"),
        ({"episode": lambda table: table["trial"] // 25}, "several episodes"),
    ],
)
def test_a_table_that_cannot_be_replayed_is_refused(people, change, message):
    with pytest.raises(InputError, match=message):
        simulate("basic", replay=people.assign(**change))
