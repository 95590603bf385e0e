"""GM(1,1), the paper's rival, fitted anew at each origin."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from railcast.loadings.models.one_by_one import station_by_station, unbroken
from railcast.loadings.outlook import Outlook
from railcast.loadings.panel import Panel
from railcast.methods.grey import LEAST_POINTS, grey_forecast
from railcast.settings import setting

# An exponential fitted to a sudden start runs away. Past this many times the record, it is no forecast.
RUNAWAY = 10


@dataclass(frozen=True)
class Settings:
    """history: the periods fitted, by default as many as the paper had."""

    history: int = setting(150, LEAST_POINTS, 100_000)


def outlook(panel: Panel, settings: Settings, seed: int) -> Outlook:
    return station_by_station(panel, partial(points, settings=settings))


def points(values: np.ndarray, origins: np.ndarray, horizon: int, settings: Settings) -> np.ndarray:
    forecasts = np.full((len(origins), horizon), np.nan)
    for row, origin in enumerate(origins):
        series, silent = unbroken(values[:origin], settings.history)
        if len(series) >= LEAST_POINTS:
            ahead = grey_forecast(series, silent + horizon)[silent:]
            forecasts[row] = np.where(np.abs(ahead) <= RUNAWAY * series.max(), ahead, np.nan)
    return forecasts
