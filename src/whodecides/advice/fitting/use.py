"""The section on `advice_use`, and the config file that makes the simulator act like it."""

from collections.abc import Mapping

import yaml

from whodecides.inference.page import findings
from whodecides.inference.results.together import Results
from whodecides.inference.settings import ADVICE_USE
from whodecides.report import page
from whodecides.report.wording import interval

_SENTENCES = {
    "use_bias": "The log-odds of switching to it are {}.",
    "use_confidence": "High confidence changes them by {}.",
    "use_belief": "Full belief in the AI changes them by {}.",
}


def use_config(results: Results, fixed: Mapping[str, float]) -> str:
    typical = findings.typical_values(results, ADVICE_USE)
    values = {name: round(float(value), 4) for name, value in typical["median"].items()}
    values |= {name: value for name, value in fixed.items() if name in _SENTENCES}
    notes = ["The typical person of a fit."]
    if not results.of("diagnostics", ADVICE_USE)["trusted"].all():
        notes.append("That fit failed its checks: see its report.")
    if len(values) < len(_SENTENCES):
        notes.append("What the data did not inform is left out, and keeps the simulator's setting.")
    overlay = yaml.safe_dump({"advice": {"advice_use": "weigh", **values}})
    return "".join(f"# {note}\n" for note in notes) + overlay


def use_section(results: Results) -> page.Section:
    typical = findings.typical_values(results, ADVICE_USE)
    trials = int(results.of("diagnostics", ADVICE_USE)["trials"].iloc[0])
    parts = [f"The advice disagreed on {trials:,} trials."]
    parts += [_SENTENCES[str(name)].format(interval(row)) for name, row in typical.iterrows()]
    return page.Section(
        title="How advice was used",
        findings=[" ".join([*parts, *findings.not_informed(results, ADVICE_USE)])],
        blocks=[
            page.paragraph(
                "The changes are from middling confidence, or ease where there is no rating, and "
                "from an even belief in the AI. To simulate people who use advice like the "
                "typical person here, pass advice_use.yaml to `whodecides run --configfile`."
            ),
            page.table(
                results.of("population", ADVICE_USE).drop(columns="model"),
                "Switching to advice that disagrees.",
                folded=True,
            ),
        ],
    )
