import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from whodecides.papers.claims import bootstrap, claims_table
from whodecides.papers.delegation.claims import Judge, _preferences, delegation_claims
from whodecides.papers.delegation.summaries import lengths_across_grids, preference_shares
from whodecides.papers.sweeps.variants import Variant, omitted_claims, sweep_table

RATES = {"p1": 0.25, "p2": 0.25}


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(bootstrap, "__defaults__", (np.mean, 1000))


def study(**lengths):
    """Three grids of different sizes, on which every gain is the same."""
    lengths = {"solo_1": 20, "solo_2": 80, "random": 25, "optimal": 9, "ibl": 10} | lengths
    rows = [
        RATES
        | {"grid": grid, "level": 2, "controller": name, "mean_length": grid * length}
        | {"success_rate": 1}
        for grid, (name, length) in itertools.product((1, 2, 3), lengths.items())
    ]
    decisions = {"E-1": (20, 80), "E-2": (70, 30), "E-J": (50, 50), "none": (9, 1)}
    choices = [
        RATES
        | {"grid": grid, "level": 2, "controller": name, "cell": cell, "agent": agent}
        | {"decisions": (decisions[cell][agent - 1] if name == "ibl" else 5) * (grid < 3)}
        for grid, name, cell, agent in itertools.product(
            (1, 2, 3), ("ibl", "random"), decisions, (1, 2)
        )
    ]
    return Variant(pd.DataFrame(rows), pd.DataFrame(choices), ("q", "ibl"))


def judged(variant):
    return claims_table(delegation_claims(variant.lengths, variant.preferences, variant.team, 1))


def test_verdicts_by_hand():
    claims = judged(study())
    assert claims["measured"].tolist() == pytest.approx([0.875, 0.6, 0.5, 0.75, 0.8, 0.7, 0.5])
    assert claims.index[claims["verdict"] == "not reproduced"].tolist() == [1, 5]
    assert claims.index[claims["verdict"] == "not testable"].tolist() == [6]  # a coin is fair
    assert not claims["borderline"].any()
    assert "0.75 or more. That bar is ours" in claims["rule"][4]
    assert "22 points larger" in claims["note"][1]
    assert "1 of 3 grids had no visit" in claims["note"][4]


@pytest.mark.parametrize(("last", "verdict"), [(30, "not reproduced"), (20, "reproduced")])
def test_a_verdict_whose_interval_spans_its_bar_is_marked(last, verdict):
    variant = study()
    tossed = variant.lengths["controller"] == "random"
    variant.lengths.loc[tossed, "mean_length"] = [17, 2 * 20, 3 * last]  # gains of 0.41, 0.5, ...
    claim = judged(variant).iloc[1]
    assert (claim["verdict"], claim["borderline"]) == (verdict, True)
    assert "spans the bar of 0.48" in claim["note"]


def test_figure_2_pairs_the_managers_by_grid():
    rows = lengths_across_grids(study().lengths).set_index(["measure", "controller"])
    paired = rows.loc[("above_optimal", "ibl"), ["mean", "low", "high"]]
    assert paired.tolist() == pytest.approx([1 / 9] * 3)
    lengths = rows.loc[("mean_length", "ibl"), ["low", "high"]]
    assert lengths.tolist() == pytest.approx(
        stats.ttest_1samp([10, 20, 30], 0).confidence_interval()
    )


def test_losing_to_one_agent_fails_the_claim():
    assert judged(study(solo_1=9.5))["verdict"][2] == "not reproduced"


def test_similar_means_gains_within_ten_points():
    variants = {"main": study(), "walls_40": study(solo_1=24), "walls_70": study(random=40)}
    claims = omitted_claims(variants, 1)
    assert claims["measured"].tolist() == pytest.approx([0.5 - 10 / 24, 0.15])
    assert claims["verdict"].tolist() == ["reproduced", "not reproduced"]


def test_the_best_and_the_worst_are_taken_over_means_not_within_grids():
    variant = study()
    for name, lengths in (("solo_1", [20, 200, 60]), ("solo_2", [50, 25, 60])):
        variant.lengths.loc[variant.lengths["controller"] == name, "mean_length"] = lengths
    # The gains are 0.5, 0.9 and 0.5 over agent 1, and 0.8, 0.2 and 0.5 over agent 2.
    assert judged(variant)["measured"][[0, 2]].tolist() == pytest.approx([1.9 / 3, 0.5])


def test_preferences_at_unequal_rates_by_hand():
    variant = study()
    choices = variant.preferences.assign(p1=0.0)
    first = (choices["grid"] == 1) & (choices["controller"] == "ibl")
    choices.loc[first, "decisions"] = [90, 10, 78, 22, 70, 30, 9, 1]
    claims = judged(Variant(variant.lengths.assign(p1=0.0), choices, variant.team))
    claims = claims[claims["claim"].str.startswith("The manager")]
    assert claims["measured"].tolist() == pytest.approx([0.55, 0.74, 0.6])
    assert set(claims["verdict"]) == {"not reproduced"}  # 0.55 is inside the bars, its interval not
    assert claims["borderline"].tolist() == [True, True, False]


def test_a_sweep_measures_the_highest_level_against_the_best_agent():
    both = pd.concat([study(ibl=20).lengths.assign(level=1), study().lengths])
    table = sweep_table({"main": Variant(both, None, ("q", "ibl"))}, 1)
    assert table["measured"].tolist() == pytest.approx([0.6, 0.5, 1 / 9])


def test_figure_3_draws_shares_of_the_decisions_in_a_kind_of_cell():
    shares = preference_shares(study().preferences).query("controller == 'ibl'")
    assert shares["mean"].tolist() == pytest.approx([0.2, 0.8, 0.7, 0.3, 0.5, 0.5])


def test_a_coin_has_no_strong_preference_in_a_larger_team():
    agents = range(1, 6)
    rates, cells = {f"p{n}": 0.25 for n in agents}, [f"E-{n}" for n in [*agents, "J"]]
    rows = pd.DataFrame(
        rates | {"grid": grid, "controller": name, "cell": cell, "agent": agent, "decisions": 9}
        for grid, name, cell, agent in itertools.product((1, 2), ("ibl", "random"), cells, agents)
    )
    strong = claims_table(_preferences(Judge(1), (0.25,) * 5, rows)).head(5)
    assert strong["measured"].tolist() == pytest.approx([0.8] * 5)
    assert set(strong["verdict"]) == {"not reproduced"} and "0.9 or more" in strong["rule"][0]
