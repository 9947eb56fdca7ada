"""The advice task in a browser: building a study, serving it, and storing its sessions."""

from typing import TYPE_CHECKING

from whodecides._support.lazy import lazy_exports

if TYPE_CHECKING:
    from whodecides.experiment.scripted import rehearse

__all__ = ["rehearse"]
__getattr__, __dir__ = lazy_exports(__name__)
