"""What the user asks of a fit, checked against the table and made into one formula a parameter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats
from whodecides._support.errors import InputError
from whodecides.inference.design.completion import PEOPLE, Completion, Design
from whodecides.inference.design.formulas import (
    Formula,
    Term,
    Variable,
    distinct_terms,
    parse_formula,
)
from whodecides.inference.design.linear import Statement, parse_prior
from whodecides.inference.model import ModelClass, Parameter, Response
from whodecides.inference.settings import Question
from whodecides.trials.design import OUTCOMES, REQUIRED, column_named, name_key, quoted
from whodecides.trials.rates import MOST_LEVELS

_FEWEST_TO_TELL = 30


@dataclass(frozen=True)
class Specification:
    question: Question = field(default_factory=Question)
    formulas: Mapping[str, Formula] = field(default_factory=dict)
    priors: Sequence[Statement] = ()
    by: str | None = None

    def refuse_unknown_parameters(self, models: Sequence[ModelClass]) -> None:
        known = dict.fromkeys(name for model in models for name in model.fitted_parameters())
        named = {
            "formula": list(self.formulas),
            "prior": [each.parameter for each in self.priors],
            "fixed value": [name for name in self.question.fixed if name != "lapse"],
        }
        for kind, names in named.items():
            if unknown := [name for name in names if name not in known]:
                raise InputError(
                    f"There is a {kind} for `{unknown[0]}`, but no model being fitted has that "
                    f"parameter. Choose from {', '.join(known)}."
                )

    def fixed_values(self, parameters: Mapping[str, Parameter]) -> dict[str, float]:
        fixed = {n: v for n, v in self.question.fixed.items() if n in parameters or n == "lapse"}
        for name, value in fixed.items():
            scale = parameters[name].scale if name in parameters else "logit"
            if (scale == "log" and value <= 0) or (scale == "logit" and not 0 <= value <= 1):
                allowed = "above 0" if scale == "log" else "between 0 and 1"
                raise InputError(f"`{name}` cannot be fixed at {value:g}. It must be {allowed}.")
        return fixed

    @property
    def named(self) -> set[str]:
        """The parameters that have a formula or a prior."""
        return {*self.formulas, *(prior.parameter for prior in self.priors)}

    def fitted(self, completion: Completion) -> Formula:
        return completion.written if self.question.as_written else completion.complete

    def formulas_for(self, model: ModelClass) -> list[Formula]:
        """All the formulas, whichever model's parameter they name, and `by`."""
        found = list(self.formulas.values())
        if self.by:
            leaning = next(iter(model.fitted_parameters()))
            found.append(Formula(leaning, ((), (Variable(self.by, "factor"),))))
        return found

    def written_formula(
        self, name: str, parameter: Parameter, design: Design, groupings: Sequence[Sequence[str]]
    ) -> Formula:
        """With `by` as a term of each of a person's own parameters, and their intercept."""
        formula = self.formulas.get(name, Formula(name))
        if not parameter.spread:
            return formula
        terms, condition = formula.terms, Variable(self.by or "", "factor")
        if self.by and (design.session is None or design.allows(condition)):
            terms = tuple(sorted(distinct_terms([*terms, (condition,)]), key=len))
        usual = [PEOPLE, *(tuple(map(Variable, columns)) for columns in groupings)]
        return Formula(name, terms, (*(((), by) for by in usual), *formula.groups))


def _as_factor(terms: Sequence[Term], factor: Variable) -> tuple[Term, ...]:
    def changed(variable: Variable) -> Variable:
        same = variable.key == factor.key and not variable.reference
        return (
            replace(variable, transform="factor", reference=factor.reference) if same else variable
        )

    return tuple(tuple(map(changed, term)) for term in terms)


def _condition(table: pd.DataFrame, by: str) -> str:
    name = column_named(table, by)
    column, problem = table[name], None
    if name in (*REQUIRED, *OUTCOMES):
        problem = "is not a condition. Choose a column that the experimenter set"
    elif column.isna().any():
        row = table[column.isna()].iloc[0]
        problem = (
            f"is empty on trial {row['trial']} of participant {quoted(row['participant'])}. "
            "Fill it in, or leave such rows out with `keep` in a column map"
        )
    elif not 2 <= column.nunique() <= MOST_LEVELS:
        problem = f"needs 2 to {MOST_LEVELS} levels, and has {column.nunique():,}. Choose another"
    if problem:
        raise InputError(f"--by: {quoted(name)} {problem}.")
    return name


def _is_named(column: str, formulas: Mapping[str, Formula], by: str | None) -> bool:
    named = [each.column for f in formulas.values() for term in f.terms for each in term]
    return name_key(column) in map(name_key, [*named, by or ""])


def specify(table: pd.DataFrame, question: Question) -> Specification:
    formulas: dict[str, Formula] = {}
    for formula in map(parse_formula, question.formulas):
        if formula.parameter in formulas or formula.parameter in question.fixed:
            raise InputError(
                f"`{formula.parameter}` has two formulas, or a formula and a fixed value. Keep one."
            )
        formulas[formula.parameter] = formula
    for column, level in question.reference.items():
        factor = Variable(column, "factor", level)
        if not any(v.key == factor.key for f in formulas.values() for v in f.variables):
            raise InputError(f"--reference: no formula has the predictor {quoted(column)}.")
        formulas = {n: replace(f, terms=_as_factor(f.terms, factor)) for n, f in formulas.items()}
    for column in (n for each in question.contrasts for n in (each.factor, *each.within)):
        factor = Variable(column, "factor")
        if not _is_named(column, formulas, question.by):
            raise InputError(
                f"--contrast: no formula has the predictor {quoted(column)}. Add one, as in "
                f"--formula 'bias ~ {column}'."
            )
        formulas = {n: replace(f, terms=_as_factor(f.terms, factor)) for n, f in formulas.items()}
    priors = list(map(parse_prior, question.priors))
    if both := [each.parameter for each in priors if each.parameter in question.fixed]:
        raise InputError(f"`{both[0]}` has a prior and a fixed value. Keep one.")
    by = None if question.by is None else _condition(table, question.by)
    if by:
        condition = Variable(by, "factor")
        formulas = {
            n: replace(f, terms=_as_factor(f.terms, condition)) for n, f in formulas.items()
        }
    return Specification(question, formulas, priors, by)


def _restates(column: pd.Series, choice: Floats, people: pd.Series) -> bool:
    """Whether a column of few values gives the response away, though it changes within people."""
    scored = ~np.isnan(choice)
    levels, answers = (
        pd.factorize(column[scored], use_na_sentinel=False)[0],
        pd.Series(choice[scored]),
    )
    if scored.sum() < _FEWEST_TO_TELL or levels.max() >= 4 or answers.nunique() < 2:
        return False
    varies = answers.groupby(people[scored].to_numpy()).nunique().max() > 1
    return bool(varies and answers.groupby(levels).nunique().max() == 1)


def refuse_consequences(
    table: pd.DataFrame, formula: Formula, response: Response, choice: Floats
) -> None:
    for variable in formula.columns:
        column = column_named(table, variable.column)
        if name_key(column) in map(name_key, response.consequences) or _restates(
            table[column], choice, table["participant"]
        ):
            raise InputError(
                f"{quoted(variable.column)} is determined by the choice itself, or known only "
                f"after it, so it cannot predict {response.name}. Use columns that were set "
                "before the choice."
            )
