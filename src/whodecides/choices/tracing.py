"""`trace`, and its result."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.files import SETTINGS_FILE, as_stored
from whodecides._support.folders import OutputFolder
from whodecides._support.processes import usable_cores
from whodecides._support.settings import write_settings
from whodecides.choices import page
from whodecides.choices.analysis import ChoiceFits
from whodecides.choices.history import ChoiceHistory
from whodecides.choices.reading import read_study
from whodecides.choices.response import Choice
from whodecides.choices.settings import TraceSettings
from whodecides.inference.comparison import Comparison
from whodecides.inference.design.formulas import parse_formula
from whodecides.inference.page.methods import CITATIONS, methods_text
from whodecides.inference.page.recovery import recovery_section
from whodecides.inference.page.sections import StudySections, fit_page
from whodecides.inference.results.together import TEXT
from whodecides.inference.settings import FitSettings
from whodecides.inference.steps import SHARED_FILES
from whodecides.learning.tracing.fits import fits_of, values_at_fits
from whodecides.learning.tracing.model import PARAMETERS
from whodecides.learning.tracing.scores import score_table
from whodecides.report.page import Section, and_list, literal
from whodecides.report.result import Page

_GONZALEZ = (
    "Gonzalez, C., Lerch, J. F., & Lebiere, C. (2003). Instance-based learning in dynamic decision "
    "making. Cognitive Science, 27, 591–635."
)
_FIGURES = {"people": "figures/parameters", "ranking": "figures/ranking", "runs": "figures/runs"}
"""`fit` has these beside its tables, where people.csv would clash."""
_RECOVERY = ("fits", "estimates", "confusion", "parameters")
_ROUGHEST_NOISE = 0.04


class Tracing(Comparison):
    """Models of repeated choice, fitted and compared. It has the tables of a `Fit`, and these.

    Args:
        analysis: What was asked.
        show_progress: Whether to show the formulas, the estimated time and the progress.
        folder: A reserved one, in which finished steps are kept and reused.

    Attributes:
        offers: What was on offer, to how many.
        prediction: The share of left-out choices that each model predicts.
        people: Each person's best setting of IBL, by their own trials alone.
        blended_values: Each trial's, at that setting.
        group: The typical person's setting of IBL.
    """

    command, shown = "trace", "comparison"
    files = (
        *(*SHARED_FILES, SETTINGS_FILE, "plan.csv", "figures", "models", "recovery"),
        *(f"{name}.csv" for name in ("offers", "prediction", "people", "blended_values", "group")),
    )
    citations = (*CITATIONS, _GONZALEZ)
    _analysis: ChoiceFits

    def __init__(
        self, analysis: ChoiceFits, show_progress: bool = False, folder: OutputFolder | None = None
    ) -> None:
        task = analysis.task
        super().__init__(analysis, analysis.run(task.traced.threads, show_progress, folder))
        own = {
            "offers": page.offers_table(task),
            "prediction": page.prediction_table(self.joined, task),
        }
        if "ibl" in self.estimates:
            own |= self._settings_of_ibl()
        self._recovery: Mapping[str, pd.DataFrame] = {}
        if analysis.checks_recovery:
            found = analysis.recover(self.estimates, show_progress)
            self._recovery = {name: as_stored(found[name], TEXT) for name in _RECOVERY}
        self.tables = (
            self.joined.tables | own | {f"recovery/{n}": t for n, t in self._recovery.items()}
        )

    def _settings_of_ibl(self) -> dict[str, pd.DataFrame]:
        replays = self._analysis.models["ibl"].replays
        people = fits_of(replays.grid, replays.scores)
        typical = (
            self.joined.of("population", "ibl")
            .query("quantity == 'typical'")
            .set_index("parameter")
        )
        group = (
            typical[["median", "low", "high"]]
            .rename(columns={"median": "best"})
            .reindex(list(PARAMETERS))
        )
        group["best"] = group["best"].fillna(
            pd.Series({n: a[0] for n, a in replays.model.axes.items() if len(a) == 1})
        )
        group["best"] = group["best"].fillna({"temperature": group["best"]["noise"] * 2**0.5})
        found = {
            "people": people,
            "blended_values": values_at_fits(replays.grid, people),
            "group": group.reset_index(),
        }
        if self._analysis.asked.all_scores:
            found["scores"] = score_table(replays.grid, replays.scores)
        return found

    def _ibl_in_words(self) -> str:
        study, replays = self._analysis.study, self._analysis.models["ibl"].replays
        axes = replays.model.axes
        held = [f"{n} {a[0]:g}" for n, a in axes.items() if len(a) == 1 and not np.isnan(a[0])]
        held += ["temperature noise × √2"] * bool(np.isnan(axes["temperature"][0]))
        text = f"In `ibl` we held {and_list(held)}."
        text += "".join(
            f" {literal(n)} matched in part ({literal(w)})." for n, w in study.partial.items()
        )
        if axes["noise"][-1]:
            text += f" Its chances came from {replays.model.draws:,} draws of the noise."
        if spans := [
            f"{len(axes[n])} values of {n} from {axes[n][0]:g} to {axes[n][-1]:g}"
            for n in replays.free
        ]:
            text += f" They were traced at {and_list(spans)}, and joined by cubic splines."
        return text

    @cached_property
    def _methods(self) -> str:
        analysis, results = self._analysis, self.joined
        task, models = analysis.task, analysis.models
        data = page.task_in_words(analysis.study, task, self.tables["offers"])
        if unscored := int(np.isnan(task.response).sum()):
            data.append(
                f"{unscored:,} trials were missed, known from the start, or had one option."
            )
        what = [
            f"Under the model `{name}`, z was {literal(models[name].equation)}."
            for name in results.ranked
        ]
        if "ibl" in results.ranked:
            shown = results.contenders[0] == "ibl"
            likelihood = Choice.likelihood if shown else models["ibl"].choice.likelihood
            if results.ranked[1:]:
                what.append(
                    f"For {'the others' if shown else '`ibl`'}, the likelihood was {likelihood}."
                )
            what.append(self._ibl_in_words())
        if "stay" in results.ranked:
            what.append(
                f"A loss was an outcome below {0 if task.has_losses else 'its situation’s mean'}."
            )
        results = replace(results, response=models[results.contenders[0]].choice)
        how = analysis.question, analysis.settings.sampler, analysis.seed
        return methods_text(results, *how, " ".join(data), " ".join(what))

    def _checks(self) -> list[Section]:
        analysis, sections = self._analysis, []
        history = ChoiceHistory.of(analysis.task, analysis.asked.curve)
        if history.can_be_played and history.curve != "none":
            curve = page.curve_table(self.joined, history)
            sections.append(page.curve_section(self.joined, curve, history.curve == "choice"))
        if self._recovery and len(self._recovery["parameters"]):
            studies = analysis.asked.recovery_studies
            lead = (
                "People drawn from each fit played the same trials, and were fitted again. They "
                "follow the model exactly, so expect less of real people. "
            ) + (
                f"Each model made {studies} such studies, and every model was fitted to each."
                if studies
                else "To see whether the models can be told apart too, give `--recovery-studies`."
            )
            draws = "`trace.recovery_sampler.draws`"
            sections.append(
                recovery_section(self._recovery, lead, draws, "figures/recovery", bool(studies))
            )
        return sections

    def _cautions(self) -> list[str]:
        analysis = self._analysis
        named = [parse_formula(text).parameter for text in analysis.question.formulas]
        owners = {
            n: [m for m in self.estimates if n in analysis.models[m].parameters] for n in named
        }
        found, axes = page.cautions(self.joined, owners), analysis.task.traced.axes
        if (
            "ibl" in self.estimates
            and axes["noise"][-1] < _ROUGHEST_NOISE
            and not axes["choice_temperature"][0]
        ):
            found.append(
                "With so little noise, IBL's chances jump as the decay changes, and the pooled fit "
                "smooths the jumps. people.csv is exact."
            )
        return found

    def _page(self) -> Page:
        analysis, results = self._analysis, self.joined
        study = StudySections(
            page.task_section(analysis.study, analysis.task, self.tables["offers"]),
            self._methods,
            self.citations,
            page.payoffs_in_words(analysis.task),
            on_rivals=[page.prediction_section(results, self.tables["prediction"])],
            on_others=self._checks(),
            more_draws="`fit.sampler.draws`",
            figures=_FIGURES,
        )
        reasons = zip(analysis.plan["model"], analysis.plan["why_not"], strict=True)
        found = fit_page(
            results, study, skipped={m: why for m, why in reasons if why}, inputs=self.inputs
        )
        return found._replace(warnings=[*found.warnings, *self._cautions()])

    def _write_others(self, folder: Path) -> None:
        analysis = self._analysis
        fit = analysis.settings.model_dump(mode="json", exclude={"datasets", "here"})
        write_settings(folder, analysis.seed, trace=analysis.asked.model_dump(mode="json"), fit=fit)
        self._write_models(folder)
        super()._write_others(folder)


def analysis_of(
    data: Any,
    asked: TraceSettings,
    settings: FitSettings,
    seed: int,
    cores: int | None,
    show_progress: bool,
    models: Any = None,
) -> ChoiceFits:
    """Read and check all that `trace` needs. `models` take the place of those in `asked`."""
    study = read_study(data, asked, seed, usable_cores(cores))
    study = study._replace(traced=replace(study.traced, show_progress=show_progress))
    return ChoiceFits(study, asked, models or asked.models, settings, seed)


def trace(
    data: Any,
    *,
    models: Any = None,
    seed: int = 0,
    settings: FitSettings | Mapping[str, Any] | None = None,
    cores: int | None = None,
    show_progress: bool = False,
    **options: Any,
) -> Tracing:
    """Fit IBL and its rivals to repeated choices, as in `trace(data, formulas="decay ~ group")`.

    Args:
        data: Files, a folder or a DataFrame, with a row for each trial.
        models: Names, `.py` files or subclasses of `ChoiceModel`. By default `ibl`, `delta`,
            `stay` and `constant`.
        seed: The source of all randomness.
        settings: Those of `fit` in the config, such as `{"sampler": {"draws": 2000}}`.
        cores: How many to use. By default, all. No result depends on it.
        show_progress: Whether to show the formulas, the estimated time and the progress.
        **options: The command's, such as `columns={"choice": "deck"}` or `fixed={"stickiness": 0}`.
            docs/settings.md lists them under `trace`.

    Returns:
        The fits, with their warnings. Its `save(folder)` writes what the command writes.
    """
    models = [models] if isinstance(models, type) else models
    has_classes = isinstance(models, list | tuple) and not all(isinstance(m, str) for m in models)
    asked = TraceSettings.of(options, **({} if has_classes else {"models": models}))
    how = FitSettings.of(settings), seed, cores, show_progress
    return Tracing(analysis_of(data, asked, *how, models if has_classes else None), show_progress)
