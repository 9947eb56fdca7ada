import numpy as np
import pandas as pd
import pytest
from scipy import stats

from whodecides.advice import simulate
from whodecides.advice.models.bandits import Difficulty
from whodecides.advice.settings import AdviceSettings
from whodecides.advice.simulation import play
from whodecides.advice.task.sessions import draw_sessions
from whodecides.inference.model import Parameter
from whodecides.papers.advice.study import read_people
from whodecides.papers.population.section import (
    diagnostics,
    further_checks,
    parameter_table,
    predictive_table,
)
from whodecides.papers.population.settings import TRAIT_SCALES, PopulationSettings
from whodecides.papers.population.traits import (
    COMPARED,
    FITTED,
    HELD_OUT,
    PRECISION,
    STATISTICS,
    predict_alike,
    predict_population,
    published_statistics,
    simulate_bank,
    statistics,
    tally,
    traits_of,
)

PAPER = AdviceSettings()
TRAITS = {"cost": Parameter(0.1, uncertainty=0.15, spread=0.15)}


@pytest.fixture(scope="module")
def observed(published):
    people = read_people(published, published=True)
    return published_statistics(people.by_participant, people.by_confidence, 0.69)


@pytest.fixture(scope="module")
def bank():
    return simulate_bank(PAPER, TRAITS, 4000, seed=1)


@pytest.fixture(scope="module")
def varied_costs():
    """Groups whose costs are N(0.1, 0.12²)."""
    draws = pd.DataFrame({"cost_mean": [0.1] * 150, "cost_sd": 0.12})
    return pd.DataFrame(predict_population(PAPER, TRAITS, draws, seed=1), columns=STATISTICS)


def test_the_real_people_s_statistics(observed):
    expected = [0.341, 0.534, 0.261, 0.333, 15, 6, 0.66, 0.35, 0.17, 0.150, 0.56, 0.67, 0.79]
    assert observed[list(COMPARED)].tolist() == pytest.approx(expected, abs=6e-4)


def test_tallies_give_the_statistics_of_the_trial_table():
    costs = np.linspace(-0.2, 0.3, 40)
    table = simulate("difficulty", cost=costs)
    people, levels = table.groupby("participant")["asked"], table.groupby("confidence")
    expected = [
        *(table.query(rows)["asked"].mean() for rows in ("trial > 0", "trial < 21", "trial > 200")),
        people.mean().std(ddof=0),
        (people.mean() < 0.1).sum(),
        (people.mean() > 0.9).sum(),
        *levels["asked"].mean(),
        table["own_correct"].mean(),
        people.diff().abs().mean(),
        *levels["own_correct"].mean(),
    ]
    played = play(Difficulty, draw_sessions(PAPER, 1), PAPER.model_dump() | {"cost": costs})
    assert statistics(tally(played).sum(axis=0)) == pytest.approx(expected)


def test_varied_costs_cover_the_spread_that_one_cost_misses(observed, varied_costs):
    alike = pd.DataFrame(predict_alike(Difficulty, PAPER, 80, seed=1), columns=STATISTICS)
    names = ["sd_between_people", "people_under_10_percent", "people_over_90_percent"]
    table = predictive_table(observed, {"alike": alike, "varied": varied_costs}, names)
    assert table["covered"].tolist() == [False] * 3 + [True] * 3


def test_a_fall_can_be_missed_though_both_of_its_ends_are_covered(observed):
    steady = pd.DataFrame(dict.fromkeys(STATISTICS, np.linspace(0, 1, 100)))
    ends = predictive_table(observed, {"steady": steady}, ["ask_rate_first_20", "ask_rate_last_40"])
    fall = further_checks(observed, {"steady": steady}).iloc[-1]
    assert ends["covered"].all()
    assert (fall["observed"], fall["covered"]) == (pytest.approx(0.2725), False)


def test_groups_from_the_bank_are_like_fresh_ones(bank, varied_costs):
    banked = bank.sampler(400, np.random.default_rng(0))(np.array([0.1]), np.array([0.12]))
    assert ((varied_costs.mean() - banked.mean(axis=0)).abs() / varied_costs.std()).max() < 0.5
    assert banked.std(axis=0) == pytest.approx(varied_costs.std(), rel=0.25)


def test_people_may_differ_in_every_parameter():
    wide = [{"name": name, "centre": 0.1, "uncertainty": 3, "spread": 3} for name in TRAIT_SCALES]
    bank = simulate_bank(PAPER, traits_of(PAPER, PopulationSettings(traits=wide)), 200, seed=1)
    assert np.isfinite(bank.tallies).all()
    assert bank.tallies[:, 0].std() > 0.2


def test_every_check_of_the_fit_can_fail(bank, varied_costs):
    rng = np.random.default_rng(0)
    apart = np.repeat([0.8, 0.9], 50) + rng.normal(0, 0.01, 100)
    posterior = pd.DataFrame({"chain": np.repeat([1, 2], 50), "cost_mean": apart, "cost_sd": 0.02})
    assert not diagnostics(bank, TRAITS, posterior, varied_costs, 1)["passed"].any()


@pytest.mark.slow
def test_smc_finds_the_posterior_that_a_grid_does_and_reads_nothing_held_out(bank, observed):
    from whodecides.papers.population.smc import fit_population

    seen = observed.copy()
    seen[list(HELD_OUT)], seen["accuracy_overall"] = np.nan, 0.754
    draws = fit_population(bank, TRAITS, seen, 400, seed=1, chain=1)
    assert draws.equals(fit_population(bank, TRAITS, seen, 400, seed=1, chain=1))

    sample, cells = bank.sampler(400, np.random.default_rng(0)), []
    for mean in np.linspace(-0.05, 0.25, 31):
        for sd in np.linspace(0.03, 0.4, 38):
            groups = sample(np.array([mean]), np.array([sd]))[:, : len(FITTED)]
            normal = stats.multivariate_normal(
                groups.mean(0), np.cov(groups.T) + np.diag(PRECISION**2)
            )
            prior = stats.norm.pdf(mean, 0.1, 0.15) * stats.gamma.pdf(sd, 2, scale=0.075)
            cells.append((mean, sd, prior * normal.pdf(seen[list(FITTED)])))
    *values, weights = np.transpose(cells)
    for name, value in zip(["cost_mean", "cost_sd"], values, strict=True):
        assert abs(draws[name].mean() - np.average(value, weights=weights)) < draws[name].std() / 2


def test_the_tables_of_a_posterior_by_hand():
    groups = {"model": pd.DataFrame({"ask_rate": np.arange(1, 1001)})}
    row = predictive_table(pd.Series({"ask_rate": 30}), groups, ["ask_rate"]).iloc[0]
    assert (row["low"], row["high"], row["covered"]) == (25, 975, True)
    traits = {"cost": Parameter(0.1, uncertainty=0.2, spread=0.4)}
    posterior = pd.DataFrame({"cost_mean": [0.0, 0.1, 0.2], "cost_sd": 0.1})
    table = parameter_table(traits, posterior).set_index("quantity")
    assert table.loc["share negative", "median"] == pytest.approx(stats.norm.cdf(-1))
    assert table.loc["median person", "sd_over_prior"] == pytest.approx(0.5)
