"""The models of load factor, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import polars as pl

from railcast.occupancy.models import knn, median, structural


class Predictor(Protocol):
    def quantiles(self, days: pl.DataFrame) -> np.ndarray:
        """p10, p50 and p90 for each row of a train-days frame that has `service`."""


@dataclass(frozen=True)
class Recipe:
    """`fit(days, settings, seed, country)` gives a predictor and the scores it measured on the way."""

    settings: Any
    fit: Callable[[pl.DataFrame, Any, int, str | None], tuple[Predictor, dict[str, float]]]


MODELS = {
    "default": Recipe(structural.Settings(), structural.fit),
    "knn": Recipe(knn.Settings(), knn.fit),
    "median": Recipe(median.Settings(), median.fit),
}
BASELINES = ("median",)
