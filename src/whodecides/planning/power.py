"""Simulated studies, each tested with the effect and without."""

from whodecides.planning.by_conditions import Plan
from whodecides.planning.by_formula import FormulaPlan
from whodecides.planning.plan import BasePlan
from whodecides.settings.advice import AdviceSettings
from whodecides.settings.planning import PowerSettings


def plan_of(
    settings: PowerSettings, advice: AdviceSettings, percept_nodes: int, seed: int
) -> BasePlan:
    """Two conditions are compared, unless the effect is a coefficient of a formula."""
    return (FormulaPlan if settings.coefficient else Plan)(settings, advice, percept_nodes, seed)
