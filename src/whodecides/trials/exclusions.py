"""Why a metric leaves a trial out, so that every trial is either in a number or accounted for."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from whodecides.trials import responses
from whodecides.trials.design import forced, has_estimates, without_ai

FORCED = "there was no choice to ask"
NO_AI = "there was no AI"
WITH_AI = "there was an AI"
UNSEEN = "no advice was seen"
NO_OWN = "the own answer is unknown"
NO_ADVICE = "the advice is unknown"
NO_FINAL = "the final answer is unknown"
NO_TRUTH = "it is not known what was right"
AGREED = "the advice agreed with the own answer"
RIGHT_ADVICE, WRONG_ADVICE = "the advice was right", "the advice was wrong"
RIGHT_OWN, WRONG_OWN = "the own answer was right", "the own answer was wrong"


def _unknown(*names: str) -> Callable[[pd.DataFrame], pd.Series]:
    return lambda table: table.reindex(columns=list(names)).isna().all(axis=1)


def _no_truth(table: pd.DataFrame) -> pd.Series:
    scored = () if has_estimates(table) else ("own_correct", "advice_correct", "final_correct")
    return _unknown("truth", *scored)(table)


_TESTS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    FORCED: forced,
    NO_AI: without_ai,
    WITH_AI: lambda table: ~without_ai(table),
    UNSEEN: lambda table: table["asked"] == 0,
    NO_OWN: _unknown("initial", "own_correct"),
    NO_ADVICE: _unknown("advice", "advice_correct"),
    NO_FINAL: _unknown("final", "final_correct"),
    NO_TRUTH: _no_truth,
    AGREED: lambda table: responses.agreed(table) == 1,
    RIGHT_ADVICE: lambda table: table["advice_correct"] == 1,
    WRONG_ADVICE: lambda table: table["advice_correct"] == 0,
    RIGHT_OWN: lambda table: table["own_correct"] == 1,
    WRONG_OWN: lambda table: table["own_correct"] == 0,
}


class Exclusions:
    """Of one table. Many metrics share a test, so each is made once."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table, self._found = table, dict[str, np.ndarray]()

    def reasons(self, tested: Sequence[str], otherwise: str, out: np.ndarray) -> pd.Series:
        """For each trial that is `out`, the first of the `tested` reasons that holds."""
        for reason in set(tested) - set(self._found):
            self._found[reason] = _TESTS[reason](self.table).to_numpy(bool)
        holds = [self._found[reason] for reason in tested]
        codes = np.argmax([*holds, np.ones(len(out), bool)], axis=0)
        named = pd.Categorical.from_codes(np.where(out, codes, -1), [*tested, otherwise])
        return pd.Series(named, index=self.table.index)


def accounted(counts: pd.Series) -> dict[str, object]:
    """A metric's columns `left_out` and `why_left_out`, from the count for each reason."""
    why = "; ".join(f"{count:,} where {reason}" for reason, count in counts.items() if count)
    return {"left_out": int(counts.sum()), "why_left_out": why}
