"""Each station's weekly pattern, as it was known on each day."""

from dataclasses import dataclass

import numpy as np

from railcast.methods.smoothing import delayed, fading_mean, mean, ratio, running_median, tamed

PROFILE_HALF_LIFE_WEEKS = 20
LEAST_FACTOR = 0.01


@dataclass(frozen=True)
class Weekdays:
    """`same_day` is series × days × summaries of that weekday so far; the first is the slow mean behind the profile."""

    same_day: np.ndarray
    week_mean: np.ndarray
    first_slot: int

    @classmethod
    def of(cls, ordinary: np.ndarray, first_slot: int) -> "Weekdays":
        """From values that are NaN on special days."""
        steady = tamed(ordinary, running_median(ordinary, 7, step=7), half_life=60, most_errors=3)
        slow = fading_mean(steady, PROFILE_HALF_LIFE_WEEKS, step=7)
        quick = [fading_mean(ordinary, weeks, step=7) for weeks in (2, 0.1)]
        medians = [running_median(ordinary, weeks, step=7) for weeks in (5, 13)]
        week_mean = mean(np.stack([delayed(slow, days) for days in range(7)]))
        return cls(np.stack([slow, *quick, *medians], axis=-1), week_mean, first_slot)

    def latest(self, series: np.ndarray, last: np.ndarray, slot: np.ndarray) -> np.ndarray:
        """The summaries of weekday `slot` as of day `last`. NaN before there was one."""
        day = self._day(last, slot)
        return np.where(day[..., None] >= 0, self.same_day[series, day.clip(0)], np.nan)

    def factor(self, series: np.ndarray, last: np.ndarray, slot: np.ndarray) -> np.ndarray:
        """That weekday over the mean day, as of day `last`."""
        day = self._day(last, slot)
        factor = ratio(self.same_day[series, day.clip(0), 0], self.week_mean[series, last], 1.0)
        return np.where(day >= 0, factor, np.float32(1)).clip(LEAST_FACTOR)

    def _day(self, last: np.ndarray, slot: np.ndarray) -> np.ndarray:
        return last - (self.first_slot + last - slot) % 7
