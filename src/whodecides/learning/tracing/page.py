"""The sections and figures of `whodecides trace`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from whodecides.learning.tracing.curves import CurveFit
from whodecides.learning.tracing.fits import is_undetermined
from whodecides.learning.tracing.model import PARAMETERS, TracedModel
from whodecides.report.page import Block, Drawing, Section, literal, paragraph, picture, table
from whodecides.report.style import BLUE, GREY, PALETTE, new_figure

_WEAK_RECOVERY, _LOW_COVERAGE, _MANY_AT_EDGE = 0.5, 0.85, 0.25
_MOST_SERIES = 8
_MEANINGS = {
    "decay": "How fast a memory fades. Higher means more weight on the latest outcomes.",
    "noise": "How much the activation of a memory varies at random.",
    "temperature": "How evenly strong and weak memories are blended.",
    "mismatch_penalty": "How much less a dissimilar situation is recalled.",
    "default_utility": "What an untried option is taken to be worth.",
    "choice_temperature": "How often an option of lower value is chosen. At 0, never.",
    "lapse": "The share of choices that are made at random.",
}


def _words(parameter: str) -> str:
    return parameter.replace("_", " ")


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"


def cautions(model: TracedModel, held_out: pd.DataFrame, parameters: pd.DataFrame) -> list[str]:
    """What a reader must know before any fitted value."""
    found = []
    beaten = [name for name, row in held_out.iterrows() if not np.fmin(row.low, row.lead) > 0]
    if beaten:
        rival = (
            "guessing" if "chance" in beaten else "knowing how often each person takes each option"
        )
        found.append(
            f"On held-out trials, the model does not predict clearly better than {rival}. Its "
            "parameters are then weak evidence of how these people remember."
        )
    for row in parameters.itertuples():
        name = _words(row.parameter)
        if row.recovery < _WEAK_RECOVERY:
            evidence = f"true and fitted values correlate at only {row.recovery:z.2f}"
            found.append(
                f"These trials reveal little of a person's {name}: for simulated people, "
                f"{'every fitted value is the same' if row.all_alike else evidence}. "
                "Do not compare people on it."
            )
        if row.coverage < _LOW_COVERAGE:
            found.append(
                f"The 95 % intervals of {name} are too narrow here. For simulated people they held "
                f"{100 * row.coverage:.0f} % of the true values."
            )
        grid = model.axes[row.parameter]
        for count, edge in ((row.at_lowest, grid[0]), (row.at_highest, grid[-1])):
            at_limit = row.parameter != "default_utility" and edge <= 0.01
            if count > _MANY_AT_EDGE * row.determined and not at_limit:
                found.append(
                    f"For {_people(count)} the best {name} is {edge:g}, where the grid ends. "
                    "It may lie beyond."
                )
    return found


def _lead(row: Any) -> str:
    interval = "" if np.isnan(row.low) else f" (95 % interval {row.low:z.3f} to {row.high:z.3f})"
    return f"{row.lead:+z.3f}{interval}"


def prediction_section(fits: pd.DataFrame, held_out: pd.DataFrame) -> Section:
    base, chance = held_out.loc["base_rate"], held_out.loc["chance"]
    figure, axes = new_figure(size=(5.5, 4.6))
    names = "base_rate_log_likelihood", "held_out_log_likelihood"
    points = np.exp(fits[list(names)].div(fits["trials"], axis=0))
    points.columns = pd.Index(["base_rates", "ibl"])
    axes.scatter(points["base_rates"], points["ibl"], s=18, color=BLUE, alpha=0.7, lw=0)
    ends = max(points.min().min() - 0.03, 0), min(points.max().max() + 0.03, 1)
    axes.plot(ends, ends, color=GREY, lw=1)
    axes.set(title="Probability given to a person's held-out choices", aspect="equal")
    axes.set(xlabel="By their base rates", ylabel="By the IBL model", xlim=ends, ylim=ends)
    drawn = Drawing("figures/prediction", figure, pd.concat([fits["participant"], points], axis=1))
    section = Section(
        title="Does the model predict?",
        findings=[
            f"On trials that it was not fitted to, the IBL model predicts "
            f"{100 * base.ibl_agreement:.0f} % of choices. Choosing at each person's own base "
            f"rates predicts {100 * base.agreement:.0f} %, and guessing "
            f"{100 * chance.agreement:.0f} %.",
            f"Its held-out log-likelihood is above that of the base rates for "
            f"{base.people_ahead:.0f} of {_people(len(fits))}. The mean difference for each trial "
            f"is {_lead(base)}.",
        ],
        blocks=[
            paragraph(
                "Each person's trials were cut into five blocks, and each block was predicted at "
                "the setting that fits the other four best. The log-likelihood is the logarithm of "
                "the probability that a model gave to the choices made: higher is better. The base "
                "rates are a model that knows only how often the person takes each option. "
                f"Against guessing, the difference for each trial is {_lead(chance)}."
            ),
            picture(
                drawn,
                "A dot for each person, at the geometric mean over their trials. Above the line, "
                "the IBL model predicts better.",
                alt="Held-out probability under the IBL model against that under base rates",
                key=True,
            ),
        ],
    )
    section.answers = section.findings[:1]
    return section


def _panels(count: int) -> tuple[Any, Any]:
    columns = min(count, 3) if count != 4 else 2
    rows = -(-count // columns)
    figure, axes = new_figure(rows, columns, size=(1 + 3.3 * columns, 3.5 * rows), squeeze=False)
    for spare in axes.flat[count:]:
        spare.remove()
    return figure, axes.flat[:count]


def people_section(model: TracedModel, fits: pd.DataFrame, summary: pd.DataFrame) -> Section:
    shown = [name for p in model.varied for name in (p, f"{p}_low", f"{p}_high")]
    scores = ["agreement", "held_out_agreement", "log_likelihood", "held_out_log_likelihood"]
    listing = fits[["participant", "trials", *shown, *scores]].rename(columns=_words)
    findings, answers = list[str](), list[str]()
    blocks: list[Block] = [table(listing, "Each person's fit.", decimals=2, folded=True)]
    if model.varied:
        figure, panels = _panels(len(model.varied))
        for axes, name in zip(panels, model.varied, strict=True):
            own = fits.assign(open=is_undetermined(fits, name))
            own = own.sort_values(["open", name, f"{name}_low", f"{name}_high"], ignore_index=True)
            colours = np.where(own["open"], GREY, BLUE)
            axes.hlines(own.index + 1, own[f"{name}_low"], own[f"{name}_high"], colours, alpha=0.35)
            axes.plot(own.loc[~own["open"], name], own.index[~own["open"]] + 1, ".", color=BLUE)
            axes.set(xlabel=_words(name).capitalize(), ylabel="People, in order")
            axes.locator_params(axis="y", integer=True, min_n_ticks=1)
        drawn = Drawing("figures/parameters", figure, fits[["participant", *shown]])
        caption = (
            "Each person's best value, and its 95 % interval: all values whose log-likelihood "
            "comes within 1.92 of the best. A grey interval is the whole grid."
        )
        blocks.insert(0, picture(drawn, caption, alt="Fitted parameters"))
    for row in summary.itertuples():
        name, rest = _words(row.parameter), len(fits) - row.determined
        if not row.determined or row.recovery < _WEAK_RECOVERY:
            findings.append(f"The choices say too little about {name} to report a value.")
            continue
        finding = f"The median {name} is {row.median:.3g}"
        if row.determined >= 4:
            low, high = row.lower_quartile, row.upper_quartile
            finding += f", and the middle half lie from {low:.3g} to {high:.3g}"
        if rest:
            finding += f". That leaves out {_people(rest)} whose choices do not narrow it down"
        findings.append(f"{finding}.")
        meaning = _MEANINGS[row.parameter]
        answers.append(
            f"The median {name} is {row.median:.3g}. It is {meaning[0].lower()}{meaning[1:]}"
        )
    return Section(
        title="Each person's parameters", findings=findings, answers=answers, blocks=blocks
    )


def recovery_section(recovery: pd.DataFrame, summary: pd.DataFrame) -> Section:
    figure, panels = _panels(len(summary))
    for axes, name in zip(panels, summary["parameter"], strict=True):
        own = recovery[recovery["parameter"] == name]
        axes.axline((own["true"].iat[0],) * 2, slope=1, color=GREY, lw=1)
        axes.scatter(own["true"], own["fitted"], s=14, color=BLUE, alpha=0.6, lw=0)
        axes.set(xlabel=f"True {_words(name)}", ylabel=f"Fitted {_words(name)}")
    drawn = Drawing("figures/recovery", figure, recovery)
    rated = summary[summary["recovery"].notna() & ~summary["all_alike"]]
    parts = [f"{row.recovery:z.2f} for {_words(row.parameter)}" for row in rated.itertuples()]
    numbers = pd.DataFrame(
        {"parameter": rated["parameter"].map(_words), "rank correlation": rated["recovery"]}
    ).assign(**{"share of 95 % intervals that hold the true value": rated["coverage"]})
    section = Section(
        title="Could the parameters be recovered?",
        blocks=[
            paragraph(
                "A simulated person with known parameters, drawn from the whole grid, took each "
                "participant's place and was fitted in the same way. This is the best case, since "
                "the model is true of them."
            ),
            picture(drawn, "A dot for each simulated person.", alt="Recovery"),
        ],
    )
    if parts:
        finding = f"For simulated people, true and fitted values correlate at {', '.join(parts)}."
        section.findings.append(finding)
        section.blocks.append(table(numbers, "Recovery of each parameter.", decimals=2))
    return section


def curve_section(model: TracedModel, fit: CurveFit, measure: str) -> Section:
    figure, axes = new_figure(size=(7.5, 4))
    commonest = fit.curve.groupby("series")["people"].mean().nlargest(_MOST_SERIES).index
    shown = fit.curve[fit.curve["series"].isin(commonest)].groupby("series", sort=False)
    handles = {}
    for (series, own), colour, marker in zip(shown, PALETTE, "osD^vPX<", strict=False):
        trial = (own["first_trial"] + own["last_trial"]) / 2
        axes.fill_between(trial, own["low"], own["high"], color=colour, alpha=0.15, lw=0)
        name = f", {series}" if measure == "choice" else ""
        [handles[f"People{name}"]] = axes.plot(
            trial, own["people"], color=colour, marker=marker, ms=4
        )
        [handles[f"Model{name}"]] = axes.plot(trial, own["model"], color=colour, ls="--")
    axes.set(xlabel="Trial", ylabel="Share of choices" if measure == "choice" else "Mean outcome")
    figure.legend(handles.values(), handles.keys(), loc="outside right upper")
    drawn = Drawing("figures/learning_curve", figure, fit.curve)
    finding = (
        f"At the best single setting, the model's learning curve is off by {fit.rmse:.2g} (RMSE)."
    )
    if not np.isnan(fit.held_out_rmse):
        finding += (
            f" Fitted to half of the people, it misses the other half by {fit.held_out_rmse:.2g}. "
            f"The halves differ from each other by {fit.between_halves_rmse:.2g}."
        )
    fitted = fit.parameters[fit.parameters["parameter"].isin(model.varied)]
    whole = [
        (row.low, row.high) == tuple(model.axes[row.parameter][[0, -1]])
        for row in fitted.itertuples()
    ]
    if any(whole):
        names = " or ".join(map(_words, fitted["parameter"][whole]))
        finding += f" The curve does not narrow down {names}."
        fitted = fitted.assign(best=fitted["best"].mask(whole))
    fitted = fitted.assign(parameter=fitted["parameter"].map(_words))
    caption = "The group's setting. Low and high span 95 % of refits to resampled people."
    return Section(
        title="The group's learning curve",
        findings=[finding],
        blocks=[
            paragraph(
                "Here the agents chose for themselves, all at one setting. RMSE is the root mean "
                "squared difference between two curves, in the units of the figure. "
                + "".join(
                    f"The values of {_words(n)} were {_values(model, n)}. " for n in model.varied
                )
            ),
            picture(
                drawn,
                "Means by block of trials. A band is the 95 % interval of the people's mean.",
                alt="Learning curves of the people and of the model",
            ),
            *([table(fitted, caption, decimals=2)] if len(fitted) else []),
        ],
    )


def _values(model: TracedModel, name: str) -> str:
    values = model.axes[name]
    if np.isnan(values[0]):
        return "noise × √2"
    if len(values) <= 20:
        return ", ".join(f"{value:g}" for value in values)
    return f"{len(values)} values from {values[0]:g} to {values[-1]:g}"


def methods_section(
    model: TracedModel,
    partial: Mapping[str, str],
    payoffs_by: list[str] | None,
    borrowed: float,
    notes: list[str],
) -> Section:
    """`payoffs_by` is None if nothing was simulated. `borrowed` is that of the pools."""
    histories, known = model.histories, sum(each.known for each in model.histories.people)
    traced = sum((each.choices[each.known :] >= 0).sum() for each in histories.people)
    exact = [name for name in ("choice", *histories.attributes) if name not in partial]
    text = (
        f"We traced {traced:,} trials of {_people(len(histories.people))}, "
        f"with the options {', '.join(map(literal, histories.options))}. "
    )
    if known:
        text += f"{known:,} further trials were in memory from the start. "
    text += (
        "On each trial an instance-based learning model (Gonzalez, Lerch & Lebiere 2003) blended "
        "the outcomes in its memory for each option, and then stored the person's own choice and "
        "outcome. "
    )
    if exact:
        text += f"Instances had to match exactly in {', '.join(map(literal, exact))}. "
    text += "".join(f"{literal(n)} matched in part ({literal(w)}). " for n, w in partial.items())
    if model.axes["noise"][-1]:
        text += f"A choice's probability was averaged over {model.draws:,} draws of the noise. "
    text += f"The fit was by maximum likelihood on the grid below, with the seed {model.seed}."
    if payoffs_by is not None:
        within = f" with the same {', '.join(map(literal, payoffs_by))}" if payoffs_by else ""
        text += (
            f" A simulated outcome was drawn from all that people got for that option{within}."
            " If payoffs differ in other ways, such as by participant, give `--payoffs-by`."
        )
        if borrowed:
            text += (
                f" For {100 * borrowed:.2g} % of the options on offer there was no such outcome, "
                "so it was drawn from any situation."
            )
    used = [name for name in PARAMETERS if name != "mismatch_penalty" or partial]
    grid = pd.DataFrame(
        [(_words(name), _values(model, name), _MEANINGS[name]) for name in used],
        columns=["parameter", "values", "meaning"],
    )
    blocks: list[Block] = [
        paragraph(text),
        table(grid, "The grid. One value means that it was fixed."),
    ]
    return Section(title="Methods", blocks=blocks + [paragraph(literal(note)) for note in notes])
