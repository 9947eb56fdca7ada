"""The workflow's whole configuration."""

import sys
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from whodecides._support.errors import InputError
from whodecides._support.files import PathLike, read_yaml, yaml_text
from whodecides._support.settings import (
    FORMAT_VERSION,
    MEMORY_LIMIT_MB,
    Settings,
    Whole,
    merge,
    parse,
)
from whodecides.advice.settings import AdviceSettings
from whodecides.choices.settings import TraceSettings
from whodecides.config.migration import migrated
from whodecides.delegation.managing.settings import ManageSettings
from whodecides.delegation.settings import DelegationSettings
from whodecides.experiment.settings import ExperimentSettings
from whodecides.inference.settings import FitSettings
from whodecides.learning.settings import Engine, pyibl_objection
from whodecides.papers.advisers.settings import AdviserComparisonSettings
from whodecides.papers.managers.settings import RivalSettings
from whodecides.papers.optimal.settings import OptimalSettings
from whodecides.papers.population.settings import PopulationSettings
from whodecides.papers.sensitivity.settings import SensitivitySettings
from whodecides.papers.sweeps.settings import SweepSettings
from whodecides.planning.settings import PowerSettings, RecoverySettings


def _as_the_present_format(version: Any) -> int:
    if str(version) not in map(str, range(1, FORMAT_VERSION + 1)):
        raise ValueError(
            f"this whodecides reads formats 1 to {FORMAT_VERSION}, not {version}. Upgrade it"
        )
    return FORMAT_VERSION


class Config(Settings):
    version: Annotated[int, BeforeValidator(_as_the_present_format)] = FORMAT_VERSION
    """The format of this file."""
    seed: Annotated[Whole, Field(ge=0)] = 1
    """The source of all randomness."""
    engine: Engine = "fast"
    """What runs IBL in the delegation study. PyIBL is the reference, for small runs with
    `delegation.ibl.k: null`."""
    advice: AdviceSettings = AdviceSettings()
    delegation: DelegationSettings = DelegationSettings()
    advice_optimal: OptimalSettings = OptimalSettings()
    advice_population: PopulationSettings = PopulationSettings()
    advice_sensitivity: SensitivitySettings = SensitivitySettings()
    advice_advisers: AdviserComparisonSettings = AdviserComparisonSettings()
    fit: FitSettings = FitSettings()
    recovery: RecoverySettings = RecoverySettings()
    power: PowerSettings = PowerSettings()
    trace: TraceSettings = TraceSettings()
    manage: ManageSettings = ManageSettings()
    delegation_managers: RivalSettings = RivalSettings()
    delegation_sweeps: SweepSettings = SweepSettings()
    experiment: ExperimentSettings = ExperimentSettings()

    @model_validator(mode="after")
    def _suit_the_engine(self) -> Self:
        if self.engine == "pyibl" and (objection := pyibl_objection(self.delegation.ibl)):
            raise ValueError(f"delegation.ibl.k: {objection}")
        return self

    @model_validator(mode="after")
    def _fit_in_memory(self) -> Self:
        if (need := self.delegation_managers.job_mb(self.delegation)) > MEMORY_LIMIT_MB:
            raise ValueError(
                f"delegation_managers: one job could need {need / 1000:,.0f} GB, over the limit "
                f"of {MEMORY_LIMIT_MB // 1000}. Lower its games"
            )
        return self

    def at(self, *keys: str) -> dict[str, Any]:
        """The values of dotted keys, as plain data: `{"seed": 1, "advice.trials": 240}`."""
        plain = self.model_dump(mode="json")
        return {key: reduce(lambda part, name: part[name], key.split("."), plain) for key in keys}


def _without_bare_headings(values: Mapping[str, Any], group: Settings) -> dict[str, Any]:
    """A heading whose entries are all commented out must not undo an earlier source."""
    kept = dict(values)
    for name, inner in group:
        if isinstance(inner, Settings) and name in values:
            if values[name] is None:
                del kept[name]
            elif isinstance(values[name], Mapping):
                kept[name] = _without_bare_headings(values[name], inner)
    return kept


def _layer(source: str, values: Mapping[str, Any], text: str = "") -> tuple[str, dict[str, Any]]:
    defaults = Config()
    values, changes = migrated(values, text, defaults.model_dump(mode="json"))
    if changes:
        print(f"Note: {source} {changes}", file=sys.stderr)
    return source, _without_bare_headings(values, defaults)


def load_config(files: Sequence[PathLike], overrides: Mapping[str, Any] | None = None) -> Config:
    """The defaults, changed by each file in turn and then by `overrides`.

    Only the end result must be valid. An error names the source that brought it in.
    Defaults that an earlier `init` wrote give way to today's, with a note. No file is changed.
    """
    layers = [_layer(str(file), read_yaml(file), yaml_text(file)) for file in files]
    layers.append(_layer("--config", overrides or {}))
    values: dict[str, Any] = {}
    culprit, problem = "", ""
    for source, layer in layers:
        values = merge(values, layer)
        try:
            config, problem = parse(Config, values), ""
        except InputError as error:
            if str(error) != problem:
                culprit, problem = source, str(error)
    if problem:
        raise InputError(f"{culprit}: {problem}")
    return config
