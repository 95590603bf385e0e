"""The answers that need no model: the timetable, and the route's median."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from railcast.freight.models.interface import FreightRecipe
from railcast.storable import storable


@dataclass(frozen=True)
class NoSettings:
    pass


@storable("freight-naive")
@dataclass(frozen=True)
class Naive:
    """One column of the inputs or, where that is empty, the baseline."""

    column: str = "baseline_min"

    def fit(self, inputs: pl.DataFrame, held_out: pl.DataFrame, settings: NoSettings, seed: int) -> "Naive":
        return self

    def predict(self, inputs: pl.DataFrame) -> np.ndarray:
        return inputs[self.column].fill_null(inputs["baseline_min"]).to_numpy()


TIMETABLE = FreightRecipe(Naive("planned_min").fit, NoSettings())
ROUTE_MEDIAN = FreightRecipe(Naive("route_median_min").fit, NoSettings())
