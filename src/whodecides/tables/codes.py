"""Numbers that stand for no answer, such as −99, or that lie far off their scale."""

import numpy as np
import pandas as pd

MISSING_CODES = (-9999, -999, -99, -98, -88, -77, -66, -9, -1, 9, 77, 88, 98, 99, 998, 999, 9999)
SURE_CODES = (-9999, -999, -99, 999, 9999)
"""Those that stand out in any column, and not only among ratings."""
_RARE = 0.02


def _is_code(value: float, share: float, rest: np.ndarray) -> bool:
    """`rest` is sorted, and lies on one side of the value."""
    if value not in MISSING_CODES or len(rest) < 2 or share >= 0.5:
        return False
    if value < 0 <= rest[0]:
        both_ways = rest[-1] == -value or (value == -1 and rest[0] == 0 and rest[-1] < 4)
        return not both_ways  # as a scale from −1 to 1 runs
    return bool(max(rest[0] - value, value - rest[-1]) >= rest[-1] - rest[0])


def missing_codes(numbers: pd.Series) -> list[float]:
    """Values off the scale that surveys use for no answer, such as −99 and 999."""
    if numbers.min() not in MISSING_CODES and numbers.max() not in MISSING_CODES:
        return []
    shares = numbers.value_counts(normalize=True).sort_index()
    values, found = shares.index.to_numpy(float), []
    # Two codes, such as 98 and 99, would each pass the other off as part of the scale.
    for low, high in sorted(np.ndindex(3, 3), key=sum, reverse=True):
        if 0 < low + high < len(values):
            rest = values[low : len(values) - high]
            ends = [*values[:low], *values[len(values) - high :]]
            if all(_is_code(value, shares[ends].sum(), rest) for value in ends):
                found = [float(value) for value in ends]
                break
    return found


def odd_values(numbers: pd.Series) -> list[float]:
    """Codes for missing, and rare values far off the scale that the others share."""
    odd = missing_codes(numbers)
    counts = numbers[~numbers.isin(odd)].value_counts().sort_index()
    allowed = max(1, _RARE * counts.sum()) if counts.sum() >= 8 else 0
    while len(counts) > 2:
        gaps = np.diff(counts.index.to_numpy(float))
        widest = int(gaps.argmax())
        far, rest = sorted([counts.iloc[: widest + 1], counts.iloc[widest + 1 :]], key=np.sum)
        steps = np.diff(rest.index.to_numpy(float))
        least = max(3 * steps.max(), steps.sum() / 2) if len(steps) else np.inf
        if far.sum() > allowed or gaps[widest] <= least:
            break
        odd, counts, allowed = [*odd, *map(float, far.index)], rest, allowed - far.sum()
    return sorted(odd)
