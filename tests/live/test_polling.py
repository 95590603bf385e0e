import threading
import zipfile
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from google.transit import gtfs_realtime_pb2 as gtfs

from railcast.errors import InputError
from railcast.live.polling import GtfsFeed
from railcast.live.trip_updates import trip_updates
from railcast.tables.formats.gtfs import read_timetable
from railcast.tables.formats.gtfs_realtime import snapshot_runs

NOW = datetime(2025, 3, 3, 10, 30, tzinfo=ZoneInfo("Europe/Berlin"))
# An invented feed with one train and one bus.
STATIC = {
    "agency": "agency_name,agency_timezone\nInvented,Europe/Berlin",
    "routes": "route_id,route_type\nr,2\nbus,3",
    "trips": "route_id,service_id,trip_id,trip_short_name\nr,s,t10,10\nbus,s,t99,99",
    "stops": "stop_id,stop_name\na,Alder\nb,Birch\nc,Cedar",
    "calendar_dates": "service_id,date,exception_type\ns,20250303,1",
    "stop_times": "trip_id,arrival_time,departure_time,stop_id,stop_sequence\nt10,10:00:00,10:00:00,a,10\n"
    "t10,10:40:00,10:40:00,b,20\nt10,11:00:00,11:00:00,c,30\nt99,10:00:00,10:00:00,a,1\nt99,11:00:00,11:00:00,c,2",
}


@pytest.fixture
def timetable(tmp_path):
    with zipfile.ZipFile(tmp_path / "gtfs.zip", "w") as archive:
        for name, text in STATIC.items():
            archive.writestr(f"{name}.txt", text)
    return read_timetable(tmp_path / "gtfs.zip")


def snapshot(*stops):
    trip = {"trip": {"trip_id": "t10", "start_date": "20250303"}, "stop_time_update": stops}
    header = {"gtfs_realtime_version": "2.0", "timestamp": int(NOW.timestamp())}
    return gtfs.FeedMessage(header=header, entity=[{"id": "1", "trip_update": trip}]).SerializeToString()


def left_alder(delay_s):
    return {"stop_sequence": 10, "departure": {"delay": delay_s}}


GUESS = {"stop_sequence": 20, "arrival": {"delay": 1800}}
SKIP = {"stop_sequence": 20, "schedule_relationship": "SKIPPED"}


def test_snapshots_correct_skip_and_reinstate_but_their_forecasts_are_not_taken(open_service, timetable):
    service, feed = open_service(now=NOW), GtfsFeed(timetable)
    feed.roll(service)
    steps = [
        ([left_alder(300), GUESS], ["Birch", "Cedar"], 5),
        ([left_alder(420), SKIP], ["Cedar"], 7),
        ([left_alder(300), GUESS], ["Birch", "Cedar"], 5),
        ([GUESS], ["Birch", "Cedar"], 5),
    ]
    for stops, ahead, delay_min in steps:
        service.clock.set(service.clock.now() + timedelta(seconds=30))
        feed.take(service, snapshot(*stops))
        forecasts = service.settle().forecasts
        assert forecasts.select("train", "station", "delay_p50_min").unique(maintain_order=True).rows() == [
            ("10", station, delay_min) for station in ahead
        ]
    service.clock.set(NOW + timedelta(days=9))
    with pytest.raises(InputError, match="not today"):
        feed.roll(service)


def test_a_polled_feed_comes_out_again_under_its_own_ids(open_service, timetable, serving, eventually):
    class Publisher(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.headers["x-key"] == "invented" else 401)
            self.end_headers()
            self.wfile.write(snapshot(left_alder(300)))

    with HTTPServer(("127.0.0.1", 0), Publisher) as publisher:
        threading.Thread(target=publisher.serve_forever, daemon=True).start()
        feed = GtfsFeed(timetable, f"http://127.0.0.1:{publisher.server_port}/", 1, {"x-key": "invented"})
        with serving(open_service(now=NOW), feeds=feed.duties()) as client:
            eventually(lambda: any(row["last_report"] for row in client.get("/v1/forecasts").json()["rows"]))
            (entity,) = gtfs.FeedMessage.FromString(client.get("/v1/trip-updates").content).entity
        publisher.shutdown()
    assert (entity.trip_update.trip.trip_id, entity.trip_update.trip.route_id) == ("t10", "r")
    stops = [(s.stop_id, s.stop_sequence, s.arrival.delay) for s in entity.trip_update.stop_time_update]
    assert stops == [("b", 20, 300), ("c", 30, 300)]


def test_our_feed_for_caltrain_reads_back_as_our_forecasts(shared, open_service):
    timetable = read_timetable(shared / "native/gtfs/caltrain_static.zip")
    service = open_service(now=datetime(2023, 11, 7, 17, 5, 34, tzinfo=ZoneInfo("America/Los_Angeles")))
    (feed := GtfsFeed(timetable)).roll(service)
    feed.take(service, (shared / "native/gtfs/caltrain_trip_updates.pb").read_bytes())
    served = service.settle()
    read_back = snapshot_runs(trip_updates(served), timetable)
    both = served.forecasts.filter(event="arrival").join(read_back, on=["date", "train", "run", "seq"])
    assert both.height > 100
    assert both.select((pl.col("forecast") - pl.col("forecast_arrival")).abs().max()).item() < timedelta(seconds=30)
