"""What is usual for each route and train, and the inputs that every model draws on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from railcast.methods.calendar import calendar
from railcast.storable import storable
from railcast.tables import Kind
from railcast.tables.trips import minutes

# The user's columns take this prefix, so that none of them can clash with ours.
INPUT, CHANGE = "input:", "change:"
# Late starts elsewhere in the last few hours, and the last day, tell of weather and blocked lines.
PRESSURE_WINDOWS_H = {"pressure_hours": 3, "pressure_day": 24}
PRESSURE_PRIOR_TRIPS, TRAIN_PRIOR_TRIPS = 20, 5
SHORTEST_SIZE = 0.5
HALF_LIFE_DAYS = 180
START = pl.col("late_min").clip(0, 60).log1p()


def described(trips: pl.DataFrame, kinds: Mapping[str, Kind], country: str | None) -> pl.DataFrame:
    """What each row of a trips table says by itself, as keys and numbers.

    `service` is a train on a route, and `path` a time and length of run on it. `transit_min` is the outcome, which is
    no input. `late_min` is null before departure.
    """
    planned = pl.col("planned_departure")
    clock_min = planned.dt.hour().cast(pl.Int32) * 60 + planned.dt.minute()
    planned_min = minutes("planned_arrival", planned)
    route = _key("origin", "destination")
    frame = trips.select(
        "origin",
        "destination",
        "planned_departure",
        *(_as_input(name, kind).alias(INPUT + name) for name, kind in kinds.items()),
        # A train with no number is known by its time of day.
        train=pl.coalesce("train", _key(route, clock_min)),
        route=route,
        path=_key(route, clock_min, planned_min.fill_null(0)),
        date=planned.dt.date(),
        hour=clock_min / 60,
        planned_min=planned_min,
        late_min=minutes("actual_departure", planned),
        left_s=pl.col("actual_departure").dt.epoch("s"),
        transit_min=minutes("actual_arrival", "actual_departure"),
    )
    days = calendar(frame["date"], country).select("date", "weekday", pl.col("day_off").cast(pl.Float64))
    return frame.join(days, on="date", how="left", maintain_order="left").with_columns(service=_key("route", "train"))


def _key(*parts: str | pl.Expr) -> pl.Expr:
    return pl.concat_str(parts, separator=" → ")


def _as_input(name: str, kind: Kind) -> pl.Expr:
    if kind == "time":
        return minutes(name, "planned_departure")
    return pl.col(name).cast(pl.String if kind == "text" else pl.Float64)


def further_inputs(frame: pl.DataFrame, *, text: bool) -> list[str]:
    """The user's text inputs, or the numeric ones."""
    return [name for name, dtype in frame.schema.items() if name.startswith(INPUT) and (dtype == pl.String) == text]


def recency(inputs: pl.DataFrame) -> np.ndarray:
    """Weights that halve every HALF_LIFE_DAYS before the last trip, or more slowly over many years of records."""
    day = inputs["date"].to_physical().to_numpy()
    return 0.5 ** ((day.max() - day) / max(HALF_LIFE_DAYS, np.ptp(day) / 4))


def before_departure(inputs: pl.DataFrame) -> pl.DataFrame:
    """The same trips as they look while the start is still unknown."""
    return inputs.with_columns(pl.lit(0.0).alias(name) for name in ("late_min", *PRESSURE_WINDOWS_H))


@storable("freight-usual")
@dataclass(frozen=True)
class Usual:
    """Medians by route and train, counts by service, and, for a route never seen, the median of all trips.

    `start` is the mean of START. `fastest_share` is the least that a trip took, as a share of its reference time.
    """

    routes: pl.DataFrame
    trains: pl.DataFrame
    services: pl.DataFrame
    transit_min: float
    start: float
    fastest_share: float

    @classmethod
    def fit(cls, trips: pl.DataFrame) -> "Usual":
        """From finished trips, as `described`."""
        transit, planned = pl.col("transit_min"), pl.col("planned_min")
        share = transit / pl.coalesce(planned, transit.median().over("route"))
        median, start, fastest = trips.select(transit.median(), START.mean(), share.min().alias("fastest")).row(0)

        def by(key: str, *columns: pl.Expr, **named: pl.Expr) -> pl.DataFrame:
            return trips.group_by(key, maintain_order=True).agg(*columns, **named)

        return cls(
            by("route", route_median_min=transit.median(), route_planned_min=planned.median()),
            by(
                "train",
                *(pl.col(name).median().alias(CHANGE + name) for name in further_inputs(trips, text=False)),
                train_planned_min=planned.median(),
                train_start=(START.sum() + TRAIN_PRIOR_TRIPS * start) / (pl.len() + TRAIN_PRIOR_TRIPS),
            ),
            by("service", service_trips=pl.len().cast(pl.Float64)),
            median,
            start,
            min(fastest, 1.0),
        )

    def inputs(self, trips: pl.DataFrame) -> pl.DataFrame:
        """`described` trips with what history and earlier departures add.

        baseline_min: the timetable's time, else the route's median.
        reference_min: what the learned effects add to. It is the same, save that a route learned with planned times
        keeps to them, and one learned without does too.
        size: how errors grow with the length of a trip. `change:` columns: an input less the train's usual value.
        """
        for key, table in {"route": self.routes, "train": self.trains, "service": self.services}.items():
            trips = trips.join(table, on=key, how="left", maintain_order="left")
        planned, median = pl.col("planned_min"), pl.col("route_median_min")
        like_history = pl.when(pl.col("route_planned_min").is_not_null()).then(
            pl.coalesce(planned, "route_planned_min")
        )
        reference = pl.coalesce(like_history, median, planned, self.transit_min)
        surprise = trips.select(START - pl.col("train_start").fill_null(self.start)).to_series()
        return trips.with_columns(
            *(
                (pl.col(name) - pl.col(CHANGE + name)).alias(CHANGE + name)
                for name in further_inputs(trips, text=False)
            ),
            *(_pressure(trips["left_s"], surprise, hours).alias(name) for name, hours in PRESSURE_WINDOWS_H.items()),
            pl.col("late_min", "service_trips").fill_null(0),
            baseline_min=pl.coalesce(planned, median, self.transit_min),
            reference_min=reference,
            size=(reference / self.transit_min).sqrt().clip(SHORTEST_SIZE),
            plan_change=(3 * (planned / pl.col("train_planned_min")).log()).tanh().fill_null(0),
        )


def _pressure(left_s: pl.Series, surprise: pl.Series, hours: int) -> pl.Series:
    """How much later than usual the trains started that left in the hours before each one. 0 until it has left."""
    departed = pl.DataFrame({"left_s": left_s, "surprise": surprise}).drop_nulls().sort("left_s")
    times, total = departed["left_s"].to_numpy(), np.append(0, departed["surprise"].to_numpy().cumsum())
    now = left_s.fill_null(np.iinfo(np.int32).min).to_numpy()
    first, last = np.searchsorted(times, now - hours * 3600), np.searchsorted(times, now)
    return pl.Series(5 * (total[last] - total[first]) / (last - first + PRESSURE_PRIOR_TRIPS))
