"""The section on `advice_use`, and the config file that makes the simulator act like it."""

from collections.abc import Mapping

import yaml

from whodecides.advice.models.responses import RESPONSES
from whodecides.advice.settings import USE_MODEL
from whodecides.inference.page import findings
from whodecides.inference.page.effects import effects_section
from whodecides.inference.results.together import Estimates, Results, together
from whodecides.report import page
from whodecides.report.page import interval

_SENTENCES = {
    "use_bias": "The log-odds of switching to it are {}.",
    "use_confidence": "High confidence changes them by {}.",
    "use_belief": "Full belief in the AI changes them by {}.",
}


def use_config(found: Estimates, fixed: Mapping[str, float]) -> str:
    results = together({USE_MODEL: found.stored_tables()}, RESPONSES["switching"], [USE_MODEL])
    typical = findings.typical_values(results, USE_MODEL)
    values = {name: round(float(value), 4) for name, value in typical["median"].items()}
    values |= {name: value for name, value in fixed.items() if name in _SENTENCES}
    notes = ["The typical person of a fit."]
    if not results.of("diagnostics", USE_MODEL)["trusted"].all():
        notes.append("That fit failed its checks: see its report.")
    if len(values) < len(_SENTENCES):
        notes.append("What the data did not inform is left out, and keeps the simulator's setting.")
    overlay = yaml.safe_dump({"advice": {"advice_use": "weigh", **values}})
    return "".join(f"# {note}\n" for note in notes) + overlay


def _use_section(results: Results) -> page.Section:
    typical = findings.typical_values(results, USE_MODEL)
    trials = int(results.of("diagnostics", USE_MODEL)["trials"].iloc[0])
    parts = [f"The advice disagreed on {trials:,} trials."]
    parts += [_SENTENCES[str(name)].format(interval(row)) for name, row in typical.iterrows()]
    return page.Section(
        title="How advice was used",
        findings=[" ".join([*parts, *findings.not_informed(results, USE_MODEL)])],
        blocks=[
            page.paragraph(
                "The changes are from middling confidence, or ease where there is no rating, and "
                "from an even belief in the AI. To simulate people who use advice like the "
                "typical person here, pass advice_use.yaml to `whodecides run --configfile`."
            ),
            page.table(
                results.of("population", USE_MODEL).drop(columns="model"),
                "Switching to advice that disagrees.",
                folded=True,
            ),
        ],
    )


def use_sections(results: Results) -> list[page.Section]:
    """None if it was not fitted, or lost to its rivals. Beside others, it has its own effects."""
    if USE_MODEL in results.ranked:
        return [_use_section(results)] if USE_MODEL in results.contenders else []
    sections = [_use_section(results)] if len(results.of("diagnostics", USE_MODEL)) else []
    if len(results.of("contrasts", USE_MODEL)):
        measure = RESPONSES["switching"].measure
        sections.append(effects_section(results, [USE_MODEL], measure, "use_effect"))
    return sections
