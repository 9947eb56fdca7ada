"""The report of a plan from logs."""

from whodecides.delegation.cases.intervals import MOST_UNMET, decimals_for
from whodecides.delegation.cases.page import allowance, never_sent
from whodecides.delegation.choices import CLEAR, TOO_THIN
from whodecides.delegation.logs.appraisal import FEWEST_STEPS
from whodecides.delegation.logs.plans import DelegationPlan
from whodecides.delegation.managing.source import MOST_ROWS
from whodecides.delegation.page.task_choices import task_figure
from whodecides.delegation.tasks.named import NamedTask
from whodecides.report import page
from whodecides.tables.spelling import counted


def _decimals(plan: DelegationPlan) -> int:
    return decimals_for(plan.high - plan.low, (plan.values["high"] - plan.values["low"]).min())


def _gain(plan: DelegationPlan) -> str:
    gain, low, high = (f"{x:z.{_decimals(plan)}f}" for x in (plan.gain, plan.low, plan.high))
    acting, interval = plan.states.query("visits > 0")["agent"], f"(95 % interval {low} to {high})"
    if plan.low > 0:
        return f"Delegating should gain {gain} a game over the best agent alone {interval}."
    if plan.high < 0:
        return (
            f"The plan does worse than the best agent alone: its gain is {gain} a game {interval}."
        )
    if plan.values["unmet"].max() > MOST_UNMET:
        return f"The logs cannot tell what the plan gains over the best agent alone {interval}."
    if acting.nunique() == 1:
        return (
            f"The logs show no gain from sharing: the plan is {page.literal(acting.iloc[0])} alone."
        )
    return f"The logs show no gain over the best agent alone: we estimate {gain} a game {interval}."


def _choices(plan: DelegationPlan) -> list[str]:
    """With a cost of handovers, the agent most often in control there stands for a state."""
    visits = plan.states.groupby("state")["visits"].transform("sum")
    states = plan.states.sort_values("visits", kind="stable").assign(visits=visits)
    states, fallback = states.drop_duplicates("state", keep="last"), page.literal(plan.fallback)
    others = states.loc[states["agent"] != plan.fallback, "agent"].value_counts()
    handed = " and ".join(f"{page.literal(name)} in {n:,}" for name, n in others.items())
    thin, clear = states["evidence"] == TOO_THIN, (states["evidence"] == CLEAR).sum()
    return [
        f"Of the {counted(len(states), 'state')}, the plan picks {handed}, and {fallback} in the "
        f"rest. The choice is clear in {clear:,}."
        if handed
        else f"Nobody is clearly better than {fallback} in any state, so nobody else acts.",
        f"The logs are too thin to tell in {counted(thin.sum(), 'state')}, where {fallback} acts: "
        f"{states['visits'][thin].sum() / states['visits'].sum():.0%} of the plan's steps."
        if thin.any()
        else "The logs are thick enough to compare at least two agents in every state.",
    ]


def _methods(plan: DelegationPlan, task: NamedTask | None) -> str:
    units = f"{plan.people:,} people, and of the other episodes," if plan.people else "episodes"
    results = (
        "What follows an action is taken from the task, whoever acts."
        if task
        else "Each agent is judged by what followed its own steps. If an action brings the same "
        "whoever takes it, naming the task would narrow the intervals."
    )
    costs = plan.team.costs
    steps = zip(plan.team.names, costs.steps if costs else (), strict=False)
    prices = [f"{cost:g} for a step by {page.literal(name)}" for name, cost in steps if cost]
    prices += [f"{costs.handover:g} for a handover"] if costs and costs.handover else []
    return (
        f"Half of the {units} chose the plan. It leaves the fallback only where another agent is "
        f"ahead with 95 % confidence, and both took {FEWEST_STEPS} steps or more there. The other "
        "half gives the gain. A state that is clear in all the logs goes to its better agent in "
        f"any case, and then counts with its own interval. {results} We assume that the state and "
        "the columns allowed for hold all that a step's result depends on."
    ) + f" The costs are {', '.join(prices)}." * bool(prices)


def plan_section(plan: DelegationPlan, task: NamedTask | None) -> page.Section:
    return page.Section(
        title="A plan from the logs",
        findings=[
            _gain(plan),
            *_choices(plan),
            *never_sent(plan.values, "steps"),
            allowance(plan.features, "who acted"),
        ],
        blocks=[
            page.picture(
                page.Drawing("who_acts", *task_figure(plan.states, plan.team.names, task)),
                "Who should act, and how much each choice matters. The 95 % intervals hold for all "
                "states at once.",
                alt="The states in which the choice of agent matters most, coloured by who acts.",
                key=True,
            ),
            page.paragraph(_methods(plan, task)),
            page.table(
                plan.values,
                f"Expected total reward in a game of at most {plan.team.task.max_steps:,} steps, "
                "less costs. `logged_mean` is that of the agent's own episodes, however hard they "
                "were. `unmet` is the share of steps on kinds of case that it was never sent.",
                decimals=_decimals(plan),
            ),
            page.table(
                plan.states.nlargest(MOST_ROWS, "visits"),
                "The states visited most. `advantage` is what one step by the fallback would lose, "
                f"or where that acts, one by the next best agent. The evidence is `{CLEAR}` where "
                "its interval lies above 0. states.csv has them all.",
                folded=True,
            ),
        ],
    )
