"""Joining a train and a flight at a hub, and dropping the trips that others beat."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np
import polars as pl

from railcast.errors import InputError
from railcast.tables.times import DAY_MIN

MOST_TRIPS = 3_000_000
DAY = pl.col("date").cast(pl.Int64)


def on_days(legs: pl.DataFrame, days: Sequence[int]) -> pl.DataFrame:
    """The legs with times in minutes since 1970. Those without a date run on each of `days`."""
    daily = legs.filter(DAY.is_null()).join(pl.DataFrame({"day": days}, {"day": pl.Int64}), how="cross")
    every = pl.concat([legs.filter(DAY.is_not_null()).with_columns(day=DAY), daily])
    return every.with_columns(pl.col("leaves", "arrives") + pl.col("day") * DAY_MIN).drop("date", "day")


def joined(
    first: pl.DataFrame, links: pl.DataFrame, second: pl.DataFrame, least_wait_min: float, most_wait_min: float
) -> pl.DataFrame:
    """Every pair of legs that a link joins, with the second leg's columns ending in `_2`.

    `links` has end, start_2, hub, transfer_min and transfer_fare. The wait is what is left after the transfer.
    """
    ready = first.join(links, on="end").with_columns(ready=pl.col("arrives") + pl.col("transfer_min"))
    second = second.select(pl.all().name.suffix("_2")).sort("start_2", "leaves_2")
    names = pl.Enum(pl.concat([second["start_2"], ready["start_2"]]).unique().sort())

    def key(frame: pl.DataFrame, time: str) -> np.ndarray:
        """One ordered number for place and time."""
        return frame["start_2"].cast(names).to_physical().to_numpy() * 1e10 + frame[time].to_numpy()

    leaving, earliest = key(second, "leaves_2"), key(ready, "ready")
    low = np.searchsorted(leaving, earliest + least_wait_min, "left")
    counts = np.searchsorted(leaving, earliest + most_wait_min, "right") - low
    if counts.sum() > MOST_TRIPS:
        raise InputError(
            "These timetables join into {count:,} trips, and the limit is {limit:,}. "
            "Give fewer days, or a lower --max-wait.",
            count=int(counts.sum()),
            limit=MOST_TRIPS,
        )
    own = np.repeat(np.arange(len(low)), counts)
    onward = np.arange(len(own)) + (low - counts.cumsum() + counts)[own]
    return (
        ready[own]
        .hstack(second[onward].drop("start_2"))
        .with_columns(
            wait_min=pl.col("leaves_2") - pl.col("ready"),
            total_min=pl.col("arrives_2") - pl.col("leaves"),
            total_fare=(pl.col("fare") + pl.col("transfer_fare") + pl.col("fare_2")).round(2),
        )
    )


def unbeaten(trips: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """Without those for which another in the same group leaves no earlier, arrives no later and costs no more.

    Trips with no known fare are compared with each other alone. Of equal trips, one for each hub stays.
    """
    measures = ["leaves", "arrives_2", "total_fare"]
    trips = trips.sort(
        *measures, "transfer_min", "service", "service_2", "start", "end_2", "end", descending=[True] + [False] * 8
    )
    groups = trips.with_columns(priced=pl.col("total_fare").is_not_null()).partition_by(*by, "priced", include_key=True)
    kept = [group.filter(_front(*(group[name].fill_null(0).to_list() for name in measures))) for group in groups]
    return (
        pl.concat(kept).drop("priced").unique([*measures, "hub"], keep="first", maintain_order=True) if kept else trips
    )


def _front(leaves: list[float], arrives: list[float], fares: list[float]) -> list[bool]:
    """For trips sorted latest first, then by arrival and fare. The best so far form a staircase: later, but cheaper."""
    step_arrivals: list[float] = []
    step_fares: list[float] = []
    kept: list[bool] = []
    previous = None
    for trip in zip(leaves, arrives, fares, strict=True):
        _, arrival, fare = trip
        below = bisect_right(step_arrivals, arrival)
        beaten = below > 0 and step_fares[below - 1] <= fare
        kept.append(kept[-1] if trip == previous else not beaten)
        previous = trip
        if not beaten:
            first = last = bisect_left(step_arrivals, arrival)
            while last < len(step_fares) and step_fares[last] >= fare:
                last += 1
            step_arrivals[first:last], step_fares[first:last] = [arrival], [fare]
    return kept
