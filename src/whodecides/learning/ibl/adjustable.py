"""Settings that can be changed on a living agent, which then carries on under the new ones."""

from typing import Any

from whodecides._support.checks import checked_settings
from whodecides.learning.settings import IBLSettings


class _Setting:
    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.__doc__ = name, IBLSettings.model_fields[name].description

    def __get__(self, agent: Any, owner: type) -> Any:
        return self if agent is None else getattr(agent.settings, self.name)

    def __set__(self, agent: Any, value: Any) -> None:
        agent.settings = agent.settings.changed(**{self.name: value})


class Adjustable:
    """`agent.decay = 0.8` is short for `agent.settings = agent.settings.changed(decay=0.8)`."""

    _settings: IBLSettings
    decay = _Setting()
    noise = _Setting()
    temperature = _Setting()
    k = _Setting()
    default_utility = _Setting()
    feedback = _Setting()
    discount = _Setting()

    @property
    def settings(self) -> IBLSettings:
        """New settings hold from the next decision on. A `k` cannot bring back dropped times."""
        return self._settings

    @settings.setter
    def settings(self, settings: IBLSettings) -> None:
        chosen = checked_settings(IBLSettings, settings)
        self._adopt(chosen)
        self._settings = chosen

    def _adopt(self, settings: IBLSettings) -> None:
        """Make the memory follow `settings`, or raise an InputError and change nothing."""
        raise NotImplementedError
