"""The files in a data set's folder. Kept apart, so that the workflow can name them at no cost."""

from whodecides._support.files import FIGURE_KINDS
from whodecides.inference.settings import ADVICE_USE

MODEL_TABLES = (
    *("parameters", "population", "coefficients", "contrasts", "levels", "effects", "beliefs"),
    *("predictive", "prior_predictive", "aversion", "left_out", "diagnostics", "formulas"),
)
FORECAST_TABLES = ("forecast", "forecast_diagnostics")
TABLES = ("comparison", "forecast", "best_models", *MODEL_TABLES)
REPORT_FILES = (
    "report.html",
    "summary.txt",
    *(f"{name}.csv" for name in TABLES),
    *(f"{name}.{kind}" for name in ("ranking", "people", "runs") for kind in FIGURE_KINDS),
)
FIGURES = "figures"
"""The folder of the figures whose number depends on the fit."""
USE_FILE = "advice_use.yaml"


def is_beside(model: str, response: str) -> bool:
    """Beside models of asking, `advice_use` predicts something else: it is not compared."""
    return (model, response) == (ADVICE_USE, "asking")
