"""An effect of the formulas in words."""

import numpy as np
import pandas as pd

from whodecides.inference.results.effects import SIMPLE
from whodecides.inference.results.together import Results
from whodecides.report.fitting.wording import (
    LITTLE_LEARNED,
    and_list,
    direction,
    interval,
    joined,
    rounded,
)
from whodecides.report.page import literal

_MOST_LEVELS_IN_WORDS, _MOST_CONTRASTS_IN_WORDS, _MOST_SIMPLE_IN_WORDS = 6, 3, 4


def informed(contrasts: pd.DataFrame) -> pd.DataFrame:
    """Without the parameters that stayed near their prior, and the response if all did."""
    family = contrasts.groupby(["quantity", "kind"])["contrast"].transform("size")
    contrasts = contrasts.assign(family=family)
    known = contrasts["learned"] >= LITTLE_LEARNED
    rows = contrasts[known | (contrasts["learned"].isna() & known.any())]
    return rows[rows["kind"] != SIMPLE]


def _signs(rows: pd.DataFrame) -> dict[tuple[str, str], int]:
    """Several differences in one quantity share the 5 %, or many levels would make one clear."""
    tails = 0.025 / rows["family"]
    beyond = np.minimum(rows["above_zero"], 1 - rows["above_zero"]) <= tails
    return {(r["quantity"], r["contrast"]): direction(r) * beyond[i] for i, r in rows.iterrows()}


def _of_quantity(quantity: str, rows: pd.DataFrame) -> str:
    scale = rows["scale"].iloc[0]
    name = f"`{quantity}`" if scale != "response" else f"the {quantity}"
    name = f"the {scale} of {name}" if scale in ("log", "logit") else name
    if len(rows) > _MOST_CONTRASTS_IN_WORDS:
        clear = rows[[bool(sign) for sign in _signs(rows).values()]]
        total = rows["family"].iloc[0]
        counted = f"{len(clear) or 'none'} of the {total} differences in {name} can be told from 0"
        if clear.empty:
            return counted
        row = clear.loc[clear["median"].abs().idxmax()]
        return f"{counted}, the largest being {interval(row)} for {literal(row['contrast'])}"
    verb = "changes by" if rows["kind"].iloc[0] == "main effect" else "has an interaction of"
    parts = (f"{interval(row)} for {literal(row['contrast'])}" for _, row in rows.iterrows())
    return f"{name} {verb} {and_list(parts)}"


def _levels_in_words(levels: pd.DataFrame, measure: str) -> str:
    rows = levels[levels["quantity"] == measure]
    if not 0 < len(rows) <= _MOST_LEVELS_IN_WORDS:
        return ""
    first = rows["term"].iloc[0].split(":")[0]
    places = rows["level"] + (" with " + rows["within"].replace("", None)).fillna("")
    parts = (
        f"{rounded(row)} at {literal(at)}"
        for at, (_, row) in zip(places, rows.iterrows(), strict=True)
    )
    return f" By {literal(first)}, the {measure} is {and_list(parts)}."


def _under(results: Results, term: str, model: str, measure: str, in_full: bool) -> str:
    contrasts = results.of("contrasts", model).pipe(lambda rows: rows[rows["term"] == term])
    rows = informed(contrasts)
    if rows.empty:
        return f"Under `{model}`, these data cannot tell."
    by_quantity = dict(list(rows.groupby("quantity", sort=False)))
    clear = [q for q, own in by_quantity.items() if any(_signs(own).values())]
    if not in_full:
        parts = [_of_quantity(q, by_quantity[q]) for q in clear]
        return f"Under `{model}`, {'; '.join(parts) or 'no effect is clear'}."
    ordered = sorted(by_quantity, key=lambda quantity: (quantity != measure, quantity not in clear))
    levels = results.of("levels", model).pipe(lambda own: own[own["term"] == term])
    text = f"Under `{model}`, {'; '.join(_of_quantity(q, by_quantity[q]) for q in ordered)}."
    weak = [quantity for quantity in contrasts["quantity"].unique() if quantity not in by_quantity]
    text += f" The data say too little of its effect on {joined(weak)}." if weak else ""
    simple = contrasts[contrasts["kind"] == SIMPLE]
    if 0 < len(simple) <= _MOST_SIMPLE_IN_WORDS:
        parts = [f"{interval(row)} for {literal(row['contrast'])}" for _, row in simple.iterrows()]
        return f"{text}{_levels_in_words(levels, measure)} It changes by {and_list(parts)}."
    return text + _levels_in_words(levels, measure)


def effect_sentences(
    results: Results, term: str, models: list[str], measure: str
) -> tuple[str, str]:
    """The answer in short, and in full.

    The first of `models` is quoted, and the others where they tell another story.
    """
    contrasts = results["contrasts"].pipe(lambda rows: rows[rows["term"] == term])
    rows = {model: informed(contrasts[contrasts["model"] == model]) for model in models}
    signs, first, others = {m: _signs(own) for m, own in rows.items()}, models[0], models[1:]

    def differs(model: str) -> bool:
        shared = signs[model].keys() & signs[first].keys()
        found = any(signs[model].values()) != any(signs[first].values())
        return found or any(signs[model][key] != signs[first][key] for key in shared)

    clear = dict.fromkeys(quantity for (quantity, _), sign in signs[first].items() if sign)
    verdict = "is not clear"
    if any(map(differs, others)):
        verdict = "depends on the model, as those in contention disagree"
    elif clear:
        verdict = "is clear for " + and_list(
            f"the {q}" if q == measure else f"`{q}`" for q in clear
        )
    opening = f"The {contrasts['kind'].iloc[0]} of {literal(term.replace(':', ' × '))} {verdict}."
    parts = [opening, _under(results, term, first, measure, in_full=True)]
    telling = [model for model in others if any(signs[model].values())]
    parts += [_under(results, term, model, measure, in_full=False) for model in telling]
    if quiet := [model for model in others if model not in telling]:
        parts.append(f"No effect is clear under {joined(quiet)}.")
    levels = results.of("levels", first).pipe(lambda own: own[own["term"] == term])
    in_short = _levels_in_words(levels, measure) if len(rows[first]) else ""
    return opening + in_short, " ".join(parts)
