"""The naive answer: every traveller splits among the options on offer by their overall shares."""

from dataclasses import dataclass

import numpy as np

from railcast.choice.cases import Cases
from railcast.choice.inputs import Inputs, InputSettings
from railcast.methods.logit import fit_logit
from railcast.storable import storable

# Keeps an option that nobody chose just possible.
PENALTY = 0.01


@storable("choice-constant")
@dataclass(frozen=True)
class ConstantShares:
    constants: np.ndarray

    def probabilities(self, inputs: Inputs, cases: Cases) -> np.ndarray:
        return cases.sets.probabilities(inputs.membership(cases) @ self.constants)


def fit(inputs: Inputs, cases: Cases, settings: InputSettings, seed: int) -> ConstantShares:
    """A logit with constants alone, which allows for how often each option was on offer."""
    penalty = np.full(len(inputs.options), PENALTY)
    return ConstantShares(fit_logit(inputs.membership(cases), cases.chosen, cases.sets, penalty))
