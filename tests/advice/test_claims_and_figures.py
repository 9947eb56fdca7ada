import numpy as np
import pandas as pd
import pytest
from scipy import stats

from whodecides.advice.settings import PAPER_MODELS, AdviceSettings
from whodecides.papers.advice.claims import _difference_of_shares, advice_claims
from whodecides.papers.advice.figures import (
    choose_three,
    draw_ask_rates,
    draw_beliefs,
    draw_confidence,
    draw_rasters,
)
from whodecides.papers.advice.study import by_confidence, people_of, read_people, study_tables
from whodecides.papers.claims import claims_table
from whodecides.papers.sensitivity.readings import rerun_claims, shares_that_hold
from whodecides.papers.sensitivity.settings import READINGS
from whodecides.trials.rates import wilson_interval

PAPER = AdviceSettings()


def judged(tables, chosen=PAPER):
    return claims_table(advice_claims(chosen, 1, tables, 500)).set_index("claim")


def test_each_claim_measures_what_its_rule_says(study):
    basic, hard = study["basic"], study["difficulty"]

    def rate(table, which=slice(None), column="asked"):
        return table[which].groupby("participant")[column].mean()

    early = rate(basic, basic["trial"] <= 5, "advice_correct") == 1
    stop, stop_free = (
        rate(study[m], basic["trial"] > 200) == 0 for m in ("basic", "basic_no_cost")
    )
    first, once = rate(basic, basic["trial"] == 1, "advice_correct"), rate(basic) == 1 / 240
    low, high = (hard["confidence"] == level for level in ("low", "high"))
    expected = [
        basic["advice_correct"].mean(),
        basic["own_correct"].mean(),
        (basic["advice_correct"] - basic["own_correct"]).mean(),
        *(
            (rate(study[m], basic["trial"] <= 20) - rate(study[m], basic["trial"] > 200)).mean()
            for m in PAPER_MODELS
        ),
        rate(basic).std(ddof=0),
        once[first == 0].mean() - once[first == 1].mean(),
        stop[early].mean() - stop_free[early].mean(),
        (rate(hard, high, "own_correct") - rate(hard, low, "own_correct")).mean(),
        (rate(hard, low) - rate(hard, high)).mean(),
    ]
    claims = judged(study)
    assert claims["measured"].tolist() == pytest.approx(expected)
    assert claims["verdict"].iloc[[0, 2]].tolist() == ["not testable"] * 2  # they restate inputs
    own = rate(basic, column="own_correct")
    assert claims.iloc[1][["low", "high"]].tolist() == pytest.approx(
        stats.norm.interval(0.95, own.mean(), own.sem()), abs=0.002
    )


def test_no_claim_holds_for_people_who_toss_coins():
    chosen = PAPER.changed(lapse=1, perceptual_noise=1000, adviser={"accuracy": 0.5})
    assert "reproduced" not in set(judged(study_tables(chosen, 1), chosen)["verdict"])


def test_one_participant_can_test_nothing():
    chosen = PAPER.changed(participants=1, trials=1)
    assert set(judged(study_tables(chosen, 1), chosen)["verdict"]) == {"not testable"}


