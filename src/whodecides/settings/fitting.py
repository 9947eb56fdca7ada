"""Settings of fits to people's data, and of the simulations that test and plan them."""

from whodecides.settings.base import Settings


class FitSettings(Settings):
    """Fitting the asking models to data."""


class RecoverySettings(Settings):
    """The target `recovery`."""


class PowerSettings(Settings):
    """The target `power`."""
