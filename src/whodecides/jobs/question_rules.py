"""The earlier name of `AdviceJobs`."""

from whodecides.jobs.advice_rules import AdviceJobs as QuestionJobs
from whodecides.jobs.advice_rules import dotted

__all__ = ["QuestionJobs", "dotted"]
