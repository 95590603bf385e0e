"""Columns known ahead: a flag, such as a closure, scales the forecast; an amount, such as orders, adds candidates."""

from dataclasses import dataclass

import numpy as np

from railcast.loadings.models.default.levels import GUESS, HALF_LIVES, SLOW, Levels
from railcast.loadings.panel import Panel
from railcast.methods.smoothing import centred_mean, delayed, fading_mean, filled, mean, ratio

LEAST_FACTOR = 0.001
LEVEL_PERIODS = {"1d": 35, "1w": 13, "1mo": 12}
# A station's own flagged periods count as much as all stations' once it has this many.
PRIOR_PERIODS = 5


def are_flags(known: np.ndarray) -> np.ndarray:
    return ((known == 0) | (known == 1) | np.isnan(known)).all(axis=(1, 2))


def flag_factor(panel: Panel) -> tuple[np.ndarray, np.ndarray]:
    """For each series and period, the factor of its flags, and whether any is raised. An empty flag is a no."""
    shape = (len(panel.values), len(panel.dates))
    factor, flagged = np.ones(shape, np.float32), np.zeros(shape, bool)
    for flag in panel.known[are_flags(panel.known)]:
        # The rarer value is the event, so that `open` serves as well as `closed`.
        mostly_on = (flag[:, : panel.periods][~np.isnan(panel.values)] == 1).mean() > 0.5
        raised = flag == (0 if mostly_on else 1)
        past = raised[:, : panel.periods]
        level = centred_mean(np.where(past, np.nan, panel.values), LEVEL_PERIODS[panel.every])
        relative = np.where(past, ratio(panel.values, level), np.nan)
        shared = filled(mean(relative.ravel(), np.sqrt(filled(level).clip(0)).ravel()), 1.0)
        own = shared + filled(mean(relative - shared, axis=1, prior_weight=PRIOR_PERIODS))
        factor *= np.where(raised, own[:, None].clip(LEAST_FACTOR), 1)
        flagged |= raised
    return factor, flagged


@dataclass(frozen=True)
class Amount:
    """One numeric column. `values` is series × periods, past and future; the rest are as known at each past period.

    `rate` is loadings per unit of it, and `merit` how much better that rate has forecast than the first guess.
    `slope` is the change of loadings per unit that it lies above its `usual`.
    """

    values: np.ndarray
    rate: np.ndarray
    merit: np.ndarray
    usual: np.ndarray
    slope: np.ndarray
    given_ahead: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, panel: Panel, levels: Levels, shape: np.ndarray, flags: np.ndarray) -> "Amount":
        lives, values = HALF_LIVES[panel.every], values.astype(np.float32)
        past = np.where(np.isnan(panel.values) | (flags != 1), np.nan, values[:, : panel.periods])
        loadings = np.where(np.isnan(past), np.nan, panel.values)
        rate = ratio(fading_mean(loadings, lives[GUESS + 1]), fading_mean(past, lives[GUESS + 1]))
        missed = fading_mean(np.abs(loadings - delayed(rate, 1) * past), lives[SLOW])
        usual = fading_mean(past, lives[GUESS])
        surprise, error = past - delayed(usual, 1), loadings - delayed(levels.estimates[..., GUESS], 1) * shape
        slope = ratio(fading_mean(surprise * error, 2 * lives[SLOW]), fading_mean(surprise**2, 2 * lives[SLOW]))
        merit = filled(np.log(missed / levels.scale + 0.05)).clip(max=2)
        return cls(values, rate, merit, usual, slope, ~np.isnan(values[:, panel.periods :]))

    def read(
        self, series: np.ndarray, last: np.ndarray, step: np.ndarray, guess: np.ndarray, flags: np.ndarray
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Candidate forecasts and context.

        Where the file has no value that many steps ahead, past cases have none either: orders come at short notice.
        """
        value = np.where(self.given_ahead[series, step], self.values[series, last + 1 + step], np.nan)
        given = ~np.isnan(value)
        by_rate = self.rate[series, last] * value * flags
        by_slope = guess + self.slope[series, last] * (value - self.usual[series, last]) * flags
        return [by_rate, by_slope], [given * np.float32(2), given * 2 * self.merit[series, last]]
