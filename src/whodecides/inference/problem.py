"""One model and one table, made ready to be fitted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Flags, Floats, Values, Whole
from whodecides._support.errors import InputError, naming
from whodecides._support.streams import stream
from whodecides.inference.design.completion import Completion, Design, complete
from whodecides.inference.design.contrasts import PlannedContrast, planned
from whodecides.inference.design.formulas import Formula
from whodecides.inference.design.layout import Layout
from whodecides.inference.design.linear import (
    PERSON,
    GroupEffect,
    LinearPredictor,
    linear_predictor,
)
from whodecides.inference.design.predictors import Block, labels_of, predictor_of
from whodecides.inference.design.specification import Specification, refuse_consequences
from whodecides.inference.likelihood.beliefs import HOW_TO_WRITE, Beliefs, record, tabulate
from whodecides.inference.likelihood.compiled import Likelihood
from whodecides.inference.likelihood.graph import inputs_of
from whodecides.inference.likelihood.symbols import parameter
from whodecides.inference.model import (
    CognitiveModel,
    CompiledModel,
    History,
    ModelClass,
    Parameter,
    Response,
    distinct_rows,
    retrace,
)
from whodecides.trials.design import column_named

_FEWEST_CHANCES_FOR_LAPSE = 6
"""A lapse is the floor at which a person's chance levels off, and few points cannot show one."""
_LATENT = Parameter(0, uncertainty=1, spread=0)
_MOST_ERROR = 0.01
"""By which a trial's compiled log-likelihood may differ from that of the model's own Python."""


def uninformed(
    model: ModelClass,
    likelihood: Likelihood,
    free: Mapping[str, Parameter],
    session: Whole,
    named: Collection[str],
) -> dict[str, tuple[float, str]]:
    """For each: the scaled value at which it is held, and why.

    `likelihood` has a pattern for each `session`. A lapse stays if it is `named` by the user.
    """
    usual = {
        name: each.centre + each.uncertainty * (0.3 + 0.07 * place)
        for place, (name, each) in enumerate(free.items())
    }

    def pointwise(name: str, step: float) -> Floats:
        moved = usual | {name: usual[name] + step * free[name].uncertainty}
        by_pattern = {key: np.full(session[-1] + 1, value) for key, value in moved.items()}
        return likelihood.pointwise(likelihood.inputs(by_pattern))

    def scores(name: str, step: float) -> Floats:
        return pointwise(name, step)[0]

    def shows_a_floor() -> bool:
        chances = pd.Series(pointwise("lapse", 0)[1][likelihood.distinct_of_row].round(12))
        return (
            chances.groupby(session[likelihood.rows]).nunique().max() >= _FEWEST_CHANCES_FOR_LAPSE
        )

    found, leaning = {}, next(iter(model.parameters))
    for name, each in free.items():
        if all(np.array_equal(scores(name, 0), scores(name, step)) for step in (-1, 1)):
            found[name] = each.centre, "nothing that it acts on occurs in these trials"
        elif name == "lapse" and name not in (*named, *model.parameters) and not shows_a_floor():
            found[name] = -np.inf, "these trials cannot tell it from the other parameters"
        elif name in model.parameters and name != leaning and leaning in free:
            own, first = (scores(n, 1e-4) - scores(n, -1e-4) for n in (name, leaning))
            rest = own - first * (own @ first) / (first @ first or 1)
            if each.scale == "linear" and own.any() and rest @ rest < 1e-12 * (own @ own):
                found[name] = 0.0, f"what it acts on never varies, so it is part of `{leaning}`"
    return found


def symbolic(values: Values, free: Mapping[str, Parameter]) -> dict[str, Any]:
    return {**values, **{name: p.to_natural(parameter(name)) for name, p in free.items()}}


