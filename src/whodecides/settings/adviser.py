"""Settings of the AI that gives advice."""

from typing import Annotated, Literal

from whodecides.settings.base import Count, NoneFromText, Positive, Probability, Settings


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
