"""Managers compared on one grid: as they learn, under costs, and after a change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from whodecides._support.progress import Advance, unwatched
from whodecides._support.streams import stream_key
from whodecides.delegation.evaluation import fixed_controllers, summary
from whodecides.delegation.grids.navigation import Navigator
from whodecides.delegation.managers.registry import ALWAYS_SHOWN
from whodecides.delegation.managers.training import TeamManager
from whodecides.delegation.settings import Learning, for_team
from whodecides.delegation.study import Row, Rules, condition
from whodecides.delegation.teams import Costs, Team
from whodecides.learning.solver import Expectation
from whodecides.papers.managers.settings import RivalSettings


def checkpoints(games: int, *also: int) -> list[int]:
    """0, 1, 2, 5, 10, 20, … up to `games`."""
    rounded = (first * 10**power for power in range(len(str(games))) for first in (1, 2, 5))
    return sorted(count for count in {0, games, *also, *rounded} if count <= games)


def _standing(name: str, games: int, length: float, best: float, lost: float) -> Row:
    gap = length / best - 1
    return {
        "controller": name,
        "games": games,
        "mean_length": length,
        "gap": gap,
        "steps_lost": lost,
    }


@dataclass(frozen=True)
class Contest:
    agents: Sequence[Navigator]
    rules: Rules
    settings: RivalSettings
    seed: int
    grid: int
    advance: Advance = unwatched
    """Told of each team that all managers have finished with."""

    def _team(self, rates: Sequence[float], level: int, costs: Costs | None = None) -> Team:
        rates = for_team(tuple(rates), len(self.agents))
        return self.rules.team(self.agents, rates, level, self.seed, self.grid, costs)

    def _managers(self, team: Team, *name: str | int) -> Iterator[TeamManager]:
        chosen, key = self.settings, stream_key(self.seed, "rivals", self.grid, *name)
        learning = Learning(
            ibl=self.rules.ibl, q=chosen.q, bandit=chosen.bandit, draws=chosen.draws
        )
        for kind in chosen.managers:
            yield TeamManager(kind, team, key, learning)
        self.advance(1)

    def _curves(self, team: Team, managers: Iterator[TeamManager], at: list[int]) -> Iterator[Row]:
        fixed = {name: expected.length for name, expected in fixed_controllers(team).items()}
        best = fixed["optimal"]
        for manager in managers:
            played = steps = 0
            for games in at:
                steps, played = steps + int(manager.train(games - played).lengths.sum()), games
                length = manager.score().length
                yield _standing(manager.name, games, length, best, steps - games * best)
        for name in ALWAYS_SHOWN:
            for games in at:
                yield _standing(name, games, fixed[name], best, games * (fixed[name] - best))

    def learning(self, rates: Sequence[float]) -> Iterator[Row]:
        early, highest = self.settings.early_games, self.rules.levels[-1]
        for level in self.rules.levels:
            team, where = self._team(rates, level), condition(self.grid, level, rates)
            games = max(self.rules.manager.games, early) if level == highest else early
            managers = self._managers(team, "learning", *where.values())
            yield from (
                where | row for row in self._curves(team, managers, checkpoints(games, early))
            )

    def change(self) -> Iterator[Row]:
        """Games count from the change, which no manager is told of."""
        chosen, level = self.settings.change, self.rules.levels[-1]
        before, after = self._team(chosen.before, level), self._team(chosen.after, level)

        def experienced() -> Iterator[TeamManager]:
            for manager in self._managers(before, "change"):
                manager.train(chosen.games_before)
                manager.assign(after)
                yield manager

        where = condition(self.grid, level, after.error_rates)
        for row in self._curves(after, experienced(), checkpoints(chosen.games_after)):
            yield where | row

    def costs(self) -> Iterator[Row]:
        chosen, level = self.settings.costs, self.rules.levels[-1]
        for handover in chosen.handover:
            costs = Costs(handover, for_team(chosen.steps, len(self.agents)))
            team = self._team(chosen.error_rates, level, costs)
            results: dict[str, Expectation] = fixed_controllers(team)
            for manager in self._managers(team, "costs", repr(float(handover))):
                manager.train(chosen.games)
                results[manager.name] = manager.score()
            where = condition(self.grid, level, team.error_rates) | {"handover_cost": handover}
            yield from (where | summary(team, name, result) for name, result in results.items())
