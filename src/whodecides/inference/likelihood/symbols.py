"""Values that pass through NumPy code, and note what is done to them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, reduce
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy.special import expit

from whodecides._support.arrays import Floats
from whodecides.inference.likelihood import splines
from whodecides.inference.likelihood.graph import PRIMITIVES, Node, apply, constant, node

_met: ContextVar[list[Floats] | None] = ContextVar("arrays met", default=None)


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
            return Symbol(_expanded(splines.beta_quantile, tuple(map(node_of, args[:2])), last))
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

    def index_into(self, table: Any, offset: int) -> "Symbol":
        return Symbol(node("take", self.node, value=(table, offset)))


def parameter(name: str) -> Symbol:
    """On the parameter's own scale."""
    return Symbol(node("parameter", value=name))
