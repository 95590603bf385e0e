"""Boosted quantiles of an outcome whose spread is about 1 everywhere.

LightGBM's own quantile loss sorts every leaf in every round. Here a leaf takes a Newton step instead, with the
outcomes' overall density at that quantile as the curvature, which is several times quicker.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from railcast import parallel
from railcast.methods.boosting import BoostedTrees, lightgbm, parameters
from railcast.storable import storable

# The density is measured between the quantiles so far either side of a level. A wider gap would make steps overshoot.
REACH, WIDEST_GAP = 0.05, 2.0


@storable("quantile-trees")
@dataclass(frozen=True)
class QuantileTrees:
    """For each level, the overall quantile and the trees that move it."""

    starts: np.ndarray
    trees: list[BoostedTrees]

    def predict(self, x: np.ndarray) -> np.ndarray:
        """A row for each level."""
        return self.starts[:, None] + [trees.predict(x) for trees in self.trees]


def fit_quantile_trees(
    x: np.ndarray,
    y: np.ndarray,
    levels: Sequence[float],
    rounds: int,
    *,
    weight: np.ndarray,
    categorical: Sequence[int] = (),
    seed: int = 0,
    **own: Any,
) -> QuantileTrees:
    """`levels` lie at least REACH from 0 and 1. Further keywords are LightGBM's own."""
    settings = parameters(0, seed, own | {"objective": "none", "feature_pre_filter": False})
    data = lightgbm().Dataset(x, categorical_feature=list(categorical), params=settings).construct()
    around = np.add.outer([-REACH, 0, REACH], levels).clip(0, 1)
    below, starts, above = np.quantile(y, around, weights=weight, method="inverted_cdf")
    weight = weight.astype(np.float32)

    def boosted(index: int) -> BoostedTrees:
        left, booster = y - starts[index], lightgbm().Booster(settings, data)
        curvature = weight * np.float32(2 * REACH / np.clip(above[index] - below[index], 1e-6, WIDEST_GAP))
        for _ in range(rounds):
            booster.update(fobj=lambda score, _: (weight * ((score > left) - np.float32(levels[index])), curvature))
        return BoostedTrees.of(booster)

    return QuantileTrees(starts, parallel.map(boosted, range(len(levels)), local=True))
