"""Names for kinds of array."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Whole = NDArray[np.integer[Any]]

Values = Mapping[str, Any]
"""Settings and parameters by name. A number may be an array with one entry for each person."""
