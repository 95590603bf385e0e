"""Single rides by train or by air between given places.

A leg is a row of: date (null if daily), service, start, end, leaves and arrives (minutes from that date's midnight)
and fare (null if unknown).
"""

from collections.abc import Collection

import polars as pl

from railcast.tables.times import DAY_MIN

# A clock that steps back by less than this is a slip in the timetable, not midnight.
SLIP_MIN = 60
COLUMNS = ("date", "service", "start", "end", "leaves", "arrives", "fare")


def with_optional(frame: pl.DataFrame, **types: type[pl.DataType]) -> pl.DataFrame:
    return frame.with_columns(
        pl.lit(None, dtype).alias(name) for name, dtype in types.items() if name not in frame.columns
    )


def train_calls(timetable: pl.DataFrame) -> pl.DataFrame:
    """The timetable with times that run on past midnight, each call's `place` in its run, and 0 as the first fare."""
    calls = with_optional(timetable, date=pl.Date, fare=pl.Float64, stop=pl.Boolean)
    calls = calls.drop_nulls("train").filter(pl.coalesce("arrival", "departure").is_not_null())
    calls = calls.with_columns(run=pl.struct("date", "train").rle_id()).with_columns(
        place=pl.int_range(pl.len()).over("run")
    )
    first, last = pl.col("place") == 0, pl.col("place") == pl.col("place").max().over("run")
    # Publishers fill the unused time at either end with anything, 00:00 included.
    calls = calls.with_columns(
        arrival=pl.when(first).then(pl.coalesce("departure", "arrival")).otherwise(pl.coalesce("arrival", "departure")),
        departure=pl.when(last)
        .then(pl.coalesce("arrival", "departure"))
        .otherwise(pl.coalesce("departure", "arrival")),
    )
    arrival, departure = pl.col("arrival"), pl.col("departure")
    riding, standing = _onward(arrival - departure.shift().over("run")).fill_null(0), _onward(departure - arrival)
    calls = calls.with_columns(riding=riding, standing=standing)
    leaves = arrival.first().over("run") + (pl.col("riding") + pl.col("standing")).cum_sum().over("run")
    fare = pl.when(first).then(0.0).when(pl.col("fare") > 0).then("fare")
    return calls.with_columns(leaves=leaves, arrives=leaves - pl.col("standing"), fare=fare).filter(
        pl.col("stop").fill_null(True)
    )


def _onward(gap: pl.Expr) -> pl.Expr:
    return pl.when(gap < -SLIP_MIN).then(gap % DAY_MIN).otherwise(gap)


def rail_legs(calls: pl.DataFrame, starts: Collection[str], ends: Collection[str]) -> pl.DataFrame:
    """The fare is the difference of the two stops' fares from the train's first station."""
    boarding = calls.filter(pl.col("station").is_in(starts)).select(
        "run", "place", "date", "leaves", "fare", service="train", start="station"
    )
    leaving = calls.filter(pl.col("station").is_in(ends)).select("run", "place", "arrives", "fare", end="station")
    legs = boarding.join(leaving, on="run", suffix="_end").filter(
        pl.col("place_end") > pl.col("place"), pl.col("arrives") > pl.col("leaves")
    )
    fare = pl.col("fare_end") - pl.col("fare")
    return legs.with_columns(fare=pl.when(fare > 0).then(fare)).select(COLUMNS)


def air_legs(flights: pl.DataFrame, starts: Collection[str], ends: Collection[str]) -> pl.DataFrame:
    flights = with_optional(flights, date=pl.Date, fare=pl.Float64, flight=pl.String, airline=pl.String)
    return flights.filter(pl.col("origin").is_in(starts), pl.col("destination").is_in(ends)).select(
        "date",
        service=pl.coalesce("flight", "airline"),
        start="origin",
        end="destination",
        leaves="departure",
        arrives=pl.col("departure") + (pl.col("arrival") - pl.col("departure")) % DAY_MIN,
        fare="fare",
    )