def test_intervals_of_shares_match_published_ones():
    expected = stats.binomtest(3, 40).proportion_ci(method="wilson")
    assert wilson_interval(3, 40) == pytest.approx(expected)
    gap = _difference_of_shares(np.arange(70) < 56, np.arange(80) < 48)  # Newcombe's own example
    assert (gap.low, gap.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_figure_2_ends_with_an_averse_person_and_draws_the_bounds_that_decide(study):
    table = study["basic"]
    most, _, averse = (table[table["participant"] == name] for name, _ in choose_three(table))
    assert most["asked"].sum() == table.groupby("participant")["asked"].sum().max()
    assert (averse["asked"].sum(), averse["advice_correct"].iloc[0]) == (1, 0)
    for name, rows in draw_beliefs(table, PAPER.model_dump())[1].groupby("participant"):
        bounds = rows.pivot(index="trial", columns="arm", values="high")
        asked = table["asked"][table["participant"] == name]
        np.testing.assert_array_equal(bounds["AI"] > bounds["self"], asked)


def test_figure_6_draws_its_intervals(study, published):
    figure, numbers = draw_confidence(read_people(published, published=True), study["difficulty"])
    drawn = np.array(figure.axes[1].collections[0].get_segments())[:, :, 1]
    np.testing.assert_allclose(drawn, numbers[["ask_rate_low", "ask_rate_high"]].dropna())


def test_errors_by_confidence_are_those_of_the_people_s_means():
    rng = np.random.default_rng(0)
    asked = (rng.random((8, 30)) < rng.uniform(0.2, 0.8, (8, 1))).astype(int)
    table = pd.DataFrame({"participant": np.repeat(range(8), 30), "asked": asked.ravel()})
    row = by_confidence(table.assign(confidence="low", own_correct=1)).iloc[0]
    expected = stats.ttest_1samp(asked.mean(axis=1), 0).confidence_interval()
    assert (row["ask_rate_low"], row["ask_rate_high"]) == pytest.approx(expected)


def test_a_user_s_people_get_the_full_raster(study):
    table = pd.DataFrame({"participant": ["$x$"] * 3 + ["007"] * 2, "asked": [1, 1, 0, 0, 1]})
    people, tables = people_of(table), {model: study[model] for model in PAPER_MODELS}
    raster = draw_rasters(people, tables)[1].query("source == 'people'")
    assert raster["participant"].tolist() == ["007", "$x$"]
    assert raster[["trial_1", "trial_2", "trial_3"]].fillna(-1).to_numpy().tolist() == [
        [0, 1, -1],
        [1, 1, 0],
    ]
    rates = draw_ask_rates(people, tables)[1].query("source == 'people'")
    assert rates["ask_rate"].tolist() == [0.5, 1, 0]
    assert set(draw_confidence(people, study["difficulty"])[1]["source"]) == {"difficulty"}


def test_the_published_summaries_are_those_of_the_raster(shared_data, published):
    people = read_people(published, published=True)
    source = shared_data / "kumar2021"
    raster = pd.read_csv(source / "asks_empirical.csv")
    asked = raster.pivot(index="participant", columns="trial", values="asked").to_numpy()
    parts = {"asks": asked, "asks_first_20": asked[:, :20], "asks_last_40": asked[:, -40:]}
    for name, part in (parts | {"changes": np.diff(asked) != 0}).items():
        np.testing.assert_array_equal(people.by_participant[name], part.sum(axis=1))
    np.testing.assert_allclose(people.by_trial["ask_rate"], asked.mean(axis=0))


def test_the_first_seed_of_our_reading_is_the_main_study(study):
    runs = rerun_claims(PAPER, "ours", [1], 500).set_index("claim")
    columns = ["measured", "low", "high", "verdict"]
    pd.testing.assert_frame_equal(runs[columns], judged(study)[columns])


@pytest.mark.parametrize("reading", [name for name in READINGS if name != "ours"])
def test_every_reading_changes_what_is_simulated(reading):
    small = PAPER.changed(participants=10, trials=40)
    ours, other = (study_tables(s, 1) for s in (small, small.changed(**READINGS[reading])))
    assert not ours["difficulty"].equals(other["difficulty"])


def test_a_seed_that_cannot_test_a_claim_counts_against_it():
    verdicts = ["reproduced", "not testable", "not testable", "not testable"]
    runs = pd.DataFrame({"reading": "ours", "claim": list("aabb"), "verdict": verdicts})
    np.testing.assert_array_equal(shares_that_hold(runs)["ours"], [0.5, np.nan])


def test_the_bars_of_the_claims_on_accuracy_and_on_spread(study):
    basic = study["basic"]
    lean = (
        0.07 * (-1) ** pd.factorize(basic["participant"])[0]
    )  # an SD between 1 and 3 times chance
    asked = (basic["trial"] <= 240 * (0.5 + lean)).astype(int)
    claims = judged(study | {"basic": basic.assign(asked=asked)})
    spread = claims.loc["Identical priors give widely different people"]
    assert spread["verdict"] == "not reproduced"
    assert "The bar is 0.097" in spread["note"]
    assert claims["verdict"].iloc[1] == "not reproduced"  # 75 % is too high, not too low
