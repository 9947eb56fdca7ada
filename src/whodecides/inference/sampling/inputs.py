"""From the vector of `Layout` to the inputs of the compiled likelihood."""

from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from whodecides._support.arrays import Floats, Whole
from whodecides._support.streams import stream
from whodecides.inference.design.layout import Layout
from whodecides.inference.likelihood.compiled import Likelihood
from whodecides.inference.likelihood.vectors import LANES
from whodecides.inference.model import distinct_rows


def compressed(name: str, matrix: Any) -> dict[str, Any]:
    matrix = sparse.csr_array(matrix)
    matrix.eliminate_zeros()
    parts = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data
    return {f"{name}_{number}": part for number, part in enumerate(parts)}


def _distinct(offset: Floats, matrix: Any) -> tuple[Floats, Any, Whole]:
    """The distinct rows of an offset and a sparse matrix, and which of them each row is."""
    keys = matrix @ stream(0, "distinct").standard_normal((matrix.shape[1], 2))  # no ties by chance
    first, inverse = distinct_rows([offset, *keys.T])
    return offset[first], matrix[first], inverse


def _summands(layout: Layout, name: str) -> list[tuple[Floats, Any, Whole]]:
    """A parameter's value by pattern as a sum of few terms, such as a person's and an item's."""
    offset, fixed, *parts = layout.parts(name)
    by_grouping: dict[str, Any] = {}
    for group, part in zip(layout.linear[name].groups, parts, strict=True):
        by_grouping[group.group] = by_grouping.get(group.group, 0) + part
    found = [_distinct(0 * offset, part) for part in by_grouping.values()]
    for place, part in enumerate(by_grouping.values()):
        if len((joined := _distinct(offset, fixed + part))[0]) == len(found[place][0]):
            return [*found[:place], joined, *found[place + 1 :]]
    return [_distinct(offset, fixed), *found]


class Inputs:
    """The likelihood's inputs, each the sum of some terms, which are linear in the vector."""

    def __init__(self, layout: Layout, likelihood: Likelihood) -> None:
        summands = [_summands(layout, name) for name in likelihood.names]
        offsets, matrices, term_of_pattern = zip(*chain(*summands), strict=True)
        self.offset, self.terms = np.concatenate(offsets), sparse.vstack(matrices, format="csr")
        terms = np.array(term_of_pattern) + np.cumsum([0, *map(len, offsets[:-1])])[:, None]
        name, pattern = np.divmod(likelihood.slots.reshape(-1, LANES), terms.shape[1])
        counts = np.array(list(map(len, summands)))
        widths, firsts = counts[name[:, 0]], (counts.cumsum() - counts)[name[:, 0]]
        self.starts = np.append(0, widths.cumsum())
        summand = np.arange(self.starts[-1]) + np.repeat(firsts - self.starts[:-1], widths)
        self.picks = terms[summand[:, None], pattern.repeat(widths, axis=0)]

    def at(self, theta: Floats) -> Floats:
        terms = self.offset + self.terms @ theta
        return np.add.reduceat(terms[self.picks], self.starts[:-1]).ravel()

    @property
    def arrays(self) -> dict[str, Any]:
        picks = np.column_stack([self.picks, np.ptp(self.picks, axis=1) == 0]).astype(np.uint32)
        picking = {"pick_starts": self.starts.astype(np.uint32), "picks": picks}
        return compressed("terms", self.terms) | {"offset": self.offset, **picking}
