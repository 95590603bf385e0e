"""What a freight model is. Each gives one time per trip, and `freight.spread` puts the intervals around it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import polars as pl

from railcast.settings import Recipe


class Point(Protocol):
    def predict(self, inputs: pl.DataFrame) -> np.ndarray:
        """Minutes from departure to arrival, for rows of `Usual.inputs`."""


@dataclass(frozen=True)
class FreightRecipe(Recipe[Callable[[pl.DataFrame, pl.DataFrame, Any, int], Point]]):
    """`fit(inputs, held_out, settings, seed)` may watch the held-out trips to know when to stop.

    refit: once its errors are measured on held-out trips, it is fitted again on all of them.
    refined: its errors are measured on every block of days in turn, and what can be learned from them is corrected.
    deep: it needs the extra of that name.
    """

    refit: bool = True
    refined: bool = False
    deep: bool = False
