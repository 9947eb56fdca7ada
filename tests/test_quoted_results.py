"""The verdicts and results that the docs quote are those of the workflow's tables.

Each test writes the docs' words afresh from the tables of one target, built at the default settings
into results/, or into the folder that WHODECIDES_RESULTS names. It skips a target not built there.
"""

import os
from pathlib import Path

import pandas as pd
import pytest

from whodecides._support.provenance import origin_of
from whodecides.config import Config

ROOT = Path(__file__).parent.parent
RESULTS = Path(os.environ.get("WHODECIDES_RESULTS") or ROOT / "results")

pytestmark = pytest.mark.slow


def require_built(target):
    section = RESULTS / "sections" / f"{target}.json"
    if not section.exists():
        pytest.skip(f"needs `snakemake --cores 2 {target}`")
    used = origin_of(section).settings
    assert "seed" in used or target == "advice_optimal"
    if used != Config().at(*used):
        pytest.skip(f"`{target}` was built with other settings than the defaults")


def table(name):
    return pd.read_csv(RESULTS / f"{name}.csv")


def assert_quoted(page, *passages):
    text = " ".join((ROOT / page).read_text("utf-8").split())
    assert [passage for passage in passages if passage not in text] == []


def percent(share, digits=0):
    return f"{100 * share:.{digits}f} %"


def row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def about(claims, words):
    return claims[claims["claim"].str.contains(words, regex=False)]


def tally(claims):
    testable = claims[claims["verdict"] != "not testable"]
    return f"{(testable['verdict'] == 'reproduced').sum()} of {len(testable)} testable claims"


def span(values, form=".2f"):
    return f"{values.min():{form}} to {values.max():{form}}"


def test_advice():
    require_built("advice")
    claims = table("advice/claims")
    [failed] = claims.query("verdict == 'not reproduced'").itertuples()
    assert "69 %" in failed.claim
    assert_quoted(
        "README.md",
        f"| Advice | {tally(claims)}",
        f"makes people {percent(failed.measured)} right, not 69 %",
    )
    assert_quoted("docs/advice.md", "The 69 % is not reproduced")
    assert_quoted("docs/departures.md", f"makes simulated people {percent(failed.measured)} right")


def test_delegation():
    require_built("delegation")
    claims = table("delegation/claims")
    claims["holds"] = claims["verdict"].map({"reproduced": "Yes", "not reproduced": "No"})
    alone, coin, both, worse, even = (
        about(claims, words).iloc[0]
        for words in ("80 %", "38 %", "beats both", "worse than Q", "indifferent")
    )
    free, safer = about(claims, "error-free"), about(claims, "safer agent")
    weak, strong = (free.query(f"holds == '{word}'")["measured"] for word in ("No", "Yes"))
    assert_quoted(
        "README.md",
        f"| Delegation | {tally(claims)}. The manager is up to {percent(alone.measured)} better",
        f"up to {percent(coin.measured)} better than a coin, not 38 %",
    )
    assert_quoted(
        "docs/delegation.md",
        row(percent(alone.measured), alone.holds),
        f"| {percent(coin.measured)} ({100 * coin.low:.0f} to {100 * coin.high:.0f}) | "
        f"{coin.holds}: it is larger{'. Borderline' * int(coin.borderline)} |",
        row(percent(both.measured, 1), both.holds),
        row(percent(worse.measured), worse.holds),
        row(
            f"{span(weak)} where the error rate is 0.25, else {span(strong)}",
            f"In {len(strong)} of {len(free)} cases",
        ),
        row(" and ".join(f"{share:.2f}" for share in safer["measured"]), *set(safer["holds"])),
        row(f"{even.measured:.2f}", even.holds),
    )
    means = table("delegation/lengths").query("level == 14")
    means = means.pivot_table("mean_length", ["p1", "p2"], "controller").map("{:.1f}".format)
    columns = ["solo_1", "solo_2", "random", "ibl", "optimal"]
    agents = table("delegation/navigators").query("kind == 'ibl'")
    slow = (agents["mean_length"] > 1.1 * agents["shortest_path"]).sum()
    assert_quoted(
        "docs/delegation.md",
        *(row(f"({a:g}, {b:g})", *own[columns]) for (a, b), own in means.iterrows()),
        f"On {slow} of the {len(agents)} grids it is still over 10 %",
    )


def test_the_optimal_policy():
    require_built("advice_optimal")
    policies, cells = table("advice/optimal").set_index("policy"), table("advice/figures/optimal")
    worth_it = cells.query("ai_better and ai_prior_right == 0.1").groupby("policy")
    best, bandit = (worth_it[["gives_up", "loss"]].mean().loc[p] for p in ("optimal", "basic"))
    gain = policies.loc["basic"].filter(like="share_of_gain").map(percent)
    assert_quoted(
        "docs/advice-questions.md",
        row(*(f"`{name}`" for name in policies.index)),
        row(*policies["expected_utility"].map("{:.2f}".format)),
        row(*policies["expected_utility_uniform"].map("{:.2f}".format)),
        f"`basic` gets {gain.iloc[0]} of what",
        f"and {gain.iloc[1]} under the flat one",
        f"Over the {worth_it.size()['basic']} cells",
        f"up in {percent(best.gives_up)} of sessions and `basic` in {percent(bandit.gives_up)}",
        f"lose {best.loss:.1f} and {bandit.loss:.1f} right answers",
    )


