"""Three simulated people's beliefs under `basic`, trial by trial."""

import numpy as np
import pandas as pd

from whodecides.advice.arrays import Flags, Values
from whodecides.advice.models.asking import Trial
from whodecides.advice.models.bandits import Basic
from whodecides.advice.models.course import Course, walk
from whodecides.advice.summaries import by_person

CHOICE_RULE = (
    "The rows are the person who asked most; the one at the median of those whose first advice "
    "was right; and the first whose first advice was wrong and who never asked again (or, if there "
    "is none, the person who asked least)."
)


def choose_three(table: pd.DataFrame) -> list[tuple[str, str]]:
    """Ids and titles by `CHOICE_RULE`. Ties go by the order of the table."""
    ids = table["participant"].drop_duplicates().tolist()
    asked, advice = by_person(table, "asked"), by_person(table, "advice_correct")
    asks = np.nansum(asked, axis=1)
    first_right = advice[np.arange(len(ids)), (asked == 1).argmax(axis=1)] == 1
    ranked = np.argsort(asks, kind="stable")
    encouraged = ranked[first_right[ranked]] if first_right.any() else ranked
    averse = np.flatnonzero(~first_right & (asks == 1))
    last = (averse[0], "averse after one error") if len(averse) else (ranked[0], "asks least")
    chosen = [(asks.argmax(), "asks most"), (encouraged[len(encouraged) // 2], "typical"), last]
    return [(ids[person], title) for person, title in chosen]


def utilities(rows: pd.DataFrame, values: Values) -> pd.DataFrame:
    """Both arms' beliefs before each of one person's trials, less the cost on the AI's side."""
    asked = by_person(rows, "asked").T == 1
    shown = np.where(by_person(rows, "feedback").T == 1, 1, np.nan)
    own, advice = (by_person(rows, name).T * shown for name in ("own_correct", "advice_correct"))
    mind, records = Basic(1, values), []

    def record(now: int, trial: Trial) -> Flags:
        seen = advice[now, 0] if asked[now, 0] else np.nan
        arms = (("AI", mind.ai, values["cost"], seen), ("self", mind.own, 0, own[now, 0]))
        for arm, belief, cost, reward in arms:
            bounds = (belief.quantile(values["tail"]), belief.mean(), belief.upper_bound())
            records.append((arm, now + 1, reward, *(np.ravel(bounds) - cost)))
        return asked[now]

    blank = np.zeros(asked.shape)
    walk(mind, Course(blank[:, None], blank, own, advice), record)
    return pd.DataFrame(records, columns=["arm", "trial", "reward", "low", "mean", "high"])
