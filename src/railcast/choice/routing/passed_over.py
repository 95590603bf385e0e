"""Bookings as choices: beside each booked hub, the best trip through every other hub."""

import polars as pl

from railcast.choice import roles
from railcast.choice.routing.legs import with_optional
from railcast.errors import InputError
from railcast.language import notify
from railcast.tables import Source, Table, optional, read
from railcast.tables.air_rail import DEPARTURE_NAMES
from railcast.tables.choices import bookings
from railcast.tables.times import DAY_MIN

OF_TRIP = ("total_min", "wait_min", "transfer_min", "fare")
# These describe the booked trip, and would reveal the answer if they stayed beside every option.
OF_BOOKED_TRIP = (
    optional("departure", "clock", *DEPARTURE_NAMES),
    optional("train", "text", "车次"),
    optional("flight", "text", "flight_no", "航班", "航班号"),
)
TRIP_WORDS = (
    "modes",
    "arrival",
    "days_later",
    "hub",
    "hub_in",
    "hub_arrival",
    "hub_out",
    "hub_departure",
    "option",
    "chosen",
    "trip",
)


def read_bookings(source: Source, target: str) -> Table:
    schema = bookings(target)
    return read(source, schema.with_columns(*(column for column in OF_BOOKED_TRIP if column.name != target)))


def as_choices(table: Table, target: str, trips: pl.DataFrame) -> pl.DataFrame:
    """One row per booking and hub: case, person, date, option, chosen, the trip's numbers, and the traveller's columns.

    Each hub, the booked one too, is described by the same rule from the timetables, since a difference in kind between
    the booked row and the others would reveal the answer. Its trip has the least sum of total time and distance from
    the booked departure time, then the lowest fare.
    """
    travellers = with_optional(table.frame, departure=pl.Float64).rename({target: "_booked"})
    if travellers["case"].is_duplicated().any():
        number = pl.int_range(1, pl.len() + 1).over("case")
        travellers = with_optional(travellers, person=pl.String).with_columns(
            person=pl.coalesce("person", "case"),
            case=pl.when(pl.len().over("case") > 1).then(pl.format("{}-{}", "case", number)).otherwise("case"),
        )
    if "date" in trips.columns and "date" not in travellers.columns and trips["date"].n_unique() > 1:
        raise InputError(
            "The timetables differ by day, so the bookings need a date column. Or choose one day with --date."
        )
    day = ["date"] if "date" in trips.columns and "date" in travellers.columns else []
    offers = _best_per_hub(travellers.select(*day, "departure").unique(), trips, day)
    choices = travellers.join(
        offers, on=[*day, "departure"], nulls_equal=True, suffix="_trip", maintain_order="left_right"
    )
    choices = choices.with_columns(_chosen=pl.col("_hub") == pl.col("_booked")).filter(
        pl.col("_chosen").any().over("case")
    )
    _tell_lost(travellers.join(choices, on="case", how="anti"), choices.is_empty(), trips)

    revealing = [
        name
        for name in table.further
        if name in TRIP_WORDS or name in OF_TRIP or roles.is_fare(name) or roles.is_time(name)
    ]
    if revealing:
        notify(
            "These columns describe the booked trip, so the timetables' figures replace them: {columns}.",
            columns=revealing,
        )
    return choices.select(
        *(name for name in ("case", "person", "date") if name in travellers.columns),
        pl.col("_hub").alias("option"),
        pl.col("_chosen").cast(pl.Int8).alias("chosen"),
        *(pl.col(f"_{name}").alias(name) for name in (*OF_TRIP, "trip")),
        *(name for name in table.further if name not in revealing),
    )


def _best_per_hub(wishes: pl.DataFrame, trips: pl.DataFrame, day: list[str]) -> pl.DataFrame:
    """For each wished-for day and time of departure. The trips' columns begin with `_`, clear of the user's."""
    legs = (
        pl.when(pl.col("modes") == "rail-air").then(one).otherwise(other)
        for one, other in (("train", "flight"), ("flight", "train"))
    )
    trip = pl.concat_str("departure", pl.concat_str(legs, separator=" + ", ignore_nulls=True), separator=" ")
    trips = trips.with_columns(trip=trip).select(*day, pl.col("hub", "leaves_min", "trip", *OF_TRIP).name.prefix("_"))
    pairs = wishes.join(trips, on=day) if day else wishes.join(trips, how="cross")
    gap = (pl.col("_leaves_min") - pl.col("departure") % DAY_MIN).abs().fill_null(0)
    best_first = pairs.sort(pl.col("_total_min") + gap, "_fare", "_trip", nulls_last=True)
    return best_first.unique([*day, "departure", "_hub"], keep="first").sort("_hub")


def _tell_lost(lost: pl.DataFrame, all_lost: bool, trips: pl.DataFrame) -> None:
    facts = {
        "count": lost.height,
        "booked": lost["_booked"].unique().sort().head(5).to_list(),
        "hubs": trips["hub"].unique().sort().to_list(),
    }
    if all_lost:
        raise InputError(
            "No booking matches a trip by hub and date. The bookings name {booked}, and the trips' hubs are {hubs}.",
            **facts,
        )
    if lost.height:
        notify(
            "{count:,} bookings were set aside: the timetables have no trip through their hub ({booked}) on their day.",
            **facts,
        )
