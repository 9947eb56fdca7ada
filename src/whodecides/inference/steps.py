"""An analysis's steps and their files. Kept apart, so that the workflow names them at no cost."""

from typing import NamedTuple

MODEL_TABLES = (
    *("parameters", "population", "coefficients", "contrasts", "levels", "effects", "beliefs"),
    *(
        "predictive",
        "prior_predictive",
        "left_out",
        "diagnostics",
        "formulas",
        "observed",
        "priors",
    ),
)
FORECAST_TABLES = ("forecast", "forecast_diagnostics")
SHARED_FILES = (
    *("report.html", "summary.txt", "tables.tex", "tables.docx"),
    *(f"{name}.csv" for name in ("comparison", "forecast", "best_models", *MODEL_TABLES)),
)


class Step(NamedTuple):
    """One model's fit, or its forecast."""

    model: str
    forecast: bool = False
    also: tuple[str, ...] = ()
    """Tables that its study adds."""

    @property
    def folder(self) -> str:
        return f"models/{self.model}"

    @property
    def name(self) -> str:
        return f"{self.folder}/forecast" if self.forecast else self.folder

    @property
    def files(self) -> list[str]:
        if self.forecast:
            return [f"{self.folder}/{name}.csv" for name in FORECAST_TABLES]
        return [
            *(f"{self.folder}/{name}.csv" for name in (*MODEL_TABLES, *self.also)),
            f"{self.folder}/posterior.nc",
        ]
