"""What a data set's fits show, and what should not be trusted, in sentences."""

import pandas as pd

from whodecides.inference.comparison import contenders
from whodecides.report.fitting.results import Results

_LITTLE_LEARNED = 0.5


def joined(names: list[str]) -> str:
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def interval(row: pd.Series) -> str:
    return f"{row['median']:z.3g} (95 % interval {row['low']:z.3g} to {row['high']:z.3g})"


def ranking(comparison: pd.DataFrame, what: str) -> str:
    """No winner is named inside the error, or on the strength of a fit that is not trusted."""
    best, close = comparison.iloc[0], contenders(comparison)
    if len(comparison) == 1:
        return f"Only `{best['model']}` was fitted, so there is no comparison of {what}."
    if len(close) > 1:
        return (
            f"No model wins on {what}: `{best['model']}` scores highest, but the data do not tell "
            f"it from {joined(close[1:])}."
        )
    second = comparison.iloc[1]
    lead = (
        f"{-second['difference']:.1f} elpd (standard error {second['difference_se']:.1f}) ahead of "
        f"`{second['model']}`"
    )
    if not comparison["trusted"].iloc[:2].all():
        return f"`{best['model']}` is {lead} on {what}, but no winner is named: see the warnings."
    return f"`{best['model']}` predicts {what} best, {lead}."


def _fit_warning(row: pd.Series) -> str:
    which = "fit" if row["fitted_to"] == "all trials" else "forecast"
    remedies = {
        "draws (": "raise `fit.sampler.draws` (`--draws`)",
        "R-hat": "raise `fit.sampler.draws` (`--draws`)",
        "diverged": "move `fit.sampler.target_accept` closer to 1",
        "Pareto": "compare the models by `--forecast`",
    }
    advice = dict.fromkeys(remedy for sign, remedy in remedies.items() if sign in row["problems"])
    return (
        f"Do not trust the {which} of `{row['model']}`: {row['problems']}. "
        f"To mend that, {', and '.join(advice)}."
    )


def warnings_of(results: Results) -> list[str]:
    found = [_fit_warning(row) for _, row in results.diagnostics.iterrows() if not row["trusted"]]
    left_out, forecast = list(results.comparison["model"]), list(results.forecast["model"])
    if forecast and forecast != left_out:
        leader = (
            "The best model differs." if forecast[0] != left_out[0] else "The best is the same."
        )
        found.append(
            f"The rankings differ. Leaving one trial out gives {joined(left_out)}, and forecasting "
            f"later trials gives {joined(forecast)}. {leader}"
        )
    if len(results.parameters) and results.parameters["participant"].nunique() == 1:
        found.append(
            "There is one participant. The errors treat trials as independent, and say nothing "
            "about other people."
        )
    return found


def typical_values(population: pd.DataFrame, model: str) -> pd.DataFrame:
    rows = population[(population["model"] == model) & (population["quantity"] == "typical")]
    return rows.set_index("parameter")


def leading_parameter(results: Results, model: str) -> str:
    """The first parameter is a person's leaning for or against."""
    name, row = next(typical_values(results.population, model).iterrows())
    people = results.parameters.query("model == @model and parameter == @name")["median"]
    finding = f"Under `{model}`, the typical `{name}` is {interval(row)}"
    if len(people) > 1:
        finding += f", and people's estimates run from {people.min():z.3g} to {people.max():z.3g}"
    weak = " That is mostly the prior." if row["learned"] < _LITTLE_LEARNED else ""
    return f"{finding}.{weak}"


def mostly_prior(population: pd.DataFrame) -> list[str]:
    weak = population[
        (population["learned"] < _LITTLE_LEARNED) & (population["parameter"] != "lapse")
    ]
    return [
        f"The data say little about {joined(list(rows['parameter']))} in `{model}`: "
        "those estimates are mostly the prior."
        for model, rows in weak.groupby("model", sort=False)
    ]


def effects_on_leaning(effects: pd.DataFrame, model: str) -> list[str]:
    rows = effects[effects["model"] == model]
    name = rows["parameter"].iloc[0]
    rows = rows[rows["parameter"] == name]
    if len(rows) > 1:
        clear = int(((rows["low"] > 0) | (rows["high"] < 0)).sum())
        return [
            f"Under `{model}`, {clear} of the {len(rows)} differences in `{name}` between "
            "conditions have a 95 % interval that leaves out 0, uncorrected for their number."
        ]
    row = rows.iloc[0]
    return [
        f"Under `{model}`, the typical `{name}` in condition '{row['condition']}' less that in "
        f"'{row['against']}' is {interval(row)}."
    ]


def predictive_misses(predictive: pd.DataFrame, model: str) -> str:
    rows = predictive[(predictive["model"] == model) & predictive["level"].isna()]
    missed = list(rows.loc[~rows["inside"].astype(bool), "statistic"])
    finding = (
        f"Running freely, `{model}` reproduces {len(rows) - len(missed)} of {len(rows)} statistics"
    )
    return f"{finding}. It misses: {'; '.join(missed)}." if missed else f"{finding} of the data."
