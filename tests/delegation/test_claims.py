import itertools

import pandas as pd
import pytest
from scipy import stats

from whodecides.claims import claims_table
from whodecides.delegation.claims import delegation_claims
from whodecides.delegation.summaries import lengths_across_grids
from whodecides.questions.sweeps.variants import Variant, omitted_claims

RATES = {"p1": 0.25, "p2": 0.25}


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
    assert "0.75 is ours" in claims["rule"][4]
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
