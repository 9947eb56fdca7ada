"""The formulas as they were fitted, and what the design called for. Tables are `formulas.csv`."""

import pandas as pd

from whodecides.report import page
from whodecides.report.fitting.wording import and_list
from whodecides.report.page import literal


def _called_for(table: pd.DataFrame, added: bool) -> pd.DataFrame:
    return table[(table["term"].fillna("") != "") & (table["added"].astype(bool) == added)]


def formula_texts(table: pd.DataFrame) -> list[str]:
    """Each once, but for those that every fit has: one value for all, or one for each person."""
    right = table["formula"].str.partition(" ~ ")[2]
    return list(table.loc[~right.isin(["1", "1 + (1 | participant)"]), "formula"].unique())


def are_linked(table: pd.DataFrame) -> bool:
    return bool((table["term"] == "correlations").any())


def formula_lines(table: pd.DataFrame) -> list[str]:
    """The formulas, and then a sentence for each addition."""
    lines = [f"Formula: {literal(text)}" for text in formula_texts(table)]
    return lines + [literal(why) for why in _called_for(table, added=True)["why"].unique()]


def missing_terms(table: pd.DataFrame) -> list[str]:
    """The warning for formulas that were fitted as written, and lack something."""
    rows = _called_for(table, added=False).drop_duplicates(["parameter", "term"])
    parts = [
        f"{and_list(map(literal, own['term']))} for `{name}`"
        for name, own in rows.groupby("parameter", sort=False)
    ]
    return [
        f"The formulas were fitted as written. The design also calls for {'; '.join(parts)}. "
        "Without those, intervals may be too narrow, or effects credited to the wrong parameter."
    ] * bool(parts)


def formula_sections(table: pd.DataFrame) -> list[page.Section]:
    if not (lines := formula_lines(table)):
        return []
    note = (
        "The notation is lme4's, where || means that a group's effects are uncorrelated. Their "
        "predictors are centred."
    )
    blocks: list[page.Block] = [*map(page.paragraph, [*lines, note])]
    return [page.Section(title="The formulas that were fitted", findings=lines, blocks=blocks)]
