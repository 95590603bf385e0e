"""Inputs as smoothed ranks, which keeps their order and tames long tails and codes such as 99."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from railcast.storable import storable

KNOTS = 33
FIT_ROWS = 20_000


@storable("ranks")
@dataclass(frozen=True)
class Ranks:
    """Each column's `knots` and the standardised rank at each. Beyond the outer knots the rank stays level."""

    knots: np.ndarray
    levels: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray) -> Self:
        ordered = np.sort(x[:: len(x) // FIT_ROWS + 1].T, axis=1)
        knots = ordered[:, np.linspace(0, ordered.shape[1] - 1, KNOTS).astype(int)].astype(float)
        levels = np.zeros_like(knots)
        for column, own, level in zip(ordered, knots, levels, strict=True):
            middle = (np.searchsorted(column, own, "left") + np.searchsorted(column, own, "right")) / 2
            ranks = np.interp(column, own, middle)
            level[:] = (middle - ranks.mean()) / (ranks.std() if own[0] < own[-1] else np.inf)
        return cls(knots, levels)

    def apply(self, x: np.ndarray) -> np.ndarray:
        ranks = np.empty(x.shape, order="F")
        for index, (knots, levels) in enumerate(zip(self.knots, self.levels, strict=True)):
            ranks[:, index] = np.interp(x[:, index], knots, levels)
        return ranks
