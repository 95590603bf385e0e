"""What is usual for each route and train, and the inputs that every model draws on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from railcast.freight.pressure import PRESSURES
from railcast.methods.calendar import calendar
from railcast.storable import storable
from railcast.tables import Kind
from railcast.tables.trips import LATE_START, TRANSIT, minutes

# The user's columns take this prefix, so that none of them can clash with ours.
INPUT, CHANGE = "input:", "change:"
SHORTEST_SIZE = 0.5
HALF_LIFE_DAYS = 180


def described(trips: pl.DataFrame, kinds: Mapping[str, Kind], country: str | None) -> pl.DataFrame:
    """What each row of a trips table says by itself, as keys and numbers.

    `service` is a train on a route, and `path` a time and length of run on it. `transit_min` is the outcome, which is
    no input. `late_min` is null before departure.
    """
    planned = pl.col("planned_departure")
    clock_min = planned.dt.hour().cast(pl.Int32) * 60 + planned.dt.minute()
    planned_min = minutes("planned_arrival", planned)
    route = key("origin", "destination")
    frame = trips.select(
        "origin",
        "destination",
        "planned_departure",
        *(_as_input(name, kind).alias(INPUT + name) for name, kind in kinds.items()),
        # A train with no number is known by its time of day.
        train=pl.coalesce("train", key(route, clock_min)),
        route=route,
        path=key(route, clock_min, planned_min.fill_null(0)),
        date=planned.dt.date(),
        hour=clock_min / 60,
        planned_min=planned_min,
        late_min=LATE_START,
        left_s=pl.col("actual_departure").dt.epoch("s"),
        transit_min=TRANSIT,
    )
    days = calendar(frame["date"], country).select("date", "weekday", pl.col("day_off").cast(pl.Float64))
    return frame.join(days, on="date", how="left", maintain_order="left").with_columns(service=key("route", "train"))


def key(*parts: str | pl.Expr) -> pl.Expr:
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
    return inputs.with_columns(pl.lit(0.0).alias(name) for name in ("late_min", *PRESSURES))


@storable("freight-usual")
@dataclass(frozen=True)
class Usual:
    """Medians by route and train, counts by service, and, for a route never seen, the median of all trips.

    `fastest_share` is the least that a trip took, as a share of its reference time.
    """

    routes: pl.DataFrame
    trains: pl.DataFrame
    services: pl.DataFrame
    transit_min: float
    fastest_share: float

    @classmethod
    def fit(cls, trips: pl.DataFrame) -> "Usual":
        """From finished trips, as `described`."""
        transit, planned = pl.col("transit_min"), pl.col("planned_min")
        share = transit / pl.coalesce(planned, transit.median().over("route"))
        median, fastest = trips.select(transit.median(), share.min().alias("fastest")).row(0)

        def by(group: str, *columns: pl.Expr, **named: pl.Expr) -> pl.DataFrame:
            return trips.group_by(group, maintain_order=True).agg(*columns, **named)

        return cls(
            by("route", route_median_min=transit.median(), route_planned_min=planned.median()),
            by(
                "train",
                *(pl.col(name).median().alias(CHANGE + name) for name in further_inputs(trips, text=False)),
                train_planned_min=planned.median(),
            ),
            by("service", service_trips=pl.len().cast(pl.Float64)),
            median,
            min(fastest, 1.0),
        )

    def inputs(self, trips: pl.DataFrame) -> pl.DataFrame:
        """`described` trips with what history adds.

        baseline_min: the timetable's time, else the route's median.
        reference_min: what the learned effects add to: a planned time if the route was learned with planned times,
            and else its median, so that no loss is counted twice.
        size: how errors grow with the length of a trip. novelty: 1 for a service never seen, and 0 for a common one.
        plan_change: how far the planned time is from the train's usual one, from -1 to 1.
        `change:` columns: an input less the train's usual value, which also stands in for a missing one.
        """
        for group, table in {"route": self.routes, "train": self.trains, "service": self.services}.items():
            trips = trips.join(table, on=group, how="left", maintain_order="left")
        planned, median = pl.col("planned_min"), pl.col("route_median_min")
        like_history = pl.when(pl.col("route_planned_min").is_not_null()).then(
            pl.coalesce(planned, "route_planned_min")
        )
        reference = pl.coalesce(like_history, median, planned, self.transit_min)
        numbers = further_inputs(trips, text=False)
        return trips.with_columns(
            *(pl.coalesce(name, CHANGE + name) for name in numbers),
            *((pl.col(name) - pl.col(CHANGE + name)).alias(CHANGE + name) for name in numbers),
            pl.col("late_min", "service_trips").fill_null(0),
            novelty=1 / (1 + pl.col("service_trips").fill_null(0) / 3),
            baseline_min=pl.coalesce(planned, median, self.transit_min),
            reference_min=reference,
            size=(reference / self.transit_min).sqrt().clip(SHORTEST_SIZE),
            plan_change=(3 * (planned / pl.col("train_planned_min")).log()).tanh().fill_null(0),
        )
