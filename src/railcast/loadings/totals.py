"""Sums of forecasts, over stations or over the horizon, with intervals of their own.

Adding up p90s assumes that everything goes wrong together, and adding variances that nothing does. The trials show
where between the two each sum lies.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from railcast.loadings.outlook import WIDTH_PER_ERROR, Outlook
from railcast.loadings.panel import Panel
from railcast.methods.smoothing import filled, mean, ratio

# Swanson's rule: a mean from p10, p50 and p90.
MEAN_WEIGHTS = np.array([0.3, 0.4, 0.3])
# Assumed between any two errors until the trials say otherwise, with the weight of this many windows of them.
PRIOR_CORRELATION = 0.1
PRIOR_WINDOWS = 0.5
# A total's own trials count as much as all totals' once it has this many windows.
OWN_WINDOWS = 4
# Errors that all move together are the worst case: no sum is much wider than its members' widths added up.
WIDEST_SUM = 1.25
FEWEST_LUMPY_TRIALS = 20
NORMAL_QUANTILES = np.array([-1.2816, 0, 1.2816])

# Adds up an array of series × origins × horizon into one of totals × origins × (horizon or 1).
Adder = Callable[[np.ndarray], np.ndarray]


def totals(panel: Panel, outlook: Outlook, member_of: np.ndarray, *, over_horizon: bool) -> np.ndarray:
    """Totals × (horizon or 1) × (p10, p50, p90). `member_of` gives each series its total, numbered from 0."""
    order = np.argsort(member_of, kind="stable")
    starts = np.flatnonzero(np.diff(member_of[order], prepend=-1))

    def add(cells: np.ndarray) -> np.ndarray:
        return np.add.reduceat((cells.sum(axis=2, keepdims=True) if over_horizon else cells)[order], starts)

    own, outlook = outlook.quantiles[:, None], _without_lumps(panel, outlook)
    ahead = outlook.quantiles[:, None]
    middle, below, above = _summed(ahead, add)
    stretch = _stretch(panel, outlook, add, over_horizon)
    widest = WIDEST_SUM * add(ahead[..., 2] - ahead[..., 0]) / 2
    sums = [middle - np.minimum(stretch * below, widest), middle, middle + np.minimum(stretch * above, widest)]
    alone = add(np.ones(own.shape[:-1])) == 1
    return np.stack([np.where(alone, add(own[..., k]), sums[k]) for k in range(3)], axis=-1)[:, 0].clip(0)


def _without_lumps(panel: Panel, outlook: Outlook) -> Outlook:
    """Three quantiles hide what a station adds that loads a whole train now and then: all three may be zero.

    Where p10 is zero they give way to the mean and spread that such forecasts had in the series' trials.
    """
    trials = outlook.trials.reshape(len(panel.values), -1, 3)
    missed = panel.after(outlook.origins).reshape(trials.shape[:2]) - trials @ MEAN_WEIGHTS
    missed[trials[..., 0] != 0] = np.nan
    known = ((~np.isnan(missed)).sum(axis=1) >= FEWEST_LUMPY_TRIALS)[:, None, None]
    bias, spread = (moment[:, None, None] for moment in (mean(missed, axis=1), mean(missed**2, axis=1) ** 0.5))

    def evened(quantiles: np.ndarray) -> np.ndarray:
        flat = quantiles.reshape(len(quantiles), -1, 3)
        normal = ((flat @ MEAN_WEIGHTS)[..., None] + bias).clip(0) + spread * NORMAL_QUANTILES
        return np.where(known & (flat[..., :1] == 0), normal, flat).reshape(quantiles.shape)

    return replace(outlook, quantiles=evened(outlook.quantiles), trials=evened(outlook.trials))


def _summed(quantiles: np.ndarray, add: Adder) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sum's median, and its half-widths below and above at the prior correlation."""
    low, middle, high = np.moveaxis(quantiles, -1, 0)
    average, variance = quantiles @ MEAN_WEIGHTS, (high - low) ** 2
    # Means add up and medians do not: a sum's median lies as far under its mean as its members' typically do.
    median = add(average) - ratio(add(variance * (average - middle)), add(variance), 0.0)

    def joint(half: np.ndarray) -> np.ndarray:
        return np.sqrt((1 - PRIOR_CORRELATION) * add(half**2) + PRIOR_CORRELATION * add(half) ** 2)

    # Skew averages out: the more members, the more alike the two sides.
    even, lean = joint((high - low) / 2), ratio(add(variance * (high + low - 2 * middle) / 2), add(variance), 0.0)
    return median, (even - lean).clip(0), (even + lean).clip(0)


def _stretch(panel: Panel, outlook: Outlook, add: Adder, over_horizon: bool) -> np.ndarray:
    """For each total, how much wider its errors were in the trials than the prior correlation gives."""
    if not len(outlook.origins):
        return np.ones((1, 1, 1))
    actual = panel.after(outlook.origins)
    seen = ~np.isnan(actual) & ~np.isnan(outlook.trials).any(axis=-1)
    if over_horizon:
        seen &= (outlook.origins + panel.horizon <= panel.periods)[:, None]
    middle, below, above = _summed(np.where(seen[..., None], outlook.trials, 0), add)
    missed = ratio(np.abs(add(np.where(seen, actual, 0)) - middle), (below + above) / 2)
    own = np.log(WIDTH_PER_ERROR * mean(missed.reshape(len(missed), -1).clip(max=5), axis=1).clip(0.02))
    windows = (panel.periods - outlook.origins[0]) / panel.horizon
    shared = filled(mean(own)) * windows * len(own) / (windows * len(own) + PRIOR_WINDOWS)
    trust = windows / (windows + OWN_WINDOWS) if len(own) > 1 else 0.0
    # A width read from few windows is itself unsure, as in Student's t.
    return (np.exp(shared + trust * filled(own - shared)) * (1 + 0.5 / max(windows, 1)))[:, None, None]
