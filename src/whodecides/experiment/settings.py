"""Settings of the advice experiment in a browser."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from whodecides._support.settings import Count, NoneFromText, Number, Positive, Settings, Whole
from whodecides.advice.settings import AdviserSettings
from whodecides.experiment.questionnaires import ColumnName, Questionnaire
from whodecides.experiment.texts import Name, Question, Text, Texts

MOST_TRIALS = 5000
Points = Annotated[Number, Field(ge=0, le=1e6)]
Milliseconds = Annotated[Whole, Field(ge=0, le=60_000)]
Bound = Annotated[Number, Field(ge=-1e12, le=1e12)]
Advice = Literal["optional", "always", "first", "never"]
Explained = Annotated[bool | ColumnName, Field(union_mode="left_to_right")]
Link = Annotated[str | None, NoneFromText]
_LINKS = ("completion_url", "declined_url", "failed_url", "full_url")


class Scale(Settings):
    """The numbers that people may give, where `answers` is `typed` or `slider`."""

    min: Bound = 0
    """The lowest."""
    max: Bound = 100
    """The highest."""
    step: Annotated[Number, Field(ge=1e-6)] = 1
    """Between one number and the next."""
    min_label: Text | None = None
    """Words at the low end of a slider."""
    max_label: Text | None = None
    """And at the high end."""
    tolerance: Annotated[Annotated[Number, Field(ge=0)] | None, NoneFromText] = None
    """How far from the truth an answer is still right, for feedback and points."""

    def holds(self, number: float) -> bool:
        """Whether a person could give this number."""
        steps = (number - self.min) / self.step
        on_a_step = math.isclose(steps, round(steps), rel_tol=1e-12, abs_tol=1e-6)
        return self.min <= number <= self.max and on_a_step

    @model_validator(mode="after")
    def _has_whole_steps(self) -> Self:
        if self.min >= self.max or not self.holds(self.max):
            raise ValueError("`max` must lie above `min`, by a whole number of `step`s")
        return self


class Condition(Settings):
    """What a condition changes. Whatever it leaves out stays as it is for the whole study."""

    advice: Advice | None = None
    price: Points | None = None
    delay_ms: Milliseconds | None = None
    feedback: bool | None = None
    explanation: Explained | None = None
    adviser: AdviserSettings | None = None
    note: Text | None = None
    instructions: Annotated[list[Text], Field(max_length=20)] | None = None
    quiz: Annotated[list[Question], Field(max_length=20)] | None = None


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
    double_press_ms: Annotated[Whole, Field(ge=0, le=2000)] = 350
    """A press this soon after the last is ignored, as is one in half this time of a new screen."""
    advice: Advice = "optional"
    """Whether people choose to see the advice after their own answer, `always` see it then, see
    it `first` and give one answer, or `never` have an AI."""
    explanation: Explained = False
    """Whether the advice comes with the item's `explanation`. A name such as `example` shows the
    column `explanation_example`."""
    confidence: bool = True
    """Whether people rate their confidence."""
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
    `explanation`, an `adviser` in place of `advice.adviser`, a `note` to show, and its own
    `instructions` and `quiz`."""
    within: dict[Name, Condition] = Field(default={}, max_length=10)
    """Conditions within people, written alike. Each gets an equal block of trials."""
    items: Annotated[str | None, NoneFromText] = None
    """A table of your own items, in place of dots."""
    answers: Literal["options", "typed", "slider"] = "options"
    """How your items are answered. The last two take a number."""
    scale: Scale = Scale()
    image_width: Annotated[Annotated[Count, Field(le=4000)] | None, NoneFromText] = None
    """Of an item's image in CSS pixels, where the window allows. By default the image's own."""
    questionnaires: dict[ColumnName, Questionnaire] = Field(default={}, max_length=20)
    """By name, in the order in which they are asked. Each has `questions`, and may have `when`,
    `intro`, `labels` and `conditions`."""
    quiz_attempts: Annotated[Count, Field(le=100)] = 5
    """Tries at the check of understanding."""
    completion_url: Link = None
    """The link on the last page, such as Prolific's."""
    declined_url: Link = None
    """The link for those who do not consent, or who withdraw."""
    failed_url: Link = None
    """For those who fail the check of understanding."""
    full_url: Link = None
    """For those who find the study full."""
    require_id: Annotated[bool | None, NoneFromText] = None
    """Whether a link must hold an id. By default it must if there is a `completion_url`."""
    max_participants: Annotated[Count, Field(le=20_000)] = 1000
    """People after whom the study is full, less those who failed the check or withdrew."""
    texts: Texts = Texts()

    @property
    def needs_id(self) -> bool:
        """Whether the study recruits by id."""
        return bool(self.completion_url) if self.require_id is None else self.require_id

    def met(self, key: str) -> set[Any]:
        """The values of a setting that conditions may change, among all that anyone meets."""
        for kind in (self.between, self.within):
            values = {getattr(condition, key) for condition in kind.values()}
            if values - {None}:
                return {getattr(self, key) if value is None else value for value in values}
        return {getattr(self, key)}

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for name in _LINKS:
            if (link := getattr(self, name)) and not re.fullmatch(r"https?://\S+", link):
                raise ValueError(f"`{name}` must begin with https://")
        between, within = (
            {key for each in kind.values() for key in each.model_dump(exclude_none=True)} - {"note"}
            for kind in (self.between, self.within)
        )
        if both := between & within:
            raise ValueError(f"both `between` and `within` set `{min(both)}`. Leave it to one")
        if self.items and "adviser" in between | within:
            raise ValueError("your `items` bring their own advice, so no condition sets `adviser`")
        if general := within & {"instructions", "quiz"}:
            raise ValueError(
                f"`{min(general)}` comes before all blocks, so `within` cannot set it. Use `note`"
            )
        for name, questionnaire in self.questionnaires.items():
            if unknown := set(questionnaire.conditions) - set(self.between):
                raise ValueError(
                    f"the questionnaire `{name}` names `{min(unknown)}`, which is no condition "
                    "`between` people"
                )
        return self
