"""What `build` tells the researcher about their study."""

import shlex
import textwrap
from pathlib import Path

from whodecides.experiment.study import Study
from whodecides.experiment.texts import Texts
from whodecides.trials.design import counted, listed


def _shown_texts(study: Study) -> list[str]:
    """The names of the texts that someone in this study may see."""
    settings, numbers, items = study.settings, study.takes_numbers, study.items
    advice, feedback = settings.met("advice"), settings.met("feedback")
    groups: list[str | None] = [*settings.between] or [None]
    conditions = list(settings.between.values())
    practice = _practice(study) > 0
    scored = not numbers or settings.scale.tolerance is not None
    entries = [entry for form in settings.questionnaires.values() for entry in form.questions]
    images = any(item.image or any(x.image for x in item.explanations.values()) for item in items)
    links = (settings.declined_url, settings.failed_url, settings.full_url)
    shown_if = {
        "language direction": False,
        "dots_task which_way left right": not items,
        "items_task": items and not numbers,
        "numbers_task estimate": numbers,
        "number_needed": numbers,
        "slider_hint": settings.answers == "slider",
        "tolerance_rule": numbers and scored,
        "instructions": not conditions or any(x.instructions is None for x in conditions),
        "quiz": not conditions or any(x.quiz is None for x in conditions),
        "back": any(study.instructions_of(group)[0][1:] for group in groups),
        "quiz_wrong quiz_failed": any(study.instructions_of(group)[1] for group in groups),
        "practice": practice and advice != {"never"},
        "practice_alone": practice and "never" in advice,
        "practice_progress": practice,
        "new_block": len(settings.within) > 1,
        **{f"{kind}_rule": kind in advice for kind in ("always", "first", "never")},
        "optional_rule choice keep": "optional" in advice,
        "ask": "optional" in advice and 0 in settings.met("price"),
        "price_rule ask_price total": study.uses("price"),
        "points": study.uses("price") and True in feedback,
        "delay_rule waiting": study.uses("delay_ms"),
        "feedback_rule truth": True in feedback,
        "correct wrong": True in feedback and scored,
        "no_feedback_rule": False in feedback,
        "confidence confidence_levels": settings.confidence,
        "advice": advice != {"never"},
        "own_answer final": advice & {"optional", "always"},
        "advice_confidence": any(item.advice_confidence for item in items),
        "enlarge close": images,
        "pause": 0 < settings.break_every < study.trials,
        "unanswered": entries,
        "finish": settings.completion_url,
        "leave": any(links),
        "prolific_return": settings.needs_id and not all(links),
    }
    unseen = {name for names, shown in shown_if.items() if not shown for name in names.split()}
    return [name for name in Texts.model_fields if name not in unseen]


def _about_language(study: Study) -> list[str]:
    texts, ours, shown = study.settings.texts, Texts(), _shown_texts(study)
    left = [name for name in shown if getattr(texts, name) == getattr(ours, name)]
    translated = not texts.in_english or 2 * len(left) < len(shown)
    lines = []
    if translated and left:
        names = f"Still in English, under `experiment.texts`: {', '.join(left)}."
        lines.append(textwrap.fill(names, 100))
    if translated and texts.language == ours.language:
        lines.append("Numbers are written as in English, since `texts.language` is `en`.")
    return lines


def _about_no_ai(study: Study) -> list[str]:
    """Our own instructions follow the condition, and the researcher's cannot."""
    settings, ours, lines = study.settings, Texts(), []
    for key in ("instructions", "quiz") if len(settings.met("advice")) > 1 else ():
        written = getattr(settings.texts, key) not in ([], getattr(ours, key))
        alone = [
            name
            for name, each in settings.between.items()
            if (each.advice or settings.advice) == "never" and getattr(each, key) is None
        ]
        if written and alone:
            lines.append(
                f"People in {listed(alone)} have no AI, and get the same `{key}` as the rest. "
                "A condition can have its own."
            )
    return lines


def _practice(study: Study) -> int:
    most = study.settings.practice_trials
    return min(most, sum(item.practice for item in study.items)) if study.items else most


def summary(study: Study, out: Path, notes: list[str]) -> str:
    """What was built, and what to look at before recruiting. `notes` are those of the items."""
    settings = study.settings
    task = f"your {counted(len(study.items), 'item')}" if study.items else "dots"
    trials = counted(study.trials, "trial")
    lines = [f"Built {out}: {trials} of {task}, after {_practice(study)} for practice.", *notes]
    lines += [
        f"{kind}: {', '.join(names)}."
        for kind, names in (
            ("Conditions between people", settings.between),
            ("Conditions within people", settings.within),
            ("Questionnaires", settings.questionnaires),
        )
        if names
    ]
    lines += _about_no_ai(study) + _about_language(study)
    if settings.texts.consent == Texts().consent:
        lines.append("The consent is our placeholder. Put your own in `experiment.texts.consent`.")
    if settings.needs_id:
        lines.append("A link must hold an id. `serve` prints one for you that needs none.")
    return "\n".join([*lines, f"Try it with: whodecides experiment serve {shlex.quote(str(out))}"])
