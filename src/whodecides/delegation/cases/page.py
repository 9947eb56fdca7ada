"""The report of a rule for cases."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from whodecides.delegation.cases.ibl import MANAGERS_A_FOLD
from whodecides.delegation.cases.intervals import MOST_UNMET, decimals_for
from whodecides.delegation.cases.plans import CasePlan
from whodecides.delegation.cases.rewards import FOLDS
from whodecides.delegation.cases.rules import Rule
from whodecides.delegation.page.scenarios import AGENT_COLOURS
from whodecides.report import page
from whodecides.report.style import BLACK, BLUE, GREY, new_figure

_THERE = 0.9
"""The share of the rule's gain at which a manager has got there."""


def _and(parts: Iterable[str]) -> str:
    *first, last = list(parts) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def allowance(columns: list[str], sent: str) -> str:
    """What was allowed for, and what cannot be."""
    names = ", ".join(f"`{page.literal(name)}`" for name in columns)
    known = f"We allowed for {names}. " if columns else ""
    return (
        f"{known}What was not logged cannot be allowed for: if it helped to decide {sent}, these "
        "results can be wrong."
    )


def never_sent(values: pd.DataFrame, what: str) -> list[str]:
    """A sentence for each agent whose value the data leave open."""
    rows = values[values["controller"].str.endswith(" alone") & (values["unmet"] > MOST_UNMET)]
    return [
        f"The data cannot tell how {page.literal(name)} would do: {share:.0%} of its {what} would "
        "be of a kind that it was never sent."
        for name, share in zip(rows["controller"], rows["unmet"], strict=True)
    ]


def _decimals(plan: CasePlan) -> int:
    return decimals_for(plan.high - plan.low, (plan.values["high"] - plan.values["low"]).min())


def _told(plan: CasePlan, row: pd.Series) -> str:
    return f"{row['mean_reward']:z.{_decimals(plan)}f}"


def _measure(plan: CasePlan) -> str:
    return plan.measure + ", less costs" * bool(plan.costs)


def _gain(plan: CasePlan) -> str:
    gain, low, high = (f"{x:z.{_decimals(plan)}f}" for x in (plan.gain, plan.low, plan.high))
    free = [page.literal(name) for name in plan.rule.agents if name not in plan.budget]
    best = "the best agent alone" + " that has no budget" * bool(plan.budget)
    best = f"{free[0]} alone" if len(free) == 1 else best
    if plan.low > 0:
        return f"The rule gains {gain} a case over {best} (95 % interval {low} to {high})."
    if plan.values["unmet"][: len(plan.rule.agents) + 1].max() > MOST_UNMET:
        return f"The cases cannot tell what the rule gains over {best}: from {low} to {high}."
    if plan.rule.form == "one agent":
        return f"No rule that shares out the cases did clearly better than {best}."
    return (
        f"The cases show no gain over {best}: we estimate {gain} a case (95 % interval {low} to "
        f"{high})."
    )


def _manager(plan: CasePlan) -> list[str]:
    """How soon it gets there, if there is anywhere to get. It knows of no budget."""
    agents = plan.values["mean_reward"][1 : len(plan.rule.agents) + 1]
    if plan.low <= 0 or plan.budget or agents.isna().any():
        return []
    closed = (plan.ibl.set_index("cases") - agents.max()) / plan.gain
    mean, last = closed["mean_reward"], closed.index[-1]

    def first_for_good(holds: pd.Series) -> int:
        lasting = holds[::-1].cummin()
        return int(lasting.index[lasting].min()) if lasting.any() else 0

    there = f"have {mean[last]:.0%} of the rule's gain after {last:,} cases"
    if reached := first_for_good(mean > _THERE):
        there = f"have {_THERE:.0%} of the rule's gain after {reached:,} cases"
    elif mean[last] <= 0:
        there = f"are still behind the best agent alone after {last:,} cases"
    ahead = first_for_good(closed["low"] > 0)
    return [
        f"IBL managers, who see only how the agent that they pick does, on average {there}."
        + f" Nine in ten are ahead of the best agent alone after {ahead:,}." * bool(ahead)
    ]


def _findings(plan: CasePlan) -> list[str]:
    own, rest = plan.values.iloc[0], plan.values[1:].dropna(subset="mean_reward")
    called = {"coin": "a coin", "oracle": "an oracle who knows every outcome"}
    others = _and(
        f"{_told(plan, row)} for {called.get(row['controller'], page.literal(row['controller']))}"
        for _, row in rest.iterrows()
    )
    shares = _and(
        f"{own[f'share_{name}']:.0%} to {page.literal(name)}" for name in plan.rule.agents
    )
    value = (
        f"{'Its' if plan.rule.form == 'one agent' else 'On cases that had no say in it, its'} "
        f"{_measure(plan)} is {_told(plan, own)}"
        f"{', against ' + others if others else ''}."
    )
    return [
        page.literal(plan.rule) + f" That sends {shares}." * (plan.rule.form != "one agent"),
        *[value] * pd.notna(own["mean_reward"]),
        _gain(plan),
        *never_sent(plan.values, "cases"),
        *_manager(plan),
        *[allowance(plan.allowed_for, "who saw a case")] * bool(plan.allowed_for),
    ]


