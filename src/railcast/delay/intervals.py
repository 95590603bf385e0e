"""Making intervals hold: calibrated on later days, and kept wide for delays that those days seldom showed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from railcast.delay.models.base import LEVELS, P50, plain_spread
from railcast.methods.quantiles import Calibration
from railcast.storable import storable

# The groups are each band of minutes ahead within each band of carried delay.
AHEAD_EDGES_MIN = (5, 15, 45)
DELAY_EDGES_MIN = (1.5, 4, 15)
GROUPS = (len(AHEAD_EDGES_MIN) + 1) * (len(DELAY_EDGES_MIN) + 1)
# The cases of one run are much alike, so a group is trusted by its runs: by half once it has this many.
TRUSTED_RUNS = 100
ORDINARY_DELAY_MIN = 2


@storable("delay-intervals")
@dataclass(frozen=True)
class Intervals:
    """`doubt` is per group, from 0 for one that calibration saw often to 1 for one that it never saw."""

    calibration: Calibration
    doubt: np.ndarray

    @classmethod
    def fit(
        cls, outcome: np.ndarray, quantiles: np.ndarray, carried: np.ndarray, minutes_ahead: np.ndarray, run: np.ndarray
    ) -> Self:
        """From forecasts that were made without these outcomes."""
        group = _group(carried, minutes_ahead)
        runs = np.bincount(np.unique(run * GROUPS + group) % GROUPS, minlength=GROUPS)
        doubt = TRUSTED_RUNS / (runs + TRUSTED_RUNS)
        own = Calibration.fit(outcome, quantiles, LEVELS, group, GROUPS)
        overall = Calibration.fit(outcome, quantiles, LEVELS)
        return cls(replace(own, stretch=own.stretch + (overall.stretch - own.stretch) * doubt[:, None]), doubt)

    def apply(self, quantiles: np.ndarray, carried: np.ndarray, minutes_ahead: np.ndarray) -> np.ndarray:
        group = _group(carried, minutes_ahead)
        quantiles = self.calibration.apply(quantiles, group)
        caution = self.doubt[group] ** 2 * np.sqrt(np.maximum(carried - ORDINARY_DELAY_MIN, 0))
        least = quantiles[:, [P50]] + plain_spread(minutes_ahead) * caution[:, None]
        return np.where(np.array(LEVELS) < 0.5, np.minimum(quantiles, least), np.maximum(quantiles, least))


def _group(carried: np.ndarray, minutes_ahead: np.ndarray) -> np.ndarray:
    late, ahead = np.searchsorted(DELAY_EDGES_MIN, carried), np.searchsorted(AHEAD_EDGES_MIN, minutes_ahead)
    return late * (len(AHEAD_EDGES_MIN) + 1) + ahead
