"""The wagons that cover demand as often as a service level asks."""

import numpy as np

from railcast.loadings.outlook import Outlook
from railcast.loadings.panel import Panel
from railcast.methods.quantiles import LEVELS, at_level, conformal
from railcast.methods.smoothing import mean, ratio

MOST_STRETCH = 3.0
# A tail is read from the trials only where they should have passed it this many times.
FEWEST_PASSES = 4
# A p90 under this share of what the station loads, when it loads at all, is a forecast of next to nothing.
QUIET_SHARE = 0.25
MOST_WAGONS = 2.0**62


def wagons_needed(panel: Panel, outlook: Outlook, quantiles: np.ndarray, level: float) -> np.ndarray:
    """A whole number per row of `quantiles`, which are the outlook's own, series by series, and then any totals."""
    middle = quantiles[:, 1]
    needed = at_level(quantiles, LEVELS, level)
    if level > LEVELS[-1] and len(outlook.origins):
        actual = panel.after(outlook.origins).reshape(len(panel.values), -1)
        trials = outlook.trials.reshape(*actual.shape, len(LEVELS))
        little = QUIET_SHARE * mean(panel.values, panel.values > 0, axis=1)[:, None]
        quiet = trials[..., 2] < little
        needed = middle + (needed - middle) * _stretch(actual[~quiet], trials[~quiet], level)
        # Three quantiles of zero say nothing of the train that comes one day in twenty; the trials do.
        rare = np.array([_high(own[marked], level) for own, marked in zip(actual, quiet, strict=True)])
        least = np.where(outlook.quantiles[..., 2] < little, rare[:, None], 0).ravel()
        needed[: len(least)] = np.maximum(needed[: len(least)], least)
    # A hundredth of a wagon is the model's rounding, not demand.
    return np.ceil(needed - 0.01).clip(0, MOST_WAGONS).astype(np.int64)


def _stretch(actual: np.ndarray, trials: np.ndarray, level: float) -> float:
    """How much further from the median the level must lie to hold on the trials: real errors have long tails."""
    reached = ratio(actual - trials[:, 1], at_level(trials, LEVELS, level) - trials[:, 1])
    reached = reached[~np.isnan(reached)]
    if len(reached) * (1 - level) < FEWEST_PASSES:
        return 1.0
    return float(np.clip(conformal(reached, level), 1, MOST_STRETCH))


def _high(actual: np.ndarray, level: float) -> float:
    actual = actual[~np.isnan(actual)]
    return conformal(actual, level) if len(actual) else 0.0
