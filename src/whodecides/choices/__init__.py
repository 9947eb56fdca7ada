"""Repeated choice among options: what was on offer when, the models, and `trace`."""

from typing import TYPE_CHECKING

from whodecides._support.lazy import lazy_exports

if TYPE_CHECKING:
    from whodecides.choices.history import Outcome, Trial
    from whodecides.choices.models import ChoiceModel

__all__ = ["ChoiceModel", "Outcome", "Trial"]
__getattr__, __dir__ = lazy_exports(__name__)
