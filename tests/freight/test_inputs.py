from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railcast import InputError, freight
from railcast.freight import conflicts
from railcast.freight.conflicts import COUNTS
from railcast.freight.route_inputs import route_inputs
from railcast.tables import read
from railcast.tables.network import PLAN
from railcast.tables.network_reader import checked_network
from railcast.tables.trips import LATE_START, TRANSIT, TRIPS, minutes

NETWORK = checked_network(
    pl.DataFrame({"station": list("ABCD"), "sidings": [1, 2, 0, 4], "yard_tracks": [5, 0, 3, 0]}),
    pl.DataFrame(
        {"from": list("ABC"), "to": list("BCD"), "km": [10, 30, 20], "tracks": [2, 1, 2], "speed": [120, 60, 80]}
    ),
)


def plan_of(*trains):
    """Each train is its stations, its start in minutes and its priority. It runs 10 minutes a leg and stands for 5."""
    rows = []
    for number, (stations, start, priority) in enumerate(trains):
        for seq, station in enumerate(stations):
            leaves = datetime(2024, 1, 1) + timedelta(minutes=start + 15 * seq)
            times = {"planned_arrival": leaves - timedelta(minutes=5) if seq else None, "planned_departure": leaves}
            flags = {"crew_change": station == "B", "work": station in "BC", "max_speed_kmh": 100}
            rows.append({"train": f"{number:02}", "seq": seq, "station": station, "priority": priority} | times | flags)
    return read(pl.DataFrame(rows).with_columns(date=date(2024, 1, 1)), PLAN).frame


def test_the_twelve_inputs_match_a_hand_sum():
    # The first train runs from minute 60 to 85. The last two miss it: one in time, one in place.
    plan = plan_of(("ABC", 60, 2), ("ABC", 70, 2), ("CB", 80, 1), ("BA", 55, 3), ("BA", 50, 3), ("CD", 60, 1))
    first = route_inputs(NETWORK, plan).drop("date", "train", "origin", "destination", "planned_departure")
    counts = {"same_priority_same_way": 1, "higher_priority_opposing": 1, "lower_priority_opposing": 1}
    assert first.row(0, named=True) == dict.fromkeys(COUNTS, 0) | counts | {
        "route_km": 40,
        "sidings": 3,
        "yard_tracks": 8,
        "speed_kmh": (100 * 10 + 60 * 30) / 40,
        "crew_changes": 1,
        "remarshallings": 1,
        "line_tracks": (2 * 10 + 30) / 40,
    }


@given(
    st.lists(
        st.tuples(st.sampled_from(["ABCD", "DCBA", "AB", "CB", "BCD", "ABCB"]), st.integers(0, 90), st.integers(1, 3)),
        min_size=1,
        max_size=12,
    )
)
def test_conflict_counts_equal_a_count_of_every_pair(trains):
    expected = np.zeros((len(trains), 6), int)
    for ours, (route, start, priority) in enumerate(trains):
        end = start + 15 * (len(route) - 1) - 5
        for theirs, (other, leaves, rank) in enumerate(trains):
            legs = [other[n : n + 2] for n in range(len(other) - 1) if start - 10 < leaves + 15 * n < end]
            same, opposite = any(leg in route for leg in legs), any(leg[::-1] in route for leg in legs)
            if ours != theirs and (same or opposite):
                expected[ours, 2 * (rank < priority) + 4 * (rank > priority) + (not same)] += 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(conflicts, "PAIRS_PER_BLOCK", 7)
        assert route_inputs(NETWORK, plan_of(*trains)).select(COUNTS).to_numpy().tolist() == expected.tolist()


