"""Putting inputs on one scale, for methods that measure distances between rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from railcast.storable import storable


@storable("scaling")
@dataclass(frozen=True)
class Scaling:
    """Each column less its centre, over its spread. A missing value becomes the centre."""

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray, standardise: bool = True) -> Self:
        """The columns' means and standard deviations. Unless `standardise`, they keep their own units."""
        known = np.maximum((~np.isnan(x)).sum(axis=0), 1)
        centre = np.nansum(x, axis=0, dtype=float) / known
        spread = np.sqrt(np.nansum((x - centre) ** 2, axis=0) / known)
        varies = spread > 1e-12 * np.abs(centre)
        return cls(centre, np.where(varies & standardise, spread, 1.0))

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.nan_to_num((x - self.centre) / self.spread)


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """From each row of `a` to each row of `b`."""
    distances = a @ (-2 * b.T)
    distances += (a * a).sum(axis=1)[:, None]
    distances += (b * b).sum(axis=1)
    return distances.clip(0, out=distances)
