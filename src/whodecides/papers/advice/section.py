"""The advice study's part of the report."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from whodecides.advice.settings import PAPER_MODELS
from whodecides.papers.advice.figures import CHOICE_RULE
from whodecides.papers.advice.study import People, asking_compared
from whodecides.papers.claims import claims_blocks, failures, tally
from whodecides.report.page import Section, heading, paragraph, picture, table

# By file: the caption, and what the picture shows to someone who cannot see it.
_PICTURES = {
    "fig1": (
        "Figure 1. (a) One step of the dots at four coherences. The coherent dots are coloured "
        "here, and not in the task. (b) The events of a trial.",
        "Four fields of arrows in which more and more point right, above a flow chart of a trial",
    ),
    "kinematograms": (
        "The kinematograms of Figure 1 in motion.",
        "An animation of four fields of moving dots, with more and more drifting right",
    ),
    "fig2": (
        "Figure 2. Beliefs of three simulated people under `basic`, before each trial. The AI's "
        "utility is its accuracy less the cost. A person asks while the top of the AI's band is "
        f"above the dotted line. {CHOICE_RULE}",
        "Six panels of belief bands over trials, for the AI and for oneself in three people",
    ),
    "fig3": (
        "Figure 3. Who asked on which trial, with people sorted by how often they asked.",
        "Asking by participant and trial, for real people and three models",
    ),
    "fig4": (
        "Figure 4. The share of people who ask on each trial, with 95 % intervals. "
        "Panel (a) has real people, and the others the paper's three models.",
        "Four curves of the ask rate over trials, for real people and three models",
    ),
    "fig5": (
        "Figure 5. How a coherence becomes a percept, an answer and a confidence.",
        "A uniform density of coherence above a normal density of percepts, shaded by confidence",
    ),
    "fig6": (
        "Figure 6. Accuracy and asking by confidence, over all trials. Lines show 95 % intervals "
        "clustered by participant.",
        "Bars of accuracy and of ask rate by confidence, for real people and the difficulty model",
    ),
}
_PUBLISHED = (
    "The real participants are those of Kumar, Patel, Benjamin and Steyvers (2021). Their data "
    "are not public, so these summaries were read off the plots in the first author's Psychonomics "
    "2021 slides. Figure 3a shows each person's total. The values in Figure 6 are good to about "
    "±0.01, and have no interval."
)
_IN_BRIEF = {
    "Asking falls": ("asking falls over a session", len(PAPER_MODELS)),
    "One early": ("one early wrong advice can end asking", 1),
    "Cost alone": ("its cost alone can end asking", 1),
    "People ask more": ("low confidence raises asking", 1),
}
_USERS = "Your participants are those of the trial table in `advice.empirical`."


def _spread(comparison: pd.DataFrame) -> str:
    real, model = comparison["SD between people"].iloc[[0, -1]]
    return (
        f"Ask rates differ between the real people with an SD of {real:.2f}, and between those "
        f"simulated from `difficulty` with an SD of {model:.2f}."
    )


def _held(claims: pd.DataFrame) -> list[str]:
    held = claims.loc[claims["verdict"] == "reproduced", "claim"]
    said = [
        words
        for start, (words, count) in _IN_BRIEF.items()
        if held.str.startswith(start).sum() == count
    ]
    return [f"As the paper says, in simulated people {'; '.join(said)}."] if said else []


def advice_section(
    claims: pd.DataFrame,
    pictures: Sequence[str],
    people: People,
    tables: Mapping[str, pd.DataFrame],
) -> Section:
    comparison = asking_compared(people, tables)
    files = {Path(file).stem: file for file in pictures}
    return Section(
        title="Asking an AI for advice (Kumar et al. 2021)",
        findings=[tally(claims), *_held(claims), *failures(claims), _spread(comparison)],
        blocks=[
            paragraph(
                "People judge which way dots move, and may then ask an AI. The paper explains when "
                "they ask with a bandit that weighs the AI against oneself. Our values come from "
                "simulated people, who meet the same sessions under every model."
            ),
            heading("Claims"),
            *claims_blocks(claims, "simulated people"),
            heading("Figures"),
            paragraph(_PUBLISHED if people.table is None else _USERS),
            *(
                picture(files[name], text, alt=alt, key=name == "fig4")
                for name, (text, alt) in _PICTURES.items()
            ),
            table(comparison, "Asking by real and by simulated people.", decimals=2),
        ],
    )
