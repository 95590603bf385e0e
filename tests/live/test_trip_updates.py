from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import polars as pl
from google.transit import gtfs_realtime_pb2 as gtfs

from railcast.live.trip_updates import trip_updates

NOW = datetime(2025, 3, 3, 10, 30, tzinfo=ZoneInfo("Europe/Berlin"))
NOW_S = 1_740_994_200  # date -u -d "2025-03-03 09:30" +%s
TABLE = b"""date,train,station,planned_arrival,actual_arrival,planned_departure,actual_departure,cancelled,trip_id,stop_id,stop_sequence
2025-03-03,10,Alder,,,10:00,10:12,,t10,a,0
2025-03-03,10,Birch,10:40,,10:40,,,t10,b,5
2025-03-03,10,Cedar,10:40,,10:40,,,t10,c,10
2025-03-03,10,Damson,10:50,,10:51,,yes,t10,d,15
2025-03-03,10,Elm,11:00,,,,,t10,e,20
2025-03-03,11,Alder,,,11:00,,yes,t11,a,0
2025-03-03,11,Elm,12:00,,,,yes,t11,e,20
2025-03-03,12,Alder,,,10:00,10:00,,t12,a,0
2025-03-03,12,Elm,10:33,10:29,,,,t12,e,20
"""  # noqa: E501


def feed_of(service):
    return gtfs.FeedMessage.FromString(trip_updates(service.settle()))


def test_the_feed_follows_the_specification(open_service):
    (service := open_service(now=NOW)).add_timetable(TABLE)
    feed = feed_of(service)
    assert (feed.header.gtfs_realtime_version, feed.header.timestamp) == ("2.0", NOW_S)
    assert feed.header.HasField("incrementality")
    late, cancelled, early = (entity.trip_update for entity in feed.entity)
    assert (late.trip.trip_id, late.trip.start_date, late.timestamp) == ("t10", "20250303", NOW_S - 18 * 60)
    birch, cedar, damson, elm = late.stop_time_update
    assert [(stop.stop_id, stop.stop_sequence) for stop in late.stop_time_update] == [
        ("b", 5), ("c", 10), ("d", 15), ("e", 20),
    ]  # fmt: skip
    assert (birch.arrival.time, birch.arrival.delay) == (NOW_S + 22 * 60, 720)
    assert birch.arrival.uncertainty > 0
    # Planned in the same minute as Birch, and still after it.
    assert (cedar.arrival.time, cedar.arrival.delay) == (birch.departure.time + 1, 721)
    assert (damson.schedule_relationship, damson.HasField("arrival")) == (damson.SKIPPED, False)
    assert not elm.HasField("departure")
    assert (cancelled.trip.schedule_relationship, len(cancelled.stop_time_update)) == (gtfs.TripDescriptor.CANCELED, 0)
    (passed_early,) = early.stop_time_update
    assert (passed_early.arrival.delay, passed_early.arrival.uncertainty) == (-240, 0)


def test_every_train_of_a_busy_line_has_rising_times_at_its_stops(open_service, line, model_file):
    service = open_service(model_file, now=datetime(2025, 3, 12, 12))
    service.add_timetable(line.filter(pl.col("date").dt.day() == 12))
    feed = feed_of(service)
    assert feed.header.timestamp == datetime(2025, 3, 12, 12).timestamp()
    assert len({entity.id for entity in feed.entity}) == len(feed.entity) >= service.snapshot.trains.height > 5
    for entity in feed.entity:
        stops = entity.trip_update.stop_time_update
        times = [[getattr(s, e).time for e in ("arrival", "departure") if s.HasField(e)] for s in stops]
        assert all(call == sorted(call) and abs(call[0] - feed.header.timestamp) < 6 * 3600 for call in times)
        assert all(before[-1] < after[0] for before, after in pairwise(times))


def test_with_no_trains_the_feed_is_a_header(open_service):
    feed = feed_of(open_service(now=NOW))
    assert (feed.header.timestamp, len(feed.entity)) == (NOW_S, 0)
