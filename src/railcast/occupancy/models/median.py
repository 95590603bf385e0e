"""The naive answer: each train's own median, between its own 10th and 90th percentiles."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from railcast.evaluation.scores import QUANTILES
from railcast.storable import storable


@dataclass(frozen=True)
class Settings:
    """There are none."""


@storable("occupancy-median")
@dataclass(frozen=True)
class Median:
    """`own` has service, p10, p50 and p90. A train that has never run gets `overall`."""

    own: pl.DataFrame
    overall: dict[str, float]

    @classmethod
    def of(cls, days: pl.DataFrame) -> "Median":
        levels = {name: pl.col("load_factor").quantile(level, "linear") for name, level in QUANTILES.items()}
        return cls(days.group_by("service").agg(**levels).sort("service"), days.select(**levels).row(0, named=True))

    def quantiles(self, days: pl.DataFrame) -> np.ndarray:
        found = days.select("service").join(self.own, on="service", how="left", maintain_order="left")
        return found.select(pl.col(name).fill_null(self.overall[name]) for name in QUANTILES).to_numpy()


def fit(days: pl.DataFrame, settings: Settings, seed: int, country: str | None) -> tuple[Median, dict[str, float]]:
    return Median.of(days), {}
