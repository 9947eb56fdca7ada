"""Who should decide, the person or the AI? Cognitive models of advice and delegation."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from whodecides.moved import OldPathFinder

if TYPE_CHECKING:
    from whodecides.advice import AskingModel, Parameter, simulate
    from whodecides.api import Fit, compare, fit, prior_predictive
    from whodecides.errors import InputError
    from whodecides.trials import read_trials
    from whodecides.trials.metrics import describe

__version__ = "0.2.0"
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
_HOMES = {
    **dict.fromkeys(("AskingModel", "Parameter", "simulate"), "advice"),
    **dict.fromkeys(("Fit", "compare", "fit", "prior_predictive"), "api"),
    "InputError": "errors",
    "describe": "trials.metrics",
    "read_trials": "trials",
}

sys.meta_path.append(OldPathFinder())


def __getattr__(name: str) -> Any:
    """The science is imported on first use, so that `import whodecides` is quick."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"whodecides.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
