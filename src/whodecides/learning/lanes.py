"""Vectors of 32-bit lanes for numba, lowered straight to LLVM's vector types.

Code written with them is vector code by construction. Eight lanes fill one AVX2 register, or two
with NEON or SSE. `join` makes sixteen, whose halves a processor works on side by side.

IEEE 754 defines all but `rough_inverse_root` exactly, so processors agree bit for bit.
Everything works lane by lane, and a plain number stands for that number in every lane.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.extending import intrinsic, lower_builtin, models, register_model

WIDTH = 8
Floats = Any
"""Lanes of float32, in annotations."""
Emitter = Callable[..., Any]
"""Takes LLVM's builder and vectors, and adds the instructions."""

_FLOAT, _INT = types.float32, types.int32
_I32 = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, scalar: Any, width: int = WIDTH) -> None:
        self.scalar, self.width = scalar, width
        super().__init__(name=f"{scalar}x{width}")

    @property
    def llvm(self) -> Any:
        return ir.VectorType(ir.FloatType() if self.scalar == _FLOAT else _I32, self.width)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, kind.llvm)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(lanes))(list(lanes)))


def _common(arguments: Sequence[Any]) -> _Lanes | None:
    vectors = [kind for kind in arguments if isinstance(kind, _Lanes)]
    return max(vectors, key=lambda kind: kind.width, default=None)


def _widen(context: Any, builder: Any, value: Any, given: Any, kind: _Lanes) -> Any:
    """Repeat a number, or a narrower vector, to fill `kind`."""
    if not isinstance(given, _Lanes):
        scalar, given = context.cast(builder, value, given, kind.scalar), _Lanes(kind.scalar, 1)
        value = builder.insert_element(given.llvm(ir.Undefined), scalar, _I32(0))
    return _shuffle(builder, value, value, [lane % given.width for lane in range(kind.width)])


def _define(
    function: Any, emit: Emitter, result: Callable[[_Lanes], Any], *signatures: tuple[Any, ...]
) -> None:
    """Without `signatures` the function is ours, and takes anything."""

    class Template(templates.AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            kind = _common(arguments) or (None if signatures else _Lanes(_FLOAT))
            return kind and result(kind)(*map(types.unliteral, arguments))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _common(signature.args) or _Lanes(_FLOAT)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_widen(context, builder, v, given, kind) for v, given in pairs))

    templates.infer_global(function, types.Function(Template))
    for signature in signatures or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *signature)(lower)


def _operator(symbol: Any, on_floats: str = "", on_integers: str = "") -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, on_integers if left.type.element == _I32 else on_floats)(
            left, right
        )

    sides = (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)
    _define(symbol, emit, lambda kind: kind, *sides)


_operator(operator.add, "fadd", "add")
_operator(operator.sub, "fsub", "sub")
_operator(operator.mul, "fmul")
_operator(operator.truediv, "fdiv")
_operator(operator.and_, on_integers="and_")
_operator(operator.or_, on_integers="or_")
_operator(operator.xor, on_integers="xor")
_operator(operator.lshift, on_integers="shl")
_operator(operator.rshift, on_integers="lshr")


