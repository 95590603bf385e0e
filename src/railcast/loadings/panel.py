"""Every station's history side by side, on one calendar."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from railcast.tables.periods import Every

PERIODS_PER_YEAR = {"1d": 365.25, "1w": 365.25 / 7, "1mo": 12.0}
# A series with no record in this many periods is taken to have closed.
SILENT_PERIODS = {"1d": 56, "1w": 13, "1mo": 12}


@dataclass(frozen=True)
class Panel:
    """`keys` has a row per series. `values` is series × periods, NaN where nothing was recorded.

    `dates` and `known` (columns known ahead × series × periods) run on past `values`, to the end of the horizon.
    An origin is a number of periods recorded, and so also the index of the first period forecast from it.
    """

    keys: pl.DataFrame
    dates: pl.Series
    every: Every
    values: np.ndarray
    known: np.ndarray
    country: str | None = None

    @property
    def periods(self) -> int:
        return self.values.shape[1]

    @property
    def horizon(self) -> int:
        return len(self.dates) - self.periods

    @property
    def year(self) -> float:
        return PERIODS_PER_YEAR[self.every]

    @property
    def season(self) -> int:
        """The periods after which the pattern repeats: a week of days, or a year of weeks or months."""
        return 7 if self.every == "1d" else round(self.year)

    @property
    def open(self) -> np.ndarray:
        """Whether each series has a recent record."""
        return ~np.isnan(self.values[:, -SILENT_PERIODS[self.every] :]).all(axis=1)

    @property
    def names(self) -> pl.Series:
        """Each series' keys as one text."""
        return self.keys.select(station=pl.concat_str(pl.all(), separator=" / ", ignore_nulls=True)).to_series()

    def before(self, origin: int, horizon: int) -> "Panel":
        """What was known at `origin`."""
        end = origin + horizon
        return replace(self, dates=self.dates[:end], values=self.values[:, :origin], known=self.known[:, :, :end])

    def last(self, periods: int) -> "Panel":
        """Only the latest `periods` of the history."""
        first = max(0, self.periods - periods)
        return replace(self, dates=self.dates[first:], values=self.values[:, first:], known=self.known[:, :, first:])

    def of(self, series: np.ndarray) -> "Panel":
        """The series with these row numbers."""
        return replace(self, keys=self.keys[series], values=self.values[series], known=self.known[:, series])

    def after(self, origins: np.ndarray) -> np.ndarray:
        """What followed each origin, as series × origins × horizon. NaN where it is not yet known."""
        padded = np.pad(self.values, ((0, 0), (0, self.horizon)), constant_values=np.nan)
        return padded[:, origins[:, None] + np.arange(self.horizon)]
