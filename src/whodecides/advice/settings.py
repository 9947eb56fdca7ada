"""Settings of the advice study, and of the AI that gives advice."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from whodecides._support.settings import (
    MEMORY_LIMIT_MB,
    Count,
    NoneFromText,
    Number,
    Positive,
    Probability,
    Settings,
    Whole,
)

PAPER_MODELS = ("basic", "softmax", "difficulty")
MB_PER_TRIAL = 1.1e-3
"""Peak memory for each simulated trial, in the job that holds the tables of all the models."""

_OBSERVER = ("perceptual_noise", "medium_confidence", "high_confidence")
_AI_ARM = ("ai_prior_right", "ai_prior_wrong", "tail", "unasked_trials", "asks_when_higher")
_OWN_ARM = ("own_prior_right", "own_prior_wrong")
_RASCH = ("ability_mean", "ability_sd", "ability_grid")
_DIFFICULTY = ("difficulty_scale", "difficulty_offset", "difficulty_from")
_USE = ("advice_use", "use_bias", "use_confidence", "use_belief")
_SESSION = ("max_coherence", "adviser", "replay", "lapse", *_OBSERVER, *_AI_ARM, *_USE)
_SAMPLER = ("ability_method", "ability_draws")

SIMULATION_KEYS = {
    "basic": (*_SESSION, *_OWN_ARM, "cost"),
    "basic_no_cost": (*_SESSION, *_OWN_ARM),
    "softmax": (*_SESSION, *_OWN_ARM, "cost", "temperature"),
    "difficulty": (*_SESSION, *_RASCH, *_DIFFICULTY, *_SAMPLER, "cost", "temperature"),
}
"""The settings that each simulated table depends on, besides its stimuli."""
PRIOR_KEYS = (*_AI_ARM, *_OWN_ARM, *_RASCH, *_DIFFICULTY)
BELIEF_KEYS = ("max_coherence", *_OBSERVER, *PRIOR_KEYS)
"""The settings that a fit holds fixed."""
USE_MODEL = "advice_use"
"""The model of switching that is fitted beside those of asking, and that the simulator uses."""


class AdviserSettings(Settings):
    """The AI that gives advice."""

    scale: Positive = 0.1455
    """The AI is right with probability Φ(|coherence| / scale). The default gives 81 % overall."""
    accuracy: Annotated[Probability | None, NoneFromText] = None
    """An overall accuracy to reach, in place of `scale`."""
    with_coherence: Literal["rises", "falls", "flat"] = "rises"
    """How accuracy changes as the motion gets clearer. The paper prints that it falls."""
    bad_spell: Literal["never", "early", "late"] = "never"
    """Whether the AI opens or closes its session, or its block, with a run of poor advice."""
    bad_spell_trials: Count = 10
    """The length of that run."""
    bad_spell_accuracy: Probability = 0.5
    """The AI's accuracy during it."""


class KinematogramSettings(Settings):
    """The moving dots. The paper gives only the duration."""

    dots: Annotated[Count, Field(le=10_000)] = 500
    """Dots in the square field."""
    duration_ms: Annotated[Positive, Field(le=10_000)] = 500
    """How long they are shown."""
    frame_rate: Annotated[Positive, Field(le=240)] = 60
    """Frames a second."""
    speed: Positive = 0.6
    """Widths of the field that a dot covers in a second."""

    @property
    def frames(self) -> int:
        return round(self.duration_ms * self.frame_rate / 1000)

    @model_validator(mode="after")
    def _shows_motion(self) -> Self:
        if self.frames < 2:
            raise ValueError("motion needs two frames. Raise `duration_ms` or `frame_rate`")
        if self.speed / self.frame_rate >= 0.5:
            raise ValueError("dots would jump half the field between frames. Lower `speed`")
        return self


