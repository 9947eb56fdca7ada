"""Allowing for who was sent which cases: the two models of a doubly robust estimate.

One gives the chance that an agent gets a case, and the other what it would earn there. The estimate
holds if either is right (Robins, Rotnitzky & Zhao, 1994). Each predicts only the folds that it was
not fitted to (Chernozhukov et al., 2018).
"""

import numpy as np
from scipy.special import logit
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from whodecides._support.arrays import Flags, Floats, Whole
from whodecides._support.streams import stream

FEWEST_EXPECTED = 5
"""An agent that would have met so many cases of a kind by chance, and met none, is not sent it."""
_MOST_ROWS, _MOST_KINDS, _COMMON_STATES = 50_000, 12, 20
_SMALLEST_KIND, _SPLIT_NATS, _MODEL_NATS = 20, 9.0, 2.0
_LEAST_CHANCE, _RIDGE = 0.01, 10.0


def dealt(strata: Whole, folds: int, rng: np.random.Generator) -> Whole:
    """A fold for each unit, at random, with each stratum spread evenly."""
    return np.asarray(np.argsort(np.lexsort((rng.random(len(strata)), strata))) % folds)


def at_most(rows: Whole, most: int, rng: np.random.Generator) -> Whole:
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, replace=False))


def _standard(columns: Floats) -> Floats:
    varying = columns[:, np.ptp(columns, axis=0) > 0]
    return np.asarray(np.clip((varying - varying.mean(axis=0)) / varying.std(axis=0), -6, 6))


def _commonest(state: Whole, most: int) -> Flags:
    """By [row, one of the commonest states]."""
    counts = np.bincount(state)
    return np.asarray(state[:, None] == np.argsort(-counts, kind="stable")[:most])


def basis_of(features: Floats, state: Whole) -> Floats:
    """Each feature, linear splines of its rank, and its slope in the commonest states."""
    plain = _standard(features)
    bends = [
        np.maximum(rankdata(column)[:, None] / len(column) - [0, 0.25, 0.5, 0.75], 0)
        for column in plain.T
        if len(np.unique(column[:_MOST_ROWS])) > 2
    ]
    states = _commonest(state, min(6, 60 // max(plain.shape[1], 1))).T if state.any() else ()
    return np.hstack([plain, *map(_standard, bends), *(plain * own[:, None] for own in states)])


def _logistic(columns: Floats, chosen: Flags, weight: Floats) -> LogisticRegression:
    return LogisticRegression(solver="newton-cholesky").fit(columns, chosen, weight)


def kinds_of(features: Floats, state: Whole, who: Whole, weight: Floats, seed: int) -> Whole:
    """Sort cases into kinds, at the cuts where a pruned tree finds that `who` changes.

    A tree finds a sharp rule of routing, which a smooth model would bridge with a guess. It is also
    offered a weighted sum of the features for each agent, in case the rule is such a sum.
    """
    columns, kinds = _standard(features), np.zeros(len(who), np.int64)
    rows = at_most(np.arange(len(who)), _MOST_ROWS, stream(seed, "routing", "kinds"))
    agents = np.unique(who[rows])
    if not columns.size or len(agents) < 2:
        return kinds
    ranks = [rankdata(features, axis=0).astype(np.float32)]
    for agent in agents[len(agents) == 2 :] if 1 < columns.shape[1] <= len(rows) / 50 else ():
        model = _logistic(columns[rows], who[rows] == agent, weight[rows])
        ranks.append(model.decision_function(columns)[:, None].astype(np.float32))
    offered = np.hstack(ranks)
    tree = DecisionTreeClassifier(
        criterion="entropy",
        max_leaf_nodes=32,
        min_samples_leaf=_SMALLEST_KIND,
        ccp_alpha=(_SPLIT_NATS + len(agents) - 2) / np.log(2) / weight[rows].sum(),
        random_state=0,
    )
    columns = np.hstack([offered[rows], _commonest(state, _COMMON_STATES)[rows]])
    nodes = tree.fit(columns, who[rows], weight[rows]).tree_
    loss = nodes.impurity * nodes.weighted_n_node_samples
    cuts = np.flatnonzero((nodes.feature >= 0) & (nodes.feature < offered.shape[1]))
    gains = loss[cuts] - loss[nodes.children_left[cuts]] - loss[nodes.children_right[cuts]]
    for cut in cuts[np.argsort(-gains, kind="stable")]:
        above = offered[:, nodes.feature[cut]] > nodes.threshold[cut]
        sizes = np.bincount(2 * kinds + above, minlength=2 * kinds.max() + 2).reshape(-1, 2)
        divided = (sizes.min(axis=1) >= _SMALLEST_KIND / 2)[kinds]
        finer = np.unique(2 * kinds + (above & divided), return_inverse=True)[1]
        kinds = finer if finer.max() < _MOST_KINDS else kinds
    return kinds


def chances(
    basis: Floats, group: Whole, chosen: Flags, fold: Whole, weight: Floats, seed: int
) -> Floats:
    """The propensity of `chosen`: its share in each group, refined if that predicts better."""
    hits, sizes = np.bincount(group, chosen), np.bincount(group)
    share = (hits / np.maximum(sizes, 1))[group]
    mixed = (share > 0) & (share < 1)
    if not basis.size or not mixed.any():
        return np.asarray(share)
    columns, refined = np.column_stack([logit(np.where(mixed, share, 0.5)), basis]), share.copy()
    for number in np.unique(fold[mixed]):
        rng, own = stream(seed, "routing", "chances", number), mixed & (fold == number)
        rows = at_most(np.flatnonzero(mixed & ~own), _MOST_ROWS, rng)
        if len(np.unique(chosen[rows])) == 2:
            model = _logistic(columns[rows], chosen[rows], weight[rows])
            predicted = model.predict_proba(columns[own])[:, 1]
            refined[own] = np.clip(predicted, _LEAST_CHANCE * share[own], 1 - 1e-3)
    ratio = np.where(chosen, refined, 1 - refined) / np.where(chosen, share, 1 - share)
    if weight @ np.log(ratio) < _MODEL_NATS:
        return np.asarray(share)
    return np.asarray(np.maximum(refined, np.minimum(share, _LEAST_CHANCE)))


def foreseen(basis: Floats, known: Floats, residuals: Floats, seen: Flags, fold: Whole) -> Floats:
    """The part of an agent's reward that the features foretell, for every row, by ridge regression.

    It is shrunk by how well it holds on the other folds, so that idle features add no noise.

    Args:
        basis: For every row, centred.
        known: The same for the rows that are `seen`, centred as their rewards are.
        residuals: Their centred rewards.
        seen: The agent's own rows.
        fold: For every row.
    """
    predicted, tried, own_fold = np.zeros(len(basis)), np.zeros(len(known)), fold[seen]
    gram, moment = known.T @ known + _RIDGE * np.eye(basis.shape[1]), known.T @ residuals
    for number in np.unique(fold):
        own = own_fold == number
        held = known[own]
        slopes = np.linalg.solve(gram - held.T @ held, moment - held.T @ residuals[own])
        predicted[fold == number], tried[own] = basis[fold == number] @ slopes, held @ slopes
    return np.asarray(predicted * np.clip(tried @ residuals / (tried @ tried or 1), 0, 1))
