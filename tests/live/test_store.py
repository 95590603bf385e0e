import random
import shutil
import sqlite3
from contextlib import closing
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from railcast.errors import InputError
from railcast.live.database import DatabaseError
from railcast.live.events import EVENTS
from railcast.live.store import EventStore
from railcast.tables import RUNS, read

NOW = datetime(2025, 3, 3, 12)
# An invented ring line: the train starts and ends at Alder.
PLAN = b"""date,train,station,planned_arrival,planned_departure,trip_id
2025-03-03,0700,Alder,,10:00,t1
2025-03-03,0700,Birch,10:20,10:22,t1
2025-03-03,0700,Cedar,10:40,10:42,t1
2025-03-03,0700,Alder,11:00,,t1
"""
VERSION_1 = Path(__file__).with_name("version-1.db")


def event(station, kind, clock, stamp=None, **more):
    times = {"time": f"2025-03-03 {clock}", "reported_at": stamp and f"2025-03-03 {stamp}"}
    return {"date": "2025-03-03", "train": "0700", "station": station, "event": kind, **times, **more}


def post(store, *events):
    return store.add_events(read(pl.DataFrame(events), EVENTS, timezone=store.zone).frame, NOW)


def plan(store, content=PLAN):
    return store.add_runs(read(content, RUNS, timezone=store.zone).frame, NOW)


def records(store):
    return pl.concat(store.days())


def clocks(store, column):
    return records(store)[column].dt.to_string("%H:%M").to_list()


@pytest.fixture
def store(tmp_path):
    with closing(EventStore(tmp_path / "a.db")) as store:
        plan(store)
        yield store


MESSY = [
    event("Alder", "departure", "10:01", "10:01"),
    event("Birch", "arrival", "10:29", "10:30"),
    event("Birch", "arrival", "10:24", "10:35"),
    event("Birch", "departure", "10:21", "10:36"),
    event("Birch", "departure", "10:21", "10:37", withdrawn=True),
    event("Cedar", "cancelled", "10:05"),
    event("Cedar", "reinstated", "10:10"),
    event("Cedar", "arrival", "10:47", cause="signal"),
    event("Alder", "arrival", "11:09", "11:09"),
]


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_any_order_with_repeats_gives_the_clean_state(tmp_path_factory, seed):
    chance = random.Random(seed)
    steps = [*MESSY, *chance.choices(MESSY, k=4), "plan", "plan"]
    chance.shuffle(steps)
    with closing(EventStore(tmp_path_factory.mktemp("order") / "a.db")) as store:
        for step in steps:
            plan(store) if step == "plan" else post(store, step)
        assert clocks(store, "actual_arrival") == [None, "10:24", "10:47", "11:09"]
        assert clocks(store, "actual_departure") == ["10:01", None, None, None]
        assert records(store).select("cancelled", "cause").rows() == [
            (False, None), (False, None), (False, "signal"), (False, None),
        ]  # fmt: skip


def test_with_no_stamp_the_later_report_corrects_and_a_repeat_does_not_undo_it(store):
    first, second = event("Birch", "arrival", "10:29"), event("Birch", "arrival", "10:24")
    receipts = [post(store, report) for report in (first, second, first)]
    assert [(r.events, r.repeated) for r in receipts] == [(1, 0), (1, 0), (0, 1)]
    assert clocks(store, "actual_arrival")[1] == "10:24"


def test_cancelling_a_run_spares_the_calls_it_has_made(store):
    post(store, event("Birch", "arrival", "10:21"), event(None, "停运", "10:25"))
    assert records(store)["cancelled"].to_list() == [False, False, True, True]


def test_an_event_that_fits_no_call_is_counted_and_kept_for_a_later_timetable(store):
    assert post(store, event("Damson", "arrival", "10:44"), event(None, "arrival", "10:21", seq=2)).unmatched == 1
    plan(store, PLAN.replace(b"Cedar", b"Damson"))
    assert clocks(store, "actual_arrival") == [None, "10:21", "10:44", None]


def test_a_new_plan_replaces_the_old_and_events_follow_their_station(store):
    post(store, event("Cedar", "arrival", "10:44", seq=3))
    plan(store, b"\n".join(line for line in PLAN.splitlines() if b"Birch" not in line))
    assert records(store)["station"].to_list() == ["Alder", "Cedar", "Alder"]
    assert clocks(store, "actual_arrival") == [None, "10:44", None]


def test_a_slip_of_the_date_is_not_a_delay(store):
    post(store, event("Birch", "arrival", "10:21") | {"time": "2025-02-03 10:21"})
    assert clocks(store, "actual_arrival") == [None] * 4


def test_records_come_back_as_the_reader_gave_them(store):
    given = read(PLAN, RUNS).frame
    assert_frame_equal(records(store).select(given.columns), given)


def test_a_wall_time_in_the_repeated_hour_stays_near_its_plan(tmp_path):
    timetable = b"date,train,station,planned_arrival\n2025-10-26,1,Alder,2025-10-26T02:30+01:00\n"
    with closing(EventStore(tmp_path / "a.db", "Europe/Berlin")) as store:
        plan(store, timetable)
        post(store, {"date": "2025-10-26", "train": "1", "seq": 1, "event": "arrival", "time": "2025-10-26 02:34"})
        row = records(store).select(pl.col("actual_arrival") - pl.col("planned_arrival"))
    assert row.item().total_seconds() == 240


def test_a_database_keeps_its_zone(store):
    with pytest.raises(InputError, match="local time with no zone, not in Asia/Shanghai"):
        EventStore(store.database.path, "Asia/Shanghai")


def test_a_version_1_database_opens_and_takes_more(tmp_path):
    with closing(EventStore(shutil.copy(VERSION_1, tmp_path))) as store:
        assert store.zone == "Asia/Shanghai"
        assert store.last_report() == datetime(2025, 3, 3, 11, 9, tzinfo=ZoneInfo("Asia/Shanghai"))
        assert records(store).select("date", "train", "trip_id").unique().rows() == [(date(2025, 3, 3), "0700", "t1")]
        assert clocks(store, "actual_arrival") == [None, "10:24", "10:47", "11:09"]
        assert post(store, MESSY[0], event("Cedar", "departure", "10:49")).repeated == 1
        assert clocks(store, "actual_departure") == ["10:01", None, "10:49", None]


def altered(statement):
    def alter(path):
        with closing(sqlite3.connect(path)) as db:
            db.execute(statement)

    return alter


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (altered("PRAGMA user_version = 2"), "format 2.*Upgrade railcast"),
        (altered("PRAGMA application_id = 0"), "another program's database"),
        (lambda path: path.write_bytes(PLAN), "damaged, or is not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4096] + b"\xff" * 4096), "damaged"),
    ],
)
def test_a_newer_foreign_or_damaged_database_is_refused_and_left_alone(tmp_path, spoil, message):
    spoil(path := Path(shutil.copy(VERSION_1, tmp_path)))
    before = path.read_bytes()
    with pytest.raises(DatabaseError, match=message):
        EventStore(path)
    assert path.read_bytes() == before


def test_a_full_disk_stores_none_of_the_batch(store):
    with store.database.writing() as db:
        db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(DatabaseError, match="full"):
        post(store, *(event("Birch", "arrival", "10:21", cause="x" * 500 + str(n)) for n in range(50)))
    assert clocks(store, "actual_arrival") == [None] * 4
