"""Real people's data, from their files and a map, against other software's estimates."""

import numpy as np
import pandas as pd
import pytest

import whodecides as wd

pytestmark = pytest.mark.slow


@pytest.fixture
def study(root, shared_data):
    def read(name, file):
        maps = [
            root / "tests/trials/maps" / f"{name}.yaml",
            root / f"resources/column_maps/{name}.yaml",
        ]
        return wd.read_trials(shared_data / name / file, next(m for m in maps if m.exists())).table

    return read


def test_corvelo_gives_the_authors_coefficients(study):
    options = {
        "formulas": "bias ~ 0 + level_name * own_correct",
        "priors": "bias: * ~ normal(0, 1)",
    }
    table, reference = study("corvelo2025", "games.csv"), {"level_name": "level_B"}
    fit = wd.fit(
        table, "constant", predict="accuracy", reference=reference, as_written=True, **options
    )
    assert list(fit.coefficients["mean"]) == pytest.approx(
        [-0.25, -0.94, -0.28, 3.97, -0.95, -1.06], abs=0.05
    )


def test_lu_gives_lme4s_fixed_effects(study, shared_data):
    formula = "bias ~ C(acc) * C(idpAgreement) + surveyTrust + (1 | item)"
    survey = shared_data / "lu2021/survey.csv"
    fit = wd.fit(
        study("lu2021", "predictions.csv"),
        "constant",
        people=survey,
        formulas=formula,
        as_written=True,
    )
    errors = (fit.coefficients["mean"] - [-3.78, 0.46, 0.36, 0.551, -0.72]) / [
        0.31,
        0.22,
        0.22,
        0.057,
        0.33,
    ]
    assert len(fit.beliefs) == 5651 and fit.diagnostics["trusted"].all()
    assert errors.abs().max() < 0.5


def test_jaquiery_gives_the_weights_and_claims_no_more(study):
    formula = "bias ~ adviser * C(feedback) + (adviser | participant)"
    fit = wd.fit(study("jaquiery2021", "dates.csv"), "constant", formulas=formula)
    weights = fit.levels.query("term == 'adviser:feedback' and quantity == 'weight of advice'")
    observed = pd.Series([0.612, 0.615, 0.502, 0.368], weights.index)
    assert observed.between(weights["low"], weights["high"]).all()
    simple = fit.contrasts.query("kind == 'simple effect'").set_index("contrast")
    assert simple["low"]["adviser Agreeing against Accurate at feedback 1"] < -0.25
    assert simple["high"]["adviser Agreeing against Accurate at feedback 1"] < 0
    assert simple["high"]["feedback 1 against 0 at adviser Agreeing"] > 0


def test_schulz_gives_lme4s_effect_of_the_price(study):
    """With a slope by person, lme4 gives −1.29 (SE 0.079), an SD of 1.22 and r = 0.49."""
    fit = wd.fit(study("schulz2020", "S1_TaskData.csv"), "constant", formulas="bias ~ info_cost")
    mean, low, high = 15 * fit.coefficients[["mean", "low", "high"]].iloc[1]
    assert mean == pytest.approx(-1.29, abs=0.079)
    assert high - low == pytest.approx(3.92 * 0.079, rel=0.25)
    spread = fit.population.set_index("quantity")["median"]
    assert 15 * spread["sd(info_cost | participant)"] == pytest.approx(1.22, abs=0.08)
    assert spread["cor(info_cost | participant)"] == pytest.approx(0.49, abs=0.08)


def test_zhang_gives_lme4s_effect_of_the_adviser(study, fit):
    """lme4 gives −0.049 (−0.139 to 0.041)."""
    formula = "bias ~ advisor * give_justification + topic_familiarity"
    found = fit(study("zhang2023", "responses.csv"), "constant", draws=500, formulas=formula)
    row = found.contrasts.query("term == 'advisor' and scale == 'response'").iloc[0]
    assert row["median"] == pytest.approx(-0.049, abs=0.046) and not row["clear"]
    assert row["high"] - row["low"] == pytest.approx(0.18, rel=0.25)


def test_pearsons_steady_rate_scores_as_a_separate_logistic_fit_does(study, fit):
    result = fit(study("pearson2019", "exp1.csv"), "constant")
    assert result.beliefs["elpd"].sum() == pytest.approx(-1470, abs=8)


def test_forced_trials_are_not_scored(study, fit):
    result = fit(study("hu2019", "exp3.csv"), "constant")
    assert (len(result.beliefs), result.beliefs["choice"].sum()) == (2400, 1031)


def assert_as_in_r(rows, estimates, errors):
    """Within half an SE, with intervals within 15 % of the width."""
    assert (abs(rows["mean"] - estimates) < 0.5 * np.array(errors)).all()
    assert list(rows["high"] - rows["low"]) == pytest.approx(3.92 * np.array(errors), rel=0.15)


def test_ibrahims_errors_are_lme4s_and_its_contrasts_emmeanss(study, fit):
    planned = ["condition: 1,2,3,4,5 vs 0", "condition: 2,3,4,5 vs 1"]
    options = {"formulas": "bias ~ condition + (1 | item)", "as_written": True, "draws": 500}
    found = fit(study("ibrahim2023", "results.csv"), "constant", contrasts=planned, **options)
    assert_as_in_r(found.coefficients[1:6], [-0.258, -0.118, -0.194, -0.187, -0.266], [0.078] * 5)
    rows = found.contrasts.query("kind == 'planned' and quantity == 'bias'")
    assert_as_in_r(rows, [-0.204, 0.067], [0.0605, 0.0617])


def test_ibrahims_ratings_are_clms(study, fit, shared_data):
    options = {"predict": "confidence", "formulas": "bias ~ C(condition)", "draws": 1000}
    with pytest.warns(UserWarning, match="person_confidence"):
        people = shared_data / "ibrahim2023/participants.csv"
        found = fit(study("ibrahim2023", "results.csv"), "constant", people=people, **options)
    assert_as_in_r(found.coefficients[1:6], [-0.28, -0.09, -0.78, -0.42, -0.42], [0.27] * 5)


def test_bansals_times_are_lme4s_and_the_team_beats_the_ai(study, fit):
    formula = "bias ~ advice_correct + (advice_correct | participant) + (1 | item)"
    options = {"predict": "time", "formulas": formula, "as_written": True, "draws": 500}
    found = fit(study("bansal2021", "decisions.csv"), "constant", **options)
    assert_as_in_r(found.coefficients[1:2], [-0.346], [0.121])
    assert "beat the AI alone: its accuracy differed by 0.078 (0.066 to 0.090)" in found.findings[0]
