"""Trains that have left: the remainder, from the last reported station, is a trip of its own."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from railcast.freight.forecaster import FEWEST_TRIPS, Forecaster, fit_forecaster
from railcast.freight.from_runs import reports_of, trip_calls, trips_of
from railcast.freight.models.default import DEFAULT, Settings
from railcast.freight.sources import Trips
from railcast.freight.spread import LEVELS, P50
from railcast.freight.usual import Usual, described, key
from railcast.language import notify
from railcast.methods.quantiles import at_level, chance_below
from railcast.storable import storable
from railcast.tables.trips import START, TIMES, after, minutes

ROUTE = ["origin", "destination"]
WAYPOINT = [*ROUTE, "station"]
PLANNED_MIN = minutes("planned_arrival", "planned_departure")
# Of the planned time, the part that has passed at a report.
SHARE = minutes("planned", "planned_departure") / PLANNED_MIN
MOST_REPORTS = 30_000
FAR_LEVEL = 1 - 1e-6


@storable("freight-remainder")
@dataclass(frozen=True)
class Remainder:
    """`waypoints` has the usual `share` at each `station` and `event` of each route."""

    forecaster: Forecaster
    waypoints: pl.DataFrame


def fit_remainder(trips: pl.DataFrame, reports: pl.DataFrame, country: str | None, seed: int) -> Remainder | None:
    """From finished trips and the events on their way, if enough of those were measured."""
    seen = trips.select("trip", "train", *ROUTE, *TIMES).join(reports, on="trip", maintain_order="left_right")
    seen = seen.filter(pl.col("actual") < pl.col("actual_arrival"), SHARE < 1)
    if seen.height < FEWEST_TRIPS:
        return None
    sample = seen[np.sort(np.random.default_rng(seed).permutation(seen.height)[:MOST_REPORTS])]
    # In their trips' order and on their trips' days, the reports of one trip are all held out together.
    rest = _as_trips(sample, country).with_columns(date=sample["planned_departure"].dt.date())
    return Remainder(fit_forecaster(rest, DEFAULT, Settings(), seed, quiet=True), _waypoints(seen))


def last_reports(trips: Trips, reference_min: pl.Series, usual: Usual, remainder: Remainder | None) -> pl.DataFrame:
    """The trips under way, with their `row` in the table and their last report: `station, event, planned, actual`.

    The planned time there comes from the records, the plan, the fitted waypoints, or routes that end or begin at
    that station. It is null if none of them has the station.
    """
    running = (
        trips.frame.select("trip", "train", *ROUTE, *TIMES, "last_station", "last_time")
        .with_columns(pl.coalesce("planned_arrival", after(pl.col("planned_departure"), pl.lit(reference_min))))
        .with_row_index("row")
        .filter(pl.col("actual_arrival").is_null())
    )
    if trips.reports is not None:
        latest = trips.reports.drop_nulls("actual").unique("trip", keep="last")
        return running.join(latest, on="trip", maintain_order="left")
    running = running.drop_nulls("last_time").rename({"last_station": "station", "last_time": "actual"})
    if running.is_empty():
        return running
    known = [remainder.waypoints] if remainder else []
    known += [] if trips.plan is None else [_planned_waypoints(trips.plan)]
    # A report is taken as the departure from its station, where departures are known.
    known = [*(table.sort("event", descending=True) for table in known), _waypoints_by_routes(running, usual)]
    running = running.join(
        pl.concat(known).unique(WAYPOINT, keep="first"), on=WAYPOINT, how="left", maintain_order="left"
    )
    return running.with_columns(planned=after(pl.col("planned_departure"), PLANNED_MIN * pl.col("share")))


def remaining(
    running: pl.DataFrame, whole: np.ndarray, remainder: Remainder | None, country: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each train's minutes so far, and its minutes still to go at LEVELS. `whole` is its forecast as it left."""
    elapsed, share = running.select(minutes("actual", START), SHARE.alias("share")).to_numpy().T
    lost = np.isnan(share)
    # With no model of the remainder, what is left takes its share of the time and of the variance.
    left, middle = np.clip(1 - share, 0, 1)[:, None], whole[:, [P50]]
    rest = np.maximum(middle * left + (whole - middle) * np.sqrt(left), whole[:, [0]] * left / 2)
    learned = (share > 0) & (share < 1)
    if remainder and learned.any():
        rest[learned] = remainder.forecaster.forecast(_as_trips(running.filter(learned), country))[1]
    if lost.any():
        notify(
            "{count:,} trains last reported where the model knows no way on, first {trip}. They are only held to "
            "arrive after that report. Fit on running records, or add --network and --plan.",
            count=lost.sum(),
            trip=running["trip"].filter(lost)[0],
        )
        rest[lost] = _given_more_than(whole[lost], elapsed[lost]) - elapsed[lost, None]
    return elapsed, rest


def _waypoints(reports: pl.DataFrame) -> pl.DataFrame:
    return reports.group_by(*WAYPOINT, "event", maintain_order=True).agg(share=SHARE.median())


def _planned_waypoints(plan: pl.DataFrame) -> pl.DataFrame:
    calls = trip_calls(plan.with_columns(actual_arrival=None, actual_departure=None))
    return _waypoints(reports_of(calls).join(trips_of(calls), on="trip"))


def _waypoints_by_routes(running: pl.DataFrame, usual: Usual) -> pl.DataFrame:
    def median(*ends: str) -> pl.Expr:
        return key(*ends).replace_strict(usual.routes["route"], usual.routes["route_median_min"], default=None)

    whole, station = median(*ROUTE), pl.col("station")
    between = pl.coalesce(1 - median("station", "destination") / whole, median("origin", "station") / whole)
    share = pl.when(station == pl.col("origin")).then(0).when(station == pl.col("destination")).then(1)
    return running.select(
        *WAYPOINT, event=pl.lit("departure"), share=share.when(between.is_between(0, 1)).then(between)
    )


def _as_trips(reports: pl.DataFrame, country: str | None) -> pl.DataFrame:
    """Described trips from each report to its destination. All leave at one moment, so none has any pressure."""
    rest = reports.with_columns(origin=key("station", "event"), planned_departure="planned", actual_departure="actual")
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
    return np.maximum(np.array(rows) + beyond, least[:, None])