@dataclass(frozen=True)
class Problem:
    """A model, its data and its design: all that a posterior needs."""

    model: ModelClass
    history: History
    values: Values
    """What the fit holds fixed."""
    beliefs: Beliefs
    layout: Layout
    pattern_of_row: Whole
    """Rows of one session with the same predictors share a covariate pattern."""
    changing: frozenset[str]
    """Parameters whose value changes within some session."""
    asked: Specification
    left_out: dict[str, str]
    """Parameters on which these trials do not bear, with the reason."""
    completions: dict[str, Completion]
    """For each reported parameter."""
    tabulated_since: str = ""
    """Why the model's beliefs are tabulated, if they are."""

    @property
    def table(self) -> pd.DataFrame:
        return self.history.table

    @property
    def by(self) -> str | None:
        return self.asked.by

    @property
    def formulas(self) -> dict[str, Formula]:
        """As they are fitted."""
        return {name: self.asked.fitted(each) for name, each in self.completions.items()}

    @property
    def design_columns(self) -> list[str]:
        """Those that this model's formulas name, but for the participant and the trial."""
        formulas = [*self.formulas.values(), *self.asked.formulas_for(self.model)]
        named = [column_named(self.table, each.column) for f in formulas for each in f.columns]
        return [name for name in dict.fromkeys(named) if name not in (PERSON, "trial")]

    @property
    def response(self) -> Response:
        return self.model.predicted()

    @cached_property
    def unknowns(self) -> dict[str, Parameter]:
        return {name: each.parameter for name, each in self.layout.linear.items()}

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """The unknowns that are reported, which latents are not."""
        return {name: p for name, p in self.unknowns.items() if name not in self.model.latents}

    @cached_property
    def terms(self) -> list[tuple[Block, list[str]]]:
        """Each term of the formulas, and the parameters in which its effect is reported.

        A shared parameter has a term that nobody asked about only to keep it out of the others.
        """
        found: dict[frozenset[str], tuple[Block, list[str]]] = {}
        for place, (name, each) in enumerate(self.parameters.items()):
            reported = each.spread or name in self.asked.formulas or not place
            for block in self.layout.linear[name].blocks if reported else ():
                if key := frozenset(predictor.label for predictor in block.predictors):
                    found.setdefault(key, (block, []))[1].append(name)
        return list(found.values())

    @cached_property
    def contrasts(self) -> list[PlannedContrast]:
        """Those that the user planned, and that this model's formulas bear on."""
        return [*filter(None, (planned(c, self.terms) for c in self.asked.question.contrasts))]

    @cached_property
    def scored(self) -> Flags:
        return ~np.isnan(self.history.choice)

    @cached_property
    def units(self) -> tuple[pd.DataFrame, Whole]:
        """Each participant in each condition of `by`, and the unit of each scored row."""
        table = self.table[self.scored]
        condition = labels_of(table[self.by] if self.by else pd.Series("", index=table.index))
        first, unit = distinct_rows(
            [pd.factorize(table[PERSON])[0], condition.cat.codes.to_numpy()]
        )
        labels = pd.DataFrame({PERSON: table[PERSON], "condition": condition.astype(str)})
        return labels.iloc[first].reset_index(drop=True), unit

    def likelihood_of(self, rows: Flags) -> Likelihood:
        values = symbolic(self.values, self.unknowns)
        return Likelihood(
            self.model,
            self.beliefs,
            self.history,
            values,
            rows & self.scored,
            self.pattern_of_row,
            self.changing,
        )

    @cached_property
    def likelihood(self) -> Likelihood:
        return self.likelihood_of(self.scored)

    @property
    def work(self) -> float:
        """Roughly, the operations in one gradient."""
        return self.likelihood.operations + 400 * self.layout.size

    @property
    def is_smooth(self) -> bool:
        """Whether no parameter shapes beliefs, and no lapse makes the likelihood level off."""
        return not self.beliefs.shaped_by and "lapse" not in self.parameters

    def by_row(self, scaled: Mapping[str, Floats]) -> dict[str, Any]:
        """The model's `values`, from each unknown's scaled value in each pattern."""
        natural = {
            n: p.to_natural(scaled[n])[self.pattern_of_row] for n, p in self.unknowns.items()
        }
        return {**self.values, **natural}

    def plain_log_likelihood(self, scaled: Mapping[str, Floats]) -> Floats:
        """Of each scored row, by the model's own Python."""
        values, nodes = self.by_row(scaled), self.history.nodes * self.history.options

        def log_odds(learner: CognitiveModel, trial: Any) -> Floats:
            return np.broadcast_to(learner.log_odds(trial), (nodes, learner.people))

        found = retrace(self.model, self.history, values, log_odds)
        if not np.isfinite(found[:, self.scored]).all():
            raise InputError(
                f"The cues of `{self.model.name}` are not all finite. An outcome that was not seen "
                "is NaN, so check that `learn` skips it, and that the columns it reads are full."
            )
        seen = self.response.statistics(np.nan_to_num(self.history.choice))
        with np.errstate(all="ignore"):
            return self.response.log_likelihood(list(found), seen, values)[self.scored]

    def is_faithful_at(self, scaled: Mapping[str, Floats]) -> bool:
        """Whether the compiled likelihood is that of the model's own Python, and has a gradient."""
        if issubclass(self.model, CompiledModel):
            return True
        plain, compiled = self.plain_log_likelihood(scaled), self.likelihood.by_row(scaled)[0]
        close = np.isclose(compiled, plain, rtol=_MOST_ERROR, atol=_MOST_ERROR) | (plain < -600)
        slopes = self.likelihood.with_gradient(self.likelihood.inputs(scaled))[1]
        return bool(close.all() and np.isfinite(slopes).all())

    def scaled_at(self, vector: Floats) -> dict[str, Floats]:
        matrices = {name: self.layout.matrix(name) for name in self.unknowns}
        return {name: offset + matrix @ vector for name, (offset, matrix) in matrices.items()}


