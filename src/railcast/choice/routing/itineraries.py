"""Every sensible rail-then-air or air-then-rail trip between two cities."""

from collections.abc import Sequence
from datetime import date as Date
from typing import Literal

import polars as pl

from railcast.choice.routing.joining import DAY, joined, on_days, unbeaten
from railcast.choice.routing.legs import air_legs, rail_legs, train_calls, with_optional
from railcast.choice.routing.passed_over import as_choices, read_bookings
from railcast.choice.routing.places import places_of
from railcast.errors import InputError
from railcast.language import Text, log, notify
from railcast.tables import Source, day, labelled, read
from railcast.tables.air_rail import CITIES, FLIGHTS, RAIL_TIMETABLE, TRANSFERS
from railcast.tables.names import spelled_as
from railcast.tables.times import DAY_MIN

Keep = Literal["best", "hub", "all"]
LONGEST_WAIT_MIN = 2 * DAY_MIN
# Daily services are laid out this many days either side of those wanted, for long runs and waits.
MARGIN_DAYS = 4


def itineraries(
    rail: Source,
    flights: Source,
    transfers: Source,
    origin: str | Sequence[str],
    destination: str | Sequence[str],
    *,
    cities: Source | None = None,
    date: Date | str | None = None,
    check_in_min: float = 60,
    boarding_min: float = 30,
    max_wait_min: float = 600,
    keep: Keep = "best",
    bookings: Source | None = None,
    target: str = "hub",
) -> pl.DataFrame:
    """Trips from `origin` to `destination`, each a city or several, changing once between a train and a flight.

    cities: a table of station (or airport) and city, where names do not begin with their city's.
    date: only trips that leave on that day.
    check_in_min, boarding_min: the least wait before a flight, and before a train after a flight.
    keep: `best` drops a trip if another leaves no earlier, arrives no later and costs no more; `hub` compares only
        trips through the same hub; `all` drops none.
    bookings: with these, the result is a choices table instead: each booking with one option per hub. Their column
        `target` names the hub that was booked.

    One row per trip, in order of departure:
    date: of departure. Absent if every service is daily and no `date` is given.
    hub, modes: where the change is, and `rail-air` or `air-rail`.
    departure, arrival, days_later: clock times, and the midnights between them.
    total_min, wait_min, transfer_min: from start to end; at the hub, after the transfer; and the transfer itself.
    fare: of both legs and the transfer. Null if a leg's is unknown.
    train, flight: a flight without a number goes by its airline.
    origin, hub_in, hub_out, destination: the stations and airports. hub_arrival, hub_departure: the times at the hub.
    """
    if not 0 <= min(check_in_min, boarding_min) <= max(check_in_min, boarding_min) <= max_wait_min <= LONGEST_WAIT_MIN:
        raise InputError(
            "--check-in and --boarding must lie from 0 to --max-wait, and that at most {limit} minutes.",
            limit=LONGEST_WAIT_MIN,
        )
    if keep not in ("best", "hub", "all"):
        raise InputError("--keep takes best, hub or all, not '{value}'.", value=keep)
    tables = [
        read(source, schema) for source, schema in ((rail, RAIL_TIMETABLE), (flights, FLIGHTS), (transfers, TRANSFERS))
    ]
    calls, schedule = train_calls(tables[0].frame), tables[1].frame
    city_of = {} if cities is None else dict(read(cities, CITIES).frame["station", "city"].rows())
    stations, airports = (
        set(calls["station"].unique()),
        {*schedule["origin"].unique(), *schedule["destination"].unique()},
    )
    starts, ends = (
        places_of([names] if isinstance(names, str) else names, stations | airports, city_of)
        for names in (origin, destination)
    )
    if set(starts) & set(ends):
        raise InputError("The origin and the destination are the same place.")
    log.info(Text("From {starts} to {ends}.", starts=starts, ends=ends))
    links = _links(tables[2].frame, stations, airports, city_of, starts + ends)

    travellers = None if bookings is None else read_bookings(bookings, target)
    at_stations, at_airports = links["station"].to_list(), links["airport"].to_list()
    legs = [
        rail_legs(calls, starts, at_stations),
        air_legs(schedule, at_airports, ends),
        air_legs(schedule, starts, at_airports),
        rail_legs(calls, at_stations, ends),
    ]
    wanted = None if date is None else day(date)
    days = pl.concat(leg.select(DAY) for leg in legs)["date"].drop_nulls().unique()
    dated = len(days) > 0
    around = days if dated else [0]
    legs = [
        on_days(leg, sorted({own + step for own in around for step in range(-MARGIN_DAYS, MARGIN_DAYS + 1)}))
        for leg in legs
    ]
    if not dated:
        # Day 0 stands for every day, and only a trip that leaves no earlier can beat one of its own.
        legs[::2] = [leg.filter(pl.col("leaves") >= 0) for leg in legs[::2]]
    by_air = joined(
        legs[0], links.rename({"station": "end", "airport": "start_2"}), legs[1], check_in_min, max_wait_min
    )
    by_rail = joined(
        legs[2], links.rename({"airport": "end", "station": "start_2"}), legs[3], boarding_min, max_wait_min
    )
    trips = pl.concat(
        [by_air.with_columns(modes=pl.lit("rail-air")), by_rail.with_columns(modes=pl.lit("air-rail"))], how="diagonal"
    )
    if trips.is_empty():
        raise InputError(
            "No train and flight connect {starts} with {ends}. "
            "Check that the transfers join stations and airports on the way.",
            starts=starts,
            ends=ends,
        )
    if keep != "all":
        trips = unbeaten(trips, ["hub"] if keep == "hub" or travellers else [])
    trips = _on_date(_described(trips), dated, wanted)
    simulated = any(table.simulated for table in (*tables, travellers) if table)
    return labelled(
        trips.drop("leaves_min") if travellers is None else as_choices(travellers, target, trips), simulated
    )


