"""What the service knows at one moment, and the tables that are shown from it. A snapshot never changes."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

import polars as pl

from railcast.live.clock import shifted
from railcast.tables import RUN
from railcast.tables.runs import EVENTS

EVENT = [*RUN, "seq", "event"]
QUANTILES = ["delay_p10_min", "delay_p50_min", "delay_p90_min"]
FORESEEN = ["forecast", *QUANTILES, "late_chance"]
# Of a source's further columns, a snapshot holds these, for the GTFS-Realtime feed.
FEED_IDS = ["trip_id", "route_id", "start_time", "stop_id", "stop_sequence"]
STATION_AHEAD = timedelta(hours=3)
STATION_BEHIND = timedelta(minutes=10)


@dataclass(frozen=True)
class Snapshot:
    """`runs` are the running records around `now`. `rows_of` gives each train's first row and length in `forecasts`."""

    now: datetime
    runs: pl.DataFrame
    forecasts: pl.DataFrame
    rows_of: dict[str, tuple[int, int]]

    @classmethod
    def of(cls, now: datetime, runs: pl.DataFrame, forecasts: pl.DataFrame) -> Self:
        """From forecasts in which each train's rows stand together."""
        blocks = forecasts["train"].rle().struct.unnest()
        places = zip(blocks["len"].cum_sum() - blocks["len"], blocks["len"], strict=True)
        return cls(now, runs, forecasts, dict(zip(blocks["value"], places, strict=True)))

    def forecast_of(self, train: str) -> pl.DataFrame:
        return self.forecasts.slice(*self.rows_of.get(train, (0, 0)))

    @cached_property
    def trains(self) -> pl.DataFrame:
        """A row for each run with a forecast, worst first, and those out of contact last.

        delay_now_min is the last reported delay or, if more, the time overdue. silent_min is the age of the last
        report. planned, forecast, the quantiles and late_chance are those of the last arrival, at `destination`.
        """
        last_arrival = pl.when(pl.col("event") == "arrival").then(pl.int_range(pl.len())).fill_null(-1)
        at_end = pl.when(last_arrival.max() >= 0).then(last_arrival.max()).otherwise(pl.len() - 1)
        trains = self.forecasts.group_by(RUN).agg(
            pl.col("as_of", "status", "last_station", "last_report").first(),
            pl.col("carried_min").first().alias("delay_now_min"),
            pl.col("station").first().alias("next_station"),
            pl.col("station").get(at_end).alias("destination"),
            pl.col("planned", *FORESEEN).get(at_end),
        )
        trains = trains.with_columns(silent_min=_minutes(self.now - pl.col("last_report")))
        return trains.sort(pl.col("status") == "out of contact", -pl.col("delay_p50_min"), *RUN)

    def train(self, name: str) -> pl.DataFrame:
        """The `timeline` of this train's runs that have a forecast or, if none has, of the one nearest to now."""
        runs, forecasts = self.runs.filter(pl.col("train") == name), self.forecast_of(name)
        away = (pl.coalesce("planned_arrival", "planned_departure") - self.now).abs()
        shown = forecasts if forecasts.height else runs.sort(away).head(1)
        return timeline(runs.join(shown, on=RUN, how="semi", maintain_order="left"), forecasts, self.now)

    def arrivals(self, station: str) -> pl.DataFrame:
        """The `timeline` of each stop here, with origin and destination, from 10 minutes ago to 3 hours ahead.

        A train that starts here is listed by its departure. The soonest comes first.
        """
        here = pl.col("station") == station
        calls = self.runs.filter(here.any().over("run_id")).with_columns(
            origin=pl.col("station").first().over("run_id"), destination=pl.col("station").last().over("run_id")
        )
        events = timeline(calls.filter(here, "stop"), self.forecasts.filter(here), self.now, "origin", "destination")
        expected = pl.coalesce("actual", "forecast", "planned")
        soon = expected.is_between(shifted(self.now, -STATION_BEHIND), shifted(self.now, STATION_AHEAD))
        return events.unique([*RUN, "seq"], keep="first").filter(soon).sort(expected, *RUN)

    @cached_property
    def stations(self) -> list[str]:
        """Where trains stop, the busiest first."""
        counts = self.runs.filter("stop")["station"].value_counts()
        return counts.sort(-pl.col("count").cast(pl.Int64), "station")["station"].to_list()


def timeline(runs: pl.DataFrame, forecasts: pl.DataFrame, now: datetime, *more: str) -> pl.DataFrame:
    """A row for each planned arrival and departure, in running order.

    actual and delay_min are null until it is reported. forecast, the quantiles and late_chance are null once it has
    happened, if it is cancelled, and while the train is not yet due.
    """
    kept = [*RUN, "seq", "station", "stop", "cancelled", "cause", *more]
    events = pl.concat(
        runs.select(*kept, event=pl.lit(event), planned=f"planned_{event}", actual=f"actual_{event}")
        for event in EVENTS
    )
    events = events.drop_nulls("planned").with_columns(pl.when(pl.col("actual") <= now).then("actual"))
    events = events.with_columns(delay_min=_minutes(pl.col("actual") - pl.col("planned")))
    return events.join(forecasts.select(*EVENT, *FORESEEN), on=EVENT, how="left").sort(EVENT)


def _minutes(duration: pl.Expr) -> pl.Expr:
    return (duration.dt.total_seconds() / 60).round(2)
