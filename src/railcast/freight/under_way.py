"""Trains that have left: the remainder, from the last reported station, is a trip of its own."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from railcast.freight.forecaster import FEWEST_TRIPS, Forecaster, fit_forecaster
from railcast.freight.from_runs import reports_of, trip_calls
from railcast.freight.models.default import DEFAULT, Settings
from railcast.freight.sources import Trips
from railcast.freight.spread import LEVELS
from railcast.freight.usual import described
from railcast.methods.quantiles import at_level, chance_below
from railcast.storable import storable
from railcast.tables.trips import minutes

ROUTE = ["origin", "destination"]
MOST_REPORTS = 40_000
FAR_LEVEL = 1 - 1e-6


@storable("freight-remainder")
@dataclass(frozen=True)
class Remainder:
    """`waypoints` has the `share` of the planned time that has passed at each `station` and `event` of each route."""

    forecaster: Forecaster
    waypoints: pl.DataFrame


def fit_remainder(trips: pl.DataFrame, reports: pl.DataFrame, country: str | None, seed: int) -> Remainder | None:
    """From finished trips and the events on their way, if enough of those were measured."""
    seen = trips.join(reports.drop_nulls("actual"), on="trip", maintain_order="left_right")
    seen = seen.filter(pl.col("actual") < pl.col("actual_arrival"), pl.col("planned") < pl.col("planned_arrival"))
    if seen.height < FEWEST_TRIPS:
        return None
    share = minutes("planned", "planned_departure") / minutes("planned_arrival", "planned_departure")
    waypoints = seen.group_by(*ROUTE, "station", "event", maintain_order=True).agg(share=share.median())
    sample = seen[np.sort(np.random.default_rng(seed).permutation(seen.height)[:MOST_REPORTS])]
    # In their trips' order and on their trips' days, the reports of one trip are all held out together.
    rest = _as_trips(sample, country).with_columns(date=sample["planned_departure"].dt.date())
    return Remainder(fit_forecaster(rest, DEFAULT, Settings(), seed, quiet=True), waypoints)


def last_reports(trips: Trips, remainder: Remainder | None) -> pl.DataFrame:
    """The trips under way, with their `row` in the table and their last report: `station, event, planned, actual`.

    `planned` comes from the records, the plan or the fitted waypoints, and is null where none of them has the station.
    """
    running = trips.frame.select(
        "trip", "train", *ROUTE, pl.col("^(planned|actual)_(arrival|departure)$"), "last_station", "last_time"
    )
    running = running.with_row_index("row").filter(pl.col("actual_arrival").is_null())
    if trips.reports is not None:
        latest = trips.reports.drop_nulls("actual").unique("trip", keep="last")
        return running.join(latest, on="trip", maintain_order="left")
    running = running.drop_nulls("last_time").rename({"last_station": "station", "last_time": "actual"})
    shares = _shares(trips, remainder)
    running = running.join(shares, on=[*ROUTE, "station"], how="left", maintain_order="left")
    planned_s = (pl.col("planned_arrival") - pl.col("planned_departure")).dt.total_seconds() * pl.col("share")
    return running.with_columns(planned=pl.col("planned_departure") + pl.duration(seconds=planned_s.cast(pl.Int64)))


def _shares(trips: Trips, remainder: Remainder | None) -> pl.DataFrame:
    """One waypoint per route and station. A report is taken as the departure there, if departures are known."""
    known = [remainder.waypoints] if remainder else []
    if trips.plan is not None:
        calls = trip_calls(
            trips.plan.with_columns(run=pl.lit(""), cancelled=False, actual_arrival=None, actual_departure=None)
        )
        ends = calls.group_by("trip").agg(
            origin=pl.col("station").first(),
            destination=pl.col("station").last(),
            leaves=pl.col("planned_departure").first(),
            arrives=pl.col("planned_arrival").last(),
        )
        share = minutes("planned", "leaves") / minutes("arrives", "leaves")
        known.append(
            reports_of(calls).join(ends, on="trip").group_by(*ROUTE, "station", "event").agg(share=share.median())
        )
    empty = pl.DataFrame(schema=dict.fromkeys([*ROUTE, "station", "event"], pl.String) | {"share": pl.Float64})
    ordered = [table.sort("event", descending=True) for table in known]
    return pl.concat([empty, *ordered]).unique([*ROUTE, "station"], keep="first")


def remaining(
    running: pl.DataFrame, whole: np.ndarray, forecaster: Forecaster, country: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each train's minutes so far, and its minutes still to go at LEVELS. `whole` is its forecast as it left.

    A train whose place on its route is not known is only held to arrive after its last report.
    """
    elapsed = (
        running.select(minutes("actual", pl.coalesce("actual_departure", "planned_departure"))).to_series().to_numpy()
    )
    rest = np.empty_like(whole)
    placed = running.select((pl.col("planned") < pl.col("planned_arrival")).fill_null(False)).to_series().to_numpy()
    rest[~placed] = _given_more_than(whole[~placed], elapsed[~placed]) - elapsed[~placed, None]
    if placed.any():
        rest[placed] = forecaster.forecast(_as_trips(running.filter(placed), country))[1]
    return elapsed, rest


def _as_trips(reports: pl.DataFrame, country: str | None) -> pl.DataFrame:
    """Described trips from each report to its destination. Their starts say nothing of the state of the network."""
    rest = reports.with_columns(
        origin=pl.concat_str("station", "event", separator=" "), planned_departure="planned", actual_departure="actual"
    )
    return described(rest, {}, country).with_columns(left_s=pl.lit(0, pl.Int64))


def _given_more_than(quantiles: np.ndarray, least: np.ndarray) -> np.ndarray:
    """The quantiles of what is left of each distribution above `least`."""
    passed = chance_below(quantiles, LEVELS, least)
    # Beyond the last quantile the wait is taken to have no memory.
    beyond = np.maximum(least - quantiles[:, -1], 0)[:, None]
    levels = 1 - (1 - np.minimum(passed, LEVELS[-1]))[:, None] * (1 - np.array(LEVELS))
    grid = np.array([*LEVELS, FAR_LEVEL])
    quantiles = np.column_stack([quantiles, at_level(quantiles, LEVELS, FAR_LEVEL)])
    rows = [np.interp(-np.log1p(-own), -np.log1p(-grid), row) for row, own in zip(quantiles, levels, strict=True)]
    return np.maximum(np.reshape(rows, levels.shape) + beyond, least[:, None])