def _level(axes: Any, plan: CasePlan, controller: str, label: str, **look: Any) -> None:
    rows = plan.values.dropna(subset="mean_reward").query("controller == @controller")
    for value in rows["mean_reward"]:
        axes.axhline(value, label=label, linewidth=1.2, **look)


def _alone(axes: Any, plan: CasePlan) -> None:
    for name, colour in zip(plan.rule.agents, AGENT_COLOURS, strict=False):
        _level(axes, plan, f"{name} alone", f"Only {name[:30]}", color=colour, linestyle="--")


def _label(plan: CasePlan) -> str:
    return _measure(plan).capitalize()


def curve_drawing(plan: CasePlan) -> page.Drawing:
    """With two agents, one's curve is the other's mirrored, so only the first is drawn."""
    agents = plan.rule.agents if len(plan.rule.agents) > 2 else plan.rule.agents[:1]
    columns, own = min(len(agents), 3), plan.values.iloc[0]
    rows = -(-len(agents) // columns)
    size = (7.5, 4.4) if len(agents) == 1 else (12, 1 + 3 * rows)
    figure, grid = new_figure(rows, columns, size=size, sharey=True, squeeze=False)
    for axes, name in zip(grid.flat, agents, strict=False):
        curve = plan.curve[plan.curve["agent"] == name]
        axes.fill_between(curve["share"], curve["low"], curve["high"], color=BLUE, alpha=0.15, lw=0)
        axes.plot(curve["share"], curve["mean_reward"], color=BLUE, label="The team")
        axes.plot(own[f"share_{name}"], own["mean_reward"], "o", color=BLACK, label="The rule")
        _alone(axes, plan)
        _level(axes, plan, "coin", "A coin", color=GREY, linestyle=":")
        _level(axes, plan, "oracle", "The oracle", color=BLACK, linestyle="-.")
        if name in plan.budget:
            axes.axvspan(plan.budget[name], 1, color=GREY, alpha=0.1, lw=0, label="Over budget")
        axes.set(xlabel=f"Share of the cases sent to {name[:30]}", xlim=(-0.02, 1.02))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    for axes in grid.flat[len(agents) :]:
        axes.remove()
    for axes in grid[:, 0]:
        axes.set_ylabel(_label(plan))
    entries = {x.get_label(): x for a in figure.axes for x in a.get_legend_handles_labels()[0]}
    figure.legend(handles=list(entries.values()), loc="outside right center")
    return page.Drawing("curve", figure, plan.curve)


def ibl_drawing(plan: CasePlan) -> page.Drawing:
    figure, axes = new_figure(size=(7.5, 4))
    curve = plan.ibl
    axes.fill_between(curve["cases"], curve["low"], curve["high"], color=BLUE, alpha=0.15, lw=0)
    axes.plot(curve["cases"], curve["mean_reward"], "o-", color=BLUE, label="IBL managers")
    _level(axes, plan, "plan", "The rule", color=BLACK)
    _alone(axes, plan)
    axes.set(xscale="log", xlabel="Cases that a manager has learned from", ylabel=_label(plan))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    figure.legend(loc="outside right center")
    return page.Drawing("ibl", figure, curve)


def cases_section(plan: CasePlan) -> page.Section:
    people = f" The {plan.people:,} people are a sample too." * bool(plan.people)
    costs = ", ".join(f"{cost:g} with {page.literal(name)}" for name, cost in plan.costs.items())
    seen = " and ".join(f"`{page.literal(name)}`" for name in plan.ibl_columns)
    return page.Section(
        title="A rule for cases",
        findings=_findings(plan),
        blocks=[
            page.picture(
                curve_drawing(plan),
                "The team's value if an agent gets more and more of the cases, beginning with "
                "those that suit it best. The band holds 95 % intervals.",
                alt="The team's value against the share of the cases that an agent gets.",
                key=True,
            ),
            page.paragraph(
                f"The {plan.cases:,} cases were dealt into {FOLDS} folds. Each fold was scored by "
                "a rule that the others chose: the easiest to read of one agent alone, a "
                "threshold, a tree, a weighted sum and a forest, unless another was clearly better "
                "in a further cross-validation. The rule above was then learned in the same way "
                f"from all the cases.{people}{f' A case costs {costs}.' * bool(costs)}"
            ),
            page.table(
                plan.values,
                f"The {_measure(plan)}, with 95 % intervals. Only the plan heeds a budget. The "
                "oracle picks whoever did best on the case, which no rule can know. `unmet` is the "
                "share of cases that would go to an agent who never saw their kind.",
                decimals=_decimals(plan),
            ),
            page.picture(
                ibl_drawing(plan),
                f"{FOLDS * MANAGERS_A_FOLD} instance-based managers (Fuchs et al., 2022) learn "
                f"from cases drawn at random, and are scored on others. They see {seen} in bins, "
                "and heed costs but no budget. Four in five of them lie in the band.",
                alt="The IBL managers' value against the number of cases, beside the rule's.",
            ),
        ],
    )


def assignments_section(rule: Rule, agents: pd.Series) -> page.Section:
    counts = agents.value_counts().reindex(rule.agents, fill_value=0)
    shares = _and(
        f"{count:,} ({count / len(agents):.0%}) to {page.literal(name)}"
        for name, count in counts.items()
    )
    return page.Section(
        title="New cases",
        findings=[page.literal(rule), f"That sends {shares}."],
        blocks=[page.paragraph("`assignments.csv` has each case with its agent.")],
    )
