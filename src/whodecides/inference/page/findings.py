"""What a data set's fits show of the models and the people, and what should not be trusted."""

from collections.abc import Collection
from itertools import combinations

import pandas as pd

from whodecides.inference.results.estimates import LITTLE_LEARNED
from whodecides.inference.results.scoring import behind
from whodecides.inference.results.together import Results
from whodecides.report.page import and_list, interval, joined, literal, rounded


def ranking(comparison: pd.DataFrame, what: str) -> str:
    """No winner is named inside the error, or while a fit that failed its checks could be it."""
    best, close = comparison.iloc[0], list(comparison.loc[~behind(comparison), "model"])
    if len(comparison) == 1:
        return f"Only `{best['model']}` was fitted, so there is no comparison of {what}."
    failed = list(comparison.loc[~comparison["trusted"], "model"])
    if len(close) > 1:
        far = [model for model in failed if model not in close]
        return (
            f"No model wins on {what}: `{best['model']}` scores highest, but the data do not tell "
            f"it from {joined(close[1:])}."
        ) + (f" Failed checks keep {joined(far)} from being ruled out." if far else "")
    second = comparison.iloc[1]
    lead = (
        f"{-second['difference']:.1f} elpd (standard error {second['difference_se']:.1f}) ahead of "
        f"`{second['model']}`"
    )
    if failed:
        return (
            f"`{best['model']}` is {lead} on {what}, but no winner is named, since "
            f"{joined(failed)} failed the checks."
        )
    return f"`{best['model']}` predicts {what} best, {lead}."


def _fit_warning(row: pd.Series, draws: str) -> str:
    which = "fit" if row["fitted_to"] == "all trials" else "forecast"
    remedies = {
        "draws (": f"raise {draws}",
        "R-hat": f"raise {draws}",
        "diverged": "move `fit.sampler.target_accept` closer to 1",
        "Pareto": "compare the models by `--forecast`",
        "strays": "narrow the priors of the parameters that shape beliefs",
    }
    advice = dict.fromkeys(remedy for sign, remedy in remedies.items() if sign in row["problems"])
    return (
        f"Do not trust the {which} of `{row['model']}`: {row['problems']}. "
        f"To mend that, {', and '.join(advice)}."
    )


def warnings_of(results: Results, by_design: Collection[str], draws: str) -> list[str]:
    """Reasons for doubt. Tabulation `by_design` is none. `draws` names the setting of those."""
    checks = results["diagnostics"]
    found = [results.response.caution] if results.response.caution else []
    found += [_fit_warning(row, draws) for _, row in checks.iterrows() if not row["trusted"]]
    found += [
        f"The beliefs of `{row['model']}` were tabulated, which is slower and less exact, since "
        f"{literal(row['tabulated'])}."
        for _, row in checks[checks["tabulated"].astype("string").fillna("") != ""].iterrows()
        if row["model"] not in by_design
    ]
    left_out, forecast = results.ranked, list(results["forecast"]["model"])
    if forecast and forecast != left_out:
        leader = (
            "The best model differs." if forecast[0] != left_out[0] else "The best is the same."
        )
        found.append(
            f"The rankings differ. Leaving one trial out gives {joined(left_out)}, and forecasting "
            f"later trials gives {joined(forecast)}. {leader}"
        )
    if results["beliefs"]["participant"].nunique() == 1:
        found.append(
            "There is one participant. The errors treat trials as independent, and say nothing "
            "about other people."
        )
    return found


def typical_values(results: Results, model: str) -> pd.DataFrame:
    """Of the parameters that the data informed."""
    rows = results.of("population", model).query("quantity == 'typical'")
    return rows[rows["learned"] >= LITTLE_LEARNED].set_index("parameter")


def parameter_name(results: Results, model: str, name: str) -> str:
    """Where everyone starts with the same beliefs, distrust of the AI can only show as cost."""
    fitted = set(results.of("population", model)["parameter"])
    return f"`{name}`" + " (with any attitude to the AI)" * (
        name == "cost" and "prior_mean" not in fitted
    )


def typical_person(results: Results, model: str) -> str:
    rows = typical_values(results, model)
    if rows.empty:
        return f"The data pin down none of the parameters of `{model}`."
    values = and_list(
        f"{parameter_name(results, model, str(name))} {interval(row)}"
        for name, row in rows.iterrows()
    )
    return f"Under `{model}`, the typical person has {values}, with 95 % intervals."


def not_informed(results: Results, model: str) -> list[str]:
    """Why parameters are missing from the findings."""
    found = [
        f"In `{model}`, `{row['parameter']}` was left out: {row['why']}."
        for _, row in results.of("left_out", model).iterrows()
    ]
    rows = results.of("population", model)
    rows = rows[(rows["learned"] < LITTLE_LEARNED) & (rows["parameter"] != "lapse")]
    bounded = rows["bound"].fillna("") != ""
    for _, row in rows[bounded].iterrows():
        side, end = ("above", "low") if row["bound"] == "lower" else ("below", "high")
        found.append(
            f"In `{model}`, the data only bound the typical "
            f"{parameter_name(results, model, row['parameter'])}: it is {side} {rounded(row, end)}."
        )
    weak = rows.loc[~bounded, "parameter"]
    if len(weak):
        found.append(
            f"In `{model}`, the data say little about {joined(weak)}, so no value is reported: "
            "it would be mostly the prior."
        )
    return found


def disagreements(results: Results) -> list[str]:
    """Parameters of one name whose intervals, under two models in contention, do not meet."""
    typical, found = {m: typical_values(results, m) for m in results.contenders}, {}
    for (first, one), (second, other) in combinations(typical.items(), 2):
        for name in one.index.intersection(other.index):
            a, b = one.loc[name], other.loc[name]
            if name not in found and (a["high"] < b["low"] or b["high"] < a["low"]):
                found[name] = (
                    f"The models in contention disagree on `{name}`: {interval(a)} under "
                    f"`{first}`, and {interval(b)} under `{second}`."
                )
    return list(found.values())


def best_by_person(best: pd.DataFrame) -> str:
    clear = best.loc[best["rivals"].fillna("") == "", "best"].value_counts()
    counts = and_list([f"`{model}` for {count:,}" for model, count in clear.items()] or [""])
    if clear.empty:
        return "No one person's trials are enough to tell which model predicts them best."
    return (
        f"One model is clearly best for {clear.sum():,} of the {len(best):,} people: {counts}."
        + " The others' trials leave it open." * bool(clear.sum() < len(best))
    )


def predictive_misses(results: Results, model: str) -> str:
    rows = results.of("predictive", model)
    rows = rows[rows["level"].fillna("") == ""]
    missed = list(rows.loc[~rows["inside"].astype(bool), "statistic"])
    finding = (
        f"Running freely, `{model}` reproduces {len(rows) - len(missed)} of {len(rows)} statistics"
    )
    return f"{finding}. It misses: {'; '.join(missed)}." if missed else f"{finding} of the data."