def _linear_predictors(
    model: ModelClass,
    history: History,
    free: Mapping[str, Parameter],
    beliefs: Beliefs,
    asked: Specification,
) -> tuple[dict[str, LinearPredictor], dict[str, Completion]]:
    table, scored, linear, completions = history.table, ~np.isnan(history.choice), {}, {}
    lasting = inputs_of([*beliefs.start, *beliefs.update], "parameter")
    formulas, first = asked.formulas_for(model), next(iter(free))
    for formula in formulas:
        with naming(f"The formula for `{formula.parameter}`"):
            refuse_consequences(table, formula, model.predicted(), history.choice)
            for variable in formula.variables:
                predictor_of(table, variable, scored)
    for name, each in free.items():
        if name in model.latents:
            member, ids = pd.factorize(table[PERSON])
            groups = [GroupEffect(PERSON, list(ids), member, None)]
            linear[name] = LinearPredictor(each, [], np.empty(0), np.empty((0, 0)), groups)
            continue
        whole = name in lasting or (beliefs.tabulated and name in beliefs.shaped_by)
        needed = scored | (whole & table[PERSON].isin(table[PERSON][scored].unique()).to_numpy())
        design = Design(table, needed, history.session if name in beliefs.shaped_by else None)
        written = asked.written_formula(name, each, design, model.groupings)
        priors = [prior for prior in asked.priors if prior.parameter == name]
        # A shared parameter has no sample of people to be judged against, unless the user asks.
        sampled = bool(each.spread) or name in asked.formulas
        route = bool(each.spread) or each.shapes_beliefs or name in (first, "lapse")
        with naming(f"The formula for `{name}`"):
            refuse_consequences(table, written, model.predicted(), history.choice)
            completions[name] = complete(
                design, written, formulas, route, sampled, is_first=name == first
            )
            fitted, linked = asked.fitted(completions[name]), not asked.question.as_written
            linear[name] = linear_predictor(table, fitted, each, needed, priors, linked)
    return linear, completions


def _refuse_two_codings(linear: Mapping[str, LinearPredictor]) -> None:
    """An effect sets a column to one value in every formula at once."""
    as_factor: dict[str, bool] = {}
    for each in linear.values():
        for label, predictor in each.predictors.items():
            if as_factor.setdefault(label, bool(predictor.levels)) != bool(predictor.levels):
                raise InputError(
                    f"`{label}` is a number in one formula, and a factor in another or in `by`. "
                    f"Write it as C({label}) in all, or as a number in all."
                )


