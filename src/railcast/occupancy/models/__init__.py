"""The models of load factor, by name."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import polars as pl

from railcast.occupancy.models import knn, median, structural
from railcast.settings import Recipe


class Predictor(Protocol):
    def quantiles(self, days: pl.DataFrame) -> np.ndarray:
        """p10, p50 and p90 for each row of a train-days frame that has `service`."""


# Takes the days, settings, seed and country. Gives a predictor and the scores it measured on the way.
Fit = Callable[[pl.DataFrame, Any, int, str | None], tuple[Predictor, dict[str, float]]]

MODELS: dict[str, Recipe[Fit]] = {
    "default": Recipe(structural.fit, structural.Settings()),
    "knn": Recipe(knn.fit, knn.Settings()),
    "median": Recipe(median.fit, median.Settings()),
}
BASELINES = ("median",)
