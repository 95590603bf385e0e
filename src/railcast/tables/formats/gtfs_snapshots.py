"""GTFS-Realtime TripUpdates, from protocol buffers to frames. An absent field is null, never 0."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from railcast.errors import InputError
from railcast.language import Text

DIFFERENTIAL = 1
# The year 2200. A larger timestamp is not in seconds.
LAST_TIMESTAMP_S = 7_258_118_400
TRIPS = {
    **dict.fromkeys(["update", "made_s", "seen_s", "trip_status", "trip_delay_s", "direction_id"], pl.Int64),
    **dict.fromkeys(
        ["trip_id", "route_id", "start_date", "start_time", "copy_id", "copy_date", "copy_time"], pl.String
    ),
}
EVENT_FIELDS = ("time", "delay", "uncertainty", "scheduled_time")
STOPS = {
    "stop_id": pl.String,
    **dict.fromkeys(["update", "order", "stop_sequence", "stop_status"], pl.Int64),
    **{f"{event}_{field}": pl.Int64 for event in ("arrival", "departure") for field in EVENT_FIELDS},
}


def parse(content: bytes, name: object = None) -> Any:
    """The FeedMessage in these bytes, if it is one that can be used."""
    from google.protobuf.message import DecodeError
    from google.transit.gtfs_realtime_pb2 import FeedMessage

    name = name or Text("the feed")
    try:
        message = FeedMessage.FromString(content)
    except DecodeError:
        message = FeedMessage()
    if not 0 < message.header.timestamp < LAST_TIMESTAMP_S:
        raise InputError("{file} is not a GTFS-Realtime snapshot with a timestamp.", file=name)
    if message.header.incrementality == DIFFERENTIAL:
        raise InputError("{file} is a DIFFERENTIAL feed, whose meaning GTFS-Realtime leaves open.", file=name)
    return message


def frames(messages: Iterable[Any]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each trip update and for each stop update. `update` numbers the former, in the order given.

    made_s is the snapshot's timestamp, and seen_s when the train's progress was last measured.
    """
    trips: list[tuple] = []
    stops: list[tuple] = []
    for message in messages:
        for entity in message.entity:
            if entity.HasField("trip_update") and not entity.is_deleted:
                number, update = len(trips), entity.trip_update
                trips.append(_trip(number, message.header.timestamp, update))
                stops += [_stop(number, order, stop) for order, stop in enumerate(update.stop_time_update, 1)]
    return pl.DataFrame(trips, TRIPS, orient="row"), pl.DataFrame(stops, STOPS, orient="row")


def _given(message: Any, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


def _texts(*values: str | bytes) -> list[str | None]:
    # A field that is not valid UTF-8 comes as bytes.
    return [(value.strip() or None) if isinstance(value, str) else None for value in values]


def _trip(number: int, made_s: int, update: Any) -> tuple:
    trip, copy = update.trip, update.trip_properties
    return (
        *(number, made_s, min(update.timestamp or made_s, made_s)),
        *(trip.schedule_relationship, _given(update, "delay"), _given(trip, "direction_id")),
        *_texts(trip.trip_id, trip.route_id, trip.start_date, trip.start_time),
        *_texts(copy.trip_id, copy.start_date, copy.start_time),
    )


def _stop(number: int, order: int, stop: Any) -> tuple:
    where = (*_texts(stop.stop_id), number, order, _given(stop, "stop_sequence"), stop.schedule_relationship)
    return (*where, *_event(stop.arrival), *_event(stop.departure))


def _event(event: Any) -> tuple:
    return event.time or None, _given(event, "delay"), event.uncertainty, event.scheduled_time or None