def _links(
    transfers: pl.DataFrame, stations: set[str], airports: set[str], city_of: dict[str, str], ends: list[str]
) -> pl.DataFrame:
    """The transfers away from both ends of the trip. A hub is named by the table, its station's city or its airport."""
    transfers = spelled_as(transfers, station=stations, airport=airports)
    for column, known in (("station", stations), ("airport", airports)):
        if unknown := sorted(set(transfers[column]) - known):
            notify("The transfers name places that no timetable has: {names}.", names=unknown[:10])
    links = with_optional(transfers, hub=pl.String, fare=pl.Float64).unique(maintain_order=True)
    city = pl.col("station").replace_strict(city_of, default=None, return_dtype=pl.String)
    return links.filter(~pl.col("station").is_in(ends), ~pl.col("airport").is_in(ends)).select(
        "station",
        "airport",
        "transfer_min",
        hub=pl.coalesce("hub", city, "airport"),
        transfer_fare=pl.col("fare").fill_null(0),
    )


def _described(trips: pl.DataFrame) -> pl.DataFrame:
    def clock(name: str) -> pl.Expr:
        return pl.from_epoch((pl.col(name) * 60).cast(pl.Int64)).dt.strftime("%H:%M")

    by_air, day_of_departure = pl.col("modes") == "rail-air", pl.col("leaves") // DAY_MIN
    return trips.sort(
        "leaves", "arrives_2", "total_fare", "hub", "service", "service_2", "start", "end", "end_2"
    ).select(
        date=day_of_departure.cast(pl.Int32).cast(pl.Date),
        hub="hub",
        modes="modes",
        departure=clock("leaves"),
        arrival=clock("arrives_2"),
        days_later=(pl.col("arrives_2") // DAY_MIN - day_of_departure).cast(pl.Int64),
        total_min="total_min",
        wait_min="wait_min",
        transfer_min="transfer_min",
        fare="total_fare",
        train=pl.when(by_air).then("service").otherwise("service_2"),
        flight=pl.when(by_air).then("service_2").otherwise("service"),
        origin="start",
        hub_in="end",
        hub_arrival=clock("arrives"),
        hub_out="start_2",
        hub_departure=clock("leaves_2"),
        destination="end_2",
        leaves_min=pl.col("leaves") % DAY_MIN,
    )


def _on_date(trips: pl.DataFrame, dated: bool, wanted: Date | None) -> pl.DataFrame:
    if not dated:
        daily = trips.filter(DAY == 0)
        return daily.drop("date") if wanted is None else daily.with_columns(date=pl.lit(wanted))
    if wanted is not None and wanted not in trips["date"]:
        raise InputError(
            "No trip leaves on {day}. There are trips from {first} to {last}.",
            day=wanted,
            first=trips["date"].min(),
            last=trips["date"].max(),
        )
    return trips if wanted is None else trips.filter(date=wanted)
