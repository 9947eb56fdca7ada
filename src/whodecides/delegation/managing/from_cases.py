"""`manage` with a table of cases: learning a rule from them, or applying one to them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.files import FIGURE_KINDS
from whodecides._support.progress import progress
from whodecides._support.provenance import digests_of
from whodecides.delegation.cases.page import assignments_section, cases_section
from whodecides.delegation.cases.plans import STAGES, CasePlan, checked_budget, plan_cases
from whodecides.delegation.cases.reading import read_cases
from whodecides.delegation.cases.rules import RULE_FILE, Rule, load_rule, rule_file
from whodecides.delegation.managing.settings import ManageSettings
from whodecides.delegation.managing.source import Delegation, Source
from whodecides.delegation.teams import by_agent
from whodecides.report.page import Section
from whodecides.tables import read_data

_FIGURES = [f"{name}.{kind}" for name in ("curve", "ibl") for kind in FIGURE_KINDS]


class OldCases(Source):
    def __init__(self, cases: Any, settings: ManageSettings, seed: int) -> None:
        super().__init__(settings, seed)
        heeded = ["agents", "truth", "features", "people", "step_costs", "budget"]
        settings.allow_only(heeded, "--cases")
        agents = settings.agents or ()
        self.cases = read_cases(cases, agents, settings.truth, settings.columns, settings.people)
        self.costs = np.array(by_agent(settings.step_costs, agents, "step costs", 0))
        self.budget = checked_budget(settings.budget, agents)
        self.inputs, self.outputs = (
            digests_of(self.cases.files),
            ["values.csv", RULE_FILE, *_FIGURES],
        )

    def analyse(self) -> "PlanFromCases":
        with progress("Learning and testing the rule", STAGES) as advance:
            plan = plan_cases(self.cases, self.costs, self.budget, self.seed, advance)
        self.warn(*plan.warnings)
        return PlanFromCases(self, plan)


class PlanFromCases(Delegation):
    """Which cases go to whom, with the tables `values`, `curve` and `ibl`.

    Attributes:
        rule: It prints in words, and can `assign` new cases.
        plan: What `plan_from_cases` returns.
    """

    shown = "values"

    def __init__(self, cases: OldCases, plan: CasePlan) -> None:
        super().__init__(cases, {"values": plan.values, "curve": plan.curve, "ibl": plan.ibl})
        self.plan, self.rule = plan, plan.rule

    def _section(self) -> Section:
        return cases_section(self.plan)

    def _write_others(self, folder: Path) -> None:
        super()._write_others(folder)
        self.rule.save(folder / RULE_FILE)


class NewCases(Source):
    def __init__(self, cases: Any, rule: Any, settings: ManageSettings, seed: int) -> None:
        super().__init__(settings, seed)
        settings.allow_only([], "--rule")
        self.rule = rule if isinstance(rule, Rule) else load_rule(rule)
        self.data = read_data(cases, wanted=self.rule.columns)
        stored = [] if isinstance(rule, Rule) else [rule_file(rule)]
        self.inputs, self.outputs = digests_of([*stored, *self.data.files]), ["assignments.csv"]

    def analyse(self) -> "Assignments":
        agents, warnings = self.rule._assigned(self.data)
        self.warn(*self.data.warnings, *self.data.notes, *warnings)
        table = self.data.texts
        table["assigned_agent" if "agent" in table else "agent"] = agents
        return Assignments(self, table, agents)


class Assignments(Delegation):
    """New cases, each with its agent, in the table `assignments`."""

    shown = "assignments"

    def __init__(self, cases: NewCases, table: pd.DataFrame, agents: pd.Series) -> None:
        super().__init__(cases, {"assignments": table})
        self.rule, self._agents = cases.rule, agents

    def _section(self) -> Section:
        return assignments_section(self.rule, self._agents)
