"""Every word that a participant sees."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from whodecides._support.settings import Settings


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("YAML reads a bare yes, no, on or off as true or false. Put it in quotes")
    return str(value) if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(_as_text), Field(min_length=1, max_length=20_000)]
Name = Annotated[str, BeforeValidator(_as_text), Field(min_length=1, max_length=60)]
MOST_OPTIONS = 9
"""Each has a key of its own."""

PLACEHOLDERS = {
    "price_rule": {"price", "reward"},
    "delay_rule": {"seconds"},
    "ask_price": {"price"},
    "advice": {"answer"},
    "advice_confidence": {"confidence"},
    "own_answer": {"answer"},
    "truth": {"answer"},
    "points": {"points"},
    "progress": {"trial", "trials"},
    "total": {"points"},
    "tolerance_rule": {"tolerance"},
    "number_needed": {"min", "max", "step"},
}
"""What each text may name in braces."""
PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Question(Settings):
    """A check of understanding."""

    question: Text
    options: Annotated[list[Text], Field(min_length=2, max_length=MOST_OPTIONS)]
    answer: Text

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if self.options.count(self.answer) != 1:
            raise ValueError("`answer` must be exactly one of the `options`")
        return self


_ON_CONFIDENCE = "After you answer, say how confident you are."
_ON_ADVICE = (
    "An AI also gives an answer. It can be right or wrong. When you see its advice, you give a "
    "final answer, and that one counts."
)
_ON_ADVICE_FIRST = "An AI can give you advice before you answer. It can be right or wrong."


class Texts(Settings):
    """Every word that a participant sees. An empty line starts a paragraph; nothing is markup."""

    language: Annotated[str, BeforeValidator(_as_text), Field(pattern=r"^[A-Za-z0-9-]{2,20}$")] = (
        "en"
    )
    """The language's code, such as `de` or `pt-BR`. It decides how numbers are written."""
    direction: Literal["ltr", "rtl"] = "ltr"
    """Of the script."""
    title: Text = "A study of decisions"
    """Of the page."""
    consent: Text = (
        "In this study you make simple decisions, perhaps with advice from a computer program. We "
        "record your answers and their timing under your participant id. Taking part is "
        "voluntary. You can withdraw at any time by closing the page. If you do not finish, your "
        "answers stay stored so that you can come back, and we do not analyse them."
    )
    """Replace it with the text that your ethics board approved."""
    agree: Text = "I agree to take part"
    """The button that consents."""
    decline: Text = "I do not agree"
    """The button that does not."""
    declined: Text = "Nothing was recorded on this visit."
    """Shown after that."""
    already: Text = "You agreed earlier, in another tab, and your answers so far are stored."
    """Shown in its place, to someone who has a session."""
    carry_on: Text = "Stay in the study"
    """One button below that."""
    withdraw: Text = "Withdraw, and delete my answers"
    """The other."""
    withdrawn: Text = (
        "You have withdrawn, and your answers are deleted. We keep only your id, and when you "
        "began and in which group."
    )
    """Shown after withdrawing."""
    dots_task: Text = (
        "On each trial, look at the cross. Dots then move for a moment. Most move at random, and "
        "some move together. Decide whether they drift to the left or to the right."
    )
    """The first page of instructions, for dots."""
    items_task: Text = "On each trial you see an item. Choose the answer that you think is right."
    """The same, for your own items."""
    numbers_task: Text = "On each trial you see an item. Give your best estimate."
    """The same, where the answers are numbers."""
    instructions: list[Text] = Field(
        max_length=20,
        default=[f"{_ON_CONFIDENCE}\n\n{_ON_ADVICE}"],
    )
    """The further pages. Ours leave out what a person's conditions do not have."""
    quiz: list[Question] = Field(
        max_length=20,
        default=[
            Question(
                question="Is the AI always right?",
                options=["Yes, always", "No, it can be wrong"],
                answer="No, it can be wrong",
            ),
            Question(
                question="When you see the AI's advice, which answer counts?",
                options=["My first answer", "My final answer", "The AI's answer"],
                answer="My final answer",
            ),
        ],
    )
    """The check of understanding. A wrong answer leads back to the instructions."""
    quiz_wrong: Text = "That is not right. Please read the instructions again."
    """Shown after a wrong answer."""
    quiz_failed: Text = "The instructions did not come across, so the study ends here. Thank you."
    """Shown after the last attempt."""
    next: Text = "Continue"
    """The button that moves on."""
    back: Text = "Back"
    """The button to the page of instructions before."""
    practice: Text = "First some practice, with a practice AI. These trials do not count."
    """Before the practice."""
    practice_alone: Text = "First some practice. These trials do not count."
    """The same, with no AI."""
    start: Text = "Now the study begins."
    """Before the first trial."""
    new_block: Text = "A new part begins. Please read its rules."
    """Before each further condition within people."""
    optional_rule: Text = "On each trial, you choose whether to ask the AI."
    """The rule of a block with optional advice."""
    always_rule: Text = "You see the AI's advice on every trial."
    """The rule of one without the choice."""
    first_rule: Text = "You see the AI's advice before you answer."
    """The rule of one where the advice comes first."""
    never_rule: Text = "You answer on your own."
    """The rule of one with no AI."""
    tolerance_rule: Text = "An answer is right if it is within {tolerance} of the truth."
    """Where the scale has a `tolerance`."""
    price_rule: Text = "Points for a right final answer: {reward}. Price of asking: {price}."
    """Where asking has a price."""
    delay_rule: Text = "The advice takes {seconds} s to arrive."
    """Where it has a delay."""
    feedback_rule: Text = "After each trial, you learn the right answer."
    """Where there is feedback."""
    no_feedback_rule: Text = "You do not learn the right answers."
    """Where there is none."""
    which_way: Text = "Which way did the dots drift?"
    """The question after the dots."""
    left: Text = "Left"
    """One answer to it."""
    right: Text = "Right"
    """The other."""
    estimate: Text = "What is your answer?"
    """The question above a number."""
    number_needed: Text = "Give a number from {min} to {max}, in steps of {step}."
    """Below a typed number."""
    slider_hint: Text = "Tap or click on the line to answer."
    """Below a slider."""
    enlarge: Text = "Enlarge the image"
    """What an image does when it is pressed."""
    close: Text = "Close"
    """The button that ends that."""
    confidence: Text = "How confident are you?"
    """The question after the first answer."""
    confidence_levels: Annotated[list[Text], Field(min_length=3, max_length=3)] = Field(
        default=["Low", "Medium", "High"]
    )
    """From low to high."""
    choice: Text = "Do you want the AI's advice?"
    """The question of asking."""
    ask: Text = "Ask the AI"
    """The button that asks."""
    ask_price: Text = "Ask the AI (price: {price})"
    """The same, where it has a price."""
    keep: Text = "Keep my answer"
    """The button that does not ask."""
    waiting: Text = "Waiting for the AI…"
    """During the delay."""
    own_answer: Text = "You said: {answer}"
    """A reminder of the first answer."""
    advice: Text = "The AI says: {answer}"
    """The advice."""
    advice_confidence: Text = "Its confidence: {confidence}"
    """For items that give one."""
    final: Text = "What is your final answer?"
    """The question after the advice."""
    correct: Text = "✓ Correct"
    """Feedback on a right final answer."""
    wrong: Text = "✗ Wrong"
    """Feedback on a wrong one."""
    truth: Text = "The answer was: {answer}"
    """Below either."""
    points: Text = "Points: {points}"
    """Below that, in a study with a price."""
    progress: Text = "Trial {trial} of {trials}"
    """Beside the progress bar."""
    practice_progress: Text = "Practice"
    """The same, during practice."""
    pause: Text = "Take a short break. Continue when you are ready."
    """The break."""
    unanswered: Text = "Please answer this question."
    """In a questionnaire."""
    debrief: Text = (
        "Thank you. Your answers are saved.\n\nWe study when people ask for advice, and how they "
        "use it. Any advice that you saw was prepared in advance, and could be wrong."
    )
    """The last page."""
    total: Text = "Your points: {points}"
    """On it, in a study with a price."""
    finish: Text = "Complete the study"
    """The link to `completion_url`."""
    leave: Text = "Leave the study"
    """The link to `declined_url`, `failed_url` or `full_url`."""
    prolific_return: Text = "Please go back to Prolific, and return your submission there."
    """In place of that link, for people from Prolific."""
    offline: Text = "No connection. Trying again…"
    """While the server cannot be reached."""
    elsewhere: Text = "This id has already started the study in another browser. Continue there."
    """For a second session of one id."""
    full: Text = "This study is full."
    """Past `max_participants`."""
    bad_link: Text = (
        "This link does not hold a valid participant id. Please open the study from your "
        "invitation, or ask the researcher."
    )
    """For a link with no id where one is needed, or with one that cannot be used."""
    problem: Text = "Something went wrong. Check the link, and reload the page."
    """For any other refusal."""

    @property
    def in_english(self) -> bool:
        """Whether `language` says so."""
        return self.language.lower().split("-")[0] == "en"

    @model_validator(mode="after")
    def _names_only_what_it_is_given(self) -> Self:
        for name, allowed in PLACEHOLDERS.items():
            if unknown := set(PLACEHOLDER.findall(getattr(self, name))) - allowed:
                known = " and ".join(f"{{{each}}}" for each in sorted(allowed))
                raise ValueError(f"`{name}` cannot show {{{min(unknown)}}}. It can show {known}")
        if "{answer}" not in self.advice:
            raise ValueError("`advice` must hold {answer}, or nobody would see the advice")
        return self


def fitted_instructions(advice: set[str], confidence: bool) -> tuple[list[str], list[Question]]:
    """Our own pages and check, for someone who meets these kinds of `advice`."""
    quiz, parts = Texts().quiz, [_ON_CONFIDENCE] * confidence
    if advice & {"optional", "always"}:
        parts.append(_ON_ADVICE)
    elif "first" in advice:
        quiz, parts = quiz[:1], [*parts, _ON_ADVICE_FIRST]
    else:
        quiz = []
    return ["\n\n".join(parts)] if parts else [], quiz


Words = str | list[str | float]
"""Text, or text and numbers in turn. The page writes numbers as the study's language does."""


def filled(text: str, **values: str | float) -> Words:
    """A text with the values in place of their names in braces."""
    pieces = enumerate(PLACEHOLDER.split(text))
    parts = [values[piece] if index % 2 else piece for index, piece in pieces]
    return "".join(map(str, parts)) if all(isinstance(x, str) for x in parts) else parts
