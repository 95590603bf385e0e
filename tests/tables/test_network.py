from datetime import time

import polars as pl
import pytest

from railcast.errors import InputError
from railcast.simulation.freight_line import invented
from railcast.tables import write, write_workbook
from railcast.tables.legs import legs
from railcast.tables.network_reader import checked_network, read_network, read_plan

STATIONS = "station,sidings\nB,1\n"
SECTIONS = "from_station,to_station,km,tracks,speed_kmh\nA,B,10,2,60\nC,B,30,1,80\nA,D,50,2,60\nD,C,50,2,60\n"


def network(stations=STATIONS, sections=SECTIONS):
    return checked_network(stations.encode(), sections.encode())


def plan(*calls):
    rows = "".join(f"2025-03-01,0700,{call}\n" for call in calls)
    return read_plan(f"date,train,seq,station,planned_arrival,planned_departure,crew_change\n{rows}".encode())


def test_skipped_stations_are_passed_on_the_shortest_way_at_times_by_distance():
    calls = legs(network(), plan("1,A,,23:50,", "2,C,00:30,,"))
    assert calls.select("seq", "station", "stop", "section", "forward", "km", "sidings").rows() == [
        (1, "A", True, 0, True, 10, 0),
        (2, "B", False, 1, False, 30, 1),
        (3, "C", True, None, None, None, 0),
    ]
    assert calls["planned_arrival"].dt.time().to_list() == [None, time(0, 0), time(0, 30)]


def test_a_doubled_origin_is_one_call_with_one_crew_change():
    calls = legs(network(), plan("1,A,,08:00,Y", "2,A,08:03,08:03,Y", "5,B,08:20,,"))
    assert calls["crew_change"].to_list() == [True, False]
    assert calls["planned_departure"].dt.time().to_list() == [time(8), None]


@pytest.mark.parametrize("form", ["folder", "workbook"])
def test_the_plain_tables_come_back_as_written(tmp_path, form):
    railway, trains = invented(days=1)
    tables, source = {"车站": railway.stations, "Sections": railway.sections, "plan": trains}, tmp_path
    if form == "workbook":
        write_workbook(tables, source := tmp_path / "railway.xlsx")
    for name, frame in tables.items() if form == "folder" else []:
        write(frame, tmp_path / f"{name}.csv")
    assert legs(read_network(source), read_plan(source)).equals(legs(railway, trains))


@pytest.mark.parametrize(
    ("reading", "message"),
    [
        (lambda: network(stations=STATIONS + "B,2\n"), "row 3: this station is listed twice"),
        (lambda: network(stations=STATIONS + "Z,2\n"), "no section leads to Z"),
        (lambda: network(stations=STATIONS + "C,-1\n"), "row 3: sidings"),
        (lambda: network(sections=SECTIONS + "B,A,11,2,60\n"), "row 6: this section is listed twice"),
        (lambda: network(sections=SECTIONS + "B,E,0,2,60\n"), "row 6: km"),
        (lambda: plan("1,A,,08:00,", "2,B,07:50,,"), "row 3: this planned time is earlier"),
        (lambda: plan("1,A,,08:00,", "1,B,08:50,,"), "same seq"),
        (lambda: plan("1,A,,,", "2,B,08:50,,"), "row 2: a train needs a planned time"),
        (lambda: legs(network(), plan("1,A,,08:00,", "2,Z,08:50,,")), "calls at Z"),
        (
            lambda: legs(network(sections=SECTIONS + "Y,Z,1,1,9\n"), plan("1,A,,08:00,", "2,Z,08:50,,")),
            "no sections join",
        ),
        (lambda: read_network(pl.DataFrame()), "holds no network"),
    ],
)
def test_faults_are_named(reading, message):
    with pytest.raises(InputError, match=message):
        reading()
