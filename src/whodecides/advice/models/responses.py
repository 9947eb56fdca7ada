"""The responses that models of advice predict. A new one is a `Response`, and an entry here."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import betaincinv, expit, gammaln, log_expit

from whodecides._support.arrays import Flags, Floats, Values
from whodecides.inference.model import CognitiveModel, Parameter, Response
from whodecides.trials import responses

AFTER_ADVICE = ("final", "final_correct", "final_confidence")
_WITH_ADVICE = ("asked", "advice", "advice_correct", "advice_confidence")


class WeightOfAdvice(Response):
    """Keeping, adopting and compromising, all moved by one log-odds z.

    People stay put with chance σ(keeping − z), and a share `away` of those move the wrong way.
    The rest go all the way with chance σ(adopting + z), and a share `overshoot` of those go past.
    Everyone else compromises, by a Beta weight with mean σ(z) and the given `precision`.
    """

    is_binary = False
    likelihood = (
        "a mixture: keeping the estimate with chance σ(keeping − z), else adopting the advice with "
        "chance σ(adopting + z), and else a Beta weight with mean σ(z) and the given precision. "
        "Shares `away` and `overshoot` of the first two went the wrong way and past the advice"
    )

    def statistics(self, observed: Floats) -> list[Floats]:
        """Which of the five outcomes it was, and the logarithms that a Beta density needs."""
        between = (observed > 0) & (observed < 1)
        share = np.where(between, observed, 0.5)
        kinds = [observed < 0, observed == 0, between, observed == 1, observed > 1]
        return [*(kind.astype(float) for kind in kinds), np.log(share), np.log1p(-share)]

    def mean(self, log_odds: Sequence[Any], values: Values) -> Any:
        """Of the weight clipped to 0–1."""
        z = _average(log_odds)
        adopts = expit(values["adopting"] + z)
        return expit(z - values["keeping"]) * (adopts + (1 - adopts) * expit(z))

    def log_likelihood(self, log_odds: Sequence[Any], seen: Sequence[Any], values: Values) -> Any:
        away, kept, between, adopted, past, log_share, log_rest = seen
        z, stayed, whole = _average(log_odds), away + kept, adopted + past
        total = log_expit((2 * stayed - 1) * (values["keeping"] - z))
        total = total + (1 - stayed) * log_expit((2 * whole - 1) * (values["adopting"] + z))
        total = total + away * np.log(values["away"]) + kept * np.log(1 - values["away"])
        total = total + past * np.log(values["overshoot"])
        total = total + adopted * np.log(1 - values["overshoot"])
        a, b = values["precision"] * expit(z), values["precision"] * expit(-z)
        norm = gammaln(values["precision"]) - gammaln(a) - gammaln(b)
        return total + between * (norm + (a - 1) * log_share + (b - 1) * log_rest)

    def measured(self, observed: Floats) -> Floats:
        return np.clip(observed, 0, 1)

    def shares(self, measured: Floats) -> dict[str, Flags]:
        return {"kept or moved away": measured == 0, "adopted or overshot": measured == 1}

    def draw(self, learner: CognitiveModel, trial: Any, luck: Floats) -> Floats:
        """A weight from one uniform draw. How far outside 0–1 it lies is not modelled."""
        z, values = learner.log_odds(trial).mean(axis=0), learner.values
        stays = expit(values["keeping"] - z)
        adopts = (1 - stays) * expit(values["adopting"] + z)
        place = np.clip((luck - stays) / np.maximum(1 - stays - adopts, 1e-12), 0, 1)
        share = betaincinv(values["precision"] * expit(z), values["precision"] * expit(-z), place)
        limits = [stays * values["away"], stays, 1 - adopts, 1 - adopts * values["overshoot"]]
        outcomes = [-0.25, 0, np.clip(share, 1e-6, 1 - 1e-6), 1]
        return np.select([luck < limit for limit in limits], outcomes, 1.25)


def _average(log_odds: Sequence[Any]) -> Any:
    return sum(log_odds) * (1 / len(log_odds))


def _from_trials(name: str) -> dict[str, Any]:
    return {
        "name": name,
        "observe": responses.RESPONSES[name],
        "why_absent": partial(responses.why_absent, name),
        "consequences": (*_WITH_ADVICE, *AFTER_ADVICE) if name == "asking" else AFTER_ADVICE,
    }


_ALL = (
    Response(
        **_from_trials("asking"),
        title="Who asked the AI, and why",
        measure="chance of asking",
        rate="ask rate",
        parameters={"lapse": Parameter(0.01, spread=0, scale="logit")},
    ),
    Response(
        **_from_trials("switching"),
        title="Who switched to the advice, and why",
        measure="chance of switching",
        rate="switch rate",
    ),
    Response(
        **_from_trials("agreement"),
        title="Who agreed with the advice, and why",
        measure="chance of agreeing",
        rate="agreement rate",
        caution="Agreement is not reliance. People may have given the adviser's answer without "
        "the adviser.",
    ),
    WeightOfAdvice(
        **_from_trials("weight"),
        title="How far people moved towards the advice",
        measure="weight of advice",
        rate="mean weight",
        parameters={
            "keeping": Parameter(-0.5),
            "adopting": Parameter(-0.5),
            "precision": Parameter(4, uncertainty=1, spread=0, scale="log"),
            "away": Parameter(0.25, spread=0, scale="logit"),
            "overshoot": Parameter(0.25, spread=0, scale="logit"),
        },
    ),
    Response(
        **_from_trials("accuracy"),
        title="When the final answer was right",
        measure="chance of a right answer",
        rate="accuracy",
    ),
)
RESPONSES = {response.name: response for response in _ALL}
