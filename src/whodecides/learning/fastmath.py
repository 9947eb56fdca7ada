"""Logarithms and powers on lanes, by minimax polynomials. Errors are for exact arithmetic."""

from whodecides._support.compiled import inlined
from whodecides.learning.lanes import (
    Floats,
    bits_of,
    from_bits,
    if_less,
    maximum,
    multiply_add,
    to_floats,
    to_integers,
)

LN2 = 0.6931471805599453
_BITS_OF_ROOT_HALF = 0x3F3504F3
_EXPONENT_BITS = -(2**23)
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in the low bits
_BITS_OF_ONE = 0x3F800000
CRUDE_ERROR = 0.0862
"""A float's bits, read as a number, fall short of its base-2 logarithm by 0 to this much."""
ROUGH_ERROR = 0.008
_SMALLEST_POWER = -100.0  # too small to matter, yet far from the slow subnormal numbers


@inlined
def log2(x: Floats) -> Floats:
    """For x > 0, within 2.2e-6."""
    exponent = (bits_of(x) - _BITS_OF_ROOT_HALF) & _EXPONENT_BITS
    f = from_bits(bits_of(x) - exponent) - 1.0
    square = f * f
    high = multiply_add(f, -0.206591768, 0.322154788)
    high = multiply_add(high, square, multiply_add(f, -0.367489968, 0.479348021))
    high = multiply_add(high, square, multiply_add(f, -0.721131859, 1.44271348))
    return multiply_add(high, f, to_floats(exponent) * 2.0**-23)


@inlined
def exp2(x: Floats) -> Floats:
    """For x < 127, within 1e-7 relative. Exactly 1 at 0, and never below 2^-100."""
    x = maximum(x, _SMALLEST_POWER)
    rounded = x + _ROUNDER
    f = x - (rounded - _ROUNDER)
    square = f * f
    high = multiply_add(f, 0.00132647291, 0.00967151264)
    high = multiply_add(high, square, multiply_add(f, 0.0555073374, 0.240222421))
    high = multiply_add(high, square, multiply_add(f, 0.693146978, 1.0))
    return from_bits(bits_of(high) + (bits_of(rounded) << 23))


@inlined
def rough_log2(x: Floats) -> Floats:
    """For x > 0, within ROUGH_ERROR: the bits of x, and a parabola over each octave."""
    mantissa = from_bits((bits_of(x) & (2**23 - 1)) | _BITS_OF_ONE)
    bulge = multiply_add(multiply_add(mantissa, -0.3466, 3 * 0.3466), mantissa, -2 * 0.3466 - 127)
    return multiply_add(to_floats(bits_of(x)), 2.0**-23, bulge)


@inlined
def crude_log2_ratio(x: Floats, y: Floats) -> Floats:
    """log2(x / y) for x, y > 0, within CRUDE_ERROR."""
    return to_floats(bits_of(x) - bits_of(y)) * 2.0**-23


@inlined
def crude_exp2(x: Floats) -> Floats:
    """For x < 127, too large by 0 to CRUDE_ERROR bits, and never below 2^-100."""
    return from_bits(to_integers(multiply_add(maximum(x, _SMALLEST_POWER), 2.0**23, 127 * 2.0**23)))


@inlined
def add_inverse_root(x: Floats, total: Floats) -> Floats:
    """total + 1/√x, within 8e-7 relative. The processor's own estimate differs between makers."""
    guess = from_bits(0x5F3759DF - (bits_of(x) >> 1))
    h = x * guess * guess
    correction = multiply_add(multiply_add(h, -0.313082854, 1.31552743), h, -2.19180666)
    return multiply_add(multiply_add(correction, h, 2.18936134), guess, total)


@inlined
def growth_rate(x: Floats) -> tuple[Floats, Floats]:
    """(2^x − 1) / (x ln 2) as a fraction, which does not cancel near 0. Dividing is slow."""
    y = x * LN2
    series = multiply_add(multiply_add(y, 1 / 120, 1 / 24), y, 1 / 6)
    series = multiply_add(multiply_add(series, y, 0.5), y, 1.0)
    return if_less(y * y, 0.04, series, exp2(x) - 1.0), if_less(y * y, 0.04, 1.0, y)
