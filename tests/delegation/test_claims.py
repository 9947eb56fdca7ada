import itertools

import pandas as pd
import pytest

from whodecides.claims import claims_table
from whodecides.delegation.claims import delegation_claims
from whodecides.questions.sweeps.variants import Variant, omitted_claims

RATES = {"p1": 0.25, "p2": 0.25}


def study(**lengths):
    """Three grids of different sizes, on which every gain is the same."""
    lengths = {"solo_1": 20, "solo_2": 80, "random": 25, "optimal": 9, "ibl": 10} | lengths
    rows = [
        RATES | {"grid": grid, "level": 2, "controller": name, "mean_length": grid * length}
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
    assert claims.index[claims["verdict"] != "reproduced"].tolist() == [1, 5]
    assert "22 points larger" in claims["note"][1]
    assert "1 of 3 grids had no visit" in claims["note"][4]


def test_losing_to_one_agent_fails_the_claim():
    assert judged(study(solo_1=9.5))["verdict"][2] == "not reproduced"


def test_similar_means_gains_within_ten_points():
    variants = {"main": study(), "walls_40": study(solo_1=24), "walls_70": study(random=40)}
    claims = omitted_claims(variants, 1)
    assert claims["measured"].tolist() == pytest.approx([0.5 - 10 / 24, 0.15])
    assert claims["verdict"].tolist() == ["reproduced", "not reproduced"]
