"""`manage` with people, or any agents, known only by their logs."""

from typing import Any

from whodecides._support.progress import progress
from whodecides._support.provenance import digests_of
from whodecides.delegation.logs.episodes import read_episodes
from whodecides.delegation.logs.plans import DRAWS, DelegationPlan, plan_episodes
from whodecides.delegation.managing.settings import ManageSettings
from whodecides.delegation.managing.source import (
    TASK_SETTINGS,
    Delegation,
    Source,
    files_among,
    named_task,
)
from whodecides.delegation.page.plan import plan_section
from whodecides.report.page import Section


class Logs(Source):
    def __init__(self, logs: Any, task: Any, settings: ManageSettings, seed: int) -> None:
        super().__init__(settings, seed)
        settings.allow_only(["fallback", *TASK_SETTINGS], "--logs")
        if task is None:
            settings.refuse("start", "env_options", because="needs a task")
        self.known = None if task is None else named_task(task, settings)
        self.episodes = read_episodes(logs, self.known, settings.max_steps)
        self.inputs = digests_of([*files_among(task), *self.episodes.files])
        self.tables = ["states", "values", "agents", *([] if self.known else ["transitions"])]
        self.outputs = [f"{name}.csv" for name in self.tables]

    def analyse(self) -> "PlanFromLogs":
        task = self.known.task if self.known else None
        with progress("Resampling the episodes", DRAWS) as advance:
            plan = plan_episodes(self.episodes, task, self.settings.fallback, self.seed, advance)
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
