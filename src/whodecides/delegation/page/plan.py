"""The report of a plan from logs."""

import math

from whodecides.delegation.logs.plans import CLEAR, FEWEST_STEPS, TOO_THIN, DelegationPlan
from whodecides.delegation.managing.source import MOST_ROWS
from whodecides.delegation.page.task_choices import task_figure
from whodecides.delegation.tasks.named import NamedTask
from whodecides.report import page


def _decimals(plan: DelegationPlan) -> int:
    """Two digits of the gain's interval, or of the narrowest value's if that is wider."""
    width = max(plan.high - plan.low, (plan.values["high"] - plan.values["low"]).min())
    return min(max(1 - math.floor(math.log10(width)), 0), 8) if width > 1e-9 else 3


def _findings(plan: DelegationPlan) -> list[str]:
    gain, low, high = (
        f"{value:z.{_decimals(plan)}f}" for value in (plan.gain, plan.low, plan.high)
    )
    states, fallback = plan.states, page.literal(plan.fallback)
    others = states.loc[states["agent"] != plan.fallback, "agent"].value_counts()
    handed = " and ".join(f"{page.literal(name)} in {n:,}" for name, n in others.items())
    if plan.low > 0:
        verdict = f"Delegating should gain {gain} a game over the best agent alone"
    elif plan.high < 0:
        verdict = f"The plan does worse than the best agent alone: its gain is {gain} a game"
    else:
        verdict = f"The logs show no gain over the best agent alone: we estimate {gain} a game"
    thin = states["evidence"] == TOO_THIN
    return [
        f"{verdict} (95 % interval {low} to {high}).",
        f"Of the {len(states):,} states, the plan picks {handed}, and {fallback} in the rest."
        if handed
        else f"Nobody is clearly better than {fallback} in any state, so nobody else acts.",
        f"The logs are too thin to tell in {thin.sum():,} states, where {fallback} acts. They "
        f"hold {states['visits'][thin].sum() / states['visits'].sum():.0%} of the plan's steps."
        if thin.any()
        else "The logs are thick enough to compare at least two agents in every state.",
    ]


def plan_section(plan: DelegationPlan, task: NamedTask | None) -> page.Section:
    return page.Section(
        title="A plan from the logs",
        findings=_findings(plan),
        blocks=[
            page.picture(
                page.Drawing("who_acts", *task_figure(plan.states, plan.team.names, task)),
                "Who should act, and how much each choice matters, with 95 % intervals.",
                alt="The states in which the choice of agent matters most, coloured by who acts.",
                key=True,
            ),
            page.paragraph(
                "Half of the episodes chose the plan. It leaves the fallback only where another "
                f"agent is ahead with 95 % confidence, and both took {FEWEST_STEPS} steps or more "
                "there. The other half, which had no say in the plan, gives every value and "
                "interval. Where a half lacks a state or an action, all the logs fill the gap. "
                "We assume that what an agent does depends on the state alone, and not "
                "on who acted before, and that episodes are independent."
            ),
            page.table(
                plan.values,
                f"Expected total reward in a game of at most {plan.team.task.max_steps:,} steps.",
                decimals=_decimals(plan),
            ),
            page.table(
                plan.states.nlargest(MOST_ROWS, "visits"),
                f"The states visited most. The evidence is `{CLEAR}` where one agent is ahead with "
                "95 % confidence. `advantage` is what one step by the fallback would lose, or "
                "where that acts, one by the next best agent. "
                "states.csv has them all.",
                folded=True,
            ),
        ],
    )
