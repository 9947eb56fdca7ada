"""Fits to each person and to a group, and the simulated people that check them."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from whodecides._support.errors import InputError
from whodecides.learning import (
    IBLSettings,
    fit_learning_curve,
    fit_people,
    recover_parameters,
    repeated_choice,
    simulate_choices,
    trace,
    train_many,
)
from whodecides.learning.tracing.fits import profile_interval

PAYOFFS = pd.DataFrame({"choice": ["safe", "risky", "risky"], "outcome": [3, 8, 0]})
TASK = {"options": ["safe", "risky"], "default_utility": 9}


def design(people, trials):
    rows = pd.MultiIndex.from_product([range(people), range(1, trials + 1)])
    return rows.to_frame(False, ["participant", "trial"]).assign(choice="safe", outcome=3)


def test_an_interval_ends_where_a_normal_likelihood_has_its_95_percent():
    values = np.linspace(0, 10, 101)
    found = profile_interval(values, stats.norm.logpdf(values, 4, 1))
    assert found == pytest.approx((4 - 1.96, 4 + 1.96), abs=0.002)
    assert profile_interval(values[:3], np.array([-np.inf, 0, -1])) == (0.1, 0.2)


def test_a_fit_is_the_best_score_and_each_block_is_held_out():
    table = simulate_choices(design(1, 50), PAYOFFS, decay=0.8, **TASK)
    grid = {"decay": np.linspace(0.5, 1.2, 15), "lapse": [0.02, 0.3], "draws": 200} | TASK
    grid["choice_temperature"] = 1
    [fit], scores = fit_people(table, **grid).itertuples(), trace(table, **grid)
    best = scores.loc[scores["log_likelihood"].idxmax()]
    assert (fit.decay, fit.lapse) == (best["decay"], best["lapse"])
    assert (fit.log_likelihood, fit.agreement) == pytest.approx(
        tuple(best[["log_likelihood", "agreement"]])
    )
    made = trace(table, per_trial=True, **grid).query("chosen")
    logs = np.log(made["probability"].to_numpy()).reshape(30, 5, 10).sum(axis=2)
    chosen = (logs.sum(axis=1, keepdims=True) - logs).argmax(axis=0)
    assert fit.held_out_log_likelihood == pytest.approx(logs[chosen, range(5)].sum())
    assert fit.held_out_log_likelihood < fit.log_likelihood


def test_the_baselines_by_hand_and_a_parameter_that_the_data_cannot_tell():
    table = design(1, 5).assign(choice=["safe"] * 4 + ["risky"], outcome=9)
    [fit] = fit_people(table, decay=[0.1, 1, 2], **TASK).itertuples()
    assert (fit.undetermined, fit.decay_low, fit.decay_high) == ("decay", 0.1, 2)
    assert fit.base_rate_log_likelihood == pytest.approx(4 * math.log(4 / 6) + math.log(1 / 6))
    assert (fit.base_rate_agreement, fit.chance_agreement, fit.held_out_agreement) == (
        0.8,
        0.5,
        0.5,
    )
    assert fit.chance_log_likelihood == pytest.approx(5 * math.log(0.5))


def test_simulated_people_learn_as_the_tabular_engine_does():
    table = simulate_choices(design(800, 20), PAYOFFS, decay=0.9, noise=0.4, lapse=0, **TASK)
    ours = (table["choice"] == "risky").to_numpy().reshape(800, 4, 5).mean(axis=2)
    settings = IBLSettings(decay=0.9, noise=0.4, default_utility=9, k=None)
    task = repeated_choice([[(1, 3)], [(0.5, 8), (0.5, 0)]])
    games = train_many(task, 10_000, 20, settings, show_progress=False)
    engine = games.first_actions.reshape(-1, 4, 5).mean(axis=2)
    assert stats.ttest_ind(ours, engine).pvalue.min() > 0.002


def test_simulated_choices_come_with_their_traced_probabilities():
    rows = design(60, 40).assign(size=lambda rows: rows["trial"] % 4)
    model = {"similarity": {"size": lambda a, b: 1 - abs(a - b) / 3}, "mismatch_penalty": 2}
    model |= {"choice_temperature": 0.7, "lapse": 0.2, "known": rows["trial"] <= 2} | TASK
    payoffs = pd.DataFrame({"size": range(4), "choice": "risky", "outcome": [0, 2, 4, 8]})
    table = simulate_choices(
        rows, pd.concat([payoffs, payoffs.assign(choice="safe", outcome=3)]), **model
    )
    risky = table[table["choice"] == "risky"]
    assert (risky["outcome"] == risky["size"].map(payoffs["outcome"])).all()
    traced = trace(table, per_trial=True, draws=200, **model).query("option == 'risky'")
    for _, own in traced.groupby(pd.qcut(traced["probability"], 4)):
        chance = own["probability"]
        assert abs(own["chosen"].sum() - chance.sum()) < 3.5 * math.sqrt(
            (chance * (1 - chance)).sum()
        )


def test_parameters_are_recovered_and_their_intervals_hold():
    grid = {"decay": np.linspace(0.1, 2, 8), "lapse": [0.02, 0.1, 0.2, 0.3], "draws": 200}
    found = recover_parameters(design(80, 120), PAYOFFS, **TASK, **grid)
    decay = found[found["parameter"] == "decay"]
    assert decay["true"].corr(decay["fitted"]) > 0.7
    assert stats.binomtest(found["covered"].sum(), len(found), 0.95).pvalue > 0.002


def test_the_groups_curve_gives_back_its_setting():
    table = simulate_choices(design(200, 30), PAYOFFS, decay=1, seed=5, **TASK)
    fit = fit_learning_curve(table, decay=[0.1, 1, 4], lapse=[0.05, 0.6], blocks=3, **TASK)
    assert fit.parameters.set_index("parameter")["best"][["decay", "lapse"]].tolist() == [1, 0.05]
    risky = fit.curve[fit.curve["series"] == "risky"]
    shares = (table["choice"] == "risky").to_numpy().reshape(200, 3, 10).mean(axis=2)
    assert risky["people"].to_numpy() == pytest.approx(shares.mean(axis=0))
    assert (risky["high"] - risky["low"]).to_numpy() == pytest.approx(
        3.92 * stats.sem(shares), rel=0.15
    )
    assert fit.rmse == pytest.approx(math.dist(fit.curve["people"], fit.curve["model"]) / 6**0.5)
    assert fit.rmse < fit.held_out_rmse < 0.05
    outcome = fit_learning_curve(table[:60], measure="outcome", blocks=1, agents=2, **TASK)
    assert outcome.curve["people"].item() == pytest.approx(table["outcome"][:60].mean())
    assert math.isnan(outcome.held_out_rmse)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda rows: fit_people(rows, decays=[1], **TASK), "Did you mean `decay`"),
        (lambda rows: fit_people(rows.assign(outcome=0), lapse=0, **TASK), "`lapse` above 0"),
        (lambda rows: simulate_choices(rows, **TASK), "'risky' needs outcomes"),
        (lambda rows: recover_parameters(rows, PAYOFFS, **TASK), "several values"),
        (lambda rows: fit_learning_curve(rows, PAYOFFS, measure="time", **TASK), "`measure`"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(InputError, match=message):
        misuse(design(1, 5))


@pytest.mark.slow
def test_the_iowa_gambling_task_is_fitted(shared_data):
    table = pd.read_csv(shared_data / "steingroever2015/igt.csv")
    grid = {"decay": [0.1, 0.5, 1, 2, 4], "noise": [0.2, 0.6, 1.5], "lapse": [0.1, 0.3, 0.6, 0.9]}
    fits = fit_people(table, default_utility=110, **grid)
    lead = fits["held_out_log_likelihood"] - fits["chance_log_likelihood"]
    assert len(fits) == 100
    assert stats.ttest_1samp(lead, 0, alternative="greater").pvalue < 0.001


def test_an_interval_takes_the_best_of_the_other_parameters():
    table = simulate_choices(design(1, 60), PAYOFFS, decay=0.8, **TASK)
    grid = {"decay": np.linspace(0, 3, 13), "lapse": [0.02, 0.9], "draws": 100} | TASK
    profile = trace(table, **grid).groupby("decay")["log_likelihood"].max()
    [fit] = fit_people(table, **grid).itertuples()
    expected = profile_interval(grid["decay"], profile.to_numpy())
    assert (fit.decay_low, fit.decay_high) == pytest.approx(expected)


def test_a_curve_is_judged_on_the_people_that_it_was_not_fitted_to():
    # Half are always safe and half always risky, so the two halves of a split err in opposite ways.
    table = design(20, 4).assign(
        choice=lambda rows: np.where(rows["participant"] % 2, "safe", "risky")
    )
    payoffs = pd.DataFrame({"choice": ["safe", "risky"], "outcome": [1, 0]})
    model = {"default_utility": 0.5, "lapse": np.linspace(0, 1, 11), "blocks": 1}
    fit = fit_learning_curve(table, payoffs, **model)
    assert 0.6 * fit.between_halves_rmse < fit.held_out_rmse < fit.between_halves_rmse
