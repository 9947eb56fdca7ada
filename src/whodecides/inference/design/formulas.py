"""lme4's formulas: `formulae` parses them, R's algebra expands them, and nothing in one is run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from whodecides._support.errors import InputError
from whodecides.trials.design import name_key, quoted

TRANSFORMS = {"C": "factor", "T": "factor", "factor": "factor"}
TRANSFORMS |= {name: name for name in ("log", "center", "scale")}
_LONGEST, _DEEPEST, _MOST_TERMS = 1000, 20, 512
_EXAMPLE = "Write it as in 'cost ~ price + a * b + (1 | item)'."
_UNREADABLE = f"it cannot be read. {_EXAMPLE} Put a name with spaces between backticks."
_SPELLINGS = {"^": "**", "||": "|"}
"""R's operators as `formulae` spells them. `|` and `||` are fitted alike."""


@dataclass(frozen=True)
class Variable:
    column: str
    transform: str | None = None
    reference: str | None = None
    may_be_empty: bool = False
    """Of a grouping: a trial with an empty cell belongs to no member."""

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

    def __str__(self) -> str:
        name = self.column if re.fullmatch(r"[A-Za-z][\w.]*", self.column) else f"`{self.column}`"
        if self.transform == "factor":
            return f"C({name}, {self.reference!r})" if self.reference else f"C({name})"
        return f"{self.transform}({name})" if self.transform else name


Term = tuple[Variable, ...]
"""A product of variables. With none, it is the intercept."""
GroupTerm = tuple[Term, Term]
"""What varies, and the columns by which it does."""


@dataclass(frozen=True)
class Formula:
    parameter: str
    terms: tuple[Term, ...] = ((),)
    groups: tuple[GroupTerm, ...] = ()

    @property
    def variables(self) -> list[Variable]:
        """Those that predict, and do not just group."""
        return [v for term in (*self.terms, *(varies for varies, _ in self.groups)) for v in term]

    @property
    def columns(self) -> list[Variable]:
        return [*self.variables, *(variable for _, by in self.groups for variable in by)]

    def __str__(self) -> str:
        """In lme4's notation, where `||` says that a group's effects are uncorrelated."""
        by_grouping: dict[str, list[Term]] = {}
        for varies, by in self.groups:
            by_grouping.setdefault(term_text(by), []).append(varies)
        parts = [_sum_text(self.terms).removeprefix("1 + ")]
        parts += [
            f"({_sum_text(terms)} {'||' if any(terms) else '|'} {by})"
            for by, terms in by_grouping.items()
        ]
        return f"{self.parameter} ~ {' + '.join(parts)}"


def term_key(term: Term) -> frozenset[str]:
    return frozenset(variable.key for variable in term)


def term_label(term: Term) -> str:
    return ":".join(variable.label for variable in term)


def term_text(term: Term) -> str:
    """As it is written in a formula."""
    return ":".join(map(str, term)) or "1"


def distinct_terms(terms: Iterable[Term]) -> list[Term]:
    """The first of each, since `a:b` is `b:a`."""
    found: dict[frozenset[str], Term] = {}
    for term in terms:
        found.setdefault(term_key(term), term)
    return list(found.values())


def _sum_text(terms: Iterable[Term]) -> str:
    ordered = sorted(distinct_terms(terms), key=len)
    return " + ".join(["0"] * bool(ordered[0]) + [term_text(term) for term in ordered])


def _name(node: Any) -> str | None:
    if type(node).__name__ == "QuotedName":
        return str(node.expression.lexeme[1:-1])
    return str(node.name.lexeme) if type(node).__name__ == "Variable" and not node.level else None


def _variable(node: Any) -> Variable:
    if name := _name(node):
        return Variable(name)
    if type(node).__name__ != "Call":
        raise InputError(f"a part of it is not just a column's name. {_EXAMPLE}")
    arguments = [each.value if type(each).__name__ == "Assign" else each for each in node.args]
    transform, rest = TRANSFORMS.get(_name(node.callee) or ""), arguments[1:]
    column = _name(arguments[0]) if arguments else None
    if (
        not (transform and column)
        or len(rest) > (transform == "factor")
        or any(type(each).__name__ != "Literal" for each in rest)
    ):
        raise InputError(
            f"that use of {_name(node.callee) or 'a function'}() is not allowed, as a formula runs "
            "no code. Use C(column), C(column, 'reference'), log(column), center(column) or "
            "scale(column), or add a column to the data."
        )
    return Variable(column, transform, str(rest[0].value) if rest else None)


def _joined(variables: Iterable[Variable]) -> Term:
    return tuple(term[0] for term in distinct_terms((variable,) for variable in variables))


def _crossed(left: list[Term], right: list[Term]) -> list[Term]:
    if len(left) * len(right) > 32 * _MOST_TERMS:
        raise InputError("it crosses too many columns. Leave out some.")
    return [_joined((*first, *second)) for first in left for second in right]


