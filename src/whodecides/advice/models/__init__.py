"""The registry of models: by response, then by name."""

from whodecides.advice.models.asking import AdviceModel, AskingModel
from whodecides.advice.models.bandits import BANDITS, Difficulty, Prior, Softmax, Sticky
from whodecides.advice.models.following import AdviceUse, Bayes, Consensus, StayWithAdvice, Trust
from whodecides.advice.models.responses import RESPONSES
from whodecides.advice.models.rivals import Confidence, Constant, Delta, Ibl, Stay
from whodecides.advice.settings import USE_MODEL
from whodecides.inference.model_files import Catalogue

_BUILT_IN: dict[str, tuple[AdviceModel, ...]] = {
    "asking": (Softmax, Difficulty, Constant, Confidence, Stay, Delta, Ibl, Prior, Sticky),
    "switching": (Constant, Confidence, StayWithAdvice, AdviceUse, Trust, Consensus, Bayes),
    "agreement": (Constant, Confidence, StayWithAdvice, Trust),
    "weight": (Constant, Confidence),
}
REGISTRY = {
    response: {m.name: m.predicting(response) for m in _BUILT_IN.get(response, (Constant,))}
    for response in RESPONSES
}
FITTED_MODELS = REGISTRY["asking"]
"""All but `basic`, under which a single unexpected choice has no likelihood."""
MODELS = BANDITS | FITTED_MODELS
"""The built-in models of asking, by name."""
BESIDE_ASKING = {USE_MODEL: REGISTRY["switching"][USE_MODEL]}
CATALOGUE = Catalogue(AskingModel, REGISTRY, {"asking": BESIDE_ASKING})
