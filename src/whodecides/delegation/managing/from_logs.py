"""`manage` with people, or any agents, known only by their logs."""

from typing import Any

from whodecides._support.progress import progress
from whodecides._support.provenance import digests_of
from whodecides.delegation.logs.episodes import read_episodes
from whodecides.delegation.logs.page import plan_section
from whodecides.delegation.logs.plans import STAGES, DelegationPlan, plan_episodes
from whodecides.delegation.managing.settings import ManageSettings
from whodecides.delegation.managing.source import (
    TASK_SETTINGS,
    Delegation,
    Source,
    files_among,
    named_task,
)
from whodecides.delegation.teams import Costs, by_agent
from whodecides.report.page import Section

_HEEDED = ("fallback", "features", "people", "step_costs", "handover_cost")


class Logs(Source):
    def __init__(self, logs: Any, task: Any, settings: ManageSettings, seed: int) -> None:
        super().__init__(settings, seed)
        settings.allow_only([*_HEEDED, *TASK_SETTINGS], "--logs")
        if task is None:
            settings.refuse("start", "env_options", because="needs a task")
        self.known = None if task is None else named_task(task, settings)
        columns = settings.columns, settings.people
        self.episodes = read_episodes(logs, self.known, settings.max_steps, *columns)
        steps = by_agent(settings.step_costs, self.episodes.agents, "step costs", 0)
        self.costs = Costs(settings.handover_cost or 0, steps)
        self.inputs = digests_of([*files_among(task), *self.episodes.files])
        self.tables = ["states", "values", "agents", *([] if self.known else ["transitions"])]
        self.outputs = [f"{name}.csv" for name in self.tables]

    def analyse(self) -> "PlanFromLogs":
        task = self.known.task if self.known else None
        with progress("Making and testing the plan", STAGES) as advance:
            plan = plan_episodes(
                self.episodes, task, self.settings.fallback, self.costs, self.seed, advance
            )
        self.warn(*(self.known.notes if self.known else ()), *plan.warnings)
        return PlanFromLogs(self, plan)


class PlanFromLogs(Delegation):
    """Who should act where, from logs. `plan` is what `plan_from_logs` returns."""

    shown = "values"

    def __init__(self, logs: Logs, plan: DelegationPlan) -> None:
        super().__init__(logs, {name: getattr(plan, name) for name in logs.tables})
        self.plan, self._task = plan, logs.known

    def _section(self) -> Section:
        return plan_section(self.plan, self._task)
