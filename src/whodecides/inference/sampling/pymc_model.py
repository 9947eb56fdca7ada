"""The same posterior as a plain PyMC model: the reference in tests, and for users to take away."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

from whodecides._support.arrays import Floats
from whodecides.inference.design.linear import LINK_SD, GroupEffect
from whodecides.inference.families import LogNormal, Normal, Ordinal
from whodecides.inference.likelihood.graph import Node, in_order
from whodecides.inference.problem import Problem
from whodecides.inference.sampling.target import Target

_OPERATIONS: dict[str, Any] = {
    "add": pt.add,
    "subtract": pt.sub,
    "multiply": pt.mul,
    "divide": pt.true_div,
    "exp": pt.exp,
    "log": pt.log,
    "expit": pt.sigmoid,
    "less": lambda a, b: pt.lt(a, b).astype("float64"),
    "equal": lambda a, b: pt.eq(a, b).astype("float64"),
    "rint": lambda x: pytensor.gradient.zero_grad(pt.round(x)),
    "where": pt.switch,
}


def _tensors(outputs: Sequence[Node], inputs: dict[str, Any]) -> list[Any]:
    """Recorded expressions in PyTensor. `inputs` is by kind, and then by name or index."""
    found: dict[Node, Any] = {}
    for each in in_order(outputs):
        args = [found[arg] for arg in each.args]
        if each.op == "constant":
            found[each] = pt.constant(each.value, dtype="float64")
        elif each.op == "corner":
            entries = each.value.entries
            index = (args[0] * entries[0].size + args[1]).astype("int64")
            found[each] = pt.constant(entries.ravel()), index
        elif each.op == "four":
            found[each] = args[0][0], args[0][1] + each.value
        elif each.op == "entry":
            found[each] = args[0][0][args[0][1] + each.value]
        else:
            found[each] = _OPERATIONS[each.op](*args) if args else inputs[each.op][each.value]
    return [found[each] for each in outputs]


def _states(problem: Problem, scaled: dict[str, Any]) -> list[Any]:
    """Each belief that depends on parameters, before each row, by a scan over the trials."""
    beliefs, session = problem.beliefs, problem.history.session
    firsts, lengths = np.flatnonzero(np.diff(session, prepend=-1)), np.bincount(session)
    rows = firsts + np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
    data, zero = beliefs.columns.arrays, pt.zeros(len(firsts), "float64")

    def step(*given: Any, outputs: Sequence[Node] = beliefs.update) -> list[Any]:
        own, rest = given[: len(scaled)], given[len(scaled) :]
        inputs = {"parameter": dict(zip(scaled, own, strict=True)), "data": rest}
        return [zero + each for each in _tensors(outputs, inputs | {"state": rest[len(data) :]})]

    sequences = [pt.as_tensor(each)[rows] for each in (*scaled.values(), *data)]
    start = step(*(each[0] for each in sequences), outputs=beliefs.start)
    after = pytensor.scan(step, sequences, start, return_updates=False)
    pairs = zip(start, after if isinstance(after, list) else [after], strict=True)
    trial = np.arange(len(session)) - firsts[session]
    return [pt.concatenate([first[None], later])[trial, session] for first, later in pairs]


def _name(parameter: str, group: GroupEffect) -> str:
    return f"{parameter}: {group.label}".replace("/", "_")


def _sd(name: str, group: GroupEffect) -> Any:
    if group.prior is None:
        return 1
    if group.prior.rate:
        return pm.Gamma(f"sd({name})", group.prior.shape, group.prior.rate)
    return pm.HalfNormal(f"sd({name})", group.prior.half_normal)


def _scaled_values(problem: Problem, name: str) -> Any:
    """One parameter on every row: its coefficients' terms, plus each group's deviations."""
    linear, rows = problem.layout.linear[name], len(problem.table)
    columns = {label: each.values for label, each in linear.predictors.items()}
    total = pt.zeros(rows, "float64")
    if linear.names:
        pm.modelcontext(None).add_coord(f"{name}_term", linear.names)
        standard = pm.Normal(f"{name}_standard", shape=len(linear.names))
        coefficients = linear.prior_mean + pt.dot(linear.prior_factor, standard)
        pm.Deterministic(f"{name}_coefficients", coefficients, dims=f"{name}_term")
        total += pt.dot(linear.matrix(columns, rows), coefficients)
    scores: dict[GroupEffect, Any] = {}
    for group in linear.groups:
        label, member = _name(name, group), group.member_of_row
        sd, mean = _sd(label, group), 0
        if group.intercept:
            mean = LINK_SD * pm.Normal(f"link({label})") * sd * scores[group.intercept]
        deviations = pm.Normal(label, mean, sd, shape=len(group.members))
        scores[group] = deviations / sd
        total += (member >= 0) * group.column(columns, rows) * deviations[member]
    return total


def _weights_of_advice(z: Any, values: dict[str, Any], weight: Floats) -> Any:
    stays, adopts = pt.sigmoid(values["keeping"] - z), pt.sigmoid(values["adopting"] + z)
    compromise = pm.Beta.dist(mu=pt.sigmoid(z), nu=values["precision"])
    between = (weight > 0) & (weight < 1)
    chance = (weight <= 0) * stays * pt.switch(weight < 0, values["away"], 1 - values["away"])
    whole = pt.switch(weight > 1, values["overshoot"], 1 - values["overshoot"])
    chance += (1 - stays) * ((weight >= 1) * adopts * whole + between * (1 - adopts))
    return pt.log(chance) + between * pm.logp(compromise, np.where(between, weight, 0.5))


def pymc_model(problem: Problem, rows: Any = None) -> pm.Model:
    """`rows` marks the responses that count. By default, all do."""
    rows, beliefs = np.flatnonzero(problem.scored if rows is None else rows), problem.beliefs
    recorded = problem.likelihood.program.log_likelihood  # this completes the columns of data
    with pm.Model() as model:
        scaled = {name: _scaled_values(problem, name) for name in problem.unknowns}
        inputs = {
            "state": [each[rows] for each in (_states(problem, scaled) if beliefs.start else ())],
            "parameter": {name: each[rows] for name, each in scaled.items()},
            "data": [pt.constant(each[rows]) for each in beliefs.columns.arrays],
        }
        if problem.history.options > 1:
            pm.Potential("choice", *_tensors([recorded], inputs))
            return model
        natural = {name: p.to_natural(scaled[name][rows]) for name, p in problem.unknowns.items()}
        values, zero = {**problem.values, **natural}, pt.zeros(len(rows), "float64")
        intercept, *slopes = problem.model.weights(values)
        log_odds = pt.stack(
            [
                sum(map(pt.mul, slopes, _tensors(cues, inputs)), zero + intercept)
                for cues in beliefs.cues
            ]
        )
        observed = problem.history.choice[rows]
        if isinstance(problem.response, Normal):
            family = pm.LogNormal if isinstance(problem.response, LogNormal) else pm.Normal
            family("choice", log_odds[0], values["sigma"], observed=observed)
        elif isinstance(problem.response, Ordinal):
            ratings = problem.response.ratings
            gaps = pt.stack([zero, *(zero + values[f"gap_{k}"] for k in range(2, len(ratings)))])
            cuts = gaps.cumsum(axis=0) - gaps[: len(ratings) // 2].sum(axis=0)
            rank = np.searchsorted(ratings, observed)
            pm.OrderedLogistic("choice", log_odds[0], cuts.T, compute_p=False, observed=rank)
        elif not problem.response.is_binary:
            pm.Potential("choice", _weights_of_advice(log_odds.mean(axis=0), values, observed))
        else:
            # The chance of the response made, since 1 − p loses a chance near 0 to rounding.
            attentive = pt.sigmoid((2 * observed - 1) * log_odds).mean(axis=0)
            chance = (1 - values["lapse"]) * attentive + values["lapse"] / 2
            pm.Bernoulli("as_observed", chance, observed=np.ones(len(rows), dtype=int))
    return model


def log_posterior(target: Target, **options: Any) -> Callable[[Floats], tuple[float, Floats]]:
    """PyMC's log density and its gradient, as a function of the vector of `Layout`."""
    model, layout = pymc_model(target.problem, target.rows), target.layout
    places: dict[str, Any] = {f"{name}_standard": layout.of(name) for name in layout.linear}
    for name, group in layout.groups:
        places[_name(name, group)] = layout.of(group)
        places[f"sd({_name(name, group)})"] = layout.log_sd(group)
        places[f"link({_name(name, group)})"] = layout.link(group)
    theta = pt.dvector("theta")
    entries = {
        value: pt.specify_shape(theta[places[variable.name]], value.type.shape)
        for variable, value in zip(model.free_RVs, model.value_vars, strict=True)
    }
    # A product with ones, since without a compiler PyTensor cannot add over 32 terms at once.
    terms = [term.sum() for term in model.logp(sum=False)]
    total = pytensor.graph.graph_replace(pt.dot(pt.stack(terms), np.ones(len(terms))), entries)
    return pm.compile([theta], [total, pytensor.grad(total, theta)], **options)
