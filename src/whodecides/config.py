"""The workflow's whole configuration."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from whodecides.errors import InputError
from whodecides.files import PathLike
from whodecides.questions.advisers.settings import AdviserComparisonSettings
from whodecides.questions.managers.settings import RivalSettings
from whodecides.questions.optimal.settings import OptimalSettings
from whodecides.questions.population.settings import PopulationSettings
from whodecides.questions.sensitivity.settings import SensitivitySettings
from whodecides.questions.sweeps.settings import SweepSettings
from whodecides.settings.advice import AdviceSettings
from whodecides.settings.base import MEMORY_LIMIT_MB, Settings, Whole, merge, parse
from whodecides.settings.delegation import DelegationSettings
from whodecides.settings.experiment import ExperimentSettings
from whodecides.settings.fitting import FitSettings
from whodecides.settings.learning import Engine, pyibl_objection
from whodecides.settings.planning import PowerSettings, RecoverySettings
from whodecides.yaml_files import read_yaml

FORMAT_VERSION = 1


def _refuse_other_formats(version: Any) -> Any:
    if str(version) != str(FORMAT_VERSION):
        raise ValueError(
            f"this whodecides reads format {FORMAT_VERSION}, not {version}. Upgrade it"
        )
    return version


class Config(Settings):
    version: Annotated[int, BeforeValidator(_refuse_other_formats)] = FORMAT_VERSION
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


def load_config(files: Sequence[PathLike], overrides: Mapping[str, Any] | None = None) -> Config:
    """The defaults, changed by each file in turn and then by `overrides`.

    Only the end result must be valid. An error names the source that brought it in.
    """
    layers = [(str(file), read_yaml(file)) for file in files] + [
        ("--config", dict(overrides or {}))
    ]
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


if __name__ == "__main__":
    from whodecides.files import write_text
    from whodecides.settings.reference import config_file, settings_page

    write_text("config/config.yaml", config_file(Config()))
    write_text("docs/settings.md", settings_page(Config()))
