from functools import partial

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from railcast import delay, tables
from railcast.errors import InputError

TWO_TRAINS = """
1 A -        10:00+2
1 B 10:10+5  10:12+4
1 C 10:20+7  10:22+8
1 D 10:30+3  -
2 A -        11:00+0
2 B 11:10-2  11:12+0
2 C 11:20    11:22
2 D 11:30+0  -       cancelled
"""


def row(table, **key):
    return table.filter(**key).row(0, named=True)


def test_cancelled_and_unmeasured_calls_are_shown_and_never_on_time(records):
    overall = row(delay.report(records(TWO_TRAINS), thresholds=[5, 2.5])["punctuality"], point="all_calls")
    # Delays 2, 5, 7, 3, 0, -2; one call unmeasured and one cancelled.
    assert [overall[name] for name in ("calls", "measured_calls", "cancelled_calls", "unmeasured_calls")] == [
        8,
        6,
        1,
        1,
    ]
    assert overall["mean_delay_min"] == 2.5
    assert overall["share_within_5_min"] == pytest.approx(5 / 7)
    assert overall["share_within_2.5_min"] == pytest.approx(3 / 7)


def test_cancelled_stops_do_not_lower_the_mean_delay(records):
    runs = records("1 A - 10:00+4\n1 B 10:10+8 10:12\n1 C 10:20+0 10:22+0 cancelled\n1 D 10:30+0 - cancelled")
    overall = row(delay.report(runs)["punctuality"], point="all_calls")
    assert (overall["mean_delay_min"], overall["cancelled_calls"]) == (6, 2)


def test_punctuality_by_each_group_and_at_the_ends(records):
    report = delay.report(records(TWO_TRAINS))
    assert row(report["punctuality"], point="origin")["share_within_1_min"] == 0.5
    assert row(report["punctuality"], point="terminal")["share_within_5_min"] == 0.5
    assert row(report["punctuality_by_station"], station="B")["mean_delay_min"] == 1.5
    assert row(report["punctuality_by_train"], train="1")["share_within_5_min"] == 0.75
    assert report["punctuality_by_hour"].select("hour", "calls").rows() == [(10, 4), (11, 4)]
    assert report["punctuality_by_weekday"].select("weekday", "calls").rows() == [(1, 8)]
    assert report["punctuality_by_month"]["month"].to_list() == ["2025-03"]


def test_the_hour_is_the_railways_own(records):
    report = delay.report(tables.Input(records(TWO_TRAINS), timezone="Asia/Shanghai"))
    assert report["punctuality_by_hour"]["hour"].to_list() == [10, 11]


def test_a_clock_change_without_a_zone_gives_the_right_delay_and_says_utc():
    times = {"planned_arrival": "2025-03-30 01:55+01:00", "actual_arrival": "2025-03-30 03:04+02:00"}
    report = delay.report(pl.DataFrame({"date": "2025-03-30", "train": "1", "station": "B"} | times))
    assert report["punctuality_by_hour"].select("hour_utc", "mean_delay_min").rows() == [(0, 9)]


def test_passing_points_count_only_on_request(records):
    runs = records("1 A - 10:00+0\n1 J - 10:05+9 pass\n1 B 10:10+0 -")
    assert [delay.report(runs, passes=passes)["punctuality"]["calls"][0] for passes in (False, True)] == [2, 3]


def test_time_lost_and_regained_ignores_running_early(records):
    report = delay.report(records(TWO_TRAINS))
    section, stop = row(report["sections"], from_station="A"), row(report["stops"], station="B")
    # Train 1 took 13 minutes and lost 3. Train 2 took 8, but was not late, so it regained nothing.
    assert (section["planned_time_min"], section["achieved_time_min"]) == (10, 10.5)
    assert (section["time_lost_min"], section["time_regained_min"]) == (3, 0)
    # Train 2 stood 4 minutes only to wait for its time.
    assert (stop["achieved_time_min"], stop["time_lost_min"], stop["time_regained_min"]) == (2.5, 0, 1)
    assert row(report["sections"], from_station="C")["net_lost_min"] == -5


def test_a_territory_answers_from_arrival_to_arrival(records):
    report = delay.report(records(TWO_TRAINS), between=("C", "B"), trains="1")
    assert report["handover"].row(0) == ("B", "C", 1, 5, 7, 2, 1)
    assert report["punctuality"]["point"].to_list() == ["all_calls", "received", "handed_on"]
    assert report["sections"].select("from_station", "to_station", "net_lost_min").rows() == [("B", "C", 3)]
    assert report["stops"].select("station", "net_lost_min").rows() == [("B", -1)]
    assert report["delay_by_date"]["total_lost_min"].sum() == 3
    assert "5.0 minutes late on average, and left it 7.0" in report.findings[1]


def test_a_train_that_starts_inside_a_territory_belongs_to_it(records):
    runs = records(TWO_TRAINS + "3 C - 12:00+6\n3 D 12:10+1 -")
    assert row(delay.report(runs, between=("B", "D"))["handover"], entry_station="C")["added_min"] == -5