class AdviceSettings(Settings):
    """Asking an AI for advice (Kumar et al. 2021)."""

    participants: Count = 40
    """Simulated people for each model."""
    trials: Annotated[Count, Field(le=100_000)] = 240
    """Trials for each person."""
    max_coherence: Annotated[Positive, Field(le=1)] = 0.3
    """Coherence is uniform between minus and plus this."""
    perceptual_noise: Positive = 0.2
    """SD of the percept around the coherence. 0.2895 gives the real people's 69 % right."""
    medium_confidence: Positive = 0.06
    """The size of percept at which confidence turns from low to medium."""
    high_confidence: Positive = 0.16
    """The size of percept at which it turns high."""
    own_prior_right: Positive = 7
    """α of the Beta prior on one's own accuracy."""
    own_prior_wrong: Positive = 4
    """β of that prior."""
    ai_prior_right: Positive = 0.1
    """γ of the Beta prior on the AI's accuracy."""
    ai_prior_wrong: Positive = 0.1
    """δ of that prior."""
    tail: Annotated[Number, Field(gt=0, lt=1)] = 0.1
    """λ. An upper confidence bound is the 1 − λ quantile of a belief."""
    cost: Number = 0.1
    """c, the cost of asking, where a right answer is worth 1. Below zero it is a liking."""
    temperature: Positive = 0.01
    """τ of `softmax` and `difficulty`."""
    lapse: Probability = 0
    """The share of trials on which a simulated person tosses a coin over asking."""
    difficulty_scale: Positive = 0.02
    """k in the felt difficulty d = k / (|percept| + ε)."""
    difficulty_offset: Positive = 0.001
    """ε in that formula."""
    ability_mean: Annotated[Number, Field(ge=-10, le=10)] = 0.617
    """Mean of the normal prior on the Rasch ability θ. The default is the logit of Beta(7, 4)."""
    ability_sd: Annotated[Number, Field(ge=0.05, le=5)] = 0.661
    """SD of that prior."""
    ability_method: Literal["quadrature", "nuts"] = "quadrature"
    """How θ's posterior is found. PyMC's NUTS is slow: see docs/advice.md."""
    ability_grid: Annotated[Whole, Field(ge=101, le=20_001)] = 401
    """Points of the quadrature."""
    ability_draws: Annotated[Whole, Field(ge=100, le=20_000)] = 1000
    """Draws of NUTS for each trial's posterior."""
    asks_when_higher: Literal["ai", "self"] = "ai"
    """Whose higher bound leads to asking: `ai` as in the prose, `self` as Eqs 2, 3 and 7 print."""
    unasked_trials: Literal["ignored", "failures"] = "ignored"
    """What a trial without advice says about the AI. Eq 1 as printed counts it as a failure."""
    difficulty_from: Literal["magnitude", "signed"] = "magnitude"
    """Whether felt difficulty takes the percept's size, or its signed value as printed."""
    advice_use: Literal["follow", "weigh"] = "follow"
    """Always follow advice that disagrees, or weigh it by the next three settings, which
    `whodecides fit` estimates."""
    use_bias: Number = 1
    """Log-odds of switching to the advice, at middling confidence and an even belief in the AI."""
    use_confidence: Number = -1
    """Change in those log-odds from middling to the highest confidence."""
    use_belief: Number = 1
    """Change in them from an even belief to a belief that the AI is always right."""
    empirical: Annotated[str | None, NoneFromText] = None
    """A trial table of real people, drawn in place of the published summaries."""
    replay: bool = False
    """Give the models the coherences and outcomes of `empirical`, in place of simulated ones."""
    adviser: AdviserSettings = AdviserSettings()
    kinematogram: KinematogramSettings = KinematogramSettings()

    @property
    def beliefs(self) -> dict[str, Any]:
        """The settings that a fit depends on."""
        return self.model_dump(include=set(BELIEF_KEYS))

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.medium_confidence >= self.high_confidence:
            raise ValueError("`medium_confidence` must be below `high_confidence`")
        if self.replay and not self.empirical:
            raise ValueError("`replay` needs a trial table in `empirical`")
        if self.ability_method == "nuts" and self.trials > 2000:
            raise ValueError("NUTS needs memory in the square of `trials`. Use 2,000 at most")
        refuse_too_many_trials(self.participants * self.trials)
        return self


def refuse_too_many_trials(trials: int, mb_per_trial: float = MB_PER_TRIAL) -> None:
    most = int(MEMORY_LIMIT_MB / mb_per_trial)
    if trials > most:
        raise ValueError(
            f"`participants` × `trials` would need over {MEMORY_LIMIT_MB // 1000} GB in one job. "
            f"Keep it under {most:,}"
        )
