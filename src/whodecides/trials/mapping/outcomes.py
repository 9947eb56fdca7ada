"""Who was right on each trial, and what the person could know of it."""

from itertools import combinations

import numpy as np
import pandas as pd

from whodecides.tables.cells import Cells
from whodecides.tables.columns import binary_in
from whodecides.tables.spelling import comparables
from whodecides.trials.design import ANSWERS, CORRECTNESS_OF, counted, listed, quoted

_ENOUGH_TO_SEE_BOTH_ANSWERS = 20


def _coded_alike(text: pd.DataFrame, name: str) -> bool:
    """Another answer may be the truth on some trials and this answer on others."""
    own, truths = ({*comparables(text[each]).unique()} - {""} for each in (name, "truth"))
    others = ({*comparables(text[n]).unique()} for n in ANSWERS[1:] if n in text and n != name)
    return any(other & own and other & truths for other in others)


def score(cells: Cells, name: str, answer: pd.Series, truth: pd.Series, alike: bool) -> pd.Series:
    """1 where an answer is the truth, 0 where it is not, NaN where either is empty."""
    answer, truth = comparables(answer), comparables(truth)
    known = (answer != "") & (truth != "")
    truths, answers = set(truth[truth != ""].unique()), set(answer[known].unique())
    never_true = known & ~answer.isin(truths)
    two_way = len(truths) == 2 and known.sum() >= _ENOUGH_TO_SEE_BOTH_ANSWERS
    if two_way or (min(len(truths), len(answers)) > 1 and not truths & answers and not alike):
        cells.refuse(
            never_true,
            lambda row: (
                f"`{name}` is {quoted(answer[row])}, but `truth` is only ever "
                f"{listed(sorted(truths), 6)}. Code both alike, and leave a missed answer empty; "
                "`values` in a column map can do either."
            ),
        )
    if never_true.any():
        cells.notes.append(
            f"`{name}` holds {listed(sorted(answers - truths), 6)}, which `truth` never does. "
            f"That counts as wrong on {counted(int(never_true.sum()), 'row')}."
        )
    if len(truths) > 2 and (unmatched := known & ~truth.isin(answers)).any():
        cells.notes.append(
            f"`truth` holds {listed(truth[unmatched].unique(), 6)}, which `{name}` never does, "
            f"first in {cells.place(int(unmatched.idxmax()))}. Check that it is not a slip."
        )
    return (answer == truth).astype(float).where(known)


def correctness(cells: Cells, text: pd.DataFrame, answer: str, name: str) -> pd.Series:
    """The column `name` as given, completed from `answer` and the truth, which it must fit."""
    given = binary_in(cells, name, text[name]) if name in text else pd.Series(np.nan, text.index)
    if answer not in text or "truth" not in text:
        return given
    if name in text:
        said = (text[answer] != "") & (text["truth"] != "")
        matches = (comparables(text[answer]) == comparables(text["truth"]))[said]
        if given[said].eq(matches).all() and said.any():
            return given  # which shows that both are coded alike, even if an option is never true
    derived = score(cells, answer, text[answer], text["truth"], _coded_alike(text, answer))
    cells.refuse(
        (given - derived).abs() == 1,
        lambda row: (
            f"`{name}` is {given[row]:g}, which contradicts `{answer}` "
            f"{quoted(text[answer][row])} and `truth` {quoted(text['truth'][row])}. "
            "Correct the row, or `ignore` the wrong column in a column map."
        ),
    )
    return given.fillna(derived)


def shown_on_forced_trials(cells: Cells, text: pd.DataFrame) -> pd.Series:
    """`asked`, completed where there was no choice by whether the row holds advice."""
    forced = binary_in(cells, "forced", text["forced"].fillna("")) == 1
    unstated = forced & (text["asked"].fillna("") == "")
    advice = text.reindex(columns=["advice", "advice_correct"]).astype("str").fillna("")
    shown = (advice != "").any(axis=1)
    if forced.any():
        cells.notes.append(
            f"Forced trials teach and count towards accuracy, and are no choice to ask: "
            f"{forced.sum():,} of them."
        )
    if unstated.any():
        cells.notes.append(
            f"`asked` is empty on {counted(int(unstated.sum()), 'forced trial')}. Advice is taken "
            f"as shown on the {(unstated & shown).sum():,} that hold advice or its correctness."
        )
    return text["asked"].mask(unstated, shown.astype(int).astype("str"))


