import polars as pl

from railcast import choice
from railcast.simulation.choice import timetables
from railcast.tables import read
from railcast.tables.air_rail import TRANSFERS
from railcast.tables.choices import bookings
from railcast.tables.names import spelled_as
from railcast.tables.network_reader import checked_network


def test_a_name_takes_the_other_tables_spelling_and_a_stranger_keeps_its_own():
    typed = pl.DataFrame({"station": ["birch\u00a0central", "Ａlder", "Elm", None]})
    respelled = spelled_as(typed, station={"Birch Central", "Alder"}, absent=["x"])
    assert respelled["station"].to_list() == ["Birch Central", "Alder", "Elm", None]


def test_a_station_spelled_two_ways_in_a_network_is_one_station():
    stations = b"station,sidings\nAlder,1\nBirch,2"
    sections = b"from_station,to_station,km,tracks,speed_kmh\nALDER,birch,5,1,80\nbirch,Cedar,5,1,80\ncedar,Elm,5,1,80"
    assert checked_network(stations, sections).stations["station"].to_list() == ["Alder", "Birch", "Cedar", "Elm"]


def test_transfers_typed_in_capitals_give_the_same_trips():
    rail, flights, transfers = timetables(0, 4).values()
    shouted = transfers.with_columns(pl.col("station", "airport").str.to_uppercase())
    clean, typed = (choice.itineraries(rail, flights, own, "Alder", "Quay") for own in (transfers, shouted))
    assert clean.height and typed.equals(clean)


def test_units_in_cells_are_read_as_numbers():
    transfers = read("station,airport,transfer_min\nA,B,20 min\nC,D,45分钟".encode(), TRANSFERS).frame
    assert transfers["transfer_min"].to_list() == [20, 45]
    booked = read("hub,total_min,fare\nA,309 min,705元\nB,292 mins,505元".encode(), bookings("hub")).frame
    assert booked["total_min", "fare"].rows() == [(309, 705), (292, 505)]