def _with_design(
    model: ModelClass,
    history: History,
    values: Values,
    free: Mapping[str, Parameter],
    beliefs: Beliefs,
    asked: Specification,
) -> Problem:
    scored = ~np.isnan(history.choice)
    by_session = Likelihood(
        model, beliefs, history, symbolic(values, free), scored, history.session
    )
    idle = uninformed(model, by_session, free, history.session, asked.named)
    values = {**values, **{name: free[name].to_natural(at) for name, (at, _) in idle.items()}}
    beliefs = beliefs.fixing({name: at for name, (at, _) in idle.items()})
    free = {name: each for name, each in free.items() if name not in idle}
    if not set(free) - set(model.latents):
        raise InputError(f"`{model.name}` has no parameter left to fit. Fix fewer of them.")
    linear, completions = _linear_predictors(model, history, free, beliefs, asked)
    _refuse_two_codings(linear)
    keys = {name: each.keys for name, each in linear.items()}
    pattern_rows, pattern_of_row = distinct_rows(
        [history.session, *(k for c in keys.values() for k in c)]
    )
    goes_on = np.diff(history.session) == 0
    changing = frozenset(
        name for name, own in keys.items() if any((np.diff(key) != 0)[goes_on].any() for key in own)
    )
    left_out = {name: why for name, (_, why) in idle.items() if name not in model.latents}
    layout = Layout(linear, pattern_rows)
    return Problem(
        model,
        history,
        values,
        beliefs,
        layout,
        pattern_of_row,
        changing,
        asked,
        left_out,
        completions,
    )


def _refuse_changes_in_session(problem: Problem) -> None:
    """A table of cues, or a belief held at the start, has one value of a parameter a session."""
    beliefs, likelihood = problem.beliefs, problem.likelihood
    later = inputs_of([likelihood.program.log_likelihood, *beliefs.update], "parameter")
    rows, session = problem.pattern_of_row, problem.history.session
    for name in sorted(problem.changing & set(beliefs.shaped_by)):
        if beliefs.tabulated or name not in later:
            point = stream(0, "probe").standard_normal(problem.layout.size)
            values = pd.Series(problem.scaled_at(point)[name][rows])[problem.scored]
            if values.groupby(session[problem.scored]).nunique().max() > 1:
                raise InputError(
                    f"In `{problem.model.name}`, `{name}` shapes beliefs through a whole session, "
                    "so its formula may hold only columns that stay the same within one."
                )


def prepare(model: ModelClass, history: History, values: Values, asked: Specification) -> Problem:
    """A model's problem on a history. `values` has all that it reads, fixed ones too."""
    free = {n: p for n, p in model.fitted_parameters().items() if n not in asked.question.fixed}
    free |= dict.fromkeys(model.latents, _LATENT)
    if issubclass(model, CompiledModel):
        beliefs = model.expressions(history, symbolic(values, free))
        return _with_design(model, history, values, free, beliefs, asked)
    since = ""
    for tabulated in (False, True):
        if tabulated:
            beliefs = tabulate(model, history, values, free)
        else:
            try:
                beliefs = record(model, history, symbolic(values, free))
            except Exception as error:  # a real fault of the model comes up again in plain numbers
                since = "its code does more to a parameter than elementwise arithmetic"
                since += f" ({error})" if str(error) else ""
                continue
        beliefs = beliefs.by_option(history.options)
        problem = _with_design(model, history, values, free, beliefs, asked)
        _refuse_changes_in_session(problem)
        point = 0.3 * problem.layout.draw_from_prior(stream(0, "probe"), 1)[0]
        if problem.is_faithful_at(problem.scaled_at(point)):
            return replace(problem, tabulated_since=since)
        since = "its recording did not agree with its own code"
    shaping = ", ".join(f"`{name}`" for name in beliefs.shaped_by) or "its parameters"
    raise InputError(
        f"A fit cannot follow how the beliefs of `{model.name}` depend on {shaping}. "
        f"{HOW_TO_WRITE}, and draw no random numbers."
    )
