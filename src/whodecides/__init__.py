"""Who should decide, the person or the AI? Cognitive models of advice and delegation."""

from typing import TYPE_CHECKING

from whodecides._support.lazy import lazy_exports
from whodecides._support.version import __version__ as __version__

if TYPE_CHECKING:
    from whodecides._support.errors import InputError
    from whodecides.advice import AskingModel, Parameter, simulate
    from whodecides.advice.fitting.fit import Fit, compare, fit, prior_predictive
    from whodecides.choices.models import ChoiceModel
    from whodecides.choices.tracing import trace
    from whodecides.delegation.managing.analysis import manage
    from whodecides.planning.power import power
    from whodecides.planning.recovery_page import recovery
    from whodecides.report.result import Result
    from whodecides.saved import load
    from whodecides.trials import read_trials
    from whodecides.trials.metrics import describe

__all__ = [
    "AskingModel",
    "ChoiceModel",
    "Fit",
    "InputError",
    "Parameter",
    "Result",
    "compare",
    "describe",
    "fit",
    "load",
    "manage",
    "power",
    "prior_predictive",
    "read_trials",
    "recovery",
    "simulate",
    "trace",
]
__getattr__, __dir__ = lazy_exports(__name__)
