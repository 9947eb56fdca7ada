"""A fit's tables as a paper prints them, with models side by side."""

from collections.abc import Iterator

import pandas as pd

from whodecides.inference.results.effects import PLANNED
from whodecides.inference.results.together import Results
from whodecides.report.page import rounded, yes_no

_MODELS_IN_A_TABLE = 3


def with_interval(row: pd.Series, centre: str = "median") -> str:
    """As APA prints it, with a true minus sign."""
    if pd.isna(row["low"]):
        return f"{row[centre]:.3g}".replace("-", "−")
    return f"{rounded(row, centre)} [{rounded(row, 'low')}, {rounded(row, 'high')}]".replace(
        "-", "−"
    )


def _side_by_side(
    rows: pd.DataFrame, keys: list[str], cells: list[str], caption: str
) -> Iterator[tuple[str, pd.DataFrame]]:
    rows, models = rows.assign(cell=cells), list(rows["model"].unique())
    for first in range(0, len(models), _MODELS_IN_A_TABLE):
        some = models[first : first + _MODELS_IN_A_TABLE]
        own = rows[rows["model"].isin(some)].drop_duplicates(["model", *keys])
        order = pd.MultiIndex.from_frame(own[keys].drop_duplicates())
        wide = own.pivot(index=keys, columns="model", values="cell").reindex(order, columns=some)
        wide = wide.fillna("").rename_axis(index=list(map(str.capitalize, keys)), columns=None)
        yield caption + (f" Models {first + 1} and on." if first else ""), wide.reset_index()


def paper_tables(results: Results) -> dict[str, pd.DataFrame]:
    """By caption. The models are in their order of merit, and any beside them follow."""
    models = list(dict.fromkeys([*results.ranked, *results["diagnostics"]["model"]]))
    checks = results.of("diagnostics", *models).query("fitted_to == 'all trials'")
    failed = checks.loc[~checks["trusted"], "model"]
    doubt = f" Failed the checks of the fit: {', '.join(failed)}." if len(failed) else ""
    sds = results.of("population", *models).query("quantity != 'typical'")
    rows = pd.concat([results.of("coefficients", *models), sds.assign(term=sds["quantity"])])
    rows["term"] = rows["term"].replace({"sd_between": "sd(1 | participant)"})
    caption = (
        "Coefficients, and the SDs of group effects, on each parameter's scale: posterior means "
        f"with 95 % intervals.{doubt}"
    )
    cells = [with_interval(row, "mean") for _, row in rows.iterrows()]
    found = dict(_side_by_side(rows, ["parameter", "term"], cells, caption))
    contrasts = results.of("contrasts", *models)
    is_planned = contrasts["kind"] == PLANNED
    for what, rows in (
        ("Planned contrasts", contrasts[is_planned]),
        ("Effects", contrasts[~is_planned]),
    ):
        cells = [with_interval(row) + ("*" if row["clear"] else "") for _, row in rows.iterrows()]
        caption = (
            f"{what}: posterior medians with 95 % intervals, on each parameter's scale and in the "
            f"response. * Clear, at an error rate of 5 % for each term or planned contrast.{doubt}"
        )
        found |= _side_by_side(rows, ["contrast", "quantity"], cells, caption)
    if len(comparison := results["comparison"]) > 1:
        names = {"elpd": "elpd", "se": "SE", "difference": "Difference", "difference_se": "Its SE"}
        shown = comparison[list(names)].map(lambda x: f"{x:z.1f}".replace("-", "−"))
        shown = shown.rename(columns=names).assign(**{"Clearly worse": yes_no(comparison["worse"])})
        shown.insert(0, "Model", comparison["model"])
        found[f"The models by leave-one-out cross-validation, best first.{doubt}"] = shown
    return found
