"""Real samples, whose figures were counted without railcast, and an invented feed for what they lack."""

import zipfile
from datetime import date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from google.transit.gtfs_realtime_pb2 import FeedMessage

from railcast.errors import InputError
from railcast.tables import RUN, RUNS, read
from railcast.tables.formats import gtfs_series
from railcast.tables.formats.gtfs import read_timetable
from railcast.tables.formats.gtfs_realtime import snapshot_runs

ZONE = "America/Los_Angeles"
# Each trip's stops and first hour. It calls every 15 minutes, and stop_sequence counts in tens.
TRIPS = {"day": ("ABCDE", 8), "night": ("ABC", 24), "loop": ("ABCA", 10), "often": ("AB", 0), "bus": ("AB", 8)}
STATIC = {
    "agency": f"agency_name,agency_timezone\nInvented,{ZONE}",
    "routes": "route_id,route_type\nrail,2\nroad,3",
    "stops": "stop_id,stop_name\n" + "\n".join(f"{stop},{stop}" for stop in "ABCDE"),
    "calendar_dates": "service_id,date,exception_type\n" + "\n".join(f"s,2023110{day},1" for day in range(4, 9)),
    "trips": "route_id,service_id,trip_id,direction_id\n"
    + "\n".join(f"{'road' if t == 'bus' else 'rail'},s,{t},0" for t in TRIPS),
    "frequencies": "trip_id,start_time,end_time,headway_secs,exact_times\noften,06:00:00,08:00:00,1800,1",
    "stop_times": "trip_id,stop_sequence,stop_id,departure_time\n"
    + "\n".join(
        f"{trip},{10 * at + 10},{stop},{hour + at // 4}:{at % 4 * 15:02}:00"
        for trip, (stops, hour) in TRIPS.items()
        for at, stop in enumerate(stops)
    ),
}


def at(clock, day=7):
    return int(datetime.fromisoformat(f"2023-11-0{day} {clock}").replace(tzinfo=ZoneInfo(ZONE)).timestamp())


def snapshot(made, *stops, trip="day", descriptor=None, **more):
    update = {"trip": {"trip_id": trip, **(descriptor or {})}, "stop_time_update": stops, **more}
    header = {"gtfs_realtime_version": "2.0", "timestamp": made}
    return FeedMessage(header=header, entity=[{"id": "1", "trip_update": update}]).SerializeToString()


def arrives(stop, **event):
    return {"stop_id": stop, "arrival": event}


def delays(runs, kind, event="arrival"):
    return (runs[f"{kind}_{event}"] - runs[f"planned_{event}"]).dt.total_seconds().to_list()


@pytest.fixture
def folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "static.zip", "w") as archive:
        for name, text in STATIC.items():
            archive.writestr(f"{name}.txt", text)
    return tmp_path


@pytest.fixture
def one(folder):
    timetable = read_timetable(folder)
    return lambda *given, **more: snapshot_runs(snapshot(*given, **more), timetable)


def series(folder, *snapshots):
    # Names that sort against the order of time.
    for number, content in enumerate(snapshots):
        (folder / f"{9 - number}.pb").write_bytes(content)
    return read(folder, RUNS)


def test_caltrain(shared):
    runs = read(shared / "native/gtfs/caltrain*", RUNS).frame
    assert runs.select(RUN).n_unique() == 19
    # Of the snapshot's 408 events, all but three lie after its timestamp.
    assert runs["actual_arrival"].count() + runs["actual_departure"].count() == 3
    call = runs.filter(trip_id="310", stop_sequence=4)
    assert (call["stop_id"].item(), delays(call, "forecast")) == ("70112", [878])
    assert f"{call['forecast_made_at'].item():%F %T}" == "2023-11-07 17:05:34"


def test_bart(shared):
    table = read(shared / "native/gtfs/bart*", RUNS)
    assert table.frame["trip_id"].n_unique() == 65
    assert "26 trips were left out" in table.account.problems()[0]
    assert delays(table.frame.filter(trip_id="1011112WKDY", stop_id="DALY"), "forecast", "departure") == [106]
    # Its update for FRMT bears the stop_sequence of UCTY.
    trip = table.frame.filter(trip_id="1090942WKDY").drop_nulls("forecast_made_at")
    assert trip["stop_id"][0] == "FRMT"


def test_only_a_past_certain_time_is_a_measurement(one):
    stops = (
        arrives("B", delay=60),
        arrives("C", delay=60, uncertainty=30),
        arrives("D", delay=60),
        arrives("E", delay=0),
    )
    runs = one(at("08:50"), *stops, timestamp=at("08:40"))
    assert delays(runs, "actual") == [None, 60, None, None, None]
    assert delays(runs, "forecast") == [None, None, 60, 60, 0]


def test_a_delay_carries_over_a_skipped_stop_and_ends_at_no_data(one):
    skipped, no_data = ({"stop_id": s, "schedule_relationship": r} for s, r in (("C", "SKIPPED"), ("E", "NO_DATA")))
    runs = one(at("08:05"), arrives("B", time=at("08:17"), delay=999), skipped, no_data)
    assert delays(runs, "forecast") == [None, 120, None, 120, None]
    assert runs["cancelled"].to_list() == [False, False, True, False, False]


