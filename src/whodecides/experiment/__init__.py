"""The advice task in a browser: building a study, serving it, and storing its sessions."""

from whodecides.experiment.scripted import rehearse

__all__ = ["rehearse"]
