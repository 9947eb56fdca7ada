"""Asking an AI for advice: the models of Kumar et al. (2021), and their rivals."""

from whodecides.advice.applicability import applicable_models
from whodecides.advice.asking import AskingModel
from whodecides.advice.dots import kinematogram
from whodecides.advice.models import MODELS, simulate
from whodecides.advice.parameters import Parameter
from whodecides.advice.real_advisers import motion_energy_adviser, table_adviser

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