def test_the_ras_workbook_gives_its_423_trips(shared):
    workbook = shared / "ras2020/ras2020_cleaned.xlsx"
    trips = freight.trips(workbook, network=workbook)
    planned = trips.select(minutes("planned_arrival", "planned_departure")).to_series()
    assert (trips.height, trips.n_unique(["origin", "destination"])) == (423, 22)
    assert (planned.min(), planned.median(), planned.max()) == (57, 68, 128)
    assert trips.select(COUNTS).null_count().sum_horizontal().item() == 0


def test_trips_are_derived_from_running_records(tmp_path):
    (tmp_path / "runs.csv").write_text(
        "date,train,station,planned_arrival,actual_arrival,planned_departure,actual_departure,cause,wagons,speed\n"
        "2024-03-01,0700,A,,,23:00,23:10,,30,0\n"
        "2024-03-01,0700,B,23:50,00:05,23:55,00:20,crew,30,61\n"
        "2024-03-01,0700,C,01:00,01:40,,,,,55\n",
        encoding="utf-8",
    )
    trip = freight.trips(tmp_path / "runs.csv")
    assert trip.select("trip", "origin", "destination", "wagons", "stops").row(0) == (
        "2024-03-01/0700",
        "A",
        "C",
        30,
        1,
    )
    assert trip.select(TRANSIT, LATE_START).row(0) == (150, 10)
    assert not {"cause", "speed"} & set(trip.columns)


def test_a_trip_between_zones_takes_three_hours_and_impossible_ones_are_set_aside():
    times = {"planned_departure": "2024-03-01 10:00+01:00", "actual_departure": "2024-03-01 10:00+01:00"}
    arrivals = ["2024-03-01 14:00+02:00", "2024-03-01 14:00+02:00", "2024-03-01 10:30+02:00"]
    rows = pl.DataFrame(
        {"trip": ["1", "1", "2"], "origin": "A", "destination": "B", "actual_arrival": arrivals} | times
    )
    table = read(rows, TRIPS)
    assert table.frame.select(TRANSIT).to_series().to_list() == [180]
    assert [aside.count for aside in table.account.set_asides] == [1, 1]


DELAY = minutes("actual_arrival", "planned_arrival")
LEAKS = {
    "arrivalDelay": (DELAY / 30).round(),
    "晚点原因": pl.when(DELAY > 30).then(pl.lit("待避")),
    "x1": TRANSIT / 60,
    "x2": DELAY,
    "x3": 250 / TRANSIT,
    "x4": pl.when(DELAY > 15).then(pl.lit("red")).otherwise(pl.lit("green")),
    "x5": (DELAY - 20).clip(0),
    "x6": pl.col("actual_arrival") + timedelta(hours=1),
    "x7": pl.when(pl.col("actual_arrival").is_not_null()).then(pl.col("tonnes") % 7),
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_column_known_only_after_departure_is_left_out_and_named(past, caplog, name):
    unfinished = past.with_columns(pl.when(pl.int_range(pl.len()) < 390).then("actual_arrival"))
    trips = (unfinished if name == "x7" else past).with_columns(LEAKS[name].alias(name))
    assert freight.fit(trips, model="timetable").about.inputs == ["tonnes"]
    assert f"Column {name} is not used" in caplog.text


def test_honest_columns_pass_and_the_user_has_the_last_word(past):
    trips = past.with_columns(
        route=pl.col("origin") + "-" + pl.col("destination"),
        planned_transit=minutes("planned_arrival", "planned_departure"),
        loaded_at=pl.col("planned_departure") - pl.duration(minutes=pl.col("tonnes")),
        delay_risk=pl.col("tonnes") % 3,
        waybill="W" + pl.col("trip"),
    )
    assert freight.fit(trips).about.inputs == ["tonnes", "route", "planned_transit", "loaded_at"]
    model = freight.fit(trips, inputs=["delay_risk"], ignore=["tonnes", "route", "loaded_at"])
    assert model.about.inputs == ["planned_transit", "delay_risk"]
    with pytest.raises(InputError, match="no further column 'tons'"):
        freight.fit(trips, ignore=["tons"])
