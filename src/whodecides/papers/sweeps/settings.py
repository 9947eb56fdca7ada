"""Settings of the target `delegation_sweeps`."""

from typing import Annotated, Any, Literal

from pydantic import Field

from whodecides._support.errors import InputError
from whodecides._support.settings import Count, Distinct, Probability, Settings
from whodecides.delegation.settings import DelegationSettings, NavigatorKind, for_team

Reading = Literal["default_utility_0", "no_bumps", "carried"]
_READINGS: dict[str, dict[str, Any]] = {
    "default_utility_0": {"ibl": {"default_utility": 0}},
    "no_bumps": {"errors_bump": False},
    "carried": {"manager": {"carried": True}},
}


class SweepSettings(Settings):
    """The target `delegation_sweeps`. Each variant changes one thing in `delegation`."""

    levels: Count = 3
    """How many levels to run, spread evenly down from the highest. Readings run them all."""
    walls: Annotated[tuple[Probability, ...], Distinct] = (0.4, 0.5, 0.7)
    """Other shares of walls."""
    equal_rates: Annotated[tuple[Probability, ...], Distinct] = (0.5, 0.75)
    """Other error rates, the same for all agents."""
    teams: Annotated[
        tuple[Annotated[tuple[NavigatorKind, ...], Field(min_length=2)], ...], Distinct
    ] = (
        ("q", "q"),
        ("ibl", "ibl"),
        ("q", "ibl", "q"),
        ("q", "ibl", "q", "ibl"),
    )
    """Other teams. One of another size goes up to as many error cells as fit, and its added agents
    repeat each scenario's error rates."""
    readings: Annotated[tuple[Reading, ...], Distinct] = (
        "default_utility_0",
        "no_bumps",
        "carried",
    )
    """Other readings of the paper."""

    def spread(self, levels: tuple[int, ...]) -> tuple[int, ...]:
        last, gaps = len(levels) - 1, max(self.levels - 1, 1)
        places = {round(last - last * step / gaps) for step in range(min(self.levels, len(levels)))}
        return levels if self.levels > last else tuple(levels[place] for place in sorted(places))

    def _changes(self, base: DelegationSettings) -> dict[str, dict[str, Any]]:
        size = len(base.team)
        return (
            {f"walls_{100 * share:g}": {"grid": {"walls": share}} for share in self.walls}
            | {f"rates_{rate:g}": {"scenarios": [(rate,) * size]} for rate in self.equal_rates}
            | {
                "team_" + "_".join(team): {
                    "team": team,
                    "scenarios": list(
                        dict.fromkeys(for_team(s, len(team)) for s in base.scenarios)
                    ),
                }
                for team in self.teams
            }
            | {reading: _READINGS[reading] for reading in self.readings}
        )

    def variants(self, base: DelegationSettings) -> dict[str, DelegationSettings | str]:
        """Each variant's settings, or the reason why it cannot run on this base."""
        variants: dict[str, DelegationSettings | str] = {}
        for name, changes in self._changes(base).items():
            try:
                variant = base.changed(**changes, levels=[0])
                levels = tuple(level for level in base.levels if level <= variant.highest_level)
                if len(variant.team) != len(base.team):
                    levels = tuple(range(base.levels[0], variant.highest_level + 1))
                levels = levels if name in self.readings else self.spread(levels or base.levels)
                variants[name] = variant.changed(levels=levels)
            except InputError as reason:
                variants[name] = str(reason)
        return variants
