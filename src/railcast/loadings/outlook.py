"""What every model gives: quantiles ahead, and its trials from earlier origins, on which they are calibrated."""

from dataclasses import dataclass, replace

import numpy as np

from railcast.loadings.panel import Panel
from railcast.methods.quantiles import Calibration
from railcast.methods.smoothing import filled, mean, ratio

TRIAL_SHARE = 0.25
MOST_TRIAL_YEARS = 2
MOST_TRIALS = 40
FEWEST_TRIALS = 4
MOST_TRIAL_CELLS = 3_000_000
MOST_CALIBRATION_CASES = 100_000
# With fewer errors than this, their quantiles say less than the raw width does.
FEWEST_CALIBRATION_CASES = 30
# The 90th percentile of a normal error, over its mean absolute value.
WIDTH_PER_ERROR = 1.6
STEP_GROUPS = 4


@dataclass(frozen=True)
class Outlook:
    """`quantiles` is series × horizon × (p10, p50, p90). `trials` is the same from each of `origins`, as a second axis.

    A trial was made by a model fitted before all of `origins`. `fallback` marks forecasts that the model could not
    make, where the recent mean stands in. `replaced_by` names a baseline that did better in the trials, and took over.
    """

    quantiles: np.ndarray
    origins: np.ndarray
    trials: np.ndarray
    fallback: np.ndarray
    replaced_by: str | None = None


def trial_origins(panel: Panel) -> np.ndarray:
    """Origins over the last quarter of the history, on varied weekdays."""
    span = min(max(int(TRIAL_SHARE * panel.periods), 2 * panel.horizon), panel.periods // 2)
    span = min(span, max(int(MOST_TRIAL_YEARS * panel.year), 2 * panel.horizon))
    count = min(MOST_TRIALS, max(FEWEST_TRIALS, MOST_TRIAL_CELLS // (len(panel.values) * panel.horizon)))
    gap = -(-span // count) or 1
    return np.arange(panel.periods - span, panel.periods, gap + (gap % 7 == 0))


def around(panel: Panel, origins: np.ndarray, points: np.ndarray, fallback: np.ndarray) -> Outlook:
    """Intervals around point forecasts (series × origins and then the present × horizon), from their past errors."""
    points = np.maximum(points, 0)
    errors = np.abs(panel.after(origins) - points[:, :-1])
    counts = (~np.isnan(errors)).any(axis=2).sum(axis=1)
    error = filled(mean(errors.reshape(len(errors), -1), axis=1))
    # Until a series has errors of its own, it is taken to vary by half its level.
    guess = 0.5 * filled(points[:, -1]).mean(axis=1) * np.where(counts < FEWEST_TRIALS, 1 / (1 + counts), 0)
    width = WIDTH_PER_ERROR * (error + guess)[:, None, None, None] * np.array([-1, 0, 1])
    quantiles = points[..., None] + width
    steps = np.minimum(np.log2(np.arange(panel.horizon) + 1).astype(int), STEP_GROUPS - 1)
    return calibrated(panel, Outlook(quantiles[:, -1], origins, quantiles[:, :-1], fallback), steps[None])


def calibrated(panel: Panel, outlook: Outlook, groups: np.ndarray, trust: float = 1.0) -> Outlook:
    """The intervals stretched until they hold on the trials, by `groups` (series × horizon), and kept from zero up.

    `trust` is the share of that stretch to apply, where the model's own widths are worth something too.
    """
    actual, trials = panel.after(outlook.origins), outlook.trials
    groups = np.broadcast_to(groups, outlook.quantiles.shape[:2])
    half_width = (trials[..., 2] - trials[..., 0]) / 2
    # A zero that was forecast for certain says nothing about widths.
    telling = np.nonzero(~np.isnan(actual) & (half_width > 0) & ((actual > 0) | (trials[..., 2] > 0)))
    if len(telling[0]) >= FEWEST_CALIBRATION_CASES:
        series, trial, step = (index[:: len(index) // MOST_CALIBRATION_CASES + 1] for index in telling)
        at = series, trial, step
        middle, unit = trials[at][:, 1], half_width[at]
        errors, relative = (actual[at] - middle) / unit, (trials[at] - middle[:, None]) / unit[:, None]
        # Each error counts on both sides, or a stretch in which traffic fell would tilt every later interval.
        errors, relative = np.concatenate([errors, -errors]), np.concatenate([relative, -relative[:, ::-1]])
        fitted = Calibration.fit(errors, relative, group=np.tile(groups[series, step], 2), groups=int(groups.max()) + 1)
        fitted = replace(fitted, stretch=1 + trust * (fitted.stretch - 1))
        outlook = replace(
            outlook,
            quantiles=_stretched(fitted, outlook.quantiles, groups),
            trials=_stretched(fitted, trials, groups[:, None]),
        )
    return replace(outlook, quantiles=np.maximum(outlook.quantiles, 0), trials=np.maximum(outlook.trials, 0))


def _stretched(calibration: Calibration, quantiles: np.ndarray, groups: np.ndarray) -> np.ndarray:
    middle, unit = quantiles[..., 1:2], (quantiles[..., 2:] - quantiles[..., :1]) / 2
    relative = ratio(quantiles - middle, unit, 0.0).reshape(-1, 3)
    stretched = calibration.apply(relative, np.broadcast_to(groups, quantiles.shape[:-1]).ravel())
    return middle + unit * stretched.reshape(quantiles.shape)
