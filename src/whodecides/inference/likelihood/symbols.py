"""Values that pass through NumPy code and note what is done to them, and splines for the rest."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache, reduce
from itertools import product
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy.special import betaincinv, betaln, expit

from whodecides._support.arrays import Floats
from whodecides.inference.likelihood.graph import PRIMITIVES, Node, Table, apply, constant, node

_LOWEST_LOG_COUNT, _HIGHEST_LOG_COUNT, _LOG_COUNT_STEP = -9, 13, 0.125
_met: ContextVar[list[Floats] | None] = ContextVar("arrays met", default=None)


def spline_table(values: Floats) -> Table:
    """From [row, knot, …], with one axis of evenly spaced knots for each argument."""
    from scipy.ndimage import spline_filter1d  # slow to import

    for axis in range(1, values.ndim):
        values = spline_filter1d(values, axis=axis, mode="mirror")
    padding = [(0, 0)] + [(1, 2)] * (values.ndim - 1)
    entries = np.ascontiguousarray(np.pad(values, padding, mode="reflect"))
    return Table(entries, 3 * sum(entries.strides[1:]) // entries.itemsize)


def interpolate(table: Table, row: Any, positions: Sequence[Any]) -> Any:
    """The spline of a row, at symbolic positions in knots. It is level beyond the end knots."""
    shape = table.entries.shape
    strides = [stride // table.entries.itemsize for stride in table.entries.strides]
    place, weights = 0, []
    for position, size, stride in zip(positions, shape[1:], strides[1:], strict=True):
        inside = np.clip(position, 1e-9, size - 4)
        knot = np.rint(inside - 0.5)
        t, u = inside - knot, 1 - (inside - knot)
        middle = [x * x * (0.5 * x - 1) + 2 / 3 for x in (t, u)]
        weights.append([u**3 * (1 / 6), *middle, t**3 * (1 / 6)])
        place = place + knot * stride
    corner = node("corner", node_of(row), node_of(place), value=table)
    steps = product(range(4), repeat=len(positions) - 1)
    lines = [node("four", corner, value=int(np.dot(step, strides[1:-1]))) for step in steps]
    terms: list[Any] = [Symbol(node("entry", line, value=n)) for line in lines for n in range(4)]
    for along in reversed(weights):
        fours = [terms[first : first + 4] for first in range(0, len(terms), 4)]
        terms = [sum(w * term for w, term in zip(along, four, strict=True)) for four in fours]
    return terms[0]


def _log_quantile(a: Floats, b: Floats, level: float) -> Floats:
    """Near 0 the distribution function is x^a / (a B(a, b)), where the quantile would underflow."""
    quantile = betaincinv(a, b, level)
    tiny = (np.log(level * a) + betaln(a, b)) / a
    return np.where(quantile > 1e-100, np.log(np.maximum(quantile, 1e-100)), tiny)


@cache
def _beta_table(level: float) -> Table:
    counts = np.exp(np.arange(_LOWEST_LOG_COUNT, _HIGHEST_LOG_COUNT, _LOG_COUNT_STEP))
    a, b = np.meshgrid(counts, counts, indexing="ij")
    return spline_table((_log_quantile(a, b, level) - _log_quantile(b, a, 1 - level))[None])


def beta_quantile(a: Any, b: Any, level: float) -> Any:
    """Its logit is smooth in log a and log b."""
    positions = [(np.log(count) - _LOWEST_LOG_COUNT) * (1 / _LOG_COUNT_STEP) for count in (a, b)]
    return expit(interpolate(_beta_table(level), 0, positions))


class Untraceable(Exception):
    """The model does something to a parameter that no expression stands for."""


@contextmanager
def noting(arrays: list[Floats] | None) -> Iterator[None]:
    """Each number or array that meets a symbol joins `arrays`, and is `data` with that index."""
    token = _met.set(arrays)
    try:
        yield
    finally:
        _met.reset(token)


def as_symbol(value: Any) -> "Symbol | None":
    """`np.full(people, symbol)` gives an array of objects, which stands for the symbol."""
    if isinstance(value, np.ndarray) and value.dtype == object and value.size:
        first = value.flat[0]
        value = first if all(each is first for each in value.flat) else None
    return value if isinstance(value, Symbol) else None


def node_of(value: Any) -> Node:
    if (symbol := as_symbol(value)) is not None:
        return symbol.node
    if (arrays := _met.get()) is None:
        return constant(value)
    arrays.append(np.array(value, dtype=float))
    return node("data", value=len(arrays) - 1)


def _log_gamma(x: Any) -> Any:
    """Stirling's series, six steps up, where it is within 1e-9."""
    up, inverse = x + 6, 1 / (x + 6)
    series = inverse * (1 / 12 - inverse**2 * (1 / 360 - inverse**2 / 1260))
    rising = reduce(np.multiply, (x + step for step in range(6)))
    return (up - 0.5) * np.log(up) - up + 0.5 * np.log(2 * np.pi) + series - np.log(rising)


