"""Any outcome, planned contrasts, and the tables of a paper."""

import shutil
import subprocess

import docx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import whodecides as wd
from whodecides.inference.families import family_of
from whodecides.report.typeset import write_latex, write_word
from whodecides.trials import as_trials
from whodecides.trials.description.team import team_table
from whodecides.trials.rates import clustered_interval

RNG = np.random.default_rng(0)
PERSON, TRIAL = np.indices((48, 6)).reshape(2, -1)
ARM, TRUST = PERSON % 3, RNG.normal(50, 10, 48)[PERSON]
TABLE = pd.DataFrame({"participant": PERSON, "trial": TRIAL, "asked": 1, "arm": ARM}).assign(
    block=np.where(TRIAL < 3, "early", "late"),
    trust=TRUST + 20 * (ARM > 0),
    score=RNG.normal(0, 1, 48)[PERSON] + RNG.normal(0, 1, len(ARM)) + 3 * (ARM == 2) * (TRIAL > 2),
)


@pytest.mark.parametrize(
    ("values", "family"),
    [
        ([3, 8] * 9, "binary"),
        (RNG.integers(1, 8, 99), "ordinal"),
        (RNG.lognormal(6, 0.5, 999), "lognormal"),
        (RNG.normal(100, 15, 999), "normal"),
        (RNG.integers(0, 101, 999), "normal"),
    ],
)
def test_the_family_is_chosen_from_the_column(values, family):
    assert family_of(pd.Series(values, dtype=float))[0] == family


@pytest.fixture(scope="module")
def by_person(fit):
    planned = ["arm: 1,2 vs 0", "arm: 2 vs 1", {"factor": "arm", "weights": {0: -1, 2: 1}}]
    options = {"formulas": "bias ~ arm", "contrasts": planned, "smallest_effect": 15}
    return fit(TABLE, "constant", predict="trust", draws=1000, **options)


def test_one_value_a_person_counts_once_and_a_contrast_is_the_t_tests(by_person):
    people = TABLE.drop_duplicates("participant").groupby("arm")["trust"]
    gap = people.mean() @ np.array([-1, 0.5, 0.5])
    reach = stats.t.ppf(0.975, 45) * np.sqrt(people.var().mean() * 1.5 / 16)
    row = by_person.contrasts.query("kind == 'planned'").iloc[0]
    assert len(by_person.beliefs) == 48
    assert [row["low"], row["high"]] == pytest.approx([gap - reach, gap + reach], abs=0.2 * reach)


def test_planned_contrasts_lead_and_only_a_bound_makes_an_effect_absent(by_person, fit):
    first, second, third = by_person.findings[:3]
    assert first.startswith("The planned contrast of arm 1, 2 against 0 is clear")
    assert "arm 2 against 1 is absent" in second and "±15" in second and "-1 × 0 +1 × 2" in third
    unbounded = fit(TABLE, predict="trust", model=None, by="arm", contrasts="arm: 2 vs 1")
    assert "is not clear" in unbounded.findings[0] and "absent" not in unbounded.summary()


def test_a_narrow_prior_makes_no_effect_absent(fit):
    options = {"formulas": "bias ~ block", "priors": "bias: block ~ normal(0, 0.01)"}
    noise = TABLE.assign(score=np.random.default_rng(1).normal(size=len(TABLE)))
    found = fit(noise, "constant", predict="score", smallest_effect=0.1, **options)
    assert found.contrasts["high"].max() < 0.1 and not found.tables["contrasts"]["absent"].any()


def test_a_contrast_within_a_level_of_another_factor(fit):
    planned = [f"arm: 2 vs 0,1 | block = {block}" for block in ("early", "late")]
    found = fit(
        TABLE, "constant", predict="score", formulas="bias ~ arm * block", contrasts=planned
    )
    rows = found.contrasts.query("kind == 'planned' and quantity == 'bias'")
    means = TABLE.groupby(["block", "arm"])["score"].mean().unstack() @ np.array([-0.5, -0.5, 1])
    assert list(rows["mean"]) == pytest.approx(list(means), abs=0.25)


@pytest.mark.parametrize("family", ["normal", "lognormal"])
def test_the_priors_do_not_depend_on_the_outcomes_units(problem_of, family):
    def scores(unit):
        table = TABLE.assign(y=unit * np.exp(TABLE["score"] / 3))
        problem = problem_of(table, "constant", predict="y", family=family, formulas="bias ~ block")
        point = problem.layout.draw_from_prior(np.random.default_rng(1), 1)[0]
        return problem.plain_log_likelihood(problem.scaled_at(point)) + np.log(unit)

    assert scores(1000) == pytest.approx(scores(1))


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"predict": "scor"}, "there is no 'scor'.*or a column"),
        ({"predict": "score", "family": "lognormal"}, "needs values above 0"),
        ({"predict": "trust", "formulas": "bias ~ block"}, "one value for each person"),
        ({"predict": "score", "formulas": "bias ~ score"}, "cannot predict"),
        ({"predict": "score", "contrasts": "arm: 1 vs 0"}, "no formula has the predictor"),
        ({"predict": "score", "by": "arm", "contrasts": "arm: 7 vs 0"}, "no level '7'"),
        ({"predict": "score", "by": "arm", "contrasts": "arm 1 vs 0"}, "cannot be read"),
        (
            {"predict": "score", "formulas": "bias ~ arm + block"}
            | {"contrasts": "arm: 1 vs 0 | block = late"},
            r"needs the term arm \* block",
        ),
        ({"predict": "error"}, "No trial shows `error`"),
    ],
)
def test_a_mistake_is_named_before_any_sampling(question, message):
    with pytest.raises(wd.InputError, match=message):
        wd.prior_predictive(TABLE, "constant", **question)


