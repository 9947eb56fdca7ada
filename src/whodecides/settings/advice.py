"""Settings of the advice study."""

from whodecides.settings.base import Count, Settings


class AdviceSettings(Settings):
    """Asking an AI for advice (Kumar et al. 2021)."""

    participants: Count = 40
    """Simulated people for each model."""