def test_a_trips_delay_yields_to_a_stops_and_an_absent_delay_is_not_zero(one):
    assert delays(one(at("07:55"), arrives("D", delay=60), delay=300), "forecast") == [None, 300, 300, 60, 60]
    assert delays(one(at("07:55"), arrives("D", uncertainty=5)), "forecast") == [None] * 5


@pytest.mark.parametrize("status", ["CANCELED", "DELETED"])
def test_a_cancelled_trip_overrides_its_stops(one, status):
    runs = one(at("08:20"), arrives("B", delay=0), descriptor={"schedule_relationship": status})
    assert runs["cancelled"].all()
    assert runs["actual_arrival"].count() + runs["forecast_made_at"].count() == 0


def test_the_run_is_found_without_a_date_or_an_id(one):
    assert one(at("00:10"), trip="night")["date"][0] == date(2023, 11, 6)
    naming = {"route_id": "rail", "direction_id": 0, "start_date": "20231107", "start_time": "8:00:00"}
    assert one(at("08:10"), trip="", descriptor=naming)["trip_id"][0] == "day"
    often = one(at("06:35"), arrives("B", time=at("06:47")), trip="often", descriptor={"start_time": "06:30:00"})
    assert delays(often, "forecast") == [None, 120]


def test_delays_are_right_on_the_day_the_clocks_go_back(one):
    assert delays(one(at("08:20", 5), arrives("B", time=at("08:16", 5))), "actual")[1] == 60


def test_a_loops_repeated_stop_is_told_by_sequence_or_time(one):
    for stop in ({"stop_sequence": 40, **arrives("A", delay=60)}, arrives("A", time=at("10:46"))):
        assert delays(one(at("10:50"), stop, trip="loop"), "actual") == [None, None, None, 60]


def test_extra_trips_bring_or_copy_their_plan(one):
    stops = [arrives(stop, scheduled_time=at(clock), delay=30) for stop, clock in (("E", "12:00"), ("Z", "12:20"))]
    new = one(at("12:10"), *stops, trip="extra", descriptor={"schedule_relationship": "NEW"})
    assert (new["station"].to_list(), delays(new, "actual"), delays(new, "forecast")) == (
        ["E", "Z"],
        [30, None],
        [None, 30],
    )
    copy = {"trip_id": "relief", "start_date": "20231107", "start_time": "13:00:00"}
    runs = one(
        at("13:20"),
        arrives("B", time=at("13:16")),
        descriptor={"schedule_relationship": "DUPLICATED"},
        trip_properties=copy,
    )
    assert (set(runs["train"]), delays(runs, "actual")[:2]) == ({"relief"}, [None, 60])


def test_buses_and_strangers_give_no_rows(one):
    assert one(at("08:10"), trip="bus").is_empty()
    assert one(at("08:10"), arrives("B", delay=3), trip="unheard of").is_empty()


@pytest.mark.parametrize("batch_bytes", [1, 10**6])
def test_a_series_keeps_dropped_stops_takes_corrections_and_keeps_an_early_forecast(folder, monkeypatch, batch_bytes):
    monkeypatch.setattr(gtfs_series, "BATCH_BYTES", batch_bytes)
    table = series(
        folder,
        snapshot(at("08:01"), arrives("B", delay=10)),
        snapshot(at("08:17"), arrives("B", delay=60)),
        snapshot(at("08:18"), arrives("B", delay=70), arrives("C", delay=100)),
        snapshot(at("08:30"), arrives("C", delay=110)),
        b"<html>Bad gateway</html>",
        snapshot(at("08:33"), arrives("C", delay=120)),
        snapshot(at("08:46"), arrives("D", delay=30)),
        snapshot(at("08:47"), arrives("D", delay=400)),
    )
    assert delays(table.frame, "actual") == [None, 70, 120, None, None]
    assert delays(table.frame, "forecast") == [None, 10, 100, 400, 400]
    assert table.frame["forecast_made_at"].dt.to_string("%R").to_list() == [None, "08:01", "08:18", "08:47", "08:47"]
    assert "1 snapshots were left out" in table.account.problems()[0]


def test_a_stop_dropped_while_still_forecast_stays_unmeasured(folder):
    runs = series(
        folder, snapshot(at("08:14"), arrives("B", delay=0)), snapshot(at("08:16"), arrives("C", delay=0))
    ).frame
    assert runs.select(pl.col("actual_arrival").count()).item() == 0


def test_half_a_feed_is_refused(folder):
    with pytest.raises(InputError, match="no actual times"):
        read(folder / "static.zip", RUNS)
    (folder / "static.zip").unlink()
    with pytest.raises(InputError, match="needs its timetable"):
        series(folder, snapshot(at("08:14")))


def test_a_timetable_or_an_empty_list_beside_a_table_does_not_hide_it(folder):
    (folder / "runs.csv").write_text("date,train,station,planned_arrival\n2025-03-01,1,A,08:00\n", encoding="utf-8")
    (folder / "notes.json").write_text("[]", encoding="utf-8")
    assert read(folder, RUNS).frame["station"].to_list() == ["A"]
