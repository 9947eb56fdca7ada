"""The files in a data set's folder. Kept apart, so that the workflow can name them at no cost."""

MODEL_TABLES = ("parameters", "population", "effects", "beliefs", "predictive", "diagnostics")
FORECAST_TABLES = ("forecast", "forecast_diagnostics")
TABLES = ("comparison", "forecast", *MODEL_TABLES)
REPORT_FILES = ("report.html", "summary.txt", *(f"{name}.csv" for name in TABLES))
OPTIONAL_FILES = (
    "advice_use.yaml",
    *(f"{name}.{kind}" for name in ("ranking", "people", "runs") for kind in ("png", "pdf", "csv")),
)
"""Written only where the models behind them were fitted."""
