from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railcast import Input, InputError
from railcast.tables import RUNS, read

HEADER = "date,train,seq,station,planned_arrival,actual_arrival,planned_departure,actual_departure"


def runs(*rows, header=HEADER, **options):
    return read(Input("\n".join([header, *rows]).encode(), **options), RUNS)


def delays(table):
    minutes = (pl.col("actual_arrival") - pl.col("planned_arrival")).dt.total_seconds() / 60
    return table.frame.select(minutes).to_series().to_list()


def test_delay_across_midnight():
    assert delays(runs("2025-03-03,1,1,A,23:52,00:09,,", "2025-03-03,2,1,A,00:03,23:59,,")) == [17, -4]


def test_clock_times_roll_forward_along_a_run_whatever_the_row_order():
    table = runs(
        "2025-03-03,1,3,C,00:40,00:41,,", "2025-03-03,1,1,A,,,23:30,23:30", "2025-03-03,1,2,B,23:59,00:02,00:05,"
    )
    assert table.frame["planned_departure"][1] == datetime(2025, 3, 4, 0, 5)
    assert table.frame["planned_arrival"].to_list()[1:] == [datetime(2025, 3, 3, 23, 59), datetime(2025, 3, 4, 0, 40)]
    assert delays(table) == [None, 3, 1]


def test_hours_past_24_stay_in_their_service_day():
    table = runs("2025-03-03,1,1,A,24:20,2025-03-04 00:26,,")
    assert delays(table) == [6]
    assert table.frame["date"][0] == date(2025, 3, 3)


@pytest.mark.parametrize(
    ("row", "minutes"),
    [
        ("2025-03-30,1,1,A,01:55,03:04,,", 9),
        ("2025-03-30,1,1,A,2025-03-30 01:55,2025-03-30 03:04,,", 9),
        ("2025-10-26,1,1,A,02:50,02:05,,", 15),
        ("2025-10-26,1,1,A,02:50,02:48,,", -2),
    ],
)
def test_clock_changes(row, minutes):
    assert delays(runs(row, timezone="Europe/Berlin")) == [minutes]


def test_a_plan_goes_forward_through_the_repeated_hour():
    table = runs("2025-10-26,1,1,A,,,02:50,02:50", "2025-10-26,1,2,B,02:10,02:12,,", timezone="Europe/Berlin")
    assert (table.frame["planned_arrival"].tail(1) - table.frame["planned_departure"].head(1)).dt.total_minutes()[
        0
    ] == 20
    assert delays(table) == [None, 2]


def test_offsets_make_durations_right():
    assert delays(runs("2025-03-03,1,1,A,2025-03-03T10:00+01:00,2025-03-03T14:00+02:00,,")) == [180]


@pytest.mark.parametrize("seqs", [(1, 2, 1, 2), ("", "", "", "")])
def test_one_number_twice_in_a_day_is_two_runs(seqs):
    calls = ["A,,,00:04,00:04", "B,00:30,00:31,,", "A,,,23:50,23:50", "B,00:16,00:20,,"]
    table = runs(*(f"2025-05-05,71,{seq},{call}" for seq, call in zip(seqs, calls, strict=True)))
    assert table.frame.select("run", "seq").rows() == [("", 1), ("", 2), ("2", 1), ("2", 2)]
    assert delays(table) == [None, 1, None, 4]
    assert table.frame["planned_arrival"][3] == datetime(2025, 5, 6, 0, 16)


def test_two_plans_for_one_call_are_refused_by_name():
    with pytest.raises(InputError, match=r"row 4: train 71 on 2025-05-05 .* `run` column"):
        runs("2025-05-05,71,1,A,,,10:00,", "2025-05-05,71,2,B,10:30,,,", "2025-05-05,71,2,B,10:35,,,")


def test_a_station_visited_twice_keeps_both_calls():
    calls = ["Alder,10:00,10:01", "Birch,10:10,10:12", "Cedar,10:20,10:24", "Alder,10:30,10:39"]
    table = runs(
        *(f"2025-05-05,7,{call}" for call in calls), header="date,train,station,planned_arrival,actual_arrival"
    )
    assert delays(table) == [1, 2, 4, 9]
    assert table.frame["run"].n_unique() == 1


def test_cancelled_calls_do_not_look_punctual():
    calls = ["1,A,10:00,10:04,,,0", "2,B,10:10,10:18,,,0", "3,C,10:20,10:20,,,1", "4,D,10:30,10:30,,,1"]
    table = runs(*(f"2025-05-05,7,{call}" for call in calls), header=HEADER + ",cancelled")
    assert delays(table) == [4, 8, None, None]
    assert table.frame["cancelled"].sum() == 2


def test_a_repeated_call_takes_the_later_times_and_is_counted():
    table = runs("2025-05-05,7,1,A,10:00,10:01,10:02,10:03", "2025-05-05,7,1,A,10:00,10:02,10:02,")
    assert delays(table) == [2]
    assert table.frame["actual_departure"][0] == datetime(2025, 5, 5, 10, 3)
    assert [(s.count, s.first_rows) for s in table.account.set_asides] == [(1, [2])]


def test_impossible_rows_are_set_aside_with_their_numbers():
    table = runs("2025-05-05,7,1,A,10:00,10:01,,", "2025-05-05,7,2,B,,,,", "2025-05-05,7,3,C,10:20,2024-05-05 10:21,,")
    assert [s.first_rows for s in table.account.set_asides] == [[3], [4]]
    assert (table.account.rows_read, table.account.rows_used) == (3, 1)


def test_chinese_headers_and_named_columns():
    chinese = runs("2025年5月5日,G1,北京南,10:00,10:03", header="日期,车次,车站,图定到达,实际到达")
    german = runs(
        "05.05.2025;G1;北京南;10:00;10:03",
        header="Tag;Zugnummer;Station;Planned Arrival;ACTUAL_ARRIVAL",
        columns={"date": "tag", "train": "Zugnummer"},
    )
    assert delays(chinese) == [3]
    assert chinese.frame.equals(german.frame)


@given(st.integers(0, 1439), st.lists(st.tuples(st.integers(1, 600), st.integers(-60, 600)), min_size=1, max_size=8))
def test_clock_times_give_back_the_delays(start, steps):
    def clock(minute):
        return f"{minute // 60 % 24:02}:{minute % 60:02}"

    planned = [start + sum(gap for gap, _ in steps[:index]) for index in range(len(steps))]
    rows = [f"2025-05-05,7,{i},S{i},{clock(p)},{clock(p + steps[i][1])},," for i, p in enumerate(planned)]
    table = runs(*rows)
    assert delays(table) == [late for _, late in steps]
    assert (table.frame["planned_arrival"] - datetime(2025, 5, 5)).dt.total_minutes().to_list() == planned


def test_a_timetable_alone_is_zoned_throughout():
    table = runs("2025-05-05,7,A,10:00", header="date,train,station,planned_arrival", timezone="Asia/Shanghai")
    assert table.frame["actual_departure"].dtype == pl.Datetime("us", "Asia/Shanghai")
