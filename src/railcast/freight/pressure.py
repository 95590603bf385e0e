"""How late other trains have been leaving. It tells of weather and blocked lines before any of them has arrived."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from railcast.storable import storable

# Each input: its window in hours, and the column of the earlier trips that must equal which column of this one.
WINDOWS = {
    "pressure_hours": (3, "all", "all"),
    "pressure_day": (26, "long", "long"),
    "pressure_week": (170, "long", "long"),
    "pressure_destination": (26, "origin", "destination"),
}
PRESSURES = tuple(WINDOWS)
# So many trips of no surprise are added to each window, and of the overall mean to each train.
WINDOW_PRIOR_TRIPS, TRAIN_PRIOR_TRIPS = 15, 5
# Brings a bad day to about 1.
GAIN = 5
# The slowest third of trips are one class, for long-distance trains often share lines and troubles.
LONG_FROM = 2 / 3
START = pl.col("late_min").clip(0, 240).log1p()


@storable("freight-starts")
@dataclass(frozen=True)
class Starts:
    """The usual START of each train and of all, and the planned minutes from which a trip is long."""

    trains: pl.DataFrame
    mean: float
    long_min: float | None

    @classmethod
    def fit(cls, trips: pl.DataFrame) -> "Starts":
        mean, long_min = trips.select(START.mean(), pl.col("planned_min").quantile(LONG_FROM)).row(0)
        usual = (START.sum() + TRAIN_PRIOR_TRIPS * mean) / (pl.len() + TRAIN_PRIOR_TRIPS)
        return cls(trips.group_by("train", maintain_order=True).agg(start=usual), mean, long_min)

    def with_pressure(self, trips: pl.DataFrame) -> pl.DataFrame:
        """`described` trips with PRESSURES, from the departures strictly before their own. 0 until a trip has left."""
        stations = pl.Enum(pl.concat([trips["origin"], trips["destination"]]).unique().sort())
        left = (
            trips.with_row_index("row")
            .drop_nulls("left_s")
            .join(self.trains, on="train", how="left")
            .select(
                "row",
                pl.col("left_s") - pl.col("left_s").min(),
                pl.col("origin", "destination").cast(stations).to_physical(),
                all=0,
                long=(pl.col("planned_min") > pl.lit(self.long_min, pl.Float64)).fill_null(False),
                surprise=START - pl.col("start").fill_null(self.mean),
            )
            .sort("left_s", "surprise")
        )
        pressures = np.zeros((len(WINDOWS), trips.height))
        pressures[:, left["row"].to_numpy()] = [_mean_before(left, *window) for window in WINDOWS.values()]
        return trips.with_columns(**dict(zip(WINDOWS, pressures, strict=True)))


def _mean_before(left: pl.DataFrame, hours: int, theirs: str, ours: str) -> np.ndarray:
    # Each group has a stretch of the time axis to itself, so that one search serves them all.
    earlier, now = ((left[group].cast(pl.Int64) * 2**40 + left["left_s"]).to_numpy() for group in (theirs, ours))
    order = np.argsort(earlier, kind="stable")
    total = np.append(0, left["surprise"].to_numpy()[order].cumsum())
    first, last = np.searchsorted(earlier[order], [now - hours * 3600, now])
    return GAIN * (total[last] - total[first]) / (last - first + WINDOW_PRIOR_TRIPS)
