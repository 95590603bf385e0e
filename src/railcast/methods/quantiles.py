"""Forecasts held as quantiles, a row per case and a column per level: calibrating them and reading chances off."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from railcast.storable import storable

LEVELS = (0.1, 0.5, 0.9)
# A group's own stretch counts as much as the overall one once it has this many cases.
GROUP_PRIOR_CASES = 50
TINY = 1e-6


def pinball(actual: np.ndarray, quantiles: np.ndarray, levels: Sequence[float] = LEVELS) -> float:
    """Mean quantile loss over cases and levels."""
    miss, level = actual[:, None] - quantiles, np.asarray(levels)
    return float(np.maximum(level * miss, (level - 1) * miss).mean())


def chance_below(quantiles: np.ndarray, levels: Sequence[float], value: np.ndarray | float) -> np.ndarray:
    """Each case's chance of an outcome up to `value`: linear in log-odds between the quantiles and beyond them."""
    odds, rows = _log_odds(levels), np.arange(len(quantiles))
    value = np.broadcast_to(value, len(quantiles))
    upper = np.clip((quantiles <= value[:, None]).sum(1), 1, len(odds) - 1)
    low, high = quantiles[rows, upper - 1], quantiles[rows, upper]
    part = (value - low + TINY / 2) / np.maximum(high - low, TINY * TINY)
    return 1 / (1 + np.exp(-np.clip(odds[upper - 1] + part * (odds[upper] - odds[upper - 1]), -30, 30)))


def at_level(quantiles: np.ndarray, levels: Sequence[float], level: float) -> np.ndarray:
    """Each case's quantile at another level: the inverse of `chance_below`."""
    odds, wanted = _log_odds(levels), _log_odds([level])[0]
    upper = int(np.clip(np.searchsorted(odds, wanted), 1, len(odds) - 1))
    part = (wanted - odds[upper - 1]) / (odds[upper] - odds[upper - 1])
    return quantiles[:, upper - 1] + part * (quantiles[:, upper] - quantiles[:, upper - 1])


def conformal(values: np.ndarray, level: float) -> float:
    """The quantile that a new value stays within at `level`, allowing for how few values there are."""
    outward = (len(values) + 1) / len(values)
    return float(np.quantile(values, np.clip(0.5 + (level - 0.5) * outward, 0, 1)))


@storable("calibration")
@dataclass(frozen=True)
class Calibration:
    """How far to stretch each level's distance from the median so that it holds on later data, per group.

    `stretch` has a row per group and a column per level. `floor` is added to every distance first, so that an
    interval of no width can open.
    """

    levels: tuple[float, ...]
    stretch: np.ndarray
    floor: float

    @classmethod
    def fit(
        cls,
        actual: np.ndarray,
        quantiles: np.ndarray,
        levels: Sequence[float] = LEVELS,
        group: np.ndarray | None = None,
        groups: int = 1,
    ) -> "Calibration":
        """Fit on forecasts that were made without `actual`. `levels` include 0.5; `group` is 0 to `groups` - 1."""
        if not len(actual):
            return cls(tuple(levels), np.ones((groups, len(levels))), 0.0)
        median, distance = _about_median(quantiles, levels)
        floor = max(0.05 * float(np.median(np.abs(actual - median[:, 0]))), TINY)
        ratio = (actual[:, None] - median) / (distance + floor)

        def stretch(rows: np.ndarray) -> np.ndarray:
            return np.array([conformal(rows[:, index], level) for index, level in enumerate(levels)])

        overall = stretch(ratio)
        table = np.tile(overall, (groups, 1))
        for index in np.unique(group) if group is not None else ():
            own = ratio[group == index]
            table[index] += (stretch(own) - overall) * len(own) / (len(own) + GROUP_PRIOR_CASES)
        return cls(tuple(levels), np.maximum(table * np.sign(np.asarray(levels) - 0.5), 0), floor)

    def apply(self, quantiles: np.ndarray, group: np.ndarray | None = None) -> np.ndarray:
        """The calibrated quantiles, in order. The median does not move."""
        median, distance = _about_median(quantiles, self.levels)
        stretch = self.stretch[0 if group is None else group] * np.sign(np.asarray(self.levels) - 0.5)
        return np.sort(median + (distance + self.floor) * stretch, axis=1)


def _about_median(quantiles: np.ndarray, levels: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    median = quantiles[:, [list(levels).index(0.5)]]
    return median, np.maximum((quantiles - median) * np.sign(np.asarray(levels) - 0.5), 0)


def _log_odds(levels: Sequence[float]) -> np.ndarray:
    level = np.asarray(levels, float)
    return np.log(level / (1 - level))
