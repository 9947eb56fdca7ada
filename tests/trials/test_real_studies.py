"""Published data give their authors' counts, with no warning."""

import pytest

from whodecides.trials import responses


def test_pearson(real_study):
    table = real_study("pearson2019").table
    people, asked = table.groupby("participant"), table["asked"] == 1
    assert (people.ngroups, len(table), asked.sum()) == (65, 3900, 814)
    assert (people["asked"].sum() == 0).sum() == 11
    assert (table["trial"] == 15 * table["block"] + table["trial_order"]).all()
    assert table["own_correct"].isna().equals(asked)
    assert table["advice_correct"].notna().equals(asked)
    assert table["difficulty"].corr(table["own_correct"]) < 0


def test_schulz(real_study):
    table = real_study("schulz2020").table
    assert (table["participant"].nunique(), len(table), table["trial"].max()) == (370, 36923, 100)
    assert table["confidence"].cat.categories.tolist() == [67, 83, 100]
    assert set(table["info_cost"]) == {5, 20}
    assert table["advice_correct"].isna().all()
    assert not table["feedback"].any()


def test_ferraz(real_study):
    table = real_study("ferraz2025").table
    assert (table["participant"].nunique(), len(table), table["asked"].sum()) == (21, 814, 399)
    assert table["own_correct"].fillna(table["advice_correct"]).equals(table["final_correct"])
    assert table["own_correct"].count() + table["advice_correct"].count() == 814


def test_hu(real_study):
    table = real_study("hu2019").table
    choices, forced = responses.asking(table), table[table["forced"] == 1]
    assert (choices.count(), choices.sum(), len(forced), forced["asked"].sum()) == (
        2400,
        1031,
        2400,
        0,
    )
    assert forced["final_correct"].mean() == pytest.approx(0.650, abs=5e-4)


def test_lu(real_study):
    table = real_study("lu2021").table
    switched = responses.switching(table)
    assert (table["participant"].nunique(), len(table)) == (466, 466 * 30)
    assert (switched.sum(), switched.count()) == (1299, 5651)
    assert responses.default_response(table) == "switching"


def test_corvelo(real_study):
    table = real_study("corvelo2025").table
    assert (table["participant"].nunique(), len(table), table["trial"].max()) == (249, 5976, 24)
    assert table["confidence"].astype(float).agg(["min", "max"]).tolist() == [0, 50]


def test_jaquiery(real_study):
    table = real_study("jaquiery2021").table
    weight = responses.weight(table)
    shares = [weight, weight.clip(0, 1), weight == 0, weight == 1, ~weight.between(0, 1)]
    assert weight.count() == 942
    assert [each.mean() for each in shares] == pytest.approx(
        [0.570, 0.524, 0.277, 0.171, 0.177], abs=5e-4
    )
    cells = weight.clip(0, 1).groupby([table["feedback"], table["adviser"]]).mean()
    assert cells.tolist() == pytest.approx([0.612, 0.502, 0.615, 0.368], abs=5e-4)
