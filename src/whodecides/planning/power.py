"""Simulated studies, each tested with the effect and without."""

import pandas as pd

from whodecides.advice.settings import AdviceSettings
from whodecides.planning.by_conditions import Plan
from whodecides.planning.by_formula import FormulaPlan
from whodecides.planning.plan import BasePlan
from whodecides.planning.settings import PowerSettings
from whodecides.trials.rates import wilson_interval

P_VALUES = {"power": "p_value", "false_positive": "null_p_value"}


def plan_of(
    settings: PowerSettings, advice: AdviceSettings, percept_nodes: int, seed: int
) -> BasePlan:
    """Two conditions are compared, unless the effect is a coefficient of a formula."""
    return (FormulaPlan if settings.coefficient else Plan)(settings, advice, percept_nodes, seed)


def power_table(studies: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """The share of studies that reject, with Wilson's 95 % interval for the Monte Carlo error."""
    rows = []
    for (trials, people), some in studies.groupby(["trials", "participants"]):
        row = {"participants": people, "trials": trials, "studies": len(some)}
        for name, column in P_VALUES.items():
            rejected = some[column] < alpha
            low, high = wilson_interval(rejected.sum(), len(some))
            row |= {name: rejected.mean(), f"{name}_low": low, f"{name}_high": high}
        rows.append(row | {"difference": some["difference"].mean()})
    return pd.DataFrame(rows)
