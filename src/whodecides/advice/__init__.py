"""Asking an AI for advice: the models of Kumar et al. (2021), and their rivals."""

from typing import TYPE_CHECKING

from whodecides._support.lazy import lazy_exports

if TYPE_CHECKING:
    from whodecides.advice.applicability import applicable_models
    from whodecides.advice.models import MODELS
    from whodecides.advice.models.asking import AskingModel
    from whodecides.advice.simulating import simulate
    from whodecides.advice.task.dots import kinematogram
    from whodecides.advice.task.real_advisers import motion_energy_adviser, table_adviser
    from whodecides.inference.model import Parameter

__all__ = [
    "MODELS",
    "AskingModel",
    "Parameter",
    "applicable_models",
    "kinematogram",
    "motion_energy_adviser",
    "simulate",
    "table_adviser",
]
__getattr__, __dir__ = lazy_exports(__name__)
