import io
from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railcast import InputError, choice
from railcast.choice import example
from railcast.choice.routing.joining import _front
from railcast.simulation import choice as simulated

RAIL = b"""train,station,arrival,departure,fare
G1,Aspen,,07:00,
G1,Alder East,07:30,07:32,20
G1,Birch,08:30,,70
K2,Alder,,07:00,
K2,Birch,09:00,,60
K3,Alder,,23:10,
K3,Cedar,23:58,00:03,25
K3,Birch,01:00,,40
G4,Alderney,,08:00,
G4,Birch,08:10,,5
G5,Birch,,00:45,
G5,Alder,01:45,,55
"""
FLIGHTS = b"""flight,origin,destination,departure,arrival,fare
F1,Birch Airport,Quay Airport,10:30,12:30,500
F2,Birch Airport,Quay Airport,09:45,11:45,300
F3,Cedar Airport,Quay Airport,06:00,08:00,400
F4,Quay Airport,Birch Airport,21:50,23:50,350
"""
TRANSFERS = b"station,airport,transfer_min,hub,fare\nBirch,Birch Airport,20,Birch,10\nCedar,Cedar Airport,45,Cedar,\n"
SHOWN = ("train", "flight", "hub", "departure", "arrival", "days_later", "total_min", "wait_min", "fare")


def trips(origin="Alder", destination="Quay", flights=FLIGHTS, **options):
    return choice.itineraries(RAIL, flights, TRANSFERS, origin, destination, **options)


def test_trips_by_hand():
    """K2 is beaten by G1, which leaves later for less. G1 misses F2's check-in by five minutes."""
    assert trips()[SHOWN].rows() == [
        ("G1", "F1", "Birch", "07:32", "12:30", 0, 298, 100, 560),
        ("K3", "F3", "Cedar", "23:10", "08:00", 1, 530, 317, 425),
        ("K3", "F2", "Birch", "23:10", "11:45", 1, 755, 505, 350),
    ]
    assert "K2" in trips(keep="all")["train"]
    assert ("G1", "F2") in trips(check_in_min=55)["train", "flight"].rows()


def test_air_then_rail_across_midnight():
    home = trips("Quay", "Alder")
    assert home[SHOWN].rows() == [("G5", "F4", "Birch", "21:50", "01:45", 1, 235, 35, 415)]
    assert home["modes", "hub_in", "hub_out"].row(0) == ("air-rail", "Birch Airport", "Birch")


def test_a_dated_flight_is_reached_from_the_day_before():
    dated = b"date,origin,destination,departure,arrival\n2025-03-04,Cedar Airport,Quay Airport,06:00,08:00\n"
    assert trips(flights=dated)["date", "train", "fare"].rows() == [(date(2025, 3, 3), "K3", None)]
    with pytest.raises(InputError, match="No trip leaves on 2025-03-09"):
        trips(flights=dated, date="2025-03-09")


def test_a_cities_table_overrides_names():
    cities = pl.DataFrame({"station": ["Aspen", "Alder East"], "city": ["Alder", "Elm"]})
    assert set(trips(cities=cities, keep="all")["origin"]) == {"Aspen", "Alder"}


@given(st.lists(st.tuples(*[st.integers(0, 5)] * 3), max_size=30, min_size=1))
def test_the_sweep_keeps_exactly_the_unbeaten(offers):
    offers.sort(key=lambda trip: (-trip[0], *trip[1:]))
    beaten = [any(b != a and b[0] >= a[0] and b[1] <= a[1] and b[2] <= a[2] for b in offers) for a in offers]
    assert _front(*zip(*offers, strict=True)) == [not flag for flag in beaten]


def test_bookings_gain_the_options_passed_over(caplog):
    booked = b"city,departure,fare,age\nCedar,23:00,999,30\nBirch,07:30,111,41\nElm,08:00,5,52\n"
    choices = trips(bookings=booked, target="city")
    assert choices["case", "option", "chosen", "fare", "age"].rows() == [
        ("1", "Birch", 0, 350, 30), ("1", "Cedar", 1, 425, 30), ("2", "Birch", 1, 560, 41), ("2", "Cedar", 0, 425, 41),
    ]  # fmt: skip
    assert "1 bookings were set aside" in caplog.text


def test_bookings_to_choices_give_back_the_travellers_preferences():
    timetables = simulated.timetables()
    choices = choice.itineraries(*timetables.values(), "Alder", "Quay", bookings=example.bookings(timetables, 3_000))
    table = choice.fit(choices.filter(purpose="leisure"), model="logit").estimates()["coefficients"]
    assert table.filter(term="fare")["estimate"].item() == pytest.approx(simulated.PER_FARE["leisure"], rel=0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"origin": "Aldr"}, "No station or airport belongs to 'Aldr'"),
        ({"origin": ""}, "No station or airport"),
        ({"destination": "Alder"}, "the same place"),
        ({"destination": "Aspen"}, "No train and flight connect"),
        ({"check_in_min": -1}, "must lie from 0"),
        ({"bookings": b"hub\nElm\n"}, "No booking matches"),
    ],
)
def test_mistakes_get_a_message(options, message):
    with pytest.raises(InputError, match=message):
        trips(**options)


def test_baoding_to_shanghai(cli, shared, tmp_path):
    folder = shared / "timetables"
    (transfers := tmp_path / "transfers.csv").write_text(
        "车站,机场,换乘时间\n正定机场,石家庄,20\n北京西,北京大兴,45\n", "utf-8"
    )

    def run(flights, *more):
        files = (folder / "cn_rail_2016_baoding.csv.gz", folder / flights, transfers)
        return pl.read_csv(
            io.StringIO(cli("choice", "itineraries", *files, "--from", "保定", "--to", "上海", *more).stdout)
        )

    every = run("cn_flights_2022_fares.csv.gz", "--keep", "all", "--date", "2022-03-29")
    # The source lists D2001 at 保定东 08:44 for 42.5 and at 正定机场 09:15 for 75.5.
    flown = pl.read_csv(folder / "cn_flights_2022_fares.csv.gz").filter(日期="2022-03-29", 出发机场="石家庄")
    reachable = flown.filter(pl.col("出发时").is_between(pl.lit("10:35"), pl.lit("19:35")))
    ours = every.filter(train="D2001")
    assert ours["departure", "hub_arrival"].unique().rows() == [("08:44", "09:15")]
    assert sorted(ours["fare"]) == sorted(reachable["价格"] + 33)
    unpriced = run("cn_flights_2020_schedule.csv.gz")
    assert unpriced["fare"].is_null().all()
    assert unpriced["total_min"].is_between(200, 900).all()