def test_named_outcomes_with_three_options(problem_of):
    answers = {"truth": "AAAAAA", "initial": "AAABBB", "advice": "BBBAAA", "final": "ABCABC"}
    table = pd.DataFrame({k: list(v) for k, v in answers.items()}).assign(
        participant=list("pqpqpq"), trial=range(6), asked=1
    )

    def observed(name, rows=table):
        history = problem_of(rows, "constant", predict=name).history
        return list(np.nan_to_num(history.choice, nan=9)[np.argsort(history.table["trial"])])

    assert observed("error") == [0, 1, 1, 0, 1, 1]
    assert observed("deviation") == [1, 0, 1, 0, 1, 1]
    assert observed("over_reliance") == [0, 1, 0, 9, 9, 9]
    assert observed("under_reliance") == [9, 9, 9, 0, 1, 1]
    assert observed("over_reliance", table.drop(columns="initial")) == [0, 1, 0, 9, 9, 9]


def test_reliance_on_estimates_does_not_deny_their_first_answers(problem_of):
    rng = np.random.default_rng(2)
    answers = {name: rng.integers(11, size=len(ARM)) for name in ("initial", "advice", "final")}
    table = TABLE.assign(**answers, truth=TRIAL % 2, answer_kind="estimates")
    caution = problem_of(table, "constant", predict="over_reliance").response.caution
    assert caution.startswith("No trial shows a right or wrong first answer")


def test_the_team_against_the_ai_is_paired_and_against_people_alone_is_not():
    right = RNG.random(len(ARM)) < 0.6 + 0.3 * (ARM > 0)
    table = TABLE.assign(asked=(ARM > 0) * 1, forced=1, final_correct=right * 1)
    table = as_trials(table.assign(advice_correct=np.where(ARM > 0, TRIAL % 2, np.nan)))
    rows = team_table(table, table["arm"]).query("condition == '1'").set_index("against")
    means = table.groupby(["arm", "participant"])["final_correct"].mean()
    paired = stats.ttest_1samp(means[1] - 0.5, 0).confidence_interval()
    assert list(rows.loc["the AI alone", ["low", "high"]]) == pytest.approx(list(paired))
    welch = stats.ttest_ind(means[1], means[0], equal_var=False).confidence_interval()
    alone = rows.loc["people without an AI"]
    assert [alone["low"], alone["high"]] == pytest.approx(list(welch), abs=0.015)
    assert set(rows["verdict"]) == {"better"}


def test_people_who_are_alike_get_a_t_intervals_width_and_a_designed_share_none():
    rates = RNG.binomial(240, RNG.beta(60, 20, 40))
    low, high = stats.ttest_1samp(rates / 240, 0).confidence_interval()
    assert clustered_interval(rates, np.full(40, 240)) == pytest.approx((low, high), abs=0.002)
    assert clustered_interval(np.full(91, 42), np.full(91, 50)) == pytest.approx((0.84, 0.84))


def test_the_methods_say_enough_to_refit(by_person):
    trust = TABLE.drop_duplicates("participant")["trust"]
    for part in ("48 observations", "normal, with mean z", "bias ~ C(arm)", "2 chains", "nutpie"):
        assert part in by_person.methods
    assert (
        f"normal({trust.mean():.3g}, {2.5 * trust.std():.3g}) on its typical value"
        in by_person.methods
    )


AWKWARD = [r"\input{x} 50% & $x_1^2$ #~", "[*] <b>=1+1 | é −3 ± σ", "a--b\x07"]


def test_word_keeps_text_as_text_and_the_same_bytes(by_person, tmp_path):
    tables = by_person.paper_tables() | {AWKWARD[0]: pd.DataFrame({AWKWARD[1]: AWKWARD})}
    write_word(tmp_path / "a.docx", [by_person.methods], tables)
    document = docx.Document(tmp_path / "a.docx")
    assert [row.cells[0].text for row in document.tables[-1].rows][1:] == [*AWKWARD[:2], "a--b "]
    assert document.paragraphs[0].text == by_person.methods and len(document.tables) == len(tables)
    assert b"\x00\x00!\x00" in (tmp_path / "a.docx").read_bytes()[:16]  # dated 1980


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles_with_any_text(by_person, tmp_path):
    tables = by_person.paper_tables() | {AWKWARD[0]: pd.DataFrame({AWKWARD[1]: AWKWARD})}
    write_latex(tmp_path / "a.tex", [by_person.methods, *AWKWARD], tables)
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout
    assert b"Overfull" not in done.stdout