def _either(a: Any, b: Any) -> Any:
    return np.where(a, 1, b != 0)


_COMPOSED: dict[str, Callable[..., Any]] = {
    "negative": lambda x: 0 - x,
    "positive": lambda x: x,
    "reciprocal": lambda x: 1 / x,
    "square": lambda x: x * x,
    "sqrt": lambda x: np.where(x == 0, 0, np.exp(0.5 * np.log(np.where(x == 0, 1, x)))),
    "power": lambda x, y: np.where(x == 0, y == 0, np.exp(y * np.log(np.where(x == 0, 1, x)))),
    "absolute": lambda x: np.where(x < 0, -x, x),
    "sign": lambda x: (x > 0) - (x < 0),
    "maximum": lambda a, b: np.where(a < b, b, a),
    "minimum": lambda a, b: np.where(b < a, b, a),
    "greater": lambda a, b: b < a,
    "less_equal": lambda a, b: _either(a < b, a == b),
    "greater_equal": lambda a, b: _either(b < a, a == b),
    "not_equal": lambda a, b: 1 - (a == b),
    "isfinite": lambda x: 1 - np.isnan(x),
    "expm1": lambda x: np.exp(x) - 1,
    "log1p": lambda x: np.log(1 + x),
    "log2": lambda x: np.log(x) / np.log(2),
    "log10": lambda x: np.log(x) / np.log(10),
    "logit": lambda x: np.log(x / (1 - x)),
    "log_expit": lambda x: np.log(expit(x)),
    "logaddexp": lambda a, b: a - np.log(expit(a - b)),
    "tanh": lambda x: 2 * expit(2 * x) - 1,
    "gammaln": _log_gamma,
    **dict.fromkeys(("invert", "logical_not"), lambda x: x == 0),
    **dict.fromkeys(("bitwise_and", "logical_and"), lambda a, b: np.where(a, b != 0, 0)),
    **dict.fromkeys(("bitwise_or", "logical_or"), _either),
}


@lru_cache(maxsize=4096)
def _expanded(function: Callable[..., Any], args: tuple[Node, ...], *fixed: float) -> Node:
    with noting(None):
        return node_of(function(*map(Symbol, args), *fixed))


def _whole_power(x: Any, exponent: float) -> Any:
    product = reduce(np.multiply, [x] * int(abs(exponent)), 1)
    return product if exponent >= 0 else 1 / product


def _clip(x: Any, low: Any = None, high: Any = None) -> Any:
    x = x if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


def _select(conditions: Sequence[Any], choices: Sequence[Any], default: Any = 0) -> Any:
    pairs = zip(conditions[::-1], choices[::-1], strict=True)
    return reduce(lambda rest, pair: _where(pair[0], pair[1], rest), pairs, default)


def _where(condition: Any, yes: Any, no: Any) -> "Symbol":
    return Symbol(apply("where", *map(node_of, (condition, yes, no))))


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.clip: _clip,
    np.select: _select,
    np.copy: lambda x: x,
    np.broadcast_to: lambda x, shape: x,
    np.zeros_like: lambda x: 0.0,
    np.ones_like: lambda x: 1.0,
    np.nan_to_num: lambda x, nan=0.0: _where(np.isnan(x), nan, x),
}


class Symbol(NDArrayOperatorsMixin):
    """Stands for an array by person."""

    def __init__(self, of: Node) -> None:
        self.node = of

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **options: Any) -> "Symbol":
        name, last = ufunc.__name__, args[-1]
        if method != "__call__" or set(options) - {"out"}:
            raise Untraceable
        if name == "betaincinv" and isinstance(last, float):
            return Symbol(_expanded(beta_quantile, tuple(map(node_of, args[:2])), last))
        if name == "power" and isinstance(last, int | float) and last in range(-4, 5):
            return Symbol(_expanded(_whole_power, (node_of(args[0]),), last))
        if name in _COMPOSED:
            return Symbol(_expanded(_COMPOSED[name], tuple(map(node_of, args))))
        if name not in PRIMITIVES:
            raise Untraceable
        return Symbol(apply(name, *map(node_of, args)))

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function not in _FUNCTIONS:
            raise Untraceable
        return _FUNCTIONS[function](*args, **options)

    def __bool__(self) -> NoReturn:
        raise Untraceable

    def copy(self) -> "Symbol":
        return self

    def astype(self, kind: Any) -> "Symbol":
        if np.dtype(kind).kind != "f":
            raise Untraceable
        return self

    clip = _clip


def parameter(name: str) -> Symbol:
    """On the parameter's own scale."""
    return Symbol(node("parameter", value=name))