def hide_unseen_advice(
    cells: Cells, text: pd.DataFrame, asked: pd.Series, advice: list[str]
) -> pd.DataFrame:
    columns = [name for name in advice if name in text]
    if count := int(((text[columns] != "").any(axis=1) & ~asked).sum()):
        cells.notes.append(
            f"The advice on {counted(count, 'trial')} where it was not asked for is ignored, "
            "as the person never saw it."
        )
    return text.assign(**{name: text[name].where(asked, "") for name in columns})


def _refuse_one_answer_scored_two_ways(
    cells: Cells, text: pd.DataFrame, right: dict[str, pd.Series]
) -> None:
    for one, other in combinations([name for name in ANSWERS[1:] if name in text], 2):
        same = (comparables(text[one]) == comparables(text[other])) & (text[one] != "")
        first, second = CORRECTNESS_OF[one], CORRECTNESS_OF[other]
        problem = (
            f"`{one}` and `{other}` are the same answer, but `{first}` contradicts `{second}`. "
            "Correct the row, or `ignore` the wrong column in a column map."
        )
        cells.refuse(same & ((right[first] - right[second]).abs() == 1), problem)


def without_exact_matches(cells: Cells, text: pd.DataFrame) -> pd.DataFrame:
    """Among estimates, a correctness that only says whether the truth was hit exactly."""
    for answer, name in CORRECTNESS_OF.items():
        if {answer, name, "truth"} <= set(text):
            given = binary_in(cells, name, text[name])
            hit = comparables(text[answer]) == comparables(text["truth"])
            if given.notna().any() and (given == hit)[given.notna() & (text[answer] != "")].all():
                cells.notes.append(f"`{name}` is ignored: it scores estimates by exact match.")
                text = text.drop(columns=name)
    return text


def outcomes(cells: Cells, text: pd.DataFrame, asked: pd.Series) -> dict[str, pd.Series]:
    right = {name: correctness(cells, text, of, name) for of, name in CORRECTNESS_OF.items()}
    own, final = right["own_correct"], right["final_correct"]
    if changed := int((~asked & ((own - final).abs() == 1)).sum()):
        cells.notes.append(
            f"On {counted(changed, 'trial')} the person changed their answer without asking. "
            "Both answers are kept."
        )
    for answer in ("initial", "final"):
        name = CORRECTNESS_OF[answer]
        if answer in text and (blank := (text[answer] == "") & right[name].isna()).any():
            cells.notes.append(
                f"`{answer}` is empty on {counted(int(blank.sum()), 'trial')}, first in "
                f"{cells.place(int(blank.idxmax()))}. An empty answer is not counted as wrong."
            )
    _refuse_one_answer_scored_two_ways(cells, text, right)
    # Without advice, the final answer is the person's own. With it, neither implies the other.
    return right | {
        "own_correct": own.fillna(final.where(~asked)),
        "final_correct": final.fillna(own.where(~asked)),
    }


def feedback(cells: Cells, text: pd.DataFrame) -> pd.Series:
    if "feedback" not in text:
        cells.notes.append(
            "Feedback is assumed: nothing says otherwise, so the outcome is taken as shown after "
            "every trial. If it was not, write `feedback: {constant: 0}` in a column map."
        )
        return pd.Series(1, index=text.index)
    given = binary_in(cells, "feedback", text["feedback"])
    shown, empty = given.fillna(1).astype("int64"), int(given.isna().sum())
    assumed = f" That assumes it on {counted(empty, 'trial')} with an empty cell." if empty else ""
    cells.notes.append(
        f"Feedback was shown on {shown.sum():,} of {counted(len(shown), 'trial')}.{assumed} "
        "An outcome that was not shown counts towards accuracy, and updates no belief."
    )
    return shown
