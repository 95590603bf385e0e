"""The naive answers: the last value, the value a season earlier, and the recent mean."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from railcast.loadings.outlook import Outlook, around, trial_origins
from railcast.loadings.panel import Panel
from railcast.methods.smoothing import carried, filled, mean

RECENT_PERIODS = {"1d": 28, "1w": 8, "1mo": 6}
SEASONS_BACK = 4


@dataclass(frozen=True)
class Settings:
    """The baselines have none."""


@dataclass(frozen=True)
class Baseline:
    """`points(panel, origins)` is series × origins × horizon, NaN where the rule has no answer."""

    points: Callable[[Panel, np.ndarray], np.ndarray]

    def outlook(self, panel: Panel, settings: Settings | None = None, seed: int = 0) -> Outlook:
        origins = trial_origins(panel)
        return with_fallback(panel, origins, self.points(panel, np.append(origins, panel.periods)))


def naive(panel: Panel, origins: np.ndarray) -> np.ndarray:
    return np.repeat(carried(panel.values)[:, origins - 1, None], panel.horizon, axis=2)


def seasonal_naive(panel: Panel, origins: np.ndarray) -> np.ndarray:
    """The latest record of the same weekday, or of the same week or month of the year."""
    points = np.full((len(panel.values), len(origins), panel.horizon), np.nan)
    for back in range(1, SEASONS_BACK + 1):
        at = origins[:, None] + np.arange(panel.horizon) % panel.season - back * panel.season
        points = filled(points, np.where(at >= 0, panel.values[:, at.clip(0)], np.nan))
    return points


def recent_mean(panel: Panel, origins: np.ndarray) -> np.ndarray:
    """The mean of the last four weeks of days, eight weeks or six months; failing that, the last record."""
    recent = (panel.values[:, max(0, origin - RECENT_PERIODS[panel.every]) : origin] for origin in origins)
    means = [mean(values, axis=1) for values in recent]
    return filled(np.stack(means, axis=1)[..., None], naive(panel, origins))


def with_fallback(panel: Panel, origins: np.ndarray, points: np.ndarray) -> Outlook:
    """The outlook of point forecasts from `origins` and the present, with the recent mean wherever they have none."""
    stand_in = recent_mean(panel, np.append(origins, panel.periods))
    return around(panel, origins, filled(points, stand_in), np.isnan(points[:, -1]))


RULES = {"naive": Baseline(naive), "seasonal-naive": Baseline(seasonal_naive), "recent-mean": Baseline(recent_mean)}
