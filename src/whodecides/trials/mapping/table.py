"""From a row of text for each trial to the typed trial table."""

import pandas as pd

from whodecides.trials.files.cells import Cells
from whodecides.trials.mapping import outcomes, values
from whodecides.trials.mapping.estimates import answer_kind
from whodecides.trials.mapping.matching import Plan
from whodecides.trials.names import ALWAYS, ANSWERS, KEY, RATINGS, STANDARD, listed


def _typed_column(
    cells: Cells, plan: Plan, name: str, column: pd.Series, estimates: bool
) -> pd.Series:
    if name in plan.ordinary:
        return values.natural_type(column)
    if name in RATINGS:
        return values.confidence_in(cells, name, column)
    if name in ("coherence", "difficulty"):
        ranks = column.str.partition(":")[0] if plan.rules[name].levels else column
        return values.numbers_in(cells, name, ranks)
    if name in ANSWERS and estimates:
        return values.whole_if_possible(values.numbers_in(cells, name, column))
    if name == "forced":
        return values.binary_in(cells, name, column).fillna(0).astype("int64")
    if name == "episode":
        cells.refuse(column == "", "`episode` is empty. Say which episode every trial is in.")
        cells.notes.append("Beliefs start afresh whenever a participant's `episode` changes.")
    return values.natural_type(column)


def _markers(cells: Cells, plan: Plan, names: list[str], kind: str | None) -> dict[str, object]:
    if not plan.order_known:
        cells.notes.append(
            "The order of play is unknown. `trial` only tells rows apart, and no metric or model "
            "that looks back at earlier trials is offered."
        )
    # An item is only ever a label, so it makes no difference whether it is ordinary.
    ordinary = " ".join(name for name in plan.ordinary if name in names and name != "item")
    markers = {"answer_kind": kind, "ordinary_columns": ordinary}
    return ({} if plan.order_known else {"order_known": 0}) | {
        n: v for n, v in markers.items() if v
    }


def typed_table(cells: Cells, text: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    meant = [name for name in STANDARD if name not in plan.ordinary]
    asked = values.binary_in(cells, "asked", text["asked"]).astype("int64")
    advice = [name for name in meant if name.startswith("advice")]
    text = outcomes.hide_unseen_advice(cells, text, asked == 1, advice)
    kind = answer_kind(cells, text, plan.answers)
    scored, estimates = text, kind == "estimates"
    if estimates:
        scored = text if plan.answers else outcomes.without_exact_matches(cells, text)
        scored = scored.drop(columns=list(ANSWERS), errors="ignore")
    columns = {name: text[name] for name in KEY} | {"asked": asked}
    columns |= outcomes.outcomes(cells, scored, asked == 1)
    columns["feedback"] = outcomes.feedback(cells, text)
    rest = [name for name in meant if name in text and name not in ALWAYS]
    rest += sorted(name for name in text if name not in meant)
    if empty := [name for name in rest if (text[name] == "").all()]:
        cells.notes.append(f"Not kept, as they are empty on every trial: {listed(empty)}.")
    for name in rest:
        if name not in empty:
            columns[name] = _typed_column(cells, plan, name, text[name], estimates)
    if "confidence" in columns:
        cells.notes.append(
            "`confidence` is taken as the rating made before the advice. Map a rating made after "
            "it as `final_confidence`, and the adviser's own as `advice_confidence`."
        )
    table = pd.DataFrame(columns).assign(**_markers(cells, plan, list(columns), kind))
    return table.sort_values(KEY, ignore_index=True)
