"""Reading lme4's formulas. `formulae` parses and expands them, and nothing in one is ever run."""

import re
from dataclasses import dataclass
from typing import Any

from whodecides.errors import InputError
from whodecides.trials.names import name_key, quoted

TRANSFORMS = {"C": "factor", "T": "factor", "factor": "factor"}
TRANSFORMS |= {name: name for name in ("log", "center", "scale")}
_LONGEST, _MOST_PRODUCTS = 1000, 8
_EXAMPLE = "Write it as in 'cost ~ price + a * b + (1 | item)'."


@dataclass(frozen=True)
class Variable:
    column: str
    transform: str | None = None
    reference: str | None = None

    @property
    def label(self) -> str:
        return (
            self.column
            if self.transform in (None, "factor")
            else f"{self.transform}({self.column})"
        )

    @property
    def key(self) -> str:
        return name_key(self.label)


Term = tuple[Variable, ...]
"""A product of variables. With none, it is the intercept."""


@dataclass(frozen=True)
class Formula:
    parameter: str
    terms: tuple[Term, ...] = ((),)
    groups: tuple[tuple[Term, Term], ...] = ()
    """What varies, and the columns by which it does."""

    @property
    def variables(self) -> list[Variable]:
        """Those that predict, and do not just group."""
        return [v for term in (*self.terms, *(varies for varies, _ in self.groups)) for v in term]

    @property
    def columns(self) -> list[Variable]:
        return [*self.variables, *(variable for _, by in self.groups for variable in by)]


def term_key(term: Term) -> frozenset[str]:
    return frozenset(variable.key for variable in term)


def term_label(term: Term) -> str:
    return ":".join(variable.label for variable in term)


def _variable(component: Any) -> Variable:
    call = getattr(component, "call", None)
    if call is None:
        if not isinstance(component.name, str) or getattr(component, "reference", None):
            raise InputError(f"{component.name} is not just a column's name. {_EXAMPLE}")
        return Variable(component.name)
    first, *rest = [*call.args, *call.kwargs.values()] or [None]
    transform = TRANSFORMS.get(call.callee)
    if (
        not transform
        or type(first).__name__ != "LazyVariable"
        or len(rest) > (transform == "factor")
        or any(type(each).__name__ != "LazyValue" for each in rest)
    ):
        raise InputError(
            f"{quoted(component.name)} is not allowed, as a formula runs no code. Use C(column), "
            "C(column, 'reference'), log(column), center(column) or scale(column), or add a "
            "column to the data."
        )
    return Variable(first.name, transform, str(rest[0].value) if rest else None)


def _term(term: Any) -> Term:
    return tuple(map(_variable, getattr(term, "components", ())))


def _described(text: str) -> Any:
    from formulae import model_description  # slow to import
    from formulae.parser import Parser
    from formulae.scanner import Scanner

    products = text.count("*") + sum(map(int, re.findall(r"\*\*\s*(\d{1,9})", text)))
    if len(text) > _LONGEST or products > 4 * _MOST_PRODUCTS:
        raise InputError("it is too long. Leave out some terms.")
    for chain in re.split(r"[+~|]", text):
        if chain.count("*") > _MOST_PRODUCTS:
            raise InputError("it crosses too many columns. Leave out some.")
    text = text.replace("||", "|")  # group effects are always uncorrelated
    try:
        (parser := Parser(Scanner(text).scan())).parse()
        if parser.at_end():  # else formulae would silently drop the rest
            return model_description(text)
    except Exception:  # formulae raises many kinds
        pass
    raise InputError(f"it cannot be read. {_EXAMPLE} Put a name with spaces between backticks.")


def parse_formula(text: str) -> Formula:
    parameter, tilde, right = (part.strip() for part in text.partition("~"))
    try:
        if not (tilde and parameter.isidentifier() and right):
            raise InputError(f"it needs a parameter, then ~, then its predictors. {_EXAMPLE}")
        found = _described(f"y ~ {right}")
        terms = {term_key(term): term for term in map(_term, found.common_terms)}
        pairs = [(_term(each.expr), _term(each.factor)) for each in found.group_terms]
        groups = {(term_key(varies), term_key(by)): (varies, by) for varies, by in pairs}
        if not terms:
            raise InputError("it has no term but group effects. Keep the intercept.")
    except InputError as error:
        raise InputError(f"The formula {quoted(text)}: {error}") from None
    return Formula(parameter, tuple(sorted(terms.values(), key=len)), (*groups.values(),))
