"""Modules that have moved still import from their old paths."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

OLD_PATHS = {
    "advice.adviser": "advice.task.adviser",
    "advice.asking": "advice.models.asking",
    "advice.bandits": "advice.models.bandits",
    "advice.beliefs": "advice.models.beliefs",
    "advice.dots": "advice.task.dots",
    "advice.exact": "questions.optimal.exact",
    "advice.group_statistics": "questions.population.group_statistics",
    "advice.motion_energy": "advice.task.motion_energy",
    "advice.observer": "advice.task.observer",
    "advice.optimality": "questions.optimal.optimality",
    "advice.parameters": "advice.models.parameters",
    "advice.rasch": "advice.models.rasch",
    "advice.rasch_nuts": "advice.models.rasch_nuts",
    "advice.real_advisers": "advice.task.real_advisers",
    "advice.rivals": "advice.models.rivals",
    "advice.sessions": "advice.task.sessions",
    "advice.stimuli": "advice.task.stimuli",
    "advice.use": "advice.models.use",
    "advice.values": "advice.models.values",
    "delegation.generation": "delegation.grids.generation",
    "delegation.grid": "delegation.grids.grid",
    "delegation.maps": "delegation.grids.maps",
    "delegation.navigation": "delegation.grids.navigation",
    "delegation.own_map": "delegation.comparison",
    "delegation.rivals": "questions.managers.comparison",
    "delegation.sizing": "delegation.grids.sizing",
    "inference.comparison": "inference.results.comparison",
    "inference.coordinates": "inference.sampling.coordinates",
    "inference.density": "inference.sampling.density",
    "inference.diagnostics": "inference.results.diagnostics",
    "inference.estimates": "inference.results.estimates",
    "inference.hierarchy": "inference.sampling.pymc_model",
    "inference.layout": "inference.design.layout",
    "inference.cues": "inference.likelihood.tabulating",
    "inference.posterior": "inference.results.posterior",
    "inference.predictive": "inference.results.predictive",
    "inference.scoring": "inference.results.scoring",
    "inference.stored": "inference.results.stored",
    "report.fitting.names": "inference.results.names",
    "report.fitting.results": "inference.results.together",
    "inference.cohorts": "planning.cohorts",
    "inference.population": "questions.population.traits",
    "inference.population_checks": "questions.population.checks",
    "inference.population_smc": "questions.population.smc",
    "inference.power": "planning.power",
    "inference.quick_costs": "planning.quick_costs",
    "inference.recovery": "planning.recovery",
    "report.advice.advisers_section": "questions.advisers.section",
    "report.advice.claims": "advice.claims",
    "report.advice.optimal_section": "questions.optimal.section",
    "report.advice.people": "advice.real_people",
    "report.advice.population_section": "questions.population.section",
    "report.advice.sensitivity": "questions.sensitivity.readings",
    "report.advice.sensitivity_section": "questions.sensitivity.section",
    "report.advice.tables": "advice.stored_tables",
    "report.delegation.claims": "delegation.claims",
    "report.delegation.own_map": "report.delegation.comparison",
    "report.delegation.rival_figures": "questions.managers.figures",
    "report.delegation.rival_section": "questions.managers.section",
    "report.delegation.sweep_section": "questions.sweeps.section",
    "report.delegation.sweeps": "questions.sweeps.variants",
    "report.planning.recovery_tables": "planning.recovery_tables",
    "settings.advice_questions": "config",
    "settings.delegation_questions": "config",
    "trials.cells": "tables.cells",
    "trials.column_map": "trials.mapping.column_map",
    "trials.layout": "tables.layout",
    "trials.matching": "trials.mapping.matching",
    "trials.ordering": "trials.mapping.ordering",
    "trials.outcomes": "trials.mapping.outcomes",
    "trials.sources": "tables.sources",
    "trials.spelling": "tables.spelling",
    "trials.values": "tables.columns",
}


class OldPathFinder:
    """For `sys.meta_path`. An old path gives the very module at the new one, not a copy."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        loader: Any = self
        return ModuleSpec(name, loader) if package == "whodecides" and rest in OLD_PATHS else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        new = OLD_PATHS[module.__name__.removeprefix("whodecides.")]
        sys.modules[module.__name__] = import_module(f"whodecides.{new}")
