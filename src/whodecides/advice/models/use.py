"""How advice is used once it is seen: whether a person gives up their answer for the AI's."""

from collections.abc import Sequence
from typing import Any, ClassVar

from whodecides.advice.arrays import Floats, Values
from whodecides.advice.models.asking import AskingModel, Outcome, Trial
from whodecides.advice.models.beliefs import ai_belief
from whodecides.advice.models.parameters import Parameter


class AdviceUse(AskingModel):
    """Switches to advice that disagrees, by one's confidence and one's belief in the AI."""

    name = "advice_use"
    response = "switching"
    parameters: ClassVar[dict[str, Parameter]] = {
        "use_bias": Parameter(0, uncertainty=2),
        "use_confidence": Parameter(0, spread=0.5),
        "use_belief": Parameter(0, spread=0.5),
    }

    def start(self) -> None:
        self.ai = ai_belief(self.people, self.values)

    def cues(self, trial: Trial) -> Sequence[Floats]:
        return [trial.sureness, 2 * self.ai.mean() - 1]

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        return [values["use_bias"], values["use_confidence"], values["use_belief"]]

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        self.ai.update(outcome.advice_correct)

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        return {"ai_mean": self.ai.mean(), "sureness": trial.sureness}
