"""Nearest neighbours, kept as the rows themselves."""

from dataclasses import dataclass

import numpy as np

from railcast import parallel
from railcast.methods.scaling import Scaling
from railcast.storable import storable


@storable("neighbours")
@dataclass(frozen=True)
class Neighbours:
    """`points` are the scaled training rows; `outcomes` has a number, or a row of numbers, for each."""

    scaling: Scaling
    points: np.ndarray
    outcomes: np.ndarray
    k: int

    def predict(self, x: np.ndarray) -> np.ndarray:
        """The mean outcome of each row's neighbours. With `np.eye(classes)[codes]` as outcomes, their votes' shares."""
        return self.outcomes[self.nearest(x)].mean(axis=1)

    def nearest(self, x: np.ndarray) -> np.ndarray:
        """For each row, the positions of its k nearest training rows by Euclidean distance, nearest first."""
        from sklearn.neighbors import NearestNeighbors

        if not len(x):
            return np.empty((0, self.k), dtype=int)
        index = NearestNeighbors(n_neighbors=self.k, n_jobs=parallel.threads()).fit(self.points)
        return index.kneighbors(self.scaling.apply(x), return_distance=False)


def fit_neighbours(x: np.ndarray, y: np.ndarray, *, k: int = 5, standardise: bool = True) -> Neighbours:
    """Remember the rows. Unless `standardise`, the caller's own scale of each input decides how much it counts."""
    scaling = Scaling.fit(x, standardise)
    return Neighbours(scaling, scaling.apply(x), np.asarray(y, dtype=float), min(k, len(x)))
