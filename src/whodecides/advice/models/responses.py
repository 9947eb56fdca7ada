"""What a model predicts, and how its log-odds become the chance of each response.

`log_odds` is a sequence with one entry for each equally likely value of the unseen percept. The
likelihoods use NumPy's arithmetic alone, so they serve arrays and the compiled fit alike.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import betaincinv, expit, gammaln, log_expit

from whodecides._support.arrays import Floats, Values
from whodecides.advice.models.parameters import LAPSE, Parameter

_AFTER_ADVICE = ("final", "final_correct", "final_confidence")
_WITH_ADVICE = ("asked", "advice", "advice_correct", "advice_confidence")


@dataclass(frozen=True)
class Response:
    """A yes or a no."""

    name: str
    measure: str
    """What its mean is called in a sentence."""
    rate: str
    """What that mean is called in the table of predictive checks."""
    consequences: tuple[str, ...] = _AFTER_ADVICE
    """Columns that the response itself determines, and that therefore cannot predict it."""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    """Those that every model of it has, besides its own."""

    def statistics(self, observed: Floats) -> list[Floats]:
        """All that the likelihood needs of the responses."""
        return [2 * observed - 1]

    def mean(self, log_odds: Sequence[Any], values: Values) -> Any:
        chance = sum(map(expit, log_odds)) * (1 / len(log_odds))
        return chance + values["lapse"] * (0.5 - chance)

    def log_likelihood(self, log_odds: Sequence[Any], seen: Sequence[Any], values: Values) -> Any:
        return np.log(self.mean([seen[0] * each for each in log_odds], values))


class WeightOfAdvice(Response):
    """Keeping, adopting and compromising, all moved by one log-odds z.

    People stay put with chance σ(keeping − z), and a share `away` of those move the wrong way.
    The rest go all the way with chance σ(adopting + z), and a share `overshoot` of those go past.
    Everyone else compromises, by a Beta weight with mean σ(z) and the given `precision`.
    """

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

    def draw(self, log_odds: Floats, values: Values, luck: Floats) -> Floats:
        """A weight from one uniform draw. How far outside 0–1 it lies is not modelled."""
        z = log_odds.mean(axis=0)
        stays = expit(values["keeping"] - z)
        adopts = (1 - stays) * expit(values["adopting"] + z)
        place = np.clip((luck - stays) / np.maximum(1 - stays - adopts, 1e-12), 0, 1)
        share = betaincinv(values["precision"] * expit(z), values["precision"] * expit(-z), place)
        limits = [stays * values["away"], stays, 1 - adopts, 1 - adopts * values["overshoot"]]
        outcomes = [-0.25, 0, np.clip(share, 1e-6, 1 - 1e-6), 1]
        return np.select([luck < limit for limit in limits], outcomes, 1.25)


def _average(log_odds: Sequence[Any]) -> Any:
    return sum(log_odds) * (1 / len(log_odds))


RESPONSES = {
    response.name: response
    for response in (
        Response(
            "asking",
            "chance of asking",
            "ask rate",
            (*_WITH_ADVICE, *_AFTER_ADVICE),
            {"lapse": LAPSE},
        ),
        Response("switching", "chance of switching", "switch rate"),
        Response("agreement", "chance of agreeing", "agreement rate"),
        WeightOfAdvice(
            "weight",
            "weight of advice",
            "mean weight",
            parameters={
                "keeping": Parameter(-0.5),
                "adopting": Parameter(-0.5),
                "precision": Parameter(4, uncertainty=1, spread=0, scale="log"),
                "away": Parameter(0.25, spread=0, scale="logit"),
                "overshoot": Parameter(0.25, spread=0, scale="logit"),
            },
        ),
        Response("accuracy", "chance of a right answer", "accuracy"),
    )
}
