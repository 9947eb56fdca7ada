"""Ready-made similarities of two numbers, from 0 (nothing alike) to 1 (equal)."""

import warnings
from collections.abc import Callable

Similarity = Callable[[float, float], float]


def positive_linear_similarity(x: float, y: float) -> float:
    """One minus the difference as a share of the larger number: 2 and 8 give 0.25.

    Args:
        x: A number above 0.
        y: Another.

    Returns:
        Their similarity.
    """
    if x <= 0 or y <= 0:
        raise ValueError(f"This similarity compares numbers above 0, but got {x} and {y}.")
    return 1 - (y - x) / y if x < y else 1 - (x - y) / x


def positive_quadratic_similarity(x: float, y: float) -> float:
    """The square of `positive_linear_similarity`: 2 and 8 give 0.0625.

    Args:
        x: A number above 0.
        y: Another.

    Returns:
        Their similarity.
    """
    return positive_linear_similarity(x, y) ** 2


def bounded_linear_similarity(minimum: float, maximum: float) -> Similarity:
    """One minus the difference as a share of a fixed range: on 0 to 10, 2 and 8 give 0.4.

    Args:
        minimum: The lower end of the range.
        maximum: Its upper end.

    Returns:
        A function of two numbers. It warns of one outside the range, and takes the nearer end.
    """
    if minimum >= maximum:
        raise ValueError(f"`minimum` ({minimum}) must lie below `maximum` ({maximum}).")
    width = maximum - minimum

    def within(value: float) -> float:
        if value < minimum or value > maximum:
            end = minimum if value < minimum else maximum
            message = f"{value} lies outside {minimum} to {maximum}, and is compared as {end}."
            warnings.warn(message, stacklevel=3)
            return end
        return value

    def similarity(x: float, y: float) -> float:
        if not (minimum <= x <= maximum and minimum <= y <= maximum):
            x, y = within(x), within(y)
        return 1 - abs(x - y) / width

    return similarity


def bounded_quadratic_similarity(minimum: float, maximum: float) -> Similarity:
    """The square of `bounded_linear_similarity`: on 0 to 10, 2 and 8 give 0.16.

    Args:
        minimum: The lower end of the range.
        maximum: Its upper end.

    Returns:
        A function of two numbers. It warns of one outside the range, and takes the nearer end.
    """
    linear = bounded_linear_similarity(minimum, maximum)
    return lambda x, y: linear(x, y) ** 2
