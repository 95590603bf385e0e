"""The choice models. A new one is a file here and a line in MODELS."""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np

from railcast.choice.cases import Cases
from railcast.choice.inputs import Inputs, InputSettings
from railcast.choice.models import blend, classifiers, constant, logit
from railcast.settings import Recipe


class Predictor(Protocol):
    def probabilities(self, inputs: Inputs, cases: Cases) -> np.ndarray:
        """One for each row of the cases."""


@runtime_checkable
class Uncertain(Protocol):
    """A predictor that can answer what-if questions."""

    @property
    def degrees_of_freedom(self) -> float: ...

    def with_deviations(self, inputs: Inputs, cases: Cases) -> tuple[np.ndarray, np.ndarray]:
        """The rows' probabilities, and columns of changes in them whose squares add to any sum's variance."""


MODELS: dict[str, Recipe[Callable[[Inputs, Cases, Any, int], Predictor]]] = {
    "default": Recipe(blend.fit, blend.BlendSettings()),
    "forest": Recipe(classifiers.fit, classifiers.ForestSettings()),
    "logit": Recipe(logit.fit, logit.LogitSettings()),
    "knn": Recipe(classifiers.fit, classifiers.NeighbourSettings()),
    "svm": Recipe(classifiers.fit, classifiers.KernelSettings()),
    "constant": Recipe(constant.fit, InputSettings()),
}
BASELINES = ("constant",)
