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
        # Equal rows, such as a train's days, are searched as one place and then counted out in their order.
        fingerprint = np.einsum("ij,j->i", self.points, np.random.default_rng(0).random(self.points.shape[1]))
        order = np.argsort(fingerprint, kind="stable")
        _, first, counts = np.unique(fingerprint[order], return_index=True, return_counts=True)
        index = NearestNeighbors(n_neighbors=min(self.k, len(first)), n_jobs=parallel.threads())
        places = index.fit(self.points[order[first]]).kneighbors(self.scaling.apply(x), return_distance=False)
        taken = np.diff(counts[places].cumsum(axis=1).clip(max=self.k), prepend=0).ravel()
        starts = np.repeat(first[places].ravel() - taken.cumsum() + taken, taken)
        return order[starts + np.arange(len(starts))].reshape(len(x), self.k)


def fit_neighbours(x: np.ndarray, y: np.ndarray, *, k: int = 5, standardise: bool = True) -> Neighbours:
    """Remember the rows. Unless `standardise`, the caller's own scale of each input decides how much it counts."""
    scaling = Scaling.fit(x, standardise)
    return Neighbours(scaling, scaling.apply(x), np.asarray(y, dtype=float), min(k, len(x)))
