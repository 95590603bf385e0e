"""A scale for load factors on which effects add up."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from railcast.storable import storable

# Some of the plain scale is kept, so that loads far from the crowd keep their distance.
LINEAR_SHARE = 0.15


@storable("occupancy-scale")
@dataclass(frozen=True)
class Scale:
    """From load factors to scores that are nearly normal. Loads crowd just under full, where this spreads them."""

    loads: np.ndarray
    scores: np.ndarray

    @classmethod
    def fit(cls, loads: np.ndarray) -> "Scale":
        levels = np.linspace(0.005, 0.995, 41)
        knots, index = np.unique(np.quantile(loads, levels), return_inverse=True)
        normal = np.bincount(index, [NormalDist().inv_cdf(level) for level in levels]) / np.bincount(index)
        spread = max(float(loads.std()), 1e-6)
        scores = (1 - LINEAR_SHARE) * normal + LINEAR_SHARE * (knots - loads.mean()) / spread
        # Beyond what was seen the scale runs straight on, so that a forecast can leave the range of the past.
        far = np.array([-1e3, 1e3])
        return cls(
            np.sort([*knots, *(knots[[0, -1]] + far * spread / 2)]), np.sort([*scores, *(scores[[0, -1]] + far)])
        )

    def score(self, loads: np.ndarray) -> np.ndarray:
        return np.interp(loads, self.loads, self.scores)

    def load(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.scores, self.loads).clip(0)
