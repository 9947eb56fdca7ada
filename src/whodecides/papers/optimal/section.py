"""Is aversion really near-optimal? The figure and the section."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whodecides._support.files import PathLike
from whodecides.advice.settings import AdviceSettings
from whodecides.report import page
from whodecides.report.style import VERMILION, new_figure

_PRIOR = ["ai_prior_right", "ai_prior_wrong"]
_PANELS = [
    ("gives_up", "optimal", "Optimal: % who give up"),
    ("gives_up", "basic", "Bandit: % who give up"),
    ("loss", "optimal", "Optimal: answers lost"),
    ("loss", "basic", "Bandit: answers lost"),
]


def _beta(right: float, wrong: float) -> str:
    return f"Beta({right:g}, {wrong:g})"


def _heat(axes: Axes, cells: pd.DataFrame, measure: str, top: float) -> None:
    grid = cells.pivot(index="ai_accuracy", columns="cost", values=measure)
    better = cells.pivot(index="ai_accuracy", columns="cost", values="ai_better").to_numpy(bool)
    shown = grid.to_numpy() if measure == "gives_up" else np.where(better, grid, np.nan)
    colours = "Blues" if measure == "gives_up" else "Greys"
    axes.imshow(shown, origin="lower", aspect="auto", cmap=colours, vmin=0, vmax=top)
    for (row, column), value in np.ndenumerate(shown):
        if np.isfinite(value):
            text = f"{100 * value:.0f}" if measure == "gives_up" else f"{value:.1f}"
            colour = "white" if value > 0.6 * top else "black"
            axes.text(column, row, text, ha="center", va="center", color=colour, size=9)
    edges = np.arange(grid.shape[1] + 1) - 0.5
    border = (~better).sum(axis=0) - 0.5
    axes.stairs(border, edges, baseline=None, color=VERMILION, linewidth=2.5)
    axes.set_xticks(range(grid.shape[1]), [f"{cost:g}" for cost in grid.columns], size=9)
    axes.set_yticks(range(grid.shape[0]), [f"{accuracy:g}" for accuracy in grid.index], size=9)
    axes.set_ylim(-0.5, grid.shape[0] - 0.5)


def aversion_figure(aversion: pd.DataFrame) -> Figure:
    priors = aversion.groupby(_PRIOR, sort=False)
    width = max(2.5, 0.45 * aversion["cost"].nunique() + 0.3)
    height = 0.9 + 0.22 * max(6, aversion["ai_accuracy"].nunique())
    size = (width * len(_PANELS), height * len(priors) + 0.4)
    figure, grid = new_figure(len(priors), len(_PANELS), size=size, squeeze=False)
    tops = {"gives_up": 1, "loss": aversion["loss"].where(aversion["ai_better"], 0).max() or 1}
    for row, (prior, cells) in zip(grid, priors, strict=True):
        for axes, (measure, policy, title) in zip(row, _PANELS, strict=True):
            _heat(axes, cells[cells["policy"] == policy], measure, tops[measure])
            axes.set(title=title, xlabel="Cost of asking")
        row[0].set_ylabel(f"Prior {_beta(*prior)}\nAI's true accuracy")
    figure.suptitle("Above the red line the AI is worth its cost", x=0.01, ha="left", size=11)
    return figure


def _against_optimal(policies: pd.DataFrame, suffix: str, prior: str, trials: int) -> str:
    rows = policies.set_index("policy")
    utility, share = rows[f"expected_utility{suffix}"], rows[f"share_of_gain{suffix}"]["basic"]
    if np.isnan(share):
        verdict = "No policy gains by learning here"
    elif share < 0:
        verdict = "The bandit does worse than the better of never and always asking"
    else:
        verdict = f"The bandit gets {100 * share:.1f} % of what can be gained by learning"
    return (
        f"With a {prior} prior on the AI, the optimal policy expects {utility['optimal']:.2f} over "
        f"{trials} trials, the `basic` bandit {utility['basic']:.2f}, and never asking "
        f"{utility['never']:.2f}. {verdict}."
    )


def _when_ai_is_better(aversion: pd.DataFrame) -> pd.DataFrame:
    better = aversion[aversion["ai_better"]].groupby([*_PRIOR, "policy"], sort=False)
    return better.agg(
        cells=("loss", "size"),
        mean_gives_up=("gives_up", "mean"),
        most_gives_up=("gives_up", "max"),
        mean_loss=("loss", "mean"),
        most_loss=("loss", "max"),
    ).reset_index()


def _abandonment(summary: pd.DataFrame) -> list[str]:
    if summary.empty:
        return ["In no cell of the map is the AI worth its cost."]
    prior, rows = next(iter(summary.groupby(_PRIOR, sort=False)))
    optimal, basic = (rows.set_index("policy").loc[name] for name in ("optimal", "basic"))
    return [
        f"In the {optimal['cells']:.0f} cells of the map where the AI is worth its cost, under "
        f"{_beta(*prior)}, the optimal policy gives it up in "
        f"{100 * optimal['mean_gives_up']:.0f} % of sessions on average and the bandit in "
        f"{100 * basic['mean_gives_up']:.0f} %. They lose "
        f"{optimal['mean_loss']:.1f} and {basic['mean_loss']:.1f} right answers a session against "
        "always asking."
    ]


def optimal_section(
    policies: pd.DataFrame,
    aversion: pd.DataFrame,
    figure: PathLike,
    settings: AdviceSettings,
) -> page.Section:
    prior = _beta(settings.ai_prior_right, settings.ai_prior_wrong)
    own = aversion["own_accuracy"][0]
    summary = _when_ai_is_better(aversion)
    return page.Section(
        title="Is aversion near-optimal?",
        findings=[
            _against_optimal(policies, "", prior, settings.trials),
            _against_optimal(policies, "_uniform", _beta(1, 1), settings.trials),
            *_abandonment(summary),
        ],
        blocks=[
            page.paragraph(
                "The best policy among those that follow advice is found by backward induction. A "
                f"right answer earns 1, asking costs {settings.cost:g}, and one's own outcome is "
                "seen on every trial. Both accuracies are drawn from the person's priors, "
                f"{_beta(settings.own_prior_right, settings.own_prior_wrong)} for their own and "
                f"{prior} for the AI's. Every number is exact; nothing is simulated."
            ),
            page.table(
                policies,
                "Expected totals. `loss` is against `optimal`. `share_of_gain` is 0 for the better "
                "of `never` and `always`, and 1 for `optimal`. The `_uniform` columns put "
                "Beta(1, 1) on the AI, in the world and in the person's mind.",
                decimals=4,
            ),
            page.paragraph(
                "The paper's Beta(0.1, 0.1) expects an AI that is nearly always right or nearly "
                "always wrong, and half of the time worse than chance. One wrong advice is then "
                "strong evidence, so being optimal under that prior is a weak defence of aversion. "
                f"The map fixes the true accuracies instead, the person's at {own:.3f}, so the AI "
                f"is worth asking only above {own:.3f} plus the cost."
            ),
            page.picture(
                figure,
                "Giving up is not asking once in the second half of the session. Answers lost are "
                "right answers net of costs, against always asking, above the red line.",
                alt="Grids of cost by AI accuracy, one row for each prior, showing how often the "
                "optimal policy and the bandit give up on the AI, and what they lose.",
            ),
            page.table(summary, "Over the cells in which the AI is worth its cost."),
        ],
    )
