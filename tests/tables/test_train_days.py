from datetime import date, timedelta

import polars as pl
import pytest

from railcast.errors import InputError
from railcast.tables import read
from railcast.tables.air_rail import FLIGHTS
from railcast.tables.train_days import TRAIN_DAYS, unit_of

HEADER = "date,train,origin,destination,departure,stops,load_factor\n"


def table(*rows):
    return read((HEADER + "\n".join(rows)).encode(), TRAIN_DAYS)


def days(count, **columns):
    dates = [date(2025, 1, 1) + timedelta(day) for day in range(count)]
    frame = pl.DataFrame({"date": dates}).with_columns(
        train=pl.lit("1"),
        origin=pl.lit("A"),
        destination=pl.lit("B"),
        departure=pl.lit("07:10"),
        stops=3,
        load_factor=80.0,
    )
    return frame.with_columns(**{name: pl.Series(values) for name, values in columns.items()})


def test_chinese_headers_and_percent_signs():
    text = "日期,车次,列车类型,始发站,终到站,始发时间,停站个数,定员,客座率\n"
    text += "2025年3月5日,0700,普速,北京,上海,7:10,5,1100,112.5%\n"
    row = read(text.encode("gb18030"), TRAIN_DAYS).frame.row(0)
    assert row == (date(2025, 3, 5), "0700", "普速", "北京", "上海", 430, 5, 1100, 112.5)


def test_over_full_is_legal_in_either_unit_and_impossible_loads_are_set_aside():
    assert unit_of(pl.Series([0.4, 1.3])) == "fraction"
    assert unit_of(pl.Series([0.4, 130])) == "percent"
    done = table(*(f"2025-01-01,{train},A,B,07:10,3,{load}" for train, load in enumerate([140, -1, 9999, 0])))
    assert done.frame["load_factor"].to_list() == [140, 0]


def test_two_units_in_one_file_are_refused():
    mixed = days(40, load_factor=[80.0] * 30 + [0.8] * 10)
    with pytest.raises(InputError, match="percent on some days"):
        read(pl.concat([mixed, mixed.with_columns(train=pl.lit("2"))]), TRAIN_DAYS)


def test_a_second_run_is_kept_a_copy_is_dropped_and_a_conflict_is_named():
    early, late = "2025-05-05,71,A,B,00:04,3,50", "2025-05-05,71,A,B,23:50,3,60"
    assert table(late, early, late).frame["departure"].to_list() == [4, 1430]
    with pytest.raises(InputError, match="train 71 on 2025-05-05 has two different rows"):
        table(early, early.replace(",50", ",55"))


def test_a_mistyped_year_is_set_aside():
    frame = pl.concat([days(200), days(1, date=[date(2052, 1, 1)])])
    assert read(frame, TRAIN_DAYS).frame["date"].max() == date(2025, 7, 19)


def test_clock_times_saved_as_numbers():
    assert read(days(2, departure=[0.25, 0.5]), TRAIN_DAYS).frame["departure"].to_list() == [360, 720]
    hhmm = days(5, departure=["0710", "0935", "1200", "1559", "1930"])
    assert read(hhmm, TRAIN_DAYS).frame["departure"].to_list() == [430, 575, 720, 959, 1170]
    rush = days(30, departure=[f"07:{minute:02}" for minute in range(30)])
    assert read(rush, TRAIN_DAYS).frame["departure"].to_list() == list(range(420, 450))


def test_bare_numbers_that_could_be_either_kind_of_clock_are_refused():
    with pytest.raises(InputError, match="column departure, 935 could be hours and minutes, or minutes after midnight"):
        read(days(2, departure=[710, 935]), TRAIN_DAYS)
    assert read(days(2, departure=[710, 975]), TRAIN_DAYS).frame["departure"].to_list() == [710, 975]


def test_spelled_clocks_are_never_taken_for_bare_ones():
    minutes = [hundreds + rest for hundreds in range(400, 900, 100) for rest in (0, 10, 20, 30)]
    spelled = days(20, departure=[f"{minute // 60:02}:{minute % 60:02}" for minute in minutes])
    assert read(spelled, TRAIN_DAYS).frame["departure"].to_list() == minutes


def test_a_flights_bare_clocks_are_judged_together():
    flights = b"origin,destination,departure,arrival\nA,B,710,935\nA,B,1205,1430\nA,B,1740,2005"
    assert read(flights, FLIGHTS).frame["departure", "arrival"].rows() == [(430, 575), (725, 870), (1060, 1205)]


@pytest.mark.parametrize(("clock", "minutes"), [("0710", 430), ("1430", 870)])
def test_four_digits_are_a_time_of_day_even_in_a_single_row(clock, minutes):
    text = f"date,train,origin,destination,departure,stops,load_factor\n2024-03-05,G1,A,B,{clock},3,80"
    assert read(text.encode(), TRAIN_DAYS).frame["departure"][0] == minutes
