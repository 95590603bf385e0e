"""The choice models. A new one is a file here and a line in MODELS."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from railcast.choice.cases import Cases
from railcast.choice.inputs import Inputs, InputSettings
from railcast.choice.models import blend, classifiers, constant, logit


class Predictor(Protocol):
    def probabilities(self, inputs: Inputs, cases: Cases) -> np.ndarray:
        """One for each row of the cases."""


@runtime_checkable
class Uncertain(Protocol):
    """A predictor that can answer what-if questions."""

    @property
    def degrees_of_freedom(self) -> float: ...

    def deviations(self, inputs: Inputs, cases: Cases) -> np.ndarray:
        """Columns of changes in the rows' probabilities. For any sum over rows, their squares add to its variance."""


@dataclass(frozen=True)
class Kind:
    settings: InputSettings
    fit: Callable[[Inputs, Cases, Any, int], Predictor]


MODELS = {
    "default": Kind(blend.BlendSettings(), blend.fit),
    "forest": Kind(classifiers.ForestSettings(), classifiers.fit),
    "logit": Kind(logit.LogitSettings(), logit.fit),
    "knn": Kind(classifiers.NeighbourSettings(), classifiers.fit),
    "svm": Kind(classifiers.KernelSettings(), classifiers.fit),
    "constant": Kind(InputSettings(), constant.fit),
}