@pytest.fixture(scope="module")
def padded(records):
    """Twenty days on which A to B always takes a minute too long, and B to C can be run 4 minutes under plan."""
    day = "1 A - 10:00+0\n1 B 10:10+1 10:12+1\n1 C 10:30-3 -"
    return pl.concat(records(day, f"2025-03-{number:02}") for number in range(1, 21))


def test_short_and_unused_buffer_are_ranked(padded):
    report = delay.report(padded)
    assert report["short_buffer"].select("from_station", "overrun_min", "per_day_min").rows() == [("A", 1, 1)]
    assert report["unused_buffer"].select("from_station", "buffer_min", "unused_min").rows() == [("B", 4, 3)]


def test_official_minimum_times_replace_the_estimate(padded):
    official = pl.DataFrame({"station": ["B", "B"], "to_station": ["C", None], "minimum_min": [11.0, 0.5]})
    unused = delay.report(padded, minimums=official)["unused_buffer"]
    assert unused.select("place_kind", "buffer_min", "unused_min").rows() == [("section", 7, 6), ("stop", 1.5, 1.5)]


def test_the_demo_lines_tight_sections_are_found(line):
    # The simulator gives these two sections, among others, 2% and 3% of buffer.
    short = delay.report(line)["short_buffer"].select("from_station", "to_station").rows()
    assert {("清远", "英德西"), ("汨罗东", "岳阳东")} <= set(short)


def test_filters_choose_days_trains_and_stations(line):
    report = delay.report(line, first_day="2025-03-02", last_day="2025-03-04", trains=["G531"], stations="长沙南")
    assert report["punctuality_by_station"].select("station", "calls").rows() == [("长沙南", 3)]
    assert report["sections"]["trains"].to_list() == [3, 3]


@pytest.mark.parametrize("options", [{}, {"between": ("长沙南", "韶关"), "first_day": "2025-03-04"}])
def test_blocks_of_days_add_up_to_the_whole(line, tmp_path, monkeypatch, options):
    for (day,), part in line.frame.partition_by("date", as_dict=True).items():
        part.write_parquet(tmp_path / f"{day}.parquet")
    whole = delay.report(line, **options)
    monkeypatch.setattr(tables, "blocks", partial(tables.blocks, rows=2_000))
    assert len(tables.blocks(tmp_path)) == 4
    for name, table in delay.report(tmp_path, **options).tables.items():
        assert_frame_equal(table, whole[name])


def test_files_divided_by_train_are_read_together(line, tmp_path, monkeypatch):
    for number, part in enumerate(line.frame.with_columns(half=pl.col("train") < "G56").partition_by("half")):
        part.write_parquet(tmp_path / f"{number}.parquet")
    monkeypatch.setattr(tables, "blocks", partial(tables.blocks, rows=10))
    assert_frame_equal(delay.report(tmp_path)["knock_on_trains"], delay.report(line)["knock_on_trains"])


@settings(max_examples=15)
@given(st.lists(st.none() | st.integers(-5, 40), min_size=6, max_size=6))
def test_what_a_train_loses_and_regains_adds_up_to_its_last_lateness(records, delays):
    marks = ["" if minutes is None else f"{minutes:+}" for minutes in delays]
    text = "1 A - 08:00{}\n1 B 09:00{} 09:05{}\n1 C 10:00{} 10:05{}\n1 D 11:00{} -".format(*marks)
    report = delay.report(records(text))
    measured = [max(minutes, 0) for minutes in delays if minutes is not None] or [0]
    assert (
        report["sections"]["net_lost_min"].sum() + report["stops"]["net_lost_min"].sum() == measured[-1] - measured[0]
    )
    assert report.html("zh")


def test_one_row_gives_a_page(records):
    assert "100.0% of the 1 calls" in delay.report(records("1 A - 10:00+1")).html()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stations": "b"}, "no station 'b'. The nearest are: B"),
        ({"trains": ["1", "9"]}, "no train '9'"),
        ({"between": ("A", "A")}, "two different stations"),
        ({"between": ("A", "X")}, "No train runs between A and X"),
        ({"first_day": "2026-01-01"}, "records run from 2025-03-03"),
        ({"first_day": "2025-03-05", "last_day": "2025-03-01"}, "is after the last"),
        ({"thresholds": [float("nan")]}, "each from 0"),
        ({"headway_min": 0}, "headway must be above 0"),
    ],
)
def test_mistakes_are_named(records, options, message):
    with pytest.raises(InputError, match=message):
        delay.report(records(TWO_TRAINS + "3 X - 12:00+0\n3 Y 12:10+0 -"), **options)


@pytest.mark.parametrize("name", ["gb_norwich_london", "it_bologna", "cn_high_speed"])
def test_real_records_give_the_count_of_a_plain_query(shared, name):
    runs = pl.read_csv(
        shared / "runs" / f"{name}.csv.gz", n_rows=30_000, try_parse_dates=True, schema_overrides={"train": str}
    )
    table = tables.read(runs, tables.RUNS)
    late = pl.coalesce(pl.col(f"actual_{event}") - pl.col(f"planned_{event}") for event in ("arrival", "departure"))
    expected = table.frame.filter("stop").select((late.dt.total_seconds() <= 300).mean()).item()
    assert delay.report(table)["punctuality"]["share_within_5_min"][0] == pytest.approx(expected, abs=1e-6)
