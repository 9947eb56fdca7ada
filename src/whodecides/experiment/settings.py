"""Settings of the advice experiment in a browser."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from whodecides._support.settings import Count, NoneFromText, Number, Positive, Settings, Whole
from whodecides.advice.settings import AdviserSettings


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("YAML reads a bare yes, no, on or off as true or false. Put it in quotes")
    return str(value) if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(_as_text), Field(min_length=1, max_length=20_000)]
Name = Annotated[str, BeforeValidator(_as_text), Field(min_length=1, max_length=60)]
MOST_TRIALS = 5000
Points = Annotated[Number, Field(ge=0, le=1e6)]
Milliseconds = Annotated[Whole, Field(ge=0, le=60_000)]
Advice = Literal["optional", "always"]
MOST_OPTIONS = 9
"""Each has a key from 1 to 9."""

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


class Texts(Settings):
    """Every word that a participant sees. An empty line starts a paragraph; nothing is markup."""

    language: Annotated[str, BeforeValidator(_as_text), Field(pattern=r"^[A-Za-z0-9-]{2,20}$")] = (
        "en"
    )
    """The language's code, for screen readers."""
    direction: Literal["ltr", "rtl"] = "ltr"
    """Of the script."""
    title: Text = "Deciding with an AI"
    """Of the page."""
    consent: Text = (
        "In this study you make simple decisions, with advice from a computer program. We record "
        "your answers and their timing under your participant id. Taking part is voluntary, and "
        "you can stop at any time by closing the page."
    )
    """Replace it with the text that your ethics board approved."""
    agree: Text = "I agree to take part"
    """The button that consents."""
    decline: Text = "I do not agree"
    """The button that does not."""
    declined: Text = "Nothing was recorded. You can close this page."
    """Shown after that."""
    dots_task: Text = (
        "On each trial, look at the cross. Dots then move for a moment. Most move at random, and "
        "some move together. Decide whether they drift to the left or to the right."
    )
    """The first page of instructions, for dots."""
    items_task: Text = "On each trial you see an item. Choose the answer that you think is right."
    """The same, for your own items."""
    instructions: list[Text] = Field(
        max_length=20,
        default=[
            "After you answer, say how confident you are.\n\nAn AI also gives an answer. It can be "
            "right or wrong. When you see its advice, you give a final answer, and that one counts."
        ],
    )
    """The further pages."""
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
    practice: Text = "First some practice, with a practice AI. These trials do not count."
    """Before the practice."""
    start: Text = "Now the study begins."
    """Before the first trial."""
    new_block: Text = "A new part begins. Please read its rules."
    """Before each further condition within people."""
    optional_rule: Text = "On each trial, you choose whether to ask the AI."
    """The rule of a block with optional advice."""
    always_rule: Text = "You see the AI's advice on every trial."
    """The rule of one without the choice."""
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
    debrief: Text = (
        "Thank you. Your answers are saved.\n\nWe study when people ask for advice, and how they "
        "use it. The advice was prepared in advance, and was sometimes wrong."
    )
    """The last page."""
    total: Text = "Your points: {points}"
    """On it, in a study with a price."""
    finish: Text = "Complete the study"
    """The link to `completion_url`."""
    offline: Text = "No connection. Trying again…"
    """While the server cannot be reached."""
    elsewhere: Text = "This id has already started the study in another browser. Continue there."
    """For a second session of one id."""
    full: Text = "This study is full."
    """Past `max_participants`."""
    problem: Text = "Something went wrong. Check the link, and reload the page."
    """For any other refusal."""

    @model_validator(mode="after")
    def _names_only_what_it_is_given(self) -> Self:
        for name, allowed in PLACEHOLDERS.items():
            if unknown := set(PLACEHOLDER.findall(getattr(self, name))) - allowed:
                known = " and ".join(f"{{{each}}}" for each in sorted(allowed))
                raise ValueError(f"`{name}` cannot show {{{min(unknown)}}}. It can show {known}")
        if "{answer}" not in self.advice:
            raise ValueError("`advice` must hold {answer}, or nobody would see the advice")
        return self


class Condition(Settings):
    """What a condition changes. Whatever it leaves out stays as it is for the whole study."""

    advice: Advice | None = None
    price: Points | None = None
    delay_ms: Milliseconds | None = None
    feedback: bool | None = None
    adviser: AdviserSettings | None = None
    note: Text | None = None


class ExperimentSettings(Settings):
    """The advice task in a browser. Its dots and its AI are those of `advice`."""

    trials: Annotated[Annotated[Count, Field(le=MOST_TRIALS)] | None, NoneFromText] = None
    """Trials for each person. By default `advice.trials`, or all your items if they are fewer."""
    practice_trials: Annotated[Whole, Field(ge=0, le=100)] = 6
    """Trials that do not count."""
    practice_coherence: Annotated[Positive, Field(le=1)] = 0.6
    """The greatest coherence in practice."""
    break_every: Annotated[Whole, Field(ge=0)] = 60
    """Trials between breaks, or 0 for none."""
    fixation_ms: Milliseconds = 500
    """How long the cross is shown."""
    feedback_ms: Milliseconds = 1200
    """How long feedback is shown."""
    advice: Advice = "optional"
    """Whether people choose to see the advice."""
    price: Points = 0
    """Points that asking costs. Points are shown only in a study with a price."""
    reward: Points = 10
    """Points for a right final answer."""
    delay_ms: Milliseconds = 0
    """How long the advice takes to arrive."""
    feedback: bool = True
    """Whether the right answer is shown after each trial."""
    between: dict[Name, Condition] = Field(default={}, max_length=20)
    """Conditions between people, by name. Each may set `advice`, `price`, `delay_ms`, `feedback`,
    an `adviser` in place of `advice.adviser`, and a `note` to show."""
    within: dict[Name, Condition] = Field(default={}, max_length=10)
    """Conditions within people, written alike. Each gets an equal block of trials."""
    items: Annotated[str | None, NoneFromText] = None
    """A table of your own items, in place of dots."""
    quiz_attempts: Annotated[Count, Field(le=100)] = 5
    """Tries at the check of understanding."""
    completion_url: Annotated[str | None, NoneFromText] = None
    """The link on the last page, such as Prolific's."""
    max_participants: Annotated[Count, Field(le=20_000)] = 1000
    """Sessions after which the study is full."""
    texts: Texts = Texts()

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.completion_url and not re.fullmatch(r"https?://\S+", self.completion_url):
            raise ValueError("`completion_url` must begin with https://")
        between, within = (
            {key for each in kind.values() for key in each.model_dump(exclude_none=True)} - {"note"}
            for kind in (self.between, self.within)
        )
        if both := between & within:
            raise ValueError(f"both `between` and `within` set `{min(both)}`. Leave it to one")
        if self.items and "adviser" in between | within:
            raise ValueError("your `items` bring their own advice, so no condition sets `adviser`")
        return self