def _function(result: Callable[[_Lanes], Any] = lambda kind: kind) -> Callable[[Emitter], Emitter]:
    """Turn an emitter into a function on lanes. Its callers leave out the builder."""

    def define(emit: Emitter) -> Emitter:
        def function(*lanes: Any) -> Any:
            raise TypeError("lanes exist only in compiled code")

        _define(function, emit, result)
        return function

    return define


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    full_name = f"llvm.{name}.v{kind.count}f32"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, full_name), vectors
    )


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _fold(builder: Any, vector: Any, combine: Emitter) -> Any:
    """Combine all lanes into one number, in a fixed order."""
    while (half := vector.type.count // 2) >= 1:
        lower, upper = (_shuffle(builder, vector, vector, range(i, i + half)) for i in (0, half))
        vector = combine(builder, lower, upper)
    return builder.extract_element(vector, _I32(0))


@_function()
def spread(builder: Any, number: Any) -> Any:
    return number


@_function(lambda kind: _Lanes(kind.scalar, 2 * kind.width))
def join(builder: Any, first: Any, second: Any) -> Any:
    return _shuffle(builder, first, second, range(2 * first.type.count))


@_function()
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c, rounded once where the processor can."""
    return _call(builder, "fmuladd", a, b, c)


@_function()
def sqrt(builder: Any, x: Any) -> Any:
    return _call(builder, "sqrt", x)


maximum = _function()(_larger)


@_function()
def if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@_function(lambda kind: kind.scalar)
def largest_lane(builder: Any, x: Any) -> Any:
    return _fold(builder, x, _larger)


@_function(lambda kind: kind.scalar)
def sum_of_lanes(builder: Any, x: Any) -> Any:
    return _fold(builder, x, ir.IRBuilder.fadd)


@_function(lambda kind: types.int64)
def first_equal_lane(builder: Any, a: Any, b: Any) -> Any:
    """The number of lanes, where none is equal."""
    mask = builder.bitcast(builder.fcmp_ordered("==", a, b), ir.IntType(a.type.count))
    return builder.zext(builder.cttz(mask, ir.IntType(1)(0)), ir.IntType(64))


@_function(lambda kind: _Lanes(_INT, kind.width))
def bits_of(builder: Any, x: Any) -> Any:
    return builder.bitcast(x, _Lanes(_INT, x.type.count).llvm)


@_function(lambda kind: _Lanes(_FLOAT, kind.width))
def from_bits(builder: Any, bits: Any) -> Any:
    return builder.bitcast(bits, _Lanes(_FLOAT, bits.type.count).llvm)


@_function(lambda kind: _Lanes(_FLOAT, kind.width))
def to_floats(builder: Any, integers: Any) -> Any:
    return builder.sitofp(integers, _Lanes(_FLOAT, integers.type.count).llvm)


@_function(lambda kind: _Lanes(_INT, kind.width))
def to_integers(builder: Any, x: Any) -> Any:
    return builder.fptosi(x, _Lanes(_INT, x.type.count).llvm)


@_function()
def rough_inverse_root(builder: Any, x: Any) -> Any:
    """1/√x for sixteen lanes, within 4e-4 relative. Makers differ, so no result may rest on it."""
    if "+avx" not in cpu_target.target_context.codegen().magic_tuple()[2].split(","):
        return builder.fdiv(x.type([1.0] * x.type.count), _call(builder, "sqrt", x))
    half = _Lanes(_FLOAT).llvm
    estimate = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(half, [half]), "llvm.x86.avx.rsqrt.ps.256"
    )
    first, second = (
        builder.call(estimate, [_shuffle(builder, x, x, range(i, i + WIDTH))]) for i in (0, WIDTH)
    )
    return _shuffle(builder, first, second, range(2 * WIDTH))


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: _Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), kind.llvm.as_pointer())


def _loader(width: int) -> Callable[..., Any]:
    @intrinsic
    def read(typing: Any, array: Any, start: Any) -> Any:
        kind = _Lanes(array.dtype, width)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            address = _address(context, builder, signature, values, kind)
            return builder.load(address, align=4, typ=kind.llvm)

        return kind(array, types.intp), lower

    return read


@intrinsic
def _write(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values, lanes), align=4)
        return context.get_dummy_value()

    return (types.none(array, types.intp, lanes), lower) if array.dtype == lanes.scalar else None


@intrinsic
def _element(typing: Any, array: Any, index: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        return builder.load(builder.gep(data, [values[1]]))

    return array.dtype(array, types.intp), lower


@intrinsic
def _set_element(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        builder.store(values[2], builder.gep(data, [values[1]]))
        return context.get_dummy_value()

    return types.none(array, types.intp, array.dtype), lower


get: Callable[..., Any] = _element
"""`get(array, index)`: `array[index]` without the instructions that allow an index below 0."""
put: Callable[..., None] = _set_element
"""`put(array, index, number)`: the reverse."""
load = _loader(WIDTH)
"""`load(array, start)`: eight elements of a contiguous float32 or int32 array. Unchecked."""
load_two = _loader(2 * WIDTH)
"""The same for sixteen."""
store: Callable[..., None] = _write
"""`store(array, start, lanes)`: the reverse."""