def test_the_population():
    require_built("advice_population")
    rows = table("advice/population")
    covered = rows.groupby("model")["covered"].sum()
    widths = rows.pivot_table("width", "statistic", "model")
    fall = table("advice/population/further").query("model == 'population'").iloc[-1]
    liking = (
        table("advice/population/parameters").set_index("quantity").filter(like="share", axis=0)
    )
    median, low, high = 100 * liking[["median", "low", "high"]].iloc[0]
    assert covered["population"] == len(widths) == 13
    assert_quoted(
        "docs/advice-questions.md",
        "cover all thirteen statistics, against {basic} for `basic`, {softmax} for `softmax` and "
        "{difficulty} for `difficulty`".format(**covered),
        f"{median:.0f} % (95 % interval {low:.0f} to {high:.0f}) have a negative cost",
        f"a median {(widths['population'] / widths['difficulty']).median():.1f} times as wide",
        f"is {fall.observed:.2f}, and its interval runs from {fall.low:.2f} to {fall.high:.2f}",
    )


def test_the_readings():
    require_built("advice_sensitivity")
    seeds = 100 * table("advice/sensitivity").set_index("claim").iloc[3:]
    asking = seeds.drop("Confidence tracks accuracy")[["printed_sign", "all_printed"]]
    noisier = seeds["noisier_people"]
    assert_quoted(
        "docs/advice-questions.md",
        f"holds in at least {seeds['ours'].min():.0f} seeds",
        f"then hold in {asking.max(axis=None):.0f} seeds at most",
        f"widely different in only {seeds['printed_failures'].filter(like='widely').item():.0f}.",
        f"falls over time in {span(noisier.filter(like='falls'), '.0f')} seeds",
        f"cost alone ends it in {noisier.filter(like='Cost').item():.0f}.",
    )


def test_the_advisers():
    require_built("advice_advisers")
    for name, rows in table("advice/advisers").groupby("adviser"):
        own = rows.set_index("measure")
        shares = own.loc[["ai_accuracy", "ask_rate", "team_accuracy"], "value"].map(percent)
        gain = "{value:.1f} ({low:.1f} to {high:.1f})".format(**own.loc["gain"]).replace("-", "−")
        assert_quoted("docs/advice-questions.md", row(name.capitalize(), *shares, gain))


def test_other_managers():
    require_built("delegation_managers")
    curves = table("delegation/managers").groupby(["controller", "games", "level", "p1", "p2"])
    gaps = 100 * curves["gap"].mean()
    early, late = (
        gaps[:, 100].groupby("controller").max(),
        gaps[:, 20_000, 14].groupby("controller"),
    )
    digits = {"ibl": (1, 1), "bandit": (0, 0), "q": (0, 2), "planner": (1, 2)}
    lost = table("delegation/change").query("games == 5000").groupby("controller")["steps_lost"]
    lost = lost.mean().map(lambda steps: f"{float(f'{steps:.2g}'):,.0f}")
    assert_quoted(
        "docs/delegation.md",
        *(
            row(f"{early[name]:.{first}f} %", f"{late.max()[name]:.{second}f} %")
            for name, (first, second) in digits.items()
        ),
        "`q` loses {q} steps, `planner` {planner}, `ibl` {ibl} and `bandit` {bandit}".format(
            **lost
        ),
    )


def test_what_the_delegation_paper_omits():
    require_built("delegation_sweeps")
    omitted, claims = table("delegation/omitted_claims"), table("delegation/sweep_claims")
    assert set(omitted["verdict"]) == {"reproduced"}
    walls = about(omitted, "walls")
    verdicts = claims.pivot(index="claim", columns="variant", values="verdict")
    carried = about(claims.query("variant == 'carried'"), "38 %").iloc[0]
    teams = table("delegation/sweeps").query("measure == 'gain_over_random'")
    assert (teams.loc[teams["variant"].str.startswith("team_"), "low"] > 0).all()
    assert verdicts["no_bumps"].equals(verdicts["main"]) and carried.verdict == "reproduced"
    assert about(claims.query("variant == 'default_utility_0'"), "beats both")[
        "verdict"
    ].tolist() == ["not reproduced"]
    assert_quoted(
        "docs/delegation.md",
        f"moves by more than {100 * walls['measured'].max():.0f} points",
        f"nearest by {' and '.join(about(omitted, 'equal error')['measured'].map(percent))}",
        f"the random manager falls to {percent(carried.measured)}",
    )


def test_power():
    require_built("power")
    power = table("power/power").set_index(["trials", "participants"])["power"]
    assert_quoted(
        "docs/planning.md",
        f"power is {power[60, 40]:.2f} with 40 in each condition and {power[60, 80]:.2f} with 80",
        f"Going from 60 trials to 240 leaves the first at {power[240, 40]:.2f}",
    )
