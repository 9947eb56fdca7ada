"""A data set's analysis: which response and models it allows, and the fit of each.

The command and Python `run` it. The workflow gives each of its `Step`s a job.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from whodecides._support.errors import InputError
from whodecides._support.plugins import blaming
from whodecides._support.provenance import digests_of
from whodecides._support.settings import write_settings
from whodecides._support.streams import stream_key
from whodecides.advice.applicability import why_not
from whodecides.advice.fitting.aversion import aversion_estimates
from whodecides.advice.fitting.files import steps_of
from whodecides.advice.fitting.outcomes import outcome_model
from whodecides.advice.history import history_of
from whodecides.advice.models import CATALOGUE
from whodecides.advice.models.asking import AdviceModel
from whodecides.advice.models.rivals import Constant
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.analysis import Fits
from whodecides.inference.design.specification import specify
from whodecides.inference.model_files import Entry, load_model, models_of, responses_of
from whodecides.inference.problem import Problem, prepare
from whodecides.inference.results.posterior import Posterior
from whodecides.inference.settings import Dataset, FitSettings, Question, model_files
from whodecides.inference.steps import Step
from whodecides.trials import Reading, data_files, read_trials
from whodecides.trials.design import forced
from whodecides.trials.joining import with_joined
from whodecides.trials.responses import allowed_responses, default_response, error


def problem_of(
    table: pd.DataFrame,
    model: AdviceModel,
    question: Question | None = None,
    advice: AdviceSettings | None = None,
    nodes: int = 1,
    beside: bool = False,
) -> Problem:
    """The one way from a table, as `as_trials` gives it, to a model's problem.

    `nodes` is the number of values of the unseen percept. A model that is fitted `beside` others
    keeps only its own formulas, and they keep all but those.
    """
    asked, own = specify(table, question or Question()), model.fitted_parameters()
    others = {n for m in CATALOGUE.beside.get(model.response, {}).values() for n in m.parameters}
    kept = {n: f for n, f in asked.formulas.items() if n in own or not (beside or n in others)}
    if beside:  # its trials may lack the levels that they name
        asked = replace(asked, question=asked.question.changed(contrasts=[]))
    values = model.default_values(advice or AdviceSettings()) | asked.fixed_values(own)
    if not model.has_items:
        table = table.drop(columns="item", errors="ignore")
    with blaming():
        history = history_of(table, model, values, nodes, asked.by)
        return prepare(model, history, values, replace(asked, formulas=kept))


def response_for(table: pd.DataFrame, entries: Sequence[Entry] | None) -> str:
    """Asking where people had the choice, and otherwise what the table and the models allow."""
    default, reasons = default_response(table), allowed_responses(table)
    takes_any_outcome = entries is None or list(entries) == [Constant.name]
    if takes_any_outcome and default is None and error(table).notna().any():
        return "error"
    if entries is None:
        if default is None:
            found = " ".join(f"Not {response}: {why}." for response, why in reasons.items())
            raise InputError(f"These trials have no response to fit. {found}")
        return default
    possible = responses_of(entries)
    if not possible:
        raise InputError("Those models do not predict one response. Fit them in separate runs.")
    free = table.loc[~forced(table), "asked"]
    had_choice = len(free) and not (free.all() and table["participant"].nunique() > 1)
    if "asking" in possible and had_choice:
        return "asking"
    return next(
        (each for each in (default, *possible) if each in possible and not reasons.get(each)),
        possible[0],
    )


def read_dataset(dataset: Dataset) -> Reading:
    return with_joined(read_trials(dataset.data, dataset.columns), dataset.people, dataset.items)


@dataclass
class Analysis(Fits):
    """Some trials, and all that is asked of them."""

    reading: Reading
    question: Question
    entries: Sequence[Entry] | None
    """The models that were named. By default, all that the trials allow."""
    forecast: bool
    settings: FitSettings
    advice: AdviceSettings
    seed: int
    dataset: Dataset | None = None
    """The files behind all this, if it has no DataFrame and no class."""
    inputs: dict[str, str] = field(default_factory=dict)
    """The digests of the files that were read."""

    where_models_are_listed = "`whodecides check` lists those that can."

    @classmethod
    def of(cls, dataset: Dataset, settings: FitSettings, advice: AdviceSettings, seed: int) -> Self:
        """Read a data set's files."""
        tables = data_files([*dataset.data, *filter(None, [dataset.people, dataset.items])])
        others = [*filter(None, [dataset.columns]), *model_files(dataset.models or ())]
        inputs = digests_of([*tables, *(file for file in others if Path(file).is_file())])
        asked = dataset.question, dataset.models, dataset.forecast
        return cls(read_dataset(dataset), *asked, settings, advice, seed, dataset, inputs)

    @classmethod
    def of_job(cls, params: Any) -> Self:
        """From a rule's `params`, which hold just what its step depends on."""
        how = FitSettings(**params.fit), AdviceSettings(**params.advice)
        return cls.of(Dataset(**params.dataset), *how, params.seed)

    @cached_property
    def response(self) -> str:
        return self.question.predict or response_for(self.reading.table, self.entries)

    @cached_property
    def models(self) -> dict[str, AdviceModel]:
        if self.response not in CATALOGUE.models:
            if list(self.entries or ()) not in ([], [Constant.name]):
                raise InputError(
                    f"`{self.response}` has the model `constant` alone. Name no other."
                )
            return {Constant.name: outcome_model(self.reading.table, self.question, self.response)}
        if self.question.family:
            raise InputError(f"`{self.response}` has a family of its own. Leave out `family`.")
        models: dict[str, AdviceModel] = {}
        for entry in self.entries or models_of(self.response):
            model = load_model(entry, self.response)
            reserved = CATALOGUE.beside.get(self.response, {}).get(model.name, model) is not model
            if model.name in models or reserved:
                raise InputError(f"The name `{model.name}` is taken. Rename that model.")
            models[model.name] = model
        return models

    @property
    def table(self) -> pd.DataFrame:
        return self.reading.table

    def _prepare(self, model: Any) -> Problem:
        nodes, beside = self.settings.percept_nodes, model.response != self.response
        return problem_of(self.table, model, self.question, self.advice, nodes, beside)

    def _why_not(self, model: Any) -> str | None:
        return why_not(self.table, model, named=bool(self.entries))

    @property
    def steps(self) -> list[Step]:
        return steps_of(self.plan.to_dict("records"), self.forecast)

    @property
    def _made_with(self) -> dict[str, Any]:
        return {"advice": self.advice.beliefs}

    def _own_tables(
        self, posterior: Posterior, tables: Mapping[str, pd.DataFrame]
    ) -> dict[str, pd.DataFrame]:
        key = stream_key(self.seed, "aversion", posterior.problem.model.name)
        return {"aversion": aversion_estimates(posterior, self.settings.predictive_runs, key)}

    def write_settings(self, folder: Path) -> None:
        """Write settings.yaml, from which the workflow can take the same steps."""
        fit = self.settings.model_dump(exclude={"datasets"})
        fit["here"] = self.dataset and self.dataset.seen_from_anywhere().model_dump()
        write_settings(folder, self.seed, advice=self.advice.beliefs, fit=fit)
