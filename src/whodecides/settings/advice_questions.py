"""Settings of the targets that go beyond the advice paper."""

from whodecides.settings.base import Settings


class OptimalSettings(Settings):
    """The target `advice_optimal`."""


class PopulationSettings(Settings):
    """The target `advice_population`."""


class SensitivitySettings(Settings):
    """The target `advice_sensitivity`."""
