"""Who should decide, the person or the AI? Cognitive models of advice and delegation."""

from typing import TYPE_CHECKING

from whodecides.lazy import lazy_exports

if TYPE_CHECKING:
    from whodecides.advice import AskingModel, Parameter, simulate
    from whodecides.api import Fit, compare, fit, prior_predictive
    from whodecides.errors import InputError
    from whodecides.trials import read_trials
    from whodecides.trials.metrics import describe

__version__ = "0.3.0"
__all__ = [
    "AskingModel",
    "Fit",
    "InputError",
    "Parameter",
    "compare",
    "describe",
    "fit",
    "prior_predictive",
    "read_trials",
    "simulate",
]
__getattr__ = lazy_exports(
    __name__,
    {
        ".advice": "AskingModel Parameter simulate",
        ".api": "Fit compare fit prior_predictive",
        ".errors": "InputError",
        ".trials": "read_trials",
        ".trials.metrics": "describe",
    },
)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