@dataclass
class _Expansion:
    """R's `terms()`. The last 0 or 1 decides on the intercept, wherever it stands."""

    intercept: bool = True
    groups: list[GroupTerm] = field(default_factory=list)

    def with_intercept(self, node: Any) -> list[Term]:
        terms = self.of(node)
        return [()] * self.intercept + sorted(terms, key=len)

    def of(self, node: Any, adding: bool = True) -> list[Term]:
        kind = type(node).__name__
        if kind == "Grouping":
            return self.of(node.expression, adding)
        if kind == "Literal" and node.value in (0, 1):
            self.intercept = bool(node.value) == adding
            return []
        if kind == "Unary":
            plus = node.operator.kind == "PLUS"
            return self.of(node.right, adding == plus) * plus
        if kind != "Binary":
            return [(_variable(node),)]
        terms = distinct_terms(self._operation(node, adding))
        if len(terms) > _MOST_TERMS:
            raise InputError("it crosses too many columns. Leave out some.")
        return terms

    def _operation(self, node: Any, adding: bool) -> list[Term]:
        operator = node.operator.kind
        if operator == "PIPE":
            return self._group(node, adding)
        before, left = len(self.groups), self.of(node.left, adding)
        if operator == "STAR_STAR":
            left, right = [], self._powers(left, node.right)
        else:
            right = self.of(node.right, adding != (operator == "MINUS"))
        if operator not in ("PLUS", "MINUS") and len(self.groups) > before:
            raise InputError(f"a group effect can only be added. {_EXAMPLE}")
        match operator:
            case "PLUS" | "STAR_STAR":
                return left + right
            case "MINUS":
                return [term for term in left if term_key(term) not in map(term_key, right)]
            case "COLON":
                return _crossed(left, right)
            case "STAR":
                return left + right + _crossed(left, right)
            case "SLASH":
                return left + _crossed([_joined(v for term in left for v in term)], right)
        raise InputError(_UNREADABLE)

    @staticmethod
    def _powers(terms: list[Term], exponent: Any) -> list[Term]:
        power = exponent.value if type(exponent).__name__ == "Literal" else None
        if not isinstance(power, int) or power < 1:
            raise InputError("a power must be a whole number, as in (a + b + c)^2.")
        if len(terms) == 1 < power:  # R would silently fit a line
            raise InputError(
                f"^ crosses terms, and does not square {term_text(terms[0])}. For a curve, add "
                "the square to the data as a column."
            )
        found = terms
        for _ in range(min(power, len(terms)) - 1):
            found = distinct_terms(_crossed(terms, found))
        return found

    def _group(self, node: Any, adding: bool) -> list[Term]:
        inner, outer = _Expansion(), _Expansion()
        varying, groupings = inner.with_intercept(node.left), outer.of(node.right)
        if inner.groups or outer.groups or not (adding and varying and groupings):
            raise InputError(f"a group effect is added, as in + (price | item). {_EXAMPLE}")
        self.groups += [(varies, by) for by in groupings for varies in varying]
        return []


def _syntax_tree(text: str) -> Any:
    from formulae.parser import ParseError, Parser  # slow to import
    from formulae.scanner import ScanError, Scanner

    nesting = (text[:end].count("(") - text[:end].count(")") for end in range(len(text)))
    if len(text) > _LONGEST or max(nesting) > _DEEPEST or len(re.findall(r"[-+*:/]", text)) > 200:
        raise InputError("it is too long. Leave out some terms.")
    quoted_or_operator = r"""`[^`]*`|'[^']*'|"[^"]*"|\^|\|\|"""
    text = re.sub(quoted_or_operator, lambda found: _SPELLINGS.get(found[0], found[0]), text)
    try:
        tree = (parser := Parser(Scanner(text).scan(add_intercept=False))).parse()
    except (ScanError, ParseError, IndexError, ValueError):  # the last two: an open quote, or ²
        raise InputError(_UNREADABLE) from None
    if not parser.at_end():  # formulae would silently drop the rest
        raise InputError(_UNREADABLE)
    return tree


def parse_formula(text: str) -> Formula:
    parameter, tilde, right = (part.strip() for part in text.partition("~"))
    try:
        if not (tilde and parameter.isidentifier() and right):
            raise InputError(f"it needs a parameter, then ~, then its predictors. {_EXAMPLE}")
        expansion = _Expansion()
        if not (terms := expansion.with_intercept(_syntax_tree(right))):
            raise InputError("it has no term but group effects. Keep the intercept.")
    except InputError as error:
        raise InputError(f"The formula {quoted(text)}: {error}") from None
    groups = {(term_key(varies), term_key(by)): (varies, by) for varies, by in expansion.groups}
    return Formula(parameter, tuple(terms), (*groups.values(),))
