import zipfile
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from railcast.errors import InputError
from railcast.tables.formats.gtfs import feed_paths, read_timetable

CALENDAR = "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\n"
TIMES = "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n"
TRIPS = "route_id,service_id,trip_id,trip_short_name\n"
FILES = {
    "agency": "\ufeffagency_name,agency_timezone\nRail,America/Los_Angeles\n",
    "routes": "route_id,route_type\nr,2\n",
    "stops": "stop_id,stop_name,parent_station\na1,Alder 1,a\na,Alder,\nb,Birch,\nc,Cedar,\n",
    "trips": TRIPS + "r,s,t,0700\n",
    "calendar": CALENDAR + "s,1,1,1,1,1,1,1,20230101,20251231\n",
    "stop_times": TIMES + "t,10:00:00,10:00:00,c,30\nt,9:00:00,9:00:00,a1,0\nt,,,b,7\n",
}
DAY = date(2025, 6, 4)
JUNE = [date(2025, 6, day) for day in range(1, 31)]


def feed(path, **changes):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in (FILES | changes).items():
            if text is not None:
                archive.writestr(f"{name}.txt", text)
    return path


def clocks(column):
    return column.dt.to_string("%H:%M").to_list()


def test_calls_are_in_the_columns_of_running_records(tmp_path):
    calls = read_timetable(feed(tmp_path / "f.zip")).calls([DAY])
    assert calls.select("train", "run", "seq", "stop_sequence", "station", "timepoint").rows() == [
        ("0700", "", 1, 0, "Alder", True),
        ("0700", "", 2, 7, "Birch", False),
        ("0700", "", 3, 30, "Cedar", True),
    ]
    assert clocks(calls["planned_arrival"]) == [None, "09:30", "10:00"]
    assert clocks(calls["planned_departure"]) == ["09:00", "09:30", None]


def test_a_folder_reads_like_its_zip(tmp_path):
    zipfile.ZipFile(feed(tmp_path / "f.zip")).extractall(tmp_path / "f")
    assert read_timetable(tmp_path / "f").calls([DAY]).equals(read_timetable(tmp_path / "f.zip").calls([DAY]))
    assert feed_paths(tmp_path / "f" / "stops.txt") == []


@pytest.mark.parametrize(
    ("day", "zero_utc"),
    [
        (date(2023, 11, 5), datetime(2023, 11, 5, 8, tzinfo=UTC)),
        (date(2024, 3, 10), datetime(2024, 3, 10, 7, tzinfo=UTC)),
    ],
)
def test_times_count_from_noon_less_twelve_hours(tmp_path, day, zero_utc):
    path = feed(tmp_path / "f.zip", stop_times=TIMES + "t,0:00:00,0:00:00,a,1\nt,25:10:00,25:10:00,b,2\n")
    calls = read_timetable(path).calls([day]).with_columns(pl.col(pl.Datetime).dt.convert_time_zone("UTC"))
    assert calls["planned_departure"][0] == zero_utc
    assert calls["planned_arrival"][1] == zero_utc + timedelta(hours=25, minutes=10)
    assert calls["date"].to_list() == [day, day]


def test_exact_frequencies_are_runs_and_headways_are_not(tmp_path):
    header = "trip_id,start_time,end_time,headway_secs,exact_times\n"
    exact = read_timetable(feed(tmp_path / "a.zip", frequencies=header + "t,6:00:00,7:00:00,1800,1\n")).calls([DAY])
    assert exact.filter(seq=3)["run"].to_list() == ["06:00:00", "06:30:00"]
    assert clocks(exact.filter(seq=3)["planned_arrival"]) == ["07:00", "07:30"]
    assert (
        read_timetable(feed(tmp_path / "b.zip", frequencies=header + "t,6:00:00,7:00:00,1800,\n"))
        .calls([DAY])
        .is_empty()
    )


def test_added_dates_can_replace_the_calendar(tmp_path):
    path = feed(tmp_path / "f.zip", calendar=None, calendar_dates="service_id,date,exception_type\ns,20250604,1\n")
    assert read_timetable(path).runs(JUNE)["date"].to_list() == [DAY]


def test_a_later_feed_replaces_an_earlier_on_the_days_it_covers(tmp_path):
    def version(name, first, leaves, **changes):
        times = f"10,{leaves},,a,1\n10,9:00:00,,b,2\n12,10:00:00,,a,1\n12,11:00:00,,b,2\n"
        calendar = CALENDAR + "".join(f"{service},1,1,1,1,1,1,1,{first},20250630\n" for service in "xy")
        return feed(
            tmp_path / name, trips=TRIPS + "r,x,10,\nr,y,12,\n", stop_times=TIMES + times, calendar=calendar, **changes
        )

    old = version("old.zip", 20250601, "8:00:00")
    new = version("new.zip", 20250620, "8:15:00", calendar_dates="service_id,date,exception_type\nx,20250625,2\n")
    runs = read_timetable([new, old]).runs(JUNE)
    counts = runs.group_by("train", "start_time").len().sort("start_time")
    assert counts.rows() == [("10", "08:00:00", 19), ("10", "08:15:00", 10), ("12", "10:00:00", 30)]
    assert runs.filter(date=date(2025, 6, 25))["train"].to_list() == ["12"]


def test_another_agency_runs_beside_the_first(tmp_path):
    feed(tmp_path / "a.zip")
    feed(tmp_path / "b.zip", agency="agency_name,agency_timezone\nOther,America/Denver\n", trips=TRIPS + "r,s,t,9\n")
    assert read_timetable(tmp_path).runs([DAY])["train"].to_list() == ["0700", "9"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"trips": None}, "lacks trips.txt"),
        ({"stop_times": TIMES}, "is empty"),
        ({"stop_times": TIMES + "t,9:00:00,,a,1\nt,noon,,b,2\n"}, "row 3: GTFS does not allow 'noon'"),
        ({"stop_times": TIMES + "t,9:00:00,,a,1\nt,,,b,2\n"}, "no time at its first or last stop"),
        ({"agency": "agency_timezone\nMars\n"}, "no time zone"),
    ],
)
def test_a_broken_feed_names_its_fault(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        read_timetable(feed(tmp_path / "f.zip", **changes))


def test_an_archive_that_expands_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("railcast.tables.cells.MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="once unpacked"):
        read_timetable(feed(tmp_path / "f.zip", stop_times=TIMES + "\n" * 20_000))


@pytest.mark.parametrize(
    ("version", "stop_times", "wednesday", "trains"),
    [
        ("2016-04", 3103, date(2016, 5, 4), 92),
        ("2017-07", 2697, date(2017, 8, 2), 92),
        ("2026-06-10", 5468, date(2026, 7, 15), 112),
    ],
)
def test_caltrain_has_its_published_counts(shared, version, stop_times, wednesday, trains):
    timetable = read_timetable(shared / f"timetables/caltrain_{version}.zip")
    assert timetable.feeds[0].stop_times.height == stop_times
    assert timetable.calls([wednesday])["train"].n_unique() == trains
