"""A planned contrast, checked against the terms of a model's formulas."""

from collections.abc import Sequence
from dataclasses import dataclass

from whodecides._support.errors import InputError, naming
from whodecides.inference.design.predictors import Block, level_named
from whodecides.inference.settings import Contrast
from whodecides.tables.spelling import name_key
from whodecides.trials.design import quoted


@dataclass(frozen=True)
class PlannedContrast:
    label: str
    block: Block
    """The term that it is part of."""
    parameters: list[str]
    """Those in which that term's effect is reported."""
    settings: list[tuple[float, dict[str, float]]]
    """Each weight, with the predictors' values at which it applies."""


def planned(contrast: Contrast, terms: Sequence[tuple[Block, list[str]]]) -> PlannedContrast | None:
    """None if the model's formulas lack the factor."""
    names = [contrast.factor, *contrast.within]
    keys = list(map(name_key, names))
    by_keys = {frozenset(name_key(p.column) for p in term[0].predictors): term for term in terms}
    if not any(keys[0] in each for each in by_keys):
        return None
    with naming(f"The contrast {quoted(contrast.label)}"):
        if frozenset(keys) not in by_keys or len(set(keys)) < len(keys):
            raise InputError(f"it needs the term {' * '.join(names)}. Write that in the formula.")
        block, parameters = by_keys[frozenset(keys)]
        factor, *others = ({name_key(p.column): p for p in block.predictors}[key] for key in keys)
        pairs = zip(others, contrast.within.values(), strict=True)
        held = {each.label: float(level_named(each.label, each.levels, at)) for each, at in pairs}
        settings = [
            (weight, {factor.label: level_named(factor.label, factor.levels, level), **held})
            for level, weight in contrast.weights.items()
        ]
    return PlannedContrast(contrast.label, block, parameters, settings)
