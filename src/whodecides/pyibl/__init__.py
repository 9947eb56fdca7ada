"""PyIBL's interface on our engine: write `from whodecides import pyibl` for `import pyibl`.

It is written from PyIBL's manual and behaviour, and holds none of its code. docs/pyibl.md lists
where the two differ.
"""

from whodecides.learning.ibl.similarities import (
    bounded_linear_similarity,
    bounded_quadratic_similarity,
    positive_linear_similarity,
    positive_quadratic_similarity,
)
from whodecides.pyibl.agent import Agent, DelayedResponse
from whodecides.pyibl.plots import df_plot

__version__ = "5.2.2"
"""The version of PyIBL whose interface this is."""

__all__ = [
    "Agent",
    "DelayedResponse",
    "bounded_linear_similarity",
    "bounded_quadratic_similarity",
    "df_plot",
    "positive_linear_similarity",
    "positive_quadratic_similarity",
]
